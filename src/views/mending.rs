//! What an operation would do, and what has failed again after one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use utoipa::ToSchema;

use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{OperationSpec, RunState, State, TargetKind};
use crate::service::{Aftermath, DryRunGroup, Effects, Refusal, Relapse, Report};
use crate::text::{Language, Text};
use crate::{tr, words};

/// A list of ids or names is cut off after this many.
const MOST_NAMED: usize = 5;

/// A timer or run that was set going and has failed again.
#[derive(Serialize, ToSchema)]
#[schema(as = Failure)]
pub struct FailureJson {
    id: i64,
    /// The cause.
    error: String,
}

/// What a report says of an operation that may fail again.
#[derive(Serialize, ToSchema)]
#[schema(as = Failures)]
pub struct FailuresJson {
    /// Those that were set going and have failed again. Only retry, migrate, skip, goto and edit
    /// have this key.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed: Option<Vec<FailureJson>>,
    /// Those of `done` whose scripts were still running, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    pending: Vec<i64>,
    /// The runs that a migration, skip or goto has led to their end, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    finished: Vec<i64>,
    /// The runs that were cancelled because of it, if there are any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    cancelled: Vec<i64>,
    /// How many deliveries its runs have queued, by action, if they have any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(required = false)]
    sent: BTreeMap<String, usize>,
}

impl FailuresJson {
    pub fn new(report: &Report, spec: &OperationSpec) -> Self {
        let failure = |it: &Relapse| FailureJson { id: it.id, error: it.cause.en.clone() };
        let failed = spec.may_fail_again().then(|| report.failed.iter().map(failure).collect());
        let Aftermath { finished, cancelled, sent } = report.aftermath.clone();
        Self { failed, pending: report.pending.clone(), finished, cancelled, sent }
    }
}

/// What an operation would do. Nothing was changed.
#[derive(Serialize, ToSchema)]
#[schema(as = DryRun)]
pub struct DryRunJson<'a> {
    dry_run: bool,
    /// The ids that it would succeed for.
    done: Vec<i64>,
    failed: Vec<FailureJson>,
    refused: Vec<FailureJson>,
    /// The same, with the details, and grouped where they are alike.
    groups: Vec<GroupJson<'a>>,
}

/// Runs or timers for which an operation would do the same. Timers are named by their steps.
#[derive(Default, Serialize, ToSchema)]
#[schema(as = DryRunGroup)]
pub struct GroupJson<'a> {
    ids: &'a [i64],
    /// Why they would be refused. All keys after it are then empty.
    refusal: Option<&'a str>,
    /// Why they would fail again.
    failure: Option<&'a str>,
    workflow: Option<&'a str>,
    from: &'a [String],
    to: &'a [String],
    /// How the runs would end, if they would.
    ended: Option<RunState>,
    paused: bool,
    /// The due time of an edited timer.
    due: Option<Timestamp>,
    cancelled: &'a [String],
    retried: &'a [String],
    fired: &'a [String],
    /// The actions that would be delivered.
    sent: &'a [String],
    /// The timers that keep their due time, although the new definition gives another.
    outdated: &'a [String],
    /// The joins that would go on without one of their branches.
    incomplete_joins: &'a [String],
    /// The steps that two branches would do.
    doubled: &'a [String],
    /// More scripts would run than a preview follows.
    cut_short: bool,
}

impl<'a> From<&'a DryRunGroup> for GroupJson<'a> {
    fn from(DryRunGroup { ids, outcome }: &'a DryRunGroup) -> Self {
        match outcome {
            Err(error) => Self { ids, refusal: Some(&error.message.en), ..Self::default() },
            Ok(effects) => Self {
                ids,
                refusal: None,
                failure: effects.failure.as_ref().map(|cause| cause.en.as_str()),
                workflow: effects.workflow.as_deref(),
                from: &effects.from,
                to: &effects.to,
                ended: effects.ended,
                paused: effects.is_paused,
                due: effects.due,
                cancelled: &effects.cancelled,
                retried: &effects.retried,
                fired: &effects.fired,
                sent: &effects.sent,
                outdated: &effects.outdated,
                incomplete_joins: &effects.incomplete_joins,
                doubled: &effects.doubled,
                cut_short: effects.is_cut_short,
            },
        }
    }
}

impl<'a> DryRunJson<'a> {
    pub fn new(groups: &'a [DryRunGroup]) -> Self {
        let groups: Vec<GroupJson> = groups.iter().map(GroupJson::from).collect();
        let (mut done, mut failed, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        for group in &groups {
            for &id in group.ids {
                match (group.refusal, group.failure) {
                    (Some(cause), _) => refused.push(FailureJson { id, error: cause.to_owned() }),
                    (_, Some(cause)) => failed.push(FailureJson { id, error: cause.to_owned() }),
                    (None, None) => done.push(id),
                }
            }
        }
        done.sort_unstable();
        Self { dry_run: true, done, failed, refused, groups }
    }
}

/// How much a sentence of a preview asks for attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weight {
    Plain,
    Warning,
    Failure,
}

/// Counts a preview's targets by what would become of them, as in "78 runs would be migrated".
pub fn dry_run_total(groups: &[DryRunGroup], spec: &OperationSpec, language: Language) -> String {
    let (mut done, mut failed, mut refused) = (0, 0, 0);
    for DryRunGroup { ids, outcome } in groups {
        match outcome {
            Err(_) => refused += ids.len(),
            Ok(effects) if effects.failure.is_some() => failed += ids.len(),
            Ok(_) => done += ids.len(),
        }
    }
    let would = |count| language.pick("would be", if count == 1 { "würde" } else { "würden" });
    let (noun, verb) = (spec.noun(done, language), spec.verb.done.get(language));
    let mut parts = vec![format!("{done} {noun} {} {verb}", would(done))];
    if failed > 0 {
        let would = would(failed);
        parts.push(tr!(
            language,
            "{failed} would fail again",
            "{failed} {would} erneut fehlschlagen"
        ));
    }
    if refused > 0 {
        let would = would(refused);
        parts.push(tr!(language, "{refused} {would} refused", "{refused} {would} abgelehnt"));
    }
    parts.join(", ") + "."
}

/// Names some targets, as in "Run 7" or "80 runs of approval (1, 2, 3, 4, 5, …)".
fn targets(kind: TargetKind, ids: &[i64], workflow: Option<&str>, language: Language) -> String {
    let noun = kind.noun(ids.len(), language);
    let of = workflow.map(|name| tr!(language, " of {name}", " von {name}")).unwrap_or_default();
    match ids {
        [id] => format!("{}{} {id}{of}", noun[..1].to_uppercase(), &noun[1..]),
        _ => format!("{} {noun}{of} ({})", ids.len(), listed(ids)),
    }
}

pub fn dry_run_targets(group: &DryRunGroup, kind: TargetKind, language: Language) -> String {
    let workflow = group.outcome.as_ref().ok().and_then(|effects| effects.workflow.as_deref());
    targets(kind, &group.ids, workflow, language)
}

fn listed(items: &[impl ToString]) -> String {
    let mut named: Vec<_> = items.iter().take(MOST_NAMED).map(ToString::to_string).collect();
    if items.len() > MOST_NAMED {
        named.push("…".to_owned());
    }
    named.join(", ")
}

/// Says where the targets of a group would go, in a few words.
pub fn dry_run_course(group: &DryRunGroup, zone: Zone, language: Language) -> String {
    let Ok(effects) = &group.outcome else { return tr!(language, "refused", "abgelehnt") };
    let paused = words::state(State::Paused, language);
    if effects.workflow.is_none() {
        return match effects.due {
            Some(due) => tr!(language, "due {}", "fällig {}", words::instant(due, zone, language)),
            None if effects.is_paused => paused.to_owned(),
            None => tr!(language, "no due time", "keine Fälligkeit"),
        };
    }
    let steps = |steps: &[String]| match steps {
        [] => tr!(language, "no step", "kein Schritt"),
        steps => listed(steps),
    };
    let from = steps(&effects.from);
    let course = match effects.ended {
        Some(state) => format!("{from} → {}", words::run_state(state, language)),
        None if effects.from == effects.to && effects.cancelled.is_empty() => {
            tr!(language, "still at {from}", "weiter bei {from}")
        }
        None => format!("{from} → {}", steps(&effects.to)),
    };
    if effects.is_paused { format!("{course} ({paused})") } else { course }
}

/// Says what else would happen to each target of a group. What matters most comes first.
pub fn dry_run_notes(group: &DryRunGroup, language: Language) -> Vec<(Weight, String)> {
    let effects: &Effects = match &group.outcome {
        Ok(effects) => effects,
        Err(error) => return vec![(Weight::Failure, error.message.get(language).to_owned())],
    };
    let mut notes = Vec::new();
    if let Some(cause) = &effects.failure {
        let cause = cause.get(language);
        notes
            .push((Weight::Failure, tr!(language, "Would fail. {cause}", "Schlüge fehl. {cause}")));
    }
    let mut note = |weight, names: &[String], english, german| {
        if !names.is_empty() {
            notes.push((weight, format!("{}: {}", language.pick(english, german), listed(names))));
        }
    };
    let joins = &effects.incomplete_joins;
    note(
        Weight::Warning,
        joins,
        "Joins that can no longer complete",
        "Joins, die unvollständig bleiben",
    );
    let doubled = &effects.doubled;
    note(
        Weight::Warning,
        doubled,
        "Steps that may be done twice",
        "Schritte, die doppelt laufen können",
    );
    note(Weight::Warning, &effects.sent, "Sent at once", "Sofort gesendet");
    note(Weight::Warning, &effects.fired, "Timers that fire at once", "Sofort ausgelöste Timer");
    note(Weight::Plain, &effects.retried, "Tried again", "Erneut versucht");
    note(Weight::Plain, &effects.cancelled, "Timers cancelled", "Stornierte Timer");
    note(
        Weight::Plain,
        &effects.outdated,
        "Timers that keep their time until recalculated",
        "Timer, die ihre Zeit bis zur Neuberechnung behalten",
    );
    if let (None, Some(state)) = (&effects.workflow, effects.ended) {
        let state = words::run_state(state, language);
        let ends = tr!(language, "Its run ends: {state}", "Sein Lauf endet: {state}");
        notes.push((Weight::Warning, ends));
    }
    if effects.is_cut_short {
        let more = tr!(
            language,
            "More scripts would run than the preview follows.",
            "Es liefen mehr Skripte, als die Vorschau verfolgt."
        );
        notes.push((Weight::Warning, more));
    }
    notes
}

/// Groups what has failed again by its cause, the largest group first.
pub fn relapses_by_cause(failed: &[Relapse]) -> Vec<(&Text, Vec<i64>)> {
    by_cause(failed.iter().map(|relapse| (&relapse.cause, relapse.id)))
}

/// Groups what a migration, skip, goto or edit has refused by its obstacle, the largest group first.
pub fn refusals_by_obstacle(refused: &[Refusal]) -> Vec<(&Text, Vec<i64>)> {
    by_cause(refused.iter().filter_map(|refusal| Some((refusal.obstacle.as_ref()?, refusal.id))))
}

fn by_cause<'a>(targets: impl Iterator<Item = (&'a Text, i64)>) -> Vec<(&'a Text, Vec<i64>)> {
    let mut alike: HashMap<&Text, Vec<i64>> = HashMap::new();
    for (cause, id) in targets {
        alike.entry(cause).or_default().push(id);
    }
    let mut groups: Vec<_> = alike.into_iter().collect();
    groups.sort_by_key(|(_, ids)| (Reverse(ids.len()), ids.first().copied()));
    groups
}

/// Says for which timers or runs there is this obstacle.
pub fn obstacle(kind: TargetKind, ids: &[i64], cause: &Text, language: Language) -> String {
    format!("{}: {}", targets(kind, ids, None, language), cause.get(language))
}

/// Says which runs have ended and what was sent, in a sentence for each.
pub fn aftermath(aftermath: &Aftermath, language: Language) -> Vec<String> {
    let mut sentences = Vec::new();
    for (ids, label) in [
        (&aftermath.cancelled, language.pick("Cancelled as a result", "Dadurch storniert")),
        (&aftermath.finished, language.pick("Finished as a result", "Dadurch fertig")),
    ] {
        if !ids.is_empty() {
            let noun = TargetKind::Run.noun(ids.len(), language);
            sentences.push(format!("{label}: {} {noun} ({}).", ids.len(), listed(ids)));
        }
    }
    let sent: Vec<_> =
        aftermath.sent.iter().map(|(action, count)| format!("{count} × {action}")).collect();
    if !sent.is_empty() {
        sentences.push(tr!(language, "Sent at once: {}.", "Sofort gesendet: {}.", listed(&sent)));
    }
    sentences
}

/// Says that these timers or runs have failed again, and why.
pub fn relapse(kind: TargetKind, ids: &[i64], cause: &Text, language: Language) -> String {
    let (targets, cause) = (targets(kind, ids, None, language), cause.get(language));
    if ids.len() == 1 {
        tr!(
            language,
            "{targets} has failed again. {cause}",
            "{targets} ist erneut fehlgeschlagen. {cause}"
        )
    } else {
        tr!(
            language,
            "{targets} have failed again. {cause}",
            "{targets} sind erneut fehlgeschlagen. {cause}"
        )
    }
}

/// Words a report in one line, with the commonest cause, if a target has failed again or still may.
pub fn relapses_in_short(
    report: &Report,
    spec: &OperationSpec,
    language: Language,
) -> Option<String> {
    let Report { done, refused, failed, pending, .. } = report;
    if failed.is_empty() && pending.is_empty() {
        return None;
    }
    let commonest = relapses_by_cause(failed).into_iter().next();
    if let ([], [], [_], Some((cause, ids))) = (&done[..], &refused[..], &failed[..], &commonest) {
        return Some(relapse(spec.kind(), ids, cause, language));
    }
    let counts = [
        (failed.len(), language.pick("failed again", "erneut fehlgeschlagen")),
        (done.len() - pending.len(), spec.verb.done.get(language)),
        (pending.len(), language.pick("still being tried", "noch in Arbeit")),
        (refused.len(), language.pick("refused", "abgelehnt")),
    ];
    let parts = counts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = parts.map(|(count, words)| format!("{count} {words}")).collect();
    let cause = commonest.map_or("", |(cause, _)| cause.get(language));
    Some(format!("{}. {cause}", parts.join(", ")).trim_end().to_owned())
}
