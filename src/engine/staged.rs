//! Applies the rows of an import, whether the importer does so or a process after it.

use serde::{Deserialize, Serialize};

use super::prepare::Draft;
use super::timers::completes_at_once;
use super::{By, Core, Work, refusable};
use crate::clock::{Duration, Timestamp};
use crate::model::{State, Timer, TimerId};
use crate::store::{Pace, TimerRow};
use crate::{Error, Result};

/// While no timer comes due, parts share a transaction for this long: fewer commits write the
/// index's pages fewer times.
const TURN: std::time::Duration = std::time::Duration::from_millis(100);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Imported {
    pub created: u64,
    pub updated: u64,
    /// Rows whose key was known with the same options.
    pub unchanged: u64,
    /// Changed rows whose timer had already ended, and was left alone.
    pub ended: u64,
    /// Of the created and updated, those in `error`: their script failed or their field is empty.
    pub failed: u64,
    /// Of the created and updated, those whose time had passed, and which completed at once.
    pub completed: u64,
}

impl Imported {
    pub(super) fn count(&mut self, timer: &Timer, is_update: bool, now: Timestamp) {
        *(if is_update { &mut self.updated } else { &mut self.created }) += 1;
        self.failed += u64::from(timer.state == State::Error);
        self.completed +=
            u64::from(timer.state == State::Finished || completes_at_once(timer, now));
    }
}

/// A draft at rest. Its changes are JSON, which a compact format could not read back.
#[derive(Serialize, Deserialize)]
pub struct Staged {
    pub row: TimerRow,
    pub changes: Option<String>,
    pub replaces: Option<TimerId>,
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub counts: Imported,
    /// Rows that another writer made impossible after they were checked, and the first one's reason.
    pub refused: Option<(u64, Error)>,
}

impl Core {
    /// Completes or drops the import of a process that died.
    pub fn finish_abandoned_import(&self, is_stopping: &dyn Fn() -> bool) -> Result<()> {
        if !self.store.read(|view| view.has_staged())? {
            return Ok(());
        }
        self.store.try_lock_imports()?.map_or(Ok(()), |_lock| self.clear_staged(is_stopping))
    }

    /// The caller holds the lock on imports.
    pub(super) fn clear_staged(&self, is_stopping: &dyn Fn() -> bool) -> Result<()> {
        let (has_staged, actor) =
            self.store.read(|view| Ok((view.has_staged()?, view.staged_by()?)))?;
        let by = actor.map(|actor| By { actor: actor.into(), reason: None });
        let mut has_more = has_staged;
        while has_more && !is_stopping() {
            has_more = match &by {
                Some(by) => self.apply_staged(by, &mut Progress::default())?,
                None => self.store.write(Pace::Bulk, |tx| tx.drop_staged(256))?,
            };
        }
        Ok(())
    }

    /// One transaction's worth. Tells whether more is left.
    pub(super) fn apply_staged(&self, by: &By, done: &mut Progress) -> Result<bool> {
        let (began, clock) = (std::time::Instant::now(), self.store.clock());
        let has_engine = self.store.engine().is_some();
        self.change(Pace::Bulk, |work| {
            while let Some(part) = work.tx.take_staged::<Vec<Staged>>()? {
                let mut drafts = Vec::with_capacity(part.len());
                for staged in part {
                    drafts.push(work.restore(staged)?);
                }
                work.apply_drafts(drafts, by, done)?;
                // The commit may take as long as the work so far.
                let committed = clock.now() + Duration::from_seconds(began.elapsed().as_secs_f64());
                let is_in_the_way = has_engine
                    && work.tx.next_due(work.tx.now)?.is_some_and(|due| due <= committed);
                if is_in_the_way || began.elapsed() > TURN {
                    break;
                }
            }
            work.tx.has_staged()
        })
    }
}

impl Work<'_, '_> {
    fn restore(&self, staged: Staged) -> Result<Draft> {
        let held = self.tx.unpack(staged.row)?;
        let changes = staged.changes.as_deref().map(serde_json::from_str).transpose();
        let changes = changes.map_err(Error::of_system)?.unwrap_or_default();
        Ok(Draft {
            fingerprint: held.fingerprint,
            timer: held.timer,
            changes,
            replaces: staged.replaces,
            bytes: 0,
        })
    }

    pub(super) fn apply_drafts(
        &mut self,
        mut drafts: Vec<Draft>,
        by: &By,
        done: &mut Progress,
    ) -> Result<()> {
        let mut refuse = |error| done.refused.get_or_insert((0, error)).0 += 1;
        let updates: Vec<Draft> = drafts.extract_if(.., |draft| draft.replaces.is_some()).collect();
        for draft in updates {
            match refusable(self.replace(draft, by))? {
                Ok(Some(timer)) => done.counts.count(&timer, true, self.tx.now),
                Ok(None) => done.counts.ended += 1,
                Err(error) => refuse(error),
            }
        }
        for created in self.create(drafts, by)? {
            match created {
                Ok(created) if created.is_new => {
                    done.counts.count(&created.timer, false, self.tx.now)
                }
                Ok(_) => done.counts.unchanged += 1,
                Err(error) => refuse(error),
            }
        }
        Ok(())
    }
}
