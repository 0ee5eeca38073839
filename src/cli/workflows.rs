//! `workflow`.

use std::io;

use serde_json::json;

use super::arguments::id;
use super::failure::Outcome;
use super::operate::{self, Reason, Targets};
use super::options::naming_the_option;
use super::output::{Output, Style, or_dash};
use super::{Context, paging, sections};
use crate::clock::Timestamp;
use crate::model::*;
use crate::service::{RunInspection, Started};
use crate::text::Language;
use crate::views::RunDetails;
use crate::{text, tr, words};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Start a run of a configured workflow
    Start(StartArgs),
    /// List runs, newest first
    List {
        /// Such as: workflow:incident state:running is:stuck
        filter: Vec<String>,
        /// List at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show a run's steps, timers, record and history
    Show {
        #[arg(value_parser = id)]
        id: RunId,
    },
    /// Cancel runs and their timers
    Cancel(Targets),
    /// Pause runs and their timers
    Pause(Targets),
    /// Resume paused runs
    Resume(Targets),
    /// Try the failed steps and timers of runs again
    Retry(Targets),
    /// End a manual step with one of its outcomes
    Choose {
        #[arg(value_parser = id)]
        id: RunId,
        outcome: String,
        /// Needed only while the run waits at several manual steps
        #[arg(long, value_name = "NAME")]
        step: Option<String>,
        #[command(flatten)]
        why: Reason,
    },
    /// List the configured workflows, or one's steps
    Definitions { name: Option<String> },
}

#[derive(Debug, clap::Args)]
pub struct StartArgs {
    name: String,
    /// The record that the run reads [default: a new one of its own]
    #[arg(long, value_name = "KEY")]
    record: Option<String>,
    /// Write a value to the record (repeatable)
    #[arg(long, value_name = "PATH=VALUE")]
    set: Vec<String>,
    /// A value for `workflow.inputs` (repeatable)
    #[arg(long, value_name = "PATH=VALUE")]
    input: Vec<String>,
    /// In place of the workflow's schedule
    #[arg(long, value_name = "NAME")]
    schedule: Option<String>,
    /// In place of the workflow's zone
    #[arg(long, value_name = "NAME")]
    zone: Option<String>,
    /// Makes a repeat harmless: it gives the first run with this key
    #[arg(long, value_name = "KEY")]
    key: Option<String>,
    /// When the run starts, in the past or ahead [default: now]
    #[arg(long, value_name = "DATE")]
    start: Option<String>,
}

pub fn run(command: Command, context: &Context) -> Outcome {
    match command {
        Command::Start(args) => start(args, context),
        Command::List { filter, limit } => list(&filter, limit, context),
        Command::Show { id } => show(id, context),
        Command::Cancel(targets) => operate::runs(RunOperation::Cancel, targets, context),
        Command::Pause(targets) => operate::runs(RunOperation::Pause, targets, context),
        Command::Resume(targets) => operate::runs(RunOperation::Resume, targets, context),
        Command::Retry(targets) => operate::runs(RunOperation::Retry, targets, context),
        Command::Choose { id, outcome, step, why } => {
            let service = context.existing_service()?;
            let run = service.choose(id, step.as_deref(), &outcome, why.reason.as_deref())?;
            context.output().one(&run, |out| out.line(&headline(&run, out.style)))
        }
        Command::Definitions { name: None } => definitions(context),
        Command::Definitions { name: Some(name) } => definition(&name, context),
    }
}

fn start(args: StartArgs, context: &Context) -> Outcome {
    let request = RunRequest {
        workflow: args.name,
        record: args.record,
        set: Fields::from_assignments(args.set)?,
        inputs: Fields::from_assignments(args.input)?,
        schedule: args.schedule,
        zone: args.zone,
        key: args.key,
        start: args.start,
    };
    let service = context.service()?;
    let Started { run, is_new } = service.start_or_find_run(&request).map_err(naming_the_option)?;
    if !is_new {
        let id = run.id;
        context.note(&text!(
            "Run {id} has this key already, so nothing was started.",
            "Lauf {id} hat diesen Schlüssel schon, daher wurde nichts gestartet."
        ));
    }
    let printed = context.output().one(&run, |out| out.line(&headline(&run, out.style)));
    // The run exists and can be mended, so this is a warning and not a failure.
    for stuck in service.inspect_run(run.id)?.stuck {
        context.warn(&stuck.cause);
    }
    context.note_missing_engine(&service);
    printed
}

fn headline(run: &Run, style: Style) -> String {
    let (id, name, record) = (run.id, run.name(), &run.record);
    let state = state(run, style.language);
    let place = match place(run) {
        Some(place) => tr!(style.language, " at {place}", " bei {place}"),
        None if run.awaits_start() => {
            tr!(style.language, " from {}", " ab {}", style.instant(run.started))
        }
        None => String::new(),
    };
    tr!(
        style.language,
        "Run {id} of {name} on record {record}: {state}{place}",
        "Lauf {id} von {name} mit Datensatz {record}: {state}{place}"
    )
}

fn state(run: &Run, language: Language) -> &'static str {
    if run.is_paused() {
        words::state(State::Paused, language)
    } else {
        words::run_state(run.state, language)
    }
}

/// The steps at which its branches stand.
fn place(run: &Run) -> Option<String> {
    if run.awaits_start() {
        return None;
    }
    let steps = run.progress.branches.iter().filter_map(|branch| run.step_of(branch));
    let names: Vec<&str> = steps.map(|step| step.name.as_str()).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

fn list(terms: &[String], limit: Option<usize>, context: &Context) -> Outcome {
    let filter = context.filter(terms, Subject::Runs)?;
    let (service, style) = (context.existing_service()?, context.style());
    let language = style.language;
    let mut list = context.output().list(language.pick(
        "ID|WORKFLOW|STATE|RECORD|STARTED|AT|NOTE",
        "ID|WORKFLOW|STATUS|DATENSATZ|GESTARTET|BEI|HINWEIS",
    ));
    let fetch = |page: &Page<RunId>, count| service.runs(&filter, page, count);
    let visit = |run: &Run| {
        Ok(list.push(run, || {
            [
                run.id.to_string(),
                run.name().to_owned(),
                state(run, language).to_owned(),
                run.record.clone(),
                style.stamp(run.started),
                or_dash(place(run)),
                run.fault().map_or("", |fault| fault.message.get(language)).to_owned(),
            ]
        })?)
    };
    paging::each(Page::First, limit, fetch, |run| run.id, visit)?;
    list.finish(language.pick("No run matches.", "Kein Lauf passt."))
}

fn show(id: RunId, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    let found = service.inspect_run(id)?;
    context.output().one(&RunDetails::from(&found), |out| page(out, &found, service.now()))
}

fn page(out: &mut Output, found: &RunInspection, now: Timestamp) -> io::Result<()> {
    let (run, style) = (&found.run, out.style);
    let language = style.language;
    out.line(&headline(run, style))?;
    sections::attention(out, &found.stuck)?;
    let steps = run.workflow.steps.iter().enumerate().map(|(index, step)| {
        let branch = run.progress.branches.iter().find(|branch| branch.step == Some(index));
        let (mark, progress) = match (branch, run.progress.visits.get(&index)) {
            _ if run.awaits_start() => (" ", "-".to_owned()),
            (Some(branch), _) => {
                (">", tr!(language, "since {}", "seit {}", style.stamp(branch.since)))
            }
            (None, Some(visit)) => (" ", format!("{}, {}", visit.outcome, style.stamp(visit.at))),
            (None, None) => (" ", "-".to_owned()),
        };
        [format!("{mark} {}", step.name), progress, what_it_does(step, language)]
    });
    out.section(language.pick("Steps", "Schritte"), steps)?;
    let questions =
        run.progress.branches.iter().filter_map(|branch| match &run.step_of(branch)?.kind {
            StepKind::Manual(question) => Some(question),
            _ => None,
        });
    let lines = questions.flat_map(|question| question.lines()).map(|line| [line.to_owned()]);
    out.section(language.pick("Waiting for you", "Wartet auf Sie"), lines)?;
    let timers = found.timers.iter().map(|timer| [sections::headline(timer, now, style)]);
    out.section(language.pick("Timers", "Timer"), timers)?;
    sections::record(out, found.record.as_ref())?;
    out.section(language.pick("Inputs", "Eingaben"), sections::field_rows(&run.progress.inputs))?;
    out.section("Scratchpad", sections::field_rows(&run.progress.scratchpad))?;
    sections::history(out, &found.history)?;
    sections::deliveries(out, &found.deliveries)?;
    sections::log(out, &run.progress.log)
}

fn what_it_does(step: &Step, language: Language) -> String {
    format!("{} {}", step.kind.name(), words::step(step, language))
}

fn definitions(context: &Context) -> Outcome {
    let language = context.language();
    let mut list = context.output().list(
        language
            .pick("WORKFLOW|STEPS|SCHEDULE|DESCRIPTION", "WORKFLOW|SCHRITTE|ZEITPLAN|BESCHREIBUNG"),
    );
    let catalog = context.definitions_service()?.catalog();
    for (name, workflow) in catalog.workflows.iter() {
        list.push(&definition_json(workflow), || {
            [
                name.to_owned(),
                workflow.steps.len().to_string(),
                or_dash(workflow.schedule.as_ref()),
                workflow.description.clone().unwrap_or_default(),
            ]
        })?;
    }
    list.finish(language.pick(
        "The config defines no workflow. `waitdeck config init` writes an example.",
        "Die Konfiguration enthält keinen Workflow. `waitdeck config init` schreibt ein Beispiel.",
    ))
}

fn definition(name: &str, context: &Context) -> Outcome {
    let catalog = context.definitions_service()?.catalog();
    let workflow = catalog.workflow(name)?;
    context.output().one(&definition_json(workflow), |out| {
        let language = out.style.language;
        out.line(&workflow.name)?;
        let settings = [
            ("description", workflow.description.as_deref()),
            ("schedule", workflow.schedule.as_deref()),
            ("zone", workflow.zone.map(|zone| zone.name())),
            ("pause_when", workflow.pause_when.as_deref()),
            ("cancel_when", workflow.cancel_when.as_deref()),
        ];
        out.rows(2, settings.into_iter().filter_map(|(key, it)| Some([key.into(), it?.into()])))?;
        let steps = workflow.steps.iter().flat_map(|step| {
            let routes = step.routes.iter().filter(|route| !route.to.is_empty()).map(|route| {
                let next = successors(workflow, route).join(", ");
                [String::new(), format!("  {} → {next}", route.outcome)]
            });
            std::iter::once([step.name.clone(), what_it_does(step, language)]).chain(routes)
        });
        out.section(language.pick("Steps", "Schritte"), steps)
    })
}

fn definition_json(workflow: &Workflow) -> serde_json::Value {
    let steps = workflow.steps.iter().map(|step| {
        let next = step.routes.iter().map(|it| (it.outcome.clone(), json!(successors(workflow, it))));
        json!({ "name": step.name, "kind": step.kind.name(), "next": next.collect::<serde_json::Map<_, _>>() })
    });
    json!({
        "name": workflow.name,
        "description": workflow.description,
        "schedule": workflow.schedule,
        "zone": workflow.zone,
        "steps": steps.collect::<Vec<_>>(),
    })
}

fn successors<'a>(workflow: &'a Workflow, route: &Route) -> Vec<&'a str> {
    route.to.iter().filter_map(|index| Some(workflow.steps.get(*index)?.name.as_str())).collect()
}
