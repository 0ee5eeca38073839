//! Reads the commands of a story with the command line's own parser, and refuses those that would
//! reach beyond the throwaway store.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ArgMatches;
use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::error::ErrorKind;

use super::lines::{Line, place};
use crate::cli::arguments::Globals;
use crate::cli::commands::{Arguments, Command};
use crate::cli::failure::cannot_read;
use crate::cli::{config, usage};
use crate::config::Config;
use crate::text::{Language, Text};
use crate::{Error, Result, text};

/// The name that every command gives to the argument for a file that it writes.
const OUTPUT_ARGUMENT: &str = "out";

/// A line that is ready to be played.
pub struct Checked {
    pub line: Line,
    pub command: Command,
    pub globals: Globals,
    /// The config that `config apply` is to put in force.
    pub config: Option<Config>,
}

/// `folder` is the absolute path that the story's files are relative to. Without it, the story may
/// name no file.
pub fn check(lines: Vec<Line>, folder: Option<&Path>) -> Result<Vec<Checked>> {
    let mut parser = for_story(usage::parser(Language::English), folder.unwrap_or(Path::new("")));
    let check = |line: Line| {
        let number = line.number;
        check_line(line, &mut parser, folder).map_err(|error| error.within(place(number)))
    };
    lines.into_iter().map(check).collect()
}

/// Has the parser ignore the environment, and take each file as relative to `folder`.
fn for_story(parser: clap::Command, folder: &Path) -> clap::Command {
    let parser = parser.mut_args(|argument| {
        if argument.get_value_parser().type_id() != TypeId::of::<PathBuf>() {
            return argument.env(None);
        }
        let folder = folder.to_owned();
        let locate = move |path: PathBuf| if is_stream(&path) { path } else { folder.join(path) };
        argument.env(None).value_parser(PathBufValueParser::new().map(locate))
    });
    parser.mut_subcommands(|subcommand| for_story(subcommand, folder))
}

fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn check_line(line: Line, parser: &mut clap::Command, folder: Option<&Path>) -> Result<Checked> {
    let (Arguments { command, mut globals }, matches) =
        read(&line, parser).map_err(|error| bad_usage(&error, &line))?;
    let Some(command) = command else {
        return Err(Error::invalid(text!(
            "The line has no command, and the console cannot be opened in a story.",
            "Die Zeile hat keinen Befehl, und die Konsole lässt sich in einem Ablauf nicht öffnen."
        )));
    };
    if let Some(reason) = why_not_in_a_story(&command) {
        let name = matches.subcommand_name().unwrap_or_default();
        let refusal = text!(
            "This use of `{name}` does not work in a story.",
            "`{name}` geht so nicht in einem Ablauf."
        );
        return Err(Error::invalid(refusal.then(&reason)));
    }
    if globals.db.is_some() {
        return Err(Error::invalid(text!(
            "A story plays on a throwaway store, so leave out --db.",
            "Ein Ablauf spielt auf einem Wegwerfspeicher; lassen Sie --db weg."
        )));
    }
    check_files(&matches, folder)?;
    let config = globals.config.take().map(|file| config_to_apply(&command, file.as_ref(), folder));
    Ok(Checked { line, command, globals, config: config.transpose()? })
}

fn read(line: &Line, parser: &mut clap::Command) -> Result<(Arguments, ArgMatches), clap::Error> {
    let words = std::iter::once("waitdeck").chain(line.words.iter().map(String::as_str));
    Arguments::read_with(parser, words.map(OsString::from).collect())
}

fn bad_usage(error: &clap::Error, line: &Line) -> Error {
    let message = match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => text!(
            "--help and --version do not work in a story.",
            "--help und --version gehen nicht in einem Ablauf."
        ),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => text!(
            "The command is incomplete. Its --help lists what may follow.",
            "Der Befehl ist unvollständig. Seine --help zeigt, was folgen kann."
        ),
        ErrorKind::UnknownArgument if line.typed.starts_with("config apply") => text!(
            "`config apply` takes --config FILE and --reason TEXT, and nothing else.",
            "`config apply` nimmt --config DATEI und --reason TEXT, und sonst nichts."
        ),
        _ => Text::each(|language| {
            // An error names values as its parser does, so each language reads the line itself.
            let again = read(line, &mut for_story(usage::parser(language), Path::new("")));
            usage::cause(again.as_ref().err().unwrap_or(error), language)
        }),
    };
    Error::invalid(message)
}

/// Any other command works on the service that its context gives it, and so works in a story.
fn why_not_in_a_story(command: &Command) -> Option<Text> {
    Some(match command {
        Command::Serve(_) | Command::Demo | Command::Simulate(_) => text!(
            "The story has an engine and a store of its own.",
            "Der Ablauf hat eine eigene Engine und einen eigenen Speicher."
        ),
        Command::Wait(_) => time_stands_still(),
        Command::Events(args) if args.follow => time_stands_still(),
        Command::Restore { .. } => text!(
            "A story starts with an empty store. `record import` and `import` fill it.",
            "Ein Ablauf beginnt mit einem leeren Speicher. `record import` und `import` füllen ihn."
        ),
        Command::Backup { .. }
        | Command::Servicenow(_)
        | Command::Config(config::Command::Init { .. }) => writes_no_file(),
        Command::Doctor { .. }
        | Command::Completions { .. }
        | Command::Man { .. }
        | Command::Config(config::Command::Check { .. } | config::Command::Plan(_)) => text!(
            "It is about the installation, so run it by itself.",
            "Der Befehl betrifft die Installation; rufen Sie ihn für sich auf."
        ),
        _ => return None,
    })
}

fn time_stands_still() -> Text {
    text!(
        "Time stands still during a command. Add a line with a later time.",
        "Während eines Befehls steht die Zeit still. Ergänzen Sie eine Zeile mit einer späteren Zeit."
    )
}

fn writes_no_file() -> Text {
    text!("A story writes no file.", "Ein Ablauf schreibt keine Datei.")
}

/// Checks every argument that names a file, whichever command it belongs to.
fn check_files(matches: &ArgMatches, folder: Option<&Path>) -> Result<()> {
    for id in matches.ids() {
        let Ok(Some(paths)) = matches.try_get_many::<PathBuf>(id.as_str()) else { continue };
        for path in paths {
            if id != OUTPUT_ARGUMENT {
                check_input(path, folder)?;
            } else if !is_stream(path) {
                let way_out = text!(
                    "Without --out, the output goes into the transcript.",
                    "Ohne --out steht die Ausgabe im Protokoll."
                );
                return Err(Error::invalid(writes_no_file().then(&way_out)));
            }
        }
    }
    matches.subcommand().map_or(Ok(()), |(_, matches)| check_files(matches, folder))
}

fn check_input(path: &Path, folder: Option<&Path>) -> Result<()> {
    if folder.is_none() {
        return Err(Error::invalid(text!(
            "This story may read no file. Play it with `waitdeck simulate`.",
            "Dieser Ablauf darf keine Datei lesen. Spielen Sie ihn mit `waitdeck simulate` ab."
        )));
    }
    if is_stream(path) {
        return Err(Error::invalid(text!(
            "A command in a story has no stdin. Name a file, relative to the story.",
            "Ein Befehl in einem Ablauf hat keine Standardeingabe. Nennen Sie eine Datei, relativ zum Ablauf."
        )));
    }
    let metadata = path.metadata().map_err(|error| cannot_read(path, &error))?;
    if !metadata.is_file() {
        let path = path.display();
        return Err(Error::invalid(text!("{path} is no file.", "{path} ist keine Datei.")));
    }
    Ok(())
}

fn config_to_apply(command: &Command, file: &Path, folder: Option<&Path>) -> Result<Config> {
    if !matches!(command, Command::Config(config::Command::Apply { .. })) {
        return Err(Error::invalid(text!(
            "In a story, only `config apply` takes --config. Its file then holds for the lines after it.",
            "In einem Ablauf nimmt nur `config apply` die Option --config. Die Datei gilt dann für die folgenden Zeilen."
        )));
    }
    let path = folder.unwrap_or(Path::new("")).join(file);
    check_input(&path, folder)?;
    let mut config = Config::load(&path)?;
    // The history names the file, and must be the same on every machine.
    Arc::make_mut(&mut config.catalog).file = Some(file.to_owned());
    Ok(config)
}
