//! The Timer activity's variables as the options of a timer step.

use std::collections::HashMap;

use chrono::NaiveDateTime;

use super::record::Record;
use super::report::{FindingKind, Notes};
use super::schedule::Schedules;
use super::variables::Variables;
use crate::calendar::{Zone, format_duration, parse_duration};
use crate::clock::Duration;
use crate::model::{TimerRequest, check_path, limits};
use crate::text;
use crate::text::{Text, excerpt};

const TIMER_TYPE: &str = "21f80cd00a0a0b2101fcd5b5defc0810";
const DURATION: &str = "c35dc0df0a0a0ba96248a7098d737925";
const RELATIVE_DURATION: &str = "220cd53d0a0a0b214103bdc2ec5c7ab4";
const FIELD: &str = "21fd462c0a0a0b211c997276d7806c03";
const SCRIPT: &str = "293493710a0a0b2115e3e5b4fce1d12a";
const MODIFIER: &str = "220dc5a40a0a0b2109fbd28b8c4b6213";
const PERCENTAGE: &str = "292b2f0e0a0a0b215aa2dd2cbc578dc5";
const TIME_BEFORE: &str = "292bd15e0a0a0b215a040c701033e3c5";
const TIME_AFTER: &str = "292c91070a0a0b212543d91ffde5014c";
const SCHEDULE_TYPE: &str = "4cba34da0a0a0b5200798c86eafe1203";
const SCHEDULE: &str = "4cc4a4030a0a0b52007334f001376dc5";
const SCHEDULE_FIELD: &str = "4cc6788c0a0a0b5200e6743c94001b16";
const ZONE_TYPE: &str = "4cbfe48a0a0a0b5200cf8b82cc6685f1";
const ZONE: &str = "4cc836da0a0a0b520083ebc07da2f47c";
const ZONE_FIELD: &str = "4cc740fe0a0a0b520025dcf8e2ff78e7";
const TWO_BUSINESS_DAYS: &str = "3bf802c20a0a0b52008e2859cd8abcf2";

/// The export's relative durations by id: the name in the config, or why it is not there.
pub type Relatives<'a> = HashMap<&'a str, Result<String, Text>>;

/// Converts the timers of one workflow, and holds what they can refer to.
pub struct TimerConverter<'a, 'export> {
    pub workflow: &'a Record,
    pub schedules: &'a mut Schedules<'export>,
    pub relatives: &'a Relatives<'a>,
}

impl TimerConverter<'_, '_> {
    /// A timer never fires at a guess, so the error says why an operator must end the wait.
    pub fn convert(
        &mut self,
        variables: &Variables,
        notes: &mut Notes,
    ) -> Result<TimerRequest, (FindingKind, Text)> {
        if variables.get(TIMER_TYPE) == "relative_duration"
            && let Some(Err(reason)) = self.relatives.get(variables.get(RELATIVE_DURATION))
        {
            return Err((FindingKind::Manual, reason.clone()));
        }
        let timer =
            self.options(variables, notes).map_err(|reason| (FindingKind::Missing, reason))?;
        for difference in differences(&timer) {
            notes.add(FindingKind::Differs, difference);
        }
        Ok(timer)
    }

    /// Reads the options that the form's selectors show. The hidden variables keep stale values.
    fn options(&mut self, variables: &Variables, notes: &mut Notes) -> Result<TimerRequest, Text> {
        // ServiceNow computes the due time once.
        let mut timer = TimerRequest { follow: Some(false), ..TimerRequest::default() };
        self.set_source(variables, &mut timer, notes)?;
        if timer.field.is_some() || timer.relative.is_some() {
            set_wait(variables, &mut timer)?;
        }
        self.set_schedule(variables, &mut timer, notes)?;
        self.set_zone(variables, &mut timer)?;
        Ok(timer)
    }

    fn set_source(
        &self,
        variables: &Variables,
        timer: &mut TimerRequest,
        notes: &mut Notes,
    ) -> Result<(), Text> {
        match variables.get(TIMER_TYPE) {
            "" => {
                if variables.get(DURATION).is_empty() {
                    let assumed = text!(
                        "Its duration is empty, so it fires at once.",
                        "Seine Dauer ist leer, daher löst er sofort aus."
                    );
                    notes.add(FindingKind::Assumed, assumed);
                }
                timer.duration = Some(format_duration(duration(variables.get(DURATION))?));
            }
            "script" => {
                let code = variables.script(SCRIPT).ok_or_else(|| unreadable("script", ""))?;
                timer.script = Some(code.to_owned());
            }
            "field" => timer.field = Some(path(variables.get(FIELD), "field")?),
            "relative_duration" => {
                timer.relative = Some(self.relative_name(variables.get(RELATIVE_DURATION))?);
            }
            other => return Err(unreadable("timer_type", other)),
        }
        Ok(())
    }

    fn relative_name(&self, id: &str) -> Result<String, Text> {
        match self.relatives.get(id) {
            Some(Ok(name)) => Ok(name.clone()),
            _ if id == TWO_BUSINESS_DAYS => Ok("2 business days by 4pm".to_owned()),
            _ => Err(text!(
                "The export lacks its relative duration, the cmn_relative_duration record \"{}\".",
                "Im Export fehlt seine relative Dauer, der cmn_relative_duration-Datensatz „{}“.",
                excerpt(id)
            )),
        }
    }

    fn set_schedule(
        &mut self,
        variables: &Variables,
        timer: &mut TimerRequest,
        notes: &mut Notes,
    ) -> Result<(), Text> {
        let (id, name) = match (variables.get(SCHEDULE_TYPE), variables.get(SCHEDULE)) {
            ("", _) => return Ok(()),
            ("workflow_schedule", _) => match self.workflow.get("schedule") {
                "" => return Ok(()),
                id => (id, "workflow".to_owned()),
            },
            ("user_specified_schedule", "") => {
                return Err(unreadable("user_specified_schedule", ""));
            }
            ("user_specified_schedule", id) => (id, self.schedules.name(id, id)),
            ("from_field_schedule", _) => {
                timer.schedule_field = Some(path(variables.get(SCHEDULE_FIELD), "schedule_field")?);
                return Ok(());
            }
            (other, _) => return Err(unreadable("schedule_type", other)),
        };
        if self.schedules.is_incomplete(id) {
            let schedule = self.schedules.name(id, id);
            notes.add(
                FindingKind::Missing,
                text!(
                    "The timer fails until its schedule \"{schedule}\" is complete.",
                    "Der Timer scheitert, bis sein Zeitplan „{schedule}“ vollständig ist."
                ),
            );
        }
        timer.schedule = Some(name);
        Ok(())
    }

    fn set_zone(&self, variables: &Variables, timer: &mut TimerRequest) -> Result<(), Text> {
        match (variables.get(ZONE_TYPE), self.workflow.get("timezone")) {
            ("", _) | ("workflow_timezone", "") => {}
            ("workflow_timezone", name) => {
                // With an unknown zone the workflow gets none, and the timer would count in GMT.
                zone_named(name)?;
                timer.zone = Some("workflow".to_owned());
            }
            ("user_specified_timezone", _) => {
                timer.zone = Some(zone_named(variables.get(ZONE))?.name().to_owned());
            }
            ("from_field_timezone", _) => {
                timer.zone_field = Some(path(variables.get(ZONE_FIELD), "timezone_field")?);
            }
            (other, _) => return Err(unreadable("timezone_type", other)),
        }
        Ok(())
    }
}

/// Sets the Wait adjustment, which the export calls the modifier.
fn set_wait(variables: &Variables, timer: &mut TimerRequest) -> Result<(), Text> {
    match (variables.get(MODIFIER), variables.get(PERCENTAGE)) {
        ("", _) | ("percentage", "") => {}
        ("percentage", text) => match text.parse::<f64>() {
            Ok(percent) if (0.0..=limits::PERCENT).contains(&percent) => {
                timer.percent = Some(percent.to_string());
            }
            _ => return Err(unreadable("percentage", text)),
        },
        ("before", _) => {
            timer.before = Some(format_duration(duration(variables.get(TIME_BEFORE))?));
        }
        ("after", _) => timer.after = Some(format_duration(duration(variables.get(TIME_AFTER))?)),
        (other, _) => return Err(unreadable("modifier", other)),
    }
    Ok(())
}

/// The ways in which these options behave otherwise than in ServiceNow.
fn differences(timer: &TimerRequest) -> Vec<Text> {
    let is_scheduled = timer.schedule.is_some() || timer.schedule_field.is_some();
    let is_adjusted = timer.percent.is_some() || timer.before.is_some() || timer.after.is_some();
    let mut found = Vec::new();
    if timer.relative.is_some() && is_adjusted && is_scheduled {
        found.push(text!(
            "Its Wait adjustment counts working time. ServiceNow counts elapsed time, and can fire outside the schedule.",
            "Seine Anpassung unter „Warten“ zählt Arbeitszeit. ServiceNow zählt verstrichene Zeit und kann außerhalb des Zeitplans auslösen."
        ));
    }
    if timer.relative.is_some() && !is_scheduled {
        found.push(text!(
            "It has no schedule, so its business days are Monday to Friday. ServiceNow may count weekends.",
            "Er hat keinen Zeitplan, daher sind Montag bis Freitag Geschäftstage. ServiceNow zählt womöglich Wochenenden mit."
        ));
    }
    if timer.field.is_some() && is_scheduled {
        found.push(text!(
            "If its field is a date outside the schedule's hours, it fires at the next opening.",
            "Liegt das Datum in seinem Feld außerhalb des Zeitplans, löst er bei der nächsten Öffnung aus."
        ));
    }
    if timer.field.is_some() || timer.script.is_some() {
        found.push(text!(
            "If its field or answer is empty, it fails. ServiceNow fires at once.",
            "Ist sein Feld oder „answer“ leer, scheitert er. ServiceNow löst sofort aus."
        ));
    }
    if timer.schedule_field.is_some() || timer.zone_field.is_some() {
        found.push(text!(
            "If the field for its schedule or zone is empty or unknown, it fails. ServiceNow ignores the field.",
            "Ist das Feld für Zeitplan oder Zeitzone leer oder unbekannt, scheitert er. ServiceNow übergeht das Feld."
        ));
    }
    found
}

/// Reads a duration as an export writes it: `1970-01-02 03:00:00` is 27 hours, and empty text is zero.
pub fn duration(text: &str) -> Result<Duration, Text> {
    let since_epoch = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S");
    let length = match since_epoch {
        Ok(time) => Some(Duration::millis(time.and_utc().timestamp_millis())),
        Err(_) if text.is_empty() => Some(Duration::ZERO),
        Err(_) => parse_duration(text).ok(),
    };
    length
        .filter(|length| (Duration::ZERO..=Duration::MAX).contains(length))
        .ok_or_else(|| unreadable("duration", text))
}

fn path(text: &str, variable: &str) -> Result<String, Text> {
    check_path(text).map(|()| text.to_owned()).map_err(|_| unreadable(variable, text))
}

pub fn unreadable(variable: &str, value: &str) -> Text {
    text!(
        "Its {variable} \"{}\" cannot be converted.",
        "Sein Wert „{}“ für {variable} lässt sich nicht umwandeln.",
        excerpt(value)
    )
}

fn zone_named(name: &str) -> Result<Zone, Text> {
    Zone::of_java(name).map_err(|error| error.message)
}
