//! The form's zone is its schedule's, else the viewer's, until the operator sets it.

use super::field::{Choice, Field};
use super::state::Form;
use crate::calendar::Zone;
use crate::model::Catalog;

impl Form {
    pub fn follow_schedule(&mut self, catalog: &Catalog, viewer_zone: Zone) {
        let Some(followed) = self.followed_zone else { return };
        if followed.name() != self.text(Field::Zone) {
            // The operator has typed another one.
            return self.keep_zone();
        }
        let zone = self.schedule_zone(catalog).unwrap_or(viewer_zone);
        if zone != followed {
            self.follow_zone(zone);
        }
    }

    pub(super) fn schedule_zone(&self, catalog: &Catalog) -> Option<Zone> {
        let name = match self.choice(Field::ScheduleFrom) {
            Choice::From(Field::Schedule) => self.text(Field::Schedule),
            Choice::From(path) => self.record_fields().text(&self.text(path))?,
            Choice::Workflow => return self.run_schedule_zone,
            Choice::Default | Choice::Opposite | Choice::Word(_) => return None,
        };
        catalog.schedule(&name).ok()?.zone()
    }
}
