//! Puts into German what clap itself adds to the help: headings, placeholders and notes on values.

use clap::builder::{StyledStr, Styles};
use clap::{Arg, ArgAction, Command};

/// The words of which the names of values are made. A test asks for each one that is in use.
pub const PLACEHOLDERS: &[(&str, &str)] = &[
    ("ACTION", "AKTION"),
    ("ADDR", "ADRESSE"),
    ("CLOSED", "REGEL"),
    ("COLUMN", "SPALTE"),
    ("CONTAINING", "TEXT"),
    ("CRON", "CRON"),
    ("DATE", "DATUM"),
    ("DELIMITER", "TRENNZEICHEN"),
    ("DURATION", "DAUER"),
    ("EVERY", "INTERVALL"),
    ("FIELD", "FELD"),
    ("FILE", "DATEI"),
    ("FILTER", "FILTER"),
    ("FOLDER", "ORDNER"),
    ("FORMAT", "FORMAT"),
    ("FROM", "VON"),
    ("ID", "ID"),
    ("KEY", "SCHLÜSSEL"),
    ("LANG", "SPRACHE"),
    ("LEVEL", "STUFE"),
    ("MISSED", "REGEL"),
    ("MONTH", "MONAT"),
    ("N", "N"),
    ("NAME", "NAME"),
    ("NEW", "NEU"),
    ("OLD", "ALT"),
    ("OPERATION", "VORGANG"),
    ("OPTION", "OPTION"),
    ("ORDER", "REIHENFOLGE"),
    ("OUTCOME", "ERGEBNIS"),
    ("PATH", "PFAD"),
    ("SHELL", "SHELL"),
    ("SOURCE", "QUELLTEXT"),
    ("SPAN", "ZEITRAUM"),
    ("STATE", "STATUS"),
    ("STEP", "SCHRITT"),
    ("TARGET", "ZIEL"),
    ("TEXT", "TEXT"),
    ("TIME", "UHRZEIT"),
    ("TO", "BIS"),
    ("UNIT", "EINHEIT"),
    ("VALUE", "WERT"),
    ("YEAR", "JAHR"),
    ("ZONE", "ZEITZONE"),
];

/// Completes a parser whose own texts are German.
pub fn complete(mut parser: Command) -> Command {
    // Only now does clap add `help`, `--help` and `--version`.
    parser.build();
    complete_command(parser)
}

fn complete_command(mut command: Command) -> Command {
    if command.get_name() == "help" {
        command = command.about("Diese Hilfe oder die der genannten Befehle zeigen");
    }
    command
        .subcommand_help_heading("Befehle")
        .subcommand_value_name("BEFEHL")
        .mut_args(complete_argument)
        .mut_subcommands(complete_command)
}

fn complete_argument(argument: Arg) -> Arg {
    match argument.get_action() {
        ArgAction::Help if argument.get_long_help().is_some() => argument
            .help("Die Hilfe zeigen (ausführlich mit --help)")
            .long_help("Die Hilfe zeigen (kurz mit -h)"),
        ArgAction::Help => argument.help("Die Hilfe zeigen"),
        ArgAction::Version => argument.help("Die Version zeigen"),
        _ => with_notes(with_placeholders(argument)),
    }
}

fn with_placeholders(argument: Arg) -> Arg {
    let Some(names) = argument.get_value_names() else { return argument };
    let names: Vec<_> = names.iter().map(|name| placeholder(name)).collect();
    argument.value_names(names)
}

/// Translates word by word, as in `PATH=VALUE`.
fn placeholder(name: &str) -> String {
    let is_between_words = |c: char| !c.is_alphabetic();
    let mut german = String::new();
    for part in name.split_inclusive(is_between_words) {
        let word = part.trim_end_matches(is_between_words);
        let known = PLACEHOLDERS.iter().find(|(english, _)| *english == word);
        german.push_str(known.map_or(word, |(_, german)| german));
        german.push_str(&part[word.len()..]);
    }
    german
}

/// clap's notes, such as `[default: due]`, cannot be reworded. So they are hidden, and ours join the
/// description before it is wrapped.
fn with_notes(mut argument: Arg) -> Arg {
    let mut parts: Vec<String> = argument.get_help().iter().map(ToString::to_string).collect();
    if let Some(variable) = argument.get_env() {
        let value = std::env::var_os(variable).unwrap_or_default();
        let is_hidden = argument.is_hide_env_values_set();
        let value = if is_hidden { String::new() } else { format!("={}", value.display()) };
        parts.push(format!("[Umgebung: {}{value}]", variable.display()));
        argument = argument.hide_env(true);
    }
    if let [default] = argument.get_default_values()
        && argument.get_action().takes_values()
        && !argument.is_hide_default_value_set()
    {
        parts.push(format!("[Standard: {}]", default.display()));
        argument = argument.hide_default_value(true);
    }
    let aliases = argument.get_visible_aliases().unwrap_or_default();
    if !aliases.is_empty() {
        parts.push(format!("[auch: --{}]", aliases.join(", --")));
        let all = argument.get_all_aliases().unwrap_or_default();
        let all: Vec<_> = all.into_iter().map(str::to_owned).collect();
        argument = argument.visible_alias(None).aliases(all);
    }
    let values = argument.get_possible_values();
    if !values.is_empty() && !argument.is_hide_possible_values_set() {
        let names: Vec<_> = values.iter().map(|value| value.get_name()).collect();
        parts.push(format!("[mögliche Werte: {}]", names.join(", ")));
        argument = argument.hide_possible_values(true);
    }
    if parts.is_empty() { argument } else { argument.help(parts.join(" ")) }
}

/// Replaces the words that clap has no setting for. A heading is known by its style.
pub fn with_headings(rendered: &StyledStr) -> StyledStr {
    let styles = Styles::default();
    let mut text = rendered.ansi().to_string().replace("[OPTIONS]", "[OPTIONEN]");
    for (style, english, german) in [
        (styles.get_usage(), "Usage", "Aufruf"),
        (styles.get_header(), "Arguments", "Argumente"),
        (styles.get_header(), "Options", "Optionen"),
    ] {
        text = text.replace(&format!("{style}{english}:"), &format!("{style}{german}:"));
    }
    text.into()
}
