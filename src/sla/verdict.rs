//! What an SLA's conditions say about one version of a record.

use crate::clock::Timestamp;
use crate::model::{Fault, Fields, Sla};
use crate::text;
use crate::text::Text;

/// A record as it was at one of its versions.
#[derive(Clone, Copy, Debug)]
pub struct RecordAt<'a> {
    pub version: i64,
    pub at: Timestamp,
    pub fields: &'a Fields,
}

/// Runs the source of a condition against a record.
pub type RunCondition<'a> = dyn FnMut(&str, RecordAt) -> Result<bool, Fault> + 'a;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Stop,
    Cancel,
    /// `start_when` does not hold.
    NotYet,
    /// No target matches, so no clock starts.
    NoTarget,
    Count {
        target: usize,
        is_paused: bool,
    },
}

/// Asks the conditions in the order of the rules, and no more of them than it needs.
/// `live_target` is the target of the record's live clock, if it has one.
pub fn judge(
    sla: &Sla,
    live_target: Option<usize>,
    record_at: RecordAt,
    run: &mut RunCondition,
) -> Result<Verdict, Fault> {
    let mut holds = |key: &dyn Fn() -> String, source: &str| {
        run(source, record_at).map_err(|fault| Fault {
            message: Text::verbatim(format!("{}:", key())).then(&fault.message),
            line: fault.line,
        })
    };
    if live_target.is_none() && !holds(&|| "start_when".into(), &sla.start_when)? {
        return Ok(Verdict::NotYet);
    }
    if holds(&|| "stop_when".into(), &sla.stop_when)? {
        return Ok(Verdict::Stop);
    }
    if let Some(source) = &sla.cancel_when
        && holds(&|| "cancel_when".into(), source)?
    {
        return Ok(Verdict::Cancel);
    }
    let mut target = live_target;
    for (index, candidate) in sla.targets.iter().enumerate() {
        let matches = match &candidate.when {
            Some(source) => holds(&|| Sla::target_key(index), source)?,
            None => true,
        };
        if matches {
            target = Some(index);
            break;
        }
    }
    let Some(target) = target else { return Ok(Verdict::NoTarget) };
    let is_paused = match &sla.pause_when {
        Some(source) => holds(&|| "pause_when".into(), source)?,
        None => false,
    };
    Ok(Verdict::Count { target, is_paused })
}

/// Says which condition keeps a clock from starting. Returns None if one would start.
pub fn why_no_start(sla: &Sla, record_at: RecordAt, run: &mut RunCondition) -> Option<Text> {
    let cancel_when = sla.cancel_when.as_deref().unwrap_or_default();
    let Sla { start_when, stop_when, .. } = sla;
    Some(match judge(sla, None, record_at, run) {
        Ok(Verdict::Count { .. }) => return None,
        Err(fault) => fault.message,
        Ok(Verdict::NotYet) => {
            text!(
                "start_when does not hold: {start_when}",
                "start_when trifft nicht zu: {start_when}"
            )
        }
        Ok(Verdict::Stop) => {
            text!("stop_when holds: {stop_when}", "stop_when trifft zu: {stop_when}")
        }
        Ok(Verdict::Cancel) => {
            text!("cancel_when holds: {cancel_when}", "cancel_when trifft zu: {cancel_when}")
        }
        Ok(Verdict::NoTarget) => {
            let conditions = sla.targets.iter().filter_map(|target| target.when.as_deref());
            let conditions = conditions.collect::<Vec<_>>().join("; ");
            text!("No target matches: {conditions}", "Kein Ziel trifft zu: {conditions}")
        }
    })
}
