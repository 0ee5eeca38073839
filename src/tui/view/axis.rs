//! The time axis of a timeline. Time in which no clock counts is squeezed, so that a long weekend
//! does not crowd out the working hours around it.

use chrono::{Datelike, NaiveDate, NaiveTime, Weekday};

use super::line::{Line, line, muted, plain, width};
use super::markers::Markers;
use super::strip::day_label;
use crate::calendar::{Interval, Zone};
use crate::clock::{Duration, Timestamp};
use crate::text::Language;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::views::round_down;
use crate::words;

/// Closed time takes this fraction of the room of open time.
const SQUEEZE: i64 = 6;
/// No closed stretch takes more room than this much open time.
const LONGEST_GAP: Duration = Duration::hours(6);
/// A label on the scale needs this many cells.
const LABEL_CELLS: i64 = 8;

struct Segment {
    time: Interval,
    is_open: bool,
    /// It takes the room of this many milliseconds of open time.
    weight: i64,
}

pub struct Axis {
    whole: Interval,
    segments: Vec<Segment>,
    weight: i64,
    pub cells: usize,
}

/// Returns `value * numerator / denominator`, without an overflow on the way.
fn scaled(value: i64, numerator: i64, denominator: i64) -> i64 {
    let exact = i128::from(value) * i128::from(numerator) / i128::from(denominator.max(1));
    i64::try_from(exact).unwrap_or(i64::MAX)
}

fn signed(count: usize) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

impl Axis {
    /// The `open` intervals lie within `whole`, and may overlap.
    pub fn new(whole: Interval, mut open: Vec<Interval>, cells: usize) -> Self {
        open.sort_by_key(|interval| interval.start);
        let mut segments = Vec::new();
        let mut reached = whole.start;
        let mut extend_to = |end: Timestamp, is_open| {
            if end > reached {
                let time = Interval { start: reached, end };
                segments.push(Segment { time, is_open, weight: time.length().as_millis() });
                reached = end;
            }
        };
        for interval in open {
            extend_to(interval.start, false);
            extend_to(interval.end, true);
        }
        extend_to(whole.end, false);
        let open: i64 = segments.iter().filter(|it| it.is_open).map(|it| it.weight).sum();
        if open > 0 {
            let most = LONGEST_GAP.as_millis().min(open / 4);
            for gap in segments.iter_mut().filter(|it| !it.is_open) {
                gap.weight = (gap.weight / SQUEEZE).min(most).max(1);
            }
        }
        let weight = segments.iter().map(|it| it.weight).sum();
        Self { whole, segments, weight, cells: cells.max(1) }
    }

    /// Makes an axis through `moments`, which are in order. A long wait between two takes only a
    /// little more room than a short one, so that minutes and weeks fit into one picture.
    pub fn between(moments: &[Timestamp], cells: usize) -> Self {
        let start = moments.first().copied().unwrap_or_default();
        let end = moments.last().copied().filter(|end| *end > start);
        let whole = Interval { start, end: end.unwrap_or(start + Duration::minutes(1)) };
        let segment = |time: Interval| {
            let fourth_root = (time.length().as_millis().isqrt() * 1_000_000).isqrt();
            Segment { time, is_open: true, weight: fourth_root }
        };
        let times = moments.windows(2).map(|pair| Interval { start: pair[0], end: pair[1] });
        let mut segments: Vec<_> = times.map(segment).collect();
        segments.extend(end.is_none().then(|| segment(whole)));
        let weight = segments.iter().map(|it| it.weight).sum();
        Self { whole, segments, weight, cells: cells.max(1) }
    }

    /// Labels the present, both ends, and as many of the other `moments` as there is room for.
    pub fn scale_of_moments(&self, model: &Model, moments: &[Timestamp]) -> Line {
        let mut markers = Markers::new(self.cells);
        self.label_now(&mut markers, model.now, model.language());
        let zone = model.zone();
        let mut labelled = Vec::new();
        let ends = moments.last().into_iter().chain(moments.first());
        for &at in ends.chain(moments).filter(|at| **at != model.now) {
            let local = zone.local(at);
            let time = local.format("%H:%M").to_string();
            let text = match (local.date() - zone.local(model.now).date()).num_days().abs() {
                0 => time,
                1..=6 => format!("{} {time}", words::weekday(local.date(), model.language())),
                _ => words::day(local.date(), model.language()),
            };
            let last_start = self.cells.saturating_sub(width(&text));
            let is_last = at == self.whole.end;
            let cell = self.cell_of(at).map(|cell| if is_last { last_start } else { cell });
            if !labelled.contains(&text) && cell.is_some_and(|cell| markers.put(cell, muted(&text)))
            {
                labelled.push(text);
            }
        }
        markers.into_line()
    }

    /// Returns the cell that holds `at`, if the axis reaches that far.
    pub fn cell_of(&self, at: Timestamp) -> Option<usize> {
        if at < self.whole.start || at > self.whole.end {
            return None;
        }
        let mut before = 0;
        for segment in self.segments.iter().take_while(|it| it.time.start < at) {
            let within = at.min(segment.time.end) - segment.time.start;
            before += scaled(segment.weight, within.as_millis(), segment.time.length().as_millis());
        }
        let cell = usize::try_from(scaled(before, signed(self.cells), self.weight)).ok()?;
        Some(cell.min(self.cells - 1))
    }

    /// Returns the time that a cell stands for.
    pub fn time_of(&self, cell: usize) -> Interval {
        Interval { start: self.start_of(cell), end: self.start_of(cell + 1) }
    }

    fn start_of(&self, cell: usize) -> Timestamp {
        let mut left = scaled(self.weight, signed(cell), signed(self.cells));
        for segment in &self.segments {
            if left < segment.weight {
                let within = scaled(segment.time.length().as_millis(), left, segment.weight);
                return segment.time.start + Duration::millis(within);
            }
            left -= segment.weight;
        }
        self.whole.end
    }

    fn open_times(&self) -> impl Iterator<Item = Interval> {
        self.segments.iter().filter(|it| it.is_open).map(|it| it.time)
    }

    /// Labels the days, the present, and as many hours as there is room for.
    pub fn scale(&self, now: Timestamp, zone: Zone, language: Language) -> Line {
        let mut markers = Markers::new(self.cells);
        self.label_days(&mut markers, zone, language);
        self.label_now(&mut markers, now, language);
        self.label_hours(&mut markers, zone);
        markers.into_line()
    }

    fn label_now(&self, markers: &mut Markers, now: Timestamp, language: Language) {
        let Some(cell) = self.cell_of(now) else { return };
        let word = language.pick("now", "jetzt");
        if !markers.put(cell, line(Role::Title, format!("↓{word}")))
            && let Some(start) = cell.checked_sub(word.len())
        {
            markers.put(start, line(Role::Title, format!("{word}↓")));
        }
    }

    fn label(&self, markers: &mut Markers, at: Timestamp, text: Line) {
        if let Some(cell) = self.cell_of(at) {
            markers.put(cell, text);
        }
    }

    /// Beyond two weeks, only Mondays are labelled.
    fn label_days(&self, markers: &mut Markers, zone: Zone, language: Language) {
        let length = self.whole.length();
        let is_long = length > Duration::days(14);
        let name = |day| if is_long { words::day(day, language) } else { day_label(day, language) };
        let first = zone.local(self.whole.start).date();
        self.label(markers, self.whole.start, plain(words::day(first, language)));
        let midnight = |day: NaiveDate| zone.instant(day.and_time(NaiveTime::MIN));
        for day in first.iter_days().skip(1).take_while(|day| midnight(*day) < self.whole.end) {
            if is_long && day.weekday() != Weekday::Mon {
                continue;
            }
            // A day is labelled where its work begins, and a closed day is not labelled.
            let begins = self.open_times().find(|open| open.end > midnight(day));
            let begins = begins.map(|open| open.start.max(midnight(day)));
            if let Some(at) = begins.filter(|at| zone.local(*at).date() == day) {
                self.label(markers, at, plain(name(day)));
            }
        }
    }

    fn label_hours(&self, markers: &mut Markers, zone: Zone) {
        let per_label = Duration::millis(scaled(self.weight, LABEL_CELLS, signed(self.cells)));
        let steps = [1, 5, 10, 15, 30, 60, 120, 180, 360].map(Duration::minutes);
        if let Some(step) = steps.into_iter().find(|step| *step >= per_label) {
            for open in self.open_times() {
                let mut at = round_down(open.start, step, zone) + step;
                while at < open.end {
                    self.label(markers, at, muted(zone.local(at).format("%H:%M").to_string()));
                    at = at + step;
                }
            }
        }
    }
}
