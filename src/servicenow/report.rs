//! What a conversion did, and what it leaves to a person.

use std::fmt::Write;

use serde::Serialize;
use strum::IntoEnumIterator;

use crate::text::{Language, Text, printable};
use crate::tr;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// How many files were exports.
    pub files: usize,
    /// How many records were of tables that have nothing to do with timers.
    pub other_records: usize,
    pub workflows: Vec<String>,
    pub slas: Vec<String>,
    pub schedules: Vec<String>,
    pub relative_durations: Vec<String>,
    pub properties: Vec<String>,
    /// The script includes that were put before the scripts that use them.
    pub script_includes: Vec<String>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    /// A schedule, an SLA, a workflow, or `workflow / step`.
    pub place: String,
    #[serde(serialize_with = "Text::english")]
    pub message: Text,
}

/// The report lists its findings in the order of these kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    /// The export lacks it, or it cannot be read. What depends on it does not run.
    Missing,
    /// An activity needs the instance, and became a manual step.
    Manual,
    /// A notification or an event, which is logged and may go to an action.
    Notification,
    /// A timer or an SLA that can behave otherwise than in ServiceNow.
    Differs,
    /// The export left something open, and the finding says what was chosen.
    Assumed,
    /// Something was not carried over.
    LeftOut,
}

impl FindingKind {
    fn heading(self, language: Language) -> &'static str {
        match self {
            Self::Missing => language.pick(
                "Missing or unreadable; mend these first",
                "Fehlend oder unlesbar; zuerst beheben",
            ),
            Self::Manual => language.pick("Now manual steps", "Jetzt manuelle Schritte"),
            Self::Notification => {
                language.pick("Notifications and events", "Benachrichtigungen und Ereignisse")
            }
            Self::Differs => language.pick("Where the rules differ", "Wo die Regeln abweichen"),
            Self::Assumed => language.pick("Assumed; please check", "Angenommen; bitte prüfen"),
            Self::LeftOut => language.pick("Left out", "Ausgelassen"),
        }
    }
}

/// The findings about one thing, which also go above it in the config.
#[derive(Debug, Default)]
pub struct Notes(pub Vec<(FindingKind, Text)>);

impl Notes {
    pub fn add(&mut self, kind: FindingKind, message: Text) {
        if !self.0.iter().any(|(_, known)| *known == message) {
            self.0.push((kind, message));
        }
    }
}

impl Report {
    pub(super) fn add(&mut self, kind: FindingKind, place: &str, message: Text) {
        self.findings.push(Finding { kind, place: place.to_owned(), message });
    }

    pub(super) fn add_notes(&mut self, place: &str, notes: &Notes) {
        for (kind, message) in &notes.0 {
            self.add(*kind, place, message.clone());
        }
    }

    pub fn text(&self, language: Language) -> String {
        let Self { files, other_records, .. } = self;
        let mut text = tr!(
            language,
            "Files read: {files}. Records of other tables, passed over: {other_records}.\n",
            "Gelesene Dateien: {files}. Übergangene Datensätze anderer Tabellen: {other_records}.\n"
        );
        let mut section = |heading: &str, lines: &[String]| {
            if lines.is_empty() {
                return;
            }
            // Writing to a string cannot fail.
            let _ = writeln!(text, "\n{heading} ({})", lines.len());
            for line in lines {
                let _ = writeln!(text, "  {}", printable(line));
            }
        };
        section("Workflows", &self.workflows);
        section("SLAs", &self.slas);
        section(language.pick("Schedules", "Zeitpläne"), &self.schedules);
        section(language.pick("Relative durations", "Relative Dauern"), &self.relative_durations);
        section(language.pick("Properties", "Eigenschaften"), &self.properties);
        section(language.pick("Script includes", "Script Includes"), &self.script_includes);
        for kind in FindingKind::iter() {
            let findings = self.findings.iter().filter(|finding| finding.kind == kind);
            let lines = findings
                .map(|finding| format!("{}: {}", finding.place, finding.message.get(language)));
            section(kind.heading(language), &lines.collect::<Vec<_>>());
        }
        text
    }
}
