//! An SLA clock as a row.

use serde::Serialize;

use super::cell::Cell;
use super::row::{Row, Scene, Selection, Visitor};
use crate::model::{Filter, OwnColumn, SlaClock, ViewedList};
use crate::service::Service;
use crate::text::Language;
use crate::views::{self, ChosenFields, ListedClock};
use crate::{Result, tr};

impl Row for SlaClock {
    const LIST: ViewedList = ViewedList::Slas;
    const USUAL_COLUMNS: &[OwnColumn] = &[
        OwnColumn::Id,
        OwnColumn::Record,
        OwnColumn::Name,
        OwnColumn::State,
        OwnColumn::DueIn,
        OwnColumn::Due,
        OwnColumn::Progress,
    ];

    fn each(service: &Service, selection: &Selection, visit: Visitor<Self>) -> Result<()> {
        let Selection { filter, order, .. } = *selection;
        selection.visit(
            |page, size| service.list_clocks(filter, order, page, size),
            |each| service.each_listed_clock(filter, order, each),
            visit,
        )
    }

    fn count(service: &Service, filter: &Filter) -> Result<u64> {
        service.count_sla_clocks(filter)
    }

    fn if_none(service: &Service, filter: &Filter, language: Language) -> &'static str {
        if service.catalog().slas.is_empty() {
            views::no_slas(language)
        } else if filter.is_empty() {
            language.pick(
                "No record has a clock yet. `waitdeck sla show KEY` says why one has none.",
                "Noch hat kein Datensatz eine Uhr. `waitdeck sla show SCHLÜSSEL` nennt den Grund.",
            )
        } else {
            language.pick("No clock matches.", "Keine Uhr passt.")
        }
    }

    fn own_heading(column: OwnColumn, language: Language) -> Option<&'static str> {
        match column {
            OwnColumn::Name => Some("SLA"),
            OwnColumn::State => Some("STATUS"),
            OwnColumn::Progress => Some(language.pick("USED", "VERBRAUCHT")),
            _ => None,
        }
    }

    fn cell(&self, column: OwnColumn, scene: &Scene) -> Cell {
        let (now, language) = (scene.now, scene.style.language);
        match column {
            OwnColumn::Id => Cell::plain(self.id),
            OwnColumn::Record => Cell::record(Some(&self.record)),
            OwnColumn::Name => Cell::plain(self.sla.as_str()),
            OwnColumn::State => {
                Cell::worded(views::clock_status_and_state(self, now, language), self.status(now))
            }
            OwnColumn::DueIn => match (views::clock_due_in(self, now), self.figures.due) {
                (Some(words), Some(due)) => Cell::worded(words, due - now),
                _ => Cell::Empty,
            },
            OwnColumn::Due => Cell::instant(self.figures.due),
            OwnColumn::Progress => Cell::plain(views::clock_share(self, now)),
            OwnColumn::Used => views::clock_usage(self, now, language)
                .map_or(Cell::Empty, |words| Cell::worded(words, self.used(now))),
            OwnColumn::Started => Cell::Instant(self.started()),
            OwnColumn::Schedule | OwnColumn::Action | OwnColumn::Step | OwnColumn::Left => {
                Cell::Empty
            }
        }
    }

    fn note(&self, scene: &Scene) -> String {
        let language = scene.style.language;
        match (&self.fault, self.ended()) {
            (Some(fault), _) => fault.message.get(language).to_owned(),
            (None, Some(ended)) => {
                tr!(language, "ended {}", "beendet {}", scene.style.stamp(ended))
            }
            (None, None) => String::new(),
        }
    }

    fn json<'a>(&'a self, fields: Option<ChosenFields<'a>>, scene: &Scene) -> impl Serialize + 'a {
        ListedClock::new(self, scene.now, fields)
    }
}
