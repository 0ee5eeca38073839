//! The rules for runs, in memory. It knows no store, process or downtime: everything happens at
//! its own instant, and every run sees every version.

mod run;
mod timer;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use waitdeck::clock::Timestamp;
use waitdeck::model::{Operation, RunOperation};

use self::run::Run;
use super::outcome::RecordOutcome;
use super::workflows::CLOSING;

pub type Values = BTreeMap<String, Value>;
type Name = &'static str;

#[derive(Clone, Debug)]
pub enum Act {
    Set(Name, Values),
    /// A workflow, on a record, with changes to it.
    Start(Name, Name, Values),
    Choose(i64, Name),
    Run(i64, RunOperation),
    /// A run, and which of the timers that it has had.
    Timer(i64, usize, Operation),
    /// Another edition of the config.
    Configure(usize),
    Mend(i64, Mend),
}

#[derive(Clone, Copy, Debug)]
pub enum Mend {
    /// The old and the new name of a step that was renamed.
    Migrate(Option<(Name, Name)>),
    /// A step, and its outcome.
    Skip(Name, Name),
    /// From one step to another.
    Goto(Name, Name),
}

#[derive(Default)]
struct Record {
    values: Values,
    versions: Vec<(Timestamp, Values)>,
}

/// What a run needs from the rest of the model.
struct RunContext<'a> {
    now: i64,
    /// By the config in force.
    closing: i64,
    values: &'a Values,
    timers_made: &'a mut usize,
    reached: &'a mut BTreeSet<Name>,
}

#[derive(Default)]
pub struct Model {
    pub now: i64,
    /// The features that have come into play.
    pub reached: BTreeSet<Name>,
    edition: usize,
    records: BTreeMap<Name, Record>,
    /// Ids count from 1.
    runs: Vec<Run>,
    timers_made: usize,
}

impl Model {
    pub fn new(now: i64) -> Self {
        Self { now, ..Self::default() }
    }

    pub fn next_due(&self) -> Option<i64> {
        self.runs.iter().filter_map(Run::next_timer).map(|(due, ..)| due).min()
    }

    /// Lets time pass. At one instant, steps go first by run, and then timers by due time and age.
    pub fn advance(&mut self, to: i64) {
        loop {
            if let Some(index) = self.runs.iter().position(Run::has_step) {
                let changes = self.with_run(index, Run::take_step).unwrap_or_default();
                if self.change(self.runs[index].record, &changes) {
                    self.note_woken_runs(index);
                }
                continue;
            }
            let timers = self.runs.iter().enumerate();
            let next = timers.filter_map(|(index, run)| Some((run.next_timer()?, index))).min();
            let Some(((due, _, timer), index)) = next.filter(|((due, ..), _)| *due <= to) else {
                break;
            };
            self.now = self.now.max(due);
            self.with_run(index, |run, context| run.fire(context, timer));
        }
        self.now = to;
    }

    fn note_woken_runs(&mut self, author: usize) {
        let mut others = self.runs.iter().enumerate().filter(|(index, _)| *index != author);
        if others.any(|(_, run)| run.has_step()) {
            self.reached.insert("a run wakes another");
        }
    }

    pub fn apply(&mut self, act: &Act) {
        match *act {
            Act::Set(record, ref values) => _ = self.change(record, values),
            Act::Start(workflow, record, ref values) => {
                self.change(record, values);
                self.runs.push(Run::new(workflow, self.edition, record, self.now));
                self.with_run(self.runs.len() - 1, Run::check);
            }
            Act::Choose(id, outcome) => {
                self.with_run(super::index_of(id), |run, context| run.choose(context, outcome));
            }
            Act::Run(id, operation) => {
                self.with_run(super::index_of(id), |run, context| run.operate(context, operation));
            }
            Act::Timer(id, timer, operation) => {
                self.with_run(super::index_of(id), |run, context| {
                    run.operate_on_timer(context, timer, operation);
                });
            }
            Act::Mend(id, mend) => {
                let edition = self.edition;
                self.with_run(super::index_of(id), |run, context| run.mend(context, mend, edition));
            }
            Act::Configure(edition) => self.edition = edition,
        }
        self.advance(self.now);
    }

    /// Tells whether this made a version.
    fn change(&mut self, key: Name, values: &Values) -> bool {
        let record = self.records.entry(key).or_default();
        let mut changes = values.clone();
        changes.retain(|field, value| record.values.get(field).unwrap_or(&Value::Null) != value);
        if changes.is_empty() {
            return false;
        }
        record.values.extend(changes.clone());
        record.versions.push((Timestamp::from_millis(self.now), changes.clone()));
        for index in 0..self.runs.len() {
            if self.runs[index].record == key {
                self.with_run(index, |run, context| run.see_version(context, &changes));
            }
        }
        true
    }

    fn with_run<T>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut Run, &mut RunContext) -> T,
    ) -> T {
        let run = &mut self.runs[index];
        let mut context = RunContext {
            now: self.now,
            closing: CLOSING[self.edition],
            values: &self.records[run.record].values,
            timers_made: &mut self.timers_made,
            reached: &mut self.reached,
        };
        work(run, &mut context)
    }

    /// All that an operator could do now.
    pub fn operator_acts(&self) -> Vec<Act> {
        let runs = (1..).zip(&self.runs);
        runs.flat_map(|(id, run)| run.operator_acts(id, CLOSING[self.edition])).collect()
    }

    /// All migrations, skips and gotos that an operator could do now.
    pub fn mending_acts(&self) -> Vec<Act> {
        (1..).zip(&self.runs).flat_map(|(id, run)| run.mending_acts(id, self.edition)).collect()
    }

    pub fn outcome(&self, key: &str) -> RecordOutcome {
        let runs = (1..).zip(&self.runs).filter(|(_, run)| run.record == key);
        RecordOutcome {
            versions: self.records[key].versions.clone(),
            runs: runs.map(|(id, run)| (id, run.outcome(self.edition))).collect(),
        }
    }
}
