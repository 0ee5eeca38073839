//! One filter grammar for the console, the CLI and HTTP.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{
    Catalog, ClockState, Event, EventKind, RunState, SourceKind, State, check_path, limits, names,
};
use crate::calendar::{DateInput, Zone, parse_duration};
use crate::clock::{Duration, Timestamp};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// What a filter selects from; it decides which keys are valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Timers,
    Runs,
    Events,
    Clocks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum FilterKey {
    Id,
    State,
    Due,
    Started,
    Ended,
    Schedule,
    Zone,
    Source,
    Action,
    Key,
    Record,
    Run,
    Workflow,
    Is,
    Timer,
    Kind,
    From,
    To,
    Actor,
    At,
    Sla,
    Series,
    Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive, const_into_str)]
pub enum Flag {
    Stuck,
    Overdue,
    Outdated,
    OffHours,
    Paused,
    Live,
    Ended,
    Breached,
    AtRisk,
    Met,
}

/// Terms that must all hold. The default matches everything.
///
/// ```
/// use waitdeck::calendar::Zone;
/// use waitdeck::model::{Filter, Subject};
///
/// let filter = Filter::parse("invoice state:waiting due:<2h", Subject::Timers, Zone::GMT)?;
/// assert_eq!(filter.terms.len(), 3);
/// assert!(Filter::parse("state:wating", Subject::Timers, Zone::GMT).is_err());
/// # Ok::<(), waitdeck::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub negated: bool,
    pub test: Test,
}

/// A test with a list holds if any entry does.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Word(String),
    Number(FilterKey, Vec<i64>),
    Name(FilterKey, Vec<String>),
    State(FilterKey, Vec<State>),
    RunState(Vec<RunState>),
    ClockState(Vec<ClockState>),
    /// A record field, by its path, has one of these values in any letter case.
    Field(String, Vec<String>),
    Kind(Vec<EventKind>),
    /// From the first moment up to, but not including, the second.
    Time(FilterKey, Option<Moment>, Option<Moment>),
    Is(Vec<Flag>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    At(Timestamp),
    FromNow(Duration),
}

impl Moment {
    pub fn seen_at(self, now: Timestamp) -> Timestamp {
        match self {
            Self::At(instant) => instant,
            Self::FromNow(offset) => now + offset,
        }
    }
}

impl Subject {
    fn keys(self) -> &'static [FilterKey] {
        use FilterKey::{
            Action, Actor, At, Cause, Due, Ended, From, Id, Is, Key, Kind, Record, Run, Schedule,
            Series, Sla, Source, Started, State, Timer, To, Workflow, Zone,
        };
        match self {
            Self::Timers => &[
                State, Is, Due, Schedule, Workflow, Record, Run, Started, Ended, Zone, Source,
                Action, Key, Series, Id, Cause,
            ],
            Self::Runs => &[State, Is, Workflow, Record, Started, Ended, Key, Id, Cause],
            Self::Clocks => &[State, Is, Sla, Record, Due, Started, Ended, Id, Cause],
            Self::Events => &[Timer, Run, To, From, Kind, Actor, At],
        }
    }

    /// The values of a key that has a fixed set of them.
    fn choices(self, key: FilterKey) -> Vec<&'static str> {
        match (key, self) {
            (FilterKey::State, Self::Runs) => names::<RunState>(),
            (FilterKey::State, Self::Clocks) => names::<ClockState>(),
            (FilterKey::State | FilterKey::From | FilterKey::To, _) => names::<State>(),
            (FilterKey::Is, Self::Runs) => vec!["stuck", "outdated", "paused", "live", "ended"],
            (FilterKey::Is, Self::Clocks) => {
                vec!["live", "breached", "at-risk", "met", "stuck", "paused", "outdated", "ended"]
            }
            (FilterKey::Is, _) => {
                vec!["stuck", "overdue", "outdated", "off-hours", "paused", "live", "ended"]
            }
            (FilterKey::Kind, _) => names::<EventKind>(),
            (FilterKey::Source, _) => names::<SourceKind>(),
            _ => Vec::new(),
        }
    }
}

impl Filter {
    /// Dates without an offset are read in `zone`. `docs/filters.md` has the grammar.
    pub fn parse(text: &str, subject: Subject, zone: Zone) -> Result<Self> {
        Self::parse_terms(text, |word| parse_word(word, subject, zone))
    }

    /// Reads a filter on records, which has only words and field terms.
    pub fn parse_for_records(text: &str) -> Result<Self> {
        Self::parse_terms(text, |word| match split_field_term(word) {
            Some((path, values)) => parse_field_test(path, values),
            None => Ok(Test::Word(unquote(word))),
        })
    }

    fn parse_terms(text: &str, parse: impl Fn(&str) -> Result<Test>) -> Result<Self> {
        limits::check("filter", text.len(), limits::FILTER)?;
        let words = split_outside_quotes(text, char::is_whitespace);
        if words.len() > limits::FILTER_TERMS {
            let message = text!(
                "A filter may have {} terms at most.",
                "Ein Filter darf höchstens {} Begriffe haben.",
                limits::FILTER_TERMS
            );
            return Err(Error::too_large(message).at("filter"));
        }
        let terms = words.into_iter().map(|word| match word.strip_prefix('-') {
            Some(rest) if !rest.is_empty() => Ok(Term { negated: true, test: parse(rest)? }),
            _ => Ok(Term { negated: false, test: parse(word)? }),
        });
        Ok(Self { terms: terms.collect::<Result<_>>().map_err(|error| error.at("filter"))? })
    }

    pub fn of(test: Test) -> Self {
        Self { terms: vec![Term { negated: false, test }] }
    }

    /// Whole filter texts that complete the last term of `text`.
    pub fn complete(text: &str, subject: Subject, catalog: &Catalog) -> Vec<String> {
        let term =
            text.rsplit(char::is_whitespace).next().unwrap_or_default().trim_start_matches('-');
        let (typed, candidates): (&str, Vec<String>) = match term.split_once(':') {
            None => {
                (term, subject.keys().iter().map(|key| format!("{}:", key.into_str())).collect())
            }
            Some((key, values)) => {
                let names: Vec<&str> = match key.parse::<FilterKey>().ok() {
                    Some(FilterKey::Schedule) => catalog.schedules.names().collect(),
                    Some(FilterKey::Workflow) => catalog.workflows.names().collect(),
                    Some(FilterKey::Sla) => catalog.slas.names().collect(),
                    Some(FilterKey::Action) => catalog.action_names().collect(),
                    Some(FilterKey::Zone) => Zone::names().collect(),
                    Some(
                        FilterKey::Due | FilterKey::Started | FilterKey::Ended | FilterKey::At,
                    ) => {
                        vec!["<1h", "<1d", "<7d", ">7d"]
                    }
                    Some(key) => subject.choices(key),
                    None => Vec::new(),
                };
                (
                    values.rsplit(',').next().unwrap_or_default(),
                    names.into_iter().map(Self::quote).collect(),
                )
            }
        };
        let kept = &text[..text.len() - typed.len()];
        let typed = typed.to_lowercase();
        let fits = |name: &String| {
            name.to_lowercase().trim_matches('"').starts_with(typed.trim_matches('"'))
        };
        candidates.into_iter().filter(fits).map(|name| format!("{kept}{name}")).collect()
    }

    pub(crate) fn last_term(text: &str) -> &str {
        last_part(text.trim_end(), char::is_whitespace)
    }

    /// A value as it must be written after a key.
    pub fn quote(value: &str) -> String {
        let is_plain =
            !value.is_empty() && !value.contains(|c: char| c.is_whitespace() || ",:\"".contains(c));
        if is_plain { value.to_owned() } else { format!("\"{}\"", value.replace('"', "\"\"")) }
    }

    /// The term that selects the rows whose field has this value. An empty value selects those
    /// that have none.
    pub fn field_term(path: &str, value: &str) -> String {
        format!(".{}:{}", Self::quote(path), Self::quote(value))
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The tests that must hold, without the negated ones.
    pub fn required(&self) -> impl Iterator<Item = &Test> {
        self.terms.iter().filter(|term| !term.negated).map(|term| &term.test)
    }

    /// The paths of the record fields that it tests.
    pub fn field_paths(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter_map(|term| match &term.test {
            Test::Field(path, _) => Some(path.as_str()),
            _ => None,
        })
    }

    pub fn mentions(&self, flag: Flag) -> bool {
        self.terms.iter().any(|term| matches!(&term.test, Test::Is(flags) if flags.contains(&flag)))
    }

    /// Whether an event could match that differs from this one only in its timer and run.
    pub fn may_match_like(&self, event: &Event, now: Timestamp) -> bool {
        self.terms.iter().all(|term| match &term.test {
            Test::Number(..) => true,
            Test::Word(word) if word.parse::<i64>().is_ok() => true,
            test => term.negated != test.holds_for(event, now),
        })
    }

    pub fn matches_event(&self, event: &Event, now: Timestamp) -> bool {
        self.terms.iter().all(|term| term.negated != term.test.holds_for(event, now))
    }
}

impl Test {
    fn holds_for(&self, event: &Event, now: Timestamp) -> bool {
        let has = |text: &str, word: &str| text.to_lowercase().contains(&word.to_lowercase());
        match self {
            Self::Word(word) => {
                let in_reason = event
                    .reason
                    .iter()
                    .any(|reason| has(&reason.en, word) || has(&reason.de, word));
                in_reason
                    || has(&event.actor, word)
                    || event.timer.is_some_and(|id| word.parse() == Ok(id))
            }
            Self::Number(key, ids) => {
                let id = if *key == FilterKey::Run { event.run } else { event.timer };
                id.is_some_and(|id| ids.contains(&id))
            }
            Self::State(key, states) => {
                let state = if *key == FilterKey::From { event.from } else { event.to };
                state.is_some_and(|state| states.contains(&state))
            }
            Self::Name(_, actors) => actors.iter().any(|actor| has(&event.actor, actor)),
            Self::Kind(kinds) => kinds.contains(&event.kind),
            Self::Time(_, from, to) => {
                from.is_none_or(|from| event.at >= from.seen_at(now))
                    && to.is_none_or(|to| event.at < to.seen_at(now))
            }
            Self::RunState(_) | Self::ClockState(_) | Self::Field(..) | Self::Is(_) => false,
        }
    }
}

/// A field term that is being typed. `kept` is the text before the part to complete.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum TypedField<'a> {
    Path { kept: &'a str, prefix: String },
    Value { kept: &'a str, path: String, prefix: String },
}

impl<'a> TypedField<'a> {
    pub fn at_end_of(text: &'a str) -> Option<Self> {
        let before = |end: &str| &text[..text.len() - end.len()];
        let term = last_part(text, char::is_whitespace);
        let term = term.strip_prefix('-').unwrap_or(term);
        let Some((path, values)) = split_field_term(term) else {
            let prefix = unquote(term.strip_prefix('.')?);
            return Some(Self::Path { kept: before(term), prefix });
        };
        let value = last_part(values, |c| c == ',');
        Some(Self::Value { kept: before(value), path: unquote(path), prefix: unquote(value) })
    }
}

/// Splits at the separators that stand outside quotes. Parts may be empty.
fn parts(text: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    text.split(move |c| {
        quoted ^= c == '"';
        !quoted && is_separator(c)
    })
}

fn last_part(text: &str, is_separator: impl Fn(char) -> bool) -> &str {
    parts(text, is_separator).last().unwrap_or_default()
}

fn split_outside_quotes(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    parts(text, is_separator).filter(|part| !part.is_empty()).collect()
}

fn split_at_colon(word: &str) -> Option<(&str, &str)> {
    let mut quoted = false;
    word.split_once(|c| {
        quoted ^= c == '"';
        !quoted && c == ':'
    })
}

/// Removes the quotes. Between quotes, `""` stands for one quotation mark.
fn unquote(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut quoted = false;
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        if letter != '"' || (quoted && letters.next_if_eq(&'"').is_some()) {
            plain.push(letter);
        } else {
            quoted = !quoted;
        }
    }
    plain
}

/// Splits `.path:values`.
fn split_field_term(word: &str) -> Option<(&str, &str)> {
    split_at_colon(word.strip_prefix('.')?)
}

fn parse_word(word: &str, subject: Subject, zone: Zone) -> Result<Test> {
    if let Some((path, values)) = split_field_term(word).filter(|_| subject != Subject::Events) {
        return parse_field_test(path, values);
    }
    let is_key = |key: &str| !key.is_empty() && key.chars().all(|c| c.is_ascii_alphabetic());
    match (split_at_colon(word), word.strip_prefix('#').map(str::parse)) {
        (Some((key, value)), _) if is_key(key) => parse_test(key, value, subject, zone),
        (_, Some(Ok(id))) => Ok(Test::Number(FilterKey::Id, vec![id])),
        _ => Ok(Test::Word(unquote(word))),
    }
}

/// `.team:""` finds the records whose field is empty or missing.
fn parse_field_test(path: &str, values: &str) -> Result<Test> {
    let path = unquote(path);
    check_path(&path)?;
    let values = parse_values(&format!(".{path}"), values)?;
    Ok(Test::Field(path, values))
}

fn parse_values(name: &str, text: &str) -> Result<Vec<String>> {
    let values = split_outside_quotes(text, |c| c == ',');
    if values.is_empty() {
        return Err(Error::invalid(text!(
            "\"{name}:\" needs a value.",
            "„{name}:“ braucht einen Wert."
        )));
    }
    Ok(values.iter().map(|value| unquote(value)).collect())
}

fn parse_test(name: &str, value: &str, subject: Subject, zone: Zone) -> Result<Test> {
    use FilterKey as Key;
    let Some(key) = name.parse::<FilterKey>().ok().filter(|key| subject.keys().contains(key))
    else {
        let keys = subject.keys().iter().map(|key| key.into_str());
        let error = Error::unknown(&text!("filter key", "Filterschlüssel"), name, keys);
        return Err(or_field(error, name, subject));
    };
    let values = parse_values(name, value)?;
    let choices = subject.choices(key);
    let is_choice =
        |value: &String| choices.iter().any(|choice| choice.eq_ignore_ascii_case(value));
    if let Some(wrong) = values.iter().find(|value| !choices.is_empty() && !is_choice(value)) {
        let error =
            Error::unknown(&text!("value for {name}:", "Der Wert für {name}:"), wrong, choices);
        return Err(if key == Key::State { or_field(error, name, subject) } else { error });
    }
    Ok(match key {
        Key::State if subject == Subject::Runs => Test::RunState(parse_each(&values)),
        Key::State if subject == Subject::Clocks => Test::ClockState(parse_each(&values)),
        Key::State | Key::From | Key::To => Test::State(key, parse_each(&values)),
        Key::Kind => Test::Kind(parse_each(&values)),
        Key::Is => Test::Is(parse_each(&values)),
        Key::Id | Key::Run | Key::Timer | Key::Series => {
            Test::Number(key, values.iter().map(|value| parse_id(value)).collect::<Result<_>>()?)
        }
        Key::Due | Key::Started | Key::Ended | Key::At => parse_time(key, &unquote(value), zone)?,
        Key::Zone => {
            let zones = values.iter().map(|name| Ok(Zone::parse(name)?.name().to_owned()));
            Test::Name(key, zones.collect::<Result<_>>()?)
        }
        _ => Test::Name(key, values),
    })
}

/// People often forget the dot of a record's field.
fn or_field(error: Error, name: &str, subject: Subject) -> Error {
    if subject == Subject::Events {
        return error;
    }
    let name = excerpt(name);
    let hint = text!(
        "For a record's field, write .{name}: with a dot.",
        "Ein Feld des Datensatzes hat einen Punkt davor: .{name}:"
    );
    Error { message: error.message.then(&hint), ..error }
}

/// The values have been checked against their choices.
fn parse_each<T: std::str::FromStr>(values: &[String]) -> Vec<T> {
    values.iter().filter_map(|value| value.parse().ok()).collect()
}

fn parse_id(text: &str) -> Result<i64> {
    text.trim_start_matches('#').parse().map_err(|_| {
        Error::invalid(text!("\"{}\" is not an id.", "„{}“ ist keine ID.", excerpt(text)))
    })
}

/// A duration looks ahead for `due`, and back for the rest: `ended:<2h` is the last two hours.
fn parse_time(key: FilterKey, text: &str, zone: Zone) -> Result<Test> {
    let looks_ahead = key == FilterKey::Due;
    let moment = |text: &str| match (parse_duration(text), DateInput::parse(text)) {
        (Ok(offset), _) => Ok(Moment::FromNow(if looks_ahead { offset } else { -offset })),
        (_, Ok(date)) => Ok(Moment::At(date.in_zone(zone))),
        (Err(as_duration), Err(as_date)) => {
            Err(if text.contains(['-', '/']) { as_date } else { as_duration })
        }
    };
    let (from, to) = if let Some(bound) = text.strip_prefix('<') {
        (None, Some(moment(bound)?))
    } else if let Some(bound) = text.strip_prefix('>') {
        (Some(moment(bound)?), None)
    } else if let Some((from, to)) = text.split_once("..") {
        (Some(moment(from)?), Some(moment(to)?))
    } else {
        let name = key.into_str();
        return Err(Error::invalid(text!(
            "Write {name}:<2h, {name}:>2027-03-01 or {name}:2027-03-01..2027-03-08.",
            "Schreiben Sie {name}:<2h, {name}:>2027-03-01 oder {name}:2027-03-01..2027-03-08."
        )));
    };
    let is_age = !looks_ahead
        && [from, to].iter().flatten().all(|bound| matches!(bound, Moment::FromNow(_)));
    Ok(if is_age { Test::Time(key, to, from) } else { Test::Time(key, from, to) })
}
