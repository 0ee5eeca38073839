//! Sorts the rows of any list that meet a condition.

use rusqlite::Row;

use super::View;
use super::columns::sql_count;
use super::condition::Where;
use super::fields::Table;
use super::ranking::{Ranking, Walk, direction};
use crate::Result;
use crate::model::{Cursor, OrderKey};

/// Reads text that may be missing or damaged as empty, as the rows themselves do.
pub fn text_in<'a>(row: &'a Row, column: usize) -> Result<&'a str> {
    Ok(row.get_ref(column)?.as_str().unwrap_or_default())
}

impl View<'_> {
    /// Gives the ids of a walk whose key is a stored column or a record field. Each table sorts by
    /// its due times, and by what only the calendar can tell, in a way of its own.
    pub(super) fn sorted_by_column(
        &self,
        table: Table,
        mut condition: Where,
        walk: Walk,
    ) -> Result<Vec<i64>> {
        let by_text = |row: &Row| Ok(Cursor::at_text(text_in(row, 1)?, row.get(0)?));
        let by_number = |row: &Row| Ok(Cursor::at(row.get(1)?, 0, row.get(0)?));
        match &walk.order.key {
            OrderKey::Name if table == Table::Clocks => {
                self.ranked(table, "id, sla", &condition, walk, by_text)
            }
            OrderKey::Name => self.ranked(table, "id, name", &condition, walk, by_text),
            OrderKey::Record => self.ranked(table, "id, record", &condition, walk, by_text),
            OrderKey::State => self.ranked(table, "id, state", &condition, walk, by_number),
            OrderKey::Started => self.ranked(table, "id, started", &condition, walk, by_number),
            OrderKey::Field(path) => {
                let columns = format!("id, {}", condition.field_text(table, path));
                self.ranked(table, &columns, &condition, walk, |row| {
                    Ok(walk.order.field_cursor(text_in(row, 1)?, row.get(0)?))
                })
            }
            OrderKey::Id | OrderKey::Due | OrderKey::Left | OrderKey::Progress => {
                self.sorted_by_id(table, condition, walk)
            }
        }
    }

    fn sorted_by_id(&self, table: Table, mut condition: Where, walk: Walk) -> Result<Vec<i64>> {
        let (beyond, order) = direction(walk.descending);
        if let Some(bound) = walk.bound {
            let bound = condition.bind(bound.id);
            condition.and(format!("id {beyond} {bound}"));
        }
        let (table, limit) = (table.name(), condition.bind(sql_count(walk.limit)));
        let sql =
            format!("SELECT id FROM {table} WHERE {condition} ORDER BY id {order} LIMIT {limit}");
        self.column(&sql, condition.params())
    }

    /// Reads `columns` of every row that meets `condition`, and gives the ids of the walk.
    pub(super) fn ranked(
        &self,
        table: Table,
        columns: &str,
        condition: &Where,
        walk: Walk,
        mut place: impl FnMut(&Row) -> Result<Cursor>,
    ) -> Result<Vec<i64>> {
        let mut ranking = Ranking::new(walk);
        let sql = format!("SELECT {columns} FROM {} WHERE {condition}", table.name());
        self.each(&sql, condition.params(), |row| {
            ranking.offer(place(row)?);
            Ok(true)
        })?;
        Ok(ranking.into_ids())
    }
}
