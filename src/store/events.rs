//! The event log. Consecutive events that differ only in their timer share a row.

use std::sync::Arc;

use rusqlite::{Row, params};

use super::codes::Code;
use super::tx::sql_limit;
use super::{Tx, View, failure};
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::{Event, EventId, EventKind, RunId, State, Timer, TimerId};
use crate::text::Text;

/// Bounds what reading one event has to decode.
const ROW_SIZE: usize = 512;
pub(super) const COLUMNS: &str =
    "id, at, kind, was, became, fired, actor, reason, reason_de, members";

/// What an event says, apart from whom it is about.
#[derive(Clone, Debug, PartialEq)]
pub struct NewEvent {
    pub kind: EventKind,
    pub from: Option<State>,
    pub to: Option<State>,
    /// The engine fired it, so that it has a lateness.
    pub fired: bool,
    pub actor: Arc<str>,
    pub reason: Option<Arc<Text>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Member {
    /// 0 for none.
    pub timer: TimerId,
    pub run: Option<RunId>,
    /// The row that holds the timer's event before this one; 0 for none.
    pub previous: EventId,
    pub due: Option<Timestamp>,
}

/// Each number is a difference, so that most take a byte or two: from the member before, from the
/// row's id, and from the row's time.
type Packed = (i64, Option<RunId>, Option<i64>, Option<i64>);

#[derive(Default)]
pub struct Journal {
    pub(super) next_id: Option<EventId>,
    open: Option<EventRow>,
    /// `events.run` of the open row.
    owner: Option<RunId>,
}

impl From<Option<EventId>> for Journal {
    fn from(next_id: Option<EventId>) -> Self {
        Self { next_id, ..Self::default() }
    }
}

pub(super) struct EventRow {
    pub id: EventId,
    at: Timestamp,
    note: NewEvent,
    pub members: Vec<Member>,
}

impl EventRow {
    pub fn read(row: &Row) -> Result<Self> {
        let (id, at): (EventId, i64) = (row.get(0)?, row.get(1)?);
        let state = |column| row.get::<_, Option<i64>>(column)?.map(State::from_code).transpose();
        let text = |column| row.get_ref(column)?.as_str().map_err(failure::bad_row);
        let german: Option<String> = row.get(8)?;
        let reason = row
            .get::<_, Option<String>>(7)?
            .map(|en| Text { de: german.unwrap_or_else(|| en.clone()), en });
        let note = NewEvent {
            kind: text(2)?
                .parse::<EventKind>()
                .ok()
                .ok_or_else(|| failure::bad_row("unknown kind of event"))?,
            from: state(3)?,
            to: state(4)?,
            fired: row.get(5)?,
            actor: text(6)?.into(),
            reason: reason.map(Arc::new),
        };
        let packed: Vec<Packed> =
            postcard::from_bytes(row.get_ref(9)?.as_blob().map_err(failure::bad_row)?)
                .map_err(failure::bad_row)?;
        let mut timer = 0_i64;
        let members = packed.into_iter().map(|(step, run, back, due)| {
            timer = timer.wrapping_add(step);
            let previous = back.map_or(0, |back| id.wrapping_sub(back));
            Member {
                timer,
                run,
                previous,
                due: due.map(|due| Timestamp::from_millis(at) + Duration::millis(due)),
            }
        });
        Ok(Self { id, at: Timestamp::from_millis(at), note, members: members.collect() })
    }

    fn packed(&self) -> Result<Vec<u8>> {
        let mut before = 0;
        let packed = self.members.iter().map(|member| -> Packed {
            let step = member.timer - std::mem::replace(&mut before, member.timer);
            let back = (member.previous != 0).then_some(self.id - member.previous);
            (step, member.run, back, member.due.map(|due| (due - self.at).as_millis()))
        });
        postcard::to_stdvec(&packed.collect::<Vec<_>>()).map_err(failure::bad_row)
    }

    pub fn event(&self, index: usize) -> Event {
        let (member, note) = (&self.members[index], &self.note);
        Event {
            id: self.id + index as i64,
            at: self.at,
            kind: note.kind,
            timer: Some(member.timer).filter(|id| *id != 0),
            run: member.run,
            from: note.from,
            to: note.to,
            actor: note.actor.clone(),
            reason: note.reason.clone(),
            due: member.due,
            late: member.due.filter(|_| note.fired).map(|due| self.at - due),
        }
    }
}

impl Tx<'_> {
    /// Adds to the timer's history. The timer must be saved afterwards.
    pub fn log(&mut self, note: &NewEvent, timer: &mut Timer) -> Result<()> {
        let due = timer.due.filter(|_| note.to != Some(State::Executing));
        timer.last_event = self.append(
            note,
            None,
            Member { timer: timer.id, run: timer.run, previous: timer.last_event, due },
        )?;
        Ok(())
    }

    /// An event that is about no timer.
    pub fn log_general(&mut self, note: &NewEvent, run: Option<RunId>) -> Result<()> {
        self.append(note, Some(run.unwrap_or(0)), Member { timer: 0, run, previous: 0, due: None })
            .map(drop)
    }

    /// Returns the id of the row that takes the event.
    pub(super) fn append(
        &mut self,
        note: &NewEvent,
        owner: Option<RunId>,
        member: Member,
    ) -> Result<EventId> {
        let fits = |row: &EventRow| row.members.len() < ROW_SIZE && row.note == *note;
        if self.journal.owner != owner || !self.journal.open.as_ref().is_some_and(fits) {
            self.flush_events()?;
        }
        let id = self.journal.next_id.map_or_else(|| self.last_event().map(|last| last + 1), Ok)?;
        self.journal.next_id = Some(id + 1);
        self.journal.owner = owner;
        if let Some(to) = note.to {
            self.tally.transition(to, member.due.filter(|_| note.fired).map(|due| self.now - due));
        }
        let at = self.now;
        let row = self.journal.open.get_or_insert_with(|| EventRow {
            id,
            at,
            note: note.clone(),
            members: Vec::new(),
        });
        row.members.push(member);
        Ok(row.id)
    }

    pub(super) fn flush_events(&mut self) -> Result<()> {
        let Some(row) = self.journal.open.take() else { return Ok(()) };
        let NewEvent { kind, from, to, fired, actor, reason } = &row.note;
        let [from, to] = [from, to].map(|state| state.map(Code::code));
        let english = reason.as_ref().map(|it| &it.en);
        let german = reason.as_ref().map(|it| &it.de).filter(|de| Some(*de) != english);
        self.execute(
            "INSERT INTO events VALUES (?1, ?2, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
            params![
                row.id,
                row.members.len() as i64,
                row.at.as_millis(),
                kind.into_str(),
                from,
                to,
                fired,
                actor,
                english,
                german,
                self.journal.owner,
                row.packed()?
            ],
        )?;
        Ok(())
    }
}

impl View<'_> {
    pub fn last_event(&self) -> Result<EventId> {
        Ok(self
            .value("SELECT id + size - 1 FROM events ORDER BY id DESC LIMIT 1", [])?
            .unwrap_or(0))
    }

    /// Visits the events after `bound`, or backwards those before it, until `visit` returns false.
    /// `may_match` sees one event of each row, and can have all of that row's skipped.
    pub fn each_event(
        &self,
        bound: EventId,
        backwards: bool,
        may_match: impl Fn(&Event) -> bool,
        mut visit: impl FnMut(Event) -> bool,
    ) -> Result<()> {
        let range = if backwards {
            "id < ?1 ORDER BY id DESC"
        } else {
            "id >= ifnull((SELECT max(id) FROM events WHERE id <= ?1), 0) AND id + size - 1 > ?1 ORDER BY id"
        };
        self.each(&format!("SELECT {COLUMNS} FROM events WHERE {range}"), [bound], |row| {
            // The log goes on past a row that cannot be read. `doctor` names it.
            let Ok(row) = EventRow::read(row) else { return Ok(true) };
            if row.members.is_empty() || !may_match(&row.event(0)) {
                return Ok(true);
            }
            let ids = row.id..row.id + row.members.len() as i64;
            let mut show = |id: EventId| visit(row.event((id - row.id) as usize));
            Ok(if backwards {
                ids.rev().filter(|id| *id < bound).all(&mut show)
            } else {
                ids.filter(|id| *id > bound).all(&mut show)
            })
        })?;
        Ok(())
    }

    /// None also if it cannot be read.
    pub(super) fn event_row(&self, id: EventId) -> Result<Option<EventRow>> {
        let sql = format!("SELECT {COLUMNS} FROM events WHERE id = ?");
        Ok(self.first(&sql, [id], |row| Ok(EventRow::read(row).ok()))?.flatten())
    }

    /// The latest `limit` events of a timer, oldest first.
    pub fn history(&self, timer: &Timer, limit: usize) -> Result<Vec<Event>> {
        let mut history = Vec::new();
        let mut next = timer.last_event;
        while next != 0 && history.len() < limit {
            let Some(row) = self.event_row(next)? else { break };
            next = 0;
            for (index, member) in
                row.members.iter().enumerate().rev().filter(|(_, it)| it.timer == timer.id)
            {
                history.push(row.event(index));
                next = if member.previous < row.id { member.previous } else { 0 };
            }
        }
        history.reverse();
        Ok(history)
    }

    /// The latest `limit` events of a run and its timers, oldest first.
    pub fn run_history(&self, run: RunId, limit: usize) -> Result<Vec<Event>> {
        let sql = format!("SELECT {COLUMNS} FROM events WHERE run = ? ORDER BY id DESC LIMIT ?");
        let mut history = Vec::new();
        let rows = self.all(&sql, [run, sql_limit(limit)], |row| Ok(EventRow::read(row).ok()))?;
        for row in rows.into_iter().flatten() {
            history.extend((0..row.members.len()).map(|index| row.event(index)));
        }
        for timer in self.timers_of_run(run, limit)? {
            history.extend(self.history(&timer, limit)?);
        }
        history.sort_unstable_by_key(|event| event.id);
        history.drain(..history.len().saturating_sub(limit));
        Ok(history)
    }
}
