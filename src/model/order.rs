//! The order of timers, runs and clocks: by one of their columns, or by a field of their record.

use std::sync::Arc;

use super::{Cursor, Fields, Run, SlaClock, Sort, SortKey, Subject, Timer, billionths, field_path};
use crate::clock::Timestamp;
use crate::text::fold_case;
use crate::{Error, Result, text};

/// Values that agree in this many letters count as equal in an order, which keeps cursors short.
const SORTED_LETTERS: usize = 100;

/// What a list is sorted by. Rows that agree in it go by their id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OrderKey {
    /// Problems first, and then by due time. For a run that is its [`NextMove`].
    Due,
    Id,
    /// A timer's name, a run's workflow or a clock's SLA.
    Name,
    State,
    Started,
    /// A timer's working time left.
    Left,
    /// The share of its time that a timer or clock has used.
    Progress,
    /// The key of its record.
    Record,
    /// A record field, by its path: numbers by value, and then text in any letter case. Rows
    /// without a value come last in both directions.
    Field(String),
}

impl From<SortKey> for OrderKey {
    fn from(key: SortKey) -> Self {
        match key {
            SortKey::Due => Self::Due,
            SortKey::Id => Self::Id,
            SortKey::Name => Self::Name,
            SortKey::State => Self::State,
            SortKey::Started => Self::Started,
            SortKey::Left => Self::Left,
            SortKey::Progress => Self::Progress,
        }
    }
}

impl OrderKey {
    /// Lists what the subject can be sorted by, apart from record fields.
    pub fn columns(subject: Subject) -> Vec<Self> {
        use OrderKey::{Due, Id, Left, Name, Progress, Record, Started, State};
        match subject {
            Subject::Timers => vec![Due, Id, Name, State, Started, Left, Progress, Record],
            Subject::Runs => vec![Due, Id, Name, State, Started, Record],
            Subject::Clocks => vec![Due, Id, Name, State, Started, Progress, Record],
            Subject::Events => vec![Id],
        }
    }

    /// Reads the name of a column in any letter case, or a field path after a dot.
    pub fn parse(text: &str, subject: Subject) -> Result<Self> {
        if text.starts_with('.') && subject != Subject::Events {
            return field_path(text).map(Self::Field).map_err(|error| error.at("sort"));
        }
        // The names that timers have serve everywhere.
        let is_meant = |key: &Self| {
            [subject, Subject::Timers].iter().any(|of| key.text(*of).eq_ignore_ascii_case(text))
        };
        Self::columns(subject).into_iter().find(is_meant).ok_or_else(|| unknown(text, subject))
    }

    /// Gives the text that [`OrderKey::parse`] reads back.
    pub fn text(&self, subject: Subject) -> String {
        let name = match (self, subject) {
            (Self::Field(path), _) => return format!(".{path}"),
            (Self::Due, Subject::Runs) => "next",
            (Self::Due, _) => "due",
            (Self::Id, _) => "id",
            (Self::Name, Subject::Runs) => "workflow",
            (Self::Name, Subject::Clocks) => "sla",
            (Self::Name, _) => "name",
            (Self::State, _) => "state",
            (Self::Started, _) => "started",
            (Self::Left, _) => "left",
            (Self::Progress, Subject::Clocks) => "used",
            (Self::Progress, _) => "progress",
            (Self::Record, _) => "record",
        };
        name.to_owned()
    }

    /// Fails if the subject has no such column.
    pub(crate) fn check(&self, subject: Subject) -> Result<()> {
        Self::parse(&self.text(subject), subject).map(drop)
    }
}

fn unknown(typed: &str, subject: Subject) -> Error {
    let names = OrderKey::columns(subject).into_iter().map(|key| key.text(subject));
    let error = Error::unknown(&text!("sort key", "Sortierschlüssel"), typed, names);
    let hint = text!(
        "A record field begins with a dot, as in .priority.",
        "Ein Feld des Datensatzes beginnt mit einem Punkt, etwa .priority."
    );
    Error { message: error.message.then(&hint), ..error }.at("sort")
}

/// The order of a list.
///
/// ```
/// use waitdeck::clock::Timestamp;
/// use waitdeck::model::{Order, OrderKey, Subject};
///
/// let order = Order::parse("-.priority", Subject::Runs, Timestamp::default())?;
/// assert_eq!((order.key, order.descending), (OrderKey::Field("priority".into()), true));
/// # Ok::<(), waitdeck::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub key: OrderKey,
    pub descending: bool,
    /// The instant that `Left` and `Progress` are measured at. Keep it the same from page to page.
    pub as_of: Timestamp,
}

impl From<Sort> for Order {
    fn from(sort: Sort) -> Self {
        Self { key: sort.key.into(), descending: sort.descending, as_of: sort.as_of }
    }
}

impl From<&Order> for Order {
    fn from(order: &Order) -> Self {
        order.clone()
    }
}

impl Order {
    pub fn by(key: OrderKey) -> Self {
        Self { key, descending: false, as_of: Timestamp::default() }
    }

    /// The order of a list for which none is chosen.
    pub fn usual(subject: Subject) -> Self {
        match subject {
            Subject::Timers | Subject::Clocks => Self::by(OrderKey::Due),
            Subject::Runs | Subject::Events => Self { descending: true, ..Self::by(OrderKey::Id) },
        }
    }

    /// Reads a key as [`OrderKey::parse`] does. A leading `-` makes the order descending.
    pub fn parse(text: &str, subject: Subject, as_of: Timestamp) -> Result<Self> {
        let reversed = text.strip_prefix('-');
        let key = OrderKey::parse(reversed.unwrap_or(text), subject)?;
        Ok(Self { key, descending: reversed.is_some(), as_of })
    }

    /// Gives the text that [`Order::parse`] reads back.
    pub fn text(&self, subject: Subject) -> String {
        let sign = if self.descending { "-" } else { "" };
        format!("{sign}{}", self.key.text(subject))
    }

    /// Gives the place of a timer whose record has these fields.
    pub fn timer_cursor(&self, timer: &Timer, fields: &Fields) -> Cursor {
        let key = match &self.key {
            OrderKey::Field(path) => return self.field_cursor(&fields.listed_text(path), timer.id),
            OrderKey::Record => {
                return Cursor::at_text(timer.record.as_deref().unwrap_or_default(), timer.id);
            }
            OrderKey::Due => SortKey::Due,
            OrderKey::Id => SortKey::Id,
            OrderKey::Name => SortKey::Name,
            OrderKey::State => SortKey::State,
            OrderKey::Started => SortKey::Started,
            OrderKey::Left => SortKey::Left,
            OrderKey::Progress => SortKey::Progress,
        };
        Cursor::of(timer, Sort { key, descending: self.descending, as_of: self.as_of })
    }

    /// Gives the place of a run whose record has these fields.
    pub fn run_cursor(&self, run: &Run, next: NextMove, fields: &Fields) -> Cursor {
        match &self.key {
            OrderKey::Due => next.cursor(run.id),
            OrderKey::Id | OrderKey::Left | OrderKey::Progress => Cursor::at(0, 0, run.id),
            OrderKey::Name => Cursor::at_text(run.name(), run.id),
            OrderKey::State => Cursor::at(run.state as i64, 0, run.id),
            OrderKey::Started => Cursor::at(run.started.as_millis(), 0, run.id),
            OrderKey::Record => Cursor::at_text(&run.record, run.id),
            OrderKey::Field(path) => self.field_cursor(&fields.listed_text(path), run.id),
        }
    }

    /// Gives the place of a clock that goes by these fields.
    pub fn clock_cursor(&self, clock: &SlaClock, fields: &Fields) -> Cursor {
        match &self.key {
            OrderKey::Due => clock.position(),
            OrderKey::Id | OrderKey::Left => Cursor::at(0, 0, clock.id),
            OrderKey::Name => Cursor::at_text(&clock.sla, clock.id),
            OrderKey::State => Cursor::at(clock.state() as i64, 0, clock.id),
            OrderKey::Started => Cursor::at(clock.started().as_millis(), 0, clock.id),
            OrderKey::Progress => {
                Cursor::at(clock.share_used(self.as_of).map_or(-1, billionths), 0, clock.id)
            }
            OrderKey::Record => Cursor::at_text(&clock.record, clock.id),
            OrderKey::Field(path) => self.field_cursor(&fields.listed_text(path), clock.id),
        }
    }

    /// Gives the place of a row in an order by name, record or field, from that text.
    pub(crate) fn text_cursor(&self, text: &str, id: i64) -> Cursor {
        match self.key {
            OrderKey::Field(_) => self.field_cursor(text, id),
            _ => Cursor::at_text(text, id),
        }
    }

    /// Gives the place of a row whose field has this value.
    fn field_cursor(&self, value: &str, id: i64) -> Cursor {
        let text = match value {
            "" if self.descending => String::new(),
            "" => AFTER_ALL_VALUES.to_owned(),
            _ => sortable(value),
        };
        Cursor { text, id, ..Cursor::default() }
    }
}

/// It follows the letters with which [`sortable`] begins.
const AFTER_ALL_VALUES: &str = "z";

/// Turns a field's value into text whose bytes compare as the values do in an order. Two values
/// give the same text only if they differ in letter case alone, or after many letters.
pub(crate) fn sortable(value: &str) -> String {
    let folded: String = fold_case(value).chars().take(SORTED_LETTERS).collect();
    match folded.parse::<f64>() {
        Ok(number) if number.is_finite() => {
            // The bits of a negative number rise as it falls.
            let bits = number.to_bits();
            let rising = if number.is_sign_negative() { !bits } else { bits | 1 << 63 };
            format!("n{rising:016x}{folded}")
        }
        _ => format!("t{folded}"),
    }
}

/// When a run moves next. The variants are in the order of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NextMove {
    /// It is stuck, as the filter `is:stuck` means it.
    Problem,
    /// The first of its waiting timers is due then.
    At(Timestamp),
    /// It is paused, or waits for something other than a time.
    Unknown,
    Ended,
}

impl NextMove {
    pub fn due(self) -> Option<Timestamp> {
        if let Self::At(due) = self { Some(due) } else { None }
    }

    pub(crate) fn cursor(self, id: i64) -> Cursor {
        match self {
            Self::Problem => Cursor::at(0, 0, id),
            Self::At(due) => Cursor::at(1, due.as_millis(), id),
            Self::Unknown => Cursor::at(2, 0, id),
            Self::Ended => Cursor::at(3, 0, id),
        }
    }
}

/// A run with its next move.
#[derive(Clone, Debug)]
pub struct NextRun {
    pub run: Run,
    pub next: NextMove,
}

/// One row of a list.
#[derive(Clone, Debug)]
pub struct Listed<T> {
    pub item: T,
    pub cursor: Cursor,
    /// The values that filters and orders go by. There are none without a readable record.
    pub fields: Arc<Fields>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_go_by_value_and_before_text() {
        let rising = ["-10", "-2.5", "0", "2", "007", "10", "1e3", "ärger", "Äxte"];
        assert!(rising.map(sortable).is_sorted());
        assert!(["9", "inf", "P1", "p2", "P3"].map(sortable).is_sorted());
        assert_eq!(sortable("ÄRGER"), sortable("ärger"));
        assert_ne!(sortable("7"), sortable("007"));
    }

    #[test]
    fn every_order_reads_its_own_text_back() {
        for subject in [Subject::Timers, Subject::Runs, Subject::Clocks] {
            for key in OrderKey::columns(subject).into_iter().chain([OrderKey::Field("a.B".into())])
            {
                let order = Order { descending: true, ..Order::by(key) };
                assert_eq!(Order::parse(&order.text(subject), subject, order.as_of), Ok(order));
            }
        }
        assert_eq!(OrderKey::parse("DUE", Subject::Runs), Ok(OrderKey::Due));
        let refusal = OrderKey::parse("left", Subject::Runs).unwrap_err().to_string();
        assert!(refusal.contains("\"left\"") && refusal.contains(".priority"), "{refusal}");
        assert!(OrderKey::parse(".", Subject::Timers).is_err());
    }
}
