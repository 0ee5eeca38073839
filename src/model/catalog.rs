//! Everything that the config defines by name.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Action, Origin, Sla, Source, Workflow};
use crate::calendar::{BusinessDays, Schedule};
use crate::clock::Duration;
use crate::text::fold_case;
use crate::{Error, Result, text};

/// The definitions of one config.
#[derive(Clone, Debug)]
pub struct Catalog {
    pub schedules: Named<Arc<Schedule>>,
    pub relatives: Named<Relative>,
    pub actions: Named<Arc<Action>>,
    /// Actions that are known by name alone, because the store holds no commands or addresses.
    pub actions_elsewhere: Named<()>,
    pub workflows: Named<Arc<Workflow>>,
    pub slas: Named<Arc<Sla>>,
    /// The values that scripts get from `gs.getProperty`.
    pub properties: BTreeMap<String, String>,
    /// Other names of schedules, such as ServiceNow's `sys_id`, to the schedule's name.
    pub schedule_aliases: Named<String>,
    pub policy: Policy,
    /// The config file that it was read from, by which a store knows its own.
    pub file: Option<PathBuf>,
    /// The content of its feeds, by each path that may name them. A store does not keep it.
    pub feeds: BTreeMap<PathBuf, Arc<[u8]>>,
}

/// The definitions that a workflow names, as they were when a run started.
#[derive(Clone, Debug, Default)]
pub struct Pinned {
    pub schedules: Named<Arc<Schedule>>,
    pub relatives: Named<Relative>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relative {
    Days(BusinessDays),
    /// JavaScript that drives `calculator`.
    Script(String),
}

/// The engine's thresholds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub script_timeout: Duration,
    pub script_memory_mib: u64,
    /// A timer that is overdue or executing for this long, although an engine runs, is stuck.
    pub stuck_overdue: Duration,
    /// A condition or manual step that has waited this long is stuck.
    pub stuck_waiting: Duration,
    /// The engine deletes what ended longer ago. None keeps everything.
    pub prune_after: Option<Duration>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            script_timeout: Duration::seconds(2),
            script_memory_mib: 256,
            stuck_overdue: Duration::minutes(1),
            stuck_waiting: Duration::days(7),
            prune_after: None,
        }
    }
}

/// The built-in schedules and relative durations.
impl Default for Catalog {
    fn default() -> Self {
        let schedules =
            Schedule::built_in().into_iter().map(|schedule| (schedule.name().to_owned(), schedule));
        let relatives = BusinessDays::built_in().into_iter();
        Self {
            schedules: schedules.collect(),
            relatives: relatives
                .map(|(name, days)| (name.to_owned(), Relative::Days(days)))
                .collect(),
            actions: Named::default(),
            actions_elsewhere: Named::default(),
            workflows: Named::default(),
            slas: Named::default(),
            properties: BTreeMap::new(),
            schedule_aliases: Named::default(),
            policy: Policy::default(),
            file: None,
            feeds: BTreeMap::new(),
        }
    }
}

impl Catalog {
    pub fn schedule(&self, name: &str) -> Result<&Arc<Schedule>> {
        let by_alias = || self.schedules.get(self.schedule_aliases.get(name)?);
        let found = self.schedules.get(name).or_else(by_alias);
        found.ok_or_else(|| {
            Error::unknown(&text!("schedule", "Zeitplan"), name, self.schedules.names())
        })
    }

    pub fn relative(&self, name: &str) -> Result<&Relative> {
        self.relatives.find(name, || text!("relative duration", "Relative Dauer"))
    }

    pub fn is_scripted(&self, relative: &str) -> bool {
        matches!(self.relatives.get(relative), Some(Relative::Script(_)))
    }

    pub fn action(&self, name: &str) -> Result<&Arc<Action>> {
        self.actions.find(name, || text!("action", "Aktion"))
    }

    /// The name as the config spells it. The action may be one that only another process can deliver.
    pub fn action_name(&self, name: &str) -> Result<&str> {
        let own = self.actions.entry(name).map(|(name, _)| name);
        let found = own.or(self.actions_elsewhere.entry(name).map(|(name, ())| name));
        found.ok_or_else(|| Error::unknown(&text!("action", "Aktion"), name, self.action_names()))
    }

    pub fn action_names(&self) -> impl Iterator<Item = &str> {
        self.actions.names().chain(self.actions_elsewhere.names())
    }

    /// Collects the definitions that `workflow` names. A definition that has gone stays as in `earlier`.
    pub fn pin(&self, workflow: &Workflow, earlier: &Pinned) -> Pinned {
        let mut pinned = earlier.clone();
        for timer in workflow.timers() {
            if let Origin::Named(name) = &timer.schedule
                && let Ok(schedule) = self.schedule(name)
            {
                pinned.schedules.insert(name.clone(), schedule.clone());
            }
            if let Source::Relative(name) = &timer.source
                && let Some(relative) = self.relatives.get(name)
            {
                pinned.relatives.insert(name.clone(), relative.clone());
            }
        }
        pinned
    }

    /// Whether anything starts by itself when a record changes.
    pub(crate) fn has_triggers(&self) -> bool {
        !self.slas.is_empty()
            || self.workflows.iter().any(|(_, workflow)| workflow.start_when.is_some())
    }

    pub fn workflow(&self, name: &str) -> Result<&Arc<Workflow>> {
        self.workflows.find(name, || text!("workflow", "Workflow"))
    }
}

/// Values by name, in alphabetical order. Lookups ignore letter case.
#[derive(Clone, Debug)]
pub struct Named<T>(BTreeMap<String, (String, T)>);

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Named<T> {
    /// Returns the value that had this name before.
    pub fn insert(&mut self, name: String, value: T) -> Option<T> {
        self.0.insert(fold_case(&name), (name, value)).map(|(_, old)| old)
    }

    /// The name as it was defined, and its value.
    pub fn entry(&self, name: &str) -> Option<(&str, &T)> {
        let (name, value) = self.0.get(name).or_else(|| self.0.get(&fold_case(name.trim())))?;
        Some((name, value))
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.entry(name).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &T)> {
        self.0.values().map(|(name, value)| (name.as_str(), value))
    }

    /// Each name as it was defined, with what `convert` makes of its value.
    pub fn to_map<U>(&self, convert: impl Fn(&T) -> U) -> BTreeMap<String, U> {
        self.iter().map(|(name, value)| (name.to_owned(), convert(value))).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(name, _)| name)
    }

    fn find(&self, name: &str, what: impl Fn() -> text::Text) -> Result<&T> {
        self.get(name).ok_or_else(|| Error::unknown(&what(), name, self.names()))
    }
}

impl<T> FromIterator<(String, T)> for Named<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        Self(entries.into_iter().map(|entry| (fold_case(&entry.0), entry)).collect())
    }
}
