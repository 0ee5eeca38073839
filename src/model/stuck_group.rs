//! What is stuck for the same cause, taken together.

use std::collections::HashMap;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::{Remedy, Stuck, TargetKind, Workflow};
use crate::clock::Timestamp;
use crate::text::{Language, Text};

/// A group names this many of its members.
const NAMED: usize = 3;

/// The entries of the stuck list that share their workflow, step, cause and advice.
#[derive(Clone, Debug, PartialEq)]
pub struct StuckGroup {
    /// The value for the filter key `cause:` that selects exactly its members.
    pub id: String,
    /// Its first member, whose place and advice stand for all.
    pub first: Stuck,
    pub count: u64,
    /// Since when its oldest member has been stuck.
    pub since: Timestamp,
    /// The names of its first few members.
    pub names: Vec<String>,
    timers: Vec<i64>,
    runs: Vec<i64>,
    deliveries: Vec<i64>,
    clocks: Vec<i64>,
}

impl StuckGroup {
    fn starting_with(first: Stuck) -> Self {
        Self {
            id: first.cause_id.clone(),
            count: 0,
            since: first.since,
            names: Vec::new(),
            timers: Vec::new(),
            runs: Vec::new(),
            deliveries: Vec::new(),
            clocks: Vec::new(),
            first,
        }
    }

    fn add(&mut self, stuck: Stuck) {
        self.count += 1;
        self.since = self.since.min(stuck.since);
        self.timers.extend(stuck.timer);
        self.runs.extend(stuck.run);
        self.deliveries.extend(stuck.delivery);
        self.clocks.extend(stuck.clock);
        if self.names.len() < NAMED {
            self.names.push(stuck.name);
        }
    }

    /// The timers, runs, deliveries or clocks that its members name, in rising order.
    pub fn ids(&self, kind: TargetKind) -> &[i64] {
        match kind {
            TargetKind::Timer => &self.timers,
            TargetKind::Run => &self.runs,
            TargetKind::Delivery => &self.deliveries,
            TargetKind::Clock => &self.clocks,
        }
    }

    /// The cause, without what differs from member to member.
    pub fn cause(&self) -> &Text {
        if self.count == 1 { &self.first.cause } else { &self.first.shared_cause }
    }
}

/// Sorts entries into their groups as they come, so that none has to be kept.
#[derive(Default)]
pub(crate) struct Grouping {
    groups: Vec<StuckGroup>,
    places: HashMap<(String, Remedy), usize>,
}

impl Grouping {
    pub fn add(&mut self, stuck: Stuck) {
        let key = (stuck.cause_id.clone(), stuck.advice.remedy);
        let place = *self.places.entry(key).or_insert(self.groups.len());
        if place == self.groups.len() {
            self.groups.push(StuckGroup::starting_with(stuck.clone()));
        }
        self.groups[place].add(stuck);
    }

    /// Gives the groups, the largest first. Missing actions come before all.
    pub fn finish(mut self) -> Vec<StuckGroup> {
        let mut groups_of_cause: HashMap<String, usize> = HashMap::new();
        for (cause, _) in self.places.into_keys() {
            *groups_of_cause.entry(cause).or_default() += 1;
        }
        for group in &mut self.groups {
            if groups_of_cause[&group.id] > 1 {
                group.id = format!("{}.{}", group.id, group.first.advice.remedy.into_str());
            }
            for ids in
                [&mut group.timers, &mut group.runs, &mut group.deliveries, &mut group.clocks]
            {
                ids.sort_unstable();
                ids.dedup();
            }
        }
        self.groups
            .sort_by_key(|group| (group.first.kind().is_some(), std::cmp::Reverse(group.count)));
        self.groups
    }
}

impl Stuck {
    /// Tells what it is that is stuck. A missing action is none of these.
    pub fn kind(&self) -> Option<TargetKind> {
        [TargetKind::Delivery, TargetKind::Clock, TargetKind::Timer, TargetKind::Run]
            .into_iter()
            .find(|kind| self.id(*kind).is_some())
    }

    /// Tells whether `cause:id` selects it. The id of a cause alone stays the same when the advice
    /// changes, and one with a remedy after its dot selects only those that this remedy helps.
    pub fn has_cause(&self, id: &str) -> bool {
        let remedy = self.advice.remedy.into_str();
        let (cause, wanted) = id.split_once('.').unwrap_or((id, remedy));
        cause.eq_ignore_ascii_case(&self.cause_id) && wanted.eq_ignore_ascii_case(remedy)
    }

    /// Takes the cause, without the record's key, as the one that a group shares.
    pub(crate) fn share_cause(&mut self) {
        let key = self.record.as_deref().unwrap_or_default();
        self.shared_cause = Text::each(|language| without_key(self.cause.get(language), key));
    }

    /// Fills in `shared_cause`, if it is still empty, and `cause_id`.
    pub(crate) fn identify_cause(self) -> Self {
        self.identify_cause_in("")
    }

    /// As [`Stuck::identify_cause`], where the same error in another script is another cause.
    pub(crate) fn identify_cause_in(mut self, script: &str) -> Self {
        if self.shared_cause.en.is_empty() {
            self.share_cause();
        }
        let mut hasher = Sha256::new();
        let place = [&self.workflow, &self.step, &self.action, &self.sla];
        for name in place.map(|name| name.as_deref().unwrap_or_default()) {
            hasher.update(name);
            hasher.update([0]);
        }
        hasher.update(self.kind().map_or("", |kind| kind.noun(1, Language::English)));
        hasher.update(&self.shared_cause.en);
        hasher.update(script);
        self.cause_id = hex::encode(&hasher.finalize()[..6]);
        self
    }
}

/// Puts an ellipsis in place of a record's key, wherever that stands as a word of its own.
fn without_key(message: &str, key: &str) -> String {
    let mut shared = String::with_capacity(message.len());
    let mut copied = 0;
    for (start, _) in message.match_indices(key).filter(|_| !key.is_empty()) {
        let (before, after) = (&message[..start], &message[start + key.len()..]);
        let is_word =
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        // A key may be a number, and so may look like the line of a script.
        let is_line = before.ends_with("line ") || before.ends_with("zeile ");
        if is_word && !is_line {
            shared += &message[copied..start];
            shared.push('…');
            copied = start + key.len();
        }
    }
    shared + &message[copied..]
}

/// Where the live runs of one workflow stand.
#[derive(Clone, Debug, PartialEq)]
pub struct RunsByStep {
    pub workflow: String,
    /// Its definition, unless the config no longer has one.
    pub today: Option<Arc<Workflow>>,
    pub runs: u64,
    /// Today's steps in their order, and then those that only earlier definitions have.
    pub steps: Vec<RunsAtStep>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunsAtStep {
    pub step: String,
    /// Such as `script`.
    pub kind: &'static str,
    /// A run with parallel branches counts at each of their steps.
    pub runs: u64,
    pub stuck: u64,
    /// When the first of their waiting timers or timeouts at this step is due.
    pub next_due: Option<Timestamp>,
}

#[cfg(test)]
mod tests {
    use super::without_key;

    #[test]
    fn only_a_whole_key_is_taken_out_of_a_message() {
        assert_eq!(
            without_key("No owner for INC-1, see INC-10", "INC-1"),
            "No owner for …, see INC-10"
        );
        assert_eq!(without_key("Script line 1: bad ticket 1", "1"), "Script line 1: bad ticket …");
        assert_eq!(without_key("as it is", ""), "as it is");
    }
}
