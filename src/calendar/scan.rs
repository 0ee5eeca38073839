//! A cursor over text, for the parsers of durations, dates and hours. It never allocates.

use std::ops::RangeInclusive;

/// Holds the text that is not read yet. A copy reads ahead without moving the original.
#[derive(Clone, Copy)]
pub struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text.trim())
    }

    pub fn is_done(self) -> bool {
        self.0.is_empty()
    }

    pub fn rest(self) -> &'a str {
        self.0
    }

    /// Takes the next character if it is `wanted`.
    pub fn eat(&mut self, wanted: char) -> bool {
        let Some(rest) = self.0.strip_prefix(wanted) else { return false };
        self.0 = rest;
        true
    }

    /// Takes the next character if it is one of `wanted`.
    pub fn eat_any(&mut self, wanted: &[char]) -> Option<char> {
        let next = self.0.chars().next().filter(|next| wanted.contains(next))?;
        self.0 = &self.0[next.len_utf8()..];
        Some(next)
    }

    /// Takes the next word if it is one of `wanted`, in any letter case.
    pub fn eat_word(&mut self, wanted: &[&str]) -> bool {
        let mut ahead = *self;
        let is_wanted = is_among(ahead.word(), wanted);
        if is_wanted {
            *self = ahead;
        }
        is_wanted
    }

    /// Takes characters for as long as `wanted` accepts them.
    pub fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    /// Skips blanks, and says whether there were any.
    pub fn spaces(&mut self) -> bool {
        !self.take(char::is_whitespace).is_empty()
    }

    pub fn word(&mut self) -> &'a str {
        self.take(char::is_alphabetic)
    }

    pub fn digits(&mut self) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.bytes().take_while(u8::is_ascii_digit).count());
        self.0 = rest;
        taken
    }

    /// Takes a number if its count of digits lies in `widths`.
    pub fn number(&mut self, widths: RangeInclusive<usize>) -> Option<u32> {
        self.attempt(|ahead| {
            let digits = ahead.digits();
            if widths.contains(&digits.len()) { digits.parse().ok() } else { None }
        })
    }

    /// Takes a number and the mark that must follow it, as in `03/`.
    pub fn number_before(&mut self, widths: RangeInclusive<usize>, marks: &[char]) -> Option<u32> {
        let number = self.number(widths)?;
        self.eat_any(marks)?;
        Some(number)
    }

    /// Takes a mark and two digits, as in `:30`, or nothing.
    pub fn two_digits_after(&mut self, marks: &[char]) -> Option<u32> {
        self.attempt(|ahead| {
            ahead.eat_any(marks)?;
            ahead.number(2..=2)
        })
    }

    /// Runs `read`, and keeps what it took only if it succeeds.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = read(&mut ahead)?;
        *self = ahead;
        Some(value)
    }
}

/// Whether `word`, in any letter case, is one of the lower-case `words`.
pub fn is_among(word: &str, words: &[&str]) -> bool {
    if word.is_ascii() {
        return words.iter().any(|known| known.eq_ignore_ascii_case(word));
    }
    words.iter().any(|known| word.chars().flat_map(char::to_lowercase).eq(known.chars()))
}

/// The part of `unit` that the decimal places `digits` stand for, rounded to a whole number.
pub fn fraction(digits: &str, unit: i64) -> i64 {
    let mut value = 0;
    let mut scale = 1;
    // Nine places are finer than a millisecond of a week, and cannot overflow.
    for digit in digits.bytes().take(9) {
        value = value * 10 + i64::from(digit - b'0');
        scale *= 10;
    }
    (value * unit + scale / 2) / scale
}
