//! `when`, `add`, `list`, `show` and `wait`.

use std::io::{self, IsTerminal};
use std::time::Instant;

use clap::ArgGroup;
use serde::Serialize;

use super::arguments::{id, one_of};
use super::failure::Outcome;
use super::options::{SOURCE, TimerOptions, naming_the_option};
use super::output::{Output, Style, or_dash};
use super::{Context, paging, sections};
use crate::calendar::parse_duration;
use crate::clock::Timestamp;
use crate::model::*;
use crate::service::{Created, Inspection};
use crate::text::{Language, Text};
use crate::views::TimerDetails;
use crate::words::{self, Account};
use crate::{Error, text, tr};

/// A terminal gets this many rows, unless `--limit` says otherwise.
const SCREENFUL: usize = 200;

#[derive(Debug, clap::Args)]
#[command(group(ArgGroup::new(SOURCE).required(true)))]
pub struct WhenArgs {
    #[command(flatten)]
    options: TimerOptions,
}

#[derive(Debug, clap::Args)]
#[command(group(ArgGroup::new(SOURCE).required(true)))]
pub struct AddArgs {
    /// What the timer is called in lists
    name: String,
    /// Makes the command repeatable: the same key returns the first timer
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    options: TimerOptions,
}

#[derive(Debug, clap::Args)]
pub struct ListArgs {
    /// Such as: invoice state:waiting,error 'due:<2h' -schedule:office is:stuck
    filter: Vec<String>,
    /// List at most this many [default: 200 on a terminal, else all]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// `due` puts problems first
    #[arg(long, value_name = "KEY", default_value = "due")]
    #[arg(value_parser = one_of::<SortKey>())]
    sort: SortKey,
    /// Turn the order round
    #[arg(long)]
    reverse: bool,
}

#[derive(Debug, clap::Args)]
pub struct WaitArgs {
    #[arg(value_parser = id)]
    id: TimerId,
    /// Give up after this long, with exit status 1
    #[arg(long, value_name = "DURATION")]
    timeout: Option<String>,
}

pub fn when(args: WhenArgs, context: &Context) -> Outcome {
    #[derive(Serialize)]
    struct Json<'a> {
        #[serde(flatten)]
        account: Account,
        log: &'a [LogLine],
    }

    let request = args.options.into_request()?;
    let service = context.definitions_service()?;
    let preview = service.preview(&request).map_err(naming_the_option)?;
    let account = words::account_of_request(&preview.explanation, &request, Language::English);
    context.output().one(&Json { account, log: &preview.log }, |out| {
        let (style, due) = (out.style, preview.explanation.due);
        let account = words::account_of_request(&preview.explanation, &request, style.language);
        let at = Style { zone: preview.explanation.setup.zone, ..style }.instant(due);
        let left = sections::distance(due, service.now(), style);
        out.line(&tr!(
            style.language,
            "Fires {at} · {due} · {left}",
            "Löst aus am {at} · {due} · {left}"
        ))?;
        out.line(&account.summary)?;
        sections::explanation(out, &account)?;
        sections::log(out, &preview.log)
    })
}

pub fn add(args: AddArgs, context: &Context) -> Outcome {
    let request =
        TimerRequest { name: Some(args.name), key: args.key, ..args.options.into_request()? };
    let service = context.service()?;
    let Created { timer, is_new } = service.create(&request).map_err(naming_the_option)?;
    let printed = context.output().one(&timer, |out| {
        out.line(&sections::headline(&timer, service.now(), out.style))?;
        let account = timer
            .explanation()
            .map(|it| words::account_of_request(&it, &request, out.style.language));
        let warnings = account.into_iter().flat_map(|account| account.warnings);
        out.rows(2, warnings.map(|warning| [format!("! {warning}")]))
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

pub fn refuse_error_state(timer: &Timer) -> crate::Result<()> {
    let (State::Error, Some(fault), id) = (timer.state, &timer.details.fault, timer.id) else {
        return Ok(());
    };
    let way_out = text!(
        "Mend the cause and run `waitdeck retry {id}`, or `waitdeck cancel {id}`.",
        "Beheben Sie die Ursache und rufen Sie `waitdeck retry {id}` auf, oder `waitdeck cancel {id}`."
    );
    let cause =
        text!("Timer #{id} is in error:", "Timer #{id} hat einen Fehler:").then(&fault.message);
    Err(Error::conflict(Text::each(|it| format!("{}\n{}", cause.get(it), way_out.get(it)))))
}

pub fn list(args: ListArgs, context: &Context) -> Outcome {
    let filter = context.filter(&args.filter, Subject::Timers)?;
    let service = context.existing_service()?;
    let (style, now) = (context.style(), service.now());
    let sort = Sort { key: args.sort, descending: args.reverse, as_of: now };
    let is_screen = !context.globals.json && io::stdout().is_terminal();
    let limit = args.limit.or(is_screen.then_some(SCREENFUL));
    let mut list = context.output().list(style.language.pick(
        "ID|TIMER|STATE|FIRES IN|FIRES AT|SCHEDULE|NOTE",
        "ID|TIMER|STATUS|LÖST AUS IN|LÖST AUS AM|ZEITPLAN|HINWEIS",
    ));
    paging::each_timer(&service, (&filter, sort), limit, |timer| {
        Ok(list.push(timer, || cells(timer, service.drift_of(timer), now, style))?)
    })?;
    let is_cut = args.limit.is_none() && Some(list.count) == limit;
    list.finish(style.language.pick("No timer matches.", "Kein Timer passt."))?;
    if is_cut
        && let total = service.count_timers(&filter)?
        && total > SCREENFUL as u64
    {
        context.note(&text!(
            "These are the first {SCREENFUL} of {total}. --limit lists more.",
            "Das sind die ersten {SCREENFUL} von {total}. --limit zeigt mehr."
        ));
    }
    Ok(())
}

fn cells(timer: &Timer, drift: Option<Drift>, now: Timestamp, style: Style) -> [String; 7] {
    let language = style.language;
    let due = timer.due.filter(|_| timer.state == State::Waiting);
    let fired = timer.ended().filter(|_| timer.state == State::Finished);
    let left = due.map(|due| {
        if due >= now {
            sections::length(due - now)
        } else {
            language.pick("overdue", "überfällig").into()
        }
    });
    let fault = timer.details.fault.as_ref().filter(|_| timer.state == State::Error);
    let note = fault.map(|fault| fault.message.get(language).to_owned()).or_else(|| {
        let new = style.stamp(drift?.new);
        Some(tr!(language, "outdated: would move to {new}", "veraltet: neu wäre {new}"))
    });
    [
        timer.id.to_string(),
        timer.name.clone(),
        words::state(timer.state, language).to_owned(),
        or_dash(left),
        or_dash(due.or(fired).map(|at| style.stamp(at))),
        or_dash(timer.setup.schedule_name()),
        note.unwrap_or_default(),
    ]
}

pub fn show(id: TimerId, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    let found = service.inspect(id)?;
    context.output().one(&TimerDetails::from(&found), |out| page(out, &found, service.now()))
}

fn page(out: &mut Output, found: &Inspection, now: Timestamp) -> io::Result<()> {
    let (timer, style) = (&found.timer, out.style);
    let language = style.language;
    out.line(&sections::headline(timer, now, style))?;
    let account = timer.explanation().map(|it| words::account(&it, language));
    account.iter().try_for_each(|account| out.line(&account.summary))?;
    if let Some(progress) = timer.progress(now).filter(|_| !timer.state.has_ended()) {
        let [counted, left] = [progress.counted, progress.left].map(words::working_time);
        out.line(&tr!(
            language,
            "{counted} counted, {left} left.",
            "{counted} gezählt, {left} übrig."
        ))?;
    }
    if let Some(drift) = &found.drift {
        let (id, old, new) = (timer.id, style.instant(drift.old), style.instant(drift.new));
        out.line(&tr!(
            language,
            "! Outdated: `waitdeck recalculate {id}` would move it from {old} to {new}.",
            "! Veraltet: `waitdeck recalculate {id}` würde ihn von {old} auf {new} verschieben."
        ))?;
    }
    sections::attention(out, &found.stuck)?;

    let mut definition = words::definition(&timer.spec, language);
    definition.extend(timer.key.clone().map(|key| (language.pick("Key", "Schlüssel"), key)));
    definition.extend(
        found.run.as_ref().map(|run| {
            ("Workflow", tr!(language, "{}, run {}", "{}, Lauf {}", run.name(), run.id))
        }),
    );
    let rows = definition.iter().flat_map(|(label, value)| {
        let labels = std::iter::once(*label).chain(std::iter::repeat(""));
        labels.zip(value.lines()).map(|(label, line)| [label.to_owned(), line.to_owned()])
    });
    out.section("Definition", rows)?;
    account.iter().try_for_each(|account| sections::explanation(out, account))?;
    sections::record(out, found.record.as_ref())?;
    sections::history(out, &found.history)?;
    sections::deliveries(out, &found.deliveries)?;
    sections::log(out, &timer.details.log)
}

pub fn wait(args: WaitArgs, context: &Context) -> Outcome {
    const LOOK_AGAIN: std::time::Duration = std::time::Duration::from_secs(1);
    let timeout = args.timeout.as_deref().map(parse_duration).transpose();
    let timeout = timeout.map_err(|error| naming_the_option(error.at("timeout")))?;
    let deadline = timeout.map(|timeout| Instant::now() + timeout.to_std());
    let service = context.existing_service()?;
    let mut changes = service.changes();
    let mut had_engine = true;
    let timer = loop {
        let timer = service.timer(args.id)?;
        let left = deadline.map_or(LOOK_AGAIN, |it| it.saturating_duration_since(Instant::now()));
        if timer.state.has_ended() || timer.state == State::Error || left.is_zero() {
            break timer;
        }
        let has_engine = service.engine().is_some();
        if std::mem::replace(&mut had_engine, has_engine) && !has_engine {
            context.note(&super::context::no_engine());
        }
        changes.wait(left.min(LOOK_AGAIN));
    };
    let headline =
        |out: &mut Output| out.line(&sections::headline(&timer, service.now(), out.style));
    let printed = context.output().one(&timer, headline);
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
