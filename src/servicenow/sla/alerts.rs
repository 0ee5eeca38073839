//! A definition's workflow or flow as alerts.

use std::collections::{BTreeMap, BTreeSet};

use toml_edit::Array;

use super::draft::Draft;
use super::percentages::{self, Course};
use crate::model::Percent;
use crate::servicenow::export::Export;
use crate::servicenow::record::Record;
use crate::servicenow::report::{FindingKind, Notes, Report};
use crate::servicenow::workflow::Workflows;
use crate::servicenow::writer::{Toml, number, table};
use crate::text;
use crate::text::{Text, excerpt};

/// "Default SLA workflow" and "Default SLA flow", which every instance has.
const STANDARD_WORKFLOW: &str = "4b6570360a0a0b3000bbacab877713f2";
const STANDARD_FLOW: &str = "828f267973333300e289235f04f6a7a3";
const STANDARD_PERCENTAGES: [f64; 3] = [50.0, 75.0, 100.0];

pub struct Alerts<'a> {
    export: &'a Export,
    workflows: &'a Workflows<'a>,
    action: Option<&'a str>,
    /// The workflows and flows that definitions name, by id.
    sources: BTreeMap<&'a str, Source<'a>>,
}

/// A workflow or a flow, and the alerts that it gives.
#[derive(Default)]
struct Source<'a> {
    name: &'a str,
    percentages: BTreeSet<Percent>,
    /// The alerts say all that it does.
    only_notifies: bool,
    notes: Notes,
}

impl<'a> Alerts<'a> {
    pub fn new(export: &'a Export, workflows: &'a Workflows<'a>, action: Option<&'a str>) -> Self {
        Self { export, workflows, action, sources: BTreeMap::new() }
    }

    pub fn convert(&mut self, definition: &'a Record, draft: &mut Draft) {
        // ServiceNow starts the flow if a definition has both.
        let field = if definition.optional("flow").is_some() { "flow" } else { "workflow" };
        let Some(id) = definition.optional(field) else { return };
        if !self.sources.contains_key(id) {
            let source = self.read(field, id, definition.label(field));
            self.sources.insert(id, source);
        }
        let source = &self.sources[id];
        let name = excerpt(source.name);
        if source.percentages.is_empty() {
            return draft.note(
                FindingKind::LeftOut,
                text!(
                    "It gets no alerts from \"{name}\".",
                    "Es erhält keine Warnungen aus „{name}“."
                ),
            );
        }
        let action = self.action.unwrap_or("NAME");
        let alert = |percent: &Percent| {
            table([("percent", number(&percent.to_string())), ("action", action.into())])
        };
        let alerts: Array = source.percentages.iter().map(alert).collect();
        let listed: Vec<_> = source.percentages.iter().map(Percent::to_string).collect();
        let listed = listed.join(", ");
        if self.action.is_some() {
            draft.set("alerts", alerts);
            return draft.note(FindingKind::Notification, text!(
                "Its alerts at {listed} percent come from \"{name}\", and go to the action \"{action}\". Recipients and texts are not carried over: the action gets the clock and the record.",
                "Seine Warnungen bei {listed} Prozent stammen aus „{name}“ und gehen an die Aktion „{action}“. Empfänger und Texte werden nicht übernommen: Die Aktion erhält die Uhr und den Datensatz."
            ));
        }
        let mut unsent = Toml::default();
        unsent.entry("alerts", alerts);
        draft.keys.comment_out(unsent.as_str());
        draft.note(FindingKind::Notification, text!(
            "Its alerts at {listed} percent, from \"{name}\", are commented out, and nobody is told. To send them, convert again with --action NAME.",
            "Seine Warnungen bei {listed} Prozent aus „{name}“ sind auskommentiert; niemand wird benachrichtigt. Zum Senden wandeln Sie mit --action NAME erneut um."
        ));
    }

    fn read(&self, field: &str, id: &str, label: &'a str) -> Source<'a> {
        let mut source = Source { name: label, ..Source::default() };
        if let Some(version) = self.workflows.version_of(id) {
            source.name = version.get("name");
            match self.course_of(version) {
                Ok(course) => source.take(course),
                Err(reason) => {
                    let lost = text!("It gives no alerts.", "Er ergibt keine Warnungen.");
                    source.notes.add(FindingKind::LeftOut, lost.then(&reason));
                }
            }
        } else if [STANDARD_WORKFLOW, STANDARD_FLOW].contains(&id) {
            source.percentages = STANDARD_PERCENTAGES.map(Percent::new).into();
            source.notes.add(FindingKind::Assumed, text!(
                "It is taken to notify at 50, 75 and 100 percent, as ServiceNow's documentation says of its defaults. The instance's may differ.",
                "Angenommen werden Benachrichtigungen bei 50, 75 und 100 Prozent, wie ServiceNow sie als Standard dokumentiert. Die Instanz kann abweichen."
            ));
        } else if field == "flow" {
            source.notes.add(FindingKind::LeftOut, text!(
                "Flows are not converted. Write its percentages under alerts in the SLAs that use it.",
                "Flows werden nicht umgewandelt. Tragen Sie seine Prozentsätze unter alerts in die SLAs ein, die ihn verwenden."
            ));
        } else {
            source.notes.add(FindingKind::Missing, text!(
                "The export lacks this SLA workflow, so the SLAs that use it have no alerts.",
                "Dieser SLA-Workflow fehlt im Export, daher haben die SLAs, die ihn verwenden, keine Warnungen."
            ));
        }
        source
    }

    fn course_of(&self, version: &'a Record) -> Result<Course<'a>, Text> {
        let start = self.workflows.first_activity(version).ok_or_else(|| {
            text!("The export lacks its first activity.", "Im Export fehlt seine erste Aktivität.")
        })?;
        let mut course = percentages::follow(self.export, &self.workflows.graph, start)?;
        if !crate::script::is_blank(version.get("on_cancel")) {
            course.other_work.insert("on_cancel");
        }
        Ok(course)
    }

    /// Reports on each workflow and flow once, however many SLAs use it.
    pub fn write_notes(&self, toml: &mut Toml, report: &mut Report) {
        for source in self.sources.values() {
            report.add_notes(source.name, &source.notes);
            for (_, message) in &source.notes.0 {
                toml.comment(&format!("{}: {}", source.name, message.en));
            }
        }
    }

    /// The ids of the workflows whose place the alerts take.
    pub fn replaced_workflows(&self) -> BTreeSet<&'a str> {
        let replaced = self.sources.iter().filter(|(_, source)| source.only_notifies);
        replaced.map(|(id, _)| *id).collect()
    }
}

impl Source<'_> {
    fn take(&mut self, course: Course) {
        self.only_notifies = course.other_work.is_empty() && !course.alerts.is_empty();
        self.percentages = course.alerts;
        if !course.other_work.is_empty() {
            let names = quoted_names(&course.other_work);
            self.notes.add(FindingKind::LeftOut, text!(
                "It does more than notify, and alerts do not do that: {names}. So it is also written as a workflow, which no clock starts and whose SLA timers are manual steps.",
                "Er tut mehr als benachrichtigen, und das leisten Warnungen nicht: {names}. Daher steht er auch als Workflow da, den keine Uhr startet und dessen SLA-Timer manuelle Schritte sind."
            ));
        }
        if !course.choices.is_empty() {
            let names = quoted_names(&course.choices);
            self.notes.add(FindingKind::Differs, text!(
                "Its alerts are sent for every ticket. In ServiceNow some depend on {names}.",
                "Seine Warnungen werden für jedes Ticket gesendet. In ServiceNow hängen manche ab von {names}."
            ));
        }
        if !course.waits.is_empty() {
            let names = quoted_names(&course.waits);
            self.notes.add(FindingKind::LeftOut, text!(
                "What follows {names} happens at no known percentage, and gives no alert.",
                "Was auf {names} folgt, geschieht bei keinem bekannten Prozentsatz und ergibt keine Warnung."
            ));
        }
        if let Some(end) = course.cut_off {
            self.notes.add(FindingKind::LeftOut, text!(
                "It comes to its End at {end} percent, so its later notifications are never sent, and give no alerts.",
                "Er erreicht sein Ende bei {end} Prozent. Spätere Benachrichtigungen werden daher nie gesendet und ergeben keine Warnungen."
            ));
        }
    }
}

fn quoted_names(names: &BTreeSet<&str>) -> String {
    let quoted: Vec<_> = names.iter().map(|name| format!("\"{}\"", excerpt(name))).collect();
    quoted.join(", ")
}
