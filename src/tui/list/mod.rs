//! A live list of which only the rows around the cursor are loaded. Selection and marks go by id.

pub mod columns;
mod fields;
mod kind;
mod row;
mod source;

use std::collections::BTreeSet;

use fields::field_paths;
pub use fields::{FieldColumns, field_to_edit};
pub use kind::{ListKind, Loading};
pub use row::{ClockEvent, Item, NamedEvent, Row};
pub use source::{Group, Source, order_label};

use crate::clock::{Duration, Timestamp};
use crate::model::{
    Catalog, Cursor, Fields, Filter, ListColumn, OrderKey, SavedView, ValueCount, ValueCounts,
    ViewedList,
};
use crate::text::fold_case;

/// A selected row that has ended stays this long, unless the cursor moves before.
const STAYS_AFTER_END: Duration = Duration::minutes(2);

/// The anchor is the place that the loaded rows surround.
#[derive(Clone, Debug, PartialEq)]
pub enum Anchor {
    Start,
    End,
    At(Cursor),
}

/// A window holds the loaded rows, which are consecutive.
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
    /// A range starts at the row that was marked last.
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

/// What has the list's whole frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zoom {
    None,
    Pane { index: usize, scroll: usize },
    Rows,
}

impl Zoom {
    /// Each of the panes has its turn, and then the rows.
    pub fn next(self, panes: usize) -> Self {
        let index = match self {
            Self::None => 0,
            Self::Pane { index, .. } => index + 1,
            Self::Rows => return Self::None,
        };
        if index < panes { Self::Pane { index, scroll: 0 } } else { Self::Rows }
    }
}

#[derive(Clone, Debug)]
pub struct List {
    pub source: Source,
    pub zoom: Zoom,
    /// This is the name of the saved view that was opened last.
    pub view: Option<String>,
    /// The operator has picked these. Without any, the list has its usual ones.
    pub columns: Vec<ListColumn>,
    pub fields: FieldColumns,
    /// These are the counts of the source's groups, once they are known.
    pub groups: Option<ValueCounts>,
    pub anchor: Anchor,
    pub window: Window,
    pub marks: Marks,
    /// This many rows match. It is unknown until they have been counted.
    pub total: Option<u64>,
    /// This index into the window is found again by id whenever the window changes.
    pub cursor: usize,
    /// This is the index of the first row on screen.
    pub top: usize,
    /// The cursor is on its way to the anchor, whose rows have not come yet.
    is_jumping: bool,
    /// The cursor moves this much further once more rows have been loaded.
    steps_ahead: isize,
    /// The selected row no longer belongs where it stands, and goes when the cursor moves.
    is_pinned: bool,
}

impl List {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            zoom: Zoom::None,
            view: None,
            columns: Vec::new(),
            fields: FieldColumns::default(),
            groups: None,
            anchor: Anchor::Start,
            window: Window::default(),
            marks: Marks::default(),
            total: None,
            cursor: 0,
            top: 0,
            is_jumping: true,
            steps_ahead: 0,
            is_pinned: false,
        }
    }

    pub fn selected(&self) -> Option<&Row> {
        self.window.rows.get(self.cursor)
    }

    /// Whether the cursor is where the keys so far have sent it.
    pub fn has_caught_up(&self) -> bool {
        !self.is_jumping && self.steps_ahead == 0
    }

    /// Returns `None` while all matches are marked but not counted yet.
    pub fn marked_count(&self) -> Option<u64> {
        let listed = self.marks.ids.len() as u64;
        if self.marks.all { Some(self.total?.saturating_sub(listed)) } else { Some(listed) }
    }

    /// The old rows stay on screen until the new ones come. Marks outlive only a change of order.
    pub fn set_source(&mut self, source: Source) {
        if source == self.source {
            return;
        }
        let path = |source: &Source| source.group.as_ref().map(|group| group.path.clone());
        if path(&source) != path(&self.source) {
            self.groups = None;
        }
        if source.text != self.source.text || source.filter != self.source.filter {
            self.marks = Marks::default();
            self.total = None;
        }
        self.marks.last = None;
        self.source = source;
        self.anchor = Anchor::Start;
        self.is_jumping = true;
        self.steps_ahead = 0;
    }

    /// Returns the first row to show in `height` lines, so that the cursor is in view.
    pub fn top_for(&self, height: usize) -> usize {
        let top = self.top.min(self.window.rows.len().saturating_sub(height));
        top.clamp((self.cursor + 1).saturating_sub(height.max(1)), self.cursor)
    }

    /// `page` is the number of rows that fit on the screen.
    pub fn step(&mut self, by: isize, page: usize) {
        if self.is_jumping {
            self.steps_ahead += by;
            return;
        }
        let wanted = self.cursor.cast_signed() + by + self.steps_ahead;
        let reached = wanted.clamp(0, self.window.rows.len().saturating_sub(1).cast_signed());
        let is_at_edge = if wanted < 0 { self.window.at_start } else { self.window.at_end };
        self.steps_ahead = if is_at_edge { 0 } else { wanted - reached };
        self.move_to(reached.cast_unsigned(), page);
    }

    pub fn jump(&mut self, to: Anchor, page: usize) {
        let (is_loaded, index) = match to {
            Anchor::End => (self.window.at_end, self.window.rows.len().saturating_sub(1)),
            _ => (self.window.at_start, 0),
        };
        self.steps_ahead = 0;
        if is_loaded && !self.is_jumping {
            self.move_to(index, page);
        } else {
            self.anchor = to;
            self.is_jumping = true;
        }
    }

    /// Selects a row that was just created, whether or not the filter matches it.
    pub fn select_new(&mut self, row: Row) {
        self.drop_pinned();
        self.anchor = Anchor::At(row.key.clone());
        self.is_jumping = false;
        self.steps_ahead = 0;
        self.pin(row);
    }

    /// Replaces the selected row's content, and leaves the row in its place.
    pub fn refresh_selected(&mut self, id: i64, item: Item, fields: Option<&Fields>) {
        if let Some(row) = self.window.rows.get_mut(self.cursor).filter(|row| row.key.id == id) {
            *row =
                Row::new(row.key.clone(), item).with_fields(fields.unwrap_or(&Fields::default()));
        }
    }

    /// Lets go of a selected row that ended a while ago.
    pub fn let_go_of_ended(&mut self, now: Timestamp) {
        let ended = self.selected().and_then(|row| row.item.ended());
        if ended.is_some_and(|ended| now - ended > STAYS_AFTER_END) && self.drop_pinned() {
            self.cursor = self.cursor.min(self.window.rows.len().saturating_sub(1));
        }
    }

    /// The columns stand still while the operator scrolls, unless rows bring other fields.
    pub fn choose_fields(&mut self, catalog: &Catalog) {
        let rows = &self.window.rows;
        let is_known = |path: &&str| self.fields.known.contains(*path);
        let is_all_known = field_paths(rows).iter().all(is_known);
        if !rows.is_empty() && (self.window.at_start || !is_all_known) {
            self.fields = FieldColumns::choose(rows, catalog);
        }
    }

    /// Takes the counts in the order of their values, in which they stand still as they change.
    pub fn receive_groups(&mut self, mut counts: ValueCounts) {
        let chosen = self.source.group.as_ref().and_then(|group| group.value.clone());
        // The chosen group stays when its last row has gone.
        if let Some(value) = chosen
            && !counts.values.iter().any(|it| fold_case(&it.value) == fold_case(&value))
        {
            counts.values.push(ValueCount { value, count: 0 });
        }
        counts.values.sort_by_cached_key(|it| {
            let number = it.value.parse::<i64>().ok();
            (it.value.is_empty(), number.is_none(), number, fold_case(&it.value))
        });
        self.groups = Some(counts);
    }

    /// Gives the place of the chosen group among the counts, from 1. Zero stands for all rows.
    pub fn group_index(&self) -> usize {
        let chosen = self.source.group.as_ref().and_then(|group| group.value.as_deref());
        let Some((chosen, counts)) = chosen.zip(self.groups.as_ref()) else { return 0 };
        let index = counts.values.iter().position(|it| fold_case(&it.value) == fold_case(chosen));
        index.map_or(0, |index| index + 1)
    }

    /// Gives the columns of a list of timers, runs or clocks.
    pub fn ranked_columns(&self) -> Vec<columns::Ranked> {
        match self.source.kind.viewed() {
            Some(_) if !self.columns.is_empty() => columns::picked(&self.columns),
            Some(list) => columns::usual(list, &self.source, &self.fields, &self.window.rows),
            None => Vec::new(),
        }
    }

    /// Describes the list as it is now. A list that cannot have views gives none.
    pub fn as_view(&self, name: String, key: Option<String>) -> Option<SavedView> {
        let list = self.source.kind.viewed()?;
        let Source { text, order, group, .. } = &self.source;
        let is_usual = order.key == OrderKey::Due && !order.descending;
        // A run's usual order in the CLI is another than in the console.
        let needs_sort = !is_usual || list == ViewedList::Workflows;
        // The one group that is shown becomes a term of the filter.
        let (filter, group) = match group {
            Some(Group { path, value: Some(value) }) => {
                (format!("{text} {}", Filter::field_term(path, value)).trim().to_owned(), None)
            }
            _ => (text.clone(), group.as_ref().map(|group| group.path.clone())),
        };
        Some(SavedView {
            name,
            list,
            filter,
            columns: self.columns.clone(),
            sort: needs_sort.then(|| order.text(list.subject())),
            group,
            key,
        })
    }

    pub fn receive(&mut self, window: Window, page: usize) {
        let old = self.selected().cloned();
        let line = self.cursor.saturating_sub(self.top);
        let was_at_top = self.window.at_start && self.top == 0;
        // The newest event stays selected, so that the trail runs on by itself.
        let follows = self.source.kind == ListKind::Events && was_at_top && self.cursor == 0;
        self.window = window;
        self.is_pinned = false;
        let last = self.window.rows.len().saturating_sub(1);
        match old {
            _ if follows => self.cursor = 0,
            Some(old) if !self.is_jumping => self.find_again(old, last),
            _ if self.anchor == Anchor::End => self.cursor = last,
            _ => self.cursor = 0,
        }
        let stays_at_top = self.is_jumping || (was_at_top && self.window.at_start);
        self.top = if stays_at_top { 0 } else { self.cursor.saturating_sub(line) };
        self.is_jumping = false;
        self.step(0, page);
    }

    fn find_again(&mut self, old: Row, last: usize) {
        let found = self.window.rows.iter().enumerate().find(|(_, row)| row.key.id == old.key.id);
        match found {
            Some((_, new)) if new.item.ended().is_some() && new.key != old.key => {
                self.pin(Row { key: old.key, ..new.clone() });
            }
            Some((index, _)) => self.cursor = index,
            None if self.source.kind.hides_ended() => self.pin(old),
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
        if (nears_edge || dropped)
            && let Some(row) = self.selected()
        {
            self.anchor = Anchor::At(row.key.clone());
        }
    }
}
