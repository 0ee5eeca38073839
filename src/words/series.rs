//! A series' rule, and why each occurrence is on its day.

use chrono::NaiveDate;

use super::time::{day, in_hours, instant};
use crate::calendar::{Cycle, IfClosed, Repeat, TimeOfDay, format_duration};
use crate::clock::{Duration, Timestamp};
use crate::model::{Explanation, IfMissed, Origin, Series, TimerId, TimerSpec};
use crate::text::{Language, Text};
use crate::{text, tr};

/// The most holidays that one reason names.
const MOST_NAMED: usize = 3;

/// One occurrence of a series.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub at: Timestamp,
    /// Such as `since Mon 31 May is Memorial Day`. It is None for an occurrence as any other.
    pub reason: Option<String>,
}

impl Occurrence {
    /// `date` followed by the reason, if there is one.
    pub fn explained(&self, date: String) -> String {
        match &self.reason {
            Some(reason) => format!("{date}, {reason}"),
            None => date,
        }
    }
}

/// The timer's due time and the later occurrences of its series, `count` at most.
pub fn occurrences(explanation: &Explanation, count: usize, language: Language) -> Vec<Occurrence> {
    let mut after = explanation.start;
    let mut found = Vec::new();
    for at in explanation.occurrences().take(count) {
        let reason = match explanation.rescheduled {
            Some(_) if found.is_empty() => Some(tr!(language, "rescheduled", "verlegt")),
            _ => reason(explanation, after, at, language),
        };
        found.push(Occurrence { at, reason });
        after = at.max(explanation.calculation.due);
    }
    found
}

/// Says why the occurrence that follows `after` is at `at`, unless that is plain.
pub(super) fn reason(
    explanation: &Explanation,
    after: Timestamp,
    at: Timestamp,
    language: Language,
) -> Option<String> {
    let series = explanation.spec.series()?;
    let calendar = &explanation.setup.calendar;
    let zone = explanation.setup.zone;
    let closed = series.occurrences(calendar, zone, None).closed_days(after, at);
    let holiday = |date: &NaiveDate| {
        let name = calendar.day(*date).note?;
        let name = if name.en == "holiday" {
            language.pick("a holiday", "ein Feiertag")
        } else {
            name.get(language)
        };
        Some(tr!(language, "{} is {name}", "{} ist {name}", day(*date, language)))
    };
    let mut causes: Vec<_> = closed.iter().filter_map(holiday).take(MOST_NAMED + 1).collect();
    if let Some(more) = causes.get_mut(MOST_NAMED) {
        "…".clone_into(more);
    }
    if causes.is_empty() && names_its_day(&series.repeat) {
        causes.extend(closed_stretch(&closed, language));
    }
    if is_moved_by_gap(&series.repeat, explanation, at) {
        causes.push(tr!(language, "the clocks go forward", "die Uhren werden vorgestellt"));
    }
    (!causes.is_empty()).then(|| tr!(language, "since {}", "denn {}", causes.join(", ")))
}

/// Whether a reader expects one certain date, so that even a weekend needs a word.
fn names_its_day(repeat: &Repeat) -> bool {
    match repeat {
        Repeat::Cron { .. } => true,
        Repeat::Cycle { cycle, day, .. } => {
            !matches!(cycle, Cycle::Day | Cycle::Week) && day.abs() == 1
        }
        Repeat::Interval(_) | Repeat::WorkingDays { .. } => false,
    }
}

fn closed_stretch(closed: &[NaiveDate], language: Language) -> Option<String> {
    let first = day(*closed.first()?, language);
    let last = day(*closed.last()?, language);
    Some(match closed.len() {
        1 => tr!(language, "{first} is closed", "{first} ist geschlossen"),
        2 => tr!(language, "{first} and {last} are closed", "{first} und {last} sind geschlossen"),
        count => tr!(
            language,
            "{count} days from {first} are closed",
            "{count} Tage ab {first} sind geschlossen"
        ),
    })
}

/// Whether the rule's own time of day does not exist on that date.
fn is_moved_by_gap(repeat: &Repeat, explanation: &Explanation, at: Timestamp) -> bool {
    let time = explanation.setup.zone.local(at).time();
    match repeat {
        Repeat::Cycle { time: TimeOfDay::At(own), .. }
        | Repeat::WorkingDays { time: Some(TimeOfDay::At(own)), .. } => *own != time,
        Repeat::Cron { cron, .. } => !cron.has_time(time),
        _ => false,
    }
}

/// The rule in a few words, such as `each working day at 16:30`.
pub fn repeat(spec: &TimerSpec, language: Language) -> Option<String> {
    let has_schedule = spec.schedule != Origin::None;
    let a_day = if has_schedule {
        language.pick("working day", "Arbeitstag")
    } else {
        language.pick("day", "Tag")
    };
    let at = |time: &TimeOfDay| match time {
        TimeOfDay::Open if has_schedule => tr!(language, " at opening", " zur Öffnung"),
        TimeOfDay::Close if has_schedule => tr!(language, " at closing", " zum Schluss"),
        TimeOfDay::Open => tr!(language, " at 00:00", " um 00:00"),
        TimeOfDay::Close => tr!(language, " at 24:00", " um 24:00"),
        TimeOfDay::At(_) => tr!(language, " at {time}", " um {time}"),
    };
    Some(match &spec.series()?.repeat {
        Repeat::Interval(interval) => every_interval(*interval, has_schedule, language),
        Repeat::WorkingDays { days, time } => {
            let time = time.as_ref().map(at).unwrap_or_default();
            match days {
                1 => tr!(language, "each working day{time}", "jeden Arbeitstag{time}"),
                _ => tr!(
                    language,
                    "every {days} working days{time}",
                    "alle {days} Arbeitstage{time}"
                ),
            }
        }
        Repeat::Cycle { cycle: Cycle::Day, time, .. } => {
            tr!(language, "each {a_day}{}", "jeden {a_day}{}", at(time))
        }
        Repeat::Cycle { cycle, day, time } => {
            let number = day.unsigned_abs();
            let which = match day {
                1 => tr!(language, "the first {a_day}", "am ersten {a_day}"),
                -1 => tr!(language, "the last {a_day}", "am letzten {a_day}"),
                2.. => tr!(language, "{a_day} {number}", "am {number}. {a_day}"),
                _ => tr!(language, "{a_day} {number} from the end", "am {number}.-letzten {a_day}"),
            };
            format!("{which} {}{}", of_each(*cycle, language), at(time))
        }
        Repeat::Cron { cron, closed } => {
            let closed =
                match closed {
                    _ if !has_schedule => "",
                    IfClosed::Skip => {
                        language.pick(", not on closed days", ", nicht an geschlossenen Tagen")
                    }
                    IfClosed::Next => language
                        .pick(", or on the next working day", ", sonst am nächsten Arbeitstag"),
                    IfClosed::Previous => language
                        .pick(", or on the working day before", ", sonst am Arbeitstag davor"),
                };
            format!("cron {cron}{closed}")
        }
    })
}

fn every_interval(interval: Duration, has_schedule: bool, language: Language) -> String {
    if has_schedule {
        tr!(language, "every {} of work time", "alle {} Arbeitszeit", in_hours(interval))
    } else {
        tr!(language, "every {}", "alle {}", format_duration(interval))
    }
}

fn of_each(cycle: Cycle, language: Language) -> &'static str {
    match cycle {
        Cycle::Day => language.pick("of each day", "jedes Tages"),
        Cycle::Week => language.pick("of each week", "jeder Woche"),
        Cycle::Month => language.pick("of each month", "jedes Monats"),
        Cycle::Quarter => language.pick("of each quarter", "jedes Quartals"),
        Cycle::Year => language.pick("of each year", "jedes Jahres"),
    }
}

/// Warns of a rule that may not do what was meant.
pub(super) fn warning(explanation: &Explanation, language: Language) -> Option<String> {
    let Explanation { spec, setup, start, .. } = explanation;
    if setup.schedule.is_some() {
        return None;
    }
    let changes_clocks = || !setup.zone.shifts(*start, *start + Duration::days(366)).is_empty();
    match &spec.series()?.repeat {
        Repeat::Cron { closed: IfClosed::Next | IfClosed::Previous, .. } => Some(tr!(
            language,
            "Without a schedule no day is closed, so none is moved.",
            "Ohne Zeitplan ist kein Tag geschlossen, also wird keiner verschoben."
        )),
        Repeat::Interval(interval) if *interval >= Duration::days(1) && changes_clocks() => {
            Some(tr!(
                language,
                "A duration counts hours, so its time of day shifts when the clocks change. Use every day, week or such as 10wd, or cron.",
                "Eine Dauer zählt Stunden; ihre Uhrzeit verschiebt sich also mit der Zeitumstellung. Verwenden Sie every day, week oder etwa 10wd, oder cron."
            ))
        }
        _ => None,
    }
}

pub fn goes_on_as(live: TimerId) -> Text {
    text!("Its series goes on as timer {live}.", "Seine Serie geht als Timer {live} weiter.")
}

/// What else defines a series, as labelled rows.
pub(super) fn series_rows(series: &Series, language: Language) -> Vec<(&'static str, String)> {
    let missed = match series.missed {
        IfMissed::Once => language.pick("fire once", "einmal auslösen"),
        IfMissed::All => language.pick("fire each, up to 1,000", "jeden auslösen, bis zu 1.000"),
        IfMissed::Skip => language.pick("skip them", "überspringen"),
    };
    let rows = [
        (language.pick("If missed", "Wenn verpasst"), Some(missed.to_owned())),
        (language.pick("Until", "Bis"), series.until.map(|until| until.to_string())),
        (language.pick("Times", "Anzahl"), series.times.map(|times| times.to_string())),
        (language.pick("Starts workflow", "Startet Workflow"), series.workflow.clone()),
    ];
    rows.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

/// Says what happens after the last of a few occurrences, if the series cannot go on from there.
pub fn end_of_series(
    explanation: &Explanation,
    shown: usize,
    language: Language,
) -> Option<String> {
    let series = explanation.spec.series()?;
    let found: Vec<_> = explanation.occurrences().take(shown + 1).collect();
    let last = *found.last().filter(|_| found.len() <= shown)?;
    let setup = &explanation.setup;
    let is_counted_out = series.left_after(&explanation.place) < found.len() as u64;
    Some(match series.occurrences(&setup.calendar, setup.zone, None).next(last) {
        Err(error) if !is_counted_out => tr!(
            language,
            "After {} it goes to error. {}",
            "Nach {} geht sie in den Fehlerstatus. {}",
            instant(last, setup.zone, language),
            error.message.get(language)
        ),
        _ => tr!(language, "Then the series ends.", "Dann endet die Serie."),
    })
}
