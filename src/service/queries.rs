//! Timers, runs, records, events and deliveries, singly and in lists.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::Service;
use super::listing::Listing;
use super::stuck_entries::Examiner;
use crate::model::{
    Cursor, Delivery, DeliveryId, DeliveryState, Drift, Event, EventId, Filter, FilterKey,
    NextMove, Operation, Order, Page, Record, Run, RunId, State, Stuck, Subject, Test, Timer,
    TimerId, Version, limits, outcome,
};
use crate::store::{FilterContext, View};
use crate::{Error, ErrorKind, Result};

/// The most entries in each list of an inspection.
const LIST_LENGTH: usize = 1000;
/// The live timer of a series, and ten before it.
const SERIES_LENGTH: usize = 11;

/// One timer with everything around it. Lists hold the latest 1,000 entries, oldest first.
#[derive(Clone, Debug)]
pub struct Inspection {
    pub timer: Timer,
    pub history: Vec<Event>,
    pub deliveries: Vec<Delivery>,
    pub run: Option<Run>,
    pub record: Option<Record>,
    pub stuck: Vec<Stuck>,
    pub drift: Option<Drift>,
    /// The latest timers of its series, newest first. It is empty unless the timer repeats.
    pub series: Vec<Timer>,
}

/// One run with everything around it. Lists hold the latest 1,000 entries, oldest first.
#[derive(Clone, Debug)]
pub struct RunInspection {
    pub run: Run,
    pub timers: Vec<Timer>,
    /// Its own events and its timers'.
    pub history: Vec<Event>,
    pub deliveries: Vec<Delivery>,
    pub record: Option<Record>,
    pub stuck: Vec<Stuck>,
}

impl RunInspection {
    /// Tells when the run moves next, as a list of runs does.
    pub fn next_move(&self) -> NextMove {
        let waiting = self.timers.iter().filter(|timer| timer.state == State::Waiting);
        match waiting.filter_map(|timer| timer.due).min() {
            _ if !self.run.is_live() => NextMove::Ended,
            _ if !self.stuck.is_empty() => NextMove::Problem,
            Some(due) => NextMove::At(due),
            None => NextMove::Unknown,
        }
    }
}

/// What else a cancellation would take with it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Consequences {
    /// The live timers of the runs that are to be cancelled.
    pub timers: u64,
    /// Runs that end as cancelled because their last timer is.
    pub runs: u64,
    /// Runs that go on, on another branch or by a route for `cancelled`.
    pub runs_continuing: u64,
}

impl Service {
    fn select<T>(
        &self,
        filter: &Filter,
        query: impl FnOnce(View, &FilterContext) -> Result<T>,
    ) -> Result<T> {
        let context = self.context_for(filter)?;
        self.read(|view| query(view, &context))
    }

    /// Reads one timer. An unknown id is an error of the kind `NotFound`.
    pub fn timer(&self, id: TimerId) -> Result<Timer> {
        self.read(|view| Ok(view.timer(id)?.into_timer()))
    }

    /// Reads a timer with its history, deliveries, run and record, all as of one moment.
    pub fn inspect(&self, id: TimerId) -> Result<Inspection> {
        let context = self.context(self.engine().as_ref());
        let catalog = self.catalog();
        self.read(|view| {
            let timer = view.timer(id)?.into_timer();
            let deliveries = view.deliveries_of_timer(id, LIST_LENGTH)?;
            let record = match &timer.record {
                Some(key) => readable_record(view, key)?,
                None => None,
            };
            Ok(Inspection {
                history: view.history(&timer, LIST_LENGTH)?,
                run: timer.run.map(|run| view.run(run)).transpose()?,
                record,
                stuck: Examiner::new(view, &context, &catalog)?.among(
                    std::slice::from_ref(&timer),
                    None,
                    &deliveries,
                )?,
                drift: crate::engine::drift(&view, &timer, &catalog)?,
                series: match timer.series() {
                    Some(series) => view.timers_of_series(series, SERIES_LENGTH)?,
                    None => Vec::new(),
                },
                deliveries,
                timer,
            })
        })
    }

    /// Gives one page of the timers that match `filter`, in the order of a `Sort` or an [`Order`].
    ///
    /// ```
    /// use waitdeck::calendar::Zone;
    /// use waitdeck::model::{Filter, Page, Sort, SortKey, Subject, TimerRequest};
    /// use waitdeck::service::{Options, Service};
    ///
    /// let service = Service::in_memory(Options::default())?;
    /// let hour = TimerRequest { duration: Some("1h".into()), ..TimerRequest::default() };
    /// for name in ["Send invoice", "Call back"] {
    ///     service.create(&TimerRequest { name: Some(name.into()), ..hour.clone() })?;
    /// }
    ///
    /// let filter = Filter::parse("state:waiting invoice", Subject::Timers, Zone::GMT)?;
    /// let timers = service.timers(&filter, Sort::by(SortKey::Due), &Page::First, 20)?;
    /// assert_eq!(timers.len(), 1);
    /// assert_eq!(timers[0].name, "Send invoice");
    /// # Ok::<(), waitdeck::Error>(())
    /// ```
    pub fn timers(
        &self,
        filter: &Filter,
        order: impl Into<Order>,
        page: &Page<Cursor>,
        limit: usize,
    ) -> Result<Vec<Timer>> {
        self.page_of(&bare_timers(filter, &order.into()), page, limit)
    }

    /// Visits every match until `visit` returns false. No read stays open meanwhile, so a slow
    /// visitor does not make the log grow. A timer that stops matching before its turn is left out.
    pub fn each_timer(
        &self,
        filter: &Filter,
        order: impl Into<Order>,
        visit: impl FnMut(Timer) -> bool,
    ) -> Result<()> {
        self.each_of(&bare_timers(filter, &order.into()), visit)
    }

    /// Counts the timers that match. A filter on states alone is answered from totals, and others
    /// may scan.
    pub fn count_timers(&self, filter: &Filter) -> Result<u64> {
        self.select(filter, |view, context| view.count_timers(filter, context))
    }

    /// Gives the ids of the timers that match, to operate on them. For `Recalculate`, timers that
    /// were rescheduled by hand are left out.
    pub fn select_timers(
        &self,
        filter: &Filter,
        operation: Option<Operation>,
    ) -> Result<Vec<TimerId>> {
        self.select(filter, |view, context| {
            view.timer_ids(filter, context, operation == Some(Operation::Recalculate), None)
        })
    }

    /// Tells what else would end if these timers and runs were cancelled. It changes nothing.
    pub fn cancel_consequences(&self, timers: &[TimerId], runs: &[RunId]) -> Result<Consequences> {
        self.read(|view| {
            let mut consequences = Consequences::default();
            for id in runs {
                let branches =
                    view.find_run(*id)?.map(|run| run.progress.branches).unwrap_or_default();
                consequences.timers +=
                    branches.iter().filter(|branch| branch.timer().is_some()).count() as u64;
            }
            let mut by_run: BTreeMap<RunId, HashSet<TimerId>> = BTreeMap::new();
            for (timer, run) in view.live_timers_in_runs(timers)? {
                by_run.entry(run).or_default().insert(timer);
            }
            for (id, cancelled) in by_run {
                let run = view.run(id)?;
                let goes_on = run.progress.branches.iter().any(|branch| {
                    let has_route = run
                        .step_of(branch)
                        .is_some_and(|step| step.route(outcome::CANCELLED).is_some());
                    has_route || branch.timer().is_none_or(|timer| !cancelled.contains(&timer))
                });
                if goes_on {
                    consequences.runs_continuing += 1;
                } else {
                    consequences.runs += 1;
                }
            }
            Ok(consequences)
        })
    }

    /// Gives one page of the events that match, oldest first.
    pub fn events(
        &self,
        filter: &Filter,
        page: &Page<EventId>,
        limit: usize,
    ) -> Result<Vec<Event>> {
        let now = self.now();
        let backwards = page.is_backwards();
        let bound = page.bound().copied().unwrap_or(if backwards { EventId::MAX } else { 0 });
        let mut events = Vec::new();
        let mut visit = |event: Event| {
            if events.len() < limit && filter.matches_event(&event, now) {
                events.push(event);
            }
            events.len() < limit
        };
        self.read(|view| {
            let Some(mut named) = named_events(view, filter)? else {
                return view.each_event(
                    bound,
                    backwards,
                    |event| filter.may_match_like(event, now),
                    visit,
                );
            };
            named.retain(|event| if backwards { event.id < bound } else { event.id > bound });
            named.sort_unstable_by_key(|event| if backwards { -event.id } else { event.id });
            named.dedup_by_key(|event| event.id);
            for event in named {
                if !visit(event) {
                    break;
                }
            }
            Ok(())
        })?;
        if backwards {
            events.reverse();
        }
        Ok(events)
    }

    /// Gives the id of the latest event, or 0 if there is none.
    pub fn last_event(&self) -> Result<EventId> {
        self.read(|view| view.last_event())
    }

    /// Reads a record with every change that has been accepted for it.
    pub fn record(&self, key: &str) -> Result<Record> {
        let record = self.read(|view| view.record_with_queue(key))?;
        record.ok_or_else(|| Error::not_found(Record::missing(key)))
    }

    /// Gives the latest `limit` versions of a record that are numbered below `before`, oldest
    /// first.
    pub fn record_history(
        &self,
        key: &str,
        before: Option<i64>,
        limit: usize,
    ) -> Result<Vec<Version>> {
        self.record(key)?;
        self.read(|view| view.versions(key, before.unwrap_or(i64::MAX), limit))
    }

    /// Lists up to `limit` records whose keys contain `containing`, in the order of their keys and
    /// from the first above `after`.
    pub fn records(
        &self,
        containing: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Record>> {
        limits::check("filter", containing.len(), limits::FILTER)?;
        self.read(|view| view.records(containing, after.unwrap_or_default(), limit))
    }

    /// Reads one workflow run. An unknown id is an error of the kind `NotFound`.
    pub fn run(&self, id: RunId) -> Result<Run> {
        self.read(|view| view.run(id))
    }

    /// Reads a run with its timers, history, deliveries and record, all as of one moment.
    pub fn inspect_run(&self, id: RunId) -> Result<RunInspection> {
        let context = self.context(self.engine().as_ref());
        let catalog = self.catalog();
        self.read(|view| {
            let run = view.run(id)?;
            let timers = view.timers_of_run(id, LIST_LENGTH)?;
            let deliveries = view.deliveries_of_run(id, LIST_LENGTH)?;
            Ok(RunInspection {
                history: view.run_history(id, LIST_LENGTH)?,
                record: readable_record(view, &run.record)?,
                stuck: Examiner::new(view, &context, &catalog)?.among(
                    &timers,
                    Some(&run),
                    &deliveries,
                )?,
                run,
                timers,
                deliveries,
            })
        })
    }

    /// Gives one page of the runs that match, newest first.
    pub fn runs(&self, filter: &Filter, page: &Page<RunId>, limit: usize) -> Result<Vec<Run>> {
        self.select(filter, |view, context| view.runs(filter, context, page, limit))
    }

    /// Gives the ids of the runs that match, in rising order, to operate on them.
    pub fn select_runs(&self, filter: &Filter) -> Result<Vec<RunId>> {
        self.select(filter, |view, context| view.run_ids(filter, context, None))
    }

    /// Counts the runs that match.
    pub fn count_runs(&self, filter: &Filter) -> Result<u64> {
        self.select(filter, |view, context| view.count_runs(filter, context))
    }

    /// Gives one page of the deliveries, or of those in one state, oldest first.
    pub fn deliveries(
        &self,
        state: Option<DeliveryState>,
        page: &Page<DeliveryId>,
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        self.read(|view| view.deliveries(state, page, limit))
    }

    /// Counts the deliveries in one state.
    pub fn count_deliveries(&self, state: DeliveryState) -> Result<u64> {
        self.read(|view| view.count_deliveries(state))
    }
}

/// Lists timers without reading their records.
fn bare_timers<'a>(filter: &'a Filter, order: &'a Order) -> Listing<'a, Timer> {
    Listing {
        subject: Subject::Timers,
        filter,
        order,
        read: |view, ids, _, _| view.timers_by_id(ids),
    }
}

/// Reads the histories of the timers or runs that a filter names by id, which spares reading the
/// whole log. It gives None if the filter names none.
fn named_events(view: View, filter: &Filter) -> Result<Option<Vec<Event>>> {
    let named = filter
        .required()
        .find_map(|test| if let Test::Number(key, ids) = test { Some((*key, ids)) } else { None });
    let Some((key, ids)) = named else { return Ok(None) };
    let mut events = Vec::new();
    for &id in ids {
        if key == FilterKey::Run {
            // The events that are about no run are stored under run 0.
            if id > 0 {
                events.extend(view.run_history(id, usize::MAX)?);
            }
        } else if let Some(timer) = view.find_timer(id)? {
            events.extend(view.history(&timer, usize::MAX)?);
        }
    }
    Ok(Some(events))
}

/// Reads a record, and takes a damaged one as missing, so that it does not hide the timer or run
/// that names it.
fn readable_record(view: View, key: &str) -> Result<Option<Record>> {
    match view.record_with_queue(key) {
        Err(error) if error.kind == ErrorKind::Damaged => Ok(None),
        other => other,
    }
}
