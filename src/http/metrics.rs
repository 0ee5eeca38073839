//! Prometheus metrics. They are read from the store at each scrape and cost the engine nothing.

use parking_lot::Mutex;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use strum::VariantArray;

use crate::Result;
use crate::model::{ClockCounts, DeliveryState, EventId, EventKind, Filter, Page, State};
use crate::service::Service;

pub const METRICS_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

const LATENESS_BUCKETS: [f64; 13] =
    [0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 60.0, 600.0, 3600.0];
/// One scrape reads no more events than this, however long ago the last one was.
const EVENTS_PER_SCRAPE: EventId = 1_000_000;
const EVENTS_PER_READ: usize = 4096;

type ByState = Family<[(&'static str, &'static str); 1], Gauge>;
type BySla = Family<[(&'static str, String); 1], Gauge>;

pub struct Metrics {
    requests: Family<[(&'static str, u16); 1], Counter>,
    lateness: Histogram,
    delivered: Counter,
    /// The last event that `lateness` and `delivered` have seen.
    seen: Mutex<EventId>,
}

impl Metrics {
    /// Firings and successful deliveries count from the event `after`.
    pub fn new(after: EventId) -> Self {
        Self {
            requests: Family::default(),
            lateness: Histogram::new(LATENESS_BUCKETS),
            delivered: Counter::default(),
            seen: Mutex::new(after),
        }
    }

    pub fn count_request(&self, status: u16) {
        self.requests.get_or_create(&[("status", status)]).inc();
    }

    pub fn render(&self, service: &Service, is_healthy: bool) -> Result<String> {
        self.observe_events(service)?;
        let summary = service.summary()?;
        let timers = ByState::default();
        for &state in State::VARIANTS {
            timers
                .get_or_create(&[("state", state.into_str())])
                .set(summary.timers.of(state).cast_signed());
        }
        let deliveries = ByState::default();
        // Counting the ended ones would grow with the history.
        for state in [DeliveryState::Pending, DeliveryState::Failed] {
            let count = service.count_deliveries(state)?;
            deliveries.get_or_create(&[("state", state.into_str())]).set(count.cast_signed());
        }
        let mut registry = Registry::with_prefix("waitdeck");
        registry.register("timers", "Timers by state", timers);
        registry.register("deliveries", "Deliveries that are not done, by state", deliveries);
        registry.register("delivered", "Deliveries that succeeded", self.delivered.clone());
        for (name, help, value) in [
            ("stuck", "Things that need an operator, counted up to 10,000", summary.stuck),
            ("overdue", "Timers over a second past due, counted up to 10,000", summary.overdue),
            ("engine_up", "1 while an engine ticks on this store", is_healthy.into()),
            ("holds", "Holds on one action or on all", summary.holds.len() as u64),
            ("deliveries_held", "Pending deliveries behind a hold", service.count_held()?),
        ] {
            registry.register(name, help, ConstGauge::new(value.cast_signed()));
        }
        register_clocks(&mut registry, &service.sla_counts()?);
        registry.register("lateness_seconds", "From due time to firing", self.lateness.clone());
        registry.register("http_requests", "Requests by status", self.requests.clone());
        let mut text = String::new();
        // Writing to a String cannot fail.
        let _ = encode(&mut text, &registry);
        Ok(text)
    }

    /// Feeds the events since the last scrape into the histogram and the counter.
    fn observe_events(&self, service: &Service) -> Result<()> {
        let mut seen = self.seen.lock();
        let newest = service.last_event()?;
        *seen = (*seen).max(newest - EVENTS_PER_SCRAPE);
        while *seen < newest {
            let events =
                service.events(&Filter::default(), &Page::After(*seen), EVENTS_PER_READ)?;
            for late in events.iter().filter_map(|event| event.late) {
                self.lateness.observe(late.as_seconds());
            }
            let delivered = events.iter().filter(|event| event.kind == EventKind::Delivered);
            self.delivered.inc_by(delivered.count() as u64);
            *seen = events.last().map_or(newest, |event| event.id);
        }
        Ok(())
    }
}

/// Each count is a metric of its own, because they overlap and so must not be added up.
fn register_clocks(registry: &mut Registry, counts: &[(String, ClockCounts)]) {
    let mut register = |name: &str, help: &str, count: fn(&ClockCounts) -> u64| {
        let family = BySla::default();
        for (sla, counts) in counts {
            family.get_or_create(&[("sla", sla.clone())]).set(count(counts).cast_signed());
        }
        registry.register(name, help, family);
    };
    register("clocks_running", "Running SLA clocks, at risk or breached too", |it| it.running);
    register("clocks_at_risk", "Running SLA clocks that are at risk", |it| it.at_risk);
    register("clocks_breached", "Breached SLA clocks that have not ended", |it| it.breached);
    register("clocks_paused", "Paused SLA clocks", |it| it.paused);
    register("clocks_stuck", "Stuck SLA clocks, which are in no other count", |it| it.stuck);
}
