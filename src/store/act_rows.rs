//! What is kept for each target of an act, so that it can be undone.
//!
//! The column `earlier` holds a [`Packed`] in postcard. These tuples are part of the store's format.
//! Their texts are the JSON that `timers` and `runs` have for the same values.

use std::collections::HashMap;

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::earlier::{Earlier, EarlierBranches, EarlierRun, EarlierTimer, EarlierTiming};
use super::figures::Figures;
use super::tx::to_json;
use super::{Tx, View, failure};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{ActId, RunId};

/// The record's version, the timers, the run, and the clock's mark.
type Packed = (i64, Vec<PackedTimer>, Option<PackedRun>, Option<i64>);
/// The id, the state, since when it had that, the fingerprint, and the timing.
type PackedTimer = (i64, i64, i64, Option<i64>, Option<PackedTiming>);
/// The mark, the due time, the plan, the start, the figures, and the details.
type PackedTiming = (i64, i64, i64, i64, [Option<i64>; 5], Option<String>);
/// The mark, the clock, whether a check was due, the steps without waiting, the branches, the
/// visits, the pauses, and the ids of the pinned definitions and the schedule.
type PackedRun = (
    i64,
    i64,
    bool,
    u32,
    Option<PackedBranches>,
    Option<String>,
    Option<String>,
    Option<(Option<i64>, Option<i64>)>,
);
/// The first index, how many were added, those that were removed, and the watched fields.
type PackedBranches = (usize, usize, String, String);

/// One target that an act has changed.
#[derive(Debug)]
pub struct ActRow {
    pub target: i64,
    /// The run that the target is or belongs to.
    pub run: Option<RunId>,
    /// The earliest due time that undoing gives back.
    pub due: Option<Timestamp>,
    pub earlier: Earlier,
}

/// Finds a row of an act, without what it holds.
#[derive(Clone, Copy, Debug)]
pub struct ActPlace {
    pub position: i64,
    pub target: i64,
    pub run: Option<RunId>,
    due: Timestamp,
}

fn pack(earlier: Earlier) -> Result<Vec<u8>> {
    let Earlier { record_version, timers, run, clock_mark } = earlier;
    let timers = timers.into_iter().map(pack_timer).collect();
    let packed: Packed = (record_version, timers, run.map(pack_run).transpose()?, clock_mark);
    postcard::to_stdvec(&packed).map_err(failure::bad_row)
}

fn unpack(bytes: &[u8]) -> Result<Earlier> {
    let (record_version, timers, run, clock_mark): Packed =
        postcard::from_bytes(bytes).map_err(failure::bad_row)?;
    let timers = timers.into_iter().map(unpack_timer).collect();
    Ok(Earlier { record_version, timers, run: run.map(unpack_run).transpose()?, clock_mark })
}

fn pack_timer(timer: EarlierTimer) -> PackedTimer {
    let timing = timer.timing.map(|timing| {
        let EarlierTiming { mark, due, plan, started, figures, details } = timing;
        (mark, due, plan, started, figures.columns(), details)
    });
    (timer.id, timer.state, timer.since, timer.fingerprint, timing)
}

fn unpack_timer((id, state, since, fingerprint, timing): PackedTimer) -> EarlierTimer {
    let timing = timing.map(|(mark, due, plan, started, figures, details)| {
        let [given, date, whole, amount, calculated] = figures;
        let figures = Figures { given, date, whole, amount, calculated };
        EarlierTiming { mark, due, plan, started, figures, details }
    });
    EarlierTimer { id, state, since, fingerprint, timing }
}

fn pack_run(run: EarlierRun) -> Result<PackedRun> {
    let branches = match run.branches {
        Some(it) => Some((it.start, it.added, to_json(&it.removed)?, to_json(&it.watched)?)),
        None => None,
    };
    Ok((
        run.mark,
        run.clock.as_millis(),
        run.needs_check,
        run.steps_without_waiting,
        branches,
        optional_json(run.visits.as_ref())?,
        optional_json(run.pauses.as_ref())?,
        run.definitions,
    ))
}

fn unpack_run(packed: PackedRun) -> Result<EarlierRun> {
    let (mark, clock, needs_check, steps_without_waiting, branches, visits, pauses, definitions) =
        packed;
    let branches = match branches {
        Some((start, added, removed, watched)) => {
            let (removed, watched) = (parse(&removed)?, parse(&watched)?);
            Some(EarlierBranches { start, added, removed, watched })
        }
        None => None,
    };
    Ok(EarlierRun {
        mark,
        clock: Timestamp::from_millis(clock),
        needs_check,
        steps_without_waiting,
        branches,
        visits: visits.as_deref().map(parse).transpose()?,
        pauses: pauses.as_deref().map(parse).transpose()?,
        definitions,
    })
}

fn optional_json(value: Option<&impl Serialize>) -> Result<Option<String>> {
    value.map(to_json).transpose()
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(failure::bad_row)
}

impl View<'_> {
    /// Lists the act's rows that are not undone, with the earliest due time first. Those of one run
    /// are next to each other, in the order of the act.
    pub fn act_places(&self, act: ActId) -> Result<Vec<ActPlace>> {
        let sql = "SELECT position, target, run, due FROM act_rows WHERE act = ?";
        let mut first_due: HashMap<RunId, Timestamp> = HashMap::new();
        let mut places = self.all(sql, [act], |row| {
            let (position, target, run, due): (_, _, _, Option<Timestamp>) = row.try_into()?;
            let due = due.unwrap_or(Timestamp::MAX);
            if let Some(run) = run {
                first_due.entry(run).and_modify(|first| *first = due.min(*first)).or_insert(due);
            }
            Ok(ActPlace { position, target, run, due })
        })?;
        places.sort_by_cached_key(|place| {
            let due = place.run.map_or(place.due, |run| first_due[&run]);
            (due, place.run, place.position)
        });
        Ok(places)
    }

    /// Reads what a row keeps. It is None once that target has been undone.
    pub fn earlier(&self, act: ActId, place: &ActPlace) -> Result<Option<Earlier>> {
        let sql = "SELECT earlier FROM act_rows WHERE act = ? AND position = ?";
        self.first(sql, [act, place.position], |row| {
            unpack(row.get_ref(0)?.as_blob().map_err(failure::bad_row)?)
        })
    }
}

impl Tx<'_> {
    /// Adds rows to an act, from the position `first` on.
    pub fn insert_act_rows(&mut self, act: ActId, first: i64, rows: Vec<ActRow>) -> Result<()> {
        let mut insert =
            self.db.prepare_cached("INSERT INTO act_rows VALUES (?, ?, ?, ?, ?, ?)")?;
        for (position, row) in (first..).zip(rows) {
            let ActRow { target, run, due, earlier } = row;
            insert.execute(params![act, position, target, run, due, pack(earlier)?])?;
        }
        Ok(())
    }

    pub fn delete_act_row(&mut self, act: ActId, place: &ActPlace) -> Result<()> {
        self.update(1, "DELETE FROM act_rows WHERE act = ? AND position = ?", [act, place.position])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cancel_of_a_plain_timer_keeps_its_bytes() {
        let bytes = [0, 1, 14, 4, 208, 15, 0, 0, 0, 0];
        let earlier = unpack(&bytes).unwrap();
        let timer = &earlier.timers[0];
        assert_eq!((timer.id, timer.state, timer.since), (7, 2, 1000));
        assert_eq!(pack(earlier).unwrap(), bytes);
    }

    #[test]
    fn a_change_of_a_run_and_its_timer_keeps_its_bytes() {
        let timer = [1, 2, 6, 8, 1, 10, 1, 12, 14, 16, 18, 1, 20, 0, 1, 22, 0, 0, 1, 2, b'{', b'}'];
        let branches = [1, 3, 4, 2, b'[', b']', 5, b'[', b'"', b'a', b'"', b']'];
        let rest = [1, 2, b'{', b'}', 0, 1, 1, 28, 0, 1, 30];
        let bytes = [&[4][..], &timer, &[1, 24, 26, 1, 2], &branches, &rest].concat();
        let earlier = unpack(&bytes).unwrap();
        let timing = earlier.timers[0].timing.as_ref().unwrap();
        assert_eq!((timing.mark, timing.due, timing.plan, timing.started), (6, 7, 8, 9));
        assert_eq!((timing.figures.given, timing.figures.whole), (Some(10), Some(11)));
        let run = earlier.run.as_ref().unwrap();
        assert_eq!((run.mark, run.clock.as_millis(), run.steps_without_waiting), (12, 13, 2));
        assert_eq!(run.branches.as_ref().map(|it| (it.start, it.added)), Some((3, 4)));
        assert_eq!((run.definitions, earlier.clock_mark), (Some((Some(14), None)), Some(15)));
        assert_eq!(pack(earlier).unwrap(), bytes);
    }
}
