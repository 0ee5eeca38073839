//! Finds the clock or the report that the screen is about.

use super::{Inspected, Model, Page};
use crate::model::{FilterKey, SlaClock, Test};
use crate::service::RecordClocks;
use crate::tui::effect::ClockDetails;
use crate::tui::list::{Item, ListKind};
use crate::tui::report::ReportPage;

impl Model {
    /// Returns the details of the clock that the screen is about, once they have been loaded.
    pub fn clock_details(&self) -> Option<&ClockDetails> {
        let details = self.data.clocks.details.as_deref();
        details.filter(|details| self.inspected() == Inspected::Clock(details.found.clock.id))
    }

    /// Returns the clock that the screen is about, from its row until its details have come.
    pub fn clock(&self) -> Option<&SlaClock> {
        match (self.clock_details(), self.selected()) {
            (Some(details), _) => Some(&details.found.clock),
            (_, Some(Item::Clock(clock))) if self.inspected() == Inspected::Clock(clock.id) => {
                Some(clock)
            }
            _ => None,
        }
    }

    /// Returns the record's key if the list holds the clocks of just one record.
    pub fn record_of_list(&self) -> Option<&str> {
        let source = &self.list().source;
        let [term] = source.filter.terms.as_slice() else { return None };
        match &term.test {
            _ if term.negated || source.kind != ListKind::Clocks => None,
            Test::Name(FilterKey::Record, keys) if keys.len() == 1 => Some(&keys[0]),
            _ => None,
        }
    }

    pub fn clocks_of_record(&self) -> Option<&RecordClocks> {
        let found = self.data.clocks.of_record.as_deref();
        found.filter(|found| Some(found.record.key.as_str()) == self.record_of_list())
    }

    pub fn has_slas(&self) -> bool {
        self.data.catalog.slas.names().next().is_some()
    }

    pub fn report_page(&self) -> Option<&ReportPage> {
        match self.pages.last() {
            Some(Page::Report(page)) => Some(page),
            _ => None,
        }
    }

    pub fn report_page_mut(&mut self) -> Option<&mut ReportPage> {
        match self.pages.last_mut() {
            Some(Page::Report(page)) => Some(page),
            _ => None,
        }
    }
}
