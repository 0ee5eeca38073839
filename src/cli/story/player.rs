//! Plays a story: each line at its time, and between the lines all that falls due.

use std::path::{MAIN_SEPARATOR, Path};
use std::rc::Rc;

use super::check::{Checked, check};
use super::transcript::Transcript;
use super::{ending, lines};
use crate::calendar::format_duration;
use crate::cli::commands::Command;
use crate::cli::context::Context;
use crate::cli::failure::Outcome;
use crate::cli::stage::{Printed, Stage};
use crate::clock::{Duration, Timestamp};
use crate::config::Config;
use crate::model::Catalog;
use crate::service::{LimitReached, Service, Simulation, SimulationLimits, StoryFailure};
use crate::text::{Text, excerpt};
use crate::{Error, text, tr};

/// Runs one command, as the command line does.
pub type Runner = fn(Option<Command>, &mut Context) -> Outcome;

pub struct Settings<'a> {
    /// Scripts run as they do for this service. Its store is not used.
    pub origin: &'a Service,
    pub config: Config,
    /// The absolute path that the story's files are relative to. Without it, it may name none.
    pub folder: Option<&'a Path>,
    pub horizon: Duration,
    pub limits: SimulationLimits,
    pub runner: Runner,
}

/// How a story that was fit to be played has ended.
pub enum Ending {
    Played,
    /// Every line was played, and the limit on events came before the horizon.
    CutShort(Text),
    Failed(StoryFailure),
}

struct Player<'a, 't> {
    settings: Settings<'a>,
    simulation: Simulation,
    transcript: &'a mut Transcript<'t>,
}

/// Checks the whole story, and then plays it.
pub fn play<'a>(
    story: &str,
    settings: Settings<'a>,
    transcript: &'a mut Transcript,
) -> Outcome<Ending> {
    let lines = check(lines::read(story, transcript.style.zone)?, settings.folder)?;
    let Some(first) = lines.first() else {
        return Err(Error::invalid(text!(
            "The story has no command. Each line has a time and a command, as in `2027-03-05T10:00:00Z add Tea --duration 10m`.",
            "Der Ablauf enthält keinen Befehl. Jede Zeile hat eine Zeit und einen Befehl, etwa `2027-03-05T10:00:00Z add Tee --duration 10m`."
        ))
        .into());
    };
    let catalog = &settings.config.catalog;
    let simulation =
        Simulation::with_config(settings.origin, catalog, first.line.at, settings.limits)?;
    let mut player = Player { settings, simulation, transcript };
    let mut number = 0;
    for checked in lines {
        number = checked.line.number;
        if let Some(message) = player.play_line(checked)? {
            return Ok(Ending::Failed(StoryFailure { line: number, message }));
        }
    }
    player.run_to_horizon(number)
}

impl Player<'_, '_> {
    fn now(&self) -> Timestamp {
        self.simulation.service().now()
    }

    fn run_until(&mut self, until: Timestamp) -> Outcome {
        while let Some(moment) = self.simulation.next_moment(until)? {
            self.transcript.moment(&moment, self.simulation.service())?;
        }
        Ok(())
    }

    /// Gives the reason if the story cannot go on.
    fn play_line(&mut self, checked: Checked) -> Outcome<Option<Text>> {
        let at = checked.line.at;
        self.run_until(at)?;
        if self.simulation.limit_reached().is_none() {
            self.simulation.set_clock(at);
            let failure = self.run_command(checked)?;
            // A command that fails may have changed something all the same.
            self.run_until(at)?;
            if failure.is_some() {
                return Ok(failure);
            }
        }
        let Some(limit) = self.simulation.limit_reached() else { return Ok(None) };
        Ok(Some(self.stop_at(limit)?))
    }

    /// Gives the reason if the command did not end as its line expects.
    fn run_command(&mut self, checked: Checked) -> Outcome<Option<Text>> {
        let Checked { line, command, mut globals, config } = checked;
        let style = self.transcript.style;
        globals.lang = globals.lang.or(Some(style.language));
        globals.ascii |= style.ascii;
        let has_new_config = config.is_some();
        let config = config.unwrap_or_else(|| self.settings.config.clone());
        if has_new_config {
            self.simulation.propose_config(Catalog::clone(&config.catalog));
        }
        let printed = Printed::default();
        let stage = Stage {
            service: self.simulation.service().clone(),
            zone: style.zone,
            printed: printed.clone(),
            complaints: Rc::default(),
        };
        let mut context = Context::in_story(globals, config, stage);
        let outcome = (self.settings.runner)(Some(command), &mut context);
        if let Err(failure) = &outcome {
            context.explain(failure);
        }
        if has_new_config && outcome.is_ok() {
            self.settings.config = context.config.clone();
        } else if has_new_config {
            // The next change would otherwise apply the config that was refused.
            self.simulation.propose_config(Catalog::clone(&self.settings.config.catalog));
        }
        let typed = if line.must_fail { format!("! {}", line.typed) } else { line.typed.clone() };
        self.transcript.command(line.at, &typed, &self.without_folder(&printed.take()))?;
        let typed = excerpt(&line.typed);
        Ok(match (outcome.is_ok(), line.must_fail) {
            (true, false) | (false, true) => None,
            (true, true) => Some(text!(
                "`{typed}` succeeded, although its ! says that it must fail.",
                "`{typed}` gelang, obwohl das ! verlangt, dass es scheitert."
            )),
            (false, false) => {
                let failed = text!("`{typed}` failed.", "`{typed}` ist gescheitert.");
                Some(context.take_complaints().iter().take(1).fold(failed, Text::then))
            }
        })
    }

    /// Names files as the story does, so that the transcript is the same wherever it is kept.
    fn without_folder(&self, printed: &str) -> String {
        match self.settings.folder.filter(|folder| folder.parent().is_some()) {
            Some(folder) => printed.replace(&format!("{}{MAIN_SEPARATOR}", folder.display()), ""),
            None => printed.to_owned(),
        }
    }

    fn run_to_horizon(&mut self, last_line: usize) -> Outcome<Ending> {
        let horizon = (self.now() + self.settings.horizon).min(Timestamp::MAX);
        self.run_until(horizon)?;
        match self.simulation.limit_reached() {
            Some(limit @ LimitReached::Events) => {
                return Ok(Ending::CutShort(self.stop_at(limit)?));
            }
            Some(limit @ LimitReached::Time) => {
                let message = self.stop_at(limit)?;
                return Ok(Ending::Failed(StoryFailure { line: last_line, message }));
            }
            None => {}
        }
        let style = self.transcript.style;
        let sentence = if self.simulation.next_due()?.is_some() {
            self.simulation.set_clock(horizon);
            tr!(
                style.language,
                "The story ends {} at its horizon, {} after the last line.",
                "Der Ablauf endet am {} an seinem Horizont, {} nach der letzten Zeile.",
                style.instant(horizon),
                format_duration(self.settings.horizon)
            )
        } else {
            tr!(
                style.language,
                "The story ends {}, as no timer is left to fire.",
                "Der Ablauf endet am {}, da kein Timer mehr auslöst.",
                style.instant(self.now())
            )
        };
        self.end_with(&sentence)?;
        Ok(Ending::Played)
    }

    /// Ends the transcript at a limit, and gives the reason with the way out.
    fn stop_at(&mut self, limit: LimitReached) -> Outcome<Text> {
        let SimulationLimits { events, time } = self.settings.limits;
        let cause = match limit {
            LimitReached::Events => text!(
                "The story stops at its limit of {events} events. Look for an endless loop, shorten --horizon, or raise --max-events.",
                "Der Ablauf hält an seiner Grenze von {events} Ereignissen an. Suchen Sie nach einer Endlosschleife, kürzen Sie --horizon oder erhöhen Sie --max-events."
            ),
            LimitReached::Time => text!(
                "The story stops at its limit of {} on the real clock. Look for a slow script or an endless loop, or raise --timeout.",
                "Der Ablauf hält an seiner Grenze von {} echter Zeit an. Suchen Sie nach einem langsamen Skript oder einer Endlosschleife, oder erhöhen Sie --timeout.",
                format_duration(Duration::from_seconds(time.as_secs_f64()))
            ),
        };
        self.end_with(cause.get(self.transcript.style.language))?;
        Ok(cause)
    }

    fn end_with(&mut self, sentence: &str) -> Outcome {
        self.transcript.line("")?;
        self.transcript.line(sentence)?;
        ending::write(self.transcript, self.simulation.service())
    }
}
