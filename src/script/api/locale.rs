//! How some languages write dates, as Java does. The patterns and names follow Unicode's CLDR.

use boa_engine::JsResult;

use super::unsupported::unsupported;
use crate::text;
use crate::text::excerpt;

pub struct Locale {
    pub months: [&'static str; 12],
    pub short_months: [&'static str; 12],
    /// The weekdays start with Monday.
    pub weekdays: [&'static str; 7],
    pub short_weekdays: [&'static str; 7],
    /// The patterns of the styles `short`, `medium`, `long` and `full`.
    pub dates: [&'static str; 4],
    /// The patterns of `short`, `medium` and `long`. `full` would need the long names of all zones.
    pub times: [&'static str; 3],
}

#[rustfmt::skip]
pub const ENGLISH: Locale = Locale {
    months: ["January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"],
    short_months: ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    weekdays: ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
    short_weekdays: ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    dates: ["M/d/yy", "MMM d, y", "MMMM d, y", "EEEE, MMMM d, y"],
    times: ["h:mm a", "h:mm:ss a", "h:mm:ss a z"],
};

#[rustfmt::skip]
const BRITISH: Locale = Locale {
    short_months: ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sept", "Oct", "Nov", "Dec"],
    dates: ["dd/MM/y", "d MMM y", "d MMMM y", "EEEE, d MMMM y"],
    times: GERMAN.times,
    ..ENGLISH
};

#[rustfmt::skip]
const GERMAN: Locale = Locale {
    months: ["Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September", "Oktober", "November", "Dezember"],
    short_months: ["Jan.", "Feb.", "März", "Apr.", "Mai", "Juni", "Juli", "Aug.", "Sept.", "Okt.", "Nov.", "Dez."],
    weekdays: ["Montag", "Dienstag", "Mittwoch", "Donnerstag", "Freitag", "Samstag", "Sonntag"],
    short_weekdays: ["Mo.", "Di.", "Mi.", "Do.", "Fr.", "Sa.", "So."],
    dates: ["dd.MM.yy", "dd.MM.y", "d. MMMM y", "EEEE, d. MMMM y"],
    times: ["HH:mm", "HH:mm:ss", "HH:mm:ss z"],
};

#[rustfmt::skip]
const FRENCH: Locale = Locale {
    months: ["janvier", "février", "mars", "avril", "mai", "juin", "juillet", "août", "septembre", "octobre", "novembre", "décembre"],
    short_months: ["janv.", "févr.", "mars", "avr.", "mai", "juin", "juil.", "août", "sept.", "oct.", "nov.", "déc."],
    weekdays: ["lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi", "dimanche"],
    short_weekdays: ["lun.", "mar.", "mer.", "jeu.", "ven.", "sam.", "dim."],
    dates: ["dd/MM/y", "d MMM y", "d MMMM y", "EEEE d MMMM y"],
    times: GERMAN.times,
};

#[rustfmt::skip]
const SPANISH: Locale = Locale {
    months: ["enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre", "octubre", "noviembre", "diciembre"],
    short_months: ["ene", "feb", "mar", "abr", "may", "jun", "jul", "ago", "sept", "oct", "nov", "dic"],
    weekdays: ["lunes", "martes", "miércoles", "jueves", "viernes", "sábado", "domingo"],
    short_weekdays: ["lun", "mar", "mié", "jue", "vie", "sáb", "dom"],
    dates: ["d/M/yy", "d MMM y", "d 'de' MMMM 'de' y", "EEEE, d 'de' MMMM 'de' y"],
    times: ["H:mm", "H:mm:ss", "H:mm:ss z"],
};

#[rustfmt::skip]
const MEXICAN: Locale = Locale {
    short_months: ["ene.", "feb.", "mar.", "abr.", "may.", "jun.", "jul.", "ago.", "sep.", "oct.", "nov.", "dic."],
    dates: ["dd/MM/yy", SPANISH.dates[1], SPANISH.dates[2], SPANISH.dates[3]],
    times: GERMAN.times,
    ..SPANISH
};

const TAGS: [(&str, &Locale); 10] = [
    ("en", &ENGLISH),
    ("en-US", &ENGLISH),
    ("en-GB", &BRITISH),
    ("de", &GERMAN),
    ("de-DE", &GERMAN),
    ("fr", &FRENCH),
    ("fr-FR", &FRENCH),
    ("es", &SPANISH),
    ("es-ES", &SPANISH),
    ("es-MX", &MEXICAN),
];

/// Finds the locale of a tag such as `en-GB`. Another country is refused even in a known language,
/// as it may put day and month the other way.
pub fn of_tag(tag: &str) -> JsResult<&'static Locale> {
    let found = TAGS.iter().find(|(known, _)| known.eq_ignore_ascii_case(tag));
    found.map(|(_, locale)| *locale).ok_or_else(|| {
        unsupported(text!(
            "The language \"{}\" is not supported. Use one of {}, or a pattern such as dd.MM.yyyy.",
            "Die Sprache „{}“ wird nicht unterstützt. Möglich sind {} oder ein Muster wie dd.MM.yyyy.",
            excerpt(tag),
            TAGS.map(|(known, _)| known).join(", ")
        ))
    })
}
