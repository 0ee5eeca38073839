use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use super::Demo;
use crate::calendar::Zone;
use crate::clock::{Clock, Duration, Timestamp};
use crate::model::{Filter, State, Subject, Verdict};
use crate::service::Options;

/// The demo's scripts need a worker, which a test binary cannot be. Cargo tells a unit test nothing
/// of the real binary, but builds it one folder above.
fn binary() -> PathBuf {
    let tests = std::env::current_exe().unwrap();
    let binary = tests.parent().unwrap().with_file_name(format!("waitdeck{EXE_SUFFIX}"));
    assert!(binary.exists(), "`cargo test --lib` needs `cargo build` first");
    binary
}

#[test]
fn the_demo_is_lifelike_on_any_day_and_leaves_nothing_behind() {
    for now in ["2027-03-25T15:20:00Z", "2027-12-26T03:00:30Z", "2028-01-10T23:59:59Z"] {
        let now: Timestamp = now.parse().unwrap();
        let script_worker = Some(binary());
        let options = Options { clock: Clock::manual(now), script_worker, ..Options::default() };
        let demo = Demo::start(options).unwrap();
        let service = &demo.service;
        let states =
            crate::model::names::<State>().into_iter().filter(|state| *state != "executing");
        let sources = ["duration", "at", "relative", "field", "script"];
        let filters = states
            .map(|state| format!("state:{state}"))
            .chain(sources.map(|source| format!("state:waiting source:{source}")))
            .chain(
                ["incident", "approval", "dunning"].map(|name| format!("is:live workflow:{name}")),
            );
        for terms in filters {
            let filter = Filter::parse(&terms, Subject::Timers, Zone::UTC);
            assert!(service.count_timers(&filter.unwrap()).unwrap() > 0, "{now}: {terms}");
        }
        assert_eq!(service.stuck(10).unwrap().len(), 3, "{now}");
        assert!(service.tick().unwrap().unwrap() < now + Duration::seconds(6), "{now}");
        assert!(service.doctor().unwrap().iter().all(|finding| finding.verdict != Verdict::Failed));

        let folder = demo.config_path().parent().unwrap().to_owned();
        drop(demo);
        assert!(!folder.exists());
    }
}
