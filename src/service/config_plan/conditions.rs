//! Runs the conditions of the SLAs that are being tried.

use std::collections::HashMap;

use crate::engine::condition_call;
use crate::model::{Catalog, Fault};
use crate::script::Scripts;
use crate::sla::RecordAt;
use crate::text::excerpt;
use crate::{Error, Result, text};

/// A condition that never ends would cost its whole time limit on each version of each record.
const MOST_STOPS_IN_A_ROW: u32 = 3;

pub struct Conditions<'a> {
    scripts: &'a Scripts,
    catalog: &'a Catalog,
    /// How often in a row each condition was stopped before it had an answer.
    stops: HashMap<String, u32>,
    hopeless: Option<Error>,
}

impl<'a> Conditions<'a> {
    pub fn new(scripts: &'a Scripts, catalog: &'a Catalog) -> Self {
        Self { scripts, catalog, stops: HashMap::new(), hopeless: None }
    }

    pub fn run(&mut self, source: &str, record_at: RecordAt) -> Result<bool, Fault> {
        if let Some(error) = &self.hopeless {
            return Err(error.clone().into());
        }
        let call = condition_call(source, record_at, self.catalog);
        let evaluation = self.scripts.recall_or_evaluate(call);
        match &evaluation.ended {
            Err(fault) if evaluation.reads.is_none() => self.note_stop(source, fault),
            _ if self.stops.is_empty() => {}
            _ => drop(self.stops.remove(source)),
        }
        evaluation.verdict()
    }

    /// Fails once a condition has been given up, since the answers after that mean nothing.
    pub fn check(&self) -> Result<()> {
        self.hopeless.clone().map_or(Ok(()), Err)
    }

    fn note_stop(&mut self, source: &str, fault: &Fault) {
        let stops = self.stops.entry(source.to_owned()).or_default();
        *stops += 1;
        if *stops >= MOST_STOPS_IN_A_ROW {
            let source = excerpt(source);
            let message = text!(
                "There is no plan, because the condition \"{source}\" gave no answer {MOST_STOPS_IN_A_ROW} times in a row.",
                "Es gibt keine Vorschau, weil die Bedingung „{source}“ {MOST_STOPS_IN_A_ROW}-mal in Folge keine Antwort gab."
            );
            self.hopeless = Some(Error::invalid(message.then(&fault.message)));
        }
    }
}
