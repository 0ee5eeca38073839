//! The store as a whole: its config, imports, pruning, backups and repair.

use std::path::Path;
use std::sync::Arc;

use super::Service;
use crate::Result;
use crate::clock::Duration;
use crate::engine::{
    Actor, ConfigRole, Import, ImportOptions, Pruned, RecordImport, RecordImportOptions,
};
use crate::model::{Catalog, ConfigVersion};
use crate::store::Store;

impl Service {
    /// Replaces this process's own config, for every clone and the engine. No timer moves.
    pub fn set_catalog(&self, catalog: Arc<Catalog>) {
        self.core.configs.replace_own(catalog);
        self.offer_config();
    }

    /// Has the store take this process's config, if it is the store's own file or its first.
    pub(crate) fn offer_config(&self) {
        let Ok(actor) = self.named_actor(None) else { return };
        self.core.prepare_for_config(false);
        // The next change offers it again, and then fails with the cause.
        if let Err(error) = self.core.configs.offer(&actor) {
            tracing::warn!(%error, "the store has not taken the config");
        }
        self.core.attach_new_slas();
    }

    /// Makes this process's config the store's, whichever the store had, and returns its version.
    pub fn apply_config(&self, reason: Option<&str>) -> Result<Option<ConfigVersion>> {
        let actor = self.named_actor(reason)?;
        self.core.prepare_for_config(true);
        self.core.configs.apply(&actor)?;
        self.core.attach_new_slas();
        self.config_version()
    }

    /// Brings the search index up to date. A running engine does that by itself, and filters give
    /// the same results without it, only more slowly.
    pub fn update_search_index(&self) -> Result<()> {
        self.named_actor(None)?;
        while self.core.store.improve_index()? {}
        Ok(())
    }

    /// Tells which config the store has. It is None until the store has been given one.
    pub fn config_version(&self) -> Result<Option<ConfigVersion>> {
        Ok(self.read(|view| view.config())?.map(|config| config.version))
    }

    /// Gives the store's config file, if its definitions are in force in place of this process's
    /// own.
    pub(crate) fn other_config_in_force(&self) -> Result<Option<String>> {
        if self.core.configs.role()? != ConfigRole::Stranger {
            return Ok(None);
        }
        if self.read(|view| self.core.configs.refusal(&view))?.is_none() {
            return Ok(None);
        }
        Ok(self.config_version()?.and_then(|config| config.file))
    }

    /// Whether an edit of this process's own config would reach the store.
    pub(crate) fn follows_own_config(&self) -> Result<bool> {
        self.read(|view| self.core.configs.is_own_followed(&view))
    }

    /// Begins an import, which stores all of its timers or none. It works in constant memory, and
    /// does not hold up the engine.
    ///
    /// ```
    /// use waitdeck::model::TimerRequest;
    /// use waitdeck::service::{ImportOptions, Options, Service};
    ///
    /// let service = Service::in_memory(Options::default())?;
    /// let mut import = service.import(ImportOptions::default())?;
    /// let hour = TimerRequest { duration: Some("1h".into()), ..TimerRequest::default() };
    /// for name in ["Call", "Write", "Visit"] {
    ///     import.push(&TimerRequest { name: Some(name.into()), ..hour.clone() })?;
    /// }
    /// let imported = import.commit(|_stored_so_far| {})?;
    /// assert_eq!(imported.created, 3);
    /// # Ok::<(), waitdeck::Error>(())
    /// ```
    pub fn import(&self, options: ImportOptions) -> Result<Import> {
        let actor = if options.dry_run { Actor::system() } else { self.actor(None)? };
        Import::begin(self.core.clone(), options, self.needs_zones, actor)
    }

    /// Begins an import that creates and changes records. Memory stays constant, and nothing is
    /// stored if a row is bad.
    pub fn import_records(&self, options: RecordImportOptions) -> Result<RecordImport> {
        let actor = if options.dry_run { Actor::system() } else { self.actor(None)? };
        RecordImport::begin(self.core.clone(), options, actor)
    }

    /// Deletes the timers and runs that ended more than `older_than` ago, with their history, and
    /// records' versions of that age. It works in small batches.
    pub fn prune(&self, older_than: Duration) -> Result<Pruned> {
        self.actor(None)?;
        self.core.prune(older_than, &|| false)
    }

    /// Writes a consistent copy of the store, also while the engine runs. It refuses to overwrite a
    /// file.
    pub fn backup(&self, to: &Path) -> Result<()> {
        self.core.store.backup(to)
    }

    /// Loads a backup, whole or not at all. This store must be empty, with no engine on it.
    pub fn restore(&self, backup: &Path) -> Result<()> {
        self.named_actor(None)?;
        let store = &self.core.store;
        store.restore(&Store::open_backup(backup, store.clock().clone())?)?;
        self.core.configs.forget();
        Ok(())
    }

    /// Rebuilds the totals, the backlog and the indexes, and puts the timers and runs that cannot
    /// be read on the stuck list. It deletes nothing.
    pub fn repair(&self) -> Result<()> {
        self.named_actor(None)?;
        self.core.repair()
    }
}
