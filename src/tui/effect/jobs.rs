//! Carries out jobs on the service. Calls block.

use super::select::select;
use super::{Job, Outcome, config_file, rows};
use crate::Result;
use crate::model::ArgumentValues;
use crate::service::{Report, Service, Targets};
use crate::tui::confirm::{Batch, Change};

impl Job {
    pub fn perform(&self, service: &Service) -> Result<Outcome> {
        Ok(match self {
            Self::Create(request) => {
                // What would only put the timer into `error` is better shown at its field.
                service.preview(request)?;
                Outcome::Created(Box::new(service.create(request)?.timer))
            }
            Self::StartRun(request) => {
                Outcome::Started(Box::new(service.start_or_find_run(request)?))
            }
            Self::SetRecord(key, changes) => Outcome::RecordSet(service.set_record(key, changes)?),
            Self::Operate { plan, values, filter, reason } => {
                let mut reports = Vec::new();
                for Batch { change, ids } in plan {
                    let targets = Targets { ids, filter: filter.as_ref() };
                    let report = carry_out(service, change, values, targets, reason.as_deref())?;
                    reports.push((change.clone(), report));
                }
                Outcome::Operated(reports)
            }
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

fn carry_out(
    service: &Service,
    change: &Change,
    values: &ArgumentValues,
    targets: Targets,
    reason: Option<&str>,
) -> Result<Report> {
    match change {
        Change::Operate(spec) => return service.operate(spec.build(values)?, targets, reason),
        Change::DeleteRecord { key } => {
            service.delete_record(key, reason)?;
        }
        Change::Choose { step, outcome } => {
            for run in targets.ids {
                service.choose(*run, Some(step), outcome, reason)?;
            }
        }
    }
    Ok(Report { done: targets.ids.to_vec(), refused: Vec::new() })
}
