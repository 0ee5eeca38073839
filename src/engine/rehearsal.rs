//! Does a change for real, with all that follows from it at once, and then takes it back.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::Instant;

use super::calls::ScriptCalls;
use super::catch_up::work_on_task;
use super::work::Isolation;
use super::{Core, Work};
use crate::clock::Timestamp;
use crate::model::Catalog;
use crate::script::{Answers, Request};
use crate::store::{CommitMode, Task};
use crate::text::Text;
use crate::{Error, Result};

/// A rehearsal follows this many scripts in a row. What comes after them is left open.
const MOST_ROUNDS: usize = 50;

/// One target, with the answers that its earlier rounds have asked for.
struct Player {
    id: i64,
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
        mut play: impl FnMut(&mut Work, i64) -> Result<T>,
    ) -> Result<Vec<(i64, T)>> {
        // Scripts see the time, so it must be the same in each round.
        let now = self.store.clock().now();
        let mut results = Vec::with_capacity(ids.len());
        let mut waiting: VecDeque<_> =
            ids.iter().map(|&id| Player { id, answers: Answers::new() }).collect();
        for round in 1..=MOST_ROUNDS {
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
                isolation: Isolation::Savepoints,
                began: Instant::now(),
                queued: None,
            };
            let mut some = Vec::new();
            while let Some(player) = waiting.pop_front() {
                work.calls.begin_task(player.answers.clone());
                let savepoint = work.tx.savepoint()?;
                let result = play(&mut work, player.id)?;
                work.tx.roll_back(savepoint)?;
                work.queued = None;
                some.push((player, result, work.calls.end_task().0));
                if work.is_out_of_time() {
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
    // As in a real operation, a task that fails is left as it is.
    while work.part(|work| work_on_task(work, task, work.tx.now))? == Ok(false) {
        if work.calls.lacks_answers() {
            break;
        }
    }
    work.tx.flush_events()
}
