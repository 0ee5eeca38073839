//! Puts the config file together from its parts, and checks that it loads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::export::Export;
use super::files;
use super::port::{ScriptPorter, ScriptSite};
use super::report::{FindingKind, Notes, Report};
use super::schedule::Schedules;
use super::sla::Slas;
use super::timer::Relatives;
use super::workflow::{SharedState, Workflows};
use super::writer::{Names, Toml, quoted};
use crate::clock::Clock;
use crate::config::Config;
use crate::script::Scripts;
use crate::text::{excerpt, printable};
use crate::{Error, Result, script, text};

/// The error for an export with nothing to convert quotes this many findings.
const QUOTED_FINDINGS: usize = 3;

#[derive(Debug, Default)]
pub struct Options {
    /// The action that notifications, events and alerts go to. Without one nobody is told.
    pub action: Option<String>,
}

#[derive(Debug)]
pub struct Conversion {
    /// TOML that loads through `include`, and by itself unless it names an action.
    pub config: String,
    pub report: Report,
}

/// Each path is an export file, or a folder whose XML files are read.
pub fn convert(paths: &[PathBuf], options: &Options) -> Result<Conversion> {
    let export = files::read(paths)?;
    let mut report =
        Report { files: export.files, other_records: export.other_records, ..Report::default() };
    let scripts = Scripts::new(None);
    let mut porter = ScriptPorter::new(&export, &scripts, options.action.as_deref())?;
    let mut properties = BTreeSet::new();
    let mut schedules = Schedules::new(&export, Clock::system().now().to_utc().date_naive());
    let mut relative_tables = Toml::default();
    let relatives =
        write_relatives(&export, &mut porter, &mut properties, &mut relative_tables, &mut report);
    let mut shared = SharedState {
        schedules: &mut schedules,
        relatives: &relatives,
        porter: &mut porter,
        properties: &mut properties,
        report: &mut report,
    };
    let exported = Workflows::new(&export);
    let slas = Slas::convert(&export, &exported, options.action.as_deref(), &mut shared);
    let workflows = exported.convert(&slas.replaced_workflows(), &mut shared);
    report.script_includes = porter.includes_used.into_iter().collect();

    let mut toml = Toml::default();
    toml.comment("Converted from a ServiceNow export. The comments say what to check or mend.");
    toml.comment(match options.action {
        Some(_) => "Name it under `include` in the config.toml that defines its action.",
        None => "Use it with --config, or name it under `include` in your config.toml.",
    });
    write_properties(&export, &properties, &mut toml, &mut report);
    schedules.write(&mut toml, &mut report);
    toml.append(&relative_tables);
    if export.has_flows {
        let message = text!(
            "Its flows are not converted, only classic workflows.",
            "Seine Flows werden nicht umgewandelt, nur klassische Workflows."
        );
        report.add(FindingKind::LeftOut, "Flow Designer", message);
    }
    let has_calendar = !report.schedules.is_empty() || !report.relative_durations.is_empty();
    if workflows.is_empty() && slas.is_empty() && !has_calendar {
        return Err(nothing_to_convert(&report));
    }
    let placeholders = placeholders(&report, options.action.as_deref())?;
    check_loads(toml.as_str()).map_err(|error| {
        error.within(text!(
            "The converted schedules do not load:",
            "Die umgewandelten Zeitpläne lassen sich nicht laden:"
        ))
    })?;
    let check_part = |part: &Toml| check_beside(part, &placeholders);
    slas.write(check_part, &mut toml, &mut report);
    write_workflows(workflows, &placeholders, &mut toml, &mut report);
    Ok(Conversion { config: toml.into_string(), report })
}

fn nothing_to_convert(report: &Report) -> Error {
    let mut message = text!(
        "The export holds no classic workflow, SLA definition, schedule or relative duration to convert.",
        "Der Export enthält keinen klassischen Workflow, keine SLA-Definition, keinen Zeitplan und keine relative Dauer."
    );
    for finding in report.findings.iter().take(QUOTED_FINDINGS) {
        let place = text!("{}:", "{}:", printable(&finding.place));
        message = message.then(&place).then(&finding.message);
    }
    Error::invalid(message)
}

fn check_loads(config: &str) -> Result<()> {
    Config::parse(config, Path::new("."))?;
    Ok(())
}

fn check_beside(part: &Toml, placeholders: &Toml) -> Result<()> {
    check_loads(&format!("{}{}", part.as_str(), placeholders.as_str()))
}

/// Writes an empty definition for each name that a workflow or an SLA may refer to. Each is checked
/// beside these, which load much faster than the real ones.
fn placeholders(report: &Report, action: Option<&str>) -> Result<Toml> {
    let mut toml = Toml::default();
    for name in &report.schedules {
        toml.line(&format!("[schedules.{}]", quoted(name)));
    }
    for name in &report.relative_durations {
        toml.line(&format!("[relative.{}]\ndays = 1", quoted(name)));
    }
    if let Some(name) = action {
        let definition = format!("[actions.{}]\ncommand = [\"true\"]", quoted(name));
        check_loads(&definition).map_err(|_| {
            Error::invalid(text!(
                "\"{}\" cannot be the name of an action.",
                "„{}“ kann nicht der Name einer Aktion sein.",
                excerpt(name)
            ))
        })?;
        toml.line(&definition);
    }
    Ok(toml)
}

/// A workflow that does not load is written as comments, so that it cannot hold up the others.
fn write_workflows(
    workflows: Vec<(String, Toml)>,
    placeholders: &Toml,
    toml: &mut Toml,
    report: &mut Report,
) {
    for (name, workflow) in workflows {
        match check_beside(&workflow, placeholders) {
            Ok(()) => {
                toml.append(&workflow);
                report.workflows.push(name);
            }
            Err(error) => {
                let message = text!(
                    "It is commented out, because it does not load:",
                    "Er ist auskommentiert, weil er sich nicht laden lässt:"
                )
                .then(&error.message);
                toml.blank_line();
                toml.comment(&message.en);
                toml.comment_out(workflow.as_str());
                report.add(FindingKind::Missing, &name, message);
            }
        }
    }
}

fn write_relatives<'a>(
    export: &'a Export,
    porter: &mut ScriptPorter,
    properties: &mut BTreeSet<String>,
    toml: &mut Toml,
    report: &mut Report,
) -> Relatives<'a> {
    let mut names = Names::default();
    let mut by_id = Relatives::new();
    for record in export.all("cmn_relative_duration") {
        let name = names.claim(record.get("name"));
        let code = record.verbatim("script");
        let result = if script::is_blank(code) {
            Err(text!("It has no script.", "Sie hat kein Skript."))
        } else {
            porter.port(code, ScriptSite { activity: &name, may_queue_events: false })
        };
        match result {
            Ok(script) => {
                properties.extend(script::properties_read(&script.code));
                toml.header(&format!("[relative.{}]", quoted(&name)), &Notes::default());
                toml.entry("script", script.code);
                report.relative_durations.push(name.clone());
                by_id.insert(record.id(), Ok(name));
            }
            Err(reason) => {
                let message = text!(
                    "The relative duration \"{name}\" is left out.",
                    "Die relative Dauer „{name}“ wird ausgelassen."
                )
                .then(&reason);
                toml.blank_line();
                toml.comment(&message.en);
                toml.comment_out(code);
                report.add(FindingKind::LeftOut, &name, message.clone());
                by_id.insert(record.id(), Err(message));
            }
        }
    }
    by_id
}

/// Carries over the properties `names`, which scripts read. A password is never among them.
fn write_properties(
    export: &Export,
    names: &BTreeSet<String>,
    toml: &mut Toml,
    report: &mut Report,
) {
    let properties = export.index("sys_properties", "name");
    for name in names {
        let Some(record) = properties
            .of(name)
            .iter()
            .find(|property| !property.get("type").starts_with("password"))
        else {
            let message = text!(
                "A script reads this property, but the export lacks it or it is a password. Set it under [properties].",
                "Ein Skript liest diese Eigenschaft, doch sie fehlt im Export oder ist ein Passwort. Setzen Sie sie unter [properties]."
            );
            report.add(FindingKind::Missing, name, message);
            continue;
        };
        if report.properties.is_empty() {
            toml.header("[properties]", &Notes::default());
        }
        toml.entry(&quoted(name), record.get("value"));
        report.properties.push(name.clone());
    }
}
