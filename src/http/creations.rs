//! Gathers the creations that arrive during one commit into the next.
//!
//! Threads that call the service share commits anyway, but a thread for each request costs more
//! than the creation does. Here waiting requests hold no thread, and a lone one commits on the
//! thread that read it.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::task::{block_in_place, spawn_blocking};

use crate::model::TimerRequest;
use crate::service::{Created, Service};
use crate::{Error, Result, text};

type Waiting = (TimerRequest, oneshot::Sender<Result<Created>>);

/// One for each actor, because a batch has one.
#[derive(Default)]
pub struct Creations {
    /// None while nobody commits.
    queue: Mutex<Option<Vec<Waiting>>>,
}

/// The right to commit the queue, until it is found empty.
struct Turn(Option<Arc<Creations>>);

impl Creations {
    pub async fn create(
        self: &Arc<Self>,
        service: &Service,
        request: TimerRequest,
    ) -> Result<Created> {
        if may_run_script(service, &request) {
            return block_in_place(|| service.create(&request));
        }
        let (sender, receiver) = oneshot::channel();
        if let Some(mut turn) = self.join((request, sender)) {
            let first = turn.next_batch().unwrap_or_default();
            block_in_place(|| commit(service, first));
            // Under load one thread commits batch after batch, while the worker reads and replies.
            if let Some(second) = turn.next_batch() {
                let service = service.clone();
                spawn_blocking(move || {
                    let later = std::iter::from_fn(|| turn.next_batch());
                    std::iter::once(second).chain(later).for_each(|batch| commit(&service, batch));
                });
            }
        }
        receiver.await.unwrap_or_else(|_| {
            Err(Error::unavailable(text!(
                "The creation broke off. Send it again, with a key to rule out a double.",
                "Das Anlegen brach ab. Wiederholen Sie es, mit key gegen Doppelungen."
            )))
        })
    }

    fn join(self: &Arc<Self>, waiting: Waiting) -> Option<Turn> {
        let mut queue = self.queue.lock();
        let turn = queue.is_none().then(|| Turn(Some(self.clone())));
        queue.get_or_insert_default().push(waiting);
        turn
    }
}

impl Turn {
    fn next_batch(&mut self) -> Option<Vec<Waiting>> {
        let creations = self.0.take()?;
        let batch = {
            let mut queue = creations.queue.lock();
            let batch = queue.take().filter(|batch| !batch.is_empty())?;
            *queue = Some(Vec::new());
            batch
        };
        self.0 = Some(creations);
        Some(batch)
    }
}

/// After a panic, those in the queue hear of it and the next request starts afresh.
impl Drop for Turn {
    fn drop(&mut self) {
        if let Some(creations) = &self.0 {
            creations.queue.lock().take();
        }
    }
}

fn commit(service: &Service, batch: Vec<Waiting>) {
    // A request whose client has left may have lain here for long.
    let (requests, senders): (Vec<_>, Vec<_>) =
        batch.into_iter().filter(|(_, sender)| !sender.is_closed()).unzip();
    for (sender, outcome) in senders.into_iter().zip(service.create_each(&requests)) {
        let _ = sender.send(outcome);
    }
}

/// A slow script must not hold up the others in a batch.
fn may_run_script(service: &Service, request: &TimerRequest) -> bool {
    let is_script = |name| service.catalog().is_scripted(name);
    request.script.is_some() || request.relative.as_deref().is_some_and(is_script)
}
