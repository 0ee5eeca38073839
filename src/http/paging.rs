//! The query and the reply that lists share.

use serde::Deserialize;
use utoipa::IntoParams;

use super::problem::{Problem, Reply};
use super::{input, limits};
use crate::Result;
use crate::model::{Filter, Page, Subject};

/// Declares the query of a list: its own parameters, then `cursor` and `limit`.
macro_rules! list_query {
    ($name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(serde::Deserialize, utoipa::IntoParams)]
        #[serde(deny_unknown_fields)]
        #[into_params(parameter_in = Query)]
        pub struct $name {
            $($(#[$meta])* pub $field: Option<$type>,)*
            /// The `next` of the page before.
            pub cursor: Option<String>,
            /// Items in a page.
            #[param(minimum = 1, maximum = 1000, default = 100)]
            pub limit: Option<usize>,
        }
    };
}
pub(super) use list_query;

/// Declares one page of a list, which is made from what [`read_page`] returns.
macro_rules! list_page {
    ($name:ident of $item:ident) => {
        #[derive(serde::Serialize, utoipa::ToSchema)]
        pub struct $name {
            items: Vec<$item>,
            /// The `cursor` of the next page; null on the last.
            next: Option<String>,
        }

        impl From<(Vec<$item>, Option<String>)> for $name {
            fn from((items, next): (Vec<$item>, Option<String>)) -> Self {
                Self { items, next }
            }
        }
    };
}
pub(super) use list_page;

list_query!(FilteredList {
    /// Terms that must all hold, as in the console.
    filter: String,
    /// For dates in the filter that have no offset. GMT by default.
    zone: String,
    /// Lists from the other end.
    reverse: bool,
});

impl FilteredList {
    pub fn filter(&self, subject: Subject) -> Result<Filter> {
        input::filter(self.filter.as_deref(), subject, self.zone.as_deref())
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CountQuery {
    /// Terms that must all hold, as in the console.
    filter: Option<String>,
    /// For dates in the filter that have no offset. GMT by default.
    zone: Option<String>,
}

impl CountQuery {
    pub fn filter(&self, subject: Subject) -> Result<Filter> {
        input::filter(self.filter.as_deref(), subject, self.zone.as_deref())
    }
}

#[derive(serde::Serialize, utoipa::ToSchema)]
pub struct Count {
    pub count: u64,
}

pub fn page_size(limit: Option<usize>) -> Reply<usize> {
    input::count("limit", limit, limits::DEFAULT_PAGE, limits::PAGE)
}

/// Returns one page and the cursor of the next. It reads one row more, to learn if any follow.
pub fn read_page<T>(
    limit: Option<usize>,
    read: impl FnOnce(usize) -> Result<Vec<T>>,
    cursor_of: impl FnOnce(&T) -> String,
) -> Reply<(Vec<T>, Option<String>)> {
    let size = page_size(limit)?;
    let mut items = read(size + 1)?;
    let has_more = items.len() > size;
    items.truncate(size);
    let next = if has_more { items.last().map(cursor_of) } else { None };
    Ok((items, next))
}

/// [`read_page`] for a list whose cursors are ids.
pub fn read_page_by_id<T>(
    cursor: Option<&str>,
    limit: Option<usize>,
    reverse: Option<bool>,
    read: impl FnOnce(&Page<i64>, usize) -> Result<Vec<T>>,
    id_of: impl FnOnce(&T) -> i64,
) -> Reply<(Vec<T>, Option<String>)> {
    let cursor = cursor.map(str::parse).transpose().map_err(|_| foreign_cursor())?;
    let page = match reverse {
        Some(true) => cursor.map_or(Page::Last, Page::Before),
        _ => cursor.map_or(Page::First, Page::After),
    };
    let read_in_order = |size| {
        let mut items = read(&page, size)?;
        if page.is_backwards() {
            items.reverse();
        }
        Ok(items)
    };
    read_page(limit, read_in_order, |item| id_of(item).to_string())
}

pub fn foreign_cursor() -> Problem {
    Problem::invalid("cursor", "The cursor is not a \"next\" that this list gave in this order.")
}
