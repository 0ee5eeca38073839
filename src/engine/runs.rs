//! A run as a whole: starting, pausing, ending, and what operators do to it.

use std::sync::Arc;

use super::pauses::end_pause;
use super::prepare::live_run;
use super::records::ask_for_check;

use super::{By, Work};
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{
    Branch, BranchStatus, EventKind, Pause, Place, Run, RunId, RunOperation, RunRequest, RunState,
    State, TimerId,
};
use crate::text::Text;
use crate::{Error, Result, text};

fn timers_of(run: &Run) -> Vec<TimerId> {
    run.place.branches.iter().filter_map(|branch| branch.timer).collect()
}

impl Work<'_, '_> {
    pub fn start_run(&mut self, request: &RunRequest, by: &By) -> Result<RunId> {
        let workflow =
            self.catalog.workflow(&request.workflow).map_err(|error| error.at("workflow"))?.clone();
        let schedule = request
            .schedule
            .as_ref()
            .or(workflow.schedule.as_ref())
            .map(|name| self.catalog.schedule(name));
        let schedule = schedule.transpose().map_err(|error| error.at("schedule"))?.cloned();
        let zone = request
            .zone
            .as_deref()
            .map(Zone::parse)
            .transpose()
            .map_err(|error| error.at("zone"))?;
        let mut place = Place { unchecked: workflow.has_guards(), ..Place::default() };
        place.inputs.apply(&request.inputs)?;
        place.inputs.to_checked_json("inputs")?;
        place.branches.push(Branch::ready(Some(0), self.tx.now));

        let id = self.tx.new_run_id()?;
        let record = match &request.record {
            Some(key) => self.change_record(key, &request.set, None, by).map(|()| key.clone())?,
            None => self.unnamed_record(&format!("run{id}"), &request.set)?,
        };
        let by = by.because(Text::verbatim(format!("{} ({record})", workflow.name)));
        self.tx.log_general(&by.note(EventKind::RunStarted), Some(id))?;
        let zone = zone.or(workflow.zone);
        let (state, started) = (RunState::Running, self.tx.now);
        let mut run = Run {
            id,
            state,
            workflow,
            schedule,
            zone,
            record,
            started,
            ended: None,
            revision: 0,
            place,
        };
        // Saved before its first step, which may change the record that it reads.
        self.tx.save_run(&mut run)?;
        self.advance(&mut run)?;
        Ok(id)
    }

    /// Cancels the timers that it still has.
    pub(super) fn end_run(&mut self, run: &mut Run, state: RunState, by: &By) -> Result<()> {
        let (kind, why) = match state {
            RunState::Cancelled => (
                EventKind::RunCancelled,
                text!("its run was cancelled", "sein Lauf wurde abgebrochen"),
            ),
            _ => (EventKind::RunFinished, text!("its run finished", "sein Lauf ist fertig")),
        };
        for id in timers_of(run) {
            self.enter(&mut self.tx.timer(id)?, State::Cancelled, &by.doing(why.clone()))?;
        }
        (run.state, run.ended) = (state, Some(self.tx.now));
        (run.place.branches, run.place.unchecked, run.place.fault) = (Vec::new(), false, None);
        self.tx.log_general(&by.note(kind), Some(run.id))
    }

    /// Pauses or resumes the run and its timers, as its flags now ask.
    pub(super) fn update_pause(&mut self, run: &mut Run, at: Timestamp, by: &By) -> Result<()> {
        let pauses = run.place.on_hold || run.place.paused_by_operator || run.place.fault.is_some();
        if pauses == run.is_paused() {
            return Ok(());
        }
        let kind = if pauses { EventKind::RunPaused } else { EventKind::RunResumed };
        self.tx.log_general(&by.note(kind), Some(run.id))?;
        if pauses {
            run.place.pauses.push(Pause { from: at, to: None });
        } else {
            end_pause(&mut run.place.pauses, at);
        }
        for id in timers_of(run) {
            let mut timer = self.tx.timer(id)?;
            if pauses && !timer.is_pausing() {
                self.pause(&mut timer, at, true, by)?;
            } else if !pauses && timer.extras.paused_by_run {
                self.resume(&mut timer, at, by)?;
            }
        }
        Ok(())
    }

    /// Has the run take its schedule as the config has it now.
    pub(super) fn renew_schedule(&mut self, id: Option<RunId>) -> Result<()> {
        let Some(mut run) = id.map(|id| self.tx.run(id)).transpose()? else { return Ok(()) };
        let current =
            run.schedule.as_ref().and_then(|pinned| self.catalog.schedule(pinned.name()).ok());
        run.schedule = current.map(Arc::clone).or(run.schedule);
        self.tx.save_run(&mut run)
    }

    /// Refuses before it writes anything.
    pub fn operate_on_run(&mut self, operation: RunOperation, id: RunId, by: &By) -> Result<()> {
        let mut run = live_run(self.tx, id)?;
        let refusal = match operation {
            RunOperation::Cancel => {
                self.end_run(&mut run, RunState::Cancelled, by).map(|()| None)?
            }
            RunOperation::Retry => return self.retry_run(run, by),
            RunOperation::Pause if run.place.paused_by_operator => {
                Some(text!("Run {id} is paused already.", "Lauf {id} ist schon angehalten."))
            }
            RunOperation::Resume if !run.is_paused() => {
                Some(text!("Run {id} is not paused.", "Lauf {id} ist nicht angehalten."))
            }
            RunOperation::Resume if !run.place.paused_by_operator => Some(text!(
                "Run {id} is paused by its workflow's conditions. Change its record to resume it.",
                "Lauf {id} ist durch die Bedingungen seines Workflows angehalten. Ändern Sie seinen Datensatz."
            )),
            RunOperation::Pause | RunOperation::Resume => {
                run.place.paused_by_operator = operation == RunOperation::Pause;
                ask_for_check(&mut run, self.tx.now);
                self.update_pause(&mut run, self.tx.now, by).map(|()| None)?
            }
        };
        refusal.map_or_else(|| self.advance(&mut run), |message| Err(Error::conflict(message)))
    }

    fn retry_run(&mut self, mut run: Run, by: &By) -> Result<()> {
        let mut failed = Vec::new();
        for id in timers_of(&run) {
            failed.extend(Some(self.tx.timer(id)?).filter(|timer| timer.state == State::Error));
        }
        if failed.is_empty() && run.fault().is_none() {
            let id = run.id;
            return Err(Error::conflict(text!(
                "Nothing in run {id} has failed.",
                "In Lauf {id} ist nichts fehlgeschlagen."
            )));
        }
        self.tx.log_general(&by.note(EventKind::RunRetried), Some(run.id))?;
        for timer in &mut failed {
            self.retry(timer, by)?;
        }
        run = self.tx.run(run.id)?;
        for branch in
            run.place.branches.iter_mut().filter(|it| matches!(it.status, BranchStatus::Failed(_)))
        {
            // A condition keeps the timeout that is running for it.
            branch.status =
                if branch.timer.is_some() { BranchStatus::Condition } else { BranchStatus::Ready };
        }
        run.place.spins = 0;
        ask_for_check(&mut run, self.tx.now);
        self.advance(&mut run)
    }

    /// Ends a manual step. `step` is needed only while the run waits at several.
    pub fn choose(&mut self, id: RunId, step: Option<&str>, outcome: &str, by: &By) -> Result<()> {
        let mut run = live_run(self.tx, id)?;
        let workflow = run.workflow.clone();
        let manual = run
            .place
            .branches
            .iter()
            .enumerate()
            .filter(|(_, it)| it.status == BranchStatus::Manual);
        let waiting: Vec<_> =
            manual.filter_map(|(index, it)| Some((index, workflow.steps.get(it.step?)?))).collect();
        let names = || waiting.iter().map(|(_, step)| step.name.as_str());
        let &(index, step) = match (step, waiting.as_slice()) {
            (_, []) => {
                let message = text!(
                    "Run {id} waits at no manual step.",
                    "Lauf {id} wartet an keinem manuellen Schritt."
                );
                return Err(Error::conflict(message));
            }
            (None, [first, rest @ ..]) if rest.iter().all(|other| other.1.name == first.1.name) => {
                first
            }
            (None, _) => {
                let names = names().collect::<Vec<_>>().join(", ");
                let message = text!(
                    "Run {id} waits at several manual steps. Name one: {names}.",
                    "Lauf {id} wartet an mehreren manuellen Schritten. Nennen Sie einen: {names}."
                );
                return Err(Error::invalid(message).at("step"));
            }
            (Some(name), _) => waiting
                .iter()
                .find(|(_, step)| step.name.eq_ignore_ascii_case(name))
                .ok_or_else(|| {
                    Error::unknown(&text!("manual step", "Der manuelle Schritt"), name, names())
                        .at("step")
                })?,
        };
        let outcomes = || step.routes.iter().map(|route| route.outcome.as_str());
        let chosen = outcomes().find(|known| known.eq_ignore_ascii_case(outcome.trim()));
        let chosen = chosen.ok_or_else(|| {
            Error::unknown(&text!("outcome", "Das Ergebnis"), outcome, outcomes()).at("outcome")
        })?;
        run.place.spins = 0;
        self.complete_step(&mut run, index, chosen, by)?;
        self.advance(&mut run)
    }
}
