//! `export`.

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::arguments::named_by;
use super::failure::Outcome;
use super::import::{FORMATS, format_named};
use super::output::{write_file, write_json_line};
use super::{Context, events, paging};
use crate::model::{Sort, SortKey, Subject};
use crate::transfer::{CalendarExport, CsvExport, EVENT_COLUMNS, Format, TIMER_COLUMNS};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Timers as CSV or JSON Lines; importing the file creates the waiting ones again
    Timers(TableArgs),
    /// Events as CSV or JSON Lines
    Events(TableArgs),
    /// The firings of waiting timers as an .ics file
    Calendar(Selection),
}

#[derive(Debug, clap::Args)]
pub struct Selection {
    /// Only what matches
    filter: Vec<String>,
    /// Write to this file [default: stdout]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace an existing file
    #[arg(long, requires = "out")]
    force: bool,
}

#[derive(Debug, clap::Args)]
pub struct TableArgs {
    #[command(flatten)]
    selection: Selection,
    /// [default: jsonl with --json, else by the file's name, else csv]
    #[arg(long, value_parser = named_by(FORMATS, format_named))]
    format: Option<Format>,
    /// Between the cells of CSV; a German Excel expects the semicolon
    #[arg(long, default_value = ",", value_parser = named_by(&[",", ";", "tab"], delimiter_named))]
    delimiter: u8,
    /// Start CSV with a byte order mark, by which Excel knows UTF-8
    #[arg(long)]
    bom: bool,
}

fn delimiter_named(name: &str) -> Option<u8> {
    if name == "tab" { Some(b'\t') } else { name.bytes().next() }
}

pub fn run(command: Command, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    match command {
        Command::Timers(args) => {
            let filter = context.filter(&args.selection.filter, Subject::Timers)?;
            let selection = (&filter, Sort::by(SortKey::Id));
            table(&args, TIMER_COLUMNS, context, |write| {
                paging::each_timer(&service, selection, None, write)
            })
        }
        Command::Events(args) => {
            let filter = context.filter(&args.selection.filter, Subject::Events)?;
            table(&args, EVENT_COLUMNS, context, |write| {
                events::each_after(&service, &filter, 0, None, write)
            })
        }
        Command::Calendar(selection) => {
            let terms = [&["state:waiting".to_owned()], &selection.filter[..]].concat();
            let filter = context.filter(&terms, Subject::Timers)?;
            selection.write(context, |out| {
                let mut calendar = CalendarExport::new(out, service.now())?;
                let selection = (&filter, Sort::by(SortKey::Due));
                paging::each_timer(&service, selection, None, |timer| Ok(calendar.write(timer)?))?;
                Ok(calendar.finish()?)
            })
        }
    }
}

fn table<T: Serialize>(
    args: &TableArgs,
    columns: &'static [&'static str],
    context: &Context,
    each: impl FnOnce(&mut dyn FnMut(&T) -> Outcome) -> Outcome,
) -> Outcome {
    let by_name = || format_named(args.selection.out.as_ref()?.extension()?.to_str()?);
    let format = args.format.or(context.globals.json.then_some(Format::JsonLines)).or_else(by_name);
    args.selection.write(context, |mut out| {
        if format == Some(Format::JsonLines) {
            return each(&mut |item| Ok(write_json_line(&mut out, item)?));
        }
        if args.bom {
            out.write_all("\u{feff}".as_bytes())?;
        }
        let mut csv = CsvExport::new(out, columns, args.delimiter)?;
        each(&mut |item| Ok(csv.write(item)?))?;
        Ok(csv.finish()?)
    })
}

impl Selection {
    fn write(&self, context: &Context, content: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
        if let Some(path) = self.out.as_ref().filter(|path| path.as_os_str() != "-") {
            return write_file(path, self.force, content);
        }
        let mut out = context.output();
        content(&mut out)?;
        Ok(out.flush()?)
    }
}
