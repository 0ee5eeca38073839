//! Record fields in SQL, for timers, runs, clocks and the records themselves.

use serde_json::Value;

use super::condition::Where;

/// An ended clock goes by the values that its record had then, and a live one by today's.
pub const FIELDS_OF_CLOCK: &str =
    "ifnull(clocks.fields, (SELECT fields FROM records WHERE key = clocks.record))";

/// The text of a row of `json_tree`, in which words are searched. SQLite would give `true` as 1.
pub const TEXT_OF_NODE: &str = "iif(type IN ('true', 'false'), type, atom)";

/// A table whose rows have record fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Timers,
    Runs,
    Clocks,
    Records,
}

impl Table {
    pub fn name(self) -> &'static str {
        match self {
            Self::Timers => "timers",
            Self::Runs => "runs",
            Self::Clocks => "clocks",
            Self::Records => "records",
        }
    }

    /// Gives an expression on a row, from one on its `fields`. It is NULL without a readable
    /// record, so that one damaged record does not fail the whole query.
    fn on_fields(self, expression: &str) -> String {
        let value = format!("iif(json_valid(fields), {expression}, NULL)");
        match self {
            // The test spares the subquery for the many timers that have no record.
            Self::Timers => format!(
                "iif(timers.record IS NULL, NULL, (SELECT {value} FROM records WHERE key = timers.record))"
            ),
            Self::Runs => format!("(SELECT {value} FROM records WHERE key = runs.record)"),
            Self::Clocks => format!("(SELECT {value} FROM (SELECT {FIELDS_OF_CLOCK} AS fields))"),
            Self::Records => value,
        }
    }
}

impl Where {
    fn bind_path(&mut self, path: &str) -> String {
        let names = path.split('.').map(|name| format!(".{}", Value::from(name)));
        self.bind(format!("${}", names.collect::<String>()))
    }

    /// Gives an expression for a field as JSON text. It is NULL if the field is not there.
    pub fn field_json(&mut self, table: Table, path: &str) -> String {
        table.on_fields(&format!("fields -> {}", self.bind_path(path)))
    }

    /// Gives an expression for what `Fields::listed_text` gives.
    pub fn field_text(&mut self, table: Table, path: &str) -> String {
        let path = self.bind_path(path);
        // Text loses its quotes, and `true` stays a word.
        let text = format!(
            "CASE json_type(fields, {path}) WHEN 'text' THEN fields ->> {path} WHEN 'null' THEN '' ELSE fields -> {path} END"
        );
        format!("ifnull({}, '')", table.on_fields(&text))
    }

    /// Gives a clause that holds if a field has one of `values`, in any letter case.
    pub fn has_field(&mut self, table: Table, path: &str, values: &[String]) -> String {
        let text = self.field_text(table, path);
        self.one_of(&format!("{text} COLLATE folded"), values)
    }

    /// Gives a clause that holds if one of the record's values contains `word`, at any depth.
    pub fn has_value_with(&mut self, table: Table, word: &str) -> String {
        let in_node = self.contains(&[TEXT_OF_NODE], word);
        let in_value = format!("EXISTS (SELECT 1 FROM json_tree(fields) WHERE {in_node})");
        let is_escaped_in_json = word.contains(|c: char| c.is_control() || "\"\\".contains(c));
        if is_escaped_in_json {
            return table.on_fields(&in_value);
        }
        // Searching the JSON as text is much faster, and rules out most records.
        let in_json = self.contains(&["fields"], word);
        table.on_fields(&format!("iif({in_json}, {in_value}, 0)"))
    }

    /// Gives the clause for a bare word of a filter: it is the id, or one of `columns` or of the
    /// record's values contains it.
    pub fn word(&mut self, table: Table, columns: &[&str], word: &str) -> String {
        let id = word.parse::<i64>().map(|id| format!(" OR +id = {id}")).unwrap_or_default();
        format!("{}{id} OR {}", self.contains(columns, word), self.has_value_with(table, word))
    }
}
