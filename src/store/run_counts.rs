//! Counts the live runs of a workflow by their step.

use std::sync::Arc;

use super::codes::RUNNING;
use super::{FilterContext, View};
use crate::model::Workflow;
use crate::{ErrorKind, Result};

/// The runs that stand at one step of one definition.
pub struct StepCount {
    pub workflow: Arc<Workflow>,
    pub step: usize,
    pub runs: u64,
    pub stuck: u64,
}

impl View<'_> {
    pub fn count_runs_by_step(
        &self,
        name: &str,
        context: &FilterContext,
    ) -> Result<Vec<StepCount>> {
        let sql = format!(
            "SELECT workflow, step, count(DISTINCT run), count(DISTINCT iif(is_stuck, run, NULL)) FROM (
                 SELECT runs.id AS run, workflow, value ->> 'step' AS step,
                     (failed AND paused) OR value -> '$.status.failed' IS NOT NULL
                     OR (idle_since < {} AND value ->> 'status' IN ('manual', '{{\"condition\":{{}}}}'))
                     OR ifnull(value ->> '$.status.timer', value ->> '$.status.condition.timeout')
                         IN (SELECT id FROM ({})) AS is_stuck
                 FROM runs, json_each(iif(json_valid(progress), progress, '{{}}'), '$.branches')
                 WHERE state = {RUNNING} AND name = ? COLLATE folded AND type = 'object')
             WHERE typeof(step) = 'integer' GROUP BY workflow, step",
            context.idle_before.as_millis(),
            context.stuck_timers()
        );
        let mut counts = Vec::new();
        self.each(&sql, [name], |row| {
            let (workflow, step, runs, stuck): (i64, i64, i64, i64) = row.try_into()?;
            match self.workflow(workflow) {
                Ok(workflow) => counts.push(StepCount {
                    workflow,
                    step: usize::try_from(step).unwrap_or(usize::MAX),
                    runs: runs.unsigned_abs(),
                    stuck: stuck.unsigned_abs(),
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
