//! A timer's options as users give them, through any interface.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::option::TimerOption;
use super::option_row::{OptionGroup, Section};
use super::{Fields, RunId};
use crate::calendar::{DateInput, NearDate, Zone};
use crate::clock::Timestamp;
use crate::text::excerpt;
use crate::{Error, Result, text};

/// Exactly one of `duration`, `at`, `relative`, `field`, `script`, `every` and `cron` is needed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TimerRequest {
    #[serde(deserialize_with = "scalar", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scalar>)]
    pub name: Option<String>,
    /// Such as `90s`, `1d 4h` or `PT2H`.
    #[serde(deserialize_with = "scalar", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scalar>)]
    pub duration: Option<String>,
    /// A date, such as `2027-03-01T16:00:00Z`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// The name of a relative duration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relative: Option<String>,
    /// The path of a record field that holds a date or a duration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// JavaScript source text that sets `answer` to a number of seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// Makes a series: a duration such as `2h` or `3wd`, or `day`, `week`, `month`, `quarter` or `year`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub every: Option<String>,
    /// Makes a series by a cron expression, such as `0 9 15 * *`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cron: Option<String>,
    /// Which working day of the week, month, quarter or year. -1 is the last.
    #[serde(deserialize_with = "scalar", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scalar>)]
    pub day: Option<String>,
    /// The time of day of a series: `16:30`, `open` or `close`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<String>,
    /// What a cron expression does on a closed day: `skip`, `next` or `previous`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed: Option<String>,
    /// What a series does after downtime: `once`, `all` or `skip`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missed: Option<String>,
    /// The date after which a series ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// The number of occurrences after which a series ends.
    #[serde(deserialize_with = "scalar", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scalar>)]
    pub times: Option<String>,
    /// The workflow that each firing of a series starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workflow: Option<String>,
    #[serde(deserialize_with = "scalar", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scalar>)]
    pub percent: Option<String>,
    #[serde(deserialize_with = "scalar", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scalar>)]
    pub before: Option<String>,
    #[serde(deserialize_with = "scalar", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scalar>)]
    pub after: Option<String>,
    /// A schedule's name, or `workflow`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    #[serde(alias = "schedule-field", skip_serializing_if = "Option::is_none")]
    pub schedule_field: Option<String>,
    /// A zone's name, or `workflow`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    #[serde(alias = "zone-field", skip_serializing_if = "Option::is_none")]
    pub zone_field: Option<String>,
    /// The key of the record that the timer reads.
    #[serde(deserialize_with = "scalar", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scalar>)]
    pub record: Option<String>,
    /// Values to write to the record, by dotted path.
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub set: Fields,
    /// The date that it counts from; now by default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// `run` counts from the start of the workflow run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// `false` keeps the due time when the record changes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follow: Option<bool>,
    /// The configured action to deliver when it fires.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<String>,
    /// Makes the request repeatable: the same key returns the first timer.
    #[serde(deserialize_with = "scalar", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Scalar>)]
    pub key: Option<String>,
    /// The workflow run to attach the timer to, as a branch of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
}

/// The value that a request gives an option.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OptionValue<'a> {
    Text(&'a str),
    Switch(bool),
    Run(RunId),
    Values(&'a Fields),
}

/// The field of a request in which an option is kept.
enum Slot<'a> {
    Text(&'a mut Option<String>),
    Switch(&'a mut Option<bool>),
    Run(&'a mut Option<RunId>),
    Values(&'a mut Fields),
}

impl TimerRequest {
    /// The option's value, if the request gives one.
    pub fn get(&self, option: TimerOption) -> Option<OptionValue<'_>> {
        // Every field is named, so that one without a row in the table does not compile.
        let Self {
            name,
            duration,
            at,
            relative,
            field,
            script,
            every,
            cron,
            day,
            time,
            closed,
            missed,
            until,
            times,
            workflow,
            percent,
            before,
            after,
            schedule,
            schedule_field,
            zone,
            zone_field,
            record,
            set,
            follow,
            start,
            run,
            from,
            action,
            key,
        } = self;
        match option {
            TimerOption::Name => name.as_deref().map(OptionValue::Text),
            TimerOption::Duration => duration.as_deref().map(OptionValue::Text),
            TimerOption::At => at.as_deref().map(OptionValue::Text),
            TimerOption::Relative => relative.as_deref().map(OptionValue::Text),
            TimerOption::Field => field.as_deref().map(OptionValue::Text),
            TimerOption::Script => script.as_deref().map(OptionValue::Text),
            TimerOption::Every => every.as_deref().map(OptionValue::Text),
            TimerOption::Cron => cron.as_deref().map(OptionValue::Text),
            TimerOption::Day => day.as_deref().map(OptionValue::Text),
            TimerOption::Time => time.as_deref().map(OptionValue::Text),
            TimerOption::Closed => closed.as_deref().map(OptionValue::Text),
            TimerOption::Missed => missed.as_deref().map(OptionValue::Text),
            TimerOption::Until => until.as_deref().map(OptionValue::Text),
            TimerOption::Times => times.as_deref().map(OptionValue::Text),
            TimerOption::Workflow => workflow.as_deref().map(OptionValue::Text),
            TimerOption::Percent => percent.as_deref().map(OptionValue::Text),
            TimerOption::Before => before.as_deref().map(OptionValue::Text),
            TimerOption::After => after.as_deref().map(OptionValue::Text),
            TimerOption::Schedule => schedule.as_deref().map(OptionValue::Text),
            TimerOption::ScheduleField => schedule_field.as_deref().map(OptionValue::Text),
            TimerOption::Zone => zone.as_deref().map(OptionValue::Text),
            TimerOption::ZoneField => zone_field.as_deref().map(OptionValue::Text),
            TimerOption::Record => record.as_deref().map(OptionValue::Text),
            TimerOption::Set => (!set.is_empty()).then_some(OptionValue::Values(set)),
            TimerOption::Follow => follow.map(OptionValue::Switch),
            TimerOption::Start => start.as_deref().map(OptionValue::Text),
            TimerOption::Run => run.map(OptionValue::Run),
            TimerOption::From => from.as_deref().map(OptionValue::Text),
            TimerOption::Action => action.as_deref().map(OptionValue::Text),
            TimerOption::Key => key.as_deref().map(OptionValue::Text),
        }
    }

    fn slot(&mut self, option: TimerOption) -> Slot<'_> {
        match option {
            TimerOption::Name => Slot::Text(&mut self.name),
            TimerOption::Duration => Slot::Text(&mut self.duration),
            TimerOption::At => Slot::Text(&mut self.at),
            TimerOption::Relative => Slot::Text(&mut self.relative),
            TimerOption::Field => Slot::Text(&mut self.field),
            TimerOption::Script => Slot::Text(&mut self.script),
            TimerOption::Every => Slot::Text(&mut self.every),
            TimerOption::Cron => Slot::Text(&mut self.cron),
            TimerOption::Day => Slot::Text(&mut self.day),
            TimerOption::Time => Slot::Text(&mut self.time),
            TimerOption::Closed => Slot::Text(&mut self.closed),
            TimerOption::Missed => Slot::Text(&mut self.missed),
            TimerOption::Until => Slot::Text(&mut self.until),
            TimerOption::Times => Slot::Text(&mut self.times),
            TimerOption::Workflow => Slot::Text(&mut self.workflow),
            TimerOption::Percent => Slot::Text(&mut self.percent),
            TimerOption::Before => Slot::Text(&mut self.before),
            TimerOption::After => Slot::Text(&mut self.after),
            TimerOption::Schedule => Slot::Text(&mut self.schedule),
            TimerOption::ScheduleField => Slot::Text(&mut self.schedule_field),
            TimerOption::Zone => Slot::Text(&mut self.zone),
            TimerOption::ZoneField => Slot::Text(&mut self.zone_field),
            TimerOption::Record => Slot::Text(&mut self.record),
            TimerOption::Set => Slot::Values(&mut self.set),
            TimerOption::Follow => Slot::Switch(&mut self.follow),
            TimerOption::Start => Slot::Text(&mut self.start),
            TimerOption::Run => Slot::Run(&mut self.run),
            TimerOption::From => Slot::Text(&mut self.from),
            TimerOption::Action => Slot::Text(&mut self.action),
            TimerOption::Key => Slot::Text(&mut self.key),
        }
    }

    pub fn has(&self, option: TimerOption) -> bool {
        self.get(option).is_some()
    }

    /// The option's value, if the request gives one and it is kept as text.
    pub fn text(&self, option: TimerOption) -> Option<&str> {
        match self.get(option)? {
            OptionValue::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The options that the request gives, with their values.
    pub fn given(&self) -> impl Iterator<Item = (TimerOption, OptionValue<'_>)> {
        TimerOption::all().filter_map(|option| Some((option, self.get(option)?)))
    }

    /// Sets an option from what a user typed. For `set`, that is one more `PATH=VALUE`.
    pub fn put(&mut self, option: TimerOption, text: &str) -> Result<()> {
        let at_option = |error: Error| error.at(option.key());
        match self.slot(option) {
            Slot::Text(slot) => *slot = Some(text.to_owned()),
            Slot::Switch(slot) => *slot = Some(parse_switch(text).map_err(at_option)?),
            Slot::Run(slot) => *slot = Some(parse_run_id(text).map_err(at_option)?),
            Slot::Values(slot) => slot.0.extend(Fields::from_assignments([text])?.0),
        }
        Ok(())
    }

    /// Writes out dates such as `tomorrow 9:00`. The start is read from `now`, and the others from
    /// the start.
    pub fn with_full_dates(&self, now: Timestamp, zone: Zone) -> Cow<'_, Self> {
        let full = |text: &Option<String>, from: Timestamp| {
            let near = NearDate::parse(text.as_deref()?)?;
            Some(DateInput::Local(near.seen_from(zone.local(from))).to_string())
        };
        let mut request = Cow::Borrowed(self);
        if let Some(start) = full(&self.start, now) {
            request.to_mut().start = Some(start);
        }
        let start = request.start.as_deref().and_then(|start| DateInput::parse(start).ok());
        let start = start.map_or(now, |start| start.in_zone(zone));
        if let Some(at) = full(&self.at, start) {
            request.to_mut().at = Some(at);
        }
        if let Some(until) = full(&self.until, start) {
            request.to_mut().until = Some(until);
        }
        request
    }

    /// Writes out such dates from a fixed day. That is enough to check the request, and to know it
    /// again when it is repeated on another day.
    pub fn with_fixed_dates(&self) -> Cow<'_, Self> {
        self.with_full_dates(Timestamp::from_millis(0), Zone::GMT)
    }

    /// Takes from `defaults` what this request leaves open. Options that exclude each other go as
    /// a group, so that a request's own `before` replaces the default `percent`.
    pub fn fill_from(&mut self, defaults: &Self) {
        for (option, value) in defaults.given() {
            let is_open = match option.group() {
                Some(group) => !TimerOption::in_group(group).any(|member| self.has(member)),
                None => option == TimerOption::Set || !self.has(option),
            };
            // A default for a series must not spoil the rows that have another source.
            let has_source = TimerOption::in_group(OptionGroup::Source).any(|it| self.has(it));
            let fits = !has_source || self.takes(option);
            if !is_open || !fits || option.row().section == Section::Identity {
                continue;
            }
            match (self.slot(option), value) {
                (Slot::Text(slot), OptionValue::Text(text)) => *slot = Some(text.to_owned()),
                (Slot::Switch(slot), OptionValue::Switch(is_on)) => *slot = Some(is_on),
                (Slot::Run(slot), OptionValue::Run(id)) => *slot = Some(id),
                (Slot::Values(own), OptionValue::Values(values)) => add_missing(own, values),
                // `get` and `slot` give the same type for an option, which a test checks.
                _ => {}
            }
        }
    }
}

fn add_missing(own: &mut Fields, defaults: &Fields) {
    for (path, value) in &defaults.0 {
        if own.get(path).is_none() {
            own.0.entry(path).or_insert_with(|| value.clone());
        }
    }
}

fn parse_switch(text: &str) -> Result<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "1" | "wahr" | "ja" => Ok(true),
        "false" | "no" | "0" | "falsch" | "nein" => Ok(false),
        _ => Err(Error::unknown(&text!("value", "Der Wert"), text, ["true", "false"])),
    }
}

/// Reads a run's id, also as the console prints it: `#42`.
pub fn parse_run_id(text: &str) -> Result<RunId> {
    text.trim().trim_start_matches('#').parse().map_err(|_| {
        let text = excerpt(text);
        Error::invalid(text!("\"{text}\" is not a run's id.", "„{text}“ ist keine ID eines Laufs."))
    })
}

/// Stands for text or a number in the API's schema.
struct Scalar;

impl utoipa::ToSchema for Scalar {}

impl utoipa::PartialSchema for Scalar {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        use utoipa::openapi::{ObjectBuilder, Type, schema::SchemaType};
        ObjectBuilder::new().schema_type(SchemaType::from_iter([Type::String, Type::Number])).into()
    }
}

/// Takes a number where text is expected, as in `"percent": 50`.
fn scalar<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::Null => Ok(None),
        serde_json::Value::String(text) => Ok(Some(text)),
        serde_json::Value::Number(number) => Ok(Some(number.to_string())),
        _ => Err(de::Error::custom("expected text or a number")),
    }
}

/// Starts a workflow run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunRequest {
    pub workflow: String,
    /// The key of the record that the run reads. Without it, the run gets a record of its own.
    #[serde(default)]
    pub record: Option<String>,
    /// Values to write to the record, by dotted path.
    #[serde(default)]
    pub set: Fields,
    /// What scripts see as `workflow.inputs`.
    #[serde(default)]
    pub inputs: Fields,
    /// Replaces the workflow's schedule for this run.
    #[serde(default)]
    pub schedule: Option<String>,
    /// Replaces the workflow's zone for this run.
    #[serde(default)]
    pub zone: Option<String>,
    /// Makes the request repeatable: the same key returns the first run.
    #[serde(default, deserialize_with = "scalar")]
    #[schema(value_type = Option<Scalar>)]
    pub key: Option<String>,
    /// The date that the run counts from; now by default.
    #[serde(default)]
    pub start: Option<String>,
}
