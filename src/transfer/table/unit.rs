//! What the bare numbers of a column count.

use chrono::{NaiveDate, NaiveTime};
use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use super::grid::{date_text, length_of_days};
use super::row::Dialect;
use crate::calendar::{format_duration, parse_duration};
use crate::clock::{Duration, Timestamp};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// What the bare numbers of a column count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, IntoStaticStr, VariantArray)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Unit {
    #[strum(serialize = "ms")]
    Milliseconds,
    #[strum(serialize = "s")]
    Seconds,
    /// This unit also reads `22:17` as minutes and seconds.
    #[strum(serialize = "m")]
    Minutes,
    /// This unit also reads `22:17` as hours and minutes.
    #[strum(serialize = "h")]
    Hours,
    #[strum(serialize = "d")]
    Days,
    #[strum(serialize = "w")]
    Weeks,
    /// A spreadsheet's number for a date: the days since 30 December 1899.
    #[strum(serialize = "serial")]
    DayNumber,
    #[strum(serialize = "unix")]
    UnixSeconds,
    #[strum(serialize = "unix-ms")]
    UnixMilliseconds,
    /// 50 is 50%.
    Percent,
    /// 0.5 is 50%.
    Fraction,
    /// The column is never read as a number or a date.
    Text,
}

impl Unit {
    /// The name that `--unit` takes.
    fn name(self) -> &'static str {
        self.into()
    }

    /// A unit of time, by any name that a duration may use.
    pub(crate) fn of_time(word: &str) -> Option<Self> {
        let word = match word.trim().to_lowercase().as_str() {
            "h:mm" | "hh:mm" => "h".to_owned(),
            "m:ss" | "mm:ss" => "m".to_owned(),
            word if word.chars().all(|c| c.is_alphabetic() || c == '.') => word.to_owned(),
            _ => return None,
        };
        let length = parse_duration(&format!("1{word}")).ok()?;
        let is_as_long = |unit: &Self| parse_duration(&format!("1{}", unit.name())) == Ok(length);
        Self::VARIANTS.iter().copied().find(is_as_long)
    }

    /// Splits `Estimate (h)`, `Resolution time (in hrs)` and `delay_min` into a name and a unit.
    pub(crate) fn in_heading(heading: &str) -> Option<(&str, Self)> {
        let bracketed = heading.strip_suffix([')', ']', '）']);
        let (name, word) = match bracketed {
            Some(rest) => rest.rsplit_once(['(', '[', '（'])?,
            None => heading.rsplit_once([' ', '_'])?,
        };
        let word = word.trim().to_lowercase();
        let word = word.as_str();
        // "Due day" and "Start week" name no unit.
        let is_plural = word.len() > 3 && word.ends_with(['s', 'n', 'e']);
        let is_doubtful = word.len() > 2 && !is_plural && !["min", "sec", "hrs"].contains(&word);
        if bracketed.is_none() && is_doubtful {
            return None;
        }
        let unit = Self::of_time(word.strip_prefix("in ").unwrap_or(word))?;
        let name = name.trim_end();
        let without_in =
            name.rsplit_once([' ', '_']).filter(|(_, last)| last.eq_ignore_ascii_case("in"));
        Some((without_in.map_or(name, |(name, _)| name), unit))
    }

    /// Rewrites a cell in a form that needs no unit. It returns `None` if the cell has such a form
    /// already.
    pub(crate) fn apply(self, cell: &str, dialect: Dialect) -> Result<Option<String>> {
        if let Some((whole, sixtieths)) = short_clock(cell) {
            let text = match self {
                Self::Hours => format!("{whole}h {sixtieths}m"),
                Self::Minutes => format!("{whole}m {sixtieths}s"),
                _ => return Ok(None),
            };
            return duration_text(&text, cell).map(Some);
        }
        let Some(digits) = self.plain_number(cell, dialect)? else { return Ok(None) };
        let number: f64 = digits.parse().unwrap_or(f64::NAN);
        let text = match self {
            Self::DayNumber => day_number(number),
            Self::UnixSeconds => instant(Duration::from_seconds(number)),
            Self::UnixMilliseconds => instant(Duration::from_seconds(number / 1000.0)),
            Self::Percent => Some(format!("{digits}%")),
            Self::Fraction => Some(format!("{}%", (number * 1e8).round() / 1e6)),
            Self::Text => return Ok(None),
            _ => Some(duration_text(&format!("{digits}{}", self.name()), cell)?),
        };
        text.map(Some).ok_or_else(|| {
            let cell = excerpt(cell);
            let unit = self.name();
            Error::invalid(text!(
                "In the unit {unit}, \"{cell}\" is not a date in the years 1980 to 2399.",
                "In der Einheit {unit} ist „{cell}“ kein Datum der Jahre 1980 bis 2399."
            ))
        })
    }

    /// Rewrites a number with a decimal point and without marks between thousands. It returns
    /// `None` if the cell is no number.
    fn plain_number(self, cell: &str, dialect: Dialect) -> Result<Option<String>> {
        if !is_number(cell) {
            return Ok(None);
        }
        let (decimal, thousands) =
            if dialect == Dialect::DecimalComma { (',', '.') } else { ('.', ',') };
        let (whole, places) = cell.split_once(decimal).unwrap_or((cell, ""));
        let mut groups = whole.trim_start_matches('-').split(thousands);
        let starts_like_a_group =
            groups.next().is_some_and(|group| group.len() <= 3 && !group.starts_with('0'));
        let is_grouped = whole.contains(thousands)
            && starts_like_a_group
            && groups.all(|group| group.len() == 3);
        if !is_grouped {
            let digits = cell.replace(',', ".");
            return Ok(digits.parse::<f64>().is_ok().then_some(digits));
        }
        // Nobody counts thousandths of a second, but 1,500 hours may be one and a half.
        let is_small_unit = matches!(self, Self::Seconds | Self::Milliseconds);
        if !is_small_unit && places.is_empty() && whole.matches(thousands).count() == 1 {
            let cell = excerpt(cell);
            return Err(Error::invalid(text!(
                "\"{cell}\" is ambiguous: the mark may separate thousands or decimals. Write it like 1500 or 1.5.",
                "„{cell}“ ist mehrdeutig: Das Zeichen kann Tausender oder Dezimalstellen trennen. Schreiben Sie etwa 1500 oder 1,5."
            )));
        }
        Ok(Some(cell.replace(thousands, "").replace(decimal, ".")))
    }
}

/// The unit that the user gives for a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnUnit {
    pub column: String,
    pub unit: Unit,
}

impl ColumnUnit {
    /// Reads `COLUMN=UNIT`.
    pub fn parse(text: &str) -> Result<Self> {
        let parsed = text.rsplit_once('=').and_then(|(column, name)| {
            let named =
                Unit::VARIANTS.iter().find(|unit| unit.name().eq_ignore_ascii_case(name.trim()));
            let unit = named.copied().or_else(|| Unit::of_time(name))?;
            Some(Self { column: column.trim().to_owned(), unit })
        });
        parsed.ok_or_else(|| {
            Error::invalid(text!(
                "--unit \"{}\" is not COLUMN=UNIT. The units are: {}.",
                "--unit „{}“ hat nicht die Form SPALTE=EINHEIT. Die Einheiten sind: {}.",
                excerpt(text),
                Unit::VARIANTS.iter().map(|unit| unit.name()).collect::<Vec<_>>().join(", ")
            ))
        })
    }
}

/// Whether the cell is a bare number, with any marks for thousands and decimals.
pub fn is_number(cell: &str) -> bool {
    let digits = cell.strip_prefix('-').unwrap_or(cell);
    digits.ends_with(|c: char| c.is_ascii_digit())
        && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b',')
        && (digits.matches(['.', ',']).count() < 2 || has_groups(digits))
}

/// Tells `1.234.567` from the date `1.3.2027`.
fn has_groups(digits: &str) -> bool {
    let whole = digits.rsplit_once(['.', ',']).map_or(digits, |(whole, _)| whole);
    whole.split(['.', ',']).skip(1).all(|group| group.len() == 3)
}

/// The two parts of `22:17`.
pub fn short_clock(cell: &str) -> Option<(&str, &str)> {
    let (whole, sixtieths) = cell.split_once(':')?;
    let is_sixtieths =
        sixtieths.len() == 2 && sixtieths.parse::<u8>().is_ok_and(|count| count < 60);
    (is_sixtieths && whole.parse::<i32>().is_ok()).then_some((whole, sixtieths))
}

/// Whether a number would be a day in this century to a spreadsheet.
pub fn is_day_number(cell: &str) -> bool {
    cell.replace(',', ".").parse().is_ok_and(|days: f64| (36_526.0..73_051.0).contains(&days))
}

fn duration_text(text: &str, cell: &str) -> Result<String> {
    parse_duration(text).map(format_duration).map_err(|error| requote(error, text, cell))
}

/// Makes an error quote the cell as it was `typed`, where it quotes the text `read` that was made
/// from the cell.
pub fn requote(mut error: Error, read: &str, typed: &str) -> Error {
    let read = excerpt(read);
    let typed = excerpt(typed);
    let message = &mut error.message;
    message.en = message.en.replace(&format!("\"{read}\""), &format!("\"{typed}\""));
    message.de = message.de.replace(&format!("„{read}“"), &format!("„{typed}“"));
    error
}

/// The date that a spreadsheet's number stands for, from 1980 to 2399. A field would read a date in
/// the 1970s as a duration, and such a number is more likely in another unit.
fn day_number(days: f64) -> Option<String> {
    if !(29_221.0..182_623.0).contains(&days) {
        return None;
    }
    let epoch = NaiveDate::from_ymd_opt(1899, 12, 30)?.and_time(NaiveTime::MIN);
    Some(date_text(epoch + length_of_days(days).to_std()))
}

/// The instant that a Unix time stands for, in the same years as `day_number`.
fn instant(since_1970: Duration) -> Option<String> {
    const START_OF_1980: Timestamp = Timestamp::from_millis(315_532_800_000);
    let instant = Timestamp::from_millis(since_1970.as_millis());
    (START_OF_1980..=Timestamp::MAX).contains(&instant).then(|| instant.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_makes_a_number_a_duration_or_a_date() {
        let cases = [
            (Unit::Seconds, "14400", "4h"),
            (Unit::Seconds, "14,400", "4h"),
            (Unit::Hours, "1,5", "1h 30m"),
            (Unit::Hours, "1.125", "1h 7m 30s"),
            (Unit::Hours, "22:17", "22h 17m"),
            (Unit::Minutes, "22:17", "22m 17s"),
            (Unit::DayNumber, "46447.6666667", "2027-03-01 16:00:00"),
            (Unit::UnixSeconds, "1803916800", "2027-03-01T16:00:00Z"),
            (Unit::Fraction, "0.07", "7%"),
        ];
        for (unit, cell, text) in cases {
            assert_eq!(unit.apply(cell, Dialect::Plain).unwrap().unwrap(), text, "{cell}");
        }
        for cell in ["2h", "02:30:00", "1.3.2027"] {
            assert_eq!(Unit::Hours.apply(cell, Dialect::Plain), Ok(None), "{cell}");
        }
    }

    #[test]
    fn a_doubtful_number_is_refused_as_it_was_typed() {
        let cases = [
            (Unit::Hours, "1,500", Dialect::Plain),
            (Unit::Hours, "1.500", Dialect::DecimalComma),
            (Unit::Hours, "-0:12", Dialect::Plain),
            (Unit::UnixSeconds, "1803916800000", Dialect::Plain),
            (Unit::UnixMilliseconds, "1803916800", Dialect::Plain),
        ];
        for (unit, cell, dialect) in cases {
            let message = unit.apply(cell, dialect).unwrap_err().to_string();
            assert!(message.contains(&format!("\"{cell}\"")), "{message}");
        }
    }

    #[test]
    fn a_heading_may_name_its_unit() {
        assert_eq!(Unit::in_heading("Wait (in hrs)"), Some(("Wait", Unit::Hours)));
        assert_eq!(Unit::in_heading("Dauer in Minuten"), Some(("Dauer", Unit::Minutes)));
        assert_eq!(Unit::in_heading("delay_s"), Some(("delay", Unit::Seconds)));
        assert_eq!(Unit::in_heading("BEFORE_IN_MIN"), Some(("BEFORE", Unit::Minutes)));
        for heading in ["Due day", "Due date", "Weight (kg)", "hours"] {
            assert_eq!(Unit::in_heading(heading), None, "{heading}");
        }
    }
}
