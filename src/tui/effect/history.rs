//! Reads what has happened to a record, and what waits on it. Calls block.

use strum::VariantArray;

use crate::Result;
use crate::clock::Timestamp;
use crate::model::{Delivery, Event, Run, RunState, SlaClock, State, Timer, Version};
use crate::service::Service;

#[derive(Clone, Debug, Default)]
pub struct History {
    pub key: String,
    /// At most this many of each kind were read.
    pub limit: usize,
    /// These are the record's latest versions, newest first.
    pub versions: Vec<Version>,
    /// Each timer has its latest events, oldest first.
    pub timers: Vec<(Timer, Vec<Event>)>,
    pub runs: Vec<Run>,
    pub clocks: Vec<SlaClock>,
    pub deliveries: Vec<Delivery>,
    /// A higher limit would give more.
    pub has_earlier: bool,
    /// One kind ran out here. Showing the others further back would make it seem to have paused.
    pub since: Option<Timestamp>,
}

impl History {
    pub fn read(service: &Service, key: &str, limit: usize) -> Result<Self> {
        let mut history = Self { key: key.to_owned(), limit, ..Self::default() };
        // One more than the limit tells whether there are more.
        let asked = limit + 1;
        let mut versions = service.record_history(key, None, asked)?;
        versions.reverse();
        history.versions = history.bounded(versions, |version| Some(version.at));

        // Few timers have many events, and all of them together must stay few.
        let most_events = limit / 10 + 8;
        for &state in State::VARIANTS {
            let timers = service.timers_of_record(key, state, asked, most_events)?;
            history.has_earlier |= timers.iter().any(|(_, events)| events.len() >= most_events);
            // Only finished timers come in the order of what happened to them.
            let timers = history
                .bounded(timers, |(timer, _)| (state == State::Finished).then_some(timer.since));
            history.timers.extend(timers);
        }
        for &state in RunState::VARIANTS {
            let runs = history.bounded(service.runs_of_record(key, state, asked)?, |run| run.ended);
            history.runs.extend(runs);
        }
        history.clocks = history.bounded(service.clocks_of_record(key, asked)?, SlaClock::ended);

        let timers: Vec<_> = history.timers.iter().map(|(timer, _)| timer.id).collect();
        let runs: Vec<_> = history.runs.iter().map(|run| run.id).collect();
        let deliveries = service.deliveries_of_all(&timers, &runs, asked)?;
        history.deliveries = history.bounded(deliveries, |delivery| Some(delivery.created));
        Ok(history)
    }

    /// Cuts `items` to the limit, and notes the `time` of the last one that stays.
    fn bounded<T>(&mut self, mut items: Vec<T>, time: impl Fn(&T) -> Option<Timestamp>) -> Vec<T> {
        if items.len() > self.limit {
            items.truncate(self.limit);
            self.has_earlier = true;
            self.since = self.since.max(items.last().and_then(time));
        }
        items
    }

    /// Whether an instant lies in the time that it covers.
    pub fn covers(&self, at: Timestamp) -> bool {
        self.since.is_none_or(|since| at >= since)
    }

    /// Leaves the record's key off the name of a timer, since every row is about that record.
    pub fn name_of<'a>(&self, timer: &'a Timer) -> &'a str {
        let name = timer.name.strip_suffix(&self.key).and_then(|name| name.strip_suffix(' '));
        name.unwrap_or(&timer.name)
    }
}
