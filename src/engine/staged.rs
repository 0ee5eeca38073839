//! Applies the rows of an import, whether the importer does so or a process after it.

use serde::Serialize;

use super::create::create_each;
use super::prepare::Draft;
use super::replace::replace;
use super::{Actor, Core, Work};
use crate::clock::{Duration, Timestamp};
use crate::model::{State, Timer};
use crate::store::{CommitMode, Task};
use crate::{Error, Result};

/// While no timer comes due, parts share a transaction for this long: fewer commits write the
/// index's pages fewer times.
const TIME_LIMIT: std::time::Duration = std::time::Duration::from_millis(100);

/// What an import did with its rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Imported {
    pub created: u64,
    pub updated: u64,
    /// Rows whose key was known with the same options.
    pub unchanged: u64,
    /// Changed rows whose timer had already ended. Only their records were written.
    pub ended: u64,
    /// Of the created and updated, those in `error`: their script failed or their field is empty.
    pub failed: u64,
    /// Of the created and updated, those whose time had passed, and which completed at once.
    pub completed: u64,
}

impl Imported {
    pub(super) fn count(&mut self, timer: &Timer, is_update: bool, now: Timestamp) {
        if is_update {
            self.updated += 1;
        } else {
            self.created += 1;
        }
        self.failed += u64::from(timer.state == State::Error);
        let is_at_once = timer.completes_at_once() && timer.started <= now;
        self.completed += u64::from(timer.state == State::Finished || is_at_once);
    }
}

#[derive(Clone, Debug, Default)]
pub struct ImportProgress {
    pub counts: Imported,
    /// Rows that another writer made impossible after they were checked, and the first one's reason.
    pub refused: Option<(u64, Error)>,
}

impl ImportProgress {
    fn refuse(&mut self, error: Error) {
        let (rows, _) = self.refused.get_or_insert((0, error));
        *rows += 1;
    }
}

impl Core {
    /// Completes or drops the import of a process that died.
    pub fn finish_abandoned_import(&self, is_stopping: &dyn Fn() -> bool) -> Result<()> {
        if !self.store.read(|view| view.has_staged())? {
            return Ok(());
        }
        // Whoever holds the lock is alive, and finishes the import itself.
        let Some(_lock) = self.store.try_lock_imports()? else { return Ok(()) };
        self.clear_staged(is_stopping)
    }

    /// Applies what is staged if it was accepted, and else drops it. The caller holds the lock on imports.
    pub(super) fn clear_staged(&self, is_stopping: &dyn Fn() -> bool) -> Result<()> {
        let (mut has_more, importer) =
            self.store.read(|view| Ok((view.has_staged()?, view.staged_by()?)))?;
        let importer = importer.map(Actor::named);
        let mut done = ImportProgress::default();
        while has_more && !is_stopping() {
            has_more = match &importer {
                Some(actor) => self.apply_staged(actor, &mut done)?.0,
                None => self.store.write(CommitMode::Bulk, |tx| tx.drop_staged(256))?,
            };
        }
        if let Some((rows, error)) = done.refused {
            tracing::error!(rows, %error, "rows of an interrupted import were left out");
        }
        Ok(())
    }

    /// Applies as many parts as fit into one transaction. Tells whether more are left, and which
    /// tasks it left unfinished.
    pub(super) fn apply_staged(
        &self,
        actor: &Actor,
        done: &mut ImportProgress,
    ) -> Result<(bool, Vec<Task>)> {
        let clock = self.store.clock();
        let has_engine = self.store.engine().is_some();
        let ((has_more, progress), tasks) = self.commit(CommitMode::Bulk, |work| {
            let mut progress = done.clone();
            while work.tx.has_staged()? {
                match work.part(|work| work.tx.take_staged())? {
                    Ok(drafts) => apply_drafts(work, drafts, actor, &mut progress)?,
                    Err(error) => {
                        progress.refuse(error);
                        work.tx.drop_staged(1)?;
                    }
                }
                // The commit may take as long as the work so far.
                let spent = work.began.elapsed();
                let committed = clock.now() + Duration::from_seconds(spent.as_secs_f64());
                let is_in_the_way =
                    has_engine && work.tx.first_due()?.is_some_and(|due| due <= committed);
                if is_in_the_way || spent > TIME_LIMIT {
                    break;
                }
            }
            Ok((work.tx.has_staged()?, progress))
        })?;
        *done = progress;
        Ok((has_more, tasks))
    }
}

/// A row that fails is counted in `done`, and the others are applied.
pub fn apply_drafts(
    work: &mut Work,
    mut drafts: Vec<Draft>,
    actor: &Actor,
    done: &mut ImportProgress,
) -> Result<()> {
    let updates: Vec<Draft> = drafts.extract_if(.., |draft| draft.replaces.is_some()).collect();
    for draft in updates {
        match work.part(|work| replace(work, draft, actor))? {
            Ok(Some(timer)) => done.counts.count(&timer, true, work.tx.now),
            Ok(None) => done.counts.ended += 1,
            Err(error) => done.refuse(error),
        }
    }
    for created in create_each(work, drafts, actor)? {
        match created {
            Ok(created) if created.is_new => done.counts.count(&created.timer, false, work.tx.now),
            Ok(_) => done.counts.unchanged += 1,
            Err(error) => done.refuse(error),
        }
    }
    Ok(())
}
