//! The preview in the dialog that mends runs, and the lists that its arguments are picked from.

use std::collections::BTreeMap;

use crate::Result;
use crate::model::{Argument, ArgumentValues, OperationSpec, RunId};
use crate::service::DryRunGroup;
use crate::text::Text;

/// The preview tries this many of the targets.
pub const MOST_TRIED: usize = 500;

/// What a list is for: an argument, and for a map the step that needs another in its place.
pub type Topic = (&'static str, String);

/// What the operator has picked. None stands for the choice that gives no value.
pub type Picks = BTreeMap<Topic, Option<String>>;

#[derive(Clone, Debug, PartialEq)]
pub struct TrialRequest {
    pub spec: &'static OperationSpec,
    pub ids: Vec<RunId>,
    pub picks: Picks,
}

/// A list to pick an argument from.
#[derive(Clone, Debug)]
pub struct Question {
    pub argument: &'static Argument,
    /// For a map, the step that today's definition lacks.
    pub step: String,
    pub choices: Vec<Choice>,
    /// The index of the choice that stands, if one does.
    pub chosen: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub value: Option<String>,
    pub note: Text,
}

#[derive(Clone, Debug)]
pub struct TrialAnswer {
    pub questions: Vec<Question>,
    /// It is None while a question is open.
    pub preview: Option<Tried>,
}

#[derive(Clone, Debug)]
pub struct Tried {
    /// The arguments that do what the preview says.
    pub values: ArgumentValues,
    pub groups: Vec<DryRunGroup>,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub spec: &'static OperationSpec,
    pub picks: Picks,
    pub questions: Vec<Question>,
    /// The index of the question whose list is shown.
    pub shown: Option<usize>,
    /// It is None while it is being worked out, and while a question is open.
    pub preview: Option<Result<Tried>>,
    /// The first line of the preview that is shown.
    pub scroll: usize,
}

impl Question {
    pub fn topic(&self) -> Topic {
        (self.argument.name, self.step.clone())
    }

    pub fn choice(&self) -> Option<&Choice> {
        self.choices.get(self.chosen?)
    }
}

impl Trial {
    pub fn new(spec: &'static OperationSpec) -> Self {
        Self {
            spec,
            picks: Picks::new(),
            questions: Vec::new(),
            shown: None,
            preview: None,
            scroll: 0,
        }
    }

    pub fn receive(&mut self, answer: TrialAnswer) {
        self.questions = answer.questions;
        self.preview = answer.preview.map(Ok);
        let last = self.questions.len().checked_sub(1);
        let has_choices = self.questions.iter().rposition(|question| question.choices.len() > 1);
        self.shown = self.shown.min(last).or(self.open_question()).or(has_choices);
    }

    /// The index of the first question that has no answer yet.
    pub fn open_question(&self) -> Option<usize> {
        self.questions.iter().position(|question| question.chosen.is_none())
    }

    /// Picks the choice `by` places further down in the list that is shown.
    pub fn step(&mut self, by: isize) {
        let Some(question) = self.shown.and_then(|index| self.questions.get_mut(index)) else {
            return;
        };
        let last = question.choices.len().saturating_sub(1);
        let next = question.chosen.map_or(0, |index| index.saturating_add_signed(by).min(last));
        if question.chosen != Some(next)
            && let Some(choice) = question.choices.get(next)
        {
            question.chosen = Some(next);
            let known = self.picks.insert(question.topic(), choice.value.clone());
            if known.as_ref() != Some(&choice.value) {
                self.preview = None;
                self.scroll = 0;
            }
        }
    }

    /// Shows the list of another question.
    pub fn turn(&mut self, by: isize) {
        let last = self.questions.len().saturating_sub(1);
        self.shown = self.shown.map(|index| index.saturating_add_signed(by).min(last));
    }
}
