//! Public holidays by ISO 3166 code. `assets/holidays/generate.py` describes and writes the data.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Read;
use std::sync::LazyLock;

use chrono::{Datelike, NaiveDate};

use super::{Closure, LazyListing, Listing, Span, Workday};
use crate::text::{Text, excerpt, nearest};
use crate::{Error, Result, text};

const INDEX: &str = include_str!("../../assets/holidays/index.tsv");
const DAYS: &[u8] = include_bytes!("../../assets/holidays/days.gz");
const WHOLE_COUNTRY: &str = "*";

/// The days on which an ordinary office is closed in a country or a region.
#[derive(Clone, Copy, Debug)]
pub struct Preset {
    country: &'static str,
    region: &'static str,
    /// The years for which the data is complete. A config that adds the rest may widen them.
    pub first_year: i32,
    pub last_year: i32,
    /// The country's lines of the data, still compressed.
    packed: &'static [u8],
}

/// A line of the index.
struct Country {
    code: &'static str,
    name: &'static str,
    packed: &'static [u8],
    regions: &'static str,
}

impl Country {
    fn read(line: &'static str) -> Option<Self> {
        let [code, name, start, end, regions] = columns(line)?;
        Some(Self {
            code,
            name,
            packed: DAYS.get(start.parse().ok()?..end.parse().ok()?)?,
            regions,
        })
    }

    fn all() -> impl Iterator<Item = Self> {
        INDEX.lines().filter_map(Self::read)
    }

    fn presets(self) -> impl Iterator<Item = Preset> {
        self.regions.split(',').filter_map(move |entry| {
            let (region, years) = entry.split_once(':')?;
            let (first_year, last_year) = years.split_once('-')?;
            Some(Preset {
                country: self.code,
                region,
                first_year: first_year.parse().ok()?,
                last_year: last_year.parse().ok()?,
                packed: self.packed,
            })
        })
    }
}

fn columns<const N: usize>(line: &str) -> Option<[&str; N]> {
    line.split('\t').collect::<Vec<_>>().try_into().ok()
}

impl Preset {
    /// Finds the preset with a code such as `DE` or `DE-BY`, in any letter case.
    pub fn find(code: &str) -> Result<Self> {
        let (country, region) = code.trim().split_once('-').unwrap_or((code.trim(), WHOLE_COUNTRY));
        let prefix = format!("{}\t", country.to_uppercase());
        let line = INDEX.lines().find(|line| line.starts_with(&prefix));
        let country = line.and_then(Country::read).ok_or_else(|| unknown_country(code))?;
        let presets: Vec<_> = country.presets().collect();
        let region = region.to_lowercase();
        if let Some(preset) = presets.iter().find(|preset| preset.region.to_lowercase() == region) {
            return Ok(*preset);
        }
        // Codes are too short for the nearest one to mean anything.
        let codes = presets.iter().map(Self::code).collect::<Vec<_>>().join(", ");
        let code = excerpt(code);
        if region == WHOLE_COUNTRY {
            return Err(Error::invalid(text!(
                "The holidays of {code} differ by region, and no office keeps just those that all share. Choose from: {codes}.",
                "Die Feiertage in {code} hängen von der Region ab, und kein Büro hält nur die gemeinsamen. Zur Auswahl stehen: {codes}."
            )));
        }
        Err(Error::invalid(text!(
            "Unknown holiday preset \"{code}\". Choose from: {codes}.",
            "Die Feiertagsvorlage „{code}“ ist unbekannt. Zur Auswahl stehen: {codes}."
        )))
    }

    pub fn code(&self) -> String {
        match self.region {
            WHOLE_COUNTRY => self.country.to_owned(),
            region => format!("{}-{region}", self.country),
        }
    }

    /// The English name of the holiday that `typed` names in either language.
    pub fn holiday(&self, typed: &str) -> Result<String> {
        let names = self.load(&[]).names;
        let wanted = typed.trim().to_lowercase();
        let is_wanted = |name: &&Text| {
            [&name.en, &name.de].iter().any(|spelling| spelling.to_lowercase() == wanted)
        };
        let known = names.iter().flat_map(|name| [&name.en, &name.de]);
        let unknown = || Error::unknown(&text!("holiday", "Feiertag"), typed, known);
        names.iter().find(is_wanted).map(|name| name.en.clone()).ok_or_else(unknown)
    }

    /// The preset's days, without the holidays whose English names are in `except` and without
    /// their observed days.
    pub fn listing(self, except: Vec<String>) -> LazyListing {
        let inputs = (self.code(), self.first_year, self.last_year, self.packed, except.clone());
        LazyListing::new(&inputs, move || self.load(&except))
    }

    fn load(&self, except: &[String]) -> Listing {
        let lines = unpack(self.packed);
        let is_left_out = |name: &str| {
            let mut suffixes =
                except.iter().filter_map(|left_out| name.strip_prefix(left_out.as_str()));
            suffixes.any(|suffix| suffix.is_empty() || suffix.starts_with(" ("))
        };
        let mut listing = Listing {
            source: self.code(),
            first_day: NaiveDate::from_ymd_opt(self.first_year, 1, 1),
            last_year: Some(self.last_year),
            ..Listing::default()
        };
        for [english, german, regions, effect, steps] in lines.lines().filter_map(columns) {
            if !regions.split(',').any(|region| region == self.region) || is_left_out(english) {
                continue;
            }
            let dates = dates_of(steps).take_while(|date| date.year() <= self.last_year);
            // The effect is a weekday for a make-up working day, an hour for a half day, and else empty.
            if let Ok(like) = effect.parse() {
                listing.workdays.extend(dates.map(|date| Workday { date, like }));
                continue;
            }
            let german = if german.is_empty() { english } else { german };
            let title = Text { en: english.to_owned(), de: german.to_owned() };
            // Lines are sorted by name, so equal names follow each other.
            if listing.names.last() != Some(&title) {
                listing.names.push(title);
            }
            let name = listing.names.len() - 1;
            let closing_hour = effect.parse::<u32>().ok();
            let hours = closing_hour.and_then(|hour| Span::new(hour * 3600, 24 * 3600));
            listing.closures.extend(dates.map(|date| Closure { date, name, hours, is_utc: false }));
        }
        listing.closures.sort_unstable();
        listing
    }
}

fn unpack(packed: &[u8]) -> String {
    let mut lines = String::new();
    let unpacked = flate2::read::GzDecoder::new(packed).read_to_string(&mut lines);
    unpacked.expect("a test unpacks every country");
    lines
}

/// The data gives each date as the days since the one before, and the first as those since 1970.
fn dates_of(steps: &str) -> impl Iterator<Item = NaiveDate> {
    steps.split(' ').scan(0, |day, step| {
        *day += step.parse::<i32>().ok()?;
        NaiveDate::from_epoch_days(*day)
    })
}

/// Whether some country or region has a whole holiday on each of `days`.
pub fn are_holidays_of_one_place(days: &BTreeSet<NaiveDate>) -> bool {
    let Some(last) = days.last() else { return false };
    Country::all().any(|country| {
        let lines = unpack(country.packed);
        let mut by_region: HashMap<&str, BTreeSet<NaiveDate>> = HashMap::new();
        for [_, _, regions, effect, steps] in lines.lines().filter_map(columns) {
            let dates = dates_of(steps).take_while(|date| date <= last);
            let found: Vec<_> = dates.filter(|date| days.contains(date)).collect();
            if effect.is_empty() && !found.is_empty() {
                for region in regions.split(',') {
                    by_region.entry(region).or_default().extend(&found);
                }
            }
        }
        by_region.values().any(|found| found == days)
    })
}

/// Whether `name` is a country's English name, however it is spaced.
pub fn is_country(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<String>> =
        LazyLock::new(|| Country::all().map(|country| country.name.to_lowercase()).collect());
    NAMES.contains(&name.to_lowercase().replace(' ', ""))
}

fn unknown_country(typed: &str) -> Error {
    let quoted = excerpt(typed);
    let message = text!(
        "\"{quoted}\" is neither a date nor a holiday preset. Write an ISO 3166 code such as DE, DE-BY or GB-ENG, or a date.",
        "„{quoted}“ ist weder Datum noch Feiertagsvorlage. Schreiben Sie einen Code nach ISO 3166 wie DE, DE-BY oder GB-ENG oder ein Datum."
    );
    let name = nearest(typed, Country::all().map(|country| country.name));
    Error::invalid(match Country::all().find(|country| Some(country.name) == name) {
        Some(Country { code, .. }) => {
            message.then(&text!("Did you mean \"{code}\"?", "Meinten Sie „{code}“?"))
        }
        None => message,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn days(code: &str, year: i32) -> String {
        let closures = Preset::find(code).unwrap().load(&[]).closures.into_iter();
        let days = closures.map(|closure| closure.date).filter(|date| date.year() == year);
        days.map(|date| format!("{}.{}", date.day(), date.month())).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn every_country_unpacks_and_has_holidays_to_its_last_year() {
        assert_eq!(Country::all().count(), INDEX.lines().count());
        assert!(Country::all().count() > 240);
        for preset in Country::all().map(|country| country.presets().next().unwrap()) {
            let last = preset.load(&[]).closures.pop().unwrap();
            // Martial law has suspended Ukraine's days off.
            let expected = if preset.country == "UA" { 2022 } else { preset.last_year };
            assert_eq!(last.date.year(), expected, "{}", preset.code());
        }
    }

    #[test]
    fn munich_has_assumption_day_and_berlin_has_not() {
        assert_eq!(
            days("de-by", 2027),
            "1.1 6.1 26.3 29.3 1.5 6.5 17.5 27.5 15.8 3.10 1.11 25.12 26.12"
        );
        assert_eq!(days("DE-BE", 2027), "1.1 8.3 26.3 29.3 1.5 6.5 17.5 3.10 25.12 26.12");
    }

    #[test]
    fn observed_days_count_and_leave_with_their_holiday() {
        assert_eq!(days("GB-ENG", 2027), "1.1 26.3 29.3 3.5 31.5 30.8 25.12 26.12 27.12 28.12");
        let preset = Preset::find("GB-ENG").unwrap();
        let names = preset.load(&[preset.holiday("boxing day").unwrap()]).names;
        assert!(names.iter().all(|name| !name.en.contains("Boxing")));
    }

    #[test]
    fn coverage_ends_where_a_table_runs_out() {
        let last_year = |code| Preset::find(code).unwrap().last_year;
        assert_eq!(["DE", "NZ", "TR", "LK"].map(last_year), [2075, 2052, 2075, 2027]);
    }

    #[test]
    fn unknown_codes_name_the_choices() {
        assert!(Preset::find("Germany").unwrap_err().to_string().contains("mean \"DE\""));
        assert!(Preset::find("DE-XX").unwrap_err().to_string().contains("DE-BB, DE-BE"));
    }
}
