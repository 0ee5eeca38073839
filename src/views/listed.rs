//! The rows of lists as JSON, with the record fields that were asked for.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::clock::Timestamp;
use crate::model::{ClockJson, Fields, ListColumn, NextRun, Run, SlaClock, Timer};

/// The record fields that were asked for, by their paths. A field that is missing is null.
#[derive(Serialize, ToSchema)]
pub struct ChosenFields<'a>(BTreeMap<&'a str, &'a Value>);

impl<'a> ChosenFields<'a> {
    /// It is None if no column is a field.
    pub fn of(columns: &'a [ListColumn], fields: &'a Fields) -> Option<Self> {
        let paths = columns.iter().filter_map(ListColumn::field);
        let chosen: BTreeMap<_, _> =
            paths.map(|path| (path, fields.get(path).unwrap_or(&Value::Null))).collect();
        (!chosen.is_empty()).then_some(Self(chosen))
    }
}

#[derive(Serialize, ToSchema)]
pub struct ListedTimer<'a> {
    #[serde(flatten)]
    pub timer: &'a Timer,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<ChosenFields<'a>>,
}

#[derive(Serialize, ToSchema)]
pub struct ListedRun<'a> {
    #[serde(flatten)]
    run: &'a Run,
    /// When its earliest waiting timer fires. Null if it has none, or is stuck.
    next_move: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<ChosenFields<'a>>,
}

impl<'a> ListedRun<'a> {
    pub fn new(listed: &'a NextRun, fields: Option<ChosenFields<'a>>) -> Self {
        Self { run: &listed.run, next_move: listed.next.due(), fields }
    }
}

#[derive(Serialize, ToSchema)]
pub struct ListedClock<'a> {
    #[serde(flatten)]
    clock: ClockJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<ChosenFields<'a>>,
}

impl<'a> ListedClock<'a> {
    pub fn new(clock: &'a SlaClock, now: Timestamp, fields: Option<ChosenFields<'a>>) -> Self {
        Self { clock: clock.json(now), fields }
    }
}
