//! The flags for the arguments of an operation.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};

use super::help::{self, say};
use super::options::{arguments, read_script};
use crate::calendar::Zone;
use crate::model::{Argument, ArgumentKind, ArgumentValues, TimerOption, ValueKind};
use crate::{Result, tr};

/// The flag that takes an option of a timer away.
const UNSET: &str = "unset";
/// A date that follows the id without its flag, as in `reschedule 7 +2h`.
const DATE_AS_WORD: &str = "date-as-word";

pub fn declare(command: Command, argument: &Argument) -> Command {
    let language = help::language();
    let description = argument.help.get(language);
    let option = Arg::new(argument.name).long(argument.name).help(description);
    let option = option.required(argument.is_required);
    match argument.kind {
        ArgumentKind::Text => command.arg(option.value_name("TEXT")),
        ArgumentKind::Date => {
            let help = tr!(language, "The zone of --{}", "Die Zeitzone für --{}", argument.name);
            let zone = Arg::new("zone").long("zone").value_name("NAME").help(help);
            let option = option.value_name("DATE").required(false).allow_hyphen_values(true);
            let word = Arg::new(DATE_AS_WORD).value_name("DATE").allow_hyphen_values(true);
            let word =
                word.help(tr!(language, "The same as --{}", "Dasselbe wie --{}", argument.name));
            let either = ArgGroup::new("date").args([argument.name, DATE_AS_WORD]);
            command.args([option, word, zone]).group(either.required(argument.is_required))
        }
        ArgumentKind::Switch => command.arg(option.action(ArgAction::SetTrue)),
        ArgumentKind::LiveStep => command.arg(option.value_name("STEP")),
        ArgumentKind::Outcome => command.arg(option.value_name("OUTCOME")),
        ArgumentKind::StepMap => {
            let option = option.help(tr!(
                language,
                "{description} (repeatable)",
                "{description} (mehrfach möglich)"
            ));
            command.arg(option.value_name("OLD=NEW").action(ArgAction::Append))
        }
        // It follows the ids, and is declared with them.
        ArgumentKind::Destination => command,
        ArgumentKind::TimerOptions => declare_timer_options(command),
    }
}

fn declare_timer_options(command: Command) -> Command {
    let mut flags: Vec<Arg> = TimerOption::editable().flat_map(arguments).collect();
    let keys: Vec<_> = TimerOption::editable().map(TimerOption::key).collect();
    let unset = Arg::new(UNSET).long(UNSET).value_name("OPTION").action(ArgAction::Append);
    let unset = unset.value_parser(keys).hide_possible_values(true);
    flags.push(unset.help(say(
        "Take an option away, such as schedule, percent or follow (repeatable)",
        "Eine Option entfernen, etwa schedule, percent oder follow (mehrfach möglich)",
    )));
    let changes = ArgGroup::new("changes").args(flags.iter().map(Arg::get_id));
    let start = say(
        "Count from this date, in place of the timer's own start",
        "Ab diesem Datum zählen, anstelle des eigenen Starts",
    );
    let command = command.args(flags).group(changes.multiple(true).required(true));
    let command = command.mut_arg(TimerOption::Start.flag(), |flag| flag.help(start));
    command
        .override_usage(say("waitdeck edit <ID>... <OPTIONS>", "waitdeck edit <ID>... <OPTIONEN>"))
}

pub fn read(matches: &ArgMatches, argument: &Argument, values: &mut ArgumentValues) -> Result<()> {
    let texts = |name: &str| matches.get_many::<String>(name).into_iter().flatten();
    match argument.kind {
        ArgumentKind::Switch if matches.get_flag(argument.name) => values.set(argument, "true"),
        ArgumentKind::Switch | ArgumentKind::Destination => {}
        ArgumentKind::TimerOptions => read_timer_options(matches, values)?,
        ArgumentKind::Date => {
            texts(argument.name)
                .chain(texts(DATE_AS_WORD))
                .for_each(|text| values.set(argument, text));
        }
        _ => texts(argument.name).for_each(|text| values.add(argument, text)),
    }
    if argument.kind == ArgumentKind::Date
        && let Some(zone) = texts("zone").next()
    {
        let zone = Zone::parse(zone).map_err(|error| error.at("zone"))?;
        values.set_zone(zone);
    }
    Ok(())
}

fn read_timer_options(matches: &ArgMatches, values: &mut ArgumentValues) -> Result<()> {
    let unset = matches.get_many::<String>(UNSET).into_iter().flatten();
    for option in unset.filter_map(|key| TimerOption::from_key(key)) {
        values.set_option(option, "");
    }
    for option in TimerOption::editable() {
        if let ValueKind::Switch { default, .. } = option.kind() {
            if matches.get_flag(&option.flag()) {
                values.set_option(option, (!default).to_string());
            }
        } else if let Some(text) = matches.get_one::<String>(&option.flag()) {
            values.set_option(option, text);
        }
        if let Some(path) = option.file_flag().and_then(|flag| matches.get_one::<PathBuf>(&flag)) {
            values.set_option(option, read_script(path)?);
        }
    }
    Ok(())
}
