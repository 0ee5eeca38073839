//! The reasons for which a date is refused, and their messages.

use chrono::NaiveDate;

use crate::text::excerpt;
use crate::{Error, text};

/// Why a text is no date. It is put into words only when it is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DateError {
    Unreadable,
    Ambiguous(NaiveDate, NaiveDate),
    NoSuchDay,
    NoSuchTime,
    WrongWeekday,
    ZoneAbbreviation,
    OutOfRange,
}

impl DateError {
    pub(super) fn explain(self, typed: &str) -> Error {
        let typed = excerpt(typed.trim());
        Error::invalid(match self {
            Self::Unreadable => text!(
                "\"{typed}\" is not a date. Write it like 2027-03-01 16:00, 01.03.2027 16:00 or 2027-03-01T16:00:00Z.",
                "„{typed}“ ist kein Datum. Schreiben Sie etwa 2027-03-01 16:00, 01.03.2027 16:00 oder 2027-03-01T16:00:00Z."
            ),
            Self::Ambiguous(one, other) => text!(
                "\"{typed}\" is ambiguous: the day or the month may come first. Write {one} or {other}.",
                "„{typed}“ ist mehrdeutig: Tag oder Monat kann vorn stehen. Schreiben Sie {one} oder {other}."
            ),
            Self::NoSuchDay => text!(
                "\"{typed}\" names a day that does not exist. Check the day and the month.",
                "„{typed}“ nennt einen Tag, den es nicht gibt. Prüfen Sie Tag und Monat."
            ),
            Self::NoSuchTime => text!(
                "\"{typed}\" names a time of day that does not exist. Use 00:00 to 24:00.",
                "„{typed}“ nennt eine Uhrzeit, die es nicht gibt. Erlaubt ist 00:00 bis 24:00."
            ),
            Self::WrongWeekday => text!(
                "The weekday in \"{typed}\" does not fit the date. Correct one of them.",
                "Der Wochentag in „{typed}“ passt nicht zum Datum. Korrigieren Sie eines von beiden."
            ),
            Self::ZoneAbbreviation => text!(
                "\"{typed}\" ends in an abbreviation, which can mean several zones. Write an offset such as +01:00, or a zone such as Europe/Berlin.",
                "„{typed}“ endet mit einem Kürzel, das mehrere Zeitzonen meinen kann. Schreiben Sie einen Versatz wie +01:00 oder eine Zeitzone wie Europe/Berlin."
            ),
            Self::OutOfRange => text!(
                "\"{typed}\" lies outside the years 1900 to 2399.",
                "„{typed}“ liegt außerhalb der Jahre 1900 bis 2399."
            ),
        })
    }
}
