//! What spreadsheets do to a cell's text.

use std::borrow::Cow;

use serde_json::Value;

use crate::model::TimerRequest;

/// How to read `03/04/2027`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    /// Rewrites the row's dates, and its fields', with the year first.
    pub(super) fn apply(self, row: &mut TimerRequest) {
        let fields = row.set.0.values_mut().filter_map(|value| match value {
            Value::String(text) => Some(text),
            _ => None,
        });
        for text in row.at.iter_mut().chain(&mut row.start).chain(fields) {
            if let Some(date) = self.year_first(text) {
                *text = date;
            }
        }
    }

    /// Whether `text` is a date that the order decides.
    pub(super) fn matters_to(text: &str) -> bool {
        let readings = Self::DayFirst.year_first(text).zip(Self::MonthFirst.year_first(text));
        readings.is_some_and(|(one, other)| one != other)
    }

    fn year_first(self, text: &str) -> Option<String> {
        let (date, time) = text.split_at(text.find([' ', ',', 'T']).unwrap_or(text.len()));
        let mut parts = date.split(if date.contains('/') { '/' } else { '-' });
        let [first, second, year] = [parts.next()?, parts.next()?, parts.next()?];
        let century = match year.len() {
            // 27-03-04 may as well start with the year.
            2 if date.contains('/') => 2000,
            4 => 0,
            _ => return None,
        };
        let (day, month) = if self == Self::DayFirst { (first, second) } else { (second, first) };
        let year = year.parse::<i32>().ok()? + century;
        let date = chrono::NaiveDate::from_ymd_opt(year, month.parse().ok()?, day.parse().ok()?)?;
        parts.next().is_none().then(|| format!("{date}{}", time.trim_start_matches(',')))
    }
}

/// Whether a spreadsheet would run `text`. Apostrophes and blanks in front do not hide a formula,
/// so that [`as_typed`] can undo [`as_inert`] exactly.
fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r'])
        || text
            .trim_start_matches(|c: char| c == '\'' || c.is_whitespace())
            .starts_with(['=', '+', '-', '@'])
}

/// Text that a spreadsheet shows and never runs.
pub(super) fn as_inert(text: &str) -> Cow<'_, str> {
    if is_formula(text) { format!("'{text}").into() } else { text.into() }
}

/// A cell without its padding, and without the wrappers that keep text from being converted.
pub(super) fn as_typed(cell: &str) -> &str {
    // In `a, "b"` the blank keeps the parser from seeing that the cell is quoted.
    let typed_quotes = cell.strip_prefix(' ').and_then(|it| unquoted(it.trim()));
    let cell = typed_quotes.unwrap_or(cell).trim();
    let protected = cell.strip_prefix('\'').filter(|text| is_formula(text));
    let quoted = || unquoted(cell.strip_prefix('=')?);
    protected.or_else(quoted).unwrap_or(cell)
}

fn unquoted(cell: &str) -> Option<&str> {
    cell.strip_prefix('"')?.strip_suffix('"').filter(|text| !text.contains('"'))
}

/// `1.234,5` as `1234.5`; None for anything else.
pub(super) fn with_decimal_point(cell: &str) -> Option<String> {
    let (whole, fraction) = cell.split_once(',')?;
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_group_mark = |c| matches!(c, '.' | '\u{a0}' | '\u{202f}');
    let mut groups = whole.strip_prefix('-').unwrap_or(whole).split(is_group_mark);
    let is_number = groups.next().is_some_and(is_digits)
        && groups.all(|group| group.len() == 3 && is_digits(group))
        && is_digits(fraction);
    is_number.then(|| format!("{}.{fraction}", whole.replace(is_group_mark, "")))
}

/// A number of days since 1900 that lies in this century.
pub(super) fn is_serial_date(cell: &str) -> bool {
    cell.replace(',', ".").parse().is_ok_and(|days: f64| (36_526.0..73_051.0).contains(&days))
}

/// Whether a row sums up those above it.
pub(super) fn is_total<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    const LABELS: [&str; 8] =
        ["total", "totals", "subtotal", "grand total", "sum", "summe", "gesamt", "gesamtergebnis"];
    let label = cells.map(str::trim).find(|cell| !cell.is_empty()).unwrap_or_default();
    LABELS.iter().any(|known| known.eq_ignore_ascii_case(label.trim_end_matches(':')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_decides_which_number_is_the_day() {
        let read = |order: DateOrder, text| order.year_first(text);
        assert_eq!(read(DateOrder::DayFirst, "03/04/2027 9:30").unwrap(), "2027-04-03 9:30");
        assert_eq!(read(DateOrder::MonthFirst, "3/4/27").unwrap(), "2027-03-04");
        for untouched in ["2027-03-04", "13/13/2027", "1/2/2027/4", "a/b/2027", "03.04.2027"] {
            assert_eq!(read(DateOrder::MonthFirst, untouched), None);
        }
    }

    #[test]
    fn only_numbers_lose_their_decimal_comma() {
        assert_eq!(with_decimal_point("-1.234,5").unwrap(), "-1234.5");
        for text in ["1,2,3", "a,1", "1, 2", "1.2,5", ",5", "12"] {
            assert_eq!(with_decimal_point(text), None, "{text}");
        }
    }

    #[test]
    fn protected_text_reads_back_as_it_was() {
        for text in ["=1+1", "'=1+1", "-5", "@home", "'tis", "=\"007\"", "plain"] {
            assert!(!as_inert(text).starts_with(['=', '+', '-', '@']));
            assert_eq!(as_typed(&as_inert(text)), text);
        }
        assert_eq!(["=\"007\"", " \"007\"", "\"007\""].map(as_typed), ["007", "007", "\"007\""]);
    }
}
