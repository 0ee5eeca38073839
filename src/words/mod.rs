//! Puts times, states, explanations and events into words. Pure.

mod account;
mod days;
mod series;
mod terms;
mod time;

pub use account::{Account, AccountStep, account, account_of_request};
pub(crate) use account::{account_in, account_of_request_in};
pub use days::AccountDay;
pub(crate) use days::names_days;
pub use series::{Occurrence, occurrences};
pub(crate) use series::{end_of_series, goes_on_as, repeat};
pub(crate) use terms::{
    changes, definition, event, record_label, record_title, remedy, run_state, state, step,
};
pub(crate) use time::{
    countdown, day, in_hours, in_working_days, instant, instant_near, weekday, working_time,
};
