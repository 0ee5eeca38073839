//! From a request to a timer that is ready to store. Scripts run here, outside any transaction.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use super::Core;
use super::flow::too_many_branches;
use super::pauses::inherit_pauses;
use super::timers::{adopt, executing};
use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::due::{Cause, Failure, Inputs, Resolution};
use crate::model::{
    Catalog, Explanation, Fields, LogLine, Origin, Run, RunId, RunState, Setup, Source, Timer,
    TimerId, TimerRequest, TimerSpec, limits,
};
use crate::store::{Held, Snapshot, View};
use crate::text::excerpt;
use crate::{Error, Result, text};

#[derive(Clone, Debug)]
pub struct Preview {
    pub explanation: Explanation,
    pub log: Vec<LogLine>,
}

#[derive(Debug)]
pub struct Draft {
    /// Waiting or in error.
    pub timer: Box<Timer>,
    /// To write to its record.
    pub changes: Fields,
    pub fingerprint: Option<i64>,
    /// The timer of the same key that an import updates.
    pub replaces: Option<TimerId>,
    /// Roughly what its record and script take, so that a batch can be bounded.
    pub bytes: usize,
}

pub struct Preparer<'a> {
    pub core: &'a Core,
    pub catalog: &'a Catalog,
    pub now: Timestamp,
    /// Whether the user's machine is off UTC, so that a date without a zone could mean two things.
    pub needs_zones: bool,
    /// Set in an import, which reads for many rows and is stricter about their fields.
    pub import: Option<&'a Snapshot>,
}

/// A stable hash of what a request asks for, however its values are spelt.
pub fn fingerprint(request: &TimerRequest, spec: &TimerSpec) -> Option<i64> {
    request.key.as_ref()?;
    let mut spec = spec.clone();
    let schedule = if let Origin::Named(name) = &mut spec.schedule { Some(name) } else { None };
    let relative = if let Source::Relative(name) = &mut spec.source { Some(name) } else { None };
    for name in [schedule, relative, spec.action.as_mut()].into_iter().flatten() {
        *name = name.to_lowercase();
    }
    let start = request.start.as_deref().map(|start| DateInput::parse(start).ok());
    let asked = (&request.name, spec, start, &request.record, request.set.leaves(), request.run);
    Sha256::digest(postcard::to_stdvec(&asked).ok()?).first_chunk().copied().map(i64::from_be_bytes)
}

pub fn key_conflict(key: &str, timer: TimerId) -> Error {
    let message = text!(
        "The key \"{}\" belongs to timer {timer}, which has other options. Use another key, or import with --update.",
        "Der Schlüssel „{}“ gehört zu Timer {timer} mit anderen Optionen. Wählen Sie einen anderen, oder importieren Sie mit --update.",
        excerpt(key)
    );
    Error::conflict(message).at("key")
}

/// Whether anything names the zone in force, which is otherwise GMT by default.
pub fn has_zone(spec: &TimerSpec, setup: &Setup, run: Option<&Run>) -> bool {
    let has_own = match spec.zone {
        Origin::None => false,
        Origin::Workflow => run.is_some_and(|run| run.zone.is_some()),
        Origin::Named(_) | Origin::Field(_) => true,
    };
    has_own || setup.schedule.as_ref().is_some_and(|it| it.zone().is_some())
}

pub fn ambiguous_date(local: chrono::NaiveDateTime) -> Error {
    let message = text!(
        "\"{local}\" could be this machine's time or GMT. Choose a time zone (--zone), or add an offset such as Z or +01:00.",
        "„{local}“ kann Ortszeit oder GMT sein. Wählen Sie eine Zeitzone (--zone), oder ergänzen Sie einen Versatz wie Z oder +01:00."
    );
    Error::invalid(message)
}

pub fn live_run(view: &View, id: i64) -> Result<Run> {
    let run = view.run(id)?;
    if run.state == RunState::Running {
        return Ok(run);
    }
    Err(Error::conflict(text!(
        "Workflow run {id} has already ended.",
        "Workflow-Lauf {id} ist schon beendet."
    )))
}

/// Counts one more timer attached to `run`, unless it has no room for it.
pub fn take_branch(run: &Run, attached: &mut HashMap<RunId, usize>) -> Result<()> {
    let count = attached.entry(run.id).or_default();
    if run.place.branches.len() + *count >= limits::BRANCHES {
        return Err(Error::too_large(too_many_branches()).at("run"));
    }
    *count += 1;
    Ok(())
}

pub fn check_name(field: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Error::invalid(text!(
            "\"{field}\" must not be empty.",
            "„{field}“ darf nicht leer sein."
        ))
        .at(field));
    }
    limits::check(field, name.len(), limits::NAME)
}

impl Preparer<'_> {
    pub fn preview(&self, request: &TimerRequest) -> Result<Preview> {
        let (timer, failure) = self.resolve(request, request.spec()?, None)?;
        match (timer.explanation(), failure) {
            (Some(explanation), None) => Ok(Preview { explanation, log: timer.extras.log }),
            (_, Some(failure)) => Err(failure.error),
            (None, None) => {
                Err(Error::invalid(timer.extras.fault.map(|it| it.message).unwrap_or_default()))
            }
        }
    }

    /// `old` is the timer that the request updates; it lends its start and its record.
    pub fn draft(
        &self,
        request: &TimerRequest,
        spec: TimerSpec,
        fingerprint: Option<i64>,
        old: Option<&Held>,
    ) -> Result<Draft> {
        check_name("name", request.name.as_deref().unwrap_or_default())?;
        request.key.as_deref().map(|key| check_name("key", key)).transpose()?;
        let record_bytes =
            if request.set.is_empty() { 0 } else { request.set.to_checked_json("set")?.len() };
        let bytes = record_bytes + request.script.as_ref().map_or(0, String::len);
        let (timer, failure) = self.resolve(request, spec, old)?;
        // A fault of the record or the script is the timer's own, and it is stored in error.
        let is_refused = |cause| {
            cause == Cause::Definition || (cause == Cause::UnreadableField && self.import.is_some())
        };
        match failure {
            Some(failure) if is_refused(failure.cause) => Err(failure.error),
            _ => Ok(Draft {
                timer,
                changes: request.set.clone(),
                fingerprint,
                replaces: old.map(|it| it.id),
                bytes,
            }),
        }
    }

    /// A repeat of a request stands even if the request could not be made today.
    pub fn repeat(&self, request: &TimerRequest, fingerprint: Option<i64>) -> Option<Draft> {
        let known = self
            .read(|view| view.timer_with_key(request.key.as_deref().unwrap_or_default()))
            .ok()??;
        let timer = Some(known).filter(|known| known.fingerprint == fingerprint)?.timer;
        Some(Draft { timer, changes: Fields::default(), fingerprint, replaces: None, bytes: 0 })
    }

    fn read<T>(&self, query: impl FnOnce(View) -> Result<T>) -> Result<T> {
        match self.import {
            Some(snapshot) => snapshot.read(query),
            None => self.core.store.read(query),
        }
    }

    fn resolve(
        &self,
        request: &TimerRequest,
        mut spec: TimerSpec,
        old: Option<&Held>,
    ) -> Result<(Box<Timer>, Option<Failure>)> {
        if let Some(action) = &mut spec.action {
            action
                .clone_from(&self.catalog.action(action).map_err(|error| error.at("action"))?.name);
        }
        let run = request
            .run
            .map(|id| self.read(|view| live_run(&view, id)))
            .transpose()
            .map_err(|error| error.at("run"))?;
        let key = record_key(request, run.as_ref())?.or(old.and_then(|it| it.record.as_ref()));
        let mut record = match key {
            Some(key) => self.read(|view| super::records::current(&view, key))?.unwrap_or_default(),
            None => Fields::default(),
        };
        if !request.set.is_empty() {
            record.apply(&request.set)?;
            key.map(|_| record.to_checked_json("set")).transpose()?;
        }
        let start = match (&request.start, &run) {
            (Some(start), _) => DateInput::parse(start).map_err(|error| error.at("start"))?,
            (None, Some(run)) if spec.from_run => DateInput::Exact(run.started),
            (None, None) if spec.from_run => {
                let message = text!(
                    "Only a timer in a workflow run can count from the run's start.",
                    "Nur ein Timer in einem Workflow-Lauf kann ab dessen Beginn zählen."
                );
                return Err(Error::invalid(message).at("from"));
            }
            (None, _) => DateInput::Exact(old.map_or(self.now, |it| it.started)),
        };

        let inputs =
            Inputs { catalog: self.catalog, record: &record, run: run.as_ref(), pinned: None };
        let (resolution, output) = self.core.resolve(&spec, start, inputs);
        self.check_zone_is_clear(&spec, start, &resolution, run.as_ref())?;
        let failure = resolution.reckoning.as_ref().err().cloned();
        let mut timer =
            executing(request.name.clone().unwrap_or_default(), spec, &resolution, self.now);
        (timer.key, timer.record, timer.run) = (request.key.clone(), key.cloned(), request.run);
        timer.extras.log = output.log;
        if let Some(run) = &run {
            inherit_pauses(&mut timer, run, &resolution);
        }
        timer.state = adopt(&mut timer, resolution, self.now);
        Ok((timer, failure))
    }

    fn check_zone_is_clear(
        &self,
        spec: &TimerSpec,
        start: DateInput,
        resolution: &Resolution,
        run: Option<&Run>,
    ) -> Result<()> {
        let Ok(reckoning) = &resolution.reckoning else { return Ok(()) };
        if !self.needs_zones || has_zone(spec, &resolution.setup, run) {
            return Ok(());
        }
        let (field, local) = match (&spec.source, start, reckoning.local) {
            (Source::At(DateInput::Local(local)), ..) => ("at", *local),
            (_, DateInput::Local(local), _) => ("start", local),
            (.., Some(local)) if self.import.is_some() => ("field", local),
            _ => return Ok(()),
        };
        Err(ambiguous_date(local).at(field))
    }
}

fn record_key<'a>(request: &'a TimerRequest, run: Option<&'a Run>) -> Result<Option<&'a String>> {
    match (&request.record, run) {
        (Some(key), Some(run)) if *key != run.record => {
            let message = text!(
                "A timer in a run reads the run's record, \"{}\".",
                "Ein Timer in einem Lauf liest dessen Datensatz „{}“.",
                excerpt(&run.record)
            );
            Err(Error::invalid(message).at("record"))
        }
        (key, run) => Ok(key.as_ref().or(run.map(|run| &run.record))),
    }
}
