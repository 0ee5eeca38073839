//! Finds the rows that pass a filter's words and field terms.

use std::collections::BTreeMap;

use const_format::formatcp;
use memchr::memmem::Finder;
use rusqlite::params;

use super::column::{Column, NESTED, letters_in};
use super::id_set::IdSet;
use super::part::{self, NO_ROWS, Part, Rows, StoredPart};
use crate::Result;
use crate::model::{Filter, Term, Test};
use crate::store::View;
use crate::store::fields::Table;
use crate::store::filters::FilterContext;
use crate::store::search::{Access, access, is_only_for_live};
use crate::text::fold_case;

/// A row matches the filter if it is among `ids` and matches `rest`.
pub struct Found {
    pub ids: IdSet,
    pub rest: Filter,
}

/// A term that is looked for in one part after another.
struct Sought {
    term: Term,
    /// The part before had it. Then asking the Bloom filter would probably only cost time.
    is_likely: bool,
}

/// A search that reads the index's parts as it is told to.
pub struct Search<'a> {
    view: View<'a>,
    sought: Vec<Sought>,
    rest: Filter,
    /// By their ids, which is the order in which they are stored.
    unread: BTreeMap<i64, Box<StoredPart>>,
    ids: IdSet,
    /// The index cannot speak for these rows. SQL has found that those in `passed` pass.
    unknown: Vec<i64>,
    passed: Vec<i64>,
}

impl Search<'_> {
    pub(super) fn read(&mut self, part: Part) -> Result<()> {
        if let Some(stored) = self.unread.remove(&part.id()) {
            let passing = self.view.rows_passing(&stored, &mut self.sought)?;
            self.ids.add_block(part.first_row(), &passing);
        }
        Ok(())
    }

    pub(super) fn pass_over(&mut self, is_useless: impl Fn(Part) -> bool) {
        self.unread.retain(|_, stored| !is_useless(stored.part));
    }

    /// Counts what the parts that have been read hold.
    pub(super) fn count(&self) -> usize {
        self.ids.count()
    }

    /// Gives what has been found so far.
    pub(super) fn found(&self) -> Found {
        let mut ids = self.ids.clone();
        self.unknown.iter().for_each(|id| ids.set(*id, false));
        self.passed.iter().for_each(|id| ids.set(*id, true));
        Found { ids, rest: self.rest.clone() }
    }

    /// Reads the parts that are left.
    pub fn finish(mut self) -> Result<Found> {
        while let Some(part) = self.unread.values().next().map(|stored| stored.part) {
            self.read(part)?;
        }
        Ok(self.found())
    }
}

/// Whether the index, which has all text in lower case, gives what SQL would.
fn is_answered(term: &Term) -> bool {
    match &term.test {
        Test::Word(word) => {
            // The index keeps the two lower cases of a sigma apart.
            let is_unclear = |letter: char| letter.is_control() || "Σσς".contains(letter);
            !word.is_empty() && !word.contains(is_unclear)
        }
        Test::Field(_, values) => values.iter().all(|value| {
            !value.starts_with(['[', '{']) && value != NESTED && !value.contains('\0')
        }),
        _ => false,
    }
}

impl<'a> View<'a> {
    /// Gives None if the index has nothing to say about this filter, or a term names the rows by itself.
    pub(in crate::store) fn begin_search(
        &self,
        table: Table,
        filter: &Filter,
        context: &FilterContext,
    ) -> Result<Option<Search<'a>>> {
        let (mut terms, rest): (Vec<_>, _) = filter.terms.iter().cloned().partition(is_answered);
        if terms.is_empty() || access(filter) == Access::Named {
            return Ok(None);
        }
        let Some(coverage) = self.coverage(table)? else { return Ok(None) };
        // A field has one column to read, and may leave nothing to search for words.
        terms.sort_by_key(|term| (term.negated, matches!(term.test, Test::Word(_))));
        let unread = self.parts(table, is_only_for_live(table, filter))?;
        let mut unknown = coverage.changed;
        for stored in unread.iter().filter(|stored| stored.left_out != NO_ROWS) {
            let first = stored.part.first_row();
            unknown.extend(part::offsets(&stored.left_out).map(|at| first + i64::from(at)));
        }
        // A word that is a number also finds the row with that id.
        unknown.extend(terms.iter().filter_map(|term| match &term.test {
            Test::Word(word) => word.parse::<i64>().ok(),
            _ => None,
        }));
        unknown.extend(coverage.until + 1..=coverage.last_row);
        let asked = Filter { terms };
        let mut condition = self.condition(table, &asked, context)?;
        condition.among(unknown.iter().copied());
        let sql = format!("SELECT id FROM {} WHERE {condition}", table.name());
        Ok(Some(Search {
            view: *self,
            sought: asked.terms.into_iter().map(|term| Sought { term, is_likely: false }).collect(),
            rest: Filter { terms: rest },
            unread: unread.into_iter().map(|stored| (stored.part.id(), Box::new(stored))).collect(),
            ids: IdSet::up_to(coverage.last_row.max(coverage.until)),
            unknown,
            passed: self.column(&sql, condition.params())?,
        }))
    }

    fn rows_passing(&self, stored: &StoredPart, sought: &mut [Sought]) -> Result<Rows> {
        let mut passing = stored.members;
        for Sought { term, is_likely } in sought {
            if passing == NO_ROWS {
                break;
            }
            let is_worth_reading =
                |text: &str| Ok(*is_likely || self.may_contain(stored.part, text)?);
            let found = match &term.test {
                Test::Word(word) if is_worth_reading(&fold_case(word))? => {
                    self.rows_with_word(stored.part, &fold_case(word))?
                }
                Test::Field(path, values) => {
                    self.rows_with_value(stored.part, path, values, is_worth_reading)?
                }
                _ => NO_ROWS,
            };
            *is_likely = found != NO_ROWS;
            for (passing, found) in passing.iter_mut().zip(found) {
                *passing &= if term.negated { !found } else { found };
            }
        }
        Ok(passing)
    }

    fn rows_with_word(&self, part: Part, word: &str) -> Result<Rows> {
        let mut found = NO_ROWS;
        let finder = Finder::new(word);
        let sql = formatcp!("{} WHERE part = ?1 AND letters & ?2 = ?2", Column::SELECT);
        self.each(sql, [part.id(), letters_in(word.as_bytes())], |row| {
            let column = Column::read(row)?;
            column.each_containing(&finder, |index| {
                column.rows_of(index).for_each(|offset| part::add(&mut found, offset));
            });
            Ok(true)
        })?;
        Ok(found)
    }

    /// The result may have bits for ids that are not in the part.
    fn rows_with_value(
        &self,
        part: Part,
        path: &str,
        values: &[String],
        is_worth_reading: impl Fn(&str) -> Result<bool>,
    ) -> Result<Rows> {
        let mut possible = Vec::new();
        for value in values.iter().filter(|value| !value.is_empty()).map(|value| fold_case(value)) {
            if is_worth_reading(&value)? {
                possible.push(value);
            }
        }
        let wants_missing = values.iter().any(String::is_empty);
        let (mut found, mut with_any) = (NO_ROWS, NO_ROWS);
        if wants_missing || !possible.is_empty() {
            self.with_column(part, &format!(".{path}"), |column| {
                for value in &possible {
                    column.each_containing(&Finder::new(value), |index| {
                        if column.value(index) == value {
                            column.rows_of(index).for_each(|offset| part::add(&mut found, offset));
                        }
                    });
                }
                if wants_missing {
                    column.all_rows().for_each(|offset| part::add(&mut with_any, offset));
                }
            })?;
        }
        if wants_missing {
            found.iter_mut().zip(with_any).for_each(|(found, with_any)| *found |= !with_any);
        }
        Ok(found)
    }

    /// Visits the column, unless no row of the part has a value in it.
    pub(super) fn with_column(
        &self,
        part: Part,
        name: &str,
        visit: impl FnOnce(Column),
    ) -> Result<()> {
        const SQL: &str = formatcp!("{} WHERE part = ? AND name = ?", Column::SELECT);
        self.first(SQL, params![part.id(), name], |row| Column::read(row).map(visit)).map(drop)
    }
}
