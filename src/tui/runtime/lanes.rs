//! Decides when queries run. Each slot has a lane in which the newest request wins, and which rests
//! in proportion to what its last query cost, so that a slow one cannot take over a core.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::tui::effect::{Query, Slot, Urgency};

/// A change is loaded after at least this rest, so that a burst of commits is one load.
const LEAST_REST: Duration = Duration::from_millis(20);

/// A report rests at least this long, however busy the store is.
const REST_OF_REPORT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Lanes(HashMap<Slot, Lane>);

#[derive(Default)]
struct Lane {
    next: Option<(Query, Urgency)>,
    running: usize,
    started: u64,
    answered: u64,
    /// The last query ended at this instant, and took this long.
    last: Option<(Instant, Duration)>,
}

/// Identifies one run of a query.
pub struct Ticket {
    slot: Slot,
    number: u64,
    started: Instant,
}

impl Lane {
    fn ready_at(&self, now: Instant) -> Option<Instant> {
        let (query, urgency) = self.next.as_ref()?;
        let factor = match urgency {
            // A second one may start, so that the operator is not kept behind a scan.
            Urgency::Asked => return (self.running < 2).then_some(now),
            Urgency::StoreChanged if query.is_report() => 60,
            Urgency::StoreChanged if query.is_aggregate() => 10,
            Urgency::StoreChanged => 2,
            Urgency::TimePassed => 400,
        };
        let least = if query.is_report() { REST_OF_REPORT } else { LEAST_REST };
        let rested = self.last.map_or(now, |(ended, cost)| ended + (cost * factor).max(least));
        (self.running == 0).then_some(rested)
    }
}

impl Lanes {
    pub fn submit(&mut self, query: Query, urgency: Urgency) {
        let lane = self.0.entry(query.slot()).or_default();
        let urgency = lane.next.as_ref().map_or(urgency, |(_, earlier)| urgency.max(*earlier));
        lane.next = Some((query, urgency));
    }

    pub fn next_ready(&self, now: Instant) -> Option<Instant> {
        self.0.values().filter_map(|lane| lane.ready_at(now)).min()
    }

    /// Takes the queries that may start, and drops those that are no longer `wanted`.
    pub fn start(&mut self, now: Instant, wanted: &[Query]) -> Vec<(Ticket, Query)> {
        for lane in self.0.values_mut() {
            lane.next.take_if(|(query, _)| !wanted.contains(query));
        }
        let mut starting = Vec::new();
        for slot in wanted.iter().map(Query::slot) {
            let lane = self.0.get_mut(&slot);
            let Some(lane) = lane.filter(|lane| lane.ready_at(now).is_some_and(|at| at <= now))
            else {
                continue;
            };
            lane.running += 1;
            lane.started += 1;
            let ticket = Ticket { slot, number: lane.started, started: now };
            starting.extend(lane.next.take().map(|(query, _)| (ticket, query)));
        }
        starting
    }

    /// Returns false if a later run has answered already.
    pub fn finish(&mut self, ticket: &Ticket, now: Instant) -> bool {
        let lane = self.0.entry(ticket.slot).or_default();
        lane.running = lane.running.saturating_sub(1);
        let is_newest = ticket.number > lane.answered;
        if is_newest {
            lane.answered = ticket.number;
            lane.last = Some((now, now - ticket.started));
        }
        is_newest
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::list::{Anchor, ListKind, Source};

    #[test]
    fn the_newest_request_wins() {
        let mut lanes = Lanes::default();
        let now = Instant::now();
        let mut tickets = Vec::new();
        for id in 1..=4 {
            lanes.submit(Query::Timer(id), Urgency::Asked);
            tickets.extend(lanes.start(now, &[Query::Timer(id)]));
        }
        assert_eq!(tickets.len(), 2);
        assert!(lanes.finish(&tickets[1].0, now));
        assert!(!lanes.finish(&tickets[0].0, now));
        assert_eq!(lanes.start(now, &[Query::Timer(4)])[0].1, Query::Timer(4));
        assert_eq!(lanes.next_ready(now), None);
    }

    #[test]
    fn a_report_is_not_counted_again_at_each_change() {
        let report = Query::Report(Box::default());
        for (cost, rest) in [(Duration::ZERO, 10), (Duration::from_secs(1), 60)] {
            let mut lanes = Lanes::default();
            let start = Instant::now();
            lanes.submit(report.clone(), Urgency::Asked);
            let started = lanes.start(start, std::slice::from_ref(&report));
            let end = start + cost;
            lanes.finish(&started[0].0, end);
            lanes.submit(report.clone(), Urgency::StoreChanged);
            assert_eq!(lanes.next_ready(end), Some(end + Duration::from_secs(rest)));
        }
    }

    #[test]
    fn a_long_stuck_list_is_not_grouped_again_with_each_tick() {
        let source = Source::all(ListKind::Stuck);
        let query = Query::Rows { source, anchor: Anchor::Start, reach: 50 };
        let mut lanes = Lanes::default();
        let (start, cost) = (Instant::now(), Duration::from_secs(3));
        lanes.submit(query.clone(), Urgency::Asked);
        let started = lanes.start(start, std::slice::from_ref(&query));
        let end = start + cost;
        lanes.finish(&started[0].0, end);
        lanes.submit(query.clone(), Urgency::TimePassed);
        assert_eq!(lanes.next_ready(end), Some(end + Duration::from_mins(20)));
        lanes.submit(query, Urgency::StoreChanged);
        assert_eq!(lanes.next_ready(end), Some(end + Duration::from_secs(30)));
    }

    #[test]
    fn a_slow_query_rests_unless_the_operator_asks() {
        let mut lanes = Lanes::default();
        let start = Instant::now();
        let second = Duration::from_secs(1);
        lanes.submit(Query::Outdated, Urgency::Asked);
        let started = lanes.start(start, &[Query::Outdated]);
        let end = start + second;
        lanes.finish(&started[0].0, end);
        lanes.submit(Query::Outdated, Urgency::StoreChanged);
        assert_eq!(lanes.next_ready(end), Some(end + 10 * second));
        lanes.submit(Query::Outdated, Urgency::Asked);
        assert_eq!(lanes.next_ready(end), Some(end));
    }
}
