//! The keys, from the table of commands, and what the symbols and filters mean.

use ratatui::layout::Rect;
use strum::VariantArray;

use super::canvas::{Canvas, columns, padded};
use super::line::{Line, labelled_rows, line, muted, paragraphs, strong, wrap};
use super::parts::Look;
use crate::model::State;
use crate::tui::command::{HELP, Places, Spec, TABLE};
use crate::tui::model::Model;
use crate::tui::theme::Role;

pub fn draw(canvas: &mut Canvas, model: &Model, about: Places, scroll: usize, area: Rect) {
    let language = model.language();
    let version = muted(concat!("waitdeck ", env!("CARGO_PKG_VERSION")));
    let inside =
        padded(canvas.frame(area, Role::Border, strong(language.pick("Help", "Hilfe")), version));
    let room = columns(inside);
    let heading = |english, german| vec![strong(language.pick(english, german))];
    let keys = |belongs: &dyn Fn(&Spec) -> bool| {
        let rows = TABLE.iter().filter(|spec| belongs(spec)).map(|spec| {
            let keys: Vec<_> = model
                .settings
                .keymap
                .keys(spec.command)
                .take(2)
                .map(|key| key.to_string())
                .collect();
            let keys = if keys.is_empty() {
                model.settings.keymap.label(spec.command)
            } else {
                keys.join(" ")
            };
            (line(Role::Title, format!("{keys:<15}")), spec.command.about(language).to_owned())
        });
        labelled_rows(rows, room)
    };
    let is_here = |spec: &Spec| spec.places & about != 0;
    let is_general = |spec: &Spec| spec.places & HELP != 0 && spec.hinted & about == 0;
    let filters = [
        ("invoice", language.pick("words in the name", "Wörter im Namen")),
        ("state:waiting,error", language.pick("a comma means or", "ein Komma heißt oder")),
        ("-schedule:office", language.pick("a minus negates", "ein Minus verneint")),
        (
            "due:<2h",
            language.pick(
                "also >1d, <2027-03-01, and started: or ended:",
                "auch >1d, <2027-03-01 sowie started: und ended:",
            ),
        ),
        (
            "is:stuck",
            language.pick(
                "also live, ended, overdue, outdated, off-hours",
                "auch live, ended, overdue, outdated, off-hours",
            ),
        ),
        ("tab", language.pick("completes keys and values", "ergänzt Schlüssel und Werte")),
    ];
    let filters =
        filters.map(|(example, meaning)| (line(Role::Accent, example), meaning.to_owned()));
    let states = Line::join(
        State::VARIANTS.iter().map(|state| Look::of_state(*state, language).line()),
        "  ",
    );
    let marks = language.pick(
        "○ off-hours: waiting, but its schedule is closed\n~ before a name: a changed schedule would move it\n* marked",
        "○ Ruhezeit: wartet, aber sein Zeitplan ist geschlossen\n~ vor dem Namen: ein geänderter Zeitplan würde ihn verschieben\n* markiert",
    );
    let lines = paragraphs([
        [
            heading("On this screen", "In dieser Ansicht"),
            keys(&|spec| is_here(spec) && !is_general(spec)),
        ]
        .concat(),
        [heading("Everywhere", "Überall"), keys(&|spec| is_general(spec))].concat(),
        [heading("Filters", "Filter"), labelled_rows(filters, room)].concat(),
        [heading("Symbols", "Zeichen"), vec![states], wrap(Role::Plain, marks, room)].concat(),
        [
            heading("On other screens", "In anderen Ansichten"),
            keys(&|spec| !is_here(spec) && !is_general(spec)),
        ]
        .concat(),
    ]);
    canvas.scrolling(inside, lines, scroll);
}
