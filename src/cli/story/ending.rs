//! What a story leaves behind: all that still waits, and all that is stuck.

use super::transcript::Transcript;
use crate::Result;
use crate::cli::failure::Outcome;
use crate::cli::style::Style;
use crate::model::{DeliveryState, Filter, Page, Sort, SortKey, Subject};
use crate::service::Service;
use crate::{tr, views};

/// Of each kind, this many are named and the rest are counted.
const NAMED: usize = 20;
const MOST_STUCK: usize = 10_000;

struct Group {
    title: &'static str,
    count: u64,
    lines: Vec<String>,
}

pub fn write(transcript: &mut Transcript, service: &Service) -> Outcome {
    let style = transcript.style;
    let language = style.language;
    let mut groups = vec![
        stuck(service, style)?,
        runs(service, style)?,
        timers(service, style)?,
        clocks(service, style)?,
        deliveries(service, style)?,
    ];
    groups.retain(|group| group.count > 0);
    if groups.is_empty() {
        transcript.line(language.pick(
            "Nothing waits, and nothing is stuck.",
            "Nichts wartet, und nichts ist festgefahren.",
        ))?;
    }
    for Group { title, count, lines } in groups {
        transcript.line(&format!("{title}: {count}"))?;
        for line in &lines {
            transcript.line(&format!("  {line}"))?;
        }
        let more = count.saturating_sub(lines.len() as u64);
        if more > 0 {
            transcript.line(&tr!(language, "  and {more} more", "  und {more} weitere"))?;
        }
    }
    Ok(())
}

fn live(subject: Subject, style: Style) -> Result<Filter> {
    Filter::parse("is:live", subject, style.zone)
}

fn stuck(service: &Service, style: Style) -> Result<Group> {
    let stuck = service.stuck(MOST_STUCK)?;
    let lines = stuck.iter().take(NAMED).map(|stuck| {
        let subject = views::subject(stuck.timer, stuck.run, style.language);
        let name = [subject.as_deref(), Some(&stuck.name)].into_iter().flatten();
        format!("{}: {}", name.collect::<Vec<_>>().join(" "), stuck.cause.get(style.language))
    });
    Ok(Group {
        title: style.language.pick("Stuck", "Festgefahren"),
        count: stuck.len() as u64,
        lines: lines.collect(),
    })
}

fn runs(service: &Service, style: Style) -> Result<Group> {
    let language = style.language;
    let filter = live(Subject::Runs, style)?;
    let runs = service.runs(&filter, &Page::Last, NAMED)?;
    let lines = runs.iter().rev().map(|run| {
        let name = tr!(language, "run {} {}", "Lauf {} {}", run.id, run.with_record(run.name()));
        let state = views::run_state(run, language);
        match views::current_steps(run) {
            Some(steps) => {
                tr!(language, "{name}: {state} at {steps}", "{name}: {state} bei {steps}")
            }
            None => format!("{name}: {state}"),
        }
    });
    Ok(Group {
        title: language.pick("Runs that have not ended", "Nicht beendete Läufe"),
        count: service.count_runs(&filter)?,
        lines: lines.collect(),
    })
}

fn timers(service: &Service, style: Style) -> Result<Group> {
    let filter = Filter::parse("state:waiting,paused,executing", Subject::Timers, style.zone)?;
    let timers = service.timers(&filter, Sort::by(SortKey::Due), &Page::First, NAMED)?;
    let headline = |timer| views::timer_headline(timer, service.now(), style.zone, style.language);
    Ok(Group {
        title: style.language.pick("Timers that still wait", "Timer, die noch warten"),
        count: service.count_timers(&filter)?,
        lines: timers.iter().map(headline).collect(),
    })
}

fn clocks(service: &Service, style: Style) -> Result<Group> {
    let filter = live(Subject::Clocks, style)?;
    let clocks = service.sla_clocks(&filter, &Page::First, NAMED)?;
    let headline = |clock| views::clock_headline(clock, service.now(), style.zone, style.language);
    Ok(Group {
        title: style.language.pick("SLA clocks that have not stopped", "Nicht gestoppte SLA-Uhren"),
        count: service.count_sla_clocks(&filter)?,
        lines: clocks.iter().map(headline).collect(),
    })
}

fn deliveries(service: &Service, style: Style) -> Result<Group> {
    let language = style.language;
    let pending = service.deliveries(Some(DeliveryState::Pending), &Page::First, NAMED)?;
    let lines = pending.iter().map(|delivery| {
        let since = style.instant(delivery.created);
        let (id, action) = (delivery.id, &delivery.action);
        tr!(language, "{id} {action}, since {since}", "{id} {action}, seit {since}")
    });
    Ok(Group {
        title: language.pick("Deliveries that still wait", "Zustellungen, die noch warten"),
        count: service.count_deliveries(DeliveryState::Pending)?,
        lines: lines.collect(),
    })
}
