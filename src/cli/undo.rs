//! `undo` and `operations`.

use std::io;

use super::arguments::{Reason, id};
use super::context::Context;
use super::failure::{Failure, Outcome};
use super::help::say;
use super::output::{Output, or_dash};
use super::paging;
use crate::model::{Act, ActId, Page};
use crate::service::Undo;
use crate::text::Language;
use crate::views::{self, UndoJson};
use crate::{text, tr};

/// Timers and refusals beyond this many are counted, not listed.
const MOST_LISTED: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(value_parser = id)]
    #[arg(help = say(
        "Its id, as `operations` lists it [default: your last]",
        "Seine ID, wie `operations` sie auflistet [Standard: Ihr letzter Vorgang]"
    ))]
    operation: Option<ActId>,
    #[arg(long, short)]
    #[arg(help = say(
        "Go ahead; without it, undo only says what it would do",
        "Ausführen; sonst sagt undo nur, was es täte"
    ))]
    yes: bool,
    #[command(flatten)]
    why: Reason,
}

pub fn run(args: &Args, context: &Context) -> Outcome {
    let service = context.existing_service()?;
    let undo = if args.yes {
        service.undo(args.operation, args.why.reason.as_deref())?
    } else {
        service.preview_undo(args.operation)?
    };
    let printed = context.output().answer(&UndoJson::from(&undo), |out| describe(&undo, out));
    if undo.is_preview {
        return printed;
    }
    if !undo.restored.overdue.is_empty() {
        context.note_missing_engine(&service);
    }
    if undo.refused.is_empty() {
        return printed;
    }
    for refusal in undo.refused.iter().take(MOST_LISTED) {
        context.complain(&refusal.error.message);
    }
    if undo.refused.len() > MOST_LISTED {
        let id = undo.act.id;
        context.note(&text!(
            "`waitdeck undo {id} --json` lists every refusal.",
            "`waitdeck undo {id} --json` listet alle Ablehnungen auf."
        ));
    }
    Err(Failure::Explained)
}

fn describe(undo: &Undo, out: &mut Output) -> io::Result<()> {
    let (zone, language, id) = (out.style.zone, out.style.language, undo.act.id);
    let headline = views::act_headline(&undo.act, zone, language);
    out.line(&tr!(language, "Operation {id}: {headline}", "Vorgang {id}: {headline}"))?;
    out.line(&views::undo_summary(undo, language))?;
    let examples = views::undo_examples(undo, MOST_LISTED, zone, language);
    out.rows(2, examples.into_iter().map(|line| [line]))?;
    for warning in views::undo_warnings(undo, language) {
        out.line(&warning)?;
    }
    if !undo.refused.is_empty() {
        out.line(&views::undo_refused(undo, language))?;
    }
    if !undo.is_preview {
        return Ok(());
    }
    let refusals = views::undo_refusals(undo, MOST_LISTED, language);
    out.rows(2, refusals.into_iter().map(|line| [line]))?;
    if undo.restored.done.is_empty() {
        return Ok(());
    }
    out.line(&tr!(
        language,
        "Nothing was changed. To go ahead: waitdeck undo {id} --yes",
        "Nichts wurde geändert. Zum Ausführen: waitdeck undo {id} --yes"
    ))
}

/// Tells people the id of an operation that has changed something, and the way back if there is one.
pub fn note_operation(id: Option<ActId>, is_reversible: bool, context: &Context) {
    let Some(id) = id.filter(|_| !context.globals.json) else { return };
    let named = text!("This was operation {id}.", "Das war Vorgang {id}.");
    let way_back =
        text!("To take it back: waitdeck undo {id}", "Zum Zurücknehmen: waitdeck undo {id}");
    context.note(&if is_reversible { named.then(&way_back) } else { named });
}

pub fn list(limit: Option<usize>, context: &Context) -> Outcome {
    let style = context.style();
    let language = style.language;
    let service = context.existing_service()?;
    let shown = paging::limit_or_screenful(limit, context);
    let mut list = context.output().list(
        language.pick("ID|TIME|ACTOR|WHAT|UNDO|REASON", "ID|ZEIT|AKTEUR|WAS|RÜCKGÄNGIG|GRUND"),
    );
    let fetch = |page: &_, count| service.acts(page, count);
    let mut oldest = None;
    let print = |act: &Act| {
        oldest = Some(act.id);
        Ok(list.push(act, || {
            [
                act.id.to_string(),
                style.stamp(act.at),
                act.actor.clone(),
                act.summary(language),
                undo_status(act, language),
                or_dash(act.reason.as_ref()),
            ]
        })?)
    };
    paging::each(Page::First, shown, fetch, |act| act.id, print)?;
    list.finish_up_to(limit, language.pick("No operations yet.", "Noch keine Vorgänge."))?;
    if let (None, Some(oldest)) = (limit, oldest)
        && !service.acts(&Page::After(oldest), 1)?.is_empty()
    {
        context.note(&text!(
            "These are the latest. --limit lists more.",
            "Das sind die neuesten. --limit zeigt mehr."
        ));
    }
    Ok(())
}

fn undo_status(act: &Act, language: Language) -> String {
    let (undone, count) = (act.undone, act.count);
    match &act.undone_by {
        _ if !act.reversible => "-".to_owned(),
        None => tr!(language, "possible", "möglich"),
        Some(actor) if undone >= count => tr!(language, "undone by {actor}", "durch {actor}"),
        Some(_) => tr!(language, "{undone} of {count} undone", "{undone} von {count}"),
    }
}
