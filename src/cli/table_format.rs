//! The flags that choose between a table and CSV.

use std::io::{self, Write};

use clap::ValueEnum;

use super::failure::{Failure, Outcome};
use super::help::say;
use crate::text;

#[derive(Debug, clap::Args)]
pub struct TableFormat {
    #[arg(long)]
    #[arg(help = say(
        "[default: table, or one JSON object a line with --json]",
        "[Standard: table, mit --json ein JSON-Objekt je Zeile]"
    ))]
    format: Option<Format>,
    #[arg(long)]
    #[arg(help = say(
        "Between the cells of CSV; a German Excel expects the semicolon [default: ,]",
        "Zwischen den Zellen von CSV; ein deutsches Excel erwartet das Semikolon [Standard: ,]"
    ))]
    delimiter: Option<Delimiter>,
    #[arg(long)]
    #[arg(help = say(
        "Start CSV with a byte order mark, by which Excel knows UTF-8",
        "CSV mit einer Byte-Order-Mark beginnen, an der Excel UTF-8 erkennt"
    ))]
    bom: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    Table,
    Csv,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
#[repr(u8)]
pub enum Delimiter {
    #[value(name = ",")]
    Comma = b',',
    #[value(name = ";")]
    Semicolon = b';',
    Tab = b'\t',
}

impl TableFormat {
    pub fn check(&self, is_json: bool) -> Outcome {
        if self.format.is_some() && is_json {
            return Err(Failure::Usage(text!(
                "Give either --format or --json.",
                "Geben Sie entweder --format oder --json an."
            )));
        }
        if !self.is_csv() && (self.bom || self.delimiter.is_some()) {
            return Err(Failure::Usage(text!(
                "--delimiter and --bom need --format csv.",
                "--delimiter und --bom brauchen --format csv."
            )));
        }
        Ok(())
    }

    pub fn is_csv(&self) -> bool {
        self.format == Some(Format::Csv)
    }

    pub fn delimiter(&self) -> u8 {
        self.delimiter.unwrap_or(Delimiter::Comma) as u8
    }

    /// Writes the byte order mark, if it was asked for.
    pub fn start_csv(&self, out: &mut impl Write) -> io::Result<()> {
        if self.bom { out.write_all("\u{feff}".as_bytes()) } else { Ok(()) }
    }
}
