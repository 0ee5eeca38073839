//! What needs an operator, each with its cause and its remedy.

use super::Service;
use super::obstacles::missing_action;
use crate::calendar::format_duration;
use crate::clock::{Duration, Timestamp};
use crate::model::{
    BranchStatus, Delivery, DeliveryState, EngineInfo, Page, Remedy, Run, RunState, SlaClock,
    State, Stretch, Stuck, Timer,
};
use crate::store::{FilterContext, View};
use crate::text::Text;
use crate::{Result, text};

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
        }
    }

    /// Lists up to `limit` things that need an operator, each with its cause and its remedy.
    /// Missing actions come first, then timers, runs, clocks and deliveries.
    pub fn stuck(&self, limit: usize) -> Result<Vec<Stuck>> {
        let context = self.context(self.engine().as_ref());
        self.read(|view| {
            let (timers, runs) = view.stuck(&context, limit)?;
            let mut stuck = Vec::new();
            for action in self.missing_actions(&view)? {
                stuck.push(Stuck {
                    clock: None,
                    cause: missing_action(&action),
                    name: action.name,
                    delivery: None,
                    timer: None,
                    run: None,
                    since: view.config()?.map_or(context.now, |config| config.version.at),
                    remedy: Remedy::EditConfig,
                });
            }
            for id in timers {
                stuck.extend(of_timer(view, &*view.timer(id)?, &context));
            }
            for id in runs {
                stuck.extend(of_run(&view.run(id)?, &context));
            }
            for id in view.stuck_clocks(limit)? {
                stuck.extend(self.of_clock(view, &view.clock(id)?)?);
            }
            let failed = view.deliveries(
                Some(DeliveryState::Failed),
                &Page::First,
                limit.saturating_sub(stuck.len()),
            )?;
            stuck.extend(among(view, &context, &[], None, &failed)?);
            stuck.truncate(limit);
            Ok(stuck)
        })
    }

    fn of_clock(&self, view: View, clock: &SlaClock) -> Result<Option<Stuck>> {
        let Some(fault) = &clock.fault else { return Ok(None) };
        let definition = self.core.configs.seen_in(&view)?.sla_of(&view, clock);
        let is_outdated = definition.map_or(true, |it| it.migration_may_mend(clock));
        Ok(Some(Stuck {
            name: clock.name(),
            delivery: None,
            timer: None,
            run: None,
            clock: Some(clock.id),
            since: clock_stuck_since(view, clock),
            cause: fault.message.clone(),
            remedy: clock.remedy(is_outdated),
        }))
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

/// Lists what is stuck among these timers, this run and these deliveries.
pub fn among(
    view: View,
    context: &FilterContext,
    timers: &[Timer],
    run: Option<&Run>,
    deliveries: &[Delivery],
) -> Result<Vec<Stuck>> {
    let mut stuck: Vec<Stuck> =
        timers.iter().filter_map(|timer| of_timer(view, timer, context)).collect();
    stuck.extend(run.and_then(|run| of_run(run, context)));
    for delivery in deliveries.iter().filter(|delivery| delivery.state == DeliveryState::Failed) {
        stuck.push(of_delivery(view, delivery)?);
    }
    Ok(stuck)
}

/// Words the time since `since`: to the second below an hour, to the minute below a day, and to the
/// hour above that.
fn age(since: Timestamp, now: Timestamp) -> String {
    let age = now - since;
    let unit = if age < Duration::hours(1) {
        Duration::seconds(1)
    } else if age < Duration::days(1) {
        Duration::minutes(1)
    } else {
        Duration::hours(1)
    };
    format_duration(Duration::millis(age.as_millis() / unit.as_millis() * unit.as_millis()))
}

fn of_timer(view: View, timer: &Timer, context: &FilterContext) -> Option<Stuck> {
    let is_old = |instant: Timestamp| Some(instant) < context.overdue_before;
    let (since, cause, remedy) = match (timer.state, timer.due) {
        (State::Error, _) => {
            let cause = timer.details.fault.clone().map(|fault| fault.message).unwrap_or_default();
            let is_readable =
                view.timer(timer.id).is_ok_and(|stored| stored.check_readable().is_ok());
            (timer.since, cause, if is_readable { Remedy::RetryTimer } else { Remedy::CancelTimer })
        }
        (State::Executing, _) if is_old(timer.since) => {
            let age = age(timer.since, context.now);
            let cause = text!(
                "Its due time has been computing for {age}, although an engine runs.",
                "Seine Fälligkeit wird seit {age} berechnet, obwohl eine Engine läuft."
            );
            (timer.since, cause, Remedy::FireTimer)
        }
        (State::Waiting, Some(due)) if is_old(due) && is_old(timer.since) => {
            let age = age(due, context.now);
            let cause = text!(
                "It is {age} overdue, although an engine runs.",
                "Er ist seit {age} überfällig, obwohl eine Engine läuft."
            );
            (due, cause, Remedy::FireTimer)
        }
        _ => return None,
    };
    Some(Stuck {
        clock: None,
        name: timer.name.clone(),
        delivery: None,
        timer: Some(timer.id),
        run: timer.run,
        since,
        cause,
        remedy,
    })
}

fn title(run: &Run) -> String {
    run.with_record(run.name())
}

/// Tells since when a live run has been stuck, why, and what helps.
fn diagnose_run(run: &Run, context: &FilterContext) -> Option<(Timestamp, Text, Remedy)> {
    let progress = &run.progress;
    if let Some(fault) = run.fault() {
        if run.is_damaged {
            return Some((run.started, fault.message.clone(), Remedy::CancelRun));
        }
        if progress.pauses.fault().is_none()
            && let Some(branch) = progress.branches.iter().find(|branch| branch.fault().is_some())
        {
            let step = text!("Step {} failed:", "Schritt {} schlug fehl:", run.step_name(branch));
            return Some((branch.since, step.then(&fault.message), Remedy::RetryRun));
        }
        let since = progress.pauses.since().unwrap_or(run.started);
        return Some((since, fault.message.clone(), Remedy::RetryRun));
    }
    if progress.branches.is_empty() {
        let cause = text!("The run has no live step.", "Der Lauf hat keinen aktiven Schritt.");
        return Some((run.started, cause, Remedy::CancelRun));
    }
    let branch = run.longest_idle().filter(|branch| branch.since < context.idle_before)?;
    let name = run.step_name(branch);
    let age = age(branch.since, context.now);
    if branch.status == BranchStatus::Manual {
        let cause = text!(
            "Step {name} has waited {age} for an operator.",
            "Schritt {name} wartet seit {age} auf eine Entscheidung."
        );
        Some((branch.since, cause, Remedy::ChooseOutcome))
    } else {
        let cause = text!(
            "Step {name} has waited {age} for its condition.",
            "Schritt {name} wartet seit {age} auf seine Bedingung."
        );
        Some((branch.since, cause, Remedy::EditRecord))
    }
}

fn of_run(run: &Run, context: &FilterContext) -> Option<Stuck> {
    if run.state != RunState::Running {
        return None;
    }
    let (since, cause, remedy) = diagnose_run(run, context)?;
    Some(Stuck {
        clock: None,
        name: title(run),
        delivery: None,
        timer: None,
        run: Some(run.id),
        since,
        cause,
        remedy,
    })
}

fn of_delivery(view: View, delivery: &Delivery) -> Result<Stuck> {
    let name = match (delivery.timer, delivery.run) {
        (Some(timer), _) => view.timer(timer)?.into_timer().name,
        (None, Some(run)) => title(&view.run(run)?),
        (None, None) => delivery.action.clone(),
    };
    let last = delivery.attempts.last();
    let Delivery { action, failures, .. } = delivery;
    let status = last.map_or("", |attempt| &attempt.status);
    Ok(Stuck {
        clock: None,
        name,
        delivery: Some(delivery.id),
        timer: delivery.timer,
        run: delivery.run,
        since: last.map_or(delivery.created, |attempt| attempt.at),
        cause: text!(
            "The action {action} gave up after attempt {failures}: {status}.",
            "Die Aktion {action} hat nach Versuch {failures} aufgegeben: {status}."
        ),
        remedy: Remedy::RetryDelivery,
    })
}
