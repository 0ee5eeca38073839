//! A row of the event log, which holds consecutive events that differ only in their timer.

use std::sync::Arc;

use rusqlite::Row;

use super::codes::Code;
use super::columns::{columns, sql_count};
use super::failure;
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::{Event, EventId, EventKind, RunId, State, TimerId};
use crate::text::Text;

columns!(ID, AT, KIND, WAS, BECAME, FIRED, ACTOR, REASON, REASON_DE, MEMBERS);
pub(super) const COLUMNS: &str = column::LIST;

/// What an event says, apart from whom it is about.
#[derive(Clone, Debug, PartialEq)]
pub struct NewEvent {
    pub kind: EventKind,
    pub from: Option<State>,
    pub to: Option<State>,
    /// Whether the engine fired the timer, in which case the event tells how late that was.
    pub fired: bool,
    pub actor: Arc<str>,
    pub reason: Option<Arc<Text>>,
}

/// What one event has to itself among those of its row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    /// The timer that the event is about, or 0 if there is none.
    pub timer: TimerId,
    pub run: Option<RunId>,
    /// The row that holds the timer's event before this one, or 0 if there is none.
    pub previous: EventId,
    pub due: Option<Timestamp>,
}

/// A member as it is stored: its timer, run, previous row and due time. So that most numbers take a
/// byte or two, the timer counts from the member before, the previous row from this row's id, and
/// the due time from this row's time.
type Packed = (i64, Option<RunId>, Option<i64>, Option<i64>);

impl NewEvent {
    /// Tells how long after `due` an event at `at` came. Only a firing by the engine can be late.
    pub(super) fn lateness(&self, due: Option<Timestamp>, at: Timestamp) -> Option<Duration> {
        if self.fired { Some(at - due?) } else { None }
    }
}

pub(super) struct EventRow {
    pub id: EventId,
    pub at: Timestamp,
    pub note: NewEvent,
    pub members: Vec<Member>,
}

impl EventRow {
    /// Reads a row that begins with [`COLUMNS`].
    pub fn read(row: &Row) -> Result<Self> {
        let id: EventId = row.get(column::ID)?;
        let at: Timestamp = row.get(column::AT)?;
        let bytes = row.get_ref(column::MEMBERS)?.as_blob().map_err(failure::bad_row)?;
        let packed: Vec<Packed> = postcard::from_bytes(bytes).map_err(failure::bad_row)?;
        let mut members = Vec::with_capacity(packed.len());
        let mut timer: TimerId = 0;
        for (step, run, back, due) in packed {
            timer = timer.wrapping_add(step);
            let previous = back.map_or(0, |back| id.wrapping_sub(back));
            let due = due.map(|due| at + Duration::millis(due));
            members.push(Member { timer, run, previous, due });
        }
        Ok(Self { id, at, note: read_note(row)?, members })
    }

    /// Encodes the members for their column.
    pub fn packed(&self) -> Result<Vec<u8>> {
        let mut packed: Vec<Packed> = Vec::with_capacity(self.members.len());
        let mut timer_before = 0;
        for member in &self.members {
            let back = if member.previous == 0 { None } else { Some(self.id - member.previous) };
            let due = member.due.map(|due| (due - self.at).as_millis());
            packed.push((member.timer - timer_before, member.run, back, due));
            timer_before = member.timer;
        }
        postcard::to_stdvec(&packed).map_err(failure::bad_row)
    }

    /// Gives the id of the event of the member at `index`.
    pub fn id_of(&self, index: usize) -> EventId {
        self.id + sql_count(index)
    }

    pub fn event(&self, index: usize) -> Event {
        let member = &self.members[index];
        let note = &self.note;
        Event {
            id: self.id_of(index),
            at: self.at,
            kind: note.kind,
            timer: if member.timer == 0 { None } else { Some(member.timer) },
            run: member.run,
            from: note.from,
            to: note.to,
            actor: note.actor.clone(),
            reason: note.reason.clone(),
            due: member.due,
            late: note.lateness(member.due, self.at),
        }
    }
}

fn read_note(row: &Row) -> Result<NewEvent> {
    let state = |column| row.get::<_, Option<i64>>(column)?.map(State::from_code).transpose();
    let text = |column| row.get_ref(column)?.as_str().map_err(failure::bad_row);
    let english: Option<String> = row.get(column::REASON)?;
    // The German reason is stored only where it differs.
    let german: Option<String> = row.get(column::REASON_DE)?;
    let reason = english.map(|en| Text { de: german.unwrap_or_else(|| en.clone()), en });
    Ok(NewEvent {
        kind: text(column::KIND)?.parse().map_err(|_| failure::bad_row("unknown kind of event"))?,
        from: state(column::WAS)?,
        to: state(column::BECAME)?,
        fired: row.get(column::FIRED)?,
        actor: text(column::ACTOR)?.into(),
        reason: reason.map(Arc::new),
    })
}
