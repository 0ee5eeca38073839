//! Changes to a record that come from outside.

use super::catch_up::{catch_up, catch_up_again};
use super::changes::{self, NewVersion};
use super::work::QueuedFields;
use super::{Actor, Work, clocks, history};
use crate::model::{DatedChange, EventKind, Fields, Record, RunId, UNNAMED, limits};
use crate::store::{StoredRecord, View};
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

/// Reads the record of a key that a user gave. The record need not exist yet.
pub fn open(view: &View, key: &str) -> Result<StoredRecord> {
    limits::check_name("record", key)?;
    let record = view.stored_record(key)?;
    if !record.exists() {
        check_new_key(key)?;
    }
    record.check_readable()?;
    Ok(record)
}

/// Refuses a key that no new record may have.
pub fn check_new_key(key: &str) -> Result<()> {
    limits::check_name("record", key)?;
    if key.starts_with(UNNAMED) {
        let message = text!(
            "There is no record \"{}\", and a new key must not start with {UNNAMED}.",
            "Es gibt keinen Datensatz „{}“, und ein neuer Schlüssel darf nicht mit {UNNAMED} beginnen.",
            excerpt(key)
        );
        return Err(Error::invalid(message).at("record"));
    }
    Ok(())
}

/// New values for a record.
#[derive(Clone, Copy, Debug)]
pub enum Update<'a> {
    /// These make one version, at the time of their arrival.
    Now(&'a [Fields]),
    /// Each makes a version at its own time. They are in the order of their times.
    Dated(&'a [DatedChange]),
}

/// A change that a record has accepted.
#[must_use]
pub enum Change {
    Written(NewVersion),
    /// The record has earlier work to do first.
    Queued,
}

impl Change {
    /// Tells the record's timers and runs of it, unless it is queued. Returns whether it is. The
    /// caller then catches up with what follows, and saves the record.
    pub fn pass_on(self, work: &mut Work, record: &mut StoredRecord) -> Result<bool> {
        match self {
            Self::Written(version) => {
                changes::pass_on(work, record, &version, None)?;
                Ok(false)
            }
            Self::Queued => Ok(true),
        }
    }
}

/// Updates the record, after all that was due on it before. `run` starts with the update.
pub fn change(
    work: &mut Work,
    record: &mut StoredRecord,
    update: Update,
    actor: &Actor,
    run: Option<RunId>,
) -> Result<Change> {
    let now = work.tx.now;
    if catch_up(work, record, now)? {
        return Ok(Change::Written(match update {
            Update::Now(patches) => changes::write(work, record, patches, now, actor, None)?,
            Update::Dated(dated) => changes::write_dated(work, record, dated, now, actor)?,
        }));
    }
    // It is refused now if it does not fit, while its caller can still be told.
    match update {
        Update::Now(patches) => {
            fields_with_queue(work, record)?.with(patches)?.to_checked_json("set")?;
            work.tx.queue_change(&record.key, patches, &[], &actor.name, run)?;
        }
        Update::Dated(dated) => {
            let (_, merged) = history::merge(work.tx, record, dated, &actor.name)?;
            merged.fields.to_checked_json("set")?;
            work.tx.queue_change(&record.key, &[], dated, &actor.name, run)?;
        }
    }
    Ok(Change::Queued)
}

/// Returns the record's fields with its queued changes. It goes on from its last answer, so that
/// an import which queues thousands reads each only once.
fn fields_with_queue<'w>(work: &'w mut Work, record: &StoredRecord) -> Result<&'w Fields> {
    let known = work
        .queued
        .take()
        .filter(|known| known.key == record.key && known.version == record.version);
    let mut queued = known.unwrap_or_else(|| QueuedFields {
        key: record.key.clone(),
        version: record.version,
        last_change: 0,
        fields: record.fields.clone(),
    });
    let last = work.tx.last_queued_change(&record.key)?.unwrap_or_default();
    work.tx.apply_queue(&record.key, queued.last_change + 1..=last, &mut queued.fields)?;
    queued.last_change = last;
    Ok(&work.queued.insert(queued).fields)
}

/// Creates or changes a record. If the change is queued, the result does not have it yet.
pub fn set_record(work: &mut Work, key: &str, update: Update, actor: &Actor) -> Result<Record> {
    if let Update::Dated(dated) = update {
        for change in dated {
            history::check_time(change.at, work.tx.now)?;
            limits::check("actor", change.actor.as_ref().map_or(0, String::len), limits::NAME)?;
        }
    }
    let mut record = open(work.tx, key)?;
    let is_queued = change(work, &mut record, update, actor, None)?.pass_on(work, &mut record)?;
    if !is_queued {
        catch_up_again(work, &mut record)?;
    }
    work.tx.save_record(&mut record)?;
    Ok(record.into_record())
}

/// Deletes a record with its versions and clocks. One that other live timers or runs read is refused.
/// Returns the number of its clocks.
pub fn delete_record(work: &mut Work, key: &str, actor: &Actor) -> Result<usize> {
    let record = work.tx.stored_record(key)?;
    if !record.exists() {
        return Err(Error::not_found(Record::missing(key)));
    }
    let shown = excerpt(key);
    let runs = work.tx.live_runs_on(key, usize::MAX)?.len();
    let own_clocks = work.tx.clocks_on(key, true)?;
    let is_alert = |id: &i64| {
        own_clocks.iter().any(|clock| clock.next_alert.is_some_and(|next| next.timer == *id))
    };
    let timers = work.tx.live_timers_on(key, |_| true)?.iter().filter(|id| !is_alert(id)).count();
    if runs + timers > 0 {
        return Err(Error::conflict(text!(
            "The record \"{shown}\" is in use (live runs: {runs}, live timers: {timers}). Cancel those first; the filter record:\"{shown}\" finds them.",
            "Der Datensatz „{shown}“ wird gebraucht (laufende Läufe: {runs}, laufende Timer: {timers}). Brechen Sie diese zuerst ab; der Filter record:\"{shown}\" findet sie."
        )));
    }
    let count = own_clocks.len();
    for clock in own_clocks {
        clocks::remove(work, clock, actor)?;
    }
    work.tx.delete_record(record)?;
    work.tx
        .log_general(&actor.doing(Text::verbatim(shown)).event(EventKind::RecordDeleted), None)?;
    Ok(count)
}
