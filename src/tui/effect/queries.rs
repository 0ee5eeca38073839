//! Answers queries from the service. Calls block.

use strum::VariantArray;

use super::{Answer, History, Query, clocks, config_file, files, rows, trial, values};
use crate::calendar::Zone;
use crate::clock::Duration;
use crate::model::{DeliveryState, Filter, Page, Subject};
use crate::service::Service;
use crate::tui::forecast::{CHARTS, RECENT_MINUTES};
use crate::tui::form::Field;
use crate::tui::list::{ListKind, Source};
use crate::tui::picker::{Offer, Pick};
use crate::tui::run_counts::RunCounts;
use crate::views::Chart;
use crate::{ErrorKind, Result};

const FEED_LENGTH: usize = 32;
const MOST_GROUPS: usize = 200;
const MOST_OFFERS: usize = 200;

impl Query {
    pub fn answer(&self, service: &Service) -> Result<Answer> {
        Ok(match self {
            Self::Rows { source, anchor, reach } => {
                Answer::Rows(rows::window(service, source, anchor, *reach)?)
            }
            Self::Count(source) => Answer::Count(count(service, source)?),
            Self::Groups(subject, filter, path) => {
                Answer::Groups(service.group_by_field(*subject, filter, path, MOST_GROUPS)?)
            }
            Self::Completions(kind, text) => Answer::Completions(complete(service, *kind, text)?),
            Self::Values(kind) => Answer::Values(values::in_use(service, *kind)?),
            Self::Files(folder) => Answer::Offers(files::in_folder(folder)),
            Self::Headings(file) => Answer::Offers(files::headings(file)?),
            Self::Timer(id) => Answer::Timer(Box::new(service.inspect(*id)?)),
            Self::Run(id) => Answer::Run(Box::new(service.inspect_run(*id)?)),
            Self::Future(basis) => {
                Answer::Future(Box::new((basis.run, service.run_future(basis.run))))
            }
            Self::Clock(id) => Answer::Clock(Box::new(clocks::details(service, *id)?)),
            Self::RecordClocks(key) => {
                Answer::RecordClocks(if_found(service.record_clocks(key))?.map(Box::new))
            }
            Self::RunCounts => Answer::RunCounts(RunCounts::read(service)?),
            Self::ClockCounts => Answer::ClockCounts {
                counts: clocks::counts(service)?,
                has_any: !service.sla_clocks(&Filter::default(), &Page::First, 1)?.is_empty(),
            },
            Self::Attainment(request) => {
                let (met, breached) = clocks::attainment(service, request)?;
                Answer::Attainment { met, breached }
            }
            Self::Report(request) => Answer::Report(request.clone(), service.report(request)?),
            Self::ClockFields => Answer::ClockFields(service.field_paths(Subject::Clocks)?),
            Self::History { key, limit } => {
                Answer::History(Box::new(History::read(service, key, *limit)?))
            }
            Self::Summary => {
                let summary = Box::new(service.summary()?);
                let pending = service.deliveries(Some(DeliveryState::Pending), &Page::First, 1)?;
                Answer::Summary {
                    summary,
                    has_pending_deliveries: !pending.is_empty(),
                    config_version: service.config_version()?.map(|config| config.version),
                    catalog: service.catalog(),
                }
            }
            Self::Activity { midnight, recent_from } => {
                // The longest day has 25 hours.
                let mut days = service.activity(*midnight, Duration::hours(25), 1)?;
                let recent =
                    service.activity(*recent_from, Duration::minutes(1), RECENT_MINUTES.into())?;
                Answer::Activity { today: days.pop().unwrap_or_default(), recent }
            }
            Self::Feed => {
                let filter =
                    Filter::parse("kind:transition -to:executing", Subject::Events, Zone::UTC)?;
                let events = service.events(&filter, &Page::Last, FEED_LENGTH)?.into_iter();
                Answer::Feed(events.rev().map(|event| rows::named(service, event)).collect())
            }
            Self::Outdated => Answer::Outdated(service.drift(0)?.0),
            Self::ConfigPlan(file, zone) => {
                Answer::ConfigPlan(Box::new(config_file::plan(service, file, *zone)))
            }
            Self::HoldBacklog(scope) => Answer::HoldBacklog(Box::new(service.hold_backlog(scope)?)),
            Self::RunsByStep(workflow) => Answer::RunsByStep(service.runs_by_step(workflow)?),
            Self::Coverage { .. } => Answer::Coverage(service.coverage_warnings()),
            Self::Forecast(starts) => {
                let charts = starts.iter().zip(CHARTS).map(|(&from, (each, bars))| {
                    Ok(Chart { from, each, counts: service.forecast(from, each, bars)? })
                });
                Answer::Forecast(charts.collect::<Result<_>>()?)
            }
            Self::Preview(request) => Answer::Preview(Box::new(service.preview(request)?)),
            Self::EditPreview(id, edit) => {
                Answer::Preview(Box::new(service.preview_edit(*id, edit)?))
            }
            Self::Trial(request) => Answer::Trial(trial::answer(service, request)?),
            Self::FormRecord { key, run } => {
                let run = run.map(|id| if_found(service.run(id))).transpose()?.flatten();
                let key = run.as_ref().map_or(key, |run| &run.record);
                Answer::FormRecord {
                    record: if_found(service.record(key))?,
                    run_schedule_zone: run.and_then(|run| run.schedule?.zone()),
                }
            }
            Self::FindRecords(text) => Answer::Offers(find_records(service, text)?),
            Self::FindRuns(text) => Answer::Offers(find_runs(service, text)?),
            Self::Consequences { timers, runs } => {
                Answer::Consequences(service.cancel_consequences(timers, runs)?)
            }
        })
    }
}

/// The list of records takes the fields of whatever refers to them.
fn complete(service: &Service, kind: ListKind, text: &str) -> Result<Vec<String>> {
    if let Some(subject) = kind.subject() {
        return service.complete_filter(text, subject);
    }
    let mut all = Vec::new();
    for subject in [Subject::Clocks, Subject::Runs, Subject::Timers] {
        let mut completions = service.complete_filter(text, subject)?;
        completions.retain(|completion| !all.contains(completion));
        all.extend(completions);
    }
    Ok(all)
}

fn find_records(service: &Service, text: &str) -> Result<Vec<Offer>> {
    let offers = service.records(text, None, MOST_OFFERS)?.into_iter().map(|record| {
        let names: Vec<_> = record.fields.0.keys().take(8).cloned().collect();
        let pick = Pick::Text(Field::Record, record.key.clone());
        Offer::new(record.key, names.join(", "), pick)
    });
    Ok(offers.collect())
}

fn find_runs(service: &Service, text: &str) -> Result<Vec<Offer>> {
    let is_id = text.parse::<u32>().is_ok();
    let filter = format!("is:live {}{text}", if is_id { "id:" } else { "" });
    let filter = Filter::parse(&filter, Subject::Runs, Zone::UTC)?;
    let runs = service.runs(&filter, &Page::First, MOST_OFFERS)?;
    let offers = runs.iter().map(|run| {
        let pick = Pick::Text(Field::Run, run.id.to_string());
        Offer::new(format!("{} {}", run.id, run.name()), &run.record, pick)
    });
    Ok(offers.collect())
}

/// What is half typed names nothing yet. Only a failing store is an error.
fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == ErrorKind::Unavailable => Err(error),
        other => Ok(other.ok()),
    }
}

/// Events are too many to count, and a list that is loaded whole counts its own rows.
fn count(service: &Service, source: &Source) -> Result<Option<u64>> {
    Ok(Some(match source.kind {
        ListKind::Timers => service.count_timers(&source.filter)?,
        ListKind::Runs => service.count_runs(&source.filter)?,
        ListKind::Clocks => service.count_sla_clocks(&source.filter)?,
        ListKind::Deliveries => {
            let states = match &source.delivery_state {
                Some(state) => std::slice::from_ref(state),
                None => DeliveryState::VARIANTS,
            };
            states.iter().map(|state| service.count_deliveries(*state)).sum::<Result<_>>()?
        }
        ListKind::Events
        | ListKind::Schedules
        | ListKind::Stuck
        | ListKind::Drift
        | ListKind::Records => return Ok(None),
    }))
}
