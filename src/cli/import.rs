//! `import`.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::Context;
use super::arguments::one_of;
use super::failure::{Outcome, cannot_read};
use super::options::TimerOptions;
use super::output::Output;
use crate::service::{ImportOptions, Imported};
use crate::text::{Language, Text, excerpt};
use crate::transfer::{self, BadRow, DateOrder, Format, Mapping, Settings, Summary, Verdict};
use crate::{Error, Result, text, tr};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A CSV or JSON Lines file; `-` reads JSON Lines from stdin
    file: PathBuf,
    /// Check every row and store nothing
    #[arg(long)]
    dry_run: bool,
    /// A changed row with a known key moves its timer, and is no conflict
    #[arg(long)]
    update: bool,
    /// Leave out the rows whose due date or duration is empty
    #[arg(long)]
    skip_empty: bool,
    /// OPTION=COLUMN, set.PATH=COLUMN for a record field, or skip=COLUMN (repeatable)
    #[arg(long, value_name = "TARGET=COLUMN")]
    map: Vec<String>,
    /// [default: by the file's name, else by its content]
    #[arg(long, value_parser = one_of(FORMATS, format_named))]
    format: Option<Format>,
    /// Such as windows-1252 [default: UTF-8, or what a byte order mark says]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Whether 03/04/2027 has the day or the month first
    #[arg(long, value_name = "ORDER", value_parser = one_of(&["dmy", "mdy"], order_named))]
    date_order: Option<DateOrder>,
    #[command(flatten)]
    options: TimerOptions,
}

pub const FORMATS: &[&str] = &["csv", "jsonl"];

/// Also by a file's extension.
pub fn format_named(name: &str) -> Option<Format> {
    match name.to_ascii_lowercase().as_str() {
        "csv" | "tsv" => Some(Format::Csv),
        "jsonl" | "ndjson" | "json" => Some(Format::JsonLines),
        _ => None,
    }
}

fn order_named(name: &str) -> Option<DateOrder> {
    Some(if name == "dmy" { DateOrder::DayFirst } else { DateOrder::MonthFirst })
}

pub fn run(args: Args, context: &Context) -> Outcome {
    let is_stdin = args.file == Path::new("-");
    let by_name = if is_stdin { Some(Format::JsonLines) } else { format_of(&args.file)? };
    let settings = Settings {
        format: args.format.or(by_name),
        encoding: args.encoding.as_deref().map(transfer::encoding_named).transpose()?,
        skip_empty: args.skip_empty,
        date_order: args.date_order,
        mappings: args.map.iter().map(|it| Mapping::parse(it)).collect::<Result<_>>()?,
        defaults: args.options.into_request()?,
        options: ImportOptions { update: args.update, dry_run: args.dry_run },
    };
    let (bytes, size): (Box<dyn Read>, _) = if is_stdin {
        (Box::new(io::stdin().lock()), None)
    } else {
        let file = File::open(&args.file).map_err(|error| cannot_read(&args.file, &error))?;
        let size = file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
        (Box::new(file), size)
    };
    let needs_store = !args.dry_run || context.has_store()?;
    let service = if needs_store { context.service() } else { context.scratch_service() }?;

    let language = context.language();
    let bar = progress_bar(size, language);
    let verdict = transfer::import(&service, bar.wrap_read(bytes), &settings, |stored, total| {
        bar.set_message(language.pick("Storing", "Speichern"));
        bar.set_length(total);
        bar.set_position(stored);
    });
    bar.finish_and_clear();
    match verdict? {
        Verdict::Refused(rows) => refuse(&rows, context),
        Verdict::Accepted(summary) => {
            if !args.dry_run {
                context.note_missing_engine(&service);
            }
            note_surprises(&summary, context);
            let mut json = json!(summary);
            json["dry_run"] = args.dry_run.into();
            context.output().one(&json, |out| describe(out, &summary, args.dry_run))
        }
    }
}

fn format_of(file: &Path) -> Result<Option<Format>> {
    let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if ["xlsx", "xlsm", "xls", "ods", "numbers"].contains(&extension.as_str()) {
        return Err(Error::invalid(text!(
            "{} is a workbook. Save the sheet as CSV and import that.",
            "{} ist eine Arbeitsmappe. Speichern Sie das Blatt als CSV und importieren Sie diese Datei.",
            file.display()
        )));
    }
    Ok(format_named(&extension))
}

fn progress_bar(size: Option<u64>, language: Language) -> ProgressBar {
    if !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let template = if size.is_some() { "{msg} [{bar:40}] {percent}%" } else { "{msg} {human_pos}" };
    let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
    size.map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style.progress_chars("=> "))
        .with_message(language.pick("Reading", "Lesen"))
        .with_finish(ProgressFinish::AndClear)
}

fn refuse(rows: &[BadRow], context: &Context) -> Outcome {
    for BadRow { line, column, message } in rows {
        let place = match column.as_deref().map(excerpt) {
            Some(column) => {
                text!("Line {line}, column \"{column}\":", "Zeile {line}, Spalte „{column}“:")
            }
            None => text!("Line {line}:", "Zeile {line}:"),
        };
        context.complain(&place.then(message));
    }
    // The refusal matters more than whether its JSON reached a reader.
    let _ = context.output().one(&json!({ "created": 0, "bad_rows": rows }), |_| Ok(()));
    let count = rows.len();
    let message = if count == transfer::BAD_ROWS {
        text!(
            "Nothing was imported. Reading stopped after {count} bad rows.",
            "Nichts wurde importiert. Nach {count} fehlerhaften Zeilen wurde abgebrochen."
        )
    } else {
        text!(
            "Nothing was imported. Bad rows: {count}.",
            "Nichts wurde importiert. Fehlerhafte Zeilen: {count}."
        )
    };
    Err(Error::invalid(message).into())
}

fn note_surprises(summary: &Summary, context: &Context) {
    let Summary { imported, skipped, .. } = summary;
    if *imported == Imported::default() && *skipped == 0 {
        context.note(&text!("The file has no rows.", "Die Datei enthält keine Zeilen."));
    }
    let line = summary.first_skipped_line.unwrap_or_default();
    let surprises: [(u64, Text); 4] = [
        (
            imported.failed,
            text!(
                "Timers in error, as their field is empty or their script failed (`waitdeck stuck` says why; --skip-empty leaves out empty due dates):",
                "Timer mit Fehler, weil ihr Feld leer ist oder ihr Skript scheiterte (`waitdeck stuck` nennt den Grund; --skip-empty lässt leere Fälligkeiten aus):"
            ),
        ),
        (
            imported.completed,
            text!(
                "Timers whose time has passed, and which complete at once:",
                "Timer, deren Zeit verstrichen ist und die sofort abschließen:"
            ),
        ),
        (
            imported.ended,
            text!(
                "Changed rows whose timer has ended, and stays as it is:",
                "Geänderte Zeilen, deren Timer schon beendet ist und unverändert bleibt:"
            ),
        ),
        (
            *skipped,
            text!(
                "Rows left out as they give no due time (the first is on line {line}):",
                "Ausgelassene Zeilen ohne Fälligkeit (die erste ist Zeile {line}):"
            ),
        ),
    ];
    for (count, what) in surprises.into_iter().filter(|(count, _)| *count > 0) {
        context.note(&what.then(&Text::verbatim(format!("{count}."))));
    }
}

fn describe(out: &mut Output, summary: &Summary, is_dry_run: bool) -> io::Result<()> {
    let language = out.style.language;
    let (created, updated, same) =
        (summary.imported.created, summary.imported.updated, summary.imported.unchanged);
    let dry_run = language.pick("Dry run, nothing stored: ", "Probelauf, nichts gespeichert: ");
    let dry_run = if is_dry_run { dry_run } else { "" };
    out.line(&tr!(
        language,
        "{dry_run}{created} created, {updated} updated, {same} unchanged.",
        "{dry_run}{created} angelegt, {updated} geändert, {same} unverändert."
    ))?;
    let Some(layout) = &summary.layout else { return Ok(()) };
    let options = layout.options.iter().map(|(option, heading)| {
        if heading.eq_ignore_ascii_case(option) {
            (*option).to_owned()
        } else {
            format!("{heading} → {option}")
        }
    });
    let header =
        (layout.header_line > 1).then(|| tr!(language, "line {}", "Zeile {}", layout.header_line));
    let rows = [
        (language.pick("Header", "Kopfzeile"), header.unwrap_or_default()),
        (language.pick("Options", "Optionen"), options.collect::<Vec<_>>().join(", ")),
        (language.pick("Record fields", "Datensatzfelder"), layout.fields.join(", ")),
        (
            language.pick("Due by field", "Fällig nach Feld"),
            layout.due_field.clone().unwrap_or_default(),
        ),
    ];
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    out.rows(2, rows.map(|(label, value)| [label.to_owned(), value]))
}
