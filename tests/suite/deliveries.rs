//! The outbox, against commands and a receiver on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use waitdeck::clock::{Clock, Duration};
use waitdeck::model::{Delivery, DeliveryOperation, DeliveryState, Page, State};

use crate::support::{Running, Sandbox, TestStore, eventually};

pub struct Request {
    head: String,
    body: String,
}

/// Answers each request with the next of `replies`, and echoes the request's head as the body.
pub fn receiver(replies: &'static [&'static str]) -> (String, Receiver<Request>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (sender, requests)) =
        (format!("http://{}/hook", listener.local_addr().unwrap()), channel());
    std::thread::spawn(move || {
        for (reply, stream) in replies.iter().zip(listener.incoming()) {
            let (mut stream, mut head, mut body) =
                (BufReader::new(stream.unwrap()), String::new(), String::new());
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length =
                head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
            stream.by_ref().take(length.parse().unwrap()).read_to_string(&mut body).unwrap();
            let response = format!(
                "HTTP/1.1 {reply}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{head}",
                head.len()
            );
            sender.send(Request { head, body }).unwrap();
            stream.get_mut().write_all(response.as_bytes()).unwrap();
        }
    });
    (url, requests)
}

pub fn only_delivery(desk: &TestStore) -> Delivery {
    desk.service.deliveries(None, &Page::First, 2).unwrap().remove(0)
}

#[test]
fn a_webhook_backs_off_honours_retry_after_and_keeps_its_id() {
    let (url, requests) = receiver(&[
        "500 Oops",
        "503 Busy\r\nretry-after: 120",
        "302 Found\r\nlocation: /elsewhere",
        "204 Done",
    ]);
    let desk = TestStore::new(&format!("[actions.page]\nwebhook = '{url}'"));
    let id = desk.add(
        json!({ "name": "ring", "duration": "0s", "action": "PAGE", "set": { "team": "net" } }),
    );
    // Up to a tenth is taken off a backoff, and nothing off a receiver's wish.
    for millis in [900..=1000, 120_000..=120_000, 3600..=4000] {
        assert_eq!(desk.service.deliver().unwrap(), 1);
        let wait = only_delivery(&desk).next_attempt.unwrap() - desk.clock.now();
        assert!(millis.contains(&wait.as_millis()), "{wait:?}");
        desk.clock.advance(wait - Duration::millis(1));
        assert_eq!(desk.service.deliver().unwrap(), 0);
        desk.clock.advance(Duration::millis(1));
    }
    desk.service.deliver().unwrap();
    let delivery = only_delivery(&desk);
    assert_eq!((delivery.state, delivery.attempts.len()), (DeliveryState::Delivered, 4));
    for Request { head, body } in requests.iter().take(4) {
        let body: Value = serde_json::from_str(&body).unwrap();
        assert!(head.contains(&format!("idempotency-key: {}", delivery.delivery)));
        assert_eq!(body["delivery"], delivery.delivery);
        assert_eq!(
            (&body["timer"]["id"], &body["timer"]["result"]),
            (&json!(id), &json!("completed"))
        );
        assert_eq!(body["record"]["fields"]["team"], "net");
    }
}

#[test]
fn exhausted_deliveries_are_stuck_until_retried_or_skipped() {
    let desk = TestStore::new(
        "[actions.note]\ncommand = ['sh', '-c', 'echo no way >&2; exit 3']\nattempts = 1",
    );
    let id = desk.add(json!({ "duration": "0s", "action": "note" }));
    desk.service.deliver().unwrap();
    let attempt = only_delivery(&desk).attempts.remove(0);
    assert_eq!((attempt.status.as_str(), attempt.output.as_str()), ("exit 3", "no way"));
    assert_eq!(desk.matching("is:stuck"), [id]);

    desk.service.operate_deliveries(DeliveryOperation::Retry, &[1], None).unwrap();
    assert_eq!((desk.service.deliver().unwrap(), desk.service.stuck(9).unwrap().len()), (1, 1));
    desk.service.operate_deliveries(DeliveryOperation::Skip, &[1], Some("told them")).unwrap();
    assert_eq!(desk.service.summary().unwrap().stuck, 0);
    let last = desk.service.inspect(id).unwrap().history.pop().unwrap();
    assert_eq!((&*last.actor, last.reason.unwrap().en.as_str()), ("ops", "note: told them"));
}

#[test]
fn a_command_gets_users_text_only_on_its_input_and_dies_at_its_timeout() {
    let desk = TestStore::new(
        "[actions.note]\ncommand = ['sh', '-c', 'cat > got.json; sleep 600']\ntimeout = '1s'",
    );
    desk.add(json!({ "name": "$(touch pwned)", "duration": "0s", "action": "note" }));
    desk.service.deliver().unwrap();
    let got: Value =
        serde_json::from_slice(&std::fs::read(desk.sandbox.path("got.json")).unwrap()).unwrap();
    assert_eq!(got["timer"]["name"], "$(touch pwned)");
    assert!(!desk.sandbox.path("pwned").exists());
    assert_eq!(only_delivery(&desk).attempts[0].status, "timed out after 1s");
}

#[test]
fn a_hanging_action_delays_no_firing_and_no_other_action() {
    let desk = TestStore::new(
        "[actions.slow]\ncommand = ['sleep', '600']\ntimeout = '10m'\nconcurrency = 1\n[actions.quick]\ncommand = ['true']",
    );
    let _engine = desk.service.start_engine("test").unwrap();
    for _ in 0..3 {
        desk.add(json!({ "duration": "0s", "action": "slow" }));
    }
    let id = desk.add(json!({ "duration": "1h", "action": "quick" }));
    desk.clock.advance(Duration::hours(1));
    eventually("the quick action", || {
        (desk.service.count_deliveries(DeliveryState::Delivered) == Ok(1)).then_some(())
    });
    assert_eq!(
        (desk.state(id), desk.service.count_deliveries(DeliveryState::Pending)),
        (State::Finished, Ok(3))
    );
}

#[test]
fn secrets_sign_the_request_and_never_reach_the_store() {
    let (url, requests) = receiver(&["200 OK"]);
    let sandbox = Sandbox::new(
        "[actions.page]\nwebhook_env = 'HOOK'\nsecret_env = 'KEY'\nheaders_env = { Authorization = 'AUTH' }",
    );
    sandbox.json(&["add", "ring", "--duration", "0s", "--action", "page"]);
    let mut serve = sandbox.command(&["serve"]);
    serve
        .env("HOOK", url)
        .env("KEY", "signing-key")
        .env("AUTH", "Bearer hidden-token")
        .stderr(std::process::Stdio::null());
    let _serve = Running(serve.spawn().unwrap());

    let Request { head, body } = requests.recv().unwrap();
    let mac =
        Hmac::<sha2::Sha256>::new_from_slice(b"signing-key").unwrap().chain_update(body).finalize();
    assert!(
        head.contains(&format!("waitdeck-signature: sha256={}", hex::encode(mac.into_bytes())))
    );
    assert!(head.contains("Bearer hidden-token"));
    let service = sandbox.service(&Clock::default());
    let delivery = eventually("the delivery", || {
        service.deliveries(Some(DeliveryState::Delivered), &Page::First, 1).unwrap().pop()
    });
    assert!(delivery.attempts[0].output.contains("authorization: [secret]"));
    let log =
        String::from_utf8_lossy(&std::fs::read(sandbox.path("store.db-wal")).unwrap()).into_owned();
    assert!(
        log.contains("[secret]") && !log.contains("hidden-token") && !log.contains("signing-key")
    );
}

#[test]
fn an_action_that_the_engine_does_not_know_yet_is_tried_again() {
    let config = "[actions.note]\ncommand = ['true']";
    let desk = TestStore::new(config);
    desk.add(json!({ "duration": "0s", "action": "note" }));
    desk.reload("");
    desk.service.deliver().unwrap();
    desk.reload(config);
    desk.clock.advance(Duration::seconds(1));
    desk.service.deliver().unwrap();
    assert_eq!(only_delivery(&desk).state, DeliveryState::Delivered);
}
