//! Finds the reader's language on a command line that the parser has refused.

use std::ffi::{OsStr, OsString};

use crate::cli::arguments::CONFIG_VARIABLE;
use crate::cli::context::config_path;
use crate::config::Config;
use crate::text::Language;

/// The language that `--lang` names, else the config's, else the locale's.
pub fn of_reader(words: &[OsString]) -> Language {
    let asked = value_of("--lang", words).and_then(|code| code.to_str()?.parse().ok());
    asked.or_else(|| of_config(words)).unwrap_or_else(Language::of_locale)
}

fn of_config(words: &[OsString]) -> Option<Language> {
    let variable = std::env::var_os(CONFIG_VARIABLE);
    let path = config_path(value_of("--config", words).or(variable.as_deref())).ok()?;
    Config::language_in(&path)
}

/// The parser stops at `--help` or at a mistake, and so misses the flags after it.
fn value_of<'a>(flag: &str, words: &'a [OsString]) -> Option<&'a OsStr> {
    let mut words = words.iter().take_while(|word| *word != "--");
    let mut value = None;
    while let Some(word) = words.next() {
        if word == flag {
            value = words.next().map(OsString::as_os_str);
        } else if let Some((name, joined)) = word.to_str().and_then(|word| word.split_once('='))
            && name == flag
        {
            value = Some(OsStr::new(joined));
        }
    }
    value
}

/// clap takes each word after `help` for the name of a command, even `--lang`.
pub fn without_flag_after_help(mut words: Vec<OsString>) -> Vec<OsString> {
    let is_code = |code: &str| code.parse::<Language>().is_ok();
    let Some(help) = words.iter().position(|word| word == "help") else { return words };
    let rest: Vec<_> = words[help..].iter().map(|word| word.to_string_lossy()).collect();
    let length = match rest.as_slice() {
        [.., flag, code] if flag == "--lang" && is_code(code) => 2,
        [.., flag] if flag.strip_prefix("--lang=").is_some_and(is_code) => 1,
        _ => 0,
    };
    words.truncate(words.len() - length);
    words
}
