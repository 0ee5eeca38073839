//! The timer options that `when`, `add` and `import` share.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::arguments::id;
use super::failure::cannot_read;
use crate::calendar::Zone;
use crate::model::{Fields, RunId, TimerRequest, limits};
use crate::text::Text;
use crate::{Error, Result};

/// The group of options of which a timer needs exactly one.
pub const SOURCE: &str = "source";

const BASED_ON: &str = "Based on";
const WAIT: &str = "Wait (with --at, --field or --relative)";
const HOURS: &str = "Which hours count";
const RECORD: &str = "Record";
const START: &str = "Start";
const UNADJUSTABLE: [&str; 3] = ["duration", "script", "script_text"];

#[derive(Debug, clap::Args)]
pub struct TimerOptions {
    /// A length of time: 90s, 1.5h, "1d 4h", PT2H or 02:30:00. A day is 24 hours
    #[arg(long, group = SOURCE, help_heading = BASED_ON, allow_hyphen_values = true)]
    duration: Option<String>,
    /// A date: 2027-03-01T16:00:00Z, "2027-03-01 16:00" or "01.03.2027 16:00"
    #[arg(long, group = SOURCE, help_heading = BASED_ON, value_name = "DATE")]
    at: Option<String>,
    /// A relative duration, such as "End of next business day"
    #[arg(long, group = SOURCE, help_heading = BASED_ON, value_name = "NAME")]
    relative: Option<String>,
    /// A record field that holds a date or a duration
    #[arg(long, group = SOURCE, help_heading = BASED_ON, value_name = "PATH")]
    field: Option<String>,
    /// A JavaScript file that sets `answer` to a number of seconds
    #[arg(long, group = SOURCE, help_heading = BASED_ON, value_name = "FILE")]
    script: Option<PathBuf>,
    /// The same as source text
    #[arg(long, group = SOURCE, help_heading = BASED_ON, value_name = "SOURCE")]
    #[arg(allow_hyphen_values = true)]
    script_text: Option<String>,

    /// Wait this share of the duration; above 100 is allowed
    #[arg(long, group = "wait", help_heading = WAIT, value_name = "N")]
    #[arg(conflicts_with_all = UNADJUSTABLE, allow_hyphen_values = true)]
    percent: Option<String>,
    /// Fire this much earlier
    #[arg(long, group = "wait", help_heading = WAIT, value_name = "DURATION")]
    #[arg(conflicts_with_all = UNADJUSTABLE, allow_hyphen_values = true)]
    before: Option<String>,
    /// Fire this much later
    #[arg(long, group = "wait", help_heading = WAIT, value_name = "DURATION")]
    #[arg(conflicts_with_all = UNADJUSTABLE, allow_hyphen_values = true)]
    after: Option<String>,

    /// Count only this schedule's working time; `workflow` is the run's
    #[arg(long, help_heading = HOURS, value_name = "NAME")]
    schedule: Option<String>,
    /// A record field that names the schedule
    #[arg(long, help_heading = HOURS, value_name = "PATH", conflicts_with = "schedule")]
    schedule_field: Option<String>,
    /// Such as Europe/Berlin; `workflow` is the run's [default: the schedule's, else GMT]
    #[arg(long, help_heading = HOURS, value_name = "NAME")]
    zone: Option<String>,
    /// A record field that names the zone
    #[arg(long, help_heading = HOURS, value_name = "PATH", conflicts_with = "zone")]
    zone_field: Option<String>,

    /// The record that the timer reads
    #[arg(long, help_heading = RECORD, value_name = "KEY")]
    record: Option<String>,
    /// Write a value to the record (repeatable)
    #[arg(long, help_heading = RECORD, value_name = "PATH=VALUE")]
    set: Vec<String>,
    /// Keep the due time when the record changes
    #[arg(long, help_heading = RECORD)]
    no_follow: bool,

    /// Count from this date [default: now]
    #[arg(long, help_heading = START, value_name = "DATE")]
    start: Option<String>,
    /// Attach the timer to a workflow run, as a branch of its own
    #[arg(long, help_heading = START, value_name = "ID", value_parser = id)]
    run: Option<RunId>,
    /// `run` counts from the start of that run
    #[arg(long, help_heading = START, value_parser = ["step", "run"], conflicts_with = "start")]
    from: Option<String>,

    /// The configured action to deliver when the timer fires
    #[arg(long, help_heading = "On firing", value_name = "NAME")]
    action: Option<String>,
}

impl TimerOptions {
    pub fn into_request(self) -> Result<TimerRequest> {
        Ok(TimerRequest {
            name: None,
            key: None,
            script: self.script.as_deref().map(read_script).transpose()?.or(self.script_text),
            set: Fields::from_assignments(&self.set).map_err(naming_the_option)?,
            follow: self.no_follow.then_some(false),
            duration: self.duration,
            at: self.at,
            relative: self.relative,
            field: self.field,
            percent: self.percent,
            before: self.before,
            after: self.after,
            schedule: self.schedule,
            schedule_field: self.schedule_field,
            zone: self.zone,
            zone_field: self.zone_field,
            record: self.record,
            start: self.start,
            from: self.from,
            action: self.action,
            run: self.run,
        })
    }
}

/// Starts the message with the option at fault, as it is spelt here.
pub fn naming_the_option(error: Error) -> Error {
    match error.field.as_deref() {
        None | Some("name" | "workflow") => error,
        Some(field) => {
            let option = format!("--{}:", field.replace('_', "-"));
            error.within(Text::verbatim(option))
        }
    }
}

fn read_script(path: &Path) -> Result<String> {
    let read = || {
        let decoded = encoding_rs_io::DecodeReaderBytes::new(File::open(path)?);
        let mut bytes = Vec::new();
        decoded.take(limits::SCRIPT as u64 + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().map_err(|error| cannot_read(path, &error))?;
    let path = path.display();
    if bytes.len() > limits::SCRIPT {
        return Err(Error::too_large(crate::text!(
            "{path} is larger than the limit for a script, {} bytes.",
            "{path} ist größer als die für Skripte erlaubten {} Bytes.",
            limits::SCRIPT
        )));
    }
    String::from_utf8(bytes).map_err(|_| {
        Error::invalid(crate::text!(
            "{path} is not UTF-8 text. Save it as UTF-8.",
            "{path} ist kein UTF-8-Text. Speichern Sie die Datei als UTF-8."
        ))
    })
}

/// The value of a `--zone` option.
pub fn zone(name: Option<&str>) -> Result<Option<Zone>> {
    name.map(Zone::parse).transpose().map_err(|error| naming_the_option(error.at("zone")))
}
