//! Working-time arithmetic.
//!
//! Time is cut into blocks of about 13 months. A block is compiled when it is first read, into
//! sorted intervals with running totals. Adding is then two binary searches, plus one subtraction
//! for each block that is crossed.

use std::fmt;
use std::sync::{Arc, OnceLock};

use chrono::NaiveDate;

use super::compile::{midnight, working_time};
use super::coverage::CoverageStart;
use super::stretches::Stretches;
use super::{Coverage, Definition, Interval, Zone};
use crate::clock::{Duration, Timestamp};
use crate::text::{Text, printable};
use crate::{Error, Result, text};

/// A block is 2^35 milliseconds long, so that finding one is a shift.
const BLOCK_BITS: u32 = 35;
const BLOCKS: usize = block_of(Timestamp::MAX) + 1;

/// One local day of a calendar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Day {
    pub date: NaiveDate,
    /// Midnight to midnight.
    pub extent: Interval,
    /// Working time within the day.
    pub open: Vec<Interval>,
    /// The holiday's name, "special hours", or "make-up working day".
    pub note: Option<Text>,
}

/// Working time in one zone. Cheap to clone, `Send` and `Sync`.
#[derive(Clone, Debug)]
pub struct Calendar {
    zone: Zone,
    /// None counts every instant.
    compiled: Option<Arc<Compiled>>,
}

impl Calendar {
    /// No schedule: every instant counts.
    pub fn elapsed(zone: Zone) -> Self {
        Self { zone, compiled: None }
    }

    pub(super) fn of(definition: Arc<Definition>, zone: Zone) -> Self {
        Self { zone, compiled: Some(Arc::new(Compiled::new(definition, zone))) }
    }

    pub fn zone(&self) -> Zone {
        self.zone
    }

    pub fn is_elapsed(&self) -> bool {
        self.compiled.is_none()
    }

    /// The earliest instant at which `amount` is used up. Zero changes nothing; a negative amount
    /// counts back. Fails without working time ahead, outside the coverage, or past `Timestamp::MAX`.
    pub fn add(&self, from: Timestamp, amount: Duration) -> Result<Timestamp> {
        in_range(from)?;
        let Some(compiled) = &self.compiled else { return in_range(from + amount) };
        let reached = match amount.as_millis().signum() {
            0 => return compiled.check_complete().map(|()| from),
            1 => compiled.forward(from, amount),
            _ => compiled.backward(from, -amount),
        };
        // Counting back may start beyond the coverage, and counting on may start before it.
        compiled.trusted(reached).and_then(|at| compiled.trusted(Some(from)).and(Ok(at)))
    }

    /// Signed working time.
    pub fn between(&self, from: Timestamp, to: Timestamp) -> Duration {
        match &self.compiled {
            None => to - from,
            Some(compiled) if from <= to => compiled.between(clamped(from), clamped(to)),
            Some(compiled) => -compiled.between(clamped(to), clamped(from)),
        }
    }

    /// Fails if `at` lies outside the years that the holiday sources cover.
    pub fn check_coverage(&self, at: Timestamp) -> Result<()> {
        self.compiled.as_ref().map_or(Ok(()), |compiled| compiled.trusted(Some(at)).map(drop))
    }

    pub fn is_open(&self, at: Timestamp) -> bool {
        self.between(at, at + Duration::millis(1)) > Duration::ZERO
    }

    /// `at` itself if open then. Fails as `add` does.
    pub fn next_open(&self, at: Timestamp) -> Result<Timestamp> {
        self.add(at, Duration::millis(1))
            .map(|first_millisecond| first_millisecond - Duration::millis(1))
    }

    /// When the working time that holds `at` ends; None if closed then, or open for over a year.
    pub fn open_until(&self, at: Timestamp) -> Option<Timestamp> {
        let horizon = at + Duration::days(366);
        let mut end = at;
        for piece in self.compiled.as_ref()?.pieces(Interval { start: at, end: horizon }) {
            if piece.start > end {
                break;
            }
            end = piece.end;
        }
        (at < end && end < horizon).then_some(end)
    }

    /// Working time in `from..to`, clipped and merged.
    pub fn intervals(&self, from: Timestamp, to: Timestamp) -> Vec<Interval> {
        let window = Interval { start: from, end: to };
        let merged: Stretches = match &self.compiled {
            None => [window].into_iter().collect(),
            Some(compiled) => compiled.pieces(window).collect(),
        };
        merged.iter().collect()
    }

    pub fn day(&self, date: NaiveDate) -> Day {
        let extent = self.extent(date);
        let holidays = self.compiled.iter().flat_map(|it| it.definition.holidays(date, date));
        let workdays = self.compiled.iter().flat_map(|it| it.definition.workdays(date, date));
        let worked = workdays.map(|_| text!("make-up working day", "Ersatzarbeitstag"));
        let note = holidays.map(|holiday| holiday.title).chain(worked).reduce(|all, next| {
            Text::each(|language| format!("{}, {}", all.get(language), next.get(language)))
        });
        Day { date, extent, open: self.intervals(extent.start, extent.end), note }
    }

    pub(super) fn extent(&self, date: NaiveDate) -> Interval {
        let next = date.succ_opt().unwrap_or(date);
        Interval { start: midnight(date, self.zone), end: midnight(next, self.zone) }
    }
}

fn clamped(at: Timestamp) -> Timestamp {
    at.clamp(Timestamp::MIN, Timestamp::MAX)
}

pub(super) fn in_range(at: Timestamp) -> Result<Timestamp> {
    if at == clamped(at) {
        return Ok(at);
    }
    Err(Error::invalid(text!(
        "The time lies outside the years 1900 to 2399. Choose a nearer one.",
        "Der Zeitpunkt liegt außerhalb der Jahre 1900 bis 2399. Wählen Sie einen näheren."
    )))
}

/// `at` lies in range.
const fn block_of(at: Timestamp) -> usize {
    ((at.as_millis() - Timestamp::MIN.as_millis()) >> BLOCK_BITS) as usize
}

struct Compiled {
    definition: Arc<Definition>,
    zone: Zone,
    coverage: Option<Coverage>,
    coverage_start: Option<CoverageStart>,
    /// An earlier or later result would rest on holidays that nobody knows.
    trusted_from: Timestamp,
    trusted_until: Timestamp,
    blocks: Box<[OnceLock<Box<Block>>]>,
}

impl Compiled {
    fn new(definition: Arc<Definition>, zone: Zone) -> Self {
        let coverage = definition.coverage();
        let new_year = |it: &Coverage| NaiveDate::from_ymd_opt(it.last_year + 1, 1, 1);
        let trusted_until = match coverage.as_ref().and_then(new_year) {
            _ if definition.gap().is_some() => Timestamp::from_millis(i64::MIN),
            Some(date) => midnight(date, zone),
            None => Timestamp::from_millis(i64::MAX),
        };
        let coverage_start = definition.coverage_start();
        let trusted_from = coverage_start
            .as_ref()
            .map_or(Timestamp::from_millis(i64::MIN), |it| midnight(it.first_day, zone));
        let blocks = (0..BLOCKS).map(|_| OnceLock::new()).collect();
        Self { definition, zone, coverage, coverage_start, trusted_from, trusted_until, blocks }
    }

    fn block(&self, index: usize) -> &Block {
        self.blocks[index].get_or_init(|| {
            let edge = |index: usize| {
                clamped(Timestamp::MIN + Duration::millis((index as i64) << BLOCK_BITS))
            };
            let window = Interval { start: edge(index), end: edge(index + 1) };
            Box::new(Block::new(&working_time(&self.definition, self.zone, window)))
        })
    }

    fn forward(&self, from: Timestamp, amount: Duration) -> Option<Timestamp> {
        let first = block_of(from);
        let mut goal = self.block(first).worked_until(from) + amount;
        for block in (first..BLOCKS).map(|index| self.block(index)) {
            if goal <= block.total {
                return block.instant_at(goal, |worked| worked < goal);
            }
            goal = goal - block.total;
        }
        None
    }

    fn backward(&self, from: Timestamp, amount: Duration) -> Option<Timestamp> {
        let mut index = block_of(from);
        let mut goal = self.block(index).worked_until(from) - amount;
        while goal < Duration::ZERO {
            index = index.checked_sub(1)?;
            goal += self.block(index).total;
        }
        self.block(index).instant_at(goal, |worked| worked <= goal)
    }

    fn between(&self, from: Timestamp, to: Timestamp) -> Duration {
        let (first, last) = (block_of(from), block_of(to));
        let within = self.block(last).worked_until(to) - self.block(first).worked_until(from);
        (first..last).fold(within, |sum, index| sum + self.block(index).total)
    }

    /// Working time in `window`, still cut at the edges of blocks.
    fn pieces(&self, window: Interval) -> impl Iterator<Item = Interval> {
        (block_of(clamped(window.start))..=block_of(clamped(window.end))).flat_map(move |index| {
            let intervals = &self.block(index).intervals;
            let skipped = intervals.partition_point(|it| it.end <= window.start);
            intervals[skipped..].iter().map_while(move |it| it.overlap(window))
        })
    }

    fn trusted(&self, reached: Option<Timestamp>) -> Result<Timestamp> {
        match reached {
            Some(at) if self.trusted_from <= at && at <= self.trusted_until => Ok(at),
            _ => Err(self.refusal(reached)),
        }
    }

    fn check_complete(&self) -> Result<()> {
        let Some((name, reason)) = self.definition.gap() else { return Ok(()) };
        let (name, reason) = (printable(name), printable(reason.trim_end_matches('.')));
        Err(Error::invalid(text!(
            "The schedule \"{name}\" is incomplete: {reason}. Complete it in the config, then remove its \"incomplete\" key.",
            "Der Zeitplan „{name}“ ist unvollständig: {reason}. Ergänzen Sie ihn in der Konfiguration und entfernen Sie dann „incomplete“."
        )))
    }

    #[cold]
    fn refusal(&self, reached: Option<Timestamp>) -> Error {
        if let Err(incomplete) = self.check_complete() {
            return incomplete;
        }
        let name = printable(&self.definition.name);
        Error::invalid(match (reached, &self.coverage_start, &self.coverage) {
            (Some(at), Some(start), _) if at < self.trusted_from => start.too_early(&name),
            (Some(_), _, Some(end)) => end.too_late(&name),
            _ => text!(
                "The schedule \"{name}\" has no working time ahead, or too little before the year 2400. Check its hours and its validity.",
                "Der Zeitplan „{name}“ hat keine oder bis zum Jahr 2400 zu wenig Arbeitszeit. Prüfen Sie seine Zeiten und seine Gültigkeit."
            ),
        })
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.definition.name)
    }
}

struct Block {
    intervals: Box<[Interval]>,
    /// The block's working time up to the end of each interval.
    worked: Box<[Duration]>,
    total: Duration,
}

impl Block {
    fn new(open: &Stretches) -> Self {
        let mut total = Duration::ZERO;
        let running_total = |interval: Interval| {
            total += interval.length();
            total
        };
        let worked = open.iter().map(running_total).collect();
        Self { intervals: open.iter().collect(), worked, total }
    }

    fn worked_until(&self, at: Timestamp) -> Duration {
        let index = self.intervals.partition_point(|interval| interval.end <= at);
        match self.intervals.get(index).zip(self.worked.get(index)) {
            Some((interval, worked)) => *worked - (interval.end - at.max(interval.start)),
            None => self.total,
        }
    }

    /// When `goal` is worked. Between two intervals, `is_passed` picks the closing or the opening.
    fn instant_at(
        &self,
        goal: Duration,
        is_passed: impl Fn(Duration) -> bool,
    ) -> Option<Timestamp> {
        let index = self.worked.partition_point(|worked| is_passed(*worked));
        Some(self.intervals.get(index)?.end - (*self.worked.get(index)? - goal))
    }
}
