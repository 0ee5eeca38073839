//! Answers what a running script asks about properties and schedules.

use serde_json::{Value, json};

use super::protocol::{CalendarName, CalendarQuery, Question, Reply, ScheduleName};
use super::request::Scope;
use crate::Result;
use crate::calendar::Calendar;

pub fn answer(question: Question, scope: &Scope) -> Reply {
    let answer = match question {
        Question::Property(name) => Ok(json!(scope.catalog.properties.get(&name))),
        Question::Relative(name) => scope.catalog.relative(&name).map(|relative| json!(relative)),
        Question::Calendar(name, query) => answer_from_calendar(&name, query, scope),
    };
    answer.map_err(|error| error.message)
}

fn answer_from_calendar(name: &CalendarName, query: CalendarQuery, scope: &Scope) -> Result<Value> {
    let schedule = match &name.schedule {
        ScheduleName::None => None,
        ScheduleName::InForce => scope.schedule,
        ScheduleName::Named(name) => Some(scope.catalog.schedule(name)?),
    };
    let calendar = match schedule {
        Some(schedule) => schedule.calendar(name.zone),
        None => Calendar::elapsed(name.zone),
    };
    Ok(match query {
        CalendarQuery::Name => json!(schedule.map(|schedule| schedule.name())),
        CalendarQuery::Add(from, amount) => json!(calendar.add(from, amount)?),
        CalendarQuery::Between(from, to) => {
            calendar.check_coverage(from)?;
            calendar.check_coverage(to)?;
            json!(calendar.between(from, to))
        }
        CalendarQuery::IsOpen(at) => {
            calendar.check_coverage(at)?;
            json!(calendar.is_open(at))
        }
        CalendarQuery::NextOpen(at) => {
            calendar.check_coverage(at)?;
            json!(calendar.next_open(at).ok())
        }
        CalendarQuery::Target(start, days) => json!(days.target(start, &calendar)?),
    })
}
