//! Works through the outbox. Each action has its own slots, so a slow one delays no other.
//! What is under way is known only here: after a crash, it is simply pending.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::task::{JoinHandle, JoinSet};

use super::Core;
use super::outbox::{EndedAttempt, record_attempt};
use crate::actions::{self, Client, Message, Reply};
use crate::clock::{Duration, Timestamp};
use crate::model::{Action, Attempt, Catalog, DeliveryId, Hold};
use crate::store::{CommitMode, Outgoing, View};
use crate::text::Text;
use crate::{Error, Result, text};

/// With this many results of one action still to be stored, it starts no more. They are what a
/// crash would send again.
const MOST_UNSTORED: usize = 256;
const LONGEST_RETRY_AFTER: Duration = Duration::days(1);

pub struct Dispatcher {
    core: Arc<Core>,
    /// Whether an attempt is made, and fails, although a variable that it needs is not set.
    tries_without_variables: bool,
    /// Made on first use, because TLS takes a moment to set up.
    client: Option<Client>,
    attempts: JoinSet<EndedAttempt>,
    /// By the action's name in its deliveries.
    queues: HashMap<String, ActionQueue>,
    unstored: Vec<EndedAttempt>,
    /// Gives back the results that it was to store.
    storing: Option<JoinHandle<(Vec<EndedAttempt>, Result<()>)>>,
    /// The clock at the last look; None before the first.
    last_look: Option<Timestamp>,
    /// Why deliveries wait that this process could otherwise make.
    pub obstacle: Option<Text>,
}

#[derive(Default)]
struct ActionQueue {
    /// A delivery stays here until its result is stored, so a failing store repeats nothing.
    taken: Vec<DeliveryId>,
    under_way: usize,
    /// A receiver's wish to be left alone, until that is stored.
    wait_until: Option<Timestamp>,
}

pub fn runtime() -> Result<tokio::runtime::Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Error::of_system)
}

impl Dispatcher {
    pub fn new(core: Arc<Core>, tries_without_variables: bool) -> Self {
        Self {
            core,
            tries_without_variables,
            client: None,
            attempts: JoinSet::new(),
            queues: HashMap::new(),
            unstored: Vec::new(),
            storing: None,
            last_look: None,
            obstacle: None,
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.attempts.is_empty() || !self.unstored.is_empty() || self.storing.is_some()
    }

    /// Starts what is due at `now` and has a free slot, and tells when the next is due.
    pub fn launch(&mut self, now: Timestamp) -> Result<Option<Timestamp>> {
        self.notice_clock_set_back(now)?;
        let core = self.core.clone();
        core.store.read(|view| {
            let catalog = core.configs.for_delivering(&view)?;
            self.obstacle = None;
            let mut next = None;
            let holds = view.holds()?;
            for name in view.pending_actions()? {
                if Hold::covering(&holds, &name).is_some() {
                    continue;
                }
                if let Some(action) = self.deliverable(catalog.as_deref(), &name) {
                    let due = self.launch_action(&view, &name, &action, now)?;
                    next = next.into_iter().chain(due).min();
                }
            }
            Ok(next)
        })
    }

    /// A pause that was set by a clock ahead of this one could last for any time.
    fn notice_clock_set_back(&mut self, now: Timestamp) -> Result<()> {
        let store = &self.core.store;
        if self.last_look.is_none_or(|last| now < last)
            && store.read(|view| view.has_deliveries_scheduled_after(store.clock().now()))?
        {
            store.write(CommitMode::Shared, |tx| tx.bring_deliveries_forward())?;
        }
        self.last_look = Some(now);
        Ok(())
    }

    /// Returns the action if this process can deliver it. If not, its deliveries wait for a process
    /// that can, and use no attempts.
    fn deliverable(&mut self, catalog: Option<&Catalog>, name: &str) -> Option<Arc<Action>> {
        let Some(catalog) = catalog else {
            self.obstacle = Some(text!(
                "Deliveries wait, because the engine does not have the store's config file. Start `waitdeck serve` or the console with that file.",
                "Zustellungen warten, weil die Engine nicht die Konfigurationsdatei des Speichers hat. Starten Sie `waitdeck serve` oder die Konsole mit dieser Datei."
            ));
            return None;
        };
        let Some(action) = catalog.actions.get(name) else {
            self.obstacle = Some(text!(
                "Deliveries wait, because the engine's config has no action {name}.",
                "Zustellungen warten, weil die Konfiguration der Engine keine Aktion {name} enthält."
            ));
            return None;
        };
        if !self.tries_without_variables
            && !self.core.simulate_actions
            && let Some(variable) = actions::missing_variable(action)
        {
            self.obstacle = Some(text!(
                "Deliveries of {name} wait, because {variable} is not set in the engine's process. Set it there, or start `waitdeck serve`.",
                "Zustellungen von {name} warten, weil {variable} im Prozess der Engine nicht gesetzt ist. Setzen Sie die Variable dort, oder starten Sie `waitdeck serve`."
            ));
            return None;
        }
        Some(action.clone())
    }

    /// Starts the action's due deliveries, and tells when its next one is due.
    fn launch_action(
        &mut self,
        view: &View,
        name: &str,
        action: &Arc<Action>,
        now: Timestamp,
    ) -> Result<Option<Timestamp>> {
        let queue = self.queues.entry(name.to_owned()).or_default();
        let free_slots = action.concurrency.saturating_sub(queue.under_way);
        if free_slots == 0 || queue.taken.len() - queue.under_way >= MOST_UNSTORED {
            return Ok(None);
        }
        let wait_until = queue.wait_until.max(view.action_waits_until(name)?);
        if wait_until > Some(now) {
            return Ok(wait_until);
        }
        let mut due = view.outgoing(name, &queue.taken, free_slots)?;
        let later = due.split_off(due.partition_point(|outgoing| outgoing.next <= now));
        queue.taken.extend(due.iter().map(|outgoing| outgoing.id));
        queue.under_way += due.len();
        for outgoing in due {
            self.start(name.to_owned(), action.clone(), outgoing);
        }
        Ok(later.first().map(|outgoing| outgoing.next))
    }

    fn start(&mut self, action_name: String, action: Arc<Action>, outgoing: Outgoing) {
        if self.core.simulate_actions {
            return self.pretend(action_name, action, &outgoing);
        }
        let store = &self.core.store;
        let client = self.client.get_or_insert_with(|| Client::for_store(store.path())).clone();
        let clock = store.clock().clone();
        self.attempts.spawn(async move {
            let at = clock.now();
            let began = std::time::Instant::now();
            let message = Message { delivery: outgoing.token, json: outgoing.message };
            // A task of its own, so that a panic in it is a failed attempt like any other.
            let attempt = tokio::spawn(actions::attempt(action.clone(), message, client));
            let Reply { succeeded, status, output, retry_after } =
                attempt.await.unwrap_or_else(|error| Reply::failed(error.to_string()));
            let took = Duration::from_seconds(began.elapsed().as_secs_f64());
            let wait = if succeeded { None } else { retry_after };
            EndedAttempt {
                id: outgoing.id,
                action_name,
                action,
                attempt: Attempt { at, took, succeeded, status, output },
                wait_until: wait.map(|wait| clock.now() + wait.min(LONGEST_RETRY_AFTER)),
            }
        });
    }

    /// Stands in for the sender. The attempt succeeds at once, so that attempts end in their order.
    fn pretend(&mut self, action_name: String, action: Arc<Action>, outgoing: &Outgoing) {
        if let Some(simulated) = &self.core.simulated {
            simulated.note_sent(&action, outgoing);
        }
        let attempt = Attempt {
            at: self.core.store.clock().now(),
            took: Duration::ZERO,
            succeeded: true,
            status: "simulated".to_owned(),
            output: String::new(),
        };
        let id = outgoing.id;
        self.note_ended(EndedAttempt { id, action_name, action, attempt, wait_until: None });
    }

    /// Waits until an attempt has ended or results have been stored, and tells how many were
    /// stored. Cancel-safe; it never ends while idle.
    pub async fn progress(&mut self) -> Result<usize> {
        self.start_storing();
        let storing = async {
            match &mut self.storing {
                Some(storing) => storing.await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            stored = storing => {
                self.storing = None;
                let (results, outcome) = stored.map_err(Error::of_system)?;
                self.note_stored(results, outcome)
            }
            Some(first) = self.attempts.join_next() => {
                self.note_ended(first.map_err(Error::of_system)?);
                // Others that end meanwhile then share the next look at the outbox.
                tokio::task::yield_now().await;
                while let Some(ended) = self.attempts.try_join_next() {
                    self.note_ended(ended.map_err(Error::of_system)?);
                }
                Ok(0)
            }
        }
    }

    fn note_ended(&mut self, ended: EndedAttempt) {
        let queue = self.queues.entry(ended.action_name.clone()).or_default();
        queue.under_way -= 1;
        queue.wait_until = queue.wait_until.max(ended.wait_until);
        self.unstored.push(ended);
    }

    /// Stores the results on another thread, so that attempts go on while the store is busy.
    fn start_storing(&mut self) {
        if self.storing.is_some() || self.unstored.is_empty() {
            return;
        }
        let core = self.core.clone();
        let results = std::mem::take(&mut self.unstored);
        self.storing = Some(tokio::task::spawn_blocking(move || {
            let stored = core.commit(CommitMode::Shared, |work| {
                for ended in &results {
                    if let Err(error) = work.part(|work| record_attempt(work.tx, ended))? {
                        tracing::error!(delivery = ended.id, %error, "an attempt cannot be stored");
                        work.tx.give_up_delivery(ended.id)?;
                    }
                }
                Ok(())
            });
            (results, stored.map(drop))
        }));
    }

    fn note_stored(&mut self, results: Vec<EndedAttempt>, outcome: Result<()>) -> Result<usize> {
        if let Err(error) = outcome {
            self.unstored.extend(results);
            return Err(error);
        }
        for ended in &results {
            if let Some(queue) = self.queues.get_mut(&ended.action_name) {
                queue.taken.retain(|id| *id != ended.id);
                queue.wait_until.take_if(|until| Some(*until) <= ended.wait_until);
            }
        }
        Ok(results.len())
    }
}

impl Core {
    /// One attempt at each delivery that is due, on this thread. Returns how many.
    pub fn deliver(self: &Arc<Self>) -> Result<usize> {
        let now = self.store.clock().now();
        runtime()?.block_on(async {
            let mut dispatcher = Dispatcher::new(self.clone(), true);
            let mut attempts = 0;
            dispatcher.launch(now)?;
            while dispatcher.is_busy() {
                attempts += dispatcher.progress().await?;
                dispatcher.launch(now)?;
            }
            Ok(attempts)
        })
    }
}
