//! What can be on screen: pages, dialogs, and what a click lands on.

use ratatui::layout::{Position, Rect};

use crate::Error;
use crate::model::{ClockId, RunId, SortKey, TimerId};
use crate::service::Undo;
use crate::tui::command::Command;
use crate::tui::confirm::Confirm;
use crate::tui::entry::Entry;
use crate::tui::form::{Choice, Field, Form};
use crate::tui::hold::HoldDialog;
use crate::tui::list::{List, Source};
use crate::tui::picker::Picker;
use crate::tui::report::ReportPage;
use crate::tui::screen::Screen;

/// The history page loads this many versions at a time.
pub const VERSIONS_AT_A_TIME: usize = 200;

pub enum Page {
    List(Box<List>),
    Inspector(Inspector),
    Form(Box<Form>),
    Report(Box<ReportPage>),
    Forecast {
        chart: usize,
        bar: usize,
    },
    /// Shows a record's latest `limit` versions.
    History {
        key: String,
        limit: usize,
        scroll: usize,
    },
    /// Explains the keys, starting with those of the screen that it is `about`.
    Help {
        about: Screen,
        scroll: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inspected {
    /// The inspector shows whatever the list below has selected.
    Selection,
    Timer(TimerId),
    Run(RunId),
    Clock(ClockId),
}

#[derive(Clone, Copy, Debug)]
pub struct Inspector {
    pub of: Inspected,
    pub section: Section,
    pub scroll: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Overview,
    Definition,
    Record,
    History,
    Log,
    Deliveries,
    Json,
}

impl Section {
    /// Returns the sections that an inspector has on this screen.
    pub fn all_on(screen: Screen) -> &'static [Self] {
        use Section::{Definition, Deliveries, History, Json, Log, Overview, Record};
        match screen {
            Screen::Clock => &[Overview, Record, History, Json],
            _ => &[Overview, Definition, History, Log, Deliveries, Json],
        }
    }
}

pub enum Dialog {
    Confirm(Box<Confirm>),
    /// Asks before a form's changes are thrown away.
    Discard,
    Hold(Box<HoldDialog>),
    Leave(Box<Leaving>),
    /// Shows what an undo would do, once that is known.
    Undo(Option<Box<Undo>>),
    Picker(Picker),
    Filter(Box<FilterPrompt>),
}

/// Asks before the console quits or is suspended.
pub struct Leaving {
    pub command: Command,
    pub loses_input: bool,
    /// This dialog comes back afterwards.
    pub below: Option<Dialog>,
}

pub struct FilterPrompt {
    pub entry: Entry,
    /// `esc` goes back to this source.
    pub before: Source,
    pub error: Option<Error>,
    pub completions: Vec<String>,
    /// This is the index of the completion that `tab` put in last.
    pub completed: Option<usize>,
}

/// Drawing a frame finds these things out, and the next key or click needs them.
#[derive(Clone, Debug, Default)]
pub struct Drawn {
    /// These areas can be clicked. Later entries lie on top.
    pub targets: Vec<(Rect, Target)>,
    /// The list or the text had room for this many rows.
    pub page: usize,
    pub most_scroll: usize,
    /// The list has this many panes, shown or not.
    pub panes: usize,
    pub cursor: Option<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Command(Command),
    Row(i64),
    Sort(SortKey),
    Section(Section),
    Field(Field),
    Choice(Field, Choice),
    Offer(usize),
    Bar { chart: usize, bar: usize },
    Figure { row: usize, figure: usize },
}
