//! Makes the entry of the stuck list for a timer, a run, a delivery or a missing action.

use super::advice::Adviser;
use super::obstacles::missing_action;
use crate::calendar::format_duration;
use crate::clock::{Duration, Timestamp};
use crate::model::{
    Advice, Branch, BranchStatus, Catalog, Delivery, DeliveryState, Fault, Hold, Remedy, Run,
    Source, State, Stuck, Timer,
};
use crate::store::{FilterContext, MissingAction, StoredTimer, View};
use crate::text::Text;
use crate::{Result, text};

pub struct Examiner<'a> {
    view: View<'a>,
    context: &'a FilterContext,
    adviser: Adviser<'a>,
    holds: Vec<Hold>,
}

/// Makes an entry that names nothing yet, and whose advice is its remedy.
pub fn entry(name: String, since: Timestamp, cause: Text, remedy: Remedy) -> Stuck {
    Stuck {
        name,
        delivery: None,
        timer: None,
        run: None,
        clock: None,
        since,
        cause,
        remedy,
        advice: Advice::new(remedy, Text::default()),
        cause_id: String::new(),
        shared_cause: Text::default(),
        workflow: None,
        step: None,
        action: None,
        sla: None,
        record: None,
    }
}

impl<'a> Examiner<'a> {
    pub fn new(view: View<'a>, context: &'a FilterContext, catalog: &'a Catalog) -> Result<Self> {
        Ok(Self { view, context, adviser: Adviser::new(view, catalog)?, holds: view.holds()? })
    }

    /// Lists what is stuck among these timers, this run and these deliveries.
    pub fn among(
        &self,
        timers: &[Timer],
        run: Option<&Run>,
        deliveries: &[Delivery],
    ) -> Result<Vec<Stuck>> {
        let mut stuck = Vec::new();
        for timer in timers.iter().filter(|timer| !timer.state.has_ended()) {
            stuck.extend(self.of_timer(&self.view.timer(timer.id)?)?);
        }
        if let Some(run) = run {
            stuck.extend(self.of_run(run)?);
        }
        for delivery in deliveries.iter().filter(|delivery| delivery.state == DeliveryState::Failed)
        {
            stuck.push(self.of_delivery(delivery)?);
        }
        Ok(stuck)
    }

    pub fn of_missing_action(&self, action: &MissingAction) -> Result<Stuck> {
        let since = self.view.config()?.map_or(self.context.now, |config| config.version.at);
        let stuck = Stuck {
            action: Some(action.name.clone()),
            shared_cause: text!("The config lacks it.", "Sie fehlt in der Konfiguration."),
            ..entry(action.name.clone(), since, missing_action(action), Remedy::EditConfig)
        };
        Ok(stuck.identify_cause())
    }

    pub fn of_timer(&self, timer: &StoredTimer) -> Result<Option<Stuck>> {
        let fault = timer.details.fault.clone().unwrap_or_else(|| Text::default().into());
        let mut stuck = match timer.state {
            State::Error if timer.check_readable().is_err() => Stuck {
                shared_cause: unreadable(),
                ..entry(timer.name.clone(), timer.since, fault.message.clone(), Remedy::CancelTimer)
            },
            State::Error => {
                entry(timer.name.clone(), timer.since, fault.message.clone(), Remedy::RetryTimer)
            }
            _ => match self.of_late_timer(timer) {
                Some(stuck) => stuck,
                None => return Ok(None),
            },
        };
        let run = self.view.run_of(timer)?;
        let branch = run.as_ref().and_then(|run| branch_at_step(run, timer));
        if stuck.remedy == Remedy::RetryTimer {
            stuck.advice = self.adviser.on_timer(timer, &fault, run.as_ref(), branch)?;
        }
        stuck.timer = Some(timer.id);
        if let Some(run) = &run {
            stuck = placed(stuck, run, branch);
        }
        stuck.record.clone_from(&timer.record);
        // One edit would give all the members of a group the same script.
        let own_script = match &timer.spec.source {
            Source::Script(script) if branch.is_none() && stuck.remedy == Remedy::RetryTimer => {
                script
            }
            _ => "",
        };
        Ok(Some(stuck.identify_cause_in(own_script)))
    }

    fn of_late_timer(&self, timer: &Timer) -> Option<Stuck> {
        let is_old = |instant: Timestamp| Some(instant) < self.context.overdue_before;
        let (since, cause, shared_cause) = match (timer.state, timer.due) {
            (State::Executing, _) if is_old(timer.since) => {
                let age = age(timer.since, self.context.now);
                let cause = text!(
                    "Its due time has been computing for {age}, although an engine runs.",
                    "Seine Fälligkeit wird seit {age} berechnet, obwohl eine Engine läuft."
                );
                let shared = text!(
                    "Their due times are still computing, although an engine runs.",
                    "Ihre Fälligkeit wird noch immer berechnet, obwohl eine Engine läuft."
                );
                (timer.since, cause, shared)
            }
            (State::Waiting, Some(due)) if is_old(due) && is_old(timer.since) => {
                let age = age(due, self.context.now);
                let cause = text!(
                    "It is {age} overdue, although an engine runs.",
                    "Er ist seit {age} überfällig, obwohl eine Engine läuft."
                );
                let shared = text!(
                    "They are overdue, although an engine runs.",
                    "Sie sind überfällig, obwohl eine Engine läuft."
                );
                (due, cause, shared)
            }
            _ => return None,
        };
        Some(Stuck { shared_cause, ..entry(timer.name.clone(), since, cause, Remedy::FireTimer) })
    }

    pub fn of_run(&self, run: &Run) -> Result<Option<Stuck>> {
        let stuck = match run.fault() {
            _ if !run.is_live() => None,
            Some(fault) if run.is_damaged => {
                let stuck =
                    entry(title(run), run.started, fault.message.clone(), Remedy::CancelRun);
                Some(placed(Stuck { shared_cause: unreadable(), ..stuck }, run, None))
            }
            Some(fault) => Some(self.of_failed_run(run, fault)?),
            None if run.progress.branches.is_empty() => {
                let cause =
                    text!("The run has no live step.", "Der Lauf hat keinen aktiven Schritt.");
                Some(placed(entry(title(run), run.started, cause, Remedy::CancelRun), run, None))
            }
            None => self.of_idle_run(run),
        };
        Ok(stuck.map(Stuck::identify_cause))
    }

    fn of_failed_run(&self, run: &Run, fault: &Fault) -> Result<Stuck> {
        let progress = &run.progress;
        // A condition that pauses the run comes before a failed step.
        let branch = match progress.pauses.fault() {
            Some(_) => None,
            None => progress.branches.iter().find(|branch| branch.fault().is_some()),
        };
        let since = branch.map(|branch| branch.since).or(progress.pauses.since());
        let since = since.unwrap_or(run.started);
        let stuck = Stuck {
            advice: self.adviser.on_run(run, fault, branch)?,
            ..entry(title(run), since, fault.message.clone(), Remedy::RetryRun)
        };
        let mut stuck = placed(stuck, run, branch);
        // A group names its step by itself.
        stuck.share_cause();
        if let Some(branch) = branch {
            let step = text!("Step {} failed:", "Schritt {} schlug fehl:", run.step_name(branch));
            stuck.cause = step.then(&fault.message);
        }
        Ok(stuck)
    }

    fn of_idle_run(&self, run: &Run) -> Option<Stuck> {
        let branch = run.longest_idle().filter(|branch| branch.since < self.context.idle_before)?;
        let name = run.step_name(branch);
        let age = age(branch.since, self.context.now);
        let (cause, shared_cause, remedy) = if branch.status == BranchStatus::Manual {
            let cause = text!(
                "Step {name} has waited {age} for an operator.",
                "Schritt {name} wartet seit {age} auf eine Entscheidung."
            );
            let shared = text!("They wait for an operator.", "Sie warten auf eine Entscheidung.");
            (cause, shared, Remedy::ChooseOutcome)
        } else {
            let cause = text!(
                "Step {name} has waited {age} for its condition.",
                "Schritt {name} wartet seit {age} auf seine Bedingung."
            );
            let shared = text!("They wait for their condition.", "Sie warten auf ihre Bedingung.");
            (cause, shared, Remedy::EditRecord)
        };
        let mut stuck = Stuck { shared_cause, ..entry(title(run), branch.since, cause, remedy) };
        // A migration may mend a condition, but makes no decision.
        if remedy == Remedy::EditRecord {
            stuck.advice = self.adviser.with_todays_workflow(stuck.advice, run, Some(branch));
        }
        Some(placed(stuck, run, Some(branch)))
    }

    pub fn of_delivery(&self, delivery: &Delivery) -> Result<Stuck> {
        let name = match (delivery.timer, delivery.run) {
            (Some(timer), _) => self.view.timer(timer)?.into_timer().name,
            (None, Some(run)) => title(&self.view.run(run)?),
            (None, None) => delivery.action.clone(),
        };
        let last = delivery.attempts.last();
        let Delivery { action, failures, .. } = delivery;
        let status = last.map_or("", |attempt| &attempt.status);
        let cause = text!(
            "The action {action} gave up after attempt {failures}: {status}.",
            "Die Aktion {action} hat nach Versuch {failures} aufgegeben: {status}."
        );
        let since = last.map_or(delivery.created, |attempt| attempt.at);
        let mut stuck = Stuck {
            delivery: Some(delivery.id),
            timer: delivery.timer,
            run: delivery.run,
            action: Some(action.clone()),
            shared_cause: text!("Gave up: {status}.", "Aufgegeben: {status}."),
            ..entry(name, since, cause, Remedy::RetryDelivery)
        };
        if Hold::covering(&self.holds, action).is_some() {
            stuck.advice.message = text!(
                "The action is on hold, so a retry waits for its release.",
                "Die Aktion ist gesperrt; eine Wiederholung wartet auf die Freigabe."
            );
        }
        Ok(stuck.identify_cause())
    }
}

/// Finds the branch whose step started the timer.
fn branch_at_step<'a>(run: &'a Run, timer: &Timer) -> Option<&'a Branch> {
    let branch = &run.progress.branches[run.branch_of(timer.id)?];
    let is_at_step = branch.step.is_some() && !matches!(branch.status, BranchStatus::Starting(_));
    is_at_step.then_some(branch)
}

/// Notes the run that an entry belongs to, and the step at which it stands.
fn placed(stuck: Stuck, run: &Run, branch: Option<&Branch>) -> Stuck {
    Stuck {
        run: Some(run.id),
        record: Some(run.record.clone()),
        workflow: Some(run.name().to_owned()),
        step: branch.map(|branch| run.step_name(branch).to_owned()),
        ..stuck
    }
}

fn title(run: &Run) -> String {
    run.with_record(run.name())
}

fn unreadable() -> Text {
    text!("Their rows in the store cannot be read.", "Ihre Zeilen im Speicher sind nicht lesbar.")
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
