//! Notes on fields that were named and that no row has, which is most often a slip of the pen.

use std::collections::BTreeSet;

use crate::cli::context::Context;
use crate::model::{Fields, ListColumn, OrderKey, ViewedList};
use crate::service::Service;
use crate::text::{excerpt, nearest};
use crate::views::{self, ListQuery};
use crate::{Result, text};

/// The fields that a command names, as long as no listed row has had them.
pub struct UnseenFields<'a>(BTreeSet<&'a str>);

impl<'a> UnseenFields<'a> {
    pub fn named(paths: impl Iterator<Item = &'a str>) -> Self {
        Self(paths.collect())
    }

    pub fn of(query: &'a ListQuery, columns: &'a [ListColumn]) -> Self {
        let sorted_by = match &query.order.key {
            OrderKey::Field(path) => Some(path.as_str()),
            _ => None,
        };
        let shown = columns.iter().filter_map(ListColumn::field);
        Self::named(query.filter.field_paths().chain(shown).chain(sorted_by))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn strike_off(&mut self, fields: &Fields) {
        self.0.retain(|path| fields.get(path).is_none());
    }

    pub fn note(self, list: ViewedList, service: &Service, context: &Context) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        if list == ViewedList::Slas {
            for field in service.unknown_clock_fields(self.0)? {
                context.note(&views::unknown_field(&field));
            }
            return Ok(());
        }
        // These come from a sample, so a note is given only where a similar field backs it.
        let known = service.field_paths(list.subject())?;
        for path in self.0 {
            let Some(similar) = nearest(path, &known) else { continue };
            if known.iter().all(|known| known != path) {
                let (path, similar) = (excerpt(path), excerpt(similar));
                context.note(&text!(
                    "No recent record has the field \"{path}\". Did you mean \"{similar}\"?",
                    "Kein neuerer Datensatz hat das Feld „{path}“. Meinten Sie „{similar}“?"
                ));
            }
        }
        Ok(())
    }
}
