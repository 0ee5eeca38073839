//! `workflow`.

use std::io;

use super::arguments::{Reason, id};
use super::failure::Outcome;
use super::help::say;

use super::context::Context;
use super::mending::run_headline;
use super::options::naming_the_option;
use super::output::{Output, labelled, or_dash};
use super::run_future::{self, WithFuture};
use super::{listing, operate, sections};
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{
    Fields, NextRun, Run, RunFuture, RunId, RunRequest, StepKind, UNNAMED, ViewedList,
};
use crate::service::{RunInspection, Started};
use crate::text::Language;
use crate::views::{self, Row, RunDetails, StepProgress, StepRow, WorkflowJson};
use crate::{text, tr, words};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(about = say(
        "Start a run of a configured workflow",
        "Einen Lauf eines konfigurierten Workflows starten"
    ))]
    Start(StartArgs),
    #[command(about = say("List runs, newest first", "Läufe auflisten, neueste zuerst"))]
    #[command(mut_args = |argument| listing::describe(argument, ViewedList::Workflows))]
    List(listing::Args),
    #[command(about = say(
        "Show a run's steps, what it will do next, and its timers, record and history",
        "Einen Lauf zeigen: Schritte, was als Nächstes geschieht, Timer, Datensatz und Verlauf"
    ))]
    Show {
        #[arg(value_parser = id)]
        id: RunId,
        #[arg(long)]
        #[arg(help = say(
            "With --json, add what the run will do if nothing changes; the text always has it",
            "Mit --json ergänzen, was der Lauf tut, wenn sich nichts ändert; der Text enthält es immer"
        ))]
        future: bool,
    },
    #[command(flatten)]
    Operate(operate::OnRuns),
    #[command(about = say(
        "End a manual step with one of its outcomes",
        "Einen manuellen Schritt mit einem seiner Ergebnisse beenden"
    ))]
    Choose {
        #[arg(value_parser = id)]
        id: RunId,
        outcome: String,
        #[arg(long, value_name = "NAME")]
        #[arg(help = say(
            "Needed only while the run waits at several manual steps",
            "Nur nötig, solange der Lauf bei mehreren manuellen Schritten wartet"
        ))]
        step: Option<String>,
        #[command(flatten)]
        why: Reason,
    },
    #[command(about = say(
        "List the configured workflows, or one's steps",
        "Die konfigurierten Workflows auflisten, oder die Schritte eines davon"
    ))]
    Definitions { name: Option<String> },
}

#[derive(Debug, clap::Args)]
pub struct StartArgs {
    name: String,
    #[arg(long, value_name = "KEY")]
    #[arg(help = say(
        "The record that the run reads [default: a new one of its own]",
        "Der Datensatz, den der Lauf liest [Standard: ein neuer, eigener]"
    ))]
    record: Option<String>,
    #[arg(long, value_name = "PATH=VALUE")]
    #[arg(help = say(
        "Write a value to the record (repeatable)",
        "Einen Wert in den Datensatz schreiben (mehrfach möglich)"
    ))]
    set: Vec<String>,
    #[arg(long, value_name = "PATH=VALUE")]
    #[arg(help = say(
        "A value for `workflow.inputs` (repeatable)",
        "Ein Wert für `workflow.inputs` (mehrfach möglich)"
    ))]
    input: Vec<String>,
    #[arg(long, value_name = "NAME")]
    #[arg(help = say(
        "In place of the workflow's schedule",
        "Anstelle des Zeitplans des Workflows"
    ))]
    schedule: Option<String>,
    #[arg(long, value_name = "NAME")]
    #[arg(help = say("In place of the workflow's zone", "Anstelle der Zeitzone des Workflows"))]
    zone: Option<String>,
    #[arg(long, value_name = "KEY")]
    #[arg(help = say(
        "Makes a repeat harmless: it gives the first run with this key",
        "Macht eine Wiederholung harmlos: Sie liefert den ersten Lauf mit diesem Schlüssel"
    ))]
    key: Option<String>,
    #[arg(long, value_name = "DATE")]
    #[arg(help = say(
        "When the run starts, in the past or ahead [default: now]",
        "Wann der Lauf startet, in der Vergangenheit oder Zukunft [Standard: jetzt]"
    ))]
    start: Option<String>,
}

pub fn run(command: Command, context: &Context) -> Outcome {
    match command {
        Command::Start(args) => start(args, context),
        Command::List(args) => {
            listing::print::<NextRun>(&args, Vec::new(), &context.existing_service()?, context)
        }
        Command::Show { id, future } => show(id, future, context),
        Command::Operate(command) => command.run(context),
        Command::Choose { id, outcome, step, why } => {
            let service = context.existing_service()?;
            let (run, act) =
                service.choose_with_id(id, step.as_deref(), &outcome, why.reason.as_deref())?;
            let json = views::Operated { target: &run, operation: Some(act) };
            let printed =
                context.output().answer(&json, |out| out.line(&run_headline(&run, out.style)));
            super::undo::note_operation(Some(act), false, context);
            printed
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
    let printed = context.output().answer(&run, |out| out.line(&run_headline(&run, out.style)));
    // The run exists and can be mended, so this is a warning and not a failure.
    for stuck in service.inspect_run(run.id)?.stuck {
        context.warn(&stuck.cause);
    }
    context.note_missing_engine(&service);
    printed
}

fn show(id: RunId, wants_future: bool, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    let found = service.inspect_run(id)?;
    if found.run.is_outdated(&service.catalog()) {
        context.note(&text!(
            "The config has changed since run {id} took its definition. `waitdeck workflow migrate {id} --dry-run` says what a migration would do.",
            "Die Konfiguration hat sich geändert, seit Lauf {id} seine Definition erhielt. `waitdeck workflow migrate {id} --dry-run` zeigt, was eine Migration bewirkte."
        ));
    }
    let future = run_future::find(&service, &found.run, wants_future, context)?;
    let answer = WithFuture { details: RunDetails::from(&found), future: future.as_ref() };
    context.output().answer(&answer, |out| print_page(out, &found, future.as_ref(), service.now()))
}

fn print_page(
    out: &mut Output,
    found: &RunInspection,
    future: Option<&RunFuture>,
    now: Timestamp,
) -> io::Result<()> {
    let run = &found.run;
    let style = out.style;
    let language = style.language;
    out.line(&run_headline(run, style))?;
    sections::attention(out, &found.stuck)?;
    let steps = views::step_rows(run, language).into_iter().map(|row| {
        let StepRow { step, summary, progress } = row;
        let (mark, progress) = match progress {
            StepProgress::Current(branch) if !run.awaits_start() => {
                (">", tr!(language, "since {}", "seit {}", style.stamp(branch.since)))
            }
            StepProgress::Ended(visit) => {
                (" ", format!("{}, {}", visit.outcome, style.stamp(visit.at)))
            }
            StepProgress::Current(_) | StepProgress::NotReached => (" ", "-".to_owned()),
        };
        [format!("{mark} {}", step.name), progress, format!("{} {summary}", step.kind.name())]
    });
    out.section(language.pick("Steps", "Schritte"), steps)?;
    let questions =
        run.progress.branches.iter().filter_map(|branch| match &run.step_of(branch)?.kind {
            StepKind::Manual(question) => Some(question),
            _ => None,
        });
    let lines = questions.flat_map(|question| question.lines()).map(|line| [line.to_owned()]);
    out.section(language.pick("Waiting for you", "Wartet auf Sie"), lines)?;
    run_future::print(out, future)?;
    let timers =
        found.timers.iter().map(|timer| [views::timer_headline(timer, now, style.zone, language)]);
    out.section(language.pick("Timers", "Timer"), timers)?;
    out.section("Definition", labelled(definition_rows(run, language)))?;
    sections::record(out, found.record.as_ref())?;
    out.section(language.pick("Inputs", "Eingaben"), sections::field_cells(&run.progress.inputs))?;
    out.section("Scratchpad", sections::field_cells(&run.progress.scratchpad))?;
    sections::history(out, &found.history)?;
    sections::deliveries(out, &found.deliveries)?;
    sections::log(out, &run.progress.log)
}

/// A record that was made for the run has a key that means nothing but in the command that changes it.
fn definition_rows(run: &Run, language: Language) -> Vec<Row> {
    let mut rows = views::run_definition(run, language);
    let key = &run.record;
    if key.starts_with(UNNAMED) {
        rows.retain(|row| row.value != *key);
        if run.is_live() {
            let command = tr!(
                language,
                "waitdeck record set {key} PATH=VALUE",
                "waitdeck record set {key} PFAD=WERT"
            );
            rows.push(Row::new(language.pick("To set a field", "Ein Feld setzen"), command));
        }
    }
    rows
}

fn definitions(context: &Context) -> Outcome {
    let language = context.language();
    let mut list = context.output().list(
        language
            .pick("WORKFLOW|STEPS|SCHEDULE|DESCRIPTION", "WORKFLOW|SCHRITTE|ZEITPLAN|BESCHREIBUNG"),
    );
    let catalog = context.definitions_service()?.catalog();
    for (name, workflow) in catalog.workflows.iter() {
        list.push(&WorkflowJson::from(workflow.as_ref()), || {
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
    context.output().answer(&WorkflowJson::from(workflow.as_ref()), |out| {
        let language = out.style.language;
        out.line(&workflow.name)?;
        let settings = Row::with_values([
            ("description", workflow.description.as_deref()),
            ("schedule", workflow.schedule.as_deref()),
            ("zone", workflow.zone.map(Zone::name)),
            ("pause_when", workflow.pause_when.as_deref()),
            ("cancel_when", workflow.cancel_when.as_deref()),
        ]);
        out.rows(2, labelled(settings))?;
        let mut rows = Vec::new();
        for step in &workflow.steps {
            let summary = format!("{} {}", step.kind.name(), words::step(step, language));
            rows.push([step.name.clone(), summary]);
            for route in step.routes.iter().filter(|route| !route.to.is_empty()) {
                let next = views::successors(workflow, route).join(", ");
                rows.push([String::new(), format!("  {} → {next}", route.outcome)]);
            }
        }
        out.section(language.pick("Steps", "Schritte"), rows)
    })
}
