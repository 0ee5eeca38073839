//! Zones, schedules and working-time arithmetic. Pure: no I/O and no clock.

mod business;
mod compile;
mod coverage;
mod cron;
mod date;
mod date_error;
mod definition;
mod digest;
mod duration;
mod holidays;
mod hours;
mod listing;
mod months;
mod near_date;
mod occurrences;
mod presets;
mod repeat;
mod rule;
mod scan;
mod schedule;
mod stretches;
mod time_of_day;
mod working;
mod zone;

pub use business::BusinessDays;
pub(crate) use business::{
    parse_working_days, time_in_working_days, working_days_after, working_days_before,
};
pub use coverage::Coverage;
pub use cron::Cron;
pub use date::{DateInput, TimeValue};
pub use duration::{format_duration, parse_duration};
pub use holidays::Holiday;
pub use hours::Span;
pub use near_date::NearDate;
pub use occurrences::Occurrences;
pub use repeat::{Cycle, IfClosed, Repeat, TimeOfDay};
pub use schedule::Schedule;
pub use stretches::Interval;
pub use working::{Calendar, Day};
pub use zone::{Zone, tzdb_version};

pub(crate) use date::{full_year, parse_day};
pub(crate) use definition::Definition;
pub(crate) use hours::{Week, Weekdays, parse_time};
pub(crate) use listing::{Closure, LazyListing, Listing, Workday};
pub(crate) use presets::{Preset, are_holidays_of_one_place, is_country};
pub(crate) use rule::{Effect, MonthDay, Period, Recurrence, Rule};
