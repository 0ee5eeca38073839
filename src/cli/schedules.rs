//! `schedule`.

use chrono::{Months, NaiveDate};
use serde_json::json;

use super::context::Context;
use super::failure::Outcome;
use super::help::say;
use super::options;
use super::output::{labelled, or_dash};
use super::style::Style;
use crate::calendar::{Day, Schedule, Zone};
use crate::service::typed_instant;

use crate::views::{self, DayJson, Row};
use crate::{text, tr, words};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(about = say(
        "List the schedules, and whether each is open now",
        "Die Zeitpläne auflisten, und ob jeder gerade geöffnet ist"
    ))]
    List,
    #[command(about = say(
        "Show a schedule's coming week, and its closed days with their source",
        "Die kommende Woche eines Zeitplans zeigen, und seine geschlossenen Tage mit ihrer Quelle"
    ))]
    Show {
        name: String,
        #[arg(long, value_parser = clap::value_parser!(i32).range(1900..2400))]
        #[arg(help = say(
            "List this year's closed days [default: those of the next twelve months]",
            "Die geschlossenen Tage dieses Jahres auflisten [Standard: die der nächsten zwölf Monate]"
        ))]
        year: Option<i32>,
        #[arg(long, value_name = "NAME")]
        #[arg(help = say(
            "The zone for a schedule that has none [default: GMT]",
            "Die Zeitzone für einen Zeitplan ohne eigene [Standard: GMT]"
        ))]
        zone: Option<String>,
    },
    #[command(about = say(
        "Measure the working time between two dates; negative if TO is earlier",
        "Die Arbeitszeit zwischen zwei Zeitpunkten messen; negativ, wenn BIS früher liegt"
    ))]
    Between {
        name: String,
        from: String,
        to: String,
        #[arg(long, value_name = "NAME")]
        #[arg(help = say(
            "The zone for dates without an offset, and for a schedule that has none",
            "Die Zeitzone für Datumsangaben ohne Offset und für einen Zeitplan ohne eigene"
        ))]
        zone: Option<String>,
    },
    #[command(about = say(
        "List the timers that a changed schedule or zone rule would move",
        "Die Timer auflisten, die ein geänderter Zeitplan oder eine neue Zeitzonenregel verschieben würde"
    ))]
    Changes {
        #[arg(long, value_name = "N", default_value_t = 10_000)]
        #[arg(help = say("List at most this many", "Höchstens so viele auflisten"))]
        limit: usize,
    },
}

pub fn run(command: Command, context: &Context) -> Outcome {
    let catalog = || context.definitions_service().map(|service| service.catalog());
    match command {
        Command::List => list(&*catalog()?, context),
        Command::Show { name, year, zone } => {
            show(catalog()?.schedule(&name)?, year, options::zone(zone.as_deref())?, context)
        }
        Command::Between { name, from, to, zone } => {
            let zone = options::zone(zone.as_deref())?;
            between(catalog()?.schedule(&name)?, &from, &to, zone, context)
        }
        Command::Changes { limit } => changes(limit, context),
    }
}

fn list(catalog: &crate::model::Catalog, context: &Context) -> Outcome {
    let language = context.language();
    let now = context.now();
    let headings = language.pick("SCHEDULE|ZONE|NOW|HOURS", "ZEITPLAN|ZEITZONE|JETZT|ZEITEN");
    let mut list = context.output().list(headings);
    for (name, schedule) in catalog.schedules.iter() {
        let calendar = schedule.calendar(Zone::GMT);
        list.push(&views::schedule_status(schedule, &calendar, now), || {
            let zone =
                schedule.zone().map_or(language.pick("the timer's", "die des Timers"), Zone::name);
            [
                name.to_owned(),
                zone.to_owned(),
                views::open_or_closed(&calendar, now, language),
                schedule.summary(language),
            ]
        })?;
    }
    Ok(list.flush()?)
}

fn show(schedule: &Schedule, year: Option<i32>, zone: Option<Zone>, context: &Context) -> Outcome {
    let now = context.now();
    let calendar = schedule.calendar(zone.unwrap_or(Zone::GMT));
    let zone = calendar.zone();
    let today = zone.local(now).date();
    let first = year.and_then(|year| NaiveDate::from_ymd_opt(year, 1, 1)).unwrap_or(today);
    let last = (first + Months::new(12)).pred_opt().unwrap_or(first);
    if year.is_some() {
        // An empty list would pass for a year without holidays.
        calendar.check_coverage(calendar.day(last).extent.start)?;
    }
    let holidays = schedule.holidays(first, last);
    let workdays: Vec<_> = schedule.workdays(first, last).iter().map(|day| day.date).collect();
    let week: Vec<Day> = today.iter_days().take(7).map(|date| calendar.day(date)).collect();

    let mut json = views::schedule_status(schedule, &calendar, now);
    json["week"] = week.iter().map(|day| json!(DayJson::from(day))).collect();
    json["holidays"] = json!(holidays);
    json["workdays"] = json!(workdays);
    context.output().answer(&json, |out| {
        let language = out.style.language;
        out.line(&format!("{}: {}", schedule.name(), schedule.summary(language)))?;
        let mut zone_name = zone.name().to_owned();
        if schedule.zone().is_none() {
            zone_name += language
                .pick(" (it takes each timer's zone)", " (er übernimmt die Zeitzone des Timers)");
        }
        let origin = context.config.schedule_origin(schedule.name());
        let origin = origin.map(|(file, line)| format!("{}:{line}", file.display()));
        let coverage = schedule.coverage().map(|end| format!("{} ({})", end.last_year, end.source));
        let facts = Row::with_values([
            (language.pick("Zone", "Zeitzone"), Some(zone_name)),
            (language.pick("Now", "Jetzt"), Some(views::open_or_closed(&calendar, now, language))),
            (language.pick("Holidays known to", "Feiertage bekannt bis"), coverage),
            (language.pick("Defined in", "Definiert in"), origin),
        ]);
        out.rows(2, labelled(facts))?;
        let days = week.iter().map(|day| {
            let note = day.note.as_ref().map_or("", |note| note.get(language));
            [words::day(day.date, language), views::day_hours(day, zone, language), note.to_owned()]
        });
        out.section(language.pick("The next seven days", "Die nächsten sieben Tage"), days)?;
        let dated_hours = |date| {
            let day = format!("{} {date}", words::weekday(date, language));
            [day, views::day_hours(&calendar.day(date), zone, language)]
        };
        let closed = holidays.iter().map(|holiday| {
            let [date, hours] = dated_hours(holiday.date);
            [date, hours, holiday.name.clone(), holiday.source.clone()]
        });
        let title = tr!(
            language,
            "Closed and shortened days, {first} to {last}",
            "Geschlossene und verkürzte Tage, {first} bis {last}"
        );
        out.section(&title, closed)?;
        let worked = workdays.iter().copied().map(dated_hours);
        out.section(language.pick("Make-up working days", "Ersatzarbeitstage"), worked)
    })
}

fn between(
    schedule: &Schedule,
    from: &str,
    to: &str,
    zone: Option<Zone>,
    context: &Context,
) -> Outcome {
    let zone = zone.or(schedule.zone());
    let from = typed_instant(from, zone, context.machine_zone())?;
    let to = typed_instant(to, zone, context.machine_zone())?;
    let calendar = schedule.calendar(zone.unwrap_or(Zone::GMT));
    calendar.check_coverage(from)?;
    calendar.check_coverage(to)?;
    let amount = calendar.between(from, to);
    let json = json!({ "schedule": schedule.name(), "from": from, "to": to, "seconds": amount });
    context.output().answer(&json, |out| {
        let style = Style { zone: calendar.zone(), ..out.style };
        let sign = if amount.as_millis() < 0 { "-" } else { "" };
        let time = words::working_time(amount.abs());
        let seconds = amount.as_seconds();
        let name = schedule.name();
        let [from, to] = [from, to].map(|at| style.instant(at));
        out.line(&tr!(
            style.language,
            "{sign}{time} ({seconds} s) of working time in {name}, from {from} to {to}",
            "{sign}{time} ({seconds} s) Arbeitszeit in {name}, von {from} bis {to}"
        ))
    })
}

fn changes(limit: usize, context: &Context) -> Outcome {
    let (total, drifts) = context.existing_service()?.drift(limit)?;
    let style = context.style();
    let mut list = context.output().list(style.language.pick(
        "ID|TIMER|SCHEDULE|FIRES AT|WOULD FIRE AT",
        "ID|TIMER|ZEITPLAN|LÖST AUS AM|NEU WÄRE",
    ));
    for drift in drifts {
        list.push(&drift, || {
            let [old, new] = [drift.old, drift.new].map(|at| style.stamp(at));
            let schedule = or_dash(drift.schedule.as_ref());
            [drift.timer.to_string(), drift.name.clone(), schedule, old, new]
        })?;
    }
    list.finish_up_to(
        Some(limit),
        style.language.pick("No timer would move.", "Kein Timer würde sich verschieben."),
    )?;
    if total > 0 {
        context.note(&text!(
            "Timers that would move: {total}. `waitdeck recalculate --filter is:outdated --yes` moves them.",
            "Timer, die sich verschieben würden: {total}. `waitdeck recalculate --filter is:outdated --yes` verschiebt sie."
        ));
    }
    Ok(())
}
