//! TOML values that know where they stand, so that every error names its file, line and column.
//!
//! serde is not used, because its errors reach us as English text alone. From that we could neither
//! translate them nor suggest the key that was meant.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::files::{File, shown};
use crate::calendar::{format_duration, parse_duration};
use crate::clock::Duration;
use crate::model::limits;
use crate::text::{Text, excerpt, printable};
use crate::{Error, Result, text};

pub fn document(file: &File) -> Result<Spanned<DeValue<'_>>> {
    let table = DeTable::parse(&file.text).map_err(|error| {
        let cause = printable(error.message());
        let message =
            text!("This is not valid TOML: {cause}.", "Das ist kein gültiges TOML: {cause}.");
        Error::invalid(message).within(file.place(error.span().map_or(0, |span| span.start)))
    })?;
    Ok(Spanned::new(table.span(), DeValue::Table(table.into_inner())))
}

/// One value of a config file.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub file: &'a File,
    /// The key that it stands under; an item has the key of its list.
    pub key: &'a str,
    key_offset: usize,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    pub fn root(file: &'a File, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { file, key: "", key_offset: 0, value }
    }

    pub fn line(self) -> usize {
        self.file.position(self.key_offset).0
    }

    /// Puts the value's place before the error.
    pub fn blame(self, error: Error) -> Error {
        error.within(self.file.place(self.value.span().start))
    }

    /// Puts the key's place before the error.
    pub fn blame_key(self, error: Error) -> Error {
        error.within(self.file.place(self.key_offset))
    }

    pub fn error(self, message: Text) -> Error {
        self.blame(Error::invalid(message))
    }

    pub fn key_error(self, message: Text) -> Error {
        self.blame_key(Error::invalid(message))
    }

    pub fn warning(self, message: &Text) -> Text {
        self.file.place(self.value.span().start).then(message)
    }

    /// The error for a value that is not of this kind.
    pub fn must_be(self, kind: &Text) -> Error {
        let key = excerpt(self.key);
        self.error(Text {
            en: format!("\"{key}\" must be {}.", kind.en),
            de: format!("„{key}“ muss {} sein.", kind.de),
        })
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_true(self) -> bool {
        self.value.get_ref().as_bool() == Some(true)
    }

    pub fn text(self) -> Result<&'a str> {
        let text = self.value.get_ref().as_str();
        text.ok_or_else(|| self.must_be(&text!("text in quotes", "Text in Anführungszeichen")))
    }

    /// Text that is not blank, of at most `limit` bytes.
    pub fn filled(self, limit: usize) -> Result<String> {
        let text = self.text()?;
        limits::check(self.key, text.len(), limit).map_err(|error| self.blame(error))?;
        if text.trim().is_empty() {
            return Err(self.must_be(&text!("filled in", "ausgefüllt")));
        }
        Ok(text.to_owned())
    }

    pub fn name(self) -> Result<String> {
        self.filled(limits::NAME).map(|name| name.trim().to_owned())
    }

    /// Checks that its key can serve as a name, such as that of a schedule.
    pub fn key_name(self) -> Result<&'a str> {
        let key = self.key;
        limits::check("name", key.len(), limits::NAME).map_err(|error| self.blame_key(error))?;
        if key.is_empty() || key != key.trim() || key != printable(key) {
            return Err(self.key_error(text!(
                "A name must not be empty, start or end with a space, or hold control characters.",
                "Ein Name darf nicht leer sein, mit Leerzeichen beginnen oder enden oder Steuerzeichen enthalten."
            )));
        }
        Ok(key)
    }

    pub fn script(self) -> Result<String> {
        self.filled(limits::SCRIPT)
    }

    /// A path, which counts from the folder of its file.
    pub fn path(self) -> Result<PathBuf> {
        Ok(self.file.folder().join(self.filled(limits::REASON)?))
    }

    /// The name of an environment variable.
    pub fn variable(self) -> Result<String> {
        let name = self.name()?;
        if name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            return Err(self.must_be(&text!(
                "the name of an environment variable, such as PAGER_SECRET",
                "der Name einer Umgebungsvariablen wie PAGER_SECRET"
            )));
        }
        Ok(name)
    }

    /// Text, or a number, date or truth value as it was written without quotes.
    pub fn scalar(self) -> Result<&'a str> {
        match self.value.get_ref() {
            DeValue::String(_) | DeValue::Array(_) | DeValue::Table(_) => self.text(),
            _ => Ok(self.file.text.get(self.value.span()).unwrap_or_default()),
        }
    }

    pub fn parse<T>(self, parse: impl FnOnce(&'a str) -> Result<T>) -> Result<T> {
        parse(self.scalar()?).map_err(|error| self.blame(error))
    }

    pub fn boolean(self) -> Result<bool> {
        let value = self.value.get_ref().as_bool();
        value.ok_or_else(|| self.must_be(&text!("true or false", "true oder false")))
    }

    pub fn integer<T>(self, range: RangeInclusive<T>) -> Result<T>
    where
        T: TryFrom<i64> + PartialOrd + std::fmt::Display,
    {
        let value = self.whole_number().and_then(|number| T::try_from(number).ok());
        value.filter(|number| range.contains(number)).ok_or_else(|| {
            let least = range.start();
            let most = range.end();
            self.must_be(&text!(
                "a whole number from {least} to {most}",
                "eine ganze Zahl von {least} bis {most}"
            ))
        })
    }

    fn whole_number(self) -> Option<i64> {
        let integer = self.value.get_ref().as_integer()?;
        i64::from_str_radix(integer.as_str(), integer.radix()).ok()
    }

    /// A duration above zero.
    pub fn duration(self, most: Duration) -> Result<Duration> {
        let duration = self.parse(parse_duration)?;
        if duration == Duration::ZERO || duration > most {
            let most = format_duration(most);
            return Err(self.must_be(&text!("from 1ms to {most}", "zwischen 1ms und {most}")));
        }
        Ok(duration)
    }

    pub fn list(self) -> Option<Vec<Self>> {
        let items = self.value.get_ref().as_array()?.iter();
        Some(items.map(|value| Self { value, key_offset: value.span().start, ..self }).collect())
    }

    /// A list's items; any other value stands for a list of one.
    pub fn items(self) -> Vec<Self> {
        self.list().unwrap_or_else(|| vec![self])
    }

    pub fn each<T>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        self.items().into_iter().map(read).collect()
    }

    /// A table's values, in the order written.
    pub fn entries(self) -> Result<Vec<Self>> {
        let table = self.value.get_ref().as_table();
        let table = table.ok_or_else(|| self.must_be(&text!("a table", "eine Tabelle")))?;
        let mut entries: Vec<_> = table
            .iter()
            .map(|(key, value)| Self {
                key: key.get_ref(),
                key_offset: key.span().start,
                value,
                ..self
            })
            .collect();
        entries.sort_by_key(|entry| entry.key_offset);
        Ok(entries)
    }

    /// A table that has no keys but `known`.
    pub fn table(self, known: &[&str]) -> Result<Table<'a>> {
        let entries = self.entries()?;
        if let Some(stray) = entries.iter().find(|entry| !known.contains(&entry.key)) {
            return Err(stray.blame_key(Error::unknown(
                &text!("key", "Schlüssel"),
                stray.key,
                known,
            )));
        }
        Ok(Table { node: self, entries })
    }

    pub fn json(self) -> Result<Value> {
        let finite = || self.must_be(&text!("a finite number", "eine endliche Zahl"));
        Ok(match self.value.get_ref() {
            DeValue::String(_) | DeValue::Datetime(_) => self.scalar()?.into(),
            DeValue::Boolean(value) => (*value).into(),
            DeValue::Integer(_) => self.integer(i64::MIN..=i64::MAX)?.into(),
            DeValue::Float(value) => {
                let number = value.as_str().parse().ok().and_then(serde_json::Number::from_f64);
                number.ok_or_else(finite)?.into()
            }
            DeValue::Array(_) => self.each(Self::json)?.into(),
            DeValue::Table(_) => Value::Object(self.json_object()?),
        })
    }

    pub fn json_object(self) -> Result<serde_json::Map<String, Value>> {
        self.entries()?.into_iter().map(|entry| Ok((entry.key.to_owned(), entry.json()?))).collect()
    }
}

/// A table whose keys are all known.
pub struct Table<'a> {
    pub node: Node<'a>,
    pub entries: Vec<Node<'a>>,
}

impl<'a> Table<'a> {
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.entries.iter().copied().find(|entry| entry.key == key)
    }

    pub fn read<T>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.read(key, Node::boolean)?.unwrap_or(false))
    }

    /// The items of the list under `key`. An absent key has none.
    pub fn items(&self, key: &str) -> Vec<Node<'a>> {
        self.get(key).map(Node::items).unwrap_or_default()
    }

    /// The entries of the table under `key`. An absent key has none.
    pub fn entries_of(&self, key: &str) -> Result<Vec<Node<'a>>> {
        Ok(self.read(key, Node::entries)?.unwrap_or_default())
    }

    pub fn require(&self, key: &str) -> Result<Node<'a>> {
        let missing = || text!("The key \"{key}\" is missing.", "Der Schlüssel „{key}“ fehlt.");
        self.get(key).ok_or_else(|| self.node.key_error(missing()))
    }

    /// The value of exactly one of `keys`.
    pub fn one_of(&self, keys: &[&str]) -> Result<Node<'a>> {
        let mut given = self.entries.iter().copied().filter(|entry| keys.contains(&entry.key));
        let Some(first) = given.next() else {
            return Err(self.node.key_error(text!(
                "One of these keys is needed: {}.",
                "Einer dieser Schlüssel ist nötig: {}.",
                keys.join(", ")
            )));
        };
        given.next().map_or(Ok(first), |second| Err(clash(first, second)))
    }

    /// Refuses `keys`, because they do not go with `other`.
    pub fn refuse_beside(&self, other: Node, keys: &[&str]) -> Result<()> {
        let stray = keys.iter().find_map(|key| self.get(key));
        stray.map_or(Ok(()), |stray| Err(clash(other, stray)))
    }
}

fn clash(first: Node, second: Node) -> Error {
    second.key_error(text!(
        "\"{}\" does not go with \"{}\". Remove one of them.",
        "„{}“ passt nicht zu „{}“. Entfernen Sie eines von beiden.",
        excerpt(second.key),
        excerpt(first.key)
    ))
}

/// The error for something at `second` that `first` defines already.
pub fn duplicate(name: &str, first: Node, second: Node) -> Error {
    let name = excerpt(name);
    let file = shown(&first.file.path);
    let line = first.line();
    second.key_error(text!(
        "\"{name}\" is already defined in {file}, line {line}. Rename or remove one of them.",
        "„{name}“ ist schon in {file}, Zeile {line} definiert. Benennen Sie eines um oder entfernen Sie es."
    ))
}
