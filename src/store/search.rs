//! Finds and counts the timers that a filter matches, through the cheapest index.

use super::View;
use super::codes::Code;
use super::filters::{FilterContext, Where, numbers, within};
use super::timers::COLUMNS;
use super::tx::{array, sql_limit};
use crate::Result;
use crate::model::{Filter, FilterKey, Flag, RunId, State, Term, Test, Timer, TimerId};
use strum::VariantArray;

/// Looking a row up costs about as much as passing eight in a scan, and much more once the list
/// of ids outgrows the page cache, as it does at this length.
const LISTED: u64 = 100_000;

/// How a filter's timers are best found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// A term names its timers through an index of its own.
    Named,
    /// Everything that it asks is in the index on state and due time.
    Indexed,
    /// Rows must be read to tell.
    Scan,
}

/// The states that a term admits, and whether that is all it says.
fn states_of(term: &Term) -> (Vec<State>, bool) {
    let of_flag = |flag: &Flag| match flag {
        Flag::Live => (State::LIVE, true),
        Flag::Ended => (&[State::Finished, State::Cancelled][..], true),
        Flag::Paused => (&[State::Paused][..], true),
        Flag::Overdue | Flag::OffHours => (&[State::Waiting][..], false),
        Flag::Stuck | Flag::Outdated => (State::VARIANTS, false),
    };
    let (states, is_exact) = match &term.test {
        Test::State(_, states) => (states.clone(), true),
        Test::Is(flags) => (
            flags.iter().flat_map(|it| of_flag(it).0).copied().collect(),
            flags.iter().all(|it| of_flag(it).1),
        ),
        Test::Time(FilterKey::Ended, ..) => (of_flag(&Flag::Ended).0.to_vec(), false),
        _ => (State::VARIANTS.to_vec(), false),
    };
    let admits = |state: &State| {
        if term.negated { !is_exact || !states.contains(state) } else { states.contains(state) }
    };
    (State::VARIANTS.iter().copied().filter(admits).collect(), is_exact)
}

pub fn possible_states(filter: &Filter) -> Vec<State> {
    let admitted: Vec<_> = filter.terms.iter().map(|term| states_of(term).0).collect();
    State::VARIANTS
        .iter()
        .copied()
        .filter(|state| admitted.iter().all(|it| it.contains(state)))
        .collect()
}

pub fn is_indexed(term: &Term) -> bool {
    states_of(term).1
        || matches!(term.test, Test::Time(FilterKey::Due, ..))
        || term.test == Test::Is(vec![Flag::Overdue])
}

pub fn access(filter: &Filter) -> Access {
    let names = |test: &Test| match test {
        Test::Number(..) | Test::Name(FilterKey::Key | FilterKey::Record, _) => true,
        Test::Is(flags) => flags.iter().all(|flag| matches!(flag, Flag::Stuck | Flag::Outdated)),
        _ => false,
    };

    if filter.required().any(names) {
        Access::Named
    } else if filter.terms.iter().all(is_indexed) {
        Access::Indexed
    } else {
        Access::Scan
    }
}

impl View<'_> {
    pub(super) fn scan(&self, condition: Where, mut visit: impl FnMut(Timer)) -> Result<()> {
        self.each(
            &format!("SELECT {COLUMNS} FROM timers WHERE {condition}"),
            condition.params(),
            |row| {
                visit(self.read_timer(row)?.into_timer());
                Ok(true)
            },
        )?;
        Ok(())
    }

    /// The filter, narrowed by the index on state and due time as far as that pays. `needs_rows`
    /// says that the query reads more of a timer than that index holds.
    pub(super) fn narrowed(
        &self,
        filter: &Filter,
        context: &FilterContext,
        needs_rows: bool,
    ) -> Result<Where> {
        let mut condition = self.timer_condition(filter, context)?;
        let (states, counts) = (possible_states(filter), self.state_counts()?);
        let due = filter.required().find_map(|test| match test {
            Test::Time(FilterKey::Due, from, to) => Some(within("due", *from, *to, context.now)),
            _ => None,
        });
        let in_states: u64 = states.iter().map(|state| counts.of(*state)).sum();
        if access(filter) == Access::Named || (due.is_none() && in_states * 2 > counts.total()) {
            return Ok(condition);
        }
        let states = numbers(states.iter().map(|state| state.code()));
        let candidates = format!("state IN ({states}) AND {}", due.as_deref().unwrap_or("1"));
        let count = || {
            self.count(
                &format!(
                    "SELECT count(*) FROM (SELECT 1 FROM timers WHERE {candidates} LIMIT {LISTED})"
                ),
                [],
            )
        };
        condition.and(if access(filter) == Access::Indexed && !needs_rows {
            candidates
        } else if count()? < LISTED.min(counts.total() / 8) {
            format!("id IN (SELECT id FROM timers WHERE {candidates})")
        } else {
            // Live timers are mostly recent, so this passes over old history.
            format!("id >= (SELECT min(+id) FROM timers WHERE {candidates})")
        });
        Ok(condition)
    }

    pub fn count_timers(&self, filter: &Filter, context: &FilterContext) -> Result<u64> {
        if filter.terms.iter().all(|term| states_of(term).1) {
            let counts = self.state_counts()?;
            return Ok(possible_states(filter).into_iter().map(|state| counts.of(state)).sum());
        }
        let condition = self.narrowed(filter, context, false)?;
        self.count(&format!("SELECT count(*) FROM timers WHERE {condition}"), condition.params())
    }

    /// In rising order. With `among`, only those of them.
    pub fn timer_ids(
        &self,
        filter: &Filter,
        context: &FilterContext,
        without_rescheduled: bool,
        among: Option<&[TimerId]>,
    ) -> Result<Vec<TimerId>> {
        let mut condition = match among {
            None => self.narrowed(filter, context, without_rescheduled)?,
            Some(ids) => {
                let mut condition = self.timer_condition(filter, &context.among(ids))?;
                let ids = condition.bind(array(ids.iter().copied()));
                condition.and(format!("id IN rarray({ids})"));
                condition
            }
        };
        if without_rescheduled {
            condition.and(
                "iif(json_valid(details), details ->> 'rescheduled', NULL) IS NULL".to_owned(),
            );
        }
        let mut ids =
            self.column(&format!("SELECT id FROM timers WHERE {condition}"), condition.params())?;
        ids.sort_unstable();
        Ok(ids)
    }

    /// Visits the waiting and paused timers that have one of `setups`.
    pub fn each_timer_with_setup(
        &self,
        setups: Vec<i64>,
        context: &FilterContext,
        visit: impl FnMut(Timer),
    ) -> Result<()> {
        let counting =
            Filter::of(Test::State(FilterKey::State, vec![State::Waiting, State::Paused]));
        let mut condition = self.narrowed(&counting, context, true)?;
        let setups = condition.bind(array(setups));
        condition.and(format!("plan IN (SELECT id FROM plans WHERE setup IN rarray({setups}))"));
        self.scan(condition, visit)
    }

    /// The timers that are stuck by themselves, and the runs that are.
    pub fn stuck(
        &self,
        context: &FilterContext,
        limit: usize,
    ) -> Result<(Vec<TimerId>, Vec<RunId>)> {
        let ids = |query: String| self.column(&format!("{query} LIMIT ?"), [sql_limit(limit)]);
        Ok((ids(context.stuck_timers())?, ids(context.stuck_runs())?))
    }
}
