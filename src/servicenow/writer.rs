//! Writes TOML with comments, and finds names that do not collide.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};
use toml_edit::{InlineTable, Key, Value};

use super::report::Notes;
use crate::model::TimerRequest;
use crate::text::printable;

const WIDTH: usize = 100;
/// Longer names are cut, which leaves room for what is appended to them.
const NAME_CHARACTERS: usize = 200;

/// A part of the config's text.
#[derive(Debug, Default)]
pub struct Toml(String);

impl Toml {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn into_string(self) -> String {
        self.0
    }

    pub fn append(&mut self, other: &Self) {
        self.0 += &other.0;
    }

    pub fn line(&mut self, line: &str) {
        self.0 += line;
        self.0.push('\n');
    }

    pub fn blank_line(&mut self) {
        self.line("");
    }

    /// Writes prose as a comment. Words are never split, as they may be names to search for.
    pub fn comment(&mut self, prose: &str) {
        let prose = printable(prose).split_whitespace().collect::<Vec<_>>().join(" ");
        let options = textwrap::Options::new(WIDTH)
            .initial_indent("# ")
            .subsequent_indent("# ")
            .break_words(false)
            .word_separator(WordSeparator::AsciiSpace)
            .word_splitter(WordSplitter::NoHyphenation)
            .wrap_algorithm(WrapAlgorithm::FirstFit);
        self.line(&textwrap::fill(&prose, options));
    }

    /// Writes code as a comment, with its lines and their indentation.
    pub fn comment_out(&mut self, code: &str) {
        for line in code.lines() {
            self.line(format!("# {}", printable(line)).trim_end());
        }
    }

    /// Starts a table below its notes.
    pub fn header(&mut self, header: &str, notes: &Notes) {
        self.blank_line();
        for (_, message) in &notes.0 {
            self.comment(&message.en);
        }
        self.line(header);
    }

    /// Writes `key = value`, on several lines if one would be hard to read. `key` is not quoted.
    pub fn entry(&mut self, key: &str, value: impl Into<Value>) {
        match value.into() {
            Value::String(text) if fits_literal_block(text.value()) => {
                self.line(&format!("{key} = '''\n{}'''", text.value()));
            }
            Value::Array(items) if items.to_string().len() + key.len() > WIDTH => {
                self.line(&format!("{key} = ["));
                for item in &items {
                    self.line(&format!("  {},", item.to_string().trim()));
                }
                self.line("]");
            }
            Value::InlineTable(table) if !fits_one_line(key, &table) => {
                for (name, value) in table {
                    self.entry(&format!("{key}.{}", quoted(&name)), value.decorated("", ""));
                }
            }
            value => self.line(&format!("{key} = {value}")),
        }
    }
}

fn fits_one_line(key: &str, table: &InlineTable) -> bool {
    let has_lines = |value: &Value| value.as_str().is_some_and(|text| text.contains('\n'));
    !table.iter().any(|(_, value)| has_lines(value)) && table.to_string().len() + key.len() <= WIDTH
}

/// Whether `text` can stand between `'''`. In such a block a script keeps its tabs and backslashes as they were typed.
fn fits_literal_block(text: &str) -> bool {
    let is_plain = |line: &str| line.split('\t').all(|part| printable(part) == part);
    text.contains('\n')
        && !text.contains("'''")
        && !text.ends_with('\'')
        && text.split('\n').all(is_plain)
}

/// Writes a name as a key, in quotes if it needs them.
pub fn quoted(name: &str) -> String {
    Key::new(name).to_string()
}

pub fn table<K: AsRef<str>>(entries: impl IntoIterator<Item = (K, Value)>) -> InlineTable {
    entries.into_iter().map(|(key, value)| (Key::new(key.as_ref()), value)).collect()
}

/// A timer's options as the config spells them. Their keys come from the request itself, so a new
/// option needs no change here.
pub fn timer_table(timer: &TimerRequest) -> Value {
    let mut text = String::new();
    timer
        .serialize(toml::ser::ValueSerializer::new(&mut text))
        .expect("a converted timer has only options that TOML can hold");
    let mut options: Value = text.parse().expect("what the serialiser writes is TOML");
    // A request holds its percentage as text.
    if let (Some(table), Some(percent)) = (options.as_inline_table_mut(), &timer.percent) {
        table.insert("percent", number(percent));
        table.fmt();
    }
    options
}

/// Writes the text of a number without quotes.
pub fn number(text: &str) -> Value {
    text.parse().unwrap_or_else(|_| text.into())
}

/// Hands out names that differ in more than letter case.
#[derive(Debug, Default)]
pub struct Names {
    taken: HashSet<String>,
    last_number: HashMap<String, u32>,
}

impl Names {
    /// Gives `wanted`, with a number after it if that name is taken.
    pub fn claim(&mut self, wanted: &str) -> String {
        let wanted: String = printable(wanted).chars().take(NAME_CHARACTERS).collect();
        let wanted = match wanted.trim() {
            "" => "Unnamed",
            name => name,
        };
        let number = self.last_number.entry(wanted.to_lowercase()).or_insert(1);
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.to_lowercase()) {
            *number += 1;
            name = format!("{wanted} {number}");
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_is_a_number() {
        for percent in ["50", "12.5"] {
            let timer = TimerRequest { percent: Some(percent.into()), ..TimerRequest::default() };
            assert_eq!(timer_table(&timer).to_string(), format!("{{ percent = {percent} }}"));
        }
    }

    #[test]
    fn scripts_read_back_as_they_were() {
        let written = |code: &str| {
            let mut toml = Toml::default();
            let timer = TimerRequest { script: Some(code.into()), ..TimerRequest::default() };
            toml.entry("timer", timer_table(&timer));
            toml.0
        };
        for code in ["\n\ta('\\d');\n", "a\n'''", "a\n'", "a\r\n\u{1b}", "one \"line\""] {
            let read: toml::Table = written(code).parse().unwrap();
            assert_eq!(read["timer"]["script"].as_str(), Some(code));
        }
        assert!(written("a\n\tb").contains("\n\tb"));
    }
}
