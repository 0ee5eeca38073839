//! Carries out jobs on the service. Calls block.

use super::{Job, Outcome, Selection, Setting, config_file, rows};
use crate::Result;
use crate::model::{AnyOperation, ArgumentValues};
use crate::model::{OperationSpec, TargetKind};
use crate::service::{Report, Service, Targets};
use crate::tui::confirm::NAMED;
use crate::tui::confirm::{Batch, Change};
use crate::tui::list::{Marks, Source};

impl Job {
    pub fn perform(&self, service: &Service) -> Result<Outcome> {
        Ok(match self {
            Self::Create(request) => {
                // What would only put the timer into `error` is better shown at its field.
                service.preview(request)?;
                Outcome::Created(Box::new(service.create(request)?.timer))
            }
            Self::EditTimer(id, edit) => {
                service.preview_edit(*id, edit)?;
                let operation = AnyOperation::Edit(edit.clone());
                let change = Change::Operate(operation.spec());
                let mut report = service.operate(operation, &[*id], None)?;
                if let Some(refusal) = report.refused.pop() {
                    return Err(refusal.error);
                }
                Outcome::Operated { reports: vec![(change, report)], can_undo: false }
            }
            Self::StartRun(request) => {
                Outcome::Started(Box::new(service.start_or_find_run(request)?))
            }
            Self::Hold { scope, reason } => Outcome::Held(service.hold(scope, Some(reason))?),
            Self::Release { scope, options, reason } => {
                Outcome::Released(service.release(scope, *options, Some(reason))?)
            }
            Self::SetRecord(key, changes, at) => {
                let saved = service.set_record_watching_clocks(key, changes, *at, None)?;
                Outcome::RecordSet(saved, changes.clone())
            }
            Self::FindMarkedRecords(setting) => {
                let keys = rows::marked_records(service, &setting.source, &setting.marks)?;
                Outcome::MarkedRecords(setting.clone(), keys)
            }
            Self::SetRecords(setting, keys) => set_records(service, setting, keys)?,
            Self::Import(import) => Outcome::Imported(import.clone(), import.perform(service)?),
            Self::Export(export) => {
                let (rows, file) = export.perform(service)?;
                Outcome::Exported { rows, file }
            }
            Self::SaveView(file, view) => {
                config_file::save_view(service, file, view)?;
                Outcome::ViewSaved(view.clone())
            }
            Self::Operate { plan, values, filter, reason } => {
                let mut reports = Vec::new();
                for Batch { change, ids } in plan {
                    let targets = Targets { ids, filter: filter.as_ref() };
                    let report = carry_out(service, change, values, targets, reason.as_deref())?;
                    reports.push((change.clone(), report));
                }
                let can_undo = reports.iter().any(|(_, report)| service.is_worth_undoing(report));
                Outcome::Operated { reports, can_undo }
            }
            Self::PreviewUndo(id) => Outcome::UndoPreview(Box::new(service.preview_undo(*id)?)),
            Self::Undo(id) => Outcome::Undone(Box::new(service.undo(Some(*id), None)?)),
            Self::FindConfig { schedule } => {
                Outcome::ConfigFound(config_file::find(service, schedule.as_deref())?)
            }
            Self::Select { source, marks, operation } => {
                Outcome::Selected(select(service, source, marks, operation)?)
            }
            Self::Range { source, after, to } => {
                Outcome::Range(rows::ids_between(service, source, after, to)?)
            }
        })
    }
}

/// After marking all matches, a record whose rows no longer match is spared.
fn set_records(service: &Service, setting: &Setting, confirmed: &[String]) -> Result<Outcome> {
    let mut keys = confirmed.to_vec();
    if setting.marks.all {
        let matching = rows::marked_records(service, &setting.source, &setting.marks)?;
        keys.retain(|key| matching.binary_search(key).is_ok());
    }
    let results = keys.iter().zip(service.set_records(&keys, &setting.changes));
    let refused = results.filter_map(|(key, result)| Some((key.clone(), result.err()?)));
    let refused: Vec<_> = refused.collect();
    let (done, spared) = (keys.len() - refused.len(), confirmed.len() - keys.len());
    Ok(Outcome::RecordsSet { done, spared, refused })
}

fn carry_out(
    service: &Service,
    change: &Change,
    values: &ArgumentValues,
    targets: Targets,
    reason: Option<&str>,
) -> Result<Report> {
    let mut operation = None;
    match change {
        Change::Operate(spec) => return service.operate(spec.build(values)?, targets, reason),
        Change::DeleteRecord { key } => {
            service.delete_record(key, reason)?;
        }
        Change::Choose { step, outcome } => {
            for run in targets.ids {
                operation = Some(service.choose_with_id(*run, Some(step), outcome, reason)?.1);
            }
        }
    }
    Ok(Report { operation, done: targets.ids.to_vec(), ..Report::default() })
}

/// Finds the marked rows that an operation applies to. Marks reach beyond the rows that are loaded.
fn select(
    service: &Service,
    source: &Source,
    marks: &Marks,
    spec: &OperationSpec,
) -> Result<Selection> {
    let mut ids = match spec.kind() {
        _ if !marks.all => marks.ids.iter().copied().collect(),
        TargetKind::Delivery => service.select_deliveries(source.delivery_state)?,
        _ => service.select_for(spec, &source.filter)?,
    };
    ids.retain(|id| marks.contains(*id));
    let marked = ids.len();
    service.keep_fitting(spec, &mut ids)?;
    let names =
        ids.iter().take(NAMED).filter_map(|id| service.name_of_target(spec.kind(), *id).ok());
    Ok(Selection { left_out: marked - ids.len(), names: names.collect(), ids })
}
