//! What a timer, a run and a clock must each tell in order to be listed.

use serde::Serialize;

use super::cell::Cell;
use crate::Result;
use crate::cli::paging::PAGE;
use crate::cli::style::Style;
use crate::clock::Timestamp;
use crate::model::Cursor;
use crate::model::{Fields, Filter, Listed, Order, OwnColumn, Page, ViewedList};
use crate::service::Service;
use crate::text::Language;
use crate::views::ChosenFields;

/// What is the same for all rows of one list.
pub struct Scene<'a> {
    pub service: &'a Service,
    pub now: Timestamp,
    pub style: Style,
}

/// The rows to read.
pub struct Selection<'a> {
    pub filter: &'a Filter,
    pub order: &'a Order,
    pub limit: Option<usize>,
    /// Without it, the rows may come without their records' fields.
    pub needs_fields: bool,
}

/// It gives false once it wants no more rows.
pub type Visitor<'a, T> = &'a mut dyn FnMut(&T, &Fields) -> bool;

pub trait Row: Sized {
    const LIST: ViewedList;
    const USUAL_COLUMNS: &[OwnColumn];

    fn each(service: &Service, selection: &Selection, visit: Visitor<Self>) -> Result<()>;
    fn count(service: &Service, filter: &Filter) -> Result<u64>;
    /// What people read in place of a list without rows.
    fn if_none(service: &Service, filter: &Filter, language: Language) -> &'static str;
    /// The heading of a column that this list has a name of its own for.
    fn own_heading(column: OwnColumn, language: Language) -> Option<&'static str>;
    fn cell(&self, column: OwnColumn, scene: &Scene) -> Cell;
    /// It stands after the usual columns.
    fn note(&self, scene: &Scene) -> String;
    fn json<'a>(&'a self, fields: Option<ChosenFields<'a>>, scene: &Scene) -> impl Serialize + 'a;
}

impl Selection<'_> {
    /// A short list is one page. A long one is sorted once and then read in batches.
    pub fn visit<T>(
        &self,
        page: impl FnOnce(&Page<Cursor>, usize) -> Result<Vec<Listed<T>>>,
        all: impl FnOnce(&mut dyn FnMut(Listed<T>) -> bool) -> Result<()>,
        visit: Visitor<T>,
    ) -> Result<()> {
        let Some(limit @ ..=PAGE) = self.limit else {
            return all(&mut |row| visit(&row.item, &row.fields));
        };
        for row in page(&Page::First, limit)? {
            if !visit(&row.item, &row.fields) {
                break;
            }
        }
        Ok(())
    }

    pub fn is_long(&self) -> bool {
        self.limit.is_none_or(|limit| limit > PAGE)
    }
}
