//! Converts the published version of each workflow.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::activity::{self, Needs, Variables};
use super::exits::{self, Exit, Test};
use super::export::{Export, Index, Record};
use super::report::{FindingKind, Notes, Report};
use super::schedule::Schedules;
use super::step::{Outcomes, Step, Work};
use super::timer::Timers;
use super::writer::{Names, Toml, quoted};
use super::zone;
use crate::text::excerpt;
use crate::{script, text};

pub struct Workflows<'a> {
    export: &'a Export,
    activities: Index<'a>,
    variables: Index<'a>,
    conditions: Index<'a>,
    transitions: Index<'a>,
}

/// What all workflows draw on and add to.
pub struct Shared<'a, 'export> {
    pub schedules: &'a mut Schedules<'export>,
    pub relatives: &'a HashMap<&'a str, String>,
    pub needs: &'a mut Needs,
    pub report: &'a mut Report,
}

impl<'a> Workflows<'a> {
    pub fn new(export: &'a Export) -> Self {
        Self {
            export,
            activities: export.index("wf_activity", "workflow_version"),
            variables: export.index("sys_variable_value", "document_key"),
            conditions: export.index("wf_condition", "activity"),
            transitions: export.index("wf_transition", "from"),
        }
    }

    /// Each workflow's name and its part of the config.
    pub fn convert(&self, shared: &mut Shared) -> Vec<(String, Toml)> {
        let mut by_workflow = BTreeMap::<_, Vec<_>>::new();
        for version in self.export.all("wf_workflow_version") {
            let workflow = Some(version.get("workflow")).filter(|id| !id.is_empty());
            by_workflow.entry(workflow.unwrap_or(version.get("name"))).or_default().push(version);
        }
        let mut chosen: Vec<_> = (by_workflow.values())
            .filter_map(|all| {
                Some((*all.iter().max_by_key(|it| (it.is("published"), it.updated()))?, all.len()))
            })
            .collect();
        chosen.sort_by_key(|(version, _)| version.get("name"));
        self.note_orphans(shared.report);
        let mut names = Names::default();
        let convert = |(version, count): (&Record, usize)| {
            let name = names.claim(version.get("name"));
            Some((name.clone(), self.workflow(&name, version, count - 1, shared)?))
        };
        chosen.into_iter().filter_map(convert).collect()
    }

    fn note_orphans(&self, report: &mut Report) {
        const TABLE: &str = "wf_workflow_version";
        for (id, activities) in self.activities.groups() {
            if self.export.find(TABLE, id).is_none() && !self.export.is_deleted(TABLE, id) {
                let lack = text!(
                    "The export has its activities, but not its wf_workflow_version record.",
                    "Der Export enthält seine Aktivitäten, aber nicht seinen wf_workflow_version-Datensatz."
                );
                let name = activities.first().map_or(id, |it| it.label("workflow_version"));
                report.add(FindingKind::Missing, name, lack);
            }
        }
    }

    fn workflow(
        &self,
        name: &str,
        version: &Record,
        others: usize,
        shared: &mut Shared,
    ) -> Option<Toml> {
        let activities = self.activities.of(version.id());
        let start = activities.iter().find(|it| it.id() == version.get("start"));
        let Some(start) = start.or_else(|| {
            activities.iter().find(|it| it.get("activity_definition") == activity::BEGIN)
        }) else {
            let lack = text!(
                "The export lacks its first activity, so the workflow is left out.",
                "Im Export fehlt seine erste Aktivität, daher wird der Workflow ausgelassen."
            );
            shared.report.add(FindingKind::Missing, name, lack);
            return None;
        };
        let mut notes = remarks(version, others);
        let zone = Some(version.get("timezone")).filter(|name| !name.is_empty()).map(zone::of_java);
        let zone = zone
            .and_then(|zone| zone.map_err(|unknown| notes.add(FindingKind::Missing, unknown)).ok());
        shared.report.note(name, &notes);

        let mut toml = Toml::default();
        toml.header(&format!("[workflows.{}]", quoted(name)), &notes);
        if !version.get("description").is_empty() {
            toml.entry(
                "description",
                version.get("description").chars().take(1000).collect::<String>(),
            );
        }
        if !version.get("schedule").is_empty() {
            toml.entry(
                "schedule",
                shared.schedules.name(version.get("schedule"), version.label("schedule")),
            );
        }
        if let Some(zone) = zone {
            toml.entry("zone", zone.name());
        }
        let steps = self.steps(version, start, shared);
        for step in &steps {
            shared.report.note(&format!("{name} / {}", step.name), &step.notes);
            toml.header(&format!("[[workflows.{}.steps]]", quoted(name)), &step.notes);
            step.write(&mut toml);
        }
        Some(toml)
    }

    /// The activities' ids and names, each after those that lead to it, and how many of them a
    /// run can reach. Those come first.
    fn order(&self, version: &Record, start: &'a Record) -> (Vec<(&'a str, &'a str)>, usize) {
        let mut order = Vec::new();
        let mut seen = HashSet::new();
        let mut reached = None;
        for root in std::iter::once(&start).chain(self.activities.of(version.id())) {
            let mut finished = Vec::new();
            let mut open = vec![(root.id(), root.get("name"), false)];
            while let Some((id, label, is_finished)) = open.pop() {
                if is_finished {
                    finished.push((id, self.activity(id).map_or(label, activity::name)));
                } else if seen.insert(id) {
                    open.push((id, label, true));
                    open.extend(
                        self.transitions
                            .of(id)
                            .iter()
                            .map(|it| (it.get("to"), it.label("to"), false)),
                    );
                }
            }
            order.extend(finished.into_iter().rev());
            reached.get_or_insert(order.len());
        }
        (order, reached.unwrap_or_default())
    }

    fn activity(&self, id: &str) -> Option<&'a Record> {
        self.export.find("wf_activity", id)
    }

    fn steps(&self, version: &Record, start: &'a Record, shared: &mut Shared) -> Vec<Step> {
        let (order, reached) = self.order(version, start);
        let mut names = Names::default();
        let name_of: HashMap<_, _> =
            order.iter().map(|(id, label)| (*id, names.claim(label))).collect();
        let mut steps = Vec::new();
        for (place, (id, _)) in order.iter().enumerate() {
            let Some(name) = name_of.get(id).cloned() else { continue };
            let mut notes = Notes::default();
            let work = match self.activity(id) {
                Some(activity) => {
                    let mut timers = Timers {
                        workflow: version,
                        schedules: shared.schedules,
                        relatives: shared.relatives,
                    };
                    activity::convert(
                        activity,
                        &name,
                        &Variables::new(self.variables.of(id)),
                        &mut timers,
                        &mut notes,
                    )
                }
                None => {
                    notes.add(FindingKind::Missing, text!(
                        "The export lacks this activity, so a manual step stands in for it.",
                        "Diese Aktivität fehlt im Export, daher vertritt sie ein manueller Schritt."
                    ));
                    Work::manual(&name)
                }
            };
            let exits = self.exits(id, &name_of, &mut notes);
            let has_outcomes = !matches!(&work.outcomes, Outcomes::Fixed(all) if all.is_empty());
            if place >= reached {
                notes.add(
                    FindingKind::LeftOut,
                    text!(
                        "No transition leads here, so no run takes this step.",
                        "Kein Übergang führt hierher, daher erreicht kein Lauf diesen Schritt."
                    ),
                );
            } else if has_outcomes && self.transitions.of(id).is_empty() {
                notes.add(
                    FindingKind::Assumed,
                    text!(
                        "No transition leaves it, so its branch ends here.",
                        "Kein Übergang führt von hier weiter, daher endet der Zweig."
                    ),
                );
            }
            let mut step = Step { notes, ..Step::new(name, work) };
            let checks = exits::route(&mut step, &exits, &mut names);
            steps.push(step);
            steps.extend(checks);
        }
        for Step { work, notes, .. } in &mut steps {
            work.scripts().for_each(|code| shared.needs.of(code, notes));
        }
        // A run starts at the first step, so a Begin that only leads to the second says nothing.
        if let [begin, second, ..] = steps.as_slice()
            && begin.only_leads_to(second)
            && !steps.iter().any(|step| step.leads_to(begin))
        {
            steps.remove(0);
        }
        steps
    }

    fn exits(&self, id: &str, name_of: &HashMap<&str, String>, notes: &mut Notes) -> Vec<Exit<'a>> {
        let mut by_condition = BTreeMap::<_, Vec<_>>::new();
        for transition in self.transitions.of(id) {
            by_condition.entry(transition.get("condition")).or_default().push(*transition);
        }
        let to = |transitions: &[&Record]| {
            transitions.iter().filter_map(|it| name_of.get(it.get("to")).cloned()).collect()
        };
        let mut conditions = self.conditions.of(id).to_vec();
        conditions.sort_by_key(|condition| condition.get("order").parse().unwrap_or(0));
        let mut exits = Vec::new();
        for condition in conditions {
            let test = if condition.is("else_flag") {
                Test::Else
            } else {
                Test::of(condition.get("condition"))
            };
            let transitions = by_condition.remove(condition.id()).unwrap_or_default();
            exits.push(Exit { name: condition.get("name"), test, to: to(&transitions) });
        }
        for transitions in by_condition.values() {
            let name = transitions.first().map_or("", |it| it.label("condition"));
            if name != "Always" {
                notes.add(FindingKind::Missing, text!(
                    "The export lacks the condition of its exit \"{}\". The run stops there until that is mended.",
                    "Im Export fehlt die Bedingung seines Ausgangs „{}“. Der Lauf hält dort an, bis das behoben ist.",
                    excerpt(name)
                ));
            }
            let test = if name == "Always" {
                Test::Always
            } else {
                Test::Script("conditionMissingFromTheExport")
            };
            exits.push(Exit { name, test, to: to(transitions) });
        }
        exits
    }
}

/// What a workflow had in ServiceNow and has not here.
fn remarks(version: &Record, other_versions: usize) -> Notes {
    let mut notes = Notes::default();
    if !version.is("published") {
        notes.add(FindingKind::Assumed, text!("The export has no published version, so this is the latest draft.", "Der Export enthält keine veröffentlichte Version, daher ist dies der neueste Entwurf."));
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
