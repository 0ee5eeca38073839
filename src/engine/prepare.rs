//! From a request to a timer that is ready to store. Scripts run here, outside any transaction.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::steps::too_many_branches;
use super::{Core, records, recount, resolve, timers};
use crate::calendar::{DateInput, Zone};
use crate::clock::Timestamp;
use crate::due::{self, Cause, Failure, Inputs, Resolution, ambiguous_date};
use crate::model::{
    Catalog, Explanation, Fields, LogLine, Origin, Run, RunId, Setup, Source, Timer, TimerRequest,
    TimerSpec, limits,
};
pub use crate::store::Draft;
use crate::store::{KeyOwner, KeyUse, Snapshot, View, timer_fingerprint};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// When a timer would fire and why, with what its script logged.
#[derive(Clone, Debug)]
pub struct Preview {
    pub explanation: Explanation,
    pub log: Vec<LogLine>,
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

/// Why a request cannot have `key`, which `known` has.
pub fn key_conflict(owner: KeyOwner, key: &str, known: KeyUse) -> Error {
    let key = excerpt(key);
    let id = known.id;
    let message = match (owner, known.is_pruned) {
        (KeyOwner::Timer, false) => text!(
            "The key \"{key}\" belongs to timer {id}, which has other options. Use another key, or import with --update.",
            "Der Schlüssel „{key}“ gehört zu Timer {id} mit anderen Optionen. Wählen Sie einen anderen, oder importieren Sie mit --update."
        ),
        (KeyOwner::Run, false) => text!(
            "The key \"{key}\" belongs to run {id}, which was started with other options. Use another key.",
            "Der Schlüssel „{key}“ gehört zu Lauf {id}, der mit anderen Optionen gestartet wurde. Wählen Sie einen anderen."
        ),
        (KeyOwner::Timer, true) => text!(
            "The key \"{key}\" belongs to timer {id}, which has ended and was pruned. A new timer needs a new key.",
            "Der Schlüssel „{key}“ gehört zu Timer {id}, der beendet und gelöscht ist. Ein neuer Timer braucht einen neuen Schlüssel."
        ),
        (KeyOwner::Run, true) => text!(
            "The key \"{key}\" belongs to run {id}, which has ended and was pruned. A new run needs a new key.",
            "Der Schlüssel „{key}“ gehört zu Lauf {id}, der beendet und gelöscht ist. Ein neuer Lauf braucht einen neuen Schlüssel."
        ),
    };
    Error::conflict(message).at("key")
}

/// Whether anything names the zone in force, which is otherwise GMT by default.
pub fn has_zone(spec: &TimerSpec, setup: &Setup, run: Option<&Run>) -> bool {
    matches!(spec.zone, Origin::Named(_) | Origin::Field(_))
        || setup.schedule.as_ref().is_some_and(|schedule| schedule.zone().is_some())
        || run.is_some_and(|run| run.zone.is_some())
}

/// Reads a date that someone has typed at a machine in the zone `machine`. Unless that is UTC, a
/// date without an offset needs `zone`.
pub fn typed_instant(text: &str, zone: Option<Zone>, machine: Zone) -> Result<Timestamp> {
    match (DateInput::parse(text)?, zone) {
        (DateInput::Local(local), None) if !machine.is_utc() => Err(ambiguous_date(local)),
        (date, _) => Ok(date.in_zone(zone.unwrap_or(Zone::GMT))),
    }
}

pub fn live_run(view: &View, id: i64) -> Result<Run> {
    let run = view.run(id)?;
    if run.is_live() {
        return Ok(run);
    }
    Err(Error::conflict(text!(
        "Workflow run {id} has already ended.",
        "Workflow-Lauf {id} ist schon beendet."
    )))
}

/// Counts one more timer attached to `run`, unless it has no room for it.
pub fn take_branch(run: &Run, attached: &mut HashMap<RunId, usize>) -> Result<()> {
    run.check_readable()?;
    let count = attached.entry(run.id).or_default();
    if run.progress.branches.len() + *count >= limits::BRANCHES {
        return Err(Error::too_large(too_many_branches()).at("run"));
    }
    *count += 1;
    Ok(())
}

impl Preparer<'_> {
    pub fn preview(&self, request: &TimerRequest) -> Result<Preview> {
        let request = &*self.with_full_dates(request)?;
        let (timer, failure) = self.resolve(request, request.spec()?, None)?;
        match (timer.explanation(), failure) {
            (Some(explanation), None) => Ok(Preview { explanation, log: timer.details.log }),
            (_, Some(failure)) => Err(failure.error),
            (None, None) => Err(Error::invalid(
                timer.details.fault.map(|fault| fault.message).unwrap_or_default(),
            )),
        }
    }

    /// Drafts a timer. `old` is the one that the request updates, whose start and record it keeps.
    pub fn draft(
        &self,
        request: &TimerRequest,
        spec: TimerSpec,
        fingerprint: Option<i64>,
        old: Option<&Timer>,
    ) -> Result<Draft> {
        limits::check_name("name", request.name.as_deref().unwrap_or_default())?;
        if let Some(key) = &request.key {
            limits::check_name("key", key)?;
        }
        if !request.set.is_empty() {
            request.set.to_checked_json("set")?;
        }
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
                replaces: old.map(|old| old.id),
            }),
        }
    }

    /// Drafts a timer that is created by itself. A repeat of a known key succeeds even if the request
    /// would be refused today.
    pub fn draft_or_repeat(&self, request: &TimerRequest) -> Result<Draft> {
        let fixed = request.with_fixed_dates();
        let spec = fixed.spec()?;
        let fingerprint = timer_fingerprint(&fixed, &spec);
        let draft = match fixed {
            Cow::Borrowed(_) => self.draft(request, spec, fingerprint, None),
            Cow::Owned(_) => self
                .with_full_dates(request)
                .and_then(|request| self.draft(&request, request.spec()?, fingerprint, None)),
        };
        draft.or_else(|error| {
            let Some(key) = &request.key else { return Err(error) };
            match self.read(|view| view.key_use(KeyOwner::Timer, key))? {
                Some(known) if known.fingerprint == fingerprint && !known.is_pruned => {
                    let timer = self.read(|view| view.timer(known.id))?.timer;
                    Ok(Draft { timer, changes: Fields::default(), fingerprint, replaces: None })
                }
                _ => Err(error),
            }
        })
    }

    /// Writes out dates such as `tomorrow 9:00`, in the zone that the timer will have.
    pub fn with_full_dates<'r>(&self, request: &'r TimerRequest) -> Result<Cow<'r, TimerRequest>> {
        let Cow::Owned(fixed) = request.with_fixed_dates() else {
            return Ok(Cow::Borrowed(request));
        };
        let (run, _, record) = self.surroundings(request, None)?;
        let inputs = Inputs::new(self.catalog, &record, run.as_ref());
        let (setup, _) = due::find_setup(&fixed.spec()?, inputs);
        Ok(request.with_full_dates(self.now, setup.zone))
    }

    fn read<T>(&self, query: impl FnOnce(View) -> Result<T>) -> Result<T> {
        match self.import {
            Some(snapshot) => snapshot.read(query),
            None => self.core.store.read(query),
        }
    }

    /// The run that a request names, the key of its record, and that record with its values.
    fn surroundings(
        &self,
        request: &TimerRequest,
        old: Option<&Timer>,
    ) -> Result<(Option<Run>, Option<String>, Fields)> {
        let run = match request.run {
            Some(id) => {
                Some(self.read(|view| live_run(&view, id)).map_err(|error| error.at("run"))?)
            }
            None => None,
        };
        let key = record_key(request, run.as_ref())?.or(old.and_then(|old| old.record.as_ref()));
        let mut record = match key {
            Some(key) => self.read(|view| view.fields_with_queue(&records::open(&view, key)?))?,
            None => Fields::default(),
        };
        if !request.set.is_empty() {
            record.apply(&request.set)?;
            if key.is_some() {
                record.to_checked_json("set")?;
            }
        }
        let key = key.cloned();
        Ok((run, key, record))
    }

    fn resolve(
        &self,
        request: &TimerRequest,
        mut spec: TimerSpec,
        old: Option<&Timer>,
    ) -> Result<(Box<Timer>, Option<Failure>)> {
        if let Some(action) = &mut spec.action {
            *action =
                self.catalog.action_name(action).map_err(|error| error.at("action"))?.to_owned();
        }
        let (run, key, record) = self.surroundings(request, old)?;
        let mut start = match (&request.start, &run) {
            (Some(start), _) => DateInput::parse(start).map_err(|error| error.at("start"))?,
            (None, Some(run)) if spec.from_run => DateInput::Exact(run.started),
            (None, None) if spec.from_run => {
                let message = text!(
                    "Only a timer in a workflow run can count from the run's start.",
                    "Nur ein Timer in einem Workflow-Lauf kann ab dessen Beginn zählen."
                );
                return Err(Error::invalid(message).at("from"));
            }
            (None, _) => DateInput::Exact(old.map_or(self.now, |old| old.started)),
        };

        let mut inputs = Inputs::new(self.catalog, &record, run.as_ref());
        due::complete_series(&mut spec, &mut start, &mut inputs, old, self.now)?;
        let (resolution, output) = resolve::with_script(&spec, start, inputs, |call| {
            Some(Arc::new(self.core.scripts.evaluate(call)))
        });
        self.check_zone_is_clear(&spec, start, &resolution, run.as_ref())?;
        let failure = resolution.calculation.as_ref().err().cloned();
        let mut timer = timers::executing(
            request.name.clone().unwrap_or_default(),
            spec,
            &resolution,
            self.now,
        );
        timer.key.clone_from(&request.key);
        timer.record = key;
        timer.run = request.run;
        timer.details.log = output.log;
        if let Some(run) = &run {
            recount::inherit_pauses(&mut timer, run, &resolution);
        }
        timer.state = timers::apply_resolution(&mut timer, resolution, self.now);
        Ok((timer, failure))
    }

    fn check_zone_is_clear(
        &self,
        spec: &TimerSpec,
        start: DateInput,
        resolution: &Resolution,
        run: Option<&Run>,
    ) -> Result<()> {
        let Ok(calculation) = &resolution.calculation else { return Ok(()) };
        if !self.needs_zones || has_zone(spec, &resolution.setup, run) {
            return Ok(());
        }
        due::check_series_has_zone(spec)?;
        let (field, local) = match (&spec.source, start, calculation.local) {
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
