//! The commands. They drive keys, hints, help, the palette and the manual's table of keys.

mod table;

use std::sync::LazyLock;

use strum::IntoEnumIterator;
pub use table::Command;
use table::{FIXED_COMMANDS, listed_before, spec};

use super::list::ListKind;
use super::screen::Screen;
use crate::config::Config;
use crate::model::OPERATIONS;
use crate::text::Language;
use crate::tr;

static ALL: LazyLock<Vec<Command>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for &command in FIXED_COMMANDS {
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

    /// Returns those of `all`, the user's own, and one for each saved view.
    pub fn all_with(config: &Config) -> impl Iterator<Item = Self> {
        // Hints come in this order, and a narrow window has room for the first few.
        let early = Self::all().take_while(|command| *command != Self::Report);
        let late = Self::all().skip_while(|command| *command != Self::Report);
        let own = (0..config.console.commands.len()).map(Self::Own);
        early.chain(own).chain(late).chain((0..config.views.len()).map(Self::View))
    }

    /// Gives the name of any command, also of one that the config defines.
    pub fn name_in(self, config: &Config) -> &str {
        match self {
            Self::View(index) => config.views.get(index).map_or("", |view| &view.name),
            Self::Own(index) => config.console.commands.get(index).map_or("", |own| &own.name),
            _ => self.name(),
        }
    }

    pub fn about_in(self, config: &Config, language: Language) -> String {
        let name = self.name_in(config);
        match self {
            Self::View(_) => tr!(language, "Open the view \"{name}\"", "Ansicht „{name}“ öffnen"),
            Self::Own(_) => {
                tr!(language, "Run your command \"{name}\"", "Ihren Befehl „{name}“ ausführen")
            }
            _ => self.about(language).to_owned(),
        }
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
        use Command::{Forecast, New, NextTab, PreviousTab, Report, Show, StartRun, View, Views};
        matches!(
            self,
            Show(_) | View(_) | Views | NextTab | PreviousTab | New | StartRun | Forecast | Report
        )
    }

    /// Whether it exists only to change something.
    pub fn changes(self) -> bool {
        use Command as C;
        // A command of the user's may do anything.
        self.is_tool()
            || matches!(self, C::New | C::Choose | C::Edit | C::Duplicate | C::StartRun)
            || matches!(self, C::SubmitAndAdd | C::Undo | C::Hold)
            || matches!(self, C::SetField | C::Import | C::Own(_))
    }
}
