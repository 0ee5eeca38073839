//! Workflow runs.

use std::sync::Arc;

use const_format::formatcp;
use rusqlite::{Row, params};

use super::codes::{CHECK, Code, NO_MOVE, RUN_FINISHED, RUNNING};
use super::columns::{columns, sql_count};
use super::condition::Where;
use super::fields::Table;
use super::filters::{DEFINITIONS_OF_RUN, FilterContext};
use super::tx::{from_json, to_json};
use super::{Task, Tx, View};
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{
    FieldChange, FieldSet, Filter, Move, Page, PauseReason, Run, RunId, RunProgress, RunState,
    Timer, Workflow,
};
use crate::{Error, ErrorKind, Result, text};

columns!(
    ID, STATE, REVISION, NEXT_MOVE, CLOCK, NAME, RECORD, KEY, STARTED, ENDED, WORKFLOW, PINNED,
    SCHEDULE, ZONE, WATCHED, PROGRESS
);
pub(super) const SOURCE: &str = formatcp!("{} FROM runs", column::LIST);

impl View<'_> {
    /// Reads a row of [`SOURCE`]. A run whose definitions or progress cannot be read comes back as
    /// damaged.
    pub(super) fn read_run(&self, row: &Row) -> Result<Run> {
        let (workflow, mut damage) = match self.workflow(row.get(column::WORKFLOW)?) {
            Ok(workflow) => (workflow, None),
            Err(error) => (Arc::new(Workflow::empty(row.get(column::NAME)?)), Some(error)),
        };
        let mut run = Run {
            id: row.get(column::ID)?,
            state: RunState::from_code(row.get(column::STATE)?)?,
            revision: row.get(column::REVISION)?,
            needs_check: row.get::<_, i64>(column::NEXT_MOVE)? == CHECK,
            clock: row.get(column::CLOCK)?,
            record: row.get(column::RECORD)?,
            key: row.get(column::KEY)?,
            started: row.get(column::STARTED)?,
            ended: row.get(column::ENDED)?,
            workflow,
            pinned: Arc::default(),
            schedule: None,
            zone: None,
            watched: from_json(row, column::WATCHED).unwrap_or_else(|_| FieldSet::all()),
            is_damaged: false,
            progress: RunProgress::default(),
        };
        if damage.is_none() {
            damage = self.read_rest_of_run(row, &mut run).err();
        }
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
        if let Some(id) = row.get(column::PINNED)? {
            run.pinned = self.pinned(id)?;
        }
        if let Some(id) = row.get(column::SCHEDULE)? {
            run.schedule = Some(self.schedule(id)?);
        }
        if let Some(name) = row.get::<_, Option<String>>(column::ZONE)? {
            run.zone = Some(Zone::parse(&name)?);
        }
        run.progress = from_json(row, column::PROGRESS)?;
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

    /// Lists the first `limit` live runs of a record, oldest first.
    pub fn live_runs_on(&self, record: &str, limit: usize) -> Result<Vec<RunId>> {
        const SQL: &str = formatcp!(
            "SELECT id FROM runs INDEXED BY runs_by_record
             WHERE record = ? AND state = {RUNNING} ORDER BY id LIMIT ?"
        );
        self.column(SQL, params![record, sql_count(limit)])
    }

    /// Lists the record's runs above the id `after` that were not cancelled, each with the name of
    /// its workflow and its state.
    pub fn runs_on_after(
        &self,
        record: &str,
        after: RunId,
    ) -> Result<Vec<(RunId, String, RunState)>> {
        const SQL: &str = formatcp!(
            "SELECT id, name, state FROM runs INDEXED BY runs_by_record
             WHERE record = ? AND state IN ({RUNNING}, {RUN_FINISHED}) AND id > ?"
        );
        self.all(SQL, params![record, after], |row| {
            Ok((row.get(0)?, row.get(1)?, RunState::from_code(row.get(2)?)?))
        })
    }

    /// Lists the record's live runs that watch one of the changed fields, oldest first.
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

    /// Lists the record's runs that have a move to make: checks first, and then in the order of
    /// time.
    pub fn runs_to_move(
        &self,
        record: &str,
        limit: usize,
    ) -> Result<Vec<(Timestamp, Move, RunId)>> {
        const SQL: &str = formatcp!(
            "SELECT clock, next_move, id FROM runs INDEXED BY runs_to_move
             WHERE record = ? AND next_move > {NO_MOVE} ORDER BY next_move, clock, id LIMIT ?"
        );
        self.all(SQL, params![record, sql_count(limit)], |row| {
            let next = Option::from_code(row.get(1)?)?.unwrap_or(Move::Step);
            Ok((row.get(0)?, next, row.get(2)?))
        })
    }

    /// Gives one page of the runs that match, newest first.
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

    /// Gives the ids of the runs that match, in rising order. With `among`, it tests only those.
    pub fn run_ids(
        &self,
        filter: &Filter,
        context: &FilterContext,
        among: Option<&[RunId]>,
    ) -> Result<Vec<RunId>> {
        let condition = self.selection(Table::Runs, filter, context, among)?;
        let sql = format!("SELECT id FROM runs WHERE {condition} ORDER BY id");
        self.column(&sql, condition.params())
    }

    /// Gives one live run for each set of definitions that live runs keep, with the key of that set.
    pub fn one_run_for_each_definition(&self) -> Result<Vec<(String, Run)>> {
        const SQL: &str = formatcp!(
            "SELECT {DEFINITIONS_OF_RUN}, min(id) FROM runs WHERE state = {RUNNING}
             GROUP BY workflow, pinned, schedule"
        );
        self.all(SQL, [], |row| Ok((row.get(0)?, self.run(row.get(1)?)?)))
    }

    pub fn count_runs(&self, filter: &Filter, context: &FilterContext) -> Result<u64> {
        let condition = self.selection(Table::Runs, filter, context, None)?;
        self.count(&format!("SELECT count(*) FROM runs WHERE {condition}"), condition.params())
    }
}

impl Tx<'_> {
    pub fn new_run_id(&mut self) -> Result<RunId> {
        let id = match self.next_run {
            Some(id) => id,
            None => self.next_id("runs")?,
        };
        self.next_run = Some(id + 1);
        Ok(id)
    }

    /// Stores a new run, with the fingerprint of its request if it has a key.
    pub fn insert_run(&mut self, run: &mut Run, fingerprint: Option<i64>) -> Result<()> {
        let workflow = self.pin_workflow(&run.workflow)?;
        let (pinned, schedule) = self.pin_run_definitions(run)?;
        let zone = run.zone.map(Zone::name);
        self.put_run(
            "INSERT INTO runs (id, revision, state, next_move, clock, paused, failed, idle_since, ended, watched,
                               progress, name, workflow, pinned, schedule, zone, record, key, fingerprint, started)
             VALUES (?1, ?2 + 1, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20)",
            run,
            params![run.name(), workflow, pinned, schedule, zone, run.record, run.key, fingerprint, run.started],
        )?;
        run.revision += 1;
        Ok(())
    }

    /// Fails if the run has been saved through another copy since this one was read.
    pub fn save_run(&mut self, run: &mut Run) -> Result<()> {
        if run.is_live() {
            self.note_if_ended(Table::Runs, run.id)?;
        }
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

    /// Stores the workflow that a run has now, with all that goes with it.
    pub fn save_run_workflow(&mut self, run: &Run) -> Result<()> {
        let workflow = self.pin_workflow(&run.workflow)?;
        let sql = "UPDATE runs SET workflow = ?, name = ?, zone = ? WHERE id = ?";
        self.update(1, sql, params![workflow, run.name(), run.zone.map(Zone::name), run.id])?;
        self.note_changed_row(Table::Runs, run.id)?;
        self.save_run_definitions(run)
    }

    fn pin_run_definitions(&mut self, run: &Run) -> Result<(Option<i64>, Option<i64>)> {
        let schedule = match &run.schedule {
            Some(schedule) => Some(self.pin_schedule(schedule)?),
            None => None,
        };
        Ok((self.pin_named(&run.pinned)?, schedule))
    }

    /// Runs `sql` with what changes in a run as its first parameters, and `more` after them.
    fn put_run(&mut self, sql: &str, run: &Run, more: &[&dyn rusqlite::ToSql]) -> Result<()> {
        let next_move = run.next_move();
        let has_no_step = run.is_live() && run.progress.branches.is_empty();
        // What could not be read is left as it is, for whoever mends it.
        let progress = if run.is_damaged { None } else { Some(to_json(&run.progress)?) };
        let watched = to_json(&run.watched)?;
        let has_failed = run.fault().is_some() || has_no_step;
        let idle_since = run.longest_idle().map(|branch| branch.since);
        let changing = params![
            run.id,
            run.revision,
            run.state.code(),
            next_move.code(),
            run.clock,
            run.is_paused(),
            has_failed,
            idle_since,
            run.ended,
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
