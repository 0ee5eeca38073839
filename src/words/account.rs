//! Why a timer is due when it is, step by step.

use serde::Serialize;

use super::days::{AccountDay, day_by_day, day_warning};
use super::series;
use super::terms::wait;
use super::time::{day, in_days, in_hours, in_working_days, instant};
use crate::calendar::{Zone, format_duration};
use crate::clock::{Duration, Timestamp};
use crate::model::{Carried, Explanation, Origin, Pause, Reading, Source, TimerRequest, Wait};
use crate::text::Language;
use crate::tr;

/// An explanation in words. Users' text in it is not yet made printable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Account {
    pub due: Timestamp,
    /// The zone in force, in which the steps give their times.
    pub zone: String,
    /// The whole explanation in one sentence.
    pub summary: String,
    pub steps: Vec<AccountStep>,
    /// How the working time was spent, day by day; long stretches are folded. Empty without a schedule.
    pub days: Vec<AccountDay>,
    /// The zone of `days`: the schedule's own, if it has one.
    pub days_zone: String,
    pub warnings: Vec<String>,
}

/// One line of an explanation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct AccountStep {
    /// What the line is about, such as `Start` or `Wait`.
    pub label: String,
    pub text: String,
}

/// Puts a timer's explanation into words.
///
/// ```
/// use waitdeck::model::TimerRequest;
/// use waitdeck::service::{Options, Service};
/// use waitdeck::text::Language;
///
/// let folder = tempfile::tempdir()?;
/// let service = Service::open(&folder.path().join("timers.db"), Options::default())?;
/// let request = TimerRequest {
///     duration: Some("2h".into()),
///     schedule: Some("office".into()),
///     ..TimerRequest::default()
/// };
/// let preview = service.preview(&request)?;
/// let account = waitdeck::words::account(&preview.explanation, Language::English);
/// assert_eq!(account.summary, "2h, counted in office.");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn account(explanation: &Explanation, language: Language) -> Account {
    account_in(explanation, explanation.setup.zone, language)
}

/// Does what [`account`] does, with the steps' times in `zone` and not in the zone in force.
pub(crate) fn account_in(explanation: &Explanation, zone: Zone, language: Language) -> Account {
    let explainer = Explainer { explanation, zone, language };
    let setup = &explanation.setup;
    Account {
        due: explanation.due,
        zone: zone.name().to_owned(),
        summary: explainer.summary(),
        steps: explainer.steps(),
        days: day_by_day(explanation, language),
        days_zone: setup.calendar.zone().name().to_owned(),
        warnings: explainer.warnings(),
    }
}

/// Does what [`account`] does, and also warns if `request` gives a duration in days where working
/// days may have been meant.
pub fn account_of_request(
    explanation: &Explanation,
    request: &TimerRequest,
    language: Language,
) -> Account {
    account_of_request_in(explanation, request, explanation.setup.zone, language)
}

pub(crate) fn account_of_request_in(
    explanation: &Explanation,
    request: &TimerRequest,
    zone: Zone,
    language: Language,
) -> Account {
    let mut account = account_in(explanation, zone, language);
    if let Some(warning) = day_warning(explanation, request, language) {
        account.warnings.insert(0, warning);
    }
    account
}

/// Writes the parts of an account.
struct Explainer<'a> {
    explanation: &'a Explanation,
    /// Times are written in this zone.
    zone: Zone,
    language: Language,
}

impl Explainer<'_> {
    fn instant(&self, at: Timestamp) -> String {
        instant(at, self.zone, self.language)
    }

    /// Writes a length of time. Working time is in hours, because its days would be mistaken for
    /// working days.
    fn amount(&self, amount: Duration) -> String {
        if self.explanation.setup.schedule.is_some() { in_hours(amount) } else { in_days(amount) }
    }

    /// Writes a length of time, and says so if it is working time.
    fn counted(&self, amount: Duration) -> String {
        match self.explanation.setup.schedule {
            Some(_) => tr!(self.language, "{} of work time", "{} Arbeitszeit", self.amount(amount)),
            None => self.amount(amount),
        }
    }

    fn summary(&self) -> String {
        let Self { explanation, language, .. } = *self;
        if let Some(at) = explanation.rescheduled {
            return tr!(
                language,
                "Rescheduled by an operator to {}.",
                "Von Hand auf {} verlegt.",
                self.instant(at)
            );
        }
        if let Some(rule) = series::repeat(&explanation.spec, language) {
            let place = explanation.setup.schedule_name().unwrap_or(explanation.setup.zone.name());
            return tr!(
                language,
                "Repeats: {rule}, in {place}.",
                "Wiederholt: {rule}, in {place}."
            );
        }
        let whole = match explanation.calculation.working_days {
            Some(days) => in_working_days(days, language),
            None => self.amount(explanation.calculation.whole),
        };
        let source = match (&explanation.spec.source, explanation.calculation.reading) {
            (Source::Field(path), Reading::Date(_)) => {
                tr!(language, "{whole} until {path}", "{whole} bis {path}")
            }
            (Source::Field(path), _) => tr!(language, "{whole} from {path}", "{whole} aus {path}"),
            (Source::Relative(name), _) => {
                tr!(language, "{whole} until \"{name}\"", "{whole} bis „{name}“")
            }
            (Source::Script(_), _) => {
                tr!(language, "{whole} from the script", "{whole} aus dem Skript")
            }
            (_, Reading::Date(date)) => {
                tr!(language, "{whole} until {}", "{whole} bis {}", self.instant(date))
            }
            _ => whole,
        };
        let adjusted = match explanation.spec.wait {
            Wait::Whole => source,
            Wait::Percent(percent) => {
                tr!(language, "{percent}% of the {source}", "{percent}% von {source}")
            }
            Wait::Before(time) => {
                tr!(language, "{source}, less {}", "{source}, abzüglich {}", self.amount(time))
            }
            Wait::After(time) => {
                tr!(language, "{source}, plus {}", "{source}, zuzüglich {}", self.amount(time))
            }
            days @ (Wait::DaysBefore(_) | Wait::DaysAfter(_)) => {
                format!("{source}, {}", wait(days, language))
            }
        };
        match explanation.setup.schedule_name() {
            Some(name) => {
                tr!(language, "{adjusted}, counted in {name}.", "{adjusted}, gezählt in {name}.")
            }
            None => {
                tr!(language, "{adjusted}, in elapsed time.", "{adjusted}, in verstrichener Zeit.")
            }
        }
    }

    fn steps(&self) -> Vec<AccountStep> {
        let Self { explanation, language, .. } = *self;
        let mut steps = Vec::new();
        let mut step = |english: &str, german: &str, text: String| {
            steps.push(AccountStep { label: language.pick(english, german).to_owned(), text });
        };
        let of_run = if explanation.spec.from_run {
            language.pick(", when the run started", ", Beginn des Laufs")
        } else {
            ""
        };
        let start = self.instant(explanation.start);
        match explanation.place.earlier {
            0 => step("Start", "Start", format!("{start}{of_run}")),
            _ => step("Previous", "Zuvor", start),
        }
        let whole = self.counted(explanation.calculation.whole);
        let reading = match explanation.calculation.reading {
            Reading::Date(date) => format!("{} = {whole}", self.instant(date)),
            Reading::Duration(_) if let Some(days) = explanation.calculation.working_days => {
                format!("{} = {whole}", in_working_days(days, language))
            }
            Reading::Duration(duration) if self.amount(duration) != in_days(duration) => {
                format!("{} = {whole}", in_days(duration))
            }
            Reading::Duration(_) => whole,
        };
        match &explanation.spec.source {
            Source::Duration(_) | Source::WorkingDays(_) => step("Duration", "Dauer", reading),
            Source::Series(_) => {
                let rule = series::repeat(&explanation.spec, language);
                step("Repeats", "Wiederholt", rule.unwrap_or_default());
            }
            Source::At(_) => step("Date", "Datum", reading),
            Source::Relative(name) => step("Relative", "Relativ", format!("{name}: {reading}")),
            Source::Field(path) => step("Field", "Feld", format!("{path}: {reading}")),
            Source::Script(_) => {
                step(
                    "Script",
                    "Skript",
                    format!("answer = {}: {reading}", explanation.calculation.whole.as_seconds()),
                );
            }
        }
        if explanation.spec.wait != Wait::Whole {
            let change = format!(
                "{} → {}",
                self.amount(explanation.calculation.whole),
                self.amount(explanation.calculation.amount)
            );
            step("Wait", "Warten", format!("{}: {change}", wait(explanation.spec.wait, language)));
        }
        step("Schedule", "Zeitplan", self.schedule());
        step("Zone", "Zeitzone", self.zone());
        if let Some(Carried { at, used }) = explanation.carried {
            let at = self.instant(at);
            let used = in_hours(used);
            let text = tr!(
                language,
                "{used} were used when the schedule or zone changed on {at}; the rest counts from then",
                "{used} waren verbraucht, als Zeitplan oder Zeitzone am {at} wechselten; der Rest zählt ab dann"
            );
            step("Carried", "Übertrag", text);
        }
        step("Due", "Fällig", self.outcome());
        if let Some(at) = explanation.rescheduled {
            step("Rescheduled", "Verlegt", self.instant(at));
        }
        if let Some(pauses) = self.pauses() {
            step("Paused", "Angehalten", pauses);
        }
        steps
    }

    /// Says where a schedule or a zone came from, unless the timer named it itself.
    fn origin_note<T>(&self, origin: &Origin<T>) -> String {
        match origin {
            Origin::Workflow => tr!(self.language, ", the workflow's", ", vom Workflow"),
            Origin::Field(path) => {
                tr!(self.language, ", from the field {path}", ", aus dem Feld {path}")
            }
            Origin::None | Origin::Named(_) => String::new(),
        }
    }

    fn schedule(&self) -> String {
        let setup = &self.explanation.setup;
        let language = self.language;
        let Some(schedule) = &setup.schedule else {
            return tr!(language, "none, so all time counts", "keiner, also zählt jede Stunde");
        };
        let own_zone = match setup.calendar.zone() {
            zone if zone == self.zone => String::new(),
            zone => format!(" {zone}"),
        };
        let origin_note = self.origin_note(&self.explanation.spec.schedule);
        format!("{} ({}{own_zone}){origin_note}", schedule.name(), schedule.summary(language))
    }

    fn zone(&self) -> String {
        let setup = &self.explanation.setup;
        let language = self.language;
        let is_schedules =
            setup.schedule.as_ref().is_some_and(|schedule| schedule.zone() == Some(setup.zone));
        let origin_note = match &self.explanation.spec.zone {
            Origin::None if is_schedules => tr!(language, ", the schedule's", ", vom Zeitplan"),
            Origin::None if setup.run_zone.is_some() => self.origin_note::<()>(&Origin::Workflow),
            Origin::None => tr!(language, ", the default", ", Standard"),
            origin => self.origin_note(origin),
        };
        format!("{}{origin_note} (tzdb {})", setup.zone.name(), setup.tzdb)
    }

    fn outcome(&self) -> String {
        let calculation = self.explanation.calculation;
        let language = self.language;
        let due = self.instant(calculation.due);
        let start = self.explanation.start;
        if let Some(reason) = series::reason(self.explanation, start, calculation.due, language) {
            return format!("{due}, {reason}");
        }
        match calculation.reading {
            _ if calculation.due == self.explanation.start => tr!(
                language,
                "at once, because the time to wait is {}",
                "sofort, denn die Wartezeit beträgt {}",
                self.amount(calculation.amount)
            ),
            Reading::Date(date)
                if calculation.amount == calculation.whole && calculation.due > date =>
            {
                tr!(
                    language,
                    "{due}, the next opening, because the schedule is closed at that date",
                    "{due}, zur nächsten Öffnung, denn der Zeitplan ist zu diesem Datum geschlossen"
                )
            }
            _ => due,
        }
    }

    fn pauses(&self) -> Option<String> {
        let Self { explanation, language, .. } = *self;
        let calendar = &explanation.setup.calendar;
        let ended = explanation
            .pauses
            .iter()
            .filter_map(|pause| Some(calendar.between(pause.from, pause.to?)));
        let mut parts = Vec::new();
        if let Some(paused) = ended.reduce(|sum, length| sum + length) {
            let paused = self.counted(paused);
            let due = self.instant(explanation.due);
            parts.push(tr!(
                language,
                "for {paused}, which moves it to {due}",
                "für {paused}, daher nun {due}"
            ));
        }
        if let Some(pause) = Pause::open(&explanation.pauses) {
            parts.push(tr!(language, "since {}", "seit {}", self.instant(pause.from)));
        }
        if parts.is_empty() { None } else { Some(parts.join("; ")) }
    }

    fn warnings(&self) -> Vec<String> {
        let Self { explanation, language, .. } = *self;
        let zone = explanation.setup.calendar.zone();
        let calculated = explanation.calculation.due;
        let mut warnings = Vec::from_iter(series::warning(explanation, language));
        for shift in zone.shifts(explanation.start, explanation.due).iter().take(2) {
            let by = format_duration(shift.by.abs());
            let date = day(zone.local(shift.at).date(), language);
            warnings.push(if shift.by > Duration::ZERO {
                tr!(
                    language,
                    "Clocks go forward {by} on {date}.",
                    "Die Uhren werden am {date} um {by} vorgestellt."
                )
            } else {
                tr!(
                    language,
                    "Clocks go back {by} on {date}.",
                    "Die Uhren werden am {date} um {by} zurückgestellt."
                )
            });
        }
        if calculated == explanation.start && explanation.rescheduled.is_none() {
            warnings.push(tr!(
                language,
                "No time is left to wait: it completes at once.",
                "Es bleibt keine Wartezeit: Der Timer ist sofort abgeschlossen."
            ));
        }
        let from = explanation.counts_from().min(calculated);
        let closed = calculated - from - explanation.setup.calendar.between(from, calculated);
        let closed_days = closed.as_millis() / Duration::days(1).as_millis();
        let is_up_to_date =
            matches!(explanation.calculation.reading, Reading::Date(date) if date >= calculated);
        let counts_back =
            is_up_to_date && matches!(explanation.spec.wait, Wait::Whole | Wait::DaysBefore(_));
        if closed_days >= 2 && !counts_back {
            warnings.push(tr!(
                language,
                "Closed time adds {closed_days} days or more.",
                "Geschlossene Zeiten verlängern um mindestens {closed_days} Tage."
            ));
        }
        warnings
    }
}
