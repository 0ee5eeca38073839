//! Does a change for real, with all that follows from it at once, and then takes it back.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use super::calls::ScriptCalls;
use super::catch_up::work_on_task;
use super::work::Isolation;
use super::{Core, Work, series};
use crate::clock::Timestamp;
use crate::model::{Catalog, State, TimerId};
use crate::script::{Answers, Request};
use crate::store::{CommitMode, Task};
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

/// A rehearsal follows this many scripts in a row. What comes after them is left open.
const MOST_ROUNDS: usize = 50;
/// A rehearsal holds the write lock, so it gives up on a record whose overdue work takes longer.
const LONGEST_BACKLOG: Duration = Duration::from_secs(2);

/// One target, with the answers that its earlier rounds have asked for.
struct Player {
    id: i64,
    record: Option<String>,
    answers: Answers,
}

/// What one round gave for a target, and the scripts that it lacked for that.
type Played<T> = (Player, T, Vec<Request>);

impl Core {
    /// Plays each target by itself under `catalog`, and keeps nothing. No transaction waits for a
    /// script, so a target that lacks an answer is played again once that has come. The results
    /// are in the order of their ids.
    pub fn rehearse<T>(
        &self,
        catalog: &Arc<Catalog>,
        ids: &[i64],
        play: impl FnMut(&mut Work, i64) -> Result<T>,
    ) -> Result<Vec<(i64, T)>> {
        self.rehearse_on_records(catalog, ids.iter().map(|id| (*id, None)).collect(), play)
    }

    /// As [`Core::rehearse`], for targets with their records. What is overdue on a record is played
    /// once for all its targets.
    pub fn rehearse_on_records<T>(
        &self,
        catalog: &Arc<Catalog>,
        targets: Vec<(i64, Option<String>)>,
        mut play: impl FnMut(&mut Work, i64) -> Result<T>,
    ) -> Result<Vec<(i64, T)>> {
        // Scripts see the time, so it must be the same in each round.
        let now = self.store.clock().now();
        let mut results = Vec::with_capacity(targets.len());
        let player = |(id, record)| Player { id, record, answers: Answers::new() };
        let mut waiting: VecDeque<_> = targets.into_iter().map(player).collect();
        for round in 1..=MOST_ROUNDS {
            waiting.make_contiguous().sort_by(|one, other| one.record.cmp(&other.record));
            let (sender, answered) = mpsc::channel();
            while !waiting.is_empty() {
                for (mut player, result, missing) in
                    self.play_some(catalog, now, &mut waiting, &mut play)?
                {
                    if missing.is_empty() || round == MOST_ROUNDS {
                        results.push((player.id, result));
                        continue;
                    }
                    let sender = sender.clone();
                    self.scripts.submit(missing, move |answers| {
                        player.answers.extend(answers);
                        // Nobody listens if the rehearsal has failed meanwhile.
                        let _ = sender.send(player);
                    });
                }
            }
            drop(sender);
            waiting = answered.into_iter().collect();
        }
        results.sort_by_key(|(id, _)| *id);
        Ok(results)
    }

    /// Plays as many targets as one short transaction has time for.
    fn play_some<T>(
        &self,
        catalog: &Arc<Catalog>,
        now: Timestamp,
        waiting: &mut VecDeque<Player>,
        play: &mut impl FnMut(&mut Work, i64) -> Result<T>,
    ) -> Result<Vec<Played<T>>> {
        let mut played = None;
        let outcome: Result<()> = self.store.write(CommitMode::Bulk, |tx| {
            tx.now = now;
            let in_force = self.configs.seen_in(tx)?;
            let mut work = Work {
                tx,
                catalog,
                config: in_force.version(),
                in_force: &in_force,
                calls: ScriptCalls::for_rehearsal(&self.scripts, catalog),
                simulated: self.simulated.as_deref(),
                isolation: Isolation::Savepoints,
                began: Instant::now(),
                queued: None,
            };
            let mut some = Vec::new();
            let mut settled = None;
            let mut earliest_end = Instant::now();
            while let Some(player) = waiting.pop_front() {
                if let Some(key) = player.record.as_ref().filter(|_| player.record != settled) {
                    let began = Instant::now();
                    work.calls.begin_task(player.answers.clone());
                    play_backlog(&mut work, key)?;
                    // The next transaction must play it again, so this one uses it for as long.
                    earliest_end = Instant::now() + began.elapsed();
                    settled.clone_from(&player.record);
                }
                work.calls.begin_task(player.answers.clone());
                let savepoint = work.tx.savepoint()?;
                let result = play(&mut work, player.id)?;
                work.tx.roll_back(savepoint)?;
                work.queued = None;
                some.push((player, result, work.calls.end_task().0));
                let stays_on_record = waiting.front().is_some_and(|next| next.record == settled)
                    && Instant::now() < earliest_end;
                if work.is_out_of_time() && !stays_on_record {
                    break;
                }
            }
            played = Some(some);
            // A transaction that fails leaves nothing, not even its tasks.
            Err(Error::conflict(Text::default()))
        });
        match played {
            Some(played) => Ok(played),
            None => outcome.map(|()| Vec::new()),
        }
    }
}

/// Does all that a task has to do by now, unless it comes to a script that has yet to be run.
pub fn settle(work: &mut Work, task: &Task) -> Result<()> {
    while works_on(work, task)? {}
    work.tx.flush_events()
}

/// Does a stretch of a task, and tells whether more of it can be done.
fn works_on(work: &mut Work, task: &Task) -> Result<bool> {
    // As in a real operation, a task that fails is left as it is.
    let is_unfinished = work.part(|work| work_on_task(work, task, work.tx.now))? == Ok(false);
    Ok(is_unfinished && !work.calls.lacks_answers())
}

fn play_backlog(work: &mut Work, record: &str) -> Result<()> {
    let task = Task::Record(record.to_owned());
    let began = Instant::now();
    while works_on(work, &task)? {
        if work.simulated.is_none() && began.elapsed() > LONGEST_BACKLOG {
            let record = excerpt(record);
            return Err(Error::conflict(text!(
                "Too much is overdue on the record \"{record}\" for a preview. Let an engine work that off first.",
                "Auf dem Datensatz „{record}“ ist für eine Vorschau zu viel überfällig. Lassen Sie das zuerst von einer Engine abarbeiten."
            )));
        }
    }
    Ok(())
}

/// Does what the engine would for an overdue timer without a record, and for the rest of its series.
pub fn fire_if_overdue(work: &mut Work, mut id: TimerId) -> Result<()> {
    loop {
        let mut timer = work.tx.timer(id)?;
        let is_overdue = timer.state == State::Waiting && timer.due <= Some(work.tx.now);
        if !is_overdue || timer.record.is_some() {
            return work.tx.flush_events();
        }
        series::fire(work, &mut timer, None, None)?;
        if let Some(series) = timer.series() {
            id = work.tx.timers_of_series(series, 1)?.pop().map_or(id, |latest| latest.id);
        }
    }
}
