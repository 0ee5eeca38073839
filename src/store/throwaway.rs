//! The store of a simulation, and the copy of a run in it.

use std::collections::BTreeSet;

use rusqlite::params_from_iter;
use rusqlite::types::Value;

use super::{Store, StoredTimer, Tx, View, failure};
use crate::clock::Clock;
use crate::model::{Run, RunId, Timer};
use crate::{Error, Result, text};

/// A simulation's store counts as full at this size, so that a flood cannot use up the memory.
const MOST_MIB: i64 = 512;
const MOST_PAGES: i64 = (MOST_MIB << 20) / 4096;
/// The most other runs of a record that are copied with one. They matter if they change the record.
const MOST_OTHER_RUNS: usize = 50;

impl Store {
    /// Opens an empty store in memory, with a limit on its size.
    pub fn throwaway(clock: Clock) -> Result<Self> {
        let store = Self::in_memory(clock)?;
        store.read(|view| Ok(view.db.pragma_update(None, "max_page_count", MOST_PAGES)?))?;
        Ok(store)
    }

    /// Names the limit on a throwaway store, where the error would blame the disk.
    pub fn naming_its_limit(error: Error) -> Error {
        if error != failure::disk_full() {
            return error;
        }
        Error::too_large(text!(
            "The throwaway store has reached its limit of {MOST_MIB} MiB.",
            "Der Wegwerfspeicher hat seine Grenze von {MOST_MIB} MiB erreicht."
        ))
    }
}

impl Tx<'_> {
    /// Gives the next delivery a token that is the same each time that a story is played.
    pub fn numbered_token(&self) -> Result<String> {
        Ok(format!("{:032}", self.next_id("deliveries")?))
    }

    /// Copies from another store all that decides the course of some runs: their records, the
    /// records' live runs with their timers, and the work that the records have left.
    pub fn copy_runs(&mut self, source: &View, ids: &[RunId]) -> Result<()> {
        let mut keys = BTreeSet::new();
        let mut all = BTreeSet::new();
        for &id in ids {
            // It may have been pruned since its id was read.
            if let Some(run) = source.find_run(id)? {
                keys.insert(run.record);
                all.insert(id);
            }
        }
        for key in &keys {
            self.copy_rows(source, "records", "key", key)?;
            self.copy_rows(source, "queued_changes", "record", key)?;
            self.copy_rows(source, "backlog", "record", key)?;
            all.extend(source.live_runs_on(key, MOST_OTHER_RUNS)?);
        }
        for id in all {
            let mut run = Run { key: None, ..source.run(id)? };
            if run.is_damaged {
                continue;
            }
            self.insert_run(&mut run, None)?;
            for id in run.timers() {
                self.copy_timer(source.timer(id)?)?;
            }
        }
        Ok(())
    }

    /// Copies a timer of another store, without its history.
    pub fn copy_timer(&mut self, timer: StoredTimer) -> Result<()> {
        timer.check_readable()?;
        let timer = Timer { last_event: 0, ..timer.into_timer() };
        self.insert_timer(Box::new(timer), None).map(drop)
    }

    /// Copies the rows of a table whose `column` holds `key`.
    fn copy_rows(&self, source: &View, table: &str, column: &str, key: &str) -> Result<()> {
        source.each(&format!("SELECT * FROM {table} WHERE {column} = ?"), [key], |row| {
            let width = row.as_ref().column_count();
            let values: Vec<Value> =
                (0..width).map(|index| row.get(index)).collect::<rusqlite::Result<_>>()?;
            let places = vec!["?"; width].join(", ");
            self.execute(
                &format!("INSERT INTO {table} VALUES ({places})"),
                params_from_iter(values),
            )?;
            Ok(true)
        })?;
        Ok(())
    }
}
