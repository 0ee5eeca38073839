//! When a definition's clocks start, pause, stop and are cancelled.

use super::draft::{Draft, gap};
use crate::model::check_path;
use crate::servicenow::activity;
use crate::servicenow::export::Export;
use crate::servicenow::port::ScriptSite;
use crate::servicenow::query;
use crate::servicenow::record::Record;
use crate::servicenow::report::FindingKind;
use crate::servicenow::timer::unreadable;
use crate::servicenow::workflow::SharedState;
use crate::text::excerpt;
use crate::{script, text};

/// The condition rules that an instance uses unless it is told otherwise.
const STANDARD_RULES: &str = "SLAConditionBase";

/// Converts the conditions of one definition.
pub struct Conditions<'a, 'shared, 'export> {
    pub export: &'a Export,
    pub definition: &'a Record,
    pub shared: &'a mut SharedState<'shared, 'export>,
    pub draft: &'a mut Draft,
}

impl Conditions<'_, '_, '_> {
    /// `table_test` holds for the records of the definition's table.
    pub fn convert(&mut self, table_test: Option<&str>) {
        self.write("start_when", "start_condition", |start| match table_test {
            Some(test) => format!("{test} && ({start})"),
            None => start,
        });
        self.write_pause();
        self.write_stop();
        self.write_cancel();
        self.write_start_field();
        self.check_reset();
        self.check_rules();
        self.check_reach();
    }

    /// Writes the query in `field` as `key`, after `adapt` has changed its expression. An empty
    /// query never holds in ServiceNow, so it gives no key.
    fn write(&mut self, key: &str, field: &str, adapt: impl FnOnce(String) -> String) {
        let encoded = self.definition.get(field);
        let site = ScriptSite { activity: key, may_queue_events: false };
        let ported = match activity::condition(encoded, self.export) {
            Ok(Some(expression)) => self.shared.porter.port(&adapt(expression), site),
            Ok(None) => return,
            Err(reason) => Err(reason),
        };
        match ported {
            Ok(ported) => {
                self.shared.properties.extend(script::properties_read(&ported.code));
                self.draft.set(key, ported.code);
            }
            Err(reason) => {
                self.draft.set(key, gap(&format!("from {field} {encoded}")));
                self.draft.cannot_follow(text!("Its {field}:", "Seine {field}:").then(&reason));
            }
        }
    }

    fn has(&self, field: &str) -> bool {
        !query::is_empty(self.definition.get(field))
    }

    fn write_stop(&mut self) {
        if self.has("stop_condition") {
            return self.write("stop_when", "stop_condition", |stop| stop);
        }
        self.draft.set("stop_when", "false");
        self.draft.note(FindingKind::Assumed, text!(
            "It has no stop condition, so its clocks never stop, and none is ever met.",
            "Es hat keine Stoppbedingung. Seine Uhren stoppen daher nie, und keine wird je eingehalten."
        ));
    }

    fn write_cancel(&mut self) {
        match self.definition.get("when_to_cancel") {
            "never" => {}
            "on_condition" => self.write("cancel_when", "cancel_condition", |cancel| cancel),
            "" | "no_match" => {
                self.write("cancel_when", "start_condition", |start| format!("!({start})"));
            }
            other => self.draft.lacks(unreadable("when_to_cancel", other)),
        }
    }

    fn write_pause(&mut self) {
        if !self.has("pause_condition") {
            return;
        }
        if self.definition.optional("duration_type").is_some() {
            return self.draft.note(FindingKind::LeftOut, text!(
                "Its pause condition is left out, as ServiceNow never pauses an SLA with a relative duration.",
                "Seine Pausenbedingung entfällt, denn ServiceNow pausiert ein SLA mit relativer Dauer nie."
            ));
        }
        self.write("pause_when", "pause_condition", |pause| pause);
        match self.definition.get("when_to_resume") {
            "" | "no_match" => {}
            "on_condition" => self.check_resume(),
            other => self.draft.lacks(unreadable("when_to_resume", other)),
        }
    }

    /// A clock here is paused exactly while `pause_when` holds, so it cannot wait for a second condition.
    fn check_resume(&mut self) {
        let resume = self.definition.get("resume_condition");
        if query::is_empty(resume) {
            self.draft.cannot_follow(text!(
                "It resumes on a condition that is empty, so in ServiceNow a paused clock stays paused. Here it would resume once pause_when no longer holds.",
                "Es wird bei einer Bedingung fortgesetzt, die leer ist; in ServiceNow bleibt eine pausierte Uhr daher stehen. Hier liefe sie weiter, sobald pause_when nicht mehr gilt."
            ));
        } else if !query::are_opposites(self.definition.get("pause_condition"), resume) {
            self.draft.cannot_follow(text!(
                "It stays paused until \"{}\" holds. Here it would resume once pause_when no longer holds. That is the same only if every ticket meets exactly one of the two.",
                "Es bleibt pausiert, bis „{}“ gilt. Hier liefe es weiter, sobald pause_when nicht mehr gilt. Das ist nur dasselbe, wenn jedes Ticket genau eine der beiden Bedingungen erfüllt.",
                excerpt(resume)
            ));
        }
    }

    /// `set_start_to` keeps a stale value while `retroactive` is off.
    fn write_start_field(&mut self) {
        if !self.definition.is_true("retroactive") {
            return;
        }
        let field = self.definition.get("set_start_to");
        if check_path(field).is_err() {
            self.draft.set("start_field", gap("field"));
            return self.draft.lacks(unreadable("set_start_to", field));
        }
        self.draft.set("start_field", field);
        self.draft.note(FindingKind::Differs, text!(
            "Only a record's first clock counts from {field}. In ServiceNow a later one does too, as after a reopening.",
            "Nur die erste Uhr eines Datensatzes zählt ab {field}. In ServiceNow tut das auch eine spätere, etwa nach einer Wiedereröffnung."
        ));
        if !self.has("pause_condition") || self.definition.optional("duration_type").is_some() {
            return;
        }
        let difference = if self.definition.is_true("retroactive_pause") {
            text!(
                "If a clock starts later than {field}, as after a change of priority, the time between is all used, or all paused if it starts paused. ServiceNow takes off the pauses that the ticket had in that time.",
                "Startet eine Uhr später als {field}, etwa nach einem Prioritätswechsel, gilt die Zeit dazwischen ganz als verbraucht, oder ganz als Pause, wenn sie pausiert startet. ServiceNow zieht die Pausen ab, die das Ticket in dieser Zeit hatte."
            )
        } else {
            text!(
                "If a clock starts paused, the time since {field} is paused too. ServiceNow counts it as used.",
                "Startet eine Uhr pausiert, gilt auch die Zeit seit {field} als Pause. ServiceNow zählt sie als verbraucht."
            )
        };
        self.draft.note(FindingKind::Differs, difference);
    }

    fn check_reset(&mut self) {
        if !self.has("reset_condition") {
            return;
        }
        let reset = excerpt(self.definition.get("reset_condition"));
        self.draft.cannot_follow(if self.definition.get("reset_action") == "cancel" {
            text!(
                "When \"{reset}\" holds, ServiceNow cancels the clock and starts a new one. Here it would run on.",
                "Wenn „{reset}“ gilt, bricht ServiceNow die Uhr ab und startet eine neue. Hier liefe sie weiter."
            )
        } else {
            text!(
                "When \"{reset}\" holds, ServiceNow stops the clock and starts a new one. Here it would run on.",
                "Wenn „{reset}“ gilt, stoppt ServiceNow die Uhr und startet eine neue. Hier liefe sie weiter."
            )
        });
    }

    fn check_rules(&mut self) {
        let rules = match self.definition.label("condition_class") {
            "" => self.export.property("com.snc.sla.default_conditionclass"),
            own => Some(own),
        };
        if let Some(rules) = rules.filter(|rules| *rules != STANDARD_RULES) {
            self.draft.cannot_follow(text!(
                "The script of the condition rule \"{}\" decides what its conditions mean. They are written as {STANDARD_RULES} reads them.",
                "Das Skript der Bedingungsregel „{}“ bestimmt, was seine Bedingungen bedeuten. Sie stehen so da, wie {STANDARD_RULES} sie liest.",
                excerpt(rules)
            ));
        }
    }

    /// Some definitions reach only a part of their table, and their conditions do not say so.
    fn check_reach(&mut self) {
        if self.definition.is_true("service_commitment") {
            self.draft.cannot_follow(text!(
                "It applies only to the tickets of certain service offerings. Add a test for those to start_when.",
                "Es gilt nur für die Tickets bestimmter Serviceangebote. Ergänzen Sie start_when um eine Prüfung darauf."
            ));
        }
        if !matches!(self.definition.get("sys_domain"), "" | "global") {
            self.draft.cannot_follow(text!(
                "It applies only in the domain \"{}\". Add a test for that to start_when.",
                "Es gilt nur in der Domäne „{}“. Ergänzen Sie start_when um eine Prüfung darauf.",
                excerpt(self.definition.label("sys_domain"))
            ));
        }
    }
}
