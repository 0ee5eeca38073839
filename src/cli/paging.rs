//! Walks the service's lists in constant memory.

use super::context::Context;
use super::failure::Outcome;
use crate::model::{Delivery, DeliveryState, Filter, Page, Sort, Timer};
use crate::service::Service;
use crate::{Result, text};

pub const PAGE: usize = 2000;
/// A terminal gets this many rows, unless `--limit` says otherwise.
const SCREENFUL: usize = 200;

/// Gives the limit that was asked for, or else a screenful if a person reads the list.
pub fn limit_or_screenful(asked: Option<usize>, context: &Context) -> Option<usize> {
    asked.or(context.is_on_screen().then_some(SCREENFUL))
}

/// Says so if a list was cut to a screenful and there are more.
pub fn note_the_rest(total: u64, context: &Context) {
    if total > SCREENFUL as u64 {
        context.note(&text!(
            "These are the first {SCREENFUL} of {total}. --limit lists more.",
            "Das sind die ersten {SCREENFUL} von {total}. --limit zeigt mehr."
        ));
    }
}

/// Visits up to `limit` items from `page` on. `key` gives the place after which the next page starts.
pub fn each<T, K>(
    mut page: Page<K>,
    limit: Option<usize>,
    fetch: impl Fn(&Page<K>, usize) -> Result<Vec<T>>,
    key: impl Fn(&T) -> K,
    mut visit: impl FnMut(&T) -> Outcome,
) -> Outcome {
    let mut left = limit.unwrap_or(usize::MAX);
    while left > 0 {
        let wanted = left.min(PAGE);
        let items = fetch(&page, wanted)?;
        items.iter().try_for_each(&mut visit)?;
        match items.last() {
            Some(last) if items.len() == wanted => page = Page::After(key(last)),
            _ => break,
        }
        left -= wanted;
    }
    Ok(())
}

/// Visits all matches, in the order that they had when the walk began.
pub fn each_timer(
    service: &Service,
    filter: &Filter,
    sort: Sort,
    mut visit: impl FnMut(&Timer) -> Outcome,
) -> Outcome {
    let mut outcome = Ok(());
    service.each_timer(filter, sort, |timer| {
        outcome = visit(&timer);
        outcome.is_ok()
    })?;
    outcome
}

pub fn each_delivery(
    service: &Service,
    state: Option<DeliveryState>,
    limit: Option<usize>,
    visit: impl FnMut(&Delivery) -> Outcome,
) -> Outcome {
    let fetch = |page: &_, count| service.deliveries(state, page, count);
    each(Page::First, limit, fetch, |delivery| delivery.id, visit)
}
