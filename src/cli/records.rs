//! `record`.

use std::io;

use serde::Serialize;

use super::arguments::Reason;
use super::context::Context;
use super::failure::Outcome;
use super::help::say;
use super::output::Output;
use super::{paging, record_import, sections, typed_dates};
use crate::calendar::{DateInput, Zone};
use crate::clock::Timestamp;
use crate::model::{Fields, Page, Record};
use crate::service::{RecordChange, pin_dates, typed_instant};
use crate::text::excerpt;
use crate::views::{self, ClockChangeJson};
use crate::{Result, text, tr, words};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(about = say(
        "Create or change a record; its SLA clocks and timers follow",
        "Einen Datensatz anlegen oder ändern; seine SLA-Uhren und Timer folgen"
    ))]
    Set {
        key: String,
        #[arg(value_name = "PATH=VALUE", required_unless_present = "unset")]
        #[arg(help = say(
            "Such as ticket.resolve_by=2027-03-01T16:00:00Z",
            "Etwa ticket.resolve_by=2027-03-01T16:00:00Z"
        ))]
        values: Vec<String>,
        #[arg(long, value_name = "PATH")]
        #[arg(help = say("Remove a field (repeatable)", "Ein Feld entfernen (mehrfach möglich)"))]
        unset: Vec<String>,
        #[arg(long, value_name = "DATE")]
        #[arg(help = say(
            "When the change happened, if that was earlier",
            "Wann die Änderung geschah, falls das früher war"
        ))]
        at: Option<String>,
        #[arg(long)]
        #[arg(help = say(
            "The zone of --at and of the dates that SLAs read, if they have no offset [default: GMT, on a machine in UTC]",
            "Die Zeitzone für --at und für Datumsangaben, die SLAs lesen, wenn sie keinen Offset haben [Standard: GMT, auf einem Rechner in UTC]"
        ))]
        zone: Option<String>,
        #[arg(long, value_name = "NAME", requires = "at")]
        #[arg(help = say(
            "Who made the change at that time [default: you]",
            "Wer die Änderung damals vornahm [Standard: Sie]"
        ))]
        actor: Option<String>,
    },
    #[command(about = say(
        "Create or update a record for each row of a file, such as a ticket export",
        "Für jede Zeile einer Datei, etwa eines Ticket-Exports, einen Datensatz anlegen oder aktualisieren"
    ))]
    Import(Box<record_import::Args>),
    #[command(about = say("Show a record's fields", "Die Felder eines Datensatzes zeigen"))]
    Show { key: String },
    #[command(about = say(
        "List a record's versions: when, who, and what changed",
        "Die Versionen eines Datensatzes auflisten: wann, wer und was sich geändert hat"
    ))]
    History {
        key: String,
        #[arg(long, value_name = "N")]
        #[arg(help = say("List only the latest this many", "Nur die letzten N auflisten"))]
        limit: Option<usize>,
    },
    #[command(about = say(
        "Delete a record with its history and its SLA clocks, which past reports then lack",
        "Einen Datensatz samt Verlauf und SLA-Uhren löschen, die dann in früheren Berichten fehlen"
    ))]
    #[command(long_about = say(
        "Delete a record with its history and its SLA clocks, which past reports then lack\n\nIt is refused while a live timer or run reads the record.",
        "Einen Datensatz samt Verlauf und SLA-Uhren löschen, die dann in früheren Berichten fehlen\n\nDas wird abgelehnt, solange ein aktiver Timer oder Lauf den Datensatz liest."
    ))]
    Delete {
        key: String,
        #[command(flatten)]
        why: Reason,
    },
    #[command(about = say("List records", "Datensätze auflisten"))]
    List {
        #[arg(help = say(
            "Only those whose key contains this",
            "Nur die, deren Schlüssel dies enthält"
        ))]
        containing: Option<String>,
        #[arg(long, value_name = "N")]
        #[arg(help = say("List at most this many", "Höchstens so viele auflisten"))]
        limit: Option<usize>,
    },
}

/// The date of `--at`.
#[derive(Clone, Copy)]
struct TypedTime {
    at: Timestamp,
    /// The zone in which it was read. A date with an offset needs none.
    zone: Option<Zone>,
    /// It has neither an offset nor a zone.
    is_assumed_gmt: bool,
}

impl TypedTime {
    fn read(text: &str, given: Option<Zone>, machine_zone: Zone) -> Result<Self> {
        let at = typed_instant(text, given, machine_zone)?;
        let is_local = matches!(DateInput::parse(text)?, DateInput::Local(_));
        let zone = is_local.then(|| given.unwrap_or(Zone::GMT));
        Ok(Self { at, zone, is_assumed_gmt: is_local && given.is_none() })
    }
}

#[derive(Serialize)]
struct ChangedRecord<'a> {
    #[serde(flatten)]
    record: &'a Record,
    /// The instant of `--at`.
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Timestamp>,
    /// It is left out while there are neither SLAs nor clocks.
    #[serde(skip_serializing_if = "Option::is_none")]
    clocks: Option<Vec<ClockChangeJson<'a>>>,
}

pub fn run(command: Command, context: &Context) -> Outcome {
    match command {
        Command::Set { key, values, unset, at, zone, actor } => {
            let mut changes = Fields::from_assignments(values)?;
            changes.0.extend(unset.into_iter().map(|path| (path, serde_json::Value::Null)));
            let zone = zone.as_deref().map(Zone::parse).transpose()?;
            let at = at.map(|at| TypedTime::read(&at, zone, context.machine_zone())).transpose()?;
            set(&key, changes, at, zone, actor, context)
        }
        Command::Import(args) => record_import::run(*args, context),
        Command::Show { key } => show(&context.existing_service()?.record(&key)?, context),
        Command::History { key, limit } => history(&key, limit, context),
        Command::Delete { key, why } => delete(&key, why.reason.as_deref(), context),
        Command::List { containing, limit } => {
            list(&containing.unwrap_or_default(), limit, context)
        }
    }
}

fn set(
    key: &str,
    mut values: Fields,
    time: Option<TypedTime>,
    given_zone: Option<Zone>,
    actor: Option<String>,
    context: &Context,
) -> Outcome {
    let service = context.service()?;
    let read_date = |text: &str| typed_instant(text, given_zone, context.machine_zone());
    let dates = pin_dates(&mut values, &service.catalog(), read_date)?;
    let changed =
        service.set_record_watching_clocks(key, &values, time.map(|time| time.at), actor)?;
    let now = service.now();
    let tells_of_clocks = !changed.clocks.is_empty() || !service.catalog().slas.is_empty();
    let clocks = changed.clocks.iter().map(|change| ClockChangeJson::new(change, now));
    let json = ChangedRecord {
        record: &changed.record,
        at: time.map(|time| time.at),
        clocks: tells_of_clocks.then(|| clocks.collect()),
    };
    context.output().answer(&json, |out| {
        print_record(out, &changed.record)?;
        if time.is_some() || tells_of_clocks {
            out.line("")?;
        }
        if let Some(TypedTime { at, zone, .. }) = time {
            let at = typed_dates::as_understood(at, zone.unwrap_or(out.style.zone), out.style);
            out.line(&tr!(
                out.style.language,
                "The change counts from {at}.",
                "Die Änderung gilt ab {at}."
            ))?;
        }
        for (path, date) in &dates {
            let date =
                typed_dates::as_understood(*date, given_zone.unwrap_or(Zone::GMT), out.style);
            out.line(&tr!(
                out.style.language,
                "{path} was read as {date}.",
                "{path} wurde als {date} gelesen."
            ))?;
        }
        if tells_of_clocks { print_clocks(out, &changed, now) } else { Ok(()) }
    })?;
    let mut in_gmt = Vec::new();
    in_gmt.extend(time.filter(|time| time.is_assumed_gmt).map(|_| "--at"));
    in_gmt.extend(dates.iter().filter(|_| given_zone.is_none()).map(|(path, _)| path.as_str()));
    for name in in_gmt {
        let message = text!(
            "{name} has no offset and no --zone, so it was read as GMT.",
            "{name} hat weder Versatz noch --zone und wurde daher als GMT gelesen."
        );
        typed_dates::note_gmt(&message, context);
    }
    Ok(())
}

fn print_clocks(out: &mut Output, changed: &RecordChange, now: Timestamp) -> io::Result<()> {
    let language = out.style.language;
    let mut lines = views::clock_changes(changed, now, out.style.zone, language);
    if !changed.has_clocks && !changed.is_pending {
        let command = sections::show_clocks_command(&changed.record.key);
        lines.push(tr!(
            language,
            "`{command}` says why none starts.",
            "`{command}` sagt, warum keine startet."
        ));
    }
    lines.iter().try_for_each(|line| out.line(line))
}

fn show(record: &Record, context: &Context) -> Outcome {
    context.output().answer(record, |out| print_record(out, record))
}

fn print_record(out: &mut Output, record: &Record) -> io::Result<()> {
    let language = out.style.language;
    let key = &record.key;
    let at = out.style.instant(record.updated);
    out.line(&tr!(language, "Record {key}, changed {at}", "Datensatz {key}, geändert am {at}"))?;
    out.rows(2, sections::field_cells(&record.fields))
}

fn delete(key: &str, reason: Option<&str>, context: &Context) -> Outcome {
    let clocks = context.existing_service()?.delete_record(key, reason)?;
    let mut sentence = text!("Deleted record {key}.", "Datensatz {key} gelöscht.");
    if clocks > 0 {
        sentence = sentence.then(&text!(
            "SLA clocks deleted with it: {clocks}. Reports no longer count them.",
            "Mitgelöschte SLA-Uhren: {clocks}. Berichte zählen sie nicht mehr."
        ));
    }
    context.output().sentence(&serde_json::json!({ "deleted": key, "clocks": clocks }), &sentence)
}

fn history(key: &str, limit: Option<usize>, context: &Context) -> Outcome {
    let versions =
        context.existing_service()?.record_history(key, None, limit.unwrap_or(usize::MAX))?;
    let style = context.style();
    let headings = style.language.pick("VERSION|AT|BY|CHANGES", "VERSION|AM|VON|ÄNDERUNGEN");
    let mut list = context.output().list(headings);
    for version in &versions {
        list.push(version, || {
            let changes = words::changes(&version.changes);
            [version.version.to_string(), style.stamp(version.at), version.actor.clone(), changes]
        })?;
    }
    if limit.is_none() && versions.first().is_some_and(|first| first.version > 1) {
        context.note(&text!("Earlier versions were pruned.", "Frühere Versionen wurden gelöscht."));
    }
    list.finish_up_to(
        limit,
        style.language.pick("No version is left.", "Es ist keine Version mehr vorhanden."),
    )
}

fn list(containing: &str, limit: Option<usize>, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    let style = context.style();
    let headings = style.language.pick("KEY|CHANGED|FIELDS", "SCHLÜSSEL|GEÄNDERT|FELDER");
    let mut list = context.output().list(headings);
    let fetch = |page: &Page<String>, count| {
        service.records(containing, page.bound().map(String::as_str), count)
    };
    let visit = |record: &Record| {
        Ok(list.push(record, || {
            let fields: Vec<_> =
                sections::field_cells(&record.fields).map(|cells| cells.join("=")).collect();
            [record.key.clone(), style.stamp(record.updated), excerpt(&fields.join(", "))]
        })?)
    };
    paging::each(Page::First, limit, fetch, |record| record.key.clone(), visit)?;
    list.finish_up_to(limit, style.language.pick("No record matches.", "Kein Datensatz passt."))
}
