//! Holding actions, and releasing them.

use super::Service;
use crate::engine::{self, Actor, Release};
use crate::model::{Held, Hold, HoldBacklog, HoldScope, ReleaseOptions, Released};
use crate::store::CommitMode;
use crate::{Error, Result, text};

/// The most deliveries that one transaction drops. Timers fire between the parts.
const PART: usize = 2000;

impl Service {
    /// Keeps the deliveries of one action, or of all, waiting until [`Service::release`]. Timers
    /// still fire. An attempt that is under way goes on to its end.
    ///
    /// ```
    /// use waitdeck::model::{HoldScope, ReleaseOptions};
    /// use waitdeck::service::{Options, Service};
    ///
    /// let service = Service::in_memory(Options::default())?;
    /// service.hold(&HoldScope::All, Some("maintenance"))?;
    /// assert_eq!(service.hold_backlog(&HoldScope::All)?.deliveries(), 0);
    /// service.release(&HoldScope::All, ReleaseOptions::default(), None)?;
    /// assert!(service.holds()?.is_empty());
    /// # Ok::<(), waitdeck::Error>(())
    /// ```
    pub fn hold(&self, scope: &HoldScope, reason: Option<&str>) -> Result<Held> {
        // A hold depends on no definition, so a config that forbids changes does not forbid it.
        let actor = self.named_actor(reason)?;
        let scope = match scope {
            HoldScope::All => HoldScope::All,
            HoldScope::Action(name) => HoldScope::Action(self.known_action(name)?),
        };
        self.change(|work| engine::hold(work.tx, &scope, &actor))
    }

    /// Spells a name as the config does. An action that it has lost counts while deliveries wait.
    fn known_action(&self, name: &str) -> Result<String> {
        let unknown = match self.catalog().action_name(name) {
            Ok(known) => return Ok(known.to_owned()),
            Err(error) => error.at("action"),
        };
        let scope = HoldScope::Action(name.to_owned());
        let pending = self.read(|view| view.pending_actions())?;
        pending.into_iter().find(|action| scope.covers(action)).ok_or(unknown)
    }

    /// Lists the holds by name, after that on all actions.
    pub fn holds(&self) -> Result<Vec<Hold>> {
        self.read(|view| view.holds())
    }

    /// Counts the deliveries that wait behind any hold.
    pub fn count_held(&self) -> Result<u64> {
        self.read(|view| {
            let holds = view.holds()?;
            let mut actions = view.pending_actions()?;
            actions.retain(|action| Hold::covering(&holds, action).is_some());
            actions.iter().map(|action| view.count_pending(action)).sum()
        })
    }

    /// Tells what releasing this hold would send. It changes nothing.
    pub fn hold_backlog(&self, scope: &HoldScope) -> Result<HoldBacklog> {
        self.read(|view| Release::of(&view, scope)?.backlog(&view))
    }

    /// Lifts one hold. Holds on single actions outlast that on all. What `options` drop is skipped
    /// while the hold still stands, so none of it is sent.
    pub fn release(
        &self,
        scope: &HoldScope,
        options: ReleaseOptions,
        reason: Option<&str>,
    ) -> Result<Released> {
        let actor = self.named_actor(reason)?;
        let mut dropped = 0;
        let released = self.drop_in_parts(scope, options, &actor, &mut dropped).and_then(|()| {
            self.change(|work| {
                Release::of(work.tx, scope)?.finish(work.tx, options, dropped, &actor)
            })
        });
        released.map_err(|error| after_dropping(error, dropped))
    }

    /// Drops a large backlog ahead of the release. A small one is left to the release's own
    /// transaction.
    fn drop_in_parts(
        &self,
        scope: &HoldScope,
        options: ReleaseOptions,
        actor: &Actor,
        dropped: &mut u64,
    ) -> Result<()> {
        let all = self.read(|view| Release::of(&view, scope)?.to_drop(&view, options))?;
        if all.len() <= PART {
            return Ok(());
        }
        for part in all.chunks(PART) {
            *dropped += self.core.store.write(CommitMode::Bulk, |tx| {
                // Someone else may have lifted the hold meanwhile.
                Release::of(tx, scope)?;
                engine::drop_deliveries(tx, part, actor)
            })?;
        }
        Ok(())
    }
}

fn after_dropping(error: Error, dropped: u64) -> Error {
    if dropped == 0 {
        return error;
    }
    error.within(text!(
        "Stopped after {dropped} were dropped.",
        "Nach {dropped} verworfenen abgebrochen."
    ))
}
