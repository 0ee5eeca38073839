//! The arguments and parsers that several commands share.

use std::ffi::OsString;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::help::say;
use crate::text::Language;
use crate::{Error, Result, text};

pub const CONFIG_VARIABLE: &str = "WAITDECK_CONFIG";

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = say("Options for every command", "Optionen für jeden Befehl"))]
pub struct Globals {
    #[arg(long, global = true, env = "WAITDECK_DB", hide_env_values = true, value_name = "PATH")]
    #[arg(help = say(
        "The store [default: waitdeck/waitdeck.db in the data folder]",
        "Der Speicher [Standard: waitdeck/waitdeck.db im Datenordner]"
    ))]
    pub db: Option<OsString>,
    #[arg(
        long,
        global = true,
        env = CONFIG_VARIABLE,
        hide_env_values = true,
        value_name = "PATH"
    )]
    #[arg(help = say(
        "The config file [default: waitdeck/config.toml in the config folder]",
        "Die Konfigurationsdatei [Standard: waitdeck/config.toml im Konfigurationsordner]"
    ))]
    pub config: Option<OsString>,
    #[arg(long, global = true)]
    #[arg(help = say(
        "Print JSON: one object, or one a line for lists",
        "JSON ausgeben: ein Objekt, bei Listen eines je Zeile"
    ))]
    pub json: bool,
    #[arg(long, global = true)]
    #[arg(help = say("Refuse every change to the store", "Jede Änderung am Speicher ablehnen"))]
    pub read_only: bool,
    #[arg(long, global = true)]
    #[arg(help = say("Draw with ASCII characters only", "Nur mit ASCII-Zeichen zeichnen"))]
    pub ascii: bool,
    #[arg(long, global = true, value_parser = one_of::<Language>())]
    #[arg(help = say(
        "The language of messages [default: the config's, else the locale's]",
        "Die Sprache der Meldungen [Standard: die der Konfiguration, sonst die des Systems]"
    ))]
    pub lang: Option<Language>,
}

#[derive(Debug, clap::Args)]
pub struct Reason {
    #[arg(long, value_name = "TEXT")]
    #[arg(help = say("Why, for the history", "Der Grund, für den Verlauf"))]
    pub reason: Option<String>,
}

/// Parses an id, also as the console and these commands print it: `#42`.
pub fn id(text: &str) -> Result<i64> {
    text.trim().trim_start_matches('#').parse().map_err(|_| {
        Error::invalid(text!("an id is a number, such as 42", "Eine ID ist eine Zahl, etwa 42."))
    })
}

/// Parses an id where `--filter` may stand in its place.
pub fn id_in_place_of_filter(text: &str) -> Result<i64> {
    id(text).map_err(|_| {
        Error::invalid(text!(
            "an id is a number, such as 42; a filter goes after --filter",
            "Eine ID ist eine Zahl, etwa 42. Ein Filter steht hinter --filter."
        ))
    })
}

/// Parses the name of one of the variants of `T`, which help and completions list.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantArray + std::str::FromStr<Err = strum::ParseError>,
    T: Copy + Into<&'static str> + Send + Sync,
{
    PossibleValuesParser::new(crate::model::names::<T>()).try_map(|name| name.parse::<T>())
}
