//! Moves a run and its timers to today's definition of their workflow.

use std::collections::HashMap;
use std::sync::Arc;

use super::operate::{compute_again, try_steps_again};
use super::{Actor, Core, Work, conditions, resolve, revision, timers};
use crate::calendar::{DateInput, Schedule};
use crate::due::Inputs;
use crate::model::{
    BranchStatus, Catalog, EventKind, Fault, Fields, Reading, Revision, Run, RunId, Source, State,
    StepMap, Timer, TimerId,
};
use crate::script::{Call, Evaluation};
use crate::store::{StoredRecord, StoredTimer, View};
use crate::{Result, text};

/// What the new scripts of waiting timers gave. No transaction waits for a script, so they are run
/// before the migration.
pub type NewAnswers = HashMap<TimerId, Result<Reading, Fault>>;

/// Returns the migrated run, which the caller saves.
pub fn migrate(
    work: &mut Work,
    old: &Run,
    map: &StepMap,
    answers: &NewAnswers,
    actor: &Actor,
) -> Result<Run> {
    let mut run = old.migrated(work.catalog, map)?;
    let mut record = work.tx.stored_record(&run.record)?;
    record.check_readable()?;
    work.tx.log_general(&actor.event(EventKind::RunMigrated), Some(run.id))?;
    let actor = actor.doing(text!("its run was migrated", "sein Lauf wurde migriert"));
    for index in 0..run.progress.branches.len() {
        let branch = &run.progress.branches[index];
        let Some((id, step)) = branch.timer().zip(run.entered_step(branch)) else { continue };
        let mut timer = work.tx.timer(id)?;
        timer.check_readable()?;
        let old_name = old.step_name(&old.progress.branches[index]);
        if [old_name, &old.with_record(old_name)].contains(&timer.name.as_str()) {
            timer.name = run.with_record(&step.name);
        }
        if step.kind.timer().is_none() {
            // Its condition has no timeout any more.
            timers::cancel(work.tx, &mut timer, &actor)?;
            run.progress.branches[index].status = BranchStatus::Condition { timeout: None };
            continue;
        }
        let mut revision = revision_of(&timer, old, &run, index);
        if let (Some(revision), Some(answer)) = (&mut revision, answers.get(&id)) {
            revision.answer = Some(answer.clone());
        }
        migrate_timer(work, &mut record, &run, &mut timer, revision, &actor)?;
    }
    try_steps_again(&mut run);
    run.watched.add_each(conditions::fields_of_later_steps(&run).paths());
    record.watch(run.watched.paths());
    // Also without any condition, since one that is gone may have paused it.
    run.needs_check = true;
    work.tx.save_record(&mut record)?;
    work.tx.save_run_workflow(&run)?;
    Ok(run)
}

/// Gives the options that the timer of a branch has under the new definition, if they or what
/// they take from the run have changed. An edited timer keeps its own while its step is the same.
pub fn revision_of(timer: &Timer, old: &Run, new: &Run, index: usize) -> Option<Revision> {
    let branch = &new.progress.branches[index];
    let spec = new.entered_step(branch)?.kind.timer()?;
    let old_spec = old.step_of(&old.progress.branches[index])?.kind.timer()?;
    let mut revision = timer.details.revision.as_deref().cloned().unwrap_or_else(|| Revision {
        spec: timer.spec.clone(),
        start: timer.started,
        answer: timer.calculation.map(|calculation| Ok(calculation.reading)),
    });
    if spec == old_spec {
        let schedule = |run: &Run| run.schedule.as_deref().map(Schedule::name).map(str::to_owned);
        let counts_alike = schedule(old) == schedule(new) && old.zone == new.zone;
        return (!counts_alike || timer.details.revision.is_some()).then_some(revision);
    }
    if spec.from_run != revision.spec.from_run {
        revision.start = if spec.from_run { new.started } else { branch.since };
    }
    if spec.source != revision.spec.source {
        revision.answer = None;
    }
    revision.spec = spec.clone();
    Some(revision)
}

fn migrate_timer(
    work: &mut Work,
    record: &mut StoredRecord,
    run: &Run,
    timer: &mut StoredTimer,
    revision: Option<Revision>,
    actor: &Actor,
) -> Result<()> {
    if let Some(revision) = revision {
        record.watch(revision.spec.fields());
        let fields = resolve::fields_for(work.tx, timer, record)?;
        // The action does not bear on the due time, so it need not wait for a recalculation.
        timer.spec.action.clone_from(&revision.spec.action);
        timer.details.revision = Some(Box::new(revision));
        let revised = revision::applied(timer, run, &fields, work.catalog);
        let keeps_its_time =
            revised.due == timer.due && timer.details.rescheduled.is_none() && timer.due.is_some();
        if keeps_its_time {
            *timer.timer = revised;
        } else if timer.due.is_none() {
            revision::take_options(timer, run, &fields, work.catalog);
        }
    }
    if timer.state == State::Error {
        return compute_again(work, timer, actor);
    }
    work.tx.save_timer(timer)
}

impl Core {
    /// Runs the scripts that a migration would give the waiting timers of these runs.
    pub fn answer_new_scripts(
        &self,
        catalog: &Catalog,
        runs: &[RunId],
        map: &StepMap,
    ) -> Result<NewAnswers> {
        let evaluate = &mut |call: Call| Arc::new(self.scripts.evaluate(call));
        self.answer_new_scripts_by(catalog, runs, map, evaluate)
    }

    /// As [`Core::answer_new_scripts`], for a caller that runs each script itself.
    pub fn answer_new_scripts_by(
        &self,
        catalog: &Catalog,
        runs: &[RunId],
        map: &StepMap,
        evaluate: &mut dyn FnMut(Call) -> Arc<Evaluation>,
    ) -> Result<NewAnswers> {
        let mut answers = NewAnswers::new();
        for &id in runs {
            let found = self.store.read(|view| new_scripts(&view, catalog, id, map))?;
            let Some((run, fields, timers)) = found else { continue };
            for (timer, revision) in timers {
                let inputs = Inputs::new(catalog, &fields, Some(&run));
                answers.insert(timer, run_script(&revision, inputs, evaluate));
            }
        }
        Ok(answers)
    }

    /// Runs the scripts again that a migration has given these timers, and that failed then.
    pub fn answer_failed_scripts(&self, catalog: &Catalog, ids: &[TimerId]) -> Result<NewAnswers> {
        let unanswered = self.store.read(|view| {
            let in_runs: Vec<_> = view.live_timers_in_runs(ids)?.iter().map(|it| it.0).collect();
            let mut unanswered = Vec::new();
            for timer in view.timers_by_id(&in_runs)? {
                if let Some(revision) = timer.details.revision.as_deref()
                    && lacks_answer(revision, catalog)
                    && let Some(run) = view.run_of(&timer)?
                {
                    let fields = revision::fields_of(&view, &run)?;
                    unanswered.push((timer.id, revision.clone(), run, fields));
                }
            }
            Ok(unanswered)
        })?;
        let evaluate = &mut |call: Call| Arc::new(self.scripts.evaluate(call));
        let mut answers = NewAnswers::new();
        for (timer, revision, mut run, fields) in unanswered {
            revision::renew_definitions(&mut run, catalog);
            let inputs = Inputs::new(catalog, &fields, Some(&run));
            answers.insert(timer, run_script(&revision, inputs, evaluate));
        }
        Ok(answers)
    }
}

/// Hands a timer what the script of its new options has just answered, if that was run.
pub fn take_new_answer(timer: &mut Timer, answers: &NewAnswers) {
    if let (Some(answer), Some(revision)) = (answers.get(&timer.id), &mut timer.details.revision) {
        revision.answer = Some(answer.clone());
    }
}

fn run_script(
    revision: &Revision,
    inputs: Inputs,
    evaluate: &mut dyn FnMut(Call) -> Arc<Evaluation>,
) -> Result<Reading, Fault> {
    let start = DateInput::Exact(revision.start);
    let (resolution, _) =
        resolve::with_script(&revision.spec, start, inputs, |call| Some(evaluate(call)));
    resolution.calculation.map(|calculation| calculation.reading).map_err(Fault::from)
}

fn lacks_answer(revision: &Revision, catalog: &Catalog) -> bool {
    let has_script = match &revision.spec.source {
        Source::Relative(name) => catalog.is_scripted(name),
        source => matches!(source, Source::Script(_)),
    };
    has_script && !matches!(revision.answer, Some(Ok(_)))
}

/// The migrated run, its record, and its waiting timers whose new script has given no answer yet.
type NewScripts = (Run, Fields, Vec<(TimerId, Revision)>);

/// Gives None for a run that has no such timer, or cannot migrate.
fn new_scripts(
    view: &View,
    catalog: &Catalog,
    id: RunId,
    map: &StepMap,
) -> Result<Option<NewScripts>> {
    let Some(old) = view.find_run(id)? else { return Ok(None) };
    let Ok(run) = old.migrated(catalog, map) else { return Ok(None) };
    let mut timers = Vec::new();
    for timer in view.timers_by_id(&run.timers())?.iter().filter(|timer| timer.due.is_some()) {
        let revision = run.branch_of(timer.id).and_then(|at| revision_of(timer, &old, &run, at));
        if let Some(revision) = revision.filter(|it| lacks_answer(it, catalog)) {
            timers.push((timer.id, revision));
        }
    }
    if timers.is_empty() {
        return Ok(None);
    }
    let fields = revision::fields_of(view, &run)?;
    Ok(Some((run, fields, timers)))
}
