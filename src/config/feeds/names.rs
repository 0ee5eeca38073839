//! What an event's own words say about it. All lists are in lower case.

use super::events::{Event, normalized};

pub const NOT_A_HOLIDAY: &[&str] = &["not a public holiday", "kein gesetzlicher feiertag"];
/// Phrases in a description that put a day off in doubt.
const DOUBTS: &str = "not a public holiday|not a federal holiday|not a bank holiday|not a holiday|\
    not a day off|normal opening hours|open as usual|kein gesetzlicher feiertag|kein feiertag";
/// Words for a half day, in a name or a description.
const HALF_DAY: &str = "half day|half-day|halbtag|halbtäg|halber tag|demi-journ|demi journ|\
    medio día|media jornada|mezza giornata|meio período|meio dia|halve dag|halvdag|yarım gün|\
    半日|半天|半休|반일|½";
/// Words for a part of a day. They count only in a name, since a description may use them for
/// anything.
const PART_OF_DAY: &str = "noon|morning|early clos|closes early|closing early|mittag| uhr|midi|1/2";
/// Parts of the names of days that close no office.
const NEVER_OFF: &str = "halloween|хэллоуин|ハロウィ|万圣|萬聖|valentin|валентин|バレンタイン|情人节|\
    情人節|groundhog|april fool|daylight saving|sommerzeit|muttertag|mother's day|father's day|\
    día del padre|día de la madre|fête des mères|fête des pères|ash wednesday|aschermittwoch|tax day";
/// Parts of names that say that nobody works.
const CLOSURE: &str = "closed|closure|shutdown|shut-down|holiday|day off|days off|bridge day|\
    company day|winter break|summer break|christmas break|geschlossen|schließ|betriebs|brückentag|\
    arbeitsfrei|fermé|fermeture|férié|cerrado|cierre|feriado|chiuso|chiusura|gesloten|休業|休日|放假";
/// Whole names of common days off, as `bare_name` leaves them.
const HOLIDAYS: &str = "new year|new years|new years eve|good friday|easter|easter sunday|\
    easter monday|may|labor|labour|ascension|whit monday|memorial|juneteenth|independence|\
    martin luther king jr|presidents|veterans|thanksgiving|after thanksgiving|christmas eve|\
    christmas|boxing|reformation|neujahr|neujahrstag|heilige drei könige|frauentag|karfreitag|\
    ostersonntag|ostermontag|tag der arbeit|christi himmelfahrt|pfingstsonntag|pfingstmontag|\
    fronleichnam|mariä himmelfahrt|tag der deutschen einheit|reformationstag|allerheiligen|\
    buß und bettag|heiligabend|weihnachten|weihnachtstag|weihnachtsfeiertag|silvester";

/// Whether `text` contains one of `parts`, which are separated by `|`.
fn has_any(text: &str, parts: &str) -> bool {
    let text = normalized(text);
    parts.split('|').any(|part| text.contains(part))
}

pub fn is_named_half_day(event: &Event) -> bool {
    // A time of day looks like "2:3" or "1pm".
    let has_time = event.name.to_ascii_lowercase().as_bytes().windows(3).any(|bytes| {
        matches!(bytes, [b'0'..=b'9', b':', b'0'..=b'9'] | [b'0'..=b'9', b'a' | b'p', b'm'])
    });
    has_time || has_any(&event.name, HALF_DAY) || has_any(&event.name, PART_OF_DAY)
}

pub fn is_doubted(event: &Event) -> bool {
    has_any(&event.description, DOUBTS) || has_any(&event.description, HALF_DAY)
}

pub fn is_never_off(event: &Event) -> bool {
    has_any(&event.name, NEVER_OFF)
}

pub fn is_closure(event: &Event) -> bool {
    has_any(&event.name, CLOSURE)
}

/// Whether the event has the name of a common day off. Only the whole name counts, because one more
/// word may take half of the day back.
pub fn is_common_holiday(event: &Event) -> bool {
    let name = bare_name(&event.name);
    HOLIDAYS.split('|').any(|holiday| holiday == name)
}

/// A name without signs, numbers, codes of regions, and words such as "observed".
fn bare_name(name: &str) -> String {
    let name = name.replace(['\'', '’'], "");
    let is_code =
        |word: &str| word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    let words =
        name.split(|c: char| !c.is_alphabetic()).filter(|word| !is_code(word)).map(normalized);
    let is_filler = |word: &str| matches!(word, "" | "day" | "observed" | "substitute");
    words.filter(|word| !is_filler(word)).collect::<Vec<_>>().join(" ")
}
