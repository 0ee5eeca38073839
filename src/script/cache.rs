//! Remembers what conditions gave, by the values that they read.
//!
//! A script that reads the same values gives the same answer. So `current.state == 'closed'` needs
//! a worker once for each state, however many records and runs there are.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use serde::Serialize;
use serde_json::Value;

use super::protocol::{Purpose, Reads};
use super::request::{Call, Evaluation, Scope};

/// A cache that has grown past this size is emptied.
const MOST_BYTES: usize = 2 << 20;
/// The size of an entry apart from its text.
const ENTRY_BYTES: usize = 256;
/// Each lookup tries all of a script's groups, so their number is bounded.
const MOST_GROUPS: usize = 16;

#[derive(Debug, Default)]
pub struct ConditionCache(RwLock<Entries>);

#[derive(Debug, Default)]
struct Entries {
    by_source: HashMap<String, Vec<Group>>,
    bytes: usize,
}

/// The evaluations of one script that read the same fields and properties. A script has several
/// groups if what it reads depends on what it finds, as in `current.a && current.b`.
#[derive(Debug)]
struct Group {
    reads: Reads,
    by_values: HashMap<Vec<u8>, Arc<Evaluation>>,
}

impl ConditionCache {
    pub fn get(&self, call: &Call) -> Option<Arc<Evaluation>> {
        if call.purpose != Purpose::Condition {
            return None;
        }
        let entries = self.0.read();
        let groups = entries.by_source.get(call.source)?;
        groups.iter().find_map(|group| {
            let key = values_read(&group.reads, &call.scope);
            group.by_values.get(&key).cloned()
        })
    }

    /// Keeps the evaluation if it is that of a condition, and would be the same next time.
    pub fn insert(&self, call: &Call, evaluation: &Arc<Evaluation>) {
        let Some(reads) = &evaluation.reads else { return };
        if call.purpose != Purpose::Condition || !reads.is_repeatable {
            return;
        }
        let key = values_read(reads, &call.scope);
        let log_bytes: usize = evaluation.log.iter().map(|(_, line)| line.len()).sum();
        let mut entries = self.0.write();
        if entries.bytes > MOST_BYTES {
            *entries = Entries::default();
        }
        entries.bytes += ENTRY_BYTES + call.source.len() + key.len() + log_bytes;
        let groups = entries.by_source.entry(call.source.to_owned()).or_default();
        if let Some(group) = groups.iter_mut().find(|group| group.reads == *reads) {
            group.by_values.insert(key, evaluation.clone());
        } else if groups.len() < MOST_GROUPS {
            let by_values = HashMap::from([(key, evaluation.clone())]);
            groups.push(Group { reads: reads.clone(), by_values });
        }
    }
}

/// Writes down what a script that reads `reads` would find in `scope`, as a key.
fn values_read(reads: &Reads, scope: &Scope) -> Vec<u8> {
    let mut key = Vec::with_capacity(64);
    append(&mut key, &(scope.zone, scope.previous));
    // Single values go into brackets, so that the digits of two numbers cannot run together.
    for path in reads.fields.paths() {
        if path.is_empty() {
            append(&mut key, scope.record);
        } else if let Some(parent) = path.strip_suffix('.') {
            // The script only walked through this field.
            append(&mut key, &scope.record.get(parent).map(Value::is_object));
        } else {
            append(&mut key, &[scope.record.get(path)]);
        }
    }
    for name in &reads.properties {
        append(&mut key, &[scope.catalog.properties.get(name)]);
    }
    if reads.run_data {
        append(&mut key, &(scope.scratchpad, scope.inputs));
    }
    key
}

fn append(key: &mut Vec<u8>, value: &impl Serialize) {
    // Writing to memory cannot fail.
    let _ = serde_json::to_writer(key, value);
}
