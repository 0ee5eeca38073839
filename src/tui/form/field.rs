//! The fields that forms are made of. Those of a timer's options come from the table of options.

use super::series;
use crate::model::{FROM_RUN, NameOf, OptionGroup, TimerOption, ValueKind, WORKFLOW};
use crate::text::{Language, Wording};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Text,
    /// Text that can also be picked from a list.
    Lookup,
    /// Text of several lines.
    Area,
    Choice,
    Button,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// No option is given.
    Default,
    /// The timer takes what its workflow run has.
    Workflow,
    /// A switch is turned away from its default.
    Opposite,
    /// The option is given as this word.
    Word(&'static str),
    /// This field appears, and gives the value.
    From(Field),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// The value of a timer's option. The forms for runs and records use some of these too.
    Option(TimerOption),
    /// The choice among options that exclude each other.
    Chooser(OptionGroup),
    /// Takes a duration or a date.
    When,
    /// Shows or hides all but the first four fields of a timer.
    More,
    Workflow,
    Inputs,
    PreviewStart,
    /// Every form has this field.
    #[default]
    Submit,
    SubmitAndAdd,
}

/// Short names for the fields that the console treats specially. Other options need none.
#[expect(non_upper_case_globals, reason = "they stand beside the variants, in patterns too")]
impl Field {
    pub const Name: Self = Self::Option(TimerOption::Name);
    pub const Relative: Self = Self::Option(TimerOption::Relative);
    pub const Source: Self = Self::Option(TimerOption::Field);
    pub const Script: Self = Self::Option(TimerOption::Script);
    pub const Percent: Self = Self::Option(TimerOption::Percent);
    pub const Schedule: Self = Self::Option(TimerOption::Schedule);
    pub const SchedulePath: Self = Self::Option(TimerOption::ScheduleField);
    pub const Zone: Self = Self::Option(TimerOption::Zone);
    pub const ZonePath: Self = Self::Option(TimerOption::ZoneField);
    pub const Record: Self = Self::Option(TimerOption::Record);
    pub const Values: Self = Self::Option(TimerOption::Set);
    pub const Follow: Self = Self::Option(TimerOption::Follow);
    pub const Start: Self = Self::Option(TimerOption::Start);
    pub const Run: Self = Self::Option(TimerOption::Run);
    pub const Action: Self = Self::Option(TimerOption::Action);
    pub const Key: Self = Self::Option(TimerOption::Key);
    pub const BasedOn: Self = Self::Chooser(OptionGroup::Source);
    pub const Wait: Self = Self::Chooser(OptionGroup::Wait);
    pub const ScheduleFrom: Self = Self::Chooser(OptionGroup::ScheduleFrom);
    pub const ZoneFrom: Self = Self::Chooser(OptionGroup::ZoneFrom);
}

impl Field {
    /// The field that gives an option.
    pub(super) fn of(option: TimerOption) -> Self {
        match option {
            TimerOption::Duration | TimerOption::At => Self::When,
            _ => Self::Option(option),
        }
    }

    /// What it holds. Choosers and buttons hold no value.
    pub fn kind(self) -> Option<ValueKind> {
        match self {
            Self::Option(option) => Some(option.kind()),
            Self::When => Some(ValueKind::Text),
            Self::Workflow => Some(ValueKind::Name(NameOf::Workflow)),
            Self::Inputs => Some(ValueKind::Values),
            Self::PreviewStart => Some(ValueKind::Date),
            Self::Chooser(_) | Self::More | Self::Submit | Self::SubmitAndAdd => None,
        }
    }

    pub fn control(self) -> Control {
        use ValueKind as Kind;
        match self.kind() {
            Some(
                Kind::Text | Kind::Key | Kind::Duration | Kind::Date | Kind::Percent | Kind::Number,
            ) => Control::Text,
            Some(Kind::Record | Kind::Run | Kind::FieldPath | Kind::Name(_)) => Control::Lookup,
            Some(Kind::Script | Kind::Values) => Control::Area,
            Some(Kind::Switch { .. } | Kind::Word(_)) => Control::Choice,
            None if matches!(self, Self::Chooser(_)) => Control::Choice,
            None => Control::Button,
        }
    }

    /// The option that it sets, as errors name it. It is empty for choosers and buttons.
    pub fn key(self) -> &'static str {
        match self {
            Self::Option(option) => option.key(),
            Self::When => "when",
            Self::Workflow => "workflow",
            Self::Inputs => "inputs",
            Self::PreviewStart => TimerOption::Start.key(),
            Self::Chooser(_) | Self::More | Self::Submit | Self::SubmitAndAdd => "",
        }
    }

    pub fn label(self, language: Language) -> &'static str {
        let label = match self {
            Self::Option(option) => option.row().label,
            Self::Chooser(group) => Chooser::of(group).label,
            Self::When => Wording("When", "Wann"),
            Self::More => Wording("More options", "Weitere Optionen"),
            Self::Workflow => Wording("Workflow", "Workflow"),
            Self::Inputs => Wording("Script inputs", "Skript-Eingaben"),
            Self::PreviewStart => Wording("Preview from", "Vorschau ab"),
            Self::Submit => Wording("Create", "Anlegen"),
            Self::SubmitAndAdd => Wording("Create and add another", "Anlegen und weiter"),
        };
        label.get(language)
    }

    pub fn help(self, language: Language) -> &'static str {
        let help = match self {
            Self::Option(option) => option.row().help,
            Self::Chooser(group) => Chooser::of(group).help,
            Self::When => Wording(
                "a duration such as 2h or 3wd, or a date such as tomorrow 9:00.",
                "eine Dauer wie 2h oder 3wd, oder ein Datum wie morgen 9:00.",
            ),
            Self::More => Wording(
                "enter shows or hides all other options.",
                "Enter zeigt oder verbirgt alle übrigen Optionen.",
            ),
            Self::Workflow => Wording(
                "one of the workflows in the config.",
                "einer der Workflows aus der Konfiguration.",
            ),
            Self::Inputs => Wording(
                "what scripts see as workflow.inputs; one name = value a line.",
                "für Skripte workflow.inputs; je Zeile Name = Wert.",
            ),
            Self::PreviewStart => Wording(
                "previews it as if started then. The timer is not affected.",
                "zeigt die Vorschau für diesen Start. Den Timer ändert das nicht.",
            ),
            Self::Submit => {
                Wording("stores it and closes the form.", "speichert und schließt das Formular.")
            }
            Self::SubmitAndAdd => Wording(
                "stores the timer and keeps the form open.",
                "speichert den Timer und lässt das Formular offen.",
            ),
        };
        help.get(language)
    }

    /// All that this field can offer. The first is its default.
    pub(super) fn all_choices(self) -> Vec<Choice> {
        match (self, self.kind()) {
            (Self::Chooser(group), _) => choices_in(group),
            (_, Some(ValueKind::Switch { .. })) => vec![Choice::Default, Choice::Opposite],
            (_, Some(ValueKind::Word(words))) => words.iter().copied().map(Choice::Word).collect(),
            _ => Vec::new(),
        }
    }

    /// The words for one of this field's choices.
    pub fn choice_label(self, choice: Choice, language: Language) -> &'static str {
        let label = match (self, self.kind(), choice) {
            (Self::Option(option), _, Choice::Word(word)) => {
                return series::label(option, word, language);
            }
            (_, _, Choice::From(Self::When)) => {
                Some(Wording("A duration or a date", "Benutzerdefinierte Dauer oder Datum"))
            }
            (_, _, Choice::From(Self::Option(option))) => label_in_group(option),
            (Self::Chooser(group), _, Choice::Workflow) => {
                Chooser::of(group).from_run.and_then(|from_run| from_run.label)
            }
            (Self::Chooser(group), _, _) => Chooser::of(group).none,
            (_, Some(ValueKind::Switch { opposite, .. }), Choice::Opposite) => Some(opposite),
            (_, Some(ValueKind::Switch { usual, .. }), _) => Some(usual),
            _ => None,
        };
        label.map_or("", |label| label.get(language))
    }
}

/// How the form presents a group of options that exclude each other.
pub(super) struct Chooser {
    label: Wording,
    help: Wording,
    /// The words for giving none of them, where that is allowed.
    none: Option<Wording>,
    pub from_run: Option<FromRun>,
}

/// What [`Choice::Workflow`] stands for in a group.
#[derive(Clone, Copy)]
pub(super) struct FromRun {
    pub option: TimerOption,
    pub value: &'static str,
    label: Option<Wording>,
}

impl Chooser {
    pub fn of(group: OptionGroup) -> Self {
        match group {
            OptionGroup::Source => Self {
                label: Wording("Based on", "Timer basierend auf"),
                help: Wording(
                    "how the length of the wait is found.",
                    "die Methode zur Berechnung der Dauer.",
                ),
                none: None,
                from_run: None,
            },
            OptionGroup::Wait => Self {
                label: Wording("Wait", "Warten"),
                help: Wording(
                    "all of that time, a share of it, or some time less or more.",
                    "eine Anpassung der berechneten Dauer.",
                ),
                none: Some(Wording("The full duration", "Die gesamte Dauer")),
                from_run: None,
            },
            OptionGroup::ScheduleFrom => Self {
                label: Wording("Schedule from", "Zeitplan basierend auf"),
                help: Wording(
                    "with a schedule, only its working hours count.",
                    "mit einem Zeitplan zählen nur dessen Arbeitsstunden.",
                ),
                // No schedule is an empty field.
                none: None,
                from_run: Some(FromRun {
                    option: TimerOption::Schedule,
                    value: WORKFLOW,
                    label: Some(Wording("This workflow's schedule", "Zeitplan dieses Workflows")),
                }),
            },
            OptionGroup::ZoneFrom => Self {
                label: Wording("Zone from", "Zeitzone basiert auf"),
                help: Wording(
                    "the zone for dates, scripts and a schedule without one.",
                    "die Zeitzone für Datumsangaben, Skripte und Zeitpläne ohne eigene.",
                ),
                none: Some(Wording("No time zone", "Keine Zeitzone")),
                from_run: Some(FromRun {
                    option: TimerOption::Zone,
                    value: WORKFLOW,
                    label: Some(Wording("This workflow's zone", "Zeitzone dieses Workflows")),
                }),
            },
            OptionGroup::CountsFrom => Self {
                label: TimerOption::From.row().label,
                help: TimerOption::From.row().help,
                none: Some(Wording("Now", "Jetzt")),
                from_run: Some(FromRun {
                    option: TimerOption::From,
                    value: FROM_RUN,
                    label: label_in_group(TimerOption::From),
                }),
            },
        }
    }
}

fn label_in_group(option: TimerOption) -> Option<Wording> {
    option.row().group.map(|(_, label)| label)
}

fn choices_in(group: OptionGroup) -> Vec<Choice> {
    let chooser = Chooser::of(group);
    let mut choices = Vec::new();
    if chooser.none.is_some() {
        choices.push(Choice::Default);
    }
    for option in TimerOption::in_group(group) {
        let choice = Choice::From(Field::of(option));
        // The only value of `from` that does anything is the run's, so it needs no field.
        if option != TimerOption::From && !choices.contains(&choice) {
            choices.push(choice);
        }
    }
    choices.extend(chooser.from_run.map(|_| Choice::Workflow));
    choices
}
