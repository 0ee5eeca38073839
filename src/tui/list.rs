//! A live list of which only the rows around the cursor are loaded. Selection and marks go by id.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::command::{self, Places};
use crate::Result;
use crate::calendar::{Schedule, Zone};
use crate::model::{
    Cursor, Delivery, DeliveryState, Drift, Event, Filter, Record, Run, RunId, RunState, Sort,
    SortKey, Stuck, Subject, Timer, TimerId,
};
use crate::text::Language;
use crate::{Error, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Timers,
    Runs,
    Schedules,
    Events,
    Stuck,
    Drift,
    Records,
    Deliveries,
}

impl Kind {
    pub fn place(self) -> Places {
        match self {
            Self::Timers => command::TIMERS,
            Self::Runs => command::RUNS,
            Self::Schedules => command::SCHEDULES,
            Self::Events => command::EVENTS,
            Self::Stuck => command::STUCK,
            Self::Drift => command::DRIFT,
            Self::Records => command::RECORDS,
            Self::Deliveries => command::DELIVERIES,
        }
    }

    pub fn title(self, language: Language) -> &'static str {
        match self {
            Self::Timers => language.pick("Timers", "Timer"),
            Self::Runs => "Workflows",
            Self::Schedules => language.pick("Schedules", "Zeitpläne"),
            Self::Events => language.pick("Events", "Ereignisse"),
            Self::Stuck => language.pick("Needs attention", "Braucht Aufmerksamkeit"),
            Self::Drift => language.pick("Timers that would move", "Timer, die sich verschieben"),
            Self::Records => language.pick("Records", "Datensätze"),
            Self::Deliveries => language.pick("Deliveries", "Zustellungen"),
        }
    }

    /// None where the filter is not in the shared grammar.
    pub fn subject(self) -> Option<Subject> {
        match self {
            Self::Timers => Some(Subject::Timers),
            Self::Runs => Some(Subject::Runs),
            Self::Events => Some(Subject::Events),
            _ => None,
        }
    }

    pub fn default_filter(self) -> &'static str {
        if matches!(self, Self::Timers | Self::Runs) { "is:live" } else { "" }
    }

    /// The most that it holds, if it is not paged.
    pub fn limit(self) -> usize {
        if self == Self::Stuck { 10_000 } else { 1000 }
    }

    /// Whether it is read page by page. The others are read whole, up to a limit.
    pub fn is_paged(self) -> bool {
        self.subject().is_some() || self == Self::Deliveries
    }
}

/// Which rows a list holds, and in what order.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub kind: Kind,
    pub text: String,
    pub filter: Filter,
    pub delivery_state: Option<DeliveryState>,
    /// Runs, events and deliveries go by id, newest first.
    pub sort: Sort,
}

impl Source {
    /// Everything of its kind.
    pub fn all(kind: Kind) -> Self {
        let sort = match kind {
            Kind::Timers => Sort::by(SortKey::Due),
            _ => Sort { descending: kind.is_paged(), ..Sort::by(SortKey::Id) },
        };
        Self { kind, text: String::new(), filter: Filter::default(), delivery_state: None, sort }
    }

    pub fn filtered(&self, text: &str, zone: Zone) -> Result<Self> {
        let text = text.trim();
        let mut source = Self { text: text.to_owned(), sort: self.sort, ..Self::all(self.kind) };
        if let Some(subject) = self.kind.subject() {
            source.filter = Filter::parse(text, subject, zone)?;
        } else if self.kind == Kind::Deliveries && !text.is_empty() {
            let name = text.strip_prefix("state:").unwrap_or(text);
            let unknown = || {
                Error::unknown(
                    &text!("state", "Status"),
                    name,
                    crate::model::names::<DeliveryState>(),
                )
            };
            source.delivery_state = Some(name.parse::<DeliveryState>().ok().ok_or_else(unknown)?);
        }
        Ok(source)
    }

    pub fn is_default(&self) -> bool {
        self.text == self.kind.default_filter()
    }

    pub fn precedes(&self, one: &Cursor, other: &Cursor) -> bool {
        if self.sort.descending { one > other } else { one < other }
    }
}

/// An event, with the name of the timer or run that it is about.
#[derive(Clone, Debug)]
pub struct NamedEvent {
    pub event: Event,
    pub name: String,
}

#[derive(Clone, Debug)]
pub enum Item {
    /// With where it would move to, if its schedule has changed.
    Timer(Box<Timer>, Option<Drift>),
    /// With whether it is stuck.
    Run(Box<Run>, bool),
    /// With the number of live timers that use it.
    Schedule(Arc<Schedule>, u64),
    Event(NamedEvent),
    Stuck(Stuck),
    Drift(Drift),
    Record(Record),
    Delivery(Delivery),
}

impl Item {
    pub fn timer_id(&self) -> Option<TimerId> {
        match self {
            Self::Timer(timer, _) => Some(timer.id),
            Self::Event(named) => named.event.timer,
            Self::Stuck(stuck) => stuck.timer,
            Self::Drift(drift) => Some(drift.timer),
            Self::Delivery(delivery) => delivery.timer,
            Self::Run(..) | Self::Schedule(..) | Self::Record(_) => None,
        }
    }

    pub fn run_id(&self) -> Option<RunId> {
        match self {
            Self::Timer(timer, _) => timer.run,
            Self::Run(run, _) => Some(run.id),
            Self::Event(named) => named.event.run,
            Self::Stuck(stuck) => stuck.run,
            Self::Delivery(delivery) => delivery.run,
            Self::Drift(_) | Self::Schedule(..) | Self::Record(_) => None,
        }
    }

    fn has_ended(&self) -> bool {
        match self {
            Self::Timer(timer, _) => timer.state.has_ended(),
            Self::Run(run, _) => run.state != RunState::Running,
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    /// Its place in the order. `key.id` is its identity.
    pub key: Cursor,
    pub item: Item,
}

/// The place that the loaded rows surround.
#[derive(Clone, Debug, PartialEq)]
pub enum Anchor {
    Start,
    End,
    At(Cursor),
}

/// Consecutive rows of a list.
#[derive(Clone, Debug, Default)]
pub struct Window {
    pub rows: Vec<Row>,
    pub at_start: bool,
    pub at_end: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks {
    /// Every match is marked, and `ids` are the exceptions.
    pub all: bool,
    pub ids: BTreeSet<i64>,
    /// Where a range starts.
    pub last: Option<Cursor>,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        !self.all && self.ids.is_empty()
    }

    pub fn contains(&self, id: i64) -> bool {
        self.all != self.ids.contains(&id)
    }

    pub fn set(&mut self, id: i64, marked: bool) {
        if marked == self.all {
            self.ids.remove(&id)
        } else {
            self.ids.insert(id)
        };
    }
}

#[derive(Clone, Debug)]
pub struct List {
    pub source: Source,
    pub anchor: Anchor,
    pub window: Window,
    pub marks: Marks,
    /// How many rows match, once they are counted.
    pub total: Option<u64>,
    /// An index into the window, found again by id whenever the window changes.
    pub cursor: usize,
    /// The first row on screen.
    pub top: usize,
    /// The cursor is on its way to the anchor, whose rows have not come yet.
    is_jumping: bool,
    /// Steps taken beyond the loaded rows.
    owed: isize,
    /// The selected row no longer belongs where it stands, and goes when the cursor moves.
    is_pinned: bool,
}

impl List {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            anchor: Anchor::Start,
            window: Window::default(),
            marks: Marks::default(),
            total: None,
            cursor: 0,
            top: 0,
            is_jumping: true,
            owed: 0,
            is_pinned: false,
        }
    }

    pub fn selected(&self) -> Option<&Row> {
        self.window.rows.get(self.cursor)
    }

    /// Whether the cursor is where the keys so far have sent it.
    pub fn is_settled(&self) -> bool {
        !self.is_jumping && self.owed == 0
    }

    /// None while all matches are marked but not counted yet.
    pub fn marked_count(&self) -> Option<u64> {
        let listed = self.marks.ids.len() as u64;
        if self.marks.all { Some(self.total?.saturating_sub(listed)) } else { Some(listed) }
    }

    /// The old rows stay on screen until the new ones come. Marks outlive only a change of order.
    pub fn set_source(&mut self, source: Source) {
        if source == self.source {
            return;
        }
        if source.text != self.source.text {
            (self.marks, self.total) = (Marks::default(), None);
        }
        self.marks.last = None;
        (self.source, self.anchor, self.is_jumping, self.owed) = (source, Anchor::Start, true, 0);
    }

    /// The first row to show in `height` lines.
    pub fn top_for(&self, height: usize) -> usize {
        let top = self.top.min(self.window.rows.len().saturating_sub(height));
        top.clamp((self.cursor + 1).saturating_sub(height.max(1)), self.cursor)
    }

    /// `page` is the number of rows that fit on the screen.
    pub fn step(&mut self, by: isize, page: usize) {
        if self.is_jumping {
            self.owed += by;
            return;
        }
        let wanted = self.cursor as isize + by + self.owed;
        let reached = wanted.clamp(0, self.window.rows.len().saturating_sub(1) as isize);
        let is_at_edge = if wanted < 0 { self.window.at_start } else { self.window.at_end };
        self.owed = if is_at_edge { 0 } else { wanted - reached };
        self.move_to(reached as usize, page);
    }

    pub fn jump(&mut self, to: Anchor, page: usize) {
        let (is_loaded, index) = match to {
            Anchor::End => (self.window.at_end, self.window.rows.len().saturating_sub(1)),
            _ => (self.window.at_start, 0),
        };
        self.owed = 0;
        if is_loaded && !self.is_jumping {
            self.move_to(index, page);
        } else {
            (self.anchor, self.is_jumping) = (to, true);
        }
    }

    /// Selects a row that was just created, whether or not the filter matches it.
    pub fn select_new(&mut self, row: Row) {
        self.drop_pinned();
        self.anchor = Anchor::At(row.key.clone());
        (self.is_jumping, self.owed) = (false, 0);
        self.pin(row);
    }

    /// Newer content for the selected row, which keeps its place.
    pub fn refresh_selected(&mut self, id: i64, item: Item) {
        if let Some(row) = self.window.rows.get_mut(self.cursor).filter(|row| row.key.id == id) {
            row.item = item;
        }
    }

    pub fn receive(&mut self, window: Window, page: usize) {
        let old = self.selected().cloned();
        let line = self.cursor.saturating_sub(self.top);
        let was_at_top = self.window.at_start && self.top == 0;
        // The newest event stays selected, so that the trail runs on by itself.
        let follows = self.source.kind == Kind::Events && was_at_top && self.cursor == 0;
        (self.window, self.is_pinned) = (window, false);
        let last = self.window.rows.len().saturating_sub(1);
        match old.filter(|_| !self.is_jumping && !follows) {
            Some(old) => self.find_again(old, last),
            None => self.cursor = if self.anchor == Anchor::End && !follows { last } else { 0 },
        }
        let stays_at_top = self.is_jumping || (was_at_top && self.window.at_start);
        self.top = if stays_at_top { 0 } else { self.cursor.saturating_sub(line) };
        self.is_jumping = false;
        self.step(0, page);
    }

    fn find_again(&mut self, old: Row, last: usize) {
        let found = self.window.rows.iter().enumerate().find(|(_, row)| row.key.id == old.key.id);
        match found {
            Some((_, new)) if new.item.has_ended() && new.key != old.key => {
                self.pin(Row { key: old.key, item: new.item.clone() });
            }
            Some((index, _)) => self.cursor = index,
            None if matches!(self.source.kind, Kind::Timers | Kind::Runs) => self.pin(old),
            None => self.cursor = self.cursor.min(last),
        }
    }

    fn pin(&mut self, row: Row) {
        let rows = &mut self.window.rows;
        rows.retain(|other| other.key.id != row.key.id);
        self.cursor = rows.partition_point(|other| self.source.precedes(&other.key, &row.key));
        rows.insert(self.cursor, row);
        self.is_pinned = true;
    }

    fn drop_pinned(&mut self) -> bool {
        let was_pinned = std::mem::take(&mut self.is_pinned);
        if was_pinned {
            self.window.rows.remove(self.cursor);
        }
        was_pinned
    }

    fn move_to(&mut self, index: usize, page: usize) {
        let dropped = index != self.cursor && self.drop_pinned();
        self.cursor = if dropped && index > self.cursor { index - 1 } else { index };
        let Window { rows, at_start, at_end } = &self.window;
        let nears_edge =
            (self.cursor < page && !at_start) || (rows.len() - self.cursor <= page && !at_end);
        if let Some(row) = self.selected().filter(|_| nears_edge || dropped) {
            self.anchor = Anchor::At(row.key.clone());
        }
    }
}

pub fn sort_label(key: SortKey, language: Language) -> &'static str {
    match key {
        SortKey::Due => language.pick("fire time", "Fälligkeit"),
        SortKey::Id => language.pick("id", "ID"),
        SortKey::Name => language.pick("name", "Name"),
        SortKey::State => language.pick("state", "Status"),
        SortKey::Started => language.pick("start", "Start"),
        SortKey::Left => language.pick("work left", "Restzeit"),
        SortKey::Progress => language.pick("progress", "Fortschritt"),
    }
}
