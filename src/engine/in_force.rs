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
    pub earlier: Mutex<HashMap<i64, Catalogs>>,
}

/// One version of the config, by itself and with the schedules that later versions added.
#[derive(Clone, Debug)]
pub struct Catalogs {
    own: Arc<Catalog>,
    extended: Arc<Catalog>,
}

impl ConfigInForce {
    /// The number of its version, if the store has a config.
    pub fn version(&self) -> Option<i64> {
        self.stored.as_ref().map(|stored| stored.version.version)
    }

    pub fn sla_today(&self, name: &str) -> Option<Definition> {
        self.definition(self.version()?, &self.today(), name)
    }

    /// Gives an SLA as the clock keeps it.
    pub fn sla_of(&self, view: &View, clock: &SlaClock) -> Result<Definition> {
        self.sla_at(view, clock.config, &clock.sla)
    }

    /// Gives an SLA as one version of the store's config has it.
    pub fn sla_at(&self, view: &View, version: i64, name: &str) -> Result<Definition> {
        self.definition(version, &self.catalogs_at(view, version)?, name).ok_or_else(|| {
            let message = text!(
                "Version {version} of the store's config has no SLA {name}.",
                "Version {version} der Konfiguration des Speichers enthält kein SLA {name}."
            );
            Error::new(ErrorKind::Damaged, message)
        })
    }

    fn today(&self) -> Catalogs {
        Catalogs { own: self.catalog.clone(), extended: self.catalog.clone() }
    }

    fn catalogs_at(&self, view: &View, version: i64) -> Result<Catalogs> {
        if self.version() == Some(version) {
            return Ok(self.today());
        }
        let mut earlier = self.earlier.lock();
        if let Some(catalogs) = earlier.get(&version) {
            return Ok(catalogs.clone());
        }
        let own = view.catalog(version)?;
        let mut extended = own.clone();
        for (later, _) in view.configs_after(version)? {
            // A damaged version in between must not stop the clocks of a sound one.
            for (name, schedule) in view.catalog(later).unwrap_or_default().schedules.iter() {
                if extended.schedule(name).is_err() {
                    extended.schedules.insert(name.to_owned(), schedule.clone());
                }
            }
        }
        let catalogs = Catalogs { own: Arc::new(own), extended: Arc::new(extended) };
        earlier.insert(version, catalogs.clone());
        Ok(catalogs)
    }

    fn definition(&self, config: i64, catalogs: &Catalogs, name: &str) -> Option<Definition> {
        let Catalogs { own, extended } = catalogs.clone();
        let sla = own.slas.get(name)?.clone();
        Some(Definition { config, sla, catalog: own, extended, latest: self.catalog.clone() })
    }
}
