//! The clock of one SLA on one record.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{ClockId, Cursor, Fault, Fields, Percent, Setup, TimerId};
use crate::clock::{Duration, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum ClockState {
    Running,
    Paused,
    Stopped,
    Cancelled,
}

impl ClockState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Stopped | Self::Cancelled)
    }
}

/// The one word that says most about a clock, for lists and colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum ClockStatus {
    /// A condition failed, or its schedule is unknown. It has no figures until that is mended.
    Stuck,
    /// It was not stopped in time. It may still be running.
    Breached,
    AtRisk,
    Running,
    Paused,
    Met,
    Cancelled,
}

/// A clock follows from its record's versions alone, apart from its id and its alerts.
#[derive(Clone, Debug, PartialEq)]
pub struct SlaClock {
    pub id: ClockId,
    pub sla: String,
    pub record: String,
    /// The version of the store's config whose definition it keeps.
    pub config: i64,
    /// Whether it is its record's last clock for this SLA.
    pub is_latest: bool,
    /// Its course, oldest first. There is always at least one.
    pub stretches: Vec<Stretch>,
    pub doubts: Doubts,
    /// Why it is stuck.
    pub fault: Option<Fault>,
    /// The change of its record that mends it, if the record is what keeps it stuck.
    pub correction: Option<Correction>,
    /// The values that it took from other versions than those which it was judging.
    pub borrowed: Vec<Borrowed>,
    pub figures: ClockFigures,
    /// The record's values when it ended, by which reports group it. Long texts are left out.
    pub fields_at_end: Option<Fields>,
    /// The alerts that it is done with, oldest first.
    pub past_alerts: Vec<PastAlert>,
    pub next_alert: Option<NextAlert>,
}

/// Where a stuck clock's record must be given a usable value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Correction {
    /// It is None if a condition threw that names several fields.
    pub field: Option<String>,
    /// The time that the change must carry. It is None if a change made now will do.
    pub at: Option<Timestamp>,
    /// The value that the clock cannot use, unless that is empty or long.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong: Option<String>,
    /// The field is the SLA's `start_field`, and so needs a date.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_start: bool,
}

/// A value that stands in for one that a clock's record lacked, or that the clock could not use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Borrowed {
    pub field: String,
    /// It is None if the versions that lack the SLA's `start_field` took all that they lack.
    pub value: Option<String>,
    /// The time of the first version that needed it.
    pub needed_at: Timestamp,
    /// The time of the version that has it.
    pub given_at: Timestamp,
}

/// A time in which a clock's state, target and schedule stay the same. It lasts until the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub from: Timestamp,
    /// The number of the record's version that began it.
    pub version: i64,
    pub state: ClockState,
    /// An index into the SLA's targets.
    pub target: usize,
    /// It is None while the record names no usable schedule, zone or duration.
    pub terms: Option<Terms>,
}

/// What a target gives for one record.
#[derive(Clone, Debug)]
pub struct Terms {
    /// The working time that the clock has in all.
    pub allowed: Duration,
    pub setup: Arc<Setup>,
}

impl PartialEq for Terms {
    fn eq(&self, other: &Self) -> bool {
        self.allowed == other.allowed && self.setup.counts_like(&other.setup)
    }
}

/// What a stuck clock waits to learn from a correction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Doubts {
    /// The time and number of the version since which a condition has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failing_since: Option<(Timestamp, i64)>,
    /// The conditions have failed from the first, so it may not have started at all.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_not_have_started: bool,
    /// It counts from `start_field`, which has not been read yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lacks_start: bool,
    /// Its stretches are lost, and must be worked out again from the record's history.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_damaged: bool,
}

impl Doubts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What follows from a clock's stretches. Times used and paused end where the last stretch begins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClockFigures {
    pub used: Duration,
    pub paused: Duration,
    /// When it was breached, or else when it will be or would have been. A paused clock that is
    /// not breached has none, nor has a stuck one.
    pub due: Option<Timestamp>,
    /// It was breached before its last stretch began, or as that began.
    pub was_breached: bool,
    /// When a running clock comes to be at risk.
    pub at_risk: Option<Timestamp>,
}

/// An alert that was sent, or passed over for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PastAlert {
    pub percent: Percent,
    pub at: Timestamp,
    /// The timer that sent it. It is None if the alert was passed over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timer: Option<TimerId>,
}

/// The alert that a live timer waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NextAlert {
    pub percent: Percent,
    pub timer: TimerId,
}

impl Stretch {
    /// The working time from its beginning to `until`. It is zero while its schedule is unknown.
    pub fn working_time(&self, until: Timestamp) -> Duration {
        match &self.terms {
            Some(terms) if until > self.from => terms.setup.calendar.between(self.from, until),
            _ => Duration::ZERO,
        }
    }
}

impl SlaClock {
    pub(crate) const RANK_OF_STUCK: i64 = 0;
    pub(crate) const RANK_OF_ENDED: i64 = 3;

    /// Its place in lists: the stuck come first, then the live by due time, then the paused that
    /// have none, and then the ended from the latest.
    pub fn position(&self) -> Cursor {
        let (major, minor) = match (self.ended(), self.figures.due) {
            _ if self.fault.is_some() => (Self::RANK_OF_STUCK, self.started().as_millis()),
            (None, Some(due)) => (1, due.as_millis()),
            (None, None) => (2, self.started().as_millis()),
            (Some(ended), _) => (Self::RANK_OF_ENDED, -ended.as_millis()),
        };
        Cursor { major, minor, id: self.id, ..Cursor::default() }
    }

    /// The name of its SLA and the key of its record.
    pub fn name(&self) -> String {
        format!("{} {}", self.sla, self.record)
    }

    /// The stretch that lasts.
    pub fn present(&self) -> &Stretch {
        &self.stretches[self.stretches.len() - 1]
    }

    pub fn state(&self) -> ClockState {
        self.present().state
    }

    /// When it came to its state. A later change of its target or schedule does not count.
    pub fn state_since(&self) -> Timestamp {
        let in_state = self.stretches.iter().rev().take_while(|it| it.state == self.state());
        in_state.last().unwrap_or(self.present()).from
    }

    pub fn started(&self) -> Timestamp {
        self.stretches[0].from
    }

    pub fn ended(&self) -> Option<Timestamp> {
        self.state().has_ended().then_some(self.present().from)
    }

    /// Each stretch with its end. The present one ends at `now`.
    pub fn spans(&self, now: Timestamp) -> impl Iterator<Item = (&Stretch, Timestamp)> {
        let ends = self.stretches[1..].iter().map(|next| next.from);
        self.stretches.iter().zip(ends.chain([now.max(self.present().from)]))
    }

    /// The working time that it has in all, by its present target. It is None while a part of its
    /// time cannot be counted.
    pub fn allowed(&self) -> Option<Duration> {
        self.present().terms.as_ref().filter(|_| !self.lacks_terms()).map(|terms| terms.allowed)
    }

    /// The time of the version from which earlier, partial ones took the fields that they lack.
    pub(crate) fn completed_at(&self) -> Option<Timestamp> {
        self.borrowed.iter().find(|it| it.value.is_none()).map(|it| it.given_at)
    }

    /// Whether its record named no usable schedule, zone or duration at some time.
    pub(crate) fn lacks_terms(&self) -> bool {
        self.stretches.iter().any(|stretch| stretch.terms.is_none())
    }

    pub fn used(&self, now: Timestamp) -> Duration {
        self.figures.used + self.present_time_in(ClockState::Running, now)
    }

    /// The working time that passed while it was paused.
    pub fn paused(&self, now: Timestamp) -> Duration {
        self.figures.paused + self.present_time_in(ClockState::Paused, now)
    }

    fn present_time_in(&self, state: ClockState, now: Timestamp) -> Duration {
        if self.state() != state || self.lacks_terms() {
            return Duration::ZERO;
        }
        let until = self.doubts.failing_since.map_or(now, |(since, _)| since.min(now));
        self.present().working_time(until)
    }

    /// The share of its target that it has used. It is above 1 once the target is overrun.
    pub fn share_used(&self, now: Timestamp) -> Option<f64> {
        let allowed = self.allowed()?;
        if allowed == Duration::ZERO {
            return Some(1.0);
        }
        Some(self.used(now).as_seconds() / allowed.as_seconds())
    }

    pub fn is_breached(&self, now: Timestamp) -> bool {
        let is_overdue = self.figures.due.is_some_and(|due| due < now);
        self.figures.was_breached || (self.state() == ClockState::Running && is_overdue)
    }

    pub fn status(&self, now: Timestamp) -> ClockStatus {
        let is_at_risk = self.figures.at_risk.is_some_and(|from| from <= now);
        match self.state() {
            _ if self.fault.is_some() => ClockStatus::Stuck,
            ClockState::Cancelled => ClockStatus::Cancelled,
            _ if self.is_breached(now) => ClockStatus::Breached,
            ClockState::Running if is_at_risk => ClockStatus::AtRisk,
            ClockState::Running => ClockStatus::Running,
            ClockState::Paused => ClockStatus::Paused,
            ClockState::Stopped => ClockStatus::Met,
        }
    }

    /// Takes its figures at `now`, as the CLI, HTTP and actions get them.
    pub fn json(&self, now: Timestamp) -> ClockJson<'_> {
        let setup = self.present().terms.as_ref().map(|terms| &terms.setup);
        ClockJson {
            id: self.id,
            sla: &self.sla,
            record: &self.record,
            state: self.state(),
            status: self.status(now),
            breached: self.is_breached(now),
            started: self.started(),
            due: self.figures.due,
            ended: self.ended(),
            target: self.allowed(),
            used: self.used(now),
            paused: self.paused(now),
            schedule: setup.and_then(|setup| setup.schedule_name()),
            zone: setup.map(|setup| setup.zone.name()),
            error: self.fault.as_ref().map(|fault| fault.message.en.as_str()),
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = SlaClock)]
pub struct ClockJson<'a> {
    id: ClockId,
    sla: &'a str,
    record: &'a str,
    state: ClockState,
    status: ClockStatus,
    breached: bool,
    started: Timestamp,
    /// When it was or will be breached. Null while it is paused in time, or stuck.
    due: Option<Timestamp>,
    ended: Option<Timestamp>,
    /// Seconds of working time, as are `used` and `paused`.
    target: Option<Duration>,
    used: Duration,
    paused: Duration,
    schedule: Option<&'a str>,
    zone: Option<&'a str>,
    /// Why it is stuck.
    error: Option<&'a str>,
}

/// How many live clocks there are of each status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct ClockCounts {
    /// All that run, those at risk or breached included.
    pub running: u64,
    pub at_risk: u64,
    /// Those that are breached and have not ended, running or paused.
    pub breached: u64,
    pub paused: u64,
    /// Stuck clocks, ended ones too. They are in no other count.
    pub stuck: u64,
}
