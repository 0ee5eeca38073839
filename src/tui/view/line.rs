//! Text in roles, measured by display width. Everything on screen passes through here, and so
//! loses its control characters.

use textwrap::{Options, WordSplitter};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::text::printable;
use crate::tui::theme::Role;

#[derive(Clone, Debug, Default)]
pub struct Line(pub Vec<(Role, String)>);

pub fn line(role: Role, text: impl AsRef<str>) -> Line {
    Line::default().and(role, text)
}

pub fn plain(text: impl AsRef<str>) -> Line {
    line(Role::Plain, text)
}

pub fn muted(text: impl AsRef<str>) -> Line {
    line(Role::Muted, text)
}

pub fn strong(text: impl AsRef<str>) -> Line {
    line(Role::Strong, text)
}

pub fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.graphemes(true).map(UnicodeWidthStr::width).sum()
    }
}

pub fn widest<'a>(lines: impl IntoIterator<Item = &'a Line>) -> usize {
    lines.into_iter().map(Line::width).max().unwrap_or(0)
}

/// Returns the first of the wordings that fits, or else the last.
pub fn first_fitting(room: usize, wordings: impl IntoIterator<Item = Line>) -> Line {
    let mut chosen = Line::default();
    for wording in wordings {
        chosen = wording;
        if chosen.width() <= room {
            break;
        }
    }
    chosen
}

impl Line {
    pub fn and(mut self, role: Role, text: impl AsRef<str>) -> Self {
        let text = printable(text.as_ref());
        match self.0.last_mut() {
            Some((last, so_far)) if *last == role => so_far.push_str(&text),
            _ => self.0.push((role, text.into_owned())),
        }
        self
    }

    pub fn then(mut self, more: Line) -> Self {
        self.0.extend(more.0);
        self
    }

    /// Joins the parts that are not empty.
    pub fn join(parts: impl IntoIterator<Item = Line>, separator: &str) -> Self {
        let parts = parts.into_iter().filter(|part| part.width() > 0);
        parts.reduce(|all, part| all.and(Role::Muted, separator).then(part)).unwrap_or_default()
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|(_, text)| width(text)).sum()
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(_, text)| text.as_str()).collect()
    }

    /// Shortens the line to `room`, with an ellipsis in place of what does not fit.
    pub fn cut(self, room: usize) -> Self {
        if self.width() <= room {
            return self;
        }
        let mut kept = Self::default();
        let mut left = room.saturating_sub(1);
        for (role, text) in self.0 {
            let (head, tail) = split_at_width(&text, left);
            left -= width(head);
            kept = kept.then(line(role, head));
            if !tail.is_empty() {
                return if room == 0 { kept } else { kept.then(line(role, "…")) };
            }
        }
        kept
    }

    /// Cuts or fills the line to a width of exactly `room`.
    pub fn pad(self, room: usize) -> Self {
        let line = self.cut(room);
        let gap = blank(room.saturating_sub(line.width()));
        line.then(gap)
    }

    /// Cuts or fills the line to a width of exactly `room`, against the right edge.
    pub fn pad_left(self, room: usize) -> Self {
        let line = self.cut(room);
        blank(room.saturating_sub(line.width())).then(line)
    }

    /// Adds `right` against the right edge, if there is room for both.
    pub fn beside(self, right: Line, room: usize) -> Self {
        match room.checked_sub(right.width()).filter(|left| *left > self.width() + 1) {
            Some(left) => self.pad(left).then(right),
            None => self,
        }
    }

    /// Replaces the columns from `start` on with `patch`.
    pub fn overwrite(self, start: usize, patch: Line) -> Self {
        let mut before = Self::default();
        let mut after = Self::default();
        let mut column = 0;
        let end = start + patch.width();
        let whole = self.width();
        for (role, text) in &self.0 {
            for grapheme in text.graphemes(true) {
                if column + grapheme.width() <= start {
                    before = before.and(*role, grapheme);
                } else if column >= end {
                    after = after.and(*role, grapheme);
                }
                column += grapheme.width();
            }
        }
        before.pad(start).then(patch).then(after.pad_left(whole.saturating_sub(end)))
    }

    /// Uses this line as a label, and wraps `text` to its right.
    pub fn labelling(self, role: Role, text: &str, room: usize) -> Vec<Line> {
        let indent = self.width();
        let mut label = Some(self);
        let lines = wrap(role, text, room.saturating_sub(indent)).into_iter();
        lines.map(|line| label.take().unwrap_or_else(|| blank(indent)).then(line)).collect()
    }
}

pub fn blank(width: usize) -> Line {
    plain(" ".repeat(width))
}

/// Splits after the graphemes that fit in `room`.
pub fn split_at_width(text: &str, room: usize) -> (&str, &str) {
    let mut used = 0;
    let mut graphemes = text.grapheme_indices(true);
    let end = graphemes.find(|(_, grapheme)| {
        used += grapheme.width();
        used > room
    });
    text.split_at(end.map_or(text.len(), |(index, _)| index))
}

/// Breaks at line ends and spaces, and within a word that is too long. Gives at least one line.
pub fn wrap(role: Role, text: &str, room: usize) -> Vec<Line> {
    // A break at a hyphen would split dates and the names of schedules.
    let options = Options::new(room.max(1)).word_splitter(WordSplitter::NoHyphenation);
    let mut lines = Vec::new();
    for paragraph in text.trim_end().split('\n') {
        // Control characters go first, or textwrap would take some for colours without a width.
        let paragraph = printable(paragraph);
        lines.extend(textwrap::wrap(&paragraph, &options).iter().map(|part| line(role, part)));
    }
    lines
}

/// Puts the labels in one column, and wraps their texts in another.
pub fn labelled_rows(rows: impl IntoIterator<Item = (Line, String)>, room: usize) -> Vec<Line> {
    let rows: Vec<_> = rows.into_iter().collect();
    let column = (widest(rows.iter().map(|row| &row.0)) + 2).min(room / 2);
    let rows = rows.into_iter().map(|(label, text)| {
        label.cut(column.saturating_sub(1)).pad(column).labelling(Role::Plain, &text, room)
    });
    rows.flatten().collect()
}

/// Joins the parts that are not empty, with a blank line between them.
pub fn paragraphs(parts: impl IntoIterator<Item = Vec<Line>>) -> Vec<Line> {
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    parts.join(&Line::default())
}

/// Wraps a sentence after an exclamation mark.
pub fn flagged(role: Role, text: &str, room: usize) -> Vec<Line> {
    line(role, "! ").labelling(role, text, room)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_are_cut_and_padded_by_their_width() {
        assert_eq!(plain("東京の引継ぎ").pad(6).text(), "東京… ");
        assert_eq!(plain("a\u{1b}[2J").pad(6).text(), "a[2J  ");
    }

    #[test]
    fn wrapping_keeps_words_whole_where_it_can() {
        let lines: Vec<_> =
            wrap(Role::Plain, "one two three\nabcdefghij", 7).iter().map(Line::text).collect();
        assert_eq!(lines, ["one two", "three", "abcdefg", "hij"]);
    }

    #[test]
    fn wrapping_goes_by_display_width_and_drops_control_characters() {
        let wrapped = |text| wrap(Role::Plain, text, 7).iter().map(Line::text).collect::<Vec<_>>();
        assert_eq!(wrapped("東京の引継ぎ"), ["東京の", "引継ぎ"]);
        assert_eq!(wrapped("a\u{1b}[31mred b"), ["a[31mre", "d b"]);
        assert_eq!(wrapped("at 03-25"), ["at", "03-25"]);
        assert_eq!(wrapped("a\n\n  b"), ["a", "", "  b"]);
    }
}
