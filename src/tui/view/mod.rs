//! Draws the model. No I/O and no clock; one file for each panel.

mod axis;
mod banners;
mod canvas;
mod clock_inspector;
mod clocks;
mod columns;
mod confirm;
mod detail;
mod diagram;
mod dialog;
mod events;
mod forecast;
mod form;
mod future;
mod groups;
mod header;
mod help;
mod hints;
mod history;
mod hold;
mod inspector;
mod layout;
mod line;
mod list;
mod markers;
mod panes;
mod parts;
mod popup;
mod preview;
mod questions;
mod report;
mod runs;
mod schedules;
mod sections;
mod slips;
mod steps;
mod story;
mod story_picture;
mod strip;
mod stuck;
mod table;
mod tables;
mod timeline;
mod timers;
mod tree;
mod trial;
mod undo;
mod why;
mod wires;
mod workflow;

use canvas::{Canvas, take_bottom, take_top};
use ratatui::buffer::Buffer;

use super::model::{Drawn, Model, Page};
use super::screen::Screen;

pub fn view(model: &Model, frame: &mut Buffer) -> Drawn {
    let mut body = frame.area;
    let canvas =
        &mut Canvas { buffer: frame, theme: &model.settings.theme, drawn: Drawn::default() };
    header::draw(canvas, model, take_top(&mut body, 1));
    let bottom = take_bottom(&mut body, 1);
    banners::draw(canvas, model, &mut body);
    match model.pages.last() {
        None | Some(Page::List(_)) => list::draw(canvas, model, body),
        Some(Page::Inspector(page)) if model.screen() == Screen::Clock => {
            clock_inspector::draw(canvas, model, page, body);
        }
        Some(Page::Report(page)) => report::draw(canvas, model, page, body),
        Some(Page::Inspector(page)) => inspector::draw(canvas, model, page, body),
        Some(Page::Form(page)) => form::draw(canvas, model, page, body),
        Some(Page::Forecast { chart, bar }) => forecast::draw(canvas, model, (*chart, *bar), body),
        Some(Page::History { key, scroll, .. }) => history::draw(canvas, model, key, *scroll, body),
        Some(Page::Help { about, scroll }) => help::draw(canvas, model, *about, *scroll, body),
    }
    dialog::draw(canvas, model, body);
    dialog::toasts(canvas, model, body);
    hints::draw(canvas, model, bottom);
    let drawn = std::mem::take(&mut canvas.drawn);
    if model.settings.ascii {
        canvas::to_ascii(frame);
    }
    drawn
}
