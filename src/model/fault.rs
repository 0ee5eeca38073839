//! Failures of scripts and steps, and the log that timers and runs keep.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::clock::Timestamp;
use crate::text::Text;

/// Why a timer or a step is in error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub message: Text,
    /// The line of the script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// What it would take for a failure to go away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// A limit or the script's worker ended it, so the next try may succeed.
    Passing,
    /// The script names what does not exist, or cannot be parsed.
    Code,
    EmptyField,
    /// The run went round without waiting.
    Loop,
    /// The workflow's `start_when` threw, which a retry passes over.
    StartCondition,
    Other,
}

impl Fault {
    /// Tells the kind by the English message, which is all that a stored fault has.
    pub(crate) fn kind(&self) -> FaultKind {
        let message = &self.message.en;
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        if message.starts_with("start_when:") {
            FaultKind::StartCondition
        } else if says(&[
            "The script timed out",
            "The script worker",
            "The script's worker",
            "needs more memory",
        ]) {
            FaultKind::Passing
        } else if says(&["ReferenceError: ", "SyntaxError: "]) {
            FaultKind::Code
        } else if says(&["is missing or empty."]) {
            FaultKind::EmptyField
        } else if says(&["the loop would never wait", "so a loop spins"]) {
            FaultKind::Loop
        } else {
            FaultKind::Other
        }
    }

    /// The path of the empty field that a script has read, unless it was too long to be told whole.
    pub(crate) fn empty_field(&self) -> Option<&str> {
        let (before, _) = self.message.en.split_once("\" is missing or empty.")?;
        let (_, path) = before.rsplit_once("The field \"")?;
        (!path.contains('…')).then_some(path)
    }
}

impl From<Text> for Fault {
    fn from(message: Text) -> Self {
        Self { message, line: None }
    }
}

impl From<crate::Error> for Fault {
    fn from(error: crate::Error) -> Self {
        error.message.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LogLine {
    pub at: Timestamp,
    pub level: LogLevel,
    pub message: String,
}
