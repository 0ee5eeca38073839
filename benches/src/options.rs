//! The command line.

use std::path::PathBuf;

use clap::Parser;

use crate::Result;

#[derive(Parser)]
#[command(bin_name = "benches/run")]
pub struct Options {
    /// `wide`, `search`, `tickets` or `slas` for that part; then the measures to take, by the start of their names
    pub names: Vec<String>,
    /// Small sizes and one run: shows that each measure works, and not how fast anything is
    #[arg(long)]
    pub quick: bool,
    /// Runs for each median
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    pub runs: u8,
    /// Waiting timers in the stores of the wide part. The search part takes the last
    #[arg(long, value_delimiter = ',', default_value = "1000,100000,1000000")]
    pub sizes: Vec<usize>,
    /// Ended timers for each waiting one, in those two parts
    #[arg(long, default_value_t = 10)]
    pub history: usize,
    /// Gives the ended tickets of `search` random starts, in place of rising ones.
    #[arg(long)]
    pub shuffled: bool,
    /// Tickets in a run. Their growth is measured from as many to ten times as many
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(100..))]
    pub tickets: u32,
    /// Tickets in the history of the SLA part. Each has ten versions on average
    #[arg(long, default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(100..))]
    pub desk_tickets: u32,
    /// Measures the tickets without BullMQ
    #[arg(long)]
    pub alone: bool,
    #[arg(long, env = "WAITDECK_BINARY")]
    pub binary: PathBuf,
    /// Where stores are made. It must be a real disk, or fsync costs nothing
    #[arg(long, overrides_with = "folder")]
    pub folder: PathBuf,
}

impl Options {
    /// Whether the first name is this part's. If so, only the names of measures remain.
    pub fn take_part(&mut self, part: &str) -> bool {
        let is_named = self.names.first().is_some_and(|name| name == part);
        if is_named {
            self.names.remove(0);
        }
        is_named
    }

    pub fn wants(&self, measure: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|name| measure.starts_with(name))
    }

    pub fn check_names(&self, known: &[&str]) -> Result<()> {
        match self.names.iter().find(|name| !known.iter().any(|it| it.starts_with(*name))) {
            Some(name) => {
                Err(format!("no measure {name}; choose from {}", known.join(", ")).into())
            }
            None => Ok(()),
        }
    }

    pub fn size(&self, full: usize) -> usize {
        if self.quick { full / 100 } else { full }
    }

    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        Ok(tempfile::tempdir_in(self.folder.canonicalize()?)?)
    }
}
