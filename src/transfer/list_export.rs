//! A whole list as CSV, with fields of the rows' records.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value};

use super::export::{CsvExport, TIMER_COLUMNS};
use crate::model::{Fields, Filter, Order, UNNAMED, ViewedList};
use crate::service::Service;
use crate::{Error, Result, text};

const RUN_COLUMNS: &[&str] = &["id", "name", "state", "record", "started", "ended"];
const CLOCK_COLUMNS: &[&str] = &[
    "id", "sla", "record", "state", "breached", "started", "due", "ended", "target", "used",
    "paused",
];
const MOST_FIELDS: usize = 2000;

pub struct ListExport<'a> {
    pub service: &'a Service,
    pub filter: &'a Filter,
    pub delimiter: u8,
}

impl ListExport<'_> {
    /// Writes the rows with the fields at `paths`, or else with all of theirs. A field's heading has
    /// a dot in front. Returns the number of rows.
    pub fn rows(
        &self,
        list: ViewedList,
        order: &Order,
        paths: Option<&[String]>,
        out: impl Write,
    ) -> Result<u64> {
        let mut all = BTreeSet::new();
        if paths.is_none() {
            self.each_row(list, order, |_, fields| add_paths(&mut all, fields))?;
        }
        let all: Vec<_> = all.into_iter().collect();
        let paths = paths.unwrap_or(&all);
        check_width(paths.len())?;
        let own = match list {
            ViewedList::Timers => TIMER_COLUMNS,
            ViewedList::Workflows => RUN_COLUMNS,
            ViewedList::Slas => CLOCK_COLUMNS,
        };
        let headings: Vec<_> = paths.iter().map(|path| format!(".{path}")).collect();
        let columns: Vec<_> = own.iter().copied().chain(headings.iter().map(|it| &**it)).collect();
        let mut csv = CsvExport::new(out, &columns, self.delimiter).map_err(cannot_write)?;
        let mut count = 0;
        let mut written = Ok(());
        self.each_row(list, order, |row, fields| {
            let mut row = row();
            for (heading, path) in headings.iter().zip(paths) {
                row.insert(heading.clone(), fields.get(path).cloned().unwrap_or_default());
            }
            count += 1;
            written = csv.write(&row);
            written.is_ok()
        })?;
        written.and_then(|()| csv.finish()).map_err(cannot_write)?;
        Ok(count)
    }

    /// Visits each row's record fields, with a way to get its own columns.
    fn each_row(
        &self,
        list: ViewedList,
        order: &Order,
        mut visit: impl FnMut(&dyn Fn() -> Map<String, Value>, &Fields) -> bool,
    ) -> Result<()> {
        let Self { service, filter, .. } = self;
        let now = service.now();
        match list {
            ViewedList::Timers => service
                .each_listed_timer(filter, order, |it| visit(&|| object(&it.item), &it.fields)),
            ViewedList::Workflows => service
                .each_listed_run(filter, order, |it| visit(&|| object(&it.item.run), &it.fields)),
            ViewedList::Slas => service.each_listed_clock(filter, order, |it| {
                visit(&|| object(&it.item.json(now)), &it.fields)
            }),
        }
    }

    /// Writes the records that users named, with all their fields.
    pub fn records(&self, out: impl Write) -> Result<u64> {
        let mut paths = BTreeSet::new();
        self.service.each_record(self.filter, |record| {
            Ok(record.key.starts_with(UNNAMED) || add_paths(&mut paths, &record.fields))
        })?;
        check_width(paths.len())?;
        let mut key_heading = "key".to_owned();
        while paths.contains(&key_heading) {
            key_heading.insert_str(0, "record ");
        }
        let columns: Vec<_> = [&key_heading].into_iter().chain(&paths).map(|it| &**it).collect();
        let mut csv = CsvExport::new(out, &columns, self.delimiter).map_err(cannot_write)?;
        let mut count = 0;
        self.service.each_record(self.filter, |record| {
            if record.key.starts_with(UNNAMED) {
                return Ok(true);
            }
            let leaves = record.fields.leaves().into_iter();
            let mut row: Map<_, _> = leaves.map(|(path, value)| (path, value.clone())).collect();
            row.insert(key_heading.clone(), record.key.clone().into());
            count += 1;
            csv.write(&row).map_err(cannot_write)?;
            Ok(true)
        })?;
        csv.finish().map_err(cannot_write)?;
        Ok(count)
    }
}

/// Returns false once there are too many.
fn add_paths(paths: &mut BTreeSet<String>, fields: &Fields) -> bool {
    paths.extend(fields.leaves().into_iter().map(|(path, _)| path));
    paths.len() <= MOST_FIELDS
}

fn check_width(fields: usize) -> Result<()> {
    if fields <= MOST_FIELDS {
        return Ok(());
    }
    Err(Error::too_large(text!(
        "These rows have more than {MOST_FIELDS} different fields. Narrow the filter, or pick columns.",
        "Diese Zeilen haben mehr als {MOST_FIELDS} verschiedene Felder. Engen Sie den Filter ein, oder wählen Sie Spalten."
    )))
}

fn object(item: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(item) {
        Ok(Value::Object(object)) => object,
        _ => Map::new(),
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is the argument of map_err")]
fn cannot_write(cause: io::Error) -> Error {
    Error::invalid(text!("The export failed: {cause}.", "Der Export ist fehlgeschlagen: {cause}."))
}
