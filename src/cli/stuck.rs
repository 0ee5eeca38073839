//! `stuck`.

use std::io;

use super::context::Context;
use super::failure::Outcome;
use super::help::say;
use super::output::{Output, or_dash};
use super::sections;
use crate::model::{Remedy, Stuck, StuckGroup};
use crate::service::Service;
use crate::text::Language;
use crate::views::{self, StuckGroupJson};
use crate::{text, tr};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(long, conflicts_with = "groups")]
    #[arg(help = say(
        "List each thing by itself, as --json does",
        "Alles einzeln auflisten, wie es --json tut"
    ))]
    each: bool,
    #[arg(long, value_name = "ID", conflicts_with = "groups")]
    #[arg(help = say("List each member of this group", "Jedes Mitglied dieser Gruppe auflisten"))]
    cause: Option<String>,
    #[arg(long)]
    #[arg(help = say(
        "With --json, print the groups in place of their members",
        "Mit --json die Gruppen anstelle ihrer Mitglieder ausgeben"
    ))]
    groups: bool,
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    #[arg(help = say("List at most this many", "Höchstens so viele auflisten"))]
    limit: usize,
}

pub fn run(args: &Args, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    if args.each || args.cause.is_some() || (context.globals.json && !args.groups) {
        list_entries(args, &service, context)?;
    } else {
        list_groups(args.limit, &service, context)?;
    }
    context.note_missing_engine(&service);
    Ok(())
}

fn nothing_is_stuck(language: Language) -> &'static str {
    language.pick("Nothing is stuck.", "Nichts ist festgefahren.")
}

fn list_entries(args: &Args, service: &Service, context: &Context) -> Outcome {
    let language = context.language();
    let (entries, if_empty) = match &args.cause {
        Some(id) => (
            service.stuck_with_cause(id, args.limit)?,
            language.pick("Nothing is stuck for this cause.", "Nichts hat diese Ursache."),
        ),
        None => (service.stuck(args.limit)?, nothing_is_stuck(language)),
    };
    let headings =
        language.pick("TIMER|RUN|NAME|FOR|REMEDY|CAUSE", "TIMER|LAUF|NAME|SEIT|ABHILFE|URSACHE");
    let mut list = context.output().list(headings).with_commands_in(4);
    for stuck in entries {
        list.push(&stuck, || {
            [
                or_dash(stuck.timer),
                or_dash(stuck.run),
                match stuck.clock {
                    Some(id) => tr!(language, "clock {id}: {}", "Uhr {id}: {}", stuck.name),
                    None => stuck.name.clone(),
                },
                views::time_span(service.now() - stuck.since),
                remedy(&stuck, service),
                stuck.cause.get(language).to_owned(),
            ]
        })?;
    }
    list.finish_up_to(Some(args.limit), if_empty)
}

fn list_groups(limit: usize, service: &Service, context: &Context) -> Outcome {
    let groups = service.stuck_groups()?;
    let shown = &groups[..groups.len().min(limit)];
    if context.globals.json {
        let mut list = context.output().list("");
        for group in shown {
            list.push(&StuckGroupJson::from(group), Vec::new)?;
        }
        list.flush()?;
    } else {
        context.output().answer(&(), |out| {
            if groups.is_empty() {
                return out.line(nothing_is_stuck(out.style.language));
            }
            for (index, group) in shown.iter().enumerate() {
                if index > 0 {
                    out.line("")?;
                }
                print_group(out, group, service)?;
            }
            Ok(())
        })?;
    }
    if shown.len() < groups.len() {
        let more = groups.len() - shown.len();
        context.note(&text!(
            "Causes beyond the limit: {more}.",
            "Ursachen jenseits des Limits: {more}."
        ));
    }
    Ok(())
}

fn print_group(out: &mut Output, group: &StuckGroup, service: &Service) -> io::Result<()> {
    let language = out.style.language;
    let first = &group.first;
    let noun = views::group_noun(group, language);
    let age = views::time_span(service.now() - group.since);
    let (title, command) = if group.count == 1 {
        let id = first.kind().and_then(|kind| first.id(kind));
        let id = id.map(|id| format!(" {id}")).unwrap_or_default();
        let name = &first.name;
        let title =
            tr!(language, "{noun}{id}: {name}, for {age}", "{noun}{id}: {name}, seit {age}");
        (title, remedy(first, service))
    } else {
        let StuckGroup { count, id, .. } = group;
        let place = views::group_place(group, language);
        let title = tr!(
            language,
            "{count} {noun}: {place}, the oldest for {age} (cause:{id})",
            "{count} {noun}: {place}, längstens seit {age} (cause:{id})"
        );
        (title, views::group_command(group))
    };
    out.paragraph("", "    ", &title)?;
    out.paragraph("  ! ", "    ", group.cause().get(language))?;
    let advice = first.advice.message.get(language);
    if !advice.is_empty() {
        out.paragraph("  ", "  ", advice)?;
    }
    out.line(&format!("  → {command}"))
}

/// The remedy of a clock names its record, which only the clock knows.
fn remedy(stuck: &Stuck, service: &Service) -> String {
    let id = stuck.clock.filter(|_| stuck.advice.remedy == Remedy::EditRecord);
    match id.and_then(|id| service.sla_clock(id).ok()) {
        Some(clock) => sections::record_remedy(&clock),
        None => sections::remedy(stuck),
    }
}
