//! Workflow runs.

use std::sync::Arc;

use const_format::formatcp;
use rusqlite::{Row, params};

use super::codes::{CHECK, Code, NO_MOVE, RUNNING};
use super::filters::{FilterContext, Where};
use super::tx::{array, from_json, sql_limit, to_json};
use super::{Task, Tx, View};
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{
    FieldChange, FieldSet, Filter, Move, Page, PauseReason, Run, RunId, RunProgress, RunState,
    Timer, Workflow,
};
use crate::{Error, ErrorKind, Result, text};

pub(super) const SOURCE: &str = "id, state, revision, next_move, clock, name, record, key, started, ended, \
     workflow, pinned, schedule, zone, watched, progress FROM runs";

impl View<'_> {
    /// A run whose definitions or progress cannot be read comes back as damaged.
    pub(super) fn read_run(&self, row: &Row) -> Result<Run> {
        let (workflow, mut damage) = match self.workflow(row.get(10)?) {
            Ok(workflow) => (workflow, None),
            Err(error) => (Arc::new(Workflow::empty(row.get(5)?)), Some(error)),
        };
        let mut run = Run {
            id: row.get(0)?,
            state: RunState::from_code(row.get(1)?)?,
            revision: row.get(2)?,
            needs_check: row.get::<_, i64>(3)? == CHECK,
            clock: Timestamp::from_millis(row.get(4)?),
            record: row.get(6)?,
            key: row.get(7)?,
            started: Timestamp::from_millis(row.get(8)?),
            ended: row.get::<_, Option<i64>>(9)?.map(Timestamp::from_millis),
            workflow,
            pinned: Arc::default(),
            schedule: None,
            zone: None,
            watched: from_json(row, 14).unwrap_or_else(|_| FieldSet::all()),
            is_damaged: false,
            progress: RunProgress::default(),
        };
        damage = damage.or_else(|| self.read_rest_of_run(row, &mut run).err());
        match damage {
            None => {}
            Some(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            Some(error) => {
                let error = error.within(text!("Run {}:", "Lauf {}:", run.id));
                run.progress.pauses.add(PauseReason::Fault(error.into()), run.clock);
                run.needs_check = false;
                run.is_damaged = true;
            }
        }
        Ok(run)
    }

    fn read_rest_of_run(&self, row: &Row, run: &mut Run) -> Result<()> {
        if let Some(id) = row.get(11)? {
            run.pinned = self.pinned(id)?;
        }
        run.schedule = row.get::<_, Option<i64>>(12)?.map(|id| self.schedule(id)).transpose()?;
        run.zone = row.get::<_, Option<String>>(13)?.as_deref().map(Zone::parse).transpose()?;
        run.progress = from_json(row, 15)?;
        Ok(())
    }

    pub fn find_run(&self, id: RunId) -> Result<Option<Run>> {
        self.first(formatcp!("SELECT {SOURCE} WHERE id = ?"), [id], |row| self.read_run(row))
    }

    pub fn run_of(&self, timer: &Timer) -> Result<Option<Run>> {
        timer.run.map_or(Ok(None), |id| self.find_run(id))
    }

    pub fn run(&self, id: RunId) -> Result<Run> {
        let missing = || {
            Error::not_found(text!(
                "There is no workflow run {id}.",
                "Es gibt keinen Workflow-Lauf {id}."
            ))
        };
        self.find_run(id)?.ok_or_else(missing)
    }

    /// The first `limit`, oldest first.
    pub fn live_runs_on(&self, record: &str, limit: usize) -> Result<Vec<RunId>> {
        const SQL: &str = formatcp!(
            "SELECT id FROM runs INDEXED BY runs_by_record
             WHERE record = ? AND state = {RUNNING} ORDER BY id LIMIT ?"
        );
        self.column(SQL, params![record, sql_limit(limit)])
    }

    /// The record's live runs that watch one of the changed fields, oldest first.
    pub fn runs_watching(&self, record: &str, changes: &[FieldChange]) -> Result<Vec<RunId>> {
        const SQL: &str = formatcp!(
            "SELECT id, watched FROM runs INDEXED BY runs_by_record
             WHERE record = ? AND state = {RUNNING} ORDER BY id"
        );
        let mut runs = Vec::new();
        self.each(SQL, [record], |row| {
            let watched = from_json(row, 1).unwrap_or_else(|_| FieldSet::all());
            if watched.is_touched_by(changes) {
                runs.push(row.get(0)?);
            }
            Ok(true)
        })?;
        Ok(runs)
    }

    /// The record's runs that have a move to make, checks first, and then in the order of time.
    pub fn runs_to_move(
        &self,
        record: &str,
        limit: usize,
    ) -> Result<Vec<(Timestamp, Move, RunId)>> {
        const SQL: &str = formatcp!(
            "SELECT clock, next_move, id FROM runs INDEXED BY runs_to_move
             WHERE record = ? AND next_move > {NO_MOVE} ORDER BY next_move, clock, id LIMIT ?"
        );
        self.all(SQL, params![record, sql_limit(limit)], |row| {
            let next = Option::from_code(row.get(1)?)?.unwrap_or(Move::Step);
            Ok((Timestamp::from_millis(row.get(0)?), next, row.get(2)?))
        })
    }

    /// Newest first.
    pub fn runs(
        &self,
        filter: &Filter,
        context: &FilterContext,
        page: &Page<RunId>,
        limit: usize,
    ) -> Result<Vec<Run>> {
        let condition = Where::for_runs(filter, context);
        self.page_by_id(SOURCE, condition, true, page, limit, |row| self.read_run(row))
    }

    /// In rising order. With `among`, only those of them.
    pub fn run_ids(
        &self,
        filter: &Filter,
        context: &FilterContext,
        among: Option<&[RunId]>,
    ) -> Result<Vec<RunId>> {
        let mut condition = Where::for_runs(filter, context);
        if let Some(ids) = among {
            let ids = condition.bind(array(ids.iter().copied()));
            condition.and(format!("id IN rarray({ids})"));
        }
        let sql = format!("SELECT id FROM runs WHERE {condition} ORDER BY id");
        self.column(&sql, condition.params())
    }

    pub fn count_runs(&self, filter: &Filter, context: &FilterContext) -> Result<u64> {
        let condition = Where::for_runs(filter, context);
        self.count(&format!("SELECT count(*) FROM runs WHERE {condition}"), condition.params())
    }
}

impl Tx<'_> {
    pub fn new_run_id(&mut self) -> Result<RunId> {
        let id = self.next_run.map_or_else(|| self.next_id("runs"), Ok)?;
        self.next_run = Some(id + 1);
        Ok(id)
    }

    /// Stores a new run, with the fingerprint of its request if it has a key.
    pub fn insert_run(&mut self, run: &mut Run, fingerprint: Option<i64>) -> Result<()> {
        let workflow = self.pin_workflow(&run.workflow)?;
        let (pinned, schedule) = self.pin_run_definitions(run)?;
        let (name, zone, started) = (run.name(), run.zone.map(Zone::name), run.started.as_millis());
        self.put_run(
            "INSERT INTO runs (id, revision, state, next_move, clock, paused, failed, idle_since, ended, watched,
                               progress, name, workflow, pinned, schedule, zone, record, key, fingerprint, started)
             VALUES (?1, ?2 + 1, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20)",
            run,
            params![name, workflow, pinned, schedule, zone, run.record, run.key, fingerprint, started],
        )?;
        run.revision += 1;
        Ok(())
    }

    /// Fails if the run has been saved through another copy since this one was read.
    pub fn save_run(&mut self, run: &mut Run) -> Result<()> {
        self.put_run(
            "UPDATE runs SET revision = ?2 + 1, state = ?3, next_move = ?4, clock = ?5, paused = ?6, failed = ?7,
                 idle_since = ?8, ended = ?9, watched = ?10, progress = ifnull(?11, progress)
             WHERE id = ?1 AND revision = ?2",
            run,
            &[],
        )?;
        run.revision += 1;
        Ok(())
    }

    /// Stores the schedule and the pinned definitions that a run has now.
    pub fn save_run_definitions(&mut self, run: &Run) -> Result<()> {
        let (pinned, schedule) = self.pin_run_definitions(run)?;
        let sql = "UPDATE runs SET pinned = ?, schedule = ? WHERE id = ?";
        self.update(1, sql, params![pinned, schedule, run.id])
    }

    fn pin_run_definitions(&mut self, run: &Run) -> Result<(Option<i64>, Option<i64>)> {
        let schedule = run.schedule.as_deref().map(|it| self.pin_schedule(it)).transpose()?;
        Ok((self.pin_named(&run.pinned)?, schedule))
    }

    /// Runs `sql` with what changes in a run as its first parameters, and `more` after them.
    fn put_run(&mut self, sql: &str, run: &Run, more: &[&dyn rusqlite::ToSql]) -> Result<()> {
        let next_move = run.next_move();
        let has_no_step = run.is_live() && run.progress.branches.is_empty();
        // What could not be read is left as it is, for whoever mends it.
        let progress = if run.is_damaged { None } else { Some(to_json(&run.progress)?) };
        let watched = to_json(&run.watched)?;
        let (state, next_move_code) = (run.state.code(), next_move.code());
        let (is_paused, has_failed) = (run.is_paused(), run.fault().is_some() || has_no_step);
        let idle_since = run.longest_idle().map(|branch| branch.since.as_millis());
        let ended = run.ended.map(|at| at.as_millis());
        let changing = params![
            run.id,
            run.revision,
            state,
            next_move_code,
            run.clock.as_millis(),
            is_paused,
            has_failed,
            idle_since,
            ended,
            watched,
            progress
        ];
        self.update(1, sql, &*[changing, more].concat())?;
        if next_move.is_some() {
            self.add_task(Task::Record(run.record.clone()));
        }
        Ok(())
    }
}
