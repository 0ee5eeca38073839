//! Finds, counts and adds up SLA clocks.

use const_format::formatcp;
use rusqlite::Row;

use super::View;
use super::clocks::column;
use super::codes::{CLOCK_CANCELLED, CLOCK_PAUSED, CLOCK_RUNNING, CLOCK_STOPPED};
use super::columns::sql_count;
use super::condition::{Where, any};
use super::fields::{FIELDS_OF_CLOCK, Table};
use super::filters::{FilterContext, codes, numbers, within};
use super::index::Found;
use super::ranking::{Walk, direction};
use super::tx::{array, from_json};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{
    ClockCounts, ClockId, CountedClock, Fields, Filter, FilterKey, Flag, ReportFigure,
    ReportRequest, SlaClock, Test,
};

const STUCK: i64 = SlaClock::RANK_OF_STUCK;
const ENDED: i64 = SlaClock::RANK_OF_ENDED;
/// Only a stuck clock's row has to be read for this.
pub const IS_LIVE: &str =
    formatcp!("rank < {ENDED} AND (rank > {STUCK} OR state < {CLOCK_STOPPED})");
/// Up to this many of the search index's clocks are read at once, whatever their order.
const FEW: usize = 3000;

fn is_breached(now: Timestamp) -> String {
    format!("(breached OR (state = {CLOCK_RUNNING} AND due < {}) IS TRUE)", now.as_millis())
}

fn has_flag(flag: Flag, context: &FilterContext, condition: &mut Where) -> String {
    let breached = is_breached(context.now);
    match flag {
        Flag::Stuck => format!("rank = {STUCK}"),
        Flag::Live => IS_LIVE.to_owned(),
        Flag::Ended => format!("state >= {CLOCK_STOPPED}"),
        Flag::Paused => format!("rank < {ENDED} AND state = {CLOCK_PAUSED}"),
        Flag::Breached => format!("NOT stuck AND state != {CLOCK_CANCELLED} AND {breached}"),
        Flag::Met => format!("NOT stuck AND state = {CLOCK_STOPPED} AND NOT breached"),
        Flag::AtRisk => {
            format!("rank < {ENDED} AND at_risk <= {} AND NOT {breached}", context.now.as_millis())
        }
        Flag::Outdated => {
            let outdated = condition.bind(array(context.outdated_slas.iter().cloned()));
            format!("config || ' ' || sla IN rarray({outdated})")
        }
        Flag::Overdue | Flag::OffHours => "0".to_owned(),
    }
}

pub fn for_clocks(filter: &Filter, context: &FilterContext) -> Where {
    let mut condition = Where::default();
    for term in &filter.terms {
        let clause = match &term.test {
            Test::Word(word) => condition.word(Table::Clocks, &["sla", "record"], word),
            Test::Number(_, ids) => format!("id IN ({})", numbers(ids.iter().copied())),
            Test::Name(FilterKey::Cause, ids) => condition.has_cause(ids, context, |it| it.clock),
            Test::Name(FilterKey::Record, keys) => condition.one_of("record", keys),
            Test::Name(_, names) => condition.one_of("sla COLLATE folded", names),
            Test::ClockState(states) => format!("state IN ({})", codes(states)),
            Test::Time(key, from, to) => within(key.into_str(), *from, *to, context.now),
            Test::Is(flags) => {
                any(flags.iter().map(|flag| has_flag(*flag, context, &mut condition)))
            }
            Test::Field(path, values) => condition.has_field(Table::Clocks, path, values),
            Test::State(..) | Test::RunState(_) | Test::Kind(_) => "0".to_owned(),
        };
        condition.add_term(term.negated, clause);
    }
    condition
}

impl View<'_> {
    pub(super) fn clocks_by_due(
        &self,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<ClockId>> {
        let Some(Found { ids, rest }) = self.search(Table::Clocks, filter, context)? else {
            return self.clocks_by_position(for_clocks(filter, context), walk);
        };
        let mut condition = for_clocks(&rest, context);
        condition.within(ids, FEW);
        self.clocks_by_position(condition, walk)
    }

    pub(super) fn clocks_by_share(&self, condition: &Where, walk: Walk) -> Result<Vec<ClockId>> {
        self.ranked(Table::Clocks, column::LIST, condition, walk, |row| {
            Ok(walk.order.clock_cursor(&self.read_clock(row)?, &Fields::default()))
        })
    }

    /// Reads the order of [`SlaClock::position`] from its index.
    pub(super) fn clocks_by_position(
        &self,
        mut condition: Where,
        walk: Walk,
    ) -> Result<Vec<ClockId>> {
        let (beyond, order) = direction(walk.descending);
        if let Some(at) = walk.bound {
            let bound = [at.major, at.minor, at.id].map(|value| condition.bind(value)).join(", ");
            condition.and(format!("(rank, position, id) {beyond} ({bound})"));
        }
        let limit = condition.bind(sql_count(walk.limit));
        let sql = format!(
            "SELECT id FROM clocks WHERE {condition}
             ORDER BY rank {order}, position {order}, id {order} LIMIT {limit}"
        );
        self.column(&sql, condition.params())
    }

    pub fn count_clocks(&self, filter: &Filter, context: &FilterContext) -> Result<u64> {
        let condition = self.selection(Table::Clocks, filter, context, None)?;
        self.count(&format!("SELECT count(*) FROM clocks WHERE {condition}"), condition.params())
    }

    /// Lists the ids of the matching clocks in rising order. With `among`, it tests only those.
    pub fn clock_ids(
        &self,
        filter: &Filter,
        context: &FilterContext,
        among: Option<&[ClockId]>,
    ) -> Result<Vec<ClockId>> {
        let condition = self.selection(Table::Clocks, filter, context, among)?;
        self.column(
            &format!("SELECT id FROM clocks WHERE {condition} ORDER BY id"),
            condition.params(),
        )
    }

    /// Whether a filter would find the record field at `path` on any clock.
    pub fn any_clock_has_field(&self, path: &str) -> Result<bool> {
        let mut condition = Where::default();
        let json = Table::Clocks.on_fields(&condition.field_json(path));
        let sql =
            format!("SELECT count(*) FROM (SELECT 1 FROM clocks WHERE {json} NOT NULL LIMIT 1)");
        Ok(self.count(&sql, condition.params())? > 0)
    }

    /// Lists the record fields that each of the `limit` newest clocks goes by.
    pub fn fields_of_newest_clocks(&self, limit: usize) -> Result<Vec<Fields>> {
        const SQL: &str =
            formatcp!("SELECT {FIELDS_OF_CLOCK} FROM clocks ORDER BY id DESC LIMIT ?");
        self.all(SQL, [sql_count(limit)], |row| Ok(from_json(row, 0).unwrap_or_default()))
    }

    /// Lists the first `limit` stuck clocks.
    pub fn stuck_clocks(&self, limit: usize) -> Result<Vec<ClockId>> {
        const SQL: &str =
            formatcp!("SELECT id FROM clocks WHERE rank = {STUCK} ORDER BY position LIMIT ?");
        self.column(SQL, [sql_count(limit)])
    }

    /// Lists each version of the config that clocks keep, with the name of their SLA.
    pub fn slas_in_use(&self) -> Result<Vec<(i64, String)>> {
        self.all("SELECT DISTINCT config, sla FROM clocks", [], |row| Ok(row.try_into()?))
    }

    /// Counts the live and the stuck clocks of each SLA that has any, by its name.
    pub fn clock_counts(&self, now: Timestamp) -> Result<Vec<(String, ClockCounts)>> {
        let breached = is_breached(now);
        let sql = format!(
            "SELECT sla, sum(NOT stuck AND state = {CLOCK_RUNNING}),
                 sum((at_risk <= {}) IS TRUE AND NOT {breached}), sum(NOT stuck AND {breached}),
                 sum(NOT stuck AND state = {CLOCK_PAUSED}), sum(stuck)
             FROM clocks WHERE rank < {ENDED} GROUP BY sla",
            now.as_millis()
        );
        self.all(&sql, [], |row| {
            let count = |column| row.get(column).map(i64::unsigned_abs);
            let counts = ClockCounts {
                running: count(1)?,
                at_risk: count(2)?,
                breached: count(3)?,
                paused: count(4)?,
                stuck: count(5)?,
            };
            Ok((row.get(0)?, counts))
        })
    }

    /// Visits each clock that has a place in the report.
    pub fn each_counted_clock(
        &self,
        request: &ReportRequest,
        context: &FilterContext,
        mut visit: impl FnMut(CountedClock),
    ) -> Result<()> {
        let mut condition = for_clocks(&request.filter, context);
        let mut selected =
            "sla, state, stuck, breached, used, paused, started, ended, due".to_owned();
        let paths: Vec<_> = request.by.iter().filter_map(|by| ReportRequest::field(by)).collect();
        for path in &paths {
            selected =
                format!("{selected}, {}", Table::Clocks.on_fields(&condition.field_json(path)));
        }
        let from = request.from.unwrap_or(Timestamp::MIN).as_millis();
        let to = request.to.unwrap_or(Timestamp::MAX).as_millis();
        // The ranks let the index on them serve, which passes over the other periods. A time before
        // 1970 is negative, and without its brackets `--` would begin a comment.
        let sql = format!(
            "SELECT {selected} FROM clocks WHERE {condition} AND rank = {ENDED} AND position > -({to}) AND position <= -({from})
             UNION ALL SELECT {selected} FROM clocks WHERE {condition} AND rank < {ENDED}
                 AND iif(stuck, started < {to}, {} AND due < {to})",
            is_breached(context.now)
        );
        self.each(&sql, condition.params(), |row| {
            visit(read_counted(row, paths.len())?);
            Ok(true)
        })?;
        Ok(())
    }

    /// Gives the latest cutoff by which clocks were pruned.
    pub fn clocks_pruned_before(&self) -> Result<Option<Timestamp>> {
        self.value("SELECT value FROM meta WHERE key = 'clocks_pruned_before'", [])
    }
}

fn read_counted(row: &Row, fields: usize) -> Result<CountedClock> {
    let (sla, state, is_stuck, was_breached, used, paused, started, ended, due): (
        String,
        i64,
        bool,
        bool,
        _,
        _,
        Timestamp,
        Option<Timestamp>,
        Option<Timestamp>,
    ) = row.try_into()?;
    let (figure, at) = match state {
        _ if is_stuck => (ReportFigure::Stuck, None),
        CLOCK_CANCELLED => (ReportFigure::Cancelled, ended),
        CLOCK_STOPPED if was_breached => (ReportFigure::Breached, ended),
        CLOCK_STOPPED => (ReportFigure::Met, ended),
        _ => (ReportFigure::OpenBreaches, due),
    };
    let mut values = Vec::with_capacity(fields);
    for column in 9..9 + fields {
        let json = row.get_ref(column)?.as_str().unwrap_or("null");
        values.push(serde_json::from_str(json).unwrap_or_default());
    }
    Ok(CountedClock { sla, figure, at: at.unwrap_or(started), used, paused, values })
}
