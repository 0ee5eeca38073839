//! What scripts can call: ServiceNow's API, and the standard methods that boa needs help with.

mod date;
mod date_text;
mod element;
mod formats;
mod glide_schedule;
mod glide_time;
mod hooks;
mod locale;
mod moment;
mod native;
mod no_intl;
mod origin;
mod pattern;
mod periods;
mod random;
mod realm;
mod record;
mod regexp;
mod system;
mod time_zone;
mod tries;
mod unsupported;

pub use glide_schedule::calculator_end;
pub use native::{json_of, text_of};
pub use random::seed_random;
pub use realm::new_realm;
pub use tries::{ends_line, with_checked_tries};
pub use unsupported::{caught_missing_api, is_failed_call};
