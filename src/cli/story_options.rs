//! The arguments of `simulate`.

use std::path::PathBuf;

use crate::service::SimulationLimits;

pub const DEFAULT_HORIZON: &str = "365d";

const EXAMPLE: &str = "\
A story has a time and a waitdeck command on each line. +3h is that long after the line before:

  2027-03-05T10:00:00Z  record set INC-1 state=open priority=P2
  +3h                   record set INC-1 state=waiting
  +2d                   sla list

Nothing is sent, and the store is not changed. With --json, only the events are printed.";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// The story; `-` reads stdin
    pub file: PathBuf,
    /// How long the clock runs on after the last line, while anything is due
    #[arg(long, value_name = "DURATION", default_value = DEFAULT_HORIZON)]
    pub horizon: String,
    /// The zone of the transcript, and of lines' times without an offset [default: the config's
    /// console.zone, else UTC]
    #[arg(long, value_name = "NAME")]
    pub zone: Option<String>,
    /// Stop after this many events
    #[arg(long, value_name = "N", default_value_t = SimulationLimits::DEFAULT.events)]
    pub max_events: u32,
    /// Give up after this long on the real clock
    #[arg(long, value_name = "DURATION", default_value = "1m")]
    pub timeout: String,
}
