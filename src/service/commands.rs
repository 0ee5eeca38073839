//! Everything that changes the store.

use std::path::Path;

use super::Service;
use crate::calendar::DateInput;
use crate::clock::Duration;
use crate::engine::{
    By, Created, Draft, Import, ImportOptions, Preparer, Preview, Pruned, Work, fingerprint,
    has_zone, refusable,
};
use crate::model::{
    Catalog, DeliveryId, DeliveryOperation, Fields, Operation, Record, Run, RunId, RunOperation,
    RunRequest, State, TimerId, TimerRequest,
};
use crate::store::Pace;
use crate::{Error, Result, text};

/// Things operated on in one transaction, so that timers fire between the parts of a large operation.
const PART: usize = 2000;

/// The result of an operation on several things, each of which succeeds or is refused by itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub done: Vec<i64>,
    pub refused: Vec<Refusal>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub id: i64,
    /// The timer's state, where that is the obstacle.
    pub state: Option<State>,
    /// `NotFound`, `Conflict` or `Invalid`.
    pub error: Error,
}

impl Service {
    fn preparer<'a>(&'a self, catalog: &'a Catalog) -> Preparer<'a> {
        Preparer {
            core: &self.core,
            catalog,
            now: self.now(),
            needs_zones: self.needs_zones,
            import: None,
        }
    }

    fn drafts(&self, requests: &[TimerRequest]) -> Vec<Result<Draft>> {
        let catalog = self.catalog();
        let preparer = self.preparer(&catalog);
        let draft = |request: &TimerRequest| {
            let spec = request.spec()?;
            let fingerprint = fingerprint(request, &spec);
            let draft = preparer.draft(request, spec, fingerprint, None);
            draft.or_else(|error| preparer.repeat(request, fingerprint).ok_or(error))
        };
        requests.iter().map(draft).collect()
    }

    /// Computes a due time and stores nothing. What would put the timer into `error` is an error here.
    pub fn preview(&self, request: &TimerRequest) -> Result<Preview> {
        self.preparer(&self.catalog()).preview(request)
    }

    pub fn create(&self, request: &TimerRequest) -> Result<Created> {
        self.create_each(std::slice::from_ref(request)).swap_remove(0)
    }

    /// Independent creations in one commit, with one result for each.
    pub fn create_each(&self, requests: &[TimerRequest]) -> Vec<Result<Created>> {
        let created = self.by(None).and_then(|by| {
            let (mut drafts, mut refusals) = (Vec::with_capacity(requests.len()), Vec::new());
            for (index, draft) in self.drafts(requests).into_iter().enumerate() {
                match draft {
                    Ok(draft) => drafts.push(draft),
                    Err(error) => refusals.push((index, error)),
                }
            }
            let mut results = if drafts.is_empty() {
                Vec::new()
            } else {
                self.core.change(Pace::Shared, |work| work.create(drafts, &by))?
            };
            for (index, error) in refusals {
                results.insert(index, Err(error));
            }
            Ok(results)
        });
        created.unwrap_or_else(|error| vec![Err(error); requests.len()])
    }

    /// All or none, in one commit. An error's field is such as `3.duration`.
    pub fn create_all(&self, requests: &[TimerRequest]) -> Result<Vec<Created>> {
        fn all<T>(results: Vec<Result<T>>) -> Result<Vec<T>> {
            let placed = |index: usize, error: Error| {
                let field = error
                    .field
                    .as_ref()
                    .map_or_else(|| index.to_string(), |field| format!("{index}.{field}"));
                Error { field: Some(field), ..error }
            };
            results
                .into_iter()
                .enumerate()
                .map(|(index, it)| it.map_err(|error| placed(index, error)))
                .collect()
        }
        let by = self.by(None)?;
        let drafts = all(self.drafts(requests))?;
        self.core.change(Pace::Alone, |work| all(work.create(drafts, &by)?))
    }

    /// All or none, in constant memory, without holding up the engine.
    pub fn import(&self, options: ImportOptions) -> Result<Import> {
        let by = if options.dry_run { By::system() } else { self.by(None)? };
        Import::begin(self.core.clone(), options, self.needs_zones, by)
    }

    pub fn operate(
        &self,
        operation: Operation,
        ids: &[TimerId],
        reason: Option<&str>,
    ) -> Result<Report> {
        self.each(ids, reason, |work, id, by, obstacle| {
            let mut timer = work.tx.timer(id)?;
            *obstacle = Some(timer.state).filter(|state| !operation.applies_to(*state));
            if let (Operation::Reschedule(DateInput::Local(local)), None) = (operation, *obstacle)
                && self.needs_zones
            {
                let run = timer.run.map(|run| work.tx.run(run)).transpose()?;
                if !has_zone(&timer.spec, &timer.setup, run.as_ref()) {
                    return Err(super::ambiguous_date(local).at("at"));
                }
            }
            work.operate(operation, &mut timer, by)
        })
    }

    pub fn operate_runs(
        &self,
        operation: RunOperation,
        ids: &[RunId],
        reason: Option<&str>,
    ) -> Result<Report> {
        self.each(ids, reason, |work, id, by, _| work.operate_on_run(operation, id, by))
    }

    pub fn operate_deliveries(
        &self,
        operation: DeliveryOperation,
        ids: &[DeliveryId],
        reason: Option<&str>,
    ) -> Result<Report> {
        self.each(ids, reason, |work, id, by, _| work.operate_on_delivery(operation, id, by))
    }

    /// `operate` may name the state that stands in its way.
    fn each(
        &self,
        ids: &[i64],
        reason: Option<&str>,
        operate: impl Fn(&mut Work, i64, &By, &mut Option<State>) -> Result<()>,
    ) -> Result<Report> {
        let (by, mut report) = (self.by(reason)?, Report::default());
        let pace = if ids.len() > PART { Pace::Bulk } else { Pace::Shared };
        for part in ids.chunks(PART) {
            let committed = report.done.len();
            let outcome = self.core.change(pace, |work| {
                for &id in part {
                    let mut state = None;
                    match refusable(operate(work, id, &by, &mut state))? {
                        Ok(()) => report.done.push(id),
                        Err(error) => report.refused.push(Refusal { id, state, error }),
                    }
                }
                Ok(())
            });
            match outcome {
                Err(error) if committed > 0 => {
                    return Err(error.within(text!(
                        "Stopped after {committed} were done.",
                        "Nach {committed} erledigten abgebrochen."
                    )));
                }
                other => other?,
            }
        }
        Ok(report)
    }

    /// Creates or changes a record, moves the timers that follow it, and checks its runs' conditions.
    pub fn set_record(&self, key: &str, changes: &Fields) -> Result<Record> {
        let by = self.by(None)?;
        self.core.change(Pace::Shared, |work| work.change_record(key, changes, None, &by))?;
        self.record(key)
    }

    pub fn start_run(&self, request: &RunRequest) -> Result<Run> {
        let by = self.by(None)?;
        self.run(self.core.change(Pace::Shared, |work| work.start_run(request, &by))?)
    }

    /// Ends a manual step. `step` is needed only while the run waits at several.
    pub fn choose(
        &self,
        run: RunId,
        step: Option<&str>,
        outcome: &str,
        reason: Option<&str>,
    ) -> Result<Run> {
        let by = self.by(reason)?;
        self.core.change(Pace::Shared, |work| work.choose(run, step, outcome, &by))?;
        self.run(run)
    }

    /// Deletes timers and runs that ended longer ago, with their history, in small batches.
    pub fn prune(&self, older_than: Duration) -> Result<Pruned> {
        self.by(None)?;
        self.core.prune(older_than, &|| false)
    }

    /// A consistent copy, while the engine runs. Refuses to overwrite.
    pub fn backup(&self, to: &Path) -> Result<()> {
        self.core.store.backup(to)
    }
}
