//! Timers, runs and clocks with the fields of their records: pages, groups and completion.

use super::Service;
use crate::Result;
use crate::model::{
    Cursor, Fields, Filter, Flag, Listed, NextRun, Order, Page, Record, SlaClock, Subject, Timer,
    TypedField, ValueCount, ValueCounts, ValueTally, check_path,
};
use crate::store::{FilterContext, View};
use crate::text::fold_case;

/// The number of rows that are read at a time for a caller who visits them all.
const BATCH: usize = 1000;
const MOST_PATHS: usize = 200;
const MOST_COMPLETED_VALUES: usize = 50;
/// Nobody picks a longer value from a list.
const LONGEST_OFFERED_VALUE: usize = 200;

type ReadRows<T> = fn(View, &[i64], &FilterContext, &Order) -> Result<Vec<T>>;

/// A list, and the way from its ids to its rows.
pub(super) struct Listing<'a, T> {
    pub subject: Subject,
    pub filter: &'a Filter,
    pub order: &'a Order,
    pub read: ReadRows<T>,
}

fn timers<'a>(filter: &'a Filter, order: &'a Order) -> Listing<'a, Listed<Timer>> {
    Listing {
        subject: Subject::Timers,
        filter,
        order,
        read: |view, ids, _, order| view.listed_timers(ids, order),
    }
}

fn runs<'a>(filter: &'a Filter, order: &'a Order) -> Listing<'a, Listed<NextRun>> {
    Listing {
        subject: Subject::Runs,
        filter,
        order,
        read: |view, ids, context, order| view.listed_runs(ids, context, order),
    }
}

fn clocks<'a>(filter: &'a Filter, order: &'a Order) -> Listing<'a, Listed<SlaClock>> {
    Listing {
        subject: Subject::Clocks,
        filter,
        order,
        read: |view, ids, _, order| view.listed_clocks(ids, order),
    }
}

impl Service {
    /// Gives one page of the timers that match, each with its cursor and its record's fields.
    ///
    /// ```
    /// use waitdeck::calendar::Zone;
    /// use waitdeck::model::{Fields, Filter, Order, Page, Subject, TimerRequest};
    /// use waitdeck::service::{Options, Service};
    ///
    /// let service = Service::in_memory(Options::default())?;
    /// for priority in ["priority=P3", "priority=P2", "priority=P1"] {
    ///     let set = Fields::from_assignments([priority])?;
    ///     let (name, duration) = (Some("Call back".into()), Some("1h".into()));
    ///     service.create(&TimerRequest { name, duration, set, ..Default::default() })?;
    /// }
    ///
    /// let filter = Filter::parse(".priority:p1,p2", Subject::Timers, Zone::GMT)?;
    /// let order = Order::parse(".priority", Subject::Timers, service.now())?;
    /// let rows = service.list_timers(&filter, &order, &Page::First, 20)?;
    /// assert_eq!(rows.len(), 2);
    /// assert_eq!(rows[0].fields.text("priority").as_deref(), Some("P1"));
    /// # Ok::<(), waitdeck::Error>(())
    /// ```
    pub fn list_timers(
        &self,
        filter: &Filter,
        order: &Order,
        page: &Page<Cursor>,
        limit: usize,
    ) -> Result<Vec<Listed<Timer>>> {
        self.page_of(&timers(filter, order), page, limit)
    }

    /// Gives one page of the runs that match, each with its next move, cursor and record's fields.
    pub fn list_runs(
        &self,
        filter: &Filter,
        order: &Order,
        page: &Page<Cursor>,
        limit: usize,
    ) -> Result<Vec<Listed<NextRun>>> {
        self.page_of(&runs(filter, order), page, limit)
    }

    /// Gives one page of the clocks that match, each with its cursor and the values it goes by.
    pub fn list_clocks(
        &self,
        filter: &Filter,
        order: &Order,
        page: &Page<Cursor>,
        limit: usize,
    ) -> Result<Vec<Listed<SlaClock>>> {
        self.page_of(&clocks(filter, order), page, limit)
    }

    /// Visits the rows of [`Service::list_timers`] as [`Service::each_timer`] visits timers.
    pub fn each_listed_timer(
        &self,
        filter: &Filter,
        order: &Order,
        visit: impl FnMut(Listed<Timer>) -> bool,
    ) -> Result<()> {
        self.each_of(&timers(filter, order), visit)
    }

    /// Visits the rows of [`Service::list_runs`] as [`Service::each_timer`] visits timers.
    pub fn each_listed_run(
        &self,
        filter: &Filter,
        order: &Order,
        visit: impl FnMut(Listed<NextRun>) -> bool,
    ) -> Result<()> {
        self.each_of(&runs(filter, order), visit)
    }

    /// Visits the rows of [`Service::list_clocks`] as [`Service::each_timer`] visits timers.
    pub fn each_listed_clock(
        &self,
        filter: &Filter,
        order: &Order,
        visit: impl FnMut(Listed<SlaClock>) -> bool,
    ) -> Result<()> {
        self.each_of(&clocks(filter, order), visit)
    }

    /// Gathers what `filter` needs to know beyond the store's rows.
    pub(super) fn context_for(&self, filter: &Filter) -> Result<FilterContext> {
        let engine = if filter.mentions(Flag::Stuck) { self.engine() } else { None };
        let mut context = self.context(engine.as_ref());
        context.causes = self.members_of_causes(filter)?.into();
        if filter.mentions(Flag::Outdated) {
            self.each_drift(|drift| context.outdated.push(drift.timer))?;
            context.outdated.sort_unstable();
            context.outdated_slas = self.outdated_slas()?;
            context.outdated_runs = self.outdated_runs()?;
        }
        Ok(context)
    }

    fn context_of<T>(&self, listing: &Listing<T>) -> Result<FilterContext> {
        let mut context = self.context_for(listing.filter)?;
        // A run's next move tells whether it is stuck, whatever the filter asks.
        if listing.subject == Subject::Runs {
            context.overdue_before = self.context(self.engine().as_ref()).overdue_before;
        }
        Ok(context)
    }

    pub(super) fn page_of<T>(
        &self,
        listing: &Listing<T>,
        page: &Page<Cursor>,
        limit: usize,
    ) -> Result<Vec<T>> {
        let Listing { subject, filter, order, read } = *listing;
        let context = &self.context_of(listing)?;
        self.read(|view| {
            let ids = view.page_ids(subject, filter, context, order, page, limit)?;
            read(view, &ids, context, order)
        })
    }

    pub(super) fn each_of<T>(
        &self,
        listing: &Listing<T>,
        mut visit: impl FnMut(T) -> bool,
    ) -> Result<()> {
        let Listing { subject, filter, order, read } = *listing;
        let context = &self.context_of(listing)?;
        let all = self.read(|view| {
            view.page_ids(subject, filter, context, order, &Page::First, usize::MAX)
        })?;
        for ids in all.chunks(BATCH) {
            let rows = self.read(|view| {
                read(view, &view.still_matching(subject, filter, context, ids)?, context, order)
            })?;
            if !rows.into_iter().all(&mut visit) {
                break;
            }
        }
        Ok(())
    }

    /// Counts the rows that match by their value of a record field, and gives the `limit` largest
    /// groups. [`Filter::field_term`] selects the rows of one.
    pub fn group_by_field(
        &self,
        subject: Subject,
        filter: &Filter,
        path: &str,
        limit: usize,
    ) -> Result<ValueCounts> {
        check_path(path).map_err(|error| error.at("by"))?;
        let context = self.context_for(filter)?;
        self.read(|view| view.group_by_field(subject, filter, &context, path, limit))
    }

    /// Lists the keys of the records of the rows that match, each once and in rising order. With
    /// `among`, it tests only the rows that have these ids.
    pub fn record_keys(
        &self,
        subject: Subject,
        filter: &Filter,
        among: Option<&[i64]>,
    ) -> Result<Vec<String>> {
        let context = self.context_for(filter)?;
        self.read(|view| view.record_keys(subject, filter, &context, among))
    }

    /// Lists up to `limit` records that match a filter of [`Filter::parse_for_records`], in the
    /// order of their keys and from the first above `after`.
    pub fn find_records(
        &self,
        filter: &Filter,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Record>> {
        self.read(|view| view.find_records(filter, after.unwrap_or_default(), limit))
    }

    /// Visits the records of [`Service::find_records`] for as long as `visit` returns true.
    pub(crate) fn each_record(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(Record) -> Result<bool>,
    ) -> Result<()> {
        let mut after = None;
        loop {
            let records = self.find_records(filter, after.as_deref(), BATCH)?;
            after = records.get(BATCH - 1).map(|last| last.key.clone());
            for record in records {
                if !visit(record)? {
                    return Ok(());
                }
            }
            if after.is_none() {
                return Ok(());
            }
        }
    }

    pub(crate) fn each_sampled_record(
        &self,
        subject: Subject,
        visit: impl FnMut(&Fields),
    ) -> Result<()> {
        self.read(|view| view.each_sampled_record(subject, visit))
    }

    /// Lists up to 200 field paths, the most used first. It reads a sample of the subject's
    /// records, from its live rows and its newest, and so is fast on any store.
    pub fn field_paths(&self, subject: Subject) -> Result<Vec<String>> {
        let mut tally = ValueTally::default();
        self.each_sampled_record(subject, |fields| {
            for (path, _) in fields.leaves() {
                tally.add(&path, 1);
            }
        })?;
        Ok(tally.into_spellings().into_iter().take(MOST_PATHS).map(|path| path.value).collect())
    }

    /// Lists up to `limit` values of a field that have a word beginning with `prefix`, in any letter
    /// case, the most used first. The counts are those of the sample of [`Service::field_paths`].
    pub fn field_values(
        &self,
        subject: Subject,
        path: &str,
        prefix: &str,
        limit: usize,
    ) -> Result<Vec<ValueCount>> {
        let prefix = format!(" {}", fold_case(prefix));
        let mut tally = ValueTally::default();
        self.each_sampled_record(subject, |fields| {
            let value = fields.listed_text(path);
            if (1..=LONGEST_OFFERED_VALUE).contains(&value.len())
                && format!(" {}", fold_case(&value)).contains(&prefix)
            {
                tally.add(&value, 1);
            }
        })?;
        Ok(tally.into_groups(limit).values)
    }

    /// Gives whole filter texts that complete the last term of `text`, as [`Filter::complete`]
    /// does, and with the record fields and the values that are in use.
    pub fn complete_filter(&self, text: &str, subject: Subject) -> Result<Vec<String>> {
        let typed = TypedField::at_end_of(text).filter(|_| subject != Subject::Events);
        Ok(match typed {
            None => Filter::complete(text, subject, &self.catalog()),
            Some(TypedField::Path { kept, prefix }) => {
                let mut paths = self.field_paths(subject)?;
                paths.retain(|path| fold_case(path).starts_with(&fold_case(&prefix)));
                paths.iter().map(|path| format!("{kept}.{}:", Filter::quote(path))).collect()
            }
            Some(TypedField::Value { kept, path, prefix }) => {
                let values = self.field_values(subject, &path, &prefix, MOST_COMPLETED_VALUES)?;
                values.iter().map(|it| format!("{kept}{}", Filter::quote(&it.value))).collect()
            }
        })
    }
}
