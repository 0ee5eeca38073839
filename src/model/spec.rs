//! A timer's definition, which is made from its options once they are known to fit together.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::option::{FROM_RUN, FROM_STEP, TimerOption, WORKFLOW};
use super::option_row::OptionGroup;
use super::request::TimerRequest;
use super::series::Series;
use super::{check_path, limits};
use crate::calendar::{
    DateInput, Repeat, Zone, format_duration, parse_duration, parse_working_days,
};
use crate::clock::Duration;
use crate::text::excerpt;
use crate::{Error, Result, text};

/// What gives the length of a timer's wait.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Duration(Duration),
    At(DateInput),
    Relative(String),
    Field(String),
    Script(String),
    /// A duration such as `3wd`.
    WorkingDays(u32),
    /// The first occurrence after the start.
    Series(Arc<Series>),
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
    Every,
    Cron,
}

impl Source {
    pub fn kind(&self) -> SourceKind {
        match self {
            Self::Duration(_) | Self::WorkingDays(_) => SourceKind::Duration,
            Self::At(_) => SourceKind::At,
            Self::Relative(_) => SourceKind::Relative,
            Self::Field(_) => SourceKind::Field,
            Self::Script(_) => SourceKind::Script,
            Self::Series(series) if matches!(series.repeat, Repeat::Cron { .. }) => {
                SourceKind::Cron
            }
            Self::Series(_) => SourceKind::Every,
        }
    }

    /// Reads a duration, which may be in working days.
    pub(crate) fn parse_duration(text: &str) -> Result<Self> {
        match parse_working_days(text)? {
            Some(days) => Ok(Self::WorkingDays(days)),
            None => parse_duration(text).map(Self::Duration),
        }
    }
}

/// A percentage in millionths of a percent, so that definitions compare exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Percent(i64);

impl Percent {
    const SCALE: i64 = 1_000_000;

    #[expect(clippy::cast_possible_truncation, reason = "it is rounded, and the cast saturates")]
    pub fn new(percent: f64) -> Self {
        Self((percent * Self::SCALE as f64).round() as i64)
    }

    pub fn millionths(self) -> i64 {
        self.0
    }

    /// It gives 50.0 for a half.
    pub(crate) fn as_number(self) -> f64 {
        self.0 as f64 / Self::SCALE as f64
    }

    /// This share of `whole`, to the nearest millisecond.
    pub fn of(self, whole: Duration) -> Duration {
        let hundred = i128::from(100 * Self::SCALE);
        let share =
            (i128::from(whole.as_millis()) * i128::from(self.0) + hundred / 2).div_euclid(hundred);
        let limit = if share < 0 { i64::MIN } else { i64::MAX };
        Duration::millis(i64::try_from(share).unwrap_or(limit))
    }
}

impl std::fmt::Display for Percent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.as_number().fmt(f)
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
    /// So many working days earlier, at the same time of day.
    DaysBefore(u32),
    DaysAfter(u32),
}

impl Wait {
    pub(crate) fn parse_before(text: &str) -> Result<Self> {
        match parse_working_days(text)? {
            Some(days) => Ok(Self::DaysBefore(days)),
            None => parse_duration(text).map(Self::Before),
        }
    }

    pub(crate) fn parse_after(text: &str) -> Result<Self> {
        match parse_working_days(text)? {
            Some(days) => Ok(Self::DaysAfter(days)),
            None => parse_duration(text).map(Self::After),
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

    /// The record field that holds its date or duration.
    pub fn source_field(&self) -> Option<&str> {
        match &self.source {
            Source::Field(path) => Some(path),
            _ => None,
        }
    }

    pub fn series(&self) -> Option<&Arc<Series>> {
        match &self.source {
            Source::Series(series) => Some(series),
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

impl TimerRequest {
    /// Checks that the options parse and fit together. Names are looked up later.
    pub fn spec(&self) -> Result<TimerSpec> {
        Ok(TimerSpec {
            source: self.source()?,
            wait: self.wait()?,
            from_run: self.counts_from_run()?,
            schedule: self.origin(TimerOption::Schedule, TimerOption::ScheduleField, |name| {
                Ok(name.to_owned())
            })?,
            zone: self.origin(TimerOption::Zone, TimerOption::ZoneField, Zone::parse)?,
            follow: self.follow.unwrap_or(true),
            action: self.action.clone(),
        })
    }

    fn source(&self) -> Result<Source> {
        let Some((option, text)) = self.at_most_one(TimerOption::in_group(OptionGroup::Source))?
        else {
            let message = text!(
                "The timer needs one of duration, at, relative, field, script, every or cron.",
                "Der Timer braucht eine der Angaben duration, at, relative, field, script, every oder cron."
            );
            return Err(Error::invalid(message).at(TimerOption::Duration.key()));
        };
        if TimerOption::REPEATING.contains(&option) {
            return Ok(Source::Series(Arc::new(self.series()?)));
        }
        self.check_has_no_series_options()?;
        let source = match option {
            TimerOption::Duration => Source::parse_duration(text),
            TimerOption::At => DateInput::parse(text).map(Source::At),
            TimerOption::Relative => Ok(Source::Relative(text.trim().to_owned())),
            TimerOption::Field => parse_path(text).map(Source::Field),
            // Only the script is left.
            _ => limits::check(option.key(), text.len(), limits::SCRIPT)
                .map(|()| Source::Script(text.to_owned())),
        };
        source.map_err(|error| error.at(option.key()))
    }

    fn wait(&self) -> Result<Wait> {
        let Some((option, text)) = self.at_most_one(TimerOption::in_group(OptionGroup::Wait))?
        else {
            return Ok(Wait::Whole);
        };
        let wait = match option {
            TimerOption::Percent => parse_percent(text).map(Wait::Percent),
            TimerOption::Before => Wait::parse_before(text),
            _ => Wait::parse_after(text),
        };
        let wait = wait.map_err(|error| error.at(option.key()))?;
        if TimerOption::UNADJUSTABLE.iter().any(|source| self.has(*source)) {
            let message = text!(
                "A Wait adjustment needs a date, a field or a relative duration. Give the duration that you want directly.",
                "„Warten“ gilt nur für ein Datum, ein Feld oder eine relative Dauer. Geben Sie die gewünschte Dauer direkt an."
            );
            return Err(Error::invalid(message).at(option.key()));
        }
        Ok(wait)
    }

    fn counts_from_run(&self) -> Result<bool> {
        match self.from.as_deref() {
            None | Some(FROM_STEP) => Ok(false),
            Some(FROM_RUN) => Ok(true),
            Some(other) => {
                let error = Error::unknown(&text!("start", "Start"), other, [FROM_STEP, FROM_RUN]);
                Err(error.at(TimerOption::From.key()))
            }
        }
    }

    /// Reads a schedule or a zone, which is given either by its name or by a field that names it.
    fn origin<T>(
        &self,
        by_name: TimerOption,
        by_field: TimerOption,
        parse_name: impl Fn(&str) -> Result<T>,
    ) -> Result<Origin<T>> {
        let Some((option, text)) = self.at_most_one([by_name, by_field].into_iter())? else {
            return Ok(Origin::None);
        };
        let text = text.trim();
        let origin = if option == by_field {
            parse_path(text).map(Origin::Field)
        } else if text.eq_ignore_ascii_case(WORKFLOW) {
            Ok(Origin::Workflow)
        } else {
            parse_name(text).map(Origin::Named)
        };
        origin.map_err(|error| error.at(option.key()))
    }

    /// The one of `options` that is given, with its text. Two of them are an error.
    fn at_most_one(
        &self,
        options: impl Iterator<Item = TimerOption>,
    ) -> Result<Option<(TimerOption, &str)>> {
        let mut given = options.filter_map(|option| Some((option, self.text(option)?)));
        let Some((first, text)) = given.next() else { return Ok(None) };
        let Some((second, _)) = given.next() else { return Ok(Some((first, text))) };
        let message = text!(
            "Give either {} or {}, not both.",
            "Geben Sie entweder {} oder {} an, nicht beides.",
            first.key(),
            second.key()
        );
        Err(Error::invalid(message).at(second.key()))
    }
}

fn parse_path(text: &str) -> Result<String> {
    let path = text.trim();
    check_path(path)?;
    Ok(path.to_owned())
}

pub(crate) fn parse_percent(text: &str) -> Result<Percent> {
    let number = text.trim().trim_end_matches('%').trim_end().replace(',', ".").parse::<f64>();
    match number {
        Ok(percent) if (0.0..=limits::PERCENT).contains(&percent) => Ok(Percent::new(percent)),
        _ => Err(Error::invalid(text!(
            "The percentage \"{}\" is not a number from 0 to {}.",
            "Der Prozentsatz „{}“ ist keine Zahl von 0 bis {}.",
            excerpt(text),
            limits::PERCENT
        ))),
    }
}

/// The options that give this definition again.
impl From<&TimerSpec> for TimerRequest {
    fn from(spec: &TimerSpec) -> Self {
        // Every field is named, so that a new one cannot be forgotten.
        let TimerSpec { source, wait, schedule, zone, follow, from_run, action } = spec;
        let mut request = Self { action: action.clone(), ..Self::default() };
        match source {
            Source::Duration(duration) => request.duration = Some(format_duration(*duration)),
            Source::At(date) => request.at = Some(date.to_string()),
            Source::Relative(name) => request.relative = Some(name.clone()),
            Source::Field(path) => request.field = Some(path.clone()),
            Source::Script(source) => request.script = Some(source.clone()),
            Source::WorkingDays(days) => request.duration = Some(format!("{days}wd")),
            Source::Series(series) => request.put_series(series),
        }
        match *wait {
            Wait::Whole => {}
            Wait::Percent(percent) => request.percent = Some(percent.to_string()),
            Wait::Before(time) => request.before = Some(format_duration(time)),
            Wait::After(time) => request.after = Some(format_duration(time)),
            Wait::DaysBefore(days) => request.before = Some(format!("{days}wd")),
            Wait::DaysAfter(days) => request.after = Some(format!("{days}wd")),
        }
        match schedule {
            Origin::None => {}
            Origin::Workflow => request.schedule = Some(WORKFLOW.to_owned()),
            Origin::Named(name) => request.schedule = Some(name.clone()),
            Origin::Field(path) => request.schedule_field = Some(path.clone()),
        }
        match zone {
            Origin::None => {}
            Origin::Workflow => request.zone = Some(WORKFLOW.to_owned()),
            Origin::Named(zone) => request.zone = Some(zone.name().to_owned()),
            Origin::Field(path) => request.zone_field = Some(path.clone()),
        }
        if !follow {
            request.follow = Some(false);
        }
        if *from_run {
            request.from = Some(FROM_RUN.to_owned());
        }
        request
    }
}
