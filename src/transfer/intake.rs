//! Takes the rows of one import, and keeps count of what became of them.

use super::bad_rows::BadRows;
use super::outcome::{Layout, Notable, Overdue, Summary, Verdict};
use super::settings::Settings;
use crate::model::{State, TimerRequest};
use crate::service::{Amendments, Import};
use crate::text::excerpt;
use crate::{Error, ErrorKind, Result, text};

/// A row as it was read.
#[derive(Default)]
pub struct Entry {
    pub request: TimerRequest,
    pub amendments: Amendments,
    /// It gives no due time, and is not to become a new timer.
    pub is_left_out: bool,
}

impl From<TimerRequest> for Entry {
    fn from(request: TimerRequest) -> Self {
        Self { request, ..Self::default() }
    }
}

/// The error for an update in which no row has a key. `column` is one that could serve.
pub fn no_keys(column: &str) -> Error {
    let column = excerpt(column);
    Error::invalid(text!(
        "--update finds a row's timer by its key, and no row has one, so each would be created again. Name the column that identifies a row, from the first import on: --map \"key={column}\".",
        "--update findet den Timer einer Zeile über ihren Schlüssel. Keine Zeile hat einen, daher würde jede erneut angelegt. Nennen Sie schon beim ersten Import die Spalte, die eine Zeile kennzeichnet: --map \"key={column}\"."
    ))
}

/// An import under way, with the counts for its summary.
pub struct Intake {
    import: Import,
    is_update: bool,
    notable: Notable,
    accepted: u64,
    skipped: u64,
    first_skipped_line: Option<u64>,
    first_due_line: Option<u64>,
    bad_rows: BadRows,
}

impl Intake {
    pub fn new(import: Import, settings: &Settings) -> Self {
        Self {
            import,
            is_update: settings.options.update,
            notable: Notable::default(),
            accepted: 0,
            skipped: 0,
            first_skipped_line: None,
            first_due_line: None,
            bad_rows: BadRows::default(),
        }
    }

    /// Takes one row, where None is a row to leave out. `explain` puts an error into the file's
    /// terms. Only a failure of the store ends the import here.
    pub fn take(
        &mut self,
        row: Result<Option<Entry>>,
        line: u64,
        explain: impl FnOnce(Error) -> Error,
    ) -> Result<()> {
        let taken = match row {
            Ok(Some(entry)) => self.push(&entry, line),
            Ok(None) => {
                self.skip(line);
                Ok(())
            }
            Err(error) => Err(error),
        };
        match taken {
            Ok(()) => {}
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            Err(error) => self.bad_rows.add(line, explain(error)),
        }
        Ok(())
    }

    fn push(&mut self, entry: &Entry, line: u64) -> Result<()> {
        let Entry { request, amendments, is_left_out } = entry;
        if *is_left_out {
            let is_live = match &request.key {
                Some(key) => self.import.has_live_timer(key)?,
                None => false,
            };
            // An update empties the field, so that the timer does not fire at a date that is gone.
            let empties_field = is_live && self.is_update && request.field.is_some();
            if !empties_field {
                if is_live {
                    self.notable.left_waiting.add(line, request);
                }
                self.skip(line);
                return Ok(());
            }
        }
        match self.import.push_amended(request, amendments)? {
            Some(State::Error) => self.notable.failed.add(line, request),
            Some(state) if state.has_ended() => self.notable.ended.add(line, request),
            _ => {}
        }
        if self.is_update && request.key.is_none() {
            self.notable.without_key.add(line, request);
        }
        self.accepted += 1;
        if self.import.already_due().rows > 0 {
            self.first_due_line.get_or_insert(line);
        }
        Ok(())
    }

    pub fn skip(&mut self, line: u64) {
        self.skipped += 1;
        self.first_skipped_line.get_or_insert(line);
    }

    pub fn wants_more(&self) -> bool {
        !self.bad_rows.is_full()
    }

    /// Stores all rows or none. `on_progress` is told how many are stored so far, and of how many.
    pub fn finish(
        self,
        layout: Option<Layout>,
        settings: &Settings,
        mut on_progress: impl FnMut(u64, u64),
    ) -> Result<Verdict> {
        let Self {
            import,
            accepted,
            skipped,
            first_skipped_line,
            first_due_line,
            bad_rows,
            notable,
            ..
        } = self;
        if !bad_rows.0.is_empty() {
            return Ok(Verdict::Refused(bad_rows.0));
        }
        if accepted > 0 && notable.without_key.count == accepted {
            return Err(no_keys("COLUMN"));
        }
        let due = import.already_due();
        let overdue = Overdue {
            already_due: due.rows,
            already_due_with_actions: due.with_actions,
            first_due_line,
        };
        if due.with_actions > 0 && !settings.fire_overdue && !settings.options.dry_run {
            return Ok(Verdict::Unconfirmed(overdue));
        }
        let imported = import.commit(|count| on_progress(count, accepted))?;
        let summary = Summary { imported, overdue, skipped, first_skipped_line, notable, layout };
        Ok(Verdict::Accepted(Box::new(summary)))
    }
}
