//! Which timers, runs or deliveries an operation would act on, for a preview before it.

use super::Service;
use crate::Result;
use crate::engine::NewAnswers;
use crate::model::{
    AnyOperation, ArgumentValues, Catalog, DeliveryId, DeliveryState, Filter, FilterKey, Mending,
    Operation, OperationSpec, Scope, State, TargetKind, Test,
};
use crate::store::View;

impl Service {
    /// Lists the ids that `filter` selects for an operation whose arguments are not known yet.
    pub(crate) fn select_for(&self, spec: &OperationSpec, filter: &Filter) -> Result<Vec<i64>> {
        let mut examples = ArgumentValues::default();
        for argument in spec.arguments {
            examples.set(argument, argument.example);
        }
        self.select_targets(&spec.build(&examples)?, filter)
    }

    /// Lists the ids of the deliveries in `state`, or of all, in rising order.
    pub(crate) fn select_deliveries(
        &self,
        state: Option<DeliveryState>,
    ) -> Result<Vec<DeliveryId>> {
        self.read(|view| view.delivery_ids(state))
    }

    /// Keeps those of `ids` that the operation applies to. They are in rising order afterwards.
    pub(crate) fn keep_fitting(&self, spec: &OperationSpec, ids: &mut Vec<i64>) -> Result<()> {
        ids.sort_unstable();
        let context = self.context(None);
        let catalog = self.catalog();
        *ids = self.read(|view| {
            if let Scope::Timers(states) = spec.scope {
                let filter = Filter::of(Test::State(FilterKey::State, states.to_vec()));
                return view.timer_ids(&filter, &context, false, Some(ids));
            }
            let mut fitting = Vec::new();
            for &id in ids.iter() {
                if fits(view, spec, id, &catalog)? {
                    fitting.push(id);
                }
            }
            Ok(fitting)
        })?;
        Ok(())
    }

    /// Names a target for a confirmation. One that has been pruned meanwhile has no name.
    pub(crate) fn name_of_target(&self, kind: TargetKind, id: i64) -> Result<String> {
        self.read(|view| match kind {
            TargetKind::Timer => Ok(view.timer(id)?.into_timer().name),
            TargetKind::Run => Ok(view.run(id)?.title()),
            TargetKind::Delivery => Ok(view.delivery(id)?.action),
            TargetKind::Clock => Ok(view.clock(id)?.name()),
        })
    }

    /// Lists the keys of the definitions that outdated runs keep.
    pub(super) fn outdated_runs(&self) -> Result<Vec<String>> {
        self.runs_outdated_by(&self.catalog())
    }

    pub(super) fn runs_outdated_by(&self, catalog: &Catalog) -> Result<Vec<String>> {
        let mut keys = Vec::new();
        for (key, mut run) in self.read(|view| view.one_run_for_each_definition())? {
            // It stands for the others, which may well be sound.
            run.is_damaged = false;
            if run.is_outdated(catalog) {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    /// Runs the scripts whose answers the operation needs in its own transaction.
    pub(super) fn new_answers(&self, operation: &AnyOperation, ids: &[i64]) -> Result<NewAnswers> {
        match operation {
            AnyOperation::Mend(Mending::Migrate(map)) => {
                self.core.answer_new_scripts(&self.catalog(), ids, map)
            }
            AnyOperation::Timer(Operation::Recalculate) => {
                self.core.answer_failed_scripts(&self.catalog(), ids)
            }
            _ => Ok(NewAnswers::new()),
        }
    }
}

fn fits(view: View, spec: &OperationSpec, id: i64, catalog: &Catalog) -> Result<bool> {
    Ok(match spec.kind() {
        TargetKind::Timer => {
            view.find_timer(id)?.is_some_and(|timer| spec.applies_to_timer(timer.state))
        }
        TargetKind::Delivery => {
            view.find_delivery(id)?.is_some_and(|found| spec.applies_to_delivery(found.state))
        }
        TargetKind::Clock => view.find_clock(id)?.is_some(),
        TargetKind::Run => {
            let Some(run) = view.find_run(id)? else { return Ok(false) };
            let timers = view.timers_by_id(&run.timers())?;
            spec.applies_to_run(&run, timers.iter().any(|timer| timer.state == State::Error))
                && !spec.is_needless_for(&run, catalog)
        }
    })
}
