//! Works out for which days a feed can be trusted.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, NaiveDate};

use super::repeats::{HORIZON, Repeat};
use super::timing::Timing;

/// The years in which a feed's events take place.
#[derive(Default)]
pub struct EventYears<'a> {
    /// When the earliest endless rule starts.
    endless_since: Option<NaiveDate>,
    /// The occurrences that come to an end, by year.
    years: BTreeMap<i32, BTreeSet<NaiveDate>>,
    /// The years of the events that have no rule, by name.
    listed: BTreeMap<&'a str, BTreeSet<i32>>,
}

impl<'a> EventYears<'a> {
    pub fn add(&mut self, name: &'a str, timing: &Timing, dates: impl Iterator<Item = NaiveDate>) {
        if timing.repeats.iter().any(Repeat::is_endless) {
            let start = timing.first.start.date();
            self.endless_since = Some(self.endless_since.map_or(start, |since| since.min(start)));
            return;
        }
        for date in dates {
            self.years.entry(date.year()).or_default().insert(date);
            if timing.repeats.is_empty() {
                self.listed.entry(name).or_default().insert(date.year());
            }
        }
    }

    /// The years of the holidays that the feed lists anew for each year, as it must for Easter.
    fn recurring_years(&self) -> impl Iterator<Item = i32> {
        self.listed.values().filter(|years| years.len() > 1).flatten().copied()
    }

    /// The first day from which the feed is taken to list every holiday.
    pub fn first_day(&self) -> Option<NaiveDate> {
        let new_year = |year| NaiveDate::from_ymd_opt(year, 1, 1);
        let mut years = self.years.iter();
        if let Some(since) = self.endless_since {
            let earliest = years.next().map_or(since.year(), |(year, _)| since.year().min(*year));
            return new_year(self.recurring_years().min().unwrap_or(earliest));
        }
        let (year, dates) = years.next()?;
        // An export that starts in December says nothing about the months before.
        let starts_late = years.next().is_some_and(|(_, next)| {
            2 * dates.len() < next.len() && month(dates.first()) > month(next.first())
        });
        if starts_late { dates.first().copied() } else { new_year(*year) }
    }

    /// The last year for which the feed is taken to list every holiday.
    pub fn last_year(&self) -> i32 {
        if self.endless_since.is_some() {
            // The rules keep the feed looking alive after its list of Easters has run out.
            let listed = self.listed.values().flatten().max().copied();
            return self.recurring_years().max().or(listed).unwrap_or(HORIZON);
        }
        let mut years = self.years.iter().rev();
        let Some((year, dates)) = years.next() else { return HORIZON };
        // A year that only spills over, such as a lone New Year's Day, is not covered.
        if let Some((year_before, dates_before)) = years.next()
            && 2 * dates.len() < dates_before.len()
            && month(dates.last()) < month(dates_before.last())
        {
            return *year_before;
        }
        *year
    }
}

fn month(date: Option<&NaiveDate>) -> Option<u32> {
    date.map(Datelike::month)
}
