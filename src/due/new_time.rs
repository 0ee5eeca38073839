//! The due time that a reschedule gives a timer.

use super::after_pauses;
use super::calculate::shifted;
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{NewTime, Pause, Timer};

/// A shift counts from the due time that the timer would have if it were resumed now. For a timer
/// in error, it counts from now.
pub fn new_time(time: NewTime, timer: &Timer, now: Timestamp) -> Result<Timestamp> {
    let own_zone = timer.setup.zone;
    let calendar = &timer.setup.calendar;
    match time {
        NewTime::Date(date) => Ok(date.in_zone(own_zone)),
        NewTime::Near(near, zone) => {
            let zone = zone.unwrap_or(own_zone);
            Ok(zone.instant(near.seen_from(zone.local(now))))
        }
        NewTime::Shift(shift) => {
            let paused_since = timer.details.pauses.since().filter(|_| timer.series().is_none());
            let due = match (timer.due, paused_since) {
                (Some(due), Some(from)) => {
                    after_pauses(due, &[Pause { from, to: Some(now) }], calendar)?
                }
                (due, _) => due.unwrap_or(now),
            };
            shifted(due, shift, calendar)
        }
    }
}
