//! The workflow run that a series starts each time that it fires.

use super::changes::unnamed_record;
use super::{Actor, Work, new_run, steps};
use crate::model::{EventKind, Run, RunRequest, Timer};
use crate::store::StoredRecord;
use crate::text::{Text, excerpt};
use crate::{Result, text};

/// A run that has yet to be stored, and the timer as its cause.
pub struct NewRun(Run, Actor);

/// Makes the run that a firing starts, unless the one before is still live.
pub fn prepare(work: &mut Work, timer: &mut Timer, workflow: &str) -> Result<Option<Box<NewRun>>> {
    if let Some(id) = timer.details.series.run
        && work.tx.find_run(id)?.is_some_and(|run| run.is_live())
    {
        let why = text!(
            "no run was started, because run {id} is still live",
            "kein Lauf wurde gestartet, weil Lauf {id} noch läuft"
        );
        work.tx.log(&Actor::system().because(why).event(EventKind::Skipped), timer)?;
        return Ok(None);
    }
    let request = RunRequest { workflow: workflow.to_owned(), ..RunRequest::default() };
    let mut run = new_run::from_request(work.catalog, &request, false, work.tx.now)?;
    run.id = work.tx.new_run_id()?;
    timer.details.series.run = Some(run.id);
    run.progress.series = timer.series();
    let cause = Text::verbatim(format!("#{} {}", timer.id, excerpt(&timer.name)));
    Ok(Some(Box::new(NewRun(run, Actor::system().because(cause)))))
}

/// Starts the run on the timer's record. Unless users named that, the run gets a copy of its own.
/// The series' next timer exists by now, so that it follows what the run's steps change.
pub fn start(work: &mut Work, new: NewRun, record: Option<&mut StoredRecord>) -> Result<()> {
    let NewRun(mut run, actor) = new;
    let mut own = None;
    let record = match record {
        Some(record) if record.is_named() => record,
        unnamed => {
            let fields = unnamed.map(|record| record.fields.clone()).unwrap_or_default();
            own.insert(unnamed_record(work, &format!("run{}", run.id), &fields, &actor)?)
        }
    };
    run.record.clone_from(&record.key);
    let started = actor.doing(new_run::title(&run)).event(EventKind::RunStarted);
    work.tx.log_general(&started, Some(run.id))?;
    new_run::begin(work, record, &mut run)?;
    if !work.is_behind(record) {
        steps::advance(work, record, &mut run)?;
    }
    work.tx.insert_run(&mut run, None)?;
    own.map_or(Ok(()), |mut record| work.tx.save_record(&mut record))
}
