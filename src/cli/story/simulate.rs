//! `simulate`, and the same for the HTTP API and the library.

use std::fs::File;
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::lines::{decode, place};
use super::player::{Ending, Runner, Settings, play};
use super::transcript::Transcript;
use crate::calendar::{Zone, parse_duration};
use crate::cli::context::Context;
use crate::cli::failure::{Failure, Outcome, cannot_read};
use crate::cli::options::{self, naming_the_option};
use crate::cli::output::write_json_line;
use crate::cli::story_options::{Args, DEFAULT_HORIZON};
use crate::cli::style::Style;
use crate::clock::Duration;
use crate::config::Config;
use crate::model::{Catalog, Event, Named};
use crate::service::{PlayedStory, Service, SimulationLimits, StoryRequest};
use crate::text::Language;
use crate::{Error, Result, text};

/// The limit on a transcript that is held in memory.
const TRANSCRIPT_MIB: usize = 32;

pub fn run(args: &Args, context: &Context, runner: Runner) -> Outcome {
    let horizon = duration(&args.horizon, "horizon").map_err(naming_the_option)?;
    let timeout = duration(&args.timeout, "timeout").map_err(naming_the_option)?;
    // The machine's zone and locale do not count, or a transcript would differ between machines.
    let style = Style {
        language: context.globals.lang.or(context.config.language).unwrap_or(Language::English),
        zone: options::zone(args.zone.as_deref())?
            .or(context.config.console.zone)
            .unwrap_or(Zone::UTC),
        ascii: context.ascii(),
    };
    let (story, folder) = read(&args.file)?;
    let has_config = context.config.catalog.file.is_some();
    let origin =
        if has_config { context.scratch_service() } else { context.definitions_service() }?;
    let settings = Settings {
        origin: &origin,
        config: Config {
            views: context.config.views.clone(),
            ..first_config(Catalog::clone(&origin.catalog()))
        },
        folder: Some(&folder),
        horizon,
        limits: SimulationLimits { events: args.max_events, time: timeout.to_std() },
        runner,
    };
    let mut out = context.output();
    let ending = if context.globals.json {
        let mut print = |event: &Event| write_json_line(&mut out, event);
        play(&story, settings, &mut Transcript::new(&mut io::sink(), &mut print, style))
    } else {
        play(&story, settings, &mut Transcript::new(&mut out, &mut |_| Ok(()), style))
    };
    let flushed = out.flush();
    match ending? {
        Ending::Played => {}
        Ending::CutShort(cause) => context.warn(&cause),
        Ending::Failed(failure) => {
            return Err(Error::invalid(failure.message).within(place(failure.line)).into());
        }
    }
    Ok(flushed?)
}

/// The config that a story begins with. Its real paths would differ between machines.
fn first_config(mut catalog: Catalog) -> Config {
    catalog.file = catalog.file.map(|_| "config.toml".into());
    Config { catalog: Arc::new(catalog), ..Config::default() }
}

fn duration(text: &str, field: &str) -> Result<Duration> {
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    parse_duration(text).map_err(|error| error.at(field))
}

/// Gives the story, and the folder that its files are relative to.
fn read(file: &Path) -> Result<(String, PathBuf)> {
    let cannot_read = |error| cannot_read(file, &error);
    let story = if file.as_os_str() == "-" {
        decode(io::stdin().lock())
    } else {
        File::open(file).and_then(decode)
    };
    let story = story.map_err(cannot_read)??;
    let file = std::path::absolute(file).map_err(cannot_read)?;
    Ok((story, file.parent().map(Path::to_owned).unwrap_or_default()))
}

/// Plays a story that can read and write no file.
pub fn play_request(
    service: &Service,
    request: &StoryRequest,
    runner: Runner,
) -> Result<PlayedStory> {
    let zone = request.zone.as_deref().map_or(Ok(Zone::UTC), Zone::parse);
    let zone = zone.map_err(|error| error.at("zone"))?;
    let style = Style { language: Language::English, zone, ascii: false };
    let settings = Settings {
        origin: service,
        config: first_config(names_only(&service.catalog())),
        folder: None,
        horizon: duration(request.horizon.as_deref().unwrap_or(DEFAULT_HORIZON), "horizon")?,
        limits: limits_of(request)?,
        runner,
    };
    let mut text = Cursor::new(vec![0; TRANSCRIPT_MIB << 20].into_boxed_slice());
    let mut events = Vec::new();
    let mut keep = |event: &Event| {
        events.push(event.clone());
        Ok(())
    };
    let ending = play(&request.story, settings, &mut Transcript::new(&mut text, &mut keep, style));
    let failure = match ending {
        Ok(Ending::Played | Ending::CutShort(_)) => None,
        Ok(Ending::Failed(failure)) => Some(failure),
        Err(Failure::Operation(error)) => return Err(error.at("story")),
        Err(_) => return Err(transcript_too_large()),
    };
    let length = usize::try_from(text.position()).unwrap_or_default();
    let transcript = String::from_utf8_lossy(&text.get_ref()[..length]).into_owned();
    Ok(PlayedStory { transcript, events, failure })
}

/// An action's `body` may hold a key for its receiver, which a caller must not get to read.
fn names_only(catalog: &Catalog) -> Catalog {
    Catalog {
        actions: Named::default(),
        actions_elsewhere: catalog.action_names().map(|name| (name.to_owned(), ())).collect(),
        ..catalog.clone()
    }
}

fn limits_of(request: &StoryRequest) -> Result<SimulationLimits> {
    let most = SimulationLimits::DEFAULT.events;
    let events = request.max_events.unwrap_or(most);
    if events > most {
        let message = text!(
            "The limit is {most} events. `waitdeck simulate` takes more.",
            "Die Grenze liegt bei {most} Ereignissen. `waitdeck simulate` erlaubt mehr."
        );
        return Err(Error::too_large(message).at("max_events"));
    }
    Ok(SimulationLimits { events, ..SimulationLimits::DEFAULT })
}

fn transcript_too_large() -> Error {
    let message = text!(
        "The transcript is larger than the limit of {TRANSCRIPT_MIB} MiB. Play the story with `waitdeck simulate`.",
        "Das Protokoll ist größer als die erlaubten {TRANSCRIPT_MIB} MiB. Spielen Sie den Ablauf mit `waitdeck simulate` ab."
    );
    Error::too_large(message).at("story")
}
