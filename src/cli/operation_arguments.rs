//! The flags for the arguments of an operation.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command};

use super::options::{arguments, read_script};
use crate::Result;
use crate::calendar::Zone;
use crate::model::{Argument, ArgumentKind, ArgumentValues, TimerOption, ValueKind};

/// The flag that takes an option of a timer away.
const UNSET: &str = "unset";

pub fn declare(command: Command, argument: &Argument) -> Command {
    let option = Arg::new(argument.name).long(argument.name).help(argument.help);
    let option = option.required(argument.is_required);
    match argument.kind {
        ArgumentKind::Text => command.arg(option.value_name("TEXT")),
        ArgumentKind::Date => {
            let help = format!("The zone of --{}", argument.name);
            let zone = Arg::new("zone").long("zone").value_name("NAME").help(help);
            command.arg(option.value_name("DATE")).arg(zone)
        }
        ArgumentKind::Switch => command.arg(option.action(ArgAction::SetTrue)),
        ArgumentKind::LiveStep => command.arg(option.value_name("STEP")),
        ArgumentKind::Outcome => command.arg(option.value_name("OUTCOME")),
        ArgumentKind::StepMap => {
            let option = option.help(format!("{} (repeatable)", argument.help));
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
    flags.push(unset.help("Take an option away, such as schedule, percent or follow (repeatable)"));
    let changes = ArgGroup::new("changes").args(flags.iter().map(Arg::get_id));
    let start = "Count from this date, in place of the timer's own start";
    let command = command.args(flags).group(changes.multiple(true).required(true));
    let command = command.mut_arg(TimerOption::Start.flag(), |flag| flag.help(start));
    command.override_usage("waitdeck edit <ID>... <OPTIONS>")
}

pub fn read(matches: &ArgMatches, argument: &Argument, values: &mut ArgumentValues) -> Result<()> {
    let texts = |name: &str| matches.get_many::<String>(name).into_iter().flatten();
    match argument.kind {
        ArgumentKind::Switch if matches.get_flag(argument.name) => values.set(argument, "true"),
        ArgumentKind::Switch | ArgumentKind::Destination => {}
        ArgumentKind::TimerOptions => read_timer_options(matches, values)?,
        _ => texts(argument.name).for_each(|text| values.add(argument, text)),
    }
    if argument.kind == ArgumentKind::Date
        && let Some(zone) = texts("zone").next().filter(|_| values.get(argument).is_some())
    {
        let zone = Zone::parse(zone).map_err(|error| error.at("zone"))?;
        values.set(argument, values.date(argument)?.in_zone(zone).to_string());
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
