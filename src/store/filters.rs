//! Filters as SQL. Users' text is always a parameter.

use std::fmt;
use std::sync::Arc;

use rusqlite::{Params, ToSql, params_from_iter};

use super::View;
use super::codes::{Code, ERROR, EXECUTING, FAILED, FINISHED, PAUSED, RUNNING, WAITING};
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

    /// Gives a query for the ids of the runs that are stuck by themselves.
    pub(super) fn stuck_runs(&self) -> String {
        format!(
            "SELECT id FROM runs WHERE failed UNION ALL SELECT id FROM runs WHERE idle_since < {} AND NOT failed",
            self.idle_before.as_millis()
        )
    }
}

/// Clauses that must all hold, with their parameters. It displays as SQL.
#[derive(Default)]
pub struct Where {
    clauses: Vec<String>,
    params: Vec<Box<dyn ToSql>>,
}

impl fmt::Display for Where {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.clauses.is_empty() {
            f.write_str("1")
        } else {
            write!(f, "({})", self.clauses.join(") AND ("))
        }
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

pub fn any(clauses: impl IntoIterator<Item = String>) -> String {
    format!("({})", clauses.into_iter().collect::<Vec<_>>().join(") OR ("))
}

/// Gives a GLOB pattern for this character in either case. The brackets also make `*` and `?` plain.
fn glob_for_any_case(letter: char) -> String {
    // First in brackets it would negate them, and outside them it means nothing.
    if letter == '^' {
        return letter.to_string();
    }
    let mut pattern = format!("[{letter}");
    for other in [letter.to_lowercase().to_string(), letter.to_uppercase().to_string()] {
        if other.chars().count() == 1 && !other.contains(letter) {
            pattern.push_str(&other);
        }
    }
    pattern + "]"
}

pub fn codes<T: Code>(states: &[T]) -> String {
    numbers(states.iter().map(|state| state.code()))
}

impl Where {
    pub fn of(clause: Option<String>) -> Self {
        Self { clauses: clause.into_iter().collect(), params: Vec::new() }
    }

    pub fn equal(column: &str, value: i64) -> Self {
        Self { clauses: vec![format!("{column} = ?1")], params: vec![Box::new(value)] }
    }

    pub fn and(&mut self, clause: String) {
        self.clauses.push(clause);
    }

    /// Adds a parameter, and returns its placeholder.
    pub fn bind(&mut self, value: impl ToSql + 'static) -> String {
        self.params.push(Box::new(value));
        format!("?{}", self.params.len())
    }

    pub fn params(&self) -> impl Params {
        params_from_iter(&self.params)
    }

    /// Gives a clause that holds if any of `columns` contains `word`, in any letter case.
    pub fn contains(&mut self, columns: &[&str], word: &str) -> String {
        // LIKE is the faster, but knows the cases of ASCII letters only.
        let test = if word.is_ascii() {
            let escaped = word.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_");
            format!("LIKE {} ESCAPE '\\'", self.bind(format!("%{escaped}%")))
        } else {
            let pattern: String = word.chars().map(glob_for_any_case).collect();
            format!("GLOB {}", self.bind(format!("*{pattern}*")))
        };
        format!("({})", any(columns.iter().map(|column| format!("{column} {test}"))))
    }

    /// Gives the clause for a bare word of a filter: one of `columns` contains it, or it is the id.
    pub fn word(&mut self, columns: &[&str], word: &str) -> String {
        let id = word.parse::<i64>().map(|id| format!(" OR +id = {id}")).unwrap_or_default();
        self.contains(columns, word) + &id
    }

    pub fn one_of(&mut self, column: &str, names: &[String]) -> String {
        let placeholders: Vec<String> = names.iter().map(|name| self.bind(name.clone())).collect();
        format!("{column} IN ({})", placeholders.join(", "))
    }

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

    pub fn add_term(&mut self, negated: bool, clause: String) {
        // A comparison with a missing value fails, so its negation holds.
        self.and(if negated { format!("({clause}) IS NOT TRUE") } else { clause });
    }

    pub fn for_runs(filter: &Filter, context: &FilterContext) -> Self {
        let mut condition = Self::default();
        for term in &filter.terms {
            let clause = match &term.test {
                Test::Word(word) => condition.word(&["name", "record"], word),
                Test::Number(_, ids) => format!("id IN ({})", numbers(ids.iter().copied())),
                Test::Name(FilterKey::Cause, ids) => condition.has_cause(ids, context, |it| it.run),
                Test::Name(FilterKey::Record, keys) => condition.one_of("record", keys),
                Test::Name(FilterKey::Key, keys) => condition.one_of("key", keys),
                Test::Name(_, names) => condition.one_of("name COLLATE folded", names),
                Test::RunState(states) => format!("state IN ({})", codes(states)),
                Test::Time(FilterKey::Ended, from, to) => within("ended", *from, *to, context.now),
                Test::Time(_, from, to) => within("started", *from, *to, context.now),
                Test::Is(flags) => any(flags.iter().map(|flag| match flag {
                    Flag::Stuck => format!(
                        "+state = {RUNNING} AND id IN ({} UNION ALL SELECT run FROM ({}) WHERE run IS NOT NULL
                                               UNION ALL SELECT run FROM deliveries WHERE state = {FAILED} AND +run IS NOT NULL)",
                        context.stuck_runs(),
                        context.stuck_timers()
                    ),
                    Flag::Paused => format!("state = {RUNNING} AND paused"),
                    Flag::Live => format!("state = {RUNNING}"),
                    Flag::Ended => format!("state > {RUNNING}"),
                    Flag::Outdated => format!(
                        "state = {RUNNING} AND {DEFINITIONS_OF_RUN} IN rarray({})",
                        condition.bind(array(context.outdated_runs.iter().cloned()))
                    ),
                    Flag::Overdue | Flag::OffHours | Flag::Breached | Flag::AtRisk | Flag::Met => "0".to_owned(),
                })),
                Test::State(..) | Test::ClockState(_) | Test::Field(..) | Test::Kind(_) => "0".to_owned(),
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
                Test::Word(word) => condition.word(&["name", "key", "record"], word),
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
                Test::RunState(_) | Test::ClockState(_) | Test::Field(..) | Test::Kind(_) => "0".to_owned(),
            };
            condition.add_term(term.negated, clause);
        }
        Ok(condition)
    }
}
