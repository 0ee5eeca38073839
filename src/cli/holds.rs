//! `hold` and `release`.

use std::io;

use super::arguments::Reason;
use super::context::Context;
use super::failure::{Failure, Outcome};
use super::help::say;
use super::output::Output;
use super::sections::shell_word;
use crate::clock::Timestamp;
use crate::model::{HoldBacklog, HoldScope, ReleaseOptions};
use crate::service::Service;
use crate::text::Text;
use crate::{Result, text, tr, views};

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = false)]
struct Scope {
    #[arg(help = say(
        "The action's name in the config",
        "Der Name der Aktion in der Konfiguration"
    ))]
    action: Option<String>,
    #[arg(long)]
    #[arg(help = say(
        "All actions, also those that are added later",
        "Alle Aktionen, auch später hinzugefügte"
    ))]
    all: bool,
}

impl Scope {
    fn read(self) -> Result<HoldScope> {
        HoldScope::choose(self.action, self.all)
    }
}

#[derive(Debug, clap::Args)]
pub struct HoldArgs {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    reason: Reason,
}

#[derive(Debug, clap::Args)]
pub struct ReleaseArgs {
    #[command(flatten)]
    scope: Scope,
    #[arg(long)]
    #[arg(help = say(
        "First skip the deliveries of runs that were cancelled meanwhile",
        "Zuerst die Zustellungen inzwischen stornierter Läufe überspringen"
    ))]
    drop_cancelled: bool,
    #[arg(long)]
    #[arg(help = say(
        "First skip the alerts of SLA clocks that have ended meanwhile",
        "Zuerst die Warnungen inzwischen beendeter SLA-Uhren überspringen"
    ))]
    drop_ended_alerts: bool,
    #[arg(long, short)]
    #[arg(help = say(
        "Go ahead; without it, only the backlog is shown",
        "Ausführen; sonst wird nur der Rückstau gezeigt"
    ))]
    yes: bool,
    #[command(flatten)]
    reason: Reason,
}

pub fn hold(args: HoldArgs, context: &mut Context) -> Outcome {
    // A broken config must not keep anyone from stopping what is being sent.
    if let Err(error) = context.load_config() {
        context.warn(&error.message);
    }
    // A hold on a store that is not the engine's would stop nothing.
    if !context.has_store()? {
        context.warn(&text!(
            "There is no store at {} yet, so the hold is set on a new one.",
            "Unter {} gibt es noch keinen Speicher; die Sperre gilt für einen neuen.",
            context.store_path()?.display()
        ));
    }
    let held = context.service()?.hold(&args.scope.read()?, args.reason.reason.as_deref())?;
    context.output().answer(&held, |out| {
        let style = out.style;
        let language = style.language;
        out.line(&views::hold_sentence(&held.hold, |at| style.stamp(at), language))?;
        out.line(if held.is_new {
            views::hold_effect(language)
        } else {
            language.pick("Nothing was changed.", "Nichts wurde geändert.")
        })?;
        let command = release_command(&held.hold.scope);
        out.line(&tr!(language, "To release: {command}", "Zum Freigeben: {command}"))
    })
}

fn release_command(scope: &HoldScope) -> String {
    match scope {
        HoldScope::All => "waitdeck release --all".to_owned(),
        HoldScope::Action(name) if name.starts_with('-') => {
            format!("waitdeck release -- {}", shell_word(name))
        }
        HoldScope::Action(name) => format!("waitdeck release {}", shell_word(name)),
    }
}

pub fn release(args: ReleaseArgs, context: &Context) -> Outcome {
    let ReleaseArgs { scope, drop_cancelled, drop_ended_alerts, yes, reason } = args;
    let scope = scope.read()?;
    let options = ReleaseOptions { drop_cancelled, drop_ended_alerts };
    let service = context.existing_service()?;
    if !yes {
        let backlog = service.hold_backlog(&scope)?;
        context.output().answer(&backlog, |out| print_backlog(out, &backlog, service.now()))?;
        return Err(Failure::Usage(how_to_go_on(&backlog, options)));
    }
    let released = service.release(&scope, options, reason.reason.as_deref())?;
    let sentence = Text::each(|language| views::release_sentence(&released, language));
    context.output().sentence(&released, &sentence)?;
    context.note_missing_engine(&service);
    Ok(())
}

fn print_backlog(out: &mut Output, backlog: &HoldBacklog, now: Timestamp) -> io::Result<()> {
    let style = out.style;
    let language = style.language;
    out.line(&views::hold_sentence(&backlog.hold, |at| style.stamp(at), language))?;
    if backlog.actions.is_empty() {
        out.line(language.pick("A release sends nothing.", "Eine Freigabe sendet nichts."))?;
    } else {
        let headings = language.pick(
            ["ACTION", "WAITING", "OLDEST", "OF CANCELLED RUNS", "ALERTS OF ENDED CLOCKS"],
            ["AKTION", "WARTEN", "ÄLTESTE", "STORNIERTER LÄUFE", "WARNUNGEN BEENDETER UHREN"],
        );
        let rows = backlog.actions.iter().map(|waiting| {
            [
                waiting.action.clone(),
                waiting.deliveries.to_string(),
                views::time_span(now - waiting.oldest),
                waiting.of_cancelled_runs.to_string(),
                waiting.of_ended_clocks.to_string(),
            ]
        });
        out.rows(0, std::iter::once(headings.map(str::to_owned)).chain(rows))?;
    }
    views::still_held(&backlog.still_held, language).map_or(Ok(()), |rest| out.line(&rest))
}

fn how_to_go_on(backlog: &HoldBacklog, options: ReleaseOptions) -> Text {
    let dropped = backlog.dropped_by(options);
    let sent = backlog.deliveries() - dropped;
    let mut message = text!(
        "Nothing was changed. Add --yes to have {sent} sent and {dropped} dropped.",
        "Nichts wurde geändert. Mit --yes: {sent} gesendet, {dropped} verworfen."
    );
    let offers = [
        ("--drop-cancelled", options.drop_cancelled, backlog.of_cancelled_runs()),
        ("--drop-ended-alerts", options.drop_ended_alerts, backlog.of_ended_clocks()),
    ];
    for (flag, is_given, count) in offers {
        if !is_given && count > 0 {
            message = message.then(&text!("{flag} drops {count}.", "{flag} verwirft {count}."));
        }
    }
    message
}

/// Says on stderr which holds keep deliveries waiting.
pub fn note_holds(service: &Service, context: &Context) -> Result<()> {
    let style = context.style();
    for hold in service.holds()? {
        let held =
            Text::each(|language| views::hold_sentence(&hold, |at| style.stamp(at), language));
        let command = release_command(&hold.scope);
        context.note(&held.then(&text!(
            "Deliveries wait for `{command}`, also after a retry.",
            "Zustellungen warten auf `{command}`, auch nach einer Wiederholung."
        )));
    }
    Ok(())
}
