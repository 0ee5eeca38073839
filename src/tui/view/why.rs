//! A due time's explanation, for the form's preview and the inspector.

use chrono::Datelike;

use super::line::{Line, blank, flagged, labelled_rows, line, muted, plain, strong};
use super::parts::without_this_year;
use super::strip;
use super::table::{Column, wrapped};
use crate::calendar::Zone;
use crate::clock::Duration;
use crate::model::{Explanation, Reading, Setup};
use crate::tr;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::views::{self, Timeline};
use crate::words::{self, Account};

pub fn numbered(index: usize, label: &str) -> Line {
    muted(format!("{} ", index + 1)).and(Role::Accent, label)
}

pub fn steps(
    model: &Model,
    explanation: &Explanation,
    account: &Account,
    room: usize,
) -> Vec<Line> {
    let mut instants = vec![explanation.start, explanation.calculation.due, explanation.due];
    if let Reading::Date(date) = explanation.calculation.reading {
        instants.push(date);
    }
    let zone = model.zone_for(explanation.setup.zone);
    let brief = |text: &str| without_this_year(model, text, &instants, zone);
    let rows = account.steps.iter().enumerate();
    labelled_rows(rows.map(|(index, step)| (numbered(index, &step.label), brief(&step.text))), room)
}

/// Explains the count day by day, in words.
pub fn days(model: &Model, setup: &Setup, account: &Account, room: usize) -> Vec<Line> {
    if account.days.is_empty() {
        return Vec::new();
    }
    let rows = account.days.iter().map(|day| {
        vec![(Role::Plain, &*day.days), (Role::Plain, &*day.hours), (Role::Muted, &*day.counted)]
    });
    let columns = vec![
        Column::new("", 12, 0).stretching(),
        Column::new("", 13, 0).stretching(),
        Column::new("", 13, 1).stretching(),
    ];
    let indent = if room >= 46 { 2 } else { 0 };
    let lines = wrapped(columns, &rows.collect::<Vec<_>>(), (room - indent).min(60));
    let lines = zone_of_days(model, setup).into_iter().chain(lines);
    lines.map(|line| blank(indent).then(line)).collect()
}

/// A schedule's days keep its own zone. This names that zone, if the screen's is another.
fn zone_of_days(model: &Model, setup: &Setup) -> Option<Line> {
    let zone = setup.calendar.zone();
    let label = || muted(tr!(model.language(), "Days in {zone}:", "Tage in {zone}:"));
    (zone != model.zone_for(setup.zone)).then(label)
}

/// Lists the coming occurrences of a series. It is empty for any other timer.
pub fn next_firings(model: &Model, explanation: &Explanation, room: usize) -> Vec<Line> {
    if explanation.spec.series().is_none() {
        return Vec::new();
    }
    let language = model.language();
    let zone = model.zone_for(explanation.setup.zone);
    let lines = views::next_firings(explanation, views::OCCURRENCES_SHOWN, zone, language);
    firings(model, language.pick("Next firings", "Nächste Termine"), &lines, zone, room)
}

/// Draws a titled list of instants. This year goes without saying.
pub fn firings(model: &Model, title: &str, lines: &[String], zone: Zone, room: usize) -> Vec<Line> {
    if lines.is_empty() {
        return Vec::new();
    }
    let year = format!(" {} ", zone.local(model.now).year());
    let rows = lines.iter().map(|text| (muted("·"), text.replacen(&year, " ", 1)));
    std::iter::once(strong(title)).chain(labelled_rows(rows, room)).collect()
}

pub fn warnings(account: &Account, room: usize) -> Vec<Line> {
    account.warnings.iter().flat_map(|warning| flagged(Role::Warning, warning, room)).collect()
}

/// Explains the count day by day, as a picture of at most `most` days.
pub fn grid(
    model: &Model,
    setup: &Setup,
    timeline: Timeline,
    most: usize,
    room: usize,
) -> Vec<Line> {
    const LABEL: usize = 8;
    let language = model.language();
    let calendar = &setup.calendar;
    let count = if room >= 80 { 48 } else { 24 };
    let scale = strip::hour_scale(count).and(Role::Muted, language.pick("  counts", "  zählt"));
    let mut lines = Vec::from_iter(zone_of_days(model, setup));
    lines.push(blank(LABEL).then(scale));
    for day in timeline.days(calendar, most) {
        let Some(day) = day else {
            lines.push(muted("…"));
            continue;
        };
        let counted = timeline.counted_on(calendar, &day);
        let mut notes = Vec::new();
        if counted > Duration::ZERO {
            notes.push(plain(words::working_time(counted)));
        }
        for (at, role, word) in strip::landmarks(model, timeline) {
            if strip::cell_of(calendar, &day, count, at).is_some() {
                notes.push(line(role, word));
            }
        }
        notes.push(strip::note(calendar, &day, language));
        let label = plain(strip::day_label(day.date, language)).pad(LABEL);
        let cells = strip::cells(calendar, &day, count, Some(timeline));
        lines.push(label.then(cells).then(blank(2)).then(Line::join(notes, " ")));
    }
    lines
}
