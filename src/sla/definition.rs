//! An SLA with the schedules that it counts in.

use std::sync::Arc;

use crate::calendar::{Schedule, TimeValue, Zone};
use crate::model::{Catalog, FieldChange, Fields, Origin, Sla, SlaClock, TimerSpec};

/// An SLA as one version of the store's config has it.
#[derive(Clone, Debug)]
pub struct Definition {
    pub config: i64,
    pub sla: Arc<Sla>,
    /// That config's definitions.
    pub catalog: Arc<Catalog>,
    /// The same with the schedules that were added since, each as it was at first.
    pub extended: Arc<Catalog>,
    /// Today's definitions.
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

    /// Whether `changes` may move the start of a record's first clock.
    pub fn has_start_field_among(&self, changes: &[FieldChange]) -> bool {
        let path = self.sla.start_field.as_deref();
        path.is_some_and(|path| changes.iter().any(|change| change.touches(path)))
    }

    /// Whether today's config differs in what keeps `clock` stuck.
    pub fn migration_may_mend(&self, clock: &SlaClock) -> bool {
        let Some(today) = self.latest.slas.get(&self.sla.name) else { return true };
        if clock.doubts.failing_since.is_some() {
            return conditions(today) != conditions(&self.sla);
        }
        let Some(correction) = &clock.correction else { return !self.is_current() };
        if correction.is_start {
            return today.start_field != self.sla.start_field;
        }
        let path = correction.field.as_deref().unwrap_or_default();
        let has_new_schedule = correction.wrong.as_deref().map(str::trim).is_some_and(|name| {
            self.catalog.schedule(name).is_err() && self.latest.schedule(name).is_ok()
        });
        has_new_schedule || readers(today, path) != readers(&self.sla, path)
    }

    /// The names that a record may give as its schedule.
    pub(super) fn schedule_names(&self) -> Vec<&str> {
        let added = self.latest.schedules.names();
        let added = added.filter(|name| self.catalog.schedules.get(name).is_none());
        self.catalog.schedules.names().chain(added).collect()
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

    /// A team's schedule may have been added after the clock started.
    pub(super) fn catalog_for(&self, spec: &TimerSpec, record: &Fields) -> &Catalog {
        if let Origin::Field(path) = &spec.schedule
            && !Arc::ptr_eq(&self.catalog, &self.latest)
            && record.text(path).is_some_and(|name| self.extended.schedule(name.trim()).is_err())
        {
            return &self.latest;
        }
        &self.extended
    }

    /// Whether today's config would give its clocks the same course.
    pub fn is_current(&self) -> bool {
        let fingerprint = |catalog: &Catalog, name: &str| {
            catalog.schedule(name).ok().map(|schedule| Schedule::fingerprint(schedule))
        };
        let is_same =
            |name: &str| fingerprint(&self.extended, name) == fingerprint(&self.latest, name);
        let has_same_schedules =
            self.sla.targets.iter().all(|target| match &target.spec.schedule {
                Origin::Named(name) => is_same(name),
                Origin::Field(_) => self.extended.schedules.names().all(is_same),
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

fn conditions(sla: &Sla) -> Vec<Option<&str>> {
    let (pause_when, cancel_when) = (sla.pause_when.as_deref(), sla.cancel_when.as_deref());
    let mut all = vec![Some(&*sla.start_when), Some(&*sla.stop_when), pause_when, cancel_when];
    all.extend(sla.targets.iter().map(|target| target.when.as_deref()));
    all
}

/// Each target's condition, and whether the target reads the field at `path`.
fn readers<'a>(sla: &'a Sla, path: &str) -> Vec<(Option<&'a str>, bool)> {
    let reads = |spec: &TimerSpec| spec.fields().any(|field| field == path);
    sla.targets.iter().map(|target| (target.when.as_deref(), reads(&target.spec))).collect()
}
