//! The definition of an SLA: when its clock runs, for how long, and who is told.

use serde::{Deserialize, Serialize};

use super::{Percent, TimerSpec};
use crate::clock::Timestamp;

/// One `[slas.NAME]` of the config. Its conditions are JavaScript that reads `current`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sla {
    pub name: String,
    pub start_when: String,
    pub stop_when: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pause_when: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cancel_when: Option<String>,
    /// The field whose date a record's first clock counts from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_field: Option<String>,
    pub reopen: Reopen,
    /// A running clock is at risk once it has used this share of its target.
    pub at_risk: Percent,
    /// The first that matches applies.
    pub targets: Vec<SlaTarget>,
    /// They are in rising order of their percentage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alerts: Vec<Alert>,
}

/// What happens when `start_when` holds again after a stop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reopen {
    /// A new clock starts.
    #[default]
    New,
    /// The stopped clock goes on.
    Continue,
}

/// The time that a clock has, and the schedule in which it counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlaTarget {
    /// A target without a condition matches every record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// The target is what a timer with these options would wait from the clock's start.
    pub spec: TimerSpec,
    /// A duration such as `3wd`. It takes the place of the one in `spec`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub working_days: Option<u32>,
}

/// An action that is delivered once a clock has used a share of its target.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alert {
    pub percent: Percent,
    pub action: String,
}

impl Sla {
    /// The percentage from which a clock is at risk, unless the config gives another.
    pub const AT_RISK: f64 = 75.0;

    /// Lists each condition with its key in the config.
    pub fn conditions(&self) -> Vec<(String, &str)> {
        let mut conditions = vec![
            ("start_when".to_owned(), self.start_when.as_str()),
            ("stop_when".to_owned(), self.stop_when.as_str()),
        ];
        for (key, source) in [("pause_when", &self.pause_when), ("cancel_when", &self.cancel_when)]
        {
            conditions.extend(source.as_deref().map(|source| (key.to_owned(), source)));
        }
        for (index, target) in self.targets.iter().enumerate() {
            conditions
                .extend(target.when.as_deref().map(|source| (Self::target_key(index), source)));
        }
        conditions
    }

    /// Names the condition of a target in messages. People count targets from 1.
    pub fn target_key(index: usize) -> String {
        format!("targets.{}.when", index + 1)
    }
}

/// A part of a record's history, and the version of the config whose SLA judges it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Era {
    /// In lower case.
    pub sla: String,
    pub config: i64,
    pub from: Timestamp,
    /// This instant belongs to it.
    pub until: Timestamp,
}
