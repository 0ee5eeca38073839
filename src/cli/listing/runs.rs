//! A run as a row.

use serde::Serialize;

use super::cell::Cell;
use super::row::{Row, Scene, Selection, Visitor};
use crate::Result;
use crate::model::{Filter, NextMove, NextRun, OwnColumn, ViewedList};
use crate::service::Service;
use crate::text::Language;
use crate::views::{self, ChosenFields, ListedRun};

impl Row for NextRun {
    const LIST: ViewedList = ViewedList::Workflows;
    const USUAL_COLUMNS: &[OwnColumn] = &[
        OwnColumn::Id,
        OwnColumn::Name,
        OwnColumn::State,
        OwnColumn::Record,
        OwnColumn::Started,
        OwnColumn::Step,
        OwnColumn::DueIn,
    ];

    fn each(service: &Service, selection: &Selection, visit: Visitor<Self>) -> Result<()> {
        let Selection { filter, order, .. } = *selection;
        selection.visit(
            |page, size| service.list_runs(filter, order, page, size),
            |each| service.each_listed_run(filter, order, each),
            visit,
        )
    }

    fn count(service: &Service, filter: &Filter) -> Result<u64> {
        service.count_runs(filter)
    }

    fn if_none(_: &Service, _: &Filter, language: Language) -> &'static str {
        language.pick("No run matches.", "Kein Lauf passt.")
    }

    fn own_heading(column: OwnColumn, language: Language) -> Option<&'static str> {
        match column {
            OwnColumn::Name => Some("WORKFLOW"),
            OwnColumn::DueIn => Some(language.pick("MOVES IN", "WEITER IN")),
            OwnColumn::Due => Some(language.pick("MOVES AT", "WEITER AM")),
            _ => None,
        }
    }

    fn cell(&self, column: OwnColumn, scene: &Scene) -> Cell {
        let Self { run, next } = self;
        let language = scene.style.language;
        match column {
            OwnColumn::Id => Cell::plain(run.id),
            OwnColumn::Name => Cell::plain(run.name()),
            OwnColumn::Record => Cell::record(Some(&run.record)),
            OwnColumn::State => Cell::worded(
                views::run_state(run, language),
                views::run_state(run, Language::English),
            ),
            OwnColumn::Step => Cell::plain(views::current_steps(run)),
            OwnColumn::DueIn if *next == NextMove::Problem => {
                Cell::worded(language.pick("stuck", "festgefahren"), ())
            }
            OwnColumn::DueIn => Cell::countdown(next.due(), scene.now, scene.style),
            OwnColumn::Due => Cell::instant(next.due()),
            OwnColumn::Started => Cell::Instant(run.started),
            OwnColumn::Schedule
            | OwnColumn::Action
            | OwnColumn::Left
            | OwnColumn::Progress
            | OwnColumn::Used => Cell::Empty,
        }
    }

    fn note(&self, scene: &Scene) -> String {
        self.run.fault().map_or("", |fault| fault.message.get(scene.style.language)).to_owned()
    }

    fn json<'a>(&'a self, fields: Option<ChosenFields<'a>>, _: &Scene) -> impl Serialize + 'a {
        ListedRun::new(self, fields)
    }
}
