//! The columns of the lists of timers, runs and clocks, and the views that save a choice of them.

use std::fmt;

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use super::{Subject, check_path, names};
use crate::{Error, Result, text};

/// A list that has views. Its name is that of its tab in the console.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[derive(Display, IntoStaticStr, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ViewedList {
    #[default]
    Timers,
    Workflows,
    Slas,
}

/// A column that waitdeck fills itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum OwnColumn {
    Id,
    /// The name of the timer, of the run's workflow, or of the clock's SLA.
    Name,
    Record,
    Schedule,
    Action,
    State,
    /// The steps at which a run stands.
    Step,
    /// The countdown to `Due`.
    DueIn,
    /// When a timer fires, a run moves next, or a clock is breached.
    Due,
    /// The working time that is left.
    Left,
    Progress,
    /// The working time that a clock has used, and its target.
    Used,
    Started,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListColumn {
    Own(OwnColumn),
    /// A field of the row's record, by its path. It is written `.priority`.
    Field(String),
}

/// A `[views.NAME]` table of the config.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SavedView {
    pub name: String,
    pub list: ViewedList,
    /// It is kept as text, since its dates depend on the viewer's zone.
    pub filter: String,
    /// Without any, the list chooses its columns.
    pub columns: Vec<ListColumn>,
    /// A sort key or `.field`, after a `-` for descending.
    pub sort: Option<String>,
    /// The console counts the rows by the field with this path.
    pub group: Option<String>,
    /// This key opens the view in the console.
    pub key: Option<String>,
}

impl ViewedList {
    pub fn parse(name: &str) -> Result<Self> {
        name.parse().map_err(|_| Error::unknown(&text!("list", "Liste"), name, names::<Self>()))
    }

    pub fn subject(self) -> Subject {
        match self {
            Self::Timers => Subject::Timers,
            Self::Workflows => Subject::Runs,
            Self::Slas => Subject::Clocks,
        }
    }

    pub fn own_columns(self) -> &'static [OwnColumn] {
        use OwnColumn::{
            Action, Due, DueIn, Id, Left, Name, Progress, Record, Schedule, Started, State, Step,
            Used,
        };
        match self {
            Self::Timers => {
                &[Id, Name, Record, Schedule, Action, State, DueIn, Due, Left, Progress, Started]
            }
            Self::Workflows => &[Id, Name, Record, State, Step, DueIn, Due, Started],
            Self::Slas => &[Id, Record, Name, State, DueIn, Due, Progress, Used, Started],
        }
    }
}

impl ListColumn {
    /// Reads a name such as `due` or `.owner`.
    pub fn parse(name: &str, list: ViewedList) -> Result<Self> {
        let name = name.trim();
        if let Some(path) = name.strip_prefix('.') {
            check_path(path)?;
            return Ok(Self::Field(path.to_owned()));
        }
        // The headings of these columns are what people will try first.
        let is_name = match list {
            ViewedList::Timers => name.eq_ignore_ascii_case("timer"),
            ViewedList::Workflows => name.eq_ignore_ascii_case("workflow"),
            ViewedList::Slas => name.eq_ignore_ascii_case("sla"),
        };
        let column = if is_name { Some(OwnColumn::Name) } else { name.parse().ok() };
        let known = list.own_columns();
        column.filter(|column| known.contains(column)).map(Self::Own).ok_or_else(|| {
            let names = known.iter().map(<&str>::from).chain([".FIELD"]);
            Error::unknown(&text!("column", "Spalte"), name, names)
        })
    }

    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Own(_) => None,
            Self::Field(path) => Some(path),
        }
    }
}

impl fmt::Display for ListColumn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Own(column) => column.fmt(f),
            Self::Field(path) => write!(f, ".{path}"),
        }
    }
}
