//! Gathers the creations that arrive during one commit into the next.
//!
//! Threads that call the service share commits anyway, but a thread for each request costs more
//! than the creation does. Here waiting requests hold no thread, and a lone one commits on the
//! thread that read it.

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::task::block_in_place;

use crate::model::{Relative, TimerRequest};
use crate::service::{Created, Service};
use crate::{Error, Result, text};

type Waiting = (TimerRequest, oneshot::Sender<Result<Created>>);

/// One for each actor, because a batch has one.
#[derive(Default)]
pub struct Creations {
    queue: Mutex<Vec<Waiting>>,
    /// Its holder commits the queue.
    turn: tokio::sync::Mutex<()>,
}

impl Creations {
    pub async fn create(&self, service: &Service, request: TimerRequest) -> Result<Created> {
        if may_run_script(service, &request) {
            return block_in_place(|| service.create(&request));
        }
        let (sender, mut receiver) = oneshot::channel();
        self.queue.lock().push((request, sender));
        let outcome = tokio::select! {
            biased;
            outcome = &mut receiver => outcome,
            turn = self.turn.lock() => {
                block_in_place(|| self.commit(service));
                drop(turn);
                receiver.await
            }
        };
        outcome.unwrap_or_else(|_| {
            Err(Error::unavailable(text!(
                "The creation broke off. Send it again, with a key to rule out a double.",
                "Das Anlegen brach ab. Wiederholen Sie es, mit key gegen Doppelungen."
            )))
        })
    }

    fn commit(&self, service: &Service) {
        let queue = std::mem::take(&mut *self.queue.lock());
        // A request whose client has left may have lain here for long.
        let (requests, senders): (Vec<_>, Vec<_>) =
            queue.into_iter().filter(|(_, sender)| !sender.is_closed()).unzip();
        for (sender, outcome) in senders.into_iter().zip(service.create_each(&requests)) {
            let _ = sender.send(outcome);
        }
    }
}

/// A slow script must not hold up the others in a batch.
fn may_run_script(service: &Service, request: &TimerRequest) -> bool {
    let is_script =
        |name| matches!(service.catalog().relatives.get(name), Some(Relative::Script(_)));
    request.script.is_some() || request.relative.as_deref().is_some_and(is_script)
}
