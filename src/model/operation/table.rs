//! The one table of operations. It drives the subcommands, the routes and the console's commands.

use serde::{Deserialize, Serialize};
use strum::{EnumCount, EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::mending::{Mending, refuse_without_step};
use super::new_time::NewTime;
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
    /// A reschedule that also takes `+2h` or `tomorrow 9:00`.
    #[strum(serialize = "reschedule")]
    RescheduleTo(NewTime),
    /// Passes over one occurrence of a series.
    Skip,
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
    /// Its description in `--help`, and in English in `/openapi.json`.
    pub help: Wording,
    /// What a confirmation tells the operator about it.
    pub effect: Option<Wording>,
    /// Whether it ends something, so that the console always asks first.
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
            "Skip an occurrence or a run's step, or give up a delivery",
            "Termin, Schritt oder Zustellung überspringen",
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
    help: Wording(
        "The new due time, or +2h, -30m or +1wd from the present one, in the timer's working time. A date without an offset or a zone is in the timer's zone",
        "Die neue Fälligkeit, oder +2h, -30m oder +1wd ab der jetzigen, in der Arbeitszeit des Timers. Ein Datum ohne Offset und Zeitzone gilt in der Zeitzone des Timers",
    ),
    example: "2027-03-01T16:00:00Z",
};

/// Every operation, in the order in which `--help` lists them.
pub static OPERATIONS: &[OperationSpec] = &[
    OperationSpec {
        verb: &Verb::CANCEL,
        scope: Scope::Timers(State::LIVE),
        help: Wording("Cancel timers", "Timer stornieren"),
        effect: Some(Wording(
            "A cancelled timer does not fire.",
            "Ein stornierter Timer löst nicht aus.",
        )),
        is_destructive: true,
        arguments: &[],
        build: |_| Ok(Operation::Cancel.into()),
    },
    OperationSpec {
        verb: &Verb::PAUSE,
        scope: Scope::Timers(&[State::Waiting]),
        help: Wording(
            "Pause waiting timers, keeping their time left",
            "Wartende Timer anhalten; ihre Restzeit bleibt erhalten",
        ),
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
        help: Wording("Resume paused timers", "Angehaltene Timer fortsetzen"),
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(Operation::Resume.into()),
    },
    OperationSpec {
        verb: &Verb::FIRE,
        scope: Scope::Timers(State::LIVE),
        help: Wording("Fire timers now", "Timer jetzt auslösen"),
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
        help: Wording("Compute timers in error again", "Timer mit Fehler erneut berechnen"),
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(Operation::Retry.into()),
    },
    OperationSpec {
        verb: &Verb::RECALCULATE,
        scope: Scope::Timers(&[State::Waiting, State::Paused]),
        help: Wording(
            "Compute due times again with today's schedules and zone rules",
            "Fälligkeiten mit den heutigen Zeitplänen und Zeitzonenregeln neu berechnen",
        ),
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
        help: Wording("Move a timer to a date", "Einen Timer auf ein Datum verschieben"),
        effect: Some(Wording(
            "Give a date, a duration from now, or +2h from its due time. It then no longer follows its record.",
            "Geben Sie ein Datum an, eine Dauer ab jetzt oder +2h ab der Fälligkeit. Er folgt dann nicht mehr seinem Datensatz.",
        )),
        is_destructive: false,
        arguments: &[NEW_DUE_TIME],
        build: |values| Ok(Operation::RescheduleTo(values.new_time(&NEW_DUE_TIME)?).into()),
    },
    OperationSpec {
        verb: &Verb::SKIP,
        scope: Scope::Timers(&[State::Waiting, State::Paused]),
        help: Wording(
            "Pass over one occurrence of a series",
            "Einen Termin einer Serie überspringen",
        ),
        effect: Some(Wording(
            "This occurrence does not fire, and the series goes on.",
            "Dieser Termin löst nicht aus, und die Serie geht weiter.",
        )),
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(Operation::Skip.into()),
    },
    OperationSpec {
        verb: &Verb::EDIT,
        scope: Scope::Timers(State::LIVE),
        help: Wording(
            "Change the script or options of timers, and compute them again from their start",
            "Skript oder Optionen von Timern ändern und sie ab ihrem Start neu berechnen",
        ),
        effect: None,
        is_destructive: false,
        arguments: &[Argument::TIMER_OPTIONS],
        build: |values| Ok(values.edit()?.into()),
    },
    OperationSpec {
        verb: &Verb::CANCEL,
        scope: Scope::Runs(|_, _| None),
        help: Wording("Cancel runs and their timers", "Läufe und ihre Timer stornieren"),
        effect: Some(Wording("No further step runs.", "Kein weiterer Schritt läuft.")),
        is_destructive: true,
        arguments: &[],
        build: |_| Ok(RunOperation::Cancel.into()),
    },
    OperationSpec {
        verb: &Verb::PAUSE,
        scope: Scope::Runs(refuse_pause),
        help: Wording("Pause runs and their timers", "Läufe und ihre Timer anhalten"),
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
        help: Wording("Resume paused runs", "Angehaltene Läufe fortsetzen"),
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(RunOperation::Resume.into()),
    },
    OperationSpec {
        verb: &Verb::RETRY,
        scope: Scope::Runs(refuse_retry),
        help: Wording(
            "Try the failed steps and timers of runs again",
            "Die fehlgeschlagenen Schritte und Timer von Läufen wiederholen",
        ),
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(RunOperation::Retry.into()),
    },
    OperationSpec {
        verb: &Verb::MIGRATE,
        scope: Scope::Runs(|_, _| None),
        help: Wording(
            "Move runs to today's definition, and try their failed steps again",
            "Läufe auf die heutige Definition umstellen und ihre fehlgeschlagenen Schritte wiederholen",
        ),
        effect: None,
        is_destructive: true,
        arguments: &[Argument::MAP],
        build: |values| Ok(values.migration()?.into()),
    },
    OperationSpec {
        verb: &Verb::SKIP,
        scope: Scope::Runs(refuse_without_step),
        help: Wording(
            "Have runs leave a step by an outcome, without doing it",
            "Läufe einen Schritt mit einem Ergebnis verlassen lassen, ohne ihn auszuführen",
        ),
        effect: None,
        is_destructive: true,
        arguments: &[Argument::STEP_TO_SKIP, Argument::OUTCOME, Argument::FORCE],
        build: |values| Ok(values.skip().into()),
    },
    OperationSpec {
        verb: &Verb::GOTO,
        scope: Scope::Runs(refuse_without_step),
        help: Wording(
            "Have runs end their step and enter another",
            "Läufe ihren Schritt beenden und bei einem anderen weitermachen lassen",
        ),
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
        help: Wording("Try deliveries again now", "Zustellungen jetzt wiederholen"),
        effect: None,
        is_destructive: false,
        arguments: &[],
        build: |_| Ok(DeliveryOperation::Retry.into()),
    },
    OperationSpec {
        verb: &Verb::SKIP,
        scope: Scope::Deliveries(&[DeliveryState::Pending, DeliveryState::Failed]),
        help: Wording("Give deliveries up", "Zustellungen aufgeben"),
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
        help: Wording(
            "Work clocks out again from their records' history, with today's definition",
            "Uhren mit der heutigen Definition aus dem Verlauf ihrer Datensätze neu berechnen",
        ),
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

impl Operation {
    /// Where it moves a timer to, if it is a reschedule.
    pub(crate) fn new_time(self) -> Option<NewTime> {
        match self {
            Self::Reschedule(date) => Some(NewTime::Date(date)),
            Self::RescheduleTo(time) => Some(time),
            _ => None,
        }
    }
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
        // An edit is one more, and the two kinds of reschedule share a row.
        assert_eq!(OPERATIONS.len(), variants);
        for spec in OPERATIONS {
            let mut values = ArgumentValues::default();
            for argument in spec.arguments {
                values.set(argument, argument.example);
            }
            assert!(std::ptr::eq(spec.build(&values).unwrap().spec(), spec), "{:?}", spec.help);
        }
    }
}
