//! Reads the command line, and answers `--help` and bad usage in the reader's language.
//!
//! A line is read in English first. Only if that gives help or an error is the language looked up, so
//! a good line costs no more than it would with one language.

mod german_errors;
mod german_help;
mod language;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::process::ExitCode;

use clap::CommandFactory;
use clap::builder::StyledStr;
use clap::error::ErrorKind;

use super::commands::Arguments;
use super::help;
use crate::text::Language;

/// Reads this process's arguments. If they ask for help or are wrong, it prints the answer and gives
/// the exit status.
pub fn read_process_arguments() -> Result<Arguments, ExitCode> {
    let words: Vec<_> = std::env::args_os().collect();
    let read = |language, words| Arguments::read_with(&mut parser(language), words);
    let error = match read(Language::English, words.clone()) {
        Ok((arguments, _)) => return Ok(arguments),
        Err(error) => error,
    };
    if error.kind() == ErrorKind::DisplayVersion {
        return Err(print(&error, Language::English));
    }
    let language = language::of_reader(&words);
    let error = read(language, language::without_flag_after_help(words)).err().unwrap_or(error);
    Err(print(&error, language))
}

pub fn parser(language: Language) -> clap::Command {
    let parser = help::in_language(language, Arguments::command);
    match language {
        Language::English => parser,
        Language::German => german_help::complete(parser),
    }
}

/// The help or the message that `error` stands for. It must come from the parser for `language`.
pub fn render(error: &clap::Error, language: Language) -> StyledStr {
    let is_help = matches!(
        error.kind(),
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    );
    match language {
        Language::English => error.render(),
        Language::German if is_help => german_help::with_headings(&error.render()),
        Language::German => german_errors::render(error),
    }
}

/// What is wrong with a line, without the label before it and the pointer to `--help` after it.
pub fn cause(error: &clap::Error, language: Language) -> String {
    let (label, pointer) = language.pick(("error: ", "For more"), ("Fehler: ", "Mehr dazu"));
    let rendered = render(error, language).to_string();
    let lines = rendered.trim_start_matches(label).lines().map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with(pointer));
    lines.collect::<Vec<_>>().join("\n  ")
}

fn print(error: &clap::Error, language: Language) -> ExitCode {
    let text = render(error, language).ansi().to_string();
    // These streams keep the colours only for a terminal. If one is closed, nobody is left to tell.
    if error.use_stderr() {
        let _ = anstream::stderr().write_all(text.as_bytes());
        ExitCode::from(2)
    } else {
        let _ = anstream::stdout().write_all(text.as_bytes());
        ExitCode::SUCCESS
    }
}
