//! Counts the live runs of a workflow by their step.

use std::sync::Arc;

use super::codes::{RUNNING, WAITING};
use super::{FilterContext, View};
use crate::clock::Timestamp;
use crate::model::Workflow;
use crate::{ErrorKind, Result};

/// The runs that stand at one step of one definition.
pub struct StepCount {
    pub workflow: Arc<Workflow>,
    pub step: usize,
    pub runs: u64,
    pub stuck: u64,
    pub next_due: Option<Timestamp>,
}

impl View<'_> {
    pub fn count_runs_by_step(
        &self,
        name: &str,
        context: &FilterContext,
    ) -> Result<Vec<StepCount>> {
        let sql = format!(
            "SELECT workflow, step, count(DISTINCT run),
                 count(DISTINCT iif(is_stuck OR timer IN (SELECT id FROM ({})), run, NULL)),
                 min((SELECT due FROM timers WHERE id = timer AND +state = {WAITING}))
             FROM (
                 SELECT runs.id AS run, workflow, value ->> 'step' AS step,
                     ifnull(value ->> '$.status.timer', value ->> '$.status.condition.timeout') AS timer,
                     (failed AND paused) OR value -> '$.status.failed' IS NOT NULL
                     OR (idle_since < {} AND value ->> 'status' IN ('manual', '{{\"condition\":{{}}}}'))
                     AS is_stuck
                 FROM runs, json_each(iif(json_valid(progress), progress, '{{}}'), '$.branches')
                 WHERE state = {RUNNING} AND name = ? COLLATE folded AND type = 'object')
             WHERE typeof(step) = 'integer' GROUP BY workflow, step",
            context.stuck_timers(),
            context.idle_before.as_millis()
        );
        let mut counts = Vec::new();
        self.each(&sql, [name], |row| {
            let (workflow, step, runs, stuck, next_due): (i64, i64, i64, i64, _) =
                row.try_into()?;
            match self.workflow(workflow) {
                Ok(workflow) => counts.push(StepCount {
                    workflow,
                    step: usize::try_from(step).unwrap_or(usize::MAX),
                    runs: runs.unsigned_abs(),
                    stuck: stuck.unsigned_abs(),
                    next_due,
                }),
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                // Its runs are damaged, and say so themselves.
                Err(_) => {}
            }
            Ok(true)
        })?;
        Ok(counts)
    }
}
