//! What each command would act on, here and now. The hints and the tools both ask this.

use super::command::Command;
use super::confirm::{Batch, Change};
use super::form::{Control, Purpose};
use super::list::{Item, List, ListKind, Row};
use super::model::{Inspected, Model};
use super::picker::{Offer, Pick};
use crate::model::{
    Delivery, DeliveryState, NextMove, OperationSpec, Remedy, Run, RunId, State, StepKind, Stuck,
    TargetKind, Timer, Verb,
};
use crate::text;
use crate::text::Text;

/// This is a change, and the id of the one thing that it is made to.
pub type Planned = (Change, i64);

/// Whether a command would do something, and so is worth a hint.
pub fn applies(model: &Model, command: Command) -> bool {
    use Command as C;
    if model.settings.read_only && command.changes() {
        return false;
    }
    let source = &model.list().source;
    match command {
        C::Operate(&Verb::RECALCULATE) if !model.shows(ListKind::Drift) => {
            model.timer_details().is_some_and(|details| details.drift.is_some())
        }
        C::Operate(&Verb::EDIT) => editable_timer(model).is_some(),
        C::Operate(&Verb::RETRY) if !model.has_marks() && would_fail_again(model) => false,
        C::Mend if !model.has_marks() => model.selected().is_some(),
        C::Operate(&Verb::MIGRATE) if model.shows(ListKind::Runs) && model.has_marks() => {
            marked_rows(model.list()).any(|row| match &row.item {
                Item::Run(run, _) => run.is_outdated(&model.data.catalog),
                _ => false,
            })
        }
        _ if acts_on_marks(model, command) => may_fit_marks(model.list(), command),
        _ if command.is_tool() => !of_selection(model, command).is_empty(),
        C::Choose => model.run().is_some_and(|run| !outcomes(run).is_empty()),
        C::Edit if model.shows(ListKind::Schedules) => true,
        C::Edit => {
            model.run().is_some()
                || model.timer().is_some_and(|timer| timer.record.is_some())
                || model.clock().is_some()
        }
        C::SetField => model.has_marks() || record_key(model).is_some(),
        C::Export | C::GroupBy if model.shows_list() && model.selected().is_none() => false,
        C::GroupBy if model.shows_list() => !model.list().fields.known.is_empty(),
        C::ShowClocks => model.has_slas() && model.record().is_some(),
        C::ShowRun => run_id(model).is_some(),
        C::MarkAll if source.kind.is_paged() && source.is_default() => model.has_marks(),
        C::MarkAll => model.selected().is_some(),
        C::Open | C::Mark | C::Own(_) => model.selected().is_some() || !model.shows_list(),
        C::NextRow | C::PreviousRow => {
            model.inspector().is_some_and(|inspector| inspector.of == Inspected::Selection)
        }
        C::ScriptEditor => model.form().is_some_and(|form| form.focus.control() == Control::Area),
        C::CopyForm | C::SubmitAndAdd => {
            model.form().is_some_and(|form| form.purpose == Purpose::Timer)
        }
        _ => true,
    }
}

/// Where a command's hint stands among the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum HintPlace {
    First,
    Usual,
    Last,
}

/// The tools that mend come early where something has failed, and last where all is well.
pub fn hint_place(model: &Model, command: Command) -> HintPlace {
    let is_in_error = model.timer().is_some_and(|timer| timer.state == State::Error);
    match command {
        Command::Operate(&Verb::MIGRATE) if model.run().is_some() => HintPlace::First,
        Command::Operate(&Verb::EDIT) if !is_in_error => HintPlace::Last,
        Command::Operate(&Verb::GOTO) if !has_failed_run(model) => HintPlace::Last,
        Command::Operate(&Verb::SKIP) if !has_failed_run(model) && skips_step(model) => {
            HintPlace::Last
        }
        _ => HintPlace::Usual,
    }
}

fn has_failed_run(model: &Model) -> bool {
    has_failed_timer(model) || model.run().is_some_and(|run| run.fault().is_some())
}

/// Whether the timer or run in view has failed, and nothing has changed that a retry could use.
fn would_fail_again(model: &Model) -> bool {
    let is_retry =
        |remedy| matches!(remedy, Remedy::RetryTimer | Remedy::RetryRun | Remedy::RetryDelivery);
    let stuck = model.related().stuck;
    stuck.iter().any(|stuck| is_retry(stuck.remedy))
        && !stuck.iter().any(|stuck| is_retry(stuck.advice.remedy))
}

/// The timer in view, if its options can be edited.
pub fn editable_timer(model: &Model) -> Option<&Timer> {
    model.timer().filter(|timer| !timer.state.has_ended() && timer.details.clock.is_none())
}

/// A marked timer's run is not known once it has scrolled away, so that tool takes the selection.
pub fn acts_on_marks(model: &Model, command: Command) -> bool {
    let takes_marks = command != Command::CancelWorkflow || model.shows(ListKind::Stuck);
    // The form edits one timer, and records are deleted one by one.
    let is_for_one = matches!(command, Command::Operate(&Verb::EDIT) | Command::Delete);
    let takes_marks = takes_marks && !is_for_one;
    model.has_marks() && command.is_tool() && takes_marks
}

/// Returns the table's operation for a command on one kind of thing.
fn operation(command: Command, kind: TargetKind) -> Option<&'static OperationSpec> {
    let Command::Operate(verb) = command else { return None };
    OperationSpec::find(kind, verb.name)
}

/// Returns the operation that a command is on each row of a list, if it is the same for all.
pub fn operation_in(list: ListKind, command: Command) -> Option<&'static OperationSpec> {
    operation(command, list.target()?)
}

pub fn marked_rows(list: &List) -> impl Iterator<Item = &Row> {
    list.window.rows.iter().filter(|row| list.marks.contains(row.key.id))
}

/// Marks reach beyond the loaded rows, so this is only as sure as those can make it.
fn may_fit_marks(list: &List, command: Command) -> bool {
    if marked_rows(list).next().is_none() {
        return operation_in(list.source.kind, command).is_some() && list.selected().is_some();
    }
    marked_rows(list).any(|row| of_row(list.source.kind, row, command).is_some())
}

/// Returns what the command would do to a row, as far as the row itself tells. For a group it
/// returns what it would do to the first member.
pub fn of_row(list: ListKind, row: &Row, command: Command) -> Option<Planned> {
    let operation = operation_in(list, command);
    let fits = match &row.item {
        Item::Stuck(stuck) => return of_stuck(stuck, command),
        Item::StuckGroup(group) => return of_stuck(&group.first, command),
        Item::Record(record) if command == Command::Delete => {
            return Some((Change::DeleteRecord { key: record.key.clone() }, row.key.id));
        }
        Item::Timer(timer, _) => operation?.fits_timer(timer),
        Item::Run(run, next) => operation?.applies_to_run(run, *next == NextMove::Problem),
        Item::Delivery(delivery) => operation?.applies_to_delivery(delivery.state),
        Item::Drift(_) | Item::Clock(_) => true,
        Item::Schedule(..) | Item::Event(_) | Item::Record(_) => false,
    };
    if fits { Some((Change::Operate(operation?), row.key.id)) } else { None }
}

/// Returns what the command would do to the selected row, or to what the inspector shows.
pub fn of_selection(model: &Model, command: Command) -> Vec<Planned> {
    let list = model.list();
    // The details of a timer or run tell more than its row does.
    if model.shows_list()
        && let Some(row) = list.selected()
        && !matches!(row.item, Item::Timer(..) | Item::Run(..))
    {
        return Vec::from_iter(of_row(list.source.kind, row, command));
    }
    if let Some((clock, operation)) = model.clock().zip(operation(command, TargetKind::Clock)) {
        return vec![(Change::Operate(operation), clock.id)];
    }
    let own = Vec::from_iter(of_timer_or_run(model, command));
    let deliveries = of_failing_deliveries(model, command);
    // Any step can be skipped, but the operator means what is failing.
    let means_deliveries = command == Command::Operate(&Verb::SKIP) && !has_failed_run(model);
    if own.is_empty() || (means_deliveries && !deliveries.is_empty()) { deliveries } else { own }
}

/// Whether skipping means an occurrence of a series here.
pub fn skips_occurrence(model: &Model) -> bool {
    let is_on_timer = |(change, _): &Planned| matches!(change, Change::Operate(spec) if spec.kind() == TargetKind::Timer);
    of_selection(model, Command::Operate(&Verb::SKIP)).iter().any(is_on_timer)
}

/// Whether skipping means a step here, and not a delivery.
pub fn skips_step(model: &Model) -> bool {
    let is_on_run = |(change, _): &Planned| match change {
        Change::Operate(spec) => spec.kind() == TargetKind::Run,
        _ => false,
    };
    let is_on_marked_runs = model.shows(ListKind::Runs) && model.has_marks();
    is_on_marked_runs || of_selection(model, Command::Operate(&Verb::SKIP)).iter().any(is_on_run)
}

fn of_failing_deliveries(model: &Model, command: Command) -> Vec<Planned> {
    let Some(operation) = operation(command, TargetKind::Delivery) else { return Vec::new() };
    let failing = model.related().deliveries.iter().filter(|delivery| is_failing(delivery));
    let fitting = failing.filter(|delivery| operation.applies_to_delivery(delivery.state));
    fitting.map(|delivery| (Change::Operate(operation), delivery.id)).collect()
}

fn is_failing(delivery: &Delivery) -> bool {
    delivery.state == DeliveryState::Failed
        || (delivery.state == DeliveryState::Pending && !delivery.attempts.is_empty())
}

fn of_timer_or_run(model: &Model, command: Command) -> Option<Planned> {
    let (operation, id, fits) = match (model.timer(), model.run()) {
        (Some(timer), _) if command == Command::CancelWorkflow => {
            let cancel = OperationSpec::find(TargetKind::Run, Verb::CANCEL.name)?;
            let fits = model.run_of_timer().is_none_or(|run| cancel.applies_to_run(run, false));
            (cancel, timer.run?, fits)
        }
        (Some(timer), _) => {
            let operation = operation(command, TargetKind::Timer)?;
            (operation, timer.id, operation.fits_timer(timer))
        }
        (_, Some(run)) => {
            let operation = operation(command, TargetKind::Run)?;
            let fits = operation.applies_to_run(run, has_failed_timer(model));
            (operation, run.id, fits && !operation.is_needless_for(run, &model.data.catalog))
        }
        _ => return None,
    };
    fits.then_some((Change::Operate(operation), id))
}

fn has_failed_timer(model: &Model) -> bool {
    model.timers_of_run().iter().any(|timer| timer.state == State::Error)
}

/// Says why the run in view does not permit the command, in the words of the service.
pub fn run_refusal(model: &Model, command: Command) -> Option<Text> {
    let run = model.run().filter(|run| run.is_live())?;
    let operation = operation(command, TargetKind::Run)?;
    if operation.is_needless_for(run, &model.data.catalog) {
        let id = run.id;
        return Some(text!(
            "Run {id} has today's definition already.",
            "Lauf {id} hat schon die heutige Definition."
        ));
    }
    operation.run_refusal(run, has_failed_timer(model))
}

fn of_stuck(stuck: &Stuck, command: Command) -> Option<Planned> {
    let (operation, id) = match command {
        // These ask a question of their own, and so cannot be mixed with other remedies.
        Command::Mend if matches!(stuck.advice.remedy, Remedy::EditTimer | Remedy::SkipStep) => {
            return None;
        }
        Command::Mend if !stuck.advice.map.is_empty() => return None,
        Command::Mend => stuck.advised_operation()?,
        Command::CancelWorkflow => stuck.operation_on(TargetKind::Run, &Verb::CANCEL)?,
        Command::Operate(verb) => stuck.operation(verb)?,
        _ => return None,
    };
    Some((Change::Operate(operation), id))
}

/// Extends what is planned for a group's first member to all of them.
pub fn with_all_members(item: &Item, planned: Planned) -> Vec<Planned> {
    match (item, &planned.0) {
        (Item::StuckGroup(group), change @ Change::Operate(spec)) => {
            group.ids(spec.kind()).iter().map(|id| (change.clone(), *id)).collect()
        }
        _ => vec![planned],
    }
}

/// Groups the targets by their change.
pub fn batches(planned: impl IntoIterator<Item = Planned>) -> Vec<Batch> {
    let mut plan: Vec<Batch> = Vec::new();
    for (change, id) in planned {
        match plan.iter_mut().find(|batch| batch.change == change) {
            Some(batch) => batch.ids.push(id),
            None => plan.push(Batch { change, ids: vec![id] }),
        }
    }
    for batch in &mut plan {
        batch.ids.sort_unstable();
        batch.ids.dedup();
    }
    plan
}

/// The row knows its record's key before the details have come.
fn record_key(model: &Model) -> Option<&str> {
    let of_row = model.selected_in_view().and_then(Item::record_key);
    of_row.or(model.record().map(|record| record.key.as_str()))
}

pub fn run_id(model: &Model) -> Option<RunId> {
    match model.inspected() {
        Inspected::Run(id) => Some(id),
        _ => model.timer()?.run,
    }
}

/// Offers each outcome of each manual step at which the run waits.
pub fn outcomes(run: &Run) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (_, step) in run.manual_steps() {
        let StepKind::Manual(question) = &step.kind else { continue };
        for route in &step.routes {
            let outcome = route.outcome.clone();
            let pick = Pick::Outcome { run: run.id, step: step.name.clone(), outcome };
            offers.push(Offer::new(&route.outcome, format!("{}: {question}", step.name), pick));
        }
    }
    offers
}
