//! The verbs and arguments of the operations that mend a run or a timer.

use strum::{EnumCount, IntoStaticStr};

use super::terms::{Argument, ArgumentKind, ArgumentValues, Verb};
use crate::model::{Run, StepMap, TimerEdit, TimerOption};
use crate::text::{Text, Wording};
use crate::{Result, text};

/// What an operator does to a run that cannot go on as it is.
#[derive(Clone, Debug, PartialEq, Eq, IntoStaticStr, EnumCount)]
#[strum(serialize_all = "snake_case")]
pub enum Mending {
    /// Moves it to today's definition, matching steps by name.
    Migrate(StepMap),
    /// Leaves a step by an outcome without doing it.
    Skip {
        /// It is needed only while the run is at several steps.
        step: Option<String>,
        /// It is `completed` by default, and needed for a step that decides the route.
        outcome: Option<String>,
        /// Goes ahead even if a join could then no longer complete.
        force: bool,
    },
    /// Ends a branch's step and enters another.
    Goto {
        step: String,
        /// The step to leave. It is needed only while the run is at several.
        from: Option<String>,
        /// Goes ahead even if a join could then no longer complete, or steps would be done twice.
        force: bool,
    },
}

impl Verb {
    pub const GOTO: Self = Self {
        name: "goto",
        key: ">",
        imperative: Wording("move", "umleiten"),
        done: Wording("moved", "umgeleitet"),
        about: Wording("Send the run to another step", "Lauf zu einem anderen Schritt umleiten"),
    };
    pub const EDIT: Self = Self {
        name: "edit",
        key: "E",
        imperative: Wording("edit", "ändern"),
        done: Wording("edited", "geändert"),
        about: Wording(
            "Edit the timer's script or options",
            "Skript oder Optionen des Timers ändern",
        ),
    };
}

impl Argument {
    pub const MAP: Self = Self {
        name: "map",
        kind: ArgumentKind::StepMap,
        is_required: false,
        label: Wording("In place of", "Anstelle von"),
        help: Wording(
            "The new name of a step that was renamed",
            "Der neue Name eines umbenannten Schritts",
        ),
        example: "remind=chase",
    };
    pub const STEP_TO_SKIP: Self = Self {
        name: "step",
        kind: ArgumentKind::LiveStep,
        is_required: false,
        label: Wording("Step", "Schritt"),
        help: Wording(
            "The step to skip. It is needed only while a run is at several, and not just one has failed",
            "Der Schritt, der übersprungen wird. Nur nötig, wenn ein Lauf bei mehreren steht und nicht genau einer fehlgeschlagen ist",
        ),
        example: "remind",
    };
    pub const OUTCOME: Self = Self {
        name: "as",
        kind: ArgumentKind::Outcome,
        is_required: false,
        label: Wording("Outcome", "Ergebnis"),
        help: Wording(
            "The outcome to leave by. It is completed by default, and needed for an if or a manual step",
            "Das Ergebnis, mit dem er verlassen wird. Standard ist completed; bei if und manuellen Schritten ist es nötig",
        ),
        example: "completed",
    };
    pub const DESTINATION: Self = Self {
        name: "step",
        kind: ArgumentKind::Destination,
        is_required: true,
        label: Wording("Go to", "Weiter bei"),
        help: Wording("The step to enter", "Der Schritt, bei dem es weitergeht"),
        example: "remind",
    };
    pub const STEP_TO_LEAVE: Self = Self {
        name: "from",
        kind: ArgumentKind::LiveStep,
        is_required: false,
        label: Wording("From", "Von"),
        help: Wording(
            "The step to leave. It is needed only while a run is at several, and not just one has failed",
            "Der Schritt, der verlassen wird. Nur nötig, wenn ein Lauf bei mehreren steht und nicht genau einer fehlgeschlagen ist",
        ),
        example: "route",
    };
    pub const FORCE: Self = Self {
        name: "force",
        kind: ArgumentKind::Switch,
        is_required: false,
        label: Wording("Force", "Erzwingen"),
        help: Wording(
            "Go ahead even if a join could then no longer complete, or steps would be done twice",
            "Auch ausführen, wenn ein Join dann nicht mehr fertig werden kann oder Schritte doppelt liefen",
        ),
        example: "true",
    };
    pub const TIMER_OPTIONS: Self = Self {
        name: "options",
        kind: ArgumentKind::TimerOptions,
        is_required: false,
        label: Wording("Options", "Optionen"),
        help: Wording(
            "The options to change. An empty value takes one away",
            "Die Optionen, die sich ändern. Ein leerer Wert entfernt eine",
        ),
        example: "",
    };
}

pub(super) fn refuse_without_step(run: &Run, _has_failed_timer: bool) -> Option<Text> {
    let id = run.id;
    let message = || text!("Run {id} is at no step.", "Lauf {id} steht bei keinem Schritt.");
    run.live_steps().is_empty().then(message)
}

impl ArgumentValues {
    pub(super) fn migration(&self) -> Result<Mending> {
        let pairs = self.get(&Argument::MAP).map(|pairs| pairs.split('\n'));
        let map = StepMap::parse(pairs.into_iter().flatten());
        Ok(Mending::Migrate(map.map_err(|error| error.at(Argument::MAP.name))?))
    }

    pub(super) fn skip(&self) -> Mending {
        Mending::Skip {
            step: self.name(&Argument::STEP_TO_SKIP),
            outcome: self.name(&Argument::OUTCOME),
            force: self.get(&Argument::FORCE).is_some(),
        }
    }

    pub(super) fn goto(&self) -> Result<Mending> {
        Ok(Mending::Goto {
            step: self.required(&Argument::DESTINATION)?.trim().to_owned(),
            from: self.name(&Argument::STEP_TO_LEAVE),
            force: self.get(&Argument::FORCE).is_some(),
        })
    }

    pub(super) fn edit(&self) -> Result<TimerEdit> {
        let mut edit = TimerEdit::default();
        for option in TimerOption::editable() {
            if let Some(value) = self.option(option) {
                edit.set(option, value)?;
            }
        }
        Ok(edit)
    }

    fn name(&self, argument: &Argument) -> Option<String> {
        self.get(argument).map(|name| name.trim().to_owned())
    }
}
