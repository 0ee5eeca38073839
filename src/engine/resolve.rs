//! Gives `due::resolve` what it needs from the store and from scripts.

use std::borrow::Cow;
use std::sync::Arc;

use crate::Result;
use crate::calendar::DateInput;
use crate::due::{self, Inputs, Resolution, ScriptCall};
use crate::model::{Catalog, Fields, LogLine, Reading, Run, Timer, TimerSpec};
use crate::script::{Call, Evaluation, Purpose, Scope};
use crate::store::{StoredRecord, View};
use crate::text::Text;

/// What a timer's script left besides its answer.
#[derive(Default)]
pub struct ScriptOutput {
    pub log: Vec<LogLine>,
    pub scratchpad: Option<Fields>,
    /// The script has yet to be run, so the resolution means nothing.
    pub is_missing: bool,
}

/// Resolves a timer that may have a script. `evaluate` gives what came of that, or None if it has
/// yet to be run.
pub fn with_script(
    spec: &TimerSpec,
    start: DateInput,
    inputs: Inputs,
    evaluate: impl FnOnce(Call) -> Option<Arc<Evaluation>>,
) -> (Resolution, ScriptOutput) {
    let mut output = ScriptOutput::default();
    let nothing = Fields::default();
    let script = |ScriptCall { source, is_relative, start, setup }: ScriptCall| {
        let scope = Scope {
            now: start,
            zone: setup.zone,
            schedule: setup.schedule.as_ref(),
            record: inputs.record,
            scratchpad: inputs.run.map_or(&nothing, |run| &run.progress.scratchpad),
            inputs: inputs.run.map_or(&nothing, |run| &run.progress.inputs),
            previous: None,
            catalog: inputs.catalog,
        };
        let purpose = if is_relative { Purpose::Relative } else { Purpose::Duration };
        let Some(evaluation) = evaluate(Call { purpose, source, scope, turn: None }) else {
            output.is_missing = true;
            return Err(Text::default().into());
        };
        if is_relative {
            let ran = evaluation.typed(start);
            output.log = ran.log;
            output.scratchpad = ran.scratchpad;
            ran.answer.map(Reading::Date)
        } else {
            let ran = evaluation.typed(start);
            output.log = ran.log;
            output.scratchpad = ran.scratchpad;
            ran.answer.map(Reading::Duration)
        }
    };
    let resolution = due::resolve(spec, start, inputs, script);
    (resolution, output)
}

/// Resolves the timer again from `record`, with the definitions that it pinned and the answer that
/// its script gave.
pub fn with_pinned(
    timer: &Timer,
    catalog: &Catalog,
    record: &Fields,
    run: Option<&Run>,
) -> Resolution {
    let inputs = Inputs {
        pinned: Some(&timer.setup),
        ..Inputs::new(catalog, record, run).going_on_from(timer)
    };
    let answer = due::earlier_answer(timer.calculation);
    due::resolve(&timer.spec, DateInput::Exact(timer.started), inputs, answer)
}

/// The record as a timer sees it. That includes the changes which were queued when it was created,
/// for they came before it.
pub fn fields_for<'a>(
    view: &View,
    timer: &Timer,
    record: &'a StoredRecord,
) -> Result<Cow<'a, Fields>> {
    let mut fields = Cow::Borrowed(&record.fields);
    let Some(last) = timer.details.read_ahead else { return Ok(fields) };
    view.apply_queue(&record.key, 0..=last, fields.to_mut())?;
    Ok(fields)
}
