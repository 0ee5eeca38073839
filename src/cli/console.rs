//! Opens the console.

use std::io::{self, IsTerminal};

use super::Context;
use super::context::for_user;
use super::failure::Outcome;
use crate::tui::{self, Launch};
use crate::{Error, Result, text};

pub fn open(context: &Context) -> Outcome {
    require_terminal()?;
    Ok(tui::run(Launch {
        service: for_user(&context.open_store()?, "console"),
        config: context.config.clone(),
        config_path: context.config_path()?,
        language: context.language(),
        viewer_zone: context.viewer_zone(),
        ascii: context.ascii(),
        is_demo: false,
    })?)
}

fn require_terminal() -> Result<()> {
    if io::stdout().is_terminal() {
        return Ok(());
    }
    Err(Error::invalid(text!(
        "The console needs a terminal. `waitdeck serve` runs the engine without one, and `waitdeck --help` lists the commands.",
        "Die Konsole braucht ein Terminal. `waitdeck serve` startet die Engine ohne Terminal, und `waitdeck --help` zeigt die Befehle."
    )))
}
