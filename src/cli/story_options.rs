//! The arguments of `simulate`.

use std::path::PathBuf;

use super::help::{self, say};
use crate::service::SimulationLimits;
use crate::text::Wording;

pub const DEFAULT_HORIZON: &str = "365d";

const EXAMPLE: Wording = Wording("\
A story has a time and a waitdeck command on each line. +3h is that long after the line before:

  2027-03-05T10:00:00Z  record set INC-1 state=open priority=P2
  +3h                   record set INC-1 state=waiting
  +2d                   sla list

Nothing is sent, and the store is not changed. With --json, only the events are printed.", "\
Ein Ablauf hat in jeder Zeile eine Zeit und einen waitdeck-Befehl. +3h heißt so lange nach der Zeile davor:

  2027-03-05T10:00:00Z  record set INC-1 state=open priority=P2
  +3h                   record set INC-1 state=waiting
  +2d                   sla list

Nichts wird gesendet, und der Speicher bleibt unverändert. Mit --json erscheinen nur die Ereignisse.");

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE.get(help::language()))]
pub struct Args {
    #[arg(help = say("The story; `-` reads stdin", "Der Ablauf; `-` liest die Standardeingabe"))]
    pub file: PathBuf,
    #[arg(long, value_name = "DURATION", default_value = DEFAULT_HORIZON)]
    #[arg(help = say(
        "How long the clock runs on after the last line, while anything is due",
        "Wie lange die Uhr nach der letzten Zeile weiterläuft, solange etwas fällig wird"
    ))]
    pub horizon: String,
    #[arg(long, value_name = "NAME")]
    #[arg(help = say(
        "The zone of the transcript, and of lines' times without an offset [default: the config's console.zone, else UTC]",
        "Die Zeitzone des Protokolls und der Zeiten ohne Offset [Standard: console.zone der Konfiguration, sonst UTC]"
    ))]
    pub zone: Option<String>,
    #[arg(long, value_name = "N", default_value_t = SimulationLimits::DEFAULT.events)]
    #[arg(help = say("Stop after this many events", "Nach so vielen Ereignissen aufhören"))]
    pub max_events: u32,
    #[arg(long, value_name = "DURATION", default_value = "1m")]
    #[arg(help = say(
        "Give up after this long on the real clock",
        "Nach so viel echter Zeit aufgeben"
    ))]
    pub timeout: String,
}
