//! Runs one of the user's own commands.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Command, ExitStatus};

use crate::tui::effect::Program;
use crate::tui::update::Message;
use crate::{Error, platform, text};

/// A toast has room for this much of what the command printed.
const MOST_BYTES: u64 = 300;

pub async fn run(program: Program) -> Message {
    let name = program.command.name.clone();
    let cause = match start_and_wait(&program).await {
        Ok((status, line)) if status.success() => return Message::Ran(name, Ok(line)),
        Ok((status, line)) => match status.code() {
            Some(code) => format!("Status {code}. {line}"),
            None => format!("{status}. {line}"),
        },
        Err(error) => format!("{}: {error}.", program.command.arguments[0]),
    };
    let cause = cause.trim_end();
    let error =
        Error::invalid(text!("{name} failed: {cause}", "{name} ist fehlgeschlagen: {cause}"));
    Message::Ran(name, Err(error))
}

/// Files stand in for pipes, which a browser that the command opens would hold for hours.
async fn start_and_wait(
    Program { command: own, stdin }: &Program,
) -> io::Result<(ExitStatus, String)> {
    let mut input = tempfile::tempfile()?;
    input.write_all(stdin.as_bytes())?;
    input.rewind()?;
    let output = tempfile::tempfile()?;
    let program = &own.arguments[0];
    let mut command = Command::new(program);
    command.args(&own.arguments[1..]).stdin(input);
    if own.folder.is_dir() {
        command.current_dir(&own.folder);
    }
    if !own.takes_terminal {
        command.stdout(output.try_clone()?).stderr(output.try_clone()?);
        platform::detach_from_terminal(&mut command, program);
    }
    let status =
        tokio::process::Command::from(command).kill_on_drop(own.takes_terminal).status().await?;
    Ok((status, first_line(output)?))
}

fn first_line(mut output: File) -> io::Result<String> {
    output.rewind()?;
    let mut line = Vec::new();
    BufReader::new(output.take(MOST_BYTES)).read_until(b'\n', &mut line)?;
    Ok(String::from_utf8_lossy(&line).trim().to_owned())
}
