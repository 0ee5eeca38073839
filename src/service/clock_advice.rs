//! What helps a stuck SLA clock now. The stuck list and a clock's own page both say this.

use crate::engine::{have_same_lookups, reads_config};
use crate::model::{Advice, Fault, FaultKind, Remedy, SlaClock};
use crate::sla::Definition;
use crate::text;

/// `definition` is None if the clock's own cannot be read.
pub fn advice_on_clock(clock: &SlaClock, fault: &Fault, definition: Option<&Definition>) -> Advice {
    let Some(definition) = definition.filter(|_| !clock.doubts.is_damaged) else {
        let message = text!(
            "A migration works it out again from its record's history.",
            "Eine Migration berechnet sie aus dem Verlauf ihres Datensatzes neu."
        );
        return Advice::new(Remedy::MigrateClock, message);
    };
    let is_of_condition = clock.doubts.failing_since.is_some();
    if definition.migration_may_mend(clock) || (is_of_condition && has_new_lookups(definition)) {
        let message = text!(
            "The config has changed in what it is stuck on, so a migration may mend it.",
            "Die Konfiguration ist an dieser Stelle geändert; eine Migration kann helfen."
        );
        return Advice::new(Remedy::MigrateClock, message);
    }
    let (remedy, message) = match fault.kind() {
        FaultKind::Passing => (
            Remedy::MigrateClock,
            text!(
                "Such a failure may pass. A migration tries the condition again.",
                "Ein solcher Fehler kann vorübergehen. Eine Migration prüft die Bedingung erneut."
            ),
        ),
        FaultKind::Code => (
            Remedy::EditDefinition,
            text!(
                "Mend the SLA in the config, and then migrate.",
                "Korrigieren Sie das SLA in der Konfiguration, und migrieren Sie dann."
            ),
        ),
        _ if !is_of_condition && clock.correction.is_none() => (
            Remedy::EditDefinition,
            text!(
                "Mend the schedule or the SLA in the config, and then migrate.",
                "Korrigieren Sie den Zeitplan oder das SLA in der Konfiguration, und migrieren Sie dann."
            ),
        ),
        _ => (
            Remedy::EditRecord,
            text!(
                "If the record is wrong, correct it. If the config is wrong, mend that, and then use `sla migrate`.",
                "Liegt es am Datensatz, korrigieren Sie ihn. Liegt es an der Konfiguration, korrigieren Sie diese, und nutzen Sie dann `sla migrate`."
            ),
        ),
    };
    let field = clock.correction.as_ref().and_then(|correction| correction.field.clone());
    Advice { field: field.filter(|_| remedy == Remedy::EditRecord), ..Advice::new(remedy, message) }
}

/// Tells whether a condition may look up something that the config has changed.
fn has_new_lookups(definition: &Definition) -> bool {
    definition.sla.conditions().iter().any(|(_, source)| reads_config(source))
        && !have_same_lookups(&definition.catalog, &definition.latest)
}
