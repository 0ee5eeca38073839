//! What spares reading or writing the same definition again.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use crate::calendar::Zone;
use crate::model::{Relative, TimerSpec, Workflow};

/// The cache starts over when it holds this many definitions.
const CAPACITY: usize = 4096;

/// The definitions that have been parsed, by id. An id always means the same content, so no entry
/// ever goes stale.
#[derive(Debug, Default)]
pub struct Definitions(RwLock<HashMap<i64, Arc<dyn Any + Send + Sync>>>);

impl Definitions {
    pub fn get<T: Any + Send + Sync>(&self, id: i64) -> Option<Arc<T>> {
        let value = self.0.read().get(&id)?.clone();
        value.downcast().ok()
    }

    pub fn insert<T: Any + Send + Sync>(&self, id: i64, value: Arc<T>) {
        let mut cache = self.0.write();
        if cache.len() >= CAPACITY {
            cache.clear();
        }
        cache.insert(id, value);
    }
}

/// The ids of a stored plan and of its setup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlanIds {
    pub plan: i64,
    pub setup: i64,
}

/// A setup as it is stored, with its schedule replaced by that schedule's id.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SetupBody {
    pub schedule: Option<i64>,
    pub zone: Zone,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_zone: Option<Zone>,
    pub relative: Option<Relative>,
    pub tzdb: Arc<str>,
}

/// The definitions that a run looks up by name, as they are stored.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct PinnedBody {
    pub schedules: BTreeMap<String, i64>,
    pub relatives: BTreeMap<String, Relative>,
}

/// What one transaction has pinned already.
#[derive(Default)]
pub struct Interned {
    pub plans: HashMap<(TimerSpec, SetupBody), PlanIds>,
    /// Rows of an import mostly repeat the plan before, and comparing is cheaper than hashing.
    pub last_plan: Option<((TimerSpec, SetupBody), PlanIds)>,
    pub setups: HashMap<SetupBody, i64>,
    pub workflows: Vec<(Arc<Workflow>, i64)>,
    pub last_pinned: Option<(PinnedBody, i64)>,
}
