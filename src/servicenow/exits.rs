//! An activity's conditions and transitions as routes.
//!
//! ServiceNow takes every exit whose condition holds, and the `else` exits if none does. A
//! condition that only looks at `activity.result` is decided here; any other needs an `if` step.

use super::query::bracketed;
use super::step::{DONE, Outcomes, Routes};
use crate::model::outcome;

/// A `wf_condition`, and the steps that its transitions lead to.
pub struct Exit<'a> {
    pub name: &'a str,
    pub test: Test<'a>,
    pub to: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Test<'a> {
    Always,
    /// `activity.result` is one of these.
    Results(Vec<&'a str>),
    Script(&'a str),
    Else,
}

/// An `if` step that a condition needs.
pub struct Check {
    pub name: String,
    pub condition: String,
    pub yes: Vec<String>,
    pub no: Vec<String>,
}

impl<'a> Test<'a> {
    pub fn of(condition: &'a str) -> Self {
        let condition = condition.trim().trim_end_matches(';').trim_end();
        if matches!(condition, "" | "true") {
            return Self::Always;
        }
        let whole = |part| compared_result(part).filter(|(_, rest)| rest.trim().is_empty());
        let results = condition
            .split("||")
            .map(|part| Some(whole(part.trim().strip_prefix("activity.result")?)?.0));
        results.collect::<Option<_>>().map_or(Self::Script(condition), Self::Results)
    }

    fn results(&self) -> Vec<&'a str> {
        match self {
            Self::Results(results) => results.clone(),
            Self::Script(code) => code
                .split("activity.result")
                .skip(1)
                .filter_map(|after| Some(compared_result(after)?.0))
                .collect(),
            Self::Always | Self::Else => Vec::new(),
        }
    }

    fn names(&self, outcome: &str) -> bool {
        let means = |result: &&str| {
            *result == outcome || (*result, outcome) == ("complete", outcome::COMPLETED)
        };
        matches!(self, Self::Results(results) if results.iter().any(means))
    }
}

/// Reads `== 'yes'` or `== 3`, and gives the value and what follows.
fn compared_result(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start().strip_prefix("==")?.trim_start_matches('=').trim_start();
    let (value, rest) = match text.chars().next()? {
        quote @ ('\'' | '"') => text[1..].split_once(quote)?,
        _ => text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len())),
    };
    (!value.is_empty() && !value.contains('\\')).then_some((value, rest))
}

/// `name_check` gives the name for the `if` step of an exit.
pub fn route(
    outcomes: &Outcomes,
    exits: &[Exit],
    mut name_check: impl FnMut(&str) -> String,
) -> (Routes, Vec<Check>) {
    let named = || exits.iter().flat_map(|exit| exit.test.results());
    let outcomes = match outcomes {
        Outcomes::OfOperator => return (offered(exits), Vec::new()),
        Outcomes::OfScript => distinct(named().chain([outcome::COMPLETED])),
        // Cancelling a timer ends its branch, unless an exit asks for that result.
        Outcomes::Fixed(all) => all
            .iter()
            .copied()
            .filter(|it| *it != outcome::CANCELLED || named().any(|name| name == *it))
            .collect(),
    };
    let mut checks: Vec<Check> = Vec::new();
    let mut scripted = Vec::new();
    for exit in exits {
        if let Test::Script(condition) = exit.test {
            scripted.push(condition);
            checks.push(Check {
                name: name_check(exit.name),
                condition: condition.to_owned(),
                yes: exit.to.clone(),
                no: Vec::new(),
            });
        }
    }
    let asked: Vec<String> = checks.iter().map(|check| check.name.clone()).collect();
    let holds = |exit: &Exit, outcome| exit.test == Test::Always || exit.test.names(outcome);
    let is_decided = |outcome| exits.iter().any(|exit| holds(exit, outcome));
    let mut otherwise = targets(exits, |exit| exit.test == Test::Else);
    if !checks.is_empty() && !otherwise.is_empty() && !outcomes.iter().all(|it| is_decided(it)) {
        if let [only] = checks.as_mut_slice()
            && !outcomes.iter().any(|it| is_decided(it))
        {
            only.no = std::mem::take(&mut otherwise);
        } else {
            let none = scripted.iter().map(|code| format!("!{}", bracketed(code)));
            let name = name_check("Else");
            let yes = std::mem::replace(&mut otherwise, vec![name.clone()]);
            checks.push(Check {
                name,
                condition: none.collect::<Vec<_>>().join(" && "),
                yes,
                no: Vec::new(),
            });
        }
    }
    let routes = outcomes.iter().map(|outcome| {
        let decided = if is_decided(outcome) {
            targets(exits, |exit| holds(exit, outcome))
        } else {
            otherwise.clone()
        };
        ((*outcome).to_owned(), [asked.clone(), decided].concat())
    });
    (routes.collect(), checks)
}

/// A manual step offers each result that an exit names, and each other exit by its own name,
/// because its condition is about a task or approval that does not exist here.
fn offered(exits: &[Exit]) -> Routes {
    let choices = |exit: &Exit| match &exit.test {
        Test::Always => Vec::new(),
        Test::Results(results) => results.iter().map(|result| (*result).to_owned()).collect(),
        Test::Script(_) | Test::Else if exit.name.is_empty() => vec!["other".to_owned()],
        Test::Script(_) | Test::Else => vec![exit.name.to_lowercase()],
    };
    let mut outcomes = distinct(exits.iter().flat_map(choices));
    let is_always = |exit: &Exit| exit.test == Test::Always;
    if outcomes.is_empty() || (exits.iter().any(is_always) && !outcomes.iter().any(|it| it == DONE))
    {
        outcomes.insert(0, DONE.to_owned());
    }
    let route = |outcome: String| {
        let to = targets(exits, |exit| is_always(exit) || choices(exit).contains(&outcome));
        (outcome, to)
    };
    outcomes.into_iter().map(route).collect()
}

fn targets(exits: &[Exit], is_taken: impl Fn(&Exit) -> bool) -> Vec<String> {
    distinct(exits.iter().filter(|exit| is_taken(exit)).flat_map(|exit| exit.to.iter().cloned()))
}

fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    items.filter(|item| seen.insert(item.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_comparisons_are_results() {
        assert_eq!(Test::of(" true; "), Test::Always);
        assert_eq!(
            Test::of("activity.result=='a' || activity.result === 3"),
            Test::Results(vec!["a", "3"])
        );
        for code in [
            "activity.result != 'a'",
            "activity.result == 'a' && current.b",
            "activity.result == yes",
        ] {
            assert_eq!(Test::of(code), Test::Script(code));
        }
    }
}
