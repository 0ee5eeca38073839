//! `status` and `forecast`.

use std::collections::BTreeMap;

use serde_json::json;
use strum::VariantArray;

use super::context::{Context, no_engine};
use super::failure::Outcome;
use super::help::say;
use crate::clock::Duration;
use crate::model::{ClockCounts, EngineInfo, State, Summary};
use crate::text::Language;
use crate::{tr, views, words};

#[derive(Debug, clap::Args)]
pub struct ForecastArgs {
    #[arg(value_enum, default_value_t = Span::Day)]
    #[arg(help = say("How far to look ahead", "Wie weit der Blick vorausreicht"))]
    span: Span,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Span {
    Hour,
    Day,
    Week,
}

#[derive(serde::Serialize)]
struct Status<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    /// The live clocks of each SLA.
    clocks: BTreeMap<String, ClockCounts>,
    /// The deliveries that wait behind a hold.
    held: u64,
}

pub fn status(context: &Context) -> Outcome {
    let service = context.existing_service()?;
    let summary = service.summary()?;
    let store = context.store_path()?;
    let config = match service.config_version()?.and_then(|config| config.file) {
        Some(file) => file.into(),
        None => context.config_path()?,
    };
    for obstacle in &summary.obstacles {
        context.warn(&obstacle.message);
    }
    let answer = Status {
        summary: &summary,
        clocks: service.sla_counts()?.into_iter().collect(),
        held: service.count_held()?,
    };
    context.output().answer(&answer, |out| {
        let language = out.style.language;
        let engine = match &summary.engine {
            Some(EngineInfo { role, pid, since, .. }) => {
                let since = out.style.instant(*since);
                tr!(
                    language,
                    "{role}, process {pid}, since {since}",
                    "{role}, Prozess {pid}, seit {since}"
                )
            }
            None => no_engine().get(language).to_owned(),
        };
        let facts = [
            (language.pick("Store", "Speicher"), store.display().to_string()),
            (language.pick("Config", "Konfiguration"), config.display().to_string()),
            ("Engine", engine),
        ];
        out.rows(0, facts.map(|(label, value)| [label.to_owned(), value]))?;
        let style = out.style;
        let holds = summary.holds.iter().map(|hold| {
            let origin = views::hold_origin(hold, |at| style.instant(at), language);
            [hold.scope.name().get(language).to_owned(), origin]
        });
        let held = answer.held;
        let title = tr!(language, "On hold ({held} waiting)", "Gesperrt ({held} wartend)");
        out.section(&title, holds)?;
        let states = State::VARIANTS
            .iter()
            .map(|&state| (words::state(state, language), summary.timers.of(state)));
        let row = |(label, count): (&str, u64)| [label.to_owned(), count.to_string()];
        out.section(language.pick("Timers", "Timer"), states.map(row))?;
        let clocks = answer.clocks.iter();
        let clocks = clocks.map(|(sla, counts)| [sla.clone(), clock_counts(*counts, language)]);
        out.section(language.pick("SLA clocks", "SLA-Uhren"), clocks)?;
        let watched = [
            (language.pick("off-hours", "außer Arbeitszeit"), summary.off_hours),
            (language.pick("overdue", "überfällig"), summary.overdue),
            (language.pick("stuck", "festgefahren"), summary.stuck),
        ];
        out.section(language.pick("To watch", "Zu beachten"), watched.map(row))
    })
}

fn clock_counts(counts: ClockCounts, language: Language) -> String {
    let ClockCounts { running, at_risk, breached, paused, stuck } = counts;
    tr!(
        language,
        "{running} running and {paused} paused, of which {at_risk} at risk and {breached} breached; {stuck} stuck",
        "{running} laufend und {paused} angehalten, davon {at_risk} gefährdet und {breached} verletzt; {stuck} festgefahren"
    )
}

pub fn forecast(args: &ForecastArgs, context: &Context) -> Outcome {
    const LONGEST_BAR: u64 = 40;
    let (each, stretches) = match args.span {
        Span::Hour => (Duration::minutes(5), 12),
        Span::Day => (Duration::hours(1), 24),
        Span::Week => (Duration::hours(6), 28),
    };
    let service = context.existing_service()?;
    let style = context.style();
    let from = views::round_down(service.now(), each, style.zone);
    let chart = views::Chart { from, each, counts: service.forecast(from, each, stretches + 1)? };
    let most = chart.counts.iter().copied().max().unwrap_or_default().max(1);
    let mut list = context.output().list(style.language.pick("FROM|TIMERS|", "AB|TIMER|"));
    for (index, &count) in chart.counts.iter().enumerate() {
        let (from, to) = chart.bar(index);
        list.push(&json!({ "from": from, "to": to, "timers": count }), || {
            let bar = (0..(count * LONGEST_BAR).div_ceil(most)).map(|_| '█').collect();
            [style.stamp(from), count.to_string(), bar]
        })?;
    }
    Ok(list.flush()?)
}
