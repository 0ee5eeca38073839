//! What the user says about an import.

use super::headings::{self, gist};
use super::table::ReadOptions;
use crate::model::{TimerOption, TimerRequest, check_path};
use crate::service::ImportOptions;
use crate::text::excerpt;
use crate::{Error, Result, text};

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub reading: ReadOptions,
    pub mappings: Vec<Mapping>,
    /// Leaves out the rows of a table that give no due time.
    pub skip_empty: bool,
    /// Accepts rows that are already due and would deliver an action at once.
    pub fire_overdue: bool,
    /// Options for every row that does not give its own.
    pub defaults: TimerRequest,
    pub options: ImportOptions,
}

/// What a column is read as.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Option(TimerOption),
    Field(String),
    Skip,
}

/// What the user says that one column is, with `--map`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub(super) role: Role,
    pub(super) column: String,
}

impl Mapping {
    /// Reads `OPTION=COLUMN`, `set.PATH=COLUMN` or `skip=COLUMN`. The sides may be swapped.
    pub fn parse(text: &str) -> Result<Self> {
        let as_written = text.split_once('=');
        let swapped = text.rsplit_once('=').map(|(column, target)| (target, column));
        for (target, column) in [as_written, swapped].into_iter().flatten() {
            if let Some(role) = role_named(target.trim()) {
                return Ok(Self { role, column: column.trim().to_owned() });
            }
        }
        Err(Error::invalid(text!(
            "--map \"{}\" is not OPTION=COLUMN, set.PATH=COLUMN or skip=COLUMN. The options are: {}.",
            "--map „{}“ hat nicht die Form OPTION=SPALTE, set.PFAD=SPALTE oder skip=SPALTE. Die Optionen sind: {}.",
            excerpt(text),
            TimerOption::keys().collect::<Vec<_>>().join(", ")
        )))
    }

    /// Reads `set.PATH=COLUMN` or `skip=COLUMN`, which are all that a record's column can be.
    pub fn parse_for_records(text: &str) -> Result<Self> {
        match Self::parse(text) {
            Ok(mapping) if !matches!(mapping.role, Role::Option(_)) => Ok(mapping),
            _ => Err(Error::invalid(text!(
                "--map \"{}\" is not set.PATH=COLUMN or skip=COLUMN.",
                "--map „{}“ hat nicht die Form set.PFAD=SPALTE oder skip=SPALTE.",
                excerpt(text)
            ))),
        }
    }
}

fn role_named(target: &str) -> Option<Role> {
    match target.strip_prefix("set.") {
        Some(path) if check_path(path).is_ok() => Some(Role::Field(path.to_owned())),
        Some(_) => None,
        None if target == "skip" => Some(Role::Skip),
        None => headings::option(&gist(target)).map(Role::Option),
    }
}
