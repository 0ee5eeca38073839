//! The keys that make a request repeatable, and the fingerprints that tell a repeat from a conflict.
//!
//! A fingerprint is stored, so it must never change for a request that an earlier version took.

use chrono::NaiveDateTime;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Tx, View};
use crate::Result;
use crate::calendar::DateInput;
use crate::model::{
    Fields, Origin, RunRequest, SeriesPlace, Source, TimerRequest, TimerSpec, Wait,
};
use crate::text::fold_case;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyOwner {
    Timer,
    Run,
}

/// The timer or run that has a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyUse {
    pub id: i64,
    pub fingerprint: Option<i64>,
    pub is_pruned: bool,
}

impl View<'_> {
    pub fn key_use(&self, owner: KeyOwner, key: &str) -> Result<Option<KeyUse>> {
        let sql = match owner {
            KeyOwner::Timer => {
                "SELECT id, fingerprint, 0 FROM timers WHERE key = ?1
                 UNION ALL SELECT id, fingerprint, 1 FROM pruned_keys WHERE owner = 'timer' AND key = ?1"
            }
            KeyOwner::Run => {
                "SELECT id, fingerprint, 0 FROM runs WHERE key = ?1
                 UNION ALL SELECT id, fingerprint, 1 FROM pruned_keys WHERE owner = 'run' AND key = ?1"
            }
        };
        self.first(sql, [key], |row| {
            Ok(KeyUse { id: row.get(0)?, fingerprint: row.get(1)?, is_pruned: row.get(2)? })
        })
    }
}

impl Tx<'_> {
    /// Notes the row that an import has brought for the key of a pruned timer.
    pub fn save_pruned_fingerprint(&mut self, key: &str, fingerprint: Option<i64>) -> Result<()> {
        let sql = "UPDATE pruned_keys SET fingerprint = ? WHERE owner = 'timer' AND key = ?";
        self.execute(sql, rusqlite::params![fingerprint, key]).map(drop)
    }
}

// The options of format 1 are hashed as postcard of these types, whose variants count by position.

#[derive(Serialize)]
enum HashedSource<'a> {
    Duration(i64),
    At(HashedDate),
    Relative(String),
    Field(&'a str),
    Script(&'a str),
    WorkingDays(u32),
    /// Its options in their usual spelling.
    Series(String),
}

#[derive(Serialize)]
enum HashedDate {
    Exact(i64),
    Local(NaiveDateTime),
}

#[derive(Serialize)]
enum HashedWait {
    Whole,
    Percent(i64),
    Before(i64),
    After(i64),
    DaysBefore(u32),
    DaysAfter(u32),
}

#[derive(Serialize)]
enum HashedOrigin<'a> {
    None,
    Workflow,
    Named(String),
    Field(&'a str),
}

/// A hash of what a request asks for, however its values are spelt. A request without a key needs
/// none.
///
/// Append a new option to the bytes only where a request uses it, so that stored keys still match.
pub fn timer_fingerprint(request: &TimerRequest, spec: &TimerSpec) -> Option<i64> {
    request.key.as_ref()?;
    // Every option is named here, so that a new one cannot be forgotten.
    let TimerSpec { source, wait, schedule, zone, follow, from_run, action } = spec;
    let source = match source {
        Source::Duration(duration) => HashedSource::Duration(duration.as_millis()),
        Source::At(date) => HashedSource::At(hashed_date(*date)),
        Source::Relative(name) => HashedSource::Relative(name.to_lowercase()),
        Source::Field(path) => HashedSource::Field(path),
        Source::Script(script) => HashedSource::Script(script),
        Source::WorkingDays(days) => HashedSource::WorkingDays(*days),
        Source::Series(series) => {
            HashedSource::Series(series.options_from(&SeriesPlace::default()).to_lowercase())
        }
    };
    let wait = match wait {
        Wait::Whole => HashedWait::Whole,
        Wait::Percent(percent) => HashedWait::Percent(percent.millionths()),
        Wait::Before(time) => HashedWait::Before(time.as_millis()),
        Wait::After(time) => HashedWait::After(time.as_millis()),
        Wait::DaysBefore(days) => HashedWait::DaysBefore(*days),
        Wait::DaysAfter(days) => HashedWait::DaysAfter(*days),
    };
    let schedule = hashed_origin(schedule, |name| name.to_lowercase());
    let zone = hashed_origin(zone, |zone| zone.name().to_owned());
    let action = action.as_deref().map(str::to_lowercase);
    let spec = (source, wait, schedule, zone, follow, from_run, action);
    let start = request.start.as_deref().map(|start| DateInput::parse(start).ok().map(hashed_date));
    let asked = (&request.name, spec, start, &request.record, request.set.leaves(), request.run);
    Some(first_bytes(&Sha256::digest(postcard::to_stdvec(&asked).ok()?)))
}

/// A hash of the request's canonical JSON, with defaults left out. A request without a key needs
/// none.
pub fn run_fingerprint(request: &RunRequest) -> Option<i64> {
    let RunRequest { workflow, record, set, inputs, schedule, zone, key, start } = request;
    key.as_ref()?;
    let folded = |name: &String| fold_case(name.trim());
    let sorted = |fields: &Fields| {
        let leaves = fields.leaves().into_iter().map(|(path, value)| (path, value.clone()));
        Some(leaves.collect::<serde_json::Map<_, _>>()).filter(|leaves| !leaves.is_empty())
    };
    let start = start.as_deref().and_then(|start| DateInput::parse(start).ok());
    let mut asked = serde_json::json!({
        "workflow": folded(workflow),
        "record": record,
        "set": sorted(set),
        "inputs": sorted(inputs),
        "schedule": schedule.as_ref().map(folded),
        "zone": zone.as_ref().map(folded),
        "start": start.map(hashed_date),
    });
    asked.as_object_mut()?.retain(|_, value| !value.is_null());
    Some(first_bytes(&Sha256::digest(asked.to_string())))
}

fn hashed_date(date: DateInput) -> HashedDate {
    match date {
        DateInput::Exact(instant) => HashedDate::Exact(instant.as_millis()),
        DateInput::Local(local) => HashedDate::Local(local),
    }
}

fn hashed_origin<T>(origin: &Origin<T>, name: impl Fn(&T) -> String) -> HashedOrigin<'_> {
    match origin {
        Origin::None => HashedOrigin::None,
        Origin::Workflow => HashedOrigin::Workflow,
        Origin::Named(value) => HashedOrigin::Named(name(value)),
        Origin::Field(path) => HashedOrigin::Field(path),
    }
}

/// The first eight bytes of a hash. Among a million, two collide once in 30 million stores.
pub(super) fn first_bytes(hash: &[u8]) -> i64 {
    hash.first_chunk().copied().map_or(0, i64::from_be_bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TimerOption;
    use crate::model::option_examples::{request_with, request_without};

    #[test]
    fn every_option_but_the_key_changes_the_fingerprint() {
        let fingerprint = |mut request: TimerRequest| {
            request.key.get_or_insert("other".into());
            timer_fingerprint(&request, &request.spec().unwrap()).unwrap()
        };
        for option in TimerOption::all() {
            let is_same = fingerprint(request_with(option)) == fingerprint(request_without(option));
            assert_eq!(is_same, option == TimerOption::Key, "{option:?}");
        }
    }
}
