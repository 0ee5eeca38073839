//! The real engine on a throwaway store, with a clock that jumps from one due time to the next.

use std::sync::Arc;
use std::time::Instant;

use super::Service;
use crate::Result;
use crate::clock::{Clock, Timestamp};
use crate::engine::{Core, LimitReached, Sent, Simulated};
use crate::model::{Action, Catalog, Event, EventId, Filter, Named, Page, Target};
use crate::store::Store;

/// The actor of every change in a simulation, so that its history is the same for every user.
const ACTOR: &str = "story";

/// Where a simulation stops, so that an endless loop or a flood ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SimulationLimits {
    pub events: u32,
    /// On the wall clock. It bounds slow scripts, which the number of events does not.
    pub time: std::time::Duration,
}

impl SimulationLimits {
    pub const DEFAULT: Self = Self { events: 50_000, time: std::time::Duration::from_mins(1) };
}

/// What happened at one instant of a simulation.
#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    pub at: Timestamp,
    pub events: Vec<Event>,
    /// One for each event of the kind `Delivered`, in the same order.
    pub sent: Vec<Sent>,
}

/// A throwaway store with a clock of its own. It sends nothing and runs no action's command, and
/// the same calls give the same events each time.
///
/// ```
/// use waitdeck::clock::Duration;
/// use waitdeck::model::{State, TimerRequest};
/// use waitdeck::service::{Options, Service, SimulationLimits};
///
/// let start = "2027-03-01T09:00:00Z".parse()?;
/// let service = Service::in_memory(Options::default())?;
/// let mut simulation = service.simulation(start, SimulationLimits::DEFAULT)?;
/// let request = TimerRequest {
///     name: Some("Renewal".into()),
///     duration: Some("3w".into()),
///     ..TimerRequest::default()
/// };
/// let timer = simulation.service().create(&request)?.timer;
///
/// let moments = simulation.run_until(start + Duration::days(30))?;
/// assert_eq!(moments.last().map(|moment| moment.at), timer.due);
/// assert_eq!(simulation.service().timer(timer.id)?.state, State::Finished);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Simulation {
    service: Service,
    state: Arc<Simulated>,
    /// The last event that a moment has told of.
    seen: EventId,
    limit_reached: Option<LimitReached>,
}

impl Service {
    /// Begins a simulation with the definitions in force here. This store is not changed, and none
    /// of its timers, runs or records is taken over.
    pub fn simulation(&self, start: Timestamp, limits: SimulationLimits) -> Result<Simulation> {
        Simulation::with_config(self, &self.catalog(), start, limits)
    }

    /// Tells whether this is the service of a [`Simulation`].
    pub fn is_simulated(&self) -> bool {
        self.core.simulated.is_some()
    }
}

impl Simulation {
    /// Begins a simulation whose store has `catalog` as its config. `origin` says how scripts run.
    pub(crate) fn with_config(
        origin: &Service,
        catalog: &Catalog,
        start: Timestamp,
        limits: SimulationLimits,
    ) -> Result<Self> {
        let simulation = Self::new(origin, catalog.clone(), start, limits)?;
        // Asking for the actor of a change has the store take the config.
        simulation.service.actor(None)?;
        Ok(simulation)
    }

    /// Begins a simulation that follows `catalog`, which its store takes with the first change.
    pub(super) fn new(
        origin: &Service,
        catalog: Catalog,
        start: Timestamp,
        limits: SimulationLimits,
    ) -> Result<Self> {
        // One within another has the same deadline, so that a slow machine does not cut it short.
        let outer_deadline = origin.core.simulated.as_ref().map(|outer| outer.deadline);
        let deadline = outer_deadline.unwrap_or_else(|| Instant::now() + limits.time);
        let state = Arc::new(Simulated::new(start, limits.events.into(), deadline));
        let store = Store::throwaway(Clock::manual(start))?;
        let scripts = origin.core.scripts.repeatable();
        let mut core = Core::new(store, Arc::new(with_stand_ins(catalog)), scripts, true);
        core.simulated = Some(state.clone());
        let service = Service::with_core(core).acting_as(ACTOR);
        Ok(Self { service, state, seen: 0, limit_reached: None })
    }

    /// Gives the service on the throwaway store, with every command and query.
    pub fn service(&self) -> &Service {
        &self.service
    }

    /// Tells which limit has ended the simulation, if one has.
    pub fn limit_reached(&self) -> Option<LimitReached> {
        self.limit_reached
    }

    /// Gives the time at which the next timer is due.
    pub fn next_due(&self) -> Result<Option<Timestamp>> {
        self.service.read(|view| view.next_due(self.service.now()))
    }

    /// Goes on to the next instant at which something happens, and tells what that is. The first
    /// is the present one, if a change was made at it. It gives None if nothing happens up to
    /// `until`, or after a limit is reached.
    pub fn next_moment(&mut self, until: Timestamp) -> Result<Option<Moment>> {
        while self.limit_reached.is_none() {
            let moment = self.do_what_is_due().map_err(Store::naming_its_limit)?;
            if !moment.events.is_empty() {
                return Ok(Some(moment));
            }
            match self.next_due()? {
                Some(due) if due <= until => self.set_clock(due),
                _ => break,
            }
        }
        Ok(None)
    }

    /// Lets all happen that is due up to `until`, and leaves the clock there unless a limit is
    /// reached first.
    pub fn run_until(&mut self, until: Timestamp) -> Result<Vec<Moment>> {
        let mut moments = Vec::new();
        while let Some(moment) = self.next_moment(until)? {
            moments.push(moment);
        }
        self.set_clock(until);
        Ok(moments)
    }

    /// Moves the clock forward. What is due on the way then fires late.
    pub(crate) fn set_clock(&self, now: Timestamp) {
        if self.limit_reached.is_none() {
            self.service.core.store.clock().set(now.max(self.service.now()));
        }
    }

    /// Names the config that [`Service::apply_config`] is to put in force.
    pub(crate) fn propose_config(&self, catalog: Catalog) {
        self.service.core.configs.replace_own(Arc::new(with_stand_ins(catalog)));
    }

    fn do_what_is_due(&mut self) -> Result<Moment> {
        let service = &self.service;
        service.core.tick()?;
        if !service.read(|view| view.pending_actions())?.is_empty() {
            service.core.deliver()?;
        }
        let last = service.last_event()?;
        self.limit_reached = self.state.limit_at(last);
        let room = usize::try_from(self.state.most_events - self.seen).unwrap_or_default();
        let mut events = Vec::new();
        if last > self.seen {
            events = service.events(&Filter::default(), &Page::After(self.seen), room)?;
        }
        self.seen = last;
        Ok(Moment { at: service.now(), events, sent: self.state.take_sent() })
    }
}

/// A store knows its actions by name alone. Each gets a stand-in, so that its deliveries go out.
fn with_stand_ins(mut catalog: Catalog) -> Catalog {
    let elsewhere: Named<()> = std::mem::take(&mut catalog.actions_elsewhere);
    for name in elsewhere.names() {
        let nowhere = Target::Command {
            arguments: Vec::new(),
            folder: std::path::PathBuf::new(),
            own_secrets: Vec::new(),
            other_secrets: Vec::new(),
        };
        catalog.actions.insert(name.to_owned(), Arc::new(Action::new(name.to_owned(), nowhere)));
    }
    catalog
}
