//! Follows a repeat rule from day to day.

use calcard::common::timezone::Tz;
use calcard::common::{CalendarScale, PartialDateTime};
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarEntry, ICalendarFrequency,
    ICalendarProperty, ICalendarRecurrenceRule, ICalendarValue,
};
use chrono::{Datelike, NaiveDate};

/// Endless rules are followed to the end of this year.
pub const HORIZON: i32 = 2099;

/// An `RRULE` of an event or of a zone.
#[derive(Clone)]
pub struct Repeat {
    pub rule: ICalendarRecurrenceRule,
    /// The last day on which it may start an occurrence.
    pub until: Option<NaiveDate>,
}

impl Repeat {
    pub fn is_endless(&self) -> bool {
        self.rule.count.is_none() && self.until.is_none()
    }

    /// The rule's days from `first` to the end of `last_year`, or `None` if it cannot be followed.
    pub fn days(&self, first: NaiveDate, last_year: i32) -> Option<Vec<NaiveDate>> {
        use ICalendarFrequency::{Daily, Monthly, Weekly, Yearly};
        let rule = &self.rule;
        let is_gregorian =
            rule.rscale.as_ref().is_none_or(|scale| *scale == CalendarScale::Gregorian);
        if !matches!(rule.freq, Daily | Weekly | Monthly | Yearly) || !is_gregorian {
            return None;
        }
        let year_end = NaiveDate::from_ymd_opt(last_year, 12, 31)?;
        let last = self.until.map_or(year_end, |until| until.min(year_end));
        let by_day = ICalendarRecurrenceRule {
            until: Some(day(last.max(first))),
            byhour: Vec::new(),
            byminute: Vec::new(),
            bysecond: Vec::new(),
            ..rule.clone()
        };
        let entry = |name, value| ICalendarEntry { name, params: Vec::new(), values: vec![value] };
        let event = ICalendarComponent {
            component_type: ICalendarComponentType::VEvent,
            entries: vec![
                entry(
                    ICalendarProperty::Dtstart,
                    ICalendarValue::PartialDateTime(day(first).into()),
                ),
                entry(ICalendarProperty::Rrule, ICalendarValue::RecurrenceRule(by_day.into())),
            ],
            component_ids: Vec::new(),
        };
        // Each rule is expanded alone: calcard's limit is a total, which one endless rule would use up.
        let expanded = ICalendar { components: vec![event] }.expand_dates(Tz::Floating, usize::MAX);
        if !expanded.errors.is_empty() {
            return None;
        }
        Some(expanded.events.iter().map(|event| event.start.date_naive()).collect())
    }
}

fn day(date: NaiveDate) -> PartialDateTime {
    PartialDateTime {
        year: u16::try_from(date.year()).ok(),
        month: u8::try_from(date.month()).ok(),
        day: u8::try_from(date.day()).ok(),
        ..PartialDateTime::default()
    }
}
