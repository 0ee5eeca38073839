//! `when`, `add`, `list`, `show` and `wait`.

use std::io;
use std::time::Instant;

use clap::ArgGroup;

use super::arguments::id;
use super::context::{Context, no_engine};
use super::failure::Outcome;
use super::help::say;
use super::options::{SOURCE, TimerOptions, naming_the_option};
use super::output::{Output, labelled};
use super::style::Style;
use super::{listing, sections};
use crate::calendar::parse_duration;
use crate::clock::Timestamp;
use crate::model::{State, Timer, TimerId, TimerRequest, ViewedList, limits};
use crate::service::{Created, Inspection};
use crate::text::Text;
use crate::views::{self, PreviewJson, Row, TimerDetails};

use crate::{Error, text, tr, words};

#[derive(Debug, clap::Args)]
#[command(group(ArgGroup::new(SOURCE).required(true)))]
pub struct WhenArgs {
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=i64::from(limits::OCCURRENCES)))]
    #[arg(help = say(
        "List this many occurrences of a series [default: 10]",
        "So viele Termine einer Serie auflisten [Standard: 10]"
    ))]
    count: Option<u16>,
    #[command(flatten)]
    options: TimerOptions,
}

#[derive(Debug, clap::Args)]
#[command(group(ArgGroup::new(SOURCE).required(true)))]
pub struct AddArgs {
    #[arg(help = say("What the timer is called in lists", "Wie der Timer in Listen heißt"))]
    name: String,
    #[arg(long)]
    #[arg(help = say(
        "Makes the command repeatable: the same key returns the first timer",
        "Macht den Befehl wiederholbar: Derselbe Schlüssel liefert den ersten Timer"
    ))]
    key: Option<String>,
    #[command(flatten)]
    options: TimerOptions,
}

#[derive(Debug, clap::Args)]
#[command(mut_args = |argument| listing::describe(argument, ViewedList::Timers))]
pub struct ListArgs {
    #[command(flatten)]
    listing: listing::Args,
}

#[derive(Debug, clap::Args)]
pub struct WaitArgs {
    #[arg(value_parser = id)]
    id: TimerId,
    #[arg(long, value_name = "DURATION")]
    #[arg(help = say(
        "Give up after this long, with exit status 1",
        "Nach dieser Zeit aufgeben, mit Exit-Status 1"
    ))]
    timeout: Option<String>,
}

pub fn when(args: WhenArgs, context: &Context) -> Outcome {
    let request = args.options.into_request()?;
    let service = context.definitions_service()?;
    let preview = service.preview(&request).map_err(naming_the_option)?;
    let count = args.count.map(usize::from);
    context.output().answer(&PreviewJson::new(&preview, &request, count), |out| {
        let style = out.style;
        let due = preview.explanation.due;
        let account = words::account_of_request(&preview.explanation, &request, style.language);
        let at = Style { zone: preview.explanation.setup.zone, ..style }.instant(due);
        let left = views::from_now(due, service.now(), style.language);
        out.line(&tr!(
            style.language,
            "Fires {at} · {due} · {left}",
            "Löst aus am {at} · {due} · {left}"
        ))?;
        out.line(&account.summary)?;
        let count = count.unwrap_or(views::OCCURRENCES_SHOWN);
        sections::next_firings(out, &preview.explanation, count)?;
        sections::explanation(out, &account)?;
        sections::log(out, &preview.log)
    })
}

pub fn add(args: AddArgs, context: &Context) -> Outcome {
    let request =
        TimerRequest { name: Some(args.name), key: args.key, ..args.options.into_request()? };
    let service = context.service()?;
    let Created { timer, is_new } = service.create(&request).map_err(naming_the_option)?;
    let printed = context.output().answer(&timer, |out| {
        out.line(&views::timer_headline(
            &timer,
            service.now(),
            out.style.zone,
            out.style.language,
        ))?;
        let Some(explanation) = timer.explanation() else { return Ok(()) };
        let account = words::account_of_request(&explanation, &request, out.style.language);
        if timer.series().is_some() {
            out.line(&account.summary)?;
        }
        out.rows(2, account.warnings.iter().map(|warning| [format!("! {warning}")]))
    });
    if !is_new {
        context.note(&text!(
            "This key is known, so nothing was created.",
            "Dieser Schlüssel ist bekannt, daher wurde nichts angelegt."
        ));
    }
    refuse_error_state(&timer)?;
    context.note_missing_engine(&service);
    printed
}

pub fn print_headline(timer: &Timer, now: Timestamp, context: &Context) -> Outcome {
    let headline = views::timer_headline(timer, now, context.viewer_zone(), context.language());
    context.output().answer(timer, |out| out.line(&headline))
}

/// Fails with the cause and the way out if the timer is in error.
fn refuse_error_state(timer: &Timer) -> crate::Result<()> {
    let (State::Error, Some(fault)) = (timer.state, &timer.details.fault) else { return Ok(()) };
    let id = timer.id;
    let way_out = text!(
        "Mend the cause and run `waitdeck retry {id}`, change it with `waitdeck edit {id}`, or `waitdeck cancel {id}`.",
        "Beheben Sie die Ursache und rufen Sie `waitdeck retry {id}` auf, ändern Sie ihn mit `waitdeck edit {id}`, oder `waitdeck cancel {id}`."
    );
    let cause =
        text!("Timer #{id} is in error:", "Timer #{id} hat einen Fehler:").then(&fault.message);
    let lines = |language| format!("{}\n{}", cause.get(language), way_out.get(language));
    Err(Error::conflict(Text::each(lines)))
}

pub fn list(args: &ListArgs, context: &Context) -> Outcome {
    listing::print::<Timer>(&args.listing, Vec::new(), &context.existing_service()?, context)
}

pub fn show(id: TimerId, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    let found = service.inspect(id)?;
    context
        .output()
        .answer(&TimerDetails::from(&found), |out| print_page(out, &found, service.now()))
}

fn print_page(out: &mut Output, found: &Inspection, now: Timestamp) -> io::Result<()> {
    let timer = &found.timer;
    let style = out.style;
    let language = style.language;
    out.line(&views::timer_headline(timer, now, style.zone, language))?;
    let account = views::timer_account(timer, found.run.as_ref(), language);
    if let Some(account) = &account {
        out.line(&account.summary)?;
    }
    if let Some(progress) = timer.progress(now)
        && !timer.state.has_ended()
        && timer.due != Some(timer.started)
    {
        let [counted, left] = [progress.counted, progress.left].map(words::working_time);
        let line =
            tr!(language, "{counted} counted, {left} left.", "{counted} gezählt, {left} übrig.");
        out.line(&line)?;
    }
    if let Some(line) = views::series_goes_on(timer.id, &found.series, language) {
        out.line(&line)?;
    }
    if let Some(drift) = &found.drift {
        let id = timer.id;
        let [old, new] = [drift.old, drift.new].map(|at| style.instant(at));
        out.line(&tr!(
            language,
            "! Outdated: `waitdeck recalculate {id}` would move it from {old} to {new}.",
            "! Veraltet: `waitdeck recalculate {id}` würde ihn von {old} auf {new} verschieben."
        ))?;
    }
    sections::attention(out, &found.stuck)?;

    let mut definition = views::timer_definition(timer, language);
    if let Some(run) = &found.run {
        let name = tr!(language, "{}, run {}", "{}, Lauf {}", run.name(), run.id);
        definition.push(Row::new("Workflow", name));
        definition.extend(views::outcome_rows(run, timer, language));
    }
    if let Some(id) = timer.details.clock {
        let clock = format!("#{id} (waitdeck sla show {id})");
        definition.push(Row::new(language.pick("Alert of the clock", "Warnung der Uhr"), clock));
    }
    out.section("Definition", labelled(definition))?;
    if let Some(account) = &account {
        sections::explanation(out, account)?;
    }
    if let Some(live) = views::live_timer(&found.series).and_then(Timer::explanation) {
        sections::next_firings(out, &live, views::OCCURRENCES_SHOWN)?;
    }
    let past = views::past_firings(&found.series, timer.setup.zone, language);
    out.section(
        language.pick("Past firings", "Bisher ausgelöst"),
        past.into_iter().map(|line| [line]),
    )?;
    sections::record(out, found.record.as_ref())?;
    sections::history(out, &found.history)?;
    sections::deliveries(out, &found.deliveries)?;
    sections::log(out, &timer.details.log)
}

pub fn wait(args: &WaitArgs, context: &Context) -> Outcome {
    const LOOK_AGAIN: std::time::Duration = std::time::Duration::from_secs(1);
    let timeout = args.timeout.as_deref().map(parse_duration).transpose();
    let timeout = timeout.map_err(|error| naming_the_option(error.at("timeout")))?;
    let deadline = timeout.map(|timeout| Instant::now() + timeout.to_std());
    let service = context.existing_service()?;
    let mut changes = service.changes();
    let mut engine_was_running = true;
    let timer = loop {
        let timer = service.timer(args.id)?;
        let left = deadline.map_or(LOOK_AGAIN, |end| end.saturating_duration_since(Instant::now()));
        if timer.state.has_ended() || timer.state == State::Error || left.is_zero() {
            break timer;
        }
        let has_engine = service.engine().is_some();
        if engine_was_running && !has_engine {
            context.note(&no_engine());
        }
        engine_was_running = has_engine;
        changes.wait(left.min(LOOK_AGAIN));
    };
    let printed = print_headline(&timer, service.now(), context);
    refuse_error_state(&timer)?;
    let id = timer.id;
    let message = match timer.state {
        State::Finished => return printed,
        State::Cancelled => text!("Timer #{id} was cancelled.", "Timer #{id} wurde abgebrochen."),
        _ => text!(
            "Timer #{id} did not end within --timeout.",
            "Timer #{id} endete nicht innerhalb von --timeout."
        ),
    };
    Err(Error::conflict(message).into())
}
