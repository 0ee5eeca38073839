//! The commands. They drive keys, hints, help, the palette and the manual's table of keys.

mod table;

use std::sync::LazyLock;

use strum::IntoEnumIterator;
pub use table::Command;
use table::{OWN_COMMANDS, listed_before, spec};

use super::list::ListKind;
use super::screen::Screen;
use crate::model::OPERATIONS;
use crate::text::Language;

static ALL: LazyLock<Vec<Command>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for &command in OWN_COMMANDS {
        for verb in OPERATIONS.iter().map(|operation| operation.verb) {
            if listed_before(verb) == command && !all.contains(&Command::Operate(verb)) {
                all.push(Command::Operate(verb));
            }
        }
        if command == Command::Forecast {
            all.extend(ListKind::iter().map(Command::Show));
        }
        all.push(command);
    }
    all
});

impl Command {
    /// Returns the console's own commands, one for each list, and one for each verb.
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied()
    }

    pub fn name(self) -> &'static str {
        spec(self).name
    }

    pub fn default_keys(self) -> Vec<&'static str> {
        spec(self).keys.to_vec()
    }

    pub fn hint(self, language: Language) -> &'static str {
        spec(self).hint.get(language)
    }

    pub fn about(self, language: Language) -> &'static str {
        spec(self).about.get(language)
    }

    pub fn works_on(self, screen: Screen) -> bool {
        let mut operations = OPERATIONS.iter().filter(|row| self == Self::Operate(row.verb));
        operations.any(|operation| screen.operates_on(operation.kind()))
            || spec(self).works_on.iter().any(|screens| screens.includes(screen))
    }

    pub fn is_hinted_on(self, screen: Screen) -> bool {
        self.works_on(screen) && spec(self).hinted_on.iter().any(|screens| screens.includes(screen))
    }

    /// Whether it is one of the operator's tools, which act on the marked rows or the selected one.
    pub fn is_tool(self) -> bool {
        matches!(self, Self::Operate(_) | Self::Mend | Self::CancelWorkflow | Self::Delete)
    }

    /// Whether it leads away from the help, and so from a form below that.
    pub fn opens_screen(self) -> bool {
        use Command::{Forecast, New, NextTab, PreviousTab, Report, Show, StartRun};
        matches!(self, Show(_) | NextTab | PreviousTab | New | StartRun | Forecast | Report)
    }

    /// Whether it exists only to change something.
    pub fn changes(self) -> bool {
        use Command::{Choose, Duplicate, Edit, Hold, New, StartRun, SubmitAndAdd, Undo};
        self.is_tool()
            || matches!(
                self,
                New | Choose | Edit | Duplicate | StartRun | SubmitAndAdd | Undo | Hold
            )
    }
}
