//! Creating timers, starting runs and changing records, singly or many in one commit.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;

use super::Service;
use crate::engine::{self, Actor, Created, Draft, Preparer, Preview, Started, Update, Work};
use crate::model::{Catalog, DatedChange, Fields, Record, Run, RunRequest, TimerRequest};
use crate::store::{CommitMode, Task};
use crate::{Error, Result, text};

/// One request among several that share a commit. Each succeeds or is refused by itself.
#[derive(Clone, Debug)]
pub(crate) enum Write {
    Timer(Box<TimerRequest>),
    Run(Box<RunRequest>),
    Record(String, Fields),
    /// A change of a record that carries its own time.
    DatedRecord(String, DatedChange),
}

#[derive(Clone, Debug)]
pub(crate) enum Written {
    Timer(Box<Created>),
    Run(Box<Started>),
    Record(Record),
}

/// A write that is on disk.
#[derive(Clone, Debug)]
pub(crate) struct Accepted {
    written: Written,
    /// The work that follows from the write, while that waits for a script.
    task: Option<Task>,
}

/// One or more writes, in the form in which the transaction takes them.
enum Batch<'a> {
    /// Timers that are stored together, which is much faster.
    Timers(Vec<Draft>),
    Run(&'a RunRequest),
    Record(&'a str, Update<'a>),
    Refused(Error),
}

/// Groups writes into batches, in their order.
#[derive(Default)]
struct Batches<'a> {
    list: Vec<Batch<'a>>,
    /// The records of the timers in the latest batch of timers.
    records: HashSet<String>,
}

impl Batches<'_> {
    /// Timers that are stored together write one version of a record, and each request must make its
    /// own. So a timer that changes a record of the latest batch starts a new batch.
    fn add_timer(&mut self, draft: Draft) {
        let record = draft.timer.record.clone();
        let needs_own_version = !draft.changes.is_empty()
            && record.as_ref().is_some_and(|record| self.records.contains(record));
        match self.list.last_mut() {
            Some(Batch::Timers(drafts)) if !needs_own_version => drafts.push(draft),
            _ => {
                self.list.push(Batch::Timers(vec![draft]));
                // Clearing would cost as much as the largest batch so far, each time.
                self.records = HashSet::new();
            }
        }
        self.records.extend(record);
    }
}

impl Write {
    fn timer(&self) -> Option<&TimerRequest> {
        if let Self::Timer(request) = self { Some(request) } else { None }
    }
}

impl Written {
    pub fn into_timer(self) -> Result<Created> {
        if let Self::Timer(created) = self { Ok(*created) } else { Err(wrong_kind_of_result()) }
    }

    pub fn into_run(self) -> Result<Started> {
        if let Self::Run(started) = self { Ok(*started) } else { Err(wrong_kind_of_result()) }
    }

    pub fn into_record(self) -> Result<Record> {
        if let Self::Record(record) = self { Ok(record) } else { Err(wrong_kind_of_result()) }
    }

    fn task(&self) -> Task {
        match self {
            Self::Timer(created) => Task::of(&created.timer),
            Self::Run(started) => Task::Record(started.run.record.clone()),
            Self::Record(record) => Task::Record(record.key.clone()),
        }
    }
}

fn wrong_kind_of_result() -> Error {
    Error::unavailable(text!(
        "A request got the result of another.",
        "Eine Anfrage erhielt das Ergebnis einer anderen."
    ))
}

impl Accepted {
    /// Tells whether [`Service::finish`] would return at once.
    pub fn is_finished(&self) -> bool {
        self.task.is_none()
    }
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

    /// Computes a due time and stores nothing. What would put the timer into `error` is an error here.
    pub fn preview(&self, request: &TimerRequest) -> Result<Preview> {
        self.preparer(&self.catalog()).preview(request)
    }

    /// Creates a timer. If the request's key is known, it returns the timer that has it.
    ///
    /// ```
    /// use waitdeck::clock::Duration;
    /// use waitdeck::model::TimerRequest;
    /// use waitdeck::service::{Options, Service};
    ///
    /// let service = Service::in_memory(Options::default())?;
    /// let request = TimerRequest {
    ///     name: Some("Call back".into()),
    ///     duration: Some("90m".into()),
    ///     key: Some("order-17".into()),
    ///     ..TimerRequest::default()
    /// };
    /// let timer = service.create(&request)?.timer;
    /// assert_eq!(timer.due, Some(timer.started + Duration::minutes(90)));
    /// assert!(!service.create(&request)?.is_new);
    /// # Ok::<(), waitdeck::Error>(())
    /// ```
    pub fn create(&self, request: &TimerRequest) -> Result<Created> {
        self.write(Write::Timer(Box::new(request.clone())))?.into_timer()
    }

    /// Creates many timers in one commit. Each request succeeds or is refused by itself, and has
    /// its own result.
    pub fn create_each(&self, requests: &[TimerRequest]) -> Vec<Result<Created>> {
        let writes: Vec<_> = requests.iter().cloned().map(Box::new).map(Write::Timer).collect();
        let accepted = self.accept(&writes).into_iter();
        accepted.map(|accepted| self.finish(accepted?)?.into_timer()).collect()
    }

    /// Creates all of the timers in one commit, or none. An error's field starts with the index of
    /// its request, as in `3.duration`.
    pub fn create_all(&self, requests: &[TimerRequest]) -> Result<Vec<Created>> {
        let actor = self.actor(None)?;
        let catalog = self.catalog();
        self.prepare_records(requests.iter(), |name| catalog.is_scripted(name))?;
        let preparer = self.preparer(&catalog);
        let drafts = requests.iter().map(|request| preparer.draft_or_repeat(request));
        let drafts = all_or_first_error(drafts)?;
        let (mut created, tasks) = self.core.commit(CommitMode::Alone, |work| {
            all_or_first_error(engine::create_each(work, drafts.clone(), &actor)?)
        })?;
        let unfinished: HashSet<Task> = tasks.iter().cloned().collect();
        self.core.await_tasks(tasks);
        for Created { timer, .. } in &mut created {
            if !unfinished.is_empty() && unfinished.contains(&Task::of(timer)) {
                *timer = self.timer(timer.id)?;
            }
        }
        Ok(created)
    }

    /// Creates or changes a record, moves the timers that follow it, and checks its runs'
    /// conditions.
    ///
    /// ```
    /// use serde_json::{from_value, json};
    /// use waitdeck::model::TimerRequest;
    /// use waitdeck::service::{Options, Service};
    ///
    /// let service = Service::in_memory(Options::default())?;
    /// service.set_record("INC-1", &from_value(json!({ "deadline": "2090-03-01T12:00:00Z" }))?)?;
    /// let request = TimerRequest {
    ///     name: Some("Resolve".into()),
    ///     record: Some("INC-1".into()),
    ///     field: Some("deadline".into()),
    ///     ..TimerRequest::default()
    /// };
    /// let id = service.create(&request)?.timer.id;
    ///
    /// service.set_record("INC-1", &from_value(json!({ "deadline": "2090-03-08T12:00:00Z" }))?)?;
    /// assert_eq!(service.timer(id)?.due, Some("2090-03-08T12:00:00Z".parse()?));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn set_record(&self, key: &str, changes: &Fields) -> Result<Record> {
        self.write(Write::Record(key.to_owned(), changes.clone()))?.into_record()
    }

    /// Makes the same change to each of the records, in shared commits. Each fails alone.
    pub fn set_records(&self, keys: &[String], changes: &Fields) -> Vec<Result<()>> {
        // A larger commit would keep other writers waiting.
        const AT_ONCE: usize = 100;
        let mut results = Vec::with_capacity(keys.len());
        for keys in keys.chunks(AT_ONCE) {
            let writes: Vec<_> =
                keys.iter().map(|key| Write::Record(key.clone(), changes.clone())).collect();
            for accepted in self.accept(&writes) {
                results.push(accepted.and_then(|accepted| self.finish(accepted)).map(drop));
            }
        }
        results
    }

    /// Reports what a record's values were at an earlier time. Its SLA clocks are worked out again
    /// with that version, and its timers and runs see what it does to the present values.
    pub fn set_record_at(&self, key: &str, change: &DatedChange) -> Result<Record> {
        self.write(Write::DatedRecord(key.to_owned(), change.clone()))?.into_record()
    }

    /// Deletes a record with its history and its SLA clocks, which past reports then lack. Returns
    /// the number of those clocks. It is refused while a live timer or run reads the record.
    pub fn delete_record(&self, key: &str, reason: Option<&str>) -> Result<usize> {
        let actor = self.actor(reason)?;
        self.change(|work| engine::delete_record(work, key, &actor))
    }

    /// Starts a run of a workflow. If the request's key is known, it returns the run that has it.
    ///
    /// ```
    /// use waitdeck::config::Config;
    /// use waitdeck::model::RunRequest;
    /// use waitdeck::service::{Options, Service};
    ///
    /// let toml = r#"
    ///     [[workflows.reminder.steps]]
    ///     name = "wait"
    ///     timer = { duration = "1h" }
    /// "#;
    /// let catalog = Config::parse(toml, ".".as_ref())?.catalog;
    /// let service = Service::in_memory(Options { catalog, ..Options::default() })?;
    ///
    /// let request = RunRequest { workflow: "reminder".into(), ..RunRequest::default() };
    /// let run = service.start_run(&request)?;
    /// assert_eq!(service.inspect_run(run.id)?.timers.len(), 1);
    /// # Ok::<(), waitdeck::Error>(())
    /// ```
    pub fn start_run(&self, request: &RunRequest) -> Result<Run> {
        Ok(self.start_or_find_run(request)?.run)
    }

    /// Starts a run as [`Service::start_run`] does, and also tells whether the run is new.
    pub fn start_or_find_run(&self, request: &RunRequest) -> Result<Started> {
        self.write(Write::Run(Box::new(request.clone())))?.into_run()
    }

    pub(crate) fn write(&self, write: Write) -> Result<Written> {
        self.finish(self.accept(&[write]).swap_remove(0)?)
    }

    /// Commits `writes` together, with one result for each. It waits for no script of a run, so
    /// that a slow one delays only the caller who asks for it in [`Service::finish`].
    pub(crate) fn accept(&self, writes: &[Write]) -> Vec<Result<Accepted>> {
        self.try_accept(writes).unwrap_or_else(|error| vec![Err(error); writes.len()])
    }

    fn try_accept(&self, writes: &[Write]) -> Result<Vec<Result<Accepted>>> {
        let actor = self.actor(None)?;
        // The store is asked for its config only if that is needed, and then once for all writes.
        let current = LazyCell::new(|| self.catalog());
        let is_scripted = |name: &str| current.is_scripted(name);
        let timers = || writes.iter().filter_map(Write::timer);
        self.prepare_records(timers(), is_scripted)?;

        // The config that was last seen is nearly always the one in force, so the writes are
        // prepared by it, and again if it was not. A script must not run twice, so it gets no guess.
        let has_script = timers().any(|request| reads_record_once(request, is_scripted));
        let guess = if has_script { None } else { self.core.configs.last_seen() };
        let mut is_guess = guess.is_some();
        let mut catalog = guess.unwrap_or_else(|| Arc::clone(&current));
        let (results, tasks) = loop {
            let batches = self.batches(writes, &catalog);
            let (results, tasks) = self.core.commit(CommitMode::Shared, |work| {
                if is_guess && !std::ptr::eq(work.catalog, Arc::as_ptr(&catalog)) {
                    return Ok(None);
                }
                let mut results = Vec::with_capacity(writes.len());
                for batch in &batches {
                    self.apply(work, batch, &actor, &mut results)?;
                }
                Ok(Some(results))
            })?;
            if let Some(results) = results {
                break (results, tasks);
            }
            catalog = self.catalog();
            is_guess = false;
        };
        let unfinished: HashSet<Task> = tasks.into_iter().collect();
        let accept = |written: Written| {
            let task =
                if unfinished.is_empty() { None } else { unfinished.get(&written.task()).cloned() };
            Accepted { written, task }
        };
        Ok(results.into_iter().map(|result| result.map(accept)).collect())
    }

    /// Waits for what follows from a write, and returns what it made as that is then.
    pub(crate) fn finish(&self, accepted: Accepted) -> Result<Written> {
        let Accepted { mut written, task } = accepted;
        let Some(task) = task else { return Ok(written) };
        self.core.await_tasks(vec![task]);
        match &mut written {
            Written::Timer(created) => created.timer = self.timer(created.timer.id)?,
            Written::Run(started) => started.run = self.run(started.run.id)?,
            Written::Record(record) => *record = self.record(&record.key)?,
        }
        Ok(written)
    }

    /// Tells whether [`Service::accept`] may have to wait for a script before it can commit this.
    /// The answer only chooses a thread, so the config that was last seen is good enough.
    pub(crate) fn may_wait_for_script(&self, write: &Write) -> bool {
        let is_scripted = |name: &str| {
            let catalog = self.core.configs.last_seen().unwrap_or_else(|| self.catalog());
            catalog.is_scripted(name)
        };
        write.timer().is_some_and(|request| reads_record_once(request, is_scripted))
    }

    /// Brings up to date the records that timers will read once and not follow, since such a timer
    /// must see all that was due on its record.
    fn prepare_records<'a>(
        &self,
        requests: impl Iterator<Item = &'a TimerRequest>,
        is_scripted: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let mut keys = Vec::new();
        for request in requests {
            if has_record(request) && reads_record_once(request, &is_scripted) {
                // A run that cannot be found is refused later, for its request alone.
                let of_run = || Some(self.run(request.run?).ok()?.record);
                keys.extend(request.record.clone().or_else(of_run));
            }
        }
        self.bring_up_to_date(&keys)
    }

    fn batches<'a>(&self, writes: &'a [Write], catalog: &Catalog) -> Vec<Batch<'a>> {
        let mut batches = Batches::default();
        for write in writes {
            match write {
                Write::Timer(request) => match self.preparer(catalog).draft_or_repeat(request) {
                    Ok(draft) => batches.add_timer(draft),
                    Err(error) => batches.list.push(Batch::Refused(error)),
                },
                Write::Run(request) => batches.list.push(Batch::Run(request)),
                Write::Record(key, changes) => {
                    batches
                        .list
                        .push(Batch::Record(key, Update::Now(std::slice::from_ref(changes))));
                }
                Write::DatedRecord(key, change) => {
                    batches
                        .list
                        .push(Batch::Record(key, Update::Dated(std::slice::from_ref(change))));
                }
            }
        }
        batches.list
    }

    fn apply(
        &self,
        work: &mut Work,
        batch: &Batch,
        actor: &Actor,
        results: &mut Vec<Result<Written>>,
    ) -> Result<()> {
        match batch {
            Batch::Timers(drafts) => {
                let created = engine::create_each(work, drafts.clone(), actor)?.into_iter();
                results.extend(created.map(|created| Ok(Written::Timer(Box::new(created?)))));
            }
            Batch::Run(request) => {
                let started =
                    work.part(|work| engine::start_run(work, request, self.needs_zones, actor))?;
                results.push(started.map(Box::new).map(Written::Run));
            }
            Batch::Record(key, update) => {
                let record = work.part(|work| engine::set_record(work, key, *update, actor))?;
                results.push(record.map(Written::Record));
            }
            Batch::Refused(error) => results.push(Err(error.clone())),
        }
        Ok(())
    }
}

fn has_record(request: &TimerRequest) -> bool {
    request.record.is_some() || request.run.is_some()
}

/// Tells whether the timer is calculated once, at its creation, from a script or from a record that
/// it does not follow. `is_scripted` tells whether a relative duration is a script.
fn reads_record_once(request: &TimerRequest, is_scripted: impl Fn(&str) -> bool) -> bool {
    request.script.is_some()
        || request.relative.as_deref().is_some_and(is_scripted)
        || (request.follow == Some(false) && has_record(request))
}

fn all_or_first_error<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let placed = |index: usize, error: Error| {
        let field = match &error.field {
            Some(field) => format!("{index}.{field}"),
            None => index.to_string(),
        };
        Error { field: Some(field), ..error }
    };
    let results = results.into_iter().enumerate();
    results.map(|(index, result)| result.map_err(|error| placed(index, error))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use crate::model::TimerRequest;
    use crate::service::{Options, Service};

    #[test]
    fn each_request_that_changes_a_record_makes_a_version_of_its_own() {
        let service = Service::in_memory(Options::default()).unwrap();
        let request = |(record, count): (&str, i64)| TimerRequest {
            name: Some("Wait".into()),
            duration: Some("1h".into()),
            record: Some(record.into()),
            set: from_value(json!({ "count": count })).unwrap(),
            ..TimerRequest::default()
        };
        let requests = [("A", 1), ("B", 1), ("A", 2), ("B", 2), ("B", 3)].map(request);
        assert!(service.create_each(&requests).iter().all(Result::is_ok));

        let versions = |key| service.record_history(key, None, 10).unwrap().len();
        assert_eq!([versions("A"), versions("B")], [2, 3]);
    }
}
