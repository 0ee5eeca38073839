//! The one table of a timer's options. The flags, import, export, the config, the console's form
//! and its "copy as command" all read it.

use std::sync::LazyLock;

use strum::{EnumString, IntoStaticStr, VariantArray};

use super::option_row::{NameOf, OptionGroup, OptionRow, Section, ValueKind};
use crate::text::Wording;

/// The value of `schedule` and `zone` that means the workflow's own.
pub const WORKFLOW: &str = "workflow";
/// The value of `from` that counts from the start of the workflow run.
pub const FROM_RUN: &str = "run";
/// The value of `from` that counts from the moment at which the step is reached.
pub const FROM_STEP: &str = "step";

/// An option of a timer. Help, the form and messages list the options in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(IntoStaticStr, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum TimerOption {
    Name,
    Duration,
    At,
    Relative,
    Field,
    Script,
    Every,
    Cron,
    Day,
    Time,
    Closed,
    Missed,
    Until,
    Times,
    Workflow,
    Percent,
    Before,
    After,
    Schedule,
    ScheduleField,
    Zone,
    ZoneField,
    Record,
    Set,
    Follow,
    Start,
    Run,
    From,
    Action,
    Key,
}

impl TimerOption {
    /// The sources that give the length of the wait directly, so that no Wait adjustment applies.
    pub const UNADJUSTABLE: [Self; 4] = [Self::Duration, Self::Script, Self::Every, Self::Cron];
    /// The sources that make a series.
    pub const REPEATING: [Self; 2] = [Self::Every, Self::Cron];
    pub(super) const IF_CLOSED: [&str; 3] = ["skip", "next", "previous"];
    pub(super) const IF_MISSED: [&str; 3] = ["once", "all", "skip"];

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::VARIANTS.iter().copied()
    }

    pub fn in_group(group: OptionGroup) -> impl Iterator<Item = Self> + Clone {
        // Each row of an import asks for these several times, so they are sorted out once.
        static MEMBERS: LazyLock<Vec<Vec<TimerOption>>> = LazyLock::new(|| {
            let members =
                |group| TimerOption::all().filter(move |option| option.group() == Some(group));
            OptionGroup::VARIANTS.iter().map(|group| members(*group).collect()).collect()
        });
        MEMBERS[group as usize].iter().copied()
    }

    /// The options of one kind. Keep the list where it is needed for each row of an import.
    pub fn of_kind(kind: ValueKind) -> Vec<Self> {
        Self::all().filter(|option| option.kind() == kind).collect()
    }

    /// Its name in JSON, in the config, in a heading and in [`Error::field`](crate::Error::field).
    pub const fn key(self) -> &'static str {
        self.into_str()
    }

    pub fn keys() -> impl Iterator<Item = &'static str> {
        Self::all().map(Self::key)
    }

    pub fn from_key(key: &str) -> Option<Self> {
        key.parse().ok()
    }

    pub fn kind(self) -> ValueKind {
        self.row().kind
    }

    pub fn group(self) -> Option<OptionGroup> {
        self.row().group.map(|(group, _)| group)
    }

    #[expect(clippy::too_many_lines, reason = "it is a table, with one row for each option")]
    pub fn row(self) -> &'static OptionRow {
        match self {
            Self::Name => &OptionRow {
                kind: ValueKind::Text,
                section: Section::Identity,
                group: None,
                in_steps: false,
                export_column: Some("name"),
                may_be_data: false,
                example: "Call back",
                flag_help: Wording(
                    "What the timer is called in lists",
                    "Wie der Timer in Listen heißt",
                ),
                label: Wording("Name", "Name"),
                help: Wording(
                    "what lists and the history call it.",
                    "so heißt er in Listen und im Verlauf.",
                ),
            },
            Self::Duration => &OptionRow {
                kind: ValueKind::Duration,
                section: Section::Source,
                group: Some((
                    OptionGroup::Source,
                    Wording("A duration", "Eine benutzerdefinierte Dauer"),
                )),
                in_steps: true,
                export_column: None,
                may_be_data: false,
                example: "2h",
                flag_help: Wording(
                    "A length of time: 90s, 1.5h, \"1d 4h\", PT2H or 02:30:00. A day is 24 hours, and 3wd are working days",
                    "Eine Dauer: 90s, 1.5h, \"1d 4h\", PT2H oder 02:30:00. Ein Tag hat 24 Stunden, 3wd sind Arbeitstage",
                ),
                label: Wording("Duration", "Dauer"),
                help: Wording(
                    "such as 90s, 1.5h or 3wd (working days). 1d is 24 counted hours.",
                    "etwa 90s, 1.5h oder 3wd (Arbeitstage). 1d sind 24 gezählte Stunden.",
                ),
            },
            Self::At => &OptionRow {
                kind: ValueKind::Date,
                section: Section::Source,
                group: Some((OptionGroup::Source, Wording("A date", "Ein Datum"))),
                in_steps: true,
                export_column: Some("due"),
                may_be_data: false,
                example: "2097-03-30T11:00:00Z",
                flag_help: Wording(
                    "A date: 2027-03-01T16:00:00Z, \"01.03.2027 16:00\", \"tomorrow 9:00\" or \"Tue 9:00\"",
                    "Ein Datum: 2027-03-01T16:00:00Z, \"01.03.2027 16:00\", \"morgen 9:00\" oder \"Di 9:00\"",
                ),
                label: Wording("Date", "Datum"),
                help: Wording(
                    "such as 2027-03-30 11:00 or tomorrow 9:00, in the timer's zone.",
                    "etwa 30.03.2027 11:00 oder morgen 9:00, in der Zeitzone des Timers.",
                ),
            },
            Self::Relative => &OptionRow {
                kind: ValueKind::Name(NameOf::Relative),
                section: Section::Source,
                group: Some((
                    OptionGroup::Source,
                    Wording("A relative duration", "Eine relative Dauer"),
                )),
                in_steps: true,
                export_column: None,
                may_be_data: false,
                example: "End of next business day",
                flag_help: Wording(
                    "A relative duration, such as \"End of next business day\"",
                    "Eine relative Dauer, etwa \"End of next business day\"",
                ),
                label: Wording("Relative", "Relative Dauer"),
                help: Wording(
                    "a time of day on a working day.",
                    "eine Uhrzeit an einem Geschäftstag.",
                ),
            },
            Self::Field => &OptionRow {
                kind: ValueKind::FieldPath,
                section: Section::Source,
                group: Some((
                    OptionGroup::Source,
                    Wording(
                        "A date/time or duration field",
                        "Ein Feld für Datum/Uhrzeit oder Dauer",
                    ),
                )),
                in_steps: true,
                export_column: None,
                may_be_data: false,
                example: "resolve_by",
                flag_help: Wording(
                    "A record field that holds a date or a duration",
                    "Ein Feld des Datensatzes mit Datum oder Dauer",
                ),
                label: Wording("Field", "Feld"),
                help: Wording(
                    "the record field that holds a date or a duration.",
                    "das Feld des Datensatzes mit Datum oder Dauer.",
                ),
            },
            Self::Script => &OptionRow {
                kind: ValueKind::Script,
                section: Section::Source,
                group: Some((OptionGroup::Source, Wording("A script", "Skript"))),
                in_steps: true,
                export_column: None,
                may_be_data: true,
                example: "answer = 60;",
                flag_help: Wording(
                    "A JavaScript file that sets `answer` to a number of seconds",
                    "Eine JavaScript-Datei, die `answer` auf eine Anzahl Sekunden setzt",
                ),
                label: Wording("Script", "Skript"),
                help: Wording(
                    "JavaScript that sets answer to the seconds to wait.",
                    "JavaScript, das answer auf die Anzahl der Sekunden setzt.",
                ),
            },
            Self::Every => &OptionRow {
                kind: ValueKind::Text,
                section: Section::Source,
                group: Some((
                    OptionGroup::Source,
                    Wording("A repeating rule", "Eine Wiederholung"),
                )),
                in_steps: false,
                export_column: None,
                may_be_data: false,
                example: "quarter",
                flag_help: Wording(
                    "Repeat: each time that 2h or 3wd have been counted, or each day, week, month, quarter or year",
                    "Wiederholen: immer wenn 2h oder 3wd gezählt sind, oder je Tag, Woche, Monat, Quartal oder Jahr (day, week, month, quarter, year)",
                ),
                label: Wording("Every", "Rhythmus"),
                help: Wording(
                    "a duration such as 2h or 3wd, or day, week, month, quarter or year.",
                    "eine Dauer wie 2h oder 3wd, oder täglich, wöchentlich, monatlich, Quartal oder jährlich.",
                ),
            },
            Self::Cron => &OptionRow {
                kind: ValueKind::Text,
                section: Section::Source,
                group: Some((
                    OptionGroup::Source,
                    Wording("A cron expression", "Ein Cron-Ausdruck"),
                )),
                in_steps: false,
                export_column: None,
                may_be_data: false,
                example: "0 9 15 * *",
                flag_help: Wording(
                    "Repeat by a cron expression, such as \"0 9 15 * *\"",
                    "Nach einem Cron-Ausdruck wiederholen, etwa \"0 9 15 * *\"",
                ),
                label: Wording("Cron", "Cron"),
                help: Wording(
                    "minute, hour, day, month and weekday, such as 0 9 15 * *.",
                    "Minute, Stunde, Tag, Monat und Wochentag, etwa 0 9 15 * *.",
                ),
            },
            Self::Day => &OptionRow {
                kind: ValueKind::Number,
                section: Section::Series,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: true,
                example: "-1",
                flag_help: Wording(
                    "Which working day of the week, month, quarter or year; -1 is the last [default: 1]",
                    "Der wievielte Arbeitstag in Woche, Monat, Quartal oder Jahr; -1 ist der letzte [Standard: 1]",
                ),
                label: Wording("Working day", "Arbeitstag"),
                help: Wording(
                    "1 is the first, and -1 the last. Empty is the first.",
                    "1 ist der erste, -1 der letzte. Leer ist der erste.",
                ),
            },
            Self::Time => &OptionRow {
                kind: ValueKind::Text,
                section: Section::Series,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: true,
                example: "16:30",
                flag_help: Wording(
                    "The time of day: 16:30, open or close [default: open; with 3wd, the start's]",
                    "Die Uhrzeit: 16:30, open (Beginn) oder close (Ende) [Standard: open; bei 3wd die des Starts]",
                ),
                label: Wording("Time of day", "Uhrzeit"),
                help: Wording(
                    "such as 16:30, or open or close of the working day.",
                    "etwa 16:30, oder Beginn oder Ende des Arbeitstags.",
                ),
            },
            Self::Closed => &OptionRow {
                kind: ValueKind::Word(&Self::IF_CLOSED),
                section: Section::Series,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: true,
                example: "next",
                flag_help: Wording(
                    "With --cron: skip a closed day, or take the next or previous working day [default: skip]",
                    "Mit --cron: einen geschlossenen Tag auslassen, oder den Arbeitstag danach oder davor nehmen [Standard: skip]",
                ),
                label: Wording("On a closed day", "Wenn geschlossen"),
                help: Wording(
                    "what becomes of an occurrence on a day without working hours.",
                    "was aus einem Termin an einem Tag ohne Arbeitszeit wird.",
                ),
            },
            Self::Missed => &OptionRow {
                kind: ValueKind::Word(&Self::IF_MISSED),
                section: Section::Series,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: true,
                example: "all",
                flag_help: Wording(
                    "After downtime: fire once, fire all, or skip those over a minute late [default: once]",
                    "Nach einem Ausfall: einmal auslösen, alle auslösen, oder die über eine Minute verspäteten auslassen [Standard: once]",
                ),
                label: Wording("If missed", "Wenn verpasst"),
                help: Wording(
                    "what becomes of the occurrences that passed while no engine ran.",
                    "was aus Terminen wird, die ohne laufende Engine verstrichen sind.",
                ),
            },
            Self::Until => &OptionRow {
                kind: ValueKind::Date,
                section: Section::Series,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: true,
                example: "2098-12-31T12:00:00Z",
                flag_help: Wording(
                    "End the series after this date; a day without a time counts whole",
                    "Die Serie nach diesem Datum beenden; ein Tag ohne Uhrzeit zählt ganz",
                ),
                label: Wording("Until", "Bis"),
                help: Wording(
                    "the last day of the series. Empty is no end.",
                    "der letzte Tag der Serie. Leer heißt ohne Ende.",
                ),
            },
            Self::Times => &OptionRow {
                kind: ValueKind::Number,
                section: Section::Series,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: true,
                example: "5",
                flag_help: Wording(
                    "End the series after this many occurrences",
                    "Die Serie nach so vielen Terminen beenden",
                ),
                label: Wording("Times", "Anzahl"),
                help: Wording(
                    "it ends after this many occurrences.",
                    "sie endet nach so vielen Terminen.",
                ),
            },
            Self::Workflow => &OptionRow {
                kind: ValueKind::Name(NameOf::Workflow),
                section: Section::Series,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: true,
                example: "closing",
                flag_help: Wording(
                    "Start this workflow at each firing, unless the run before is still live",
                    "Bei jedem Auslösen diesen Workflow starten, außer der vorige Lauf ist noch aktiv",
                ),
                label: Wording("Starts workflow", "Startet Workflow"),
                help: Wording(
                    "each firing starts a run, unless the one before is still live.",
                    "jedes Auslösen startet einen Lauf, außer der vorige läuft noch.",
                ),
            },
            Self::Percent => &OptionRow {
                kind: ValueKind::Percent,
                section: Section::Wait,
                group: Some((OptionGroup::Wait, Wording("A % of the duration", "Ein % der Dauer"))),
                in_steps: true,
                export_column: None,
                may_be_data: false,
                example: "75",
                flag_help: Wording(
                    "Wait this share of the duration; above 100 is allowed",
                    "Diesen Prozentsatz der Dauer warten; über 100 ist erlaubt",
                ),
                label: Wording("Percentage", "Prozentsatz"),
                help: Wording(
                    "the share of the duration to wait. 50 is halfway; 150 is half as long again.",
                    "der Anteil der berechneten Dauer. 50 ist die Hälfte, 150 das Anderthalbfache.",
                ),
            },
            Self::Before => &OptionRow {
                kind: ValueKind::Duration,
                section: Section::Wait,
                group: Some((OptionGroup::Wait, Wording("Some time before", "Einige Zeit früher"))),
                in_steps: true,
                export_column: None,
                may_be_data: false,
                example: "30m",
                flag_help: Wording("Fire this much earlier", "Um so viel früher auslösen"),
                label: Wording("Time before", "Zeit davor"),
                help: Wording(
                    "how much counted time earlier it fires, such as 2h.",
                    "um so viel gezählte Zeit früher, etwa 2h.",
                ),
            },
            Self::After => &OptionRow {
                kind: ValueKind::Duration,
                section: Section::Wait,
                group: Some((OptionGroup::Wait, Wording("Some time after", "Einige Zeit später"))),
                in_steps: true,
                export_column: None,
                may_be_data: false,
                example: "45m",
                flag_help: Wording("Fire this much later", "Um so viel später auslösen"),
                label: Wording("Time after", "Zeit danach"),
                help: Wording(
                    "how much counted time later it fires, such as 2h.",
                    "um so viel gezählte Zeit später, etwa 2h.",
                ),
            },
            Self::Schedule => &OptionRow {
                kind: ValueKind::Name(NameOf::Schedule),
                section: Section::Hours,
                group: Some((
                    OptionGroup::ScheduleFrom,
                    Wording("A specific schedule", "Ein bestimmter Zeitplan"),
                )),
                in_steps: true,
                export_column: Some("schedule"),
                may_be_data: false,
                example: "24x7",
                flag_help: Wording(
                    "Count only this schedule's working time; `workflow` is the run's",
                    "Nur die Arbeitszeit dieses Zeitplans zählen; `workflow` ist der des Laufs",
                ),
                label: Wording("Schedule", "Zeitplan"),
                help: Wording(
                    "only its working hours count. Enter lists the schedules.",
                    "nur seine Arbeitsstunden zählen. Enter zeigt die Zeitpläne.",
                ),
            },
            Self::ScheduleField => &OptionRow {
                kind: ValueKind::FieldPath,
                section: Section::Hours,
                group: Some((
                    OptionGroup::ScheduleFrom,
                    Wording("A schedule field", "Ein Zeitplanfeld"),
                )),
                in_steps: true,
                export_column: None,
                may_be_data: false,
                example: "team.hours",
                flag_help: Wording(
                    "A record field that names the schedule",
                    "Ein Feld des Datensatzes, das den Zeitplan nennt",
                ),
                label: Wording("Schedule field", "Zeitplanfeld"),
                help: Wording(
                    "the record field that holds a schedule's name.",
                    "das Feld des Datensatzes mit dem Namen eines Zeitplans.",
                ),
            },
            Self::Zone => &OptionRow {
                kind: ValueKind::Name(NameOf::Zone),
                section: Section::Hours,
                group: Some((
                    OptionGroup::ZoneFrom,
                    Wording("A specific time zone", "Eine bestimmte Zeitzone"),
                )),
                in_steps: true,
                export_column: Some("zone"),
                may_be_data: false,
                example: "Asia/Tokyo",
                flag_help: Wording(
                    "Such as Europe/Berlin; `workflow` is the run's [default: the schedule's, else GMT]",
                    "Etwa Europe/Berlin; `workflow` ist die des Laufs [Standard: die des Zeitplans, sonst GMT]",
                ),
                label: Wording("Time zone", "Zeitzone"),
                help: Wording(
                    "such as Europe/Berlin. It follows the schedule until you set it.",
                    "etwa Europe/Berlin. Sie folgt dem Zeitplan, bis Sie sie festlegen.",
                ),
            },
            Self::ZoneField => &OptionRow {
                kind: ValueKind::FieldPath,
                section: Section::Hours,
                group: Some((
                    OptionGroup::ZoneFrom,
                    Wording("A time zone field", "Ein Zeitzonenfeld"),
                )),
                in_steps: true,
                export_column: None,
                may_be_data: false,
                example: "team.zone",
                flag_help: Wording(
                    "A record field that names the zone",
                    "Ein Feld des Datensatzes, das die Zeitzone nennt",
                ),
                label: Wording("Zone field", "Zeitzonenfeld"),
                help: Wording(
                    "the record field that holds a zone's name.",
                    "das Feld des Datensatzes mit dem Namen einer Zeitzone.",
                ),
            },
            Self::Record => &OptionRow {
                kind: ValueKind::Record,
                section: Section::Record,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: false,
                example: "INC-1",
                flag_help: Wording(
                    "The record that the timer reads",
                    "Der Datensatz, den der Timer liest",
                ),
                label: Wording("Record", "Datensatz"),
                help: Wording(
                    "the data that it reads. Pick a record, or type a new key.",
                    "die Daten, die gelesen werden. Wählen oder neuen Schlüssel eingeben.",
                ),
            },
            Self::Set => &OptionRow {
                kind: ValueKind::Values,
                section: Section::Record,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: true,
                example: "team.name=Sales",
                flag_help: Wording(
                    "Write a value to the record (repeatable)",
                    "Einen Wert in den Datensatz schreiben (mehrfach möglich)",
                ),
                label: Wording("Record fields", "Datensatzfelder"),
                help: Wording(
                    "one field a line, as in resolve_by = 2027-03-30 11:00.",
                    "ein Feld je Zeile, etwa resolve_by = 2027-03-30 11:00.",
                ),
            },
            Self::Follow => &OptionRow {
                kind: ValueKind::Switch {
                    default: true,
                    usual: Wording("Move the timer", "Timer verschieben"),
                    opposite: Wording("Keep the due time", "Fälligkeit beibehalten"),
                },
                section: Section::Record,
                group: None,
                in_steps: true,
                export_column: None,
                may_be_data: true,
                example: "false",
                flag_help: Wording(
                    "Keep the due time when the record changes",
                    "Die Fälligkeit behalten, wenn sich der Datensatz ändert",
                ),
                label: Wording("If it changes", "Bei Änderung"),
                help: Wording(
                    "whether a change to the record moves the timer.",
                    "ob eine Änderung des Datensatzes den Timer verschiebt.",
                ),
            },
            Self::Start => &OptionRow {
                kind: ValueKind::Date,
                section: Section::Start,
                group: Some((OptionGroup::CountsFrom, Wording("A date", "Ein Datum"))),
                in_steps: false,
                export_column: Some("started"),
                may_be_data: true,
                example: "2097-03-25T16:00:00Z",
                flag_help: Wording(
                    "Count from this date [default: now]",
                    "Ab diesem Datum zählen [Standard: jetzt]",
                ),
                label: Wording("Start", "Start"),
                help: Wording(
                    "a date such as 2027-03-25 16:00; empty is now.",
                    "ein Datum wie 25.03.2027 16:00; leer heißt jetzt.",
                ),
            },
            Self::Run => &OptionRow {
                kind: ValueKind::Run,
                section: Section::Start,
                group: None,
                in_steps: false,
                export_column: None,
                may_be_data: true,
                example: "7",
                flag_help: Wording(
                    "Attach the timer to a workflow run, as a branch of its own",
                    "Den Timer als eigenen Zweig an einen Lauf hängen",
                ),
                label: Wording("Workflow run", "Workflow-Lauf"),
                help: Wording(
                    "attaches the timer to a run, which offers its schedule and zone.",
                    "hängt den Timer an einen Lauf und bietet dessen Zeitplan und Zeitzone an.",
                ),
            },
            Self::From => &OptionRow {
                kind: ValueKind::Word(&[FROM_STEP, FROM_RUN]),
                section: Section::Start,
                group: Some((
                    OptionGroup::CountsFrom,
                    Wording("The start of the run", "Start des Laufs"),
                )),
                in_steps: true,
                export_column: None,
                may_be_data: true,
                example: "run",
                flag_help: Wording(
                    "`run` counts from the start of that run",
                    "`run` zählt ab dem Beginn dieses Laufs",
                ),
                label: Wording("Counts from", "Zählt ab"),
                help: Wording("when its clock starts.", "wann seine Uhr zu laufen beginnt."),
            },
            Self::Action => &OptionRow {
                kind: ValueKind::Name(NameOf::Action),
                section: Section::Firing,
                group: None,
                in_steps: true,
                export_column: Some("action"),
                may_be_data: true,
                example: "notify",
                flag_help: Wording(
                    "The configured action to deliver when the timer fires",
                    "Die konfigurierte Aktion, die beim Auslösen zugestellt wird",
                ),
                label: Wording("Action", "Aktion"),
                help: Wording(
                    "a command or webhook from the config.",
                    "ein Befehl oder Webhook aus der Konfiguration.",
                ),
            },
            Self::Key => &OptionRow {
                kind: ValueKind::Key,
                section: Section::Identity,
                group: None,
                in_steps: false,
                export_column: Some("key"),
                may_be_data: false,
                example: "invoice-17",
                flag_help: Wording(
                    "Makes the command repeatable: the same key returns the first timer",
                    "Macht den Befehl wiederholbar: Derselbe Schlüssel liefert den ersten Timer",
                ),
                label: Wording("Key", "Schlüssel"),
                help: Wording(
                    "a second start with the same key finds the first run, and starts no other.",
                    "ein zweiter Start mit demselben Schlüssel findet den ersten Lauf und startet keinen neuen.",
                ),
            },
        }
    }
}
