//! Converts the published version of each workflow.

use std::collections::{BTreeMap, BTreeSet};

use super::activity;
use super::export::Export;
use super::graph::{self, Graph};
use super::port::ScriptPorter;
use super::record::Record;
use super::report::{FindingKind, Notes, Report};
use super::schedule::Schedules;
use super::step::Step;
use super::timer::{Relatives, TimerConverter};
use super::writer::{Names, Toml, quoted};
use crate::calendar::Zone;
use crate::text::excerpt;
use crate::{script, text};

const DESCRIPTION_CHARACTERS: usize = 1000;

pub struct Workflows<'a> {
    export: &'a Export,
    pub graph: Graph<'a>,
}

/// What all workflows draw on and add to.
pub struct SharedState<'a, 'export> {
    pub schedules: &'a mut Schedules<'export>,
    pub relatives: &'a Relatives<'a>,
    pub porter: &'a mut ScriptPorter<'export>,
    /// The properties that scripts read.
    pub properties: &'a mut BTreeSet<String>,
    pub report: &'a mut Report,
}

impl<'a> Workflows<'a> {
    pub fn new(export: &'a Export) -> Self {
        Self { export, graph: Graph::new(export) }
    }

    /// Gives each workflow's name and its part of the config. `replaced` has the ids of those
    /// that became alerts.
    pub fn convert(
        &self,
        replaced: &BTreeSet<&str>,
        shared: &mut SharedState,
    ) -> Vec<(String, Toml)> {
        self.note_orphans(shared.report);
        let mut names = Names::default();
        let mut workflows = Vec::new();
        for (version, other_versions) in self.chosen_versions() {
            if replaced.contains(version.get("workflow")) {
                let notes = version_notes(version, other_versions);
                shared.report.add_notes(version.get("name"), &notes);
                continue;
            }
            let name = names.claim(version.get("name"));
            if let Some(toml) = self.workflow(&name, version, other_versions, shared) {
                workflows.push((name, toml));
            }
        }
        workflows
    }

    /// The version that counts of the workflow `id`.
    pub fn version_of(&self, id: &str) -> Option<&'a Record> {
        let mut versions = self.chosen_versions().into_iter().map(|(version, _)| version);
        versions.find(|version| version.get("workflow") == id)
    }

    pub fn first_activity(&self, version: &Record) -> Option<&'a Record> {
        let activities = self.graph.activities.of(version.id());
        let named = activities.iter().find(|activity| activity.id() == version.get("start"));
        let begin =
            activities.iter().find(|record| record.get("activity_definition") == activity::BEGIN);
        named.or(begin).copied()
    }

    /// Picks the published version of each workflow, or else its latest, and counts the others.
    fn chosen_versions(&self) -> Vec<(&'a Record, usize)> {
        let mut by_workflow = BTreeMap::<_, Vec<_>>::new();
        for version in self.export.all("wf_workflow_version") {
            let workflow = version.optional("workflow").unwrap_or(version.get("name"));
            by_workflow.entry(workflow).or_default().push(version);
        }
        let mut chosen = Vec::new();
        for mut versions in by_workflow.into_values() {
            versions.sort_by_key(|version| (version.is_true("published"), version.updated()));
            if let Some(best) = versions.pop() {
                chosen.push((best, versions.len()));
            }
        }
        chosen.sort_by_key(|(version, _)| version.get("name"));
        chosen
    }

    /// Reports the activities whose workflow is not in the export.
    fn note_orphans(&self, report: &mut Report) {
        const TABLE: &str = "wf_workflow_version";
        for (id, activities) in self.graph.activities.groups() {
            if self.export.find(TABLE, id).is_none() && !self.export.is_deleted(TABLE, id) {
                let reason = text!(
                    "The export has its activities, but not its wf_workflow_version record.",
                    "Der Export enthält seine Aktivitäten, aber nicht seinen wf_workflow_version-Datensatz."
                );
                let name = activities.first().map_or(id, |first| first.label("workflow_version"));
                report.add(FindingKind::Missing, name, reason);
            }
        }
    }

    fn workflow(
        &self,
        name: &str,
        version: &'a Record,
        other_versions: usize,
        shared: &mut SharedState,
    ) -> Option<Toml> {
        let Some(start) = self.first_activity(version) else {
            let reason = text!(
                "The export lacks its first activity, so the workflow is left out.",
                "Im Export fehlt seine erste Aktivität, daher wird der Workflow ausgelassen."
            );
            shared.report.add(FindingKind::Missing, name, reason);
            return None;
        };
        let mut notes = version_notes(version, other_versions);
        let zone = match version.optional("timezone").map(Zone::of_java) {
            Some(Ok(zone)) => Some(zone),
            Some(Err(unknown)) => {
                notes.add(FindingKind::Missing, unknown.message);
                None
            }
            None => None,
        };
        let mut timers = TimerConverter {
            workflow: version,
            schedules: shared.schedules,
            relatives: shared.relatives,
        };
        let steps = self.graph.steps(start, &mut timers, shared.porter);
        note_inputs(&steps, &mut notes);
        shared.report.add_notes(name, &notes);

        let mut toml = Toml::default();
        toml.header(&format!("[workflows.{}]", quoted(name)), &notes);
        if let Some(description) = version.optional("description") {
            let shortened: String = description.chars().take(DESCRIPTION_CHARACTERS).collect();
            toml.entry("description", shortened);
        }
        if let Some(id) = version.optional("schedule") {
            toml.entry("schedule", shared.schedules.name(id, version.label("schedule")));
        }
        if let Some(zone) = zone {
            toml.entry("zone", zone.name());
        }
        write_steps(name, &steps, &mut toml, shared);
        Some(toml)
    }
}

fn note_inputs(steps: &[Step], notes: &mut Notes) {
    let scripts = steps.iter().filter_map(|step| step.body.script());
    let inputs: BTreeSet<_> = scripts.flat_map(script::inputs_read).collect();
    if !inputs.is_empty() {
        let inputs = Vec::from_iter(inputs).join(", ");
        let assumed = text!(
            "Its scripts expect these inputs from \"workflow start --input\": {inputs}.",
            "Seine Skripte erwarten diese Eingaben von „workflow start --input“: {inputs}."
        );
        notes.add(FindingKind::Assumed, assumed);
    }
}

/// A step that no run can reach is written as comments, since `config check` refuses it.
fn write_steps(workflow: &str, steps: &[Step], toml: &mut Toml, shared: &mut SharedState) {
    let header = format!("[[workflows.{}.steps]]", quoted(workflow));
    for (step, is_reachable) in steps.iter().zip(graph::reachable(steps)) {
        let place = format!("{workflow} / {}", step.name);
        if is_reachable {
            shared.properties.extend(script::properties_read(step.body.script().unwrap_or("")));
            shared.report.add_notes(&place, &step.notes);
            toml.header(&header, &step.notes);
            step.write(toml);
            continue;
        }
        let message = text!(
            "No run can reach this step, so it is commented out.",
            "Kein Lauf erreicht diesen Schritt, daher ist er auskommentiert."
        );
        let mut unused = Toml::default();
        unused.line(&header);
        step.write(&mut unused);
        toml.blank_line();
        toml.comment(&message.en);
        toml.comment_out(unused.as_str());
        shared.report.add(FindingKind::LeftOut, &place, message);
    }
}

/// Notes what a workflow had in ServiceNow and does not have here.
fn version_notes(version: &Record, other_versions: usize) -> Notes {
    let mut notes = Notes::default();
    if !version.is_true("published") {
        let assumed = text!(
            "The export has no published version, so this is the latest draft.",
            "Der Export enthält keine veröffentlichte Version, daher ist dies der neueste Entwurf."
        );
        notes.add(FindingKind::Assumed, assumed);
    }
    if other_versions > 0 {
        notes.add(
            FindingKind::LeftOut,
            text!(
                "Other versions in the export: {other_versions}.",
                "Weitere Versionen im Export: {other_versions}."
            ),
        );
    }
    if !version.get("condition").is_empty() {
        notes.add(FindingKind::LeftOut, text!(
            "It started by itself for certain records of {}. Here, start it with \"workflow start\".",
            "Er startete von selbst für bestimmte Datensätze in {}. Starten Sie ihn hier mit „workflow start“.",
            excerpt(version.get("table"))
        ));
    }
    if !script::is_blank(version.get("on_cancel")) {
        notes.add(
            FindingKind::LeftOut,
            text!(
                "Its on-cancel script is not carried over.",
                "Sein Skript für den Abbruch wird nicht übernommen."
            ),
        );
    }
    notes
}
