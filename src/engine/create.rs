//! Stores new timers, many at a time.

use std::collections::{BTreeMap, HashMap};

use super::catch_up::{catch_up, work_on_task};
use super::changes::unnamed_record;
use super::prepare::{Draft, key_conflict, live_run, take_branch};
use super::records::Update;
use super::{Actor, Work, records, resolve, timers};
use crate::due;
use crate::model::{Branch, BranchStatus, Fields, PauseReason, RunId, State, Timer, TimerId};
use crate::store::{KeyOwner, KeyUse, StoredRecord, StoredTimer, Task, View};
use crate::{ErrorKind, Result, text};

/// The result of a request to create a timer.
#[derive(Clone, Debug)]
pub struct Created {
    /// The timer, which is in `error` if its script failed or its field is empty.
    pub timer: Timer,
    /// It is false if an earlier request with the same key created the timer.
    pub is_new: bool,
}

/// What the drafts so far have claimed.
#[derive(Default)]
struct Batch {
    keys: HashMap<String, KeyUse>,
    attached: HashMap<RunId, usize>,
    records: BTreeMap<String, SharedRecord>,
}

/// A record that drafts name. All that they write to it becomes one version.
struct SharedRecord {
    record: StoredRecord,
    patches: Vec<Fields>,
    /// Its fields as they will be with its queued changes and these patches.
    fields: Fields,
    /// The last change that is queued for it.
    read_ahead: Option<i64>,
    /// Something may follow at once from its new timers.
    needs_catch_up: bool,
}

/// Stores the drafts, with one result for each. A refused draft leaves nothing behind.
pub fn create_each(
    work: &mut Work,
    drafts: Vec<Draft>,
    actor: &Actor,
) -> Result<Vec<Result<Created>>> {
    if !work.has_savepoints() {
        let count = drafts.len();
        let created = work.part(|work| create(work, drafts, actor))?;
        return Ok(created.unwrap_or_else(|error| vec![Err(error); count]));
    }
    // Something has failed halfway before, and must not take the others along.
    let mut results = Vec::with_capacity(drafts.len());
    for draft in drafts {
        let created = work.part(|work| create(work, vec![draft], actor))?;
        results.extend(created.unwrap_or_else(|error| vec![Err(error)]));
    }
    Ok(results)
}

fn create(work: &mut Work, drafts: Vec<Draft>, actor: &Actor) -> Result<Vec<Result<Created>>> {
    // A run may have ended by a timer that is overdue.
    for draft in drafts.iter().filter(|draft| draft.timer.run.is_some()) {
        work_on_task(work, &Task::of(&draft.timer), work.tx.now)?;
    }
    let mut batch = Batch::default();
    let mut new = Vec::with_capacity(drafts.len());
    // For each draft: None if it is new, or else the timer that has its key.
    let mut admissions = Vec::with_capacity(drafts.len());
    for mut draft in drafts {
        let admission = batch.admit(work.tx, &draft);
        match &admission {
            Ok(None) => {
                draft.timer.id = work.tx.new_timer_id()?;
                batch.claim_key(&draft);
                new.push(draft);
            }
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error.clone()),
            Ok(Some(_)) | Err(_) => {}
        }
        admissions.push(admission);
    }
    for shared in batch.records.values_mut() {
        shared.write(work, actor)?;
    }
    let mut stored = insert(work, new, &mut batch.records, actor)?.into_iter();
    let mut results = Vec::with_capacity(admissions.len());
    for admission in admissions {
        match admission {
            Ok(None) => {
                results.extend(stored.next().map(|timer| Ok(Created { timer, is_new: true })));
            }
            Ok(Some(id)) => {
                results.push(Ok(Created { timer: work.tx.timer(id)?.into_timer(), is_new: false }));
            }
            Err(refusal) => results.push(Err(refusal)),
        }
    }
    Ok(results)
}

impl Batch {
    /// Checks what may have changed since the draft was made. Returns the timer that has its key.
    fn admit(&mut self, view: &View, draft: &Draft) -> Result<Option<TimerId>> {
        let timer = &draft.timer;
        if let Some(key) = &timer.key {
            match view.key_use(KeyOwner::Timer, key)?.or(self.keys.get(key).copied()) {
                Some(known) if known.fingerprint == draft.fingerprint && !known.is_pruned => {
                    return Ok(Some(known.id));
                }
                Some(known) => return Err(key_conflict(KeyOwner::Timer, key, known)),
                None => {}
            }
        }
        if let Some(run) = timer.run {
            take_branch(&live_run(view, run)?, &mut self.attached)?;
        }
        let Some(key) = &timer.record else { return Ok(None) };
        if !self.records.contains_key(key) {
            self.records.insert(key.clone(), SharedRecord::open(view, key)?);
        }
        if let Some(shared) = self.records.get_mut(key)
            && !draft.changes.is_empty()
        {
            let fields = shared.fields.with(std::slice::from_ref(&draft.changes))?;
            fields.to_checked_json("set")?;
            shared.fields = fields;
            shared.patches.push(draft.changes.clone());
        }
        Ok(None)
    }

    fn claim_key(&mut self, draft: &Draft) {
        if let Some(key) = &draft.timer.key {
            let claim =
                KeyUse { id: draft.timer.id, fingerprint: draft.fingerprint, is_pruned: false };
            self.keys.insert(key.clone(), claim);
        }
    }
}

impl SharedRecord {
    fn open(view: &View, key: &str) -> Result<Self> {
        let record = records::open(view, key)?;
        let fields = view.fields_with_queue(&record)?;
        Ok(Self { record, patches: Vec::new(), fields, read_ahead: None, needs_catch_up: false })
    }

    fn write(&mut self, work: &mut Work, actor: &Actor) -> Result<()> {
        if !self.patches.is_empty() {
            records::change(work, &mut self.record, Update::Now(&self.patches), actor, None)?
                .pass_on(work, &mut self.record)?;
            self.fields = work.tx.fields_with_queue(&self.record)?;
            self.needs_catch_up = true;
        }
        self.read_ahead = work.tx.last_queued_change(&self.record.key)?;
        Ok(())
    }

    /// Computes a new timer again, because the record may have changed since the draft read it.
    fn read_for(&mut self, work: &Work, timer: &mut Timer) -> Result<()> {
        self.record.watch(timer.spec.fields());
        timer.details.read_ahead = self.read_ahead;
        // Reading it again cannot mend a timer whose script failed: there is no answer to reuse.
        let lacks_answer =
            due::needs_script(&timer.spec, &timer.setup) && timer.calculation.is_none();
        let follows = timer.spec.follow || timer.state == State::Error;
        if timer.spec.reads_record() && follows && !lacks_answer {
            let run = timer.run.map(|run| work.tx.run(run)).transpose()?;
            let resolution = resolve::with_pinned(timer, work.catalog, &self.fields, run.as_ref());
            timer.state = timers::apply_resolution(timer, resolution, work.tx.now);
        }
        self.needs_catch_up |= timer.completes_at_once();
        Ok(())
    }
}

fn insert(
    work: &mut Work,
    mut drafts: Vec<Draft>,
    shared: &mut BTreeMap<String, SharedRecord>,
    actor: &Actor,
) -> Result<Vec<Timer>> {
    let now = work.tx.now;
    let created = actor.transition(None, State::Executing);
    for Draft { timer, changes, .. } in &mut drafts {
        if let Some(record) = timer.record.as_ref().and_then(|key| shared.get_mut(key)) {
            record.read_for(work, timer)?;
        } else if !changes.is_empty() || timer.spec.reads_record() {
            // One that lacks its field gets a record too, so that an operator can supply the value.
            let mut record = unnamed_record(work, &timer.id.to_string(), changes, actor)?;
            record.watch(timer.spec.fields());
            work.tx.save_record(&mut record)?;
            timer.record = Some(record.key);
        }
        timer.since = now;
        work.tx.log(&created, timer)?;
    }
    let mut stored: Vec<_> =
        drafts.into_iter().map(|draft| StoredTimer::new(draft.timer, draft.fingerprint)).collect();
    timers::insert_all(work.tx, &mut stored)?;
    // Every attached timer has its branch before any of them can end the run.
    for timer in &mut stored {
        attach(work, timer)?;
    }
    for SharedRecord { record, needs_catch_up, .. } in shared.values_mut() {
        if *needs_catch_up {
            catch_up(work, record, now)?;
        }
        work.tx.save_record(record)?;
    }
    let mut timers = Vec::with_capacity(stored.len());
    for mut timer in stored {
        match timer.record.as_ref().and_then(|key| shared.get(key)) {
            Some(record) if record.needs_catch_up => timer = work.tx.timer(timer.id)?,
            Some(_) => {}
            None => finish_if_at_once(work, &mut timer)?,
        }
        timers.push(timer.into_timer());
    }
    Ok(timers)
}

/// Finishes a new timer that has no time to wait. It must share its record with no run.
pub fn finish_if_at_once(work: &mut Work, timer: &mut StoredTimer) -> Result<()> {
    if !timer.completes_at_once() || timer.started > work.tx.now {
        return Ok(());
    }
    let record = timer.record.as_ref().map(|key| work.tx.stored_record(key)).transpose()?;
    timers::finish(work.tx, timer, record.as_ref(), None, None)
}

/// Makes a timer a branch of its run.
fn attach(work: &mut Work, timer: &mut StoredTimer) -> Result<()> {
    let Some(run) = timer.run else { return Ok(()) };
    let mut run = work.tx.run(run)?;
    let now = work.tx.now;
    if !run.is_live() {
        // The timer's own change to the record has ended it.
        let reason = text!("its run has ended", "sein Lauf ist beendet");
        return timers::cancel(work.tx, timer, &Actor::system().because(reason));
    }
    if run.is_paused() {
        let actor = Actor::system().because(text!("its run is paused", "sein Lauf ist angehalten"));
        timers::pause(work.tx, timer, PauseReason::Run, now, &actor)?;
    }
    run.progress.branches.push(Branch::new(None, BranchStatus::Timer(timer.id), now));
    work.tx.save_run(&mut run)
}
