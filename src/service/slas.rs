//! SLA clocks and their report.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Service;
use super::clock_advice::advice_on_clock;
use super::listing::Listing;
use super::stuck::clock_stuck_since;
use crate::clock::Timestamp;
use crate::engine::condition_call;
use crate::model::{
    Advice, ClockCounts, ClockId, Cursor, Fields, Filter, Flag, Order, Page, Record, ReportRequest,
    Sla, SlaClock, SlaReport, Sort, SortKey, Subject, Test, Timer, UNNAMED, UnknownField, Version,
    check_path, limits,
};
use crate::sla::{self, RecordAt, ReportBuilder};
use crate::store::View;
use crate::text::{Text, fold_case, nearest};
use crate::{Error, Result, text, tr};

/// An inspection holds the record's latest versions, up to this many.
const VERSIONS: usize = 1000;
/// A misspelt field is compared with those of this many clocks.
const SAMPLE: usize = 100;
const TIMER_SAMPLE: usize = 1000;

/// One clock with all that explains it.
#[derive(Clone, Debug)]
pub struct ClockInspection {
    pub clock: SlaClock,
    /// The SLA as the clock keeps it. Its stretches name targets by their index in this.
    pub sla: Arc<Sla>,
    /// Whether today's config defines the SLA or its schedules otherwise.
    pub is_outdated: bool,
    /// What mends it, if it is stuck.
    pub advice: Option<Advice>,
    /// When it got stuck, if it is.
    pub stuck_since: Option<Timestamp>,
    pub record: Record,
    /// The values that it goes by, as [`Service::sla_clock_fields`] gives them.
    pub fields: Fields,
    /// The record's latest 1,000 versions, oldest first. Stretches name them by their number.
    pub versions: Vec<Version>,
    /// The timer of its next alert.
    pub timer: Option<Timer>,
}

impl ClockInspection {
    /// The record's fields at the end of the instant `at`, as far as `versions` reach back.
    pub fn fields_at(&self, at: Timestamp) -> Fields {
        let mut fields = self.record.fields.clone();
        for later in self.versions.iter().rev().take_while(|version| version.at > at) {
            fields.undo(&later.changes);
        }
        fields
    }
}

/// The clocks of one record, and why it has no others.
#[derive(Clone, Debug)]
pub struct RecordClocks {
    pub record: Record,
    /// In the order of their starts.
    pub clocks: Vec<SlaClock>,
    /// Each SLA that has no live clock on the record, with the condition that keeps one from starting.
    pub idle: Vec<(String, Text)>,
}

impl Service {
    pub fn sla_clock(&self, id: ClockId) -> Result<SlaClock> {
        self.read(|view| view.clock(id))
    }

    /// Reads one page of clocks: the stuck ones, then by due time, then the paused, and then the
    /// ended from the latest. [`SlaClock::position`] gives the cursor.
    pub fn sla_clocks(
        &self,
        filter: &Filter,
        page: &Page<Cursor>,
        limit: usize,
    ) -> Result<Vec<SlaClock>> {
        let subject = Subject::Clocks;
        let order = &Order::usual(subject);
        let listing =
            Listing { subject, filter, order, read: |view, ids, _, _| view.clocks_by_id(ids) };
        self.page_of(&listing, page, limit)
    }

    /// Gives the record's values that filters and reports go by: for an ended clock those of its
    /// end, and else today's. There are none if the record cannot be read.
    pub fn sla_clock_fields(&self, clock: &SlaClock) -> Result<Fields> {
        self.read(|view| fields_of(view, clock))
    }

    /// Finds those of `paths` that no clock has as a record field, and what may be meant by each.
    /// It finds none while there are no clocks.
    pub fn unknown_clock_fields<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Result<Vec<UnknownField>> {
        let paths: BTreeSet<&str> = paths.into_iter().collect();
        self.read(|view| {
            let mut unknown = Vec::new();
            for path in &paths {
                unknown.extend(unknown_field(view, path)?);
            }
            Ok(unknown)
        })
    }

    pub fn count_sla_clocks(&self, filter: &Filter) -> Result<u64> {
        let context = self.context_for(filter)?;
        self.read(|view| view.count_clocks(filter, &context))
    }

    /// Counts the live clocks of each SLA, by its name. An SLA of the config that has none has zeros.
    pub fn sla_counts(&self) -> Result<Vec<(String, ClockCounts)>> {
        let mut counts = self.read(|view| view.clock_counts(self.now()))?;
        for name in self.catalog().slas.names() {
            if counts.iter().all(|(known, _)| fold_case(known) != fold_case(name)) {
                counts.push((name.to_owned(), ClockCounts::default()));
            }
        }
        counts.sort_by_cached_key(|(name, _)| fold_case(name));
        Ok(counts)
    }

    pub fn inspect_sla_clock(&self, id: ClockId) -> Result<ClockInspection> {
        self.read(|view| {
            let clock = view.clock(id)?;
            let definition = self.core.configs.seen_in(&view)?.sla_of(&view, &clock)?;
            let record = view.record(&clock.record)?;
            let timer = match clock.next_alert {
                Some(next) => view.find_timer(next.timer)?.map(|timer| timer.into_timer()),
                None => None,
            };
            Ok(ClockInspection {
                is_outdated: !definition.is_current(),
                advice: clock
                    .fault
                    .as_ref()
                    .map(|it| advice_on_clock(&clock, it, Some(&definition))),
                sla: definition.sla,
                stuck_since: clock.fault.as_ref().map(|_| clock_stuck_since(view, &clock)),
                fields: fields_of(view, &clock)?,
                record: record.ok_or_else(|| Error::not_found(Record::missing(&clock.record)))?,
                versions: view.versions(&clock.record, i64::MAX, VERSIONS)?,
                timer,
                clock,
            })
        })
    }

    /// Lists a record's clocks, and says for each SLA without a live one why none starts.
    pub fn record_clocks(&self, key: &str) -> Result<RecordClocks> {
        let record = self.record(key)?;
        let mut clocks = self.read(|view| view.clocks_on(key, true))?;
        clocks.sort_by_key(|clock| (clock.started(), clock.id));
        let catalog = self.catalog();
        let mut run = |source: &str, record_at: RecordAt| {
            self.core.scripts.evaluate(condition_call(source, record_at, &catalog)).verdict()
        };
        let first = self.first_values(&record)?;
        let mut idle = Vec::new();
        for (name, sla) in catalog.slas.iter() {
            let is_live = |clock: &SlaClock| {
                clock.ended().is_none() && fold_case(&clock.sla) == fold_case(name)
            };
            if clocks.iter().any(is_live) {
                continue;
            }
            let record_at = RecordAt { version: 0, at: record.updated, fields: &record.fields };
            let mut why = if record.key.starts_with(UNNAMED) {
                text!(
                    "Only records with a key of their own have clocks.",
                    "Nur Datensätze mit eigenem Schlüssel haben Uhren."
                )
            } else {
                sla::why_no_start(sla, record_at, &mut run).unwrap_or_else(|| text!(
                    "Its conditions hold, and the record has yet to be judged by this config. Run `waitdeck config apply`, or start an engine.",
                    "Die Bedingungen treffen zu, doch der Datensatz wurde mit dieser Konfiguration noch nicht geprüft. Rufen Sie `waitdeck config apply` auf, oder starten Sie eine Engine."
                ))
            };
            // A closed ticket says only that it is closed, and not why it never had a clock.
            let never_had_one = clocks.iter().all(|clock| fold_case(&clock.sla) != fold_case(name));
            if let Some((at, fields)) = first.as_ref().filter(|_| never_had_one)
                && let Some(then) =
                    sla::why_no_start(sla, RecordAt { version: 1, at: *at, fields }, &mut run)
                && then != why
            {
                why = Text::each(|language| {
                    let (why, then) = (why.get(language), then.get(language));
                    tr!(
                        language,
                        "{why} (at its first version: {then})",
                        "{why} (bei seiner ersten Version: {then})"
                    )
                });
            }
            idle.push((name.to_owned(), why));
        }
        Ok(RecordClocks { record, clocks, idle })
    }

    /// Gives the time and the values of a named record's first version, unless that was pruned.
    fn first_values(&self, record: &Record) -> Result<Option<(Timestamp, Fields)>> {
        if record.key.starts_with(UNNAMED) {
            return Ok(None);
        }
        let first = self.read(|view| view.versions(&record.key, 2, 1))?.pop();
        Ok(first.map(|version| {
            let mut fields = Fields::default();
            fields.redo(&version.changes);
            (version.at, fields)
        }))
    }

    /// Whether there are live clocks, and the first 1,000 live timers are all their alerts.
    pub(crate) fn has_only_clocks(&self) -> Result<bool> {
        let live = Filter::of(Test::Is(vec![Flag::Live]));
        if self.sla_clocks(&live, &Page::First, 1)?.is_empty() {
            return Ok(false);
        }
        let timers = self.timers(&live, Sort::by(SortKey::Due), &Page::First, TIMER_SAMPLE)?;
        Ok(timers.iter().all(|timer| timer.details.clock.is_some()))
    }

    /// Lists the definitions that clocks keep and that differ from today's, for a filter's context.
    pub(super) fn outdated_slas(&self) -> Result<Vec<String>> {
        self.read(|view| {
            let in_force = self.core.configs.seen_in(&view)?;
            let mut outdated = Vec::new();
            for (version, name) in view.slas_in_use()? {
                if !in_force.sla_at(&view, version, &name).is_ok_and(|kept| kept.is_current()) {
                    outdated.push(format!("{version} {name}"));
                }
            }
            Ok(outdated)
        })
    }

    /// Gives the attainment of each SLA in a period, by groups.
    pub fn report(&self, request: &ReportRequest) -> Result<SlaReport> {
        check_request(request)?;
        let context = self.context_for(&request.filter)?;
        let grouped = request.by.iter().filter_map(|by| ReportRequest::field(by));
        let unknown_fields =
            self.unknown_clock_fields(grouped.chain(request.filter.field_paths()))?;
        self.read(|view| {
            let mut report = ReportBuilder::new(request);
            view.each_counted_clock(request, &context, |clock| report.add(clock))?;
            let pruned_before =
                view.clocks_pruned_before()?.filter(|before| request.from < Some(*before));
            Ok(SlaReport { rows: report.finish(), pruned_before, unknown_fields })
        })
    }
}

fn fields_of(view: View, clock: &SlaClock) -> Result<Fields> {
    match &clock.fields_at_end {
        Some(fields) => Ok(fields.clone()),
        None => view.readable_fields(&clock.record),
    }
}

fn unknown_field(view: View, path: &str) -> Result<Option<UnknownField>> {
    if view.any_clock_has_field(path)? {
        return Ok(None);
    }
    let sample = view.fields_of_newest_clocks(SAMPLE)?;
    // A position in a list is a field too, although the store does not look for it.
    if sample.is_empty() || sample.iter().any(|fields| fields.get(path).is_some()) {
        return Ok(None);
    }
    let known: BTreeSet<String> =
        sample.iter().flat_map(Fields::leaves).map(|(path, _)| path).collect();
    Ok(Some(UnknownField { path: path.to_owned(), similar: nearest(path, known) }))
}

pub(super) fn check_request(request: &ReportRequest) -> Result<()> {
    if let (Some(from), Some(to)) = (request.from, request.to)
        && to <= from
    {
        let message = text!(
            "The period ends at {to}, which is not after its start at {from}. The end is not included, so name the day after the last.",
            "Der Zeitraum endet {to} und damit nicht nach seinem Beginn {from}. Das Ende zählt nicht mit; nennen Sie den Tag nach dem letzten."
        );
        return Err(Error::invalid(message).at("to"));
    }
    if request.by.len() > limits::REPORT_FIELDS {
        let most = limits::REPORT_FIELDS;
        let message = text!(
            "A report can be grouped by {most} fields at most.",
            "Ein Bericht lässt sich nach höchstens {most} Feldern gruppieren."
        );
        return Err(Error::too_large(message).at("by"));
    }
    let mut paths = request.by.iter().filter_map(|by| ReportRequest::field(by));
    paths.try_for_each(check_path).map_err(|error| error.at("by"))
}
