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
    /// The dates up to this one have had their occurrence, even if the calendar was another then.
    pub served: Option<NaiveDate>,
}

impl Occurrences<'_> {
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
                self.search(after, self.calendar).in_cycle(*cycle, *day, *time)?.map(|(_, at)| at)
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
            let (more, reached) =
                self.rest_of_day(next, end, most - count - 1).unwrap_or((0, next));
            count += 1 + more;
            last = reached;
        }
        (count, last)
    }

    /// Counts up to `most` further times of a cron expression on the day of its occurrence `first`,
    /// and gives the last. A day may have 86,400 of them.
    fn rest_of_day(&self, first: Timestamp, end: Timestamp, most: u64) -> Option<(u64, Timestamp)> {
        let Repeat::Cron { cron, .. } = self.repeat else { return None };
        let local = self.zone.local(first);
        let day_end = first + Duration::days(1)
            - Duration::millis((local.time() - NaiveTime::MIN).num_milliseconds());
        let mut end = end.min(day_end - Duration::millis(1));
        for shift in self.zone.shifts(first - Duration::days(1), day_end) {
            if shift.at > first {
                end = end.min(shift.at - Duration::millis(1));
            } else if first < shift.at + shift.by {
                // The times that the clocks skipped fall among these.
                return None;
            }
        }
        let before = cron.count_up_to(local.time());
        let more = cron.count_up_to(self.zone.local(end).time()).saturating_sub(before);
        let more = more.min(usize::try_from(most).unwrap_or(usize::MAX));
        let last = cron.time_at((before + more).checked_sub(1)?)?;
        Some((more as u64, self.zone.instant(local.date().and_time(last))))
    }

    /// The last date that the occurrence at `at` stands for: the end of its month or other cycle,
    /// or a closed day from which it was moved.
    pub fn last_date_served(&self, at: Timestamp) -> Option<NaiveDate> {
        let date = self.zone.local(at).date();
        let own_day = |calendar: &Calendar, time| self.working_date(at, calendar, time);
        match self.repeat {
            Repeat::Interval(_) => None,
            Repeat::WorkingDays { time, .. } => {
                Some(time.map_or(date, |time| own_day(&calendar_of_days(self.calendar), time)))
            }
            Repeat::Cycle { cycle, time, .. } => {
                Some(cycle.around(own_day(self.calendar, *time)).1)
            }
            Repeat::Cron { cron, closed: IfClosed::Previous } => {
                let is_closed =
                    |day: &NaiveDate| matches!(WorkingDay::on(*day, self.calendar), Ok(None));
                let closed = date.iter_days().skip(1).take(LONGEST_MOVE).take_while(is_closed);
                closed.filter(|day| cron.has_date(*day)).last().or(Some(date))
            }
            Repeat::Cron { .. } => Some(date),
        }
    }

    /// Whether no day has more than one occurrence.
    pub(crate) fn is_daily_at_most(&self) -> bool {
        match self.repeat {
            Repeat::Interval(_) => false,
            Repeat::Cron { cron, .. } => cron.is_once_a_day(),
            Repeat::WorkingDays { .. } | Repeat::Cycle { .. } => true,
        }
    }

    /// The closed days because of which the occurrence that follows `after` is as late, or as
    /// early, as `at`.
    pub fn closed_days(&self, after: Timestamp, at: Timestamp) -> Vec<NaiveDate> {
        let date_of = |at: Timestamp| match self.repeat {
            Repeat::Cycle { time, .. } => self.working_date(at, self.calendar, *time),
            _ => self.zone.local(at).date(),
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
        let count_from = |date: NaiveDate| {
            let mut search =
                DaySearch { after: Timestamp::MIN, today: date, ..self.search(after, &calendar) };
            let mut reached = None;
            for _ in 0..days {
                search.served = Some(reached.map_or(date, |(date, _)| date));
                reached = search.in_cycle(Cycle::Day, 1, time)?;
                if reached.is_none() {
                    break;
                }
            }
            Ok::<_, Error>(reached.map(|(_, at)| at))
        };
        // The day that was served last keeps the rhythm, also in another calendar.
        if let Some(served) = self.served {
            let next = count_from(served)?;
            if next.is_none_or(|next| next > after) {
                return Ok(next);
            }
        }
        // As for a duration, the day of the start does not count.
        let mut next = count_from(self.working_date(after, &calendar, time))?;
        // Yesterday's night shift, or another zone's day, may have had its time already.
        while let Some(passed) = next.filter(|next| *next <= after) {
            next = count_from(self.working_date(passed, &calendar, time))?;
        }
        Ok(next)
    }

    /// The working day whose occurrence at `time` is `at`. Otherwise, it is the date of `at`.
    fn working_date(&self, at: Timestamp, calendar: &Calendar, time: TimeOfDay) -> NaiveDate {
        let just_before = at - Duration::millis(1);
        let search = DaySearch { served: None, until: None, ..self.search(just_before, calendar) };
        let found = search.in_cycle(Cycle::Day, 1, time).ok().flatten();
        found.filter(|(_, found)| *found == at).map_or(self.zone.local(at).date(), |(date, _)| date)
    }

    fn search<'c>(&self, after: Timestamp, calendar: &'c Calendar) -> DaySearch<'c> {
        let today = self.zone.local(after).date();
        let horizon = today + Months::new(12 * YEARS_SEARCHED);
        let last_date =
            |until| self.zone.local(until).date().max(calendar.zone().local(until).date());
        DaySearch {
            calendar,
            has_hours: !self.calendar.is_elapsed(),
            zone: self.zone,
            after,
            today,
            horizon,
            until: self.until.map(last_date),
            served: self.served,
        }
    }
}

fn dates(first: NaiveDate, last: NaiveDate) -> impl Iterator<Item = NaiveDate> {
    first.iter_days().take_while(move |date| *date <= last)
}

/// The search, day by day, for the first occurrence after an instant.
struct DaySearch<'a> {
    calendar: &'a Calendar,
    /// It is false if `calendar` only lends its days to a rule without a schedule.
    has_hours: bool,
    zone: Zone,
    after: Timestamp,
    today: NaiveDate,
    horizon: NaiveDate,
    until: Option<NaiveDate>,
    served: Option<NaiveDate>,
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

    fn is_served(&self, date: NaiveDate) -> bool {
        Some(date) <= self.served
    }

    /// Finds the occurrence, and the working day that it belongs to.
    fn in_cycle(
        &self,
        cycle: Cycle,
        day: i32,
        time: TimeOfDay,
    ) -> Result<Option<(NaiveDate, Timestamp)>> {
        // Yesterday's shift may close today, and the schedule's zone may be a day behind.
        let mut date = self.today - Days::new(2);
        date = self.served.map_or(date, |served| date.max(served + Days::new(1)));
        loop {
            let (first, last) = cycle.around(date);
            if self.has_ended(first)? {
                return Ok(None);
            }
            if let Some(found) = self.working_day_number(day, first, last)? {
                let at = self.instant_on(&found, time);
                if at > self.after && !self.is_served(found.date) {
                    return Ok(Some((found.date, at)));
                }
            }
            date = last + Days::new(1);
        }
    }

    fn instant_on(&self, day: &WorkingDay, time: TimeOfDay) -> Timestamp {
        match time {
            TimeOfDay::Open if self.has_hours => day.opens,
            TimeOfDay::Close if self.has_hours => day.closes,
            TimeOfDay::Open => self.calendar.extent(day.date).start,
            TimeOfDay::Close => self.calendar.extent(day.date).end,
            TimeOfDay::At(time) => {
                let on = |date: NaiveDate| self.zone.instant(date.and_time(time));
                // A time in the second half of a night shift lies on the next date.
                let next_morning = || on(day.date + Days::new(1));
                match self.calendar.usual_night_end(day.date) {
                    Some(end) if next_morning() <= end && on(day.date) < day.opens => {
                        next_morning()
                    }
                    _ => on(day.date),
                }
            }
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
        // With several times a day, a date is done only if they were moved away from it.
        let goes_on = !cron.is_once_a_day() && (date == self.today || closed == IfClosed::Skip);
        let is_open = |named: NaiveDate| goes_on || !self.is_served(named);
        let is_named = cron.has_date(date) && is_open(date);
        if self.calendar.is_elapsed() || (!is_named && closed == IfClosed::Skip) {
            return Ok(is_named);
        }
        if self.working_day(date)?.is_none() {
            return Ok(false);
        }
        Ok(is_named || self.moved_to(date, cron, closed)?.is_some_and(is_open))
    }

    /// Finds the latest closed day that the expression names, and whose occurrences move to `date`.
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
        let mut latest = None;
        for day in std::iter::successors(step(&date), step).take(LONGEST_MOVE) {
            match WorkingDay::on(day, self.calendar) {
                Ok(None) if cron.has_date(day) => latest = latest.max(Some(day)),
                Ok(None) => {}
                Err(error) if day > date && latest.is_none() => return Err(error),
                Ok(Some(_)) | Err(_) => break,
            }
        }
        Ok(latest)
    }
}
