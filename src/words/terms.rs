//! States, definitions, steps and events. The German follows ServiceNow's own terms.

use super::series::{repeat, series_rows};
use super::time::{in_hours, in_working_days, instant};
use crate::calendar::{Zone, format_duration};
use crate::clock::Duration;
use crate::model::{
    Event, EventKind, FieldChange, Origin, Remedy, RunState, Source, State, Step, StepKind,
    TimerSpec, UNNAMED, Wait, value_text,
};
use crate::text::{Language, excerpt};
use crate::tr;

pub fn state(state: State, language: Language) -> &'static str {
    let german = match state {
        State::Error => "Fehler",
        State::Executing => "Wird ausgeführt",
        State::Waiting => "Warten",
        State::Paused => "Angehalten",
        State::Finished => "Fertig",
        State::Cancelled => "Abgebrochen",
    };
    language.pick(state.into_str(), german)
}

pub fn run_state(state: RunState, language: Language) -> &'static str {
    let german = match state {
        RunState::Running => "Läuft",
        RunState::Finished => "Fertig",
        RunState::Cancelled => "Abgebrochen",
    };
    language.pick(state.into_str(), german)
}

/// A remedy as an order, such as "retry the timer".
pub fn remedy(remedy: Remedy, language: Language) -> &'static str {
    match remedy {
        Remedy::RetryTimer => language.pick("retry the timer", "Timer wiederholen"),
        Remedy::FireTimer => language.pick("fire it now", "jetzt auslösen"),
        Remedy::RetryDelivery => language.pick("retry the delivery", "Zustellung wiederholen"),
        Remedy::RetryRun => language.pick("retry the run", "Lauf wiederholen"),
        Remedy::CancelRun => language.pick("cancel the run", "Lauf stornieren"),
        Remedy::ChooseOutcome => language.pick("choose an outcome", "Ergebnis wählen"),
        Remedy::EditRecord => language.pick("edit the record", "Datensatz ändern"),
        Remedy::EditConfig => language.pick("edit the config", "Konfiguration ändern"),
        Remedy::MigrateClock => language.pick("migrate the clock", "Uhr migrieren"),
        Remedy::CancelTimer => language.pick("cancel the timer", "Timer stornieren"),
        Remedy::MigrateRun => language.pick("migrate", "migrieren"),
        Remedy::SkipStep => language.pick("skip the step", "Schritt überspringen"),
        Remedy::EditTimer => language.pick("edit the timer", "Timer ändern"),
        Remedy::EditWorkflow => language.pick("mend the workflow", "Workflow korrigieren"),
        Remedy::EditDefinition => language.pick("mend the config", "Konfiguration korrigieren"),
    }
}

/// What happened (`waiting → finished`), and its detail (`completed, 12 ms after due`).
pub fn event(event: &Event, zone: Zone, language: Language) -> (String, String) {
    let pick = |english: &str, german: &str| language.pick(english, german).to_owned();
    let what = match event.kind {
        EventKind::Transition => {
            let name = |side: Option<State>| match side {
                Some(known) => state(known, language),
                None => language.pick("created", "Erstellt"),
            };
            format!("{} → {}", name(event.from), name(event.to))
        }
        EventKind::Moved => pick("moved", "Verschoben"),
        EventKind::Skipped => pick("skipped", "Übersprungen"),
        EventKind::RecordChanged => pick("record changed", "Datensatz geändert"),
        EventKind::ClockStarted => pick("clock started", "Uhr gestartet"),
        EventKind::ClockPaused => pick("clock paused", "Uhr angehalten"),
        EventKind::ClockResumed => pick("clock resumed", "Uhr fortgesetzt"),
        EventKind::ClockMet => pick("SLA met", "SLA eingehalten"),
        EventKind::ClockMissed => pick("SLA missed", "SLA verfehlt"),
        EventKind::ClockCancelled => pick("clock cancelled", "Uhr abgebrochen"),
        EventKind::ClockFailed => pick("clock stuck", "Uhr festgefahren"),
        EventKind::ClockMigrated => pick("clock migrated", "Uhr migriert"),
        EventKind::ClockRemoved => pick("clock removed", "Uhr entfernt"),
        EventKind::RecordDeleted => pick("record deleted", "Datensatz gelöscht"),
        EventKind::ConfigApplied => pick("config applied", "Konfiguration übernommen"),
        EventKind::RunStarted => pick("run started", "Lauf gestartet"),
        EventKind::RunPaused => pick("run paused", "Lauf angehalten"),
        EventKind::RunResumed => pick("run resumed", "Lauf fortgesetzt"),
        EventKind::RunRetried => pick("run retried", "Lauf wiederholt"),
        EventKind::RunMigrated => pick("run migrated", "Lauf migriert"),
        EventKind::RunMoved => pick("run moved", "Lauf umgeleitet"),
        EventKind::StepSkipped => pick("step skipped", "Schritt übersprungen"),
        EventKind::Edited => pick("edited", "Geändert"),
        EventKind::RunFinished => pick("run finished", "Lauf fertig"),
        EventKind::RunCancelled => pick("run cancelled", "Lauf abgebrochen"),
        EventKind::RunRestored => pick("run restored", "Lauf zurückgeholt"),
        EventKind::Step => pick("step", "Schritt"),
        EventKind::StepFailed => pick("step failed", "Schritt fehlgeschlagen"),
        EventKind::Delivered => pick("delivered", "Zugestellt"),
        EventKind::DeliveryFailed => pick("delivery failed", "Zustellung gescheitert"),
        EventKind::DeliveryRetried => pick("delivery retried", "Zustellung wiederholt"),
        EventKind::DeliverySkipped => pick("delivery skipped", "Zustellung übersprungen"),
        EventKind::ActionHeld => pick("action held", "Aktion gesperrt"),
        EventKind::ActionReleased => pick("action released", "Aktion freigegeben"),
    };
    let fact = match (event.late, event.due) {
        (Some(late), _) => {
            let late = if late < Duration::seconds(1) {
                format!("{} ms", late.as_millis())
            } else {
                format_duration(Duration::seconds(late.as_millis() / 1000))
            };
            Some(tr!(
                language,
                "completed, {late} after due",
                "Abgeschlossen, {late} nach Fälligkeit"
            ))
        }
        (_, Some(due)) if event.to == Some(State::Waiting) || event.kind == EventKind::Moved => {
            Some(tr!(language, "due {}", "fällig {}", instant(due, zone, language)))
        }
        _ if event.to == Some(State::Finished) => Some(pick("completed", "Abgeschlossen")),
        _ => None,
    };
    let reason = event.reason.as_ref().map(|reason| reason.get(language).to_owned());
    (what, [fact, reason].into_iter().flatten().collect::<Vec<_>>().join("; "))
}

/// A definition as labelled rows, in the terms of the form.
pub fn definition(spec: &TimerSpec, language: Language) -> Vec<(&'static str, String)> {
    let mut rows = Vec::new();
    let mut row =
        |english, german, value: String| rows.push((language.pick(english, german), value));
    let mut based_on = |english: &str, german: &str| {
        row("Based on", "Basierend auf", language.pick(english, german).to_owned());
    };
    match &spec.source {
        Source::Duration(duration) => {
            based_on("A user-specified duration", "Eine benutzerdefinierte Dauer");
            row("Duration", "Dauer", format_duration(*duration));
        }
        Source::WorkingDays(days) => {
            based_on("A user-specified duration", "Eine benutzerdefinierte Dauer");
            row("Duration", "Dauer", in_working_days(*days, language));
        }
        Source::Series(series) => {
            row("Repeats", "Wiederholt", repeat(spec, language).unwrap_or_default());
            for (label, value) in series_rows(series, language) {
                row(label, label, value);
            }
        }
        Source::At(date) => {
            based_on("A date", "Ein Datum");
            row("Date", "Datum", date.to_string());
        }
        Source::Relative(name) => {
            based_on("A relative duration", "Eine relative Dauer");
            row("Relative duration", "Relative Dauer", name.clone());
        }
        Source::Field(path) => {
            based_on("A date/time or duration field", "Ein Feld für Datum/Uhrzeit oder Dauer");
            row("Field", "Feld", path.clone());
        }
        Source::Script(source) => {
            based_on("A script", "Skript");
            row("Script", "Skript", source.clone());
        }
    }
    if matches!(spec.source, Source::At(_) | Source::Relative(_) | Source::Field(_)) {
        row("Wait", "Warten", wait(spec.wait, language));
    }
    row("Schedule", "Zeitplan", origin(&spec.schedule, String::clone, language));
    row("Time zone", "Zeitzone", origin(&spec.zone, |zone| zone.name().to_owned(), language));
    if spec.from_run {
        row("Counts from", "Zählt ab", tr!(language, "the start of the run", "Beginn des Laufs"));
    }
    if spec.reads_record() {
        let follows =
            if spec.follow { language.pick("yes", "ja") } else { language.pick("no", "nein") };
        row("Follows the record", "Folgt dem Datensatz", follows.to_owned());
    }
    if let Some(action) = &spec.action {
        row("Action", "Aktion", action.clone());
    }
    rows
}

pub(super) fn wait(wait: Wait, language: Language) -> String {
    match wait {
        Wait::Whole => tr!(language, "The whole duration", "Die gesamte Dauer"),
        Wait::Percent(percent) => format!("{percent}%"),
        Wait::Before(time) => tr!(language, "{} before", "{} früher", format_duration(time)),
        Wait::After(time) => tr!(language, "{} after", "{} später", format_duration(time)),
        Wait::DaysBefore(days) => {
            tr!(language, "{} before", "{} früher", in_working_days(days, language))
        }
        Wait::DaysAfter(days) => {
            tr!(language, "{} after", "{} später", in_working_days(days, language))
        }
    }
}

fn origin<T>(origin: &Origin<T>, name: impl Fn(&T) -> String, language: Language) -> String {
    match origin {
        Origin::None => tr!(language, "none", "ohne"),
        Origin::Workflow => tr!(language, "this workflow's", "wie dieser Workflow"),
        Origin::Named(value) => name(value),
        Origin::Field(path) => tr!(language, "from the field {path}", "aus dem Feld {path}"),
    }
}

/// What a step does, on one line.
pub fn step(step: &Step, language: Language) -> String {
    match &step.kind {
        StepKind::Timer(spec) => timer(spec, language),
        StepKind::WaitFor { condition, timeout: None } => {
            tr!(language, "until {}", "bis {}", excerpt(condition))
        }
        StepKind::WaitFor { condition, timeout: Some(limit) } => {
            tr!(
                language,
                "until {}, at most {}",
                "bis {}, höchstens {}",
                excerpt(condition),
                timer(limit, language)
            )
        }
        StepKind::Action(text)
        | StepKind::Script(text)
        | StepKind::Log(text)
        | StepKind::If(text)
        | StepKind::Manual(text) => excerpt(text.trim()),
        StepKind::Set(fields) => {
            let pairs = fields
                .leaves()
                .into_iter()
                .map(|(path, value)| format!("{path} = {}", value_text(value)));
            excerpt(&pairs.collect::<Vec<_>>().join(", "))
        }
        StepKind::Parallel => tr!(language, "{} branches", "{} Zweige", step.successors().count()),
        StepKind::Join => {
            tr!(language, "waits for the other branches", "wartet auf die anderen Zweige")
        }
        StepKind::End => tr!(language, "ends the run", "beendet den Lauf"),
    }
}

fn timer(spec: &TimerSpec, language: Language) -> String {
    let source = match &spec.source {
        Source::Duration(duration) if spec.schedule != Origin::None => in_hours(*duration),
        Source::Duration(duration) => format_duration(*duration),
        Source::At(date) => date.to_string(),
        Source::Relative(text) | Source::Field(text) => excerpt(text),
        Source::Script(_) => tr!(language, "by script", "per Skript"),
        Source::WorkingDays(days) => format!("{days}wd"),
        Source::Series(_) => repeat(spec, language).unwrap_or_default(),
    };
    match spec.wait {
        Wait::Whole => source,
        adjusted => format!("{source}, {}", wait(adjusted, language)),
    }
}

/// Changed fields on one line, such as `state open → closed, owner - → ada`.
pub fn changes(changes: &[FieldChange]) -> String {
    let shown = |value: &serde_json::Value| match excerpt(&value_text(value)) {
        text if text.is_empty() => "-".to_owned(),
        text => text,
    };
    let describe = |change: &FieldChange| {
        // Only the type has changed, as from the text "5" to the number.
        if !change.old.is_null()
            && !change.new.is_null()
            && value_text(&change.old) == value_text(&change.new)
        {
            let [old, new] = [&change.old, &change.new].map(|value| excerpt(&value.to_string()));
            return format!("{} {old} → {new}", excerpt(&change.path));
        }
        format!("{} {} → {}", excerpt(&change.path), shown(&change.old), shown(&change.new))
    };
    changes.iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// Words a record's key. The record that was made for one run or timer goes by that: `@run1` is
/// `run 1`, and `@7` is `timer #7`.
pub fn record_label(key: &str, language: Language) -> String {
    let Some(owner) = key.strip_prefix(UNNAMED) else { return key.to_owned() };
    match owner.strip_prefix("run") {
        Some(run) => tr!(language, "run {run}", "Lauf {run}"),
        None => tr!(language, "timer #{owner}", "Timer #{owner}"),
    }
}

/// Heads a record's fields, as in `Record INC-1` or `Record of run 1`.
pub fn record_title(key: &str, language: Language) -> String {
    let label = record_label(key, language);
    if key.starts_with(UNNAMED) {
        tr!(language, "Record of {label}", "Datensatz von {label}")
    } else {
        tr!(language, "Record {label}", "Datensatz {label}")
    }
}
