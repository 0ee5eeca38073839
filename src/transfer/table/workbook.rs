//! Opens a workbook, and finds the sheet that holds the table.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, BufReader, Cursor, Read};
use std::rc::Rc;

use calamine::{Data, DataRef, Ods, Reader, SheetType, SheetVisible, Sheets, Style, Xls, Xlsx};
use zip::ZipArchive;

use super::grid::{Grid, GridRows, WORKBOOK_BYTES, check_size, text_of};
use super::header::{self, IsKnown, PREAMBLE_ROWS};
use super::input::unreadable;
use super::ods::{self, Formats};
use super::row::{Dialect, Opened, Row, Rows};
use super::source::Source;
use crate::text::excerpt;
use crate::{Error, Result, text};

const ZIP: &[u8] = b"PK\x03\x04";
/// The container of `.xls`, and of any Excel file with a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

type Bytes = Cursor<Rc<[u8]>>;

pub fn is_workbook(source: &Source) -> Result<bool> {
    let mut mark = Vec::new();
    source.clone().take(4).read_to_end(&mut mark).map_err(unreadable)?;
    Ok(mark == ZIP || mark == COMPOUND_FILE)
}

/// Opens the named `sheet`, or else the only visible one that has a header. It returns `None` if
/// all of them are empty.
pub fn open(source: Source, sheet: Option<&str>, is_known: IsKnown) -> Result<Option<Opened>> {
    let mut workbook = Workbook::read(source)?;
    let mut table = None;
    let mut sheets_with_tables = Vec::new();
    let mut first_row = None;
    for name in workbook.sheets_to_try(sheet)? {
        let grid = Rc::new(workbook.grid(&name)?);
        let top = top_rows(&grid)?;
        if first_row.is_none() {
            first_row = top.first().map(|row| row.cells.iter().collect::<Vec<_>>().join(", "));
        }
        let ranked = top
            .into_iter()
            .enumerate()
            .filter_map(|(index, row)| Some((header::rank(&row.cells, index, is_known)?, row)));
        if let Some((_, header)) = ranked.max_by_key(|(rank, _)| *rank) {
            // A line counts from 1, so it is the number of the next row.
            let below_header = u32::try_from(header.line).unwrap_or(u32::MAX);
            let rows = Box::new(GridRows::new(grid, below_header));
            sheets_with_tables.push(name.clone());
            table = Some(Opened { header, rows, dialect: workbook.dialect(), sheet: Some(name) });
        }
    }
    if sheets_with_tables.len() > 1 {
        return Err(several_sheets(&sheets_with_tables));
    }
    match (table, first_row) {
        (None, Some(first_row)) => Err(header::not_found(&first_row)),
        (table, _) => Ok(table),
    }
}

fn top_rows(grid: &Rc<Grid>) -> Result<Vec<Row>> {
    let mut rows = GridRows::new(grid.clone(), 0);
    let mut top = Vec::new();
    let mut row = Row::default();
    while top.len() <= PREAMBLE_ROWS && rows.read(&mut row)? {
        top.push(std::mem::take(&mut row));
    }
    Ok(top)
}

struct Workbook {
    sheets: Sheets<Bytes>,
    /// What calamine leaves out of each sheet of an `.ods` file. It is empty for other formats.
    formats: HashMap<String, Formats>,
}

impl Workbook {
    fn read(source: Source) -> Result<Self> {
        let mut bytes = Vec::new();
        source.take(WORKBOOK_BYTES + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        check_size(0, bytes.len() as u64)?;
        let is_zip = bytes.starts_with(ZIP);
        let bytes: Bytes = Cursor::new(bytes.into());
        let mut formats = HashMap::new();
        if !is_zip {
            return Ok(Self { sheets: Sheets::Xls(Xls::new(bytes).map_err(damaged)?), formats });
        }
        let mut archive = ZipArchive::new(bytes.clone()).map_err(damaged)?;
        check_unpacked_size(&mut archive)?;
        let sheets = match archive.by_name("content.xml") {
            Ok(content) => {
                formats = ods::formats(BufReader::new(content), damaged)?;
                Sheets::Ods(Ods::new(bytes).map_err(damaged)?)
            }
            Err(_) => Sheets::Xlsx(Xlsx::new(bytes).map_err(damaged)?),
        };
        Ok(Self { sheets, formats })
    }

    fn dialect(&self) -> Dialect {
        match self.sheets {
            Sheets::Xls(_) => Dialect::BarePercentages,
            _ => Dialect::Plain,
        }
    }

    fn sheets_to_try(&self, wanted: Option<&str>) -> Result<Vec<String>> {
        let all =
            self.sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let Some(wanted) = wanted else {
            let visible = all.filter(|sheet| sheet.visible == SheetVisible::Visible);
            return Ok(visible.map(|sheet| sheet.name.clone()).collect());
        };
        let wanted_name = wanted.to_lowercase();
        if let Some(sheet) = all.clone().find(|sheet| sheet.name.to_lowercase() == wanted_name) {
            return Ok(vec![sheet.name.clone()]);
        }
        let names = all.map(|sheet| excerpt(&sheet.name));
        Err(Error::unknown(&text!("sheet", "Das Blatt"), wanted, names))
    }

    fn grid(&mut self, name: &str) -> Result<Grid> {
        let mut formats = self.formats.remove(name).unwrap_or_default();
        match &mut self.sheets {
            Sheets::Xlsx(workbook) => return xlsx_grid(workbook, name),
            Sheets::Xls(workbook) => {
                formats.merged = workbook.merge_cells_by_sheet_name(name).map_err(damaged)?;
            }
            _ => {}
        }
        let range = self.sheets.worksheet_range(name).map_err(damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        let mut grid = Grid::default();
        for (row, column, value) in range.used_cells() {
            let row = u32::try_from(row).map_err(damaged)?;
            let column = u32::try_from(column).map_err(damaged)?;
            let position = (top + row, left + column);
            grid.set(position, text_of(value, formats.percentages.contains(&position)))?;
        }
        for merged in formats.merged {
            grid.fill_down(merged)?;
        }
        Ok(grid)
    }
}

/// Reads a sheet cell by cell, because only this way gives a cell's format with its value.
fn xlsx_grid(workbook: &mut Xlsx<Bytes>, name: &str) -> Result<Grid> {
    let mut grid = Grid::default();
    let mut has_blanks = false;
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let percentages: Vec<bool> = cells.styles().iter().map(is_percentage).collect();
    while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
        has_blanks |= *cell.get_value() == DataRef::Empty;
        let value = Data::from(cell.get_value().clone());
        grid.set(cell.get_position(), text_of(&value, percentages.get(style) == Some(&true)))?;
    }
    drop(cells);
    if has_blanks {
        // Some programs save a formula without its result. It must not pass for an empty cell.
        let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        while let Some(cell) = cells.next_cell_with_formula().map_err(damaged)? {
            if let (DataRef::Empty, Some(formula)) = (&cell.value, &cell.formula) {
                grid.set(cell.pos, format!("={formula}"))?;
            }
        }
    }
    for merged in workbook.merge_cells_by_sheet_name(name).map_err(damaged)? {
        grid.fill_down(merged)?;
    }
    Ok(grid)
}

/// A percent sign in quotation marks or after a backslash is only shown, and scales nothing.
fn is_percentage(style: &Style) -> bool {
    let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
    code.replace("\\%", "").split('"').step_by(2).any(|unquoted| unquoted.contains('%'))
}

/// Counts what really comes out, since the sizes that an archive states may be wrong.
fn check_unpacked_size(archive: &mut ZipArchive<Bytes>) -> Result<()> {
    let mut total = 0;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(damaged)?;
        check_size(0, entry.size())?;
        total += io::copy(&mut entry.take(WORKBOOK_BYTES + 1), &mut io::sink()).map_err(damaged)?;
        check_size(0, total)?;
    }
    Ok(())
}

fn damaged(error: impl Display) -> Error {
    let cause = excerpt(&error.to_string());
    Error::invalid(text!(
        "The workbook cannot be read ({cause}). Save it as .xlsx, .ods or CSV, without a password.",
        "Die Arbeitsmappe lässt sich nicht lesen ({cause}). Speichern Sie sie als .xlsx, .ods oder CSV, ohne Kennwort."
    ))
}

fn several_sheets(names: &[String]) -> Error {
    let names: Vec<String> = names.iter().take(24).map(|name| excerpt(name)).collect();
    Error::invalid(text!(
        "More than one sheet holds a table. Choose one with --sheet: {}.",
        "Mehr als ein Blatt enthält eine Tabelle. Wählen Sie eines mit --sheet: {}.",
        names.join(", ")
    ))
}
