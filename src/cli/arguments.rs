//! The arguments and parsers that several commands share.

use std::ffi::OsString;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::text::Language;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Globals {
    /// The store [default: waitdeck/waitdeck.db in the data folder]
    #[arg(long, global = true, env = "WAITDECK_DB", hide_env_values = true, value_name = "PATH")]
    pub db: Option<OsString>,
    /// The config file [default: waitdeck/config.toml in the config folder]
    #[arg(
        long,
        global = true,
        env = "WAITDECK_CONFIG",
        hide_env_values = true,
        value_name = "PATH"
    )]
    pub config: Option<OsString>,
    /// Print JSON: one object, or one a line for lists
    #[arg(long, global = true)]
    pub json: bool,
    /// Refuse every change to the store
    #[arg(long, global = true)]
    pub read_only: bool,
    /// Draw with ASCII characters only
    #[arg(long, global = true)]
    pub ascii: bool,
    /// The language of messages [default: the config's, else the locale's]
    #[arg(long, global = true, value_parser = one_of::<Language>())]
    pub lang: Option<Language>,
}

#[derive(Debug, clap::Args)]
pub struct Reason {
    /// Why, for the history
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
}

/// Parses an id, also as the console and these commands print it: `#42`.
pub fn id(text: &str) -> Result<i64, &'static str> {
    text.trim().trim_start_matches('#').parse().map_err(|_| "an id is a number, such as 42")
}

/// Parses an id where `--filter` may stand in its place.
pub fn id_in_place_of_filter(text: &str) -> Result<i64, &'static str> {
    id(text).map_err(|_| "an id is a number, such as 42; a filter goes after --filter")
}

/// Parses the name of one of the variants of `T`, which help and completions list.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantArray + std::str::FromStr<Err = strum::ParseError>,
    T: Copy + Into<&'static str> + Send + Sync,
{
    PossibleValuesParser::new(crate::model::names::<T>()).try_map(|name| name.parse::<T>())
}
