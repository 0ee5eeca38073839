//! What the sections of a config's plan have in common.

use std::collections::BTreeMap;

use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::text::Language;
use crate::{tr, words};

/// The rows of each kind that a section shows.
pub const PLAN_ROWS: usize = 5;

#[derive(Clone, Copy, Debug)]
pub struct Reader {
    pub language: Language,
    pub zone: Zone,
}

impl Reader {
    /// Words the move of a due time.
    pub(super) fn change(self, old: Option<Timestamp>, new: Option<Timestamp>) -> String {
        let [old, new] = [old, new].map(|due| {
            due.map_or("-".to_owned(), |due| words::instant(due, self.zone, self.language))
        });
        format!("{old} → {new}")
    }
}

#[derive(Debug, Default)]
pub struct PlanSection {
    pub title: String,
    pub rows: Vec<[String; 3]>,
    /// Sentences below the rows.
    pub notes: Vec<String>,
}

impl PlanSection {
    pub(super) fn titled(title: String) -> Self {
        Self { title, ..Self::default() }
    }

    /// Says how many of `total` have no row.
    pub(super) fn note_rest(&mut self, total: u64, language: Language) {
        let rest = total.saturating_sub(self.rows.len() as u64);
        if rest > 0 {
            self.notes.push(tr!(language, "… and {rest} more", "… und {rest} weitere"));
        }
    }
}

pub(super) fn first_rows(rows: impl Iterator<Item = [String; 3]>) -> Vec<[String; 3]> {
    rows.take(PLAN_ROWS).collect()
}

/// Such as `chat (3), mail (1)`.
pub(super) fn counts(by_name: &BTreeMap<String, u64>) -> String {
    let each: Vec<_> = by_name.iter().map(|(name, count)| format!("{name} ({count})")).collect();
    each.join(", ")
}
