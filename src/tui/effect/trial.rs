//! Finds what the operator can pick to mend some runs, and tries what is picked. Calls block.

use crate::model::{
    Argument, ArgumentKind, ArgumentValues, Branch, Catalog, Run, State, Step, Workflow,
};
use crate::service::Service;
use crate::text::Text;
use crate::tui::trial::{Choice, MOST_TRIED, Question, TrialAnswer, TrialRequest, Tried};
use crate::{Result, text, views, words};

pub fn answer(service: &Service, request: &TrialRequest) -> Result<TrialAnswer> {
    let TrialRequest { spec, ids, picks } = request;
    let tried = &ids[..ids.len().min(MOST_TRIED)];
    let runs: Vec<Run> = tried.iter().filter_map(|id| service.run(*id).ok()).collect();
    let mut questions = Vec::new();
    let mut values = ArgumentValues::default();
    for argument in spec.arguments {
        let asked = match argument.kind {
            ArgumentKind::LiveStep => vec![live_steps(service, argument, &runs, ids.len())],
            ArgumentKind::Outcome => {
                vec![outcomes(service, argument, &runs, values.get(&Argument::STEP_TO_SKIP))]
            }
            ArgumentKind::Destination => vec![destinations(argument, &runs)],
            ArgumentKind::StepMap => replacements(argument, &runs, &service.catalog()),
            _ => Vec::new(),
        };
        for mut question in asked.into_iter().filter(|question| !question.choices.is_empty()) {
            let picked = picks.get(&question.topic());
            let picked = question.choices.iter().position(|choice| Some(&choice.value) == picked);
            question.chosen = picked.or(question.chosen);
            match question.choice().and_then(|choice| choice.value.as_ref()) {
                Some(new) if argument.kind == ArgumentKind::StepMap => {
                    values.add(argument, &format!("{}={new}", question.step));
                }
                Some(value) => values.set(argument, value),
                None => {}
            }
            questions.push(question);
        }
    }
    if questions.iter().any(|question| question.chosen.is_none()) {
        return Ok(TrialAnswer { questions, preview: None });
    }
    // The dialog says beforehand what needs force, so it may go ahead where it has.
    let mut forced = values.clone();
    forced.set(&Argument::FORCE, "true");
    let groups = service.dry_run(spec.build(&forced)?, tried)?;
    let mut effects = groups.iter().filter_map(|group| group.outcome.as_ref().ok());
    if effects.any(|effects| !effects.incomplete_joins.is_empty() || !effects.doubled.is_empty()) {
        values = forced;
    }
    Ok(TrialAnswer { questions, preview: Some(Tried { values, groups }) })
}

fn question(argument: &'static Argument) -> Question {
    Question { argument, step: String::new(), choices: Vec::new(), chosen: None }
}

/// Adds a choice, unless the list has it already.
fn offer(question: &mut Question, value: &str, note: impl FnOnce() -> Text) {
    if question.choices.iter().all(|choice| choice.value.as_deref() != Some(value)) {
        question.choices.push(Choice { value: Some(value.to_owned()), note: note() });
    }
}

fn offer_step(question: &mut Question, step: &Step) {
    let kind = step.kind.name();
    let note = || Text::each(|language| format!("{kind} {}", words::step(step, language)));
    offer(question, &step.name, note);
}

/// `count` is the number of all targets, of which `runs` are the first.
fn live_steps(
    service: &Service,
    argument: &'static Argument,
    runs: &[Run],
    count: usize,
) -> Question {
    let mut question = Question { chosen: Some(0), ..question(argument) };
    for step in runs.iter().flat_map(Run::live_steps) {
        offer_step(&mut question, step);
    }
    if let [run] = runs {
        if let Some(step) = step_to_leave(service, run, None) {
            let name = Some(step.name.as_str());
            question.chosen = question.choices.iter().position(|it| it.value.as_deref() == name);
        }
    } else if question.choices.len() > 1 || count > runs.len() {
        let note =
            text!("each run's failed or only step", "je der gescheiterte oder einzige Schritt");
        question.choices.insert(0, Choice { value: None, note });
    }
    question
}

/// Finds the step that a skip or goto would leave.
fn step_to_leave<'a>(service: &Service, run: &'a Run, name: Option<&str>) -> Option<&'a Step> {
    let is_in_error = |id| service.timer(id).is_ok_and(|timer| timer.state == State::Error);
    let has_failed =
        |branch: &Branch| branch.fault().is_some() || branch.timer().is_some_and(is_in_error);
    let index = run.branch_to_move(name, has_failed).ok()?;
    run.step_of(&run.progress.branches[index])
}

/// `skipped` is the step that was picked, if one was.
fn outcomes(
    service: &Service,
    argument: &'static Argument,
    runs: &[Run],
    skipped: Option<&str>,
) -> Question {
    let mut question = question(argument);
    let mut has_usual = true;
    for run in runs {
        if let Some(step) = step_to_leave(service, run, skipped) {
            has_usual &= step.usual_outcome().is_some();
            for outcome in step.outcomes() {
                let note = || skipped.map(|_| leads_to(&run.workflow, step, outcome));
                offer(&mut question, outcome, || note().unwrap_or_default());
            }
            let usual =
                question.choices.iter().position(|it| it.value.as_deref() == step.usual_outcome());
            question.chosen = question.chosen.or(usual);
        }
    }
    question.chosen = question.chosen.filter(|_| has_usual);
    question
}

fn leads_to(workflow: &Workflow, step: &Step, outcome: &str) -> Text {
    match step.routes.iter().find(|route| route.outcome == outcome) {
        Some(route) if !route.to.is_empty() => {
            Text::verbatim(format!("→ {}", views::successors(workflow, route).join(", ")))
        }
        _ => Text::default(),
    }
}

fn destinations(argument: &'static Argument, runs: &[Run]) -> Question {
    let mut question = question(argument);
    let mut seen: Vec<&Workflow> = Vec::new();
    for workflow in runs.iter().map(|run| &*run.workflow) {
        if !seen.iter().any(|other| std::ptr::eq(*other, workflow)) {
            seen.push(workflow);
            workflow.steps.iter().for_each(|step| offer_step(&mut question, step));
        }
    }
    question
}

/// Asks once for each live step that today's definition lacks.
fn replacements(argument: &'static Argument, runs: &[Run], catalog: &Catalog) -> Vec<Question> {
    let mut questions: Vec<Question> = Vec::new();
    for run in runs {
        let Some(today) = catalog.workflows.get(run.name()) else { continue };
        for (step, others) in run.unmatched_steps(today) {
            if others.is_empty() || questions.iter().any(|asked| asked.step == step.name) {
                continue;
            }
            let note = text!("no step; leave these runs", "kein Schritt; diese Läufe belassen");
            let choices = vec![Choice { value: None, note }];
            let mut question =
                Question { argument, step: step.name.clone(), choices, chosen: Some(0) };
            for other in others {
                offer_step(&mut question, other);
            }
            questions.push(question);
        }
    }
    questions
}
