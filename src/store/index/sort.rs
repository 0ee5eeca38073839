//! Sorts rows by their name, their record's key or a field, from the index's columns.

use super::column::{Column, NAME, NESTED, RECORD};
use super::id_set::IdSet;
use super::part::{self, NO_ROWS, StoredPart};
use crate::Result;
use crate::model::{Filter, OrderKey};
use crate::store::View;
use crate::store::condition::Where;
use crate::store::fields::Table;
use crate::store::filters::FilterContext;
use crate::store::ranking::{Ranking, Walk};
use crate::store::search::is_only_for_live;

/// The rows of one walk, as they are found in one part after another.
struct Sorting<'a> {
    walk: Walk<'a>,
    ranking: Ranking<'a>,
    /// The rows that match, and that the index knows as they are.
    known: IdSet,
    /// The rows that match, and whose values SQL has to read.
    unknown: Vec<i64>,
}

impl Sorting<'_> {
    fn leave_to_sql(&mut self, id: i64) {
        if self.known.contains(id) {
            self.known.set(id, false);
            self.unknown.push(id);
        }
    }

    /// Offers rows that have one value, and tells whether any later value can still be in the page.
    fn offer(
        &mut self,
        value: &str,
        first: i64,
        rows: impl DoubleEndedIterator<Item = u16>,
    ) -> bool {
        let mut cursor = self.walk.order.text_cursor(value, 0);
        if self.ranking.ends_before_text(&cursor.text) {
            return false;
        }
        let mut ids = rows.map(|offset| first + i64::from(offset));
        while let Some(id) = if self.walk.descending { ids.next_back() } else { ids.next() } {
            cursor.id = id;
            if self.ranking.ends_before(&cursor) {
                break;
            }
            if self.known.contains(id) && self.ranking.wants(&cursor) {
                self.ranking.offer(cursor.clone());
            }
        }
        true
    }

    fn take_column(&mut self, column: Column, first: i64) {
        let text = |value: &str| self.walk.order.text_cursor(value, 0).text;
        let nested = column.partition_point(|value| text(value) < text(NESTED));
        let mut values = match self.walk.bound {
            Some(bound) if self.walk.descending => {
                0..column.partition_point(|it| text(it) <= bound.text)
            }
            Some(bound) => column.partition_point(|it| text(it) < bound.text)..column.count(),
            None => 0..column.count(),
        };
        if nested < column.count() && column.value(nested) == NESTED {
            column.rows_of(nested).for_each(|offset| self.leave_to_sql(first + i64::from(offset)));
        }
        while let Some(index) =
            if self.walk.descending { values.next_back() } else { values.next() }
        {
            if !self.offer(column.value(index), first, column.rows_of(index)) {
                break;
            }
        }
    }
}

impl View<'_> {
    /// Gives the ids of a walk, or None if the index has nothing to say about its order.
    pub(in crate::store) fn sorted_by_index(
        &self,
        table: Table,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Option<Vec<i64>>> {
        let name = match &walk.order.key {
            OrderKey::Name => NAME.to_owned(),
            OrderKey::Record => RECORD.to_owned(),
            OrderKey::Field(path) => format!(".{path}"),
            _ => return Ok(None),
        };
        let Some(coverage) = self.coverage(table)? else { return Ok(None) };
        let mut parts = self.parts(table, is_only_for_live(table, filter))?;
        let mut known = IdSet::up_to(coverage.last_row);
        let left_out = match table {
            _ if self.may_hold_deleted_rows(table)? => None,
            Table::Timers => self.few_left_out(filter)?,
            _ => filter.is_empty().then(Vec::new),
        };
        if let Some(left_out) = left_out {
            for stored in &parts {
                known.add_block(stored.part.first_row(), &stored.members);
                known.add_block(stored.part.first_row(), &stored.left_out);
            }
            (coverage.until + 1..=coverage.last_row).for_each(|id| known.set(id, true));
            // A timer that is live again is still in an ended part.
            coverage.changed.iter().for_each(|id| known.set(*id, true));
            for id in left_out {
                known.set(id, false);
            }
        } else {
            let condition = self.matching(table, filter, context, false)?;
            let sql = format!("SELECT id FROM {} WHERE {condition}", table.name());
            self.each(&sql, condition.params(), |row| {
                known.set(row.get(0)?, true);
                Ok(true)
            })?;
        }
        let mut sorting = Sorting { walk, ranking: Ranking::new(walk), known, unknown: Vec::new() };
        for id in coverage.changed.into_iter().chain(coverage.until + 1..=coverage.last_row) {
            sorting.leave_to_sql(id);
        }
        // Keys and ties mostly rise with the id, so that the page is known early.
        if walk.descending {
            parts.reverse();
        }
        for stored in parts {
            self.sort_part(&stored, &name, &mut sorting)?;
        }
        let mut condition = Where::default();
        condition.among(sorting.unknown);
        self.rank_by_text(table, condition, &mut sorting.ranking)?;
        Ok(Some(sorting.ranking.into_ids()))
    }

    fn sort_part(&self, stored: &StoredPart, name: &str, sorting: &mut Sorting) -> Result<()> {
        let first = stored.part.first_row();
        for offset in part::offsets(&stored.left_out) {
            sorting.leave_to_sql(first + i64::from(offset));
        }
        if !part::offsets(&stored.members).any(|at| sorting.known.contains(first + i64::from(at))) {
            return Ok(());
        }
        let mut with_value = NO_ROWS;
        self.with_column(stored.part, name, |column| {
            sorting.take_column(column, first);
            column.all_rows().for_each(|offset| part::add(&mut with_value, offset));
        })?;
        let mut without = stored.members;
        without
            .iter_mut()
            .zip(with_value)
            .for_each(|(without, with_value)| *without &= !with_value);
        sorting.offer("", first, part::offsets(&without));
        Ok(())
    }
}
