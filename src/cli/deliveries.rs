//! `delivery`.

use super::arguments::one_of;
use super::failure::Outcome;
use super::help::say;

use super::context::Context;
use super::output::or_dash;
use super::{holds, operate, paging};
use crate::model::DeliveryState;
use crate::views;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    #[command(about = say(
        "List deliveries, oldest first",
        "Zustellungen auflisten, älteste zuerst"
    ))]
    List {
        #[arg(long, value_parser = one_of::<DeliveryState>())]
        #[arg(help = say("Only those in this state", "Nur die mit diesem Status"))]
        state: Option<DeliveryState>,
        #[arg(long, value_name = "N")]
        #[arg(help = say("List at most this many", "Höchstens so viele auflisten"))]
        limit: Option<usize>,
    },
    #[command(flatten)]
    Operate(operate::OnDeliveries),
}

pub fn run(command: Command, context: &Context) -> Outcome {
    match command {
        Command::List { state, limit } => list(state, limit, context),
        Command::Operate(command) => {
            command.run(context)?;
            Ok(holds::note_holds(&context.existing_service()?, context)?)
        }
    }
}

fn list(state: Option<DeliveryState>, limit: Option<usize>, context: &Context) -> Outcome {
    let style = context.style();
    let mut list = context.output().list(style.language.pick(
        "ID|ACTION|STATE|TIMER|RUN|CREATED|NEXT ATTEMPT|LAST RESULT",
        "ID|AKTION|STATUS|TIMER|LAUF|ERSTELLT|NÄCHSTER VERSUCH|LETZTES ERGEBNIS",
    ));
    let service = context.existing_service()?;
    paging::each_delivery(&service, state, limit, |delivery| {
        Ok(list.push(delivery, || {
            [
                delivery.id.to_string(),
                delivery.action.clone(),
                views::delivery_state(delivery.state, style.language).to_owned(),
                or_dash(delivery.timer),
                or_dash(delivery.run),
                style.stamp(delivery.created),
                match delivery.hold {
                    Some(_) => style.language.pick("on hold", "gesperrt").to_owned(),
                    None => or_dash(delivery.next_attempt.map(|at| style.stamp(at))),
                },
                or_dash(delivery.attempts.last().map(|attempt| &attempt.status)),
            ]
        })?)
    })?;
    list.finish_up_to(
        limit,
        style.language.pick("No delivery matches.", "Keine Zustellung passt."),
    )?;
    Ok(holds::note_holds(&service, context)?)
}
