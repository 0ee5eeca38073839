//! The command line as a whole. Each group of commands declares its own arguments.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::arguments::{Globals, id};
use super::story_options;
use super::{
    config, deliveries, events, export, holds, import, operate, overview, records, report,
    schedules, serve, servicenow, slas, stuck, timers, undo, workflows,
};
use crate::model::TimerId;

const EXAMPLES: &str = "\
Examples:
  waitdeck                                  open the console
  waitdeck demo                             try it on a throwaway store
  waitdeck when --duration 4h --schedule office --zone Europe/Berlin
  waitdeck add \"Call back\" --duration 30m
  waitdeck list state:waiting 'due:<2h'

Exit status: 0 on success, 1 when the operation fails, 2 on bad usage.";

/// Durable workflow timers that count business hours. Without a command, opens the console.
#[derive(Debug, Parser)]
#[command(name = "waitdeck", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub globals: Globals,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Open the console on a throwaway store with lifelike, moving data
    Demo,
    /// Compute and explain a due time; store nothing
    When(timers::WhenArgs),
    /// Create a timer
    Add(timers::AddArgs),
    /// Create timers from CSV, a workbook or JSON, all or none; timer options apply to every row
    Import(import::Args),
    /// Write timers, events or a calendar of firings
    #[command(subcommand)]
    Export(export::Command),
    /// List timers
    List(timers::ListArgs),
    /// Show one timer with its explanation, history and log
    Show {
        #[arg(value_parser = id)]
        id: TimerId,
    },
    /// Block until a timer ends; exit 0 only if it completed
    Wait(timers::WaitArgs),
    #[command(flatten)]
    Operate(operate::OnTimers),
    /// Take back a cancel, pause, resume, reschedule or recalculation
    Undo(undo::Args),
    /// List what operators did, newest first, with the ids that undo takes
    Operations {
        /// List at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Print transitions and other events, oldest first
    Events(events::Args),
    /// Count the timers by state, and say who runs the engine
    Status,
    /// List what needs attention, by cause and with its remedy
    Stuck(stuck::Args),
    /// Chart how many timers fire in the next hour, day or week
    Forecast(overview::ForecastArgs),
    /// The data that timers and conditions read
    #[command(subcommand)]
    Record(records::Command),
    /// The clocks that SLAs keep on records
    #[command(subcommand)]
    Sla(slas::Command),
    /// Report how many SLA clocks were met and breached in a period
    Report(report::Args),
    /// Workflow runs
    #[command(subcommand)]
    Workflow(workflows::Command),
    /// Deliveries of actions
    #[command(subcommand)]
    Delivery(deliveries::Command),
    /// Keep the deliveries of one action, or of all, waiting; timers still fire
    Hold(holds::HoldArgs),
    /// Show what waits behind a hold, and with --yes lift it
    Release(holds::ReleaseArgs),
    /// Working hours and holidays
    #[command(subcommand)]
    Schedule(schedules::Command),
    /// Move from ServiceNow
    #[command(subcommand)]
    Servicenow(servicenow::Command),
    /// Run the engine without a screen; with --listen, the HTTP API too
    Serve(serve::Args),
    /// Play a story of commands on a throwaway store and clock; send nothing
    Simulate(story_options::Args),
    /// Write, check or apply the config file
    #[command(subcommand)]
    Config(config::Command),
    /// Check the config, the store, the engine, the zone rules and holiday coverage
    Doctor {
        /// First rebuild the totals and indexes, and set unreadable timers and runs aside
        #[arg(long)]
        repair: bool,
    },
    /// Write a consistent copy of the store, even while the engine runs
    Backup { file: PathBuf },
    /// Load a backup into a store that is new or empty
    Restore { file: PathBuf },
    /// Delete timers, runs and SLA clocks that ended long ago, with their history
    Prune {
        /// Such as 90d
        #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
        older_than: String,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man {
        /// Write one page for each command into this folder
        #[arg(long, value_name = "FOLDER")]
        out: Option<PathBuf>,
    },
}

impl Command {
    /// Whether the config is loaded first. The other commands must work while it is broken.
    pub fn reads_config(&self) -> bool {
        !matches!(
            self,
            Self::Config(config::Command::Init { .. })
                | Self::Servicenow(_)
                | Self::Hold(_)
                | Self::Doctor { .. }
                | Self::Restore { .. }
                | Self::Backup { .. }
                | Self::Completions { .. }
                | Self::Man { .. }
        )
    }

    fn takes_filter_terms(&self) -> bool {
        matches!(
            self,
            Self::List(_)
                | Self::Export(_)
                | Self::Events(_)
                | Self::Sla(slas::Command::List(_))
                | Self::Workflow(workflows::Command::List { .. })
        )
    }
}

impl Arguments {
    /// Reads this process's arguments, and exits with 2 on bad usage.
    pub fn from_process() -> Self {
        Self::read(std::env::args_os().collect()).unwrap_or_else(|error| error.exit())
    }

    fn read(words: Vec<OsString>) -> Result<Self, clap::Error> {
        Ok(Self::read_with(&mut Self::command(), words)?.0)
    }

    /// A negated term such as `-state:paused` looks like short options. A space in front makes it
    /// a value, and filters ignore the space.
    pub fn read_with(
        parser: &mut clap::Command,
        words: Vec<OsString>,
    ) -> Result<(Self, ArgMatches), clap::Error> {
        let mut parse = |words: Vec<OsString>| {
            let matches = parser.try_get_matches_from_mut(words)?;
            let arguments =
                Self::from_arg_matches(&matches).map_err(|error| error.format(parser))?;
            Ok((arguments, matches))
        };
        if words.iter().any(is_negated_term) {
            let shielded = words.iter().map(|word| {
                let mut shielded = OsString::from(if is_negated_term(word) { " " } else { "" });
                shielded.push(word);
                shielded
            });
            if let Ok((arguments, matches)) = parse(shielded.collect())
                && arguments.command.as_ref().is_some_and(Command::takes_filter_terms)
            {
                return Ok((arguments, matches));
            }
        }
        parse(words)
    }
}

fn is_negated_term(word: &OsString) -> bool {
    matches!(word.as_encoded_bytes(), [b'-', second, _, ..] if *second != b'-')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Result<Arguments, clap::Error> {
        Arguments::read(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn the_definition_is_consistent() {
        Arguments::command().debug_assert();
    }

    #[test]
    fn options_still_count_after_a_negated_term() {
        assert!(read("waitdeck list -state:paused -hold --json").unwrap().globals.json);
        assert!(read("waitdeck list -state:paused --jsno").is_err());
        assert!(read("waitdeck add -typo --duration 1h").is_err());
    }
}
