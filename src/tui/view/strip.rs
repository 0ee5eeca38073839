//! Days drawn as cells: which hours are open, counted, or still to count.

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Timelike};

use super::line::{Line, blank, first_fitting, line, muted, plain, width};
use super::parts::{StateStyle, progress_bar, short_time_in_zone};
use crate::calendar::{Calendar, Day, format_duration};
use crate::clock::{Duration, Timestamp};
use crate::model::Timer;
use crate::text::Language;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::views::{Timeline, counted};
use crate::{tr, words};

const COUNTED: (Role, &str) = (Role::Good, "█");
const TO_COUNT: (Role, &str) = (Role::Accent, "▓");
const OPEN: (Role, &str) = (Role::Muted, "░");
/// This block is less than full height, so that the days of a week stay apart.
const WORKING: (Role, &str) = (Role::Good, "▆");
const CLOSED: (Role, &str) = (Role::Border, "·");
const FIRES: (Role, &str) = (Role::Warning, "◆");
const NOW: (Role, &str) = (Role::Good, "│");
const DAY_MINUTES: usize = 24 * 60;

/// Draws one day by the wall clock, so that a skipped hour is a hole.
pub fn cells(calendar: &Calendar, day: &Day, count: usize, timeline: Option<Timeline>) -> Line {
    let midnight = day.date.and_time(NaiveTime::MIN);
    let edge = |cell: usize| {
        let minutes = i64::try_from(cell * DAY_MINUTES / count).unwrap_or_default();
        calendar.zone().instant(midnight + TimeDelta::minutes(minutes))
    };
    let mut line = Line::default();
    for cell in 0..count {
        let from = edge(cell);
        let to = edge(cell + 1);
        let is_open = |start: Timestamp, end: Timestamp| {
            day.open.iter().any(|open| open.start.max(start).max(from) < open.end.min(end).min(to))
        };
        let is_paused = |timeline: &Timeline| {
            timeline
                .pauses
                .iter()
                .any(|pause| pause.from <= from && pause.to.is_some_and(|end| to <= end))
        };
        let (role, glyph) = match timeline {
            _ if to <= from => (Role::Plain, " "),
            Some(timeline) if (from..to).contains(&timeline.due) => FIRES,
            Some(timeline)
                if is_open(timeline.start, timeline.reached) && !is_paused(&timeline) =>
            {
                COUNTED
            }
            Some(timeline) if is_open(timeline.reached.max(timeline.start), timeline.due) => {
                TO_COUNT
            }
            None if is_open(from, to) => WORKING,
            _ if is_open(from, to) => OPEN,
            _ => CLOSED,
        };
        line = line.and(role, glyph);
    }
    line
}

/// Returns which of a day's `count` cells holds `at`, if any.
pub fn cell_of(calendar: &Calendar, day: &Day, count: usize, at: Timestamp) -> Option<usize> {
    let minute = calendar.zone().local(at).num_seconds_from_midnight() as usize / 60;
    let is_on_day = (day.extent.start..day.extent.end).contains(&at);
    is_on_day.then(|| ((minute + 1) * count - 1) / DAY_MINUTES)
}

/// Labels the hours over a day of `count` cells.
pub fn hour_scale(count: usize) -> Line {
    let step = if count >= 48 { 3 } else { 6 };
    let labels =
        (0..24).step_by(step).map(|hour| muted(format!("{hour:02}")).pad(count * step / 24));
    labels.fold(Line::default(), Line::then)
}

/// Says what sets a day apart: a holiday, a change of the clocks, or being closed.
pub fn note(calendar: &Calendar, day: &Day, language: Language) -> Line {
    let mut notes = Vec::new();
    if let Some(shift) = calendar.zone().shifts(day.extent.start, day.extent.end).pop() {
        let sign = if shift.by > Duration::ZERO { "+" } else { "" };
        let by = format_duration(shift.by);
        notes.push(line(Role::Warning, tr!(language, "clocks {sign}{by}", "Uhr {sign}{by}")));
    }
    if let Some(holiday) = &day.note {
        notes.push(line(Role::Paused, holiday.get(language)));
    }
    if !notes.is_empty() || !day.open.is_empty() {
        Line::join(notes, ", ")
    } else if day.date.weekday().number_from_monday() > 5 {
        muted(language.pick("weekend", "Wochenende"))
    } else {
        muted(language.pick("closed", "geschlossen"))
    }
}

pub fn day_label(date: NaiveDate, language: Language) -> String {
    format!("{} {}", words::weekday(date, language), date.day())
}

/// Returns the two instants that a picture of a timer points out: now, and when it fires.
pub fn landmarks(model: &Model, timeline: Timeline) -> [(Timestamp, Role, &'static str); 2] {
    let language = model.language();
    [
        (model.now, Role::Good, language.pick("now", "jetzt")),
        (timeline.due, FIRES.0, language.pick("fires", "fällig")),
    ]
}

fn legend(language: Language, marks_now: bool) -> Line {
    let entry = |(role, glyph): (Role, &str), english, german| {
        line(role, glyph).and(Role::Muted, format!(" {}", language.pick(english, german)))
    };
    let entries = [
        entry(COUNTED, "counted", "gezählt"),
        entry(TO_COUNT, "to count", "zu zählen"),
        entry(OPEN, "open", "offen"),
        entry(CLOSED, "closed", "geschlossen"),
        if marks_now { entry(NOW, "now", "jetzt") } else { Line::default() },
    ];
    Line::join(entries, "  ")
}

/// Draws a timer's days side by side, or one line with a bar if every hour counts.
/// `aside` ends the last line.
pub fn across(model: &Model, timer: &Timer, aside: Line, room: usize) -> Vec<Line> {
    const GAP: usize = 3;
    let language = model.language();
    let calendar = &timer.setup.calendar;
    let Some(timeline) = Timeline::of(timer, model.now) else { return Vec::new() };
    // With no closed hour anywhere near, each day would be one plain block.
    let (from, to) = (timeline.start - Duration::days(1), timeline.due + Duration::days(1));
    if calendar.between(from, to) == to - from {
        return Vec::from_iter(bar(model, timer, aside, room));
    }
    let days = timeline.days(calendar, room / 12);
    let gaps = GAP * days.iter().filter(|day| day.is_none()).count();
    let each = (room.saturating_sub(gaps) / days.iter().flatten().count().max(1)).max(1);
    let mut labels = Line::default();
    let mut strip = Line::default();
    let mut notes = Line::default();
    let mut pointers = Vec::new();
    for day in &days {
        let Some(day) = day else {
            labels = labels.then(blank(GAP));
            strip = strip.and(Role::Muted, " … ");
            notes = notes.then(blank(GAP));
            continue;
        };
        for (at, role, word) in landmarks(model, timeline) {
            if let Some(cell) = cell_of(calendar, day, each, at) {
                pointers.push((strip.width() + cell, role, word));
            }
        }
        labels = labels.then(plain(day_label(day.date, language)).cut(each - 1).pad(each));
        notes = notes.then(note(calendar, day, language).cut(each - 1).pad(each));
        strip = strip.then(cells(calendar, day, each, Some(timeline)));
    }
    // A day's note can leave no room to point at the present, which the strip then marks itself.
    let (notes, crowded_out) = point_at(notes, pointers, room);
    let glyph_at = |offset: usize| strip.text().chars().nth(offset);
    let is_free = |offset: &usize| glyph_at(*offset).is_some_and(|glyph| !FIRES.1.contains(glyph));
    let now = crowded_out.into_iter().find(is_free);
    if let Some(offset) = now {
        strip = strip.overwrite(offset, line(NOW.0, NOW.1));
    }
    let legend = legend(language, now.is_some());
    let zone = calendar.zone();
    let in_zone = muted(tr!(language, "days in {zone}", "Tage in {zone}"));
    // Days in another zone than the screen's must say so, before the legend.
    let legends = if zone == model.zone_for(timer.setup.zone) {
        [legend, Line::default()]
    } else {
        [Line::join([legend, in_zone.clone()], "   "), in_zone]
    };
    let legend = first_fitting(room.saturating_sub(aside.width() + 2), legends);
    vec![labels, strip, notes, legend.beside(aside, room)]
}

/// Writes `^word` at each offset, or `word^` where that would run into something. Also returns the
/// offsets at which neither fits.
fn point_at(
    notes: Line,
    mut pointers: Vec<(usize, Role, &str)>,
    room: usize,
) -> (Line, Vec<usize>) {
    pointers.sort_by_key(|pointer| std::cmp::Reverse(pointer.0));
    let mut result = notes.pad(room);
    let mut crowded_out = Vec::new();
    for (offset, role, word) in pointers {
        let taken: Vec<_> = result.text().chars().map(|letter| letter != ' ').collect();
        let is_free = |start: usize| {
            let with_margins =
                taken.iter().take(start + width(word) + 2).skip(start.saturating_sub(1));
            start + width(word) < room && !with_margins.copied().any(|is_taken| is_taken)
        };
        let (start, text) = match offset.checked_sub(width(word)) {
            _ if is_free(offset) => (offset, format!("^{word}")),
            Some(start) if is_free(start) => (start, format!("{word}^")),
            _ => {
                crowded_out.push(offset);
                continue;
            }
        };
        result = result.overwrite(start, line(role, text));
    }
    (result, crowded_out)
}

/// Says how much is counted, and since when. The list has the due time.
fn bar(model: &Model, timer: &Timer, aside: Line, room: usize) -> Option<Line> {
    let language = model.language();
    let progress = timer.progress(model.now)?;
    let role = StateStyle::of_timer(model, timer).role;
    let bar = progress_bar(progress.fraction(), (room / 6).min(24), role);
    let short = Line::join([bar, plain(counted(progress, language))], "  ");
    let start = short_time_in_zone(model, timer.started, model.zone_for(timer.setup.zone));
    let whole = short.clone().and(Role::Muted, tr!(language, " since {start}", " seit {start}"));
    let text = first_fitting(room.saturating_sub(aside.width() + 2), [whole, short]);
    Some(text.beside(aside, room))
}
