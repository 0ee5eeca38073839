//! What needs an operator, each with its cause and its remedy.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::Service;
use super::clock_advice::advice_on_clock;
use super::stuck_entries::{Examiner, entry};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{DeliveryState, EngineInfo, Remedy, SlaClock, Stretch, Stuck};
use crate::store::{FilterContext, View};

impl Service {
    /// Gives what a filter needs to know to tell what is stuck.
    pub(super) fn context(&self, engine: Option<&EngineInfo>) -> FilterContext {
        let now = self.now();
        let catalog = self.catalog();
        let limit = now - catalog.policy.stuck_overdue;
        FilterContext {
            now,
            // An engine that has just started is still catching up.
            overdue_before: engine.is_some_and(|engine| engine.since < limit).then_some(limit),
            idle_before: now - catalog.policy.stuck_waiting,
            outdated: Vec::new(),
            outdated_slas: Vec::new(),
            causes: Arc::default(),
            outdated_runs: Vec::new(),
        }
    }

    /// Lists up to `limit` things that need an operator, each with its cause and its remedy.
    /// Missing actions come first, then timers, runs, clocks and deliveries.
    pub fn stuck(&self, limit: usize) -> Result<Vec<Stuck>> {
        self.first_stuck(limit, |_| true)
    }

    /// Lists the first `limit` entries that are wanted.
    pub(crate) fn first_stuck(
        &self,
        limit: usize,
        is_wanted: impl Fn(&Stuck) -> bool,
    ) -> Result<Vec<Stuck>> {
        let mut found = Vec::new();
        self.each_stuck(|stuck| {
            if found.len() < limit && is_wanted(&stuck) {
                found.push(stuck);
            }
            if found.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(found)
    }

    /// Visits the entries of the stuck list in its order, all as of one moment.
    pub(super) fn each_stuck(&self, mut visit: impl FnMut(Stuck) -> ControlFlow<()>) -> Result<()> {
        let context = self.context(self.engine().as_ref());
        let catalog = self.catalog();
        self.read(|view| {
            let examiner = Examiner::new(view, &context, &catalog)?;
            let (timers, runs) = view.stuck(&context, usize::MAX)?;
            let clocks = view.stuck_clocks(usize::MAX)?;
            let deliveries = view.delivery_ids(Some(DeliveryState::Failed))?;
            let actions = self.missing_actions(&view)?;
            let entries = (actions
                .iter()
                .map(|action| examiner.of_missing_action(action).map(Some)))
            .chain(timers.iter().map(|id| examiner.of_timer(&view.timer(*id)?)))
            .chain(runs.iter().map(|id| examiner.of_run(&view.run(*id)?)))
            .chain(clocks.iter().map(|id| self.of_clock(view, &view.clock(*id)?)))
            .chain(
                deliveries.iter().map(|id| examiner.of_delivery(&view.delivery(*id)?).map(Some)),
            );
            for entry in entries {
                if entry?.is_some_and(|stuck| visit(stuck).is_break()) {
                    break;
                }
            }
            Ok(())
        })
    }

    fn of_clock(&self, view: View, clock: &SlaClock) -> Result<Option<Stuck>> {
        let Some(fault) = &clock.fault else { return Ok(None) };
        let definition = self.core.configs.seen_in(&view)?.sla_of(&view, clock);
        let advice = advice_on_clock(clock, fault, definition.ok().as_ref());
        let since = clock_stuck_since(view, clock);
        let remedy = match advice.remedy {
            Remedy::EditRecord => Remedy::EditRecord,
            _ => Remedy::MigrateClock,
        };
        let stuck = Stuck {
            advice,
            clock: Some(clock.id),
            sla: Some(clock.sla.clone()),
            record: Some(clock.record.clone()),
            ..entry(clock.name(), since, fault.message.clone(), remedy)
        };
        Ok(Some(stuck.identify_cause()))
    }
}

/// Gives the time of the version that made a clock stuck. Its stretch may begin at another time,
/// because `start_field` moves it.
pub(super) fn clock_stuck_since(view: View, clock: &SlaClock) -> Timestamp {
    let began = |stretch: &Stretch| {
        // The record may be damaged, and the clock must be listed all the same.
        let versions = view.versions(&clock.record, stretch.version + 1, 1).unwrap_or_default();
        versions.first().map_or(stretch.from, |version| version.at)
    };
    let without_terms = clock.stretches.iter().find(|stretch| stretch.terms.is_none()).map(began);
    let failing = clock.doubts.failing_since.map(|(since, _)| since);
    without_terms.into_iter().chain(failing).min().unwrap_or_else(|| began(clock.present()))
}
