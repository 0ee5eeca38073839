//! The instants at which a rule occurs.

use chrono::{Days, Months, NaiveDate, NaiveTime};

use super::business::{WorkingDay, calendar_of_days};
use super::cron::Cron;
use super::repeat::{Cycle, IfClosed, Repeat, TimeOfDay};
use super::working::in_range;
use super::{Calendar, Zone};
use crate::clock::{Duration, Timestamp};
use crate::{Error, Result, text};

/// A rule that does not occur for this long never does: dates and weekdays repeat within 40 years.
const YEARS_SEARCHED: u32 = 41;
/// An occurrence moves over at most this many closed days.
const LONGEST_MOVE: usize = 366;

/// A rule in a calendar.
#[derive(Clone, Copy)]
pub struct Occurrences<'a> {
    pub repeat: &'a Repeat,
    pub calendar: &'a Calendar,
    /// The zone of the rule's times of day.
    pub zone: Zone,
    /// No occurrence is later than this.
    pub until: Option<Timestamp>,
}

impl Occurrences<'_> {
    /// The most that [`Self::count`] counts one by one.
    pub const MOST_COUNTED: u64 = 100_000;

    /// The first occurrence after `after`, which is the start or an occurrence. Returns None if
    /// that is later than `until`.
    pub fn next(&self, after: Timestamp) -> Result<Option<Timestamp>> {
        in_range(after)?;
        if self.until.is_some_and(|until| until <= after) {
            return Ok(None);
        }
        let next = match self.repeat {
            Repeat::Interval(interval) => self.after_interval(after, *interval)?,
            Repeat::WorkingDays { days, time } => self.after_working_days(after, *days, *time)?,
            Repeat::Cycle { cycle, day, time } => {
                self.search(after, self.calendar).in_cycle(*cycle, *day, *time)?
            }
            Repeat::Cron { cron, closed } => {
                self.search(after, self.calendar).by_cron(cron, *closed)?
            }
        };
        next.filter(|next| self.until.is_none_or(|until| *next <= until)).map(in_range).transpose()
    }

    /// Counts up to `most` of the occurrences after `after` and up to `end`, and gives the instant
    /// from which the next one is found. A failure is left for that next search to meet.
    pub fn count(&self, after: Timestamp, end: Timestamp, most: u64) -> (u64, Timestamp) {
        let end = self.until.map_or(end, |until| until.min(end));
        if end <= after {
            return (0, after);
        }
        if let Repeat::Interval(interval) = self.repeat {
            let whole = self.calendar.between(after, end).as_millis() / interval.as_millis();
            let count = whole.min(i64::try_from(most).unwrap_or(i64::MAX));
            let last = self.calendar.add(after, Duration::millis(count * interval.as_millis()));
            return (count.unsigned_abs(), last.unwrap_or(end));
        }
        let mut count = 0;
        let mut last = after;
        while count < most
            && let Ok(Some(next)) = self.next(last)
            && next <= end
        {
            count += 1;
            last = if count == Self::MOST_COUNTED { end } else { next };
        }
        (count, last)
    }

    /// The closed days because of which the occurrence that follows `after` is as late, or as
    /// early, as `at`.
    pub fn closed_days(&self, after: Timestamp, at: Timestamp) -> Vec<NaiveDate> {
        // A closing time of 24:00 belongs to the day that it ends.
        let date_of = |at: Timestamp| {
            let is_closing = matches!(self.repeat, Repeat::Cycle { time: TimeOfDay::Close, .. });
            self.zone.local(at - Duration::millis(is_closing.into())).date()
        };
        let date = date_of(at);
        let since_last = dates(date_of(after) + Days::new(1), date);
        let mut days: Vec<_> = match self.repeat {
            Repeat::Interval(_)
            | Repeat::WorkingDays { .. }
            | Repeat::Cycle { cycle: Cycle::Day, .. } => since_last.collect(),
            Repeat::Cycle { cycle, day, .. } => {
                let (first, last) = cycle.around(date);
                if *day > 0 { dates(first, date).collect() } else { dates(date, last).collect() }
            }
            Repeat::Cron { cron, closed: IfClosed::Skip } => {
                since_last.filter(|day| cron.has_date(*day)).collect()
            }
            Repeat::Cron { cron, .. } if cron.has_date(date) => Vec::new(),
            Repeat::Cron { cron, closed } => {
                let moved = self.search(after, self.calendar).moved_to(date, cron, *closed);
                moved.ok().flatten().into_iter().collect()
            }
        };
        days.retain(|day| matches!(WorkingDay::on(*day, self.calendar), Ok(None)));
        days
    }

    fn after_interval(&self, after: Timestamp, interval: Duration) -> Result<Option<Timestamp>> {
        // A series that ends within its holidays' coverage must not fail for what lies beyond.
        let next = self.calendar.add(after, interval);
        let ends_first = |until| {
            self.calendar.check_coverage(until).is_ok()
                && self.calendar.between(after, until) < interval
        };
        if next.is_err() && self.until.is_some_and(ends_first) {
            return Ok(None);
        }
        next.map(Some)
    }

    fn after_working_days(
        &self,
        after: Timestamp,
        days: u32,
        time: Option<TimeOfDay>,
    ) -> Result<Option<Timestamp>> {
        let calendar = calendar_of_days(self.calendar);
        let time = time.unwrap_or(TimeOfDay::At(self.zone.local(after).time()));
        let mut reached = after;
        for _ in 0..days {
            match self.search(reached, &calendar).in_cycle(Cycle::Day, 1, time)? {
                Some(next) => reached = next,
                None => return Ok(None),
            }
        }
        Ok(Some(reached))
    }

    fn search<'c>(&self, after: Timestamp, calendar: &'c Calendar) -> DaySearch<'c> {
        let today = self.zone.local(after).date();
        let horizon = today + Months::new(12 * YEARS_SEARCHED);
        let until = self.until.map(|until| self.zone.local(until).date());
        DaySearch { calendar, zone: self.zone, after, today, horizon, until }
    }
}

fn dates(first: NaiveDate, last: NaiveDate) -> impl Iterator<Item = NaiveDate> {
    first.iter_days().take_while(move |date| *date <= last)
}

/// The search, day by day, for the first occurrence after an instant.
struct DaySearch<'a> {
    calendar: &'a Calendar,
    zone: Zone,
    after: Timestamp,
    today: NaiveDate,
    horizon: NaiveDate,
    until: Option<NaiveDate>,
}

impl DaySearch<'_> {
    /// A day that has passed may lie before the holidays' coverage, and then counts as closed.
    fn working_day(&self, date: NaiveDate) -> Result<Option<WorkingDay>> {
        match WorkingDay::on(date, self.calendar) {
            Err(_) if date < self.today => Ok(None),
            found => found,
        }
    }

    /// Whether the search has come to the end of its series. It fails if the rule never occurs.
    fn has_ended(&self, date: NaiveDate) -> Result<bool> {
        if date <= self.horizon {
            return Ok(self.until.is_some_and(|until| date > until));
        }
        Err(Error::invalid(text!(
            "The rule can never occur: the schedule has no working day that fits it.",
            "Die Regel tritt nie ein: Der Zeitplan hat keinen passenden Arbeitstag."
        )))
    }

    fn in_cycle(&self, cycle: Cycle, day: i32, time: TimeOfDay) -> Result<Option<Timestamp>> {
        // Yesterday's shift may close today, and the schedule's zone may be a day behind.
        let days_back = if matches!(time, TimeOfDay::At(_)) { 1 } else { 2 };
        let mut date = self.today - Days::new(days_back);
        loop {
            let (first, last) = cycle.around(date);
            if self.has_ended(first)? {
                return Ok(None);
            }
            if let Some(found) = self.working_day_number(day, first, last)? {
                let at = match time {
                    TimeOfDay::Open => found.opens,
                    TimeOfDay::Close => found.closes,
                    TimeOfDay::At(time) => self.zone.instant(found.date.and_time(time)),
                };
                if at > self.after {
                    return Ok(Some(at));
                }
            }
            date = last + Days::new(1);
        }
    }

    /// Counts working days from `first`, or back from `last` if `number` is negative.
    fn working_day_number(
        &self,
        number: i32,
        first: NaiveDate,
        last: NaiveDate,
    ) -> Result<Option<WorkingDay>> {
        let mut left = number.unsigned_abs();
        for step in 0..=(last - first).num_days().unsigned_abs() {
            let date = if number > 0 { first + Days::new(step) } else { last - Days::new(step) };
            let Some(day) = self.working_day(date)? else { continue };
            if left <= 1 {
                return Ok(Some(day));
            }
            left -= 1;
        }
        Ok(None)
    }

    fn by_cron(&self, cron: &Cron, closed: IfClosed) -> Result<Option<Timestamp>> {
        let Self { zone, after, .. } = *self;
        // A time that the clocks have just skipped is still to come, because it moves forward.
        let offset = zone.offset(after).min(zone.offset(after - Duration::days(1)));
        let from = (after + offset).to_utc().naive_utc();
        // The earliest of the skipped times. A time after the gap may come before it.
        let mut moved: Option<Timestamp> = None;
        for date in from.date().iter_days() {
            if moved.is_some_and(|at| zone.local(at).date() < date) || self.has_ended(date)? {
                break;
            }
            let first = if date == from.date() { from.time() } else { NaiveTime::MIN };
            if !self.is_cron_day(date, cron, closed)? {
                continue;
            }
            for local in cron.times_from(first).map(|time| date.and_time(time)) {
                let at = zone.instant(local);
                if at <= after {
                    continue;
                }
                let earliest = moved.map_or(at, |moved| moved.min(at));
                if zone.local(at) == local {
                    return Ok(Some(earliest));
                }
                moved = Some(earliest);
            }
        }
        Ok(moved)
    }

    fn is_cron_day(&self, date: NaiveDate, cron: &Cron, closed: IfClosed) -> Result<bool> {
        let is_named = cron.has_date(date);
        if self.calendar.is_elapsed() || (!is_named && closed == IfClosed::Skip) {
            return Ok(is_named);
        }
        if self.working_day(date)?.is_none() {
            return Ok(false);
        }
        Ok(is_named || self.moved_to(date, cron, closed)?.is_some())
    }

    /// Finds a closed day that the expression names, and whose occurrences move to `date`.
    fn moved_to(
        &self,
        date: NaiveDate,
        cron: &Cron,
        closed: IfClosed,
    ) -> Result<Option<NaiveDate>> {
        let step = |day: &NaiveDate| match closed {
            IfClosed::Skip => None,
            IfClosed::Next => day.pred_opt(),
            IfClosed::Previous => day.succ_opt(),
        };
        for day in std::iter::successors(step(&date), step).take(LONGEST_MOVE) {
            match WorkingDay::on(day, self.calendar) {
                Ok(None) if cron.has_date(day) => return Ok(Some(day)),
                Ok(None) => {}
                Err(error) if day > date => return Err(error),
                Ok(Some(_)) | Err(_) => break,
            }
        }
        Ok(None)
    }
}
