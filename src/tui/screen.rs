//! The screens, and the groups of them that a command works on.

use strum::{EnumIter, IntoEnumIterator};

use super::list::ListKind;
use crate::model::TargetKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter)]
pub enum Screen {
    #[strum(disabled)]
    List(ListKind),
    Timer,
    Run,
    Clock,
    Report,
    Forecast,
    History,
    Help,
    Form,
    Confirm,
    /// A picker is open, or the filter is being typed.
    Prompt,
}

impl Screen {
    /// Whether the screen offers every operation on this kind of thing.
    pub fn operates_on(self, target: TargetKind) -> bool {
        match self {
            // The timers that would move are only recalculated.
            Self::List(kind) => kind.target() == Some(target) && kind != ListKind::Drift,
            Self::Timer => matches!(target, TargetKind::Timer | TargetKind::Delivery),
            Self::Run => matches!(target, TargetKind::Run | TargetKind::Delivery),
            Self::Clock => target == TargetKind::Clock,
            _ => false,
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        ListKind::iter().map(Self::List).chain(Self::iter())
    }
}

/// This is one screen or a group of them. A new list joins its groups by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screens {
    Only(Screen),
    Lists,
    MarkableLists,
    /// These are the screens on which letters are commands, not text.
    Browsing,
    Anywhere,
}

impl Screens {
    pub fn includes(self, screen: Screen) -> bool {
        match self {
            Self::Only(only) => screen == only,
            Self::Lists => matches!(screen, Screen::List(_)),
            Self::MarkableLists => matches!(screen, Screen::List(kind) if kind.is_markable()),
            Self::Browsing => !matches!(screen, Screen::Form | Screen::Confirm | Screen::Prompt),
            Self::Anywhere => true,
        }
    }
}
