//! The sections about one timer.

use super::rows::Row;
use super::runs::start_timer;
use crate::calendar::{Zone, format_duration};
use crate::clock::{Duration, Timestamp};
use crate::model::{Run, State, Timer};
use crate::text::Language;
use crate::tr;
use crate::words::{self, Account, AccountStep};

/// A timer on one line: `#42 Call back: waiting, fires Mon 1 Mar 2027 16:00 CET (in 2h 40m)`.
pub fn timer_headline(timer: &Timer, now: Timestamp, zone: Zone, language: Language) -> String {
    let detail = match (timer.state, timer.due, &timer.details.fault) {
        (State::Waiting, Some(due), _) => {
            let at = words::instant(due, zone, language);
            let left = from_now(due, now, language);
            tr!(language, ", fires {at} ({left})", ", löst aus am {at} ({left})")
        }
        (State::Paused, Some(due), _) if timer.details.rescheduled.is_some() => {
            let at = words::instant(due, zone, language);
            tr!(
                language,
                ", due {at} plus the time paused from now",
                ", fällig am {at} zuzüglich der Pause ab jetzt"
            )
        }
        (State::Error, _, Some(fault)) => format!(": {}", fault.message.get(language)),
        _ => format!(" ({})", words::instant(timer.since, zone, language)),
    };
    format!("#{} {}: {}{detail}", timer.id, timer.name, words::state(timer.state, language))
}

/// Such as `29m 58s` or `2h 04m`, for the command line. Its tables were released with both units
/// and the leading zero, and scripts may cut them up.
pub fn time_span(time: Duration) -> String {
    let rounded = Duration::from_seconds(time.as_seconds().ceil());
    let minutes = rounded.as_millis() / 60_000;
    match minutes / 60 {
        ..1 => format_duration(rounded),
        hours @ 1..24 => format!("{hours}h {:02}m", minutes % 60),
        hours => format!("{}d {}h", hours / 24, hours % 24),
    }
}

/// Such as `in 2h 40m` or `2h 40m ago`.
pub fn from_now(at: Timestamp, now: Timestamp, language: Language) -> String {
    let length = time_span((at - now).abs());
    if at >= now { format!("in {length}") } else { tr!(language, "{length} ago", "vor {length}") }
}

/// Returns the start of the stretch that holds `now`, on a round time of the wall clock.
pub fn round_down(now: Timestamp, each: Duration, zone: Zone) -> Timestamp {
    now - Duration::millis((now + zone.offset(now)).as_millis().rem_euclid(each.as_millis()))
}

/// The options that define a timer, in the terms of the form.
pub fn timer_definition(timer: &Timer, language: Language) -> Vec<Row> {
    let mut rows = Row::with_values([
        ("Name", Some(&timer.name)),
        (language.pick("Record", "Datensatz"), timer.record.as_ref()),
        (language.pick("Key", "Schlüssel"), timer.key.as_ref()),
    ]);
    if let Some(series) = timer.series() {
        let number = timer.details.series.earlier + 1;
        let place = tr!(language, "{series}, occurrence {number}", "{series}, Termin {number}");
        rows.push(Row::new(language.pick("Series", "Serie"), place));
    }
    for (label, value) in words::definition(&timer.spec, language) {
        rows.push(Row::new(label, value));
    }
    let zone_rules = language.pick("Zone rules", "Zeitzonenregeln");
    rows.push(Row::new(zone_rules, timer.setup.tzdb.to_string()));
    rows
}

/// Why a timer of `run` is due when it is. A timer without a due time has no account.
pub fn timer_account(timer: &Timer, run: Option<&Run>, language: Language) -> Option<Account> {
    timer_account_in(timer, run, timer.setup.zone, language)
}

/// The same, with its times in `zone`.
pub fn timer_account_in(
    timer: &Timer,
    run: Option<&Run>,
    zone: Zone,
    language: Language,
) -> Option<Account> {
    let mut account = words::account_in(&timer.explanation()?, zone, language);
    // This timer waits for no time from a start that lies ahead, so it does not complete at once.
    if run.is_some_and(|run| is_start_timer(timer, run)) && timer.details.rescheduled.is_none() {
        account.summary = tr!(
            language,
            "It is due at the start of its run.",
            "Er ist zum Start seines Laufs fällig."
        );
        account.steps = vec![AccountStep {
            label: "Start".to_owned(),
            text: words::instant(timer.started, zone, language),
        }];
        account.warnings.clear();
    }
    Some(account)
}

/// The run forgets its start timer once that has ended. It is then known by its name and times.
fn is_start_timer(timer: &Timer, run: &Run) -> bool {
    if !timer.state.has_ended() {
        return start_timer(run) == Some(timer.id);
    }
    let is_step = run.workflow.steps.iter().any(|step| step.name == timer.name);
    timer.name == "start"
        && !is_step
        && timer.started == run.started
        && timer.due == Some(run.started)
}

/// How many timers fire in each of a row of equal stretches of time.
#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    pub from: Timestamp,
    pub each: Duration,
    pub counts: Vec<u64>,
}

impl Chart {
    /// Returns when the bar's stretch of time starts and ends.
    pub fn bar(&self, index: usize) -> (Timestamp, Timestamp) {
        let index = i64::try_from(index).unwrap_or_default();
        let start = self.from + Duration::millis(self.each.as_millis() * index);
        (start, start + self.each)
    }
}
