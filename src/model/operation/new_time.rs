//! Where a reschedule moves a timer to.

use crate::Result;
use crate::calendar::{DateInput, NearDate, Zone};
use crate::model::Wait;

/// A new due time, which may depend on the timer or on the present.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NewTime {
    /// A date without an offset is read in the timer's zone.
    Date(DateInput),
    /// Such as `tomorrow 9:00`, from now. Without a zone it is read in the timer's.
    Near(NearDate, Option<Zone>),
    /// Such as `+2h` or `-1wd`, from the due time and in the time that the timer counts.
    Shift(Wait),
}

impl NewTime {
    /// `zone` is that of a date without an offset, if it is not the timer's.
    pub fn parse(text: &str, zone: Option<Zone>) -> Result<Self> {
        let text = text.trim();
        if let Some(length) = text.strip_prefix('+') {
            return Wait::parse_after(length).map(Self::Shift);
        }
        if let Some(length) = text.strip_prefix('-') {
            return Wait::parse_before(length).map(Self::Shift);
        }
        if let Some(near) = NearDate::parse(text) {
            return Ok(Self::Near(near, zone));
        }
        let date = DateInput::parse(text)?;
        Ok(Self::Date(zone.map_or(date, |zone| DateInput::Exact(date.in_zone(zone)))))
    }
}
