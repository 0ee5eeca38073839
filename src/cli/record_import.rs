//! `record import`.

use std::io;
use std::path::PathBuf;

use serde_json::json;

use super::context::Context;
use super::failure::Outcome;
use super::help::say;
use super::import_file::{
    Detail, Reading, date_orders, dry_run_label, open, place_of_table, progress_bar, refuse,
};
use super::output::Output;
use super::sections::field_cells;
use super::style::Style;
use super::{imported_clocks, typed_dates};
use crate::calendar::Zone;
use crate::model::Fields;
use crate::service::{RecordImportOptions, RecordsImported};
use crate::text::{Language, excerpt};
use crate::transfer::Mapping;
use crate::transfer::records::{self, Example, Layout, Settings, Summary, Verdict};
use crate::{Error, Result, text, tr, words};

#[derive(Debug, clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag of the command")]
pub struct Args {
    #[arg(help = say(
        "CSV, a workbook (.xlsx, .ods, .xls), a JSON array or JSON Lines; `-` reads stdin",
        "CSV, eine Arbeitsmappe (.xlsx, .ods, .xls), ein JSON-Array oder JSON Lines; `-` liest die Standardeingabe"
    ))]
    file: PathBuf,
    #[arg(long, value_name = "COLUMN")]
    #[arg(help = say(
        "The column with each record's key; every other column becomes a field",
        "Die Spalte mit dem Schlüssel jedes Datensatzes; jede andere Spalte wird ein Feld"
    ))]
    key: String,
    #[arg(long, value_name = "COLUMN")]
    #[arg(help = say(
        "The column with each row's time; a key may then have many rows, its history",
        "Die Spalte mit der Zeit jeder Zeile; ein Schlüssel darf dann viele Zeilen haben, seinen Verlauf"
    ))]
    at: Option<String>,
    #[arg(long, value_name = "COLUMN", requires = "at")]
    #[arg(help = say(
        "The column that says who made each change of a history",
        "Die Spalte, die im Verlauf den Urheber jeder Änderung nennt"
    ))]
    actor: Option<String>,
    #[arg(long)]
    #[arg(help = say(
        "The zone of the file's dates that have no offset [default: GMT, on a machine in UTC]",
        "Die Zeitzone für Datumsangaben der Datei ohne Offset [Standard: GMT, auf einem Rechner in UTC]"
    ))]
    zone: Option<String>,
    #[arg(long, value_name = "PATH=VALUE")]
    #[arg(help = say(
        "Set this on the records of an earlier import that the file no longer has (repeatable)",
        "Dies in den Datensätzen eines früheren Imports setzen, die in der Datei nun fehlen (mehrfach möglich)"
    ))]
    missing: Vec<String>,
    #[arg(long, visible_alias = "yes")]
    #[arg(help = say(
        "Apply --missing even if the file has none of the earlier records",
        "--missing auch anwenden, wenn die Datei keinen der früheren Datensätze enthält"
    ))]
    allow_all_missing: bool,
    #[arg(long, value_name = "NAME")]
    #[arg(help = say(
        "A name for this export, so that it finds only its own records missing",
        "Ein Name für diesen Export, damit nur seine eigenen Datensätze als fehlend gelten"
    ))]
    source: Option<String>,
    #[arg(long)]
    #[arg(help = say(
        "An empty cell leaves its field as it is, and does not empty it",
        "Eine leere Zelle lässt ihr Feld, wie es ist, und leert es nicht"
    ))]
    sparse: bool,
    #[arg(long)]
    #[arg(help = say(
        "Do not send the SLA alerts whose time has passed already",
        "SLA-Warnungen, deren Zeit schon vorbei ist, nicht senden"
    ))]
    no_past_alerts: bool,
    #[arg(long)]
    #[arg(help = say(
        "Say what is new, changed and gone, and store nothing",
        "Sagen, was neu, geändert und entfallen ist, und nichts speichern"
    ))]
    dry_run: bool,
    #[arg(long, value_name = "TARGET=COLUMN")]
    #[arg(help = say(
        "set.PATH=COLUMN names a column's field, and skip=COLUMN drops it (repeatable)",
        "set.PFAD=SPALTE benennt das Feld einer Spalte, skip=SPALTE lässt sie weg (mehrfach möglich)"
    ))]
    map: Vec<String>,
    #[command(flatten)]
    reading: Reading,
}

impl Args {
    fn into_settings(self, machine_zone: Zone) -> Result<Settings> {
        let zone = match &self.zone {
            Some(name) => Some(Zone::parse(name)?),
            None if machine_zone.is_utc() => Some(Zone::GMT),
            None => None,
        };
        let mappings = self.map.iter().map(|text| Mapping::parse_for_records(text));
        Ok(Settings {
            reading: self.reading.options_for(&self.file)?,
            mappings: mappings.collect::<Result<_>>()?,
            key: self.key,
            at: self.at,
            actor: self.actor,
            zone,
            is_sparse: self.sparse,
            options: RecordImportOptions {
                missing: Fields::from_assignments(self.missing)?,
                allows_all_missing: self.allow_all_missing,
                source: self.source.unwrap_or_default(),
                skips_past_alerts: self.no_past_alerts,
                dry_run: self.dry_run,
                ..RecordImportOptions::default()
            },
        })
    }
}

pub fn run(args: Args, context: &Context) -> Outcome {
    let language = context.language();
    let (source, reading_bar) = open(&args.file, language)?;
    let has_zone = args.zone.is_some();
    let settings = args.into_settings(context.machine_zone())?;
    let is_dry_run = settings.options.dry_run;
    let needs_store = !is_dry_run || context.has_store()?;
    let service = if needs_store { context.service() } else { context.scratch_service() }?;

    let mut records_bar = None;
    let verdict = records::import(&service, source, &settings, || {
        let bar = records_bar.get_or_insert_with(|| {
            reading_bar.finish_and_clear();
            progress_bar(None, language).with_message(language.pick("Records:", "Datensätze:"))
        });
        bar.inc(1);
    });
    reading_bar.finish_and_clear();
    drop(records_bar);
    let summary = match verdict? {
        Verdict::Refused(rows) => return refuse(&rows, json!(RecordsImported::default()), context),
        Verdict::Accepted(summary) => summary,
    };
    context.output().answer(&summary, |out| describe(out, &summary, &settings))?;
    note_surprises(&summary, has_zone, context);
    if !is_dry_run && !service.catalog().slas.is_empty() {
        context.note_missing_engine(&service);
    }
    report_refused(&summary, context)
}

fn note_surprises(summary: &Summary, has_zone: bool, context: &Context) {
    if summary.counts.rows == 0 {
        context.note(&text!("The file has no rows.", "Die Datei enthält keine Zeilen."));
    }
    if let count @ 1.. = summary.counts.pruned {
        context.note(&text!(
            "Rows that were passed over, because that part of their record's history was pruned: {count}.",
            "Übergangene Zeilen, weil dieser Teil des Verlaufs ihres Datensatzes gelöscht wurde: {count}."
        ));
    }
    if let Some(line) = summary.first_skipped_line {
        let count = summary.skipped;
        context.note(&text!(
            "Rows of totals or units that were left out (the first is on line {line}): {count}.",
            "Ausgelassene Zeilen mit Summen oder Einheiten (die erste ist Zeile {line}): {count}."
        ));
    }
    if let Some(layout) = &summary.layout {
        if !has_zone && !layout.without_offset.is_empty() {
            let columns = excerpt(&layout.without_offset.join(", "));
            let message = text!(
                "Dates without an offset were read as GMT, in: {columns}. If the export is in local time, pass its zone as --zone.",
                "Daten ohne Versatz wurden als GMT gelesen, in: {columns}. Nennt der Export Ortszeit, geben Sie seine Zeitzone mit --zone an."
            );
            typed_dates::note_gmt(&message, context);
        }
        if !layout.without_order.is_empty() {
            let columns = excerpt(&layout.without_order.join(", "));
            context.warn(&text!(
                "Dates that may have the day or the month first stay text, in: {columns}. To have them read, pass --date-order dmy or mdy.",
                "Daten, bei denen Tag oder Monat vorn stehen kann, bleiben Text, in: {columns}. Mit --date-order dmy oder mdy werden sie gelesen."
            ));
        }
    }
    imported_clocks::note_problems(summary, context);
}

fn report_refused(summary: &Summary, context: &Context) -> Outcome {
    for Example { key, error, .. } in &summary.first.refused {
        let key = excerpt(key);
        if let Some(error) = error {
            context.complain(&text!("Record \"{key}\":", "Datensatz „{key}“:").then(error));
        }
    }
    match summary.counts.refused {
        0 => Ok(()),
        count => Err(Error::invalid(text!(
            "Records that were refused, and stay as they are: {count}.",
            "Datensätze, die abgelehnt wurden und unverändert bleiben: {count}."
        ))
        .into()),
    }
}

fn describe(out: &mut Output, summary: &Summary, settings: &Settings) -> io::Result<()> {
    let language = out.style.language;
    let RecordsImported { new, changed, unchanged, gone, .. } = summary.counts;
    let dry_run = dry_run_label(summary.dry_run, language);
    out.line(&tr!(
        language,
        "{dry_run}{new} new, {changed} changed, {unchanged} unchanged, {gone} gone.",
        "{dry_run}{new} neu, {changed} geändert, {unchanged} unverändert, {gone} entfallen."
    ))?;
    let first = &summary.first;
    let mut records = vec![(language.pick("New", "Neu"), keys(&first.new, new))];
    for (index, example) in first.changed.iter().enumerate() {
        let label = if index == 0 { language.pick("Changed", "Geändert") } else { "" };
        records.push((label, change(example, language)));
    }
    if changed > first.changed.len() as u64 {
        records.push(("", "…".to_owned()));
    }
    records.push((language.pick("Unchanged", "Unverändert"), keys(&first.unchanged, unchanged)));
    if gone > 0 {
        let effect = effect_on_gone(&settings.options.missing, language);
        let keys = keys(&first.gone, gone);
        records.push((language.pick("Gone", "Entfallen"), format!("{keys} ({effect})")));
    }
    if let Some(clocks) = &summary.clocks {
        records.extend(imported_clocks::details(clocks, summary.dry_run, language));
    }
    print_details(out, records)?;
    let Some(layout) = &summary.layout else { return Ok(()) };
    out.line("")?;
    let details = layout_details(layout, settings.zone, out.style);
    print_details(out, details)
}

fn print_details(out: &mut Output, details: Vec<Detail>) -> io::Result<()> {
    let details = details.into_iter().filter(|(_, value)| !value.is_empty());
    out.rows(2, details.map(|(label, value)| [label.to_owned(), value]))
}

/// The keys of the first few of `count` records.
fn keys(examples: &[Example], count: u64) -> String {
    let mut keys: Vec<String> = examples.iter().map(|example| excerpt(&example.key)).collect();
    if count > keys.len() as u64 {
        keys.push("…".to_owned());
    }
    keys.join(", ")
}

fn change(Example { key, changes, .. }: &Example, language: Language) -> String {
    const MOST: usize = 6;
    let key = excerpt(key);
    match changes.len() {
        0 => tr!(language, "{key}: only its past", "{key}: nur der Verlauf"),
        1..=MOST => format!("{key}: {}", words::changes(changes)),
        _ => format!("{key}: {}, …", words::changes(&changes[..MOST])),
    }
}

fn effect_on_gone(missing: &Fields, language: Language) -> String {
    if missing.is_empty() {
        return tr!(
            language,
            "left as they are; --missing sets a field on them",
            "bleiben unverändert; --missing setzt bei ihnen ein Feld"
        );
    }
    let values: Vec<_> = field_cells(missing).map(|cells| cells.join("=")).collect();
    format!("→ {}", values.join(", "))
}

fn layout_details(layout: &Layout, zone: Option<Zone>, style: Style) -> Vec<Detail> {
    let language = style.language;
    let mut time = layout.at.clone().unwrap_or_default();
    if let Some(at) = layout.first_time {
        let at = typed_dates::as_understood(at, zone.unwrap_or(style.zone), style);
        time += &tr!(language, " (first row: {at})", " (erste Zeile: {at})");
    }
    let fields = layout.fields.iter().map(|(heading, path)| {
        if heading == path { path.clone() } else { format!("{heading} → {path}") }
    });
    let in_zone = match zone {
        Some(zone) if !layout.without_offset.is_empty() => {
            format!("{zone}: {}", layout.without_offset.join(", "))
        }
        _ => String::new(),
    };
    let mut details =
        place_of_table(layout.sheet.as_deref(), layout.header_line, language).to_vec();
    details.extend([
        (language.pick("Key", "Schlüssel"), layout.key.clone()),
        (language.pick("Time", "Zeit"), time),
        (language.pick("Changed by", "Geändert von"), layout.actor.clone().unwrap_or_default()),
        (language.pick("Fields", "Felder"), fields.collect::<Vec<_>>().join(", ")),
        date_orders(&layout.date_orders, language),
        (language.pick("Zone", "Zeitzone"), in_zone),
    ]);
    details
}
