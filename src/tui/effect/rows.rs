//! Reads the rows of a list.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::Result;
use crate::model::{Cursor, Event, Filter, FilterKey, Page, Stuck, Term, Test};
use crate::service::Service;
use crate::tui::list::{Anchor, Item, ListKind, Loading, Marks, NamedEvent, Row, Source, Window};

pub fn window(service: &Service, source: &Source, anchor: &Anchor, reach: usize) -> Result<Window> {
    if let Loading::Whole(limit) = source.kind.loading() {
        let rows = read(service, source, &Page::First, limit)?;
        return Ok(Window { rows, at_start: true, at_end: true });
    }
    let read = |page| read(service, source, &page, reach);
    let mut rows = match anchor {
        Anchor::Start => Vec::new(),
        Anchor::End => read(Page::Last)?,
        Anchor::At(key) => read(Page::Before(key.clone()))?,
    };
    let at_start = rows.len() < reach;
    if *anchor == Anchor::End {
        return Ok(Window { rows, at_start, at_end: true });
    }
    let rest = read(rows.last().map_or(Page::First, |row| Page::After(row.key.clone())))?;
    let at_end = rest.len() < reach;
    // A row that moved between the two reads is in both.
    rows.retain(|row| rest.iter().all(|later| later.key.id != row.key.id));
    rows.extend(rest);
    Ok(Window { rows, at_start, at_end })
}

pub fn ids_between(
    service: &Service,
    source: &Source,
    after: &Cursor,
    to: &Cursor,
) -> Result<Vec<i64>> {
    const BATCH: usize = 5000;
    let mut ids = Vec::new();
    let mut after = after.clone();
    loop {
        let mut rows = read(service, source, &Page::After(after), BATCH)?;
        rows.retain(|row| !source.precedes(to, &row.key));
        ids.extend(rows.iter().map(|row| row.key.id));
        match rows.last() {
            Some(last) if rows.len() == BATCH => after = last.key.clone(),
            _ => return Ok(ids),
        }
    }
}

/// Finds the keys of the marked rows' records, in rising order. Marks reach beyond the rows that are loaded.
pub fn marked_records(service: &Service, source: &Source, marks: &Marks) -> Result<Vec<String>> {
    let listed: Vec<_> = marks.ids.iter().copied().collect();
    let Some(subject) = source.kind.subject() else {
        let mut keys = Vec::new();
        service.each_record(&source.filter, |record| {
            keys.extend(marks.contains(identity(&record.key)).then_some(record.key));
            Ok(marks.all || keys.len() < listed.len())
        })?;
        return Ok(keys);
    };
    if !marks.all {
        return service.record_keys(subject, &Filter::default(), Some(&listed));
    }
    let mut filter = source.filter.clone();
    if !listed.is_empty() {
        filter.terms.push(Term { negated: true, test: Test::Number(FilterKey::Id, listed) });
    }
    service.record_keys(subject, &filter, None)
}

pub fn named(service: &Service, event: Event) -> NamedEvent {
    // A name is a courtesy: its timer or run may have been pruned.
    let name = match (event.timer, event.run) {
        (Some(id), _) => service.timer(id).ok().map(|timer| timer.name),
        (None, Some(id)) => service.run(id).ok().map(|run| run.name().to_owned()),
        (None, None) => None,
    };
    NamedEvent { event, name: name.unwrap_or_default() }
}

fn read(service: &Service, source: &Source, page: &Page<Cursor>, limit: usize) -> Result<Vec<Row>> {
    let from_the_other_end = match page {
        Page::First => Page::Last,
        Page::Last => Page::First,
        Page::After(key) => Page::Before(key.id),
        Page::Before(key) => Page::After(key.id),
    };
    let Source { filter, order, .. } = source;
    let row = |id, item| Row::new(Cursor { id, ..Cursor::default() }, item);
    let wanted = source.text.to_lowercase();
    let matches = |texts: &[&str]| texts.iter().any(|text| text.to_lowercase().contains(&wanted));
    Ok(match source.kind {
        ListKind::Timers => {
            let rows = service.list_timers(filter, order, page, limit)?.into_iter().map(|it| {
                let drift = service.drift_of(&it.item);
                Row::new(it.cursor, Item::Timer(Box::new(it.item), drift)).with_fields(&it.fields)
            });
            rows.collect()
        }
        ListKind::Runs => {
            let rows = service.list_runs(filter, order, page, limit)?.into_iter().map(|it| {
                let item = Item::Run(Box::new(it.item.run), it.item.next);
                Row::new(it.cursor, item).with_fields(&it.fields)
            });
            rows.collect()
        }
        ListKind::Clocks => {
            let rows = service.list_clocks(filter, order, page, limit)?.into_iter().map(|it| {
                Row::new(it.cursor, Item::Clock(Box::new(it.item))).with_fields(&it.fields)
            });
            rows.collect()
        }
        ListKind::Events => {
            let events = service.events(&source.filter, &from_the_other_end, limit)?.into_iter();
            events.rev().map(|event| row(event.id, Item::Event(named(service, event)))).collect()
        }
        ListKind::Deliveries => {
            let found = service.deliveries(source.delivery_state, &from_the_other_end, limit)?;
            found
                .into_iter()
                .rev()
                .map(|delivery| row(delivery.id, Item::Delivery(delivery)))
                .collect()
        }
        ListKind::Schedules => {
            let usage = service.schedule_usage()?;
            let catalog = service.catalog();
            let rows = catalog.schedules.iter().filter(|(name, _)| matches(&[name]));
            let rows = rows.map(|(name, schedule)| {
                let users = usage.iter().filter(|(used, _)| used.eq_ignore_ascii_case(name));
                row(
                    identity(name),
                    Item::Schedule(schedule.clone(), users.map(|(_, count)| count).sum()),
                )
            });
            rows.collect()
        }
        ListKind::Stuck => {
            let items = stuck_items(service, &source.text, limit)?.into_iter();
            items.map(|(id, item)| row(id, item)).collect()
        }
        ListKind::Drift => {
            let (_, mut drifts) = service.drift(limit)?;
            drifts.retain(|drift| matches(&[&drift.name, drift.schedule.as_deref().unwrap_or("")]));
            drifts.into_iter().map(|drift| row(drift.timer, Item::Drift(drift))).collect()
        }
        ListKind::Records => {
            let rows = service.find_records(filter, None, limit)?.into_iter().map(|record| {
                let fields = record.fields.clone();
                row(identity(&record.key), Item::Record(record)).with_fields(&fields)
            });
            rows.collect()
        }
    })
}

/// Gives the groups, or after `cause:ID` the members of that one. Other words are searched for.
fn stuck_items(service: &Service, text: &str, limit: usize) -> Result<Vec<(i64, Item)>> {
    let single = |stuck: Stuck| {
        let of = (stuck.delivery, stuck.timer, stuck.run, stuck.clock, stuck.remedy, &stuck.name);
        (identity(of), Item::Stuck(Box::new(stuck)))
    };
    let (cause, words) = match text.strip_prefix("cause:") {
        Some(rest) => {
            rest.split_once(' ').map_or((Some(rest), ""), |(id, words)| (Some(id), words))
        }
        None => (None, text),
    };
    let words = words.trim().to_lowercase();
    let matches = |stuck: &Stuck| {
        let texts = [&stuck.name, &stuck.cause.en, &stuck.cause.de];
        words.is_empty() || texts.iter().any(|text| text.to_lowercase().contains(&words))
    };
    if let Some(id) = cause {
        let members = service.first_stuck(limit, |stuck| stuck.has_cause(id) && matches(stuck))?;
        return Ok(members.into_iter().map(single).collect());
    }
    let groups = service.stuck_groups_among(matches)?.into_iter().take(limit);
    let items = groups.map(|group| match group.count {
        1 => single(group.first),
        _ => (identity(&group.id), Item::StuckGroup(Arc::new(group))),
    });
    Ok(items.collect())
}

/// Makes an id for a row that has none of its own.
fn identity(of: impl Hash) -> i64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish().cast_signed()
}
