//! What `import` and `record import` share: reading a file, and telling how that went.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal};
use std::path::Path;

use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};

use super::context::Context;
use super::failure::{Outcome, cannot_read};
use super::help::say;
use crate::text::Language;
use crate::transfer::{self, BadRow, ColumnUnit, DateOrder, Format, ReadOptions, Source};
use crate::{Error, Result, text, tr};

#[derive(Debug, clap::Args)]
pub struct Reading {
    #[arg(long, value_name = "COLUMN=UNIT")]
    #[arg(help = say(
        "What a column's bare numbers are: ms, s, m, h, d, w, serial, unix, unix-ms, percent, fraction or text (repeatable)",
        "Was die bloßen Zahlen einer Spalte bedeuten: ms, s, m, h, d, w, serial, unix, unix-ms, percent, fraction oder text (mehrfach möglich)"
    ))]
    unit: Vec<String>,
    #[arg(long, value_name = "NAME")]
    #[arg(help = say(
        "A workbook's sheet [default: the only one that holds a table]",
        "Das Blatt der Arbeitsmappe [Standard: das einzige mit einer Tabelle]"
    ))]
    sheet: Option<String>,
    #[arg(long)]
    #[arg(help = say(
        "[default: by the file's name, else by its content]",
        "[Standard: nach dem Dateinamen, sonst nach dem Inhalt]"
    ))]
    format: Option<FileType>,
    #[arg(long, value_name = "NAME")]
    #[arg(help = say(
        "Such as windows-1252 [default: UTF-8, or what a byte order mark says]",
        "Etwa windows-1252 [Standard: UTF-8, oder was eine Byte-Order-Mark angibt]"
    ))]
    encoding: Option<String>,
    #[arg(long, value_name = "ORDER")]
    #[arg(help = say(
        "Whether 03/04/2027 has the day or the month first [default: as its column proves]",
        "Ob in 03/04/2027 der Tag oder der Monat vorn steht [Standard: wie es die Spalte belegt]"
    ))]
    date_order: Option<OrderName>,
}

/// The aliases are further extensions of file names.
#[derive(Clone, Copy, Debug, ValueEnum)]
enum FileType {
    #[value(alias = "tsv")]
    Csv,
    Json,
    #[value(alias = "ndjson")]
    Jsonl,
    #[value(aliases = ["xlsm", "xlsb", "numbers"])]
    Xlsx,
    Ods,
    Xls,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum OrderName {
    Dmy,
    Mdy,
}

impl Reading {
    pub fn options_for(self, file: &Path) -> Result<ReadOptions> {
        let by_name = || FileType::from_str(file.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(by_name).map(|file_type| match file_type {
            FileType::Csv => Format::Csv,
            FileType::Json | FileType::Jsonl => Format::JsonLines,
            FileType::Xlsx | FileType::Ods | FileType::Xls => Format::Workbook,
        });
        Ok(ReadOptions {
            format,
            encoding: self.encoding.as_deref().map(transfer::encoding_named).transpose()?,
            sheet: self.sheet,
            date_order: self.date_order.map(|name| match name {
                OrderName::Dmy => DateOrder::DayFirst,
                OrderName::Mdy => DateOrder::MonthFirst,
            }),
            units: self.unit.iter().map(|text| ColumnUnit::parse(text)).collect::<Result<_>>()?,
        })
    }
}

/// Opens the file or stdin, with a progress bar that follows the reading.
pub fn open(path: &Path, language: Language) -> Result<(Source, ProgressBar)> {
    if path == Path::new("-") {
        let bar = progress_bar(None, language);
        return Ok((Source::stream(bar.wrap_read(io::stdin().lock())), bar));
    }
    let file = File::open(path).map_err(|error| cannot_read(path, &error))?;
    let size = file.metadata().ok().filter(Metadata::is_file).map(|metadata| metadata.len());
    let bar = progress_bar(size, language);
    let bytes = bar.wrap_read(file);
    Ok((if size.is_some() { Source::file(bytes) } else { Source::stream(bytes) }, bar))
}

pub fn progress_bar(size: Option<u64>, language: Language) -> ProgressBar {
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

/// Reports the bad rows. `counts` is the rest of the answer in JSON.
pub fn refuse(rows: &[BadRow], mut counts: Value, context: &Context) -> Outcome {
    for row in rows {
        context.complain(&row.complaint());
    }
    counts["bad_rows"] = json!(rows);
    // The refusal matters more than whether its JSON reached a reader.
    let _ = context.output().json_only(&counts);
    let count: u64 = rows.iter().map(|row| 1 + row.more_rows).sum();
    let message = if rows.len() == transfer::BAD_ROWS {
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

/// What stands before the counts of an import.
pub fn dry_run_label(is_dry_run: bool, language: Language) -> &'static str {
    if !is_dry_run {
        return "";
    }
    language.pick("Dry run, nothing stored: ", "Probelauf, nichts gespeichert: ")
}

/// A label and its value, which is empty if there is nothing to tell.
pub type Detail = (&'static str, String);

/// The sheet and the line at which the table was found.
pub fn place_of_table(sheet: Option<&str>, line: u64, language: Language) -> [Detail; 2] {
    let header =
        if line > 1 { tr!(language, "line {line}", "Zeile {line}") } else { String::new() };
    [
        (language.pick("Sheet", "Blatt"), sheet.unwrap_or_default().to_owned()),
        (language.pick("Header", "Kopfzeile"), header),
    ]
}

/// The order of day and month that each of these headings' columns has proved.
pub fn date_orders(orders: &[(String, DateOrder)], language: Language) -> Detail {
    let orders = orders.iter().map(|(heading, order)| match order {
        DateOrder::DayFirst => tr!(language, "{heading}: day first", "{heading}: Tag vorn"),
        DateOrder::MonthFirst => tr!(language, "{heading}: month first", "{heading}: Monat vorn"),
    });
    (language.pick("Date order", "Datumsreihenfolge"), orders.collect::<Vec<_>>().join(", "))
}
