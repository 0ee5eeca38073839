//! The numbers that each timer has to itself, beside the plan that it shares with others.

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};

use crate::calendar::DateInput;
use crate::clock::{Duration, Timestamp};
use crate::model::{Calculation, Reading, Source, Timer, TimerSpec};

/// The columns of a timer's calculation, in milliseconds. An import is staged with them, so their
/// order is part of the store's format.
#[derive(Debug, Serialize, Deserialize)]
pub struct Figures {
    /// The duration or date that the request gave, or the local date or working days that a field held.
    pub given: Option<i64>,
    /// The date that the source gave, if it gave no duration.
    pub date: Option<i64>,
    /// The whole duration that the source gave. It is None until the timer is calculated.
    pub whole: Option<i64>,
    /// The time to wait, where that differs from `whole`.
    pub amount: Option<i64>,
    /// The due time that was calculated, where that differs from the timer's.
    pub calculated: Option<i64>,
}

fn local_to_millis(local: NaiveDateTime) -> i64 {
    local.and_utc().timestamp_millis()
}

fn local_from_millis(millis: i64) -> NaiveDateTime {
    Timestamp::from_millis(millis).to_utc().naive_utc()
}

/// Copies the definition with `given` as its duration or date.
pub fn with_given(spec: &TimerSpec, given: i64) -> TimerSpec {
    let mut spec = spec.clone();
    match &mut spec.source {
        Source::Duration(duration) => *duration = Duration::millis(given),
        Source::At(DateInput::Exact(instant)) => *instant = Timestamp::from_millis(given),
        Source::At(DateInput::Local(date)) => *date = local_from_millis(given),
        Source::Relative(_)
        | Source::Field(_)
        | Source::Script(_)
        | Source::WorkingDays(_)
        | Source::Series(_) => {}
    }
    spec
}

impl Figures {
    pub fn of(timer: &Timer) -> Self {
        let calculation = timer.calculation.as_ref();
        Self {
            given: match timer.spec.source {
                Source::Duration(duration) => Some(duration.as_millis()),
                Source::At(DateInput::Exact(instant)) => Some(instant.as_millis()),
                Source::At(DateInput::Local(date)) => Some(local_to_millis(date)),
                _ => calculation.and_then(|result| {
                    result.local.map(local_to_millis).or(result.working_days.map(i64::from))
                }),
            },
            date: match calculation.map(|result| &result.reading) {
                Some(Reading::Date(date)) => Some(date.as_millis()),
                _ => None,
            },
            whole: calculation.map(|result| result.whole.as_millis()),
            amount: calculation
                .filter(|result| result.amount != result.whole)
                .map(|result| result.amount.as_millis()),
            calculated: calculation
                .filter(|result| Some(result.due) != timer.due)
                .map(|result| result.due.as_millis()),
        }
    }

    /// The figures in the order of their columns.
    pub fn columns(&self) -> [Option<i64>; 5] {
        [self.given, self.date, self.whole, self.amount, self.calculated]
    }

    pub fn calculation(&self, spec: &TimerSpec, due: i64) -> Option<Calculation> {
        let whole = Duration::millis(self.whole?);
        Some(Calculation {
            reading: self.date.map_or(Reading::Duration(whole), |date| {
                Reading::Date(Timestamp::from_millis(date))
            }),
            local: spec.source_field().and(self.date).and(self.given).map(local_from_millis),
            working_days: match (&spec.source, self.date) {
                (Source::Field(_) | Source::WorkingDays(_), None) => {
                    self.given.and_then(|days| days.try_into().ok())
                }
                _ => None,
            },
            whole,
            amount: self.amount.map_or(whole, Duration::millis),
            due: Timestamp::from_millis(self.calculated.unwrap_or(due)),
        })
    }
}
