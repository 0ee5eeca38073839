//! `export`.

use std::io::Write;
use std::path::PathBuf;

use clap::ValueEnum;
use serde::Serialize;

use super::failure::Outcome;
use super::help::say;
use super::table_format::Delimiter;

use super::context::Context;
use super::output::{write_file, write_json_line};
use super::{events, paging};
use crate::model::{Sort, SortKey, Subject};
use crate::transfer::{CalendarExport, CsvExport, EVENT_COLUMNS, TIMER_COLUMNS};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(about = say(
        "Timers as CSV or JSON Lines; importing the file creates the waiting ones again",
        "Timer als CSV oder JSON Lines; ein Import der Datei legt die wartenden wieder an"
    ))]
    Timers(TableArgs),
    #[command(about = say("Events as CSV or JSON Lines", "Ereignisse als CSV oder JSON Lines"))]
    Events(TableArgs),
    #[command(about = say(
        "The firings of waiting timers as an .ics file",
        "Die Termine wartender Timer als .ics-Datei"
    ))]
    Calendar(Selection),
}

#[derive(Debug, clap::Args)]
pub struct Selection {
    #[arg(help = say("Only what matches", "Nur was zum Filter passt"))]
    filter: Vec<String>,
    #[arg(long, short, value_name = "FILE")]
    #[arg(help = say(
        "Write to this file [default: stdout]",
        "In diese Datei schreiben [Standard: die Standardausgabe]"
    ))]
    out: Option<PathBuf>,
    #[arg(long, requires = "out")]
    #[arg(help = say("Replace an existing file", "Eine vorhandene Datei ersetzen"))]
    force: bool,
}

#[derive(Debug, clap::Args)]
pub struct TableArgs {
    #[command(flatten)]
    selection: Selection,
    #[arg(long)]
    #[arg(help = say(
        "[default: jsonl with --json, else by the file's name, else csv]",
        "[Standard: jsonl mit --json, sonst nach dem Dateinamen, sonst csv]"
    ))]
    format: Option<Format>,
    #[arg(long, default_value = ",")]
    #[arg(help = say(
        "Between the cells of CSV; a German Excel expects the semicolon",
        "Zwischen den Zellen von CSV; ein deutsches Excel erwartet das Semikolon"
    ))]
    delimiter: Delimiter,
    #[arg(long)]
    #[arg(help = say(
        "Start CSV with a byte order mark, by which Excel knows UTF-8",
        "CSV mit einer Byte-Order-Mark beginnen, an der Excel UTF-8 erkennt"
    ))]
    bom: bool,
}

/// The aliases are further extensions of file names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    Csv,
    #[value(aliases = ["json", "ndjson"])]
    Jsonl,
}

pub fn run(command: Command, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    match command {
        Command::Timers(args) => {
            let filter = context.filter(&args.selection.filter, Subject::Timers)?;

            write_table(&args, TIMER_COLUMNS, context, |write| {
                paging::each_timer(&service, &filter, Sort::by(SortKey::Id), write)
            })
        }
        Command::Events(args) => {
            let filter = context.filter(&args.selection.filter, Subject::Events)?;
            write_table(&args, EVENT_COLUMNS, context, |write| {
                events::each_after(&service, &filter, 0, None, write)
            })
        }
        Command::Calendar(selection) => {
            let terms = [&["state:waiting".to_owned()], &selection.filter[..]].concat();
            let filter = context.filter(&terms, Subject::Timers)?;
            selection.write(context, |out| {
                let mut calendar = CalendarExport::new(out, service.now())?;
                let sort = Sort::by(SortKey::Due);
                paging::each_timer(&service, &filter, sort, |timer| Ok(calendar.write(timer)?))?;
                Ok(calendar.finish()?)
            })
        }
    }
}

fn write_table<T: Serialize>(
    args: &TableArgs,
    columns: &'static [&'static str],
    context: &Context,
    each: impl FnOnce(&mut dyn FnMut(&T) -> Outcome) -> Outcome,
) -> Outcome {
    let by_name =
        || Format::from_str(args.selection.out.as_ref()?.extension()?.to_str()?, true).ok();
    let format = match args.format {
        Some(format) => format,
        None if context.globals.json => Format::Jsonl,
        None => by_name().unwrap_or(Format::Csv),
    };
    args.selection.write(context, |mut out| {
        if format == Format::Jsonl {
            return each(&mut |item| Ok(write_json_line(&mut out, item)?));
        }
        if args.bom {
            out.write_all("\u{feff}".as_bytes())?;
        }
        let mut csv = CsvExport::new(out, columns, args.delimiter as u8)?;
        each(&mut |item| Ok(csv.write(item)?))?;
        Ok(csv.finish()?)
    })
}

impl Selection {
    fn write(&self, context: &Context, produce: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
        if let Some(path) = self.out.as_ref().filter(|path| path.as_os_str() != "-") {
            return write_file(path, self.force, produce);
        }
        let mut out = context.output();
        produce(&mut out)?;
        Ok(out.flush()?)
    }
}
