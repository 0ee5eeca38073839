//! Working-time arithmetic.
//!
//! Time is cut into blocks of about 13 months. A block is compiled when it is first read, into
//! sorted intervals with running totals. Adding is then two binary searches, plus one subtraction
//! for each block that is crossed.

use std::fmt;
use std::sync::{Arc, OnceLock};

use chrono::{Datelike, NaiveDate};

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
    /// The whole day, from midnight to midnight.
    pub extent: Interval,
    /// Working time within the day.
    pub open: Vec<Interval>,
    /// The holiday's name, "special hours", or "make-up working day".
    pub note: Option<Text>,
}

/// Working time in one zone. It is cheap to clone, and threads can share it.
///
/// ```
/// use waitdeck::calendar::Zone;
/// use waitdeck::clock::Duration;
/// use waitdeck::model::Catalog;
///
/// // The built-in schedule "office" is open Monday to Friday, 08:00-17:00.
/// let office = Catalog::default().schedule("office")?.calendar(Zone::UTC);
/// let friday = "2027-03-05T16:00:00Z".parse()?;
/// let due = office.add(friday, Duration::hours(2))?;
/// assert_eq!(due.to_string(), "2027-03-08T09:00:00Z");
/// assert_eq!(office.between(friday, due), Duration::hours(2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Calendar {
    zone: Zone,
    /// Without a schedule this is `None`, and every instant counts.
    compiled: Option<Arc<Compiled>>,
}

impl Calendar {
    /// A calendar without a schedule, in which every instant counts.
    pub fn elapsed(zone: Zone) -> Self {
        Self { zone, compiled: None }
    }

    pub(super) fn of(definition: Arc<Definition>, zone: Zone) -> Self {
        Self { zone, compiled: Some(Arc::new(Compiled::new(definition, zone))) }
    }

    pub fn zone(&self) -> Zone {
        self.zone
    }

    pub(crate) fn is_elapsed(&self) -> bool {
        self.compiled.is_none()
    }

    /// The earliest instant at which `amount` is used up. Zero changes nothing; a negative amount
    /// counts back. Fails without working time ahead, outside the coverage, or past `Timestamp::MAX`.
    pub fn add(&self, from: Timestamp, amount: Duration) -> Result<Timestamp> {
        in_range(from)?;
        let Some(compiled) = &self.compiled else { return in_range(from + amount) };
        let reached = match amount.as_millis().signum() {
            0 => {
                compiled.check_complete()?;
                return Ok(from);
            }
            1 => compiled.forward(from, amount),
            _ => compiled.backward(from, -amount),
        };
        let reached = compiled.within_coverage(reached)?;
        // Counting back may start beyond the coverage, and counting on may start before it.
        compiled.within_coverage(Some(from))?;
        Ok(reached)
    }

    /// The working time from `from` to `to`. It is negative if `to` is the earlier one.
    pub fn between(&self, from: Timestamp, to: Timestamp) -> Duration {
        match &self.compiled {
            None => to - from,
            Some(compiled) if from <= to => compiled.between(clamped(from), clamped(to)),
            Some(compiled) => -compiled.between(clamped(to), clamped(from)),
        }
    }

    /// Fails if `at` lies outside the years that the holiday sources cover.
    pub fn check_coverage(&self, at: Timestamp) -> Result<()> {
        if let Some(compiled) = &self.compiled {
            compiled.within_coverage(Some(at))?;
        }
        Ok(())
    }

    pub fn is_open(&self, at: Timestamp) -> bool {
        self.between(at, at + Duration::millis(1)) > Duration::ZERO
    }

    /// The first instant of working time from `at` on. It fails where [`Self::add`] does.
    pub fn next_open(&self, at: Timestamp) -> Result<Timestamp> {
        let after_first_millisecond = self.add(at, Duration::millis(1))?;
        Ok(after_first_millisecond - Duration::millis(1))
    }

    /// When the working time that holds `at` ends. It is `None` if the schedule is closed at `at`,
    /// or stays open for over a year.
    pub fn open_until(&self, at: Timestamp) -> Option<Timestamp> {
        let horizon = at + Duration::days(366);
        let mut end = at;
        for piece in self.compiled.as_ref()?.open_intervals(Interval { start: at, end: horizon }) {
            if piece.start > end {
                break;
            }
            end = piece.end;
        }
        (at < end && end < horizon).then_some(end)
    }

    /// The working time in `from..to`, as sorted intervals that do not touch.
    pub fn intervals(&self, from: Timestamp, to: Timestamp) -> Vec<Interval> {
        let window = Interval { start: from, end: to };
        let merged: Stretches = match &self.compiled {
            None => [window].into_iter().collect(),
            Some(compiled) => compiled.open_intervals(window).collect(),
        };
        merged.iter().collect()
    }

    /// The hours of one local day, and the names of its holidays.
    pub fn day(&self, date: NaiveDate) -> Day {
        let extent = self.extent(date);
        let mut notes = Vec::new();
        if let Some(compiled) = &self.compiled {
            let holidays = compiled.definition.holidays(date, date);
            notes.extend(holidays.into_iter().map(|holiday| holiday.title));
            if !compiled.definition.workdays(date, date).is_empty() {
                notes.push(text!("make-up working day", "Ersatzarbeitstag"));
            }
        }
        let note = notes.into_iter().reduce(|all, next| {
            Text::each(|language| format!("{}, {}", all.get(language), next.get(language)))
        });
        Day { date, extent, open: self.intervals(extent.start, extent.end), note }
    }

    /// When the night shift that usually starts on this date ends, whatever holidays do to it.
    pub(super) fn usual_night_end(&self, date: NaiveDate) -> Option<Timestamp> {
        let time = self.compiled.as_ref()?.definition.night_ends(date.weekday())?;
        Some(self.zone.instant(date.succ_opt()?.and_time(time)))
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

/// The index of the block that holds `at`, which must lie in `Timestamp::MIN..=Timestamp::MAX`.
const fn block_of(at: Timestamp) -> usize {
    (at.as_millis().abs_diff(Timestamp::MIN.as_millis()) >> BLOCK_BITS) as usize
}

/// A schedule in one zone, with the blocks that have been compiled so far.
struct Compiled {
    definition: Arc<Definition>,
    zone: Zone,
    coverage: Option<Coverage>,
    coverage_start: Option<CoverageStart>,
    /// A result outside `covered_from..=covered_until` would rest on holidays that nobody knows.
    covered_from: Timestamp,
    covered_until: Timestamp,
    blocks: Box<[OnceLock<Box<Block>>]>,
}

impl Compiled {
    fn new(definition: Arc<Definition>, zone: Zone) -> Self {
        let coverage = definition.coverage();
        let new_year = |coverage: &Coverage| NaiveDate::from_ymd_opt(coverage.last_year + 1, 1, 1);
        let covered_until = match coverage.as_ref().and_then(new_year) {
            // An incomplete schedule covers no instant, which spares each sum a check of its own.
            _ if definition.first_incomplete().is_some() => Timestamp::from_millis(i64::MIN),
            Some(date) => midnight(date, zone),
            None => Timestamp::from_millis(i64::MAX),
        };
        let coverage_start = definition.coverage_start();
        let covered_from = coverage_start
            .as_ref()
            .map_or(Timestamp::from_millis(i64::MIN), |start| midnight(start.first_day, zone));
        let blocks = (0..BLOCKS).map(|_| OnceLock::new()).collect();
        Self { definition, zone, coverage, coverage_start, covered_from, covered_until, blocks }
    }

    fn block(&self, index: usize) -> &Block {
        self.blocks[index].get_or_init(|| {
            let edge = |index: usize| {
                let offset = (index as u64) << BLOCK_BITS;
                clamped(Timestamp::MIN + Duration::millis(offset.cast_signed()))
            };
            let window = Interval { start: edge(index), end: edge(index + 1) };
            Box::new(Block::new(&working_time(&self.definition, self.zone, window)))
        })
    }

    /// Counts `amount` on from `from`. It returns `None` if the working time runs out first.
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

    /// Counts `amount` back from `from`. It returns `None` if the working time runs out first.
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
        let first = block_of(from);
        let last = block_of(to);
        let within = self.block(last).worked_until(to) - self.block(first).worked_until(from);
        (first..last).fold(within, |sum, index| sum + self.block(index).total)
    }

    /// Working time in `window`, still cut at the edges of blocks.
    fn open_intervals(&self, window: Interval) -> impl Iterator<Item = Interval> {
        (block_of(clamped(window.start))..=block_of(clamped(window.end))).flat_map(move |index| {
            let intervals = &self.block(index).intervals;
            let skipped = intervals.partition_point(|interval| interval.end <= window.start);
            intervals[skipped..].iter().map_while(move |interval| interval.overlap(window))
        })
    }

    /// Passes the result of a count on, unless there is none or it lies outside the coverage.
    fn within_coverage(&self, reached: Option<Timestamp>) -> Result<Timestamp> {
        match reached {
            Some(at) if self.covered_from <= at && at <= self.covered_until => Ok(at),
            _ => Err(self.explain_failure(reached)),
        }
    }

    fn check_complete(&self) -> Result<()> {
        let Some((name, reason)) = self.definition.first_incomplete() else { return Ok(()) };
        let name = printable(name);
        let reason = printable(reason.trim_end_matches('.'));
        Err(Error::invalid(text!(
            "The schedule \"{name}\" is incomplete: {reason}. Complete it in the config, then remove its \"incomplete\" key.",
            "Der Zeitplan „{name}“ ist unvollständig: {reason}. Ergänzen Sie ihn in der Konfiguration und entfernen Sie dann „incomplete“."
        )))
    }

    #[cold]
    fn explain_failure(&self, reached: Option<Timestamp>) -> Error {
        if let Err(incomplete) = self.check_complete() {
            return incomplete;
        }
        let name = printable(&self.definition.name);
        Error::invalid(match (reached, &self.coverage_start, &self.coverage) {
            (Some(at), Some(start), _) if at < self.covered_from => start.too_early(&name),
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

/// The working time of one block.
struct Block {
    intervals: Box<[Interval]>,
    /// The block's working time up to the end of each interval.
    worked: Box<[Duration]>,
    total: Duration,
}

impl Block {
    fn new(open: &Stretches) -> Self {
        let mut total = Duration::ZERO;
        let mut worked = Vec::new();
        for interval in open.iter() {
            total += interval.length();
            worked.push(total);
        }
        Self { intervals: open.iter().collect(), worked: worked.into(), total }
    }

    /// The block's working time before `at`.
    fn worked_until(&self, at: Timestamp) -> Duration {
        let index = self.intervals.partition_point(|interval| interval.end <= at);
        match self.intervals.get(index).zip(self.worked.get(index)) {
            Some((interval, worked)) => *worked - (interval.end - at.max(interval.start)),
            None => self.total,
        }
    }

    /// The instant at which the block's working time reaches `goal`. If that is between two
    /// intervals, `is_passed` chooses between the closing of one and the opening of the next.
    fn instant_at(
        &self,
        goal: Duration,
        is_passed: impl Fn(Duration) -> bool,
    ) -> Option<Timestamp> {
        let index = self.worked.partition_point(|worked| is_passed(*worked));
        Some(self.intervals.get(index)?.end - (*self.worked.get(index)? - goal))
    }
}
