//! The command line as a whole. Each group of commands declares its own arguments.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgMatches, FromArgMatches, Parser, Subcommand};

use super::arguments::{Globals, id};
use super::help::{self, say};
use super::story_options;
use super::{
    config, deliveries, events, export, holds, import, operate, overview, records, report,
    schedules, serve, servicenow, slas, stuck, timers, undo, workflows,
};
use crate::model::TimerId;
use crate::text::Wording;

const EXAMPLES: Wording = Wording(
    "\
Examples:
  waitdeck                                  open the console
  waitdeck demo                             try it on a throwaway store
  waitdeck when --duration 4h --schedule office --zone Europe/Berlin
  waitdeck add \"Call back\" --duration 30m
  waitdeck list state:waiting 'due:<2h'

Exit status: 0 on success, 1 when the operation fails, 2 on bad usage.",
    "\
Beispiele:
  waitdeck                                  die Konsole öffnen
  waitdeck demo                             auf einem Wegwerfspeicher ausprobieren
  waitdeck when --duration 4h --schedule office --zone Europe/Berlin
  waitdeck add \"Rückruf\" --duration 30m
  waitdeck list state:waiting 'due:<2h'

Exit-Status: 0 bei Erfolg, 1 wenn der Vorgang scheitert, 2 bei falschem Aufruf.",
);

#[derive(Debug, Parser)]
#[command(name = "waitdeck", version, after_help = EXAMPLES.get(help::language()), max_term_width = 100)]
#[command(about = say(
    "Durable workflow timers that count business hours. Without a command, opens the console",
    "Dauerhafte Workflow-Timer, die Geschäftszeiten zählen. Ohne Befehl öffnet sich die Konsole"
))]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub globals: Globals,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    #[command(about = say(
        "Open the console on a throwaway store with lifelike, moving data",
        "Die Konsole auf einem Wegwerfspeicher mit lebensnahen, bewegten Daten öffnen"
    ))]
    Demo,
    #[command(about = say(
        "Compute and explain a due time; store nothing",
        "Eine Fälligkeit berechnen und erklären, ohne etwas zu speichern"
    ))]
    When(timers::WhenArgs),
    #[command(about = say("Create a timer", "Einen Timer anlegen"))]
    Add(timers::AddArgs),
    #[command(about = say(
        "Create timers from CSV, a workbook or JSON, all or none; timer options apply to every row",
        "Timer aus CSV, einer Arbeitsmappe oder JSON anlegen, alle oder keinen; Timer-Optionen gelten für jede Zeile"
    ))]
    Import(import::Args),
    #[command(subcommand)]
    #[command(about = say(
        "Write timers, events or a calendar of firings",
        "Timer, Ereignisse oder einen Kalender der Termine ausgeben"
    ))]
    Export(export::Command),
    #[command(about = say("List timers", "Timer auflisten"))]
    List(timers::ListArgs),
    #[command(about = say(
        "Show one timer with its explanation, history and log",
        "Einen Timer mit Erklärung, Verlauf und Protokoll zeigen"
    ))]
    Show {
        #[arg(value_parser = id)]
        id: TimerId,
    },
    #[command(about = say(
        "Block until a timer ends; exit 0 only if it completed",
        "Warten, bis ein Timer endet; Exit-Status 0 nur, wenn er abgeschlossen wurde"
    ))]
    Wait(timers::WaitArgs),
    #[command(flatten)]
    Operate(operate::OnTimers),
    #[command(about = say(
        "Take back a cancel, pause, resume, reschedule or recalculation",
        "Ein Stornieren, Anhalten, Fortsetzen, Verschieben oder Neuberechnen rückgängig machen"
    ))]
    Undo(undo::Args),
    #[command(about = say(
        "List what operators did, newest first, with the ids that undo takes",
        "Die Vorgänge der Bediener auflisten, neueste zuerst, mit den IDs für undo"
    ))]
    Operations {
        #[arg(long, value_name = "N")]
        #[arg(help = say("List at most this many", "Höchstens so viele auflisten"))]
        limit: Option<usize>,
    },
    #[command(about = say(
        "Print transitions and other events, oldest first",
        "Statuswechsel und andere Ereignisse ausgeben, älteste zuerst"
    ))]
    Events(events::Args),
    #[command(about = say(
        "Count the timers by state, and say who runs the engine",
        "Die Timer nach Status zählen und sagen, wo die Engine läuft"
    ))]
    Status,
    #[command(about = say(
        "List what needs attention, by cause and with its remedy",
        "Auflisten, was Aufmerksamkeit braucht, nach Ursache und mit Abhilfe"
    ))]
    Stuck(stuck::Args),
    #[command(about = say(
        "Chart how many timers fire in the next hour, day or week",
        "Als Diagramm zeigen, wie viele Timer binnen einer Stunde, eines Tages oder einer Woche auslösen"
    ))]
    Forecast(overview::ForecastArgs),
    #[command(subcommand)]
    #[command(about = say(
        "The data that timers and conditions read",
        "Die Datensätze, die Timer und Bedingungen lesen"
    ))]
    Record(records::Command),
    #[command(subcommand)]
    #[command(about = say(
        "The clocks that SLAs keep on records",
        "Die Uhren, die SLAs für Datensätze führen"
    ))]
    Sla(slas::Command),
    #[command(about = say(
        "Report how many SLA clocks were met and breached in a period",
        "Berichten, wie viele SLA-Uhren in einem Zeitraum eingehalten und verletzt wurden"
    ))]
    Report(report::Args),
    #[command(subcommand)]
    #[command(about = say("Workflow runs", "Läufe von Workflows"))]
    Workflow(workflows::Command),
    #[command(subcommand)]
    #[command(about = say("Deliveries of actions", "Zustellungen von Aktionen"))]
    Delivery(deliveries::Command),
    #[command(about = say(
        "Keep the deliveries of one action, or of all, waiting; timers still fire",
        "Die Zustellungen einer Aktion oder aller sperren; Timer lösen weiter aus"
    ))]
    Hold(holds::HoldArgs),
    #[command(about = say(
        "Show what waits behind a hold, and with --yes lift it",
        "Zeigen, was hinter einer Sperre wartet, und sie mit --yes aufheben"
    ))]
    Release(holds::ReleaseArgs),
    #[command(subcommand)]
    #[command(about = say("Working hours and holidays", "Arbeitszeiten und Feiertage"))]
    Schedule(schedules::Command),
    #[command(subcommand)]
    #[command(about = say("Move from ServiceNow", "Von ServiceNow umziehen"))]
    Servicenow(servicenow::Command),
    #[command(about = say(
        "Run the engine without a screen; with --listen, the HTTP API too",
        "Die Engine ohne Bildschirm betreiben; mit --listen auch die HTTP-API"
    ))]
    Serve(serve::Args),
    #[command(about = say(
        "Play a story of commands on a throwaway store and clock; send nothing",
        "Einen Ablauf von Befehlen mit Wegwerfspeicher und eigener Uhr abspielen, ohne etwas zu senden"
    ))]
    Simulate(story_options::Args),
    #[command(subcommand)]
    #[command(about = say(
        "Write, check or apply the config file",
        "Die Konfigurationsdatei schreiben, prüfen oder übernehmen"
    ))]
    Config(config::Command),
    #[command(about = say(
        "Check the config, the store, the engine, the zone rules and holiday coverage",
        "Konfiguration, Speicher, Engine, Zeitzonenregeln und die Reichweite der Feiertage prüfen"
    ))]
    Doctor {
        #[arg(long)]
        #[arg(help = say(
            "First rebuild the totals and indexes, and set unreadable timers and runs aside",
            "Zuerst Summen und Indizes neu aufbauen und unlesbare Timer und Läufe aussondern"
        ))]
        repair: bool,
    },
    #[command(about = say(
        "Write a consistent copy of the store, even while the engine runs",
        "Eine konsistente Kopie des Speichers schreiben, auch bei laufender Engine"
    ))]
    Backup { file: PathBuf },
    #[command(about = say(
        "Load a backup into a store that is new or empty",
        "Eine Sicherung in einen neuen oder leeren Speicher laden"
    ))]
    Restore { file: PathBuf },
    #[command(about = say(
        "Delete timers, runs and SLA clocks that ended long ago, with their history",
        "Längst beendete Timer, Läufe und SLA-Uhren samt Verlauf löschen"
    ))]
    Prune {
        #[arg(long, value_name = "DURATION", allow_hyphen_values = true)]
        #[arg(help = say("Such as 90d", "Etwa 90d"))]
        older_than: String,
    },
    #[command(about = say(
        "Print a shell's completion script",
        "Das Skript zur Vervollständigung in einer Shell ausgeben"
    ))]
    Completions { shell: clap_complete::Shell },
    #[command(about = say("Print the man page", "Die Handbuchseite ausgeben, auf Englisch"))]
    Man {
        #[arg(long, value_name = "FOLDER")]
        #[arg(help = say(
            "Write one page for each command into this folder",
            "Für jeden Befehl eine Seite in diesen Ordner schreiben"
        ))]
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
                | Self::Workflow(workflows::Command::List(_))
        )
    }
}

impl Arguments {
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
    use clap::CommandFactory;

    use super::*;

    fn read(line: &str) -> Result<Arguments, clap::Error> {
        let words = line.split(' ').map(OsString::from).collect();
        Ok(Arguments::read_with(&mut Arguments::command(), words)?.0)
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
