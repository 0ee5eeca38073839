//! The config's SLAs, and what the report says of them.

use std::collections::BTreeSet;

use super::alerts::Alerts;
use super::conditions::Conditions;
use super::draft::Draft;
use super::priorities;
use super::targets::Targets;
use crate::servicenow::export::Export;
use crate::servicenow::query;
use crate::servicenow::record::Record;
use crate::servicenow::report::{FindingKind, Notes, Report};
use crate::servicenow::workflow::{SharedState, Workflows};
use crate::servicenow::writer::{Names, Toml, quoted};
use crate::text::Text;
use crate::{Result, text};

/// The place of the findings that concern all SLAs.
const ALL: &str = "SLAs";

pub struct Slas<'a> {
    export: &'a Export,
    converted: Vec<Converted<'a>>,
    /// The tables that the definitions apply to.
    tables: BTreeSet<&'a str>,
    alerts: Alerts<'a>,
}

struct Converted<'a> {
    name: String,
    definition: &'a Record,
    draft: Draft,
}

impl<'a> Slas<'a> {
    pub fn convert(
        export: &'a Export,
        workflows: &'a Workflows<'a>,
        action: Option<&'a str>,
        shared: &mut SharedState,
    ) -> Self {
        let definitions = definitions_in_use(export, shared.report);
        let mut slas = Self {
            export,
            converted: Vec::new(),
            tables: definitions.iter().filter_map(|record| record.optional("collection")).collect(),
            alerts: Alerts::new(export, workflows, action),
        };
        let mut names = Names::default();
        for definition in definitions {
            let mut draft = Draft::default();
            let table_test = definition.optional("collection").map(|table| slas.table_test(table));
            Conditions { export, definition, shared, draft: &mut draft }
                .convert(table_test.as_deref());
            let SharedState { schedules, relatives, .. } = shared;
            Targets { export, definition, schedules, relatives, draft: &mut draft }.convert();
            slas.alerts.convert(definition, &mut draft);
            let name = names.claim(definition.get("name"));
            slas.converted.push(Converted { name, definition, draft });
        }
        slas
    }

    pub fn is_empty(&self) -> bool {
        self.converted.is_empty()
    }

    /// The ids of the workflows whose place the alerts take.
    pub fn replaced_workflows(&self) -> BTreeSet<&'a str> {
        self.alerts.replaced_workflows()
    }

    /// With a single table, a record that names none can only be meant for that one.
    fn table_test(&self, table: &str) -> String {
        let table = query::literal(table);
        if self.tables.len() == 1 {
            format!("(current.sys_class_name.nil() || current.sys_class_name == {table})")
        } else {
            format!("current.sys_class_name == {table}")
        }
    }

    /// `check_loads` says whether a part of the config loads.
    pub fn write(
        mut self,
        check_loads: impl Fn(&Toml) -> Result<()>,
        toml: &mut Toml,
        report: &mut Report,
    ) {
        if self.is_empty() {
            return;
        }
        for sla in &mut self.converted {
            if sla.is_usable()
                && let Err(error) = check_loads(&sla.table())
            {
                let reason = text!("It does not load:", "Es lässt sich nicht laden:");
                sla.draft.lacks(reason.then(&error.message));
            }
        }
        toml.blank_line();
        let notes = self.common_notes();
        report.add_notes(ALL, &notes);
        for (_, message) in &notes.0 {
            toml.comment(&message.en);
        }
        self.alerts.write_notes(toml, report);
        let usable = self.converted.iter().filter(|sla| sla.is_usable());
        let usable: Vec<_> = usable.map(|sla| (sla.name.as_str(), sla.definition)).collect();
        for (name, advice) in priorities::merge_advice(&usable) {
            toml.comment(&advice.en);
            report.add(FindingKind::Assumed, name, advice);
        }
        for sla in &self.converted {
            sla.write(toml, report);
        }
    }

    fn common_notes(&self) -> Notes {
        let mut notes = Notes::default();
        let tables = self.tables.iter().copied().collect::<Vec<_>>().join(", ");
        match self.tables.len() {
            0 => {}
            1 => notes.add(FindingKind::Differs, text!(
                "An SLA here sees every record, so start_when tests the table: sys_class_name must be {tables}, or empty.",
                "Ein SLA sieht hier jeden Datensatz, daher prüft start_when die Tabelle: sys_class_name muss {tables} oder leer sein."
            )),
            _ => notes.add(FindingKind::Differs, text!(
                "An SLA here sees every record, so start_when tests the table. A record gets no clock unless its sys_class_name is one of these: {tables}.",
                "Ein SLA sieht hier jeden Datensatz, daher prüft start_when die Tabelle. Ein Datensatz erhält nur eine Uhr, wenn sein sys_class_name eines hiervon ist: {tables}."
            )),
        }
        notes.add(FindingKind::Assumed, text!(
            "Records must have every field that the conditions test, with ServiceNow's stored values: state 6 and not Resolved, and sys_ids for references. Give dates an offset, such as Z for those of an XML export.",
            "Datensätze brauchen jedes Feld, das die Bedingungen prüfen, mit den in ServiceNow gespeicherten Werten: state 6 statt Resolved, und sys_ids für Verweise. Geben Sie Datumswerten einen Versatz, etwa Z für die aus einem XML-Export."
        ));
        if self.export.property("com.snc.sla.condition.case_sensitive") != Some("true") {
            notes.add(FindingKind::Differs, text!(
                "Letter case counts in the conditions. By default ServiceNow ignores it.",
                "In den Bedingungen zählt die Groß- und Kleinschreibung. ServiceNow ignoriert sie standardmäßig."
            ));
        }
        notes
    }
}

impl Converted<'_> {
    fn is_usable(&self) -> bool {
        self.draft.obstacles.0.is_empty()
    }

    fn header(&self) -> String {
        format!("[slas.{}]", quoted(&self.name))
    }

    fn table(&self) -> Toml {
        let mut toml = Toml::default();
        toml.line(&self.header());
        toml.append(&self.draft.keys);
        toml
    }

    /// The other notes of an SLA that is commented out matter only to whoever mends it, so they
    /// stay out of the report.
    fn write(&self, toml: &mut Toml, report: &mut Report) {
        let Draft { keys, notes, obstacles } = &self.draft;
        if self.is_usable() {
            toml.header(&self.header(), notes);
            toml.append(keys);
            report.add_notes(&self.name, notes);
            report.slas.push(self.name.clone());
            return;
        }
        toml.blank_line();
        for (kind, reason) in &obstacles.0 {
            let message =
                text!("The SLA is commented out.", "Das SLA ist auskommentiert.").then(reason);
            toml.comment(&message.en);
            report.add(*kind, &self.name, message);
        }
        for (_, message) in &notes.0 {
            toml.comment(&message.en);
        }
        toml.comment_out(self.table().as_str());
    }
}

/// The definitions that start clocks in ServiceNow, by name. The others are reported.
fn definitions_in_use<'a>(export: &'a Export, report: &mut Report) -> Vec<&'a Record> {
    let mut definitions: Vec<_> = export.all("contract_sla").collect();
    definitions.sort_by_key(|definition| definition.get("name"));
    let mut in_use = Vec::new();
    for definition in definitions {
        match why_unused(definition) {
            Some(reason) => report.add(FindingKind::LeftOut, definition.get("name"), reason),
            None => in_use.push(definition),
        }
    }
    for definition in export.all("service_offering_sla") {
        report.add(
            FindingKind::LeftOut,
            definition.get("name"),
            text!(
                "The SLA definitions of service offerings are not converted.",
                "Die SLA-Definitionen von Serviceangeboten werden nicht umgewandelt."
            ),
        );
    }
    in_use
}

fn why_unused(definition: &Record) -> Option<Text> {
    if definition.optional("active").is_some() && !definition.is_true("active") {
        return Some(text!("The SLA definition is not active.", "Die SLA-Definition ist inaktiv."));
    }
    if query::is_empty(definition.get("start_condition")) {
        return Some(text!(
            "The SLA definition has no start condition, so it never starts.",
            "Die SLA-Definition hat keine Startbedingung und startet daher nie."
        ));
    }
    None
}
