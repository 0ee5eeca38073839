//! A set of ids with a bit for each, which SQL can test too.

use std::rc::Rc;

use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;

use super::part::{NO_ROWS, Rows};
use crate::Result;
use crate::store::condition::Where;

#[derive(Clone, Debug, Default)]
pub struct IdSet {
    bits: Vec<u8>,
    count: usize,
}

fn has_bit(bits: &[u8], id: i64) -> bool {
    let byte = usize::try_from(id >> 3).ok().and_then(|at| bits.get(at));
    byte.is_some_and(|byte| byte & 1 << (id & 7) != 0)
}

pub fn add_sql_function(db: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    Ok(db.create_scalar_function("has_bit", 2, flags, |call| {
        Ok(has_bit(call.get_raw(0).as_blob().unwrap_or_default(), call.get(1)?))
    })?)
}

impl IdSet {
    /// Makes an empty set with room for the ids up to `last`. Others are never in it.
    pub fn up_to(last: i64) -> Self {
        Self { bits: vec![0; usize::try_from(last / 8).unwrap_or(0) + size_of::<Rows>()], count: 0 }
    }

    pub fn contains(&self, id: i64) -> bool {
        has_bit(&self.bits, id)
    }

    pub fn set(&mut self, id: i64, is_in: bool) {
        if self.contains(id) != is_in
            && let Some(byte) = usize::try_from(id >> 3).ok().and_then(|at| self.bits.get_mut(at))
        {
            *byte ^= 1 << (id & 7);
            self.count = if is_in { self.count + 1 } else { self.count - 1 };
        }
    }

    /// Adds rows of the block that begins with the id `first`.
    pub(super) fn add_block(&mut self, first: i64, rows: &Rows) {
        if *rows == NO_ROWS {
            return;
        }
        let skipped = usize::try_from(first / 8).unwrap_or(usize::MAX);
        for (byte, more) in self.bits.iter_mut().skip(skipped).zip(rows) {
            self.count += (more & !*byte).count_ones() as usize;
            *byte |= more;
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    fn ids(&self) -> Vec<i64> {
        let mut ids = Vec::with_capacity(self.count);
        for (at, bytes) in (0..).zip(self.bits.as_chunks().0) {
            let mut word = u64::from_le_bytes(*bytes);
            while word != 0 {
                ids.push(at * 64 + i64::from(word.trailing_zeros()));
                word &= word - 1;
            }
            if ids.len() == self.count {
                break;
            }
        }
        ids
    }
}

impl Where {
    /// Leaves only the rows in the set. Up to `most_listed` of them are looked up one by one. With
    /// more, SQLite searches as it would have, and tests each id.
    pub fn within(&mut self, set: IdSet, most_listed: usize) {
        if set.count() <= most_listed {
            return self.among(set.ids());
        }
        let bits = self.bind(Rc::<[u8]>::from(set.bits));
        self.and_first(format!("has_bit({bits}, id)"));
    }
}
