//! The inspector's sections that are plain text.

use super::line::{Line, blank, labelled_rows, line, muted, paragraphs, plain, strong, wrap};
use super::parts::{Look, key_hint, key_of, near_in_zone, stamp};
use super::why::numbered;
use crate::calendar::{Zone, format_duration};
use crate::model::{Delivery, Fields, LogLevel, LogLine, Remedy, Run, Source, Timer, value_text};
use crate::text::Language;
use crate::tui::command::Command;
use crate::tui::form::Field;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::tui::update::applies;
use crate::{tr, words};

pub fn fields(fields: &Fields, room: usize) -> Vec<Line> {
    // A record can hold a megabyte.
    const MOST_FIELDS: usize = 500;
    const MOST_COLUMNS: usize = 400;
    let rows = fields.leaves().into_iter().take(MOST_FIELDS);
    labelled_rows(
        rows.map(|(path, value)| (muted(path), plain(value_text(value)).cut(MOST_COLUMNS).text())),
        room,
    )
}

/// Why a timer has no due time.
pub fn fault(model: &Model, timer: &Timer, room: usize) -> Vec<Line> {
    let language = model.language();
    let Some(fault) = &timer.details.fault else {
        return wrap(
            Role::Muted,
            language.pick("It has no due time.", "Er hat keine Fälligkeit."),
            room,
        );
    };
    let mut lines = wrap(Role::Error, fault.message.get(language), room);
    if let (Source::Script(script), Some(number)) = (&timer.spec.source, fault.line) {
        lines.extend(
            script
                .lines()
                .nth(number.saturating_sub(1) as usize)
                .map(|code| muted(format!("{number} │ ")).and(Role::Plain, code)),
        );
    }
    let mut stuck = model.timer_details().into_iter().flat_map(|it| &it.stuck);
    let mends: &[Command] = if stuck.any(|it| it.remedy == Remedy::CancelTimer) {
        &[Command::Cancel]
    } else {
        &[Command::Edit, Command::Retry, Command::Duplicate]
    };
    let mends = mends.iter().copied().filter(|it| applies(model, *it));
    paragraphs([
        lines,
        vec![Line::join(mends.map(|it| key_hint(&key_of(model, it), it.hint(language))), "  ")],
    ])
}

pub fn timer_definition(timer: &Timer, language: Language, room: usize) -> Vec<Line> {
    let mut rows = vec![(Field::Name.label(language), timer.name.clone())];
    rows.extend(timer.record.clone().map(|key| (Field::Record.label(language), key)));
    rows.extend(timer.key.clone().map(|key| (Field::Key.label(language), key)));
    rows.extend(words::definition(&timer.spec, language));
    rows.push((language.pick("Zone rules", "Zeitzonenregeln"), timer.setup.tzdb.to_string()));
    labelled_rows(rows.into_iter().map(|(label, text)| (muted(label), text)), room)
}

pub fn run_definition(run: &Run, language: Language, room: usize) -> Vec<Line> {
    let workflow = &run.workflow;
    let rows = [
        (Field::Workflow.label(language), Some(workflow.name.clone())),
        (language.pick("Description", "Beschreibung"), workflow.description.clone()),
        (Field::Record.label(language), Some(run.record.clone())),
        (Field::Key.label(language), run.key.clone()),
        (Field::Schedule.label(language), run.schedule.as_ref().map(|it| it.name().to_owned())),
        (Field::Zone.label(language), Some(run.zone_in_force().name().to_owned())),
        (language.pick("Pauses when", "Hält an, wenn"), workflow.pause_when.clone()),
        (language.pick("Cancelled when", "Abbruch, wenn"), workflow.cancel_when.clone()),
    ];
    let rows = rows.into_iter().filter_map(|(label, text)| Some((muted(label), text?)));
    let steps = workflow
        .steps
        .iter()
        .enumerate()
        .map(|(index, step)| (numbered(index, &step.name), words::step(step, language)));
    let data = [
        ("workflow.inputs", &run.progress.inputs),
        ("workflow.scratchpad", &run.progress.scratchpad),
    ];
    let data = data
        .into_iter()
        .filter(|(_, it)| !it.is_empty())
        .map(|(name, it)| [vec![strong(name)], fields(it, room)].concat());
    paragraphs([labelled_rows(rows, room), labelled_rows(steps, room)].into_iter().chain(data))
}

pub fn log(model: &Model, log: &[LogLine], zone: Zone, room: usize) -> Vec<Line> {
    let lines = log.iter().flat_map(|entry| {
        let role = match entry.level {
            LogLevel::Debug => Role::Muted,
            LogLevel::Info => Role::Accent,
            LogLevel::Warn => Role::Warning,
            LogLevel::Error => Role::Error,
        };
        let label = stamp(model, entry.at, zone, "%H:%M:%S")
            .and(role, format!(" {:<6}", entry.level.into_str()));
        label.labelling(Role::Plain, &entry.message, room)
    });
    lines.collect()
}

pub fn delivery(model: &Model, delivery: &Delivery, room: usize) -> Vec<Line> {
    let (language, zone) = (model.language(), model.zone());
    let next = delivery.next_attempt.map(|at| {
        tr!(language, "next attempt {}", "nächster Versuch {}", near_in_zone(model, at, zone))
    });
    let heading = [
        strong(&delivery.action),
        Look::of_delivery(delivery, language).line(),
        plain(next.unwrap_or_default()),
        muted(&delivery.delivery),
    ];
    let mut lines = vec![Line::join(heading, "  ")];
    for attempt in delivery.attempts.iter().rev() {
        let status =
            line(if attempt.succeeded { Role::Good } else { Role::Error }, &attempt.status);
        let at = blank(2).then(stamp(model, attempt.at, zone, "%H:%M:%S"));
        lines.push(Line::join([at, status, muted(format_duration(attempt.took))], "  "));
        if !attempt.output.trim().is_empty() {
            lines.extend(blank(4).labelling(Role::Plain, &attempt.output, room));
        }
    }
    lines
}

pub fn json(value: &impl serde::Serialize, room: usize) -> Vec<Line> {
    wrap(Role::Plain, &serde_json::to_string_pretty(value).unwrap_or_default(), room)
}
