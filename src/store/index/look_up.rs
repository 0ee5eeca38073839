//! Finds the rows that pass a filter's words and field terms.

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
use crate::store::selection::is_only_for_live;
use crate::text::fold_case;

/// A row matches the filter if it is among `ids` and matches `rest`.
pub struct Found {
    pub ids: IdSet,
    pub rest: Filter,
}

/// A term that is looked for in one part after another.
struct Sought<'a> {
    term: &'a Term,
    /// The part before had it. Then asking the Bloom filter would probably only cost time.
    is_likely: bool,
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

impl View<'_> {
    /// Gives None if the index has nothing to say about this filter.
    pub(in crate::store) fn look_up(
        &self,
        table: Table,
        filter: &Filter,
        context: &FilterContext,
    ) -> Result<Option<Found>> {
        let (mut terms, rest): (Vec<_>, _) = filter.terms.iter().cloned().partition(is_answered);
        if terms.is_empty() {
            return Ok(None);
        }
        let Some(coverage) = self.coverage(table)? else { return Ok(None) };
        // A field has one column to read, and may leave nothing to search for words.
        terms.sort_by_key(|term| (term.negated, matches!(term.test, Test::Word(_))));
        let mut ids = IdSet::up_to(coverage.last_row.max(coverage.until));
        let mut unknown = coverage.changed;
        let mut sought: Vec<_> =
            terms.iter().map(|term| Sought { term, is_likely: false }).collect();
        for stored in self.parts(table, is_only_for_live(table, filter))? {
            let first = stored.part.first_row();
            ids.add_block(first, &self.rows_passing(&stored, &mut sought)?);
            if stored.left_out != NO_ROWS {
                unknown.extend(part::offsets(&stored.left_out).map(|at| first + i64::from(at)));
            }
        }
        // A word that is a number also finds the row with that id.
        unknown.extend(terms.iter().filter_map(|term| match &term.test {
            Test::Word(word) => word.parse::<i64>().ok(),
            _ => None,
        }));
        unknown.extend(coverage.until + 1..=coverage.last_row);
        for id in &unknown {
            ids.set(*id, false);
        }
        let mut condition = self.condition(table, &Filter { terms }, context)?;
        condition.among(unknown);
        let sql = format!("SELECT id FROM {} WHERE {condition}", table.name());
        for id in self.column(&sql, condition.params())? {
            ids.set(id, true);
        }
        Ok(Some(Found { ids, rest: Filter { terms: rest } }))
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
