//! Colours by role. Views name roles, never colours.

use ratatui::style::{Color, Style};

use crate::config::ConsoleSettings;
use crate::text::excerpt;
use crate::{Error, Result, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Strong,
    Muted,
    Border,
    Accent,
    /// Titles and keys are in the accent's colour, and bold.
    Title,
    Good,
    Warning,
    Error,
    Paused,
}

const COLOURS: [&str; 8] =
    ["muted", "border", "accent", "good", "warning", "error", "paused", "selection"];

/// The colours are in the order of `COLOURS`. A role without one is dim, bold or reversed.
type Palette = [Option<Color>; COLOURS.len()];

fn themes() -> [(&'static str, Palette); 4] {
    use Color::{Cyan, Green, Indexed, Magenta, Red, Yellow};
    let indexed = |numbers: [u8; COLOURS.len()]| numbers.map(|number| Some(Indexed(number)));
    let terminal =
        [None, None, Some(Cyan), Some(Green), Some(Yellow), Some(Red), Some(Magenta), None];
    [
        ("terminal", terminal),
        ("dark", indexed([246, 240, 75, 114, 221, 203, 176, 237])),
        ("light", indexed([242, 249, 25, 28, 130, 160, 90, 254])),
        ("mono", Palette::default()),
    ]
}

/// The default has no colours.
#[derive(Clone, Debug, Default)]
pub struct Theme(Palette);

impl Theme {
    pub fn new(settings: &ConsoleSettings) -> Result<Self> {
        let themes = themes();
        let name = settings.theme.as_deref().unwrap_or("terminal");
        let found = themes.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        let Some(&(_, mut palette)) = found else {
            let names = themes.map(|(known, _)| known);
            let error = Error::unknown(&text!("theme", "Farbschema"), name, names);
            return Err(error.at("console.theme"));
        };
        for (role, colour) in &settings.colors {
            let Some(index) = COLOURS.iter().position(|known| known == role) else {
                let error = Error::unknown(&text!("colour role", "Farbrolle"), role, COLOURS);
                return Err(error.at("console.colors"));
            };
            palette[index] = Some(colour.parse().map_err(|_| {
                let message = text!(
                    "\"{}\" is not a colour for {role}. Write a name such as blue, a number up to 255, or #rrggbb.",
                    "„{}“ ist keine Farbe für {role}. Schreiben Sie einen Namen wie blue, eine Zahl bis 255 oder #rrggbb.",
                    excerpt(colour)
                );
                Error::invalid(message).at("console.colors")
            })?);
        }
        Ok(Self(palette))
    }

    pub fn style(&self, role: Role) -> Style {
        let [muted, border, accent, good, warning, error, paused, _] = self.0;
        let plain = Style::new();
        let paint =
            |colour: Option<Color>, otherwise| colour.map_or(otherwise, |colour| plain.fg(colour));
        match role {
            Role::Plain => plain,
            Role::Strong => plain.bold(),
            Role::Muted => paint(muted, plain.dim()),
            Role::Border => paint(border, plain.dim()),
            Role::Accent => paint(accent, plain),
            Role::Title => paint(accent, plain).bold(),
            Role::Good => paint(good, plain),
            Role::Warning => paint(warning, plain),
            Role::Error => paint(error, plain.bold()),
            Role::Paused => paint(paused, plain),
        }
    }

    /// Styles the selected row. Without a colour for it, reverse video suits any background.
    pub fn selection(&self, role: Role) -> Style {
        let [.., selection] = self.0;
        match selection {
            Some(colour) => Style::new().bg(colour).bold(),
            None => self.style(role).not_dim().reversed(),
        }
    }
}
