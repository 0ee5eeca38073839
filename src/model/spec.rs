//! A timer's definition, once its options are known to fit together.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::calendar::{DateInput, Zone};
use crate::clock::Duration;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Duration(Duration),
    At(DateInput),
    Relative(String),
    Field(String),
    Script(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum SourceKind {
    Duration,
    At,
    Relative,
    Field,
    Script,
}

impl Source {
    pub fn kind(&self) -> SourceKind {
        match self {
            Self::Duration(_) => SourceKind::Duration,
            Self::At(_) => SourceKind::At,
            Self::Relative(_) => SourceKind::Relative,
            Self::Field(_) => SourceKind::Field,
            Self::Script(_) => SourceKind::Script,
        }
    }
}

/// A percentage in millionths of a percent, so that definitions compare exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Percent(i64);

impl Percent {
    const SCALE: i64 = 1_000_000;

    pub fn new(percent: f64) -> Self {
        Self((percent * Self::SCALE as f64).round() as i64)
    }

    pub fn millionths(self) -> i64 {
        self.0
    }

    /// This share of `whole`, to the nearest millisecond.
    pub fn of(self, whole: Duration) -> Duration {
        let hundred = i128::from(100 * Self::SCALE);
        let share =
            (i128::from(whole.as_millis()) * i128::from(self.0) + hundred / 2).div_euclid(hundred);
        Duration::millis(share.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }
}

impl std::fmt::Display for Percent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (self.0 as f64 / Self::SCALE as f64).fmt(f)
    }
}

/// The adjustment to the duration that the source gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wait {
    #[default]
    Whole,
    Percent(Percent),
    Before(Duration),
    After(Duration),
}

impl Wait {
    pub fn apply(self, whole: Duration) -> Duration {
        match self {
            Self::Whole => whole,
            Self::Percent(percent) => percent.of(whole),
            Self::Before(time) => whole - time,
            Self::After(time) => whole + time,
        }
    }
}

/// Where a timer's schedule or zone comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin<T> {
    None,
    Workflow,
    Named(T),
    Field(String),
}

impl<T> Origin<T> {
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Field(path) => Some(path),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TimerSpec {
    pub source: Source,
    pub wait: Wait,
    pub schedule: Origin<String>,
    pub zone: Origin<Zone>,
    /// Whether a change to a field that it reads moves it.
    pub follow: bool,
    /// Whether it counts from the start of its run.
    pub from_run: bool,
    pub action: Option<String>,
}

impl TimerSpec {
    /// A plain wait, in elapsed time.
    pub fn of(source: Source) -> Self {
        Self {
            source,
            wait: Wait::Whole,
            schedule: Origin::None,
            zone: Origin::None,
            follow: true,
            from_run: false,
            action: None,
        }
    }

    pub fn source_field(&self) -> Option<&str> {
        match &self.source {
            Source::Field(path) => Some(path),
            _ => None,
        }
    }

    pub fn reads_record(&self) -> bool {
        self.fields().next().is_some()
    }

    /// The record fields that name its schedule and its zone.
    pub fn calendar_fields(&self) -> impl Iterator<Item = &str> {
        [self.schedule.field(), self.zone.field()].into_iter().flatten()
    }

    /// The record fields that its due time depends on.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.source_field().into_iter().chain(self.calendar_fields())
    }
}
