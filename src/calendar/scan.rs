//! A cursor over text, for the parsers of durations, dates and hours. It never allocates.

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

    pub fn eat(&mut self, wanted: char) -> bool {
        self.0.strip_prefix(wanted).map(|rest| self.0 = rest).is_some()
    }

    pub fn eat_any(&mut self, wanted: &[char]) -> Option<char> {
        wanted.iter().copied().find(|&c| self.eat(c))
    }

    /// Takes the next word if it is one of `wanted`, in any letter case.
    pub fn eat_word(&mut self, wanted: &[&str]) -> bool {
        self.attempt(|it| is_among(it.word(), wanted).then_some(())).is_some()
    }

    pub fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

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

    /// A number that is written with `widths` digits.
    pub fn number(&mut self, widths: std::ops::RangeInclusive<usize>) -> Option<u32> {
        self.attempt(|it| {
            let digits = it.digits();
            widths.contains(&digits.len()).then(|| digits.parse().ok())?
        })
    }

    /// Moves on only if `read` succeeds.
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

/// The decimal places `digits` of `unit` milliseconds, to the nearest millisecond.
pub fn fraction(digits: &str, unit: i64) -> i64 {
    let (value, scale) = (digits.bytes().take(9))
        .fold((0, 1), |(value, scale), digit| (value * 10 + i64::from(digit - b'0'), scale * 10));
    (value * unit + scale / 2) / scale
}
