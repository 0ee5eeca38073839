//! `delivery`.

use super::arguments::{id, one_of};
use super::failure::Outcome;
use super::operate::{self, Deed, Reason};
use super::output::or_dash;
use super::{Context, paging};
use crate::model::{Delivery, DeliveryId, DeliveryOperation, DeliveryState, Page};
use crate::service::Service;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// List deliveries, oldest first
    List {
        /// Only those in this state
        #[arg(long, value_parser = one_of::<DeliveryState>())]
        state: Option<DeliveryState>,
        /// List at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Try deliveries again now
    Retry(Targets),
    /// Give deliveries up
    Skip(Targets),
}

#[derive(Debug, clap::Args)]
#[group(id = "deliveries")]
pub struct Targets {
    #[arg(value_name = "ID", value_parser = id, required_unless_present = "failed")]
    ids: Vec<DeliveryId>,
    /// Every delivery whose attempts are used up, in place of ids
    #[arg(long, conflicts_with = "ids")]
    failed: bool,
    /// Go ahead; without it, --failed only counts them
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    why: Reason,
}

pub fn run(command: Command, context: &Context) -> Outcome {
    match command {
        Command::List { state, limit } => list(state, limit, context),
        Command::Retry(targets) => operate(DeliveryOperation::Retry, targets, context),
        Command::Skip(targets) => operate(DeliveryOperation::Skip, targets, context),
    }
}

fn list(state: Option<DeliveryState>, limit: Option<usize>, context: &Context) -> Outcome {
    let style = context.style();
    let mut list = context.output().list(style.language.pick(
        "ID|ACTION|STATE|TIMER|RUN|CREATED|NEXT ATTEMPT|LAST RESULT",
        "ID|AKTION|STATUS|TIMER|LAUF|ERSTELLT|NÄCHSTER VERSUCH|LETZTES ERGEBNIS",
    ));
    each(&context.existing_service()?, state, limit, |delivery| {
        Ok(list.push(delivery, || {
            [
                delivery.id.to_string(),
                delivery.action.clone(),
                delivery.state.into_str().to_owned(),
                or_dash(delivery.timer),
                or_dash(delivery.run),
                style.stamp(delivery.created),
                or_dash(delivery.next_attempt.map(|at| style.stamp(at))),
                or_dash(delivery.attempts.last().map(|attempt| &attempt.status)),
            ]
        })?)
    })?;
    list.finish(style.language.pick("No delivery matches.", "Keine Zustellung passt."))
}

fn operate(operation: DeliveryOperation, mut targets: Targets, context: &Context) -> Outcome {
    let done = match operation {
        DeliveryOperation::Retry => operate::RETRIED,
        DeliveryOperation::Skip => ("skipped", "übersprungen"),
    };
    let deed = Deed { things: [("delivery", "Zustellung"), ("deliveries", "Zustellungen")], done };
    let service = context.existing_service()?;
    if targets.failed {
        each(&service, Some(DeliveryState::Failed), None, |delivery| {
            targets.ids.push(delivery.id);
            Ok(())
        })?;
        operate::confirm(targets.yes, targets.ids.len(), deed, context)?;
    }
    let report =
        service.operate_deliveries(operation, &targets.ids, targets.why.reason.as_deref())?;
    operate::conclude(&report, deed, targets.failed, context)
}

fn each(
    service: &Service,
    state: Option<DeliveryState>,
    limit: Option<usize>,
    visit: impl FnMut(&Delivery) -> Outcome,
) -> Outcome {
    let fetch = |page: &Page<DeliveryId>, count| service.deliveries(state, page, count);
    paging::each(Page::First, limit, fetch, |delivery| delivery.id, visit)
}
