//! The store's config as a process last read it, and the earlier ones that SLA clocks keep.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::model::{Catalog, SlaClock};
use crate::sla::Definition;
use crate::store::{ConfigStamp, StoredConfig, View};
use crate::{Error, ErrorKind, Result, text};

/// How a process's own config stands to the store's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConfigRole {
    /// It has the store's own file, or is a server. It delivers actions and prunes.
    Owner,
    /// It has no config, or a copy of the store's. It works on the store's definitions.
    Guest,
    /// It has another file with other definitions. It changes nothing while the store is in use.
    Stranger,
}

#[derive(Debug)]
pub struct ConfigInForce {
    pub stamp: ConfigStamp,
    pub stored: Option<StoredConfig>,
    pub catalog: Arc<Catalog>,
    pub role: ConfigRole,
    /// The earlier versions that have been read, by their number.
    pub earlier: Mutex<HashMap<i64, Arc<Catalog>>>,
}

impl ConfigInForce {
    /// The number of its version, if the store has a config.
    pub fn version(&self) -> Option<i64> {
        self.stored.as_ref().map(|stored| stored.version.version)
    }

    pub fn sla_today(&self, name: &str) -> Option<Definition> {
        self.definition(self.version()?, &self.catalog, name)
    }

    /// Gives an SLA as the clock keeps it.
    pub fn sla_of(&self, view: &View, clock: &SlaClock) -> Result<Definition> {
        self.sla_at(view, clock.config, &clock.sla)
    }

    /// Gives an SLA as one version of the store's config has it.
    pub fn sla_at(&self, view: &View, version: i64, name: &str) -> Result<Definition> {
        let catalog = self.catalog_at(view, version)?;
        self.definition(version, &catalog, name).ok_or_else(|| {
            let message = text!(
                "Version {version} of the store's config has no SLA {name}.",
                "Version {version} der Konfiguration des Speichers enthält kein SLA {name}."
            );
            Error::new(ErrorKind::Damaged, message)
        })
    }

    fn catalog_at(&self, view: &View, version: i64) -> Result<Arc<Catalog>> {
        if self.version() == Some(version) {
            return Ok(self.catalog.clone());
        }
        let mut earlier = self.earlier.lock();
        if let Some(catalog) = earlier.get(&version) {
            return Ok(catalog.clone());
        }
        let catalog = Arc::new(view.catalog(version)?);
        earlier.insert(version, catalog.clone());
        Ok(catalog)
    }

    fn definition(&self, config: i64, catalog: &Arc<Catalog>, name: &str) -> Option<Definition> {
        let sla = catalog.slas.get(name)?.clone();
        Some(Definition { config, sla, catalog: catalog.clone(), latest: self.catalog.clone() })
    }
}
