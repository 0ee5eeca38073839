//! `config`.

use serde_json::json;

use super::Context;
use super::failure::{Failure, Outcome};
use super::output::{write_file, wrote};
use crate::text::Text;
use crate::{Result, tr, tui};

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Write a commented example to the config's path
    Init {
        /// Replace an existing file
        #[arg(long)]
        force: bool,
    },
    /// Find mistakes: unknown keys and names, unreachable steps, syntax errors in scripts
    Check,
}

pub fn run(command: Command, context: &Context) -> Outcome {
    let file = context.config_path()?;
    match command {
        Command::Init { force } => {
            write_file(&file, force, |out| Ok(out.write_all(crate::config::EXAMPLE.as_bytes())?))?;
            wrote(&file, context.output())
        }
        Command::Check => check(&file.display().to_string(), context),
    }
}

/// What is wrong with a config that loads.
pub fn problems(context: &Context) -> Result<Vec<Text>> {
    let scripts = context.scratch_service()?.check_scripts();
    let errors = scripts.into_iter().chain(tui::check_settings(&context.config.console).err());
    Ok(context.config.warnings.iter().cloned().chain(errors.map(|error| error.message)).collect())
}

fn check(path: &str, context: &Context) -> Outcome {
    let problems = problems(context)?;
    let catalog = &context.config.catalog;
    let schedules = catalog.schedules.names().count();
    let relatives = catalog.relatives.names().count();
    let actions = catalog.actions.names().count();
    let workflows = catalog.workflows.names().count();
    let json = json!({
        "path": path,
        "ok": problems.is_empty(),
        "problems": problems.iter().map(|problem| &problem.en).collect::<Vec<_>>(),
        "schedules": schedules,
        "relative_durations": relatives,
        "actions": actions,
        "workflows": workflows,
    });
    let printed = context.output().one(&json, |out| {
        if !problems.is_empty() {
            return Ok(());
        }
        out.line(&tr!(
            out.style.language,
            "{path} is fine. Schedules: {schedules}, relative durations: {relatives}, actions: {actions}, workflows: {workflows}.",
            "{path} ist in Ordnung. Zeitpläne: {schedules}, relative Dauern: {relatives}, Aktionen: {actions}, Workflows: {workflows}."
        ))
    });
    problems.iter().for_each(|problem| context.complain(problem));
    if problems.is_empty() { printed } else { Err(Failure::Explained) }
}
