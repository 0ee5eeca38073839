//! What runs would do as soon as they migrate. Copies of them migrate on a throwaway store, since a
//! plan may not write to the real one.

use crate::Result;
use crate::model::{
    Catalog, Fault, FaultKind, Mending, MigrationEffects, Named, Page, Run, RunId, RunState, State,
    StepMap,
};
use crate::service::{Service, Simulation, SimulationLimits};
use crate::store::{CommitMode, View};

/// So many runs of one workflow are tried first, because each may cost a script's whole time limit.
const FIRST_BATCH: usize = 3;
const BATCH: usize = 500;
/// The most runs of one workflow that are tried.
const MOST_TRIED: usize = 20_000;

impl Service {
    /// Adds what these runs would do, which are of one workflow and can migrate.
    pub(super) fn add_migration_effects(
        &self,
        new: &Catalog,
        ids: &[RunId],
        effects: &mut MigrationEffects,
    ) -> Result<()> {
        // SLA clocks only read a record, so no run depends on them.
        let catalog = Catalog { slas: Named::default(), ..new.clone() };
        let (first, rest) = ids[..ids.len().min(MOST_TRIED)].split_at(ids.len().min(FIRST_BATCH));
        effects.untried += ids.len() as u64;
        for ids in std::iter::once(first).chain(rest.chunks(BATCH)) {
            let Some(tried) = self.migrate_copies(&catalog, ids)? else { break };
            effects.untried -= ids.len() as u64;
            effects.finished += tried.finished;
            effects.cancelled += tried.cancelled;
            effects.failing += tried.faults.len() as u64;
            if effects.failure.is_none() {
                effects.failure = tried.faults.first().map(|fault| fault.message.clone());
            }
            for action in tried.sends {
                *effects.sends.entry(action).or_default() += 1;
            }
            if tried.faults.iter().any(|fault| fault.kind() == FaultKind::Passing) {
                break;
            }
        }
        Ok(())
    }

    /// Gives None if they cannot be copied, or if the simulation comes to one of its limits.
    fn migrate_copies(&self, catalog: &Catalog, ids: &[RunId]) -> Result<Option<Tried>> {
        let now = self.now();
        let mut simulation =
            Simulation::with_config(self, catalog, now, SimulationLimits::DEFAULT)?;
        let copy = simulation.service().clone();
        let store = &copy.core.store;
        let copied =
            self.read(|view| Ok(store.write(CommitMode::Alone, |tx| tx.copy_runs(&view, ids))))?;
        // A damaged timer of another run on one of the records must not end the whole plan.
        if copied.is_err() {
            return Ok(None);
        }
        // What is overdue happens with or without a migration.
        simulation.run_until(now)?;
        let last_delivery = copy.deliveries(None, &Page::Last, 1)?.pop().map_or(0, |it| it.id);
        let report = copy.operate(Mending::Migrate(StepMap::default()), ids, None)?;
        simulation.run_until(now)?;
        if simulation.limit_reached().is_some() {
            return Ok(None);
        }

        let deliveries = copy.deliveries(None, &Page::After(last_delivery), usize::MAX)?;
        let sends = deliveries.into_iter().map(|delivery| delivery.action).collect();
        let mut tried = Tried { sends, ..Tried::default() };
        let is_refused = |id: RunId| report.refused.iter().any(|refusal| refusal.id == id);
        for &id in ids.iter().filter(|id| !is_refused(**id)) {
            let run = copy.run(id)?;
            match run.state {
                RunState::Finished => tried.finished += 1,
                RunState::Cancelled => tried.cancelled += 1,
                RunState::Running => tried.faults.extend(copy.read(|view| fault_of(view, &run))?),
            }
        }
        Ok(Some(tried))
    }
}

#[derive(Default)]
struct Tried {
    finished: u64,
    cancelled: u64,
    /// One for each run that is stuck.
    faults: Vec<Fault>,
    sends: Vec<String>,
}

fn fault_of(view: View, run: &Run) -> Result<Option<Fault>> {
    let timers = view.timers_by_id(&run.timers())?;
    let failed = timers.iter().find(|timer| timer.state == State::Error);
    Ok(run.fault().or_else(|| failed?.details.fault.as_ref()).cloned())
}
