//! What a change to a record does to the timers and runs that read it.

use super::pauses::note_new_reading;
use super::prepare::check_name;
use super::timers::adopt;
use super::{By, Work};
use crate::clock::Timestamp;
use crate::model::{
    BranchStatus, EventKind, FieldChange, Fields, Run, SYSTEM, TimerId, TimerSpec, UNNAMED,
    value_text,
};
use crate::store::View;
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

/// Changes that one event spells out.
const TOLD: usize = 5;

/// The record's fields; None if the key is free for a new record.
pub fn current(view: &View, key: &str) -> Result<Option<Fields>> {
    check_name("record", key)?;
    match view.record(key)? {
        None if key.starts_with(UNNAMED) => {
            let message = text!(
                "There is no record \"{}\", and a new key must not start with {UNNAMED}.",
                "Es gibt keinen Datensatz „{}“, und ein neuer Schlüssel darf nicht mit {UNNAMED} beginnen.",
                excerpt(key)
            );
            Err(Error::invalid(message).at("record"))
        }
        record => Ok(record.map(|record| record.fields)),
    }
}

/// Whether a change reaches `path`: at it, inside it, or by replacing what held it.
fn touches(changes: &[FieldChange], path: &str) -> bool {
    let holds = |outer: &str, inner: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    changes.iter().any(|change| holds(&change.path, path) || holds(path, &change.path))
}

fn account(key: &str, changes: &[FieldChange]) -> Text {
    let shown = |value| {
        Some(excerpt(&value_text(value)))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| "-".to_owned())
    };
    let told = changes
        .iter()
        .take(TOLD)
        .map(|it| format!("{} {} → {}", excerpt(&it.path), shown(&it.old), shown(&it.new)));
    let more = if changes.len() > TOLD { ", …" } else { "" };
    Text::verbatim(format!("{}: {}{more}", excerpt(key), told.collect::<Vec<_>>().join(", ")))
}

/// Has a run's conditions checked again, if it has any.
pub fn ask_for_check(run: &mut Run, now: Timestamp) {
    let waits = run.place.branches.iter().any(|branch| branch.status == BranchStatus::Condition);
    run.place.unchecked |= waits || run.workflow.has_guards();
    run.place.changed = Some(now);
}

/// What has become of one record.
pub struct Changed {
    is_new: bool,
    fields: Vec<FieldChange>,
}

impl Work<'_, '_> {
    /// Refuses before it writes anything. `in_hand` is a run that the caller holds and will save.
    pub fn change_record(
        &mut self,
        key: &str,
        changes: &Fields,
        in_hand: Option<&mut Run>,
        by: &By,
    ) -> Result<()> {
        self.write_record(key, changes)?;
        self.announce_records(in_hand, by)
    }

    /// For many changes in a row, which [`Work::announce_records`] then makes known as one.
    pub(super) fn write_record(&mut self, key: &str, changes: &Fields) -> Result<()> {
        let before = current(self.tx, key)?;
        let is_new = before.is_none();
        let mut fields = before.unwrap_or_default();
        let changes = fields.apply(changes)?;
        if is_new || !changes.is_empty() {
            self.tx.save_record(key, &fields)?;
        }
        if !changes.is_empty() {
            let changed = self
                .unannounced
                .entry(key.to_owned())
                .or_insert(Changed { is_new, fields: Vec::new() });
            changed.fields.extend(changes);
        }
        Ok(())
    }

    pub(super) fn announce_records(
        &mut self,
        mut in_hand: Option<&mut Run>,
        by: &By,
    ) -> Result<()> {
        while let Some((key, changed)) = self.unannounced.pop_first() {
            self.changed_records = true;
            self.announce(&key, &changed, in_hand.as_deref_mut(), by)?;
        }
        Ok(())
    }

    fn announce(
        &mut self,
        key: &str,
        changed: &Changed,
        mut in_hand: Option<&mut Run>,
        by: &By,
    ) -> Result<()> {
        let changes = &changed.fields;
        let is_concerned = |spec: &TimerSpec| spec.fields().any(|path| touches(changes, path));
        let (timers, runs) =
            (self.tx.live_timers_reading(key, is_concerned)?, self.tx.live_runs_reading(key)?);
        let is_unread = timers.is_empty() && runs.is_empty();
        if is_unread && changed.is_new {
            return Ok(());
        }
        let by = by.because(account(key, changes));
        let note = by.note(EventKind::RecordChanged);
        if is_unread {
            self.tx.log_general(&note, None)?;
        }
        for id in runs {
            self.tx.log_general(&note, Some(id))?;
            if let Some(run) = in_hand.as_deref_mut().filter(|run| run.id == id) {
                self.tell_run(run, changes, &by);
            } else {
                let mut run = self.tx.run(id)?;
                self.tell_run(&mut run, changes, &by);
                self.tx.save_run(&mut run)?;
            }
        }
        timers.into_iter().try_for_each(|id| self.tell_timer(id, changes, &by))
    }

    fn tell_run(&self, run: &mut Run, changes: &[FieldChange], by: &By) {
        ask_for_check(run, self.tx.now);
        if *by.actor != *SYSTEM {
            run.place.spins = 0;
        }
        let from_start = run
            .workflow
            .steps
            .iter()
            .filter_map(|step| step.kind.timer())
            .filter(|spec| spec.from_run);
        for path in
            from_start.filter_map(|spec| spec.source_field()).filter(|path| touches(changes, path))
        {
            run.place.field_changes.insert(path.to_owned(), self.tx.now);
        }
    }

    fn tell_timer(&mut self, id: TimerId, changes: &[FieldChange], by: &By) -> Result<()> {
        let mut timer = self.tx.timer(id)?;
        let last_event = timer.last_event;
        if timer.extras.rescheduled.is_none()
            && timer.spec.fields().any(|path| touches(changes, path))
        {
            let resolution = self.reread(&timer)?;
            if timer.due.is_none() {
                // It reads the field again when it is retried, but a new date counts from now.
                note_new_reading(&mut timer, &resolution, self.tx.now);
            } else if timer.spec.follow {
                self.retime(&mut timer, by, |timer, now| {
                    note_new_reading(timer, &resolution, now);
                    adopt(timer, resolution, now)
                })?;
            }
        }
        if timer.last_event == last_event {
            self.tx.log(&by.note(EventKind::RecordChanged), &mut timer)?;
            self.tx.save_timer(&mut timer)?;
        }
        Ok(())
    }
}
