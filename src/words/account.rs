//! Why a timer is due when it is, step by step.

use serde::Serialize;

use super::days::{AccountDay, day_warning, walk};
use super::terms::wait;
use super::time::{day, in_hours, instant, to_the_second};
use crate::calendar::format_duration;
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
    /// One sentence.
    pub summary: String,
    pub steps: Vec<AccountStep>,
    /// How the working time was spent, day by day; long stretches are folded. Empty without a schedule.
    pub days: Vec<AccountDay>,
    /// The zone of `days`: the schedule's own, if it has one.
    pub days_zone: String,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct AccountStep {
    /// Such as `Start` or `Wait 50%`.
    pub label: String,
    pub text: String,
}

pub fn account(explanation: &Explanation, language: Language) -> Account {
    let telling = Telling { it: explanation, language };
    let setup = &explanation.setup;
    Account {
        due: explanation.due,
        zone: setup.zone.name().to_owned(),
        summary: telling.summary(),
        steps: telling.steps(),
        days: walk(explanation, language),
        days_zone: setup.calendar.zone().name().to_owned(),
        warnings: telling.warnings(),
    }
}

/// The same, with a warning about how `request` was written.
pub fn account_of_request(
    explanation: &Explanation,
    request: &TimerRequest,
    language: Language,
) -> Account {
    let mut account = account(explanation, language);
    account.warnings.splice(..0, day_warning(explanation, request, language));
    account
}

struct Telling<'a> {
    it: &'a Explanation,
    language: Language,
}

impl Telling<'_> {
    fn at(&self, at: Timestamp) -> String {
        instant(at, self.it.setup.zone, self.language)
    }

    /// Working time is in hours, because its days would be mistaken for working days.
    fn amount(&self, amount: Duration) -> String {
        let amount = to_the_second(amount);
        if self.it.setup.schedule.is_some() { in_hours(amount) } else { format_duration(amount) }
    }

    fn counted(&self, amount: Duration) -> String {
        match self.it.setup.schedule {
            Some(_) => tr!(self.language, "{} of work time", "{} Arbeitszeit", self.amount(amount)),
            None => self.amount(amount),
        }
    }

    fn summary(&self) -> String {
        let (it, language) = (self.it, self.language);
        if let Some(at) = it.rescheduled {
            return tr!(
                language,
                "Rescheduled by an operator to {}.",
                "Von Hand auf {} verlegt.",
                self.at(at)
            );
        }
        let whole = self.amount(it.calculation.whole);
        let source = match (&it.spec.source, it.calculation.reading) {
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
                tr!(language, "{whole} until {}", "{whole} bis {}", self.at(date))
            }
            _ => whole,
        };
        let adjusted = match it.spec.wait {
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
        };
        match it.setup.schedule_name() {
            Some(name) => {
                tr!(language, "{adjusted}, counted in {name}.", "{adjusted}, gezählt in {name}.")
            }
            None => {
                tr!(language, "{adjusted}, in elapsed time.", "{adjusted}, in verstrichener Zeit.")
            }
        }
    }

    fn steps(&self) -> Vec<AccountStep> {
        let (it, language) = (self.it, self.language);
        let mut steps = Vec::new();
        let mut step = |english: &str, german: &str, text: String| {
            steps.push(AccountStep { label: language.pick(english, german).to_owned(), text });
        };
        let of_run = if it.spec.from_run {
            language.pick(", when the run started", ", Beginn des Laufs")
        } else {
            ""
        };
        step("Start", "Start", format!("{}{of_run}", self.at(it.start)));
        let whole = self.counted(it.calculation.whole);
        let reading = match it.calculation.reading {
            Reading::Date(date) => format!("{} = {whole}", self.at(date)),
            Reading::Duration(duration) if self.amount(duration) != format_duration(duration) => {
                format!("{} = {whole}", format_duration(duration))
            }
            Reading::Duration(_) => whole,
        };
        match &it.spec.source {
            Source::Duration(_) => step("Duration", "Dauer", reading),
            Source::At(_) => step("Date", "Datum", reading),
            Source::Relative(name) => step("Relative", "Relativ", format!("{name}: {reading}")),
            Source::Field(path) => step("Field", "Feld", format!("{path}: {reading}")),
            Source::Script(_) => {
                step(
                    "Script",
                    "Skript",
                    format!("answer = {}: {reading}", it.calculation.whole.as_seconds()),
                );
            }
        }
        if it.spec.wait != Wait::Whole {
            let change = format!(
                "{} → {}",
                self.amount(it.calculation.whole),
                self.amount(it.calculation.amount)
            );
            step("Wait", "Warten", format!("{}: {change}", wait(it.spec.wait, language)));
        }
        step("Schedule", "Zeitplan", self.schedule());
        step("Zone", "Zeitzone", self.zone());
        if let Some(Carried { at, used }) = it.carried {
            let (at, used) = (self.at(at), in_hours(to_the_second(used)));
            let text = tr!(
                language,
                "{used} were used when the schedule or zone changed on {at}; the rest counts from then",
                "{used} waren verbraucht, als Zeitplan oder Zeitzone am {at} wechselten; der Rest zählt ab dann"
            );
            step("Carried", "Übertrag", text);
        }
        step("Due", "Fällig", self.outcome());
        if let Some(at) = it.rescheduled {
            step("Rescheduled", "Verlegt", self.at(at));
        }
        if let Some(pauses) = self.pauses() {
            step("Paused", "Angehalten", pauses);
        }
        steps
    }

    fn provenance<T>(&self, origin: &Origin<T>) -> String {
        match origin {
            Origin::Workflow => tr!(self.language, ", the workflow's", ", vom Workflow"),
            Origin::Field(path) => {
                tr!(self.language, ", from the field {path}", ", aus dem Feld {path}")
            }
            Origin::None | Origin::Named(_) => String::new(),
        }
    }

    fn schedule(&self) -> String {
        let (setup, language) = (&self.it.setup, self.language);
        let Some(schedule) = &setup.schedule else {
            return tr!(language, "none, so all time counts", "keiner, also zählt jede Stunde");
        };
        let own_zone = schedule.zone().filter(|zone| *zone != setup.zone);
        let own_zone = own_zone.map_or_else(String::new, |zone| format!(" {}", zone.name()));
        let provenance = self.provenance(&self.it.spec.schedule);
        format!("{} ({}{own_zone}){provenance}", schedule.name(), schedule.summary(language))
    }

    fn zone(&self) -> String {
        let (setup, language) = (&self.it.setup, self.language);
        let is_schedules = setup.schedule.as_ref().is_some_and(|it| it.zone() == Some(setup.zone));
        let provenance = match &self.it.spec.zone {
            Origin::None if is_schedules => tr!(language, ", the schedule's", ", vom Zeitplan"),
            Origin::None if setup.run_zone.is_some() => self.provenance::<()>(&Origin::Workflow),
            Origin::None => tr!(language, ", the default", ", Standard"),
            origin => self.provenance(origin),
        };
        format!("{}{provenance} (tzdb {})", setup.zone.name(), setup.tzdb)
    }

    fn outcome(&self) -> String {
        let (calculation, language) = (self.it.calculation, self.language);
        let due = self.at(calculation.due);
        match calculation.reading {
            _ if calculation.due == self.it.start => tr!(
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
        let (it, language) = (self.it, self.language);
        let ended = it
            .pauses
            .iter()
            .filter_map(|pause| Some(it.setup.calendar.between(pause.from, pause.to?)));
        let ended = ended.reduce(|sum, paused| sum + paused).map(|paused| {
            tr!(
                language,
                "for {}, which moves it to {}",
                "für {}, daher nun {}",
                self.counted(paused),
                self.at(it.due)
            )
        });
        let open = Pause::open(&it.pauses);
        let open = open.map(|pause| tr!(language, "since {}", "seit {}", self.at(pause.from)));
        [ended, open].into_iter().flatten().reduce(|first, second| format!("{first}; {second}"))
    }

    fn warnings(&self) -> Vec<String> {
        let (it, language) = (self.it, self.language);
        let (zone, calculated) = (it.setup.calendar.zone(), it.calculation.due);
        let mut warnings = Vec::new();
        for shift in zone.shifts(it.start, it.due).iter().take(2) {
            let (by, date) =
                (format_duration(shift.by.abs()), day(zone.local(shift.at).date(), language));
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
        if calculated == it.start && it.rescheduled.is_none() {
            warnings.push(tr!(
                language,
                "No time is left to wait: it completes at once.",
                "Es bleibt keine Wartezeit: Der Timer ist sofort abgeschlossen."
            ));
        }
        let from = it.counts_from().min(calculated);
        let closed = calculated - from - it.setup.calendar.between(from, calculated);
        let closed_days = closed.as_millis() / Duration::days(1).as_millis();
        if closed_days >= 2 && it.calculation.reading != Reading::Date(calculated) {
            warnings.push(tr!(
                language,
                "Closed time adds {closed_days} days or more.",
                "Geschlossene Zeiten verlängern um mindestens {closed_days} Tage."
            ));
        }
        warnings
    }
}
