//! SLAs and their clocks as the CLI and HTTP give them to programs.

use serde::Serialize;
use utoipa::ToSchema;

use super::clock_account::{ClockAccount, clock_account};
use super::clocks::sla_target;
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{ClockCounts, ClockJson, Reopen, Sla};
use crate::service::{ClockInspection, RecordClocks};
use crate::text::Language;

#[derive(Serialize, ToSchema)]
pub struct ClockDetails<'a> {
    #[serde(flatten)]
    clock: ClockJson<'a>,
    /// Whether today's config defines its SLA or its schedules otherwise.
    outdated: bool,
    explanation: ClockAccount,
}

impl<'a> ClockDetails<'a> {
    pub fn new(found: &'a ClockInspection, now: Timestamp, zone: Zone) -> Self {
        Self {
            clock: found.clock.json(now),
            outdated: found.is_outdated,
            explanation: clock_account(found, now, zone, Language::English),
        }
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = RecordClocks)]
pub struct RecordClocksJson<'a> {
    record: &'a str,
    /// In the order of their starts.
    clocks: Vec<ClockJson<'a>>,
    /// The SLAs that have no live clock on the record.
    idle: Vec<IdleSla<'a>>,
}

#[derive(Serialize, ToSchema)]
struct IdleSla<'a> {
    sla: &'a str,
    /// The condition that keeps a clock from starting.
    why: &'a str,
}

impl<'a> RecordClocksJson<'a> {
    pub fn new(found: &'a RecordClocks, now: Timestamp) -> Self {
        Self {
            record: &found.record.key,
            clocks: found.clocks.iter().map(|clock| clock.json(now)).collect(),
            idle: found.idle.iter().map(|(sla, why)| IdleSla { sla, why: &why.en }).collect(),
        }
    }
}

/// An SLA with the counts of its live clocks.
#[derive(Serialize, ToSchema)]
#[schema(as = Sla)]
pub struct SlaJson {
    name: String,
    clocks: ClockCounts,
    /// It is null if the SLA has left the config, and only its clocks remain.
    definition: Option<SlaDefinition>,
}

#[derive(Serialize, ToSchema)]
struct SlaDefinition {
    start_when: String,
    pause_when: Option<String>,
    stop_when: String,
    cancel_when: Option<String>,
    start_field: Option<String>,
    /// `new` or `continue`.
    #[schema(value_type = String)]
    reopen: Reopen,
    /// A percentage.
    at_risk: f64,
    targets: Vec<TargetJson>,
    alerts: Vec<AlertJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = SlaTarget)]
struct TargetJson {
    when: Option<String>,
    /// Its time and its schedule in words.
    text: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = SlaAlert)]
struct AlertJson {
    percent: f64,
    action: String,
}

impl SlaJson {
    pub fn new(name: String, clocks: ClockCounts, sla: Option<&Sla>) -> Self {
        Self { name, clocks, definition: sla.map(SlaDefinition::from) }
    }
}

impl From<&Sla> for SlaDefinition {
    fn from(sla: &Sla) -> Self {
        let targets = sla.targets.iter().map(|target| TargetJson {
            when: target.when.clone(),
            text: sla_target(target, Language::English),
        });
        let alerts = sla.alerts.iter().map(|alert| AlertJson {
            percent: alert.percent.as_number(),
            action: alert.action.clone(),
        });
        Self {
            start_when: sla.start_when.clone(),
            pause_when: sla.pause_when.clone(),
            stop_when: sla.stop_when.clone(),
            cancel_when: sla.cancel_when.clone(),
            start_field: sla.start_field.clone(),
            reopen: sla.reopen,
            at_risk: sla.at_risk.as_number(),
            targets: targets.collect(),
            alerts: alerts.collect(),
        }
    }
}
