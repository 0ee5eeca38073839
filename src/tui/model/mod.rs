//! Everything that the console knows and shows.

mod clock_data;
mod clocks;
mod page;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use chrono::NaiveTime;
use clock_data::ClockData;
use crossterm::event::Event;
pub use page::*;
use ratatui::layout::Size;
use strum::IntoEnumIterator;

use super::effect::{Effect, FutureOfRun, History, Query, Slot};
use super::form::Form;
use super::keys::Keymap;
use super::launch::Launch;
use super::list::{Item, List, ListKind, NamedEvent, Source, Zoom};
use super::run_counts::RunCounts;
use super::screen::Screen;
use super::theme::{Role, Theme};
use super::trial::Trial;
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::config::Config;
use crate::model::{
    Activity, Catalog, Delivery, Hold, LogLine, Record, Run, RunsByStep, Stuck, Summary, Timer,
    UNNAMED,
};
use crate::service::{EngineStatus, Inspection, RunInspection};
use crate::text::{Language, Text, excerpt};
use crate::views::Chart;
use crate::{Error, Result, tr};

/// From this width of the window on, the panes stand beside the list.
const SIDE_BY_SIDE: u16 = 160;
const TALL: u16 = 36;

pub struct Model {
    pub now: Timestamp,
    pub size: Size,
    pub settings: Settings,
    /// This process's own config gives its settings. The definitions in force are in `data`.
    pub config: Config,
    pub tabs: Vec<List>,
    pub tab: usize,
    /// These pages lie over the tab. The last one is on screen.
    pub pages: Vec<Page>,
    pub dialog: Option<Dialog>,
    /// The Schedules tab shows the week that is this many weeks from now.
    pub week: i64,
    /// The form for a new timer starts with this schedule.
    pub last_schedule: Option<String>,
    pub data: Data,
    pub health: Health,
    /// A notice tells the result of what the operator did.
    pub notice: Option<Toast>,
    /// An alert tells that a timer fired or failed.
    pub alert: Option<Toast>,
    /// These are the operations of the last change that was made in this console.
    pub last_operations: Vec<crate::model::ActId>,
    /// A record has been changed since those operations.
    pub has_set_field: bool,
    pub drawn: Drawn,
    pub in_flight: InFlight,
}

#[expect(clippy::struct_excessive_bools, reason = "each is a switch of its own")]
pub struct Settings {
    pub language: Language,
    pub keymap: Keymap,
    pub theme: Theme,
    pub no_color: bool,
    pub ascii: bool,
    pub mouse: bool,
    pub bell: bool,
    pub viewer_zone: Zone,
    pub times_in: TimesIn,
    pub read_only: bool,
    pub is_demo: bool,
    pub config_path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimesIn {
    Viewer,
    Timer,
    Utc,
}

/// These are the latest answers from the store, other than a list's rows.
#[derive(Default)]
pub struct Data {
    pub summary: Option<Summary>,
    pub has_pending_deliveries: bool,
    pub catalog: Arc<Catalog>,
    pub config_version: Option<i64>,
    pub history: Option<History>,
    pub today: Activity,
    pub recent: Vec<Activity>,
    /// The feed holds the latest transitions, newest first.
    pub feed: Option<Vec<NamedEvent>>,
    pub timer: Option<Box<Inspection>>,
    pub run: Option<Box<RunInspection>>,
    pub future: Option<Box<FutureOfRun>>,
    pub clocks: ClockData,
    pub run_counts: Option<RunCounts>,
    pub outdated: u64,
    pub runs_by_step: Option<RunsByStep>,
    pub coverage: Vec<Text>,
    pub forecast: Vec<Chart>,
}

impl Data {
    pub fn holds(&self) -> &[Hold] {
        self.summary.as_ref().map_or(&[], |summary| &summary.holds)
    }

    pub fn timers_to_fire(&self) -> u64 {
        self.summary.as_ref().map_or(0, |summary| summary.timers.waiting + summary.timers.executing)
    }
}

#[derive(Default)]
pub struct Health {
    /// A read-only console runs no engine, and so has no status.
    pub engine: Option<EngineStatus>,
    /// A failed read is shown until its query succeeds again.
    pub failed_reads: Vec<(Slot, Error)>,
    /// A failed write is shown until a change succeeds.
    pub failed_write: Option<Error>,
    pub config_error: Option<Error>,
}

impl Health {
    pub fn store_error(&self) -> Option<&Error> {
        let of_engine = match &self.engine {
            Some(EngineStatus::Failing(error)) => Some(error),
            _ => None,
        };
        let of_read = self.failed_reads.first().map(|(_, error)| error);
        of_read.or(self.failed_write.as_ref()).or(of_engine)
    }
}

/// Timers and runs both have these.
#[derive(Default)]
pub struct Related<'a> {
    pub history: &'a [crate::model::Event],
    pub deliveries: &'a [Delivery],
    pub log: &'a [LogLine],
    pub record: Option<&'a Record>,
    pub stuck: &'a [Stuck],
}

pub struct Toast {
    pub role: Role,
    pub text: String,
    pub until: Timestamp,
}

/// These things are under way between the model and the outside.
#[derive(Default)]
pub struct InFlight {
    pub effects: Vec<Effect>,
    /// The screen wants the answers to these queries.
    pub asked: Vec<Query>,
    /// The queries in these slots have had no answer yet.
    pub awaited: Vec<Slot>,
    pub jobs: usize,
    /// These keys were typed before the rows that they are meant for had come.
    pub typed_ahead: VecDeque<Event>,
    pub typed_ahead_since: Timestamp,
    pub last_tick: Timestamp,
    /// The operator has edited the config, and is shown the timers that it would move.
    pub shows_outdated: bool,
    /// The store's config file is in the editor, and this console does not watch it.
    pub unwatched_config: Option<PathBuf>,
    /// That file once it has been edited, until its plan has been shown.
    pub config_to_plan: Option<PathBuf>,
    /// The next reload of the config comes from saving a view, and is no news.
    pub is_saving_view: bool,
    /// The picker of values was opened for the record with this key.
    pub record_to_set: Option<String>,
}

impl Model {
    pub fn new(launch: &Launch, size: Size, no_color: bool) -> Result<Self> {
        let console = &launch.config.console;
        let theme = Theme::new(console)?;
        let mut tabs = Vec::new();
        for kind in ListKind::iter().filter(|kind| kind.is_tab()) {
            let source = Source::all(kind).filtered(kind.default_filter(), launch.viewer_zone)?;
            tabs.push(List::new(source));
        }
        let first = launch.first_tab();
        let tab = tabs.iter().position(|tab| tab.source.kind == first).unwrap_or_default();
        Ok(Self {
            now: launch.service.now(),
            size,
            settings: Settings {
                language: launch.language,
                keymap: Keymap::new(&launch.config)?,
                theme: if no_color { Theme::default() } else { theme },
                no_color,
                ascii: launch.ascii || console.ascii,
                mouse: console.mouse,
                bell: console.bell,
                viewer_zone: launch.viewer_zone,
                times_in: TimesIn::Viewer,
                read_only: launch.service.is_read_only(),
                is_demo: launch.is_demo,
                config_path: launch.config_path.clone(),
            },
            config: launch.config.clone(),
            tabs,
            tab,
            pages: Vec::new(),
            dialog: None,
            week: 0,
            last_schedule: launch.last_schedule(),
            data: Data { catalog: launch.config.catalog.clone(), ..Data::default() },
            health: Health::default(),
            notice: None,
            alert: None,
            last_operations: Vec::new(),
            has_set_field: false,
            drawn: Drawn::default(),
            in_flight: InFlight::default(),
        })
    }

    pub fn language(&self) -> Language {
        self.settings.language
    }

    /// Returns the list on screen, or the nearest one below what is.
    pub fn list(&self) -> &List {
        let opened = self.pages.iter().rev().find_map(|page| match page {
            Page::List(list) => Some(&**list),
            _ => None,
        });
        opened.unwrap_or(&self.tabs[self.tab])
    }

    pub fn list_mut(&mut self) -> &mut List {
        let opened = self.pages.iter_mut().rev().find_map(|page| match page {
            Page::List(list) => Some(&mut **list),
            _ => None,
        });
        opened.unwrap_or(&mut self.tabs[self.tab])
    }

    /// Returns the list of a tab, whatever is on screen.
    pub fn tab_of(&self, kind: ListKind) -> Option<&List> {
        self.tabs.iter().find(|tab| tab.source.kind == kind)
    }

    pub fn selected(&self) -> Option<&Item> {
        self.list().selected().map(|row| &row.item)
    }

    /// Returns the selected row's item, unless a page covers the list.
    pub fn selected_in_view(&self) -> Option<&Item> {
        if self.shows_list() { self.selected() } else { None }
    }

    pub fn trial_mut(&mut self) -> Option<&mut Trial> {
        match &mut self.dialog {
            Some(Dialog::Confirm(confirm)) => confirm.trial.as_mut(),
            _ => None,
        }
    }

    pub fn form(&self) -> Option<&Form> {
        match self.pages.last() {
            Some(Page::Form(form)) => Some(form),
            _ => None,
        }
    }

    pub fn form_mut(&mut self) -> Option<&mut Form> {
        match self.pages.last_mut() {
            Some(Page::Form(form)) => Some(form),
            _ => None,
        }
    }

    /// A form counts even while the help covers it.
    pub fn has_unsaved_form(&self) -> bool {
        self.pages.iter().any(|page| matches!(page, Page::Form(form) if form.is_unsaved()))
    }

    /// The demo's store goes away with the console, so its engine does not count.
    pub fn runs_engine(&self) -> bool {
        let is_here =
            self.health.engine.as_ref().is_some_and(|status| *status != EngineStatus::Standby);
        is_here && !self.settings.is_demo
    }

    pub fn is_needed_as_engine(&self) -> bool {
        self.runs_engine() && (self.data.timers_to_fire() > 0 || self.data.has_pending_deliveries)
    }

    pub fn inspector(&self) -> Option<Inspector> {
        match self.pages.last() {
            Some(Page::Inspector(inspector)) => Some(*inspector),
            _ => None,
        }
    }

    /// Returns the timer, run or clock that the screen is about. `Selection` means that there is none.
    pub fn inspected(&self) -> Inspected {
        match (self.inspector(), self.selected()) {
            (Some(inspector), _) if inspector.of != Inspected::Selection => inspector.of,
            (_, Some(item)) => {
                let timer = item.timer_id().map(Inspected::Timer);
                let run = item.run_id().map(Inspected::Run);
                let clock = item.clock_id().map(Inspected::Clock);
                timer.or(run).or(clock).unwrap_or(Inspected::Selection)
            }
            _ => Inspected::Selection,
        }
    }

    /// Returns the details of the timer that the screen is about, once they have been loaded.
    pub fn timer_details(&self) -> Option<&Inspection> {
        let details = self.data.timer.as_deref();
        details.filter(|details| self.inspected() == Inspected::Timer(details.timer.id))
    }

    /// Returns the details of the run that the screen is about, once they have been loaded.
    pub fn run_details(&self) -> Option<&RunInspection> {
        self.data
            .run
            .as_deref()
            .filter(|details| self.inspected() == Inspected::Run(details.run.id))
    }

    pub fn run_of_timer(&self) -> Option<&Run> {
        self.timer_details()?.run.as_ref()
    }

    pub fn timers_of_run(&self) -> &[Timer] {
        self.run_details().map_or(&[], |details| &details.timers)
    }

    /// Returns the timer that the screen is about, from its row until its details have come.
    pub fn timer(&self) -> Option<&Timer> {
        match (self.timer_details(), self.selected()) {
            (Some(details), _) => Some(&details.timer),
            (_, Some(Item::Timer(timer, _))) if self.inspected() == Inspected::Timer(timer.id) => {
                Some(timer)
            }
            _ => None,
        }
    }

    /// Returns the run that the screen is about, from its row until its details have come.
    pub fn run(&self) -> Option<&Run> {
        match (self.run_details(), self.selected()) {
            (Some(details), _) => Some(&details.run),
            (_, Some(Item::Run(run, _))) if self.inspected() == Inspected::Run(run.id) => Some(run),
            _ => None,
        }
    }

    /// Returns what belongs to the timer or run on screen. It is empty until the details have come.
    pub fn related(&self) -> Related<'_> {
        if let Some(details) = self.timer_details() {
            let Inspection { timer, history, deliveries, record, stuck, .. } = details;
            Related { history, deliveries, log: &timer.details.log, record: record.as_ref(), stuck }
        } else if let Some(details) = self.run_details() {
            let RunInspection { run, history, deliveries, record, stuck, .. } = details;
            Related { history, deliveries, log: &run.progress.log, record: record.as_ref(), stuck }
        } else {
            Related::default()
        }
    }

    /// Returns the selected record, or that of the timer, run or clock that the screen is about.
    pub fn record(&self) -> Option<&Record> {
        match (self.selected(), self.clock_details()) {
            (_, Some(details)) => Some(&details.found.record),
            (Some(Item::Record(record)), _) => Some(record),
            _ => self.related().record,
        }
    }

    pub fn has_panes_beside(&self) -> bool {
        self.size.width >= SIDE_BY_SIDE
    }

    /// Returns the selected row's record, if the window has room for its timeline beside the list.
    pub fn record_beside_list(&self) -> Option<&Record> {
        let has_room = self.has_panes_beside() && self.size.height >= TALL;
        let is_shown = has_room && self.shows_list() && self.list().source.kind.viewed().is_some();
        self.record().filter(|record| is_shown && !record.key.starts_with(UNNAMED))
    }

    /// Returns the record's history, once it has been loaded.
    pub fn history_of(&self, key: &str) -> Option<&History> {
        self.data.history.as_ref().filter(|history| history.key == key)
    }

    /// Returns the screen, whatever dialog lies over it.
    pub fn screen(&self) -> Screen {
        match self.pages.last() {
            None | Some(Page::List(_)) => Screen::List(self.list().source.kind),
            Some(Page::Inspector(_)) => match self.inspected() {
                Inspected::Run(_) => Screen::Run,
                Inspected::Clock(_) => Screen::Clock,
                Inspected::Timer(_) | Inspected::Selection => Screen::Timer,
            },
            Some(Page::Report(_)) => Screen::Report,
            Some(Page::Form(_)) => Screen::Form,
            Some(Page::Forecast { .. }) => Screen::Forecast,
            Some(Page::History { .. }) => Screen::History,
            Some(Page::Help { .. }) => Screen::Help,
        }
    }

    pub fn shows(&self, kind: ListKind) -> bool {
        self.screen() == Screen::List(kind)
    }

    pub fn shows_list(&self) -> bool {
        matches!(self.pages.last(), None | Some(Page::List(_)))
    }

    /// Whether a list is on screen, and no zoomed pane covers its rows.
    pub fn shows_rows(&self) -> bool {
        self.shows_list() && !matches!(self.list().zoom, Zoom::Pane { .. })
    }

    pub fn has_marks(&self) -> bool {
        self.shows_list() && !self.list().marks.is_empty()
    }

    /// Returns the zone in which to show the times of something whose own zone is `own`.
    pub fn zone_for(&self, own: Zone) -> Zone {
        match self.settings.times_in {
            TimesIn::Viewer => self.settings.viewer_zone,
            TimesIn::Timer => own,
            TimesIn::Utc => Zone::UTC,
        }
    }

    /// Returns the zone for times that belong to no one timer.
    pub fn zone(&self) -> Zone {
        self.zone_for(self.settings.viewer_zone)
    }

    pub fn midnight(&self) -> Timestamp {
        let zone = self.zone();
        zone.instant(zone.local(self.now).date().and_time(NaiveTime::MIN))
    }

    /// Returns an upper bound on the rows that a list shows at once.
    pub fn most_rows(&self) -> usize {
        usize::from(self.size.height).max(1)
    }

    /// Whether typed-ahead keys have waited long enough to say so.
    pub fn keys_are_stalled(&self) -> bool {
        !self.in_flight.typed_ahead.is_empty()
            && self.now - self.in_flight.typed_ahead_since >= Duration::seconds(1)
    }

    pub fn emit(&mut self, effect: Effect) {
        self.in_flight.jobs += usize::from(matches!(effect, Effect::Do(_)));
        self.in_flight.effects.push(effect);
    }

    pub fn toast(&self, role: Role, text: String) -> Toast {
        let seconds = if role == Role::Error { 10 } else { 5 };
        Toast { role, text, until: self.now + Duration::seconds(seconds) }
    }

    pub fn tell(&mut self, role: Role, text: impl Into<String>) {
        self.notice = Some(self.toast(role, text.into()));
    }

    pub fn warn(&mut self, english: &'static str, german: &'static str) {
        self.tell(Role::Warning, self.language().pick(english, german));
    }

    pub fn complain(&mut self, error: &Error) {
        self.tell(Role::Error, error.message.get(self.language()));
    }

    /// Puts `text` on the clipboard, and says so.
    pub fn copy(&mut self, text: String) {
        let start = excerpt(&text.split_whitespace().collect::<Vec<_>>().join(" "));
        self.tell(Role::Good, tr!(self.language(), "Copied: {start}", "Kopiert: {start}"));
        self.emit(Effect::Copy(text));
    }
}
