//! An operator's hold on actions, and what waits behind it.

use serde::Serialize;
use utoipa::ToSchema;

use crate::clock::Timestamp;
use crate::text::{Text, fold_case};
use crate::{Error, Result, text};

/// What a hold is on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HoldScope {
    /// Every action, also one that the config gets later.
    All,
    Action(String),
}

impl HoldScope {
    /// Reads the choice between one action and all. A name that is left out never means all.
    pub fn choose(action: Option<String>, all: bool) -> Result<Self> {
        match (action, all) {
            (Some(action), false) => Ok(Self::Action(action)),
            (None, true) => Ok(Self::All),
            _ => Err(Error::invalid(text!(
                "Give either \"action\" or \"all\".",
                "Geben Sie entweder „action“ oder „all“ an."
            ))
            .at("action")),
        }
    }

    pub fn action(&self) -> Option<&str> {
        match self {
            Self::All => None,
            Self::Action(name) => Some(name),
        }
    }

    pub fn covers(&self, action: &str) -> bool {
        self.action().is_none_or(|own| fold_case(own) == fold_case(action))
    }

    /// Tells whether both name the same hold, in any letter case.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.action().map(fold_case) == other.action().map(fold_case)
    }

    pub fn name(&self) -> Text {
        match self {
            Self::All => text!("all actions", "alle Aktionen"),
            Self::Action(name) => Text::verbatim(name),
        }
    }
}

impl Serialize for HoldScope {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.action().serialize(serializer)
    }
}

/// While it stands, no attempt at a delivery of its action starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Hold {
    /// Null if it holds all actions.
    #[serde(rename = "action")]
    #[schema(value_type = Option<String>)]
    pub scope: HoldScope,
    pub since: Timestamp,
    pub actor: String,
    pub reason: Option<String>,
}

impl Hold {
    /// Finds the hold that keeps an action's deliveries waiting.
    pub fn covering<'a>(holds: &'a [Self], action: &str) -> Option<&'a Self> {
        holds.iter().find(|hold| hold.scope.covers(action))
    }
}

/// What came of asking for a hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Held {
    #[serde(flatten)]
    pub hold: Hold,
    /// False if the same hold stood already, and so nothing was changed.
    #[serde(rename = "new")]
    pub is_new: bool,
}

/// The deliveries of one action that wait behind a hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct HeldDeliveries {
    pub action: String,
    pub deliveries: u64,
    /// When the oldest was queued.
    pub oldest: Timestamp,
    /// Those whose run has been cancelled since they were queued.
    pub of_cancelled_runs: u64,
    /// Those that are alerts of an SLA clock which has ended since.
    pub of_ended_clocks: u64,
}

/// What releasing a hold would send.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct HoldBacklog {
    pub hold: Hold,
    /// One entry for each action that has deliveries waiting, and that no other hold covers.
    pub actions: Vec<HeldDeliveries>,
    /// The other holds, which stay.
    pub still_held: Vec<Hold>,
}

impl HoldBacklog {
    pub fn deliveries(&self) -> u64 {
        self.actions.iter().map(|action| action.deliveries).sum()
    }

    pub fn of_cancelled_runs(&self) -> u64 {
        self.actions.iter().map(|action| action.of_cancelled_runs).sum()
    }

    pub fn of_ended_clocks(&self) -> u64 {
        self.actions.iter().map(|action| action.of_ended_clocks).sum()
    }

    /// Counts the deliveries that a release with these options would drop.
    pub fn dropped_by(&self, options: ReleaseOptions) -> u64 {
        let of_runs = if options.drop_cancelled { self.of_cancelled_runs() } else { 0 };
        let of_clocks = if options.drop_ended_alerts { self.of_ended_clocks() } else { 0 };
        of_runs + of_clocks
    }
}

/// What a release skips before anything is sent. By default it skips nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReleaseOptions {
    /// Skips the deliveries of runs that have been cancelled.
    pub drop_cancelled: bool,
    /// Skips the alerts of SLA clocks that have ended.
    pub drop_ended_alerts: bool,
}

/// What a release did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Released {
    /// The hold that was lifted.
    pub hold: Hold,
    /// The deliveries that are now free to be sent.
    pub released: u64,
    /// The deliveries that were skipped.
    pub dropped: u64,
    /// The other holds, which stay.
    pub still_held: Vec<Hold>,
}
