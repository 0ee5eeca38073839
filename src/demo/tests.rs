use super::actors::Actors;
use super::{Demo, desk};
use crate::calendar::Zone;
use crate::clock::{Clock, Duration, Timestamp};
use crate::model::{Filter, ReportRequest, State, Subject, Verdict};
use crate::service::{Options, Service};
use crate::testing::script_worker;

fn clocks(service: &Service, terms: &str) -> u64 {
    service.count_sla_clocks(&Filter::parse(terms, Subject::Clocks, Zone::UTC).unwrap()).unwrap()
}

fn timers(service: &Service, terms: &str) -> u64 {
    service.count_timers(&Filter::parse(terms, Subject::Timers, Zone::UTC).unwrap()).unwrap()
}

fn assert_desk_is_lifelike(service: &Service) {
    let now = service.now();
    let counts = service.sla_counts().unwrap();
    let counts = counts.iter().map(|(sla, counts)| {
        (
            sla.as_str(),
            [counts.running, counts.at_risk, counts.breached, counts.paused, counts.stuck],
        )
    });
    let expected = [("resolve", [8, 2, 2, 2, 1]), ("respond", [2, 1, 0, 0, 0])];
    assert_eq!(counts.collect::<Vec<_>>(), expected, "{now}");

    let by_team = ReportRequest { by: vec!["team".into()], ..ReportRequest::default() };
    let mut rows = service.report(&by_team).unwrap().rows;
    rows.retain(|row| row.stuck == 0);
    assert_eq!(rows.len(), 4, "{now}");
    for row in rows {
        assert!(row.breached > 0 && row.met > 2 * row.breached, "{now}: {row:?}");
    }
    let alerts = timers(service, "is:live action:chat");
    assert!(alerts > 0 && alerts * 3 < timers(service, "is:live"), "{now}: {alerts}");

    let met = clocks(service, "is:met");
    for step in 0..desk::STATES_IN_TRAFFIC.len() as u64 {
        desk::work_on_ticket(&Actors::of(service), &mut fastrand::Rng::with_seed(1), step).unwrap();
    }
    assert_eq!(clocks(service, "is:met"), met + 2, "{now}");
}

#[test]
fn the_demo_is_lifelike_on_any_day_and_leaves_nothing_behind() {
    for now in ["2027-03-25T15:20:00Z", "2027-12-26T03:00:30Z", "2028-01-10T23:59:59Z"] {
        let now: Timestamp = now.parse().unwrap();
        let script_worker = Some(script_worker());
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
            assert!(timers(service, &terms) > 0, "{now}: {terms}");
        }
        assert_eq!(service.stuck(10).unwrap().len(), 4, "{now}");
        assert_desk_is_lifelike(service);
        assert!(service.tick().unwrap().unwrap() < now + Duration::seconds(6), "{now}");
        assert!(service.doctor().unwrap().iter().all(|finding| finding.verdict != Verdict::Failed));

        let folder = demo.config_path().parent().unwrap().to_owned();
        drop(demo);
        assert!(!folder.exists());
    }
}
