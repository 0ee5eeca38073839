//! Sorts a long history by start, work left or progress, without reading most of it.
//!
//! An ended timer keeps its place in these orders. So each block notes the lowest and the highest
//! place of its ended timers, and only the blocks that can reach into the page are read.

use rusqlite::params;

use super::changes::Coverage;
use super::id_set::IdSet;
use super::look_up::Found;
use super::part::{self, BLOCK};
use crate::Result;
use crate::model::{Cursor, Filter, Order, OrderKey};
use crate::store::condition::Where;
use crate::store::fields::Table;
use crate::store::filters::FilterContext;
use crate::store::places::Places;
use crate::store::ranking::{Ranking, Walk};
use crate::store::tx::array;
use crate::store::{Tx, View};

/// An order is stored as its index in this list.
const ORDERS: [OrderKey; 3] = [OrderKey::Started, OrderKey::Left, OrderKey::Progress];
/// A block with this many live timers is read whole, which is faster than looking each one up.
const MANY_LIVE: usize = 1000;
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
        let mut ranges = Vec::new();
        for (order, key) in (0..).zip(ORDERS) {
            let mut places = Vec::new();
            Places::new(*self, &Order::by(key)).each(&source, &condition, |it| places.push(it))?;
            let place = |cursor: &&Cursor| (cursor.major, cursor.id);
            let ends = places.iter().min_by_key(place).zip(places.iter().max_by_key(place));
            ranges.extend(ends.map(|(low, high)| Range {
                order,
                low: low.clone(),
                high: high.clone(),
            }));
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
        let mut places = Places::new(*self, walk.order);
        // A timer may be read twice, by itself and with its block.
        let mut offered = IdSet::up_to(coverage.last_row);
        let mut read = |source: &str, condition: &Where, ranking: &mut Ranking| {
            places.each(source, condition, |place| {
                if ranking.wants(&place) && !offered.contains(place.id) {
                    offered.set(place.id, true);
                    ranking.offer(place);
                }
            })
        };

        let mut ranking = Ranking::new(walk);
        let (mut blocks, rows) = self.outside_ranges(coverage)?;
        let mut condition = matching()?;
        condition.among(rows);
        read("timers", &condition, &mut ranking)?;
        let mut waiting = self.blocks_by_first_place(walk)?;
        waiting.retain(|(_, block)| blocks.binary_search(block).is_err());
        let mut batch = FIRST_BATCH;
        loop {
            let mut condition = matching()?;
            read(&in_blocks(&mut condition, &blocks), &condition, &mut ranking)?;
            ranking.cut();
            let useful = waiting.partition_point(|(first, _)| !ranking.ends_before(first));
            if useful == 0 {
                return Ok(Some(ranking.into_ids()));
            }
            blocks = waiting.drain(..useful.min(batch)).map(|(_, block)| block).collect();
            batch += batch / 4;
        }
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
        let sql = "SELECT block, low, low_row, high, high_row FROM search_ranges WHERE sort = ?";
        let mut blocks = Vec::new();
        self.each(sql, [number_of(&walk.order.key)], |row| {
            let (block, low, low_row, high, high_row) = row.try_into()?;
            let (low, high) = (Cursor::at(low, 0, low_row), Cursor::at(high, 0, high_row));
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
            let sql = "INSERT INTO search_ranges VALUES (?, ?, ?, ?, ?, ?)";
            self.execute(sql, [*order, block, low.major, low.id, high.major, high.id])?;
        }
        Ok(())
    }
}
