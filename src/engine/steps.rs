//! Takes a run's steps, one at a time, until it has to wait or another must go first.

use super::outbox::About;
use super::{Actor, Work, branches, changes, conditions, outbox, timers};
use crate::model::{
    Branch, BranchStatus, Fields, Firing, LogLevel, LogLine, Move, Piece, Run, RunState, Step,
    StepKind, limits, outcome, pieces,
};
use crate::script::{Call, Purpose};
use crate::store::{StoredRecord, Tx};
use crate::text::Text;
use crate::{ErrorKind, Result, text};

/// What came of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveOutcome {
    /// The run may make its next move.
    Continues,
    /// Another run or a timer's script has its turn first.
    Yields,
    /// Nothing happened, because a script has yet to be run.
    NeedsScript,
}

/// Makes every move that the run can make by itself. The caller saves it.
pub fn advance(work: &mut Work, record: &mut StoredRecord, run: &mut Run) -> Result<MoveOutcome> {
    while let Some(next) = run.next_move() {
        let executing_before = work.tx.timers_set_executing();
        let moved = match next {
            Move::Check => {
                conditions::check(work, record, run)?;
                if run.needs_check { MoveOutcome::NeedsScript } else { MoveOutcome::Continues }
            }
            Move::Step => take_step(work, record, run)?,
        };
        if moved != MoveOutcome::Continues {
            return Ok(moved);
        }
        if work.tx.timers_set_executing() != executing_before {
            return Ok(MoveOutcome::Yields);
        }
    }
    Ok(MoveOutcome::Continues)
}

fn take_step(work: &mut Work, record: &mut StoredRecord, run: &mut Run) -> Result<MoveOutcome> {
    // An operator may have moved a branch while another's timer was overdue. It goes on at the
    // time of that act, after all that was due before.
    let is_ahead = |branch: &Branch| run.clock < branch.since && branch.since <= work.tx.now;
    let ready = || {
        run.progress
            .branches
            .iter()
            .enumerate()
            .filter(|(_, branch)| branch.status == BranchStatus::Ready)
    };
    let next = ready().find(|(_, branch)| !is_ahead(branch));
    if let Some((index, _)) = next {
        enter_step(work, record, run, index)
    } else if let Some(join) = run.complete_join() {
        merge(work.tx, run, join)?;
        Ok(MoveOutcome::Continues)
    } else if let Some(index) = run.branch_that_is(&BranchStatus::Script) {
        run_script(work, record, run, index)
    } else if let Some(since) = ready().map(|(_, branch)| branch.since).min() {
        run.wake_at(since);
        Ok(MoveOutcome::Yields)
    } else {
        Ok(MoveOutcome::Continues)
    }
}

fn enter_step(
    work: &mut Work,
    record: &mut StoredRecord,
    run: &mut Run,
    index: usize,
) -> Result<MoveOutcome> {
    let workflow = run.workflow.clone();
    let system = Actor::system();
    let Some(step) = run.progress.branches[index].step.and_then(|step| workflow.steps.get(step))
    else {
        branches::leave(work.tx, run, index, outcome::COMPLETED, &system)?;
        return Ok(MoveOutcome::Continues);
    };
    run.progress.steps_without_waiting += 1;
    // A route for errors could lead straight back here, so a broken limit takes none.
    if let Some(message) = broken_limit(run, step) {
        branches::hold_step(work.tx, run, index, message.into())?;
        return Ok(MoveOutcome::Continues);
    }
    let branch = &mut run.progress.branches[index];
    branch.since = run.clock;
    match &step.kind {
        StepKind::Timer(spec) => {
            branches::start_timer(work, record, run, index, spec, BranchStatus::Timer)?;
        }
        StepKind::WaitFor { .. } => {
            branch.status = BranchStatus::Condition { timeout: None };
            run.ask_for_check();
        }
        StepKind::Script(_) | StepKind::If(_) => branch.status = BranchStatus::Script,
        StepKind::Manual(_) => {
            branch.status = BranchStatus::Manual;
            branch.just_fired.clear();
        }
        StepKind::Join => branch.status = BranchStatus::Join,
        StepKind::End => {
            branches::note_visit(run, index, outcome::COMPLETED);
            branches::end_run(work.tx, run, RunState::Finished, &system)?;
        }
        StepKind::Action(action) => {
            let fired = branch.fired.map(|id| work.tx.find_timer(id)).transpose()?.flatten();
            let about = About {
                timer: fired.as_deref(),
                record: Some(record),
                run: Some(run),
                step: Some(&step.name),
                alert: None,
            };
            outbox::enqueue(work.tx, action, about)?;
            branches::complete_step(work.tx, run, index, outcome::COMPLETED, &system)?;
        }
        StepKind::Set(patch) => {
            return set_and_complete(work, record, run, index, patch, outcome::COMPLETED);
        }
        StepKind::Log(template) => {
            let message = fill(template, &record.fields);
            let actor = system.because(Text::verbatim(message.clone()));
            let line = LogLine { at: run.clock, level: LogLevel::Info, message };
            timers::append_log(&mut run.progress.log, [line]);
            branches::complete_step(work.tx, run, index, outcome::COMPLETED, &actor)?;
        }
        StepKind::Parallel => {
            branches::complete_step(work.tx, run, index, outcome::COMPLETED, &system)?;
        }
    }
    Ok(MoveOutcome::Continues)
}

fn run_script(
    work: &mut Work,
    record: &mut StoredRecord,
    run: &mut Run,
    index: usize,
) -> Result<MoveOutcome> {
    let (purpose, source) = match run.step_of(&run.progress.branches[index]).map(|step| &step.kind)
    {
        Some(StepKind::If(source)) => (Purpose::Condition, source.as_str()),
        Some(StepKind::Script(source)) => (Purpose::Step, source.as_str()),
        _ => (Purpose::Step, ""),
    };
    let scope = conditions::scope(run, Some(index), &record.fields, work.catalog);
    // Each visit runs the script, which may draw a random number.
    let visits: u32 =
        run.progress.visits.values().map(|visit| visit.count).fold(0, u32::wrapping_add);
    let call = Call { purpose, source, scope, turn: Some((run.id, visits.into())) };
    let Some(evaluation) = work.calls.answer(&call) else { return Ok(MoveOutcome::NeedsScript) };
    let ran = evaluation.typed::<serde_json::Value>(run.clock);
    timers::append_log(&mut run.progress.log, ran.log);
    let answer = match ran.answer {
        Ok(answer) => answer,
        Err(fault) => {
            branches::fail_step(work.tx, run, index, fault)?;
            return Ok(MoveOutcome::Continues);
        }
    };
    let outcome = match answer.as_bool() {
        Some(true) => outcome::YES,
        Some(false) => outcome::NO,
        None => answer.as_str().unwrap_or(outcome::COMPLETED),
    };
    run.keep_scratchpad(ran.scratchpad);
    set_and_complete(work, record, run, index, &ran.assigned, outcome)
}

fn set_and_complete(
    work: &mut Work,
    record: &mut StoredRecord,
    run: &mut Run,
    index: usize,
    patch: &Fields,
    outcome: &str,
) -> Result<MoveOutcome> {
    let system = Actor::system();
    if patch.is_empty() {
        branches::complete_step(work.tx, run, index, outcome, &system)?;
        return Ok(MoveOutcome::Continues);
    }
    let at = run.progress.created.map_or(run.clock, |created| created.max(run.clock));
    let patches = std::slice::from_ref(patch);
    let version = match changes::write(work, record, patches, at, &system, Some(run.id)) {
        Ok(version) => version,
        Err(error) if matches!(error.kind, ErrorKind::Invalid | ErrorKind::TooLarge) => {
            branches::fail_step(work.tx, run, index, error.into())?;
            return Ok(MoveOutcome::Continues);
        }
        Err(error) => return Err(error),
    };
    branches::complete_step(work.tx, run, index, outcome, &system)?;
    let others_move = changes::pass_on(work, record, &version, Some(run))?;
    Ok(if others_move { MoveOutcome::Yields } else { MoveOutcome::Continues })
}

/// Makes one branch of all that wait at the step `join`, and sends it on.
fn merge(tx: &mut Tx, run: &mut Run, join: usize) -> Result<()> {
    let is_here =
        |branch: &mut Branch| branch.status == BranchStatus::Join && branch.step == Some(join);
    let arrived: Vec<Branch> = run.progress.branches.extract_if(.., is_here).collect();
    let leads_here = |step: &&Step| step.successors().any(|to| to == join);
    let expected = run.workflow.steps.iter().filter(leads_here).count();
    let latest = arrived.iter().max_by_key(|branch| (branch.fired.is_some(), branch.since));
    let just_arrived = arrived.iter().filter(|branch| branch.since == run.clock);
    run.progress.branches.push(Branch {
        fired: latest.and_then(|branch| branch.fired),
        just_fired: merged_firings(just_arrived),
        ..Branch::new(Some(join), BranchStatus::Ready, run.clock)
    });
    let outcome = if arrived.len() < expected { outcome::INCOMPLETE } else { outcome::COMPLETED };
    branches::complete_step(tx, run, run.progress.branches.len() - 1, outcome, &Actor::system())
}

/// Keeps one firing for each step of those that the branches bring along.
fn merged_firings<'a>(branches: impl Iterator<Item = &'a Branch>) -> Vec<Firing> {
    let mut firings: Vec<_> =
        branches.flat_map(|branch| branch.just_fired.iter().copied()).collect();
    firings.sort_by_key(|firing| firing.step);
    firings.dedup_by_key(|firing| firing.step);
    firings
}

/// Tells which limit the run would break by entering `step`.
fn broken_limit(run: &Run, step: &Step) -> Option<Text> {
    if run.progress.steps_without_waiting > limits::STEPS_WITHOUT_WAITING {
        return Some(text!(
            "The run took {} steps without waiting, so a loop spins. Put a timer or a condition into it.",
            "Der Lauf hat {} Schritte ohne Warten gemacht: Eine Schleife dreht leer. Sie braucht einen Timer oder eine Bedingung.",
            limits::STEPS_WITHOUT_WAITING
        ));
    }
    let forks = step.routes.iter().map(|route| route.to.len()).max().unwrap_or_default();
    let is_too_wide = forks > 1 && run.progress.branches.len() + forks > limits::BRANCHES + 1;
    is_too_wide.then(too_many_branches)
}

pub fn too_many_branches() -> Text {
    text!(
        "The run would have more than {} branches at once.",
        "Der Lauf hätte mehr als {} Zweige zugleich.",
        limits::BRANCHES
    )
}

/// Replaces each `${path}` by the record's value.
fn fill(template: &str, record: &Fields) -> String {
    let mut text = String::new();
    for piece in pieces(template) {
        match piece {
            Piece::Text(words) => text.push_str(words),
            Piece::Placeholder(path) => text.push_str(&record.text(path).unwrap_or_default()),
            Piece::Unclosed(words) => text.extend(["${", words]),
        }
        text.truncate(text.floor_char_boundary(limits::REASON));
    }
    text
}
