//! The JSON that the command line and the HTTP API both give. Its text is always English.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::runs::successors;
use super::series::{OCCURRENCES_SHOWN, OccurrencesJson, live_timer};
use super::timers::timer_account;
use crate::calendar::{Day, Schedule, Zone};
use crate::clock::Timestamp;
use crate::model::{
    Delivery, Drift, Event, Fields, LogLine, Run, RunJson, State, Step, Stuck, Timer, TimerJson,
    TimerRequest, Workflow,
};
use crate::service::{Inspection, Preview, Refusal, RunInspection};
use crate::text::Language;
use crate::words::{self, Account};

/// Gives a type the schema of the one that it is serialized through.
macro_rules! described_by {
    ($type:ty, $json:ty) => {
        impl PartialSchema for $type {
            fn schema() -> RefOr<Schema> {
                <$json>::schema()
            }
        }

        impl ToSchema for $type {
            fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
                <$json>::schemas(schemas);
            }
        }
    };
}

described_by!(Timer, TimerJson<'_>);
described_by!(Run, RunJson<'_>);

/// A timer with everything around it. Its lists hold the latest 1,000 entries, oldest first.
#[derive(Serialize, ToSchema)]
pub struct TimerDetails<'a> {
    #[serde(flatten)]
    timer: &'a Timer,
    /// The options that define it.
    definition: TimerRequest,
    /// Null until the due time is known.
    explanation: Option<Account>,
    /// The fields of its record.
    fields: Option<&'a Fields>,
    history: &'a [Event],
    log: &'a [LogLine],
    deliveries: &'a [Delivery],
    stuck: &'a [Stuck],
    /// Set if a recalculation would move it.
    outdated: Option<&'a Drift>,
    /// The SLA clock whose alert it sends.
    clock: Option<i64>,
    /// The latest timers of its series, newest first.
    #[serde(skip_serializing_if = "<[Timer]>::is_empty")]
    series_timers: &'a [Timer],
    #[serde(flatten)]
    occurrences: Option<OccurrencesJson>,
}

impl<'a> From<&'a Inspection> for TimerDetails<'a> {
    fn from(found: &'a Inspection) -> Self {
        let live = live_timer(&found.series).and_then(Timer::explanation);
        Self {
            timer: &found.timer,
            definition: TimerRequest::from(&found.timer.spec),
            explanation: timer_account(&found.timer, found.run.as_ref(), Language::English),
            fields: found.record.as_ref().map(|record| &record.fields),
            history: &found.history,
            log: &found.timer.details.log,
            deliveries: &found.deliveries,
            stuck: &found.stuck,
            outdated: found.drift.as_ref(),
            clock: found.timer.details.clock,
            series_timers: &found.series,
            occurrences: live.map(|live| OccurrencesJson::new(&live, OCCURRENCES_SHOWN)),
        }
    }
}

/// A run with everything around it. Its lists hold the latest 1,000 entries, oldest first.
#[derive(Serialize, ToSchema)]
pub struct RunDetails<'a> {
    #[serde(flatten)]
    run: &'a Run,
    timers: &'a [Timer],
    /// The fields of its record.
    fields: Option<&'a Fields>,
    inputs: &'a Fields,
    scratchpad: &'a Fields,
    history: &'a [Event],
    log: &'a [LogLine],
    deliveries: &'a [Delivery],
    stuck: &'a [Stuck],
}

impl<'a> From<&'a RunInspection> for RunDetails<'a> {
    fn from(found: &'a RunInspection) -> Self {
        Self {
            run: &found.run,
            timers: &found.timers,
            fields: found.record.as_ref().map(|record| &record.fields),
            inputs: &found.run.progress.inputs,
            scratchpad: &found.run.progress.scratchpad,
            history: &found.history,
            log: &found.run.progress.log,
            deliveries: &found.deliveries,
            stuck: &found.stuck,
        }
    }
}

/// A due time that was computed and not stored.
#[derive(Serialize, ToSchema)]
#[schema(as = Preview)]
pub struct PreviewJson<'a> {
    #[serde(flatten)]
    explanation: Account,
    log: &'a [LogLine],
    #[serde(flatten)]
    occurrences: Option<OccurrencesJson>,
}

impl<'a> PreviewJson<'a> {
    /// `count` asks for that many occurrences. A series has ten without it.
    pub fn new(preview: &'a Preview, request: &TimerRequest, count: Option<usize>) -> Self {
        let count = count.or(preview.explanation.spec.series().map(|_| OCCURRENCES_SHOWN));
        Self {
            occurrences: count.map(|count| OccurrencesJson::new(&preview.explanation, count)),
            explanation: words::account_of_request(
                &preview.explanation,
                request,
                Language::English,
            ),
            log: &preview.log,
        }
    }
}

/// A target that an operation left as it is.
#[derive(Serialize, ToSchema)]
#[schema(as = Refusal)]
pub struct RefusalJson {
    id: i64,
    /// The timer's state, where that is the obstacle.
    state: Option<State>,
    /// The cause and the way out.
    error: String,
}

impl From<&Refusal> for RefusalJson {
    fn from(refusal: &Refusal) -> Self {
        Self { id: refusal.id, state: refusal.state, error: refusal.error.to_string() }
    }
}

/// A workflow as the config defines it.
#[derive(Serialize, ToSchema)]
#[schema(as = WorkflowEntry)]
pub struct WorkflowJson {
    name: String,
    description: Option<String>,
    schedule: Option<String>,
    zone: Option<&'static str>,
    steps: Vec<StepJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = StepEntry)]
struct StepJson {
    name: String,
    /// Its key in the config, such as `timer` or `manual`.
    kind: &'static str,
    summary: String,
    /// How it may end. A manual step offers exactly these.
    outcomes: Vec<String>,
    /// The steps that follow each outcome.
    next: BTreeMap<String, Vec<String>>,
}

impl From<&Workflow> for WorkflowJson {
    fn from(workflow: &Workflow) -> Self {
        Self {
            name: workflow.name.clone(),
            description: workflow.description.clone(),
            schedule: workflow.schedule.clone(),
            zone: workflow.zone.map(Zone::name),
            steps: workflow.steps.iter().map(|step| StepJson::new(workflow, step)).collect(),
        }
    }
}

impl StepJson {
    fn new(workflow: &Workflow, step: &Step) -> Self {
        let routes = step.routes.iter();
        Self {
            name: step.name.clone(),
            kind: step.kind.name(),
            summary: words::step(step, Language::English),
            outcomes: routes.clone().map(|route| route.outcome.clone()).collect(),
            next: routes
                .map(|route| (route.outcome.clone(), successors(workflow, route)))
                .collect(),
        }
    }
}

/// A schedule in brief.
#[derive(Serialize, ToSchema)]
#[schema(as = Schedule)]
pub struct ScheduleJson {
    name: String,
    /// Null if it takes the timer's zone.
    zone: Option<&'static str>,
    /// Such as `Mon-Fri 08:00-17:00`.
    summary: String,
}

impl From<&Schedule> for ScheduleJson {
    fn from(schedule: &Schedule) -> Self {
        Self {
            name: schedule.name().to_owned(),
            zone: schedule.zone().map(Zone::name),
            summary: schedule.summary(Language::English),
        }
    }
}

/// One day of a schedule.
#[derive(Serialize, ToSchema)]
#[schema(as = ScheduleDay)]
pub struct DayJson {
    #[schema(format = Date)]
    date: String,
    open: Vec<OpenSpan>,
    /// The holiday's name, or "special hours".
    note: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct OpenSpan {
    start: Timestamp,
    end: Timestamp,
}

impl From<&Day> for DayJson {
    fn from(day: &Day) -> Self {
        Self {
            date: day.date.to_string(),
            open: day
                .open
                .iter()
                .map(|span| OpenSpan { start: span.start, end: span.end })
                .collect(),
            note: day.note.as_ref().map(ToString::to_string),
        }
    }
}

/// A schedule, with whether it is open at `now` and how far its holidays are known.
pub fn schedule_status(
    schedule: &Schedule,
    calendar: &crate::calendar::Calendar,
    now: Timestamp,
) -> serde_json::Value {
    let mut json = serde_json::json!(ScheduleJson::from(schedule));
    json["hours"] = json["summary"].clone();
    json["open"] = serde_json::json!(calendar.is_open(now));
    json["coverage"] = serde_json::json!(schedule.coverage());
    json
}
