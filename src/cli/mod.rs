//! The command line: it reads the arguments, runs one command, and prints the result.

mod arguments;
mod commands;
mod config;
mod config_plan;
mod console;
mod context;
mod deliveries;
mod events;
mod export;
mod failure;
mod help;
mod holds;
mod housekeeping;
mod import;
mod import_file;
mod imported_clocks;
mod listing;
mod mending;
mod operate;
mod operation_arguments;
mod options;
mod output;
mod overview;
mod paging;
mod record_import;
mod records;
mod report;
mod run_future;
mod schedules;
mod sections;
mod serve;
mod servicenow;
mod slas;
mod stage;
mod story;
mod story_options;
mod stuck;
mod style;
mod table;
mod table_format;
mod timers;
mod typed_dates;
mod undo;
mod usage;
mod workflows;

use std::io;
use std::process::ExitCode;

use commands::{Arguments, Command};
use context::Context;
use failure::{Failure, Outcome};

use crate::service::{PlayedStory, Service, StoryRequest};

pub fn main() -> ExitCode {
    let Arguments { globals, command } = match usage::read_process_arguments() {
        Ok(arguments) => arguments,
        Err(status) => return status,
    };
    let mut context = Context::new(globals);
    match run(command, &mut context) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            context.explain(&failure);
            if matches!(failure, Failure::Usage(_)) { ExitCode::from(2) } else { ExitCode::FAILURE }
        }
    }
}

/// Plays a story as `waitdeck simulate` does, with the definitions of `service`, whose store is not
/// changed. The story can read and write no file, and actions show their usual JSON and no `body`.
/// It blocks, and must not be called from async code.
///
/// ```
/// use waitdeck::service::{Options, Service, StoryRequest};
///
/// let story = "2027-03-05T10:00:00Z add Tea --duration 10m".to_owned();
/// let service = Service::in_memory(Options::default())?;
/// let played = waitdeck::play_story(&service, &StoryRequest { story, ..Default::default() })?;
/// assert!(played.transcript.contains("#1 Tea: fired"));
/// # Ok::<(), waitdeck::Error>(())
/// ```
pub fn play_story(service: &Service, request: &StoryRequest) -> crate::Result<PlayedStory> {
    story::play_request(service, request, run)
}

fn run(command: Option<Command>, context: &mut Context) -> Outcome {
    if command.as_ref().is_none_or(Command::reads_config) {
        context.load_config()?;
    }
    let Some(command) = command else { return console::open(context) };
    match command {
        Command::Demo => console::demo(context),
        Command::When(args) => timers::when(args, context),
        Command::Add(args) => timers::add(args, context),
        Command::Import(args) => import::run(args, context),
        Command::Export(command) => export::run(command, context),
        Command::List(args) => timers::list(&args, context),
        Command::Show { id } => timers::show(id, context),
        Command::Wait(args) => timers::wait(&args, context),
        Command::Operate(command) => command.run(context),
        Command::Undo(args) => undo::run(&args, context),
        Command::Operations { limit } => undo::list(limit, context),
        Command::Events(args) => events::run(&args, context),
        Command::Status => overview::status(context),
        Command::Stuck(args) => stuck::run(&args, context),
        Command::Forecast(args) => overview::forecast(&args, context),
        Command::Record(command) => records::run(command, context),
        Command::Sla(command) => slas::run(command, context),
        Command::Report(args) => report::run(&args, context),
        Command::Workflow(command) => workflows::run(command, context),
        Command::Delivery(command) => deliveries::run(command, context),
        Command::Hold(args) => holds::hold(args, context),
        Command::Release(args) => holds::release(args, context),
        Command::Schedule(command) => schedules::run(command, context),
        Command::Servicenow(command) => servicenow::run(command, context),
        Command::Serve(args) => Ok(serve::run(&args, context, play_story)?),
        Command::Simulate(args) => story::run(&args, context, run),
        Command::Config(command) => config::run(command, context),
        Command::Doctor { repair } => housekeeping::doctor(repair, context),
        Command::Restore { file } => housekeeping::restore(&file, context),
        Command::Backup { file } => housekeeping::backup(&file, context),
        Command::Prune { older_than } => housekeeping::prune(&older_than, context),
        Command::Completions { shell } => housekeeping::completions(shell, context),
        Command::Man { out } => housekeeping::man(out.as_deref(), context),
    }
}
