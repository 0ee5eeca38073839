//! What a form would do if it were submitted.

use std::collections::BTreeSet;

use super::line::{
    Line, first_fitting, flagged, labelled_rows, line, muted, paragraphs, plain, strong, wrap,
};
use super::parts::{own_time, short_time_in_zone, without_this_year};
use super::table::{Column, aligned};
use super::{sections, why};
use crate::calendar::DateInput;
use crate::clock::Duration;
use crate::model::{Explanation, TimerSpec, value_text};
use crate::service::Preview;
use crate::service::pin_dates;
use crate::text::Language;
use crate::tui::form::{Field, Form, Purpose};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::views::Timeline;
use crate::{Error, tr, words};

/// Says why there is no preview. An error that stands under its field is not told again.
fn obstacle(model: &Model, form: &Form) -> Option<(Role, String)> {
    let language = model.language();
    let problem = form.problem(&model.data.catalog)?;
    let is_told = |(field, error): &(Field, Error)| {
        error.message == problem.message || form.field_of(&problem) == Some(*field)
    };
    Some(match form.complaint(&model.data.catalog).filter(is_told) {
        Some((Field::Submit, _)) => (Role::Muted, tr!(language, "No preview.", "Keine Vorschau.")),
        Some((field, _)) => {
            let label = field.label(language);
            (
                Role::Muted,
                tr!(
                    language,
                    "The preview waits for \"{label}\".",
                    "Die Vorschau wartet auf „{label}“."
                ),
            )
        }
        None => (Role::Warning, problem.message.get(language).to_owned()),
    })
}

/// Says so if the preview starts elsewhere than the timer will, as that field may be out of view.
pub fn other_start(form: &Form, language: Language) -> Line {
    let start = form.text(Field::PreviewStart);
    if start.is_empty() {
        return Line::default();
    }
    line(Role::Warning, tr!(language, "if started {start}", "bei Start {start}"))
}

/// Gives the preview in one line, for a narrow window.
pub fn headline(model: &Model, form: &Form) -> Line {
    match (obstacle(model, form), &form.preview) {
        (Some((role, text)), _) => line(role, text),
        (None, Some(Ok(preview))) => {
            let due = preview.explanation.due;
            let zone = model.zone_for(preview.explanation.setup.zone);
            let fires = plain(model.language().pick("Fires ", "Fällig "))
                .and(Role::Good, short_time_in_zone(model, due, zone));
            Line::join([fires, other_start(form, model.language())], " ")
        }
        _ => Line::default(),
    }
}

pub fn lines(model: &Model, form: &Form, room: usize, height: usize) -> Vec<Line> {
    if let Some((role, text)) = obstacle(model, form) {
        return wrap(role, &text, room);
    }
    match (&form.purpose, &form.preview) {
        (Purpose::Run, _) => workflow(model, form, room),
        (Purpose::NewRecord | Purpose::EditRecord(_), _) => changes(model, form, room),
        (_, Some(Ok(preview))) => due_time(model, form, preview, room, height),
        _ => Vec::new(),
    }
}

fn due_time(
    model: &Model,
    form: &Form,
    Preview { explanation, log }: &Preview,
    room: usize,
    height: usize,
) -> Vec<Line> {
    let language = model.language();
    let due = explanation.due;
    let request = form.preview_request().unwrap_or_default();
    let zone = model.zone_for(explanation.setup.zone);
    let account = words::account_of_request_in(explanation, &request, zone, language);
    let wait = due - explanation.start;
    let elapsed = if wait <= Duration::ZERO {
        language.pick("at once", "sofort").to_owned()
    } else {
        tr!(language, "after {}", "nach {}", words::countdown(wait))
    };
    let mut notes = vec![muted(elapsed)];
    if explanation.setup.schedule.is_some() && wait > Duration::ZERO {
        let work = words::working_time(explanation.setup.calendar.between(explanation.start, due));
        notes.push(muted(tr!(language, "{work} of work", "{work} Arbeitszeit")));
    }
    let notes = Line::join(notes, " · ");
    let own = own_time(model, due, &explanation.spec, &explanation.setup);
    let whole = words::instant(due, zone, language);
    let fires = |time| strong(language.pick("Fires ", "Fällig ")).and(Role::Good, time);
    let head = vec![
        first_fitting(
            room,
            [fires(whole.clone()), fires(without_this_year(model, &whole, &[due], zone))],
        ),
        first_fitting(room, [Line::join([muted(own), notes.clone()], " · "), notes]),
    ];
    let steps = [
        why::steps(model, explanation, &account, room),
        why::days(model, &explanation.setup, &account, room),
    ]
    .concat();
    let head = paragraphs([head, why::next_firings(model, explanation, room)]);
    let mut parts =
        [head, steps, why::warnings(&account, room), sections::log(model, log, zone, room)];
    // A warning must not be what falls off the end.
    if parts[..3].iter().map(Vec::len).sum::<usize>() + 2 > height {
        parts.swap(1, 2);
    }
    let lines = paragraphs(parts);
    let spare = height.saturating_sub(lines.len() + 2);
    paragraphs([lines, picture(model, explanation, room, spare)])
}

/// Draws the days up to the due time, if the words have left room for that.
fn picture(model: &Model, explanation: &Explanation, room: usize, height: usize) -> Vec<Line> {
    const HEADINGS: usize = 2;
    let Explanation { setup, spec, due, pauses, .. } = explanation;
    let has_room = room >= 50 && height >= HEADINGS + 3;
    if !has_room || setup.schedule.is_none() || spec.series().is_some() {
        return Vec::new();
    }
    let start = explanation.start;
    let timeline =
        Timeline { start, reached: model.now.clamp(start.min(*due), *due), due: *due, pauses };
    why::grid(model, setup, timeline, height - HEADINGS, room)
}

fn workflow(model: &Model, form: &Form, room: usize) -> Vec<Line> {
    let language = model.language();
    let Ok(workflow) = model.data.catalog.workflow(&form.text(Field::Workflow)) else {
        return Vec::new();
    };
    let about = workflow.description.as_ref().map(|text| wrap(Role::Plain, text, room));
    let record = form.record_fields();
    let timers = workflow.steps.iter().filter_map(|step| step.kind.timer());
    let read: BTreeSet<_> = timers.flat_map(TimerSpec::fields).collect();
    let missing = read.into_iter().filter(|path| record.text(path).is_none()).flat_map(|path| {
        let text = tr!(
            language,
            "Its timers read {path}, which has no value yet.",
            "Seine Timer lesen {path}; dafür fehlt noch ein Wert."
        );
        flagged(Role::Warning, &text, room)
    });
    let steps = workflow.steps.iter().enumerate().map(|(index, step)| {
        vec![why::numbered(index, &step.name), muted(words::step(step, language))]
    });
    let columns = vec![Column::new("", 0, 0), Column::new("", 10, 0).stretching()];
    paragraphs([
        about.unwrap_or_default(),
        missing.collect(),
        aligned(columns, steps.collect(), room),
        sections::fields(&record, room),
    ])
}

fn changes(model: &Model, form: &Form, room: usize) -> Vec<Line> {
    let language = model.language();
    let Ok((_, mut changes)) = form.record_changes() else { return Vec::new() };
    let zone = model.zone();
    let read_date = |text: &str| Ok(DateInput::parse(text)?.in_zone(zone));
    let dates = pin_dates(&mut changes, &model.data.catalog, read_date).unwrap_or_default();
    let before = match &form.purpose {
        Purpose::EditRecord(record) => Some(record),
        _ => form.record.as_ref(),
    };
    let rows = changes.0.iter().map(|(path, new)| {
        let old = before.and_then(|record| record.fields.text(path)).map(|old| format!("{old} → "));
        let new = if new.is_null() {
            language.pick("removed", "entfernt").to_owned()
        } else if let Some((_, date)) = dates.iter().find(|(dated, _)| dated == path) {
            words::instant(*date, zone, language)
        } else {
            value_text(new)
        };
        (line(Role::Accent, path), old.unwrap_or_default() + &new)
    });
    let note = language.pick(
        "Edit a line to change a field, or delete it to remove one. Timers that read a changed field move with it. A date without an offset is read in each timer's zone.",
        "Ändern oder löschen Sie eine Zeile. Timer, die ein geändertes Feld lesen, verschieben sich mit. Ein Datum ohne Offset gilt in der Zeitzone des jeweiligen Timers.",
    );
    let note = match form.dated.map(|at| words::instant(at, zone, language)) {
        Some(at) => tr!(
            language,
            "The clock needs the value that was right on {at}, so the change is dated then. Later changes of the record stay. To change it as of now, edit it among the records.",
            "Die Uhr braucht den Wert, der am {at} richtig war; die Änderung gilt daher für diese Zeit. Spätere Änderungen bleiben. Den heutigen Stand ändern Sie bei den Datensätzen."
        ),
        None => note.to_owned(),
    };
    paragraphs([labelled_rows(rows, room), wrap(Role::Muted, &note, room)])
}
