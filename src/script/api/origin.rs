//! Remembers where the text of a date came from, because the text does not name its zone.

use boa_engine::{JsString, JsValue};

use super::native::string;
use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::script::host::{self, DateOrigin};
use crate::text::Text;

/// How many of the latest texts are remembered.
const REMEMBERED: usize = 64;

/// Makes the string for a script, and remembers its origin.
pub fn given(text: &str, origin: DateOrigin) -> JsValue {
    let text = JsString::from(text);
    host::with(|state| {
        state.dates_given.truncate(REMEMBERED - 1);
        state.dates_given.push_front((text.clone(), origin));
    });
    text.into()
}

pub fn utc(text: &str) -> JsValue {
    given(text, DateOrigin::Utc)
}

/// Gives a script a display value. A date alone is displayed as its field has it, so it keeps the
/// field as its origin.
pub fn local(text: &str) -> JsValue {
    if text.contains(':') { given(text, DateOrigin::Local) } else { field(text) }
}

/// Gives a script the text of a field that was just read.
pub fn field(text: &str) -> JsValue {
    match of_field(text) {
        Some(origin) => given(text, origin),
        None => string(text),
    }
}

/// Finds where a string came from. One instant's text in UTC is another's in local time, so the
/// very same string is looked for first. A copy is taken for the latest string that equals it.
pub fn of(value: &JsValue) -> Option<DateOrigin> {
    let text = value.as_string()?;
    let address = |text: &JsString| text.as_str().as_latin1().map(<[u8]>::as_ptr);
    let given = host::with(|state| {
        let equals = || state.dates_given.iter().filter(|(given, _)| *given == text);
        let same = equals().find(|(given, _)| address(given) == address(&text));
        same.or_else(|| equals().next()).map(|(_, origin)| *origin)
    });
    given.or_else(|| of_field(text.to_std_string_lossy().trim()))
}

fn of_field(text: &str) -> Option<DateOrigin> {
    let instant = host::with(|state| state.dates_read.get(text).copied())?;
    Some(if text.contains(':') { DateOrigin::Field(instant) } else { DateOrigin::Day(instant) })
}

/// Whether this is the `dateNumericValue` of a date alone that the script has read.
pub fn starts_a_day_read(instant: Timestamp) -> bool {
    host::with(|state| {
        state.dates_read.iter().any(|(text, at)| *at == instant && !text.contains(':'))
    })
}

/// Why `text` is no date, if it starts with a field in which the day or the month may come first.
pub fn ambiguity(text: &str) -> Option<Text> {
    let starts = |field: &&String| text.trim().starts_with(field.as_str());
    let field = host::with(|state| state.ambiguous_dates.iter().find(starts).cloned())?;
    DateInput::parse(&field).err().map(|error| error.message)
}
