//! What the lists of timers, runs and clocks have in common: pages, groups and records.

use std::collections::HashMap;
use std::sync::Arc;

use const_format::formatcp;

use super::View;
use super::codes::{FINISHED, RUNNING};
use super::columns::sql_count;
use super::fields::Table;
use super::filters::FilterContext;
use super::orders::text_in;
use super::ranking::Walk;
use super::tx::from_json;
use crate::model::{
    ClockId, Cursor, Fields, Filter, Listed, NextRun, Order, Page, RunId, SlaClock, Subject, Timer,
    TimerId, ValueCounts, ValueTally,
};
use crate::{Error, ErrorKind, Result, text};

/// A sample takes this many rows from each of its sources.
const SAMPLE_ROWS: usize = 1000;
/// A sample ends at this size, because one record may have a megabyte.
const SAMPLE_BYTES: usize = 8 << 20;

fn without_fields() -> Error {
    Error::invalid(text!("Events have no record fields.", "Ereignisse haben keine Felder."))
}

fn table_of(subject: Subject) -> Result<Table> {
    match subject {
        Subject::Timers => Ok(Table::Timers),
        Subject::Runs => Ok(Table::Runs),
        Subject::Clocks => Ok(Table::Clocks),
        Subject::Events => Err(without_fields()),
    }
}

/// Reads each record once, however many rows of a page share it.
struct SharedFields<'a> {
    view: View<'a>,
    known: HashMap<String, Arc<Fields>>,
}

impl<'a> SharedFields<'a> {
    fn new(view: View<'a>) -> Self {
        Self { view, known: HashMap::new() }
    }

    fn of(&mut self, key: Option<&str>) -> Result<Arc<Fields>> {
        let Some(key) = key else { return Ok(Arc::default()) };
        if let Some(fields) = self.known.get(key) {
            return Ok(fields.clone());
        }
        let fields = Arc::new(self.view.readable_fields(key)?);
        self.known.insert(key.to_owned(), fields.clone());
        Ok(fields)
    }
}

impl View<'_> {
    /// Gives the fields of a record, or none if it is missing or damaged. One damaged record must
    /// not end a list.
    pub fn readable_fields(&self, key: &str) -> Result<Fields> {
        match self.record(key) {
            Ok(record) => Ok(record.map(|record| record.fields).unwrap_or_default()),
            Err(error) if error.kind == ErrorKind::Unavailable => Err(error),
            Err(_) => Ok(Fields::default()),
        }
    }

    /// Gives the ids of one page of the rows that match, in the list's order.
    pub fn page_ids(
        &self,
        subject: Subject,
        filter: &Filter,
        context: &FilterContext,
        order: &Order,
        page: &Page<Cursor>,
        limit: usize,
    ) -> Result<Vec<i64>> {
        order.key.check(subject)?;
        let walk = Walk::new(order, page, limit);
        let table = table_of(subject)?;
        let mut ids =
            if limit == 0 { Vec::new() } else { self.sorted_ids(table, filter, context, walk)? };
        if page.is_backwards() {
            ids.reverse();
        }
        Ok(ids)
    }

    /// Gives those of `ids` that match, in the order of `ids`.
    pub fn still_matching(
        &self,
        subject: Subject,
        filter: &Filter,
        context: &FilterContext,
        ids: &[i64],
    ) -> Result<Vec<i64>> {
        let table = table_of(subject)?;
        let condition = self.selection(table, filter, context, Some(ids))?;
        let sql = format!("SELECT id FROM {} WHERE {condition} ORDER BY id", table.name());
        let matching: Vec<i64> = self.column(&sql, condition.params())?;
        Ok(ids.iter().copied().filter(|id| matching.binary_search(id).is_ok()).collect())
    }

    pub fn listed_timers(&self, ids: &[TimerId], order: &Order) -> Result<Vec<Listed<Timer>>> {
        let mut records = SharedFields::new(*self);
        let mut rows = Vec::with_capacity(ids.len());
        for timer in self.timers_by_id(ids)? {
            let fields = records.of(timer.record.as_deref())?;
            rows.push(Listed { cursor: order.timer_cursor(&timer, &fields), item: timer, fields });
        }
        Ok(rows)
    }

    pub fn listed_runs(
        &self,
        ids: &[RunId],
        context: &FilterContext,
        order: &Order,
    ) -> Result<Vec<Listed<NextRun>>> {
        let mut records = SharedFields::new(*self);
        let moves = self.next_moves(ids, context)?;
        let mut rows = Vec::with_capacity(ids.len());
        for id in ids {
            let Some(&next) = moves.get(id) else { continue };
            let run = self.run(*id)?;
            let fields = records.of(Some(&run.record))?;
            let cursor = order.run_cursor(&run, next, &fields);
            rows.push(Listed { item: NextRun { run, next }, cursor, fields });
        }
        Ok(rows)
    }

    pub fn listed_clocks(&self, ids: &[ClockId], order: &Order) -> Result<Vec<Listed<SlaClock>>> {
        let mut records = SharedFields::new(*self);
        let mut rows = Vec::with_capacity(ids.len());
        for clock in self.clocks_by_id(ids)? {
            let fields = match &clock.fields_at_end {
                Some(fields) => Arc::new(fields.clone()),
                None => records.of(Some(&clock.record))?,
            };
            rows.push(Listed { cursor: order.clock_cursor(&clock, &fields), item: clock, fields });
        }
        Ok(rows)
    }

    /// Counts the rows that match by their value of a field, and gives the `limit` largest groups.
    pub fn group_by_field(
        &self,
        subject: Subject,
        filter: &Filter,
        context: &FilterContext,
        path: &str,
        limit: usize,
    ) -> Result<ValueCounts> {
        let table = table_of(subject)?;
        let mut condition = self.selection(table, filter, context, None)?;
        let value = table.on_fields(&condition.field_text(path));
        let sql = format!("SELECT {value} FROM {} WHERE {condition}", table.name());
        let mut tally = ValueTally::default();
        self.each(&sql, condition.params(), |row| {
            tally.add(text_in(row, 0)?, 1);
            Ok(true)
        })?;
        Ok(tally.into_groups(limit))
    }

    /// Lists the keys of the records of the rows that match, each once and in rising order. With
    /// `among`, it tests only those rows.
    pub fn record_keys(
        &self,
        subject: Subject,
        filter: &Filter,
        context: &FilterContext,
        among: Option<&[i64]>,
    ) -> Result<Vec<String>> {
        let table = table_of(subject)?;
        let condition = self.selection(table, filter, context, among)?;
        let sql = format!(
            "SELECT DISTINCT +record FROM {} WHERE {condition} AND +record IS NOT NULL ORDER BY 1",
            table.name()
        );
        self.column(&sql, condition.params())
    }

    /// Visits the fields of a bounded number of records: those of live rows and of the newest.
    pub fn each_sampled_record(
        &self,
        subject: Subject,
        mut visit: impl FnMut(&Fields),
    ) -> Result<()> {
        let sources: &[&str] = match subject {
            Subject::Timers => &[
                formatcp!("timers WHERE state < {FINISHED}"),
                "timers ORDER BY id DESC",
                // This finds the few timers that have a record among many that have none.
                "timers WHERE record IS NOT NULL ORDER BY record DESC",
            ],
            Subject::Runs => &[formatcp!("runs WHERE state = {RUNNING}"), "runs ORDER BY id DESC"],
            Subject::Clocks => &["clocks ORDER BY rank, position", "clocks ORDER BY id DESC"],
            Subject::Events => return Err(without_fields()),
        };
        let keys = sources
            .iter()
            .map(|rows| format!("SELECT * FROM (SELECT record FROM {rows} LIMIT ?1)"));
        let keys = keys.collect::<Vec<_>>().join(" UNION ALL ");
        let mut bytes = 0;
        let sql = format!("SELECT fields FROM records WHERE key IN ({keys})");
        self.each(&sql, [sql_count(SAMPLE_ROWS)], |row| {
            visit(&from_json(row, 0).unwrap_or_default());
            bytes += text_in(row, 0)?.len();
            Ok(bytes < SAMPLE_BYTES)
        })?;
        Ok(())
    }
}
