//! Which column gives which option, and which are record fields.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::headings::{self, DUE_DATES, NAMES, TICKET_DUE_DATES, TICKET_KEYS, gist};
use super::settings::{Mapping, Role, Settings};
use super::table::Unit;
use crate::model::{OptionGroup, Section, TimerOption, TimerRequest, ValueKind};
use crate::text::excerpt;
use crate::{Error, Result, text};

static PATH_OPTIONS: LazyLock<Vec<TimerOption>> =
    LazyLock::new(|| TimerOption::of_kind(ValueKind::FieldPath));

/// Recognises the headings that mark a row as the header.
pub fn is_known(settings: &Settings) -> impl Fn(&str) -> bool {
    let options = TimerOption::all().filter(|option| option.row().section != Section::Series);
    let mut known: HashSet<String> = options.map(|option| gist(option.key())).collect();
    known.extend(
        [&NAMES, &DUE_DATES[..], TICKET_DUE_DATES, TICKET_KEYS].concat().into_iter().map(gist),
    );
    known.extend(settings.mappings.iter().map(|mapping| gist(&mapping.column)));
    known.extend(settings.reading.units.iter().map(|given| gist(&given.column)));
    known.extend(fields_read(&settings.defaults).map(gist));
    move |heading| {
        let gist = gist(heading);
        (!gist.is_empty() && known.contains(&gist)) || headings::synonym(&gist).is_some()
    }
}

/// The paths of the record fields that a request's options name.
pub fn fields_read(request: &TimerRequest) -> impl Iterator<Item = &str> {
    PATH_OPTIONS.iter().filter_map(|option| request.text(*option))
}

/// What each column of one table is read as.
pub struct Columns {
    pub headings: Vec<String>,
    gists: Vec<String>,
    /// Each role with the index of its column. A column may have several.
    pub roles: Vec<(usize, Role)>,
    /// The settings' options, with their fields spelt as the columns' paths.
    pub defaults: TimerRequest,
    /// Without a `name` column, names come from the most suitable other one, and may be missing.
    pub has_name_column: bool,
}

impl Columns {
    pub fn new(headings: Vec<String>, settings: &Settings) -> Result<Self> {
        let gists = headings.iter().map(|heading| gist(heading)).collect();
        let mut columns = Self {
            headings,
            gists,
            roles: Vec::new(),
            defaults: settings.defaults.clone(),
            has_name_column: false,
        };
        for Mapping { role, column } in &settings.mappings {
            let index = headings::find(&columns.headings, column)?;
            columns.assign(index, role.clone())?;
        }
        let mapped: HashSet<usize> = columns.roles.iter().map(|(index, _)| *index).collect();
        let mapped_roles: Vec<Role> = columns.roles.iter().map(|(_, role)| role.clone()).collect();
        for index in (0..columns.headings.len()).filter(|index| !mapped.contains(index)) {
            let role = match columns.option_of(index)?.map(Role::Option) {
                Some(role) if !mapped_roles.contains(&role) => role,
                _ => {
                    let is_taken = |path: &str| columns.fields().any(|(_, taken)| taken == path);
                    Role::Field(headings::free_path(&columns.headings, index, is_taken))
                }
            };
            columns.assign(index, role)?;
        }
        columns.choose_source()?;
        columns.match_fields_to_columns()?;
        columns.has_name_column = columns.column_of(TimerOption::Name).is_some();
        if !columns.has_name_column
            && let Some(index) = columns.likely_name()
        {
            columns.roles.push((index, Role::Option(TimerOption::Name)));
        }
        Ok(columns)
    }

    pub fn column_of(&self, option: TimerOption) -> Option<usize> {
        self.roles.iter().find(|(_, role)| *role == Role::Option(option)).map(|(index, _)| *index)
    }

    /// The first source of a due time that has a column.
    pub fn source(&self) -> Option<TimerOption> {
        TimerOption::in_group(OptionGroup::Source).find(|source| self.column_of(*source).is_some())
    }

    /// Finds a record field by its path or its heading, and gives its column and its path.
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
        self.headings.iter().position(|own| own == heading).or_else(alike)
    }

    /// The heading of a column that seems to identify a row.
    pub fn likely_key(&self) -> Option<&str> {
        let names = ["issue_key", "number", "nummer", "ticket"].iter().chain(TICKET_KEYS);
        let index = names.chain(&["id", "sys_id"]).find_map(|name| self.find(name))?;
        Some(&self.headings[index])
    }

    fn likely_name(&self) -> Option<usize> {
        let is_free = |(index, path): &(usize, &str)| {
            !self.headings[*index].is_empty()
                && self.column_of(TimerOption::Duration) != Some(*index)
                && fields_read(&self.defaults).all(|read| read != *path)
        };
        let first_field = || self.fields().find(is_free).map(|(index, _)| index);
        NAMES.iter().chain(&["key", "record"]).find_map(|name| self.find(name)).or_else(first_field)
    }

    fn assign(&mut self, index: usize, role: Role) -> Result<()> {
        if let Role::Option(option) = role
            && let Some(other) = self.column_of(option)
        {
            let first = other + 1;
            let second = index + 1;
            let option = option.key();
            return Err(Error::invalid(text!(
                "Columns {first} and {second} both give \"{option}\". Rename one, or pick one with --map {option}=COLUMN.",
                "Die Spalten {first} und {second} geben beide „{option}“ an. Benennen Sie eine um, oder wählen Sie mit --map {option}=SPALTE."
            )));
        }
        self.roles.push((index, role));
        Ok(())
    }

    /// The option that a column's heading names, or None if the column is data.
    fn option_of(&self, index: usize) -> Result<Option<TimerOption>> {
        let heading = &self.headings[index];
        let typed = &self.gists[index];
        let is_read = fields_read(&self.defaults).any(|path| gist(path) == *typed);
        if is_read || heading.starts_with("set.") {
            return Ok(None);
        }
        let synonym =
            || headings::synonym(typed).filter(|option| self.find(option.key()).is_none());
        if let Some(option) = headings::option(typed).or_else(synonym) {
            // A ticket's own "Duration" must not displace the due date that the user pointed at.
            let has_due_column =
                self.defaults.field.as_ref().is_some_and(|path| self.find(path).is_some());
            let is_displaced = has_due_column && option.group() == Some(OptionGroup::Source);
            let is_of_series =
                option.row().section == Section::Series || TimerOption::REPEATING.contains(&option);
            let is_data = is_of_series && !self.makes_series();
            return Ok(if is_displaced || is_data { None } else { Some(option) });
        }
        match self.option_with_unit(index) {
            // It is the source only if nothing else is.
            Some(TimerOption::Duration) => return Ok(None),
            Some(option) => return Ok(Some(option)),
            None => {}
        }
        let Some(option) = headings::misspelt(typed) else { return Ok(None) };
        let option = option.key();
        let path = headings::path(heading);
        let heading = excerpt(heading);
        Err(Error::invalid(text!(
            "The column \"{heading}\" looks like the option \"{option}\". If it is, rename it or pass --map \"{option}={heading}\"; if it is data, pass --map \"set.{path}={heading}\".",
            "Die Spalte „{heading}“ ähnelt der Option „{option}“. Ist sie gemeint, benennen Sie die Spalte um oder nutzen Sie --map \"{option}={heading}\"; sind es Daten, --map \"set.{path}={heading}\"."
        )))
    }

    /// A ticket's own "Every", "Closed" or "Time" is data. A file of tickets has their due dates.
    fn makes_series(&self) -> bool {
        let is_asked_for = |source| self.defaults.has(source) || self.column_of(source).is_some();
        let has_column = |source: TimerOption| self.find(source.key()).is_some();
        let is_due_date = |gist: &String| {
            headings::is_among(&DUE_DATES, gist) || headings::is_among(TICKET_DUE_DATES, gist)
        };
        let has_due_dates = self.defaults.field.is_some() || self.gists.iter().any(is_due_date);
        let mut sources = TimerOption::REPEATING.into_iter();
        sources.any(|source| is_asked_for(source) || (has_column(source) && !has_due_dates))
    }

    /// The option that a heading such as `Duration (min)` names.
    fn option_with_unit(&self, index: usize) -> Option<TimerOption> {
        let name = gist(Unit::in_heading(&self.headings[index])?.0);
        let option = headings::option(&name).or_else(|| headings::synonym(&name))?;
        (option.kind() == ValueKind::Duration).then_some(option)
    }

    /// If no option gives the due time, a single column that looks like one does.
    fn choose_source(&mut self) -> Result<()> {
        let is_given =
            TimerOption::in_group(OptionGroup::Source).any(|source| self.defaults.has(source));
        if is_given || self.source().is_some() {
            return Ok(());
        }
        let among = |names: &[&str]| -> Vec<(usize, &str)> {
            self.fields()
                .filter(|(index, _)| headings::is_among(names, &self.gists[*index]))
                .collect()
        };
        let mut due_dates = among(&DUE_DATES);
        if due_dates.is_empty() {
            due_dates = among(TICKET_DUE_DATES);
        }
        let is_duration =
            |index: &usize| self.option_with_unit(*index) == Some(TimerOption::Duration);
        let durations: Vec<usize> =
            self.fields().map(|(index, _)| index).filter(is_duration).collect();
        if let ([], [index]) = (&due_dates[..], &durations[..]) {
            return self.assign(*index, Role::Option(TimerOption::Duration));
        }
        let [(_, path)] = due_dates[..] else {
            let headings = self.choices(&due_dates);
            return Err(Error::invalid(text!(
                "It is not clear when the timers fire. Add a column duration, at, relative, field, script, every or cron, or name the column with the due date by --field COLUMN. The choices are: {headings}",
                "Es ist unklar, wann die Timer auslösen. Ergänzen Sie eine Spalte duration, at, relative, field, script, every oder cron, oder nennen Sie die Spalte mit der Fälligkeit per --field SPALTE. Zur Auswahl stehen: {headings}"
            )));
        };
        self.defaults.field = Some(path.to_owned());
        Ok(())
    }

    /// The columns that look like due dates, or else the first ones.
    fn choices(&self, due_dates: &[(usize, &str)]) -> String {
        const MOST: usize = 24;
        let is_choice =
            |index: &usize| due_dates.is_empty() || due_dates.iter().any(|(due, _)| due == index);
        let choices = (0..self.headings.len()).filter(is_choice);
        let mut names: Vec<_> =
            choices.map(|index| excerpt(&self.headings[index])).take(MOST + 1).collect();
        if names.len() > MOST {
            names.truncate(MOST);
            names.push("…".to_owned());
        }
        names.join(", ")
    }

    /// Spells the fields that the defaults read as the paths of their columns. A field that
    /// nothing can supply is an error, because it would put every timer into `error`.
    fn match_fields_to_columns(&mut self) -> Result<()> {
        let has_other_fields = [TimerOption::Record, TimerOption::Set, TimerOption::Run]
            .into_iter()
            .any(|option| self.column_of(option).is_some() || self.defaults.has(option));
        for &option in &*PATH_OPTIONS {
            let Some(name) = self.defaults.text(option) else { continue };
            match self.field(name) {
                Some((_, path)) => {
                    let path = path.to_owned();
                    self.defaults.put(option, &path)?;
                }
                None if has_other_fields => {}
                None => return Err(headings::unknown(&self.headings, name)),
            }
        }
        Ok(())
    }
}
