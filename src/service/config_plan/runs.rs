//! The live runs that the new config would outdate, and what their migration would do.

use std::collections::BTreeMap;

use super::scripts::TrialScripts;
use super::timers::TimerTally;
use crate::engine::{self, NewAnswers};
use crate::model::{
    Catalog, ConfigPlan, Filter, Flag, PlannedRun, Run, RunGroup, RunId, State, StepMap, Test,
    TimerId,
};
use crate::script::Call;
use crate::service::Service;
use crate::service::renamed_steps::likely_map;
use crate::store::{FilterContext, View};
use crate::{ErrorKind, Result};

/// The number of runs in one read.
const BATCH: usize = 200;
/// A group names this many of its runs.
const NAMED: usize = 3;

impl Service {
    pub(super) fn plan_runs(
        &self,
        new: &Catalog,
        limit: usize,
        plan: &mut ConfigPlan,
    ) -> Result<()> {
        let outdated_runs = self.runs_outdated_by(new)?;
        if outdated_runs.is_empty() {
            return Ok(());
        }
        let context = FilterContext { outdated_runs, ..self.context(None) };
        let filter = Filter::of(Test::Is(vec![Flag::Outdated]));
        let ids = self.read(|view| view.run_ids(&filter, &context, None))?;
        let timers = TimerTally::new(new, self.now(), limit);
        let mut tally =
            RunTally { plan, timers, new, limit: limit as u64, migrating: BTreeMap::new() };
        let mut scripts = TrialScripts::new(&self.core.scripts);
        for ids in ids.chunks(BATCH) {
            let evaluate = &mut |call: Call| scripts.evaluate(call);
            let answers =
                self.core.answer_new_scripts_by(new, ids, &StepMap::default(), evaluate)?;
            scripts.check()?;
            self.read(|view| {
                for &id in ids {
                    // It may have ended since its id was read.
                    if let Some(run) = view.find_run(id)?.filter(Run::is_live) {
                        tally.add(view, &run, &answers)?;
                    }
                }
                Ok(())
            })?;
        }
        let RunTally { timers, migrating, .. } = tally;
        plan.after_migration = timers.finish();
        for ids in migrating.values() {
            self.add_migration_effects(new, ids, &mut plan.run_totals.at_once)?;
        }
        plan.run_totals.groups.sort_by_key(|group| (group.cause.is_none(), group.workflow.clone()));
        Ok(())
    }
}

struct RunTally<'a> {
    plan: &'a mut ConfigPlan,
    timers: TimerTally<'a>,
    /// The runs that can migrate, by their workflow.
    migrating: BTreeMap<String, Vec<RunId>>,
    new: &'a Catalog,
    limit: u64,
}

impl RunTally<'_> {
    fn add(&mut self, view: View, run: &Run, answers: &NewAnswers) -> Result<()> {
        let (timers, cause) = match self.try_migration(view, run, answers) {
            Ok(timers) => (timers, None),
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            Err(error) => (Vec::new(), Some(error.message)),
        };
        let planned = PlannedRun {
            id: run.id,
            workflow: run.name().to_owned(),
            record: run.record.clone(),
            can_migrate: cause.is_none(),
            cause,
            timers,
        };
        if planned.can_migrate {
            self.migrating.entry(planned.workflow.clone()).or_default().push(run.id);
        }
        self.add_to_group(&planned, likely_map(run, self.new));
        let totals = &mut self.plan.run_totals;
        totals.outdated += 1;
        let of_its_kind =
            if planned.can_migrate { &mut totals.can_migrate } else { &mut totals.cannot_migrate };
        *of_its_kind += 1;
        if *of_its_kind <= self.limit {
            self.plan.runs.push(planned);
        }
        Ok(())
    }

    /// Gives the run's timers that would then move, or the cause for which it cannot migrate.
    fn try_migration(
        &mut self,
        view: View,
        old: &Run,
        answers: &NewAnswers,
    ) -> Result<Vec<TimerId>> {
        let (run, timers) = engine::try_migration(&view, old, self.new, answers)?;
        let has_failed =
            old.fault().is_some() || timers.iter().any(|(timer, _)| timer.state == State::Error);
        self.plan.run_totals.retried += u64::from(has_failed);
        let mut moving = Vec::new();
        for (stored, migrated) in timers {
            let Some(due) = engine::revised_due(&view, &migrated, Some(&run), self.new)? else {
                continue;
            };
            if due.as_ref().is_ok_and(|due| stored.due != Some(*due)) {
                moving.push(stored.id);
            }
            if engine::revised_due(&view, &stored, Some(old), self.new)?.as_ref() != Some(&due) {
                self.timers.add(view, &migrated, Some(&run), due)?;
            }
        }
        Ok(moving)
    }

    fn add_to_group(&mut self, run: &PlannedRun, map: Vec<String>) {
        let groups = &mut self.plan.run_totals.groups;
        let known = groups
            .iter()
            .position(|it| it.workflow == run.workflow && it.cause == run.cause && it.map == map);
        let index = known.unwrap_or_else(|| {
            let (workflow, cause) = (run.workflow.clone(), run.cause.clone());
            groups.push(RunGroup { workflow, cause, map, runs: 0, first: Vec::new() });
            groups.len() - 1
        });
        let group = &mut groups[index];
        group.runs += 1;
        if group.first.len() < NAMED {
            group.first.push(run.id);
        }
    }
}
