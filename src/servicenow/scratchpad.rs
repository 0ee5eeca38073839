//! The scratchpad values that a run lacks, because an operator stands in for what set them.

use std::collections::BTreeSet;

use crate::script::ScratchpadUse;
use crate::text;
use crate::text::{Text, excerpt};

/// The key of the events that a script has queued. The steps after it take them out again.
pub const UNSENT: &str = "unsent events";

#[derive(Default)]
pub struct Scratchpad {
    set_by_scripts: BTreeSet<String>,
    /// The keys that a script would have set, had its step not become manual.
    lost: BTreeSet<String>,
    has_manual_steps: bool,
}

impl Scratchpad {
    pub fn add_script(&mut self, code: &str) {
        self.set_by_scripts.extend(ScratchpadUse::of(code).writes);
    }

    /// Notes a manual step. `codes` are the scripts that it stands in for.
    pub fn add_manual_step<'a>(&mut self, codes: impl IntoIterator<Item = &'a str>) {
        self.has_manual_steps = true;
        for code in codes {
            self.lost.extend(ScratchpadUse::of(code).writes);
        }
    }

    /// Refuses a script that would fail, or decide wrongly, for lack of a value.
    pub fn check(&self, code: &str) -> Result<(), Text> {
        let ScratchpadUse { mut reads, reads_any, .. } = ScratchpadUse::of(code);
        reads.remove(UNSENT);
        // Subflows and other activities set values without naming them in a script.
        let is_lost = |key: &&String| {
            self.lost.contains(*key)
                || (self.has_manual_steps && !self.set_by_scripts.contains(*key))
        };
        let unnamed = if reads_any { self.lost.first() } else { None };
        match reads.iter().find(is_lost).or(unnamed) {
            Some(key) => Err(text!(
                "Its script needs workflow.scratchpad.{}, which comes from a step that is now manual.",
                "Sein Skript braucht workflow.scratchpad.{}, das aus einem nun manuellen Schritt stammt.",
                excerpt(key)
            )),
            None => Ok(()),
        }
    }
}
