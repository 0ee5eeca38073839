//! The names of months and of the halves of a day, from the GNU C Library's locale data.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// One language's names. Each pair of lists holds the full names and the short ones.
struct Names {
    months: [&'static [&'static str]; 2],
    /// Slavic languages and Greek have other forms for a month that stands without a day.
    lone_months: [Option<&'static [&'static str]>; 2],
    halves: &'static [&'static str],
}

macro_rules! names_of {
    ($($locale:ident)+) => {
        &[$({
            use pure_rust_locales::$locale::LC_TIME::{AB_ALT_MON, ABMON, ALT_MON, AM_PM, MON};
            Names { months: [MON, ABMON], lone_months: [ALT_MON, AB_ALT_MON], halves: AM_PM }
        }),+]
    };
}

/// No two of these give one name to different months. Croatian would: its `listopad` is October,
/// and that of Polish and Czech is November.
const LANGUAGES: &[Names] = names_of!(
    en_US de_DE de_AT fr_FR es_ES pt_BR it_IT nl_NL ca_ES sv_SE da_DK nb_NO fi_FI pl_PL cs_CZ sk_SK
    hu_HU ro_RO el_GR tr_TR ru_RU uk_UA id_ID zh_CN ja_JP ko_KR
);

/// German spellings that the locale data lacks.
const GERMAN_MARCH: [&str; 2] = ["mrz", "maerz"];

static MONTHS: LazyLock<BTreeMap<String, u32>> = LazyLock::new(|| all_months().collect());

/// Every name in lower case, with the number of its month.
fn all_months() -> impl Iterator<Item = (String, u32)> {
    let mut named = GERMAN_MARCH.map(|name| (name, 3)).to_vec();
    for names in LANGUAGES {
        for list in names.months.into_iter().chain(names.lone_months.into_iter().flatten()) {
            named.extend(list.iter().copied().zip(1..));
        }
    }
    named.into_iter().map(|(name, month)| (name.trim().trim_end_matches('.').to_lowercase(), month))
}

/// The month that `word` names, from 1 to 12. Programs shorten names in many ways, so three or more
/// letters that start the names of only one month count too.
pub fn month(word: &str) -> Option<u32> {
    // Most words that arrive here are the unit of a duration.
    if word.len() < 3 {
        return None;
    }
    let word = word.to_lowercase();
    if let Some(month) = MONTHS.get(&word) {
        return Some(*month);
    }
    let longer = MONTHS.range(word.clone()..).take_while(|(name, _)| name.starts_with(&word));
    let mut months = longer.map(|(_, month)| *month);
    let first = months.next()?;
    let is_clear = word.chars().count() >= 3 && months.all(|month| month == first);
    is_clear.then_some(first)
}

/// The hours that a word such as `午後` adds: 0 or 12.
pub fn half_of_day(word: &str) -> Option<u32> {
    // Most words that arrive here are the `Z` after a time.
    if word.is_ascii() {
        return None;
    }
    let mut halves = LANGUAGES.iter().flat_map(|names| names.halves.iter().zip([0, 12]));
    halves.find(|(name, _)| **name == word).map(|(_, hours)| hours)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_means_two_months() {
        for (name, number) in all_months() {
            assert_eq!(MONTHS[&name], number, "{name}");
        }
    }

    #[test]
    fn a_shortened_name_counts_if_it_is_clear() {
        let found = ["AGO", "avr", "sept", "февр", "Şub", "paź", "八月", "mar", "marr"].map(month);
        assert_eq!(found, [8, 4, 9, 2, 2, 10, 8, 3, 11].map(Some));
        assert_eq!(["jui", "ma", "hours", ""].map(month), [None; 4]);
    }
}
