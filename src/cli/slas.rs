//! `sla`.

use std::io;

use super::arguments::id;
use super::context::Context;
use super::failure::Outcome;
use super::help::say;
use super::options::naming_the_option;
use super::output::Output;
use super::style::Style;
use super::{listing, operate, sections};
use crate::clock::Timestamp;
use crate::model::{ClockId, Remedy, SlaClock, Subject, TargetKind, ViewedList, check_path};
use crate::service::{ClockInspection, RecordClocks, Service};
use crate::transfer::records::clock_field;
use crate::views::{self, ClockDetails, RecordClocksJson, StretchRow};
use crate::{ErrorKind, text, tr};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(about = say(
        "List clocks: the stuck ones, then by due time, then the paused and the ended",
        "Uhren auflisten: die festgefahrenen, dann nach Fälligkeit, dann die angehaltenen und die beendeten"
    ))]
    List(ListArgs),
    #[command(about = say(
        "Explain one clock, or show a record's clocks and why it has no others",
        "Eine Uhr erklären, oder die Uhren eines Datensatzes zeigen und warum er keine weiteren hat"
    ))]
    Show(ShowArgs),
    #[command(flatten)]
    Operate(operate::Command<{ TargetKind::Clock as usize }>),
}

#[derive(Debug, clap::Args)]
#[command(mut_args = |argument| listing::describe(argument, ViewedList::Slas))]
pub struct ListArgs {
    #[command(flatten)]
    listing: listing::Args,
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',', conflicts_with = "group_by")]
    #[arg(help = say(
        "Add a column for each of these record fields; an ended clock has the values of its end",
        "Für jedes dieser Felder eine Spalte ergänzen; eine beendete Uhr hat die Werte von ihrem Ende"
    ))]
    show: Vec<String>,
}

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
pub struct ShowArgs {
    #[arg(value_name = "ID|KEY")]
    #[arg(help = say(
        "A clock's id, or a record's key",
        "Die ID einer Uhr, oder der Schlüssel eines Datensatzes"
    ))]
    id_or_key: Option<String>,
    #[arg(long, value_name = "KEY")]
    #[arg(help = say(
        "A record's key, even if it is a number",
        "Der Schlüssel eines Datensatzes, auch wenn er eine Zahl ist"
    ))]
    record: Option<String>,
}

pub fn run(command: Command, context: &Context) -> Outcome {
    match command {
        Command::List(args) => list(&args, context),
        Command::Show(args) => show(args, context),
        Command::Operate(command) => {
            command.run(context)?;
            note_stuck_clocks(context)
        }
    }
}

/// A migration mends a clock only if the config was the cause.
fn note_stuck_clocks(context: &Context) -> Outcome {
    if !context.has_store()? {
        return Ok(());
    }
    let stuck = context.filter(&["is:stuck".to_owned()], Subject::Clocks)?;
    let count = context.service()?.count_sla_clocks(&stuck)?;
    if count > 0 {
        context.note(&text!(
            "Clocks that are still stuck: {count}. `waitdeck stuck` gives the causes.",
            "Weiterhin festgefahrene Uhren: {count}. `waitdeck stuck` nennt die Ursachen."
        ));
    }
    Ok(())
}

fn list(args: &ListArgs, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    let mut shown = Vec::new();
    for typed in args.show.iter().map(|path| path.trim().trim_start_matches('.')) {
        check_path(typed).map_err(|error| naming_the_option(error.at("show")))?;
        shown.push(clock_field(&service, typed)?);
    }
    listing::print::<SlaClock>(&args.listing, shown, &service, context)
}

fn show(args: ShowArgs, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    let Some(typed) = args.id_or_key else {
        return show_record(&args.record.unwrap_or_default(), &service, context);
    };
    let Ok(number) = id(&typed) else { return show_record(&typed, &service, context) };
    if service.record(&typed).is_ok() {
        let has_no_such_clock =
            service.sla_clock(number).is_err_and(|error| error.kind == ErrorKind::NotFound);
        // For a script, a number is always an id, so that the shape of the answer is certain.
        if has_no_such_clock && !context.globals.json {
            return show_record(&typed, &service, context);
        }
        let command = sections::show_clocks_command(&typed);
        context.note(&text!(
            "{typed} is read as a clock's id. `{command}` shows the record with that key.",
            "{typed} gilt als ID einer Uhr. `{command}` zeigt den Datensatz mit diesem Schlüssel."
        ));
    }
    show_clock(number, &service, context)
}

fn show_clock(id: ClockId, service: &Service, context: &Context) -> Outcome {
    let found = service.inspect_sla_clock(id)?;
    let now = service.now();
    let details = ClockDetails::new(&found, now, context.viewer_zone());
    context.output().answer(&details, |out| {
        print_explanation(out, &found, now)?;
        sections::record(out, Some(&found.record))
    })
}

fn show_record(key: &str, service: &Service, context: &Context) -> Outcome {
    let found = service.record_clocks(key)?;
    let only = match found.clocks.as_slice() {
        [clock] => Some(service.inspect_sla_clock(clock.id)?),
        _ => None,
    };
    let now = service.now();
    context.output().answer(&RecordClocksJson::new(&found, now), |out| {
        let language = out.style.language;
        match &only {
            Some(only) => print_explanation(out, only, now)?,
            None => print_clocks(out, &found, now)?,
        }
        if found.clocks.is_empty() && found.idle.is_empty() {
            out.line(views::no_slas(language))?;
        }
        let idle = found.idle.iter().map(|(sla, why)| [sla.clone(), why.get(language).to_owned()]);
        let title = if found.clocks.is_empty() {
            language.pick("Why no clock starts", "Warum keine Uhr startet")
        } else {
            language.pick("SLAs without a live clock, and why", "SLAs ohne aktive Uhr, und warum")
        };
        out.section(title, idle)?;
        sections::record(out, Some(&found.record))
    })
}

fn print_clocks(out: &mut Output, found: &RecordClocks, now: Timestamp) -> io::Result<()> {
    let Style { language, zone, .. } = out.style;
    let key = &found.record.key;
    let Some(last) = found.clocks.last() else {
        return out.line(&tr!(language, "{key} has no clock.", "{key} hat keine Uhr."));
    };
    for clock in &found.clocks {
        out.line(&views::clock_headline(clock, now, zone, language))?;
        let fault = clock.fault.as_ref().map(|fault| fault.message.get(language).to_owned());
        out.rows(2, fault.or(views::clock_usage(clock, now, language)).map(|line| [line]))?;
    }
    out.line("")?;
    out.line(&tr!(
        language,
        "An id explains one of them, as in `waitdeck sla show {}`.",
        "Mit ihrer ID wird eine Uhr erklärt, etwa `waitdeck sla show {}`.",
        last.id
    ))
}

fn print_explanation(out: &mut Output, found: &ClockInspection, now: Timestamp) -> io::Result<()> {
    let Style { language, zone, .. } = out.style;
    let account = views::clock_account(found, now, zone, language);
    out.line(&account.headline)?;
    out.line(&account.summary)?;
    let mut attention: Vec<_> = account.warnings.iter().map(|it| format!("! {it}")).collect();
    attention.extend(account.advice.iter().map(|advice| format!("  {advice}")));
    attention.extend(way_out(found, account.remedy).map(|command| format!("  → {command}")));
    let title = language.pick("Needs attention", "Braucht Aufmerksamkeit");
    out.section(title, attention.into_iter().map(|line| [line]))?;

    let steps = (1..).zip(&account.steps);
    let steps = steps.map(|(number, step)| [format!("{number} {}", step.label), step.text.clone()]);
    let title = tr!(
        language,
        "How it counts (all times in {})",
        "Wie sie zählt (alle Zeiten in {})",
        account.zone
    );
    out.section(&title, steps)?;
    let mut stretches = vec![StretchRow::headings(language).map(str::to_owned)];
    stretches.extend(account.stretches.iter().map(|row| row.cells(zone, language)));
    out.section(language.pick("Stretch by stretch", "Abschnitt für Abschnitt"), stretches)?;
    let versions = account.versions.iter().map(|row| row.cells(zone, language));
    out.section(language.pick("Who changed what", "Wer was geändert hat"), versions)?;
    let alerts = account.alerts.iter().map(views::AlertRow::cells);
    out.section(language.pick("Alerts", "Warnungen"), alerts)
}

/// The command that mends a clock that is stuck or outdated.
fn way_out(found: &ClockInspection, remedy: Option<Remedy>) -> Option<String> {
    match remedy {
        Some(Remedy::EditRecord) => Some(sections::record_remedy(&found.clock)),
        None if !found.is_outdated => None,
        _ => Some(format!("waitdeck sla migrate {}", found.clock.id)),
    }
}
