//! What an operation would do. It is carried out and taken back, so the preview cannot differ from it.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::aftermath::last_delivery;
use super::relapses::{Standing, standing};
use super::{Preview, Service};
use crate::clock::Timestamp;
use crate::engine::{self, Actor, NewAnswers, Work};
use crate::model::{
    AnyOperation, Branch, DeliveryId, Mending, Page, Run, RunId, RunState, State, Timer, TimerEdit,
    TimerId,
};
use crate::store::{Task, View};
use crate::text::Text;
use crate::{Error, ErrorKind, Result, text};

/// The most timers and deliveries of one target that are looked at.
const MOST_LISTED: usize = 2000;

/// Targets for which an operation would do the same.
#[derive(Clone, Debug, PartialEq)]
pub struct DryRunGroup {
    /// In rising order.
    pub ids: Vec<i64>,
    /// What would happen to each, or why each would be refused.
    pub outcome: Result<Effects>,
}

/// What an operation would do to one run or timer at once. Timers are named by their steps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects {
    /// The run's workflow. A timer has none here.
    pub workflow: Option<String>,
    /// The steps at which the run stands before.
    pub from: Vec<String>,
    /// The steps at which it stands afterwards.
    pub to: Vec<String>,
    /// How the run would end, if it would. For an edit, that is the timer's run.
    pub ended: Option<RunState>,
    pub is_paused: bool,
    /// The due time of an edited timer, unless it is paused or fails.
    pub due: Option<Timestamp>,
    pub cancelled: Vec<String>,
    /// The failed steps that would be tried again.
    pub retried: Vec<String>,
    pub fired: Vec<String>,
    /// The actions that would be delivered.
    pub sent: Vec<String>,
    /// The timers that would keep their due time, although the new definition gives another.
    pub outdated: Vec<String>,
    /// The joins that would go on without one of their branches.
    pub incomplete_joins: Vec<String>,
    /// The steps that two branches would do.
    pub doubled: Vec<String>,
    /// Why it would fail again.
    pub failure: Option<Text>,
    /// More scripts would run than a preview follows.
    pub is_cut_short: bool,
}

impl Service {
    /// Tells what a migration, skip, goto or edit would do, and changes nothing. Each target is
    /// tried by itself. The largest groups come first.
    pub fn dry_run(
        &self,
        operation: impl Into<AnyOperation>,
        ids: &[i64],
    ) -> Result<Vec<DryRunGroup>> {
        let operation = operation.into();
        let actor = self.rehearsing_actor()?;
        let answers = self.new_answers(&operation, ids)?;
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        ids.dedup();
        let targets = self.with_records(&operation, &ids)?;
        let outcomes = self.core.rehearse_on_records(&self.catalog(), targets, |work, id| {
            work.part(|work| match &operation {
                AnyOperation::Mend(mending) => try_mending(work, mending, id, &answers, &actor),
                AnyOperation::Edit(edit) => self.try_edit(work, edit, id, &actor),
                _ => Err(Error::invalid(text!(
                    "Only migrate, skip, goto and edit have a preview.",
                    "Nur migrate, skip, goto und edit haben eine Vorschau."
                ))),
            })
        })?;
        let mut alike: HashMap<Result<Effects>, Vec<i64>> = HashMap::new();
        for (id, outcome) in outcomes {
            alike.entry(outcome).or_default().push(id);
        }
        let mut groups: Vec<_> =
            alike.into_iter().map(|(outcome, ids)| DryRunGroup { ids, outcome }).collect();
        groups.sort_by_key(|group| (Reverse(group.ids.len()), group.ids.first().copied()));
        Ok(groups)
    }

    /// Tells when a timer would fire after an edit, and why. It changes nothing.
    pub fn preview_edit(&self, id: TimerId, edit: &TimerEdit) -> Result<Preview> {
        let actor = self.rehearsing_actor()?;
        let mut played = self.core.rehearse(&self.catalog(), &[id], |work, id| {
            work.part(|work| {
                let timer = work.tx.timer(id)?;
                if !edit.is_empty() || timer.state == State::Error {
                    self.try_edit(work, edit, id, &actor)?;
                }
                let edited = work.tx.timer(id)?.into_timer();
                let earlier_lines = timer.details.log.len().min(edited.details.log.len());
                let log = edited.details.log[earlier_lines..].to_vec();
                match (edited.explanation(), edited.details.fault) {
                    (Some(explanation), None) => Ok(Preview { explanation, log }),
                    (_, fault) => {
                        let field = fault.as_ref().and_then(|it| it.line).map(|_| "script".into());
                        let message = fault.map_or_else(no_figures, |it| it.message);
                        Err(Error { field, ..Error::invalid(message) })
                    }
                }
            })
        })?;
        played.pop().map_or_else(|| Err(Error::invalid(no_figures())), |(_, preview)| preview)
    }

    fn with_records(
        &self,
        operation: &AnyOperation,
        ids: &[i64],
    ) -> Result<Vec<(i64, Option<String>)>> {
        self.read(|view| {
            let record_of = |id| match operation {
                AnyOperation::Mend(_) => Ok(view.find_run(id)?.map(|run| run.record)),
                _ => Ok(view.find_timer(id)?.and_then(|timer| timer.into_timer().record)),
            };
            ids.iter().map(|&id| record_of(id).map(|record| (id, record))).collect()
        })
    }

    /// A preview needs the store's write lock, and is refused wherever the operation would be.
    fn rehearsing_actor(&self) -> Result<Actor> {
        if self.is_read_only {
            let message = text!(
                "Access is read-only. A preview carries the operation out and takes it back, so it needs write access.",
                "Der Zugriff ist nur lesend. Eine Vorschau führt den Vorgang aus und nimmt ihn zurück; sie braucht daher Schreibzugriff."
            );
            return Err(Error::new(ErrorKind::ReadOnly, message));
        }
        match self.read(|view| self.core.configs.refusal(&view))? {
            Some(refusal) => Err(Error::conflict(refusal)),
            None => self.named_actor(None),
        }
    }

    fn try_edit(
        &self,
        work: &mut Work,
        edit: &TimerEdit,
        id: TimerId,
        actor: &Actor,
    ) -> Result<Effects> {
        if let Some(record) = work.tx.timer(id)?.into_timer().record {
            engine::settle(work, &Task::Record(record))?;
        }
        let last_delivery = last_delivery(work.tx)?;
        let mut timer = work.tx.timer(id)?;
        engine::edit_timer(work, edit, &mut timer, self.needs_zones, actor)?;
        engine::settle(work, &Task::of(&timer))?;
        engine::fire_if_overdue(work, id)?;
        let timer = work.tx.timer(id)?.into_timer();
        let mut effects = Effects {
            is_paused: timer.state == State::Paused,
            due: timer.due.filter(|_| timer.state != State::Paused),
            sent: sent_after(work.tx, last_delivery)?,
            ended: work.tx.run_of(&timer)?.filter(|run| !run.is_live()).map(|run| run.state),
            ..Effects::default()
        };
        match timer.state {
            State::Finished => effects.fired.push(timer.name),
            State::Cancelled => effects.cancelled.push(timer.name),
            _ => {}
        }
        effects.note(standing(work.tx, &edit.clone().into(), id, 0)?);
        Ok(effects)
    }
}

fn no_figures() -> Text {
    text!("It has no due time yet.", "Er hat noch keine Fälligkeit.")
}

fn try_mending(
    work: &mut Work,
    mending: &Mending,
    id: RunId,
    answers: &NewAnswers,
    actor: &Actor,
) -> Result<Effects> {
    let task = Task::Record(work.tx.run(id)?.record);
    engine::settle(work, &task)?;
    let before = work.tx.run(id)?;
    let timers_before = work.tx.timers_of_run(id, MOST_LISTED)?;
    let (last_event, last_delivery) = (work.tx.last_event()?, last_delivery(work.tx)?);

    let hazards = engine::mend_run(work, mending, id, answers, actor)?;
    engine::settle(work, &task)?;

    let after = work.tx.run(id)?;
    let mut effects = Effects {
        workflow: Some(before.name().to_owned()),
        from: step_names(&before),
        to: step_names(&after),
        ended: (!after.is_live()).then_some(after.state),
        is_paused: after.is_paused(),
        sent: sent_after(work.tx, last_delivery)?,
        incomplete_joins: hazards.incomplete_joins,
        doubled: hazards.doubled,
        ..Effects::default()
    };
    let is_migration = matches!(mending, Mending::Migrate(_));
    if is_migration {
        effects.retried = failed_steps(&before, &timers_before);
    }
    let had_ended =
        |id| timers_before.iter().any(|timer| timer.id == id && timer.state.has_ended());
    for timer in work.tx.timers_of_run(id, MOST_LISTED)?.iter().filter(|it| !had_ended(it.id)) {
        let step = after.step_of_timer(timer).map(|index| &after.workflow.steps[index].name);
        let name = step.unwrap_or(&timer.name).clone();
        match timer.state {
            State::Finished => effects.fired.push(name),
            State::Cancelled => effects.cancelled.push(name),
            _ if is_migration && engine::drift(work.tx, timer, work.catalog)?.is_some() => {
                effects.outdated.push(name);
            }
            _ => {}
        }
    }
    effects.note(standing(work.tx, &mending.clone().into(), id, last_event)?);
    Ok(effects)
}

impl Effects {
    fn note(&mut self, standing: Standing) {
        match standing {
            Standing::Sound => {}
            Standing::Pending => self.is_cut_short = true,
            Standing::Failed(cause) => self.failure = Some(cause),
        }
    }
}

fn step_names(run: &Run) -> Vec<String> {
    run.live_steps().into_iter().map(|step| step.name.clone()).collect()
}

fn failed_steps(run: &Run, timers: &[Timer]) -> Vec<String> {
    let is_in_error = |id| timers.iter().any(|timer| timer.id == id && timer.state == State::Error);
    let has_failed =
        |branch: &&Branch| branch.fault().is_some() || branch.timer().is_some_and(is_in_error);
    let failed = run.progress.branches.iter().filter(has_failed);
    let name = |branch: &Branch| match run.entered_step(branch) {
        Some(_) if branch.is_held_at_start() => Some("start_when".to_owned()),
        step => step.map(|step| step.name.clone()),
    };
    failed.filter_map(name).collect()
}

fn sent_after(view: &View, last: DeliveryId) -> Result<Vec<String>> {
    let deliveries = view.deliveries(None, &Page::After(last), MOST_LISTED)?;
    Ok(deliveries.into_iter().map(|delivery| delivery.action).collect())
}
