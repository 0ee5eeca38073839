//! Finds what a run will do by playing a copy of it.

use super::Service;
use super::simulation::{Simulation, SimulationLimits};
use crate::clock::Timestamp;
use crate::model::{
    Branch, BranchStatus, Catalog, Event, EventKind, FutureEnd, FutureEndKind, FutureStep, Hold,
    Named, Run, RunFuture, RunId, RunState, State, Step, StepKind, Timer, outcome,
};
use crate::store::{CommitMode, StoredTimer, View};
use crate::text::{Text, excerpt};
use crate::{Result, text};

/// The events are enough to see a loop that never waits being stopped.
const LIMITS: SimulationLimits =
    SimulationLimits { events: 1500, time: std::time::Duration::from_secs(5) };

impl Service {
    /// Tells what a run will do if nobody acts and its record gets no change. The engine plays a
    /// copy of the run on a throwaway store, so scripts run, and nothing is changed or sent.
    pub fn run_future(&self, id: RunId) -> Result<RunFuture> {
        let run = self.run(id)?;
        if !run.is_live() || run.is_damaged {
            let end = end_of(self, &run, None)?;
            return Ok(RunFuture { run: id, steps: Vec::new(), steps_left_out: 0, end });
        }
        let mut simulation = self.copy_for_simulation(id)?;
        let copy = simulation.service().clone();
        let mut steps = Vec::new();
        let mut last_move = None;
        let mut run = copy.run(id)?;
        while run.is_live()
            && steps.len() < RunFuture::MOST_STEPS
            && let Some(moment) = simulation.next_moment(Timestamp::MAX)?
        {
            run = copy.run(id)?;
            for event in moment.events.iter().filter(|event| event.run == Some(id)) {
                last_move = Some(moment.at);
                steps.extend(step_of(&copy, &run, event)?);
            }
        }
        let steps_left_out = steps.len().saturating_sub(RunFuture::MOST_STEPS);
        steps.truncate(RunFuture::MOST_STEPS);
        let holds = self.read(|view| view.holds())?;
        for step in &mut steps {
            step.held = step.sends.as_ref().is_some_and(|it| Hold::covering(&holds, it).is_some());
        }
        Ok(RunFuture { run: id, steps, steps_left_out, end: end_of(&copy, &run, last_move)? })
    }

    fn copy_for_simulation(&self, id: RunId) -> Result<Simulation> {
        let in_force = self.read(|view| self.core.configs.in_force(&view))?;
        // SLA clocks only read a record, so no run depends on them.
        let catalog = Catalog { slas: Named::default(), ..Catalog::clone(&in_force) };
        let simulation = Simulation::new(self, catalog, self.now(), LIMITS)?;
        let copy = &simulation.service().core.store;
        self.read(|view| {
            copy.write(CommitMode::Alone, |tx| {
                tx.copy_runs(&view, &[id])?;
                let series = series_changing(view, &view.run(id)?.record, &in_force)?;
                series.into_iter().try_for_each(|timer| tx.copy_timer(timer))
            })
        })?;
        Ok(simulation)
    }
}

/// Finds the series on a record whose runs may change it. Others would only use up the limits.
fn series_changing(view: View, record: &str, catalog: &Catalog) -> Result<Vec<StoredTimer>> {
    let may_write = |step: &Step| matches!(step.kind, StepKind::Set(_) | StepKind::Script(_));
    let mut found = Vec::new();
    for id in view.live_timers_on(record, |spec| spec.series().is_some())? {
        let timer = view.timer(id)?;
        let name = timer.spec.series().and_then(|series| series.workflow.as_ref());
        let workflow = name.and_then(|name| catalog.workflows.get(name));
        if timer.check_readable().is_ok()
            && workflow.is_some_and(|it| it.steps.iter().any(may_write))
        {
            found.push(timer);
        }
    }
    Ok(found)
}

/// Words an event of the run, unless it only keeps the books.
fn step_of(copy: &Service, run: &Run, event: &Event) -> Result<Option<FutureStep>> {
    let at = event.at;
    let reason = event.reason.as_deref().cloned().unwrap_or_default();
    let step = step_named_in(run, &reason.en);
    let name = step.map(|step| step.name.clone());
    let (step, sends, text) = match (event.kind, event.timer) {
        (EventKind::Transition, Some(timer)) if event.to == Some(State::Finished) => {
            return Ok(Some(firing(run, &copy.timer(timer)?, at)));
        }
        (EventKind::Step, _) => match step {
            Some(Step { kind: StepKind::Action(action), .. }) => {
                (name, Some(action.clone()), reason)
            }
            _ => (name, None, reason),
        },
        // Without a route for errors the run is stuck, which its end tells.
        (EventKind::StepFailed, _) if step.is_some_and(has_error_route) => {
            (name, None, text!("error in", "Fehler in").then(&reason))
        }
        (EventKind::RunPaused, _) => (None, None, text!("pauses:", "hält an:").then(&reason)),
        (EventKind::RunResumed, _) => (None, None, text!("resumes", "läuft weiter")),
        _ => return Ok(None),
    };
    Ok(Some(FutureStep { at, step, sends, held: false, text }))
}

fn has_error_route(step: &Step) -> bool {
    step.route(outcome::ERROR).is_some()
}

/// The event of a step begins with its name. One name may be the start of another.
fn step_named_in<'a>(run: &'a Run, reason: &str) -> Option<&'a Step> {
    let named = run.workflow.steps.iter().filter(|step| reason.starts_with(&step.name));
    named.max_by_key(|step| step.name.len())
}

fn firing(run: &Run, timer: &Timer, at: Timestamp) -> FutureStep {
    let step = run.step_of_timer(timer).and_then(|index| run.workflow.steps.get(index));
    let text = match step {
        Some(Step { name, kind: StepKind::WaitFor { .. }, .. }) => {
            text!("{name} times out", "{name} läuft ab")
        }
        Some(Step { name, .. }) => text!("{name} fires", "{name} löst aus"),
        None if timer.name == run.with_record("start") => text!("starts", "startet"),
        None => text!("{} fires", "{} löst aus", timer.name),
    };
    let step = step.map(|step| step.name.clone());
    FutureStep { at, step, sends: timer.spec.action.clone(), held: false, text }
}

/// Tells how the run stands in `service`. `at` is when it last moved, if it has.
fn end_of(service: &Service, run: &Run, at: Option<Timestamp>) -> Result<FutureEnd> {
    let timers: Vec<Timer> =
        run.timers().into_iter().map(|id| service.timer(id)).collect::<Result<_>>()?;
    let has_timer_in = |state| timers.iter().any(|timer| timer.state == state);
    let is_moving =
        has_timer_in(State::Waiting) || has_timer_in(State::Executing) || run.next_move().is_some();
    let (kind, at, text) = match (run.state, fault_of(run, &timers)) {
        (RunState::Finished, _) => (FutureEndKind::Finished, at, text!("finishes", "wird fertig")),
        (RunState::Cancelled, _) => {
            (FutureEndKind::Cancelled, at, text!("is cancelled", "wird abgebrochen"))
        }
        (RunState::Running, Some(fault)) => (FutureEndKind::Stuck, at, fault),
        (RunState::Running, None) if is_moving => (
            FutureEndKind::Continues,
            None,
            text!("goes on beyond this preview", "geht über diese Vorschau hinaus weiter"),
        ),
        (RunState::Running, None) => (FutureEndKind::Waiting, at, waits_of(run)),
    };
    Ok(FutureEnd { kind, at, text })
}

fn fault_of(run: &Run, timers: &[Timer]) -> Option<Text> {
    for branch in &run.progress.branches {
        let timer = timers.iter().find(|timer| Some(timer.id) == branch.timer());
        let failed = timer.filter(|timer| timer.state == State::Error);
        let of_timer = failed.and_then(|timer| timer.details.fault.as_ref());
        if let Some(fault) = branch.fault().or(of_timer) {
            let name = place_of(run, branch);
            return Some(
                text!("is stuck at \"{name}\":", "steckt bei „{name}“ fest:").then(&fault.message),
            );
        }
    }
    run.fault().map(|fault| text!("is stuck:", "steckt fest:").then(&fault.message))
}

/// Says what a run without a waiting timer waits for.
fn waits_of(run: &Run) -> Text {
    if run.is_paused() {
        return text!("stays paused", "bleibt angehalten");
    }
    let branches = run.progress.branches.iter();
    // A join only waits for the other branches, which say why.
    let waits: Vec<Text> = branches
        .filter(|branch| branch.status != BranchStatus::Join)
        .map(|branch| wait_of(run, branch))
        .collect();
    Text::each(|language| {
        waits.iter().map(|wait| wait.get(language)).collect::<Vec<_>>().join("; ")
    })
}

fn wait_of(run: &Run, branch: &Branch) -> Text {
    let name = place_of(run, branch);
    match (&branch.status, run.step_of(branch).map(|step| &step.kind)) {
        (BranchStatus::Manual, _) => text!(
            "waits for an operator at \"{name}\"",
            "wartet bei „{name}“ auf eine Entscheidung"
        ),
        (BranchStatus::Condition { timeout: None }, Some(StepKind::WaitFor { condition, .. })) => {
            text!(
                "waits for ever at \"{name}\", unless {}",
                "wartet für immer bei „{name}“, außer wenn {}",
                excerpt(condition)
            )
        }
        _ => text!(
            "waits at \"{name}\" until its timer is resumed",
            "wartet bei „{name}“, bis sein Timer fortgesetzt wird"
        ),
    }
}

/// Names a branch by its step, or by its timer if that was attached to the run.
fn place_of(run: &Run, branch: &Branch) -> String {
    match (run.step_of(branch), branch.timer()) {
        (None, Some(timer)) => format!("#{timer}"),
        _ => run.step_name(branch).to_owned(),
    }
}
