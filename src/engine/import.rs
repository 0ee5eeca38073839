//! All or none, without holding the store for long.
//!
//! Rows are checked first and staged in the store, a part at a time. One small commit then accepts
//! them all, and they are applied in short transactions between which timers fire. If the importer
//! dies before that commit the parts are dropped; if after, the next process applies the rest.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::prepare::{Draft, Preparer, key_conflict, live_run, take_branch};
use super::staged::{ImportProgress, Imported, apply_drafts};
use super::{Actor, Core, records, timers};
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::due::Resolution;
use crate::model::{Catalog, Fields, RunId, Setup, Source, State, Timer, TimerRequest, TimerSpec};
use crate::store::{
    CommitMode, KeyOwner, Lock, SeenKeys, Snapshot, StoredTimer, timer_fingerprint,
};
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

/// Rows are staged this many to a commit; an import with fewer is applied at once.
const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: usize = 4 << 20;
/// A part takes about a millisecond to apply, and stays in the processor's cache.
const PART_ROWS: usize = 256;
/// The disk space that applying takes, in the store and its log, for each staged byte. An import
/// that filled the disk would stop timers from firing.
const GROWTH: u64 = 6;

/// How an import treats its rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct ImportOptions {
    /// A changed row with a known key moves its timer, and is no conflict.
    pub update: bool,
    /// The rows are checked and counted, and nothing is stored.
    pub dry_run: bool,
}

/// The rows so far whose due time has passed, and which would fire as soon as they are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AlreadyDue {
    pub rows: u64,
    /// Those of them that would deliver an action, and did not ask for that with a duration of zero.
    pub with_actions: u64,
}

/// What a row writes to its record beyond its request. No fingerprint covers this, as it depends on
/// the file's other rows, and a row that is the same must stay unchanged.
#[derive(Clone, Debug, Default)]
pub struct Amendments {
    /// By path. These replace the request's values.
    pub values: Fields,
    /// The paths that the row removes if it updates a timer.
    pub emptied: Vec<String>,
}

impl Amendments {
    fn apply<'a>(&self, request: &'a TimerRequest, is_update: bool) -> Cow<'a, TimerRequest> {
        let mut request = Cow::Borrowed(request);
        for (path, value) in &self.values.0 {
            request.to_mut().set.0.insert(path.clone(), value.clone());
        }
        for path in &self.emptied {
            if is_update && request.set.get(path).is_none() {
                request.to_mut().set.0.entry(path).or_insert(serde_json::Value::Null);
            }
        }
        request
    }
}

/// An import under way. Dropping it stores nothing.
#[derive(Debug)]
pub struct Import {
    core: Arc<Core>,
    catalog: Arc<Catalog>,
    actor: Actor,
    options: ImportOptions,
    needs_zones: bool,
    /// Every row without a start of its own starts here.
    began: Timestamp,
    snapshot: Snapshot,
    seen: Option<SeenKeys>,
    attached: HashMap<RunId, usize>,
    batch: Vec<Draft>,
    batch_bytes: usize,
    staged_bytes: u64,
    /// Held from the first staged part on.
    lock: Option<Lock>,
    has_bad_rows: bool,
    already_due: AlreadyDue,
    progress: ImportProgress,
}

impl Import {
    pub(crate) fn begin(
        core: Arc<Core>,
        options: ImportOptions,
        needs_zones: bool,
        actor: Actor,
    ) -> Result<Self> {
        Ok(Self {
            catalog: core.configs.for_reading(),
            began: core.store.clock().now(),
            snapshot: Snapshot::new(core.store.clone())?,
            core,
            actor,
            options,
            needs_zones,
            seen: None,
            attached: HashMap::new(),
            batch: Vec::new(),
            batch_bytes: 0,
            staged_bytes: 0,
            lock: None,
            has_bad_rows: false,
            already_due: AlreadyDue::default(),
            progress: ImportProgress::default(),
        })
    }

    /// An error of kind `Unavailable` ends the import. Any other is about this row: go on to
    /// find the other bad rows, but `commit` will then refuse.
    pub fn push(&mut self, request: &TimerRequest) -> Result<()> {
        self.push_amended(request, &Amendments::default()).map(drop)
    }

    /// Gives the state that the row's timer will have, or None if the row is unchanged.
    pub fn push_amended(
        &mut self,
        request: &TimerRequest,
        amendments: &Amendments,
    ) -> Result<Option<State>> {
        let pushed = self.check_and_keep(request, amendments);
        self.has_bad_rows |= pushed.is_err();
        pushed
    }

    fn check_and_keep(
        &mut self,
        request: &TimerRequest,
        amendments: &Amendments,
    ) -> Result<Option<State>> {
        let Some(draft) = self.check(request, amendments)? else { return Ok(None) };
        let state = draft.timer.state;
        self.keep(draft, request)?;
        Ok(Some(state))
    }

    pub fn has_live_timer(&self, key: &str) -> Result<bool> {
        self.snapshot.read(|view| {
            let Some(known) = view.key_use(KeyOwner::Timer, key)? else { return Ok(false) };
            Ok(view.find_timer(known.id)?.is_some_and(|timer| !timer.state.has_ended()))
        })
    }

    pub fn already_due(&self) -> AlreadyDue {
        self.already_due
    }

    /// Checks a row and drafts its timer. Returns None if the row leaves nothing to do.
    fn check(&mut self, request: &TimerRequest, amendments: &Amendments) -> Result<Option<Draft>> {
        let spec = request.spec()?;
        let fingerprint = timer_fingerprint(request, &spec);
        let mut old = None;
        if let (Some(key), Some(fingerprint)) = (&request.key, fingerprint) {
            let seen = match &mut self.seen {
                Some(seen) => seen,
                none => none.insert(SeenKeys::new()?),
            };
            let earlier = seen.insert(key, fingerprint)?;
            if earlier.is_some_and(|earlier| earlier != fingerprint) {
                let message = text!(
                    "An earlier row has the key \"{}\" with other options.",
                    "Eine frühere Zeile hat den Schlüssel „{}“ mit anderen Optionen.",
                    excerpt(key)
                );
                return Err(Error::conflict(message).at("key"));
            }
            let known = self.snapshot.read(|view| view.key_use(KeyOwner::Timer, key))?;
            if earlier.is_some()
                || known.is_some_and(|known| known.fingerprint == Some(fingerprint))
            {
                self.progress.counts.unchanged += 1;
                return Ok(None);
            }
            if let Some(known) = known {
                old = self
                    .snapshot
                    .read(|view| view.find_timer(known.id))?
                    .map(StoredTimer::into_timer);
                if !self.options.update || old.as_ref().is_some_and(|old| old.run != request.run) {
                    return Err(key_conflict(KeyOwner::Timer, key, known));
                }
                if old.as_ref().is_none_or(|old| old.state.has_ended()) {
                    let request = &*amendments.apply(request, true);
                    let timer = self.ended_timer(request, spec, old)?;
                    return Ok(Some(Draft {
                        timer,
                        changes: request.set.clone(),
                        fingerprint: Some(fingerprint),
                        replaces: Some(known.id),
                    }));
                }
            }
        }
        if let Some(run) = request.run
            && old.is_none()
        {
            let run =
                self.snapshot.read(|view| live_run(&view, run)).map_err(|error| error.at("run"))?;
            take_branch(&run, &mut self.attached)?;
        }
        let preparer = Preparer {
            core: &self.core,
            catalog: &self.catalog,
            now: self.began,
            needs_zones: self.needs_zones,
            import: Some(&self.snapshot),
        };
        let request = &*amendments.apply(request, old.is_some());
        preparer.draft(request, spec, fingerprint, old.as_ref()).map(Some)
    }

    /// Makes a placeholder for a row whose timer has ended. Only the row's record is then written.
    fn ended_timer(
        &self,
        request: &TimerRequest,
        spec: TimerSpec,
        old: Option<Timer>,
    ) -> Result<Box<Timer>> {
        let setup = Arc::new(Setup::new(None, Zone::GMT, None));
        let calculation = Err(Error::invalid(Text::default()).into());
        let resolution = Resolution { start: self.began, setup, calculation };
        let mut timer = timers::executing(String::new(), spec, &resolution, self.began);
        timer.state = State::Finished;
        timer.key.clone_from(&request.key);
        timer.record = request.record.clone().or(old.and_then(|old| old.record));
        let mut fields = match &timer.record {
            Some(key) => {
                self.snapshot.read(|view| view.fields_with_queue(&records::open(&view, key)?))?
            }
            None => Fields::default(),
        };
        fields.apply(&request.set)?;
        fields.to_checked_json("set")?;
        Ok(timer)
    }

    fn keep(&mut self, draft: Draft, request: &TimerRequest) -> Result<()> {
        if draft.timer.due.is_some_and(|due| due <= self.began) {
            self.already_due.rows += 1;
            let spec = &draft.timer.spec;
            // A duration of zero from now asks for the action at once.
            let is_asked_for =
                matches!(spec.source, Source::Duration(_)) && draft.timer.started == self.began;
            let has_effect =
                spec.action.is_some() || spec.series().is_some_and(|it| it.workflow.is_some());
            self.already_due.with_actions += u64::from(has_effect && !is_asked_for);
        }
        if self.options.dry_run || self.has_bad_rows {
            let counts = &mut self.progress.counts;
            if draft.timer.state.has_ended() {
                counts.ended += 1;
            } else {
                counts.count(&draft.timer, draft.replaces.is_some(), self.began);
            }
            return Ok(());
        }
        self.batch_bytes +=
            draft.changes.rough_size() + request.script.as_ref().map_or(0, String::len);
        self.batch.push(draft);
        if self.batch.len() >= BATCH_ROWS || self.batch_bytes >= BATCH_BYTES {
            self.stage(false)
        } else {
            Ok(())
        }
    }

    fn stage(&mut self, is_last: bool) -> Result<()> {
        if self.lock.is_none() {
            let lock = self.core.store.lock_imports()?;
            self.core.clear_staged(&|| false)?;
            self.lock = Some(lock);
        }
        self.batch_bytes = 0;
        let store = &self.core.store;
        store.write(CommitMode::Alone, |tx| {
            let mut drafts = self.batch.drain(..).peekable();
            while drafts.peek().is_some() {
                self.staged_bytes += tx.stage(drafts.by_ref().take(PART_ROWS))?;
            }
            store.check_room(self.staged_bytes.saturating_mul(GROWTH))?;
            if is_last { tx.accept_staged(&self.actor.name) } else { Ok(()) }
        })
    }

    /// Stores all rows, or none if one was bad. `progress` hears how many are stored so far.
    pub fn commit(mut self, mut progress: impl FnMut(u64)) -> Result<Imported> {
        if self.has_bad_rows {
            return Err(Error::invalid(text!(
                "Nothing was imported, because of the bad rows.",
                "Wegen fehlerhafter Zeilen wurde nichts importiert."
            )));
        }
        if self.lock.is_none() {
            let mut done = self.progress.clone();
            if !self.batch.is_empty() {
                let (applied, tasks) = self.core.commit(CommitMode::Alone, |work| {
                    let mut done = self.progress.clone();
                    apply_drafts(work, self.batch.clone(), &self.actor, &mut done)?;
                    match done.refused {
                        Some((_, error)) => Err(error),
                        None => Ok(done),
                    }
                })?;
                self.core.await_tasks(tasks);
                done = applied;
            }
            progress(done.counts.created + done.counts.updated);
            return Ok(done.counts);
        }
        self.stage(true)?;
        let core = self.core.clone();
        let actor = self.actor.clone();
        let mut done = self.progress.clone();
        // The rows are accepted now. With the lock taken out, dropping the import leaves them staged.
        let _lock = self.lock.take();
        drop(self);
        let accepted = || {
            text!(
                "The import is accepted but not all applied; the rest follows as soon as the store can be written.",
                "Der Import ist angenommen, aber nicht ganz ausgeführt; der Rest folgt, sobald der Speicher beschreibbar ist."
            )
        };
        let mut has_more = true;
        let mut unfinished = Vec::new();
        while has_more {
            let tasks;
            (has_more, tasks) =
                core.apply_staged(&actor, &mut done).map_err(|error| error.within(accepted()))?;
            unfinished.extend(tasks);
            progress(done.counts.created + done.counts.updated);
        }
        core.await_tasks(unfinished);
        match done.refused {
            None => Ok(done.counts),
            Some((rows, error)) => Err(error.within(text!(
                "All rows but {rows} were imported; another writer got in the way of those.",
                "Bis auf {rows} wurden alle Zeilen importiert; diesen kam ein anderer Prozess zuvor."
            ))),
        }
    }
}

impl Drop for Import {
    fn drop(&mut self) {
        if self.lock.is_some() {
            // What cannot be dropped now is dropped by the next process.
            let _ = self.core.clear_staged(&|| false);
        }
    }
}
