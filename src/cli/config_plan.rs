//! `config plan`.

use std::io;
use std::path::{Path, PathBuf};

use super::context::Context;
use super::failure::Outcome;
use super::help::say;
use super::options::naming_the_option;
use super::output::Output;
use crate::calendar::Zone;
use crate::config::Config;
use crate::model::{ConfigPlan, ConfigVersion, PlanRequest, ReportQuery};
use crate::service::{Options, Service};
use crate::views::{self, PLAN_ROWS, Reader};
use crate::{Result, tr};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(help = say("The config to try", "Die Konfiguration, die erprobt wird"))]
    pub file: PathBuf,
    #[arg(long, value_name = "DATE")]
    #[arg(help = say(
        "The start of the period for the SLAs' attainment: a date, or a duration such as 30d for that long ago [default: the last whole quarter]",
        "Der Beginn des Zeitraums für die Quote der SLAs: ein Datum, oder eine Dauer wie 30d für so lange zurück [Standard: das letzte volle Quartal]"
    ))]
    from: Option<String>,
    #[arg(long, value_name = "DATE")]
    #[arg(help = say(
        "The period's end, which is NOT included",
        "Das Ende des Zeitraums, das NICHT dazugehört"
    ))]
    to: Option<String>,
    #[arg(long, value_name = "NAME")]
    #[arg(help = say(
        "The zone of dates and of the quarter [default: as for report]",
        "Die Zeitzone der Datumsangaben und des Quartals [Standard: wie bei report]"
    ))]
    zone: Option<String>,
    #[arg(long, value_name = "N")]
    #[arg(help = say(
        "With --json, list at most this many timers and runs of each kind [default: all]",
        "Mit --json höchstens so viele Timer und Läufe jeder Art auflisten [Standard: alle]"
    ))]
    limit: Option<usize>,
}

/// `config` is what was read from the file.
pub fn run(args: &Args, config: &Config, context: &Context) -> Outcome {
    let service = store_as_it_is(context)?;
    let request = request(args, &service, context).map_err(naming_the_option)?;
    let mut plan = service.plan_config(&config.catalog, &request).map_err(naming_the_option)?;
    plan.warnings.extend(config.warnings.iter().cloned());
    let reader = Reader { language: context.language(), zone: request.zone };
    let printed = context.output().answer(&plan, |out| {
        out.line(&heading(&args.file, plan.in_force.as_ref(), reader))?;
        print_sections(&plan, reader, out)?;
        print_commands(&plan, &program(&args.file, context), out)
    });
    for warning in &plan.warnings {
        context.warn(warning);
    }
    printed
}

/// Opens the store to read, and without this process's config, which may be the file to try.
fn store_as_it_is(context: &Context) -> Result<Service> {
    if context.has_store()? {
        return Service::open_read_only(&context.store_path()?, Options::default());
    }
    context.note(&context.no_store()?);
    Service::in_memory(Options::default())
}

fn request(args: &Args, service: &Service, context: &Context) -> Result<PlanRequest> {
    let zone = args.zone.as_deref().map_or(Ok(context.viewer_zone()), Zone::parse);
    let zone = zone.map_err(|error| error.at("zone"))?;
    let (from, to) = (args.from.as_deref(), args.to.as_deref());
    let query = ReportQuery { from, to, month: None, by: None, filter: None, zone };
    let period = query.read(service.now())?;
    let limit = if context.globals.json { args.limit.unwrap_or(usize::MAX) } else { PLAN_ROWS };
    Ok(PlanRequest { from: period.from, to: period.to, zone, limit })
}

fn heading(file: &Path, in_force: Option<&ConfigVersion>, reader: Reader) -> String {
    let (file, language) = (file.display(), reader.language);
    match in_force {
        Some(ConfigVersion { version, .. }) => tr!(
            language,
            "{file} against version {version} of the store's config. Nothing was changed.",
            "{file} gegenüber Version {version} der Konfiguration des Speichers. Nichts wurde geändert."
        ),
        None => tr!(
            language,
            "{file} against the built-in defaults. Nothing was changed.",
            "{file} gegenüber den Voreinstellungen. Nichts wurde geändert."
        ),
    }
}

fn print_sections(plan: &ConfigPlan, reader: Reader, out: &mut Output) -> io::Result<()> {
    for section in views::plan_sections(plan, reader) {
        out.line("")?;
        out.line(&section.title)?;
        out.rows(2, section.rows)?;
        for note in section.notes {
            out.line(&format!("  {note}"))?;
        }
    }
    Ok(())
}

fn print_commands(plan: &ConfigPlan, program: &str, out: &mut Output) -> io::Result<()> {
    let language = out.style.language;
    let title = language.pick("To do all this", "Um all das auszuführen");
    out.section(title, plan.commands.iter().map(|command| [format!("{program} {command}")]))?;
    if plan.slas.iter().any(|sla| sla.to_migrate > 0) {
        out.line(language.pick(
            "  Add is:live to the filter of `sla migrate` to leave past reports as they are.",
            "  Mit is:live im Filter von `sla migrate` bleiben frühere Berichte, wie sie sind.",
        ))?;
    }
    Ok(())
}

/// Once the store has taken the file, it refuses changes that come with another.
fn program(file: &Path, context: &Context) -> String {
    let quoted = |path: &Path| {
        let path = path.to_string_lossy();
        shlex::try_quote(&path).unwrap_or_default().into_owned()
    };
    let mut words = vec!["waitdeck".to_owned()];
    if let Some(db) = &context.globals.db
        && std::env::var_os("WAITDECK_DB").as_ref() != Some(db)
    {
        words.push(format!("--db {}", quoted(db.as_ref())));
    }
    words.push(format!("--config {}", quoted(file)));
    words.join(" ")
}
