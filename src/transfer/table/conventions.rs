//! How ticket systems and people lay out a table, beyond what its format says.

use super::unit::Unit;
use crate::transfer::headings::gist;

/// Columns whose unit a ticket system does not write down: a heading that marks that system's
/// exports, the columns, and their unit.
const UNSTATED_UNITS: [(&str, &[&str], Unit); 4] = [
    ("issuekey", &["originalestimate", "remainingestimate", "timespent"], Unit::Seconds),
    ("issuekey", &["customfieldtimetoresolution", "customfieldtimetofirstresponse"], Unit::Hours),
    ("shortdescription", &["businessduration", "calendarduration"], Unit::Seconds),
    ("sysid", &["duration", "businessduration", "calendarduration", "timeleft"], Unit::Seconds),
];

/// The unit that each heading names, or that its ticket system is known to use.
pub fn units_of(headings: &[String]) -> Vec<Option<Unit>> {
    let gists: Vec<String> = headings.iter().map(|heading| gist(heading)).collect();
    let unstated: Vec<_> =
        UNSTATED_UNITS.iter().filter(|(mark, ..)| gists.iter().any(|gist| gist == mark)).collect();
    let mut units = Vec::new();
    for (heading, gist) in headings.iter().zip(&gists) {
        let named = Unit::in_heading(heading).map(|(_, unit)| unit);
        let known = unstated.iter().find(|(_, columns, _)| columns.contains(&gist.as_str()));
        units.push(named.or(known.map(|(.., unit)| *unit)));
    }
    units
}

/// Returns each cell's unit of time if `cells` describe the columns, as `,[h],%` does, and `None`
/// if they are data. `below` gives a value of each column.
pub fn row_of_units(
    cells: &[&str],
    below: impl FnOnce() -> Vec<String>,
) -> Option<Vec<Option<Unit>>> {
    const LABELS: [&str; 7] = ["", "-", "text", "unit", "units", "einheit", "einheiten"];
    let (first, others) = cells.split_first()?;
    let unit_of = |cell: &str| Unit::of_time(unbracketed(cell).unwrap_or(cell));
    let is_unit = |cell: &&str| {
        let word = unbracketed(cell).unwrap_or(cell).to_lowercase();
        ["-", "%", "date", "datum"].contains(&word.as_str())
            || word.contains("yyyy")
            || word.contains("jjjj")
            || unit_of(cell).is_some()
    };
    // A cell such as `kg` or `[EUR]` could be data if nothing else in the row were a unit.
    let may_be_unit = |cell: &&str| {
        let is_short = cell.chars().count() <= 4 || unbracketed(cell).is_some();
        is_short && !cell.contains(|c: char| c.is_ascii_digit())
    };
    // The first column mostly holds names, and a name may be `d` or `Tag`.
    let has_no_name =
        LABELS.contains(&first.to_lowercase().as_str()) || unbracketed(first).is_some();
    let is_units = has_no_name
        && others.iter().any(is_unit)
        && others.iter().all(|cell| is_unit(cell) || may_be_unit(cell));
    if !is_units {
        return None;
    }
    // A bare word such as `M` is a unit above numbers, and data above other words.
    let is_marked = |cell: &str| {
        let word = cell.to_lowercase();
        unbracketed(cell).is_some()
            || ["%", "yyyy", "jjjj", ":mm", ":ss"].iter().any(|sign| word.contains(sign))
    };
    // The row counts as units only if at least one cell cannot be data.
    let mut is_proved = false;
    for (cell, value) in cells.iter().zip(below()) {
        if LABELS.contains(&cell.to_lowercase().as_str()) {
            continue;
        }
        let is_above_number = value.contains(|c: char| c.is_ascii_digit());
        if is_marked(cell) || is_above_number {
            is_proved |= is_unit(cell);
        } else if !value.is_empty() {
            return None;
        }
    }
    if !is_proved {
        return None;
    }
    Some(cells.iter().map(|cell| unit_of(cell)).collect())
}

fn unbracketed(cell: &str) -> Option<&str> {
    cell.strip_prefix(['(', '['])?.strip_suffix([')', ']'])
}

/// Drops the figure of a progress bar, which GLPI writes after a due date: `11-09-2027 08:08 8%`.
pub fn without_progress(cell: &str) -> &str {
    let Some(rest) = cell.strip_suffix('%') else { return cell };
    let before = rest.trim_end().trim_end_matches(|c: char| c.is_ascii_digit());
    let is_after_time = before.ends_with(char::is_whitespace) && before.contains(':');
    if is_after_time { before.trim_end() } else { cell }
}
