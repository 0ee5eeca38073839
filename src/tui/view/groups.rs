//! The line above a grouped list: each value of the field, with its count.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns};
use super::line::{Line, blank, line, muted, plain};
use super::parts::number;
use crate::tui::list::List;
use crate::tui::model::{Model, Target};
use crate::tui::theme::Role;

const LONGEST_VALUE: usize = 20;

pub fn draw(canvas: &mut Canvas, model: &Model, list: &List, mut row: Rect) {
    let language = model.language();
    let Some(group) = &list.source.group else { return };
    canvas.append(&mut row, line(Role::Title, format!(".{}", group.path)).cut(LONGEST_VALUE));
    let Some(counts) = &list.groups else {
        canvas.put(row, muted(" …"));
        return;
    };
    let entry = |label: Line, count| {
        blank(1).then(label).and(Role::Accent, format!(" {} ", number(count, language)))
    };
    let mut entries = vec![entry(plain(language.pick("all", "alle")), counts.total)];
    for counted in &counts.values {
        let label = match counted.value.as_str() {
            "" => muted(language.pick("(none)", "(ohne)")),
            value => plain(value).cut(LONGEST_VALUE),
        };
        entries.push(entry(label, counted.count));
    }
    let chosen = list.group_index();
    // Each entry has a bar before it, and an arrow may stand at each end.
    let room = columns(row).saturating_sub(4);
    let width = |entries: &[Line]| entries.iter().map(|entry| entry.width() + 1).sum::<usize>();
    let first =
        (0..chosen).find(|&first| width(&entries[first..=chosen]) <= room).unwrap_or(chosen);
    canvas.append(&mut row, muted(if first > 0 { " ‹" } else { " " }));
    let mut goes_on = counts.has_more;
    for (index, entry) in entries.into_iter().enumerate().skip(first) {
        if index > chosen && entry.width() + 3 > columns(row) {
            goes_on = true;
            break;
        }
        if index > first {
            canvas.append(&mut row, line(Role::Border, "│"));
        }
        let place = canvas.button(&mut row, entry, Some(Target::Group(index)));
        if index == chosen {
            canvas.select(place, Role::Accent);
        }
    }
    canvas.put(row, muted(if goes_on { "›" } else { "" }));
}
