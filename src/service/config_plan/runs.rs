//! The live runs that the new config would outdate.

use crate::Result;
use crate::model::{Catalog, ConfigPlan};
use crate::service::Service;

impl Service {
    pub(super) fn plan_runs(&self, _: &Catalog, _: usize, _: &mut ConfigPlan) -> Result<()> {
        Ok(())
    }
}
