//! A timer as a row.

use serde::Serialize;

use super::cell::Cell;
use super::row::{Row, Scene, Selection, Visitor};
use crate::model::{Fields, Filter, OwnColumn, State, Timer, ViewedList};
use crate::service::Service;
use crate::text::Language;
use crate::views::{ChosenFields, ListedTimer};
use crate::{Result, tr, words};

impl Row for Timer {
    const LIST: ViewedList = ViewedList::Timers;
    const USUAL_COLUMNS: &[OwnColumn] = &[
        OwnColumn::Id,
        OwnColumn::Name,
        OwnColumn::State,
        OwnColumn::DueIn,
        OwnColumn::Due,
        OwnColumn::Schedule,
    ];

    fn each(service: &Service, selection: &Selection, visit: Visitor<Self>) -> Result<()> {
        let Selection { filter, order, .. } = *selection;
        if selection.is_long() && !selection.needs_fields {
            let no_fields = Fields::default();
            return service.each_timer(filter, order, |timer| visit(&timer, &no_fields));
        }
        selection.visit(
            |page, size| service.list_timers(filter, order, page, size),
            |each| service.each_listed_timer(filter, order, each),
            visit,
        )
    }

    fn count(service: &Service, filter: &Filter) -> Result<u64> {
        service.count_timers(filter)
    }

    fn if_none(_: &Service, _: &Filter, language: Language) -> &'static str {
        language.pick("No timer matches.", "Kein Timer passt.")
    }

    fn own_heading(column: OwnColumn, language: Language) -> Option<&'static str> {
        match column {
            OwnColumn::Name => Some("TIMER"),
            OwnColumn::DueIn => Some(language.pick("FIRES IN", "LÖST AUS IN")),
            OwnColumn::Due => Some(language.pick("FIRES AT", "LÖST AUS AM")),
            _ => None,
        }
    }

    fn cell(&self, column: OwnColumn, scene: &Scene) -> Cell {
        let due = self.due.filter(|_| self.state == State::Waiting);
        let progress = || self.progress(scene.now).filter(|_| !self.state.has_ended());
        match column {
            OwnColumn::Id => Cell::plain(self.id),
            OwnColumn::Name => Cell::plain(self.name.as_str()),
            OwnColumn::Record => Cell::record(self.record.as_deref()),
            OwnColumn::Schedule => Cell::plain(self.setup.schedule_name()),
            OwnColumn::Action => Cell::plain(self.spec.action.as_deref()),
            OwnColumn::State => {
                Cell::worded(words::state(self.state, scene.style.language), self.state)
            }
            OwnColumn::DueIn => Cell::countdown(due, scene.now, scene.style),
            OwnColumn::Due if self.state == State::Finished => Cell::instant(self.ended()),
            OwnColumn::Due => Cell::instant(due),
            OwnColumn::Left => progress()
                .map_or(Cell::Empty, |it| Cell::worded(words::working_time(it.left), it.left)),
            OwnColumn::Progress => progress().map_or(Cell::Empty, |progress| {
                Cell::plain(format!("{}%", (progress.fraction() * 100.0).floor()))
            }),
            OwnColumn::Started => Cell::Instant(self.started),
            OwnColumn::Step | OwnColumn::Used => Cell::Empty,
        }
    }

    fn note(&self, scene: &Scene) -> String {
        let language = scene.style.language;
        if let (State::Error, Some(fault)) = (self.state, &self.details.fault) {
            return fault.message.get(language).to_owned();
        }
        if let Some(drift) = scene.service.drift_of(self) {
            let new = scene.style.stamp(drift.new);
            return tr!(language, "outdated: would move to {new}", "veraltet: neu wäre {new}");
        }
        match words::repeat(&self.spec, language) {
            Some(rule) => tr!(language, "repeats: {rule}", "wiederholt: {rule}"),
            None => String::new(),
        }
    }

    fn json<'a>(&'a self, fields: Option<ChosenFields<'a>>, _: &Scene) -> impl Serialize + 'a {
        ListedTimer { timer: self, fields }
    }
}
