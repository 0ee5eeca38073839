//! Writes and reads dates by the patterns of Java's `SimpleDateFormat`, such as `dd-MM-yyyy HH:mm`.

use boa_engine::{JsError, JsResult};
use chrono::{Datelike, Days, FixedOffset, NaiveDate, NaiveDateTime, Timelike};

use super::locale::{ENGLISH, Locale};
use super::unsupported::unsupported;
use crate::calendar::{DateInput, Zone};
use crate::clock::{Duration, Timestamp};
use crate::script::host;
use crate::text;

/// The pattern letters that always stand for digits.
const NUMBERS: &str = "ydHhmsS";

#[derive(Clone, Copy)]
enum Piece {
    /// A letter, and how often it stands in a row.
    Field(char, usize),
    Sign(char),
}

impl Piece {
    fn is_number(self) -> bool {
        matches!(self, Self::Field('M', ..=2))
            || matches!(self, Self::Field(letter, _) if NUMBERS.contains(letter))
    }
}

pub struct Pattern {
    pieces: Vec<Piece>,
    locale: &'static Locale,
}

/// A zone at one instant.
pub struct Offset {
    length: Duration,
    abbreviation: String,
}

impl Offset {
    pub fn of(zone: Zone, at: Timestamp) -> Self {
        Self { length: zone.offset(at), abbreviation: zone.abbreviation(at) }
    }
}

/// What a text has given so far.
#[derive(Default)]
struct Parts {
    year: Option<u32>,
    month: Option<u32>,
    day: Option<u32>,
    hour: u32,
    is_afternoon: bool,
    minute: u32,
    second: u32,
    millisecond: u32,
    offset: Option<Duration>,
}

impl Pattern {
    pub fn new(pattern: &str, locale: &'static Locale) -> Self {
        let mut pieces = Vec::new();
        let mut is_quoted = false;
        let mut characters = pattern.chars().peekable();
        while let Some(character) = characters.next() {
            if character == '\'' && characters.next_if_eq(&'\'').is_none() {
                is_quoted = !is_quoted;
            } else if character.is_ascii_alphabetic() && !is_quoted {
                let more = std::iter::from_fn(|| characters.next_if_eq(&character)).count();
                pieces.push(Piece::Field(character, more + 1));
            } else {
                pieces.push(Piece::Sign(character));
            }
        }
        Self { pieces, locale }
    }

    pub fn write(&self, at: NaiveDateTime, offset: &Offset) -> JsResult<String> {
        let piece = |piece: &Piece| match *piece {
            Piece::Field(letter, count) => self.field(letter, count, at, offset),
            Piece::Sign(sign) => Ok(sign.to_string()),
        };
        self.pieces.iter().map(piece).collect()
    }

    fn field(
        &self,
        letter: char,
        count: usize,
        at: NaiveDateTime,
        offset: &Offset,
    ) -> JsResult<String> {
        let month = at.month0() as usize;
        let weekday = at.weekday().num_days_from_monday() as usize;
        let minutes = offset.length.as_millis().abs() / 60_000;
        let hours =
            format!("{}{:02}", if offset.length.as_millis() < 0 { '-' } else { '+' }, minutes / 60);
        let number = match (letter, count) {
            ('M', 3) => return Ok(self.locale.short_months[month].to_owned()),
            ('M', 4..) => return Ok(self.locale.months[month].to_owned()),
            ('E', ..=3) => return Ok(self.locale.short_weekdays[weekday].to_owned()),
            ('E', _) => return Ok(self.locale.weekdays[weekday].to_owned()),
            ('a', _) => return Ok(if at.hour() < 12 { "AM" } else { "PM" }.to_owned()),
            ('z', ..=3) => return Ok(offset.abbreviation.clone()),
            ('X', _) if minutes == 0 => return Ok("Z".to_owned()),
            ('X', 1) => return Ok(hours),
            ('X', 2) | ('Z', _) => return Ok(format!("{hours}{:02}", minutes % 60)),
            ('X', 3) => return Ok(format!("{hours}:{:02}", minutes % 60)),
            ('y', 2) => at.year().unsigned_abs() % 100,
            ('y', _) => at.year().unsigned_abs(),
            ('M', _) => at.month(),
            ('w', _) => week_of_year(at),
            ('D', _) => at.ordinal(),
            ('d', _) => at.day(),
            ('u', _) => at.weekday().number_from_monday(),
            ('H', _) => at.hour(),
            ('k', _) => (at.hour() + 23) % 24 + 1,
            ('K', _) => at.hour() % 12,
            ('h', _) => at.hour12().1,
            ('m', _) => at.minute(),
            ('s', _) => at.second(),
            ('S', _) => at.nanosecond() / 1_000_000,
            _ => return Err(unknown_letters(letter, count)),
        };
        let digits = number.to_string();
        Ok("0".repeat(count.saturating_sub(digits.len())) + &digits)
    }

    /// Reads a date, or gives None if the text does not fit. What the pattern lacks is taken from
    /// the start of 1970.
    /// `z` reads only the abbreviations of `zone`, since others can mean several zones.
    pub fn read(&self, text: &str, zone: Zone) -> JsResult<Option<DateInput>> {
        let mut parts = Parts::default();
        let mut rest = text.trim();
        for (index, piece) in self.pieces.iter().enumerate() {
            let next_is_number = self.pieces.get(index + 1).is_some_and(|next| next.is_number());
            let after = match *piece {
                Piece::Sign(sign) => rest.strip_prefix(sign),
                Piece::Field(letter, count) if piece.is_number() => {
                    let width = if next_is_number { count } else { usize::MAX };
                    parts.number(letter, count, width, rest.trim_start())
                }
                Piece::Field('M', _) => {
                    let names = self.locale.months.iter().chain(&self.locale.short_months);
                    let found = name_among(rest, names.chain(&ENGLISH.short_months));
                    parts.month = found.and_then(|(index, _)| u32::try_from(index % 12 + 1).ok());
                    found.map(|(_, after)| after)
                }
                Piece::Field('E', _) => {
                    let names = self.locale.weekdays.iter().chain(&self.locale.short_weekdays);
                    name_among(rest, names).map(|(_, after)| after)
                }
                Piece::Field('a', _) => {
                    let found = name_among(rest, &["AM", "PM"]);
                    parts.is_afternoon = matches!(found, Some((1, _)));
                    found.map(|(_, after)| after)
                }
                Piece::Field('z' | 'Z' | 'X', _) => parts.offset(rest, zone),
                Piece::Field(letter, count) => return Err(unknown_letters(letter, count)),
            };
            let Some(after) = after else { return Ok(None) };
            rest = after;
        }
        Ok(if rest.is_empty() { parts.date() } else { None })
    }
}

impl Parts {
    /// Reads up to `width` digits, and gives the text after them.
    fn number<'a>(
        &mut self,
        letter: char,
        count: usize,
        width: usize,
        text: &'a str,
    ) -> Option<&'a str> {
        let length = text.bytes().take(width).take_while(u8::is_ascii_digit).count();
        let number = text[..length].parse().ok()?;
        match letter {
            'y' if count <= 2 && length == 2 => self.year = Some(year_near_now(number)),
            'y' => self.year = Some(number),
            'M' => self.month = Some(number),
            'd' => self.day = Some(number),
            'h' if number == 12 => self.hour = 0,
            'H' | 'h' => self.hour = number,
            'm' => self.minute = number,
            's' => self.second = number,
            _ => self.millisecond = number,
        }
        Some(&text[length..])
    }

    fn offset<'a>(&mut self, text: &'a str, zone: Zone) -> Option<&'a str> {
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"+-:".contains(c));
        let (word, after) = text.split_at(end.unwrap_or(text.len()));
        let digits = word.trim_start_matches("GMT").trim_start_matches("UTC");
        self.offset = Some(if word == "Z" || (digits.is_empty() && !word.is_empty()) {
            Duration::ZERO
        } else if digits.starts_with(['+', '-']) {
            numeric_offset(digits)?
        } else {
            let months = (0..12).map(|month| host::now() + Duration::days(30 * month));
            months.map(|at| Offset::of(zone, at)).find(|offset| offset.abbreviation == word)?.length
        });
        Some(after)
    }

    fn date(&self) -> Option<DateInput> {
        let year = self.year.unwrap_or(1970).try_into().ok()?;
        let day = NaiveDate::from_ymd_opt(year, self.month.unwrap_or(1), self.day.unwrap_or(1))?;
        let hour = if self.is_afternoon && self.hour < 12 { self.hour + 12 } else { self.hour };
        let wall = day.and_hms_milli_opt(hour, self.minute, self.second, self.millisecond)?;
        let as_utc = Timestamp::from(wall.and_utc());
        if !(Timestamp::MIN..=Timestamp::MAX).contains(&as_utc) {
            return None;
        }
        Some(match self.offset {
            Some(offset) => DateInput::Exact(as_utc - offset),
            None => DateInput::Local(wall),
        })
    }
}

/// Reads an offset that starts with its sign, such as `+1`, `-05`, `+0530` or `+5:30`.
fn numeric_offset(text: &str) -> Option<Duration> {
    let (sign, digits) = text.split_at_checked(1)?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() <= 2 => (digits, "00"),
        None => digits.split_at_checked(digits.len() - 2)?,
    };
    if !(1..=2).contains(&hours.len()) || minutes.len() != 2 {
        return None;
    }
    let offset: FixedOffset = format!("{sign}{hours:0>2}:{minutes}").parse().ok()?;
    Some(Duration::seconds(offset.local_minus_utc().into()))
}

/// Numbers the week of `at`. Weeks start on Sunday, and the first is the one that holds the 1st of January.
pub fn week_of_year(at: NaiveDateTime) -> u32 {
    let saturday = at + Days::new((6 - at.weekday().num_days_from_sunday()).into());
    saturday.ordinal0() / 7 + 1
}

/// Java puts two digits between 80 years ago and 20 years ahead.
fn year_near_now(digits: u32) -> u32 {
    let earliest = host::now().to_utc().year().unsigned_abs() - 80;
    earliest + (digits + 100 - earliest % 100) % 100
}

/// Finds the first of `names` that `text` starts with, in any letter case. Gives its index and the
/// text after it.
fn name_among<'a>(
    text: &str,
    names: impl IntoIterator<Item = &'a &'a str>,
) -> Option<(usize, &str)> {
    names.into_iter().enumerate().find_map(|(index, name)| {
        let (start, after) = text.split_at_checked(name.len())?;
        (start.to_lowercase() == name.to_lowercase()).then_some((index, after))
    })
}

fn unknown_letters(letter: char, count: usize) -> JsError {
    let letters = text::excerpt(&letter.to_string().repeat(count));
    unsupported(text!(
        "\"{letters}\" is not supported in a date pattern. Write it like yyyy-MM-dd HH:mm:ss, and put words in single quotes.",
        "„{letters}“ wird in einem Datumsmuster nicht unterstützt. Schreiben Sie etwa yyyy-MM-dd HH:mm:ss, und setzen Sie Wörter in einfache Anführungszeichen."
    ))
}
