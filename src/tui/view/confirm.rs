//! The dialog that asks before a change, and says what follows from it.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, rows, take_bottom, take_left};
use super::line::{Line, line, muted, strong, width, wrap};
use super::parts::{command_hint, key_hint, short_time_in_zone};
use super::{popup, trial};
use crate::model::{ArgumentKind, NewTime, Operation, Verb, outcome};
use crate::tui::command::Command;
use crate::tui::confirm::{Change, Confirm, Focus};
use crate::tui::entry::Entry;
use crate::tui::list::{Item, Row};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{due, tr, views, words};

/// The operator can type into each of these lines of the dialog.
struct Input<'a> {
    focus: Focus,
    label: String,
    entry: &'a Entry,
    placeholder: &'static str,
}

pub fn draw(canvas: &mut Canvas, model: &Model, confirm: &Confirm, body: Rect) {
    let language = model.language();
    let room = columns(body).saturating_sub(4).min(if confirm.trial.is_some() { 88 } else { 64 });
    let mut text: Vec<_> = confirm.names.iter().map(strong).collect();
    let more = confirm.size().saturating_sub(text.len());
    if more > 0 && confirm.size() > 1 {
        text.push(muted(tr!(language, "and {more} more", "und {more} weitere")));
    }
    if rows(body) < 12 || confirm.trial.is_some() {
        text = vec![Line::join(text, ", ")];
    }
    for (argument, entry) in &confirm.arguments {
        if argument.kind == ArgumentKind::Date && !entry.text().trim().is_empty() {
            text.extend(date_note(model, confirm, entry, room));
        }
    }
    if confirm.has_series_choice {
        text.extend(series_choice(model, confirm));
    }
    if let Some(error) = &confirm.error {
        text.extend(wrap(Role::Error, error.message.get(language), room));
    }
    for sentence in consequences(model, confirm) {
        text.extend(wrap(Role::Plain, &sentence, room));
    }
    let inputs = inputs(model, confirm);
    let role = if confirm.is_destructive() { Role::Error } else { Role::Accent };
    let gap = usize::from(rows(body) >= 14);
    if let Some(trial) = &confirm.trial {
        let left = rows(body).saturating_sub(text.len() + inputs.len() + 3 + 2 * gap);
        let (lines, most_scroll) = trial::lines(model, trial, confirm.size(), (room, left));
        text.extend(lines);
        canvas.drawn.most_scroll = most_scroll;
    }
    let height = text.len() + inputs.len() + 1 + 2 * gap;
    let mut inside = popup::open(canvas, body, (room, height), role, &title(model, confirm));
    let keys = take_bottom(&mut inside, 1);
    take_bottom(&mut inside, gap);
    let indent = inputs.iter().map(|input| width(&input.label)).max().unwrap_or(0) + 2;
    for (mut row, input) in take_bottom(&mut inside, inputs.len()).rows().zip(inputs) {
        let has_focus = confirm.focus == input.focus;
        let role = if has_focus { Role::Title } else { Role::Plain };
        canvas.put(take_left(&mut row, indent), line(role, input.label));
        if input.entry.text().is_empty() && !has_focus {
            canvas.put(row, muted(input.placeholder));
        }
        canvas.entry(row, input.entry, has_focus);
    }
    canvas.lines(inside, text);
    let yes = if confirm.focus == Focus::Answer {
        command_hint(model, Command::Confirm, language.pick("yes", "ja"))
    } else {
        key_hint("enter", language.pick("continue", "weiter"))
    };
    let mut hints = vec![yes, key_hint("esc", language.pick("no", "nein"))];
    if let Some(trial) = confirm.trial.as_ref().filter(|trial| trial.shown.is_some()) {
        hints.push(key_hint("↑↓", language.pick("pick", "wählen")));
        if trial.questions.iter().filter(|question| question.choices.len() > 1).count() > 1 {
            hints.push(key_hint("←→", language.pick("other list", "andere Liste")));
        }
    }
    if confirm.has_series_choice {
        hints.push(key_hint("↑↓", language.pick("pick", "wählen")));
    }
    canvas.put(keys, Line::join(hints, "   "));
}

fn title(model: &Model, confirm: &Confirm) -> String {
    let language = model.language();
    if confirm.is_selecting {
        return tr!(language, "Finding the matches…", "Suche die Treffer…");
    }
    let questions = confirm.plan.iter().map(|batch| {
        format!("{}?", batch.change.phrase(batch.change.imperative(), &batch.ids, language))
    });
    questions.collect::<Vec<_>>().join(" ")
}

fn inputs<'a>(model: &Model, confirm: &'a Confirm) -> Vec<Input<'a>> {
    let language = model.language();
    let mut inputs = Vec::new();
    for (index, (argument, entry)) in confirm.arguments.iter().enumerate() {
        let label = argument.label.get(language).to_owned();
        let placeholder = if argument.is_required { "" } else { "optional" };
        inputs.push(Input { focus: Focus::Argument(index), label, entry, placeholder });
    }
    if confirm.needs_count() {
        let label = tr!(language, "Type {}", "{} eingeben", confirm.size());
        inputs.push(Input { focus: Focus::Answer, label, entry: &confirm.count, placeholder: "" });
    }
    let placeholder = match confirm.focus {
        Focus::Argument(_) => "optional",
        _ => language.pick("optional; type it here", "optional; hier eintippen"),
    };
    let label = tr!(language, "Reason", "Grund");
    inputs.push(Input { focus: Focus::Reason, label, entry: &confirm.reason, placeholder });
    inputs
}

/// Offers to end the series, or to skip one occurrence.
fn series_choice(model: &Model, confirm: &Confirm) -> [Line; 2] {
    let language = model.language();
    let choice = |operation, label: &str| match confirm.ids_of(operation) {
        [] => muted(format!("○ {label}")),
        _ => line(Role::Accent, format!("● {label}")),
    };
    [
        choice(Operation::Cancel, language.pick("End the series", "Die Serie beenden")),
        choice(Operation::Skip, language.pick("Skip this occurrence", "Diesen Termin auslassen")),
    ]
}

/// Shows how a typed date is understood.
fn date_note(model: &Model, confirm: &Confirm, entry: &Entry, room: usize) -> Vec<Line> {
    let language = model.language();
    let mut changes = confirm.plan.iter().map(|batch| &batch.change);
    let reschedules = changes
        .any(|change| matches!(change, Change::Operate(spec) if *spec.verb == Verb::RESCHEDULE));
    let passed = if reschedules {
        language.pick(
            "That has passed, so it fires at once.",
            "Das ist vorbei; er wird sofort ausgelöst.",
        )
    } else {
        language.pick("That has passed.", "Das ist vorbei.")
    };
    let timer = model.timer().filter(|timer| confirm.plan.iter().all(|it| it.ids == [timer.id]));
    let date = match (confirm.new_time(entry, model.now), timer) {
        (Ok(time), Some(timer)) => due::new_time(time, timer, model.now),
        (Ok(NewTime::Date(date)), None) => Ok(date.in_zone(confirm.zone)),
        (Ok(NewTime::Near(near, _)), None) => {
            Ok(confirm.zone.instant(near.seen_from(confirm.zone.local(model.now))))
        }
        (Ok(NewTime::Shift(_)), None) => {
            let each = language.pick(
                "Each moves from its due time, in its own working time.",
                "Jeder rückt ab seiner Fälligkeit, in seiner eigenen Arbeitszeit.",
            );
            return wrap(Role::Good, each, room);
        }
        (Err(error), _) => Err(error),
    };
    match date {
        Ok(date) if date <= model.now => wrap(Role::Warning, passed, room),
        Ok(date) => {
            vec![line(Role::Good, format!("→ {}", words::instant(date, confirm.zone, language)))]
        }
        Err(error) => wrap(Role::Error, error.message.get(language), room),
    }
}

/// Says what follows from the change, in a sentence for each thing.
fn consequences(model: &Model, confirm: &Confirm) -> Vec<String> {
    let language = model.language();
    let mut sentences = Vec::new();
    if confirm.left_out > 0 {
        let label = language.pick(
            "Marked rows that it does not apply to",
            "Markierte Zeilen, zu denen es nicht passt",
        );
        sentences.push(format!("{label}: {}.", confirm.left_out));
    }
    let in_run = effect_on_run(model, confirm);
    let counts_runs = in_run.is_none() && !confirm.ids_of(Operation::Cancel).is_empty();
    sentences.extend(in_run);
    if let Some(drift) = model.timer_details().and_then(|details| details.drift.as_ref())
        && confirm.ids_of(Operation::Recalculate) == [drift.timer]
    {
        let [old, new] =
            [drift.old, drift.new].map(|at| short_time_in_zone(model, at, confirm.zone));
        sentences.push(format!("{old} → {new}"));
    }
    if let Some(timer) = model.timer().filter(|it| confirm.ids_of(Operation::Skip) == [it.id])
        && let Some(explanation) = timer.explanation()
    {
        let mut times =
            explanation.occurrences().map(|at| short_time_in_zone(model, at, confirm.zone));
        sentences.extend(times.next().map(|at| tr!(language, "Skipped: {at}.", "Entfällt: {at}.")));
        sentences.extend(times.next().map(|at| tr!(language, "Next: {at}.", "Danach: {at}.")));
    }
    if let Some(also) = &confirm.consequences {
        let mut tell = |count, english, german| {
            if count > 0 {
                sentences.push(format!("{}: {count}.", language.pick(english, german)));
            }
        };
        tell(also.timers, "Timers cancelled with it", "Außerdem stornierte Timer");
        if counts_runs {
            tell(also.runs, "Workflow runs cancelled with it", "Außerdem stornierte Läufe");
            tell(also.runs_continuing, "Workflow runs that go on", "Weiterlaufende Läufe");
        }
    }
    let cancelled = confirm.ids_of(Operation::Cancel);
    let ends_series = |row: &Row| matches!(&row.item, Item::Timer(timer, _) if timer.series().is_some() && cancelled.binary_search(&timer.id).is_ok());
    if !confirm.has_series_choice && model.list().window.rows.iter().any(ends_series) {
        let note = language.pick(
            "Cancelling a timer that repeats ends its series.",
            "Das Stornieren beendet auch die Serie eines Timers.",
        );
        sentences.push(note.to_owned());
    }
    let effects = confirm.plan.iter().filter_map(|batch| batch.change.effect());
    sentences.extend(effects.map(|effect| effect.get(language).to_owned()));
    sentences
}

/// Says how the run goes on, if the change ends the one timer in view.
fn effect_on_run(model: &Model, confirm: &Confirm) -> Option<String> {
    let language = model.language();
    let timer = model.timer()?;
    let run = model.run_of_timer()?;
    let result = if confirm.ids_of(Operation::Cancel) == [timer.id] {
        outcome::CANCELLED
    } else if confirm.ids_of(Operation::Fire) == [timer.id] {
        outcome::COMPLETED
    } else {
        return None;
    };
    let next = views::what_follows(run, timer, result, language);
    Some(tr!(language, "In {}, run {}: {next}.", "In {}, Lauf {}: {next}.", run.name(), run.id))
}
