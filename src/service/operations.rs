//! What operators do to timers, runs and deliveries, singly or in bulk.

use std::cell::Cell;
use std::collections::{BTreeSet, HashSet};

use super::Service;
use super::aftermath::{Aftermath, last_delivery};
use super::relapses::Relapse;
use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::due;
use crate::engine::{self, ActNotes, Actor, NewAnswers, Work, has_zone};
use crate::model::{
    ActId, AnyOperation, ClockOperation, DeliveryId, DeliveryOperation, Filter, NewTime, Operation,
    Run, RunId, RunOperation, State, Timer, TimerId,
};
use crate::store::{CommitMode, FilterContext, Task, View};
use crate::text::Text;
use crate::{Error, ErrorKind, Result, text};

/// The most targets in one transaction. Timers fire between the parts of a larger operation.
const PART: usize = 2000;

/// What an operation acts on. A list of ids converts into it.
#[derive(Clone, Copy, Debug)]
pub struct Targets<'a> {
    pub ids: &'a [i64],
    /// The filter that selected them. One that no longer matches it when its turn comes is spared.
    pub filter: Option<&'a Filter>,
}

impl<'a, T: AsRef<[i64]> + ?Sized> From<&'a T> for Targets<'a> {
    fn from(ids: &'a T) -> Self {
        Self { ids: ids.as_ref(), filter: None }
    }
}

/// The result of an operation on several things, each of which succeeds or is refused by itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The id of this act, which [`Service::undo`] takes. It is None if nothing was changed.
    pub operation: Option<ActId>,
    pub done: Vec<i64>,
    pub refused: Vec<Refusal>,
    /// Those that were set going and have failed again. They are not among `done`.
    pub failed: Vec<Relapse>,
    /// Those of `done` whose scripts were still running, so that they may yet fail.
    pub pending: Vec<i64>,
    /// What has followed at once from a migration, skip or goto.
    pub aftermath: Aftermath,
}

impl Report {
    /// Whether the operation has succeeded for every target.
    pub fn is_whole(&self) -> bool {
        self.refused.is_empty() && self.failed.is_empty() && self.pending.is_empty()
    }
}

/// A target that was left as it is, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub id: i64,
    /// The timer's state, where that is the obstacle.
    pub state: Option<State>,
    /// Its kind is `NotFound`, `Conflict`, `Invalid` or `Damaged`.
    pub error: Error,
    /// Why a migration, skip, goto or edit cannot be done, in the words of its preview. A target
    /// that merely no longer matches the filter has none.
    pub obstacle: Option<Text>,
}

/// What stays the same from one part of an operation to the next.
struct Order<'a> {
    operation: AnyOperation,
    actor: Actor,
    /// Its id, from the first part that has changed something.
    act: Cell<Option<ActId>>,
    filter: Option<(&'a Filter, FilterContext)>,
    is_bulk: bool,
}

impl Service {
    /// Carries out an operation on timers, runs or deliveries.
    pub fn operate<'a>(
        &self,
        operation: impl Into<AnyOperation>,
        targets: impl Into<Targets<'a>>,
        reason: Option<&str>,
    ) -> Result<Report> {
        let Targets { ids, filter } = targets.into();
        let order = Order {
            operation: operation.into(),
            actor: self.actor(reason)?,
            act: Cell::default(),
            filter: match filter {
                Some(filter) => Some((filter, self.context_for(filter)?)),
                None => None,
            },
            is_bulk: ids.len() > PART,
        };
        let distinct = adds_up(&order.operation).then(|| without_repeats(ids));
        let ids = distinct.as_deref().unwrap_or(ids);
        if !order.operation.spec().may_fail_again() {
            return self.operate_in_parts(&order, ids);
        }
        let (last_event, last_delivery) =
            self.read(|view| Ok((view.last_event()?, last_delivery(&view)?)))?;
        let mut report = self.operate_in_parts(&order, ids)?;
        let (failed, pending) = self.find_relapses(&order.operation, &report.done, last_event)?;
        if let AnyOperation::Mend(_) = order.operation {
            report.aftermath = self.aftermath(&report.done, last_delivery)?;
        }
        let failed_ids: BTreeSet<_> = failed.iter().map(|relapse| relapse.id).collect();
        report.done.retain(|id| !failed_ids.contains(id));
        report.failed = failed;
        report.pending = pending;
        Ok(report)
    }

    /// [`Service::operate`] for runs.
    pub fn operate_runs<'a>(
        &self,
        operation: RunOperation,
        runs: impl Into<Targets<'a>>,
        reason: Option<&str>,
    ) -> Result<Report> {
        self.operate(operation, runs, reason)
    }

    /// [`Service::operate`] for deliveries.
    pub fn operate_deliveries(
        &self,
        operation: DeliveryOperation,
        ids: &[DeliveryId],
        reason: Option<&str>,
    ) -> Result<Report> {
        self.operate(operation, ids, reason)
    }

    /// The ids that `filter` selects for `operation`, in rising order.
    pub fn select_targets(&self, operation: &AnyOperation, filter: &Filter) -> Result<Vec<i64>> {
        let context = self.context_for(filter)?;
        self.read(|view| matching_ids(&view, operation, filter, &context, None))
    }

    /// The runs of these timers that have ended. It follows a change that is committed already,
    /// so it passes over a row that cannot be read and does not fail.
    pub(crate) fn ended_runs_of(&self, timers: &[TimerId]) -> Vec<Run> {
        let ids: BTreeSet<_> = timers.iter().filter_map(|id| self.timer(*id).ok()?.run).collect();
        ids.into_iter().filter_map(|id| self.run(id).ok()).filter(|run| !run.is_live()).collect()
    }

    /// Ends a manual step. `step` is needed only while the run waits at several.
    pub fn choose(
        &self,
        run: RunId,
        step: Option<&str>,
        outcome: &str,
        reason: Option<&str>,
    ) -> Result<Run> {
        Ok(self.choose_with_id(run, step, outcome, reason)?.0)
    }

    /// [`Service::choose`], which also returns the id of this act.
    pub fn choose_with_id(
        &self,
        run: RunId,
        step: Option<&str>,
        outcome: &str,
        reason: Option<&str>,
    ) -> Result<(Run, ActId)> {
        let actor = self.actor(reason)?;
        self.bring_up_to_date(&[self.run(run)?.record])?;
        let act = self.change(|work| {
            engine::choose(work, run, step, outcome, &actor)?;
            engine::log_choice(work, &actor)
        })?;
        Ok((self.run(run)?, act))
    }

    /// Does what is due on these records, so that it comes before the operator's act.
    pub(super) fn bring_up_to_date(&self, records: &[String]) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        self.change(|work| records.iter().try_for_each(|key| engine::do_what_is_due(work, key)))
    }

    fn operate_in_parts(&self, order: &Order, ids: &[i64]) -> Result<Report> {
        let mut report = Report::default();
        let mut tasks = Vec::new();
        let mut failure = None;
        for ids in ids.chunks(PART) {
            match self.commit_part(order, ids) {
                Ok((part, following)) => {
                    order.act.set(part.operation);
                    report.operation = part.operation;
                    report.done.extend(part.done);
                    report.refused.extend(part.refused);
                    tasks.extend(following);
                }
                Err(error) => {
                    failure = Some(error);
                    break;
                }
            }
        }
        self.core.await_tasks(tasks);
        match (failure, report.done.len()) {
            (None, _) => Ok(report),
            (Some(error), 0) => Err(error),
            (Some(error), done) => Err(error.within(text!(
                "Stopped after {done} were done.",
                "Nach {done} erledigten abgebrochen."
            ))),
        }
    }

    /// Returns the report on these ids, and the tasks that are still to follow.
    fn commit_part(&self, order: &Order, ids: &[i64]) -> Result<(Report, Vec<Task>)> {
        let records = self.read(|view| {
            let mut records = Vec::new();
            for &id in ids {
                records.extend(record_to_await(&view, &order.operation, id, self.now())?);
            }
            Ok(records)
        })?;
        self.bring_up_to_date(&records)?;
        let answers = self.new_answers(&order.operation, ids)?;
        let mode = if order.is_bulk { CommitMode::Bulk } else { CommitMode::Shared };
        self.core.commit(mode, |work| {
            let report = self.operate_on_each(work, order, ids, &answers)?;
            // In bulk, the steps that follow wait until every target has had its turn.
            if !order.is_bulk {
                engine::finish_own_tasks(work)?;
            }
            Ok(report)
        })
    }

    fn operate_on_each(
        &self,
        work: &mut Work,
        order: &Order,
        ids: &[i64],
        answers: &NewAnswers,
    ) -> Result<Report> {
        let Order { operation, actor, filter, .. } = order;
        let matching = match filter {
            Some((filter, context)) => {
                Some(matching_ids(work.tx, operation, filter, context, Some(ids))?)
            }
            None => None,
        };
        let check_still_matches = |id| match &matching {
            Some(ids) if ids.binary_search(&id).is_err() => Err(no_longer_matches(id)),
            _ => Ok(()),
        };
        let mut report = Report::default();
        let mut notes = ActNotes::new(operation);
        for &id in ids {
            let mut forbidding_state = None;
            let mut obstacle = None;
            let note_obstacle = |error: &Error| obstacle = Some(error.message.clone());
            let outcome = work.part(|work| match operation {
                AnyOperation::Timer(operation) => {
                    let mut timer = work.tx.timer(id)?;
                    // A state that forbids it says more than that the filter has lost the timer.
                    if operation.applies_to(timer.state) {
                        check_still_matches(id)?;
                        self.check_date_is_clear(work, *operation, &timer)?;
                    } else {
                        forbidding_state = Some(timer.state);
                    }
                    notes.before_timer(work.tx, &timer)?;
                    engine::take_new_answer(&mut timer, answers);
                    engine::operate_on_timer(work, *operation, &mut timer, actor)
                }
                AnyOperation::Run(operation) => {
                    check_still_matches(id)?;
                    notes.before_run(work.tx, id)?;
                    engine::operate_on_run(work, *operation, id, actor)
                }
                AnyOperation::Mend(mending) => {
                    check_still_matches(id)?;
                    let mended = engine::mend_run(work, mending, id, answers, actor);
                    let mended = mended.inspect_err(note_obstacle);
                    mended.map(drop).map_err(|error| naming_the_run(error, id))
                }
                AnyOperation::Edit(edit) => {
                    let mut timer = work.tx.timer(id)?;
                    if timer.state.has_ended() {
                        forbidding_state = Some(timer.state);
                    } else {
                        check_still_matches(id)?;
                    }
                    engine::edit_timer(work, edit, &mut timer, self.needs_zones, actor)
                        .inspect_err(note_obstacle)
                }
                AnyOperation::Clock(ClockOperation::Migrate) => {
                    check_still_matches(id)?;
                    engine::migrate_clock(work, id, actor)
                }
                AnyOperation::Delivery(operation) => {
                    engine::operate_on_delivery(work.tx, *operation, id, actor)
                }
            })?;
            if outcome.is_ok() {
                notes.after(work.tx)?;
            }
            match outcome {
                Ok(()) => report.done.push(id),
                Err(error) => {
                    report.refused.push(Refusal { id, state: forbidding_state, error, obstacle });
                }
            }
        }
        report.operation = notes.save(work, order.act.get(), actor)?;
        Ok(report)
    }

    /// Refuses a new date without an offset where the user may mean another zone than GMT.
    fn check_date_is_clear(&self, work: &Work, operation: Operation, timer: &Timer) -> Result<()> {
        let local = match operation.new_time() {
            Some(NewTime::Date(DateInput::Local(local))) => local,
            Some(NewTime::Near(near, None)) => near.seen_from(timer.setup.zone.local(work.tx.now)),
            _ => return Ok(()),
        };
        let run = timer.run.map(|run| work.tx.run(run)).transpose()?;
        if self.needs_zones && !has_zone(&timer.spec, &timer.setup, run.as_ref()) {
            return Err(super::ambiguous_date(local).at("at"));
        }
        Ok(())
    }
}

/// Whether doing it a second time would go further. An id that is given twice then counts once.
fn adds_up(operation: &AnyOperation) -> bool {
    matches!(
        operation,
        AnyOperation::Mend(_)
            | AnyOperation::Edit(_)
            | AnyOperation::Timer(Operation::Skip | Operation::RescheduleTo(_))
    )
}

fn without_repeats(ids: &[i64]) -> Vec<i64> {
    let mut seen = HashSet::new();
    ids.iter().copied().filter(|id| seen.insert(*id)).collect()
}

/// The ids that match, in rising order. With `among`, only those ids are tested.
fn matching_ids(
    view: &View,
    operation: &AnyOperation,
    filter: &Filter,
    context: &FilterContext,
    among: Option<&[i64]>,
) -> Result<Vec<i64>> {
    match operation {
        AnyOperation::Timer(operation) => {
            let spares_rescheduled = *operation == Operation::Recalculate;
            view.timer_ids(filter, context, spares_rescheduled, among)
        }
        AnyOperation::Edit(_) => view.timer_ids(filter, context, false, among),
        AnyOperation::Run(_) | AnyOperation::Mend(_) => view.run_ids(filter, context, among),
        AnyOperation::Clock(_) => view.clock_ids(filter, context, among),
        AnyOperation::Delivery(_) => Err(Error::invalid(text!(
            "Deliveries have no filters. Give their ids.",
            "Für Zustellungen gibt es keine Filter. Geben Sie ihre IDs an."
        ))
        .at("filter")),
    }
}

/// The record that must be up to date first. What sets work going again comes after all that was
/// due before it. What stops or overrides work does not wait, since a script may hang.
fn record_to_await(
    view: &View,
    operation: &AnyOperation,
    id: i64,
    now: Timestamp,
) -> Result<Option<String>> {
    match operation {
        AnyOperation::Timer(Operation::Resume | Operation::Retry) | AnyOperation::Edit(_) => {
            Ok(view.find_timer(id)?.and_then(|timer| timer.into_timer().record))
        }
        AnyOperation::Timer(Operation::Fire | Operation::Recalculate) => {
            // With nothing overdue in the store, the timer need not be read a second time.
            if view.first_due()?.is_none_or(|due| due > now) {
                return Ok(None);
            }
            let timer = view.find_timer(id)?.filter(|timer| timer.due > Some(now));
            let Some(key) = timer.and_then(|timer| timer.into_timer().record) else {
                return Ok(None);
            };
            Ok(view.first_due_timer(&key, now)?.map(|_| key))
        }
        // A timer that is sent into the past must not overtake those that are overdue.
        AnyOperation::Timer(
            operation @ (Operation::Reschedule(_) | Operation::RescheduleTo(_)),
        ) => {
            let timer = view.find_timer(id)?.filter(|timer| {
                let new =
                    operation.new_time().and_then(|time| due::new_time(time, timer, now).ok());
                timer.due > Some(now) && new.is_some_and(|new| new <= now)
            });
            Ok(timer.and_then(|timer| timer.into_timer().record))
        }
        AnyOperation::Run(RunOperation::Resume | RunOperation::Retry) | AnyOperation::Mend(_) => {
            Ok(view.find_run(id)?.map(|run| run.record))
        }
        AnyOperation::Timer(Operation::Cancel | Operation::Pause | Operation::Skip)
        | AnyOperation::Run(RunOperation::Cancel | RunOperation::Pause)
        | AnyOperation::Clock(ClockOperation::Migrate)
        | AnyOperation::Delivery(_) => Ok(None),
    }
}

fn naming_the_run(error: Error, id: RunId) -> Error {
    match error.kind {
        ErrorKind::Conflict | ErrorKind::Invalid => error.within(text!("Run {id}:", "Lauf {id}:")),
        _ => error,
    }
}

fn no_longer_matches(id: i64) -> Error {
    Error::conflict(text!(
        "{id} no longer matches the filter, and was left as it is.",
        "{id} passt nicht mehr zum Filter und bleibt unverändert."
    ))
}
