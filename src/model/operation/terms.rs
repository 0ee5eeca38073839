//! The parts that a row of the table of operations is made of.

use std::collections::BTreeMap;

use super::new_time::NewTime;
use crate::calendar::Zone;
use crate::model::{DeliveryState, Run, State, Subject, TimerOption};
use crate::text::{Language, Text, Wording};
use crate::{Error, Result, text};

/// The words and the key that operations of one name share, whatever they act on.
#[derive(Debug, PartialEq, Eq)]
pub struct Verb {
    /// The subcommand, the last part of the route, and the key in `[console.keys]`.
    pub name: &'static str,
    /// The console's default key.
    pub key: &'static str,
    /// As in "cancel 3 timers".
    pub imperative: Wording,
    /// As in "3 timers cancelled".
    pub done: Wording,
    /// Its line in the console's help.
    pub about: Wording,
}

/// The kind of thing that an operation acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
pub enum TargetKind {
    Timer,
    Run,
    Delivery,
    Clock,
}

impl TargetKind {
    /// The noun for `count` of them.
    pub fn noun(self, count: usize, language: Language) -> &'static str {
        let (one, many) = match self {
            Self::Timer => (Wording("timer", "Timer"), Wording("timers", "Timer")),
            Self::Run => (Wording("run", "Lauf"), Wording("runs", "Läufe")),
            Self::Clock => (Wording("clock", "Uhr"), Wording("clocks", "Uhren")),
            Self::Delivery => {
                (Wording("delivery", "Zustellung"), Wording("deliveries", "Zustellungen"))
            }
        };
        if count == 1 { one.get(language) } else { many.get(language) }
    }

    /// The grammar of filters on this kind. Deliveries have no filters.
    pub fn filter_subject(self) -> Option<Subject> {
        match self {
            Self::Timer => Some(Subject::Timers),
            Self::Run => Some(Subject::Runs),
            Self::Clock => Some(Subject::Clocks),
            Self::Delivery => None,
        }
    }
}

/// The timers, runs or deliveries that an operation applies to.
#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// Timers in one of these states.
    Timers(&'static [State]),
    /// Live runs for which the function finds no reason to refuse. It is also told whether one of
    /// the run's timers is in error.
    Runs(fn(&Run, bool) -> Option<Text>),
    /// Deliveries in one of these states.
    Deliveries(&'static [DeliveryState]),
    /// Every SLA clock.
    Clocks,
}

/// A value that an operation needs besides its targets.
#[derive(Debug, PartialEq, Eq)]
pub struct Argument {
    /// The option on the command line, and the key in a request's body.
    pub name: &'static str,
    pub kind: ArgumentKind,
    pub is_required: bool,
    /// Its label in the console's dialog.
    pub label: Wording,
    /// Its description in `--help`, and in English in `/openapi.json`.
    pub help: Wording,
    pub example: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// A [`NewTime`]. A front end that knows the user's zone passes it on.
    Date,
    Text,
    /// It is given or not.
    Switch,
    /// One of the steps at which a run stands.
    LiveStep,
    /// An outcome of that step.
    Outcome,
    /// Any step of a run's workflow. On the command line it follows the ids.
    Destination,
    /// Pairs of the form `OLD=NEW`, which [`ArgumentValues::add`] gathers.
    StepMap,
    /// Stands for the editable options of a timer, which [`ArgumentValues::set_option`] takes.
    TimerOptions,
}

/// What the user gave for an operation's arguments, by their names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArgumentValues {
    texts: BTreeMap<&'static str, String>,
    zone: Option<Zone>,
}

impl ArgumentValues {
    pub fn set(&mut self, argument: &Argument, value: impl Into<String>) {
        self.texts.insert(argument.name, value.into());
    }

    /// Adds one more value of an argument that takes several. They are kept as lines.
    pub fn add(&mut self, argument: &Argument, value: &str) {
        let lines =
            self.get(argument).map_or(value.to_owned(), |lines| format!("{lines}\n{value}"));
        self.set(argument, lines);
    }

    pub fn set_option(&mut self, option: TimerOption, value: impl Into<String>) {
        self.texts.insert(option.key(), value.into());
    }

    pub fn option(&self, option: TimerOption) -> Option<&str> {
        self.texts.get(option.key()).map(String::as_str)
    }

    pub fn get(&self, argument: &Argument) -> Option<&str> {
        self.texts.get(argument.name).map(String::as_str)
    }

    pub fn required(&self, argument: &Argument) -> Result<&str> {
        let name = argument.name;
        self.get(argument).ok_or_else(|| {
            Error::invalid(text!("\"{name}\" is missing.", "„{name}“ fehlt.")).at(name)
        })
    }

    /// Names the zone of a date that has no offset.
    pub fn set_zone(&mut self, zone: Zone) {
        self.zone = Some(zone);
    }

    pub fn new_time(&self, argument: &Argument) -> Result<NewTime> {
        self.parse(argument, |text| NewTime::parse(text, self.zone))
    }

    /// Reads a required argument, so that an error names it.
    pub fn parse<T>(
        &self,
        argument: &Argument,
        parse: impl FnOnce(&str) -> Result<T>,
    ) -> Result<T> {
        parse(self.required(argument)?).map_err(|error| error.at(argument.name))
    }
}
