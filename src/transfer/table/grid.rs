//! One sheet of a workbook, as text that reads like what the spreadsheet shows.

use std::collections::BTreeMap;
use std::rc::Rc;

use calamine::{Data, Dimensions};
use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

use super::row::{Row, Rows};
use crate::calendar::parse_duration;
use crate::clock::Duration;
use crate::{Error, Result, text};

/// A workbook is held in memory, unlike the other formats.
pub const WORKBOOK_BYTES: u64 = 256 << 20;
pub const WORKBOOK_CELLS: u64 = 2_000_000;

/// From this number on, a double cannot tell every whole number from the next.
const FIRST_INEXACT: f64 = (1u64 << 53) as f64;

/// A row and a column, each from 0.
pub type CellPosition = (u32, u32);

/// The cells of a sheet that are not empty.
#[derive(Default)]
pub struct Grid {
    cells: BTreeMap<CellPosition, String>,
    /// A cell counts each time that it is set, so that merges which overlap reach the limit too.
    count: u64,
    bytes: u64,
}

impl Grid {
    pub fn set(&mut self, position: CellPosition, text: String) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.bytes += text.len() as u64;
        self.cells.insert(position, text);
        self.count += 1;
        check_size(self.count, self.bytes)
    }

    /// A cell that is merged with those below it holds for each of their rows.
    pub fn fill_down(&mut self, merged: Dimensions) -> Result<()> {
        let Some(text) = self.cells.get(&merged.start).cloned() else { return Ok(()) };
        let (mut row, column) = merged.start;
        while let Some(next) = self.row_after(row).filter(|next| *next <= merged.end.0) {
            row = next;
            self.set((row, column), text.clone())?;
        }
        Ok(())
    }

    /// The next row that has a cell.
    fn row_after(&self, row: u32) -> Option<u32> {
        self.cells.range((row.checked_add(1)?, 0)..).next().map(|((row, _), _)| *row)
    }
}

pub fn check_size(cells: u64, bytes: u64) -> Result<()> {
    if cells <= WORKBOOK_CELLS && bytes <= WORKBOOK_BYTES {
        return Ok(());
    }
    let mebibytes = WORKBOOK_BYTES >> 20;
    Err(Error::too_large(text!(
        "The workbook is past the limit of {WORKBOOK_CELLS} cells or {mebibytes} MiB unpacked. Save the sheet as CSV, which has no such limit.",
        "Die Arbeitsmappe überschreitet die Grenze von {WORKBOOK_CELLS} Zellen oder entpackt {mebibytes} MiB. Speichern Sie das Blatt als CSV; dafür gilt keine solche Grenze."
    )))
}

/// The rows that have a cell, from `first` on.
pub struct GridRows {
    grid: Rc<Grid>,
    first: u32,
    next: Option<u32>,
}

impl GridRows {
    pub fn new(grid: Rc<Grid>, first: u32) -> Self {
        Self { grid, first, next: Some(first) }
    }
}

impl Rows for GridRows {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        const LAST_COLUMN: u32 = 16_383;
        let found = self.next.and_then(|next| self.grid.cells.range((next, 0)..).next());
        let Some((&(number, _), _)) = found else { return Ok(false) };
        row.line = u64::from(number) + 1;
        row.cells.clear();
        for ((_, column), text) in self.grid.cells.range((number, 0)..=(number, LAST_COLUMN)) {
            while row.cells.len() < *column as usize {
                row.cells.push_field("");
            }
            row.cells.push_field(text);
        }
        self.next = number.checked_add(1);
        Ok(true)
    }

    fn reopen(&self) -> Result<Box<dyn Rows>> {
        Ok(Box::new(Self::new(self.grid.clone(), self.first)))
    }
}

/// The text that a spreadsheet shows for a value. It stores 50% as 0.5, and only the cell's format
/// says so, which `is_percentage` passes on.
pub fn text_of(value: &Data, is_percentage: bool) -> String {
    match value {
        Data::Float(number) if is_percentage => format!("{}%", rounded(number * 100.0)),
        Data::Int(number) if is_percentage => format!("{}%", number.saturating_mul(100)),
        // Its last digits are lost, and must not pass for the ones that were typed.
        Data::Float(number) if number.abs() >= FIRST_INEXACT => format!("{number:E}"),
        Data::Float(number) if number.fract() == 0.0 => number.to_string(),
        Data::Float(number) => rounded(*number).to_string(),
        // A time such as 27:00 may be formatted as a time of day, which puts it into January 1900.
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 366.0 => {
            clock_text(length_of_days(time.as_f64()))
        }
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let seconds = i64::from(hour) * 3600 + i64::from(minute) * 60 + i64::from(second);
            let seconds = chrono::Duration::seconds(seconds + i64::from(milli >= 500));
            match NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()) {
                Some(day) => date_text(day.and_time(NaiveTime::MIN) + seconds),
                None => time.as_f64().to_string(),
            }
        }
        Data::DateTimeIso(text) => text.parse().map_or_else(|_| text.clone(), date_text),
        Data::DurationIso(text) => parse_duration(text).map_or_else(|_| text.clone(), clock_text),
        Data::String(text) => text.replace("\r\n", "\n"),
        other => other.to_string(),
    }
}

/// Spreadsheets show 15 digits, which hides that 0.1 + 0.2 is not quite 0.3.
fn rounded(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number)
}

/// Writes a date, and its time unless that is midnight.
pub fn date_text(date: NaiveDateTime) -> String {
    if date.time() == NaiveTime::MIN { date.date().to_string() } else { date.to_string() }
}

/// A spreadsheet counts time in days, with too few places for anything finer than a second.
pub fn length_of_days(days: f64) -> Duration {
    Duration::from_seconds((days * 86_400.0).round())
}

/// Writes a length to the nearest second, as in `27:30:00`.
fn clock_text(length: Duration) -> String {
    let sign = if length < Duration::ZERO { "-" } else { "" };
    let seconds = (length.abs() + Duration::millis(500)).as_millis() / 1000;
    format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

#[cfg(test)]
mod tests {
    use calamine::{ExcelDateTime, ExcelDateTimeType};

    use super::*;

    #[test]
    fn a_merge_fills_only_the_rows_that_exist() {
        let mut grid = Grid::default();
        for position in [(0, 1), (u32::MAX - 1, 0), (u32::MAX, 0)] {
            grid.set(position, "x".to_owned()).unwrap();
        }
        grid.fill_down(Dimensions { start: (0, 1), end: (u32::MAX - 1, 1) }).unwrap();
        let positions: Vec<CellPosition> = grid.cells.into_keys().collect();
        assert_eq!(positions, [(0, 1), (u32::MAX - 1, 0), (u32::MAX - 1, 1), (u32::MAX, 0)]);
    }

    #[test]
    fn values_read_as_the_sheet_shows_them() {
        let time = |days, is_1904| {
            Data::DateTime(ExcelDateTime::new(days, ExcelDateTimeType::DateTime, is_1904))
        };
        let cases = [
            (time(46_447.666_666_6, false), "2027-03-01 16:00:00"),
            (time(44_985.0, true), "2027-03-01"),
            (time(1.125, false), "27:00:00"),
            (Data::DurationIso("PT27H30M00S".into()), "27:30:00"),
            (Data::DateTimeIso("2027-03-01T16:00:00".into()), "2027-03-01 16:00:00"),
            (Data::Float(0.1 + 0.2), "0.3"),
            (Data::Float(10_001.0), "10001"),
            (Data::Float(1_234_567_890_123_453.0), "1234567890123453"),
            (Data::Float(1.25e17), "1.25E17"),
        ];
        for (value, text) in cases {
            assert_eq!(text_of(&value, false), text);
        }
        assert_eq!(text_of(&Data::Float(0.07), true), "7%");
    }
}
