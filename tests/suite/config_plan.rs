//! `config plan`, held against really applying the config.

mod cli;
#[cfg(unix)]
mod http;
mod runs;
mod series;
mod slas;
mod timers;

use waitdeck::config::Config;
use waitdeck::model::{ConfigPlan, PlanRequest};

use crate::support::TestStore;

pub fn try_plan(
    store: &TestStore,
    config: &str,
    request: &PlanRequest,
) -> waitdeck::Result<ConfigPlan> {
    let config = Config::load(&store.sandbox.write("new.toml", config)).unwrap();
    store.service.read_only().plan_config(&config.catalog, request)
}

/// Plans with no limit, on a handle that refuses every change.
pub fn plan(store: &TestStore, config: &str) -> ConfigPlan {
    try_plan(store, config, &PlanRequest { limit: usize::MAX, ..PlanRequest::default() }).unwrap()
}

/// The actions of all deliveries so far, with how many each has.
pub fn deliveries(store: &TestStore) -> std::collections::BTreeMap<String, u64> {
    let database = store.sandbox.database();
    let mut query =
        database.prepare("SELECT action, count(*) FROM deliveries GROUP BY action").unwrap();
    let rows = query.query_map([], |row| Ok((row.get(0)?, u64::from(row.get::<_, u32>(1)?))));
    rows.unwrap().map(Result::unwrap).collect()
}
