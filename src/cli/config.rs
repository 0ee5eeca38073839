//! `config`.

use std::path::Path;

use serde_json::json;

use super::arguments::Reason;
use super::config_plan;
use super::context::{Context, for_user};
use super::failure::{Failure, Outcome};
use super::help::say;
use super::output::{report_written, write_file};
use crate::config::Config;
use crate::model::ConfigVersion;
use crate::service::{Options, Service};
use crate::text::Text;
use crate::{Error, Result, text, tr, tui};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(about = say(
        "Write a commented example to the config's path",
        "Ein kommentiertes Beispiel an den Pfad der Konfiguration schreiben"
    ))]
    Init {
        #[arg(long)]
        #[arg(help = say("Replace an existing file", "Eine vorhandene Datei ersetzen"))]
        force: bool,
    },
    #[command(about = say(
        "Find mistakes: unknown keys and names, unreachable steps, syntax errors in scripts",
        "Fehler finden: unbekannte Schlüssel und Namen, unerreichbare Schritte, Syntaxfehler in Skripten"
    ))]
    Check {
        #[arg(long)]
        #[arg(help = say("Fail on every warning too", "Auch bei jeder Warnung scheitern"))]
        strict: bool,
    },
    #[command(about = say(
        "Say what FILE would change: definitions, timers, runs and SLA attainment. Nothing is changed",
        "Sagen, was DATEI ändern würde: Definitionen, Timer, Läufe und die Quote der SLAs. Nichts wird geändert"
    ))]
    Plan(config_plan::Args),
    #[command(about = say(
        "Make this config the store's, in place of whichever it has",
        "Diese Konfiguration in den Speicher übernehmen, anstelle seiner bisherigen"
    ))]
    Apply {
        #[command(flatten)]
        why: Reason,
    },
}

pub fn run(command: Command, context: &Context) -> Outcome {
    let file = context.config_path()?;
    match command {
        Command::Init { force } => {
            write_file(&file, force, |out| Ok(out.write_all(crate::config::EXAMPLE.as_bytes())?))?;
            report_written(&file, context.output())
        }
        Command::Check { strict } => check(&file, strict, context),
        Command::Plan(args) => plan(&args, context),
        Command::Apply { why } => apply(why.reason.as_deref(), context),
    }
}

fn plan(args: &config_plan::Args, context: &Context) -> Outcome {
    let mut with_file = Context::new(context.globals.clone());
    with_file.config = Config::load_existing(&args.file)?;
    if !errors(&with_file)?.is_empty() {
        return check(&args.file, false, &with_file);
    }
    config_plan::run(args, &with_file.config, context)
}

fn apply(reason: Option<&str>, context: &Context) -> Outcome {
    if let Some(error) = errors(context)?.into_iter().next() {
        let refusal =
            text!("The config was not applied.", "Die Konfiguration wurde nicht übernommen.");
        return Err(Error::invalid(refusal.then(&error)).into());
    }
    // Not through `Context::service`, which would have the store take it without the reason.
    let service = for_user(&context.open_store()?, "cli");
    let applied = service.apply_config(reason)?;
    let printed = context.output().answer(&applied, |out| {
        let Some(ConfigVersion { version, file: Some(file), .. }) = &applied else { return Ok(()) };
        out.line(&tr!(
            out.style.language,
            "The store's config is {file}, in version {version}.",
            "Die Konfiguration des Speichers ist {file}, in Version {version}."
        ))
    });
    let missing = service.definitions_missing_from(&context.config.catalog)?;
    for warning in context.config.warnings.iter().chain(&missing) {
        context.warn(warning);
    }
    printed
}

/// The actions and workflows that the store's live work needs and that this config lacks.
fn missing_definitions(context: &Context) -> Result<Vec<Text>> {
    if !context.has_store()? {
        return Ok(Vec::new());
    }
    let service = Service::open_read_only(&context.store_path()?, Options::default())?;
    service.definitions_missing_from(&context.config.catalog)
}

pub fn load_status(file: &Path) -> Text {
    let path = file.display();
    if file.exists() {
        text!("{path} loads.", "{path} lässt sich laden.")
    } else {
        text!(
            "There is no {path}; the store's config applies, or else the built-in defaults.",
            "{path} existiert nicht; es gilt die Konfiguration des Speichers, sonst die Voreinstellungen."
        )
    }
}

/// The mistakes that let the config load, but fail when it is used.
pub fn errors(context: &Context) -> Result<Vec<Text>> {
    let scripts = context.scratch_service()?.check_scripts();
    let errors = scripts.into_iter().chain(tui::check_settings(&context.config).err());
    Ok(errors.map(|error| error.message).collect())
}

fn check(file: &Path, strict: bool, context: &Context) -> Outcome {
    let errors = errors(context)?;
    let mut warnings = context.config.warnings.clone();
    warnings.extend(tui::check_settings(&context.config).unwrap_or_default());
    // A config can be checked where its store is out of reach.
    warnings.extend(missing_definitions(context).unwrap_or_default());
    let english = |texts: &[Text]| texts.iter().map(Text::to_string).collect::<Vec<_>>();
    let catalog = &context.config.catalog;
    // The other warnings are about what may well be meant; a step that can never run is not.
    let has_dead_step =
        catalog.workflows.iter().any(|(_, workflow)| workflow.reachable(0, None).contains(&false));
    let is_fine = errors.is_empty() && !has_dead_step && (warnings.is_empty() || !strict);
    let schedules = catalog.schedules.names().count();
    let relatives = catalog.relatives.names().count();
    let actions = catalog.actions.names().count();
    let workflows = catalog.workflows.names().count();
    let slas = catalog.slas.names().count();
    let json = json!({
        "path": file.display().to_string(),
        "ok": is_fine,
        "errors": english(&errors),
        "warnings": english(&warnings),
        "schedules": schedules,
        "relative_durations": relatives,
        "actions": actions,
        "workflows": workflows,
        "slas": slas,
    });
    let printed = context.output().answer(&json, |out| {
        if !is_fine {
            return Ok(());
        }
        let status = load_status(file);
        let status = status.get(out.style.language);
        out.line(&tr!(
            out.style.language,
            "{status} Schedules: {schedules}, relative durations: {relatives}, actions: {actions}, workflows: {workflows}, SLAs: {slas}.",
            "{status} Zeitpläne: {schedules}, relative Dauern: {relatives}, Aktionen: {actions}, Workflows: {workflows}, SLAs: {slas}."
        ))
    });
    for warning in &warnings {
        context.warn(warning);
    }
    for error in &errors {
        context.complain(error);
    }
    if is_fine { printed } else { Err(Failure::Explained) }
}
