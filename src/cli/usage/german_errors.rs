//! Words clap's errors in German, from the facts that each one carries.

use std::error::Error as _;
use std::num::{IntErrorKind, ParseIntError};

use clap::builder::{StyledStr, Styles};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use tracing::level_filters::ParseLevelFilterError;

use super::german_help::with_headings;
use crate::text::{Language, excerpt};

pub fn render(error: &clap::Error) -> StyledStr {
    let styles = Styles::default();
    let (alarm, valid, literal) = (styles.get_error(), styles.get_valid(), styles.get_literal());
    let mut paragraphs = vec![format!("{alarm}Fehler:{alarm:#} {}", problem(error))];
    let tips: Vec<_> = tips(error).map(|tip| format!("  {valid}Tipp:{valid:#} {tip}")).collect();
    if !tips.is_empty() {
        paragraphs.push(tips.join("\n"));
    }
    if let Some(ContextValue::StyledStr(usage)) = error.get(ContextKind::Usage) {
        paragraphs.push(with_headings(usage).ansi().to_string());
    }
    paragraphs.push(format!("Mehr dazu zeigt {literal}--help{literal:#}.\n"));
    paragraphs.join("\n\n").into()
}

/// One kind of fact about an error. Each may be missing, single or a list.
fn facts(error: &clap::Error, kind: ContextKind) -> Vec<String> {
    match error.get(kind) {
        None | Some(ContextValue::None) => Vec::new(),
        Some(ContextValue::Strings(texts)) => texts.clone(),
        Some(ContextValue::StyledStrs(texts)) => texts.iter().map(ToString::to_string).collect(),
        Some(single) => vec![single.to_string()],
    }
}

fn problem(error: &clap::Error) -> String {
    let arguments = facts(error, ContextKind::InvalidArg);
    let argument = arguments.concat();
    let value = excerpt(&facts(error, ContextKind::InvalidValue).concat());
    let command = excerpt(&facts(error, ContextKind::InvalidSubcommand).concat());
    match error.kind() {
        ErrorKind::UnknownArgument => {
            format!("Das Argument „{}“ wird hier nicht erwartet.", excerpt(&argument))
        }
        ErrorKind::InvalidSubcommand => format!("Der Befehl „{command}“ ist unbekannt."),
        ErrorKind::MissingSubcommand => {
            let choices = choices("Befehle", &facts(error, ContextKind::ValidSubcommand));
            format!("Auf „{command}“ muss ein Befehl folgen.{choices}")
        }
        ErrorKind::MissingRequiredArgument if arguments.len() == 1 => {
            format!("Diese Angabe fehlt:{}", indented(&arguments))
        }
        ErrorKind::MissingRequiredArgument => {
            format!("Diese Angaben fehlen:{}", indented(&arguments))
        }
        ErrorKind::InvalidValue => {
            let choices = choices("mögliche Werte", &facts(error, ContextKind::ValidValue));
            if value.is_empty() {
                format!("Für „{argument}“ fehlt der Wert.{choices}")
            } else {
                format!("„{value}“ ist kein gültiger Wert für „{argument}“.{choices}")
            }
        }
        ErrorKind::ValueValidation => {
            let reason = why_invalid(error).map(|reason| format!(" {reason}")).unwrap_or_default();
            format!("„{value}“ ist kein gültiger Wert für „{argument}“.{reason}")
        }
        ErrorKind::TooManyValues => format!("Der Wert „{value}“ ist für „{argument}“ zu viel."),
        ErrorKind::TooFewValues | ErrorKind::WrongNumberOfValues => {
            format!("Die Anzahl der Werte für „{argument}“ stimmt nicht.")
        }
        ErrorKind::ArgumentConflict => conflict(&argument, &facts(error, ContextKind::PriorArg)),
        ErrorKind::InvalidUtf8 => "Ein Argument ist kein gültiges UTF-8.".to_owned(),
        _ => "Der Aufruf ist ungültig.".to_owned(),
    }
}

fn conflict(argument: &str, others: &[String]) -> String {
    match others {
        [] => format!("„{argument}“ passt nicht zu den übrigen Angaben."),
        [same] if same == argument => format!("„{argument}“ darf nur einmal vorkommen."),
        [other] => format!("„{argument}“ und „{other}“ schließen einander aus."),
        _ => format!("„{argument}“ geht nicht zusammen mit:{}", indented(others)),
    }
}

fn indented(lines: &[String]) -> String {
    format!("\n  {}", lines.join("\n  "))
}

fn choices(label: &str, names: &[String]) -> String {
    if names.is_empty() { String::new() } else { format!("\n  [{label}: {}]", names.join(", ")) }
}

/// What the parser of a value had against it.
fn why_invalid(error: &clap::Error) -> Option<String> {
    let source = error.source()?;
    if let Some(ours) = source.downcast_ref::<crate::Error>() {
        return Some(ours.message.get(Language::German).to_owned());
    }
    if source.is::<ParseLevelFilterError>() {
        return Some("Zur Auswahl stehen: off, error, warn, info, debug, trace.".to_owned());
    }
    if let Some(number) = source.downcast_ref::<ParseIntError>() {
        let reason = match number.kind() {
            IntErrorKind::PosOverflow => "Die Zahl ist zu groß.",
            IntErrorKind::NegOverflow => "Die Zahl ist zu klein.",
            _ => "Erwartet wird eine ganze Zahl, etwa 10.",
        };
        return Some(reason.to_owned());
    }
    // clap gives a range only as text: `0 is not in 1..=1000`.
    let text = source.to_string();
    let (least, end) = text.split_once(" is not in ")?.1.split_once("..")?;
    let most: i64 = match end.strip_prefix('=') {
        Some(most) => most.parse().ok()?,
        None => end.parse::<i64>().ok()? - 1,
    };
    Some(format!("Erlaubt ist {least} bis {most}."))
}

fn tips(error: &clap::Error) -> impl Iterator<Item = String> {
    let kinds =
        [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg, ContextKind::SuggestedValue];
    // The likeliest name comes last.
    let names: Vec<_> = kinds.iter().flat_map(|kind| facts(error, *kind)).rev().collect();
    let similar = (!names.is_empty()).then(|| format!("Meinten Sie „{}“?", names.join("“ oder „")));
    let others = facts(error, ContextKind::Suggested).into_iter().filter_map(|it| other_tip(&it));
    similar.into_iter().chain(others)
}

/// clap gives these three tips only as English sentences.
fn other_tip(english: &str) -> Option<String> {
    if let Some(rest) = english.strip_prefix("to pass '") {
        let (value, line) = rest.strip_suffix('\'')?.split_once("' as a value, use '")?;
        let (value, line) = (excerpt(value), excerpt(line));
        return Some(format!("Soll „{value}“ ein Wert sein, schreiben Sie „{line}“."));
    }
    if let Some(rest) = english.strip_prefix("subcommand '") {
        let (command, _) = rest.split_once('\'')?;
        return Some(format!("„{command}“ ist ein Befehl. Lassen Sie das „--“ davor weg."));
    }
    let line = english.strip_prefix('\'')?.strip_suffix("' exists")?;
    Some(format!("Meinten Sie „{line}“?"))
}
