//! Sorts a long history by due time, start, work left or progress, without reading most of it.
//!
//! An ended timer keeps its place in these orders. So each block notes the lowest and the highest
//! place of its ended timers, and only the blocks that can reach into the page are read.

use std::collections::HashSet;

use rusqlite::params;

use super::changes::Coverage;
use super::look_up::{Found, Search};
use super::part::{self, BLOCK, Part};
use crate::Result;
use crate::calendar::tzdb_version;
use crate::model::{Cursor, Fields, Filter, Order, OrderKey, Page};
use crate::store::condition::Where;
use crate::store::fields::Table;
use crate::store::filters::FilterContext;
use crate::store::places::Places;
use crate::store::ranking::Walk;
use crate::store::tx::array;
use crate::store::{Tx, View};

/// An order is stored as its index in this list.
const ORDERS: [OrderKey; 4] =
    [OrderKey::Due, OrderKey::Started, OrderKey::Left, OrderKey::Progress];
/// A block with this many live timers is read whole, which is faster than looking each one up.
const MANY_LIVE: usize = 1000;
/// This many blocks are read at first, and then a quarter more each time.
const FIRST_BATCH: usize = 8;

/// The lowest and the highest place of a block's ended timers in one order.
pub struct Range {
    order: i64,
    low: Cursor,
    high: Cursor,
}

fn number_of(key: &OrderKey) -> Option<i64> {
    (0..).zip(&ORDERS).find(|(_, order)| *order == key).map(|(number, _)| number)
}

impl View<'_> {
    pub(super) fn read_ranges(&self, block: i64) -> Result<Vec<Range>> {
        let mut condition = Where::of(Some(format!("NOT ({})", Table::Timers.is_live())));
        let source = in_blocks(&mut condition, &[block]);
        let (mut places, mut ranges) = (Places::new(*self), Vec::new());
        for (order, key) in (0..).zip(ORDERS) {
            let all = places.of(
                &source,
                &condition,
                Walk::new(&Order::by(key), &Page::First, usize::MAX),
            )?;
            let ends = all.first().cloned().zip(all.last().cloned());
            ranges.extend(ends.map(|(low, high)| Range { order, low, high }));
        }
        Ok(ranges)
    }

    /// Gives the ids of a walk over the timers that match. `found` is what the index knows of `filter`.
    pub(in crate::store) fn timers_by_ranges(
        &self,
        filter: &Filter,
        found: Option<&Found>,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Option<Vec<i64>>> {
        let Some(coverage) = self.coverage(Table::Timers)? else { return Ok(None) };
        let matching = || -> Result<Where> {
            let mut condition =
                self.timer_condition(found.map_or(filter, |it| &it.rest), context)?;
            if let Some(found) = found {
                condition.within(found.ids.clone(), 0);
            }
            Ok(condition)
        };
        let mut places = Places::new(*self);
        let (mut blocks, rows) = self.outside_ranges(coverage)?;
        let mut condition = matching()?;
        condition.among(rows);
        let mut page = places.of("timers", &condition, walk)?;
        let mut waiting = self.blocks_by_first_place(walk)?;
        waiting.retain(|(_, block)| blocks.binary_search(block).is_err());
        let mut batch = FIRST_BATCH;
        loop {
            let mut condition = matching()?;
            page.extend(places.of(&in_blocks(&mut condition, &blocks), &condition, walk)?);
            page.sort_unstable_by(|one, other| walk.compare(one, other));
            // A timer may have been read both by itself and with its block.
            page.dedup();
            page.truncate(walk.limit);
            let useful = count_reaching(&waiting, page.get(walk.limit - 1), walk);
            if useful == 0 {
                return Ok(Some(page.iter().map(|place| place.id).collect()));
            }
            blocks = waiting.drain(..useful.min(batch)).map(|(_, block)| block).collect();
            batch += batch / 4;
        }
    }

    /// Gives the ids of a walk by due time over the ended timers that `search` finds. History is
    /// mostly in that order, so its first blocks are searched first.
    pub(in crate::store) fn ended_by_due(
        &self,
        mut search: Search,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<i64>> {
        let blocks = self.blocks_by_first_place(walk)?;
        let ended = |block| Part { table: Table::Timers, is_ended: true, block };
        let (mut useful, mut enough) = (blocks.len(), walk.limit.saturating_mul(2));
        for (_, block) in &blocks {
            search.read(ended(*block))?;
            if search.count() < enough {
                continue;
            }
            // The page ends no later than one that is made of these alone.
            if let Some(last) =
                self.found_by_due(search.found(), context, walk)?.get(walk.limit - 1)
            {
                let last = walk.order.timer_cursor(&self.timer(*last)?.timer, &Fields::default());
                useful = count_reaching(&blocks, Some(&last), walk);
                break;
            }
            enough = search.count() * 4;
        }
        let useful: HashSet<_> = blocks[..useful].iter().map(|(_, block)| *block).collect();
        search.pass_over(|part| part.is_ended && !useful.contains(&part.block));
        self.found_by_due(search.finish()?, context, walk)
    }

    /// Gives the first id of each block whose ranges were found with other zone rules.
    pub(super) fn blocks_of_other_zone_rules(&self) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT block * ? FROM search_ranges WHERE tzdb != ?";
        self.column(sql, params![BLOCK, tzdb_version()])
    }

    /// Lists the timers that no range speaks for: whole blocks in rising order, and single ids.
    fn outside_ranges(&self, coverage: Coverage) -> Result<(Vec<i64>, Vec<i64>)> {
        let (mut blocks, mut rows) = (Vec::new(), coverage.changed);
        rows.extend(coverage.until + 1..=coverage.last_row);
        for stored in self.parts(Table::Timers, true)? {
            let live = || part::offsets(&stored.members).chain(part::offsets(&stored.left_out));
            if live().nth(MANY_LIVE).is_some() {
                blocks.push(stored.part.block);
            } else {
                rows.extend(live().map(|offset| stored.part.first_row() + i64::from(offset)));
            }
        }
        Ok((blocks, rows))
    }

    /// Lists the blocks that have ended timers after the walk's bound, each with its first place.
    fn blocks_by_first_place(&self, walk: Walk) -> Result<Vec<(Cursor, i64)>> {
        let sql = "SELECT block, low, low_minor, low_row, high, high_minor, high_row, tzdb != ?2
                   FROM search_ranges WHERE sort = ?1";
        let mut blocks = Vec::new();
        self.each(sql, params![number_of(&walk.order.key), tzdb_version()], |row| {
            let place = |at: usize| -> Result<_> {
                Ok(Cursor::at(row.get(at)?, row.get(at + 1)?, row.get(at + 2)?))
            };
            let (block, mut low, mut high) = (row.get(0)?, place(1)?, place(4)?);
            // Other zone rules may have given other working time.
            if row.get(7)? && matches!(walk.order.key, OrderKey::Left | OrderKey::Progress) {
                (low, high) = (Cursor::at(i64::MIN, 0, 0), Cursor::at(i64::MAX, 0, i64::MAX));
            }
            let (first, last) = if walk.descending { (high, low) } else { (low, high) };
            if walk.bound.is_none_or(|bound| walk.compare(&last, bound).is_gt()) {
                blocks.push((first, block));
            }
            Ok(true)
        })?;
        blocks.sort_unstable_by(|one, other| walk.compare(&one.0, &other.0));
        Ok(blocks)
    }
}

/// Counts the blocks that can have a timer before `last`, with which a full page ends.
fn count_reaching(blocks: &[(Cursor, i64)], last: Option<&Cursor>, walk: Walk) -> usize {
    blocks.partition_point(|(first, _)| last.is_none_or(|last| walk.compare(first, last).is_lt()))
}

/// Gives the source of a query that reads the timers of these blocks.
fn in_blocks(condition: &mut Where, blocks: &[i64]) -> String {
    let first_rows = condition.bind(array(blocks.iter().map(|block| block * BLOCK)));
    format!(
        "rarray({first_rows}) AS block
         CROSS JOIN timers NOT INDEXED ON id >= block.value AND id < block.value + {BLOCK}"
    )
}

impl Tx<'_> {
    /// Stores the ranges of a block in place of what they were.
    pub(super) fn save_ranges(&mut self, block: i64, ranges: &[Range]) -> Result<()> {
        for order in ORDERS.iter().map(number_of) {
            let sql = "DELETE FROM search_ranges WHERE sort = ? AND block = ?";
            self.execute(sql, params![order, block])?;
        }
        for Range { order, low, high } in ranges {
            let sql = "INSERT INTO search_ranges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
            self.execute(
                sql,
                params![
                    order,
                    block,
                    low.major,
                    low.minor,
                    low.id,
                    high.major,
                    high.minor,
                    high.id,
                    tzdb_version()
                ],
            )?;
        }
        Ok(())
    }
}
