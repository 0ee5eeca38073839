//! The error that every operation returns.

use std::fmt;

use crate::text;
use crate::text::{Text, excerpt, nearest};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// The input is wrong.
    Invalid,
    /// The input is past a stated limit.
    TooLarge,
    /// No timer, run, record or delivery has that id.
    NotFound,
    /// The input is fine, but the state forbids it.
    Conflict,
    ReadOnly,
    /// One row of the store cannot be read. The others are not affected.
    Damaged,
    /// The store or the system failed.
    Unavailable,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    pub kind: ErrorKind,
    /// The option or key at fault, as `import` and HTTP spell it.
    pub field: Option<String>,
    /// Names the cause and the way out.
    pub message: Text,
}

impl Error {
    pub fn new(kind: ErrorKind, message: Text) -> Self {
        Self { kind, field: None, message }
    }

    pub fn invalid(message: Text) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub fn too_large(message: Text) -> Self {
        Self::new(ErrorKind::TooLarge, message)
    }

    pub fn not_found(message: Text) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    pub fn conflict(message: Text) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub fn unavailable(message: Text) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// A failure of the system, in its own words.
    pub fn of_system(error: impl fmt::Display) -> Self {
        Self::unavailable(Text::verbatim(error.to_string()))
    }

    /// A name that is not among `known`. `what` is the kind of thing, such as "schedule".
    pub fn unknown<S: AsRef<str>>(
        what: &Text,
        typed: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let quoted = excerpt(typed);
        let message = Text {
            en: format!("Unknown {} \"{quoted}\".", what.en),
            de: format!("{} „{quoted}“ ist unbekannt.", what.de),
        };
        let way_out = match nearest(typed, &known) {
            Some(name) => text!("Did you mean \"{name}\"?", "Meinten Sie „{name}“?"),
            None if known.is_empty() => text!("None is defined.", "Es gibt keine Auswahl."),
            None if known.len() > 24 => return Self::invalid(message),
            None => text!("Choose from: {}.", "Zur Auswahl stehen: {}.", known.join(", ")),
        };
        Self::invalid(message.then(&way_out))
    }

    /// Names the field at fault, unless a more exact one is named already.
    #[must_use]
    pub fn at(mut self, field: &str) -> Self {
        self.field.get_or_insert_with(|| field.to_owned());
        self
    }

    /// Puts where it happened before the message.
    #[must_use]
    pub fn within(mut self, place: Text) -> Self {
        self.message = place.then(&self.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl std::error::Error for Error {}
