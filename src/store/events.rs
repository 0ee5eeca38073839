//! The event log. Consecutive events that differ only in their timer share a row.

use const_format::formatcp;

use super::event_row::{COLUMNS, EventRow, Member};
use super::{NewEvent, Tx, View};
use crate::Result;
use crate::model::{Event, EventId, RunId, State, Timer};

/// The most events that share a row. It bounds what reading one event has to decode.
const ROW_SIZE: usize = 512;

impl Tx<'_> {
    /// Adds an event to the timer's history. The timer must be saved afterwards.
    pub fn log(&mut self, note: &NewEvent, timer: &mut Timer) -> Result<()> {
        let due = if note.to == Some(State::Executing) { None } else { timer.due };
        let member = Member { timer: timer.id, run: timer.run, previous: timer.last_event, due };
        timer.last_event = self.append(note, None, member)?;
        Ok(())
    }

    /// Adds an event that is about a run or about the whole store, and about no timer.
    pub fn log_general(&mut self, note: &NewEvent, run: Option<RunId>) -> Result<()> {
        let member = Member { timer: 0, run, previous: 0, due: None };
        self.append(note, Some(run.unwrap_or(0)), member)?;
        Ok(())
    }

    /// Adds an event, and returns the id of the row that takes it. `owner` is described at
    /// `Journal::owner`.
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
        let id = match self.journal.next_id {
            Some(id) => id,
            None => self.last_event()? + 1,
        };
        self.journal.next_id = Some(id + 1);
        self.journal.owner = owner;
        if let Some(to) = note.to {
            self.tally.transition(to, note.lateness(member.due, self.now));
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
}

impl View<'_> {
    /// Gives the id of the latest event, or 0 if there is none.
    pub fn last_event(&self) -> Result<EventId> {
        let sql = "SELECT id + size - 1 FROM events ORDER BY id DESC LIMIT 1";
        Ok(self.value(sql, [])?.unwrap_or(0))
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
            let indexes = 0..row.members.len();
            let mut show = |index| visit(row.event(index));
            Ok(if backwards {
                indexes.rev().filter(|index| row.id_of(*index) < bound).all(&mut show)
            } else {
                indexes.filter(|index| row.id_of(*index) > bound).all(&mut show)
            })
        })?;
        Ok(())
    }

    /// Reads one row of events. A row that is damaged counts as missing.
    pub(super) fn event_row(&self, id: EventId) -> Result<Option<EventRow>> {
        const SQL: &str = formatcp!("SELECT {COLUMNS} FROM events WHERE id = ?");
        Ok(self.first(SQL, [id], |row| Ok(EventRow::read(row).ok()))?.flatten())
    }
}
