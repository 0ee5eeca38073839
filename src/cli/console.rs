//! Opens the console.

use std::io::{self, IsTerminal};

use super::context::{Context, for_user};
use super::failure::Outcome;
use crate::config::Config;
use crate::demo::Demo;
use crate::service::{Options, Service};
use crate::tui::{self, Launch};
use crate::{Error, Result, text};

pub fn open(context: &Context) -> Outcome {
    require_terminal()?;
    Ok(tui::run(launch(&context.open_store()?, context)?)?)
}

pub fn demo(context: &Context) -> Outcome {
    require_terminal()?;
    let demo = Demo::start(Options::default())?;
    // A read-only console runs no engine, and the demo would stand still.
    let _engine =
        if context.globals.read_only { Some(demo.service.start_engine("demo")?) } else { None };
    Ok(tui::run(Launch {
        config: Config { console: context.config.console.clone(), ..demo.config.clone() },
        config_path: demo.config_path(),
        is_demo: true,
        ..launch(&context.read_only_if_asked(demo.service.clone()), context)?
    })?)
}

fn launch(service: &Service, context: &Context) -> Result<Launch> {
    Ok(Launch {
        service: for_user(service, "console"),
        config: context.config.clone(),
        config_path: context.config_path()?,
        language: context.language(),
        viewer_zone: context.viewer_zone(),
        ascii: context.ascii(),
        is_demo: false,
    })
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
