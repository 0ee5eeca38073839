//! Prints what an operation would do, and what has come of one.

use super::context::Context;
use super::failure::{Failure, Outcome};
use super::style::Style;
use crate::model::{OperationSpec, Run, UNNAMED};
use crate::service::{DryRunGroup, Report};
use crate::text::Text;
use crate::views::{self, DryRunJson};
use crate::{text, tr};

/// Causes and groups beyond this many are not listed.
const CAUSES_SHOWN: usize = 20;

/// It fails where the operation itself would.
pub fn print_dry_run(groups: &[DryRunGroup], spec: &OperationSpec, context: &Context) -> Outcome {
    context.output().answer(&DryRunJson::new(groups), |out| {
        let language = out.style.language;
        for group in groups.iter().take(CAUSES_SHOWN) {
            let targets = views::dry_run_targets(group, spec.kind(), language);
            let course = views::dry_run_course(group, out.style.zone, language);
            out.line(&format!("{targets}: {course}"))?;
            for (_, note) in views::dry_run_notes(group, language) {
                out.line(&format!("  {note}"))?;
            }
        }
        let more = groups.len().saturating_sub(CAUSES_SHOWN);
        if more > 0 {
            out.line(&tr!(
                language,
                "Further groups, which --json lists: {more}",
                "Weitere Gruppen, die --json auflistet: {more}"
            ))?;
        }
        let total = views::dry_run_total(groups, spec, language);
        out.line(&tr!(language, "Nothing was changed. {total}", "Nichts wurde geändert. {total}"))
    })?;
    let would_fail = groups.iter().any(|group| match &group.outcome {
        Ok(effects) => effects.failure.is_some(),
        Err(_) => true,
    });
    if would_fail { Err(Failure::Explained) } else { Ok(()) }
}

/// Names each obstacle once, with the targets that it has held back.
pub fn complain_of_obstacles(report: &Report, spec: &OperationSpec, context: &Context) {
    let groups = views::refusals_by_obstacle(&report.refused);
    for (cause, ids) in groups.iter().take(CAUSES_SHOWN) {
        match report.refused.iter().find(|refusal| *ids == [refusal.id]) {
            Some(refusal) => context.complain(&refusal.error.message),
            None => context.complain(&Text::each(|language| {
                views::obstacle(spec.kind(), ids, cause, language)
            })),
        }
    }
    if groups.len() > CAUSES_SHOWN {
        context.note(&text!("--json lists every refusal.", "--json listet alle Ablehnungen auf."));
    }
}

/// Names each cause for which targets have failed again, and warns of those that still may.
pub fn complain_of_relapses(report: &Report, spec: &OperationSpec, context: &Context) {
    for (cause, ids) in views::relapses_by_cause(&report.failed).into_iter().take(CAUSES_SHOWN) {
        context
            .complain(&Text::each(|language| views::relapse(spec.kind(), &ids, cause, language)));
    }
    let count = report.pending.len();
    if count > 0 {
        context.warn(&text!(
            "Scripts are still running for {count} of them. If they fail, `waitdeck stuck` lists them.",
            "Für {count} davon laufen noch Skripte. Schlagen sie fehl, zeigt `waitdeck stuck` sie an."
        ));
    }
}

/// Says in one line where a run stands.
pub fn run_headline(run: &Run, style: Style) -> String {
    let Run { id, record, .. } = run;
    let name = run.name();
    let state = views::run_state(run, style.language);
    let position = match views::current_steps(run) {
        Some(steps) => tr!(style.language, " at {steps}", " bei {steps}"),
        None if run.awaits_start() => {
            tr!(style.language, " from {}", " ab {}", style.instant(run.started))
        }
        None => String::new(),
    };
    let on_record = if record.starts_with(UNNAMED) {
        String::new()
    } else {
        tr!(style.language, " on record {record}", " mit Datensatz {record}")
    };
    tr!(
        style.language,
        "Run {id} of {name}{on_record}: {state}{position}",
        "Lauf {id} von {name}{on_record}: {state}{position}"
    )
}
