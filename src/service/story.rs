//! A story to play, and what came of it. Its lines are commands, so the command line plays it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Service;
use crate::Result;
use crate::model::Event;
use crate::text::Text;

/// Plays a story with the definitions of a service.
pub(crate) type StoryPlayer = fn(&Service, &StoryRequest) -> Result<PlayedStory>;

/// A story, with the options of `waitdeck simulate`.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StoryRequest {
    /// A time and a waitdeck command on each line. No command may name a file.
    pub story: String,
    /// How long the clock runs on after the last line. The default is `365d`.
    pub horizon: Option<String>,
    /// The zone of the transcript, and of lines' times without an offset. The default is UTC.
    pub zone: Option<String>,
    /// Stops the story after this many events. The default and the most is 50,000.
    pub max_events: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct PlayedStory {
    /// Each line with its output and what then happened, as `waitdeck simulate` prints it.
    pub transcript: String,
    pub events: Vec<Event>,
    /// Null if every line was played.
    pub failure: Option<StoryFailure>,
}

/// Why a story was not played to its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct StoryFailure {
    /// The line at which it stopped, from 1.
    pub line: usize,
    #[serde(serialize_with = "Text::english")]
    #[schema(value_type = String)]
    pub message: Text,
}
