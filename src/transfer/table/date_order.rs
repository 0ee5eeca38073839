//! Whether `03/04/2027` has the day or the month first.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::calendar::{DateInput, full_year};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// Which of the first two numbers of a date such as `03/04/2027` is the day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub enum DateOrder {
    #[serde(rename = "dmy")]
    DayFirst,
    #[serde(rename = "mdy")]
    MonthFirst,
}

/// What a column shows about its date order: the first line with a date that can only have the day
/// first, and the first with one that can only have the month first.
#[derive(Clone, Copy, Debug, Default)]
pub struct OrderEvidence {
    day_first: Option<u64>,
    month_first: Option<u64>,
}

impl OrderEvidence {
    pub fn add(&mut self, cell: &str, line: u64) {
        let Some(date) = NumericDate::find(cell) else { return };
        let first_line = match (date.mark, date.day_first, date.month_first) {
            (Separator::Neutral, Some(_), None) => &mut self.day_first,
            (Separator::Neutral, None, Some(_)) => &mut self.month_first,
            (Separator::Dot, Some(day), other) if other != Some(day) => &mut self.day_first,
            _ => return,
        };
        first_line.get_or_insert(line);
    }

    /// The order that the column proves. There is none if it shows both, or neither.
    pub fn order(self) -> Option<DateOrder> {
        match (self.day_first, self.month_first) {
            (Some(_), None) => Some(DateOrder::DayFirst),
            (None, Some(_)) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}

/// Rewrites a cell that must be a date so that its year comes first. It returns `None` if the cell
/// can stay as it is. Unless an order is `given`, it asks `evidence` what the rest of the column
/// says, but only if that matters.
pub fn date_with_year_first(
    cell: &str,
    given: Option<DateOrder>,
    evidence: impl FnOnce() -> OrderEvidence,
) -> Result<Option<String>> {
    let Some(date) = NumericDate::find(cell) else { return Ok(None) };
    let order_matters = date.day_first != date.month_first;
    match (date.mark, given) {
        (Separator::Dot, Some(DateOrder::MonthFirst)) if order_matters => {
            Err(dots_contradict(cell))
        }
        (Separator::Dot, _) => Ok(None),
        (_, Some(order)) => date.in_order(order, cell),
        (Separator::Neutral, None) => match date.day_first.zip(date.month_first) {
            Some(readings) if order_matters => {
                let evidence = evidence();
                let order =
                    evidence.order().ok_or_else(|| order_unknown(cell, readings, evidence))?;
                date.in_order(order, cell)
            }
            _ => Ok(None),
        },
        (Separator::DashAndShortYear, None) if date.day_first.or(date.month_first).is_none() => {
            Ok(None)
        }
        (Separator::DashAndShortYear, None) => Err(year_unclear(cell)),
    }
}

/// Rewrites a cell that may hold anything, if all of it is a date whose order matters.
pub fn data_with_year_first(cell: &str, given: DateOrder) -> Result<Option<String>> {
    match NumericDate::find(cell) {
        Some(date) if date.is_whole_cell() => date.in_order(given, cell),
        _ => Ok(None),
    }
}

/// Whether [`data_with_year_first`] takes the cell for a date.
pub fn is_numeric_date(cell: &str) -> bool {
    NumericDate::find(cell).is_some_and(|date| date.is_whole_cell())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Separator {
    /// `03/04/27` and `03-04-2027` may have the day or the month first.
    Neutral,
    /// `27-03-04` may as well start with the year.
    DashAndShortYear,
    /// `03.04.2027` has the day first.
    Dot,
}

/// A date of three numbers, with the year last.
struct NumericDate<'a> {
    /// What stands before the numbers.
    weekday: &'a str,
    day_first: Option<NaiveDate>,
    month_first: Option<NaiveDate>,
    mark: Separator,
    /// What stands after the numbers.
    time: &'a str,
}

impl<'a> NumericDate<'a> {
    fn find(cell: &'a str) -> Option<Self> {
        const LONGEST_WEEKDAY: usize = 12;
        // Most cells have the year first, and an import should not slow down for them.
        if let [b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', ..] = cell.as_bytes() {
            return None;
        }
        let start =
            cell.bytes().take(LONGEST_WEEKDAY + 1).position(|byte| byte.is_ascii_digit())?;
        let (weekday, rest) = cell.split_at(start);
        let (first, rest) = digits(rest);
        let mark = rest.chars().next()?;
        if !"/-.".contains(mark) || first.len() > 2 {
            return None;
        }
        let (second, rest) = digits(rest[1..].trim_start());
        let (year, time) = digits(rest.strip_prefix(mark)?.trim_start());
        let mark = match (mark, year.len()) {
            ('.', 2 | 4) => Separator::Dot,
            ('-', 2) => Separator::DashAndShortYear,
            (_, 2 | 4) => Separator::Neutral,
            _ => return None,
        };
        let year =
            if year.len() == 2 { full_year(year.parse().ok()?) } else { year.parse().ok()? };
        let first = first.parse().ok()?;
        let second = second.parse().ok()?;
        let day_first = NaiveDate::from_ymd_opt(year.cast_signed(), second, first);
        let month_first = NaiveDate::from_ymd_opt(year.cast_signed(), first, second);
        Some(Self { weekday, day_first, month_first, mark, time })
    }

    fn is_whole_cell(&self) -> bool {
        let day = self.day_first.or(self.month_first);
        self.mark == Separator::Neutral
            && self.weekday.is_empty()
            && day.is_some_and(|day| DateInput::parse(&self.with_day(day)).is_ok())
    }

    fn in_order(&self, order: DateOrder, cell: &str) -> Result<Option<String>> {
        let (wanted, other) = match order {
            DateOrder::DayFirst => (self.day_first, self.month_first),
            DateOrder::MonthFirst => (self.month_first, self.day_first),
        };
        match (wanted, other) {
            (None, Some(_)) => Err(contradiction(cell, order)),
            _ => Ok(wanted.map(|day| self.with_day(day))),
        }
    }

    fn with_day(&self, day: NaiveDate) -> String {
        format!("{}{day}{}", self.weekday, self.time.trim_start_matches(','))
    }
}

/// Splits a text after its leading digits.
fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn contradiction(cell: &str, order: DateOrder) -> Error {
    let cell = excerpt(cell);
    Error::invalid(match order {
        DateOrder::DayFirst => text!(
            "\"{cell}\" has the month first, but the date order is dmy. Correct the cell or the order.",
            "In „{cell}“ steht der Monat vorn, die Datumsreihenfolge ist aber dmy. Korrigieren Sie die Zelle oder die Reihenfolge."
        ),
        DateOrder::MonthFirst => text!(
            "\"{cell}\" has the day first, but the date order is mdy. Correct the cell or the order.",
            "In „{cell}“ steht der Tag vorn, die Datumsreihenfolge ist aber mdy. Korrigieren Sie die Zelle oder die Reihenfolge."
        ),
    })
}

fn dots_contradict(cell: &str) -> Error {
    let cell = excerpt(cell);
    Error::invalid(text!(
        "\"{cell}\" has dots, which put the day first, but the date order is mdy. Write it with slashes, or with the year first.",
        "„{cell}“ hat Punkte, bei denen der Tag vorn steht, die Datumsreihenfolge ist aber mdy. Schreiben Sie es mit Schrägstrichen oder mit dem Jahr vorn."
    ))
}

fn year_unclear(cell: &str) -> Error {
    let cell = excerpt(cell);
    Error::invalid(text!(
        "\"{cell}\" may start or end with the year. If the year is last, pass --date-order dmy or mdy; otherwise write it with four digits.",
        "In „{cell}“ kann das Jahr vorn oder hinten stehen. Steht es hinten, nutzen Sie --date-order dmy oder mdy; sonst schreiben Sie es vierstellig."
    ))
}

fn order_unknown(
    cell: &str,
    (one, other): (NaiveDate, NaiveDate),
    evidence: OrderEvidence,
) -> Error {
    let cell = excerpt(cell);
    let doubt = text!(
        "\"{cell}\" is ambiguous: it may be {one} or {other}.",
        "„{cell}“ ist mehrdeutig: Es kann {one} oder {other} sein."
    );
    let way_out = match evidence.day_first.zip(evidence.month_first) {
        Some((day, month)) => text!(
            "The column has the day first on line {day} and the month first on line {month}. Correct one of them.",
            "In der Spalte steht in Zeile {day} der Tag vorn und in Zeile {month} der Monat. Korrigieren Sie eine der beiden."
        ),
        None => text!(
            "No other date of the column settles it. Pass --date-order dmy or mdy.",
            "Kein anderes Datum der Spalte klärt das. Nutzen Sie --date-order dmy oder mdy."
        ),
    };
    Error::invalid(doubt.then(&way_out))
}

#[cfg(test)]
mod tests {
    use super::DateOrder::{DayFirst, MonthFirst};
    use super::*;

    #[test]
    fn the_order_decides_which_number_is_the_day() {
        let cases = [
            ("03/04/2027, 9:30", DayFirst, "2027-04-03 9:30"),
            ("3/4/27", MonthFirst, "2027-03-04"),
            ("3/4/97", MonthFirst, "1997-03-04"),
            ("Sat 03-04-27", DayFirst, "Sat 2027-04-03"),
        ];
        for (cell, order, date) in cases {
            assert_eq!(
                date_with_year_first(cell, Some(order), OrderEvidence::default).unwrap().unwrap(),
                date
            );
        }
    }

    #[test]
    fn data_that_only_resembles_a_date_stays() {
        let cells = ["2027-03-04", "13/13/2027", "1/2/2027/4", "10.1.20", "1-2-30", "1/2/27 broke"];
        for cell in cells {
            assert_eq!(data_with_year_first(cell, MonthFirst), Ok(None), "{cell}");
        }
    }
}
