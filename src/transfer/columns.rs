//! Which column gives which option, and which are record fields.

use std::collections::HashSet;

use super::headings::{self, DUE_DATES, NAMES, gist};
use super::import::Settings;
use crate::model::{TimerRequest, check_path};
use crate::text::excerpt;
use crate::{Error, Result, text};

const SOURCES: [&str; 5] = ["duration", "at", "relative", "field", "script"];
const MOST_COLUMNS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Option(&'static str),
    Field(String),
    Skip,
}

/// The user's word on one column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    role: Role,
    column: String,
}

impl Mapping {
    /// `OPTION=COLUMN`, `set.PATH=COLUMN` or `skip=COLUMN`. The sides may be swapped.
    pub fn parse(text: &str) -> Result<Self> {
        let role = |target: &str| match target.trim().strip_prefix("set.") {
            Some(path) => check_path(path).ok().map(|()| Role::Field(path.to_owned())),
            None if target.trim() == "skip" => Some(Role::Skip),
            None => headings::option(&gist(target)).map(Role::Option),
        };
        let mapping = |(target, column): (&str, &str)| {
            Some(Self { role: role(target)?, column: column.trim().to_owned() })
        };
        let swapped = || text.rsplit_once('=').map(|(column, target)| (target, column));
        text.split_once('=').and_then(mapping).or_else(|| mapping(swapped()?)).ok_or_else(|| {
            Error::invalid(text!(
                "--map \"{}\" is not OPTION=COLUMN, set.PATH=COLUMN or skip=COLUMN. The options are: {}.",
                "--map „{}“ hat nicht die Form OPTION=SPALTE, set.PFAD=SPALTE oder skip=SPALTE. Die Optionen sind: {}.",
                excerpt(text),
                TimerRequest::KEYS.join(", ")
            ))
        })
    }
}

/// Recognises the headings that mark a row as the header.
pub fn is_known(settings: &Settings) -> impl Fn(&str) -> bool {
    let mapped = settings.mappings.iter().map(|mapping| mapping.column.as_str());
    let fixed = TimerRequest::KEYS.iter().chain(&NAMES).chain(&DUE_DATES).copied();
    let read = fields_read(&settings.defaults);
    let known: HashSet<String> = fixed.chain(mapped).chain(read).map(gist).collect();
    move |heading| {
        let gist = gist(heading);
        !gist.is_empty() && known.contains(&gist) || headings::synonym(&gist).is_some()
    }
}

fn fields_read(request: &TimerRequest) -> impl Iterator<Item = &str> {
    [&request.field, &request.schedule_field, &request.zone_field]
        .into_iter()
        .flatten()
        .map(String::as_str)
}

pub struct Columns {
    pub headings: Vec<String>,
    gists: Vec<String>,
    /// By column index; a column may have several.
    pub roles: Vec<(usize, Role)>,
    /// The settings' options, with their fields spelt as the columns' paths.
    pub defaults: TimerRequest,
    /// Without one, names come from a column that serves, and may be missing.
    pub has_name_column: bool,
}

impl Columns {
    pub fn new(headings: Vec<String>, settings: &Settings) -> Result<Self> {
        if headings.len() > MOST_COLUMNS {
            return Err(Error::too_large(text!(
                "The header has {} columns; the limit is {MOST_COLUMNS}.",
                "Die Kopfzeile hat {} Spalten; erlaubt sind {MOST_COLUMNS}.",
                headings.len()
            )));
        }
        let gists = headings.iter().map(|heading| gist(heading)).collect();
        let mut columns = Self {
            headings,
            gists,
            roles: Vec::new(),
            defaults: settings.defaults.clone(),
            has_name_column: false,
        };
        for Mapping { role, column } in &settings.mappings {
            let index = columns.find(column).ok_or_else(|| columns.unknown(column))?;
            columns.assign(index, role.clone())?;
        }
        let mapped: HashSet<usize> = columns.roles.iter().map(|(index, _)| *index).collect();
        let mapped_roles: Vec<Role> = columns.roles.iter().map(|(_, role)| role.clone()).collect();
        for index in (0..columns.headings.len()).filter(|index| !mapped.contains(index)) {
            let role = match columns.option_of(index)?.map(Role::Option) {
                Some(role) if !mapped_roles.contains(&role) => role,
                _ => Role::Field(columns.free_path(index)),
            };
            columns.assign(index, role)?;
        }
        columns.settle_source()?;
        columns.settle_fields()?;
        columns.has_name_column = columns.column_of("name").is_some();
        if !columns.has_name_column
            && let Some(index) = columns.serving_as_name()
        {
            columns.roles.push((index, Role::Option("name")));
        }
        Ok(columns)
    }

    pub fn column_of(&self, option: &str) -> Option<usize> {
        let gives = |role: &Role| matches!(role, Role::Option(given) if *given == option);
        self.roles.iter().find(|(_, role)| gives(role)).map(|(index, _)| *index)
    }

    /// The column that is the field `name`, by its path or its heading, and that path.
    pub fn field(&self, name: &str) -> Option<(usize, &str)> {
        let by_heading = || {
            let column = self.find(name)?;
            self.fields().find(|(index, _)| *index == column)
        };
        self.fields().find(|(_, path)| *path == name).or_else(by_heading)
    }

    pub fn fields(&self) -> impl Iterator<Item = (usize, &str)> {
        self.roles.iter().filter_map(|(index, role)| match role {
            Role::Field(path) => Some((*index, path.as_str())),
            _ => None,
        })
    }

    pub fn find(&self, heading: &str) -> Option<usize> {
        let alike = || {
            let wanted = gist(heading);
            self.gists.iter().position(|gist| !gist.is_empty() && *gist == wanted)
        };
        self.headings.iter().position(|it| it == heading).or_else(alike)
    }

    fn serving_as_name(&self) -> Option<usize> {
        let is_free = |(index, path): &(usize, &str)| {
            !self.headings[*index].is_empty()
                && fields_read(&self.defaults).all(|read| read != *path)
        };
        let first_field = || self.fields().find(is_free).map(|(index, _)| index);
        NAMES.iter().chain(&["key", "record"]).find_map(|it| self.find(it)).or_else(first_field)
    }

    fn unknown(&self, heading: &str) -> Error {
        Error::unknown(
            &text!("column", "Die Spalte"),
            heading,
            self.headings.iter().map(|it| excerpt(it)),
        )
    }

    fn assign(&mut self, index: usize, role: Role) -> Result<()> {
        if let Role::Option(option) = role
            && let Some(other) = self.column_of(option)
        {
            let (first, second) = (other + 1, index + 1);
            return Err(Error::invalid(text!(
                "Columns {first} and {second} both give \"{option}\". Rename one, or pick one with --map {option}=COLUMN.",
                "Die Spalten {first} und {second} geben beide „{option}“ an. Benennen Sie eine um, oder wählen Sie mit --map {option}=SPALTE."
            )));
        }
        self.roles.push((index, role));
        Ok(())
    }

    /// None if the column is data.
    fn option_of(&self, index: usize) -> Result<Option<&'static str>> {
        let (heading, typed) = (&self.headings[index], &self.gists[index]);
        let is_read = fields_read(&self.defaults).any(|path| gist(path) == *typed);
        if is_read || heading.starts_with("set.") {
            return Ok(None);
        }
        let synonym = || headings::synonym(typed).filter(|option| self.find(option).is_none());
        if let Some(option) = headings::option(typed).or_else(synonym) {
            // A ticket's own "Duration" must not displace the due date that the user pointed at.
            let has_due_column =
                self.defaults.field.as_ref().is_some_and(|it| self.find(it).is_some());
            return Ok(Some(option).filter(|it| !(has_due_column && SOURCES.contains(it))));
        }
        let Some(option) = headings::misspelt(typed) else { return Ok(None) };
        let (heading, path) = (excerpt(heading), headings::path(heading));
        Err(Error::invalid(text!(
            "The column \"{heading}\" looks like the option \"{option}\". If it is, rename it or pass --map \"{option}={heading}\"; if it is data, pass --map \"set.{path}={heading}\".",
            "Die Spalte „{heading}“ ähnelt der Option „{option}“. Ist sie gemeint, benennen Sie die Spalte um oder nutzen Sie --map \"{option}={heading}\"; sind es Daten, --map \"set.{path}={heading}\"."
        )))
    }

    /// A path that no other column has or lies within, so that no cell overwrites another.
    fn free_path(&self, index: usize) -> String {
        let heading = &self.headings[index];
        let mut path = headings::path(heading.strip_prefix("set.").unwrap_or(heading));
        if check_path(&path).is_err() {
            path = format!("column_{}", index + 1);
        }
        // ServiceNow exports `caller_id` beside `caller_id.email`.
        let prefix = format!("{path}.");
        let has_prefix =
            |it: &String| it.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(&prefix));
        if self.headings.iter().any(has_prefix) {
            path.push_str(".value");
        }
        if self.fields().any(|(_, taken)| taken == path) {
            format!("{path}_{}", index + 1)
        } else {
            path
        }
    }

    fn settle_source(&mut self) -> Result<()> {
        let TimerRequest { duration, at, relative, field, script, .. } = &self.defaults;
        let is_given = [duration, at, relative, field, script].iter().any(|it| it.is_some());
        if is_given || SOURCES.iter().any(|source| self.column_of(source).is_some()) {
            return Ok(());
        }
        let due_dates: Vec<_> = self
            .fields()
            .filter(|(index, _)| headings::is_among(&DUE_DATES, &self.gists[*index]))
            .collect();
        let [(_, path)] = due_dates[..] else {
            let headings = excerpt(&self.headings.join(", "));
            return Err(Error::invalid(text!(
                "It is not clear when the timers fire. Add a column duration, at, relative, field or script, or name the column with the due date by --field COLUMN. The columns are: {headings}",
                "Es ist unklar, wann die Timer auslösen. Ergänzen Sie eine Spalte duration, at, relative, field oder script, oder nennen Sie die Spalte mit der Fälligkeit per --field SPALTE. Die Spalten sind: {headings}"
            )));
        };
        self.defaults.field = Some(path.to_owned());
        Ok(())
    }

    /// A field that nothing can supply would put every timer into `error`.
    fn settle_fields(&mut self) -> Result<()> {
        let mut defaults = self.defaults.clone();
        let has_other_fields =
            ["record", "set", "run"].iter().any(|it| self.column_of(it).is_some())
                || defaults.record.is_some()
                || defaults.run.is_some()
                || !defaults.set.is_empty();
        let read = [&mut defaults.field, &mut defaults.schedule_field, &mut defaults.zone_field];
        for name in read.into_iter().flatten() {
            match self.field(name) {
                Some((_, path)) => *name = path.to_owned(),
                None if has_other_fields => {}
                None => return Err(self.unknown(name)),
            }
        }
        self.defaults = defaults;
        Ok(())
    }
}
