//! A ticket system and an operator who go on working while the demo is open.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use super::actors::{Actors, CANCEL_REASONS, short_timer};
use super::desk;
use crate::model::{Operation, TimerId};
use crate::service::Service;
use crate::{Error, Result};

/// The thread that keeps the demo moving. Dropping it ends the thread.
#[derive(Debug)]
pub struct Traffic {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Traffic {
    pub fn start(service: &Service) -> Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let mut activity = Activity {
            actors: Actors::of(service),
            random: Rng::with_seed(11),
            latest_timer: None,
            latest_order: 880,
        };
        let work = move || {
            for turn in 0.. {
                let pause = Duration::from_millis(activity.random.u64(2500..6000));
                if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
                // The visitor may have removed from the config what this turn needs; the next goes on.
                let _ = activity.take_turn(turn);
            }
        };
        let thread = std::thread::Builder::new().name("demo".into()).spawn(work);
        let thread = thread.map_err(Error::of_system)?;
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for Traffic {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Activity {
    actors: Actors,
    random: Rng,
    latest_timer: Option<TimerId>,
    latest_order: u32,
}

impl Activity {
    /// Does one of the things that repeat every twelve turns.
    fn take_turn(&mut self, turn: u64) -> Result<()> {
        match turn % 12 {
            1 | 7 => {
                self.latest_order += 1;
                let fields =
                    json!({ "status": "new", "hold": "50s", "total": self.random.u32(20..400) });
                self.actors.start("checkout", &format!("ORD-{}", self.latest_order), None, fields)
            }
            4 => {
                self.actors.set(&format!("ORD-{}", self.latest_order), json!({ "status": "paid" }))
            }
            6 => {
                let reason = CANCEL_REASONS[self.random.usize(..CANCEL_REASONS.len())];
                self.latest_timer
                    .map_or(Ok(()), |id| self.actors.operate(Operation::Cancel, id, reason))
            }
            3 | 10 => desk::work_on_ticket(&self.actors, &mut self.random, turn / 6),
            9 => {
                let state = if turn % 24 < 12 { "on hold" } else { "open" };
                self.actors.set("INC-2198", json!({ "state": state }))
            }
            _ => {
                let seconds = self.random.i64(10..60);
                self.latest_timer = Some(
                    self.actors
                        .ticket_system
                        .create(&short_timer(&mut self.random, seconds))?
                        .timer
                        .id,
                );
                Ok(())
            }
        }
    }
}
