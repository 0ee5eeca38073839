//! Gathers the writes that arrive during one commit into the next.
//!
//! Threads that call the service share commits anyway, but a thread for each request costs more
//! than the write does. Here waiting requests hold no thread, and a lone one commits on the
//! thread that read it.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::task::{block_in_place, spawn_blocking};

use crate::service::{Accepted, Service, Write, Written};
use crate::{Error, Result, text};

type WaitingWrite = (Write, oneshot::Sender<Result<Accepted>>);

/// Each token has its own queue, because all writes of a batch have the same actor.
#[derive(Default)]
pub struct WriteQueue {
    /// The writes that wait for the next commit. It is `None` while nobody commits.
    queue: Mutex<Option<Vec<WaitingWrite>>>,
}

/// The right to commit the queue, until it is found empty.
struct CommitTurn(Option<Arc<WriteQueue>>);

impl WriteQueue {
    pub async fn write(self: &Arc<Self>, service: &Service, write: Write) -> Result<Written> {
        // A slow script must not hold up the others in a batch.
        if service.may_wait_for_script(&write) {
            return block_in_place(|| service.write(write));
        }
        let accepted = self.accept(service, write).await?;
        if accepted.is_finished() {
            return service.finish(accepted);
        }
        block_in_place(|| service.finish(accepted))
    }

    async fn accept(self: &Arc<Self>, service: &Service, write: Write) -> Result<Accepted> {
        let (sender, receiver) = oneshot::channel();
        if let Some(mut turn) = self.join((write, sender)) {
            let first = turn.next_batch().unwrap_or_default();
            block_in_place(|| commit(service, first));
            // Under load one thread commits batch after batch, while the worker reads and replies.
            if let Some(second) = turn.next_batch() {
                let service = service.clone();
                spawn_blocking(move || {
                    commit(&service, second);
                    while let Some(batch) = turn.next_batch() {
                        commit(&service, batch);
                    }
                });
            }
        }
        receiver.await.unwrap_or_else(|_| {
            Err(Error::unavailable(text!(
                "The request broke off. Send it again, with a key to rule out a double.",
                "Die Anfrage brach ab. Wiederholen Sie sie, mit key gegen Doppelungen."
            )))
        })
    }

    /// Queues a write. If nobody is committing, the turn to do so goes to the caller.
    fn join(self: &Arc<Self>, waiting: WaitingWrite) -> Option<CommitTurn> {
        let mut queue = self.queue.lock();
        let turn = if queue.is_none() { Some(CommitTurn(Some(self.clone()))) } else { None };
        queue.get_or_insert_default().push(waiting);
        turn
    }
}

impl CommitTurn {
    /// Takes the waiting writes. If there are none, the turn ends.
    fn next_batch(&mut self) -> Option<Vec<WaitingWrite>> {
        let writes = self.0.take()?;
        let batch = {
            let mut queue = writes.queue.lock();
            let batch = queue.take().filter(|batch| !batch.is_empty())?;
            *queue = Some(Vec::new());
            batch
        };
        self.0 = Some(writes);
        Some(batch)
    }
}

/// After a panic, those in the queue hear of it and the next request starts afresh.
impl Drop for CommitTurn {
    fn drop(&mut self) {
        if let Some(writes) = &self.0 {
            writes.queue.lock().take();
        }
    }
}

fn commit(service: &Service, batch: Vec<WaitingWrite>) {
    // A request may have waited for long, so it is dropped if its client has left.
    let (writes, senders): (Vec<_>, Vec<_>) =
        batch.into_iter().filter(|(_, sender)| !sender.is_closed()).unzip();
    for (sender, outcome) in senders.into_iter().zip(service.accept(&writes)) {
        let _ = sender.send(outcome);
    }
}
