//! Workflow runs.

use rusqlite::{Row, params};

use super::conditions::{Condition, Facts};
use super::tx::{from_json, to_json, variant};
use super::{Tx, View};
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{Filter, Page, Run, RunId, RunState};
use crate::{Error, Result, text};

const COLUMNS: &str =
    "id, state, revision, workflow, schedule, zone, record, started, ended, place";

impl View<'_> {
    fn read_run(&self, row: &Row) -> Result<Run> {
        Ok(Run {
            id: row.get(0)?,
            state: variant(RunState::ALL, row.get(1)?)?,
            revision: row.get(2)?,
            workflow: self.workflow(row.get(3)?)?,
            schedule: row.get::<_, Option<i64>>(4)?.map(|id| self.schedule(id)).transpose()?,
            zone: row.get::<_, Option<String>>(5)?.as_deref().map(Zone::parse).transpose()?,
            record: row.get(6)?,
            started: Timestamp(row.get(7)?),
            ended: row.get::<_, Option<i64>>(8)?.map(Timestamp),
            place: from_json(row, 9)?,
        })
    }

    pub fn find_run(&self, id: RunId) -> Result<Option<Run>> {
        self.first(&format!("SELECT {COLUMNS} FROM runs WHERE id = ?"), [id], |row| {
            self.read_run(row)
        })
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

    pub fn live_runs_reading(&self, record: &str) -> Result<Vec<RunId>> {
        self.column("SELECT id FROM runs WHERE record = ? AND +state = 0", [record])
    }

    /// Newest first.
    pub fn runs(
        &self,
        filter: &Filter,
        facts: &Facts,
        page: &Page<RunId>,
        limit: usize,
    ) -> Result<Vec<Run>> {
        let condition = Condition::for_runs(filter, facts);
        self.page_by_id(&format!("{COLUMNS} FROM runs"), condition, true, page, limit, |row| {
            self.read_run(row)
        })
    }

    pub fn run_ids(&self, filter: &Filter, facts: &Facts) -> Result<Vec<RunId>> {
        let condition = Condition::for_runs(filter, facts);
        self.column(
            &format!("SELECT id FROM runs WHERE {condition} ORDER BY id"),
            condition.params(),
        )
    }

    pub fn count_runs(&self, filter: &Filter, facts: &Facts) -> Result<u64> {
        let condition = Condition::for_runs(filter, facts);
        self.count(&format!("SELECT count(*) FROM runs WHERE {condition}"), condition.params())
    }
}

impl Tx<'_> {
    pub fn new_run_id(&self) -> Result<RunId> {
        self.next_id("runs")
    }

    /// A run of revision 0 is new.
    pub fn save_run(&mut self, run: &mut Run) -> Result<()> {
        let is_live = run.state == RunState::Running;
        let agenda = match (is_live, run.place.unchecked) {
            (true, true) => 2,
            (true, false) => i64::from(run.next_script().is_some()),
            (false, _) => 0,
        };
        let failed = is_live && (run.fault().is_some() || run.place.branches.is_empty());
        let idle_since = run.longest_idle().map(|branch| branch.since.0);
        let schedule =
            run.schedule.as_deref().map(|schedule| self.pin_schedule(schedule)).transpose()?;
        run.revision += 1;
        let (ended, place) = (run.ended.map(|at| at.0), to_json(&run.place)?);
        let changing = params![
            run.id,
            run.state as i64,
            run.revision,
            agenda,
            run.is_paused(),
            failed,
            idle_since,
            schedule,
            ended,
            place
        ];
        if run.revision == 1 {
            let (workflow, zone) = (self.pin_workflow(&run.workflow)?, run.zone.map(Zone::name));
            self.execute(
                "INSERT INTO runs (id, state, revision, agenda, paused, failed, idle_since, schedule, ended, place,
                                   name, workflow, zone, record, started)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                &*[changing, params![run.name(), workflow, zone, run.record, run.started.0]].concat(),
            )?;
        } else {
            self.execute(
                "UPDATE runs SET state = ?2, revision = ?3, agenda = ?4, paused = ?5, failed = ?6, idle_since = ?7,
                     schedule = ?8, ended = ?9, place = ?10
                 WHERE id = ?1",
                changing,
            )?;
        }
        if agenda > 0 {
            self.agenda.runs.push(run.id);
        }
        Ok(())
    }
}
