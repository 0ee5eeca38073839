//! Changes that carry their own time, and so may belong before a record's latest version.

use crate::clock::{Duration, Timestamp};
use crate::model::{DatedChange, Fields, Merged};
use crate::store::{StoredRecord, View};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// The sender's clock may be this far ahead of ours.
const MOST_AHEAD: Duration = Duration::minutes(5);

/// Refuses a time that lies ahead, which is mostly one that was read in the wrong zone.
pub fn check_time(at: Timestamp, now: Timestamp) -> Result<Timestamp> {
    if at > now + MOST_AHEAD {
        let message = text!(
            "The time {at} lies ahead; it is now {now}. A change can only be reported after it has happened. Check its time zone.",
            "Die Zeit {at} liegt in der Zukunft; jetzt ist es {now}. Eine Änderung lässt sich erst melden, wenn sie geschehen ist. Prüfen Sie die Zeitzone."
        );
        return Err(Error::invalid(message).at("at"));
    }
    if at < Timestamp::MIN {
        let message = text!("The time {at} is before 1900.", "Die Zeit {at} liegt vor 1900.");
        return Err(Error::invalid(message).at("at"));
    }
    Ok(at)
}

/// Leaves out the changes from the part of the record's history that was pruned.
pub fn unpruned<'a>(record: &StoredRecord, changes: &'a [DatedChange]) -> &'a [DatedChange] {
    &changes[changes.partition_point(|change| Some(change.at) < record.pruned_until)..]
}

/// Works out the record's history with `changes`, which are in the order of their times. Returns
/// it with the number of the first version that it replaces.
pub fn merge(
    view: &View,
    record: &StoredRecord,
    changes: &[DatedChange],
    actor: &str,
) -> Result<(i64, Merged)> {
    let since = changes.first().map_or(Timestamp::MAX, |change| change.at);
    if let Some(until) = record.pruned_until.filter(|until| since < *until) {
        let key = excerpt(&record.key);
        let message = text!(
            "The history of \"{key}\" before {until} was pruned, so a change at {since} has no place in it.",
            "Der Verlauf von „{key}“ vor {until} wurde gelöscht; eine Änderung von {since} hat darin keinen Platz."
        );
        return Err(Error::conflict(message).at("at"));
    }
    let timeline = view.timeline(record, since)?;
    let first_version = timeline.first_version;
    let merged = timeline.merge(changes, actor)?;
    Ok((first_version + merged.kept, merged))
}

/// Gives the record's fields as they will be once its queued changes, dated or not, have had their turn.
pub fn fields_with_dated_queue(view: &View, record: &StoredRecord) -> Result<Fields> {
    let queue = view.queued_changes(&record.key, usize::MAX)?;
    if queue.is_empty() {
        return Ok(record.fields.clone());
    }
    if queue.iter().all(|change| change.dated.as_ref().is_ok_and(Vec::is_empty)) {
        return view.fields_with_queue(record);
    }
    let mut changes = Vec::new();
    for change in queue {
        // One that cannot be read will be dropped when its turn comes.
        changes.extend(change.dated.unwrap_or_default());
        let at = change.at.max(record.updated);
        let patches = change.patches.unwrap_or_default().into_iter();
        changes.extend(patches.map(|values| DatedChange { at, values, actor: None }));
    }
    changes.sort_by_key(|change| change.at);
    let (_, merged) = merge(view, record, unpruned(record, &changes), "")?;
    Ok(merged.fields)
}
