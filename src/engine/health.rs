//! Whether the engine can do its work.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::text::Text;
use crate::{Error, Result, text};

/// An engine or a store that has shown no sign of life for this long has failed.
pub const SILENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EngineStatus {
    Running,
    /// Another process runs the engine.
    Standby,
    /// Timers cannot fire, or changes cannot be committed.
    Failing(Error),
}

#[derive(Debug)]
pub struct Health(Mutex<State>);

#[derive(Debug)]
struct State {
    /// When the firing thread last came round. It is None on standby.
    last_tick: Option<Instant>,
    /// The last time that the store was asked whether it can be written, and answered.
    last_store_check: Instant,
    /// The failure of each duty whose last try failed.
    failures: BTreeMap<&'static str, Error>,
    not_delivering: Option<Text>,
    /// Set once a thread has died, which ends the engine for good.
    crash: Option<Error>,
}

impl Health {
    pub fn new() -> Self {
        Self(Mutex::new(State {
            last_tick: None,
            last_store_check: Instant::now(),
            failures: BTreeMap::new(),
            not_delivering: None,
            crash: None,
        }))
    }

    pub fn status(&self) -> EngineStatus {
        let state = self.0.lock();
        if let Some(error) = state.crash.as_ref().or(state.failures.values().next()) {
            return EngineStatus::Failing(error.clone());
        }
        let oldest = state.last_tick.into_iter().chain([state.last_store_check]).min();
        let silence = oldest.map_or(Duration::ZERO, |at| at.elapsed());
        match state.last_tick {
            _ if silence >= SILENCE => EngineStatus::Failing(Error::unavailable(text!(
                "The store has taken no write for {} s. Is it locked by another process?",
                "Der Speicher nimmt seit {} s nichts an. Sperrt ihn ein anderer Prozess?",
                silence.as_secs()
            ))),
            Some(_) => EngineStatus::Running,
            None => EngineStatus::Standby,
        }
    }

    /// Keeps the status true, and logs a failure once however long it lasts.
    pub fn watch<T>(&self, duty: &'static str, result: Result<T>) -> Option<T> {
        let mut state = self.0.lock();
        let standing = match &result {
            Ok(_) => state.failures.remove(duty),
            Err(error) => state.failures.insert(duty, error.clone()),
        };
        drop(state);
        match (&result, standing) {
            (Ok(_), Some(_)) => tracing::info!(duty, "the engine has recovered"),
            (Err(error), standing) if standing.as_ref() != Some(error) => {
                tracing::error!(duty, %error, "the engine is failing");
            }
            _ => {}
        }
        result.ok()
    }

    pub fn note_tick(&self) {
        self.0.lock().last_tick = Some(Instant::now());
    }

    pub fn note_store_check(&self) {
        self.0.lock().last_store_check = Instant::now();
    }

    /// The duties have ended, and their failures with them.
    pub fn note_standby(&self) {
        let mut state = self.0.lock();
        state.last_tick = None;
        state.not_delivering = None;
        state.failures.retain(|duty, _| *duty == "store");
    }

    pub fn note_not_delivering(&self, why: Option<Text>) {
        let before = std::mem::replace(&mut self.0.lock().not_delivering, why.clone());
        if let Some(why) = why.filter(|why| before.as_ref() != Some(why)) {
            tracing::warn!("{why}");
        }
    }

    pub fn not_delivering(&self) -> Option<Text> {
        self.0.lock().not_delivering.clone()
    }

    pub fn note_crash(&self, duty: &str) {
        let error = Error::unavailable(text!(
            "The engine has stopped after an internal error ({duty}). Start waitdeck again.",
            "Die Engine wurde nach einem internen Fehler beendet ({duty}). Starten Sie waitdeck neu."
        ));
        self.0.lock().crash.get_or_insert(error);
    }

    pub fn crash(&self) -> Option<Error> {
        self.0.lock().crash.clone()
    }
}
