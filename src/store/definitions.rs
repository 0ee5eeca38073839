//! Pins definitions under the hash of their content, and keeps them parsed.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use rusqlite::params;
use serde::de::DeserializeOwned;

use sha2::{Digest, Sha256};

use super::caches::{PinnedBody, PlanIds, SetupBody};
use super::keys::first_bytes;
use super::tx::{from_json, to_json};
use super::{Tx, View, failure};
use crate::Result;
use crate::calendar::Schedule;
use crate::model::{Named, Pinned, Relative, Setup, TimerSpec, Workflow};

/// What timers share. The duration or date of `shape` is blank, because each timer has its own.
#[derive(Debug)]
pub struct Plan {
    pub shape: TimerSpec,
    pub setup: Arc<Setup>,
    pub setup_id: i64,
}

fn hash(body: &str) -> i64 {
    first_bytes(&Sha256::digest(body))
}

pub fn schedule_id(schedule: &Schedule) -> i64 {
    first_bytes(&schedule.fingerprint())
}

fn body_of(setup: &Setup) -> SetupBody {
    SetupBody {
        schedule: setup.schedule.as_deref().map(schedule_id),
        zone: setup.zone,
        run_zone: setup.run_zone,
        relative: setup.relative.clone(),
        tzdb: setup.tzdb.clone(),
    }
}

impl View<'_> {
    /// Gives the definition with this id, and calls `load` only if it is not in the cache.
    fn cached<T: Any + Send + Sync>(
        &self,
        id: i64,
        load: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Arc<T>> {
        if let Some(value) = self.definitions.get(id) {
            return Ok(value);
        }
        let value = Arc::new(load()?.ok_or_else(|| failure::bad_row("a definition is missing"))?);
        self.definitions.insert(id, value.clone());
        Ok(value)
    }

    fn body<T: DeserializeOwned>(&self, id: i64) -> Result<Option<T>> {
        self.first("SELECT body FROM definitions WHERE id = ?", [id], |row| from_json(row, 0))
    }

    pub(super) fn schedule(&self, id: i64) -> Result<Arc<Schedule>> {
        self.cached(id, || self.body(id))
    }

    pub(super) fn workflow(&self, id: i64) -> Result<Arc<Workflow>> {
        self.cached(id, || self.body(id))
    }

    pub(super) fn setup(&self, id: i64) -> Result<Arc<Setup>> {
        self.cached(id, || {
            let Some(body) = self.body::<SetupBody>(id)? else { return Ok(None) };
            let schedule = body.schedule.map(|id| self.schedule(id)).transpose()?;
            let setup = Setup::new(schedule, body.zone, body.relative);
            Ok(Some(Setup { tzdb: body.tzdb, run_zone: body.run_zone, ..setup }))
        })
    }

    pub(super) fn pinned(&self, id: i64) -> Result<Arc<Pinned>> {
        self.cached(id, || {
            let Some(body) = self.body::<PinnedBody>(id)? else { return Ok(None) };
            let schedules = self.named_schedules(body.schedules)?;
            Ok(Some(Pinned { schedules, relatives: body.relatives.into_iter().collect() }))
        })
    }

    pub(super) fn named_schedules(
        &self,
        ids: BTreeMap<String, i64>,
    ) -> Result<Named<Arc<Schedule>>> {
        ids.into_iter().map(|(name, id)| Ok((name, self.schedule(id)?))).collect()
    }

    /// Lists the definitions of the timers with this setup, without their own durations and dates.
    pub fn shapes_with_setup(&self, setup: i64) -> Result<Vec<TimerSpec>> {
        let sql = "SELECT spec FROM plans WHERE setup = ?";
        let shapes = self.all(sql, [setup], |row| Ok(from_json(row, 0).ok()))?;
        Ok(shapes.into_iter().flatten().collect())
    }

    pub(super) fn plan(&self, id: i64) -> Result<Arc<Plan>> {
        self.cached(id, || {
            self.first("SELECT setup, spec FROM plans WHERE id = ?", [id], |row| {
                let setup_id = row.get(0)?;
                Ok(Plan { shape: from_json(row, 1)?, setup: self.setup(setup_id)?, setup_id })
            })
        })
    }
}

impl Tx<'_> {
    /// Stores a definition under `id`, unless the store has it already, and returns `id`.
    fn pin(&self, id: i64, body: impl FnOnce() -> Result<String>) -> Result<i64> {
        if !self.exists("SELECT 1 FROM definitions WHERE id = ?", [id])? {
            self.execute("INSERT INTO definitions VALUES (?, ?)", params![id, body()?])?;
        }
        Ok(id)
    }

    pub(super) fn pin_schedule(&self, schedule: &Schedule) -> Result<i64> {
        self.pin(schedule_id(schedule), || to_json(schedule))
    }

    pub(super) fn pin_schedules(
        &self,
        schedules: &Named<Arc<Schedule>>,
    ) -> Result<BTreeMap<String, i64>> {
        let mut ids = BTreeMap::new();
        for (name, schedule) in schedules.iter() {
            ids.insert(name.to_owned(), self.pin_schedule(schedule)?);
        }
        Ok(ids)
    }

    /// Stores the schedules and relative durations that a run looks up by name, and returns the id
    /// of that set. An empty set has no id.
    pub(super) fn pin_named(&mut self, pinned: &Pinned) -> Result<Option<i64>> {
        if pinned.schedules.is_empty() && pinned.relatives.is_empty() {
            return Ok(None);
        }
        let body = PinnedBody {
            schedules: pinned.schedules.to_map(|schedule| schedule_id(schedule)),
            relatives: pinned.relatives.to_map(Relative::clone),
        };
        if let Some((last, id)) = &self.interned.last_pinned
            && *last == body
        {
            return Ok(Some(*id));
        }
        self.pin_schedules(&pinned.schedules)?;
        let json = to_json(&body)?;
        let id = self.pin(hash(&json), || Ok(json))?;
        self.interned.last_pinned = Some((body, id));
        Ok(Some(id))
    }

    pub(super) fn pin_workflow(&mut self, workflow: &Arc<Workflow>) -> Result<i64> {
        if let Some((_, id)) =
            self.interned.workflows.iter().find(|(known, _)| Arc::ptr_eq(known, workflow))
        {
            return Ok(*id);
        }
        let body = to_json(workflow)?;
        let id = self.pin(hash(&body), || Ok(body))?;
        self.interned.workflows.push((workflow.clone(), id));
        Ok(id)
    }

    /// Stores a timer's shape and setup, unless the store has them already.
    pub(super) fn pin_plan(&mut self, shape: TimerSpec, setup: &Setup) -> Result<PlanIds> {
        let key = (shape, body_of(setup));
        if let Some((last, ids)) = &self.interned.last_plan
            && *last == key
        {
            return Ok(*ids);
        }
        let ids = match self.interned.plans.get(&key) {
            Some(ids) => *ids,
            None => self.store_plan(key.clone(), setup)?,
        };
        self.interned.last_plan = Some((key, ids));
        Ok(ids)
    }

    /// Stores a setup with its schedule, unless it is there already, and returns its id.
    pub(super) fn pin_setup(&mut self, setup: &Setup) -> Result<i64> {
        let body = body_of(setup);
        if let Some(id) = self.interned.setups.get(&body) {
            return Ok(*id);
        }
        if let Some(schedule) = &setup.schedule {
            self.pin_schedule(schedule)?;
        }
        let json = to_json(&body)?;
        let id = self.pin(hash(&json), || Ok(json))?;
        self.interned.setups.insert(body, id);
        Ok(id)
    }

    fn store_plan(&mut self, key: (TimerSpec, SetupBody), setup: &Setup) -> Result<PlanIds> {
        let (shape, setup_body) = &key;
        let spec = to_json(shape)?;
        let body = to_json(setup_body)?;
        let ids = PlanIds { setup: hash(&body), plan: hash(&format!("{body}{spec}")) };
        if !self.exists("SELECT 1 FROM plans WHERE id = ?", [ids.plan])? {
            self.pin_setup(setup)?;
            let source = shape.source.kind().into_str();
            self.execute(
                "INSERT INTO plans VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![
                    ids.plan,
                    ids.setup,
                    spec,
                    setup.schedule_name(),
                    setup.zone.name(),
                    source,
                    shape.action
                ],
            )?;
        }
        self.interned.plans.insert(key, ids);
        Ok(ids)
    }
}
