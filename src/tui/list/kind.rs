//! The kinds of list. Each match on a kind names them all, so the compiler leads to every place
//! that a new one needs.

use strum::EnumIter;

use crate::model::{Subject, TargetKind, ViewedList};
use crate::text::Wording;

/// Tabs stand in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter)]
pub enum ListKind {
    Timers,
    Runs,
    Schedules,
    Events,
    Clocks,
    Stuck,
    Drift,
    Records,
    Deliveries,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loading {
    /// Only the rows around the cursor are read.
    Paged,
    /// All rows are read at once, up to this many.
    Whole(usize),
}

impl ListKind {
    pub fn title(self) -> Wording {
        match self {
            Self::Timers => Wording("Timers", "Timer"),
            Self::Runs => Wording("Workflows", "Workflows"),
            Self::Schedules => Wording("Schedules", "Zeitpläne"),
            Self::Events => Wording("Events", "Ereignisse"),
            Self::Clocks => Wording("SLAs", "SLAs"),
            Self::Stuck => Wording("Needs attention", "Braucht Aufmerksamkeit"),
            Self::Drift => Wording("Timers that would move", "Timer, die sich verschieben"),
            Self::Records => Wording("Records", "Datensätze"),
            Self::Deliveries => Wording("Deliveries", "Zustellungen"),
        }
    }

    /// A list that is no tab opens as a page over the current one.
    pub fn is_tab(self) -> bool {
        match self {
            Self::Timers | Self::Runs | Self::Schedules | Self::Events | Self::Clocks => true,
            Self::Stuck | Self::Drift | Self::Records | Self::Deliveries => false,
        }
    }

    /// Returns the kind of thing that each row stands for, if operations can act on it.
    pub fn target(self) -> Option<TargetKind> {
        match self {
            Self::Timers | Self::Drift => Some(TargetKind::Timer),
            Self::Runs => Some(TargetKind::Run),
            Self::Clocks => Some(TargetKind::Clock),
            Self::Deliveries => Some(TargetKind::Delivery),
            Self::Schedules | Self::Events | Self::Stuck | Self::Records => None,
        }
    }

    pub fn is_markable(self) -> bool {
        self.target().is_some() || matches!(self, Self::Stuck | Self::Records)
    }

    /// Returns what the list's filter is about, if it is in the grammar that the CLI shares.
    pub fn subject(self) -> Option<Subject> {
        match self {
            Self::Timers => Some(Subject::Timers),
            Self::Runs => Some(Subject::Runs),
            Self::Events => Some(Subject::Events),
            Self::Clocks => Some(Subject::Clocks),
            Self::Schedules | Self::Stuck | Self::Drift | Self::Records | Self::Deliveries => None,
        }
    }

    /// Returns its name in a view, if its columns, order and groups can be chosen.
    pub fn viewed(self) -> Option<ViewedList> {
        match self {
            Self::Timers => Some(ViewedList::Timers),
            Self::Runs => Some(ViewedList::Workflows),
            Self::Clocks => Some(ViewedList::Slas),
            Self::Schedules
            | Self::Events
            | Self::Stuck
            | Self::Drift
            | Self::Records
            | Self::Deliveries => None,
        }
    }

    pub fn of_view(list: ViewedList) -> Self {
        match list {
            ViewedList::Timers => Self::Timers,
            ViewedList::Workflows => Self::Runs,
            ViewedList::Slas => Self::Clocks,
        }
    }

    /// Such a list hides what has ended, but keeps the selected row when that ends.
    pub fn hides_ended(self) -> bool {
        self.viewed().is_some()
    }

    pub fn loading(self) -> Loading {
        match self {
            Self::Timers | Self::Runs | Self::Events | Self::Clocks | Self::Deliveries => {
                Loading::Paged
            }
            Self::Stuck => Loading::Whole(10_000),
            Self::Schedules | Self::Drift | Self::Records => Loading::Whole(1000),
        }
    }

    pub fn default_filter(self) -> &'static str {
        if self.hides_ended() { "is:live" } else { "" }
    }

    pub fn is_paged(self) -> bool {
        self.loading() == Loading::Paged
    }
}
