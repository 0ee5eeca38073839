//! The inspector's sections that are plain text.

use super::line::{Line, blank, labelled_rows, line, muted, paragraphs, plain, strong, wrap};
use super::parts::{StateStyle, command_hint, short_time_in_zone, time_of_day};
use super::why::numbered;
use crate::calendar::{Zone, format_duration};
use crate::model::{Delivery, Fields, LogLevel, LogLine, Remedy, Run, Source, Stuck, Timer, Verb};
use crate::text::Language;
use crate::tui::command::Command;
use crate::tui::model::Model;
use crate::tui::targets::applies;
use crate::tui::theme::Role;
use crate::views::{self, Row};

/// Shows the rows of a section that the command line shows too.
pub fn rows(rows: impl IntoIterator<Item = Row>, room: usize) -> Vec<Line> {
    labelled_rows(rows.into_iter().map(|row| (muted(row.label), row.value)), room)
}

pub fn fields(fields: &Fields, room: usize) -> Vec<Line> {
    // A record can hold a megabyte.
    const MOST_FIELDS: usize = 500;
    const MOST_COLUMNS: usize = 400;
    let cut = |row: Row| Row { value: plain(row.value).cut(MOST_COLUMNS).text(), ..row };
    rows(views::field_rows(fields).take(MOST_FIELDS).map(cut), room)
}

/// Says what helps, where the cause does not say enough.
pub fn advice(stuck: &Stuck, language: Language, room: usize) -> Vec<Line> {
    match stuck.advice.message.get(language) {
        "" => Vec::new(),
        message => wrap(Role::Plain, message, room),
    }
}

/// Says why a timer has no due time, and which keys mend that.
pub fn fault(model: &Model, timer: &Timer, room: usize) -> Vec<Line> {
    let language = model.language();
    let Some(fault) = &timer.details.fault else {
        let text = language.pick("It has no due time.", "Er hat keine Fälligkeit.");
        return wrap(Role::Muted, text, room);
    };
    let mut lines = wrap(Role::Error, fault.message.get(language), room);
    if let (Source::Script(script), Some(number)) = (&timer.spec.source, fault.line)
        && let Some(code) = script.lines().nth(number.saturating_sub(1) as usize)
    {
        lines.push(muted(format!("{number} │ ")).and(Role::Plain, code));
    }
    let mut commands =
        if model.related().stuck.iter().any(|stuck| stuck.remedy == Remedy::CancelTimer) {
            vec![Command::Operate(&Verb::CANCEL)]
        } else {
            vec![Command::Edit, Command::Operate(&Verb::RETRY), Command::Duplicate]
        };
    let stuck = model.related().stuck.iter().find(|stuck| stuck.timer == Some(timer.id));
    if stuck.is_some_and(|stuck| stuck.advice.remedy == Remedy::EditTimer) {
        commands.insert(0, Command::Operate(&Verb::EDIT));
    }
    commands.retain(|command| applies(model, *command));
    let hint = |command| command_hint(model, command, command.hint(language));
    paragraphs([lines, vec![Line::join(commands.into_iter().map(hint), "  ")]])
}

pub fn run_definition(run: &Run, language: Language, room: usize) -> Vec<Line> {
    let settings = rows(views::run_definition(run, language), room);
    let steps = views::step_rows(run, language).into_iter().enumerate();
    let steps = steps.map(|(index, row)| (numbered(index, &row.step.name), row.summary));
    let titled = |title, values: &Fields| {
        if values.is_empty() {
            Vec::new()
        } else {
            [vec![strong(title)], fields(values, room)].concat()
        }
    };
    let inputs = titled("workflow.inputs", &run.progress.inputs);
    let scratchpad = titled("workflow.scratchpad", &run.progress.scratchpad);
    paragraphs([settings, labelled_rows(steps, room), inputs, scratchpad])
}

pub fn log(model: &Model, log: &[LogLine], zone: Zone, room: usize) -> Vec<Line> {
    let lines = log.iter().flat_map(|entry| {
        let role = match entry.level {
            LogLevel::Debug => Role::Muted,
            LogLevel::Info => Role::Accent,
            LogLevel::Warn => Role::Warning,
            LogLevel::Error => Role::Error,
        };
        let label = time_of_day(model, entry.at, zone, "%H:%M:%S")
            .and(role, format!(" {:<6}", entry.level.into_str()));
        label.labelling(Role::Plain, &entry.message, room)
    });
    lines.collect()
}

pub fn delivery(model: &Model, delivery: &Delivery, room: usize) -> Vec<Line> {
    let language = model.language();
    let zone = model.timer().map_or(model.zone(), |timer| model.zone_for(timer.setup.zone));
    let show_time = |at| short_time_in_zone(model, at, zone);
    let next = views::delivery_next_attempt(delivery, show_time, language);
    let heading = [
        strong(&delivery.action),
        StateStyle::of_delivery(delivery, language).line(),
        plain(next),
        muted(&delivery.delivery),
    ];
    let mut lines = vec![Line::join(heading, "  ")];
    for attempt in delivery.attempts.iter().rev() {
        let status =
            line(if attempt.succeeded { Role::Good } else { Role::Error }, &attempt.status);
        let at = blank(2).then(time_of_day(model, attempt.at, zone, "%H:%M:%S"));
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
