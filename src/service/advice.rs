//! What helps a failed timer or step now. A retry is advised only where it could end differently.

use std::sync::Arc;

use super::renamed_steps::likely_map;
use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::due::{self, Cause, Inputs};
use crate::engine::reads_config;
use crate::model::{
    Advice, Branch, Catalog, Fault, FaultKind, Fields, Relative, Remedy, Run, Source, Step,
    StepKind, StepMap, Timer, Workflow,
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
        let advice = match self.failure_today(timer, fault, record.as_ref(), run) {
            _ if fault.kind() == FaultKind::Loop => mend_workflow(fault),
            None => Advice::new(
                Remedy::RetryTimer,
                text!(
                    "With today's record and config, its due time can be computed.",
                    "Mit dem heutigen Datensatz und der Konfiguration lässt sich die Fälligkeit berechnen."
                ),
            ),
            Some(failure) => match failure.cause {
                Cause::EmptyField | Cause::UnreadableField => set_named_field(timer, &failure),
                Cause::Definition => mend_definition(&failure),
                Cause::Script { .. } => {
                    self.on_timer_script(timer, fault, record.as_ref(), branch.is_some())
                }
            },
        };
        Ok(match (run, branch) {
            (Some(run), Some(branch)) => self.with_todays_workflow(advice, run, Some(branch)),
            _ => advice,
        })
    }

    fn on_timer_script(
        &self,
        timer: &Timer,
        fault: &Fault,
        record: Option<&StoredRecord>,
        is_of_step: bool,
    ) -> Advice {
        let failure = Failure { fault, at: timer.since, record, script: script_of(timer) };
        match self.changed_relative(timer).or_else(|| self.reason_to_retry(&failure)) {
            Some(reason) => Advice::new(Remedy::RetryTimer, reason),
            // Without a record, there is no field to set.
            None if fault.kind() == FaultKind::EmptyField && record.is_some() => {
                set_field_of_script(timer, fault, is_of_step)
            }
            None if matches!(timer.spec.source, Source::Relative(_)) => mend_relative(),
            None if is_of_step => mend_workflow(fault),
            None => edit_script(fault),
        }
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
        let step = branch.and_then(|branch| run.step_of(branch));
        let map = likely_map(run, self.catalog);
        let migrated = StepMap::parse(&map).and_then(|map| run.migrated(self.catalog, &map));
        let is_changed_here = match &migrated {
            Ok(migrated) => !agree_at(run, migrated, branch),
            // Only the operator can tell which of the new steps is meant.
            Err(_) if !map.is_empty() => true,
            Err(refusal) => return without_migration(advice, step, &refusal.message),
        };
        let advice = if is_changed_here {
            let way_out = text!(
                "A migration tries the step again with today's definition.",
                "Eine Migration versucht den Schritt mit der heutigen Definition erneut."
            );
            Advice::new(Remedy::MigrateRun, workflow_has_changed().then(&way_out))
        } else {
            advice.and(&text!(
                "The config has changed since the start, but not at this place in the workflow.",
                "Die Konfiguration ist seit dem Start geändert, aber nicht an dieser Stelle des Workflows."
            ))
        };
        if map.is_empty() || !matches!(advice.remedy, Remedy::MigrateRun | Remedy::EditWorkflow) {
            return advice;
        }
        let renamed = text!(
            "A step seems to be renamed, so check this mapping: {}.",
            "Ein Schritt ist wohl umbenannt; prüfen Sie diese Zuordnung: {}.",
            map.join(", ")
        );
        Advice { map, ..advice.and(&renamed) }
    }

    /// Resolves the timer as a retry would, short of running its script. None means success.
    fn failure_today(
        &self,
        timer: &Timer,
        fault: &Fault,
        record: Option<&StoredRecord>,
        run: Option<&Run>,
    ) -> Option<due::Failure> {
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
        resolution.calculation.err()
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

fn script_of(timer: &Timer) -> &str {
    match (&timer.spec.source, &timer.setup.relative) {
        (Source::Script(script), _) | (_, Some(Relative::Script(script))) => script,
        _ => "",
    }
}

/// Tells whether a run does the same after its migration: at the step of `branch`, or else in its
/// conditions. A step's new name makes no difference.
fn agree_at(run: &Run, migrated: &Run, branch: Option<&Branch>) -> bool {
    let (own, today) = (&*run.workflow, &*migrated.workflow);
    let Some((branch, step)) = branch.and_then(|branch| Some((branch, run.step_of(branch)?)))
    else {
        return own.pause_when == today.pause_when && own.cancel_when == today.cancel_when;
    };
    let routes = |workflow: &Workflow, step: &Step| -> Vec<(String, Vec<String>)> {
        let name = |index: &usize| workflow.steps.get(*index).map(|to| to.name.clone());
        let routes = step.routes.iter();
        routes
            .map(|route| (route.outcome.clone(), route.to.iter().filter_map(name).collect()))
            .collect()
    };
    // A migration keeps the order of the branches.
    let mut pairs = run.progress.branches.iter().zip(&migrated.progress.branches);
    let moved = pairs.find(|(old, _)| old.step == branch.step).map(|(_, new)| new);
    moved.and_then(|moved| migrated.step_of(moved)).is_some_and(|other| {
        other.kind == step.kind
            && (&own.schedule, own.zone) == (&today.schedule, today.zone)
            && routes(own, step) == routes(today, other)
    })
}

fn workflow_has_changed() -> Text {
    text!(
        "The workflow has changed in the config since the start.",
        "Der Workflow ist seit dem Start in der Konfiguration geändert."
    )
}

/// Replaces advice that rests on a migration, for a run that cannot migrate.
fn without_migration(advice: Advice, step: Option<&Step>, refusal: &Text) -> Advice {
    let cannot = text!("It cannot migrate:", "Eine Migration ist nicht möglich:");
    let message = workflow_has_changed().then(&cannot).then(refusal);
    if advice.remedy != Remedy::EditWorkflow {
        return advice.and(&message);
    }
    let Some(step) = step else {
        return Advice::new(Remedy::CancelRun, message).and(&text!(
            "To keep the run, put that back into the config, and mend the condition. Otherwise cancel it.",
            "Um den Lauf zu behalten, tragen Sie das wieder ein und korrigieren die Bedingung. Sonst stornieren Sie ihn."
        ));
    };
    let skip = Advice::new(Remedy::SkipStep, message);
    if step.usual_outcome().is_some() {
        return skip;
    }
    let outcomes: Vec<_> = step.outcomes().into_iter().map(str::to_owned).collect();
    let choose = text!(
        "A skip needs one of its outcomes: {}.",
        "Zum Überspringen braucht es eines seiner Ergebnisse: {}.",
        outcomes.join(", ")
    );
    Advice { outcomes, ..skip.and(&choose) }
}

fn set_record(field: Option<&str>) -> Advice {
    let message = text!(
        "Set the field in the record, and then retry.",
        "Setzen Sie das Feld im Datensatz, und wiederholen Sie dann."
    );
    Advice { field: field.map(str::to_owned), ..Advice::new(Remedy::EditRecord, message) }
}

/// Advises on a timer whose options name a field that it cannot use.
fn set_named_field(timer: &Timer, failure: &due::Failure) -> Advice {
    let spec = &timer.spec;
    match failure.error.field.as_deref() {
        Some("schedule_field") if failure.cause == Cause::UnreadableField => {
            set_record(spec.schedule.field()).and(&text!(
                "If the config lacks the schedule, add it there instead.",
                "Fehlt der Zeitplan in der Konfiguration, ergänzen Sie ihn stattdessen dort."
            ))
        }
        Some("schedule_field") => set_record(spec.schedule.field()),
        Some("zone_field") => set_record(spec.zone.field()),
        _ => set_record(spec.source_field()),
    }
}

/// Advises on a script that has read an empty field, which may be the wrong one.
fn set_field_of_script(timer: &Timer, fault: &Fault, is_of_step: bool) -> Advice {
    let otherwise = if is_of_step || matches!(timer.spec.source, Source::Relative(_)) {
        text!(
            "If the script reads the wrong field, mend it in the config instead.",
            "Liest das Skript das falsche Feld, korrigieren Sie es stattdessen in der Konfiguration."
        )
    } else {
        text!(
            "If the script reads the wrong field, replace it with `edit --script` instead.",
            "Liest das Skript das falsche Feld, ersetzen Sie es stattdessen mit `edit --script`."
        )
    };
    set_record(fault.empty_field()).and(&otherwise)
}

fn mend_definition(failure: &due::Failure) -> Advice {
    let message = if failure.error.field.as_deref() == Some("workflow") {
        text!(
            "A retry would fail again. Put the workflow back into the config, and then retry.",
            "Eine Wiederholung schlüge erneut fehl. Tragen Sie zuerst den Workflow wieder in die Konfiguration ein."
        )
    } else {
        text!(
            "A retry would fail again. Mend the config and then retry, or edit the timer.",
            "Eine Wiederholung schlüge erneut fehl. Korrigieren Sie zuerst die Konfiguration, oder ändern Sie den Timer."
        )
    };
    Advice::new(Remedy::EditDefinition, message)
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
