//! The unit of work that a transaction can leave to a later one.

use crate::model::{Timer, TimerId};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Task {
    /// The runs and timers of this record are not up to date.
    Record(String),
    /// This timer has no record, and its due time is still to be computed.
    Timer(TimerId),
}

impl Task {
    /// Gives the task that brings this timer up to date.
    pub fn of(timer: &Timer) -> Self {
        match &timer.record {
            Some(record) => Self::Record(record.clone()),
            None => Self::Timer(timer.id),
        }
    }

    /// Gives the values of the backlog's columns `record` and `timer`.
    pub(super) fn columns(&self) -> (Option<&str>, Option<TimerId>) {
        match self {
            Self::Record(key) => (Some(key), None),
            Self::Timer(id) => (None, Some(*id)),
        }
    }
}
