//! How many workflow runs are live, for the line above their list.

use crate::Result;
use crate::model::{Filter, Flag, Test};
use crate::service::Service;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunCounts {
    /// These include the paused and the stuck ones.
    pub live: u64,
    pub paused: u64,
    pub stuck: u64,
}

impl RunCounts {
    pub fn read(service: &Service) -> Result<Self> {
        let count = |flag| service.count_runs(&Filter::of(Test::Is(vec![flag])));
        Ok(Self {
            live: count(Flag::Live)?,
            paused: count(Flag::Paused)?,
            stuck: count(Flag::Stuck)?,
        })
    }
}
