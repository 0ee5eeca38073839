//! The console's own commands, with their keys and words. Hints come in the order of the table.

use crate::model::Verb;
use crate::text::Wording;
use crate::tui::list::ListKind;
use crate::tui::screen::Screens::{Anywhere, Browsing, Lists, MarkableLists, Only};
use crate::tui::screen::{Screen, Screens};

const TIMERS: Screens = Only(Screen::List(ListKind::Timers));
const RUNS: Screens = Only(Screen::List(ListKind::Runs));
const SCHEDULES: Screens = Only(Screen::List(ListKind::Schedules));
const EVENTS: Screens = Only(Screen::List(ListKind::Events));
const CLOCKS: Screens = Only(Screen::List(ListKind::Clocks));
const STUCK: Screens = Only(Screen::List(ListKind::Stuck));
const DRIFT: Screens = Only(Screen::List(ListKind::Drift));
const RECORDS: Screens = Only(Screen::List(ListKind::Records));
const DELIVERIES: Screens = Only(Screen::List(ListKind::Deliveries));
const TIMER: Screens = Only(Screen::Timer);
const RUN: Screens = Only(Screen::Run);
const CLOCK: Screens = Only(Screen::Clock);
const REPORT: Screens = Only(Screen::Report);
const FORECAST: Screens = Only(Screen::Forecast);
const FORM: Screens = Only(Screen::Form);
const CONFIRM: Screens = Only(Screen::Confirm);
const WITH_RECORD: &[Screens] = &[TIMERS, TIMER, RUNS, RUN, CLOCKS, CLOCK, RECORDS];

pub struct Spec {
    /// This is the command's key in `[console.keys]`, and its name in the palette.
    pub name: &'static str,
    pub keys: &'static [&'static str],
    /// A verb also works wherever the things are that it has an operation for.
    pub works_on: &'static [Screens],
    pub hinted_on: &'static [Screens],
    pub hint: Wording,
    pub about: Wording,
}

/// A row has the variant, its name, its keys, where it works and where it is hinted. Then come its
/// hint and its line in the help, each in English and German.
macro_rules! commands {
    ($($variant:ident $name:literal $keys:tt $works_on:tt $hinted_on:tt
       $hint_en:literal $hint_de:literal $about_en:literal $about_de:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command {
            /// Carries out the operations that have this verb in the table of operations.
            Operate(&'static Verb),
            /// Goes to a list.
            Show(ListKind),
            /// Opens the config's view with this index.
            View(usize),
            /// Runs the config's command with this index.
            Own(usize),
            $($variant,)*
        }

        pub const FIXED_COMMANDS: &[Command] = &[$(Command::$variant,)*];

        pub fn spec(command: Command) -> Spec {
            match command {
                Command::Operate(verb) => verb_spec(verb),
                Command::Show(kind) => list_spec(kind),
                Command::View(_) => spec_from_config(&[Browsing], &[]),
                Command::Own(_) => spec_from_config(WITH_RECORD, WITH_RECORD),
                $(Command::$variant => Spec {
                    name: $name,
                    keys: &$keys,
                    works_on: &$works_on,
                    hinted_on: &$hinted_on,
                    hint: Wording($hint_en, $hint_de),
                    about: Wording($about_en, $about_de),
                },)*
            }
        }
    };
}

commands! {
    New "new" ["n"] [Browsing] [TIMERS, RUNS, RECORDS, SCHEDULES] "new" "neu"
        "New timer, or what the list holds: a run, a schedule or a record"
        "Neuer Timer, oder was die Liste enthält: Lauf, Zeitplan oder Datensatz";
    Mend "mend" ["m"] [STUCK] [STUCK] "mend" "beheben"
        "Apply the remedy that the stuck list names" "Die genannte Abhilfe anwenden";
    Open "open" ["enter"] [Lists, TIMER, RUN, FORECAST, REPORT] [Lists, FORECAST, REPORT] "inspect" "ansehen"
        "Inspect the row, or list the timers or clocks behind it"
        "Zeile ansehen oder ihre Timer oder Uhren auflisten";
    SetField "set-field" ["."] [TIMERS, TIMER, RUNS, RUN, CLOCKS, CLOCK, RECORDS]
        [TIMERS, TIMER, RUNS, RUN, CLOCKS, CLOCK, RECORDS] "set a field" "Feld setzen"
        "Set a field of the record, for the row or the marked rows"
        "Ein Feld des Datensatzes setzen, für die Zeile oder die markierten";
    Report "report" ["r"] [CLOCKS, CLOCK] [CLOCKS] "report" "Bericht"
        "Report how well the SLAs were met" "Bericht über die Einhaltung der SLAs";
    PreviousPeriod "previous-period" [",", "<"] [REPORT] [REPORT] "earlier" "früher"
        "Report on the month before" "Bericht für den Monat davor";
    NextPeriod "next-period" [".", ">"] [REPORT] [REPORT] "later" "später"
        "Report on the month after, then the quarter, the year and all time"
        "Bericht für den Monat danach, dann Quartal, Jahr und gesamte Zeit";
    GroupBy "group-by" ["b"] [TIMERS, RUNS, CLOCKS, REPORT] [REPORT] "group by" "gruppieren"
        "Group the list or the report by a field"
        "Liste oder Bericht nach einem Feld gruppieren";
    Period "period" ["p"] [REPORT] [REPORT] "period" "Zeitraum"
        "Choose the report's period" "Zeitraum des Berichts wählen";
    Choose "choose" ["o"] [RUNS, RUN, STUCK] [RUNS, RUN] "choose outcome" "Ergebnis wählen"
        "Choose the outcome of a manual step" "Ergebnis eines manuellen Schritts wählen";
    CancelWorkflow "cancel-workflow" ["C"] [TIMERS, TIMER, STUCK] [TIMER, STUCK]
        "cancel workflow" "Workflow stornieren"
        "Cancel the timer's whole workflow run" "Den ganzen Workflow des Timers stornieren";
    Edit "edit" ["e"] [TIMERS, TIMER, RUNS, RUN, STUCK, RECORDS, SCHEDULES, CLOCKS, CLOCK]
        [TIMER, RUN, RUNS, SCHEDULES, CLOCKS, CLOCK] "edit record" "Datensatz ändern"
        "Edit the record, or the schedule in $EDITOR"
        "Datensatz ändern, oder den Zeitplan in $EDITOR";
    History "history" ["H"] [RECORDS, TIMER, RUN, CLOCKS, CLOCK] [RECORDS] "history" "Verlauf"
        "Show every change of the record" "Alle Änderungen des Datensatzes zeigen";
    Hold "hold" ["H"] [TIMERS, RUNS, SCHEDULES, EVENTS, STUCK, DELIVERIES] [DELIVERIES]
        "hold or release" "sperren oder freigeben"
        "Hold one action or all, or release a hold" "Aktionen sperren oder wieder freigeben";
    ShowClocks "show-clocks" ["T"] [RECORDS, TIMERS, TIMER, RUNS, RUN, CLOCKS, CLOCK]
        [RECORDS, TIMERS, TIMER] "clocks" "Uhren"
        "Show the record's SLA clocks, or why it has none"
        "SLA-Uhren des Datensatzes zeigen, oder warum er keine hat";
    Delete "delete" ["x"] [RECORDS] [RECORDS] "delete" "löschen"
        "Delete the record with its history and SLA clocks"
        "Datensatz samt Verlauf und SLA-Uhren löschen";
    WhatIf "what-if" ["i"] [SCHEDULES] [SCHEDULES] "what if" "was wäre wenn"
        "Work out a due time in this schedule" "Eine Fälligkeit in diesem Zeitplan ausrechnen";
    Mark "mark" ["space"] [MarkableLists] [TIMERS, RUNS, DRIFT, DELIVERIES] "mark" "markieren"
        "Mark or unmark the row" "Zeile markieren oder Markierung entfernen";
    MarkAll "mark-all" ["*", "ctrl-a"] [MarkableLists] [MarkableLists] "mark all" "alle markieren"
        "Mark every match of the filter, or unmark them all"
        "Alle Treffer des Filters markieren oder alle abwählen";
    MarkRange "mark-range" ["v"] [MarkableLists] [] "mark range" "Bereich markieren"
        "Mark from the last mark to here" "Von der letzten Markierung bis hier markieren";
    Filter "filter" ["/"] [Lists] [Lists] "filter" "Filter"
        "Filter the list" "Liste filtern";
    Submit "submit" ["ctrl-s"] [FORM] [FORM] "create" "anlegen"
        "Submit the form" "Formular absenden";
    ScriptEditor "editor" ["ctrl-o"] [FORM] [FORM] "open in $EDITOR" "in $EDITOR öffnen"
        "Open the script or the values in $EDITOR" "Skript oder Werte in $EDITOR öffnen";
    CopyForm "copy-command" ["ctrl-g"] [FORM] [FORM] "copy command" "Befehl kopieren"
        "Copy the form as a waitdeck add command" "Formular als Befehl „waitdeck add“ kopieren";
    SubmitAndAdd "submit-and-add" ["ctrl-n"] [FORM] [] "create and add another" "anlegen und weiter"
        "Create the timer and keep the form open" "Timer anlegen und im Formular bleiben";
    Confirm "confirm" ["y"] [CONFIRM] [] "confirm" "bestätigen"
        "Confirm a dialog" "Dialog bestätigen";
    Palette "palette" [":"] [Browsing] [Lists] "commands" "Befehle"
        "Find a command by name" "Befehl nach Namen suchen";
    Duplicate "duplicate" ["d"] [TIMERS, TIMER] [TIMER] "duplicate" "duplizieren"
        "Start a new timer from this one" "Neuen Timer nach diesem Vorbild anlegen";
    Copy "copy" ["Y"] [TIMERS, TIMER, RUNS, RUN, EVENTS, RECORDS, DELIVERIES, CLOCKS, CLOCK]
        [TIMER, RUN, CLOCK] "copy" "kopieren"
        "Copy a timer as a command, anything else as JSON"
        "Timer als Befehl kopieren, sonst als JSON";
    NextRow "next-row" ["J"] [TIMER, RUN, CLOCK] [TIMER, RUN, CLOCK] "next" "nächster"
        "Inspect the next row" "Nächste Zeile ansehen";
    PreviousRow "previous-row" ["K"] [TIMER, RUN, CLOCK] [] "previous" "voriger"
        "Inspect the previous row" "Vorige Zeile ansehen";
    ShowRun "show-run" ["W"] [TIMERS, TIMER, STUCK] [TIMER] "workflow" "Workflow"
        "Show the timer's workflow run" "Workflow-Lauf des Timers zeigen";
    ShowEnded "show-ended" ["a"] [TIMERS, RUNS, CLOCKS] [TIMERS, RUNS, CLOCKS]
        "show ended" "auch beendete"
        "Show or hide what has ended" "Beendetes zeigen oder verbergen";
    Sort "sort" ["s"] [TIMERS, RUNS, CLOCKS] [TIMERS, RUNS, CLOCKS] "sort" "sortieren"
        "Sort by a column or a field" "Nach einer Spalte oder einem Feld sortieren";
    Reverse "reverse" ["S"] [TIMERS, RUNS, CLOCKS] [] "reverse" "umkehren"
        "Reverse the order" "Reihenfolge umkehren";
    Columns "columns" ["L"] [TIMERS, RUNS, CLOCKS] [] "columns" "Spalten"
        "Pick the list's columns" "Die Spalten der Liste wählen";
    Views "views" ["V"] [Browsing] [] "views" "Ansichten"
        "Open a saved view, or save the list as one"
        "Gespeicherte Ansicht öffnen oder die Liste als Ansicht speichern";
    Import "import" ["I"] [CLOCKS, RECORDS] [] "import" "importieren"
        "Import records from a file" "Datensätze aus einer Datei importieren";
    Export "export" ["ctrl-e"] [TIMERS, RUNS, CLOCKS, RECORDS] [] "export" "exportieren"
        "Write every row of the list to a CSV file" "Alle Zeilen der Liste in eine CSV-Datei schreiben";
    Zoom "zoom" ["+"] [Lists] [] "zoom" "vergrößern"
        "Give the window to each pane in turn, then to the list"
        "Reihum jedem Bereich das Fenster geben, dann der Liste";
    StartRun "start-run" ["w"] [Browsing] [] "start a workflow" "Workflow starten"
        "Start a workflow run" "Einen Workflow starten";
    Forecast "forecast" ["F"] [Browsing] [TIMERS] "forecast" "Prognose"
        "Chart what fires in the next hour, day and week" "Prognose für Stunde, Tag und Woche";
    Zone "zone" ["z"] [Browsing] [] "zone" "Zeitzone"
        "Show times in your zone, the timer's or UTC"
        "Zeiten in Ihrer Zeitzone, der des Timers oder UTC";
    Undo "undo" ["U"] [Browsing] [] "undo" "rückgängig"
        "Undo your last cancel, pause, resume, move or recalculation"
        "Ihren letzten Vorgang rückgängig machen";
    Mouse "mouse" ["M"] [Browsing] [] "mouse" "Maus"
        "Turn the mouse on or off" "Maus ein- oder ausschalten";
    Bell "bell" ["B"] [Browsing] [] "bell" "Signalton"
        "Turn the bell on or off" "Signalton ein- oder ausschalten";
    Down "down" ["j", "down"] [Browsing] [] "down" "abwärts"
        "Move down" "Nach unten";
    Up "up" ["k", "up"] [Browsing] [] "up" "aufwärts"
        "Move up" "Nach oben";
    PageDown "page-down" ["pagedown", "ctrl-f", "ctrl-d"] [Browsing] [] "page down" "Seite abwärts"
        "Move down a page" "Eine Seite nach unten";
    PageUp "page-up" ["pageup", "ctrl-b", "ctrl-u"] [Browsing] [] "page up" "Seite aufwärts"
        "Move up a page" "Eine Seite nach oben";
    Top "top" ["g", "home"] [Browsing] [] "top" "Anfang"
        "Jump to the start" "Zum Anfang";
    Bottom "bottom" ["G", "end"] [Browsing] [] "bottom" "Ende"
        "Jump to the end" "Zum Ende";
    Right "right" ["l", "right"]
        [TIMERS, TIMER, RUNS, RUN, CLOCKS, CLOCK, SCHEDULES, FORECAST, REPORT] [] "right" "rechts"
        "Next group, section, week, bar or figure"
        "Zur nächsten Gruppe, Woche, Säule oder Zahl, oder zum nächsten Abschnitt";
    Left "left" ["h", "left"]
        [TIMERS, TIMER, RUNS, RUN, CLOCKS, CLOCK, SCHEDULES, FORECAST, REPORT] [] "left" "links"
        "Previous group, section, week, bar or figure"
        "Zur vorigen Gruppe, Woche, Säule oder Zahl, oder zum vorigen Abschnitt";
    NextTab "next-tab" ["tab"] [Browsing] [] "next tab" "nächster Reiter"
        "Next tab or section" "Nächster Reiter oder Abschnitt";
    PreviousTab "previous-tab" ["backtab"] [Browsing] [] "previous tab" "voriger Reiter"
        "Previous tab or section" "Voriger Reiter oder Abschnitt";
    Back "back" ["esc"] [Browsing, FORM] [] "back" "zurück"
        "Go back; in a list, clear the marks, then the view or filter, then the groups"
        "Zurück; in Listen erst Markierungen, dann Ansicht oder Filter, dann Gruppen aufheben";
    Help "help" ["?", "f1"] [Browsing, FORM] [] "help" "Hilfe"
        "Show the keys" "Tasten anzeigen";
    Redraw "redraw" ["ctrl-l"] [Anywhere] [] "redraw" "neu zeichnen"
        "Redraw the screen" "Bildschirm neu zeichnen";
    Suspend "suspend" ["ctrl-z"] [Anywhere] [] "suspend" "unterbrechen"
        "Suspend to the shell" "Unterbrechen und zur Shell wechseln";
    Quit "quit" ["q", "ctrl-c"] [Anywhere] [] "quit" "beenden"
        "Quit" "Beenden";
}

/// Its name, its words and its key are the config's.
fn spec_from_config(works_on: &'static [Screens], hinted_on: &'static [Screens]) -> Spec {
    Spec { name: "", keys: &[], works_on, hinted_on, hint: Wording("", ""), about: Wording("", "") }
}

fn list_spec(kind: ListKind) -> Spec {
    let show = |name, keys, english, german| Spec {
        name,
        keys,
        works_on: &[Browsing],
        hinted_on: &[],
        hint: kind.title(),
        about: Wording(english, german),
    };
    match kind {
        ListKind::Timers => show("timers", &["1"], "Go to Timers", "Zu den Timern"),
        ListKind::Runs => show("workflows", &["2"], "Go to Workflows", "Zu den Workflows"),
        ListKind::Schedules => show("schedules", &["3"], "Go to Schedules", "Zu den Zeitplänen"),
        ListKind::Events => show("events", &["4"], "Go to Events", "Zu den Ereignissen"),
        ListKind::Clocks => show("slas", &["5"], "Go to SLAs", "Zu den SLAs"),
        ListKind::Stuck => show(
            "stuck",
            &["!"],
            "List what needs attention",
            "Auflisten, was Aufmerksamkeit braucht",
        ),
        ListKind::Drift => show(
            "outdated",
            &["O"],
            "List the timers that a changed definition would move",
            "Timer, die eine geänderte Definition verschiebt",
        ),
        ListKind::Records => Spec {
            hint: Wording("records", "Datensätze"),
            ..show("records", &["R"], "List the records", "Datensätze auflisten")
        },
        ListKind::Deliveries => Spec {
            hint: Wording("deliveries", "Zustellungen"),
            ..show(
                "deliveries",
                &["D"],
                "List the deliveries of actions",
                "Zustellungen von Aktionen auflisten",
            )
        },
    }
}

/// A verb needs no line here, unless it is to differ from the default.
fn verb_spec(verb: &'static Verb) -> Spec {
    let default = Spec {
        name: verb.name,
        keys: std::slice::from_ref(&verb.key),
        works_on: &[],
        hinted_on: &[TIMERS, TIMER, RUNS, RUN, DRIFT, DELIVERIES],
        hint: verb.imperative,
        about: verb.about,
    };
    match *verb {
        Verb::CANCEL => Spec { works_on: &[STUCK], hinted_on: &[Anywhere], ..default },
        Verb::RETRY => Spec { works_on: &[STUCK], ..default },
        Verb::FIRE => {
            Spec { works_on: &[STUCK], hint: Wording("fire now", "auslösen"), ..default }
        }
        Verb::SKIP => {
            let hint = Wording("skip delivery", "überspringen");
            Spec { works_on: &[STUCK], hinted_on: &[Anywhere], hint, ..default }
        }
        Verb::RECALCULATE => Spec { works_on: &[DRIFT], ..default },
        Verb::MIGRATE => Spec { hinted_on: &[CLOCKS, CLOCK, RUNS, RUN], ..default },
        Verb::GOTO => {
            Spec { works_on: &[STUCK], hint: Wording("go to step", "zu Schritt"), ..default }
        }
        Verb::EDIT => {
            let hint = Wording("edit timer", "Timer ändern");
            Spec { name: "edit-timer", works_on: &[STUCK], hint, ..default }
        }
        Verb::RESCHEDULE => Spec { hinted_on: &[TIMER], ..default },
        _ => default,
    }
}

/// Returns the command before which a verb is listed, so that the most useful hints come first.
pub fn listed_before(verb: &Verb) -> Command {
    match *verb {
        Verb::RECALCULATE => Command::Open,
        Verb::RESUME | Verb::RETRY | Verb::SKIP => Command::Choose,
        Verb::CANCEL => Command::CancelWorkflow,
        Verb::PAUSE | Verb::MIGRATE => Command::Duplicate,
        _ => Command::Edit,
    }
}
