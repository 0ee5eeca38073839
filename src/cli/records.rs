//! `record`.

use super::arguments::Reason;
use super::context::Context;
use super::failure::Outcome;
use super::{paging, record_import, sections};
use crate::calendar::Zone;
use crate::model::{DatedChange, Fields, Page, Record};
use crate::service::typed_instant;
use crate::text::excerpt;
use crate::{text, tr, words};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Create or change a record; its SLA clocks and timers follow
    Set {
        key: String,
        /// Such as ticket.resolve_by=2027-03-01T16:00:00Z
        #[arg(value_name = "PATH=VALUE", required_unless_present = "unset")]
        values: Vec<String>,
        /// Remove a field (repeatable)
        #[arg(long, value_name = "PATH")]
        unset: Vec<String>,
        /// When the change happened, if that was earlier
        #[arg(long, value_name = "DATE")]
        at: Option<String>,
        /// The zone of --at, if that has no offset
        #[arg(long, requires = "at")]
        zone: Option<String>,
        /// Who made the change at that time [default: you]
        #[arg(long, value_name = "NAME", requires = "at")]
        actor: Option<String>,
    },
    /// Create or update a record for each row of a file, such as a ticket export
    Import(Box<record_import::Args>),
    /// Show a record's fields
    Show { key: String },
    /// List a record's versions: when, who, and what changed
    History {
        key: String,
        /// List only the latest this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Delete a record with its history and its SLA clocks, which past reports then lack
    ///
    /// It is refused while a live timer or run reads the record.
    Delete {
        key: String,
        #[command(flatten)]
        why: Reason,
    },
    /// List records
    List {
        /// Only those whose key contains this
        containing: Option<String>,
        /// List at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
}

pub fn run(command: Command, context: &Context) -> Outcome {
    match command {
        Command::Set { key, values, unset, at, zone, actor } => {
            let mut changes = Fields::from_assignments(values)?;
            changes.0.extend(unset.into_iter().map(|path| (path, serde_json::Value::Null)));
            let Some(at) = at else {
                return show(&context.service()?.set_record(&key, &changes)?, context);
            };
            let zone = zone.as_deref().map(Zone::parse).transpose()?;
            let at = typed_instant(&at, zone, context.machine_zone())?;
            let change = DatedChange { at, values: changes, actor };
            show(&context.service()?.set_record_at(&key, &change)?, context)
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

fn show(record: &Record, context: &Context) -> Outcome {
    context.output().answer(record, |out| {
        let language = out.style.language;
        let key = &record.key;
        let at = out.style.instant(record.updated);
        out.line(&tr!(
            language,
            "Record {key}, changed {at}",
            "Datensatz {key}, geändert am {at}"
        ))?;
        out.rows(2, sections::field_cells(&record.fields))
    })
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
