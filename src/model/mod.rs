//! Definitions, states, events and filters. Pure: no I/O and no clock.

mod action;
mod catalog;
mod event;
mod explanation;
mod filter;
pub mod limits;
mod overview;
mod query;
mod record;
mod request;
mod run;
mod spec;
mod state;
mod timer;
mod workflow;

pub use action::*;
pub use catalog::*;
pub use event::*;
pub use explanation::*;
pub use filter::*;
pub use overview::*;
pub use query::*;
pub use record::*;
pub use request::*;
pub use run::*;
pub use spec::*;
pub use state::*;
pub use timer::*;
pub use workflow::*;

pub type TimerId = i64;
pub type RunId = i64;
pub type EventId = i64;
pub type DeliveryId = i64;

/// The actor of everything that the engine does.
pub const SYSTEM: &str = "system";

/// Declares an enum whose variants have fixed names in JSON, filters and the store.
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:tt,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
            pub const NAMES: &[&str] = &[$($word),*];

            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            /// Ignores letter case.
            pub fn named(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| known.name().eq_ignore_ascii_case(name))
            }
        }
    };
}
use named_enum;
