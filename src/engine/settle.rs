//! Runs the scripts that timers and runs wait for. Any process may: scripts change nothing
//! themselves, and a result is dropped if its timer or run has moved since it was read.

use super::timers::{adopt, append_log, log_fault};
use super::{By, Core, Work};
use crate::calendar::DateInput;
use crate::clock::Duration;
use crate::due::{self, Inputs, Resolution, ScriptCall};
use crate::model::{
    BranchStatus, Catalog, EventKind, Fault, Fields, LogLine, Reading, Run, RunId, RunState, State,
    StepKind, TimerId, TimerSpec, outcome,
};
use crate::script::{Ran, Scope};
use crate::store::{Agenda, Pace};
use crate::text::{Text, excerpt};
use crate::{Result, text};

/// What a timer's script left besides its answer.
#[derive(Default)]
pub struct Output {
    pub log: Vec<LogLine>,
    pub scratchpad: Option<Fields>,
}

/// The verdicts of a run's conditions on its record.
struct Verdicts {
    cancels: Result<bool, Fault>,
    pauses: Result<bool, Fault>,
    /// By the index of the waiting branch.
    conditions: Vec<(usize, Result<bool, Fault>)>,
    log: Vec<LogLine>,
}

impl Core {
    pub(super) fn settle(&self, mut agenda: Agenda) -> Result<()> {
        while !agenda.is_empty() {
            let Agenda { timers, mut runs } = std::mem::take(&mut agenda);
            runs.dedup();
            let timers = timers.into_iter().map(|id| self.settle_timer(id));
            for more in runs.into_iter().map(|id| self.settle_run(id)).chain(timers) {
                let more = more?;
                agenda.timers.extend(more.timers);
                agenda.runs.extend(more.runs);
            }
        }
        Ok(())
    }

    pub(super) fn resolve(
        &self,
        spec: &TimerSpec,
        start: DateInput,
        inputs: Inputs,
    ) -> (Resolution, Output) {
        let (mut output, nothing) = (Output::default(), Fields::default());
        let resolution = due::resolve(
            spec,
            start,
            inputs,
            |ScriptCall { source, is_relative, start, setup }| {
                let scope = Scope {
                    now: start,
                    zone: setup.zone,
                    schedule: setup.schedule.as_ref(),
                    record: inputs.record,
                    scratchpad: inputs.run.map_or(&nothing, |run| &run.place.scratchpad),
                    inputs: inputs.run.map_or(&nothing, |run| &run.place.inputs),
                    previous: None,
                    catalog: inputs.catalog,
                };
                let (answer, log, scratchpad) = if is_relative {
                    let ran = self.scripts.relative(source, &scope);
                    (ran.answer.map(Reading::Date), ran.log, ran.scratchpad)
                } else {
                    let ran = self.scripts.duration(source, &scope);
                    (ran.answer.map(Reading::Duration), ran.log, ran.scratchpad)
                };
                output = Output { log, scratchpad };
                answer
            },
        );
        (resolution, output)
    }

    /// Returns what is left to do, which is this timer again if it changed meanwhile.
    pub(super) fn settle_timer(&self, id: TimerId) -> Result<Agenda> {
        let found = self.store.read(|view| {
            let Some(timer) = view.find_timer(id)?.filter(|timer| timer.state == State::Executing)
            else {
                return Ok(None);
            };
            let run = timer.run.map(|run| view.run(run)).transpose()?;
            Ok(Some((view.fields(timer.record.as_deref())?, timer, run)))
        })?;
        let Some((record, read, run)) = found else { return Ok(Agenda::default()) };
        let catalog = self.catalog();
        let inputs = Inputs { catalog: &catalog, record: &record, run: run.as_ref(), pinned: None };
        let (resolution, output) = self.resolve(&read.spec, DateInput::Exact(read.started), inputs);

        let settled = self.commit(Pace::Shared, |work| {
            let Some(mut timer) =
                work.tx.find_timer(id)?.filter(|timer| timer.state == State::Executing)
            else {
                return Ok(());
            };
            let mut current = timer.run.map(|run| work.tx.run(run)).transpose()?;
            let scratchpad =
                |run: &Option<Run>| run.as_ref().map(|run| run.place.scratchpad.clone());
            if timer.last_event != read.last_event || scratchpad(&current) != scratchpad(&run) {
                work.tx.agenda.timers.push(id);
                return Ok(());
            }
            append_log(&mut timer.extras.log, output.log);
            work.retime(&mut timer, &By::system(), |timer, now| adopt(timer, resolution, now))?;
            let Some(run) = &mut current else { return work.proceed(&mut timer) };
            work.proceed_in(run, &mut timer)?;
            work.keep_scratchpad(run, output.scratchpad);
            work.advance(run)
        });
        settled.map(|((), agenda)| agenda)
    }

    /// Checks the run's conditions, or else runs its next script step. Returns what is left to do.
    pub(super) fn settle_run(&self, id: RunId) -> Result<Agenda> {
        let found = self.store.read(|view| {
            let run = view.find_run(id)?.filter(|run| run.state == RunState::Running);
            run.map(|run| Ok((view.fields(Some(&run.record))?, run))).transpose()
        })?;
        let Some((record, run)) = found else { return Ok(Agenda::default()) };
        let catalog = self.catalog();
        if run.place.unchecked {
            let verdicts = self.judge(&run, &record, &catalog);
            return self.apply(&run, |work, run| work.obey(run, verdicts));
        }
        let Some(index) = run.next_script() else { return Ok(Agenda::default()) };
        let scope = self.scope(&run, Some(index), &record, &catalog);
        let ran = match run.step_of(&run.place.branches[index]).map(|step| &step.kind) {
            Some(StepKind::Script(source)) => self.scripts.step(source, &scope),
            Some(StepKind::If(source)) => {
                let Ran { answer, log, scratchpad, .. } = self.scripts.condition(source, &scope);
                let answer = answer
                    .map(|holds| Some(if holds { outcome::YES } else { outcome::NO }.to_owned()));
                Ran { answer, log, scratchpad, assigned: Fields::default() }
            }
            _ => Ran {
                answer: Ok(None),
                log: Vec::new(),
                scratchpad: None,
                assigned: Fields::default(),
            },
        };
        self.apply(&run, |work, run| {
            append_log(&mut run.place.log, ran.log);
            match ran.answer {
                Ok(result) => {
                    work.keep_scratchpad(run, ran.scratchpad);
                    work.set_and_complete(
                        run,
                        index,
                        &ran.assigned,
                        result.as_deref().unwrap_or(outcome::COMPLETED),
                    )
                }
                Err(fault) => work.fail_step(run, index, fault),
            }
        })
    }

    fn apply(
        &self,
        read: &Run,
        change: impl FnOnce(&mut Work, &mut Run) -> Result<()>,
    ) -> Result<Agenda> {
        let applied = self.commit(Pace::Shared, |work| {
            let Some(mut run) =
                work.tx.find_run(read.id)?.filter(|run| run.revision == read.revision)
            else {
                work.tx.agenda.runs.push(read.id);
                return Ok(());
            };
            change(work, &mut run)?;
            work.advance(&mut run)
        });
        applied.map(|((), agenda)| agenda)
    }

    fn scope<'a>(
        &self,
        run: &'a Run,
        branch: Option<usize>,
        record: &'a Fields,
        catalog: &'a Catalog,
    ) -> Scope<'a> {
        Scope {
            now: self.store.clock().now(),
            zone: run.zone_in_force(),
            schedule: run.schedule.as_ref(),
            record,
            scratchpad: &run.place.scratchpad,
            inputs: &run.place.inputs,
            previous: branch.and_then(|index| run.place.branches[index].previous.as_deref()),
            catalog,
        }
    }

    fn judge(&self, run: &Run, record: &Fields, catalog: &Catalog) -> Verdicts {
        let mut log = Vec::new();
        let mut holds = |source: Option<&String>, branch| {
            let Some(source) = source else { return Ok(false) };
            let ran = self.scripts.condition(source, &self.scope(run, branch, record, catalog));
            log.extend(ran.log);
            ran.answer
        };
        let cancels = holds(run.workflow.cancel_when.as_ref(), None);
        let pauses = holds(run.workflow.pause_when.as_ref(), None);
        let mut conditions = Vec::new();
        for (index, branch) in run.place.branches.iter().enumerate() {
            if let (BranchStatus::Condition, Some(StepKind::WaitFor { condition, .. })) =
                (&branch.status, run.step_of(branch).map(|step| &step.kind))
            {
                conditions.push((index, holds(Some(condition), Some(index))));
            }
        }
        Verdicts { cancels, pauses, conditions, log }
    }
}

impl Work<'_, '_> {
    fn obey(&mut self, run: &mut Run, verdicts: Verdicts) -> Result<()> {
        let (workflow, system) = (run.workflow.clone(), By::system());
        let quote = |source: &Option<String>| excerpt(source.as_deref().unwrap_or_default());
        run.place.unchecked = false;
        append_log(&mut run.place.log, verdicts.log);
        if verdicts.cancels == Ok(true) {
            let by = system
                .because(Text::verbatim(format!("cancel_when: {}", quote(&workflow.cancel_when))));
            return self.end_run(run, RunState::Cancelled, &by);
        }
        let failed = [("cancel_when:", &verdicts.cancels), ("pause_when:", &verdicts.pauses)];
        let fault = failed.into_iter().find_map(|(name, verdict)| {
            let fault = verdict.as_ref().err()?;
            Some(Fault { message: Text::verbatim(name).then(&fault.message), line: fault.line })
        });
        let reason = match &fault {
            Some(fault) => fault.message.clone(),
            None if verdicts.pauses == Ok(true) => {
                Text::verbatim(format!("pause_when: {}", quote(&workflow.pause_when)))
            }
            None => text!("no condition pauses it any more", "keine Bedingung hält ihn mehr an"),
        };
        let by = system.because(reason);
        if let Some(fault) = fault.as_ref().filter(|fault| Some(*fault) != run.place.fault.as_ref())
        {
            log_fault(&mut run.place.log, fault, self.tx.now);
            self.tx.log_general(&by.note(EventKind::StepFailed), Some(run.id))?;
        }
        (run.place.fault, run.place.on_hold) = (fault, verdicts.pauses == Ok(true));
        self.update_pause(run, run.place.changed.unwrap_or(run.started), &by)?;
        if run.is_paused() {
            return Ok(());
        }

        // From the last, because a branch that moves on shifts those after it.
        for (index, verdict) in verdicts.conditions.into_iter().rev() {
            match verdict {
                Ok(true) => self.condition_met(run, index)?,
                Ok(false) => self.keep_waiting(run, index)?,
                Err(fault) => self.fail_step(run, index, fault)?,
            }
        }
        Ok(())
    }

    fn condition_met(&mut self, run: &mut Run, index: usize) -> Result<()> {
        // Loops that do nothing but wake each other have not waited.
        if self.tx.now - run.place.branches[index].since >= Duration::seconds(1) {
            run.place.spins = 0;
        }
        if let Some(timeout) = run.place.branches[index].timer.take() {
            let by =
                By::system().because(text!("its condition was met", "seine Bedingung ist erfüllt"));
            self.enter(&mut self.tx.timer(timeout)?, State::Cancelled, &by)?;
        }
        self.complete_step(run, index, outcome::COMPLETED, &By::system())
    }

    /// The timeout starts only now, so that a condition which holds on entry leaves no timer.
    fn keep_waiting(&mut self, run: &mut Run, index: usize) -> Result<()> {
        let timeout =
            run.step_of(&run.place.branches[index]).and_then(|step| step.kind.timer()).cloned();
        if let Some(spec) = timeout.filter(|_| run.place.branches[index].timer.is_none()) {
            return self.start_timer(run, index, &spec);
        }
        Ok(())
    }
}
