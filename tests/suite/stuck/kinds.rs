//! The kind of a failure is read from its message, so each wording is held by a real failure.

use serde_json::json;
use waitdeck::model::Remedy;
use waitdeck::service::{Options, Service};

use super::{advice, groups};
use crate::support::{Sandbox, TestStore, request};

fn cause(desk: &TestStore) -> String {
    desk.service.stuck(1).unwrap()[0].cause.en.clone()
}

#[test]
fn a_script_that_runs_out_of_memory_may_be_retried() {
    let desk = TestStore::new("[engine]\nscript_timeout = '60s'\nscript_memory_mib = 64");
    desk.add(json!({ "script": "var text = 'x'; while (true) text += text" }));
    assert!(cause(&desk).contains("more memory"), "{}", cause(&desk));
    assert_eq!(groups(&desk), [(1, Remedy::RetryTimer)]);
}

#[test]
fn a_script_whose_worker_does_not_start_may_be_retried() {
    let sandbox = Sandbox::new("");
    let script_worker = Some(sandbox.path("no such program"));
    let options = Options { script_worker, ..Options::default() };
    let service = Service::in_memory(options).unwrap();
    service.create(&request(json!({ "name": "timer", "script": "answer = 60" }))).unwrap();
    let stuck = service.stuck(1).unwrap().remove(0);
    assert!(stuck.cause.en.contains("did not start"), "{stuck:?}");
    assert_eq!(stuck.advice.remedy, Remedy::RetryTimer);
}

#[test]
fn a_start_condition_that_throws_is_passed_over_by_a_retry() {
    let desk = TestStore::new(
        "[workflows.w]\nstart_when = 'tema'\nsteps = [{ name = 'a', timer = '1h' }]",
    );
    desk.set(json!({ "state": "open" }));
    assert_eq!(groups(&desk), [(1, Remedy::RetryRun)]);
    assert!(advice(&desk).contains("starts the run anyway"));
}

#[test]
fn a_loop_is_mended_in_its_workflow_whatever_the_record_holds() {
    let loops = [
        ("{ name = 'a', if = 'true', on = { yes = 'a', no = [] } }", "so a loop spins"),
        ("{ name = 'a', timer = { at = '2020-01-01T00:00:00Z' }, next = 'a' }", "would never wait"),
    ];
    for (step, words) in loops {
        let desk = TestStore::new(&format!("[workflows.w]\nsteps = [{step}]"));
        desk.start("w", json!({}));
        desk.service.tick().unwrap();
        assert!(cause(&desk).contains(words), "{}", cause(&desk));
        assert_eq!(groups(&desk), [(1, Remedy::EditWorkflow)]);
        assert!(advice(&desk).ends_with("and then migrate."), "{}", advice(&desk));
    }
}
