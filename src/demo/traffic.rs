//! A ticket system and an operator who go on working while the demo is open.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use fastrand::Rng;
use serde_json::json;

use super::cast::{Cast, REASONS, errand};
use crate::model::{Operation, TimerId};
use crate::service::Service;
use crate::{Error, Result};

#[derive(Debug)]
pub struct Traffic {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Traffic {
    pub fn start(service: &Service) -> Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let mut day = Workday {
            cast: Cast::of(service),
            random: Rng::with_seed(11),
            errand: None,
            order: 880,
        };
        let work = move || {
            for turn in 0.. {
                let pause = Duration::from_millis(day.random.u64(2500..6000));
                if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
                // The visitor may have removed from the config what this turn needs; the next goes on.
                let _ = day.take(turn);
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

struct Workday {
    cast: Cast,
    random: Rng,
    /// The newest of each.
    errand: Option<TimerId>,
    order: u32,
}

impl Workday {
    fn take(&mut self, turn: u64) -> Result<()> {
        match turn % 12 {
            1 | 7 => {
                self.order += 1;
                let fields =
                    json!({ "status": "new", "hold": "50s", "total": self.random.u32(20..400) });
                self.cast.start("checkout", &format!("ORD-{}", self.order), None, fields)
            }
            4 => self.cast.set(&format!("ORD-{}", self.order), json!({ "status": "paid" })),
            6 => {
                let reason = REASONS[self.random.usize(..REASONS.len())];
                self.errand.map_or(Ok(()), |id| self.cast.operate(Operation::Cancel, id, reason))
            }
            9 => {
                let state = if turn % 24 < 12 { "on hold" } else { "open" };
                self.cast.set("INC-2198", json!({ "state": state }))
            }
            _ => {
                let seconds = self.random.i64(10..60);
                self.errand =
                    Some(self.cast.desk.create(&errand(&mut self.random, seconds))?.timer.id);
                Ok(())
            }
        }
    }
}
