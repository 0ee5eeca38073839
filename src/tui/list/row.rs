//! The rows of a list.

use std::sync::Arc;

use crate::calendar::Schedule;
use crate::model::{Cursor, Delivery, Drift, Event, Record, Run, RunId, Stuck, Timer, TimerId};

/// An event is shown with the name of the timer or run that it is about.
#[derive(Clone, Debug)]
pub struct NamedEvent {
    pub event: Event,
    pub name: String,
}

#[derive(Clone, Debug)]
pub enum Item {
    /// A timer comes with where it would move to, if its schedule has changed.
    Timer(Box<Timer>, Option<Drift>),
    /// The flag says whether the run is stuck.
    Run(Box<Run>, bool),
    /// The number counts the live timers that use the schedule.
    Schedule(Arc<Schedule>, u64),
    Event(NamedEvent),
    Stuck(Stuck),
    Drift(Drift),
    Record(Record),
    Delivery(Delivery),
}

impl Item {
    pub fn timer_id(&self) -> Option<TimerId> {
        match self {
            Self::Timer(timer, _) => Some(timer.id),
            Self::Event(named) => named.event.timer,
            Self::Stuck(stuck) => stuck.timer,
            Self::Drift(drift) => Some(drift.timer),
            Self::Delivery(delivery) => delivery.timer,
            Self::Run(..) | Self::Schedule(..) | Self::Record(_) => None,
        }
    }

    pub fn run_id(&self) -> Option<RunId> {
        match self {
            Self::Timer(timer, _) => timer.run,
            Self::Run(run, _) => Some(run.id),
            Self::Event(named) => named.event.run,
            Self::Stuck(stuck) => stuck.run,
            Self::Delivery(delivery) => delivery.run,
            Self::Drift(_) | Self::Schedule(..) | Self::Record(_) => None,
        }
    }

    pub fn has_ended(&self) -> bool {
        match self {
            Self::Timer(timer, _) => timer.state.has_ended(),
            Self::Run(run, _) => !run.is_live(),
            Self::Schedule(..)
            | Self::Event(_)
            | Self::Stuck(_)
            | Self::Drift(_)
            | Self::Record(_)
            | Self::Delivery(_) => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    /// The key gives the row's place in the order, and its `id` identifies the row.
    pub key: Cursor,
    pub item: Item,
}
