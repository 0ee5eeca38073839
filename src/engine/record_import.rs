//! Keeps records in step with a file, in constant memory.
//!
//! Every row is checked before the first is applied. Each record then changes whole or not at all,
//! in short transactions between which timers fire. A row that is applied twice changes nothing,
//! so an import that was interrupted is completed by running it again.

use std::sync::Arc;

use serde::Serialize;

use super::actor::Actor;
use super::catch_up::catch_up_again;
use super::core::Core;
use super::records::{self, Update};
use super::work::Work;
use super::{alerts, history};
use crate::clock::Timestamp;
use crate::model::{DatedChange, FieldChange, Fields, Unseen, limits};
use crate::store::{CommitMode, Spool, StoredRecord, Task, View};
use crate::text::excerpt;
use crate::{Error, ErrorKind, Result, text};

/// Records of earlier imports are looked for in the file this many at a time.
const KEYS_AT_ONCE: usize = 2000;

/// How an import of records treats its rows.
#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is an option of its own")]
pub struct RecordImportOptions {
    /// Each row has a time, and a key may have many rows: its history.
    pub is_history: bool,
    /// These values are set on the records of an earlier import that the file no longer has.
    pub missing: Fields,
    /// `missing` is set even if the file has none of the records of the earlier imports.
    pub allows_all_missing: bool,
    /// Tells one export from another, so that each finds only its own records missing.
    pub source: String,
    /// Alerts whose time has passed already are not sent.
    pub skips_past_alerts: bool,
    /// The rows are checked and compared, and nothing is stored.
    pub dry_run: bool,
}

/// One row of the file.
#[derive(Clone, Debug, Default)]
pub struct RecordRow {
    /// Its number in the file, for messages.
    pub number: u64,
    pub key: String,
    /// By dotted path. Null empties a field, and a field that is not named stays.
    pub values: Fields,
    /// When the record had these values. It is needed in a history, and unused otherwise.
    pub at: Option<Timestamp>,
    /// Who made the change, if a history tells.
    pub actor: Option<String>,
}

/// What an import did to one record.
#[derive(Clone, Debug, PartialEq)]
pub enum RecordOutcome {
    New,
    /// The changes to its present values. There are none if only its past has changed.
    Changed(Vec<FieldChange>),
    Unchanged,
    /// An earlier import had it, and this one does not.
    Gone,
    /// It was left as it is, and the other records were imported.
    Refused(Error),
}

/// How many records an import found of each kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct RecordsImported {
    pub rows: u64,
    pub new: u64,
    pub changed: u64,
    pub unchanged: u64,
    /// Records of an earlier import that the file no longer has.
    pub gone: u64,
    /// Records that could not be changed.
    pub refused: u64,
    /// Rows of a history that were passed over, because that part of it was pruned.
    pub pruned: u64,
}

impl RecordsImported {
    fn count(&mut self, outcome: &RecordOutcome) {
        match outcome {
            RecordOutcome::New => self.new += 1,
            RecordOutcome::Changed(_) => self.changed += 1,
            RecordOutcome::Unchanged => self.unchanged += 1,
            RecordOutcome::Gone => self.gone += 1,
            RecordOutcome::Refused(_) => self.refused += 1,
        }
    }
}

/// An import of records under way. Dropping it stores nothing.
#[derive(Debug)]
pub struct RecordImport {
    core: Arc<Core>,
    actor: Actor,
    options: RecordImportOptions,
    spool: Spool,
    has_bad_rows: bool,
    /// The latest time among a history's rows.
    history_end: Option<Timestamp>,
    counts: RecordsImported,
}

/// A record's key with its rows. A record that is gone has none.
type Rows = (String, Vec<DatedChange>);

/// What became of a record, and how many of its rows lay in the pruned part of its history.
type Applied = (RecordOutcome, usize);

fn refused(error: Error) -> Applied {
    (RecordOutcome::Refused(error), 0)
}

impl RecordImport {
    pub(crate) fn begin(
        core: Arc<Core>,
        options: RecordImportOptions,
        actor: Actor,
    ) -> Result<Self> {
        limits::check("source", options.source.len(), limits::NAME)?;
        let mut missing = Fields::default();
        missing
            .apply(&options.missing)
            .map_err(|error| Error { field: Some("missing".into()), ..error })?;
        missing.to_checked_json("missing")?;
        let spool = Spool::new()?;
        Ok(Self {
            core,
            actor,
            options,
            spool,
            has_bad_rows: false,
            history_end: None,
            counts: RecordsImported::default(),
        })
    }

    /// Checks a row and keeps it. An error of kind `Unavailable` ends the import. Any other is about
    /// this row: go on to find the other bad rows, but `commit` will then refuse.
    pub fn push(&mut self, row: &RecordRow) -> Result<()> {
        let kept = self.check_and_keep(row);
        self.has_bad_rows |= kept.is_err();
        self.history_end = self.history_end.max(row.at.filter(|_| self.options.is_history));
        self.counts.rows += 1;
        kept
    }

    fn check_and_keep(&self, row: &RecordRow) -> Result<()> {
        records::check_new_key(&row.key)?;
        limits::check("actor", row.actor.as_ref().map_or(0, String::len), limits::NAME)?;
        row.values.check_as_changes()?;
        let at = match (self.options.is_history, row.at) {
            (false, _) => Timestamp::default(),
            (true, Some(at)) => history::check_time(at, self.core.store.clock().now())?,
            (true, None) => {
                let message = text!("The row has no time.", "Die Zeile hat keine Zeitangabe.");
                return Err(Error::invalid(message).at("at"));
            }
        };
        self.spool.add(&row.key, row.number.cast_signed(), at, row.actor.as_deref(), &row.values)
    }

    /// Applies the rows, or none if one was bad. `report` hears of each record, in the order of
    /// the keys, and then of those that are gone.
    pub fn commit(
        mut self,
        mut report: impl FnMut(&str, &RecordOutcome),
    ) -> Result<RecordsImported> {
        if self.has_bad_rows {
            return Err(Error::invalid(text!(
                "Nothing was imported, because of the bad rows.",
                "Wegen fehlerhafter Zeilen wurde nichts importiert."
            )));
        }
        self.spool.sort()?;
        self.check_repeated_keys()?;
        self.check_some_remain()?;
        let mut after = String::new();
        loop {
            let records = self.spool.records_after(&after)?;
            let Some((last, _)) = records.last() else { break };
            after.clone_from(last);
            self.apply_each(&records, &mut report)?;
        }
        after.clear();
        loop {
            let keys = self.earlier_keys_after(&after)?;
            let Some(last) = keys.last() else { return Ok(self.counts) };
            after.clone_from(last);
            let mut gone = Vec::new();
            for key in keys {
                if !self.spool.has(&key)? {
                    gone.push((key, Vec::new()));
                }
            }
            self.apply_each(&gone, &mut report)?;
        }
    }

    /// Lists the next few keys that earlier imports of the same source had. A history knows nothing
    /// of the records that have changed since its end.
    fn earlier_keys_after(&self, after: &str) -> Result<Vec<String>> {
        let until = self.history_end.unwrap_or(Timestamp::MAX);
        let source = &self.options.source;
        self.core.store.read(|view| view.imported_keys(source, until, after, KEYS_AT_ONCE))
    }

    /// An export that failed, or the wrong file or key column, must not close every ticket.
    fn check_some_remain(&self) -> Result<()> {
        if self.options.missing.is_empty() || self.options.allows_all_missing {
            return Ok(());
        }
        let mut count = 0;
        let mut after = String::new();
        loop {
            let keys = self.earlier_keys_after(&after)?;
            let Some(last) = keys.last() else { break };
            after.clone_from(last);
            for key in &keys {
                if self.spool.has(key)? {
                    return Ok(());
                }
            }
            count += keys.len();
        }
        if count == 0 {
            return Ok(());
        }
        let message = text!(
            "Nothing was imported. The file has none of the records of the earlier imports, so --missing would be set on all of them ({count}). Check the file and its key column. Give another export its own --source, or pass --allow-all-missing if they are all gone.",
            "Nichts wurde importiert. Die Datei enthält keinen Datensatz der früheren Importe, daher würde --missing bei allen gesetzt ({count}). Prüfen Sie die Datei und ihre Schlüsselspalte. Geben Sie einem anderen Export eine eigene --source, oder nutzen Sie --allow-all-missing, wenn alle entfallen sind."
        );
        Err(Error::conflict(message).at("missing"))
    }

    fn check_repeated_keys(&self) -> Result<()> {
        let is_history = self.options.is_history;
        let most = if is_history { limits::IMPORTED_VERSIONS } else { 1 };
        let Some(repeated) = self.spool.key_with_more_than(most, !is_history)? else {
            return Ok(());
        };
        let key = excerpt(&repeated.key);
        let crate::store::RepeatedKey { first_row, last_row, .. } = repeated;
        Err(if is_history {
            Error::too_large(text!(
                "The key \"{key}\" has more than {most} rows, which is the limit for one record. Nothing was imported.",
                "Der Schlüssel „{key}“ hat mehr als {most} Zeilen; mehr sind für einen Datensatz nicht erlaubt. Nichts wurde importiert."
            ))
        } else {
            Error::invalid(text!(
                "Rows {first_row} and {last_row} both have the key \"{key}\", so nothing was imported. If the file is a history, name its column of times with --at.",
                "Die Zeilen {first_row} und {last_row} haben beide den Schlüssel „{key}“; nichts wurde importiert. Ist die Datei ein Verlauf, nennen Sie ihre Zeitspalte mit --at."
            ))
        }
        .at("key"))
    }

    fn apply_each(
        &mut self,
        mut records: &[Rows],
        report: &mut impl FnMut(&str, &RecordOutcome),
    ) -> Result<()> {
        while !records.is_empty() {
            let outcomes = if self.options.dry_run {
                self.compare_all(records)?
            } else {
                self.apply_some(records)?
            };
            for ((key, _), (outcome, pruned)) in records.iter().zip(&outcomes) {
                self.counts.pruned += *pruned as u64;
                self.counts.count(outcome);
                report(key, outcome);
            }
            records = &records[outcomes.len()..];
        }
        Ok(())
    }

    fn compare_all(&self, records: &[Rows]) -> Result<Vec<Applied>> {
        self.core.store.read(|view| {
            let mut outcomes = Vec::with_capacity(records.len());
            for (key, rows) in records {
                let outcome =
                    records::open(&view, key).and_then(|record| self.compare(&view, &record, rows));
                outcomes.push(match outcome {
                    Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                    outcome => outcome.unwrap_or_else(refused),
                });
            }
            Ok(outcomes)
        })
    }

    /// Applies as many of the records as fit into one transaction.
    fn apply_some(&self, records: &[Rows]) -> Result<Vec<Applied>> {
        let committed = self.core.commit(CommitMode::Bulk, |work| {
            let mut outcomes = Vec::new();
            for (key, rows) in records {
                let outcome = work.part(|work| self.apply(work, key, rows))?;
                outcomes.push(outcome.unwrap_or_else(refused));
                if work.is_out_of_time() {
                    break;
                }
            }
            Ok(outcomes)
        });
        let (outcomes, tasks) = committed.map_err(|error| {
            error.within(text!(
                "The import has stopped before its end. Run it again to complete it.",
                "Der Import wurde vor seinem Ende abgebrochen. Wiederholen Sie ihn, um ihn abzuschließen."
            ))
        })?;
        self.core.await_tasks(tasks);
        Ok(outcomes)
    }

    /// Tells what the rows would do to the record.
    fn compare(&self, view: &View, record: &StoredRecord, rows: &[DatedChange]) -> Result<Applied> {
        let Some(last) = rows.last() else { return Ok((RecordOutcome::Gone, 0)) };
        if !record.exists() && !record.is_in_backlog {
            return Ok((RecordOutcome::New, 0));
        }
        let (changes, is_changed, pruned) = if self.options.is_history {
            let unpruned = history::unpruned(record, rows);
            let (_, merged) = history::merge(view, record, unpruned, "")?;
            (
                record.fields.changes_to(&merged.fields),
                merged.added > 0,
                rows.len() - unpruned.len(),
            )
        } else {
            let fields = history::fields_with_dated_queue(view, record)?;
            let changes = fields.changes_to(&fields.with(std::slice::from_ref(&last.values))?);
            let is_changed = !changes.is_empty();
            (changes, is_changed, 0)
        };
        let outcome =
            if is_changed { RecordOutcome::Changed(changes) } else { RecordOutcome::Unchanged };
        Ok((outcome, pruned))
    }

    fn apply(&self, work: &mut Work, key: &str, rows: &[DatedChange]) -> Result<Applied> {
        let options = &self.options;
        let mut record = records::open(work.tx, key)?;
        let (outcome, pruned) = self.compare(work.tx, &record, rows)?;
        let update = match rows.last() {
            _ if outcome == RecordOutcome::Unchanged => None,
            None if options.missing.is_empty() || !record.exists() => return Ok((outcome, 0)),
            None => Some(Update::Now(std::slice::from_ref(&options.missing))),
            Some(_) if options.is_history => Some(Update::Dated(history::unpruned(&record, rows))),
            Some(last) => Some(Update::Now(std::slice::from_ref(&last.values))),
        };
        self.update(work, &mut record, update)?;
        // A record that has been marked as missing is not reported again.
        let source = (!rows.is_empty()).then_some(options.source.as_str());
        record.set_source(source, options.is_history);
        if !record.exists() {
            work.tx.set_source_in_queue(key, &options.source, options.is_history)?;
        }
        work.tx.save_record(&mut record)?;
        Ok((outcome, pruned))
    }

    fn update(
        &self,
        work: &mut Work,
        record: &mut StoredRecord,
        update: Option<Update>,
    ) -> Result<()> {
        let skips_past_alerts = self.options.skips_past_alerts;
        // This comes first, because a change waits for all that was due before it.
        let has_held_back =
            skips_past_alerts && record.exists() && alerts::hold_back_overdue(work, &record.key)?;
        let is_queued = match update {
            Some(update) => {
                records::change(work, record, update, &self.actor, None)?.pass_on(work, record)?
            }
            None if has_held_back => false,
            None => return Ok(()),
        };
        if skips_past_alerts && is_queued {
            work.tx.skip_past_alerts_in_queue(&record.key)?;
        }
        if has_held_back && record.unseen().is_none() {
            record.note_unseen(Unseen::whole_history(work.tx.now));
            work.tx.add_task(Task::Record(record.key.clone()));
        }
        if has_held_back || (skips_past_alerts && !is_queued) {
            record.skip_past_alerts();
        }
        if is_queued { Ok(()) } else { catch_up_again(work, record) }
    }
}
