//! Record fields in SQL, for timers, runs, clocks and the records themselves.

use serde_json::Value;

use super::condition::Where;
use super::words::searchable;

/// An ended clock goes by the values that its record had then, and a live one by today's.
pub const FIELDS_OF_CLOCK: &str =
    "ifnull(clocks.fields, (SELECT fields FROM records WHERE key = clocks.record))";

/// A table whose rows have record fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Timers,
    Runs,
    Clocks,
}

impl Table {
    pub fn name(self) -> &'static str {
        match self {
            Self::Timers => "timers",
            Self::Runs => "runs",
            Self::Clocks => "clocks",
        }
    }

    /// Gives an expression on a row, from one on its record's `fields`. It is NULL without a record.
    pub fn on_fields(self, value: &str) -> String {
        match self {
            // The test spares the subquery for the many timers that have no record.
            Self::Timers => format!(
                "iif(timers.record IS NULL, NULL, (SELECT {value} FROM records WHERE key = timers.record))"
            ),
            Self::Runs => format!("(SELECT {value} FROM records WHERE key = runs.record)"),
            Self::Clocks => format!("(SELECT {value} FROM (SELECT {FIELDS_OF_CLOCK} AS fields))"),
        }
    }
}

impl Where {
    fn bind_path(&mut self, path: &str) -> String {
        let names = path.split('.').map(|name| format!(".{}", Value::from(name)));
        self.bind(format!("${}", names.collect::<String>()))
    }

    // These three give expressions on a record's `fields`. A damaged record has no values, so that
    // it does not fail the whole query.

    /// Gives a field as JSON text. It is NULL if the field is not there.
    pub fn field_json(&mut self, path: &str) -> String {
        format!("iif(json_valid(fields), fields -> {}, NULL)", self.bind_path(path))
    }

    /// Gives what `Fields::listed_text` gives, or NULL in place of an empty text.
    pub fn field_text(&mut self, path: &str) -> String {
        let path = self.bind_path(path);
        // Text loses its quotes, and `true` stays a word.
        format!(
            "CASE iif(json_valid(fields), json_type(fields, {path}), 'null')
                 WHEN 'text' THEN fields ->> {path} WHEN 'null' THEN NULL ELSE fields -> {path} END"
        )
    }

    /// Holds if one of the record's values contains `word`, at any depth.
    pub fn has_value_with(&mut self, word: &str) -> String {
        format!("has_value_with(fields, {})", self.bind(searchable(word)))
    }

    /// Gives a clause that holds if `text` is one of `values`, in any letter case.
    pub fn is_one_of(&mut self, text: &str, values: &[String]) -> String {
        self.one_of(&format!("ifnull({text}, '') COLLATE folded"), values)
    }

    /// Gives the clause for a field term.
    pub fn has_field(&mut self, table: Table, path: &str, values: &[String]) -> String {
        let text = table.on_fields(&self.field_text(path));
        self.is_one_of(&text, values)
    }

    /// Gives the clause for a bare word of a filter: it is the id, or one of `columns` or of the
    /// record's values contains it.
    pub fn word(&mut self, table: Table, columns: &[&str], word: &str) -> String {
        let id = word.parse::<i64>().map(|id| format!(" OR +id = {id}")).unwrap_or_default();
        let in_record = table.on_fields(&self.has_value_with(word));
        format!("{}{id} OR {in_record}", self.contains(columns, word))
    }
}
