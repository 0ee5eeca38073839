//! What helps a failed timer or step now. A retry is advised only where it could end differently.

use std::sync::Arc;

use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::due::{self, Cause, Inputs};
use crate::model::{
    Advice, Branch, Catalog, Fault, FaultKind, Fields, Origin, Relative, Remedy, Run, SlaClock,
    Source, Step, StepKind, StepMap, Timer, Workflow,
};
use crate::store::{StoredRecord, View};
use crate::text::Text;
use crate::{Result, text};

/// A record's changes since a failure are looked for among this many of its latest versions.
const VERSIONS_SEARCHED: usize = 50;

/// Compares a failure with the store and the config as they are now.
pub struct Adviser<'a> {
    view: View<'a>,
    catalog: &'a Catalog,
    config_since: Option<Timestamp>,
}

/// A script, condition or step that has failed.
struct Failure<'a> {
    fault: &'a Fault,
    at: Timestamp,
    record: Option<&'a StoredRecord>,
    script: &'a str,
}

impl<'a> Adviser<'a> {
    pub fn new(view: View<'a>, catalog: &'a Catalog) -> Result<Self> {
        let config_since = view.config()?.map(|config| config.version.at);
        Ok(Self { view, catalog, config_since })
    }

    /// Advises on a timer in error. `branch` is given if the timer is that of a step.
    pub fn on_timer(
        &self,
        timer: &Timer,
        fault: &Fault,
        run: Option<&Run>,
        branch: Option<&Branch>,
    ) -> Result<Advice> {
        let record = timer.record.as_ref().map(|key| self.view.stored_record(key)).transpose()?;
        let mend = |otherwise| if branch.is_some() { mend_workflow(fault) } else { otherwise };
        let advice = match self.cause_today(timer, fault, record.as_ref(), run) {
            None => Advice::new(
                Remedy::RetryTimer,
                text!(
                    "With today's record and config, its due time can be computed.",
                    "Mit dem heutigen Datensatz und der Konfiguration lässt sich die Fälligkeit berechnen."
                ),
            ),
            Some(Cause::UnreadableField) if matches!(timer.spec.schedule, Origin::Field(_)) => {
                set_record().and(&text!(
                    "If the config lacks the schedule, add it there instead.",
                    "Fehlt der Zeitplan in der Konfiguration, ergänzen Sie ihn stattdessen dort."
                ))
            }
            Some(Cause::EmptyField | Cause::UnreadableField) => set_record(),
            Some(Cause::Definition) => mend(Advice::new(
                Remedy::EditDefinition,
                text!(
                    "A retry would fail again. Mend the config and then retry, or edit the timer.",
                    "Eine Wiederholung schlüge erneut fehl. Korrigieren Sie zuerst die Konfiguration, oder ändern Sie den Timer."
                ),
            )),
            Some(Cause::Script { .. }) => {
                let failure = Failure {
                    fault,
                    at: timer.since,
                    record: record.as_ref(),
                    script: script_of(timer),
                };
                let reason =
                    self.changed_relative(timer).or_else(|| self.reason_to_retry(&failure));
                match reason {
                    Some(reason) => Advice::new(Remedy::RetryTimer, reason),
                    None if fault.kind() == FaultKind::EmptyField => set_record(),
                    None if matches!(timer.spec.source, Source::Relative(_)) => mend_relative(),
                    None => mend(edit_script(fault)),
                }
            }
        };
        Ok(match (run, branch) {
            (Some(run), Some(branch)) => self.with_todays_workflow(advice, run, Some(branch)),
            _ => advice,
        })
    }

    /// Advises on a failed step, or without a branch on a failed `pause_when` or `cancel_when`.
    pub fn on_run(&self, run: &Run, fault: &Fault, branch: Option<&Branch>) -> Result<Advice> {
        if fault.kind() == FaultKind::StartCondition {
            let message = text!(
                "A retry starts the run anyway. For later runs, mend start_when in the config.",
                "Eine Wiederholung startet den Lauf dennoch. Für spätere korrigieren Sie start_when in der Konfiguration."
            );
            return Ok(Advice::new(Remedy::RetryRun, message));
        }
        let record = self.view.stored_record(&run.record)?;
        // A condition is evaluated again with each change that it reads, which moves the clock.
        let at = branch.map_or(run.clock, |branch| branch.since);
        let script = match branch.and_then(|branch| run.step_of(branch)).map(|step| &step.kind) {
            Some(
                StepKind::Script(source)
                | StepKind::If(source)
                | StepKind::WaitFor { condition: source, .. },
            ) => source,
            _ => "",
        };
        let advice =
            match self.reason_to_retry(&Failure { fault, at, record: Some(&record), script }) {
                Some(reason) => Advice::new(Remedy::RetryRun, reason),
                None => mend_workflow(fault),
            };
        Ok(self.with_todays_workflow(advice, run, branch))
    }

    /// Advises on a stuck clock. `remedy` is the one that follows from its definition alone.
    pub fn on_clock(&self, clock: &SlaClock, fault: &Fault, remedy: Remedy) -> Result<Advice> {
        if remedy != Remedy::EditRecord {
            return Ok(Advice::new(remedy, Text::default()));
        }
        if fault.message.en.contains("ReferenceError: ") {
            let message = text!(
                "Mend the SLA in the config, and then migrate.",
                "Korrigieren Sie das SLA in der Konfiguration, und migrieren Sie dann."
            );
            return Ok(Advice::new(Remedy::EditDefinition, message));
        }
        let record = self.view.stored_record(&clock.record)?;
        let targets = self.catalog.slas.get(&clock.sla).map_or(&[][..], |sla| &sla.targets);
        let mut names = targets.iter().filter_map(|target| match &target.spec.schedule {
            Origin::Field(path) => record.fields.text(path),
            _ => None,
        });
        let has_arrived = |name: String| {
            fault.message.en.contains(&format!("Unknown schedule \"{name}\""))
                && self.catalog.schedule(&name).is_ok()
        };
        if names.any(has_arrived) {
            let message = text!(
                "The config has that schedule now.",
                "Die Konfiguration enthält diesen Zeitplan jetzt."
            );
            return Ok(Advice::new(Remedy::MigrateClock, message));
        }
        Ok(Advice::new(remedy, Text::default()))
    }

    /// Puts a migration in place of `advice`, if the config has changed what the run is stuck at.
    pub fn with_todays_workflow(
        &self,
        advice: Advice,
        run: &Run,
        branch: Option<&Branch>,
    ) -> Advice {
        if !run.is_outdated(self.catalog) {
            return advice;
        }
        let changed = text!(
            "The workflow has changed in the config since the start.",
            "Der Workflow ist seit dem Start in der Konfiguration geändert."
        );
        let migrated = match run.migrated(self.catalog, &StepMap::default()) {
            Ok(migrated) => migrated,
            Err(refusal) => {
                let cannot = text!("It cannot migrate:", "Eine Migration ist nicht möglich:");
                let message = changed.then(&cannot).then(&refusal.message);
                if advice.remedy == Remedy::EditWorkflow && branch.is_some() {
                    return Advice::new(Remedy::SkipStep, message);
                }
                return advice.and(&message);
            }
        };
        let step = branch.and_then(|branch| run.step_of(branch));
        if agree_at(&run.workflow, &migrated.workflow, step) {
            return advice.and(&text!(
                "The config has changed since the start, but not at this place in the workflow.",
                "Die Konfiguration ist seit dem Start geändert, aber nicht an dieser Stelle des Workflows."
            ));
        }
        let way_out = text!(
            "A migration tries the step again with today's definition.",
            "Eine Migration versucht den Schritt mit der heutigen Definition erneut."
        );
        Advice::new(Remedy::MigrateRun, changed.then(&way_out))
    }

    /// Resolves the timer as a retry would, short of running its script. None means success.
    fn cause_today(
        &self,
        timer: &Timer,
        fault: &Fault,
        record: Option<&StoredRecord>,
        run: Option<&Run>,
    ) -> Option<Cause> {
        if fault.kind() == FaultKind::Loop {
            return Some(Cause::Definition);
        }
        let renewed = run.map(|run| {
            let mut run = run.clone();
            run.pinned = Arc::new(self.catalog.pin(&run.workflow, &run.pinned));
            let today =
                run.schedule.as_ref().and_then(|own| self.catalog.schedules.get(own.name()));
            run.schedule = today.cloned().or(run.schedule);
            run
        });
        let no_fields = Fields::default();
        let fields = record.map_or(&no_fields, |record| &record.fields);
        let inputs = Inputs::new(self.catalog, fields, renewed.as_ref()).going_on_from(timer);
        let start = DateInput::Exact(timer.started);
        let resolution = due::resolve(&timer.spec, start, inputs, |_| Err(fault.clone()));
        resolution.calculation.err().map(|failure| failure.cause)
    }

    fn changed_relative(&self, timer: &Timer) -> Option<Text> {
        let Source::Relative(name) = &timer.spec.source else { return None };
        if self.catalog.relatives.get(name) == timer.setup.relative.as_ref() {
            return None;
        }
        Some(text!(
            "Its relative duration has changed since it failed.",
            "Die relative Dauer ist seit dem Fehler geändert."
        ))
    }

    /// Says why a script could end differently now, if it could.
    fn reason_to_retry(&self, failure: &Failure) -> Option<Text> {
        let record_changed = || {
            text!(
                "The record has changed since the failure, so a retry may work.",
                "Der Datensatz ist seit dem Fehler geändert; eine Wiederholung kann gelingen."
            )
        };
        let changed_record = failure.record.filter(|record| record.updated > failure.at);
        match failure.fault.kind() {
            FaultKind::Passing => Some(text!(
                "Such a failure may pass, so a retry may work.",
                "Ein solcher Fehler kann vorübergehen; eine Wiederholung kann gelingen."
            )),
            // Only a value that it reads can lead a script around its mistake.
            FaultKind::Code | FaultKind::EmptyField => changed_record
                .filter(|record| self.has_changed_what_is_read(record, failure))
                .map(|_| record_changed()),
            _ if changed_record.is_some() => Some(record_changed()),
            FaultKind::Other
                if self.config_since > Some(failure.at) && reads_config(failure.script) =>
            {
                Some(text!(
                    "The config has changed since the failure, so a retry may work.",
                    "Die Konfiguration ist seit dem Fehler geändert; eine Wiederholung kann gelingen."
                ))
            }
            _ => None,
        }
    }

    fn has_changed_what_is_read(&self, record: &StoredRecord, failure: &Failure) -> bool {
        // A history that cannot be read gives no reason to retry.
        let versions =
            self.view.versions(&record.key, i64::MAX, VERSIONS_SEARCHED).unwrap_or_default();
        let later = versions.iter().filter(|version| version.at > failure.at);
        later.flat_map(|version| &version.changes).any(|change| {
            let field = change.path.split('.').next().unwrap_or_default();
            [".", "'", "\""].iter().any(|mark| failure.script.contains(&format!("{mark}{field}")))
        })
    }
}

/// Tells whether a script may read a schedule, a relative duration or a property.
fn reads_config(script: &str) -> bool {
    ["Schedule", "schedule", "Calculator", "calculator", "getProperty"]
        .iter()
        .any(|word| script.contains(word))
}

fn script_of(timer: &Timer) -> &str {
    match (&timer.spec.source, &timer.setup.relative) {
        (Source::Script(script), _) | (_, Some(Relative::Script(script))) => script,
        _ => "",
    }
}

/// Tells whether two definitions do the same at a step of the first, or else in their conditions.
fn agree_at(own: &Workflow, today: &Workflow, step: Option<&Step>) -> bool {
    let Some(step) = step else {
        return own.pause_when == today.pause_when && own.cancel_when == today.cancel_when;
    };
    let routes = |workflow: &Workflow, step: &Step| -> Vec<(String, Vec<String>)> {
        let name = |index: &usize| workflow.steps.get(*index).map(|to| to.name.clone());
        let routes = step.routes.iter();
        routes
            .map(|route| (route.outcome.clone(), route.to.iter().filter_map(name).collect()))
            .collect()
    };
    today.step_named(&step.name).map(|index| &today.steps[index]).is_some_and(|other| {
        other.kind == step.kind
            && (&own.schedule, own.zone) == (&today.schedule, today.zone)
            && routes(own, step) == routes(today, other)
    })
}

fn set_record() -> Advice {
    let message = text!(
        "Set the field in the record, and then retry.",
        "Setzen Sie das Feld im Datensatz, und wiederholen Sie dann."
    );
    Advice::new(Remedy::EditRecord, message)
}

fn mend_relative() -> Advice {
    let message = text!(
        "A retry would fail again. Mend its relative duration in the config, and then retry.",
        "Eine Wiederholung schlüge erneut fehl. Korrigieren Sie zuerst die relative Dauer in der Konfiguration."
    );
    Advice::new(Remedy::EditDefinition, message)
}

fn mend_workflow(fault: &Fault) -> Advice {
    let message = text!(
        "A retry would fail again. Mend the workflow in the config, and then migrate.",
        "Eine Wiederholung schlüge erneut fehl. Korrigieren Sie den Workflow in der Konfiguration, und migrieren Sie dann."
    );
    Advice::new(Remedy::EditWorkflow, or_the_record(message, fault))
}

fn edit_script(fault: &Fault) -> Advice {
    let message = text!(
        "A retry would fail again. Edit the timer's script.",
        "Eine Wiederholung schlüge erneut fehl. Ändern Sie das Skript des Timers."
    );
    Advice::new(Remedy::EditTimer, or_the_record(message, fault))
}

fn or_the_record(message: Text, fault: &Fault) -> Text {
    if fault.kind() != FaultKind::Other {
        return message;
    }
    message.then(&text!(
        "If a value is at fault, correct the record and retry.",
        "Liegt es an einem Wert, korrigieren Sie den Datensatz und wiederholen Sie."
    ))
}
