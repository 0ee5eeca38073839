//! How long after their due time firings reach a reader of the event stream.

use std::sync::OnceLock;
use std::thread;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};
use waitdeck::clock::{Clock, Duration, Timestamp};

use crate::Result;
use crate::figures::{milliseconds, percentile};
use crate::product::Server;

/// 100 timers a second.
pub const GAP: Duration = Duration::millis(10);

pub fn now() -> Timestamp {
    Clock::system().now()
}

/// In milliseconds, with their fractions.
pub fn since(due: Timestamp) -> Result<f64> {
    Ok(milliseconds(SystemTime::now().duration_since(UNIX_EPOCH)?) - due.as_millis() as f64)
}

/// The 99th percentile in milliseconds, over `least` timers. `disturb`, if given, runs again and
/// again meanwhile, and the timers go on until it has ended, for a minute at most.
pub fn p99(
    server: &Server,
    least: usize,
    disturb: Option<&(dyn Fn() -> Result<()> + Sync)>,
) -> Result<f64> {
    let mut stream = server.connect()?;
    stream.follow_firings()?;
    let most = if disturb.is_some() { least.max(6000) } else { least };
    let first = now() + Duration::millis(1500);
    let due_of = |index: usize| first + Duration::millis(GAP.as_millis() * index as i64);
    let timers: Vec<_> = (0..most).map(|it| json!({"name": "probe", "at": due_of(it)})).collect();
    let created = server.call("POST /v1/timers/batch", &json!(timers).to_string())?;
    if now() > first {
        return Err("the timers were not created before they were due".into());
    }
    let (ended, mut late) = (OnceLock::new(), Vec::new());
    thread::scope(|scope| {
        let disturbance = scope.spawn(|| -> Result<()> {
            let Some(disturb) = disturb else { return Ok(()) };
            thread::sleep(Clock::system().until(first));
            let mut outcome = Ok(());
            while outcome.is_ok() && now() < due_of(least) {
                outcome = disturb();
            }
            ended.get_or_init(now);
            outcome
        });
        // It goes by due times, so firings that the disturbance held up still count.
        while late.len() < most && ended.get().is_none_or(|end| due_of(late.len()) < *end) {
            let event = stream.next_firing()?;
            let after_first = since(first)?;
            let event: Value = serde_json::from_str(event)?;
            let due: Timestamp = event["due"].as_str().ok_or("a firing without due")?.parse()?;
            late.push(after_first - (due - first).as_millis() as f64);
        }
        disturbance.join().map_err(|_| "the disturbance panicked")?
    })?;
    let ids: Vec<_> = (late.len()..most).map(|index| &created["items"][index]["id"]).collect();
    server.call("POST /v1/bulk/timers/cancel", &json!({"ids": ids}).to_string())?;
    percentile(late, 0.99)
}
