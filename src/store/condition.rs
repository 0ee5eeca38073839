//! Builds the WHERE of a query. Users' text is always a parameter.

use std::fmt;

use rusqlite::{Params, ToSql, params_from_iter};

use super::tx::array;
use super::words::searchable;

/// Clauses that must all hold, with their parameters. It displays as SQL.
#[derive(Default)]
pub struct Where {
    clauses: Vec<String>,
    params: Vec<Box<dyn ToSql>>,
}

impl fmt::Display for Where {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.clauses.is_empty() {
            f.write_str("1")
        } else {
            write!(f, "({})", self.clauses.join(") AND ("))
        }
    }
}

pub fn any(clauses: impl IntoIterator<Item = String>) -> String {
    format!("({})", clauses.into_iter().collect::<Vec<_>>().join(") OR ("))
}

impl Where {
    pub fn of(clause: Option<String>) -> Self {
        Self { clauses: clause.into_iter().collect(), params: Vec::new() }
    }

    pub fn equal(column: &str, value: i64) -> Self {
        Self { clauses: vec![format!("{column} = ?1")], params: vec![Box::new(value)] }
    }

    pub fn and(&mut self, clause: String) {
        self.clauses.push(clause);
    }

    /// Adds a cheap clause that spares most rows the others.
    pub fn and_first(&mut self, clause: String) {
        self.clauses.insert(0, clause);
    }

    /// Adds a parameter, and returns its placeholder.
    pub fn bind(&mut self, value: impl ToSql + 'static) -> String {
        self.params.push(Box::new(value));
        format!("?{}", self.params.len())
    }

    pub fn params(&self) -> impl Params {
        params_from_iter(&self.params)
    }

    /// Gives a clause that holds if any of `columns` contains `word`, in any letter case.
    pub fn contains(&mut self, columns: &[&str], word: &str) -> String {
        let word = self.bind(searchable(word));
        format!("({})", any(columns.iter().map(|column| format!("contains({column}, {word})"))))
    }

    pub fn one_of(&mut self, column: &str, names: &[String]) -> String {
        let placeholders: Vec<String> = names.iter().map(|name| self.bind(name.clone())).collect();
        format!("{column} IN ({})", placeholders.join(", "))
    }

    pub fn add_term(&mut self, negated: bool, clause: String) {
        // A comparison with a missing value fails, so its negation holds.
        self.and(if negated { format!("({clause}) IS NOT TRUE") } else { clause });
    }

    /// Leaves only the rows that have one of `ids`.
    pub fn among(&mut self, ids: impl IntoIterator<Item = i64>) {
        let ids = self.bind(array(ids));
        self.and(format!("id IN rarray({ids})"));
    }
}
