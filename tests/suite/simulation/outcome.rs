//! What a history has led to. It holds no timer's id and no time of a commit, since those depend
//! on when the work was done.

use std::collections::BTreeMap;

use serde_json::Value;
use waitdeck::calendar::Zone;
use waitdeck::clock::Timestamp;
use waitdeck::model::{Filter, Page, RunState, Sort, SortKey, State, Subject, Timer};
use waitdeck::service::Service;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordOutcome {
    pub versions: Vec<(Timestamp, BTreeMap<String, Value>)>,
    pub runs: BTreeMap<i64, RunOutcome>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunOutcome {
    pub state: RunState,
    pub is_paused: bool,
    pub has_fault: bool,
    pub is_outdated: bool,
    /// The steps of its live branches, sorted.
    pub at: Vec<String>,
    /// How and when each step ended last, and how often it has.
    pub visits: BTreeMap<String, (String, Timestamp, u32)>,
    /// In the order of their creation.
    pub timers: Vec<TimerOutcome>,
    /// Their actions, in the order in which they were queued.
    pub deliveries: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TimerOutcome {
    pub name: String,
    pub state: State,
    pub start: Timestamp,
    pub due: Option<Timestamp>,
    pub is_outdated: bool,
}

pub fn all_timers(service: &Service) -> Vec<Timer> {
    service.timers(&Filter::default(), Sort::by(SortKey::Id), &Page::First, usize::MAX).unwrap()
}

impl RecordOutcome {
    pub fn read(service: &Service, key: &str) -> Self {
        let everything = Filter::default();
        let mut outcome = Self::default();
        let mut versions = service.record_history(key, None, usize::MAX).unwrap();
        versions.sort_by_key(|it| it.version);
        for version in versions {
            let changes = version.changes.into_iter().map(|it| (it.path, it.new));
            outcome.versions.push((version.at, changes.collect()));
        }
        let timers = all_timers(service);
        let outdated = Filter::parse("is:outdated", Subject::Timers, Zone::UTC).unwrap();
        let outdated = service.select_timers(&outdated, None).unwrap();
        let outdated_runs = Filter::parse("is:outdated", Subject::Runs, Zone::UTC).unwrap();
        let outdated_runs = service.select_runs(&outdated_runs).unwrap();
        let mut deliveries = service.deliveries(None, &Page::First, usize::MAX).unwrap();
        deliveries.sort_by_key(|it| it.id);
        let runs = service.runs(&everything, &Page::First, usize::MAX).unwrap();
        for run in runs.iter().filter(|run| run.record == key) {
            let mut at: Vec<_> =
                run.progress.branches.iter().map(|it| run.step_name(it).to_owned()).collect();
            at.sort();
            let visits = run.progress.visits.iter().map(|(step, it)| {
                (run.workflow.steps[*step].name.clone(), (it.outcome.clone(), it.at, it.count))
            });
            let timers = timers.iter().filter(|it| it.run == Some(run.id)).map(|it| TimerOutcome {
                name: it.name.clone(),
                state: it.state,
                start: it.started,
                due: it.due,
                is_outdated: outdated.contains(&it.id),
            });
            let deliveries = deliveries.iter().filter(|it| it.run == Some(run.id));
            let found = RunOutcome {
                state: run.state,
                is_paused: run.is_paused(),
                has_fault: run.fault().is_some(),
                is_outdated: outdated_runs.contains(&run.id),
                at,
                visits: visits.collect(),
                timers: timers.collect(),
                deliveries: deliveries.map(|it| it.action.clone()).collect(),
            };
            outcome.runs.insert(run.id, found);
        }
        outcome
    }

    /// Part by part, so that a failure is short enough to read.
    pub fn assert_is(&self, expected: &Self, context: &str) {
        for (id, run) in &expected.runs {
            assert_eq!(self.runs.get(id), Some(run), "{context}: run {id}");
        }
        assert_eq!(self.versions, expected.versions, "{context}");
        assert_eq!(self.runs.len(), expected.runs.len(), "{context}");
    }
}
