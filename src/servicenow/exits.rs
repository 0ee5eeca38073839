//! An activity's conditions and transitions as routes.
//!
//! ServiceNow takes every exit whose condition holds, and the `else` exits if none does. A
//! condition that only looks at `activity.result` is decided here; any other needs a step.

use super::exit_steps::{self, ScriptedExit};
use super::port::ScriptPorter;
use super::query::literal;
use super::scratchpad::Scratchpad;
use super::step::{DONE, Kind, Outcomes, Routes, Sends, Step, distinct};
use super::writer::Names;
use crate::model::outcome;
use crate::script;

/// A `wf_condition`, and the steps that its transitions lead to.
pub struct Exit<'a> {
    pub name: &'a str,
    pub condition: Condition<'a>,
    pub to: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Condition<'a> {
    /// It holds even when the activity fails.
    Always,
    /// It holds unless the activity fails.
    Succeeded,
    /// `activity.result` is one of these. A failure is the result `error`.
    Results(Vec<&'a str>),
    /// It has to be run to be decided.
    Script(&'a str),
    /// It holds when no other does.
    Else,
    /// The export lacks the condition.
    Unknown,
}

impl<'a> Condition<'a> {
    pub fn of(condition: &'a str) -> Self {
        let condition = condition.trim().trim_end_matches(';').trim_end();
        if condition.is_empty() || condition.eq_ignore_ascii_case("true") {
            return Self::Always;
        }
        if is_success(condition) {
            return Self::Succeeded;
        }
        // Only `Always` and `error` hold after a failure, so other tests need not exclude one.
        if let Some((test, guard)) = condition.rsplit_once("&&")
            && is_success(guard)
            && !test.contains("||")
        {
            return match Self::of(test) {
                Self::Always => Self::Succeeded,
                other => other,
            };
        }
        let results = condition.split("||").map(tested_result).collect::<Option<_>>();
        results.map_or(Self::Script(condition), Self::Results)
    }

    /// The values that it compares `activity.result` with.
    fn results(&self) -> Vec<&'a str> {
        match self {
            Self::Results(results) => results.clone(),
            Self::Script(code) => code
                .split("activity.result")
                .skip(1)
                .filter_map(|after| Some(compared_result(after)?.0))
                .collect(),
            Self::Always | Self::Succeeded | Self::Else | Self::Unknown => Vec::new(),
        }
    }

    /// Whether the outcome alone makes it hold.
    fn holds_for(&self, outcome: &str) -> bool {
        match self {
            Self::Always => true,
            Self::Succeeded => outcome != outcome::ERROR,
            Self::Results(all) => all.contains(&outcome) || all.contains(&result_of(outcome)),
            Self::Script(_) | Self::Else | Self::Unknown => false,
        }
    }
}

/// Reads a test such as `activity.result == 'yes'`, and gives the result for which it holds.
fn tested_result(test: &str) -> Option<&str> {
    let test = test.trim();
    match test.strip_prefix("activity.state") {
        Some(after) if only_compared(after) == Some("faulted") => Some(outcome::ERROR),
        Some(_) => None,
        None => only_compared(test.strip_prefix("activity.result")?),
    }
}

/// Whether `test` says only that the activity did not fail.
fn is_success(test: &str) -> bool {
    let plain = test.replace([' ', '\t'], "").replace('"', "'").replace("!==", "!=");
    matches!(
        plain.replace("===", "==").as_str(),
        "activity.state!='faulted'" | "activity.state=='finished'"
    )
}

/// ServiceNow's word for an outcome.
fn result_of(outcome: &str) -> &str {
    if outcome == outcome::COMPLETED { "complete" } else { outcome }
}

/// Reads a comparison after which nothing follows, and gives its value.
fn only_compared(text: &str) -> Option<&str> {
    let (value, rest) = compared_result(text)?;
    rest.trim().is_empty().then_some(value)
}

/// Reads `== 'yes'` or `== 3`, and gives the value and what follows.
fn compared_result(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start().strip_prefix("==")?.trim_start_matches('=').trim_start();
    let (value, rest) = match text.chars().next()? {
        quote @ ('\'' | '"') => text[1..].split_once(quote)?,
        _ => text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len())),
    };
    // An escape would have to be interpreted, so such a condition is left to a script.
    if value.is_empty() || value.contains('\\') {
        return None;
    }
    Some((value, rest))
}

/// Gives `step` its routes, and returns the steps that its scripted conditions need.
pub fn route(
    step: &mut Step,
    exits: &[Exit],
    names: &mut Names,
    porter: &mut ScriptPorter,
    scratchpad: &Scratchpad,
) -> Vec<Step> {
    if step.body.is_manual() {
        step.routes = offered(exits);
        return Vec::new();
    }
    let scripted = scripted_exits(step, exits, scratchpad);
    // Outcomes that leave the same to decide share the steps that decide it.
    let mut deciders: Vec<(Undecided, String)> = Vec::new();
    let mut steps = Vec::new();
    for outcome in outcomes_to_route(&step.body.outcomes, exits) {
        let mut to = targets(exits, |exit| exit.condition.holds_for(outcome));
        let undecided = Undecided::after(outcome, step, exits, &scripted);
        if undecided.exits.is_empty() {
            to.extend(undecided.otherwise);
        } else if let Some((_, name)) = deciders.iter().find(|(known, _)| *known == undecided) {
            to.insert(0, name.clone());
        } else {
            let name = names.claim(&format!("{}: which exit?", step.name));
            to.insert(0, name.clone());
            let Undecided { exits, otherwise } = &undecided;
            steps.extend(exit_steps::steps(&name, exits, otherwise, names, porter));
            deciders.push((undecided, name));
        }
        step.routes.push((outcome.to_owned(), distinct(to)));
    }
    // Without an exit of its own, a failure holds the run.
    let is_for_errors = |exit: &Exit| {
        matches!(exit.condition, Condition::Results(_)) && exit.condition.holds_for(outcome::ERROR)
    };
    if step.body.can_fail() && !targets(exits, is_for_errors).is_empty() {
        let to = targets(exits, |exit| exit.condition.holds_for(outcome::ERROR));
        step.routes.push((outcome::ERROR.to_owned(), to));
    }
    steps
}

/// Lists the outcomes that get a route, apart from a failure.
fn outcomes_to_route<'a>(of_step: &Outcomes, exits: &[Exit<'a>]) -> Vec<&'a str> {
    let named: Vec<_> = exits.iter().flat_map(|exit| exit.condition.results()).collect();
    let mut outcomes = match of_step {
        Outcomes::Fixed(all) => {
            // Cancelling a timer ends its branch, unless an exit asks for that result.
            let is_routed = |name: &&str| *name != outcome::CANCELLED || named.contains(name);
            all.iter().copied().filter(is_routed).collect()
        }
        Outcomes::OfScript | Outcomes::OfOperator => {
            distinct(named.into_iter().chain([outcome::COMPLETED]))
        }
    };
    outcomes.retain(|name| *name != outcome::ERROR);
    outcomes
}

/// What is still to be decided once a step's outcome is known.
#[derive(PartialEq)]
struct Undecided {
    exits: Vec<ScriptedExit>,
    /// The steps that follow if none of these exits holds.
    otherwise: Vec<String>,
}

impl Undecided {
    fn after(outcome: &str, step: &Step, all: &[Exit], scripted: &[ScriptedExit]) -> Self {
        let has_an_exit = all.iter().any(|exit| exit.condition.holds_for(outcome));
        let otherwise = if has_an_exit {
            Vec::new()
        } else {
            targets(all, |exit| exit.condition == Condition::Else)
        };
        let mut exits = scripted.to_vec();
        if otherwise.is_empty() {
            // An exit that leads nowhere matters only by keeping the else exits from being taken.
            exits.retain(|exit| !exit.to.is_empty());
        }
        if matches!(step.body.outcomes, Outcomes::Fixed(_)) {
            let result = literal(result_of(outcome));
            for exit in &mut exits {
                exit.code = script::renamed(&exit.code, "activity.result", &result);
            }
        }
        Self { exits, otherwise }
    }
}

/// Collects the exits that the outcome alone does not decide.
fn scripted_exits(step: &mut Step, exits: &[Exit], scratchpad: &Scratchpad) -> Vec<ScriptedExit> {
    let mut scripted = Vec::new();
    for Exit { name, condition, to } in exits {
        let (code, obstacle) = match condition {
            Condition::Script(code) => (*code, scratchpad.check(code).err()),
            Condition::Unknown => ("", Some(exit_steps::unknown_condition())),
            _ => continue,
        };
        scripted.push(ScriptedExit {
            name: (*name).to_owned(),
            source: code.to_owned(),
            code: code.to_owned(),
            to: to.clone(),
            obstacle,
        });
    }
    // In ServiceNow a condition sees the `answer` of the activity's script.
    keep_for_conditions(step, "answer", &mut scripted);
    // The steps that send come in between, and have results of their own.
    if step.body.sends == Sends::Queue && matches!(step.body.outcomes, Outcomes::OfScript) {
        keep_for_conditions(step, "activity.result", &mut scripted);
    }
    scripted
}

/// If a condition reads the variable `name`, this makes the step's script save it in the
/// scratchpad, and the conditions read it from there.
fn keep_for_conditions(step: &mut Step, name: &str, scripted: &mut [ScriptedExit]) {
    let Kind::Script(code) = &mut step.body.kind else { return };
    let kept = format!("workflow.scratchpad[{}]", literal(&format!("{name} of {}", step.name)));
    let mut is_read = false;
    for exit in scripted {
        let renamed = script::renamed(&exit.code, name, &kept);
        is_read |= renamed != exit.code;
        exit.code = renamed;
    }
    if is_read {
        *code = format!("{}\n;{kept} = {name};\n", code.trim_end());
    }
}

/// A manual step offers each result that an exit names, and each other exit by its own name,
/// because its condition is about a task or approval that does not exist here.
fn offered(exits: &[Exit]) -> Routes {
    let choices = |exit: &Exit| match &exit.condition {
        Condition::Always | Condition::Succeeded => Vec::new(),
        Condition::Results(results) => results.iter().map(|result| (*result).to_owned()).collect(),
        _ if exit.name.is_empty() => vec!["other".to_owned()],
        _ => vec![exit.name.to_lowercase()],
    };
    let mut outcomes = distinct(exits.iter().flat_map(choices));
    let leads_on_anyway = !targets(exits, |exit| exit.condition.holds_for(DONE)).is_empty();
    let can_only_fail = outcomes.iter().all(|name| name == outcome::ERROR);
    if can_only_fail || (leads_on_anyway && !outcomes.iter().any(|name| name == DONE)) {
        outcomes.insert(0, DONE.to_owned());
    }
    let route = |outcome: String| {
        let is_taken =
            |exit: &Exit| exit.condition.holds_for(&outcome) || choices(exit).contains(&outcome);
        let to = targets(exits, is_taken);
        (outcome, to)
    };
    outcomes.into_iter().map(route).collect()
}

/// The steps that the taken exits lead to, each once.
fn targets(exits: &[Exit], is_taken: impl Fn(&Exit) -> bool) -> Vec<String> {
    distinct(exits.iter().filter(|exit| is_taken(exit)).flat_map(|exit| exit.to.iter().cloned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_comparisons_are_results() {
        assert_eq!(Condition::of(" true; "), Condition::Always);
        assert_eq!(Condition::of("true && activity.state != 'faulted'"), Condition::Succeeded);
        assert_eq!(
            Condition::of("activity.state === \"faulted\""),
            Condition::Results(vec!["error"])
        );
        assert_eq!(
            Condition::of("activity.result=='a' || activity.result === 3"),
            Condition::Results(vec!["a", "3"])
        );
        for code in [
            "activity.result != 'a'",
            "activity.result == 'a' && current.b",
            "activity.result == yes",
        ] {
            assert_eq!(Condition::of(code), Condition::Script(code));
        }
    }
}
