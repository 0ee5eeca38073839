//! The steps that pick among an activity's exits, where their conditions are scripts.

use super::port::{ScriptPorter, ScriptSite};
use super::query::{bracketed, literal};
use super::report::FindingKind;
use super::step::{Kind, Routes, Step, distinct};
use super::writer::Names;
use crate::model::outcome;
use crate::text;
use crate::text::Text;

/// Each combination of this many exits gets a route. With more, each exit gets a step.
const MOST_COMBINED: usize = 4;
/// The outcome that an operator picks when no exit holds.
const NONE: &str = "none of these";

/// An exit whose condition has to be run.
#[derive(Clone, PartialEq)]
pub struct ScriptedExit {
    pub name: String,
    /// The condition as it was exported.
    pub source: String,
    /// The condition as it runs here.
    pub code: String,
    /// The steps that it leads to.
    pub to: Vec<String>,
    /// Why it cannot be tested, if that is known without reading it.
    pub obstacle: Option<Text>,
}

pub fn unknown_condition() -> Text {
    text!("A condition is not known.", "Eine Bedingung ist nicht bekannt.")
}

/// Makes the steps that take each exit that holds, or lead to `otherwise` if none does.
///
/// The first step is called `name`. It tests all conditions, so that no exit's steps can change
/// what another's condition sees.
pub fn steps(
    name: &str,
    exits: &[ScriptedExit],
    otherwise: &[String],
    names: &mut Names,
    porter: &mut ScriptPorter,
) -> Vec<Step> {
    let labels = labels(exits);
    let mut steps = match exits {
        [exit] => vec![single_exit(name, exit, otherwise)],
        _ if exits.len() <= MOST_COMBINED => vec![combined(name, exits, &labels, otherwise)],
        _ => one_step_each(name, exits, &labels, otherwise, names),
    };
    match port_conditions(&mut steps[0], exits, porter) {
        Ok(()) => steps,
        Err(reason) => vec![manual(name, exits, &labels, otherwise, reason)],
    }
}

/// Names an outcome for each exit. None has a `+`, which joins the labels of a combination.
fn labels(exits: &[ScriptedExit]) -> Vec<String> {
    let mut outcomes = Names::default();
    for reserved in [outcome::COMPLETED, outcome::ERROR, NONE] {
        outcomes.claim(reserved);
    }
    exits.iter().map(|exit| outcomes.claim(&exit.name.replace('+', " "))).collect()
}

/// Ports the script of `step`, which tests the conditions of `exits`.
fn port_conditions(
    step: &mut Step,
    exits: &[ScriptedExit],
    porter: &mut ScriptPorter,
) -> Result<(), Text> {
    if let Some(obstacle) = exits.iter().find_map(|exit| exit.obstacle.clone()) {
        return Err(obstacle);
    }
    let site = ScriptSite { activity: &step.name, may_queue_events: false };
    // Each is tried alone at first, so that a line number in the error is the condition's own.
    for exit in exits {
        porter.port(&exit.code, site)?;
    }
    let script = porter.port(step.body.script().unwrap_or_default(), site)?;
    step.body.set_script(script.code);
    Ok(())
}

fn single_exit(name: &str, exit: &ScriptedExit, otherwise: &[String]) -> Step {
    // An `if` refuses a number or a text, which an exit takes for true.
    let condition = format!("Boolean{}", bracketed(&exit.code));
    let mut step = Step::new(name.to_owned(), Kind::If(condition));
    step.routes = vec![
        (outcome::YES.to_owned(), exit.to.clone()),
        (outcome::NO.to_owned(), otherwise.to_vec()),
    ];
    step
}

/// Writes code that puts the label of each exit that holds into the variable `exits`.
fn testing_code(exits: &[ScriptedExit], labels: &[String]) -> String {
    let mut lines = vec!["var exits = [];\n".to_owned()];
    for (exit, label) in exits.iter().zip(labels) {
        lines.push(format!("if {} exits.push({});\n", bracketed(&exit.code), literal(label)));
    }
    lines.concat()
}

/// Makes one script step, whose outcome names all the exits that hold.
fn combined(name: &str, exits: &[ScriptedExit], labels: &[String], otherwise: &[String]) -> Step {
    let code = format!("{}activity.result = exits.join(' + ');\n", testing_code(exits, labels));
    let mut step = Step::new(name.to_owned(), Kind::Script(code));
    step.routes = combinations(exits, labels);
    step.routes.push((outcome::COMPLETED.to_owned(), otherwise.to_vec()));
    step
}

/// Makes a route for each set of exits that can hold together.
fn combinations(exits: &[ScriptedExit], labels: &[String]) -> Routes {
    let mut routes = Routes::new();
    // Each bit of `set` stands for one exit.
    for set in 1..(1_usize << exits.len()) {
        let members: Vec<_> = (0..exits.len()).filter(|index| set & (1 << index) != 0).collect();
        let outcome: Vec<_> = members.iter().map(|index| labels[*index].as_str()).collect();
        let to = members.iter().flat_map(|index| exits[*index].to.iter().cloned());
        routes.push((outcome.join(" + "), distinct(to)));
    }
    routes
}

/// Makes a script step that notes the exits that hold in the scratchpad, and an `if` for each exit.
fn one_step_each(
    name: &str,
    exits: &[ScriptedExit],
    labels: &[String],
    otherwise: &[String],
    names: &mut Names,
) -> Vec<Step> {
    let kept = format!("workflow.scratchpad[{}]", literal(name));
    let mut gates = Vec::new();
    for (exit, label) in exits.iter().zip(labels) {
        let holds = format!("{kept}.includes({})", literal(label));
        let mut gate = Step::new(names.claim(&format!("{name} {label}")), Kind::If(holds));
        gate.routes =
            vec![(outcome::YES.to_owned(), exit.to.clone()), (outcome::NO.to_owned(), Vec::new())];
        gates.push(gate);
    }
    let code = format!(
        "{}{kept} = exits;\nif (exits.length > 0) activity.result = 'some';\n",
        testing_code(exits, labels)
    );
    let mut first = Step::new(name.to_owned(), Kind::Script(code));
    first.routes = vec![
        ("some".to_owned(), gates.iter().map(|gate| gate.name.clone()).collect()),
        (outcome::COMPLETED.to_owned(), otherwise.to_vec()),
    ];
    gates.insert(0, first);
    gates
}

fn manual(
    name: &str,
    exits: &[ScriptedExit],
    labels: &[String],
    otherwise: &[String],
    reason: Text,
) -> Step {
    let mut step = Step::new(name.to_owned(), Kind::Fork);
    let line = |(exit, label): (&ScriptedExit, &String)| format!("{label}: {}", exit.source);
    step.body.source = exits.iter().zip(labels).map(line).collect::<Vec<_>>().join("\n");
    step.make_manual(FindingKind::Manual, "", reason);
    step.routes = if exits.len() <= MOST_COMBINED {
        combinations(exits, labels)
    } else {
        exits.iter().zip(labels).map(|(exit, label)| (label.clone(), exit.to.clone())).collect()
    };
    step.routes.push((NONE.to_owned(), otherwise.to_vec()));
    step
}
