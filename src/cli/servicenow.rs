//! `servicenow`.

use std::path::PathBuf;

use super::context::Context;
use super::failure::Outcome;
use super::help::say;
use super::output::write_file;
use crate::servicenow::{self, Conversion, Options};
use crate::tr;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(about = say(
        "Convert exported workflows, SLA definitions, schedules and relative durations into a config file",
        "Exportierte Workflows, SLA-Definitionen, Zeitpläne und relative Dauern in eine Konfigurationsdatei umwandeln"
    ))]
    Import {
        #[arg(value_name = "PATH", required = true)]
        #[arg(help = say(
            "XML exports, or folders of them",
            "XML-Exporte, oder Ordner mit solchen"
        ))]
        paths: Vec<PathBuf>,
        #[arg(long, short, value_name = "FILE")]
        #[arg(help = say(
            "The config file to write",
            "Die Konfigurationsdatei, die geschrieben wird"
        ))]
        out: PathBuf,
        #[arg(long, value_name = "NAME")]
        #[arg(help = say(
            "An action of the config, to send notifications, events and SLA alerts to",
            "Eine Aktion der Konfiguration, an die Benachrichtigungen, Ereignisse und SLA-Warnungen gehen"
        ))]
        action: Option<String>,
        #[arg(long)]
        #[arg(help = say("Replace an existing file", "Eine vorhandene Datei ersetzen"))]
        force: bool,
    },
}

pub fn run(command: Command, context: &Context) -> Outcome {
    let Command::Import { paths, out: file, action, force } = command;
    let options = Options { action };
    let Conversion { config, report } = servicenow::convert(&paths, &options)?;
    write_file(&file, force, |out| Ok(out.write_all(config.as_bytes())?))?;
    context.output().answer(&report, |out| {
        let language = out.style.language;
        let path = file.display();
        for line in report.text(language).lines() {
            out.line(line)?;
        }
        if options.action.is_some() {
            return out.line(&tr!(
                language,
                "Wrote {path}. Name it under `include` in your config, and run `waitdeck config check`.",
                "{path} wurde geschrieben. Nennen Sie die Datei in Ihrer Konfiguration unter `include` und führen Sie `waitdeck config check` aus."
            ));
        }
        out.line(&tr!(
            language,
            "Wrote {path}. Check it with `waitdeck --config {path} config check`.",
            "{path} wurde geschrieben. Prüfen Sie die Datei mit `waitdeck --config {path} config check`."
        ))
    })
}
