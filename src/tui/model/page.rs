//! What can be on screen: pages, dialogs, and what a click lands on.

use ratatui::layout::{Position, Rect};

use crate::Error;
use crate::calendar::Zone;
use crate::model::{ClockId, FilterKey, Flag, ListColumn, RunId, Term, Test, TimerId};
use crate::service::Undo;
use crate::tui::command::Command;
use crate::tui::confirm::Confirm;
use crate::tui::effect::Job;
use crate::tui::entry::Entry;
use crate::tui::form::{Choice, Field, Form};
use crate::tui::hold::HoldDialog;
use crate::tui::list::{List, Source};
use crate::tui::picker::Picker;
use crate::tui::report::ReportPage;
use crate::tui::screen::Screen;
use crate::tui::theme::Role;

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
    /// Asks before a job on records, once it is known what the job would do.
    Question(Option<Box<Question>>),
    Picker(Picker),
    Filter(Box<FilterPrompt>),
}

pub struct Question {
    pub title: String,
    pub paragraphs: Vec<(Role, String)>,
    /// This number has to be typed into the entry first.
    pub count: Option<(usize, Entry)>,
    /// Without a job there is only something to read.
    pub job: Option<Job>,
}

/// Asks before the console quits or is suspended.
pub struct Leaving {
    pub command: Command,
    pub loses_input: bool,
    /// This dialog comes back afterwards.
    pub below: Option<Dialog>,
}

pub struct FilterPrompt {
    /// It holds the filter without its `is:live`.
    pub entry: Entry,
    /// `is:live` stays in front of what is typed, unless that asks for ended rows.
    pub keeps_live: bool,
    /// `esc` goes back to this source.
    pub before: Source,
    pub error: Option<Error>,
    pub completions: Vec<String>,
    /// This is the index of the completion that `tab` put in last.
    pub completed: Option<usize>,
    /// The store is asked for the fields or values that complete this text.
    pub to_complete: Option<String>,
}

impl FilterPrompt {
    /// Whether `is:live` stands before what has been typed.
    pub fn adds_live(&self) -> bool {
        let decides_itself = |Term { negated, test }: &Term| match test {
            Test::Is(flags) if flags.iter().any(|it| matches!(it, Flag::Live | Flag::Ended)) => {
                true
            }
            Test::Is(flags) => !negated && flags.contains(&Flag::Met),
            Test::State(..)
            | Test::RunState(_)
            | Test::ClockState(_)
            | Test::Time(FilterKey::Ended, ..)
            | Test::Number(FilterKey::Id, _) => !negated,
            _ => false,
        };
        let typed = self.before.grouped(None).filtered(self.entry.text(), Zone::UTC);
        self.keeps_live && !typed.is_ok_and(|it| it.filter.terms.iter().any(decides_itself))
    }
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
    /// The list had room for these columns.
    pub columns: Vec<ListColumn>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Command(Command),
    Row(i64),
    /// This is an index into the columns that were drawn.
    Column(usize),
    /// Zero stands for all rows.
    Group(usize),
    Section(Section),
    Field(Field),
    Choice(Field, Choice),
    Offer(usize),
    Bar {
        chart: usize,
        bar: usize,
    },
    Figure {
        row: usize,
        figure: usize,
    },
}
