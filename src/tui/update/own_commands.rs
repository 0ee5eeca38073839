//! Hands the row in view to one of the user's own commands.

use serde_json::{Map, json};

use crate::actions::escaped_for_url;
use crate::config::OwnCommand;
use crate::model::{Fields, Piece, Placeholder, ValueFormat, pieces};
use crate::text::excerpt;
use crate::tui::effect::{Effect, Program};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{Error, Result, text, tr};

pub fn run(model: &mut Model, index: usize) {
    let Some(command) = model.config.console.commands.get(index) else { return };
    let row = row_in_view(model);
    if row.is_empty() {
        return model.warn("No row is selected.", "Keine Zeile ist gewählt.");
    }
    match command.arguments.iter().map(|argument| fill(argument, &row)).collect() {
        Ok(arguments) => {
            let command = OwnCommand { arguments, ..command.clone() };
            let text = tr!(model.language(), "Running {}…", "{} läuft…", command.name);
            model.tell(Role::Accent, text);
            model.emit(Effect::Run(Program { command, stdin: format!("{}\n", json!(row)) }));
        }
        Err(error) => model.complain(&error),
    }
}

/// Its parts have the names that they have in what an action receives.
fn row_in_view(model: &Model) -> Fields {
    let mut row = Map::new();
    if let Some(timer) = model.timer() {
        row.insert("timer".to_owned(), json!(timer));
    }
    if let Some(run) = model.run().or(model.run_of_timer()) {
        let step = run.progress.branches.first().map(|branch| run.step_name(branch));
        let mut run = json!(run);
        run["step"] = json!(step);
        row.insert("run".to_owned(), run);
    }
    if let Some(clock) = model.clock() {
        row.insert("clock".to_owned(), json!(clock.json(model.now)));
    }
    if let Some(record) = model.record() {
        row.insert("record".to_owned(), json!(record));
    }
    Fields(row)
}

fn fill(argument: &str, row: &Fields) -> Result<String> {
    let mut filled = String::new();
    for piece in pieces(argument) {
        match piece {
            Piece::Text(text) => filled += text,
            Piece::Unclosed(text) => filled.extend(["${", text]),
            Piece::Placeholder(inside) => {
                let value = value_of(Placeholder::parse(inside)?, row)?;
                if filled.is_empty() && value.starts_with(['-', '+']) {
                    return Err(Error::invalid(text!(
                        "The command was not run, because it would take \"{}\" for an option.",
                        "Der Befehl lief nicht, weil er „{}“ für eine Option hielte.",
                        excerpt(&value)
                    )));
                }
                filled += &value;
            }
        }
    }
    Ok(filled)
}

fn value_of(Placeholder { path, format }: Placeholder, row: &Fields) -> Result<String> {
    let Some(value) = row.text(path) else {
        return Err(Error::invalid(text!(
            "The command was not run, because this row has no {path}.",
            "Der Befehl lief nicht, weil diese Zeile kein {path} hat."
        )));
    };
    Ok(if format == Some(ValueFormat::Url) { escaped_for_url(&value) } else { value })
}

/// `output` is the first line that the command printed.
pub fn ended(model: &mut Model, name: &str, output: Result<String>) {
    match output {
        Ok(line) if line.is_empty() => {
            model.tell(Role::Good, tr!(model.language(), "{name} is done.", "{name} ist fertig."));
        }
        Ok(line) => model.tell(Role::Good, format!("{name}: {line}")),
        Err(error) => model.complain(&error),
    }
}
