//! The parts that the pages of timers, runs and records are made of.

use std::io;

use super::output::{Output, Style, or_dash};
use crate::calendar::format_duration;
use crate::clock::{Duration, Timestamp};
use crate::model::{
    Delivery, Event, Fields, LogLine, Record, Remedy, State, Stuck, Timer, value_text,
};
use crate::tr;
use crate::words::{self, Account};

/// `#42 Call back: waiting, fires Mon 1 Mar 2027 16:00 CET (in 2h 40m)`.
pub fn headline(timer: &Timer, now: Timestamp, style: Style) -> String {
    let language = style.language;
    let detail = match (timer.state, timer.due, &timer.details.fault) {
        (State::Waiting, Some(due), _) => {
            let (at, left) = (style.instant(due), distance(due, now, style));
            tr!(language, ", fires {at} ({left})", ", löst aus am {at} ({left})")
        }
        (State::Error, _, Some(fault)) => format!(": {}", fault.message.get(language)),
        _ => format!(" ({})", style.instant(timer.since)),
    };
    format!("#{} {}: {}{detail}", timer.id, timer.name, words::state(timer.state, language))
}

/// `29m 58s`, `2h 40m` or `4d 15h`. On a line that stands still, `29:58` could be hours.
pub fn length(time: Duration) -> String {
    let rounded = Duration::seconds(time.as_seconds().ceil() as i64);
    if rounded < Duration::hours(1) { format_duration(rounded) } else { words::countdown(time) }
}

/// `in 2h 40m` or `2h 40m ago`.
pub fn distance(at: Timestamp, now: Timestamp, style: Style) -> String {
    let length = length((at - now).abs());
    if at >= now {
        format!("in {length}")
    } else {
        tr!(style.language, "{length} ago", "vor {length}")
    }
}

pub fn explanation(out: &mut Output, account: &Account) -> io::Result<()> {
    let language = out.style.language;
    let steps =
        account.steps.iter().zip(1..).map(|(step, number): (_, u32)| {
            [format!("{number} {}", step.label), step.text.clone()]
        });
    out.section(language.pick("Why this time", "Warum dieser Zeitpunkt"), steps)?;
    let days =
        account.days.iter().map(|day| [&day.days, &day.hours, &day.counted].map(String::clone));
    out.section(&tr!(language, "Day by day ({})", "Tag für Tag ({})", account.days_zone), days)?;
    let warnings = account.warnings.iter().map(|warning| [format!("! {warning}")]);
    out.section(language.pick("Warnings", "Warnungen"), warnings)
}

pub fn log(out: &mut Output, lines: &[LogLine]) -> io::Result<()> {
    let style = out.style;
    let rows =
        lines.iter().map(|it| [style.stamp(it.at), it.level.into_str().into(), it.message.clone()]);
    out.section(style.language.pick("Log", "Protokoll"), rows)
}

pub fn event_cells(event: &Event, style: Style) -> [String; 5] {
    let (what, detail) = words::event(event, style.zone, style.language);
    let timer = event.timer.map(|id| format!("#{id}"));
    let run = || event.run.map(|id| tr!(style.language, "run {id}", "Lauf {id}"));
    [style.stamp(event.at), or_dash(timer.or_else(run)), what, event.actor.to_string(), detail]
}

pub fn history(out: &mut Output, events: &[Event]) -> io::Result<()> {
    let style = out.style;
    let rows = events.iter().map(|event| event_cells(event, style));
    out.section(style.language.pick("History", "Verlauf"), rows)
}

pub fn field_rows(fields: &Fields) -> impl Iterator<Item = [String; 2]> {
    fields.leaves().into_iter().map(|(path, value)| [path, value_text(value)])
}

/// Each delivery, with its attempts under it.
pub fn deliveries(out: &mut Output, deliveries: &[Delivery]) -> io::Result<()> {
    let style = out.style;
    let rows = deliveries.iter().flat_map(|delivery| {
        let attempts = delivery.attempts.iter().map(move |attempt| {
            [
                format!("  {}", style.stamp(attempt.at)),
                attempt.status.clone(),
                attempt.output.clone(),
            ]
        });
        let title = format!("{} {}", delivery.id, delivery.action);
        let next = delivery.next_attempt.map(|at| {
            tr!(style.language, "next attempt {}", "nächster Versuch {}", style.stamp(at))
        });
        let first = [title, delivery.state.into_str().to_owned(), next.unwrap_or_default()];
        std::iter::once(first).chain(attempts)
    });
    out.section(style.language.pick("Deliveries", "Zustellungen"), rows)
}

pub fn attention(out: &mut Output, stuck: &[Stuck]) -> io::Result<()> {
    let language = out.style.language;
    let rows = stuck.iter().flat_map(|stuck| {
        [[format!("! {}", stuck.cause.get(language))], [format!("  → {}", remedy(stuck))]]
    });
    out.section(language.pick("Needs attention", "Braucht Aufmerksamkeit"), rows)
}

/// The command that mends what is stuck.
pub fn remedy(stuck: &Stuck) -> String {
    let (command, id, rest) = match stuck.remedy {
        Remedy::RetryTimer => ("retry", stuck.timer, ""),
        Remedy::FireTimer => ("fire", stuck.timer, ""),
        Remedy::RetryDelivery => ("delivery retry", stuck.delivery, ""),
        Remedy::RetryRun => ("workflow retry", stuck.run, ""),
        Remedy::CancelRun => ("workflow cancel", stuck.run, ""),
        Remedy::ChooseOutcome => ("workflow choose", stuck.run, " OUTCOME"),
        Remedy::CancelTimer => ("cancel", stuck.timer, ""),
        Remedy::EditConfig => {
            return format!("[actions.{}] in the config; waitdeck config apply", stuck.name);
        }
        Remedy::EditRecord => return "waitdeck record set KEY PATH=VALUE".to_owned(),
    };
    format!("waitdeck {command} {}{rest}", or_dash(id))
}

pub fn record(out: &mut Output, record: Option<&Record>) -> io::Result<()> {
    let Some(Record { key, fields, .. }) = record else { return Ok(()) };
    out.section(&tr!(out.style.language, "Record {key}", "Datensatz {key}"), field_rows(fields))
}
