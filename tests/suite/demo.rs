//! The demo's store.

use waitdeck::clock::{Clock, Duration};
use waitdeck::demo::Demo;
use waitdeck::model::{Filter, State, Subject, Verdict};
use waitdeck::service::Options;

use crate::support::{BINARY, at};

#[test]
fn the_demo_is_lifelike_on_any_day_and_leaves_nothing_behind() {
    for now in ["2027-03-25T15:20:00Z", "2027-12-26T03:00:30Z", "2028-01-10T23:59:59Z"] {
        let (now, script_worker) = (at(now), Some(BINARY.into()));
        let options = Options { clock: Clock::manual(now), script_worker, ..Options::default() };
        let demo = Demo::start(options).unwrap();
        let service = &demo.service;
        let states =
            waitdeck::model::names::<State>().into_iter().filter(|state| *state != "executing");
        let sources = ["duration", "at", "relative", "field", "script"];
        let filters = (states.map(|state| format!("state:{state}")))
            .chain(sources.map(|source| format!("state:waiting source:{source}")))
            .chain(["incident", "approval", "dunning"].map(|it| format!("is:live workflow:{it}")));
        for terms in filters {
            let filter = Filter::parse(&terms, Subject::Timers, waitdeck::calendar::Zone::UTC);
            assert!(service.count_timers(&filter.unwrap()).unwrap() > 0, "{now}: {terms}");
        }
        assert_eq!(service.stuck(10).unwrap().len(), 3, "{now}");
        assert!(service.tick().unwrap().unwrap() < now + Duration::seconds(6), "{now}");
        assert!(service.doctor().unwrap().iter().all(|it| it.verdict != Verdict::Failed));

        let folder = demo.config_path().parent().unwrap().to_owned();
        drop(demo);
        assert!(!folder.exists());
    }
}
