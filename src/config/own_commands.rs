//! `[console.commands.NAME]`: a program of the user's that a key runs on the selected row.

use std::path::{Path, PathBuf};

use super::actions;
use super::node::Node;
use crate::model::{Piece, Placeholder, ValueFormat, pieces};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// These would read a value in their arguments as code.
const SHELLS: &str = "sh bash rbash ash dash zsh ksh mksh fish nu csh tcsh cmd powershell pwsh ssh su watch tmux screen";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OwnCommand {
    pub name: String,
    pub key: Option<String>,
    /// The program comes first. The others may hold `${path}`.
    pub arguments: Vec<String>,
    /// It runs in the folder of the file that defines it.
    pub folder: PathBuf,
    /// It gets the terminal until it ends. Otherwise it runs in the background.
    pub takes_terminal: bool,
}

pub(super) fn read(node: Node) -> Result<OwnCommand> {
    let table = node.table(&["key", "command", "terminal"])?;
    let command = table.require("command")?;
    let arguments = actions::arguments(command)?;
    check_placeholders(&arguments).map_err(|error| command.blame(error))?;
    Ok(OwnCommand {
        name: node.key_name()?.to_owned(),
        key: table.read("key", |node| node.scalar().map(str::to_owned))?,
        arguments,
        folder: actions::folder_of(node),
        takes_terminal: table.flag("terminal")?,
    })
}

fn check_placeholders(arguments: &[String]) -> Result<()> {
    let mut follows_shell = false;
    for (index, argument) in arguments.iter().enumerate() {
        for piece in pieces(argument) {
            match piece {
                Piece::Text(_) | Piece::Unclosed(_) => {}
                Piece::Placeholder(_) if index == 0 || follows_shell => {
                    return Err(Error::invalid(text!(
                        "A row's values cannot name the program or go into a shell's arguments, where they would run as code. Have a script read the row from stdin. \"${{$}}{{\" writes \"${{\".",
                        "Die Werte einer Zeile dürfen weder das Programm nennen noch in den Argumenten einer Shell stehen, wo sie als Code liefen. Ein Skript kann die Zeile von stdin lesen. „${{$}}{{“ ergibt „${{“."
                    )));
                }
                Piece::Placeholder(inside) => check_placeholder(inside)?,
            }
        }
        let first_word = argument.split_whitespace().next().filter(|word| !word.contains("://"));
        let program = first_word.and_then(|word| Path::new(word).file_stem()?.to_str());
        follows_shell |=
            SHELLS.split(' ').any(|shell| program.is_some_and(|it| it.eq_ignore_ascii_case(shell)));
    }
    Ok(())
}

fn check_placeholder(inside: &str) -> Result<()> {
    let placeholder = Placeholder::parse(inside)?;
    let is_of_row = ["timer", "run", "clock", "record"].contains(&placeholder.part());
    if is_of_row && placeholder.format.is_none_or(|format| format == ValueFormat::Url) {
        return Ok(());
    }
    Err(Error::invalid(text!(
        "\"{}\" does not fit a command. It takes paths into timer, run, clock and record, and the format |url.",
        "„{}“ passt nicht zu einem Befehl. Möglich sind Pfade in timer, run, clock und record und das Format |url.",
        excerpt(inside)
    )))
}
