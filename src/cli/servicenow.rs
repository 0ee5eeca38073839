//! `servicenow`.

use std::path::PathBuf;

use super::Context;
use super::failure::Outcome;
use super::output::write_file;
use crate::servicenow::{self, Conversion};
use crate::tr;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Convert exported workflows, schedules and relative durations into a config file
    Import {
        /// XML exports, or folders of them
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
        /// The config file to write
        #[arg(long, short, value_name = "FILE")]
        out: PathBuf,
        /// Replace an existing file
        #[arg(long)]
        force: bool,
    },
}

pub fn run(Command::Import { paths, out: file, force }: Command, context: &Context) -> Outcome {
    let Conversion { config, report } = servicenow::convert(&paths)?;
    write_file(&file, force, |out| Ok(out.write_all(config.as_bytes())?))?;
    context.output().one(&report, |out| {
        let (language, path) = (out.style.language, file.display());
        report.text(language).lines().try_for_each(|line| out.line(line))?;
        out.line(&tr!(
            language,
            "Wrote {path}. Check it with `waitdeck --config {path} config check`.",
            "{path} wurde geschrieben. Prüfen Sie die Datei mit `waitdeck --config {path} config check`."
        ))
    })
}
