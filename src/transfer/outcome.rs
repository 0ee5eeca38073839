//! What became of an import.

use serde::Serialize;

use super::table::{DateOrder, Unit};
use crate::model::TimerRequest;
use crate::service::Imported;
use crate::text;
use crate::text::{Text, excerpt};

#[derive(Debug)]
pub enum Verdict {
    Accepted(Box<Summary>),
    /// Nothing was stored.
    Refused(Vec<BadRow>),
    /// Nothing was stored, because actions would go out at once and the user has not said that
    /// they may.
    Unconfirmed(Overdue),
}

#[derive(Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub imported: Imported,
    #[serde(flatten)]
    pub overdue: Overdue,
    /// Totals, a row of units, rows that `skip_empty` left out, and rows of an export whose timer
    /// was not waiting.
    pub skipped: u64,
    pub first_skipped_line: Option<u64>,
    pub notable: Notable,
    /// Only a file that was read as a table has a layout.
    pub layout: Option<Layout>,
}

/// The rows that did not end up as their author may expect.
#[derive(Debug, Default, Serialize)]
pub struct Notable {
    /// The timers of these rows are in `error`.
    pub failed: Sample,
    /// The timers of these rows have ended already.
    pub ended: Sample,
    /// These rows were left out for want of a due time, so the timer of their key keeps its old one.
    pub left_waiting: Sample,
    /// These rows of an update have no key, so each update creates them again.
    pub without_key: Sample,
}

/// How many rows there are of one kind, and the first of them.
#[derive(Debug, Default, Serialize)]
pub struct Sample {
    pub count: u64,
    pub first: Vec<NamedRow>,
}

#[derive(Debug, Serialize)]
pub struct NamedRow {
    pub line: u64,
    /// Its key, or else its name.
    pub name: String,
}

impl Sample {
    pub(super) fn add(&mut self, line: u64, request: &TimerRequest) {
        const MOST: usize = 5;
        self.count += 1;
        if self.first.len() < MOST {
            let name = request.key.as_ref().or(request.name.as_ref());
            self.first.push(NamedRow { line, name: name.cloned().unwrap_or_default() });
        }
    }
}

/// The rows whose time has passed, and which fire as soon as they are stored.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Overdue {
    pub already_due: u64,
    pub already_due_with_actions: u64,
    pub first_due_line: Option<u64>,
}

/// How a table's columns were understood.
#[derive(Debug, Serialize)]
pub struct Layout {
    pub sheet: Option<String>,
    pub header_line: u64,
    /// Each option with the heading of its column.
    pub options: Vec<(&'static str, String)>,
    /// The paths of the record fields.
    pub fields: Vec<String>,
    /// The field that gives every row's due time.
    pub due_field: Option<String>,
    /// The headings of the columns that proved their own order.
    pub date_orders: Vec<(String, DateOrder)>,
    /// The headings of the columns whose times have a unit.
    pub units: Vec<(String, Unit)>,
}

#[derive(Debug, Serialize)]
pub struct BadRow {
    pub line: u64,
    /// The column's heading, or the key in JSON.
    pub column: Option<String>,
    #[serde(serialize_with = "Text::english")]
    pub message: Text,
    /// How many later rows have the same fault, which one option mends for them all.
    pub more_rows: u64,
}

impl BadRow {
    /// Says where the fault is, what it is, and how many more rows have it.
    pub fn complaint(&self) -> Text {
        let Self { line, column, message, more_rows } = self;
        let position = match column.as_deref().map(excerpt) {
            Some(column) => {
                text!("Line {line}, column \"{column}\":", "Zeile {line}, Spalte „{column}“:")
            }
            None => text!("Line {line}:", "Zeile {line}:"),
        };
        let complaint = position.then(message);
        if *more_rows == 0 {
            return complaint;
        }
        complaint.then(&text!(
            "Later rows with the same fault: {more_rows}.",
            "Weitere Zeilen mit demselben Fehler: {more_rows}."
        ))
    }
}
