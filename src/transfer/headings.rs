//! What a column's heading says, however it is spelt.

use crate::model::{Section, TimerOption, check_path};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// Other names that can only mean an option.
const SYNONYMS: [(&str, TimerOption); 6] = [
    ("timezone", TimerOption::Zone),
    ("time_zone", TimerOption::Zone),
    ("tz", TimerOption::Zone),
    ("zeitzone", TimerOption::Zone),
    ("zeitplan", TimerOption::Schedule),
    ("dauer", TimerOption::Duration),
];

/// Names that may mean an option or mere data, so that the user has to say which.
const DOUBTFUL: [(&str, TimerOption); 4] = [
    ("percentage", TimerOption::Percent),
    ("pct", TimerOption::Percent),
    ("prozent", TimerOption::Percent),
    ("prozentsatz", TimerOption::Percent),
];

/// Ordinary words that are no misspelling, although they are one letter away from an option.
const ORDINARY: [&str; 10] =
    ["donation", "est", "form", "mean", "stat", "urn", "related", "relation", "smart", "star"];

/// Columns that name a timer in a file without a `name` column, the best first.
pub const NAMES: [&str; 15] = [
    "number",
    "nummer",
    "ticket",
    "issue_key",
    "title",
    "titel",
    "summary",
    "subject",
    "betreff",
    "bezeichnung",
    "short_description",
    "kurzbeschreibung",
    "fields.summary",
    "id",
    "description",
];

/// Columns that give the due time in a file that has no other source for it.
pub const DUE_DATES: [&str; 9] = [
    "due",
    "due_date",
    "due_at",
    "deadline",
    "resolve_by",
    "fällig",
    "fällig_am",
    "fälligkeit",
    "fälligkeitsdatum",
];

/// What ticket systems call the due date. These serve if the file has none of `DUE_DATES`.
pub const TICKET_DUE_DATES: &[&str] = &[
    // Freshdesk.
    "Due by Time",
    "due_by",
    // Jira.
    "fields.duedate",
    "Fecha de vencimiento",
    "Date d'échéance",
    "Data de entrega",
    "Data limite",
    "Data di scadenza",
    // ServiceNow.
    "SLA due",
    "Breach time",
    "planned_end_time",
    // GLPI.
    "Time to resolve",
    "Time to resolve + Progress",
    "Temps de résolution",
    "Temps de résolution + Progression",
    "Tempo para solução",
    "Tempo para solução + Progresso",
];

/// Ticket systems' headings that mean nothing to a timer, but show which row is the header.
pub const TICKET_KEYS: &[&str] =
    &["Ticket ID", "Vorgangsschlüssel", "Clave de incidencia", "Clé de ticket", "Chave da item"];

/// Whether a heading says that its column holds dates.
pub fn names_a_date(heading: &str) -> bool {
    let path = path(heading).to_lowercase();
    let gist = gist(heading);
    is_among(&DUE_DATES, &gist)
        || gist == "duebytime"
        || path.split(['_', '.']).any(|word| word == "date" || word.ends_with("datum"))
}

/// The column that the user means by `wanted`.
pub fn find(headings: &[String], wanted: &str) -> Result<usize> {
    let wanted_gist = gist(wanted);
    let is_alike = |heading: &String| !wanted_gist.is_empty() && gist(heading) == wanted_gist;
    let exact = headings.iter().position(|heading| heading == wanted);
    exact.or_else(|| headings.iter().position(is_alike)).ok_or_else(|| unknown(headings, wanted))
}

/// The error for a column that the file does not have.
pub fn unknown(headings: &[String], wanted: &str) -> Error {
    Error::unknown(
        &text!("column", "Die Spalte"),
        wanted,
        headings.iter().map(|heading| excerpt(heading)),
    )
}

/// A heading as a field path: `Due date` is `due_date`. One written as code, `dueDate`, stays.
pub fn path(heading: &str) -> String {
    let heading = heading.trim();
    let is_code = heading.starts_with(char::is_lowercase) && !heading.contains(char::is_whitespace);
    let heading = if is_code { heading.to_owned() } else { heading.to_lowercase() };
    let parts = heading.split('.').map(|part| {
        let words = part.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join("_")
    });
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
}

/// A column's field path, which no other column has or lies within, so that no cell overwrites
/// another.
pub fn free_path(headings: &[String], index: usize, is_taken: impl Fn(&str) -> bool) -> String {
    let heading = &headings[index];
    let mut path = path(heading.strip_prefix("set.").unwrap_or(heading));
    if check_path(&path).is_err() {
        path = format!("column_{}", index + 1);
    }
    // ServiceNow exports `caller_id` beside `caller_id.email`.
    let prefix = format!("{path}.");
    let has_prefix = |other: &String| {
        other.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(&prefix))
    };
    if headings.iter().any(has_prefix) {
        path.push_str(".value");
    }
    if is_taken(&path) { format!("{path}_{}", index + 1) } else { path }
}

/// A heading's letters and digits in lower case, which are the same in all of its spellings.
pub fn gist(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `wanted` is the gist of one of `names`.
pub fn is_among(names: &[&str], wanted: &str) -> bool {
    names.iter().any(|name| gist(name) == wanted)
}

/// The option whose key has the gist `wanted`.
pub fn option(wanted: &str) -> Option<TimerOption> {
    TimerOption::all().find(|option| gist(option.key()) == wanted)
}

/// The option that has another name with the gist `wanted`.
pub fn synonym(wanted: &str) -> Option<TimerOption> {
    SYNONYMS.iter().find(|(name, _)| gist(name) == wanted).map(|(_, option)| *option)
}

/// The option that was probably meant by a gist that names none.
pub fn misspelt(typed: &str) -> Option<TimerOption> {
    const LONGEST: usize = 20;
    if typed.len() > LONGEST || ORDINARY.contains(&typed) {
        return None;
    }
    let sorted = |word: &str| {
        let mut letters: Vec<char> = word.chars().collect();
        letters.sort_unstable();
        letters
    };
    let is_slip_of = |option: &TimerOption| {
        let key = gist(option.key());
        let slips = match key.len() {
            ..=3 => 0,
            4..=7 => 1,
            _ => 2,
        };
        // Another first letter makes another word: `done` is not `zone`.
        let starts_alike = key.get(..1) == typed.get(..1) || key.ends_with(typed);
        sorted(&key) == sorted(typed)
            || (starts_alike && strsim::damerau_levenshtein(&key, typed) <= slips)
    };
    let doubtful = DOUBTFUL.iter().find(|(name, _)| *name == typed).map(|(_, option)| *option);
    // The options of a series are too like everyday headings, such as "Item" and "Close".
    let mut options = TimerOption::all().filter(|option| {
        option.row().section != Section::Series && !TimerOption::REPEATING.contains(option)
    });
    doubtful.or_else(|| options.find(is_slip_of))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_become_paths() {
        let paths =
            ["Due date", "DUE_DATE", "dueDate", "caller_id.name", " Nr. ", "Größe (m²)"].map(path);
        assert_eq!(paths, ["due_date", "due_date", "dueDate", "caller_id.name", "nr", "größe_m²"]);
    }

    #[test]
    fn slips_are_told_from_other_words() {
        for slip in ["shedule", "schedual", "duraton", "zoen", "kye", "precent", "chedule", "befor"]
        {
            assert!(misspelt(slip).is_some(), "{slip}");
        }
        for word in
            ["state", "date", "done", "parent", "active", "started", "status", "location", "note"]
        {
            assert_eq!(misspelt(word), None, "{word}");
        }
    }
}
