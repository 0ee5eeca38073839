//! A webhook's `body`.

use std::collections::BTreeSet;

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use waitdeck::model::{Fields, PAYLOAD_PATHS, Page};

use super::serve;
use super::servers::Server;
use crate::config::{assert_says, load, refusal};
use crate::slas::{self, DESK, OPEN};
use crate::support::{Sandbox, TestStore, eventually};

const CHAT: &str = "[actions.chat]\nwebhook_env = 'URL'\n";
const WORKFLOW: &str = "[workflows.w]\nsteps = [{ name = 'wait', timer = '1h' }, { name = 'tell', action = 'chat' }]\n";
const SLA: &str = "[slas.resolve]\nstart_when = 'true'\nstop_when = 'false'\n\
                   targets = [{ duration = '8h', zone = 'Europe/Berlin' }]\n\
                   alerts = [{ percent = 50, action = 'chat' }]\n";

fn bodies(receiver: &Server) -> Vec<Value> {
    let requests = receiver.log.entries();
    let bodies = requests.iter().map(|request| request.split_once("\r\n\r\n").unwrap().1);
    bodies.map(|body| serde_json::from_str(body).unwrap()).collect()
}

/// A store in which the alert of `INC-1` is queued for the action `chat`.
fn with_alert(config: &str, summary: &str) -> TestStore {
    let desk = TestStore::new(&format!("{config}\n{SLA}"));
    let fields: Fields = serde_json::from_value(json!({ "summary": summary })).unwrap();
    desk.service.set_record("INC-1", &fields).unwrap();
    desk.tick_at("2027-03-01T14:00:00Z");
    desk
}

#[test]
fn a_body_keeps_its_shape_and_its_values_stay_text() {
    let receiver = Server::recorder();
    let config = format!(
        "language = 'de'\n[actions.chat]\nwebhook = 'http://{}'\n\
         body = {{ on = true, size = 1.5, list = [{{ n = 2, text = '${{record.fields.summary}}' }}], \
         due = '${{clock.due|time}}', share = '${{alert.percent}}', none = '${{record.fields.x.y}}' }}",
        receiver.address
    );
    let summary = "\"}], \"on\": false, \"x\": \"${delivery}\\\n";
    with_alert(&config, summary).service.deliver().unwrap();
    let expected = json!({
        "on": true, "size": 1.5, "list": [{ "n": 2, "text": summary }],
        "due": "Mo 1. Mär 2027 19:00 CET", "share": "50", "none": "",
    });
    assert_eq!(bodies(&receiver), [expected]);
}

#[test]
fn a_body_is_filled_at_delivery_and_never_stored() {
    let receiver = Server::recorder();
    let config = |words: &str| {
        let address = receiver.address;
        format!(
            "[actions.chat]\nwebhook = 'http://{address}'\nbody.text = '{words} ${{record.key}}'"
        )
    };
    let desk = with_alert(&config("first-wording"), "");
    desk.reload(&format!("{}\n{SLA}", config("second-wording")));
    desk.service.deliver().unwrap();
    assert_eq!(bodies(&receiver), [json!({ "text": "second-wording INC-1" })]);
    for file in ["store.db", "store.db-wal"] {
        let bytes = std::fs::read(desk.sandbox.path(file)).unwrap();
        assert!(!String::from_utf8_lossy(&bytes).contains("-wording"), "{file}");
    }
}

#[test]
fn a_body_that_is_too_large_fails_the_attempt_and_is_not_sent() {
    let receiver = Server::recorder();
    let config = format!(
        "[actions.chat]\nwebhook = 'http://{}'\nbody.text = '${{record.fields|exact}}${{record|exact}}'",
        receiver.address
    );
    let desk = with_alert(&config, &"x".repeat(600_000));
    desk.service.deliver().unwrap();
    let delivery = desk.service.deliveries(None, &Page::First, 1).unwrap().remove(0);
    assert_says(&delivery.attempts[0].status, "over the limit of 1048576 bytes");
    assert!(receiver.log.entries().is_empty());
}

#[test]
fn the_signature_covers_the_body_that_is_sent() {
    let receiver = Server::recorder();
    let sandbox = Sandbox::new(&format!(
        "[actions.chat]\nwebhook = 'http://{}'\nsecret_env = 'KEY'\nbody.text = '${{timer.name}}'",
        receiver.address
    ));
    sandbox.json(&["add", "ring", "--duration", "0s", "--action", "chat"]);
    let _serve = serve(&sandbox, &[("KEY", "shared key")]);
    let request = eventually("the request", || receiver.log.entries().pop());
    let (head, body) = request.split_once("\r\n\r\n").unwrap();
    assert_eq!(body, r#"{"text":"ring"}"#);
    let signer = Hmac::<sha2::Sha256>::new_from_slice(b"shared key").unwrap();
    let signature = hex::encode(signer.chain_update(body).finalize().into_bytes());
    assert_says(head, &format!("waitdeck-signature: sha256={signature}"));
    assert_says(head, "content-type: application/json");
}

#[test]
fn the_known_paths_are_those_that_actions_really_receive() {
    let desk = TestStore::new(&format!("{DESK}\n{WORKFLOW}"));
    slas::change(&desk, "Mon 10:00", OPEN);
    desk.start("w", json!({}));
    slas::tick(&desk, "Mon 15:00");
    let mut sent = BTreeSet::new();
    for message in slas::messages(&desk) {
        for (key, value) in message.as_object().unwrap() {
            match value.as_object() {
                Some(part) => sent.extend(part.keys().map(|inner| format!("{key}.{inner}"))),
                None => sent.extend([key.clone()]),
            }
        }
    }
    assert_eq!(sent, PAYLOAD_PATHS.iter().map(ToString::to_string).collect());
}

#[test]
fn a_wrong_body_is_refused_with_its_place_and_a_way_out() {
    for (text, advice) in [
        ("${recrod.key}", "Did you mean \"record.key\"?"),
        ("${clock.deu}", "Did you mean \"clock.due\"?"),
        ("${alert.percentage}", "Did you mean \"alert.percent\"?"),
        ("${record.summary}", "Did you mean \"record.fields.summary\"?"),
        ("${record.field.summary}", "Did you mean \"record.fields.summary\"?"),
        ("${current.summary}", "Did you mean \"record.fields.summary\"?"),
        ("${summary}", "Did you mean \"record.fields.summary\"?"),
        ("${timer.name.first}", "Did you mean \"timer.name\"?"),
        ("${clock.due|tiem}", "Did you mean \"time\"?"),
        ("${clock.used|time}", "does not fit clock.used"),
        ("${record.fields.}", "is not a field path"),
        ("${}", "is not a field path"),
        ("${record.key", "\"${record.key\" has no closing }. For a literal ${, write ${$}{."),
    ] {
        let message = refusal(&format!("{CHAT}body = {{ a = [{{ b = '{text}' }}] }}"));
        assert_says(&message, advice);
        assert_says(&message, "line 3, column 21");
    }
    assert_says(&refusal(&format!("{CHAT}body = 'text'")), "must be a table");
    assert_says(&refusal(&format!("{CHAT}body = {{ '${{action}}' = 1 }}")), "is fixed");
    assert_says(&refusal(&format!("{CHAT}body.a = '{}'", "x".repeat(70_000))), "limit is 65536");
    assert_says(&refusal("[actions.a]\ncommand = ['true']\nbody.a = 1"), "does not go with");
}

#[test]
fn a_part_that_the_actions_users_never_send_is_a_warning() {
    let warnings = |users: &str| {
        let body = "body.text = '${run.name} ${clock.due} ${timer.due} ${record.fields.any.path}'";
        load(&format!("{CHAT}{body}\n{users}")).warnings
    };
    for (users, words) in [(SLA, "run.name will be empty"), (WORKFLOW, "clock.due will be empty")] {
        let warnings = warnings(users);
        assert_eq!(warnings.len(), 1, "{warnings:?}");
        assert_says(&warnings[0].en, words);
    }
    assert_eq!(warnings(""), []);
    assert_eq!(warnings(&format!("{SLA}{WORKFLOW}")), []);
}

#[test]
fn the_documented_chat_messages_are_sent_as_each_service_wants_them() {
    let receiver = Server::recorder();
    let blocks = include_str!("../../../docs/actions.md").split("```");
    let examples = blocks.filter_map(|block| block.strip_prefix("toml\n"));
    let examples = examples.filter(|example| example.contains("body"));
    for (example, name) in examples.zip(["slack", "mattermost", "teams"]) {
        let config = example.replace(&format!("actions.{name}"), "actions.chat").replace(
            &format!("webhook_env = \"{}_URL\"", name.to_uppercase()),
            &format!("webhook = 'http://{}'", receiver.address),
        );
        with_alert(&config, "Mail is slow").service.deliver().unwrap();
    }
    let [slack, mattermost, teams] = <[Value; 3]>::try_from(bodies(&receiver)).unwrap();
    let text = "<https://desk.example.com/INC-1|INC-1> has 4h left: Mail is slow";
    assert_eq!(slack, json!({ "text": text }));
    let text = "[INC-1](https://desk.example.com/INC-1) has used 50%: Mail is slow";
    assert_eq!(mattermost, json!({ "text": text }));
    let card = json!({
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard", "version": "1.2",
        "body": [
            { "type": "TextBlock", "wrap": true, "text": "INC-1: Mail is slow" },
            { "type": "TextBlock", "text": "Due Mon 1 Mar 2027 19:00 CET" },
        ],
    });
    let attachment =
        json!({ "contentType": "application/vnd.microsoft.card.adaptive", "content": card });
    assert_eq!(teams, json!({ "type": "message", "attachments": [attachment] }));
}

#[test]
fn a_log_step_reads_the_same_syntax_over_the_record() {
    let steps = "[{ name = 'note', log = '$${ cost } ${none}${$}{cost} <${who}> ${open' }]";
    let desk = TestStore::new(&format!("[workflows.w]\nsteps = {steps}"));
    let run = desk.start("w", json!({ "cost": 5, "who": "@all" }));
    let log = desk.service.run(run).unwrap().progress.log;
    assert_eq!(log[0].message, "$5 ${cost} <@all> ${open");
}
