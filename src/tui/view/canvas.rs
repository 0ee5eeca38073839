//! Puts lines and frames into the buffer, and notes what can be clicked.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Position, Rect};
use ratatui::style::Style;
use ratatui::widgets::{Block, Clear, Widget};

use super::line::{Line, blank, line, split_at_width, width};
use crate::text::printable;
use crate::tui::entry::Entry;
use crate::tui::model::{Drawn, Target};
use crate::tui::theme::{Role, Theme};

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
    pub drawn: Drawn,
}

/// Returns the width of `area` in the type that text is measured in.
pub fn columns(area: Rect) -> usize {
    area.width.into()
}

pub fn rows(area: Rect) -> usize {
    area.height.into()
}

/// Converts a length to ratatui's type. No terminal is larger than that type allows.
pub fn to_cells(length: usize) -> u16 {
    u16::try_from(length).unwrap_or(u16::MAX)
}

/// Cuts `count` lines off the top of `area`, and returns them.
pub fn take_top(area: &mut Rect, count: usize) -> Rect {
    let top = Rect { height: to_cells(count).min(area.height), ..*area };
    area.y += top.height;
    area.height -= top.height;
    top
}

pub fn take_bottom(area: &mut Rect, count: usize) -> Rect {
    let height = to_cells(count).min(area.height);
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

pub fn take_left(area: &mut Rect, count: usize) -> Rect {
    let left = Rect { width: to_cells(count).min(area.width), ..*area };
    area.x += left.width;
    area.width -= left.width;
    left
}

pub fn padded(area: Rect) -> Rect {
    area.inner(Margin::new(1, 0))
}

impl Canvas<'_> {
    /// Writes on the first line of `area`, and returns what it covered.
    pub fn put(&mut self, area: Rect, line: Line) -> Rect {
        let area = area.intersection(self.buffer.area);
        if area.is_empty() {
            return Rect::ZERO;
        }
        let mut x = area.x;
        for (role, text) in line.cut(columns(area)).0 {
            // The style is reset first, so that nothing shows through from what was there.
            let style = Style::reset().patch(self.theme.style(role));
            x = self.buffer.set_stringn(x, area.y, text, (area.right() - x).into(), style).0;
        }
        Rect { width: x - area.x, height: 1, ..area }
    }

    /// Writes at the left of `area`, which then starts after it.
    pub fn append(&mut self, area: &mut Rect, line: Line) -> Rect {
        let covered = self.put(*area, line);
        take_left(area, columns(covered));
        covered
    }

    /// Appends text on which a click leads to `target`, if there is one.
    pub fn button(&mut self, area: &mut Rect, line: Line, target: Option<Target>) -> Rect {
        let covered = self.append(area, line);
        self.drawn.targets.extend(target.map(|target| (covered, target)));
        covered
    }

    pub fn lines(&mut self, area: Rect, lines: impl IntoIterator<Item = Line>) {
        for (row, line) in area.rows().zip(lines) {
            self.put(row, line);
        }
    }

    /// Draws the text that the up and down keys move, and notes how far it can scroll.
    pub fn scrolling(&mut self, area: Rect, lines: Vec<Line>, scroll: usize) {
        let most = lines.len().saturating_sub(rows(area));
        self.drawn.page = rows(area);
        self.drawn.most_scroll = self.drawn.most_scroll.max(most);
        self.lines(area, lines.into_iter().skip(scroll.min(most)));
        self.more(area, scroll.min(most) > 0, scroll < most);
    }

    /// Draws arrows to the right of `area` that say where its content goes on.
    pub fn more(&mut self, area: Rect, above: bool, below: bool) {
        if area.is_empty() {
            return;
        }
        if above {
            self.put(Rect::new(area.right(), area.y, 1, 1), line(Role::Accent, "↑"));
        }
        if below {
            self.put(Rect::new(area.right(), area.bottom() - 1, 1, 1), line(Role::Accent, "↓"));
        }
    }

    pub fn reverse(&mut self, area: Rect) {
        self.buffer.set_style(area, Style::new().reversed());
    }

    pub fn select(&mut self, area: Rect, role: Role) {
        self.buffer.set_style(area, self.theme.selection(role));
    }

    pub fn clickable(&mut self, area: Rect, target: Target) {
        self.drawn.targets.push((area, target));
    }

    /// Draws a box with its titles, and returns its inside.
    pub fn frame(&mut self, area: Rect, role: Role, title: Line, aside: Line) -> Rect {
        // A wide character just to the left would reach into the border.
        for y in area.top()..area.bottom() {
            let outside = area.x.checked_sub(1).and_then(|x| self.buffer.cell_mut((x, y)));
            if let Some(cell) = outside.filter(|cell| width(cell.symbol()) > 1) {
                cell.reset();
            }
        }
        Clear.render(area, self.buffer);
        Block::bordered().border_style(self.theme.style(role)).render(area, self.buffer);
        self.titles(padded(area), title, aside);
        area.inner(Margin::new(1, 1))
    }

    /// Cuts a pane of `height` lines off the bottom of a box's `inside`, with a rule above it.
    pub fn pane_below(
        &mut self,
        inside: &mut Rect,
        height: usize,
        title: Line,
        aside: Line,
    ) -> Rect {
        let mut pane = take_bottom(inside, height + 1);
        self.rule(take_top(&mut pane, 1), title, aside);
        pane
    }

    /// Draws a rule across one line of a box's inside, joined to its sides.
    pub fn rule(&mut self, row: Rect, title: Line, aside: Line) {
        let across = Rect { x: row.x.saturating_sub(1), width: row.width + 2, ..row };
        self.put(across, line(Role::Border, format!("├{}┤", "─".repeat(columns(row)))));
        self.titles(row, title, aside);
    }

    /// Cuts a pane off the left of `inside`, between two rules, and titles the rest.
    pub fn pane_left(&mut self, inside: &mut Rect, width: usize, title_of_rest: Line) -> Rect {
        let pane = take_left(inside, width);
        let bar = take_left(inside, 1);
        let above = bar.y.saturating_sub(1);
        for y in above..=bar.bottom() {
            let symbol = match y {
                _ if y == above => "┬",
                _ if y == bar.bottom() => "┴",
                _ => "│",
            };
            self.put(Rect { y, height: 1, ..bar }, line(Role::Border, symbol));
        }
        self.titles(Rect { y: above, ..*inside }, title_of_rest, Line::default());
        pane
    }

    /// Writes over a border. Returns where the title's text stands.
    pub fn titles(&mut self, row: Rect, title: Line, aside: Line) -> Rect {
        let mut row = padded(Rect { height: row.height.min(1), ..row });
        let spaced = |text: Line, room: usize| {
            blank(1).then(text.cut(room.saturating_sub(2))).then(blank(1))
        };
        let room = columns(row);
        if aside.width() > 0 && aside.width() + title.width().min(room / 2) + 5 <= room {
            let left = take_left(&mut row, room - aside.width() - 2);
            self.put(row, spaced(aside, room));
            row = Rect { width: left.width - 1, ..left };
        }
        if title.width() == 0 {
            return row;
        }
        padded(self.put(row, spaced(title, columns(row))))
    }

    /// Draws a line that is being typed, scrolled so that its cursor is in view.
    pub fn entry(&mut self, area: Rect, entry: &Entry, has_focus: bool) {
        let text = printable(entry.text());
        let before = width(&printable(entry.before_cursor()));
        let excess = if has_focus { (before + 2).saturating_sub(columns(area)) } else { 0 };
        let (hidden, shown) = split_at_width(&text, excess);
        let covered =
            self.put(area, line(if has_focus { Role::Strong } else { Role::Plain }, shown));
        if has_focus && !area.is_empty() {
            let x = before.saturating_sub(width(hidden)).min(columns(area) - 1);
            self.drawn.cursor = Some(Position::new(area.x + to_cells(x), area.y));
            if entry.is_selected {
                self.select(covered, Role::Accent);
            }
        }
    }
}

/// Replaces the console's own symbols. Letters stay, as they are users' text or German.
pub fn to_ascii(buffer: &mut Buffer) {
    const SYMBOLS: [(&str, char); 17] = [
        ("─–—−", '-'),
        ("│‖", '|'),
        ("┌┐└┘├┤┬┴✓", '+'),
        ("█■▆▇", '#'),
        ("▓▃▄▅", '='),
        ("░⋮", ':'),
        ("·…", '.'),
        ("▁▂", '_'),
        ("▸›→", '>'),
        ("‹←", '<'),
        ("↑▲", '^'),
        ("↓", 'v'),
        ("●◆", '*'),
        ("↻↺", '@'),
        ("○◌", 'o'),
        ("×", 'x'),
        ("„“”", '"'),
    ];
    for cell in buffer.content.iter_mut().filter(|cell| !cell.symbol().is_ascii()) {
        if let Some((_, ascii)) =
            SYMBOLS.iter().find(|(symbols, _)| symbols.contains(cell.symbol()))
        {
            cell.set_char(*ascii);
        }
    }
}
