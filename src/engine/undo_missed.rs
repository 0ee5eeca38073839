//! The changes to a record that its timers and runs missed between an act and its undo.

use super::{changes, recount, resolve, timers};
use crate::clock::Timestamp;
use crate::due::Inputs;
use crate::model::{Catalog, Entry, FieldChange, Fields, Run, Timer};
use crate::store::{StoredRecord, View};
use crate::text::excerpt;
use crate::{Error, Result, text};

#[derive(Default)]
pub struct Missed {
    /// Oldest first.
    versions: Vec<Entry>,
    /// The present, if versions were added that are dated before the act. Any field may then differ.
    late_at: Option<Timestamp>,
}

impl Missed {
    /// Reads what followed the version `seen`, which was the latest at the time `acted`. It fails if
    /// the record was deleted since.
    pub fn read(
        view: &View,
        record: &StoredRecord,
        seen: i64,
        acted: Timestamp,
        now: Timestamp,
    ) -> Result<Self> {
        if record.version < seen {
            return Err(deleted(&record.key));
        }
        if record.version == seen && record.updated <= acted {
            return Ok(Self::default());
        }
        let timeline = view.timeline(record, acted)?;
        let is_made_since =
            timeline.first_version == 1 && timeline.entries.first().is_some_and(|it| it.at > acted);
        if seen > 0 && is_made_since {
            return Err(deleted(&record.key));
        }
        let numbered = (timeline.first_version..).zip(timeline.entries);
        let versions: Vec<_> =
            numbered.filter(|(number, _)| *number > seen).map(|(_, entry)| entry).collect();
        let has_late = timeline.first_version > seen + 1;
        Ok(Self { versions, late_at: has_late.then_some(now) })
    }

    /// Tells when one of the fields last changed, if any has.
    fn last_change<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Option<Timestamp> {
        let paths: Vec<_> = paths.collect();
        if paths.is_empty() {
            return None;
        }
        let touches = |change: &FieldChange| paths.iter().any(|path| change.touches(path));
        let last = self.versions.iter().rfind(|version| version.changes.iter().any(touches));
        self.late_at.or(last.map(|version| version.at))
    }

    /// Gives the versions as one change, which leads to `fields`.
    fn as_one_change(&self, fields: &Fields) -> Vec<FieldChange> {
        let mut before = fields.clone();
        for version in self.versions.iter().rev() {
            before.undo(&version.changes);
        }
        before.changes_to(fields)
    }

    /// Has a timer follow its fields to the values that they have now.
    pub fn show_to_timer(
        &self,
        timer: &mut Timer,
        catalog: &Catalog,
        fields: &Fields,
        run: Option<&Run>,
    ) {
        let reads_fields = timer.spec.fields().next().is_some();
        // The latest version stands in, since a late one may hide among those of the act's instant.
        let latest = self.versions.last().filter(|_| reads_fields).map(|version| version.at);
        let Some(at) = self.last_change(timer.spec.fields()).or(latest) else { return };
        if timer.details.rescheduled.is_some() {
            return;
        }
        if timer.due.is_none() {
            let inputs = Inputs::new(catalog, fields, run);
            recount::carry_time_used_in_error(timer, inputs, &self.as_one_change(fields), at);
            let resolution = resolve::with_pinned(timer, catalog, fields, run);
            recount::note_new_reading(timer, &resolution, at);
            return;
        }
        if !timer.spec.follow {
            return;
        }
        let mut resolution = resolve::with_pinned(timer, catalog, fields, run);
        if let Some(moved) = self.last_change(timer.spec.calendar_fields())
            && !resolution.setup.counts_like(&timer.setup)
        {
            recount::carry_time_used(timer, moved);
            resolution = resolve::with_pinned(timer, catalog, fields, run);
        }
        let before = (timer.state, timer.due);
        recount::note_new_reading(timer, &resolution, at);
        timer.state = timers::apply_resolution(timer, resolution, at);
        if (timer.state, timer.due) != before {
            timer.since = at;
        }
    }

    /// Has a run check its conditions, as of the last change that concerns it. Tells whether it will.
    /// A run that stayed live has noted already what its later steps must know.
    pub fn show_to_run(&self, run: &mut Run, had_ended: bool) -> bool {
        let Some(at) = self.last_change(run.watched.paths()) else {
            // A late version may hide among those of the act's instant.
            if !self.versions.is_empty() {
                run.ask_for_check();
            }
            return false;
        };
        if had_ended {
            for version in &self.versions {
                changes::note_for_later_steps(run, &version.changes, version.at);
            }
        }
        run.wake_at(at.max(run.clock));
        run.ask_for_check();
        run.needs_check
    }
}

fn deleted(key: &str) -> Error {
    let key = excerpt(key);
    Error::conflict(text!(
        "Its record \"{key}\" was deleted since.",
        "Sein Datensatz „{key}“ wurde inzwischen gelöscht."
    ))
}
