//! The system looks a name up on a thread. Connections that open together share one lookup.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use tokio::sync::Mutex;

/// Holds the latest lookup. Its lock makes the other connections wait for that lookup.
#[derive(Default)]
pub struct Resolver(Arc<Mutex<Option<Lookup>>>);

struct Lookup {
    name: String,
    ended: Instant,
    answer: Result<Vec<SocketAddr>, String>,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let latest = Arc::clone(&self.0);
        let asked = Instant::now();
        Box::pin(async move {
            let mut latest = latest.lock().await;
            // Nothing is cached: an answer serves only those who were waiting when it came.
            let lookup = match &mut *latest {
                Some(lookup) if lookup.name == name.as_str() && lookup.ended > asked => lookup,
                outdated => outdated.insert(look_up(name.as_str()).await),
            };
            Ok(Box::new(lookup.answer.clone()?.into_iter()) as Addrs)
        })
    }
}

async fn look_up(name: &str) -> Lookup {
    let answer = tokio::net::lookup_host((name, 0)).await;
    let answer = answer.map(Iterator::collect).map_err(|error| error.to_string());
    Lookup { name: name.to_owned(), ended: Instant::now(), answer }
}
