//! Migrating, skipping and moving runs, editing timers, and what each of these reports.

mod edits;
mod interfaces;
mod migrations;
mod steps;

use waitdeck::calendar::Zone;
use waitdeck::model::{AnyOperation, EventKind, Filter, Mending, Page, StepMap, Subject};
use waitdeck::service::{Effects, Report};

use crate::support::TestStore;

/// A config with the workflow `w`, which has these settings and steps.
fn workflow(settings: &str, steps: &str) -> String {
    format!(
        "actions.mail.command = ['true']\nactions.page.command = ['true']\n\
         [workflows.w]\n{settings}\nsteps = [{steps}]"
    )
}

fn migrate(map: &[&str]) -> Mending {
    Mending::Migrate(StepMap::parse(map).unwrap())
}

fn skip(step: Option<&str>, outcome: Option<&str>) -> Mending {
    Mending::Skip { step: step.map(Into::into), outcome: outcome.map(Into::into), force: false }
}

fn goto(from: Option<&str>, step: &str) -> Mending {
    Mending::Goto { step: step.into(), from: from.map(Into::into), force: false }
}

impl TestStore {
    fn try_to(&self, operation: impl Into<AnyOperation>, id: i64) -> Report {
        self.service.operate(operation, &[id], Some("why")).unwrap()
    }

    #[track_caller]
    fn mend(&self, operation: impl Into<AnyOperation>, id: i64) {
        let report = self.try_to(operation, id);
        assert!(report.is_whole() && report.done == [id], "{report:?}");
    }

    /// Gives the cause of a refusal, which must leave no trace.
    #[track_caller]
    fn refusal_of(&self, operation: impl Into<AnyOperation>, id: i64) -> String {
        let last_event = self.service.last_event();
        let report = self.try_to(operation, id);
        assert_eq!(self.service.last_event(), last_event);
        report.refused[0].error.to_string()
    }

    /// Gives the effects of a preview, which must leave no trace.
    #[track_caller]
    fn foresee(&self, operation: impl Into<AnyOperation>, id: i64) -> Effects {
        let last_event = self.service.last_event();
        let mut groups = self.service.dry_run(operation, &[id]).unwrap();
        assert_eq!(self.service.last_event(), last_event);
        groups.remove(0).outcome.unwrap()
    }

    fn steps_of(&self, id: i64) -> Vec<String> {
        let run = self.service.run(id).unwrap();
        run.progress.branches.iter().map(|branch| run.step_name(branch).to_owned()).collect()
    }

    fn outdated_runs(&self) -> Vec<i64> {
        let filter = Filter::parse("is:outdated", Subject::Runs, Zone::UTC).unwrap();
        self.service.select_runs(&filter).unwrap()
    }

    /// The actor and the reason of each event of this kind.
    fn told_of(&self, kind: EventKind) -> Vec<String> {
        let all = self.service.events(&Filter::default(), &Page::After(0), 1000);
        let events = all.unwrap().into_iter().filter(|event| event.kind == kind);
        events.map(|event| format!("{}: {}", event.actor, event.reason.unwrap().en)).collect()
    }
}
