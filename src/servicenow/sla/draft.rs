//! An SLA while it is being converted.

use toml_edit::Value;

use crate::servicenow::report::{FindingKind, Notes};
use crate::servicenow::writer::Toml;
use crate::text::Text;

#[derive(Default)]
pub struct Draft {
    /// Its keys, without the header.
    pub keys: Toml,
    pub notes: Notes,
    /// Why it would give wrong figures as it stands. With any of these it is commented out.
    pub obstacles: Notes,
}

impl Draft {
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.keys.entry(key, value);
    }

    pub fn note(&mut self, kind: FindingKind, message: Text) {
        self.notes.add(kind, message);
    }

    /// The export lacks something that the SLA needs.
    pub fn lacks(&mut self, reason: Text) {
        self.obstacles.add(FindingKind::Missing, reason);
    }

    /// The definition uses a rule that does not exist here.
    pub fn cannot_follow(&mut self, reason: Text) {
        self.obstacles.add(FindingKind::LeftOut, reason);
    }
}

/// A value that a person must replace. It does not load, so it cannot be overlooked.
pub fn gap(what: &str) -> String {
    format!("<{what}>")
}
