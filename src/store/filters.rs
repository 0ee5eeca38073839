//! Filters on timers and runs as SQL.

use std::sync::Arc;

use super::View;
use super::codes::{Code, ERROR, EXECUTING, FAILED, FINISHED, PAUSED, RUNNING, WAITING};
use super::condition::{Where, any};
use super::fields::Table;
use super::tx::array;
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::{Filter, FilterKey, Flag, Moment, NO_DUE, Test, TimerId};

/// The key of the definitions that a run keeps, as an expression on its row.
pub const DEFINITIONS_OF_RUN: &str = "printf('%d %d %d', workflow, pinned, schedule)";

/// What a filter needs to know that the store does not.
#[derive(Clone, Debug)]
pub struct FilterContext {
    pub now: Timestamp,
    /// A timer that should have moved on before this is stuck. It is None unless an engine has been
    /// running since then.
    pub overdue_before: Option<Timestamp>,
    /// A run that has been idle since before this is stuck.
    pub idle_before: Timestamp,
    /// The timers that would move, in rising order. It is filled in only for a filter that asks for
    /// them.
    pub outdated: Vec<TimerId>,
    /// Each version of the config whose SLA differs from today's, a space, and that SLA's name. It is
    /// filled in like `outdated`.
    pub outdated_slas: Vec<String>,
    /// The keys of the definitions that outdated runs keep. It is filled in like `outdated`.
    pub outdated_runs: Vec<String>,
    /// What the `cause:` terms select. It is filled in like `outdated`.
    pub causes: Arc<[CauseMember]>,
}

/// An entry of the stuck list that a filter selects by its cause.
#[derive(Debug)]
pub struct CauseMember {
    /// The id of the cause, as the filter spells it.
    pub cause: String,
    pub timer: Option<TimerId>,
    pub run: Option<i64>,
    pub clock: Option<i64>,
}

impl FilterContext {
    /// Gives the instant before which a due time counts as overdue. A timer that is less late is
    /// just being fired.
    pub fn overdue_mark(&self) -> Timestamp {
        self.now - Duration::seconds(1)
    }

    /// Narrows the context to `ids`, so that testing a few timers does not pay for every outdated
    /// timer in the store.
    pub(super) fn among(&self, ids: &[TimerId]) -> Self {
        let outdated = ids.iter().copied().filter(|id| self.outdated.binary_search(id).is_ok());
        let mut outdated: Vec<_> = outdated.collect();
        outdated.sort_unstable();
        let causes = self.causes.clone();
        Self { outdated, outdated_slas: Vec::new(), outdated_runs: Vec::new(), causes, ..*self }
    }

    /// Gives a query for the id and the run of each timer that is stuck by itself.
    pub(super) fn stuck_timers(&self) -> String {
        let before = self.overdue_before.unwrap_or(NO_DUE).as_millis();
        format!(
            "SELECT id, run FROM timers WHERE state = {ERROR}
             UNION ALL SELECT id, run FROM timers WHERE state = {EXECUTING} AND since < {before}
             UNION ALL SELECT id, run FROM timers WHERE state = {WAITING} AND due < {before} AND since < {before}"
        )
    }

    /// Gives a clause that holds for a run that is stuck, by itself or by a timer or delivery.
    pub(super) fn is_stuck_run(&self) -> String {
        format!(
            "+state = {RUNNING} AND id IN ({} UNION ALL SELECT run FROM ({}) WHERE run IS NOT NULL
                                   UNION ALL SELECT run FROM deliveries WHERE state = {FAILED} AND +run IS NOT NULL)",
            self.stuck_runs(),
            self.stuck_timers()
        )
    }

    /// Gives a query for the ids of the runs that are stuck by themselves.
    pub(super) fn stuck_runs(&self) -> String {
        format!(
            "SELECT id FROM runs WHERE failed UNION ALL SELECT id FROM runs WHERE idle_since < {} AND NOT failed",
            self.idle_before.as_millis()
        )
    }
}

/// Joins numbers with commas, for `IN (...)`.
pub fn numbers(values: impl IntoIterator<Item = i64>) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(", ")
}

/// Gives a clause that holds if `column` is in `from..to`.
pub fn within(column: &str, from: Option<Moment>, to: Option<Moment>, now: Timestamp) -> String {
    let from = from.map_or(Timestamp::MIN, |from| from.seen_at(now).max(Timestamp::MIN));
    let to = to.map_or(i64::MAX, |to| to.seen_at(now).as_millis());
    format!("{column} >= {} AND {column} < {to}", from.as_millis())
}

pub fn codes<T: Code>(states: &[T]) -> String {
    numbers(states.iter().map(|state| state.code()))
}

impl Where {
    /// Gives the clause for `cause:`. `id` picks the timer, run or clock of a member.
    pub fn has_cause(
        &mut self,
        causes: &[String],
        context: &FilterContext,
        id: fn(&CauseMember) -> Option<i64>,
    ) -> String {
        let members = context.causes.iter().filter(|member| causes.contains(&member.cause));
        format!("id IN rarray({})", self.bind(array(members.filter_map(id))))
    }

    pub fn for_runs(filter: &Filter, context: &FilterContext) -> Self {
        let mut condition = Self::default();
        for term in &filter.terms {
            let clause = match &term.test {
                Test::Word(word) => condition.word(Table::Runs, &["name", "key", "record"], word),
                Test::Field(path, values) => condition.has_field(Table::Runs, path, values),
                Test::Number(_, ids) => format!("id IN ({})", numbers(ids.iter().copied())),
                Test::Name(FilterKey::Cause, ids) => condition.has_cause(ids, context, |it| it.run),
                Test::Name(FilterKey::Record, keys) => condition.one_of("record", keys),
                Test::Name(FilterKey::Key, keys) => condition.one_of("key", keys),
                Test::Name(_, names) => condition.one_of("name COLLATE folded", names),
                Test::RunState(states) => format!("state IN ({})", codes(states)),
                Test::Time(FilterKey::Ended, from, to) => within("ended", *from, *to, context.now),
                Test::Time(_, from, to) => within("started", *from, *to, context.now),
                Test::Is(flags) => any(flags.iter().map(|flag| match flag {
                    Flag::Stuck => context.is_stuck_run(),
                    Flag::Paused => format!("state = {RUNNING} AND paused"),
                    Flag::Live => format!("state = {RUNNING}"),
                    Flag::Ended => format!("state > {RUNNING}"),
                    Flag::Outdated => format!(
                        "state = {RUNNING} AND {DEFINITIONS_OF_RUN} IN rarray({})",
                        condition.bind(array(context.outdated_runs.iter().cloned()))
                    ),
                    Flag::Overdue | Flag::OffHours | Flag::Breached | Flag::AtRisk | Flag::Met => {
                        "0".to_owned()
                    }
                })),
                Test::State(..) | Test::ClockState(_) | Test::Kind(_) => "0".to_owned(),
            };
            condition.add_term(term.negated, clause);
        }
        condition
    }
}

impl View<'_> {
    /// Turns a filter on timers into SQL. Its clauses say `+state`, which keeps SQLite from
    /// choosing an index by them: `lists` decides how to search.
    pub(super) fn timer_condition(
        &self,
        filter: &Filter,
        context: &FilterContext,
    ) -> Result<Where> {
        let closed =
            if filter.mentions(Flag::OffHours) { self.off_hours(context.now)? } else { Vec::new() };
        let mut condition = Where::default();
        for term in &filter.terms {
            let clause = match &term.test {
                Test::Word(word) => condition.word(Table::Timers, &["name", "key", "record"], word),
                Test::Field(path, values) => condition.has_field(Table::Timers, path, values),
                Test::Number(FilterKey::Series, ids) => {
                    let ids = numbers(ids.iter().copied());
                    format!("series IN ({ids}) OR id IN ({ids})")
                }
                Test::Number(FilterKey::Run, ids) => format!("run IN ({})", numbers(ids.iter().copied())),
                Test::Number(_, ids) => format!("id IN ({})", numbers(ids.iter().copied())),
                Test::Name(key @ (FilterKey::Key | FilterKey::Record), names) => condition.one_of(key.into_str(), names),
                Test::Name(FilterKey::Cause, ids) => condition.has_cause(ids, context, |it| it.timer),
                Test::Name(FilterKey::Workflow, names) => {
                    format!("run IN (SELECT id FROM runs WHERE {})", condition.one_of("name COLLATE folded", names))
                }
                Test::Name(key, names) => {
                    let column = format!("{} COLLATE folded", key.into_str());
                    format!("plan IN (SELECT id FROM plans WHERE {})", condition.one_of(&column, names))
                }
                Test::State(_, states) => format!("+state IN ({})", codes(states)),
                Test::Time(FilterKey::Due, from, to) => {
                    format!("+state != {PAUSED} AND {}", within("due", *from, *to, context.now))
                }
                Test::Time(FilterKey::Ended, from, to) => {
                    format!("+state >= {FINISHED} AND {}", within("since", *from, *to, context.now))
                }
                Test::Time(_, from, to) => within("started", *from, *to, context.now),
                Test::Is(flags) => any(flags.iter().map(|flag| match flag {
                    Flag::Stuck => format!(
                        "id IN (SELECT id FROM ({}) UNION ALL SELECT timer FROM deliveries WHERE state = {FAILED} AND +timer IS NOT NULL)",
                        context.stuck_timers()
                    ),
                    Flag::Overdue => format!("+state = {WAITING} AND due < {}", condition.bind(context.overdue_mark())),
                    Flag::Outdated => format!("id IN rarray({})", condition.bind(array(context.outdated.iter().copied()))),
                    Flag::OffHours => format!(
                        "+state = {WAITING} AND plan IN (SELECT id FROM plans WHERE setup IN ({}))",
                        numbers(closed.iter().map(|usage| usage.setup_id))
                    ),
                    Flag::Paused => format!("+state = {PAUSED}"),
                    Flag::Live => format!("+state < {FINISHED}"),
                    Flag::Ended => format!("+state >= {FINISHED}"),
                    Flag::Breached | Flag::AtRisk | Flag::Met => "0".to_owned(),
                })),
                Test::RunState(_) | Test::ClockState(_) | Test::Kind(_) => "0".to_owned(),
            };
            condition.add_term(term.negated, clause);
        }
        Ok(condition)
    }
}
