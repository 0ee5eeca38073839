//! "More options" hides only what is as in a new form, so nothing unseen shapes a timer.

use super::field::{Choice, Control, Field};
use super::layout::Purpose;
use super::state::Form;
use crate::calendar::Zone;
use crate::model::Catalog;

impl Form {
    /// Opens "More options" if one of them is set or at fault. It never closes by itself.
    pub fn show_what_matters(&mut self, catalog: &Catalog, viewer_zone: Zone) {
        if self.option_that_matters(catalog, viewer_zone).is_some() {
            self.shows_more = true;
        }
    }

    /// Opens or closes "More options". Returns the field that keeps it open, if one does.
    pub fn toggle_more(&mut self, catalog: &Catalog, viewer_zone: Zone) -> Option<Field> {
        let was_open = self.shows_more;
        self.shows_more = false;
        let in_use = self.option_that_matters(catalog, viewer_zone);
        self.shows_more = !was_open || in_use.is_some();
        in_use
    }

    /// The first hidden field that is set or at fault.
    fn option_that_matters(&self, catalog: &Catalog, viewer_zone: Zone) -> Option<Field> {
        let shown = self.fields();
        let mut hidden = self.applying_fields();
        hidden.retain(|field| !shown.contains(field));
        if hidden.is_empty() {
            return None;
        }
        let at_fault = self.problem(catalog).and_then(|error| self.field_of(&error));
        let matters =
            |field: &Field| at_fault == Some(*field) || self.is_set(*field, catalog, viewer_zone);
        hidden.into_iter().find(matters)
    }

    fn is_set(&self, field: Field, catalog: &Catalog, viewer_zone: Zone) -> bool {
        match field {
            Field::ZoneFrom => self.has_other_zone(catalog, viewer_zone),
            Field::Zone => false,
            // Every timer that exists has a start.
            Field::Start if matches!(self.purpose, Purpose::EditTimer(..)) => false,
            _ if field.control() == Control::Choice => {
                self.choices(field).first() != Some(&self.choice(field))
            }
            _ => !self.text(field).trim().is_empty(),
        }
    }

    /// Whether the zone gives another due time than the one that a new form would fill in.
    fn has_other_zone(&self, catalog: &Catalog, viewer_zone: Zone) -> bool {
        let of_schedule = self.schedule_zone(catalog);
        match self.choice(Field::ZoneFrom) {
            Choice::From(Field::Zone) => {
                self.text(Field::Zone) != of_schedule.unwrap_or(viewer_zone).name()
            }
            Choice::Default => {
                let has_floating_hours = catalog.schedule(&self.text(Field::Schedule)).is_ok();
                of_schedule.is_none() && (has_floating_hours || self.is_at_a_date())
            }
            _ => true,
        }
    }
}
