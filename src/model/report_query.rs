//! A request for a report, as it is typed on the command line or in a URL.

use chrono::{Months, NaiveDate, NaiveTime};

use super::{Filter, ReportRequest, Subject};
use crate::calendar::{DateInput, Zone, parse_duration};
use crate::clock::Timestamp;
use crate::text::excerpt;
use crate::{Error, Result, text};

pub struct ReportQuery<'a> {
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
    /// Such as `2027-03`, in place of `from` and `to`.
    pub month: Option<&'a str>,
    /// Fields with commas between them.
    pub by: Option<&'a str>,
    pub filter: Option<&'a str>,
    pub zone: Zone,
}

impl ReportQuery<'_> {
    /// An error names the field at fault.
    pub fn read(&self, now: Timestamp) -> Result<ReportRequest> {
        let (from, to) = self.period(now)?;
        let mut by: Vec<String> = Vec::new();
        for field in self.by.iter().flat_map(|fields| fields.split(',')).map(str::trim) {
            if !by.iter().any(|known| known == field) {
                by.push(field.to_owned());
            }
        }
        let filter = Filter::parse(self.filter.unwrap_or_default(), Subject::Clocks, self.zone)
            .map_err(|error| error.at("filter"))?;
        Ok(ReportRequest { from, to, by, filter, zone: self.zone })
    }

    fn period(&self, now: Timestamp) -> Result<(Option<Timestamp>, Option<Timestamp>)> {
        let Some(month) = self.month else {
            let bound = |field: &str, text: Option<&str>| {
                let instant = text.map(|text| read_instant(text, self.zone, now));
                instant.transpose().map_err(|error| error.at(field))
            };
            return Ok((bound("from", self.from)?, bound("to", self.to)?));
        };
        if self.from.is_some() || self.to.is_some() {
            let message = text!(
                "Give either a month, or from and to.",
                "Nennen Sie entweder einen Monat oder from und to."
            );
            return Err(Error::invalid(message).at("month"));
        }
        let first = read_month(month).map_err(|error| error.at("month"))?;
        let midnight = |date: NaiveDate| self.zone.instant(date.and_time(NaiveTime::MIN));
        Ok((Some(midnight(first)), Some(midnight(first + Months::new(1)))))
    }
}

/// As in a filter, a duration means that long ago.
fn read_instant(text: &str, zone: Zone, now: Timestamp) -> Result<Timestamp> {
    match parse_duration(text) {
        Ok(age) => Ok((now - age).clamp(Timestamp::MIN, Timestamp::MAX)),
        Err(_) => Ok(DateInput::parse(text)?.in_zone(zone)),
    }
}

/// Gives the month's first day.
fn read_month(text: &str) -> Result<NaiveDate> {
    let text = text.trim();
    let has_full_year = text.find('-') == Some(4);
    let first = NaiveDate::parse_from_str(&format!("{text}-01"), "%Y-%m-%d").ok();
    first.filter(|_| has_full_year).ok_or_else(|| {
        Error::invalid(text!(
            "\"{}\" is not a month. Write it as 2027-03.",
            "„{}“ ist kein Monat. Schreiben Sie etwa 2027-03.",
            excerpt(text)
        ))
    })
}
