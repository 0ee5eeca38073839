//! An activity's conditions and transitions as routes.
//!
//! ServiceNow takes every exit whose condition holds, and the `else` exits if none does. A
//! condition that only looks at `activity.result` is decided here; any other needs a step.

use super::query::{bracketed, literal};
use super::report::FindingKind;
use super::step::{DONE, Outcomes, Routes, Step, Work};
use super::writer::Names;
use crate::model::outcome;
use crate::text;
use crate::text::excerpt;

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
    /// The activity failed, which here stops the run at its step.
    Faulted,
}

/// Each combination of this many scripted exits gets a route.
const MOST_COMBINED: usize = 4;

impl<'a> Test<'a> {
    pub fn of(condition: &'a str) -> Self {
        let condition = condition.trim().trim_end_matches(';').trim_end();
        match condition.replace(' ', "").replace('"', "'").as_str() {
            "" | "true" | "true&&activity.state!='faulted'" | "activity.state!='faulted'" => {
                return Self::Always;
            }
            "activity.state=='faulted'" => return Self::Faulted,
            _ => {}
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
            Self::Always | Self::Else | Self::Faulted => Vec::new(),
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

/// Gives `step` its routes, and returns the steps that its scripted conditions need.
pub fn route(step: &mut Step, exits: &[Exit], names: &mut Names) -> Vec<Step> {
    let named = || exits.iter().flat_map(|exit| exit.test.results());
    let outcomes = match &step.work.outcomes {
        Outcomes::OfOperator => {
            step.routes = offered(exits);
            return Vec::new();
        }
        Outcomes::OfScript => distinct(named().chain([outcome::COMPLETED])),
        // Cancelling a timer ends its branch, unless an exit asks for that result.
        Outcomes::Fixed(all) => (all.iter().copied())
            .filter(|it| *it != outcome::CANCELLED || named().any(|name| name == *it))
            .collect(),
    };
    for exit in exits.iter().filter(|exit| exit.test == Test::Faulted && !exit.to.is_empty()) {
        step.notes.add(FindingKind::LeftOut, text!(
            "Its exit \"{}\" is never taken: a step that fails holds the run until it is retried.",
            "Sein Ausgang „{}“ wird nie genommen: Ein gescheiterter Schritt hält den Lauf bis zur Wiederholung an.",
            excerpt(exit.name)
        ));
    }
    let scripted = scripted(step, exits);
    let mut checks: Vec<(Vec<String>, Step)> = Vec::new();
    for outcome in outcomes {
        let holds = |exit: &Exit| exit.test == Test::Always || exit.test.names(outcome);
        let mut to = targets(exits, holds);
        let otherwise = targets(exits, |exit| exit.test == Test::Else && !exits.iter().any(holds));
        if scripted.is_empty() {
            to.extend(otherwise);
        } else if let Some((_, check)) = checks.iter().find(|(known, _)| *known == otherwise) {
            to.insert(0, check.name.clone());
        } else {
            let name = names.claim(&format!("{}: which exit?", step.name));
            to.insert(0, name.clone());
            checks.push((otherwise.clone(), check(name, &scripted, otherwise)));
        }
        step.routes.push((outcome.to_owned(), to));
    }
    checks.into_iter().map(|(_, check)| check).collect()
}

/// The exits whose condition is a script, with that script.
fn scripted<'a>(step: &mut Step, exits: &'a [Exit]) -> Vec<(&'a Exit<'a>, String)> {
    // In ServiceNow a condition sees the `answer` of the activity's script.
    let reads_answer =
        |exit: &Exit| matches!(exit.test, Test::Script(code) if code.contains("answer"));
    let kept = format!("workflow.scratchpad[{}]", literal(&format!("answer of {}", step.name)));
    let is_kept =
        exits.iter().any(reads_answer) && step.work.append_to_script(&format!("{kept} = answer;"));
    let with_code = |exit: &'a Exit| match exit.test {
        Test::Script(code) if is_kept => {
            Some((exit, format!("(answer => {})({kept})", bracketed(code))))
        }
        Test::Script(code) => Some((exit, code.to_owned())),
        _ => None,
    };
    exits.iter().filter_map(with_code).collect()
}

/// One step tests all conditions, so that no exit's steps can change what another's condition sees.
fn check(name: String, scripted: &[(&Exit, String)], otherwise: Vec<String>) -> Step {
    if let [(exit, code)] = scripted {
        let mut step = Step::new(name, Work::new("if", code, &[outcome::YES, outcome::NO]));
        step.routes =
            vec![(outcome::YES.to_owned(), exit.to.clone()), (outcome::NO.to_owned(), otherwise)];
        return step;
    }
    let mut names = Names::default();
    names.claim(outcome::COMPLETED);
    let labels: Vec<_> =
        scripted.iter().map(|(exit, _)| names.claim(&exit.name.replace('+', " "))).collect();
    let tests = scripted.iter().zip(&labels).map(|((_, code), label)| {
        format!("if {} exits.push({});\n", bracketed(code), literal(label))
    });
    let combines = scripted.len() <= MOST_COMBINED;
    let result = if combines { "exits.join(' + ')" } else { "exits[0]" };
    let code =
        format!("var exits = [];\n{}activity.result = {result};\n", tests.collect::<String>());
    let mut step = Step::new(name, Work::plain("script", code));
    let combinations: Vec<Vec<usize>> = if combines {
        let members =
            |set: usize| (0..scripted.len()).filter(|index| set >> index & 1 == 1).collect();
        (1..1 << scripted.len()).map(members).collect()
    } else {
        step.notes.add(FindingKind::Assumed, text!(
            "Its conditions are taken to exclude each other: only the first that holds leads on.",
            "Seine Bedingungen gelten als einander ausschließend: Nur die erste zutreffende führt weiter."
        ));
        (0..scripted.len()).map(|index| vec![index]).collect()
    };
    for members in combinations {
        let outcome: Vec<_> = members.iter().map(|index| labels[*index].as_str()).collect();
        let to = members.iter().flat_map(|index| scripted[*index].0.to.iter().cloned());
        step.routes.push((outcome.join(" + "), distinct(to)));
    }
    step.routes.push((outcome::COMPLETED.to_owned(), otherwise));
    step
}

/// A manual step offers each result that an exit names, and each other exit by its own name,
/// because its condition is about a task or approval that does not exist here.
fn offered(exits: &[Exit]) -> Routes {
    let choices = |exit: &Exit| match &exit.test {
        Test::Always => Vec::new(),
        Test::Results(results) => results.iter().map(|result| (*result).to_owned()).collect(),
        Test::Script(_) | Test::Else | Test::Faulted if exit.name.is_empty() => {
            vec!["other".to_owned()]
        }
        Test::Script(_) | Test::Else | Test::Faulted => vec![exit.name.to_lowercase()],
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
        assert_eq!(Test::of("true && activity.state != 'faulted'"), Test::Always);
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
