//! Runs the scripts and conditions of a config that is being tried.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::Fault;
use crate::script::{Call, Evaluation, Scripts};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// A script that never ends would cost its whole time limit on each run or version.
const MOST_STOPS_IN_A_ROW: u32 = 3;

pub struct TrialScripts<'a> {
    scripts: &'a Scripts,
    /// How often in a row each script was stopped before it had an answer.
    stops: HashMap<String, u32>,
    /// Why the plan is given up, and what stands in for each answer from then on.
    given_up: Option<(Error, Arc<Evaluation>)>,
}

impl<'a> TrialScripts<'a> {
    pub fn new(scripts: &'a Scripts) -> Self {
        Self { scripts, stops: HashMap::new(), given_up: None }
    }

    pub fn evaluate(&mut self, call: Call) -> Arc<Evaluation> {
        if let Some((_, stopped)) = &self.given_up {
            return stopped.clone();
        }
        let evaluation = self.scripts.recall_or_evaluate(call);
        if let (Err(fault), None) = (&evaluation.ended, &evaluation.reads) {
            let stops = self.stops.entry(call.source.to_owned()).or_default();
            *stops += 1;
            if *stops >= MOST_STOPS_IN_A_ROW {
                self.given_up = Some((no_answer(call.source, fault), evaluation.clone()));
            }
        } else if !self.stops.is_empty() {
            self.stops.remove(call.source);
        }
        evaluation
    }

    /// Fails once a script has been given up, since the answers after that mean nothing.
    pub fn check(&self) -> Result<()> {
        match &self.given_up {
            Some((error, _)) => Err(error.clone()),
            None => Ok(()),
        }
    }
}

fn no_answer(source: &str, fault: &Fault) -> Error {
    let source = excerpt(source);
    let message = text!(
        "There is no plan, because \"{source}\" gave no answer {MOST_STOPS_IN_A_ROW} times in a row.",
        "Es gibt keine Vorschau, weil „{source}“ {MOST_STOPS_IN_A_ROW}-mal in Folge keine Antwort gab."
    );
    Error::invalid(message.then(&fault.message))
}
