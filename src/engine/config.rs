//! Which config is in force, and what this process may do with its own.
//!
//! Every transaction takes its definitions from the store. A process's own config matters only for
//! publishing it, and for the commands and addresses of its actions.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use parking_lot::RwLock;

use super::Actor;
use super::in_force::{ConfigInForce, ConfigRole};
use crate::model::{Catalog, ConfigVersion, EventKind, Origin, Source, Workflow};
use crate::store::{CommitMode, Store, StoredConfig, Tx, View, config_digest};
use crate::text::Text;
use crate::{Error, Result, text};

#[derive(Debug)]
pub struct Configs {
    store: Arc<Store>,
    state: RwLock<State>,
    /// This process has published other SLAs, and has not yet seen to the records' clocks.
    has_new_slas: AtomicBool,
}

#[derive(Clone, Debug)]
struct State {
    own: Option<OwnConfig>,
    is_server: bool,
    /// None until the store has been asked.
    seen: Option<Arc<ConfigInForce>>,
}

#[derive(Clone, Debug)]
struct OwnConfig {
    catalog: Arc<Catalog>,
    digest: Arc<[u8]>,
    /// It has not been offered to the store yet. After that, a difference means that another
    /// process has published a newer one.
    is_new: bool,
    /// It defines nothing, like a file that only keeps someone's views.
    is_blank: bool,
}

impl OwnConfig {
    /// Returns None for the built-in defaults, which do not count as a config.
    fn of(catalog: Arc<Catalog>) -> Option<Self> {
        static DEFAULTS: LazyLock<Vec<u8>> = LazyLock::new(|| config_digest(&Catalog::default()));
        let digest = config_digest(&catalog);
        let is_blank = digest == *DEFAULTS;
        let is_given = catalog.file.is_some() || !is_blank;
        is_given.then(|| Self { catalog, digest: digest.into(), is_new: true, is_blank })
    }

    fn would_erase(&self, stored: &StoredConfig) -> bool {
        self.is_blank && !self.has_definitions_of(stored)
    }

    fn is_file_of(&self, stored: &StoredConfig) -> bool {
        match (&self.catalog.file, stored.version.file.as_deref().map(Path::new)) {
            (Some(own), Some(stored)) if own == stored => true,
            (Some(own), Some(stored)) => match (own.canonicalize(), stored.canonicalize()) {
                (Ok(own), Ok(stored)) => own == stored,
                _ => false,
            },
            (None, None) => true,
            _ => false,
        }
    }

    fn has_definitions_of(&self, stored: &StoredConfig) -> bool {
        *self.digest == *stored.digest
    }

    /// The store's file is gone, and this one has its definitions.
    fn has_moved_from(&self, stored: &StoredConfig) -> bool {
        let file = stored.version.file.as_deref().map(Path::new);
        self.has_definitions_of(stored)
            && file.is_some_and(|file| matches!(file.try_exists(), Ok(false)))
    }
}

impl Configs {
    pub fn new(store: Arc<Store>, own: Arc<Catalog>) -> Self {
        Self {
            store,
            has_new_slas: AtomicBool::new(false),
            state: RwLock::new(State { own: OwnConfig::of(own), is_server: false, seen: None }),
        }
    }

    /// Takes a config that was loaded anew. [`Configs::offer`] publishes it.
    pub fn replace_own(&self, catalog: Arc<Catalog>) {
        let own = OwnConfig::of(catalog);
        let mut state = self.state.write();
        state.own = own;
        state.seen = None;
    }

    /// From now on this process's config is a deployment, which the store always takes.
    pub fn become_server(&self) {
        let mut state = self.state.write();
        state.is_server = true;
        if let Some(own) = &mut state.own {
            own.is_new = true;
        }
        state.seen = None;
    }

    pub fn is_server(&self) -> bool {
        self.state.read().is_server
    }

    /// Has the store's config read again.
    pub fn forget(&self) {
        self.state.write().seen = None;
    }

    /// The definitions for a transaction.
    pub fn in_force(&self, view: &View) -> Result<Arc<Catalog>> {
        Ok(self.seen_in(view)?.catalog.clone())
    }

    /// The definitions that a change by this process would meet: the store's, or its own if the
    /// store would take those first. While the store cannot be read, the last that were.
    pub fn for_reading(&self) -> Arc<Catalog> {
        let found = self.store.read(|view| {
            let seen = self.seen_in(&view)?;
            let own = self.state.read().own.clone();
            Ok(match own {
                Some(own) if self.would_take(&view, &own, &seen, true)? => own.catalog,
                _ => seen.catalog.clone(),
            })
        });
        found.unwrap_or_else(|_| {
            let state = self.state.read();
            let last = state.seen.as_ref().map(|seen| &seen.catalog);
            last.or(state.own.as_ref().map(|own| &own.catalog)).cloned().unwrap_or_default()
        })
    }

    /// The definitions that were in force when the store was last asked. It reads nothing.
    pub fn last_seen(&self) -> Option<Arc<Catalog>> {
        self.state.read().seen.as_ref().map(|seen| seen.catalog.clone())
    }

    pub fn role(&self) -> Result<ConfigRole> {
        Ok(self.seen()?.role)
    }

    /// The config whose actions this process delivers; None if it delivers nothing.
    pub fn for_delivering(&self, view: &View) -> Result<Option<Arc<Catalog>>> {
        if self.seen_in(view)?.role != ConfigRole::Owner {
            return Ok(None);
        }
        Ok(self.state.read().own.as_ref().map(|own| own.catalog.clone()))
    }

    /// Publishes this process's config if it is the store's own file and has changed, if the store
    /// has none yet, or if this is a server.
    pub fn offer(&self, actor: &Actor) -> Result<()> {
        self.publish_if_taken(actor, false)
    }

    /// Asked before each change. A store that has nothing live takes another file at this point.
    pub fn allow_change(&self, actor: &Actor) -> Result<()> {
        if self.is_published_server() {
            return Ok(());
        }
        self.publish_if_taken(actor, true)?;
        match self.store.read(|view| self.refusal(&view))? {
            Some(refusal) => Err(Error::conflict(refusal)),
            None => Ok(()),
        }
    }

    /// Whether the store is about to take, from this process, other definitions of those that live
    /// runs look up. With `by_force`, it takes any config.
    pub fn would_affect_runs(&self, by_force: bool) -> Result<bool> {
        let Some(own) = self.state.read().own.clone().filter(|own| own.is_new || by_force) else {
            return Ok(false);
        };
        self.store.read(|view| {
            let seen = self.seen_in(&view)?;
            let is_changed =
                seen.stored.as_ref().is_some_and(|stored| !own.has_definitions_of(stored));
            let is_taken =
                is_changed && (by_force || self.would_take(&view, &own, &seen, false)?);
            Ok(is_taken && !have_same_lookups(&seen.catalog, &own.catalog))
        })
    }

    /// Whether an edit of this process's own config would reach the store.
    pub fn is_own_followed(&self, view: &View) -> Result<bool> {
        let seen = self.seen_in(view)?;
        let own = self.state.read().own.clone();
        let Some(own) = own else { return Ok(seen.stored.is_none()) };
        let is_free = seen.stored.is_none() || seen.role == ConfigRole::Owner;
        Ok(is_free || self.would_take(view, &own, &seen, true)?)
    }

    /// Why this process may change nothing.
    pub fn refusal(&self, view: &View) -> Result<Option<Text>> {
        let seen = self.seen_in(view)?;
        let own = self.state.read().own.clone();
        Ok(match (&seen.stored, own) {
            (Some(stored), Some(own)) if seen.role == ConfigRole::Stranger => {
                let is_taken = self.would_take(view, &own, &seen, true)?;
                (!is_taken).then(|| other_config(&stored.version, &own.catalog))
            }
            (None, None) => {
                let workflows = view.live_workflows()?;
                workflows.iter().any(|(_, workflow, _)| needs_config(workflow)).then(no_config_yet)
            }
            _ => None,
        })
    }

    /// Makes this process's config the store's, whatever the store had.
    pub fn apply(&self, actor: &Actor) -> Result<()> {
        let Some(own) = self.state.read().own.clone() else {
            return Err(Error::invalid(text!(
                "There is no config to apply. Name its file with --config.",
                "Es gibt keine Konfiguration zum Anwenden. Nennen Sie ihre Datei mit --config."
            )));
        };
        self.store.write(CommitMode::Alone, |tx| {
            let is_in_force = tx.config()?.is_some_and(|stored| {
                own.is_file_of(&stored)
                    && own.has_definitions_of(&stored)
                    && tx.catalog(stored.version.version).is_ok()
            });
            if is_in_force { Ok(()) } else { self.publish(tx, &own, actor) }
        })?;
        self.note_offered(&own);
        Ok(())
    }

    /// A server that has published its config is never refused, so the store need not be asked.
    fn is_published_server(&self) -> bool {
        let state = self.state.read();
        state.is_server && state.own.as_ref().is_some_and(|own| !own.is_new)
    }

    fn publish_if_taken(&self, actor: &Actor, for_change: bool) -> Result<()> {
        let Some(own) = self.state.read().own.clone() else { return Ok(()) };
        if !own.is_new && !for_change {
            return Ok(());
        }
        let is_taken = |view: &View| self.would_take(view, &own, &*self.seen_in(view)?, for_change);
        if self.store.read(|view| is_taken(&view))? {
            // Holidays are worked out here, and not while the store is locked.
            for (_, schedule) in own.catalog.schedules.iter() {
                schedule.fingerprint();
            }
            self.store.write(CommitMode::Alone, |tx| {
                if is_taken(tx)? { self.publish(tx, &own, actor) } else { Ok(()) }
            })?;
        }
        self.note_offered(&own);
        Ok(())
    }

    fn publish(&self, tx: &mut Tx, own: &OwnConfig, actor: &Actor) -> Result<()> {
        // The config of a new store changes nothing that anyone has seen.
        let earlier = tx.config()?;
        let is_new_store = earlier.is_none() && tx.last_event()? == 0;
        let earlier =
            earlier.and_then(|stored| tx.catalog(stored.version.version).ok()).unwrap_or_default();
        if has_other_slas(&earlier, &own.catalog) {
            tx.ask_for_clocks_on_all_records()?;
            self.has_new_slas.store(true, Ordering::SeqCst);
        }
        tx.save_config(&own.catalog, &own.digest, &actor.name)?;
        if is_new_store {
            return Ok(());
        }
        let file = own.catalog.file.as_ref().map(|file| file.display().to_string());
        let actor = actor.doing(file_name(file.as_deref()));
        tx.log_general(&actor.event(EventKind::ConfigApplied), None)
    }

    /// Tells, once, that this process has published other SLAs.
    pub fn take_new_slas(&self) -> bool {
        self.has_new_slas.swap(false, Ordering::SeqCst)
    }

    fn note_offered(&self, offered: &OwnConfig) {
        if offered.is_new {
            let mut state = self.state.write();
            // The config may have been loaded anew in the meantime.
            if let Some(own) = &mut state.own
                && Arc::ptr_eq(&own.catalog, &offered.catalog)
            {
                own.is_new = false;
            }
        }
    }

    /// Whether the store would adopt `own`. `for_change` says that this process is about to change
    /// something, which is when an idle store takes any config.
    fn would_take(
        &self,
        view: &View,
        own: &OwnConfig,
        seen: &ConfigInForce,
        for_change: bool,
    ) -> Result<bool> {
        let Some(stored) = &seen.stored else { return Ok(!own.is_blank) };
        if seen.role == ConfigRole::Owner {
            return Ok(own.is_new && !(own.has_definitions_of(stored) && own.is_file_of(stored)));
        }
        if own.is_new && own.has_moved_from(stored) {
            return Ok(true);
        }
        if own.would_erase(stored) {
            return Ok(false);
        }
        // A server counts as live work: its callers rely on its definitions.
        Ok(for_change && !view.has_live_work()? && !self.store.has_server())
    }

    fn seen(&self) -> Result<Arc<ConfigInForce>> {
        self.store.read(|view| self.seen_in(&view))
    }

    /// Gives the config in force in this view of the store.
    pub fn seen_in(&self, view: &View) -> Result<Arc<ConfigInForce>> {
        let stamp = view.config_stamp()?;
        if let Some(seen) = self.state.read().seen.as_ref().filter(|seen| seen.stamp == stamp) {
            return Ok(seen.clone());
        }
        let mut state = self.state.write();
        let stored = view.config()?;
        let (catalog, role) = match (&stored, &state.own) {
            (None, None) => (Arc::default(), ConfigRole::Guest),
            (None, Some(own)) => (own.catalog.clone(), ConfigRole::Owner),
            (Some(stored), None) => {
                (Arc::new(view.catalog(stored.version.version)?), ConfigRole::Guest)
            }
            (Some(stored), Some(own)) => {
                let would_erase = own.would_erase(stored);
                let is_owner = (state.is_server && !would_erase) || own.is_file_of(stored);
                match (own.has_definitions_of(stored), is_owner) {
                    (true, true) => (own.catalog.clone(), ConfigRole::Owner),
                    (true, false) => (own.catalog.clone(), ConfigRole::Guest),
                    (false, true) => {
                        (Arc::new(view.catalog(stored.version.version)?), ConfigRole::Owner)
                    }
                    (false, false) => {
                        let role =
                            if would_erase { ConfigRole::Guest } else { ConfigRole::Stranger };
                        (Arc::new(view.catalog(stored.version.version)?), role)
                    }
                }
            }
        };
        Ok(state
            .seen
            .insert(Arc::new(ConfigInForce {
                stamp,
                stored,
                catalog,
                role,
                earlier: parking_lot::Mutex::default(),
            }))
            .clone())
    }
}

/// Whether `new` adds or changes an SLA. The store then has all records judged again.
pub fn has_other_slas(old: &Catalog, new: &Catalog) -> bool {
    new.slas.iter().any(|(name, sla)| old.slas.get(name) != Some(sla))
}

/// Whether a script may look up a property, a schedule or a relative duration.
pub fn reads_config(source: &str) -> bool {
    ["getProperty", "Schedule", "Relative", "calculator"].iter().any(|name| source.contains(name))
}

/// Whether the definitions are the same that live runs look up by name. A run pins what its
/// workflow names, but its scripts and fields can name anything else.
pub fn have_same_lookups(old: &Catalog, new: &Catalog) -> bool {
    let schedules = |catalog: &Catalog| -> Vec<_> {
        catalog
            .schedules
            .iter()
            .map(|(name, schedule)| (name.to_owned(), schedule.fingerprint()))
            .collect()
    };
    old.properties == new.properties
        && old.relatives.iter().eq(new.relatives.iter())
        && schedules(old) == schedules(new)
}

fn file_name(file: Option<&str>) -> Text {
    file.map_or_else(|| text!("a program's own", "die eines Programms"), Text::verbatim)
}

fn other_config(stored: &ConfigVersion, own: &Catalog) -> Text {
    let own = own.file.as_ref().map(|file| file.display().to_string());
    let own = file_name(own.as_deref());
    let stored = file_name(stored.file.as_deref());
    Text {
        en: format!(
            "The store's config is {}, and {} has other definitions, so changes are refused. Use the store's file or none, or make this one the store's with `waitdeck config apply`.",
            stored.en, own.en
        ),
        de: format!(
            "Die Konfiguration des Speichers ist {}, und {} enthält andere Definitionen; Änderungen werden daher abgelehnt. Verwenden Sie die Datei des Speichers oder keine, oder übernehmen Sie diese mit `waitdeck config apply`.",
            stored.de, own.de
        ),
    }
}

/// Whether a run of it could take another course without its config.
fn needs_config(workflow: &Workflow) -> bool {
    let names_definition = workflow.timers().any(|timer| {
        matches!(timer.schedule, Origin::Named(_) | Origin::Field(_))
            || matches!(timer.source, Source::Relative(_))
    });
    names_definition || workflow.scripts().iter().any(|(_, source)| reads_config(source))
}

fn no_config_yet() -> Text {
    text!(
        "This store has runs that need their config, and has not been given it yet, so changes are refused. Run `waitdeck --config FILE config apply` once.",
        "Dieser Speicher enthält Läufe, die ihre Konfiguration brauchen, und kennt sie noch nicht; Änderungen werden daher abgelehnt. Rufen Sie einmal `waitdeck --config DATEI config apply` auf."
    )
}
