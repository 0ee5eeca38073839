//! The clocks that a record would have under other SLAs. Nothing is stored.

use super::alerts;
use super::clocks::{carry_over, highest_alert_during, replay_with};
use crate::clock::Timestamp;
use crate::model::{SlaClock, Timeline};
use crate::sla::{self, Definition, RunCondition};
use crate::store::StoredRecord;

/// What one SLA would give on one record.
pub struct TriedClocks {
    /// Oldest first.
    pub clocks: Vec<SlaClock>,
    /// The actions of the alert that would be sent at once.
    pub sends: Vec<String>,
}

/// Works out each of `slas` from the record's whole history, as migrating all of its clocks does.
/// `stored` has the present clocks of each, which pass on the alerts that they have sent.
pub fn try_slas(
    record: &StoredRecord,
    history: &Timeline,
    slas: &[Definition],
    stored: &[Vec<SlaClock>],
    now: Timestamp,
    run: &mut RunCondition,
) -> Vec<TriedClocks> {
    let mut tried = Vec::new();
    for (mut new, old) in replay_with(slas, record, history, run).into_iter().zip(stored) {
        carry_over(old, &mut new);
        for (clock, definition) in &mut new {
            sla::finish(clock, definition);
        }
        let sends = match new.last() {
            // A record's first clocks come with the config, which passes over their past alerts.
            Some((latest, definition)) if !old.is_empty() => {
                sent_at_once(latest, definition, old, now)
            }
            _ => Vec::new(),
        };
        tried
            .push(TriedClocks { clocks: new.into_iter().map(|(clock, _)| clock).collect(), sends });
    }
    tried
}

fn sent_at_once(
    clock: &SlaClock,
    definition: &Definition,
    old: &[SlaClock],
    now: Timestamp,
) -> Vec<String> {
    match sla::passed_alert(clock, &definition.sla.alerts, now) {
        Some((percent, _)) if Some(percent) > highest_alert_during(clock, old) => {
            alerts::actions(&definition.sla, percent).cloned().collect()
        }
        _ => Vec::new(),
    }
}
