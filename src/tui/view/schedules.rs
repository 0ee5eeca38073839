//! A schedule's week, and whether it is open now.

use chrono::{Datelike, NaiveDate, TimeDelta};

use super::line::{Line, blank, first_fitting, line, muted, plain, strong};
use super::parts::short_time_in_zone;
use super::strip;
use crate::calendar::{Calendar, Schedule};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{tr, views, words};

/// A schedule without a zone of its own is shown in the viewer's.
fn calendar(model: &Model, schedule: &Schedule) -> Calendar {
    schedule.calendar(model.settings.viewer_zone)
}

fn monday(model: &Model, calendar: &Calendar) -> NaiveDate {
    let today = calendar.zone().local(model.now).date();
    today - TimeDelta::days(today.weekday().num_days_from_monday().into())
        + TimeDelta::weeks(model.week)
}

pub fn status(model: &Model, schedule: &Schedule) -> Line {
    let language = model.language();
    let calendar = calendar(model, schedule);
    let (state, until) = match views::opening(&calendar, model.now) {
        Some((true, until)) => (line(Role::Good, language.pick("● open", "● offen")), until),
        Some((false, until)) => (muted(language.pick("○ closed", "○ zu")), until),
        None => (line(Role::Warning, language.pick("? not known", "? unbekannt")), None),
    };
    match until {
        Some(until) if model.size.width >= 60 => {
            let until = short_time_in_zone(model, until, model.zone_for(calendar.zone()));
            state.and(Role::Plain, tr!(language, " until {until}", " bis {until}"))
        }
        _ => state,
    }
}

pub fn title(model: &Model, schedule: &Schedule) -> Line {
    let calendar = calendar(model, schedule);
    let week = monday(model, &calendar).iso_week();
    let week = tr!(model.language(), "week {} of {}", "KW {}/{}", week.week(), week.year());
    Line::join([strong(schedule.name()), muted(calendar.zone().name()), muted(week)], " · ")
}

pub fn week(model: &Model, schedule: &Schedule, room: usize) -> Vec<Line> {
    const LABEL: usize = 13;
    let language = model.language();
    let calendar = calendar(model, schedule);
    let count = match room {
        92.. => 48,
        36.. => 24,
        _ => 12,
    };
    let monday = monday(model, &calendar);
    let mut lines = vec![blank(LABEL).then(strip::hour_scale(count))];
    for day in monday.iter_days().take(7).map(|date| calendar.day(date)) {
        let now = strip::cell_of(&calendar, &day, count, model.now);
        let role = if now.is_some() { Role::Title } else { Role::Plain };
        let label = line(role, words::day(day.date, language));
        let mut cells = strip::cells(&calendar, &day, count, None);
        if let Some(cell) = now {
            cells = cells.overwrite(cell, line(Role::Warning, "◆"));
        }
        let hours = plain(views::open_spans(&day, calendar.zone()).join(" "));
        let notes = Line::join([hours, strip::note(&calendar, &day, language)], "  ");
        lines.push(label.pad(LABEL).then(cells).then(blank(2)).then(notes));
    }
    let later = schedule.holidays(monday + TimeDelta::weeks(1), monday + TimeDelta::days(366));
    let mut holidays = Vec::new();
    for holiday in later.iter().take(5) {
        let note = strip::note(&calendar, &calendar.day(holiday.date), language);
        holidays.push(muted(format!("{} ", words::day(holiday.date, language))).then(note));
    }
    let first = |count| Line::join(holidays.iter().take(count).cloned(), "  ");
    let holidays = first_fitting(room.saturating_sub(LABEL), (1..=holidays.len()).rev().map(first));
    lines.push(Line::default());
    if holidays.width() > 0 {
        lines.push(muted(language.pick("After that", "Danach")).pad(LABEL).then(holidays));
    }
    if schedule.is_built_in() {
        let table = format!("[schedules.{}]", schedule.name());
        lines.push(muted(tr!(
            language,
            "Built in. To change it, define {table} in the config.",
            "Eingebaut. Zum Ändern definieren Sie {table} in der Konfiguration."
        )));
    }
    if let Some(coverage) = schedule.coverage() {
        let source = &coverage.source;
        let year = coverage.last_year;
        let words =
            tr!(language, "{source} is known through {year}.", "{source} ist bis {year} bekannt.");
        lines.push(muted(language.pick("Holidays", "Feiertage")).pad(LABEL).then(muted(words)));
    }
    lines
}
