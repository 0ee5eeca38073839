//! What spreadsheets do to a cell's text.

use std::borrow::Cow;

use crate::text::excerpt;
use crate::{Error, Result, text};

/// Whether a spreadsheet would run `text`. Apostrophes and blanks in front do not hide a formula,
/// so that [`as_typed`] can undo [`as_inert`] exactly.
fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r'])
        || text
            .trim_start_matches(|c: char| c == '\'' || c.is_whitespace())
            .starts_with(['=', '+', '-', '@'])
}

/// Protects `text`, so that a spreadsheet shows it and never runs it.
pub(super) fn as_inert(text: &str) -> Cow<'_, str> {
    if is_formula(text) { format!("'{text}").into() } else { text.into() }
}

/// A cell without its padding, and without the wrappers that keep text from being converted.
pub(super) fn as_typed(cell: &str) -> &str {
    // In `a, "b"` the blank keeps the parser from seeing that the cell is quoted.
    let typed_quotes = cell.strip_prefix(' ').and_then(|rest| unquoted(rest.trim()));
    let cell = typed_quotes.unwrap_or(cell).trim();
    let protected = cell.strip_prefix('\'').filter(|text| is_formula(text));
    let quoted = || unquoted(cell.strip_prefix('=')?);
    protected.or_else(quoted).unwrap_or(cell)
}

fn unquoted(cell: &str) -> Option<&str> {
    cell.strip_prefix('"')?.strip_suffix('"').filter(|text| !text.contains('"'))
}

/// Rewrites a number such as `1.234,5` as `1234.5`. Any other text gives None.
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

/// Whether `cell` is like `1.23457E+15`, as a long number is written once it has been rounded.
fn is_rounded_number(cell: &str) -> bool {
    cell.get(1..2) == Some(".")
        && cell.contains(['e', 'E'])
        && cell.parse::<f64>().is_ok_and(|number| number >= 1e11)
}

/// The cell as a key. A number that was rounded is refused.
pub(super) fn as_key(cell: &str) -> Result<&str> {
    if !is_rounded_number(cell) {
        return Ok(cell);
    }
    let cell = excerpt(cell);
    Err(Error::invalid(text!(
        "\"{cell}\" is a number that has lost its last digits, so it identifies nothing. Write the column as text.",
        "„{cell}“ ist eine Zahl, der die letzten Ziffern fehlen, und kennzeichnet daher nichts. Schreiben Sie die Spalte als Text."
    )))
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
