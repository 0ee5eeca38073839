//! Which definitions differ between two configs.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Catalog, Named};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct DefinitionChange {
    pub kind: DefinitionKind,
    pub name: String,
    pub change: ChangeKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DefinitionKind {
    Schedule,
    /// Another name of a schedule.
    Alias,
    RelativeDuration,
    Property,
    /// A store knows an action by its name alone, so an action is never `changed`.
    Action,
    Workflow,
    Sla,
    /// The thresholds in `[engine]`.
    Engine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Changed,
    Removed,
}

impl Catalog {
    /// Lists what `new` adds, changes and removes.
    pub fn changes_to(&self, new: &Self) -> Vec<DefinitionChange> {
        let actions = |catalog: &Self| -> Named<()> {
            catalog.action_names().map(|name| (name.to_owned(), ())).collect()
        };
        let mut changes = Changes(Vec::new());
        changes.compare(DefinitionKind::Schedule, &self.schedules, &new.schedules, |old, new| {
            old.fingerprint() == new.fingerprint()
        });
        changes.compare(DefinitionKind::Alias, &self.schedule_aliases, &new.schedule_aliases, eq);
        changes.compare(DefinitionKind::RelativeDuration, &self.relatives, &new.relatives, eq);
        // The letter case counts in a property's name, so these are no `Named`.
        for (name, value) in &new.properties {
            changes.note(DefinitionKind::Property, name, self.properties.get(name), value, eq);
        }
        for name in self.properties.keys().filter(|name| !new.properties.contains_key(*name)) {
            changes.push(DefinitionKind::Property, name, ChangeKind::Removed);
        }
        changes.compare(DefinitionKind::Action, &actions(self), &actions(new), eq);
        changes.compare(DefinitionKind::Workflow, &self.workflows, &new.workflows, eq);
        changes.compare(DefinitionKind::Sla, &self.slas, &new.slas, eq);
        changes.note(DefinitionKind::Engine, "engine", Some(&self.policy), &new.policy, eq);
        changes.0
    }
}

fn eq<T: PartialEq>(old: &T, new: &T) -> bool {
    old == new
}

struct Changes(Vec<DefinitionChange>);

impl Changes {
    fn compare<T>(
        &mut self,
        kind: DefinitionKind,
        old: &Named<T>,
        new: &Named<T>,
        is_same: fn(&T, &T) -> bool,
    ) {
        for (name, value) in new.iter() {
            self.note(kind, name, old.get(name), value, is_same);
        }
        for name in old.names().filter(|name| new.get(name).is_none()) {
            self.push(kind, name, ChangeKind::Removed);
        }
    }

    fn note<T>(
        &mut self,
        kind: DefinitionKind,
        name: &str,
        old: Option<&T>,
        new: &T,
        is_same: fn(&T, &T) -> bool,
    ) {
        match old {
            None => self.push(kind, name, ChangeKind::Added),
            Some(old) if !is_same(old, new) => self.push(kind, name, ChangeKind::Changed),
            Some(_) => {}
        }
    }

    fn push(&mut self, kind: DefinitionKind, name: &str, change: ChangeKind) {
        self.0.push(DefinitionChange { kind, name: name.to_owned(), change });
    }
}
