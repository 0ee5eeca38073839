//! What the user says about an import of records.

use crate::calendar::Zone;
use crate::service::RecordImportOptions;
use crate::transfer::settings::Mapping;
use crate::transfer::table::ReadOptions;

#[derive(Clone, Debug)]
pub struct Settings {
    pub reading: ReadOptions,
    pub mappings: Vec<Mapping>,
    /// The heading of the column that has each record's key.
    pub key: String,
    /// The heading of the column that has each row's time. It makes the file a history.
    pub at: Option<String>,
    /// The heading of the column that says who made each change of a history.
    pub actor: Option<String>,
    /// The zone of the dates that have no offset. Without one, such a date refuses the file.
    pub zone: Option<Zone>,
    /// An empty cell leaves its field as it is.
    pub is_sparse: bool,
    /// Its `is_history` follows from `at`.
    pub options: RecordImportOptions,
}

impl Settings {
    /// The columns that the user has named.
    pub(super) fn named_columns(&self) -> impl Iterator<Item = &String> {
        let mapped = self.mappings.iter().map(|mapping| &mapping.column);
        let with_units = self.reading.units.iter().map(|given| &given.column);
        [&self.key].into_iter().chain(&self.at).chain(&self.actor).chain(mapped).chain(with_units)
    }
}
