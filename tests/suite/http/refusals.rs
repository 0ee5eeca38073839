//! Wrong input, and input past the limits.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::json;

use super::client::{Client, Serve, TOKEN};
use crate::support::{Sandbox, eventually};

// The limits that docs/http.md states.
const BODY_LIMIT: usize = 2 * 1024 * 1024;
const HEAD_LIMIT: usize = 32 * 1024;
const BATCH_LIMIT: usize = 10_000;
const CONNECTION_LIMIT: usize = 512;

fn connect(client: &Client, bytes: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&client.address).unwrap();
    stream.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
    stream.write_all(bytes.as_bytes()).unwrap();
    stream
}

fn until_closed(mut stream: TcpStream) -> String {
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    reply
}

fn head(more: &str) -> String {
    format!(
        "POST /v1/timers HTTP/1.1\r\nhost: test\r\nauthorization: bearer {TOKEN}\r\n{more}\r\n\r\n"
    )
}

#[test]
fn wrong_input_names_its_field_and_stores_nothing() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    for (body, field, words) in [
        (r#"{"name": "a", "durration": "1h"}"#, "durration", "Did you mean \"duration\"?"),
        (r#"{"name": "a", "duration": "1h", "zone": "Europe/Berln"}"#, "zone", "Europe/Berlin"),
        (r#"{"name": "a", "duration": "1h", "action": "echo hi"}"#, "action", "Unknown action"),
        (r#"{"name": "a", "duration": "1h", "action": {"command": ["true"]}}"#, "action", "string"),
        (r#"{"name": "a", "duration": "1h", "duration": "2h"}"#, "duration", "twice"),
        (r#"{"name": "a", "duration": "1h", "follow": "no"}"#, "follow", "boolean"),
        (r#"{"name": "a"}"#, "duration", "needs one of"),
        (r#"["a", "1h"]"#, "", "an object"),
        (r#"{"name": "a", "duration": "1h"} x"#, "", "line 1 column 33"),
        ("name=a&duration=1h", "", "not JSON"),
    ] {
        let detail = client.send("POST", "/v1/timers", body).problem(400, field);
        assert!(detail.contains(words), "{body}: {detail}");
    }
    client.post("/v1/runs", json!({})).problem(400, "workflow");
    for (query, field) in [
        ("timers?fliter=a", "fliter"),
        ("timers?filter=state:wating", "filter"),
        ("timers?sort=dew", "sort"),
        ("timers?limit=0", "limit"),
        ("timers?limit=1001", "limit"),
        ("timers?limit=ten", "limit"),
        ("events?cursor=x", "cursor"),
        ("forecast?each=90s", "each"),
    ] {
        client.get(&format!("/v1/{query}")).problem(400, field);
    }
    client.get("/v1/timer").problem(404, "");
    let reply = client.send("DELETE", "/v1/timers/1", "");
    reply.problem(405, "");
    assert_eq!(reply.headers["allow"], "GET,HEAD");
    assert_eq!(client.get("/v1/timers/count").json(200)["count"], 0);
}

#[test]
fn an_operation_takes_only_its_own_keys() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    client.post("/v1/timers", super::hour("a")).json(201);
    for (path, body, field, words) in [
        ("timers/1/cancel", r#"{"ids": [1]}"#, "ids", "Unknown key"),
        ("timers/1/cancel", r#"{"reason": 5}"#, "reason", "a string"),
        ("timers/1/cancel", "[]", "", "an object"),
        ("timers/1/reschedule", r#"{"att": "2127-01-01"}"#, "att", "Did you mean \"at\"?"),
        ("timers/1/reschedule", r#"{"at": "2127-01-01", "at": "2128-01-01"}"#, "at", "twice"),
        ("timers/1/reschedule", r#"{"at": "soon"}"#, "at", "soon"),
        ("bulk/timers/cancel", r#"{"ids": [1, "2"]}"#, "ids.1", "whole number"),
        ("bulk/timers/cancel", r#"{"ids": [1], "filter": "a"}"#, "filter", "not both"),
        ("bulk/deliveries/skip", r#"{"filter": "a"}"#, "filter", "Unknown key"),
        ("bulk/deliveries/skip", "{}", "ids", "missing"),
    ] {
        let detail = client.send("POST", &format!("/v1/{path}"), body).problem(400, field);
        assert!(detail.contains(words), "{body}: {detail}");
    }
    assert_eq!(client.get("/v1/timers/1").json(200)["state"], "waiting");
}

#[test]
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    let padded =
        |size: usize| r#"{"name": "a", "duration": "1h"}"#.to_owned() + &" ".repeat(size - 31);
    client.send("POST", "/v1/timers", &padded(BODY_LIMIT)).json(201);
    // The client sends all of it before it reads, and must still get the answer.
    client.send("POST", "/v1/timers", &padded(BODY_LIMIT * 4)).problem(413, "");
    let chunk = format!("{:x}\r\n{}\r\n", BODY_LIMIT + 1, padded(BODY_LIMIT + 1));
    for (request, status) in [
        (head("transfer-encoding: chunked") + &chunk, "413"),
        (head("content-length: 99999999999"), "413"),
        (head(&format!("padding: {}", "x".repeat(HEAD_LIMIT))), "431"),
    ] {
        assert_eq!(until_closed(connect(&client, &request)).split(' ').nth(1), Some(status));
    }
    client.post("/v1/timers/batch", json!(vec![json!({}); BATCH_LIMIT + 1])).problem(413, "");
    for depth in [33, 10_000] {
        let nested = format!("{}1{}", r#"{"a":"#.repeat(depth), "}".repeat(depth));
        assert!(
            client.send("PATCH", "/v1/records/deep", &nested).json(413)["detail"]
                .to_string()
                .contains("32")
        );
    }
    assert_eq!(client.get("/v1/timers/count").json(200)["count"], 1);
}

#[test]
fn slow_requests_are_cut_off() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    let slow_head = connect(&client, "GET /healthz HTT");
    let slow_body = connect(&client, &(head("content-length: 100") + "{"));
    client.get("/healthz").json(200);
    assert_eq!(until_closed(slow_head), "");
    assert!(until_closed(slow_body).starts_with("HTTP/1.1 408"));
}

#[test]
fn connections_past_the_limit_are_turned_away() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    let follow = head("accept: */*").replace("POST /v1/timers", "GET /v1/events/stream");
    let streams: Vec<_> = (0..CONNECTION_LIMIT).map(|_| connect(&client, &follow)).collect();
    assert!(until_closed(connect(&client, "")).starts_with("HTTP/1.1 503"));
    drop(streams);
    eventually("a free place", || {
        let mut status = [0; 12];
        connect(&client, "GET /healthz HTTP/1.0\r\n\r\n").read_exact(&mut status).ok()?;
        status.ends_with(b"200").then_some(())
    });
}
