//! The timer options that `when`, `add` and `import` share.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};

use super::failure::cannot_read;
use super::help::{self, say};
use crate::calendar::Zone;
use crate::model::{
    OptionGroup, Section, TimerOption, TimerRequest, ValueKind, limits, parse_run_id,
};
use crate::text::Text;
use crate::{Error, Result, text};

/// The group of options of which a timer needs exactly one.
pub const SOURCE: &str = "source";

/// The flags that the table of timer options declares, as they were given.
#[derive(Debug, Default)]
pub struct TimerOptions {
    texts: Vec<(TimerOption, String)>,
    /// These are read only when the request is made, so that a failure is no error of usage.
    script_files: Vec<(TimerOption, PathBuf)>,
}

impl TimerOptions {
    pub fn into_request(self) -> Result<TimerRequest> {
        let mut request = TimerRequest::default();
        for (option, path) in self.script_files {
            request.put(option, &read_script(&path)?)?;
        }
        for (option, text) in self.texts {
            request.put(option, &text).map_err(naming_the_option)?;
        }
        Ok(request)
    }
}

impl clap::Args for TimerOptions {
    fn augment_args(command: Command) -> Command {
        command.args(shared_options().flat_map(arguments))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for TimerOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Self::default();
        for option in shared_options() {
            if let ValueKind::Switch { default, .. } = option.kind() {
                if matches.get_flag(&option.flag()) {
                    given.texts.push((option, (!default).to_string()));
                }
            } else if let Some(texts) = matches.get_many::<String>(&option.flag()) {
                given.texts.extend(texts.map(|text| (option, text.clone())));
            }
            if let Some(flag) = option.file_flag()
                && let Some(path) = matches.get_one::<PathBuf>(&flag)
            {
                given.script_files.push((option, path.clone()));
            }
        }
        Ok(given)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// Only `add` takes a name and a key, and it declares those itself.
fn shared_options() -> impl Iterator<Item = TimerOption> {
    TimerOption::all().filter(|option| option.row().section != Section::Identity)
}

/// The option's flag. A script has two: one for a file, and one for its text.
pub fn arguments(option: TimerOption) -> Vec<Arg> {
    let flag = with_value(argument(option, option.flag()), option.kind());
    match option.file_flag() {
        Some(name) => {
            let file = argument(option, name).value_name("FILE");
            vec![
                file.value_parser(value_parser!(PathBuf)),
                flag.help(say("The same as source text", "Dasselbe als Quelltext")),
            ]
        }
        None => vec![flag],
    }
}

fn argument(option: TimerOption, name: String) -> Arg {
    let row = option.row();
    let help = row.flag_help.get(help::language());
    let argument = Arg::new(name.clone()).long(name).help(help).help_heading(heading(row.section));
    let Some(group) = option.group() else { return argument };
    if group == OptionGroup::Source {
        return argument.group(SOURCE);
    }
    let mut rivals: Vec<_> =
        TimerOption::in_group(group).filter(|other| *other != option).collect();
    if group == OptionGroup::Wait {
        rivals.extend(TimerOption::UNADJUSTABLE);
    }
    let flags = rivals.into_iter().flat_map(|rival| [rival.file_flag(), Some(rival.flag())]);
    argument.conflicts_with_all(flags.flatten())
}

/// A value that starts with a hyphen is let through where our own error explains it better.
fn with_value(argument: Arg, kind: ValueKind) -> Arg {
    match kind {
        ValueKind::Text => {
            let name = argument.get_id().as_str().to_uppercase();
            argument.value_name(name)
        }
        ValueKind::Key | ValueKind::Record => argument.value_name("KEY"),
        ValueKind::Run => argument
            .value_name("ID")
            .value_parser(|text: &str| parse_run_id(text).map(|id| id.to_string())),
        ValueKind::Duration => argument.value_name("DURATION").allow_hyphen_values(true),
        ValueKind::Date => argument.value_name("DATE"),
        ValueKind::Percent | ValueKind::Number => {
            argument.value_name("N").allow_hyphen_values(true)
        }
        ValueKind::FieldPath => argument.value_name("PATH"),
        ValueKind::Script => argument.value_name("SOURCE").allow_hyphen_values(true),
        ValueKind::Values => argument.value_name("PATH=VALUE").action(ArgAction::Append),
        ValueKind::Name(_) => argument.value_name("NAME"),
        ValueKind::Word(words) => {
            let name = argument.get_id().as_str().to_uppercase();
            argument.value_name(name).value_parser(PossibleValuesParser::new(words))
        }
        ValueKind::Switch { .. } => argument.action(ArgAction::SetTrue),
    }
}

fn heading(section: Section) -> Option<&'static str> {
    match section {
        Section::Identity => None,
        Section::Source => Some(say("Based on", "Basierend auf")),
        Section::Series => {
            Some(say("Series (with --every or --cron)", "Serie (mit --every oder --cron)"))
        }
        Section::Wait => Some(say(
            "Wait (with --at, --field or --relative)",
            "Warten (mit --at, --field oder --relative)",
        )),
        Section::Hours => Some(say("Which hours count", "Welche Stunden zählen")),
        Section::Record => Some(say("Record", "Datensatz")),
        Section::Start => Some(say("Start", "Beginn")),
        Section::Firing => Some(say("On firing", "Beim Auslösen")),
    }
}

/// Starts the message with the option at fault, as it is spelt here.
pub fn naming_the_option(error: Error) -> Error {
    match error.field.as_deref() {
        None | Some("name" | "workflow") => error,
        Some(field) => {
            let option = format!("--{}:", field.replace('_', "-"));
            error.within(Text::verbatim(option))
        }
    }
}

pub fn read_script(path: &Path) -> Result<String> {
    let read = || {
        let decoded = encoding_rs_io::DecodeReaderBytes::new(File::open(path)?);
        let mut bytes = Vec::new();
        decoded.take(limits::SCRIPT as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().map_err(|error| cannot_read(path, &error))?;
    let path = path.display();
    if bytes.len() > limits::SCRIPT {
        return Err(Error::too_large(text!(
            "{path} is larger than the limit for a script, {} bytes.",
            "{path} ist größer als die für Skripte erlaubten {} Bytes.",
            limits::SCRIPT
        )));
    }
    String::from_utf8(bytes).map_err(|_| {
        Error::invalid(text!(
            "{path} is not UTF-8 text. Save it as UTF-8.",
            "{path} ist kein UTF-8-Text. Speichern Sie die Datei als UTF-8."
        ))
    })
}

/// Reads the value of a `--zone` option.
pub fn zone(name: Option<&str>) -> Result<Option<Zone>> {
    name.map(Zone::parse).transpose().map_err(|error| naming_the_option(error.at("zone")))
}

#[cfg(test)]
mod tests {
    use clap::{Args, FromArgMatches};
    use serde_json::json;

    use super::*;
    use crate::model::command_line;
    use crate::model::option_examples::request_with;

    /// Reads the flags of the command that is copied for `request`.
    fn through_flags(request: &TimerRequest) -> TimerRequest {
        let words = shlex::split(&command_line(request)).unwrap();
        let add = TimerOptions::augment_args(Command::new("add").arg(Arg::new("name")));
        let matches = add.try_get_matches_from(&words[1..]).unwrap();
        TimerOptions::from_arg_matches(&matches).unwrap().into_request().unwrap()
    }

    #[test]
    fn every_option_survives_being_copied_as_a_command() {
        for option in shared_options() {
            let request = request_with(option);
            assert_eq!(through_flags(&request), request, "{option:?}");
        }
    }

    #[test]
    fn a_copied_command_keeps_a_default_that_is_spelt_out_and_nested_values() {
        let request = json!({ "duration": "1h", "follow": true, "set": { "team": { "size": 3 } } });
        let copy = through_flags(&serde_json::from_value(request).unwrap());
        assert_eq!(json!(copy), json!({ "duration": "1h", "set": { "team.size": 3 } }));
    }
}
