//! Running the engine: in the background, or step by step.

use super::Service;
use crate::clock::Timestamp;
use crate::engine::{ConfigRole, Engine};
use crate::model::EngineInfo;
use crate::{ErrorKind, Result};

impl Service {
    /// Fires timers and delivers actions in the background, until the result is dropped. It stands
    /// by while another process is the engine. Others see `role`, such as `console` or `serve`.
    pub fn start_engine(&self, role: &str) -> Result<Engine> {
        self.allow_engine()?;
        Engine::start(self.core.clone(), role)
    }

    /// Starts the engine as the store's main process. The store takes this process's config,
    /// whichever it had, and a console hands the engine over.
    pub fn start_server(&self, role: &str) -> Result<Engine> {
        self.named_actor(None)?;
        self.core.configs.become_server();
        self.start_engine(role)
    }

    /// Tells which process runs the engine, if any does.
    pub fn engine(&self) -> Option<EngineInfo> {
        match &self.core.simulated {
            Some(simulated) => {
                Some(EngineInfo { pid: 0, role: "simulate".to_owned(), since: simulated.started })
            }
            None => self.core.store.engine(),
        }
    }

    /// Does all that is due now on this thread, and returns the next due time. It runs scripts, and
    /// leaves deliveries to [`Service::deliver`].
    ///
    /// ```
    /// use waitdeck::clock::{Clock, Duration};
    /// use waitdeck::model::{State, TimerRequest};
    /// use waitdeck::service::{Options, Service};
    ///
    /// let clock = Clock::manual("2027-03-01T09:00:00Z".parse()?);
    /// let service = Service::in_memory(Options { clock: clock.clone(), ..Options::default() })?;
    /// let request = TimerRequest {
    ///     name: Some("Tea".into()),
    ///     duration: Some("10m".into()),
    ///     ..TimerRequest::default()
    /// };
    /// let timer = service.create(&request)?.timer;
    /// assert_eq!(service.tick()?, timer.due);
    ///
    /// clock.advance(Duration::minutes(10));
    /// assert_eq!(service.tick()?, None);
    /// assert_eq!(service.timer(timer.id)?.state, State::Finished);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn tick(&self) -> Result<Option<Timestamp>> {
        self.allow_engine()?;
        self.core.tick()
    }

    /// Makes one attempt at each delivery that is due, on this thread, and returns how many it
    /// made. It must not be called from async code.
    pub fn deliver(&self) -> Result<usize> {
        self.allow_engine()?;
        self.core.deliver()
    }

    /// A process with another config may change nothing, but can fire timers by the store's.
    fn allow_engine(&self) -> Result<()> {
        match self.actor(None) {
            Err(error) if error.kind == ErrorKind::Conflict => {
                if self.core.configs.role()? == ConfigRole::Stranger { Ok(()) } else { Err(error) }
            }
            other => other.map(drop),
        }
    }
}
