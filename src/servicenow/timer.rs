//! The Timer activity's variables as the options of a timer step.

use std::collections::HashMap;

use chrono::NaiveDateTime;
use toml_edit::InlineTable;

use super::export::Record;
use super::report::{FindingKind, Notes};
use super::schedule::Schedules;
use super::variables::Variables;
use crate::calendar::Zone;
use crate::calendar::{format_duration, parse_duration};
use crate::clock::Duration;
use crate::model::{check_path, limits};
use crate::text::{Text, excerpt};
use crate::{script, text};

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

/// What the timers of one workflow can refer to.
pub struct Timers<'a, 'export> {
    pub workflow: &'a Record,
    pub schedules: &'a mut Schedules<'export>,
    pub relatives: &'a Relatives<'a>,
}

impl Timers<'_, '_> {
    /// The error says why an operator must end the wait. A timer never fires at a guess.
    pub fn convert(
        &mut self,
        variables: &Variables,
        notes: &mut Notes,
    ) -> Result<InlineTable, (FindingKind, Text)> {
        if variables.get(TIMER_TYPE) == "relative_duration"
            && let Some(Err(reason)) = self.relatives.get(variables.get(RELATIVE_DURATION))
        {
            return Err((FindingKind::Manual, reason.clone()));
        }
        let mut timer = InlineTable::new();
        (self.source(variables, &mut timer, notes))
            .and_then(|()| self.schedule(variables, &mut timer, notes))
            .and_then(|()| self.zone(variables, &mut timer))
            .map_err(|reason| (FindingKind::Missing, reason))?;
        differences(&timer).into_iter().for_each(|it| notes.add(FindingKind::Differs, it));
        // ServiceNow computes the due time once.
        timer.insert("follow", false.into());
        Ok(timer)
    }

    /// Only the selectors count: the variables that they hide keep stale values.
    fn source(
        &self,
        variables: &Variables,
        timer: &mut InlineTable,
        notes: &mut Notes,
    ) -> Result<(), Text> {
        let kind = variables.get(TIMER_TYPE);
        let (key, value) = match kind {
            "" => {
                if variables.get(DURATION).is_empty() {
                    notes.add(
                        FindingKind::Assumed,
                        text!(
                            "Its duration is empty, so it fires at once.",
                            "Seine Dauer ist leer, daher löst er sofort aus."
                        ),
                    );
                }
                ("duration", format_duration(duration(variables.get(DURATION))?))
            }
            "script" if script::is_blank(variables.code(SCRIPT)) => {
                return Err(unreadable("script", ""));
            }
            "script" => ("script", variables.code(SCRIPT).to_owned()),
            "field" => ("field", path(variables.get(FIELD), "field")?),
            "relative_duration" => ("relative", self.relative(variables.get(RELATIVE_DURATION))?),
            _ => return Err(unreadable("timer_type", kind)),
        };
        timer.insert(key, value.into());
        if matches!(key, "field" | "relative") { modifier(variables, timer) } else { Ok(()) }
    }

    fn relative(&self, id: &str) -> Result<String, Text> {
        let built_in = || (id == TWO_BUSINESS_DAYS).then(|| "2 business days by 4pm".to_owned());
        self.relatives.get(id).cloned().and_then(Result::ok).or_else(built_in).ok_or_else(|| {
            text!(
                "The export lacks its relative duration, the cmn_relative_duration record \"{}\".",
                "Im Export fehlt seine relative Dauer, der cmn_relative_duration-Datensatz „{}“.",
                excerpt(id)
            )
        })
    }

    fn schedule(
        &mut self,
        variables: &Variables,
        timer: &mut InlineTable,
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
                timer.insert(
                    "schedule_field",
                    path(variables.get(SCHEDULE_FIELD), "schedule_field")?.into(),
                );
                return Ok(());
            }
            (other, _) => return Err(unreadable("schedule_type", other)),
        };
        if self.schedules.is_blocked(id) {
            let schedule = self.schedules.name(id, id);
            notes.add(
                FindingKind::Missing,
                text!(
                    "The timer fails until its schedule \"{schedule}\" is complete.",
                    "Der Timer scheitert, bis sein Zeitplan „{schedule}“ vollständig ist."
                ),
            );
        }
        timer.insert("schedule", name.into());
        Ok(())
    }

    fn zone(&self, variables: &Variables, timer: &mut InlineTable) -> Result<(), Text> {
        let (key, value) = match (variables.get(ZONE_TYPE), self.workflow.get("timezone")) {
            ("", _) | ("workflow_timezone", "") => return Ok(()),
            ("workflow_timezone", name) => {
                ("zone", zone_named(name).map(|_| "workflow".to_owned())?)
            }
            ("user_specified_timezone", _) => {
                ("zone", zone_named(variables.get(ZONE))?.name().to_owned())
            }
            ("from_field_timezone", _) => {
                ("zone_field", path(variables.get(ZONE_FIELD), "timezone_field")?)
            }
            (other, _) => return Err(unreadable("timezone_type", other)),
        };
        timer.insert(key, value.into());
        Ok(())
    }
}

fn modifier(variables: &Variables, timer: &mut InlineTable) -> Result<(), Text> {
    let (key, value) = match (variables.get(MODIFIER), variables.get(PERCENTAGE)) {
        ("", _) | ("percentage", "") => return Ok(()),
        ("percentage", text) => {
            let percent = text.parse().ok().filter(|it| (0.0..=limits::PERCENT).contains(it));
            let percent: f64 = percent.ok_or_else(|| unreadable("percentage", text))?;
            (
                "percent",
                if percent.fract() == 0.0 { (percent as i64).into() } else { percent.into() },
            )
        }
        ("before", _) => ("before", format_duration(duration(variables.get(TIME_BEFORE))?).into()),
        ("after", _) => ("after", format_duration(duration(variables.get(TIME_AFTER))?).into()),
        (other, _) => return Err(unreadable("modifier", other)),
    };
    timer.insert(key, value);
    Ok(())
}

/// The ways in which these options behave otherwise than in ServiceNow.
fn differences(timer: &InlineTable) -> Vec<Text> {
    let has = |keys: &[&str]| keys.iter().any(|key| timer.contains_key(key));
    let is_scheduled = has(&["schedule", "schedule_field"]);
    let mut found = Vec::new();
    if has(&["relative"]) && has(&["percent", "before", "after"]) && is_scheduled {
        found.push(text!(
            "Its Wait adjustment counts working time. ServiceNow counts elapsed time, and can fire outside the schedule.",
            "Seine Anpassung unter „Warten“ zählt Arbeitszeit. ServiceNow zählt verstrichene Zeit und kann außerhalb des Zeitplans auslösen."
        ));
    }
    if has(&["relative"]) && !is_scheduled {
        found.push(text!(
            "It has no schedule, so its business days are Monday to Friday. ServiceNow may count weekends.",
            "Er hat keinen Zeitplan, daher sind Montag bis Freitag Geschäftstage. ServiceNow zählt womöglich Wochenenden mit."
        ));
    }
    if has(&["field"]) && is_scheduled {
        found.push(text!(
            "If its field is a date outside the schedule's hours, it fires at the next opening.",
            "Liegt das Datum in seinem Feld außerhalb des Zeitplans, löst er bei der nächsten Öffnung aus."
        ));
    }
    if has(&["field", "script"]) {
        found.push(text!(
            "If its field or answer is empty, it fails. ServiceNow fires at once.",
            "Ist sein Feld oder „answer“ leer, scheitert er. ServiceNow löst sofort aus."
        ));
    }
    if has(&["schedule_field", "zone_field"]) {
        found.push(text!(
            "If the field for its schedule or zone is empty or unknown, it fails. ServiceNow ignores the field.",
            "Ist das Feld für Zeitplan oder Zeitzone leer oder unbekannt, scheitert er. ServiceNow übergeht das Feld."
        ));
    }
    found
}

/// `1970-01-02 03:00:00` is 27 hours, and nothing is zero.
pub fn duration(text: &str) -> Result<Duration, Text> {
    let since_epoch = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S");
    let length = match since_epoch {
        Ok(time) => Some(Duration::millis(time.and_utc().timestamp_millis())),
        Err(_) if text.is_empty() => Some(Duration::ZERO),
        Err(_) => parse_duration(text).ok(),
    };
    length
        .filter(|it| (Duration::ZERO..=Duration::MAX).contains(it))
        .ok_or_else(|| unreadable("duration", text))
}

fn path(text: &str, variable: &str) -> Result<String, Text> {
    check_path(text).map(|()| text.to_owned()).map_err(|_| unreadable(variable, text))
}

fn unreadable(variable: &str, value: &str) -> Text {
    text!(
        "Its {variable} \"{}\" cannot be converted.",
        "Sein Wert „{}“ für {variable} lässt sich nicht umwandeln.",
        excerpt(value)
    )
}

fn zone_named(name: &str) -> Result<Zone, Text> {
    Zone::of_java(name).map_err(|error| error.message)
}
