//! Puts times, states, explanations and events into words. Pure.
#![allow(unused_variables)]

use chrono::NaiveDate;
use serde::Serialize;

use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::model::{Event, Explanation, Remedy, RunState, State, Step, TimerSpec};
use crate::text::Language;

/// `Thu` or `Do`.
pub fn weekday(date: NaiveDate, language: Language) -> &'static str {
    todo!()
}
/// `Thu 25 Mar`.
pub fn day(date: NaiveDate, language: Language) -> String {
    todo!()
}
/// `Tue 30 Mar 2027 09:00 CEST`, with seconds unless they are zero.
pub fn instant(at: Timestamp, zone: Zone, language: Language) -> String {
    todo!()
}
/// As short as `now` allows: `today 17:00`, `Tue 09:00`, `1 Apr 17:00`. It names the zone's
/// abbreviation only where that differs from the one at `now`.
pub fn instant_near(at: Timestamp, now: Timestamp, zone: Zone, language: Language) -> String {
    todo!()
}
/// `0:42`, `40:00`, `2h 40m`, `4d 15h`.
pub fn countdown(left: Duration) -> String {
    todo!()
}
/// Working time, in hours and never in days: `27h 40m`.
pub fn working_time(amount: Duration) -> String {
    todo!()
}
pub fn state(state: State, language: Language) -> &'static str {
    todo!()
}
pub fn run_state(state: RunState, language: Language) -> &'static str {
    todo!()
}
/// Such as "retry the timer".
pub fn remedy(remedy: Remedy, language: Language) -> &'static str {
    todo!()
}
/// What happened (`waiting → finished`), and its detail (`completed, 12 ms after due`).
pub fn event(event: &Event, zone: Zone, language: Language) -> (String, String) {
    todo!()
}
/// A definition as labelled rows, in the terms of the form.
pub fn definition(spec: &TimerSpec, language: Language) -> Vec<(&'static str, String)> {
    todo!()
}
/// What a step does, on one line.
pub fn step(step: &Step, language: Language) -> String {
    todo!()
}

/// An explanation in words. Users' text in it is not yet made printable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Account {
    pub due: Timestamp,
    /// The zone in force, in which the steps give their times.
    pub zone: String,
    /// One sentence.
    pub summary: String,
    pub steps: Vec<AccountStep>,
    /// How the working time was spent, day by day; long stretches are folded. Empty without a schedule.
    pub days: Vec<AccountDay>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct AccountStep {
    /// Such as `Start` or `Wait 50%`.
    pub label: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct AccountDay {
    /// `Thu 25 Mar`, or a range of days.
    pub days: String,
    /// `16:00-17:00`, `Good Friday` or `weekend`.
    pub hours: String,
    /// `1h`, `1h, fires` or `skipped`.
    pub counted: String,
}

pub fn account(explanation: &Explanation, language: Language) -> Account {
    todo!()
}
