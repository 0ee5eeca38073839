//! Wrong input, and input past the limits.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::json;
use waitdeck::http::limits;

use super::client::{Client, Serve, TOKEN};
use crate::support::{Sandbox, eventually};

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
fn input_past_a_limit_is_refused() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    let padded =
        |size: usize| r#"{"name": "a", "duration": "1h"}"#.to_owned() + &" ".repeat(size - 31);
    client.send("POST", "/v1/timers", &padded(limits::BODY)).json(201);
    // The client sends all of it before it reads, and must still get the answer.
    client.send("POST", "/v1/timers", &padded(limits::BODY * 4)).problem(413, "");
    let chunk = format!("{:x}\r\n{}\r\n", limits::BODY + 1, padded(limits::BODY + 1));
    for (request, status) in [
        (head("transfer-encoding: chunked") + &chunk, "413"),
        (head("content-length: 99999999999"), "413"),
        (head(&format!("padding: {}", "x".repeat(limits::HEAD))), "431"),
    ] {
        assert_eq!(until_closed(connect(&client, &request)).split(' ').nth(1), Some(status));
    }
    client.post("/v1/timers/batch", json!(vec![json!({}); limits::BATCH + 1])).problem(413, "");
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
    let streams: Vec<_> = (0..limits::CONNECTIONS).map(|_| connect(&client, &follow)).collect();
    assert!(until_closed(connect(&client, "")).starts_with("HTTP/1.1 503"));
    drop(streams);
    eventually("a free place", || {
        let mut status = [0; 12];
        connect(&client, "GET /healthz HTTP/1.0\r\n\r\n").read_exact(&mut status).ok()?;
        status.ends_with(b"200").then_some(())
    });
}
