//! Moves within the page on screen, and from one list to another.

use super::loading;
use crate::tui::forecast::CHARTS;
use crate::tui::form::neighbour;
use crate::tui::list::{Anchor, List, ListKind, Source, Zoom};
use crate::tui::model::{Model, Page, Section, VERSIONS_AT_A_TIME};

/// Moves the cursor of the list, also while an inspector covers it.
pub fn step(model: &mut Model, by: isize) {
    let page = model.most_rows();
    model.list_mut().step(by, page);
}

pub fn vertically(model: &mut Model, by: isize) {
    let most = model.drawn.most_scroll;
    let scrolled = |scroll: usize| scroll.min(most).saturating_add_signed(by).min(most);
    if model.shows_list()
        && let Zoom::Pane { scroll, .. } = &mut model.list_mut().zoom
    {
        *scroll = scrolled(*scroll);
        return;
    }
    match model.pages.last_mut() {
        None | Some(Page::List(_)) => step(model, by),
        Some(Page::Inspector(inspector)) => inspector.scroll = scrolled(inspector.scroll),
        Some(Page::Help { scroll, .. }) => *scroll = scrolled(*scroll),
        Some(Page::History { limit, scroll, .. }) => {
            *scroll = scrolled(*scroll);
            let loaded = model.data.history.as_ref().filter(|history| history.has_earlier);
            if *scroll == most && loaded.is_some_and(|history| history.limit == *limit) {
                *limit += VERSIONS_AT_A_TIME;
            }
        }
        Some(Page::Report(page)) => page.step_row(by),
        Some(Page::Form(form)) => form.move_focus(by),
        Some(Page::Forecast { chart, bar }) => {
            *chart = chart.saturating_add_signed(by).min(CHARTS.len() - 1);
            *bar = (*bar).min(CHARTS[*chart].1 - 1);
        }
    }
}

pub fn by_page(model: &mut Model, pages: isize) {
    let by = pages * model.drawn.page.max(1).cast_signed();
    if model.shows_rows() {
        let list = model.list_mut();
        list.top = list.top.saturating_add_signed(by);
    }
    vertically(model, by);
}

pub fn to_edge(model: &mut Model, edge: Anchor) {
    if model.shows_rows() {
        let page = model.most_rows();
        model.list_mut().jump(edge, page);
    } else {
        vertically(model, if edge == Anchor::End { isize::MAX } else { isize::MIN });
    }
}

pub fn sideways(model: &mut Model, by: isize) {
    /// This is about fifty years.
    const MOST_WEEKS: i64 = 2600;
    let sections = Section::all_on(model.screen());
    match model.pages.last_mut() {
        Some(Page::Inspector(inspector)) => {
            inspector.section =
                neighbour(sections, inspector.section, by).unwrap_or(Section::Overview);
            inspector.scroll = 0;
        }
        Some(Page::Forecast { chart, bar }) => {
            *bar = bar.saturating_add_signed(by).min(CHARTS[*chart].1 - 1);
        }
        Some(Page::Report(page)) => page.step_figure(by),
        _ => model.week = (model.week + by as i64).clamp(-MOST_WEEKS, MOST_WEEKS),
    }
}

pub fn across_tabs(model: &mut Model, by: isize) {
    if model.inspector().is_some() {
        return sideways(model, by);
    }
    let tabs: Vec<_> = model.tabs.iter().map(|tab| tab.source.kind).collect();
    if let Some(kind) = neighbour(&tabs, tabs[model.tab], by) {
        show(model, kind);
    }
}

/// Goes to the list's tab, or opens the list as a page if it has none.
pub fn show(model: &mut Model, kind: ListKind) {
    match model.tabs.iter().position(|tab| tab.source.kind == kind) {
        Some(tab) => {
            model.pages.clear();
            model.drawn.columns.clear();
            model.tab = tab;
        }
        None => open_list(model, kind, ""),
    }
}

pub fn open_list(model: &mut Model, kind: ListKind, filter: &str) {
    match Source::all(kind).filtered(filter, model.zone()) {
        Ok(source) => open_source(model, source),
        Err(error) => model.complain(&error),
    }
}

pub fn open_source(model: &mut Model, source: Source) {
    if model.shows_list() && source == model.list().source {
        return;
    }
    let mut list = List::new(source);
    // The operator comes to this list to recalculate all of it.
    list.marks.all = list.source.kind == ListKind::Drift;
    model.pages.push(Page::List(Box::new(list)));
    loading::forget(model);
}

/// Shows the error and returns false if the text is no filter.
pub fn set_filter(model: &mut Model, text: &str) -> bool {
    match model.list().source.filtered(text, model.zone()) {
        Ok(source) => {
            model.list_mut().set_source(source);
            true
        }
        Err(error) => {
            model.complain(&error);
            false
        }
    }
}
