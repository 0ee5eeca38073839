//! A definition's duration, schedule and zone as targets.

use toml_edit::{Array, InlineTable};

use super::draft::{Draft, gap};
use crate::calendar::{BusinessDays, Zone, format_duration};
use crate::clock::Duration;
use crate::model::check_path;
use crate::servicenow::export::Export;
use crate::servicenow::query;
use crate::servicenow::record::Record;
use crate::servicenow::report::FindingKind;
use crate::servicenow::schedule::Schedules;
use crate::servicenow::timer::{self, Relatives, unreadable};
use crate::text;
use crate::text::excerpt;

/// The relative duration "Breach on Due Date", which every instance has.
const ON_DUE_DATE: &str = "5d3bf3e5eb5322002a7a666cd206fe8e";
/// The schedule "24 x 7", which every instance has.
const ALL_HOURS: &str = "38fa64edc0a8016400f4a5724b0434b8";
/// The property with the zone that ServiceNow uses where no other is given.
const SYSTEM_ZONE: &str = "glide.sys.default.tz";

/// A key of a target, and its value.
type Setting = (&'static str, String);

/// Converts the targets of one definition.
pub struct Targets<'a, 'export> {
    pub export: &'a Export,
    pub definition: &'a Record,
    pub schedules: &'a mut Schedules<'export>,
    pub relatives: &'a Relatives<'a>,
    pub draft: &'a mut Draft,
}

enum ScheduleSource {
    None,
    Named { name: String, has_zone: bool },
    Field(String),
}

impl Targets<'_, '_> {
    /// Where ServiceNow falls back on something else for an empty field, a later target does.
    pub fn convert(&mut self) {
        let length = self.length();
        let is_relative = length.0 == "relative";
        let schedule = self.schedule();
        let zones = match &schedule {
            ScheduleSource::Named { has_zone: true, .. } => vec![None],
            ScheduleSource::None if !is_relative => vec![None],
            _ => self.zones().into_iter().map(Some).collect(),
        };
        if is_relative && !matches!(schedule, ScheduleSource::Named { .. }) {
            self.draft.note(FindingKind::Differs, text!(
                "Without a schedule, its business days are Monday to Friday. ServiceNow may count weekends.",
                "Ohne Zeitplan sind Montag bis Freitag seine Geschäftstage. ServiceNow zählt womöglich Wochenenden mit."
            ));
        }
        let schedules = match schedule {
            ScheduleSource::None => vec![None],
            ScheduleSource::Named { name, .. } => vec![Some(("schedule", name))],
            ScheduleSource::Field(path) => vec![Some(("schedule_field", path)), None],
        };
        let mut targets = Array::new();
        for schedule in &schedules {
            if schedule.is_none() && !is_relative {
                targets.push(target(&[], [&length]));
                continue;
            }
            for (index, zone) in zones.iter().enumerate() {
                let mut tested = Vec::new();
                tested.extend(schedule.iter().filter(|(key, _)| *key == "schedule_field"));
                // The last zone is for all the other records.
                tested.extend(zone.iter().filter(|_| index + 1 < zones.len()));
                targets.push(target(&tested, [&length].into_iter().chain(schedule).chain(zone)));
            }
        }
        self.draft.set("targets", targets);
    }

    /// `duration` keeps a stale value while a relative duration is chosen.
    fn length(&mut self) -> Setting {
        if let Some(id) = self.definition.optional("duration_type") {
            return self.relative(id);
        }
        let written = self.definition.get("duration");
        match timer::duration(written) {
            Ok(length) if length > Duration::ZERO => ("duration", in_hours(length)),
            _ => {
                self.draft.lacks(unreadable("duration", written));
                ("duration", gap("hours"))
            }
        }
    }

    fn relative(&mut self, id: &str) -> Setting {
        let label = self.definition.label("duration_type");
        let exported = self.export.find("cmn_relative_duration", id);
        let name = excerpt(exported.map_or(label, |record| record.get("name")));
        // A script of the same name takes the place of the built-in relative duration.
        let is_replaced =
            self.relatives.values().flatten().any(|known| known.eq_ignore_ascii_case(label));
        if exported.is_some() || is_replaced {
            self.draft.cannot_follow(text!(
                "Its relative duration \"{name}\" is a script, which a target cannot use. Give a relative duration that counts days, or a field with the due date.",
                "Seine relative Dauer „{name}“ ist ein Skript, und das kann ein Ziel nicht verwenden. Nennen Sie eine relative Dauer, die Tage zählt, oder ein Feld mit dem Fälligkeitsdatum."
            ));
            return ("relative", gap(&name));
        }
        let is_built_in = BusinessDays::built_in().iter().any(|(known, _)| *known == label);
        if id != ON_DUE_DATE && !is_built_in {
            self.draft.lacks(text!(
                "The export lacks its relative duration \"{name}\". Give a relative duration that counts days, or a field with the due date.",
                "Im Export fehlt seine relative Dauer „{name}“. Nennen Sie eine relative Dauer, die Tage zählt, oder ein Feld mit dem Fälligkeitsdatum."
            ));
            return ("relative", gap(&name));
        }
        self.draft.note(
            FindingKind::Assumed,
            text!(
                "The export lacks its relative duration \"{name}\", so it is taken as shipped.",
                "Im Export fehlt seine relative Dauer „{name}“; es gilt der Auslieferungszustand."
            ),
        );
        if is_built_in {
            return ("relative", label.to_owned());
        }
        self.draft.note(FindingKind::Differs, text!(
            "Its clocks follow a change of due_date, and are stuck while that is empty. ServiceNow reads it at the start, and breaches at once if it is empty.",
            "Seine Uhren folgen einer Änderung von due_date und hängen fest, solange das Feld leer ist. ServiceNow liest es beim Start und meldet sofort eine Verletzung, wenn es leer ist."
        ));
        ("field", "due_date".to_owned())
    }

    /// `schedule` keeps a stale value while another source is chosen.
    fn schedule(&mut self) -> ScheduleSource {
        match (self.definition.get("schedule_source"), self.definition.get("schedule")) {
            ("no_schedule", _) | ("" | "sla_definition", "") => ScheduleSource::None,
            // A relative duration would lose its weekends without a schedule.
            ("" | "sla_definition", ALL_HOURS)
                if self.export.find("cmn_schedule", ALL_HOURS).is_none()
                    && self.definition.optional("duration_type").is_none() =>
            {
                self.draft.note(FindingKind::Assumed, text!(
                    "The export lacks its schedule \"24 x 7\", so every hour counts, as shipped.",
                    "Im Export fehlt sein Zeitplan „24 x 7“; wie im Auslieferungszustand zählt jede Stunde."
                ));
                ScheduleSource::None
            }
            ("" | "sla_definition", id) => {
                let name = self.schedules.name(id, self.definition.label("schedule"));
                if self.schedules.is_incomplete(id) {
                    self.draft.note(
                        FindingKind::Missing,
                        text!(
                            "Its clocks are stuck until its schedule \"{name}\" is complete.",
                            "Seine Uhren hängen fest, bis sein Zeitplan „{name}“ vollständig ist."
                        ),
                    );
                }
                ScheduleSource::Named { name, has_zone: self.schedules.has_zone(id) }
            }
            ("task_field", _) => {
                let path = self.definition.get("schedule_source_field");
                if check_path(path).is_err() || !query::is_path(path) {
                    self.draft.lacks(unreadable("schedule_source_field", path));
                    return ScheduleSource::Named { name: gap("schedule"), has_zone: true };
                }
                self.draft.note(FindingKind::Differs, text!(
                    "When {path} changes, a clock spends its remaining time in the new schedule. ServiceNow keeps the first. A schedule that the config lacks makes the clock stuck.",
                    "Ändert sich {path}, verbringt eine Uhr ihre Restzeit im neuen Zeitplan. ServiceNow behält den ersten. Fehlt ein Zeitplan in der Konfiguration, hängt die Uhr fest."
                ));
                ScheduleSource::Field(path.to_owned())
            }
            (other, _) => {
                self.draft.lacks(unreadable("schedule_source", other));
                ScheduleSource::Named { name: gap("schedule"), has_zone: true }
            }
        }
    }

    /// The zones to try, in order. There is at least one.
    fn zones(&mut self) -> Vec<Setting> {
        let system = self.export.property(SYSTEM_ZONE);
        let caller = caller_field(self.definition.get("collection"));
        let path = match self.definition.get("timezone_source") {
            "sla.timezone" => {
                return vec![self.named_zone(self.definition.optional("timezone").or(system))];
            }
            "" | "task.caller_id.time_zone" => format!("{caller}.time_zone"),
            "task.caller_id.location.time_zone" => format!("{caller}.location.time_zone"),
            "task.cmdb_ci.location.time_zone" => "cmdb_ci.location.time_zone".to_owned(),
            "task.location.time_zone" => "location.time_zone".to_owned(),
            other => {
                self.draft.lacks(unreadable("timezone_source", other));
                return vec![("zone", gap("zone"))];
            }
        };
        self.draft.note(FindingKind::Differs, text!(
            "Its zone comes from {path}, and a clock follows a change of that. ServiceNow keeps the first zone.",
            "Seine Zeitzone kommt aus {path}, und eine Uhr folgt einer Änderung dort. ServiceNow behält die erste Zeitzone."
        ));
        if system.is_some() {
            return vec![("zone_field", path), self.named_zone(system)];
        }
        self.draft.note(FindingKind::Missing, text!(
            "A clock is stuck while {path} is empty. ServiceNow then uses the instance's zone, which the export lacks. Export the property {SYSTEM_ZONE}, or replace zone_field by a zone.",
            "Eine Uhr hängt fest, solange {path} leer ist. ServiceNow nimmt dann die Zeitzone der Instanz, die im Export fehlt. Exportieren Sie die Eigenschaft {SYSTEM_ZONE}, oder ersetzen Sie zone_field durch zone."
        ));
        vec![("zone_field", path)]
    }

    fn named_zone(&mut self, name: Option<&str>) -> Setting {
        let reason = match name.map(Zone::of_java) {
            Some(Ok(zone)) => return ("zone", zone.name().to_owned()),
            Some(Err(unknown)) => unknown.message,
            None => text!(
                "It counts in the instance's zone, which the export lacks. Export the property {SYSTEM_ZONE}, or fill in the zone.",
                "Es zählt in der Zeitzone der Instanz, die im Export fehlt. Exportieren Sie die Eigenschaft {SYSTEM_ZONE}, oder tragen Sie die Zeitzone ein."
            ),
        };
        self.draft.lacks(reason);
        ("zone", gap("zone"))
    }
}

/// Makes a target for the records in which the fields that `tested` name are not empty.
fn target<'a>(tested: &[&Setting], settings: impl IntoIterator<Item = &'a Setting>) -> InlineTable {
    let mut target = InlineTable::new();
    if !tested.is_empty() {
        let tests: Vec<_> =
            tested.iter().map(|(_, path)| format!("!{}.nil()", query::field(path))).collect();
        target.insert("when", tests.join(" && ").into());
    }
    for (key, value) in settings {
        target.insert(*key, value.into());
    }
    target
}

/// The field that ServiceNow takes for the caller in each table.
fn caller_field(table: &str) -> &'static str {
    match table {
        "incident" => "caller_id",
        "sc_request" | "sc_req_item" => "requested_for",
        "sc_task" => "request_item.requested_for",
        "change_request" => "requested_by",
        "change_task" => "change_request.requested_by",
        _ if table.starts_with("hr_case") || table.starts_with("sn_hr_") => "opened_for",
        _ => "opened_by",
    }
}

/// Writes a duration without days, which a reader would take for working days.
fn in_hours(length: Duration) -> String {
    let hour = Duration::hours(1).as_millis();
    match (length.as_millis() / hour, length.as_millis() % hour) {
        (0, _) => format_duration(length),
        (hours, 0) => format!("{hours}h"),
        (hours, rest) => format!("{hours}h {}", format_duration(Duration::millis(rest))),
    }
}
