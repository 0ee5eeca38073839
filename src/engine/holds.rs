//! Sets and lifts holds. The dispatcher reads them before it starts an attempt.

use super::Actor;
use super::outbox::operate_on_delivery;
use crate::model::{
    DeliveryId, DeliveryOperation, EventKind, Held, Hold, HoldBacklog, HoldScope, ReleaseOptions,
    Released,
};
use crate::store::{Tx, View};
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

pub fn hold(tx: &mut Tx, scope: &HoldScope, actor: &Actor) -> Result<Held> {
    if let Some(hold) = tx.holds()?.into_iter().find(|hold| hold.scope.is_same_as(scope)) {
        return Ok(Held { hold, is_new: false });
    }
    let hold = Hold {
        scope: scope.clone(),
        since: tx.now,
        actor: actor.name.to_string(),
        reason: actor.reason.as_ref().map(|reason| reason.en.clone()),
    };
    tx.insert_hold(&hold)?;
    tx.log_general(&actor.doing(scope.name()).event(EventKind::ActionHeld), None)?;
    Ok(Held { hold, is_new: true })
}

/// What lifting one hold comes to, as the store stands.
pub struct Release {
    hold: Hold,
    others: Vec<Hold>,
    /// The actions with pending deliveries that no hold covers afterwards.
    freed: Vec<String>,
}

/// A delivery that a release skips.
pub struct Dropped {
    id: DeliveryId,
    is_alert: bool,
}

impl Release {
    /// Fails if there is no such hold.
    pub fn of(view: &View, scope: &HoldScope) -> Result<Self> {
        let mut others = view.holds()?;
        let Some(index) = others.iter().position(|hold| hold.scope.is_same_as(scope)) else {
            return Err(not_held(scope, &others));
        };
        let hold = others.remove(index);
        let mut freed = view.pending_actions()?;
        freed.retain(|action| scope.covers(action) && Hold::covering(&others, action).is_none());
        Ok(Self { hold, others, freed })
    }

    pub fn backlog(self, view: &View) -> Result<HoldBacklog> {
        let mut actions = Vec::new();
        for action in &self.freed {
            actions.extend(view.held_deliveries(action)?);
        }
        Ok(HoldBacklog { hold: self.hold, actions, still_held: self.others })
    }

    pub fn to_drop(&self, view: &View, options: ReleaseOptions) -> Result<Vec<Dropped>> {
        let mut dropped = Vec::new();
        for action in &self.freed {
            if options.drop_cancelled {
                let ids = view.pending_of_cancelled_runs(action)?;
                dropped.extend(ids.into_iter().map(|id| Dropped { id, is_alert: false }));
            }
            if options.drop_ended_alerts {
                let ids = view.pending_of_ended_clocks(action)?;
                dropped.extend(ids.into_iter().map(|id| Dropped { id, is_alert: true }));
            }
        }
        Ok(dropped)
    }

    /// Skips what is left to drop, and lifts the hold in the same transaction. `dropped_before`
    /// counts what earlier transactions have skipped.
    pub fn finish(
        self,
        tx: &mut Tx,
        options: ReleaseOptions,
        dropped_before: u64,
        actor: &Actor,
    ) -> Result<Released> {
        let rest = self.to_drop(tx, options)?;
        let dropped = dropped_before + drop_deliveries(tx, &rest, actor)?;
        let mut released = 0;
        for action in &self.freed {
            released += tx.count_pending(action)?;
        }
        tx.delete_hold(&self.hold)?;
        let counts = text!(
            "({released} released, {dropped} dropped)",
            "({released} freigegeben, {dropped} verworfen)"
        );
        let what = self.hold.scope.name().then(&counts);
        tx.log_general(&actor.doing(what).event(EventKind::ActionReleased), None)?;
        Ok(Released { hold: self.hold, released, dropped, still_held: self.others })
    }
}

/// Skips those that are still to be dropped, each with its event, and tells how many.
pub fn drop_deliveries(tx: &mut Tx, deliveries: &[Dropped], actor: &Actor) -> Result<u64> {
    let of_run = actor.doing(text!("its run was cancelled", "ihr Lauf wurde storniert"));
    let of_clock = actor.doing(text!("its clock has ended", "ihre Uhr ist beendet"));
    let mut count = 0;
    for delivery in deliveries {
        if tx.is_pending_and_outlived(delivery.id)? {
            let actor = if delivery.is_alert { &of_clock } else { &of_run };
            operate_on_delivery(tx, DeliveryOperation::Skip, delivery.id, actor)?;
            count += 1;
        }
    }
    Ok(count)
}

fn not_held(scope: &HoldScope, holds: &[Hold]) -> Error {
    if holds.is_empty() {
        return Error::conflict(text!("No action is held.", "Keine Aktion ist gesperrt."));
    }
    let names: Vec<_> = holds.iter().filter_map(|hold| hold.scope.action()).collect();
    let holds_all = names.len() < holds.len();
    let names = Text::verbatim(format!("{}.", names.join(", ")));
    Error::conflict(match scope.action().map(excerpt) {
        Some(name) if holds_all => text!(
            "\"{name}\" has no hold of its own: all actions are held. Hold by name those that are to wait on, and then release all.",
            "„{name}“ hat keine eigene Sperre: Alle Aktionen sind gesperrt. Sperren Sie einzeln, was weiter warten soll, und geben Sie dann alle frei."
        ),
        Some(name) => {
            text!("\"{name}\" is not held. Held:", "„{name}“ ist nicht gesperrt. Gesperrt:")
                .then(&names)
        }
        None => text!(
            "There is no hold on all actions. Release each by its name:",
            "Es gibt keine Sperre für alle Aktionen. Geben Sie jede einzeln frei:"
        )
        .then(&names),
    })
}
