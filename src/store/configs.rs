//! The config in force: its definitions and the names of its actions.

use std::collections::BTreeMap;
use std::sync::Arc;

use const_format::formatcp;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::codes::{ERROR, FAILED, FINISHED, PENDING, RUNNING};
use super::tx::{array, from_json, to_json};
use super::{Tx, View, failure};

use crate::model::{Catalog, ConfigVersion, Named, Pinned, Policy, Relative, Sla, Workflow};
use crate::text::fold_case;
use crate::{ErrorKind, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredConfig {
    pub version: ConfigVersion,
    pub digest: Vec<u8>,
    /// Whether live work may name an action that this config lacks.
    pub lacks_actions: bool,
}

/// The id and the time of the config in force, which tell it from any before it, also after a
/// restore. It is None until the store has a config.
pub type ConfigStamp = Option<(i64, i64)>;

/// An action that the config lacks, and how much live work names it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MissingAction {
    pub name: String,
    pub timers: u64,
    pub runs: u64,
    pub deliveries: u64,
}

/// A config as it is stored or hashed. `S` stands for a schedule: its id in the store, or a hash of
/// its sources in a digest.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Body<S> {
    schedules: BTreeMap<String, S>,
    schedule_aliases: BTreeMap<String, String>,
    relatives: BTreeMap<String, Relative>,
    properties: BTreeMap<String, String>,
    workflows: Vec<Arc<Workflow>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    slas: Vec<Arc<Sla>>,
    actions: Vec<String>,
    engine: Policy,
}

impl<S> Body<S> {
    fn of(catalog: &Catalog, schedules: BTreeMap<String, S>) -> Self {
        // Every field is named here, so that a new one cannot be forgotten.
        let Catalog {
            schedules: _,
            actions: _,
            actions_elsewhere: _,
            file: _,
            feeds: _,
            relatives,
            workflows,
            slas,
            properties,
            schedule_aliases,
            policy,
        } = catalog;
        Self {
            schedules,
            schedule_aliases: schedule_aliases.to_map(String::clone),
            relatives: relatives.to_map(Relative::clone),
            properties: properties.clone(),
            workflows: workflows.iter().map(|(_, workflow)| workflow.clone()).collect(),
            slas: slas.iter().map(|(_, sla)| sla.clone()).collect(),
            actions: catalog.action_names().map(str::to_owned).collect(),
            engine: policy.clone(),
        }
    }
}

/// Gives a hash that is equal for configs with the same definitions. It expands no holidays, so it
/// is cheap.
pub fn config_digest(catalog: &Catalog) -> Vec<u8> {
    let schedules = catalog.schedules.to_map(|schedule| hex::encode(schedule.source_hash()));
    let json = serde_json::to_vec(&Body::of(catalog, schedules)).unwrap_or_default();
    Sha256::digest(json).to_vec()
}

/// Names that differ only in their letter case share an entry.
fn entry_for<'a>(
    missing: &'a mut BTreeMap<String, MissingAction>,
    name: &str,
) -> &'a mut MissingAction {
    let action = missing.entry(fold_case(name)).or_default();
    name.clone_into(&mut action.name);
    action
}

impl View<'_> {
    pub fn config_stamp(&self) -> Result<ConfigStamp> {
        self.first("SELECT id, at FROM configs ORDER BY id DESC LIMIT 1", [], |row| {
            Ok(row.try_into()?)
        })
    }

    pub fn config(&self) -> Result<Option<StoredConfig>> {
        let sql = "SELECT id, at, actor, file, digest, lacks_actions FROM configs ORDER BY id DESC LIMIT 1";
        self.first(sql, [], |row| {
            let (version, at, actor, file, digest, lacks_actions) = row.try_into()?;
            let version = ConfigVersion { version, at, actor, file };
            Ok(StoredConfig { version, digest, lacks_actions })
        })
    }

    /// Reads the definitions of a stored config. Its actions are known by name alone.
    pub fn catalog(&self, version: i64) -> Result<Catalog> {
        let sql = "SELECT body, file FROM configs WHERE id = ?";
        let (body, file): (Body<i64>, Option<String>) = self
            .first(sql, [version], |row| Ok((from_json(row, 0)?, row.get(1)?)))?
            .ok_or_else(|| failure::bad_row("the config is missing"))?;
        let workflows =
            body.workflows.into_iter().map(|workflow| (workflow.name.clone(), workflow));
        Ok(Catalog {
            schedules: self.named_schedules(body.schedules)?,
            relatives: body.relatives.into_iter().collect(),
            actions: Named::default(),
            actions_elsewhere: body.actions.into_iter().map(|name| (name, ())).collect(),
            workflows: workflows.collect(),
            slas: body.slas.into_iter().map(|sla| (sla.name.clone(), sla)).collect(),
            properties: body.properties,
            schedule_aliases: body.schedule_aliases.into_iter().collect(),
            policy: body.engine,
            file: file.map(Into::into),
            feeds: BTreeMap::new(),
        })
    }

    /// Whether any timer, run or delivery has yet to end, or an import to be applied.
    pub fn has_live_work(&self) -> Result<bool> {
        const SQL: &str = formatcp!(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM timers WHERE state BETWEEN {ERROR} AND {FINISHED} - 1)
                 OR EXISTS (SELECT 1 FROM runs WHERE state = {RUNNING})
                 OR EXISTS (SELECT 1 FROM deliveries WHERE state = {PENDING})
                 OR EXISTS (SELECT 1 FROM deliveries WHERE state = {FAILED})
                 OR EXISTS (SELECT 1 FROM clocks WHERE rank < {})
                 OR EXISTS (SELECT 1 FROM staged)", crate::model::SlaClock::RANK_OF_ENDED
        );
        self.exists(SQL, [])
    }

    /// Lists each workflow that has live runs: its id, its definition and the number of those runs.
    pub fn live_workflows(&self) -> Result<Vec<(i64, Arc<Workflow>, u64)>> {
        const SQL: &str = formatcp!(
            "SELECT workflow, count(*) FROM runs WHERE state = {RUNNING} GROUP BY workflow"
        );
        let mut workflows = Vec::new();
        for (id, runs) in self.all(SQL, [], |row| Ok(<(i64, i64)>::try_from(row)?))? {
            match self.workflow(id) {
                Ok(workflow) => workflows.push((id, workflow, runs.unsigned_abs())),
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                // Its runs are damaged, and say so themselves.
                Err(_) => {}
            }
        }
        Ok(workflows)
    }

    /// Lists the actions that live work names and `catalog` lacks. It may read every live row.
    pub fn missing_actions(&self, catalog: &Catalog) -> Result<Vec<MissingAction>> {
        const TIMERS: &str = formatcp!(
            "SELECT count(*) FROM timers WHERE state < {FINISHED} AND run IS NULL AND plan IN rarray(?)"
        );
        const DELIVERIES: &str =
            formatcp!("SELECT count(*) FROM deliveries WHERE state = {PENDING} AND action = ?");
        let is_missing = |name: &str| catalog.action_name(name).is_err();
        let mut missing: BTreeMap<String, MissingAction> = BTreeMap::new();
        let planned: Vec<String> =
            self.column("SELECT DISTINCT action FROM plans WHERE action IS NOT NULL", [])?;
        for name in planned.iter().filter(|name| is_missing(name)) {
            let plans: Vec<i64> = self.column("SELECT id FROM plans WHERE action = ?", [name])?;
            entry_for(&mut missing, name).timers += self.count(TIMERS, [array(plans)])?;
        }
        for (_, workflow, runs) in self.live_workflows()? {
            // A run counts once for an action, however many of its steps name it.
            let actions: BTreeMap<_, _> =
                workflow.actions().map(|name| (fold_case(name), name)).collect();
            for name in actions.into_values().filter(|name| is_missing(name)) {
                entry_for(&mut missing, name).runs += runs;
            }
        }
        for name in self.pending_actions()?.iter().filter(|name| is_missing(name)) {
            entry_for(&mut missing, name).deliveries += self.count(DELIVERIES, [name])?;
        }
        let is_needed =
            |action: &MissingAction| action.timers + action.runs + action.deliveries > 0;
        Ok(missing.into_values().filter(is_needed).collect())
    }
}

impl Tx<'_> {
    /// Puts `catalog` in force.
    pub fn save_config(&mut self, catalog: &Catalog, digest: &[u8], actor: &str) -> Result<()> {
        if self.config_stamp()?.is_none() {
            self.pin_for_earlier_runs(catalog)?;
        }
        let body = Body::of(catalog, self.pin_schedules(&catalog.schedules)?);
        let file = catalog.file.as_ref().map(|file| file.to_string_lossy());
        let lacks_actions = !self.missing_actions(catalog)?.is_empty();
        self.execute(
            "INSERT INTO configs (at, actor, file, digest, lacks_actions, body) VALUES (?, ?, ?, ?, ?, ?)",
            params![self.now, actor, file, digest, lacks_actions, to_json(&body)?],
        )?;
        // Deliveries may have waited for one of its actions.
        self.is_urgent = true;
        Ok(())
    }

    /// Runs of format 1 pinned nothing but their own schedule. They take the store's first config.
    fn pin_for_earlier_runs(&mut self, catalog: &Catalog) -> Result<()> {
        const SQL: &str = formatcp!(
            "UPDATE runs SET pinned = ? WHERE state = {RUNNING} AND workflow = ? AND pinned IS NULL"
        );
        for (id, workflow, _) in self.live_workflows()? {
            if let Some(pinned) = self.pin_named(&catalog.pin(&workflow, &Pinned::default()))? {
                self.execute(SQL, [pinned, id])?;
            }
        }
        Ok(())
    }

    pub fn note_that_an_action_is_missing(&mut self, config: i64) -> Result<()> {
        self.execute("UPDATE configs SET lacks_actions = 1 WHERE id = ?", [config]).map(drop)
    }

    pub fn note_that_no_action_is_missing(&mut self, config: i64) -> Result<()> {
        self.execute("UPDATE configs SET lacks_actions = 0 WHERE id = ?", [config]).map(drop)
    }
}
