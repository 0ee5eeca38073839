//! The parts that the pages of timers, runs and records are made of.

use std::io;

use super::output::{Output, or_dash};
use super::style::Style;

use crate::model::{
    Correction, Delivery, Event, Explanation, Fields, LogLine, Record, Remedy, SlaClock, Stuck,
    UNNAMED,
};
use crate::text::{Language, steers};
use crate::tr;
use crate::views::{self, EventRow};
use crate::words::{self, Account};

pub fn explanation(out: &mut Output, account: &Account) -> io::Result<()> {
    let language = out.style.language;
    let steps = (1..).zip(&account.steps);
    let steps = steps.map(|(number, step)| [format!("{number} {}", step.label), step.text.clone()]);
    out.section(language.pick("Why this time", "Warum dieser Zeitpunkt"), steps)?;
    let days =
        account.days.iter().map(|day| [&day.days, &day.hours, &day.counted].map(String::clone));
    out.section(&tr!(language, "Day by day ({})", "Tag für Tag ({})", account.days_zone), days)?;
    let warnings = account.warnings.iter().map(|warning| [format!("! {warning}")]);
    out.section(language.pick("Warnings", "Warnungen"), warnings)
}

/// Prints nothing for a timer that does not repeat.
pub fn next_firings(out: &mut Output, explanation: &Explanation, count: usize) -> io::Result<()> {
    if explanation.spec.series().is_none() {
        return Ok(());
    }
    let language = out.style.language;
    let lines = views::next_firings(explanation, count, explanation.setup.zone, language);
    out.section(
        language.pick("Next firings", "Nächste Termine"),
        lines.into_iter().map(|line| [line]),
    )
}

pub fn log(out: &mut Output, lines: &[LogLine]) -> io::Result<()> {
    let style = out.style;
    let rows = lines
        .iter()
        .map(|line| [style.stamp(line.at), line.level.into_str().into(), line.message.clone()]);
    out.section(style.language.pick("Log", "Protokoll"), rows)
}

pub fn event_cells(event: &Event, style: Style) -> [String; 5] {
    let EventRow { subject, what, detail } = views::event_row(event, style.zone, style.language);
    [style.stamp(event.at), or_dash(subject), what, event.actor.to_string(), detail]
}

pub fn history(out: &mut Output, events: &[Event]) -> io::Result<()> {
    let style = out.style;
    let rows = events.iter().map(|event| event_cells(event, style));
    out.section(style.language.pick("History", "Verlauf"), rows)
}

pub fn field_cells(fields: &Fields) -> impl Iterator<Item = [String; 2]> {
    views::field_rows(fields).map(|row| [row.label, row.value])
}

/// Prints each delivery with its attempts under it.
pub fn deliveries(out: &mut Output, deliveries: &[Delivery]) -> io::Result<()> {
    let style = out.style;
    let mut rows = Vec::new();
    for delivery in deliveries {
        let title = format!("{} {}", delivery.id, delivery.action);
        let next = views::delivery_next_attempt(delivery, |at| style.stamp(at), style.language);
        rows.push([title, views::delivery_state(delivery.state, style.language).to_owned(), next]);
        for attempt in &delivery.attempts {
            let at = format!("  {}", style.stamp(attempt.at));
            rows.push([at, attempt.status.clone(), attempt.output.clone()]);
        }
    }
    out.section(style.language.pick("Deliveries", "Zustellungen"), rows)
}

pub fn attention(out: &mut Output, stuck: &[Stuck]) -> io::Result<()> {
    let language = out.style.language;
    let rows = stuck.iter().flat_map(|stuck| {
        let advice = stuck.advice.message.get(language);
        let advice = if advice.is_empty() { None } else { Some(format!("  {advice}")) };
        let cause = format!("! {}", stuck.cause.get(language));
        [Some(cause), advice, Some(format!("  → {}", remedy(stuck)))]
            .into_iter()
            .flatten()
            .map(|line| [line])
    });
    out.section(language.pick("Needs attention", "Braucht Aufmerksamkeit"), rows)
}

/// The command that mends what is stuck.
pub fn remedy(stuck: &Stuck) -> String {
    if let Some(command) = views::advised_command(stuck, |kind| or_dash(stuck.id(kind))) {
        return command;
    }
    match stuck.advice.remedy {
        Remedy::ChooseOutcome => format!("waitdeck workflow choose {} OUTCOME", or_dash(stuck.run)),
        Remedy::EditConfig => {
            format!("[actions.{}] in the config; waitdeck config apply", stuck.name)
        }
        Remedy::EditRecord => {
            let key = stuck.record.as_deref().unwrap_or("KEY");
            let field = stuck.advice.field.as_deref().unwrap_or("PATH");
            let looks_like_flag = key.starts_with('-') || field.starts_with('-');
            let end_of_options = if looks_like_flag { "-- " } else { "" };
            let (key, field) = (shell_word(key), shell_word(field));
            format!("waitdeck record set {end_of_options}{key} {field}=VALUE")
        }
        remedy => words::remedy(remedy, Language::English).to_owned(),
    }
}

/// The command that corrects the record of a stuck clock.
pub fn record_remedy(clock: &SlaClock) -> String {
    let Correction { field, at, is_start, .. } = clock.correction.clone().unwrap_or_default();
    let key = shell_word(&clock.record);
    let field = field.map_or_else(|| "PATH".to_owned(), |field| shell_word(&field));
    let at = at.map(|at| format!(" --at {at}")).unwrap_or_default();
    let value = if is_start { "YYYY-MM-DDThh:mm+hh:mm" } else { "VALUE" };
    if clock.record.starts_with('-') || field.starts_with('-') {
        return format!("waitdeck record set{at} -- {key} {field}={value}");
    }
    format!("waitdeck record set {key} {field}={value}{at}")
}

/// The command that shows a record's clocks, and why it has no others.
pub fn show_clocks_command(key: &str) -> String {
    let separator = if key.starts_with('-') { '=' } else { ' ' };
    format!("waitdeck sla show --record{separator}{}", shell_word(key))
}

/// Quotes users' text where need be, so that it stays one word in a command that is pasted.
pub fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "-_.:/".contains(c)) {
        return text.to_owned();
    }
    // Such a character is never printed as it is, so the word would name something else.
    if text.contains(steers) {
        let escape = |c: char| {
            if steers(c) || matches!(c, '\'' | '\\') {
                c.to_string()
                    .bytes()
                    .map(|byte| format!("\\{byte:03o}"))
                    .collect::<Vec<_>>()
                    .concat()
            } else {
                c.to_string()
            }
        };
        return format!("$'{}'", text.chars().map(escape).collect::<String>());
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

pub fn record(out: &mut Output, record: Option<&Record>) -> io::Result<()> {
    let Some(Record { key, fields, .. }) = record else { return Ok(()) };
    let language = out.style.language;
    let title = if key.starts_with(UNNAMED) {
        tr!(language, "Its own record", "Sein eigener Datensatz")
    } else {
        tr!(language, "Record {key}", "Datensatz {key}")
    };
    out.section(&title, field_cells(fields))
}
