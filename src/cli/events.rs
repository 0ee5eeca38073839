//! `events`.

use std::time::Duration;

use super::context::Context;
use super::failure::Outcome;
use super::help::say;
use super::{paging, sections};
use crate::model::{Event, EventId, Filter, Page, Subject};
use crate::service::Service;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(help = say(
        "Such as: timer:42 to:error -actor:system",
        "Etwa: timer:42 to:error -actor:system"
    ))]
    filter: Vec<String>,
    #[arg(long, short)]
    #[arg(help = say(
        "Go on printing new events as they commit",
        "Neue Ereignisse laufend ausgeben, sobald sie gespeichert sind"
    ))]
    pub follow: bool,
    #[arg(long, value_name = "N")]
    #[arg(help = say("Start with only the latest N", "Nur mit den letzten N beginnen"))]
    limit: Option<usize>,
    #[arg(long, value_name = "ID", default_value_t = 0, hide_default_value = true)]
    #[arg(help = say(
        "Start after the event with this id",
        "Nach dem Ereignis mit dieser ID beginnen"
    ))]
    after: EventId,
}

pub fn run(args: &Args, context: &Context) -> Outcome {
    let filter = context.filter(&args.filter, Subject::Events)?;
    let service = if args.follow { context.service() } else { context.existing_service() }?;
    let style = context.style();
    let headings =
        style.language.pick("TIME|OF|EVENT|ACTOR|DETAIL", "ZEIT|ZU|EREIGNIS|AKTEUR|DETAIL");
    let mut list = context.output().list(headings);
    // Listening starts before the first read, so that no commit falls between the two.
    let mut changes = if args.follow { Some(service.changes()) } else { None };
    let mut seen = match args.limit {
        Some(limit) => before_latest(&service, &filter, limit)?.max(args.after),
        None => args.after,
    };
    let limit = if args.follow { None } else { args.limit };
    loop {
        // Events that the filter passes over need not be looked at again.
        let newest = service.last_event()?;
        each_after(&service, &filter, seen, limit, |event| {
            seen = event.id;
            Ok(list.push(event, || sections::event_cells(event, style))?)
        })?;
        seen = seen.max(newest);
        let Some(changes) = &mut changes else { break };
        list.flush()?;
        changes.wait(Duration::from_mins(1));
    }
    list.finish_up_to(args.limit, style.language.pick("No event matches.", "Kein Ereignis passt."))
}

pub fn each_after(
    service: &Service,
    filter: &Filter,
    after: EventId,
    limit: Option<usize>,
    visit: impl FnMut(&Event) -> Outcome,
) -> Outcome {
    let fetch = |page: &Page<EventId>, count| service.events(filter, page, count);
    paging::each(Page::After(after), limit, fetch, |event| event.id, visit)
}

/// The id just before the latest `count` matches.
fn before_latest(service: &Service, filter: &Filter, mut count: usize) -> Outcome<EventId> {
    let mut first = service.last_event()? + 1;
    while count > 0 {
        let events = service.events(filter, &Page::Before(first), count.min(paging::PAGE))?;
        let Some(oldest) = events.first() else { break };
        first = oldest.id;
        count -= events.len();
    }
    Ok(first - 1)
}
