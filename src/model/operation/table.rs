//! The one table of operations. It drives the subcommands, the routes and the console's commands.

use serde::{Deserialize, Serialize};
use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::mending::{Mending, refuse_without_step};
use super::terms::{Argument, ArgumentKind, ArgumentValues, Scope, Verb};
use crate::calendar::DateInput;
use crate::model::{DeliveryState, PauseReason, Run, State, TimerEdit};
use crate::text::{Text, Wording};
use crate::{Result, text};

/// What an operator does to a timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, EnumCount)]
#[strum(serialize_all = "snake_case")]
pub enum Operation {
    Cancel,
    Pause,
    Resume,
    Fire,
    /// A date without an offset is read in the timer's zone.
    Reschedule(DateInput),
    Retry,
    Recalculate,
}

/// What an operator does to a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, EnumCount, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum RunOperation {
    Cancel,
    Pause,
    Resume,
    /// Tries its failed steps and timers again.
    Retry,
}

/// What an operator does to a delivery that has not succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, EnumCount, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum DeliveryOperation {
    Retry,
    Skip,
}

/// What an operator does to an SLA clock. All else about a clock follows from its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, EnumCount)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum ClockOperation {
    /// Works it out again from its record's history, with today's definition.
    Migrate,
}

/// An operation on any kind of thing, with its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AnyOperation {
    Timer(Operation),
    Run(RunOperation),
    Delivery(DeliveryOperation),
    Clock(ClockOperation),
    Mend(Mending),
    Edit(TimerEdit),
}

/// One row of [`OPERATIONS`].
#[derive(Debug)]
pub struct OperationSpec {
    pub verb: &'static Verb,
    pub scope: Scope,
    /// Its description in `--help` and in `/openapi.json`, which are in English only.
    pub help: &'static str,
    /// What a confirmation tells the operator about it.
    pub effect: Option<Wording>,
    /// Whether it cannot be taken back, so that the console always asks first.
    pub is_destructive: bool,
    pub arguments: &'static [Argument],
    pub(super) build: fn(&ArgumentValues) -> Result<AnyOperation>,
}

impl Verb {
    pub const RECALCULATE: Self = Self {
        name: "recalculate",
        key: "=",
        imperative: Wording("recalculate", "neu berechnen"),
        done: Wording("recalculated", "neu berechnet"),
        about: Wording(
            "Recalculate with today's schedules",
            "Mit den heutigen Zeitplänen neu berechnen",
        ),
    };
    pub const RETRY: Self = Self {
        name: "retry",
        key: "t",
        imperative: Wording("retry", "wiederholen"),
        done: Wording("retried", "wiederholt"),
        about: Wording(
            "Try a failed timer, step or delivery again",
            "Fehlgeschlagenes erneut versuchen",
        ),
    };
    pub const SKIP: Self = Self {
        name: "skip",
        key: "x",
        imperative: Wording("skip", "überspringen"),
        done: Wording("skipped", "übersprungen"),
        about: Wording(
            "Skip a run's step, or give up a delivery",
            "Einen Schritt oder eine Zustellung überspringen",
        ),
    };
    pub const RESUME: Self = Self {
        name: "resume",
        key: "u",
        imperative: Wording("resume", "fortsetzen"),
        done: Wording("resumed", "fortgesetzt"),
        about: Wording("Resume the timer or run", "Timer oder Lauf fortsetzen"),
    };
    /// In German, "abbrechen" would read as "close this dialog".
    pub const CANCEL: Self = Self {
        name: "cancel",
        key: "c",
        imperative: Wording("cancel", "stornieren"),
        done: Wording("cancelled", "storniert"),
        about: Wording("Cancel the timer or run", "Timer oder Lauf stornieren"),
    };
    pub const FIRE: Self = Self {
        name: "fire",
        key: "f",
        imperative: Wording("fire", "auslösen"),
        done: Wording("fired", "ausgelöst"),
        about: Wording("Fire the timer now", "Timer jetzt auslösen"),
    };
    pub const RESCHEDULE: Self = Self {
        name: "reschedule",
        key: "r",
        imperative: Wording("reschedule", "verschieben"),
        done: Wording("rescheduled", "verschoben"),
        about: Wording("Move the timer to another time", "Timer auf eine andere Zeit verschieben"),
    };
    pub const MIGRATE: Self = Self {
        name: "migrate",
        key: "m",
        imperative: Wording("migrate", "migrieren"),
        done: Wording("migrated", "migriert"),
        about: Wording("Move it to today's definition", "Auf die heutige Definition umstellen"),
    };
    pub const PAUSE: Self = Self {
        name: "pause",
        key: "p",
        imperative: Wording("pause", "anhalten"),
        done: Wording("paused", "angehalten"),
        about: Wording("Pause the timer or run", "Timer oder Lauf anhalten"),
    };
}

const NEW_DUE_TIME: Argument = Argument {
    name: "at",
    kind: ArgumentKind::Date,
    is_required: true,
    label: Wording("New time", "Neue Zeit"),
    help: "The new due time. Without an offset or a zone, it is in the timer's zone",
    example: "2027-03-01T16:00:00Z",
};

/// Every operation, in the order in which `--help` lists them.
pub static OPERATIONS: &[OperationSpec] = &[
    OperationSpec {
        verb: &Verb::CANCEL,
        scope: Scope::Timers(State::LIVE),
        help: "Cancel timers",
        effect: Some(Wording(
            "A cancelled timer never fires. This cannot be undone.",
            "Ein stornierter Timer löst nie aus. Das ist endgültig.",
        )),
        is_destructive: true,
        arguments: &[],
        build: |_| Ok(Operation::Cancel.into()),
    },
    OperationSpec {
        verb: &Verb::PAUSE,
        scope: Scope::Timers(&[State::Waiting]),
        help: "Pause waiting timers, keeping their time left",
        effect: Some(Wording(
            "The time left is kept until you resume.",
            "Die Restzeit bleibt bis zum Fortsetzen erhalten.",
        )),
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(Operation::Pause.into()),
    },
    OperationSpec {
        verb: &Verb::RESUME,
        scope: Scope::Timers(&[State::Paused]),
        help: "Resume paused timers",
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(Operation::Resume.into()),
    },
    OperationSpec {
        verb: &Verb::FIRE,
        scope: Scope::Timers(State::LIVE),
        help: "Fire timers now",
        effect: Some(Wording(
            "What was to follow the wait happens now.",
            "Was auf das Warten folgt, geschieht jetzt.",
        )),
        is_destructive: true,
        arguments: &[],
        build: |_| Ok(Operation::Fire.into()),
    },
    OperationSpec {
        verb: &Verb::RETRY,
        scope: Scope::Timers(&[State::Error]),
        help: "Compute timers in error again",
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(Operation::Retry.into()),
    },
    OperationSpec {
        verb: &Verb::RECALCULATE,
        scope: Scope::Timers(&[State::Waiting, State::Paused]),
        help: "Compute due times again with today's schedules and zone rules",
        effect: Some(Wording(
            "A due time that has then passed fires at once.",
            "Was dann überfällig ist, wird sofort ausgelöst.",
        )),
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(Operation::Recalculate.into()),
    },
    OperationSpec {
        verb: &Verb::RESCHEDULE,
        scope: Scope::Timers(&[State::Error, State::Waiting, State::Paused]),
        help: "Move a timer to a date",
        effect: Some(Wording(
            "Give a date, or a duration from now. It then no longer follows its record.",
            "Geben Sie ein Datum oder eine Dauer ab jetzt an. Er folgt dann nicht mehr seinem Datensatz.",
        )),
        is_destructive: false,
        arguments: &[NEW_DUE_TIME],
        build: |values| Ok(Operation::Reschedule(values.date(&NEW_DUE_TIME)?).into()),
    },
    OperationSpec {
        verb: &Verb::EDIT,
        scope: Scope::Timers(State::LIVE),
        help: "Change the script or options of timers, and compute them again from their start",
        effect: None,
        is_destructive: false,
        arguments: &[Argument::TIMER_OPTIONS],
        build: |values| Ok(values.edit()?.into()),
    },
    OperationSpec {
        verb: &Verb::CANCEL,
        scope: Scope::Runs(|_, _| None),
        help: "Cancel runs and their timers",
        effect: Some(Wording(
            "No further step runs. This cannot be undone.",
            "Kein weiterer Schritt läuft. Das ist endgültig.",
        )),
        is_destructive: true,
        arguments: &[],
        build: |_| Ok(RunOperation::Cancel.into()),
    },
    OperationSpec {
        verb: &Verb::PAUSE,
        scope: Scope::Runs(refuse_pause),
        help: "Pause runs and their timers",
        effect: Some(Wording(
            "The time left is kept until you resume.",
            "Die Restzeit bleibt bis zum Fortsetzen erhalten.",
        )),
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(RunOperation::Pause.into()),
    },
    OperationSpec {
        verb: &Verb::RESUME,
        scope: Scope::Runs(refuse_resume),
        help: "Resume paused runs",
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(RunOperation::Resume.into()),
    },
    OperationSpec {
        verb: &Verb::RETRY,
        scope: Scope::Runs(refuse_retry),
        help: "Try the failed steps and timers of runs again",
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(RunOperation::Retry.into()),
    },
    OperationSpec {
        verb: &Verb::MIGRATE,
        scope: Scope::Runs(|_, _| None),
        help: "Move runs to today's definition, and try their failed steps again",
        effect: None,
        is_destructive: true,
        arguments: &[Argument::MAP],
        build: |values| Ok(values.migration()?.into()),
    },
    OperationSpec {
        verb: &Verb::SKIP,
        scope: Scope::Runs(refuse_without_step),
        help: "Have runs leave a step by an outcome, without doing it",
        effect: None,
        is_destructive: true,
        arguments: &[Argument::STEP_TO_SKIP, Argument::OUTCOME, Argument::FORCE],
        build: |values| Ok(values.skip().into()),
    },
    OperationSpec {
        verb: &Verb::GOTO,
        scope: Scope::Runs(refuse_without_step),
        help: "Have runs end their step and enter another",
        effect: None,
        is_destructive: true,
        arguments: &[Argument::STEP_TO_LEAVE, Argument::DESTINATION, Argument::FORCE],
        build: |values| Ok(values.goto()?.into()),
    },
    OperationSpec {
        verb: &Verb::RETRY,
        scope: Scope::Deliveries(&[
            DeliveryState::Pending,
            DeliveryState::Failed,
            DeliveryState::Skipped,
        ]),
        help: "Try deliveries again now",
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(DeliveryOperation::Retry.into()),
    },
    OperationSpec {
        verb: &Verb::SKIP,
        scope: Scope::Deliveries(&[DeliveryState::Pending, DeliveryState::Failed]),
        help: "Give deliveries up",
        effect: Some(Wording(
            "A skipped delivery is never sent.",
            "Eine übersprungene Zustellung wird nie gesendet.",
        )),
        is_destructive: true,
        arguments: &[],
        build: |_| Ok(DeliveryOperation::Skip.into()),
    },
    OperationSpec {
        verb: &Verb::MIGRATE,
        scope: Scope::Clocks,
        help: "Work clocks out again from their records' history, with today's definition",
        effect: Some(Wording(
            "Its figures may change, also in past reports. An alert that has then passed is sent.",
            "Ihre Zahlen können sich ändern, auch in früheren Berichten. Eine dann überfällige Warnung wird gesendet.",
        )),
        is_destructive: true,
        arguments: &[],
        build: |_| Ok(ClockOperation::Migrate.into()),
    },
];

fn refuse_pause(run: &Run, _has_failed_timer: bool) -> Option<Text> {
    let id = run.id;
    if run.progress.pauses.has(&PauseReason::Operator) {
        return Some(text!("Run {id} is paused already.", "Lauf {id} ist schon angehalten."));
    }
    None
}

fn refuse_resume(run: &Run, _has_failed_timer: bool) -> Option<Text> {
    let id = run.id;
    if run.progress.pauses.has(&PauseReason::Operator) {
        None
    } else if run.is_paused() {
        Some(text!(
            "Run {id} is paused by its workflow's conditions. Change its record to resume it.",
            "Lauf {id} ist durch die Bedingungen seines Workflows angehalten. Ändern Sie seinen Datensatz."
        ))
    } else {
        Some(text!("Run {id} is not paused.", "Lauf {id} ist nicht angehalten."))
    }
}

fn refuse_retry(run: &Run, has_failed_timer: bool) -> Option<Text> {
    let id = run.id;
    if has_failed_timer || run.fault().is_some() {
        return None;
    }
    Some(text!("Nothing in run {id} has failed.", "In Lauf {id} ist nichts fehlgeschlagen."))
}

impl From<Operation> for AnyOperation {
    fn from(operation: Operation) -> Self {
        Self::Timer(operation)
    }
}

impl From<RunOperation> for AnyOperation {
    fn from(operation: RunOperation) -> Self {
        Self::Run(operation)
    }
}

impl From<DeliveryOperation> for AnyOperation {
    fn from(operation: DeliveryOperation) -> Self {
        Self::Delivery(operation)
    }
}

impl From<ClockOperation> for AnyOperation {
    fn from(operation: ClockOperation) -> Self {
        Self::Clock(operation)
    }
}

impl From<Mending> for AnyOperation {
    fn from(mending: Mending) -> Self {
        Self::Mend(mending)
    }
}

impl From<TimerEdit> for AnyOperation {
    fn from(edit: TimerEdit) -> Self {
        Self::Edit(edit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operation_has_one_row() {
        let variants = Operation::COUNT
            + RunOperation::COUNT
            + DeliveryOperation::COUNT
            + ClockOperation::COUNT
            + Mending::COUNT;
        // An edit is one more.
        assert_eq!(OPERATIONS.len(), variants + 1);
        for spec in OPERATIONS {
            let mut values = ArgumentValues::default();
            for argument in spec.arguments {
                values.set(argument, argument.example);
            }
            assert!(std::ptr::eq(spec.build(&values).unwrap().spec(), spec), "{}", spec.help);
        }
    }
}
