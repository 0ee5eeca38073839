//! Skips a step of a run, sends a run to another step, or has it migrated.
//!
//! No refusal here names the run, so that a preview can group those that are alike.

use super::migrate::{NewAnswers, migrate};
use super::{Actor, Work, branches, timers};
use crate::model::{Branch, BranchStatus, EventKind, Mending, Run, RunId, State, TimerId, outcome};
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

/// What a skip or goto does only by force.
pub struct Hazards {
    /// The joins that can no longer complete.
    pub incomplete_joins: Vec<String>,
    /// The steps that two branches will do.
    pub doubled: Vec<String>,
}

pub fn mend_run(
    work: &mut Work,
    mending: &Mending,
    id: RunId,
    answers: &NewAnswers,
    actor: &Actor,
) -> Result<Hazards> {
    let before = work.tx.run(id)?;
    before.check_can_be_mended()?;
    let mut run = before.clone();
    run.wake_at(work.tx.now);
    let mut doubled = Vec::new();
    let force = match mending {
        Mending::Migrate(map) => {
            run = migrate(work, &run, map, answers, actor)?;
            true
        }
        Mending::Skip { step, outcome, force } => {
            skip(work, &mut run, step.as_deref(), outcome.as_deref(), actor)?;
            *force
        }
        Mending::Goto { step, from, force } => {
            doubled = go_to(work, &mut run, step, from.as_deref(), actor)?;
            *force
        }
    };
    let joins = run.joins_cut_short_since(&before);
    if let Some(join) = joins.first().filter(|_| !force) {
        let join = excerpt(join);
        return Err(Error::conflict(text!(
            "The join \"{join}\" could no longer complete: it would go on without one of its branches. Add --force to go ahead all the same.",
            "Der Join „{join}“ könnte nicht mehr vollständig werden: Er ginge ohne einen seiner Zweige weiter. Mit --force geschieht es dennoch."
        )));
    }
    if !doubled.is_empty() && !force {
        let steps = doubled.iter().map(|step| excerpt(step)).collect::<Vec<_>>().join(", ");
        return Err(Error::conflict(text!(
            "These steps could be done twice, since another branch is at them or on its way there: {steps}. Move that branch on first, or add --force to go ahead all the same.",
            "Diese Schritte könnten zweimal laufen, weil ein anderer Zweig dort steht oder dorthin unterwegs ist: {steps}. Bewegen Sie zuerst diesen Zweig weiter. Mit --force geschieht es dennoch."
        )));
    }
    work.tx.save_run(&mut run)?;
    Ok(Hazards { incomplete_joins: joins, doubled })
}

fn skip(
    work: &mut Work,
    run: &mut Run,
    step: Option<&str>,
    outcome: Option<&str>,
    actor: &Actor,
) -> Result<()> {
    let index = branch_to_move(work, run, step).map_err(|error| error.at("step"))?;
    let workflow = run.workflow.clone();
    let step = &workflow.steps[run.progress.branches[index].step.unwrap_or_default()];
    let outcome = step.outcome_to_skip_by(outcome).map_err(|error| error.at("as"))?;
    let what = Text::verbatim(format!("{} → {outcome}", step.name));
    work.tx.log_general(&actor.doing(what).event(EventKind::StepSkipped), Some(run.id))?;
    let why = text!("its step was skipped", "sein Schritt wurde übersprungen");
    let index = stop_step(work, run, index, &actor.doing(why))?;
    branches::leave(work.tx, run, index, outcome, actor)
}

/// Returns the steps that two branches will do because of it.
fn go_to(
    work: &mut Work,
    run: &mut Run,
    step: &str,
    from: Option<&str>,
    actor: &Actor,
) -> Result<Vec<String>> {
    let to = run.workflow.find_step(step).map_err(|error| error.at("step"))?;
    let index = branch_to_move(work, run, from).map_err(|error| error.at("from"))?;
    let doubled = run.steps_doubled_by(index, to);
    let left = run.step_name(&run.progress.branches[index]);
    let what = Text::verbatim(format!("{left} → {}", run.workflow.steps[to].name));
    work.tx.log_general(&actor.doing(what).event(EventKind::RunMoved), Some(run.id))?;
    let why = text!("its run was sent to another step", "sein Lauf wurde umgeleitet");
    let index = stop_step(work, run, index, &actor.doing(why))?;
    branches::note_visit(run, index, outcome::CANCELLED);
    let branch = &mut run.progress.branches[index];
    branch.step = Some(to);
    branch.status = BranchStatus::Ready;
    branch.since = run.clock;
    Ok(doubled)
}

fn branch_to_move(work: &Work, run: &Run, step: Option<&str>) -> Result<usize> {
    let timers = work.tx.timers_by_id(&run.timers())?;
    let is_in_error = |id: TimerId| timers.iter().any(|it| it.id == id && it.state == State::Error);
    let has_failed =
        |branch: &Branch| branch.fault().is_some() || branch.timer().is_some_and(is_in_error);
    run.branch_to_move(step, has_failed)
}

/// Cancels the timer of a branch. All branches that wait at one join leave it as one, so this
/// returns the index that the branch has afterwards.
fn stop_step(work: &mut Work, run: &mut Run, index: usize, actor: &Actor) -> Result<usize> {
    let branch = &mut run.progress.branches[index];
    branch.just_fired.clear();
    if let Some(id) = branch.timer() {
        timers::cancel(work.tx, &mut work.tx.timer(id)?, actor)?;
    }
    if branch.status != BranchStatus::Join {
        return Ok(index);
    }
    let branch = branch.clone();
    let branches = &mut run.progress.branches;
    branches.retain(|other| other.status != BranchStatus::Join || other.step != branch.step);
    branches.push(branch);
    Ok(branches.len() - 1)
}
