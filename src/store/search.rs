//! Finds and counts the timers that a filter matches, through the cheapest index.

use const_format::formatcp;
use strum::VariantArray;

use super::View;
use super::codes::{Code, FINISHED};
use super::columns::sql_count;
use super::condition::Where;
use super::fields::Table;
use super::filters::{FilterContext, numbers, within};
use super::timers::COLUMNS;
use super::tx::array;
use crate::Result;
use crate::model::{
    Filter, FilterKey, Flag, RunId, State, StateCounts, Term, Test, Timer, TimerId,
};

/// The longest list of ids that is looked up in place of a scan. Looking a row up costs about as
/// much as passing eight in a scan, and much more once the list outgrows the page cache, as it does
/// at this length.
const MOST_LISTED: u64 = 100_000;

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

/// Gives the states that a timer with this flag can be in.
fn states_with(flag: Flag) -> &'static [State] {
    match flag {
        Flag::Live => State::LIVE,
        Flag::Ended => &[State::Finished, State::Cancelled],
        Flag::Paused => &[State::Paused],
        Flag::Overdue | Flag::OffHours => &[State::Waiting],
        Flag::Stuck | Flag::Outdated | Flag::Breached | Flag::AtRisk | Flag::Met => State::VARIANTS,
    }
}

/// Tells whether a timer's state alone decides the term.
fn is_about_state_only(term: &Term) -> bool {
    match &term.test {
        Test::State(..) => true,
        Test::Is(flags) => {
            flags.iter().all(|flag| matches!(flag, Flag::Live | Flag::Ended | Flag::Paused))
        }
        _ => false,
    }
}

/// Tells whether a timer in this state can match the term.
fn admits(term: &Term, state: State) -> bool {
    let can_pass = match &term.test {
        Test::State(_, states) => states.contains(&state),
        Test::Is(flags) => flags.iter().any(|flag| states_with(*flag).contains(&state)),
        Test::Time(FilterKey::Ended, ..) => states_with(Flag::Ended).contains(&state),
        _ => true,
    };
    // A test that asks for more than a state can fail in any state.
    if term.negated { !can_pass || !is_about_state_only(term) } else { can_pass }
}

/// Lists the states that a timer which matches the filter can be in.
pub fn possible_states(filter: &Filter) -> Vec<State> {
    let mut states = State::VARIANTS.to_vec();
    states.retain(|state| filter.terms.iter().all(|term| admits(term, *state)));
    states
}

/// Tells whether no ended row can match.
pub fn is_only_for_live(table: Table, filter: &Filter) -> bool {
    if table == Table::Timers {
        return possible_states(filter).iter().all(|state| !state.has_ended());
    }
    let is_live = |flag: &Flag| matches!(flag, Flag::Live | Flag::Paused);
    filter.required().any(|test| matches!(test, Test::Is(flags) if flags.iter().all(is_live)))
}

/// Tells whether the index on state and due time holds all that the term asks.
pub fn is_indexed(term: &Term) -> bool {
    is_about_state_only(term)
        || matches!(term.test, Test::Time(FilterKey::Due, ..))
        || term.test == Test::Is(vec![Flag::Overdue])
}

pub fn access(filter: &Filter) -> Access {
    let names = |test: &Test| match test {
        Test::Number(..) | Test::Name(FilterKey::Key | FilterKey::Record | FilterKey::Cause, _) => {
            true
        }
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

fn due_clause(filter: &Filter, context: &FilterContext) -> Option<String> {
    filter.required().find_map(|test| match test {
        Test::Time(FilterKey::Due, from, to) => Some(within("due", *from, *to, context.now)),
        _ => None,
    })
}

/// Gives the clause by which the index on state and due time finds all timers that may match.
fn candidates(filter: &Filter, context: &FilterContext) -> String {
    let states = numbers(possible_states(filter).iter().map(|state| state.code()));
    format!("state IN ({states}) AND {}", due_clause(filter, context).as_deref().unwrap_or("1"))
}

fn timers_in_states(filter: &Filter, counts: &StateCounts) -> u64 {
    possible_states(filter).into_iter().map(|state| counts.of(state)).sum()
}

impl View<'_> {
    /// Tells whether it pays to look up each timer that the index on state and due time allows.
    pub(super) fn has_few_candidates(
        &self,
        filter: &Filter,
        context: &FilterContext,
    ) -> Result<bool> {
        let count = if due_clause(filter, context).is_some() {
            let candidates = candidates(filter, context);
            let first = format!("SELECT 1 FROM timers WHERE {candidates} LIMIT {MOST_LISTED}");
            self.count(&format!("SELECT count(*) FROM ({first})"), [])?
        } else {
            timers_in_states(filter, &self.state_counts()?)
        };
        self.are_few(count)
    }

    /// Tells whether looking up this many timers costs less than a scan.
    pub(super) fn are_few(&self, timers: u64) -> Result<bool> {
        Ok(timers < MOST_LISTED.min(self.state_counts()?.total() / 8))
    }

    fn are_most_in_states(&self, filter: &Filter) -> Result<bool> {
        let counts = self.state_counts()?;
        Ok(timers_in_states(filter, &counts) * 2 > counts.total())
    }

    /// Lists the timers that a filter about states alone leaves out, if those are the fewer.
    pub(super) fn few_left_out(&self, filter: &Filter) -> Result<Option<Vec<TimerId>>> {
        if !filter.terms.iter().all(is_about_state_only) || !self.are_most_in_states(filter)? {
            return Ok(None);
        }
        let possible = possible_states(filter);
        let others = State::VARIANTS.iter().filter(|state| !possible.contains(state));
        let others = numbers(others.map(|state| state.code()));
        self.column(&format!("SELECT id FROM timers WHERE state IN ({others})"), []).map(Some)
    }

    /// Reads and visits every timer that meets `condition`.
    pub(super) fn scan(&self, condition: &Where, mut visit: impl FnMut(Timer)) -> Result<()> {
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

    /// Turns the filter into SQL, narrowed by the index on state and due time as far as that pays.
    /// `needs_rows` says that the query reads more of a timer than that index holds.
    pub(super) fn narrowed(
        &self,
        filter: &Filter,
        context: &FilterContext,
        needs_rows: bool,
    ) -> Result<Where> {
        let mut condition = self.timer_condition(filter, context)?;
        if access(filter) == Access::Named
            || (due_clause(filter, context).is_none() && self.are_most_in_states(filter)?)
        {
            return Ok(condition);
        }
        let candidates = candidates(filter, context);
        let narrower = if access(filter) == Access::Indexed && !needs_rows {
            candidates
        } else if self.has_few_candidates(filter, context)? {
            format!("id IN (SELECT id FROM timers WHERE {candidates})")
        } else if is_only_for_live(Table::Timers, filter)
            && let Some(first) = self.before_live_rows(Table::Timers)?
        {
            format!("id >= {}", condition.bind(first))
        } else {
            // Live timers are mostly recent, so this passes over old history.
            format!("id >= (SELECT min(+id) FROM timers WHERE {candidates})")
        };
        condition.and(narrower);
        Ok(condition)
    }

    pub fn count_timers(&self, filter: &Filter, context: &FilterContext) -> Result<u64> {
        if filter.terms.iter().all(is_about_state_only) {
            return Ok(timers_in_states(filter, &self.state_counts()?));
        }
        let condition = self.matching(Table::Timers, filter, context, false)?;
        self.count(&format!("SELECT count(*) FROM timers WHERE {condition}"), condition.params())
    }

    /// Gives the ids of the timers that match, in rising order. With `among`, it tests only those.
    pub fn timer_ids(
        &self,
        filter: &Filter,
        context: &FilterContext,
        without_rescheduled: bool,
        among: Option<&[TimerId]>,
    ) -> Result<Vec<TimerId>> {
        let mut condition = match among {
            None => self.matching(Table::Timers, filter, context, without_rescheduled)?,
            Some(_) => self.selection(Table::Timers, filter, context, among)?,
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
        self.scan(&condition, visit)
    }

    /// Lists the live timers that a migration has given options which they have yet to take.
    pub fn revised_timers(&self) -> Result<Vec<TimerId>> {
        // The condition is that of the index, word for word.
        let sql = formatcp!(
            "SELECT id FROM timers WHERE instr(details, '\"revision\":') AND +state < {FINISHED}"
        );
        self.column(sql, [])
    }

    /// Lists up to `limit` timers and up to `limit` runs that are stuck by themselves.
    pub fn stuck(
        &self,
        context: &FilterContext,
        limit: usize,
    ) -> Result<(Vec<TimerId>, Vec<RunId>)> {
        let ids = |query: String| self.column(&format!("{query} LIMIT ?"), [sql_count(limit)]);
        Ok((ids(context.stuck_timers())?, ids(context.stuck_runs())?))
    }
}
