//! Goes through a table's rows, and reads their cells as text, as data or as times.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;

use super::conventions::{row_of_units, units_of, without_progress};
use super::date_order::{
    DateOrder, OrderEvidence, data_with_year_first, date_with_year_first, is_numeric_date,
};
use super::header::IsKnown;
use super::input::on_line;
use super::json::check_paths;
use super::open::{Content, ReadOptions};
use super::row::{Dialect, JsonKind, MOST_COLUMNS, Opened, Row, Rows};
use super::unit::{Unit, is_day_number, is_number, short_clock};
use crate::calendar::{TimeValue, format_duration};
use crate::model::{Fields, typed_value};
use crate::text::excerpt;
use crate::transfer::cells::{as_typed, with_decimal_point};
use crate::transfer::headings;
use crate::{Error, Result, text};

/// What a column is expected to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeKind {
    Date,
    Duration,
    Either,
}

/// A file's headings, and the row that it has been read up to.
pub struct Table {
    pub headings: Vec<String>,
    pub header_line: u64,
    pub sheet: Option<String>,
    /// The line of a row of units below the header, which is no data.
    pub units_line: Option<u64>,
    dialect: Dialect,
    rows: Box<dyn Rows>,
    row: Row,
    /// Whether `row` is read but not yet handed out.
    has_pending_row: bool,
    date_order: Option<DateOrder>,
    /// The unit that the user gave for each column. It holds for every use of the column.
    given_units: Vec<Option<Unit>>,
    /// The unit that the file states for each column. It holds only where a time is expected, so
    /// that other data stays as it was typed.
    stated_units: Vec<Option<Unit>>,
    /// Gathering this reads the whole file, so it waits for the first date that needs an order.
    evidence: OnceCell<FileEvidence>,
}

/// What all of a file's dates say about their order.
struct FileEvidence {
    by_column: Vec<OrderEvidence>,
    /// The evidence for each path within the objects of a column `set`.
    in_set: HashMap<String, OrderEvidence>,
}

impl Table {
    /// Reads up to the header, which is the row whose cells `is_known` knows best. It returns
    /// `None` for a file with nothing in it.
    pub fn open(
        content: Content,
        options: &ReadOptions,
        is_known: IsKnown,
    ) -> Result<Option<Self>> {
        let Some(Opened { header, rows, dialect, sheet }) = content.open(is_known)? else {
            return Ok(None);
        };
        if header.cells.len() > MOST_COLUMNS {
            return Err(on_line(header.line)(Error::too_large(text!(
                "The table has more columns than the limit of {MOST_COLUMNS}.",
                "Die Tabelle hat mehr als die erlaubten {MOST_COLUMNS} Spalten."
            ))));
        }
        let headings: Vec<String> =
            header.cells.iter().map(|cell| as_typed(cell).to_owned()).collect();
        let mut given_units = vec![None; headings.len()];
        for given in &options.units {
            given_units[headings::find(&headings, &given.column)?] = Some(given.unit);
        }
        let mut table = Self {
            stated_units: units_of(&headings),
            headings,
            header_line: header.line,
            sheet,
            units_line: None,
            dialect,
            rows,
            row: Row::default(),
            has_pending_row: false,
            date_order: options.date_order,
            given_units,
            evidence: OnceCell::new(),
        };
        if dialect != Dialect::Json {
            table.take_row_of_units()?;
        }
        Ok(Some(table))
    }

    fn take_row_of_units(&mut self) -> Result<()> {
        if !self.advance()? {
            return Ok(());
        }
        let cells: Vec<_> = self.cells().map(as_typed).collect();
        match row_of_units(&cells, || self.values_below()) {
            Some(units) => {
                self.units_line = Some(self.row.line);
                for (stated, unit) in self.stated_units.iter_mut().zip(units) {
                    *stated = unit.or(*stated);
                }
            }
            None => self.has_pending_row = true,
        }
        Ok(())
    }

    /// Each column's first filled cell in the next few rows.
    fn values_below(&self) -> Vec<String> {
        const LINES: u64 = 50;
        let mut values = vec![String::new(); self.headings.len()];
        let Ok(mut rows) = self.rows.reopen() else { return values };
        let mut row = Row::default();
        while rows.read(&mut row) == Ok(true) && row.line <= self.row.line + LINES {
            for (value, cell) in values.iter_mut().zip(&row.cells) {
                if value.is_empty() && row.line > self.row.line {
                    value.push_str(as_typed(cell));
                }
            }
        }
        values
    }

    /// Moves to the next row, and returns false at the end. It passes over empty rows, and over the
    /// header where joined files or printed pages repeat it.
    pub fn advance(&mut self) -> Result<bool> {
        if std::mem::take(&mut self.has_pending_row) {
            return Ok(true);
        }
        while self.rows.read(&mut self.row)? {
            let cells = || self.cells().map(|cell| as_typed(cell.trim_start_matches('\u{feff}')));
            let is_header = || cells().map(|cell| cell.trim_matches('"')).eq(&self.headings);
            if self.dialect == Dialect::Json || !cells().all(str::is_empty) && !is_header() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The line that the row starts on, or its number in a sheet.
    pub fn line(&self) -> u64 {
        self.row.line
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.row.cells.iter()
    }

    /// The keys that are null in this row of JSON, and hold an object in others.
    pub fn missing_objects(&self) -> &[String] {
        &self.row.missing_objects
    }

    /// What the row has in a column, if the file is JSON.
    pub fn json_kind(&self, index: usize) -> Option<JsonKind> {
        self.row.kinds.get(index).copied()
    }

    /// Refuses a row that has a cell without a column.
    pub fn check_width(&self) -> Result<()> {
        let width = self.headings.len();
        let Some(extra) = self.cells().skip(width).find(|cell| !cell.trim().is_empty()) else {
            return Ok(());
        };
        let extra = excerpt(extra);
        let way_out = match self.sheet {
            Some(_) => {
                text!("Give its column a heading.", "Geben Sie der Spalte eine Überschrift.")
            }
            None => text!(
                "Put quotation marks around a cell that contains the delimiter.",
                "Setzen Sie eine Zelle, die das Trennzeichen enthält, in Anführungszeichen."
            ),
        };
        let cause = text!(
            "\"{extra}\" stands beyond the header's {width} columns.",
            "„{extra}“ steht jenseits der {width} Spalten der Kopfzeile."
        );
        Err(Error::invalid(cause.then(&way_out)))
    }

    /// The cell as it was typed, unless it is empty or the row ends before it.
    pub fn cell(&self, index: usize) -> Option<&str> {
        let cell = self.row.cells.get(index)?;
        let cell = if self.dialect == Dialect::Json { cell.trim() } else { as_typed(cell) };
        (!cell.is_empty()).then_some(cell)
    }

    /// The cell as a record's value.
    pub fn value(&self, index: usize) -> Result<Option<Value>> {
        let Some(cell) = self.cell(index) else { return Ok(None) };
        let converted = match (self.given_units[index], self.date_order) {
            (Some(Unit::Text), _) => Some(cell.to_owned()),
            (Some(unit), _) if !cell.contains('/') => unit.apply(cell, self.dialect)?,
            (_, Some(order)) => data_with_year_first(cell, order)?,
            _ => None,
        };
        Ok(Some(converted.map_or_else(|| self.typed(index, cell), Value::String)))
    }

    /// The cell as a value, with no unit or date order applied.
    pub fn typed(&self, index: usize, cell: &str) -> Value {
        match self.dialect {
            Dialect::Json if self.row.kinds[index] == JsonKind::String => {
                self.row.cells[index].into()
            }
            Dialect::Json => cell.parse().unwrap_or_else(|_| cell.into()),
            Dialect::DecimalComma => {
                typed_value(with_decimal_point(cell).as_deref().unwrap_or(cell))
            }
            Dialect::Plain | Dialect::BarePercentages => typed_value(cell),
        }
    }

    /// The cell as text that means the same date or duration without its column.
    pub fn time(&self, index: usize, kind: TimeKind) -> Result<Option<Cow<'_, str>>> {
        let Some(cell) = self.cell(index).map(without_progress) else { return Ok(None) };
        if is_number(cell) || short_clock(cell).is_some() {
            return self.read_number(index, cell, kind).map(Some);
        }
        let settled = match kind {
            TimeKind::Duration if self.date_order.is_none() => None,
            _ => date_with_year_first(cell, self.date_order, || self.evidence(index))?,
        };
        let text = settled.map_or(Cow::Borrowed(cell), Cow::Owned);
        // ServiceNow exports a duration as a date in 1970.
        if kind == TimeKind::Duration
            && text.starts_with("197")
            && let Ok(TimeValue::Duration(length)) = TimeValue::parse(&text)
        {
            return Ok(Some(format_duration(length).into()));
        }
        Ok(Some(text))
    }

    /// Turns a bare number, or one such as `22:17`, into a date or a duration by its column's unit.
    fn read_number<'a>(&self, index: usize, cell: &'a str, kind: TimeKind) -> Result<Cow<'a, str>> {
        let holds_dates = match kind {
            TimeKind::Either => headings::names_a_date(&self.headings[index]),
            _ => kind == TimeKind::Date,
        };
        let mut unit = self.unit(index);
        if unit.is_none() && holds_dates && is_day_number(cell) {
            unit = Some(Unit::DayNumber);
        }
        match unit {
            Some(unit) => Ok(unit.apply(cell, self.dialect)?.map_or(cell.into(), Cow::Owned)),
            // Zero is the same in any unit, but among dates it stands for a missing one.
            None if !holds_dates && cell.trim_matches(['0', '.', ',']).is_empty() => {
                Ok(cell.into())
            }
            None => Err(no_unit(cell, &self.headings[index], kind)),
        }
    }

    /// The cell as text that means the same percentage without its column.
    pub fn percentage(&self, index: usize) -> Result<Option<Cow<'_, str>>> {
        let Some(cell) = self.cell(index) else { return Ok(None) };
        if let Some(unit) = self.given_units[index] {
            return Ok(Some(unit.apply(cell, self.dialect)?.map_or(cell.into(), Cow::Owned)));
        }
        let may_be_fraction = |number: f64| number > 0.0 && number <= 10.0;
        if self.dialect == Dialect::BarePercentages && cell.parse().is_ok_and(may_be_fraction) {
            let heading = excerpt(&self.headings[index]);
            return Err(Error::invalid(text!(
                "In an .xls file, \"{cell}\" may be a percentage or a fraction. Save it as .xlsx, or pass --unit \"{heading}=fraction\" if 0.5 is 50%, and else =percent.",
                "In einer .xls-Datei kann „{cell}“ ein Prozentsatz oder ein Bruchteil sein. Speichern Sie sie als .xlsx, oder nutzen Sie --unit \"{heading}=fraction\", wenn 0.5 für 50 % steht, sonst =percent."
            )));
        }
        Ok(Some(cell.into()))
    }

    /// The unit that the column's times are read in.
    pub fn unit(&self, index: usize) -> Option<Unit> {
        self.given_units[index].or(self.stated_units[index])
    }

    /// The order that the column was found to have, if one had to be found.
    pub fn proved_order(&self, index: usize) -> Option<DateOrder> {
        self.evidence.get()?.by_column[index].order()
    }

    /// What all of the column's dates say about their order.
    pub fn evidence(&self, index: usize) -> OrderEvidence {
        self.file_evidence().by_column[index]
    }

    /// The evidence of a column that may hold anything. A column that is declared text has no
    /// dates.
    pub fn data_evidence(&self, index: usize) -> OrderEvidence {
        match self.given_units[index] {
            Some(Unit::Text) => OrderEvidence::default(),
            _ => self.evidence(index),
        }
    }

    /// The evidence of a path within the objects of the column `set`.
    pub fn evidence_in_set(&self, path: &str) -> OrderEvidence {
        self.file_evidence().in_set.get(path).copied().unwrap_or_default()
    }

    fn file_evidence(&self) -> &FileEvidence {
        self.evidence.get_or_init(|| {
            let by_column = vec![OrderEvidence::default(); self.headings.len()];
            let mut all = FileEvidence { by_column, in_set: HashMap::new() };
            let set = self.headings.iter().position(|heading| heading.eq_ignore_ascii_case("set"));
            let Ok(mut rows) = self.rows.reopen() else { return all };
            let mut row = Row::default();
            // A fault in the file ends this, and is reported when the rows get there.
            while rows.read(&mut row) == Ok(true) {
                for (evidence, cell) in all.by_column.iter_mut().zip(&row.cells) {
                    evidence.add(as_typed(cell), row.line);
                }
                let fields = set.and_then(|set| serde_json::from_str(row.cells.get(set)?).ok());
                let fields = fields.filter(|fields| check_paths(fields).is_ok());
                for (path, value) in fields.iter().flat_map(Fields::leaves) {
                    if let Some(text) = value.as_str().filter(|text| is_numeric_date(text)) {
                        all.in_set.entry(path).or_default().add(text, row.line);
                    }
                }
            }
            all
        })
    }
}

fn no_unit(cell: &str, heading: &str, kind: TimeKind) -> Error {
    let (example, units) = match kind {
        _ if cell.contains(':') && kind != TimeKind::Date => ("h", "h (h:mm), m (m:ss)"),
        TimeKind::Duration => ("s", "ms, s, m, h, d, w"),
        TimeKind::Date => ("unix", "serial, unix, unix-ms"),
        TimeKind::Either => ("s", "ms, s, m, h, d, w, serial, unix, unix-ms"),
    };
    let cell = excerpt(cell);
    let heading = excerpt(heading);
    Error::invalid(text!(
        "\"{cell}\" needs a unit. Give the column one, as in --unit \"{heading}={example}\". The choices are: {units}.",
        "„{cell}“ fehlt die Einheit. Geben Sie der Spalte eine, etwa mit --unit \"{heading}={example}\". Zur Auswahl stehen: {units}."
    ))
}
