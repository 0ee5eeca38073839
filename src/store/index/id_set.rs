//! A set of ids with a bit for each, which SQL can test too.

use std::rc::Rc;

use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;

use super::part::Rows;
use crate::Result;
use crate::store::condition::Where;

#[derive(Clone, Debug, Default)]
pub struct IdSet(Vec<u8>);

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
        Self(vec![0; usize::try_from(last / 8).unwrap_or(0) + size_of::<Rows>()])
    }

    pub fn contains(&self, id: i64) -> bool {
        has_bit(&self.0, id)
    }

    pub fn set(&mut self, id: i64, is_in: bool) {
        if let Some(byte) = usize::try_from(id >> 3).ok().and_then(|at| self.0.get_mut(at)) {
            *byte = *byte & !(1 << (id & 7)) | u8::from(is_in) << (id & 7);
        }
    }

    /// Adds rows of the block that begins with the id `first`.
    pub(super) fn add_block(&mut self, first: i64, rows: &Rows) {
        let skipped = usize::try_from(first / 8).unwrap_or(usize::MAX);
        for (byte, more) in self.0.iter_mut().skip(skipped).zip(rows) {
            *byte |= more;
        }
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|byte| byte.count_ones() as usize).sum()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = i64> {
        let words = self.0.chunks(64).enumerate().filter(|(_, bytes)| **bytes != [0; 64]);
        let nearby = words
            .flat_map(|(at, _)| at.cast_signed() as i64 * 512..(at.cast_signed() as i64 + 1) * 512);
        nearby.filter(|id| self.contains(*id))
    }
}

impl Where {
    /// Leaves only the rows in the set. Up to `most_listed` of them are looked up one by one. With
    /// more, SQLite searches as it would have, and tests each id.
    pub fn within(&mut self, set: IdSet, most_listed: usize) {
        if set.count() <= most_listed {
            return self.among(set.ids());
        }
        let bits = self.bind(Rc::<[u8]>::from(set.0));
        self.and_first(format!("has_bit({bits}, id)"));
    }
}
