//! The keys, from the table of commands, and what the symbols and filters mean.

use ratatui::layout::Rect;
use strum::VariantArray;

use super::canvas::{Canvas, columns, padded};
use super::line::{Line, labelled_rows, line, muted, paragraphs, strong, wrap};
use super::parts::StateStyle;
use crate::model::{ClockStatus, State};
use crate::tui::command::Command;
use crate::tui::model::Model;
use crate::tui::screen::Screen;
use crate::tui::theme::Role;

/// These examples of filters come with their meaning in English and German.
const FILTERS: [(&str, &str, &str); 8] = [
    ("invoice", "words in the name or the record", "Wörter im Namen oder im Datensatz"),
    (".priority:P1,P2", "a field of the record", "ein Feld des Datensatzes"),
    ("state:waiting,error", "a comma means or", "ein Komma heißt oder"),
    ("-schedule:office", "a minus negates", "ein Minus verneint"),
    (
        "due:<2h",
        "also >1d, <2027-03-01, and started: or ended:",
        "auch >1d, <2027-03-01 sowie started: und ended:",
    ),
    (
        "is:stuck",
        "also live, ended, overdue, outdated, off-hours",
        "auch live, ended, overdue, outdated, off-hours",
    ),
    (
        "is:at-risk",
        "under SLAs; also breached, met, paused",
        "unter SLAs; auch breached, met, paused",
    ),
    ("tab", "completes keys, fields and values", "ergänzt Schlüssel, Felder und Werte"),
];

/// The keys of the screen that the help is `about` come first.
pub fn draw(canvas: &mut Canvas, model: &Model, about: Screen, scroll: usize, area: Rect) {
    let language = model.language();
    let version = muted(concat!("waitdeck ", env!("CARGO_PKG_VERSION")));
    let inside =
        padded(canvas.frame(area, Role::Border, strong(language.pick("Help", "Hilfe")), version));
    let room = columns(inside);
    let section = |english, german, lines: Vec<Line>| {
        [vec![strong(language.pick(english, german))], lines].concat()
    };
    let (general, special): (Vec<_>, Vec<_>) = Command::all_with(&model.config)
        .filter(|command| !(model.settings.read_only && command.changes()))
        .partition(|command| command.works_on(Screen::Help) && !command.is_hinted_on(about));
    let (here, elsewhere): (Vec<_>, Vec<_>) =
        special.into_iter().partition(|command| command.works_on(about));
    let filters = FILTERS.map(|(example, english, german)| {
        (line(Role::Accent, example), language.pick(english, german).to_owned())
    });

    let states = State::VARIANTS.iter().map(|state| StateStyle::of_state(*state, language).line());
    let marks = language.pick(
        "○ off-hours: waiting, but its schedule is closed\n~ before a name: a changed definition would move it\n↻ before a name: it repeats\n* marked",
        "○ Ruhezeit: wartet, aber sein Zeitplan ist geschlossen\n~ vor dem Namen: eine geänderte Definition würde ihn verschieben\n↻ vor dem Namen: er wiederholt sich\n* markiert",
    );
    let statuses = ClockStatus::VARIANTS
        .iter()
        .map(|it| StateStyle::of_clock_status(model, *it).line().text());
    let statuses = format!("SLAs: {}", statuses.collect::<Vec<_>>().join("  "));
    let symbols = [
        vec![Line::join(states, "  ")],
        wrap(Role::Plain, marks, room),
        wrap(Role::Plain, &statuses, room),
    ]
    .concat();
    let lines = paragraphs([
        section("On this screen", "In dieser Ansicht", keys(model, &here, room)),
        section("Everywhere", "Überall", keys(model, &general, room)),
        section("Filters", "Filter", labelled_rows(filters, room)),
        section("Symbols", "Zeichen", symbols),
        section("On other screens", "In anderen Ansichten", keys(model, &elsewhere, room)),
    ]);
    canvas.scrolling(inside, lines, scroll);
}

fn keys(model: &Model, commands: &[Command], room: usize) -> Vec<Line> {
    let keymap = &model.settings.keymap;
    let rows = commands.iter().map(|&command| {
        let keys: Vec<_> = keymap.keys(command).take(2).map(|key| key.to_string()).collect();
        let keys = if keys.is_empty() {
            format!(":{}", command.name_in(&model.config))
        } else {
            keys.join(" ")
        };
        (
            line(Role::Title, format!("{keys:<15}")),
            command.about_in(&model.config, model.language()),
        )
    });
    labelled_rows(rows, room)
}
