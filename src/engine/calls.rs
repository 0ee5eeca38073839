//! How a transaction gets the answers of scripts without waiting for any.

use std::collections::HashSet;
use std::sync::Arc;

use crate::model::Catalog;
use crate::script::{Answers, Call, CallId, Evaluation, Request, Scripts};

pub struct ScriptCalls<'a> {
    scripts: &'a Scripts,
    catalog: &'a Arc<Catalog>,
    /// What was run for the task in hand since its last turn.
    given: Answers,
    used: Answers,
    missing: Vec<Request>,
    missing_ids: HashSet<CallId>,
    /// A rehearsal is played again with other ids, which must not make its calls new ones.
    is_rehearsal: bool,
}

impl<'a> ScriptCalls<'a> {
    pub fn new(scripts: &'a Scripts, catalog: &'a Arc<Catalog>) -> Self {
        Self {
            scripts,
            catalog,
            given: Answers::new(),
            used: Answers::new(),
            missing: Vec::new(),
            missing_ids: HashSet::new(),
            is_rehearsal: false,
        }
    }

    pub fn for_rehearsal(scripts: &'a Scripts, catalog: &'a Arc<Catalog>) -> Self {
        Self { is_rehearsal: true, ..Self::new(scripts, catalog) }
    }

    pub fn lacks_answers(&self) -> bool {
        !self.missing.is_empty()
    }

    /// Returns what the script gave. If it has yet to be run, notes it as missing and returns None.
    pub fn answer(&mut self, call: &Call) -> Option<Arc<Evaluation>> {
        let turn = if self.is_rehearsal { call.turn.and(Some((0, 0))) } else { call.turn };
        let call = &Call { turn, ..*call };
        if let Some(known) = self.scripts.recall(call) {
            return Some(known);
        }
        let (id, bytes) = call.identify();
        if let Some(given) = self.given.get(&id) {
            self.used.insert(id, given.clone());
            return Some(given.clone());
        }
        if self.missing_ids.insert(id) {
            self.missing.push(call.to_request((id, bytes), self.catalog));
        }
        None
    }

    /// Keeps each given answer for the task's next turn, even those that this turn did not ask for.
    pub fn keep_all_answers(&mut self) {
        self.used.clone_from(&self.given);
    }

    pub fn begin_task(&mut self, given: Answers) {
        *self = Self {
            given,
            is_rehearsal: self.is_rehearsal,
            ..Self::new(self.scripts, self.catalog)
        };
    }

    /// Returns the scripts that must be run for the task, and the answers to keep for its next turn.
    pub fn end_task(&mut self) -> (Vec<Request>, Answers) {
        let kept = if self.missing.is_empty() { &mut self.given } else { &mut self.used };
        (std::mem::take(&mut self.missing), std::mem::take(kept))
    }
}
