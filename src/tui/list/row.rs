//! The rows of a list.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::calendar::Schedule;
use crate::clock::Timestamp;
use crate::model::{
    ClockId, Cursor, Delivery, Drift, Event, EventKind, Fields, NextMove, Record, Run, RunId,
    SlaClock, Stuck, StuckGroup, Timer, TimerId, value_text,
};
use crate::text::Language;

/// An event is shown with the name of the timer or run that it is about.
#[derive(Clone, Debug)]
pub struct NamedEvent {
    pub event: Event,
    pub name: String,
}

/// An event about a clock has a reason that starts like `resolve INC-7 (#12)`.
pub struct ClockEvent<'a> {
    pub clock: ClockId,
    pub name: &'a str,
    pub rest: &'a str,
}

impl<'a> ClockEvent<'a> {
    pub fn of(event: &'a Event, language: Language) -> Option<Self> {
        use EventKind as Kind;
        let is_about_clock = matches!(
            event.kind,
            Kind::ClockStarted
                | Kind::ClockPaused
                | Kind::ClockResumed
                | Kind::ClockMet
                | Kind::ClockMissed
                | Kind::ClockCancelled
                | Kind::ClockFailed
                | Kind::ClockMigrated
                | Kind::ClockRemoved
        );
        let reason = event.reason.as_ref().filter(|_| is_about_clock)?.get(language);
        let (name, rest) = reason.split_once(" (#")?;
        let (id, rest) = rest.split_once(')')?;
        Some(Self { clock: id.parse().ok()?, name, rest: rest.trim_start_matches([' ', ':', ';']) })
    }
}

#[derive(Clone, Debug)]
pub enum Item {
    /// A timer comes with where it would move to, if its schedule has changed.
    Timer(Box<Timer>, Option<Drift>),
    Run(Box<Run>, NextMove),
    /// The number counts the live timers that use the schedule.
    Schedule(Arc<Schedule>, u64),
    Event(NamedEvent),
    Clock(Box<SlaClock>),
    Stuck(Box<Stuck>),
    /// A group has at least two members.
    StuckGroup(Arc<StuckGroup>),
    Drift(Drift),
    Record(Record),
    Delivery(Delivery),
}

impl Item {
    /// Returns the entry of the stuck list, or the one that stands for its group.
    pub fn stuck(&self) -> Option<&Stuck> {
        match self {
            Self::Stuck(stuck) => Some(stuck),
            Self::StuckGroup(group) => Some(&group.first),
            _ => None,
        }
    }

    pub fn timer_id(&self) -> Option<TimerId> {
        match self {
            Self::Timer(timer, _) => Some(timer.id),
            Self::Event(named) => named.event.timer,
            Self::Stuck(stuck) => stuck.timer,
            Self::Drift(drift) => Some(drift.timer),
            Self::Delivery(delivery) => delivery.timer,
            Self::Run(..)
            | Self::Clock(_)
            | Self::Schedule(..)
            | Self::Record(_)
            | Self::StuckGroup(_) => None,
        }
    }

    pub fn run_id(&self) -> Option<RunId> {
        match self {
            Self::Timer(timer, _) => timer.run,
            Self::Run(run, _) => Some(run.id),
            Self::Event(named) => named.event.run,
            Self::Stuck(stuck) => stuck.run,
            Self::Delivery(delivery) => delivery.run,
            Self::Drift(_)
            | Self::Clock(_)
            | Self::Schedule(..)
            | Self::Record(_)
            | Self::StuckGroup(_) => None,
        }
    }

    pub fn clock_id(&self) -> Option<ClockId> {
        match self {
            Self::Clock(clock) => Some(clock.id),
            Self::Stuck(stuck) => stuck.clock,
            Self::Event(named) => Some(ClockEvent::of(&named.event, Language::English)?.clock),
            _ => None,
        }
    }

    pub fn record_key(&self) -> Option<&str> {
        match self {
            Self::Timer(timer, _) => timer.record.as_deref(),
            Self::Run(run, _) => Some(&run.record),
            Self::Clock(clock) => Some(&clock.record),
            Self::Record(record) => Some(&record.key),
            _ => None,
        }
    }

    pub fn ended(&self) -> Option<Timestamp> {
        match self {
            Self::Timer(timer, _) => timer.state.has_ended().then_some(timer.since),
            Self::Run(run, _) => run.ended,
            Self::Clock(clock) => clock.ended(),
            Self::Schedule(..)
            | Self::Event(_)
            | Self::Stuck(_)
            | Self::StuckGroup(_)
            | Self::Drift(_)
            | Self::Record(_)
            | Self::Delivery(_) => None,
        }
    }
}

/// A row keeps this many fields, and this many letters of each. A record can hold a megabyte.
const MOST_FIELDS: usize = 1000;
const MOST_LETTERS: usize = 200;

#[derive(Clone, Debug)]
pub struct Row {
    /// The key gives the row's place in the order, and its `id` identifies the row.
    pub key: Cursor,
    pub item: Item,
    /// These are its record's values as short texts, by their paths. Empty ones are left out.
    pub fields: Arc<BTreeMap<String, String>>,
}

impl Row {
    pub fn new(key: Cursor, item: Item) -> Self {
        Self { key, item, fields: Arc::default() }
    }

    pub fn with_fields(self, fields: &Fields) -> Self {
        let leaves = fields.leaves().into_iter().take(MOST_FIELDS);
        let shortened = |value| value_text(value).chars().take(MOST_LETTERS).collect::<String>();
        let fields = leaves.map(|(path, value)| (path, shortened(value)));
        Self { fields: Arc::new(fields.filter(|(_, text)| !text.is_empty()).collect()), ..self }
    }
}
