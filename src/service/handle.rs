//! Opening a service, and what every command and query starts from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::calendar::Zone;
use crate::clock::{Clock, Timestamp};
use crate::engine::{Actor, Core, Work, finish_own_tasks};
use crate::model::{Catalog, limits};
use crate::script::Scripts;
use crate::store::{CommitMode, Store, View};
use crate::text::Text;
use crate::{Error, ErrorKind, Result, text};

/// What a [`Service`] is opened with.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// This process's own config. The store takes it with the first change; with the default, the
    /// store's own stays in force.
    pub catalog: Arc<Catalog>,
    /// The source of the time. The default is the wall clock.
    pub clock: Clock,
    /// The executable that runs scripts. By default it is this one if it called
    /// `script::serve_if_worker`, and else `waitdeck` on the `PATH`.
    pub script_worker: Option<PathBuf>,
    /// Records each delivery as done without running a command or sending a request.
    pub simulate_actions: bool,
}

/// A handle on a store, with every command and query. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Service {
    pub(super) core: Arc<Core>,
    actor: Arc<str>,
    pub(super) is_read_only: bool,
    /// Whether a date without an offset is refused unless its request names a zone.
    pub(super) needs_zones: bool,
}

impl Service {
    /// Opens the store, or creates it. Changes are logged under the actor `library` until
    /// [`Service::acting_as`] names another.
    pub fn open(path: &Path, options: Options) -> Result<Self> {
        let service = Self::with_store(Store::open(path, options.clock.clone())?, options);
        // So that nobody sees half of an import whose process died. A store that cannot be
        // written just now must still open for reading.
        if let Err(error) = service.core.finish_abandoned_import(&|| false) {
            tracing::warn!(%error, "an interrupted import is still to be completed");
        }
        Ok(service)
    }

    /// Opens a store that exists, and never writes to it.
    pub fn open_read_only(path: &Path, options: Options) -> Result<Self> {
        Ok(Self::with_store(Store::open_read_only(path, options.clock.clone())?, options)
            .read_only())
    }

    /// Opens an empty store in memory, for tests and for previews where no store exists.
    pub fn in_memory(options: Options) -> Result<Self> {
        Ok(Self::with_store(Store::in_memory(options.clock.clone())?, options))
    }

    /// Opens an empty store in memory that has this one's definitions, to try a change in.
    pub(crate) fn empty_copy(&self) -> Result<Self> {
        Self::in_memory(Options {
            catalog: self.catalog(),
            clock: self.core.store.clock().clone(),
            script_worker: Some(self.core.scripts.worker()),
            simulate_actions: true,
        })
    }

    fn with_store(store: Store, options: Options) -> Self {
        let scripts = Scripts::new(options.script_worker);
        Self::with_core(Core::new(store, options.catalog, scripts, options.simulate_actions))
    }

    pub(super) fn with_core(core: Core) -> Self {
        Self {
            core: Arc::new(core),
            actor: "library".into(),
            is_read_only: false,
            needs_zones: false,
        }
    }

    /// Gives a handle on the same store whose changes are logged under another actor, such as `ops1
    /// (console)`.
    #[must_use]
    pub fn acting_as(&self, actor: &str) -> Self {
        Self { actor: actor[..actor.floor_char_boundary(limits::NAME)].into(), ..self.clone() }
    }

    /// Gives a handle on the same store that refuses every change.
    #[must_use]
    pub fn read_only(&self) -> Self {
        Self { is_read_only: true, ..self.clone() }
    }

    /// Gives a handle for someone at a machine in `zone`. Unless that is UTC, a date without an
    /// offset could mean two instants, and is refused unless its request names a zone.
    #[must_use]
    pub fn at_machine_in(&self, zone: Zone) -> Self {
        Self { needs_zones: !zone.is_utc(), ..self.clone() }
    }

    /// Tells whether this handle refuses every change.
    pub fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    /// Gives the path of the store's file, or `:memory:`.
    pub fn path(&self) -> &Path {
        self.core.store.path()
    }

    /// Gives the time on the service's clock.
    pub fn now(&self) -> Timestamp {
        self.core.store.clock().now()
    }

    /// Gives the definitions in force: the store's, or this process's own if the store would take
    /// those.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.core.configs.for_reading()
    }

    pub(crate) fn actor_name(&self) -> &str {
        &self.actor
    }

    pub(super) fn read<T>(&self, query: impl FnOnce(View) -> Result<T>) -> Result<T> {
        self.core.store.read(query)
    }

    /// Commits one small change, and waits for what follows from it.
    pub(super) fn change<T>(&self, mut change: impl FnMut(&mut Work) -> Result<T>) -> Result<T> {
        let (answer, tasks) = self.core.commit(CommitMode::Shared, |work| {
            let answer = change(work)?;
            finish_own_tasks(work)?;
            Ok(answer)
        })?;
        self.core.await_tasks(tasks);
        Ok(answer)
    }

    /// Gives the actor for a change that depends on the config, and fails if the config forbids it.
    pub(super) fn actor(&self, reason: Option<&str>) -> Result<Actor> {
        let actor = self.named_actor(reason)?;
        self.core.prepare_for_config(false);
        self.core.configs.allow_change(&Actor::named(self.actor.clone()))?;
        self.core.attach_new_slas();
        Ok(actor)
    }

    /// Gives the actor for any change. Every change asks here first, which is what makes a service
    /// read-only.
    pub(super) fn named_actor(&self, reason: Option<&str>) -> Result<Actor> {
        if self.is_read_only {
            let message = text!(
                "Access is read-only, so nothing was changed.",
                "Der Zugriff ist nur lesend; nichts wurde geändert."
            );
            return Err(Error::new(ErrorKind::ReadOnly, message));
        }
        let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
        limits::check("reason", reason.map_or(0, str::len), limits::REASON)?;
        Ok(Actor {
            name: self.actor.clone(),
            reason: reason.map(|reason| Arc::new(Text::verbatim(reason))),
        })
    }
}
