//! Record fields, orders, groups and views in the lists of timers, runs and clocks.

use rustix::process::Signal;
use serde_json::json;

use super::client::{Client, Serve};
use crate::cli::lists::{DESK, desk};

const LISTS: [&str; 3] = ["/v1/timers", "/v1/runs", "/v1/clocks"];

/// The records of a list's rows, from all its pages.
fn records(client: &Client, path: &str) -> String {
    client.column(path, "record").iter().map(|key| key.as_str().unwrap()).collect()
}

#[test]
fn every_list_sorts_by_record_fields_across_pages_and_adds_them() {
    let desk = desk();
    let (_serve, client) = Serve::listening(&desk);
    for list in LISTS {
        assert_eq!(records(&client, &format!("{list}?sort=.cost")), "DBAC");
        assert_eq!(records(&client, &format!("{list}?sort=-.owner")), "DABC");
        assert_eq!(records(&client, &format!("{list}?sort=record&reverse=true")), "DCBA");
        assert_eq!(records(&client, &format!("{list}?sort=id&filter=.priority:p1")), "ACD");

        let first = client.get(&format!("{list}?sort=-.cost&fields=.cost,owner&limit=1")).json(200);
        assert_eq!(first["items"][0]["fields"], json!({"cost": 100, "owner": null}));
        let next = first["next"].as_str().unwrap();
        client.get(&format!("{list}?sort=-.owner&cursor={next}")).problem(400, "cursor");
        assert!(client.get(list).json(200)["items"][0].get("fields").is_none());
    }
    assert_eq!(records(&client, "/v1/runs?sort=next"), "BADC");
    assert_eq!(
        client.column("/v1/runs?sort=next", "next_move"),
        client.column("/v1/timers?", "due")
    );
}

#[test]
fn fields_are_named_and_their_values_offered_and_counted() {
    let desk = desk();
    let (_serve, client) = Serve::listening(&desk);
    for list in LISTS {
        assert_eq!(
            client.get(&format!("{list}/groups?by=.priority&limit=1")).json(200),
            json!({"values": [{"value": "P1", "count": 3}], "has_more": true, "total": 4})
        );
        let without = client.get(&format!("{list}/groups?by=owner&filter=record:C")).json(200);
        assert_eq!(without["values"], json!([{"value": "", "count": 1}]));
        let fields = client.get(&format!("{list}/fields")).json(200)["items"].clone();
        assert_eq!((fields.as_array().unwrap().len(), &fields[3]), (4, &json!("owner")));
        let values = client.get(&format!("{list}/values?field=.owner&prefix=b")).json(200);
        assert_eq!(values["items"], json!([{"value": "Bob", "count": 1}]));
    }
}

#[test]
fn views_are_those_of_the_servers_present_config() {
    let desk = desk();
    let (serve, client) = Serve::listening(&desk);
    assert_eq!(records(&client, "/v1/timers?view=urgent"), "DAC");
    assert_eq!(records(&client, "/v1/timers?view=urgent&sort=id&filter=-record:D"), "AC");
    assert_eq!(client.column("/v1/timers?view=urgent", "fields")[0], json!({"owner": "Bob"}));
    assert_eq!(client.get("/v1/timers/groups?view=urgent&by=.priority").json(200)["total"], 3);

    desk.write("config.toml", DESK.replace(".priority:P1", ".priority:P2"));
    serve.signal(Signal::HUP);
    serve.logged("reloaded the config", 1);
    assert_eq!(records(&client, "/v1/timers?view=urgent"), "B");
}

#[test]
fn a_wrong_parameter_is_named() {
    let desk = desk();
    let (_serve, client) = Serve::listening(&desk);
    let too_many = format!("timers?fields={}", "a,".repeat(101));
    for (query, field, expected) in [
        ("timers?view=xyz", "view", "urgent, moving"),
        ("clocks?view=moving", "view", "/v1/runs"),
        ("runs?sort=left", "sort", "next"),
        ("timers?fields=a..b", "fields", "not a field path"),
        (&too_many, "fields", "the limit is 100"),
        ("timers/groups", "by", "missing"),
        ("runs/groups?by=state", "by", ".state"),
        ("clocks/values?field=", "field", "not a field path"),
    ] {
        let detail = client.get(&format!("/v1/{query}")).problem(400, field);
        assert!(detail.contains(expected), "{query}: {detail}");
    }
}
