//! From what a source gave to the due time.

use chrono::NaiveDateTime;

use crate::calendar::{
    Calendar, Zone, time_in_working_days, working_days_after, working_days_before,
};
use crate::clock::{Duration, Timestamp};
use crate::model::{Calculation, Carried, Reading, Source, TimerSpec, Wait};
use crate::{Error, Result};

/// What a source gave, before it is counted in a calendar.
#[derive(Clone, Copy)]
pub enum Read {
    Duration(Duration),
    WorkingDays(u32),
    Date(Timestamp),
    /// A field's date without an offset, and the zone in force.
    LocalDate(NaiveDateTime, Zone),
}

impl From<Reading> for Read {
    fn from(reading: Reading) -> Self {
        match reading {
            Reading::Duration(duration) => Self::Duration(duration),
            Reading::Date(date) => Self::Date(date),
        }
    }
}

pub fn calculate(
    spec: &TimerSpec,
    calendar: &Calendar,
    start: Timestamp,
    carried: Option<Carried>,
    read: Read,
) -> Result<Calculation> {
    let at_source = |error: Error| error.at(spec.source.kind().into_str());
    let reading = match read {
        Read::Duration(duration) => Reading::Duration(duration),
        Read::WorkingDays(days) => {
            Reading::Duration(time_in_working_days(start, days, calendar).map_err(at_source)?)
        }
        Read::Date(date) => Reading::Date(date),
        Read::LocalDate(local, zone) => Reading::Date(zone.instant(local)),
    };
    let whole = match reading {
        Reading::Duration(duration) => duration,
        Reading::Date(date) => {
            if date > start {
                calendar.check_coverage(date).map_err(at_source)?;
            }
            calendar.between(start, date)
        }
    };
    let amount = adjust(spec.wait, start, reading, whole, calendar).map_err(at_source)?;
    if amount != whole && matches!(reading, Reading::Date(date) if date > start) {
        // The working time up to the date counts from the start, so both need their holidays.
        calendar.check_coverage(start).map_err(at_source)?;
    }
    let due = match (reading, carried) {
        (Reading::Date(date), _) if date > start && amount == whole => {
            let stands = matches!(spec.source, Source::Relative(_) | Source::Series(_))
                || calendar.is_open(date - Duration::millis(1));
            if stands { Ok(date) } else { calendar.next_open(date) }
        }
        (Reading::Duration(_), Some(Carried { at, used })) if amount <= used => Ok(at),
        (Reading::Duration(_), Some(Carried { at, used })) => calendar.add(at, amount - used),
        _ if amount <= Duration::ZERO => Ok(start),
        _ => calendar.add(start, amount),
    };
    Ok(Calculation {
        reading,
        local: if let Read::LocalDate(local, _) = read { Some(local) } else { None },
        working_days: if let Read::WorkingDays(days) = read { Some(days) } else { None },
        whole,
        amount,
        due: due.map_err(at_source)?,
    })
}

/// The working time to wait, after the Wait adjustment.
fn adjust(
    wait: Wait,
    start: Timestamp,
    reading: Reading,
    whole: Duration,
    calendar: &Calendar,
) -> Result<Duration> {
    let end = || match reading {
        Reading::Date(date) => Ok(date),
        Reading::Duration(duration) => calendar.add(start, duration),
    };
    Ok(match wait {
        Wait::Whole => whole,
        Wait::Percent(percent) => percent.of(whole),
        Wait::Before(time) => whole - time,
        Wait::After(time) => whole + time,
        Wait::DaysBefore(days) => {
            calendar.between(start, working_days_before(end()?, days, start, calendar)?)
        }
        Wait::DaysAfter(days) => {
            calendar.between(start, working_days_after(end()?, days, calendar)?)
        }
    })
}

/// `due`, moved by the working time or the working days of `shift`.
pub fn shifted(due: Timestamp, shift: Wait, calendar: &Calendar) -> Result<Timestamp> {
    match shift {
        Wait::DaysBefore(days) => working_days_before(due, days, Timestamp::MIN, calendar),
        _ => calendar.add(due, adjust(shift, due, Reading::Date(due), Duration::ZERO, calendar)?),
    }
}
