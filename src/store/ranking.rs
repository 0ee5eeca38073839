//! Picks one page of a list from rows that come in any order.

use std::cmp::Ordering;

use crate::model::{Cursor, Order, Page};

/// A page's worth of a list, in the direction in which it is read.
#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub order: &'a Order,
    /// It differs from the order's for a page that is read backwards.
    pub descending: bool,
    /// The rows come after this one.
    pub bound: Option<&'a Cursor>,
    pub limit: usize,
}

impl<'a> Walk<'a> {
    pub fn new(order: &'a Order, page: &'a Page<Cursor>, limit: usize) -> Self {
        let descending = order.descending != page.is_backwards();
        Self { order, descending, bound: page.bound(), limit }
    }

    pub fn compare(&self, one: &Cursor, other: &Cursor) -> Ordering {
        // The C library is slow to compare two empty texts, which most orders have.
        let rising = if one.text.is_empty() && other.text.is_empty() {
            (one.major, one.minor, one.id).cmp(&(other.major, other.minor, other.id))
        } else {
            one.cmp(other)
        };
        if self.descending { rising.reverse() } else { rising }
    }
}

/// Gives the SQL operator for "comes after", and the keyword for the order.
pub fn direction(descending: bool) -> (&'static str, &'static str) {
    if descending { ("<", "DESC") } else { (">", "ASC") }
}

/// Keeps the first rows of a walk. Each offer takes constant time on average, in whatever order
/// they come, and memory grows with the page.
pub struct Ranking<'a> {
    walk: Walk<'a>,
    kept: Vec<Cursor>,
    /// The page is known to end before this row.
    cutoff: Option<Cursor>,
}

impl<'a> Ranking<'a> {
    pub fn new(walk: Walk<'a>) -> Self {
        Self { walk, kept: Vec::new(), cutoff: None }
    }

    pub fn walk(&self) -> Walk<'a> {
        self.walk
    }

    /// Tells whether the row can be in the page, as far as is known.
    pub fn wants(&self, cursor: &Cursor) -> bool {
        let walk = self.walk;
        !self.ends_before(cursor)
            && walk.bound.is_none_or(|bound| walk.compare(cursor, bound).is_gt())
    }

    pub fn ends_before(&self, cursor: &Cursor) -> bool {
        self.cutoff.as_ref().is_some_and(|cutoff| self.walk.compare(cursor, cutoff).is_ge())
    }

    /// Tells whether the page is known to end before every row that sorts by this text.
    pub fn ends_before_text(&self, text: &str) -> bool {
        let Some(cutoff) = &self.cutoff else { return false };
        if self.walk.descending { *text < *cutoff.text } else { *text > *cutoff.text }
    }

    pub fn offer(&mut self, cursor: Cursor) {
        if !self.wants(&cursor) {
            return;
        }
        let walk = self.walk;
        self.kept.push(cursor);
        if self.kept.len() > walk.limit.saturating_mul(2) {
            self.kept.select_nth_unstable_by(walk.limit, |a, b| walk.compare(a, b));
            self.kept.truncate(walk.limit + 1);
            self.cutoff = self.kept.pop();
        }
    }

    pub fn into_cursors(mut self) -> Vec<Cursor> {
        self.kept.sort_unstable_by(|a, b| self.walk.compare(a, b));
        self.kept.truncate(self.walk.limit);
        self.kept
    }

    pub fn into_ids(self) -> Vec<i64> {
        self.into_cursors().iter().map(|cursor| cursor.id).collect()
    }
}
