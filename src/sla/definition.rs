//! An SLA with the schedules that it counts in.

use std::sync::Arc;

use crate::calendar::{Schedule, TimeValue, Zone};
use crate::model::{Catalog, FieldChange, Fields, Origin, Sla, TimerSpec};

/// An SLA as one version of the store's config has it.
#[derive(Clone, Debug)]
pub struct Definition {
    pub config: i64,
    pub sla: Arc<Sla>,
    /// That config's definitions.
    pub catalog: Arc<Catalog>,
    /// Today's, for a team whose schedule was added after the clock started.
    pub latest: Arc<Catalog>,
}

impl Definition {
    /// Whether `changes`, which led to `record`, replace a value that a target could not use.
    pub fn may_be_corrected_by(&self, changes: &[FieldChange], record: &Fields) -> bool {
        self.sla.targets.iter().any(|target| {
            target.spec.fields().any(|path| {
                changes.iter().any(|change| change.touches(path))
                    && !self.can_use(&target.spec, path, &record.before(changes))
            })
        })
    }

    /// Whether the field at `path` gives `spec` the schedule, zone or duration that it takes from it.
    pub(super) fn can_use(&self, spec: &TimerSpec, path: &str, record: &Fields) -> bool {
        let Some(value) = record.text(path) else { return false };
        if spec.schedule.field() == Some(path) {
            self.catalog_for(spec, record).schedule(value.trim()).is_ok()
        } else if spec.zone.field() == Some(path) {
            Zone::parse(value.trim()).is_ok()
        } else {
            TimeValue::parse(value.trim()).is_ok()
        }
    }

    pub(super) fn catalog_for(&self, spec: &TimerSpec, record: &Fields) -> &Catalog {
        if let Origin::Field(path) = &spec.schedule
            && !Arc::ptr_eq(&self.catalog, &self.latest)
            && record.text(path).is_some_and(|name| self.catalog.schedule(name.trim()).is_err())
        {
            return &self.latest;
        }
        &self.catalog
    }

    /// Whether today's config would give its clocks the same course.
    pub fn is_current(&self) -> bool {
        let fingerprint = |catalog: &Catalog, name: &str| {
            catalog.schedule(name).ok().map(|schedule| Schedule::fingerprint(schedule))
        };
        let is_same =
            |name: &str| fingerprint(&self.catalog, name) == fingerprint(&self.latest, name);
        let has_same_schedules =
            self.sla.targets.iter().all(|target| match &target.spec.schedule {
                Origin::Named(name) => is_same(name),
                Origin::Field(_) => self.catalog.schedules.names().all(is_same),
                Origin::None | Origin::Workflow => true,
            });
        self.latest.slas.get(&self.sla.name) == Some(&self.sla)
            && has_same_schedules
            && self
                .catalog
                .relatives
                .iter()
                .all(|(name, old)| self.latest.relatives.get(name) == Some(old))
    }
}
