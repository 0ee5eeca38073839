//! Webhooks inside a company: its CA, its proxy, and many connections.

mod bodies;
mod servers;

use std::process::Stdio;
use std::sync::{Arc, Barrier};

use waitdeck::clock::Clock;
use waitdeck::config::Config;
use waitdeck::model::{Attempt, DeliveryState, Page};

use crate::support::{Running, Sandbox, eventually};
use servers::{AUTHORITY, ELSEWHERE, Server, answer};

/// An engine that knows nothing of this machine's proxies and certificate files.
fn serve(sandbox: &Sandbox, variables: &[(&str, &str)]) -> Running {
    let mut serve = sandbox.command(&["serve"]);
    for name in
        ["http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file", "ssl_cert_dir"]
    {
        serve.env_remove(name).env_remove(name.to_uppercase());
    }
    Running(serve.envs(variables.iter().copied()).stderr(Stdio::null()).spawn().unwrap())
}

/// The one attempt at an action with these keys. The test CA is in `certs/company.pem`.
fn attempt_with(keys: &str, variables: &[(&str, &str)]) -> Attempt {
    let sandbox = Sandbox::new(&format!("[actions.page]\nattempts = 1\n{keys}"));
    std::fs::create_dir(sandbox.path("certs")).unwrap();
    sandbox.write("certs/company.pem", AUTHORITY);
    sandbox.json(&["add", "ring", "--duration", "0s", "--action", "page"]);
    let _serve = serve(&sandbox, variables);
    let service = sandbox.service(&Clock::default());
    eventually("the attempt", || {
        service.deliveries(None, &Page::First, 1).unwrap().pop()?.attempts.pop()
    })
}

fn status(scheme: &str, receiver: &Server, variables: &[(&str, &str)]) -> String {
    attempt_with(&format!("webhook = '{scheme}://{}/hook'", receiver.address), variables).status
}

const COMPANY_CA: (&str, &str) = ("SSL_CERT_FILE", "certs/company.pem");

#[test]
fn a_companys_own_authority_is_trusted_once_the_machine_names_it() {
    let receiver = Server::tls_receiver();
    for (variables, advice) in [
        (&[][..], "name it in SSL_CERT_FILE"),
        (&[("SSL_CERT_FILE", "mistyped.pem")], "mistyped.pem"),
        (&[("SSL_CERT_FILE", "config.toml")], "no certificate in PEM format"),
    ] {
        let status = status("https", &receiver, variables);
        assert!(status.contains("UnknownIssuer") && status.contains(advice), "{status}");
    }
    assert!(receiver.log.entries().is_empty());
    assert_eq!(status("https", &receiver, &[COMPANY_CA]), "HTTP 200");
    assert_eq!(status("https", &receiver, &[("SSL_CERT_DIR", "certs")]), "HTTP 200");
}

#[test]
fn an_authority_that_is_installed_later_needs_no_restart() {
    let receiver = Server::tls_receiver();
    let sandbox =
        Sandbox::new(&format!("[actions.page]\nwebhook = 'https://{}'", receiver.address));
    sandbox.json(&["add", "ring", "--duration", "0s", "--action", "page"]);
    let _serve = serve(&sandbox, &[("SSL_CERT_FILE", "company.pem")]);
    let service = sandbox.service(&Clock::default());
    let latest = || service.deliveries(None, &Page::First, 1).unwrap().pop()?.attempts.pop();
    assert!(eventually("an attempt", latest).status.contains("UnknownIssuer"));
    sandbox.write("company.pem", AUTHORITY);
    eventually("the delivery", || latest().filter(|attempt| attempt.succeeded));
}

#[test]
fn a_plain_webhook_takes_only_its_own_proxy_and_heeds_no_proxy() {
    let receiver = Server::receiver();
    let proxy = Server::proxy(receiver.address);
    let url = format!("http://{}", proxy.address);
    assert_eq!(status("http", &receiver, &[("HTTPS_PROXY", &url)]), "HTTP 200");
    let exempt = [("http_proxy", url.as_str()), ("NO_PROXY", "127.0.0.0/8")];
    assert_eq!(status("http", &receiver, &exempt), "HTTP 200");
    assert!(proxy.log.entries().is_empty());
    assert_eq!(status("http", &receiver, &[("http_proxy", &url)]), "HTTP 200");
    assert!(proxy.log.entries()[0].starts_with(&format!("POST http://{}/hook ", receiver.address)));
}

#[test]
fn a_secure_webhook_tunnels_through_a_proxy_that_wants_a_password() {
    let receiver = Server::tls_receiver();
    let proxy = Server::proxy(receiver.address);
    let url = format!("me:p%40ss@{}", proxy.address);
    assert_eq!(status("https", &receiver, &[("HTTPS_PROXY", &url), COMPANY_CA]), "HTTP 200");
    let asked = &proxy.log.entries()[0];
    assert!(asked.starts_with(&format!("CONNECT {} ", receiver.address)), "{asked}");
    assert!(asked.contains("Basic bWU6cEBzcw=="), "{asked}");
    assert!(!receiver.log.entries()[0].contains("Basic"));
}

#[test]
fn a_socks_proxy_is_used_and_a_mistyped_one_is_not_bypassed() {
    let receiver = Server::receiver();
    let proxy = Server::socks_proxy(receiver.address);
    let refused =
        status("http", &receiver, &[("ALL_PROXY", &format!("sock5://{}", proxy.address))]);
    assert!(refused.starts_with("ALL_PROXY is not a proxy's URL"), "{refused}");
    assert!(receiver.log.entries().is_empty());
    let url = format!("socks5://{}", proxy.address);
    assert_eq!(status("http", &receiver, &[("ALL_PROXY", &url)]), "HTTP 200");
    assert_eq!(proxy.log.entries(), [receiver.address.to_string()]);
}

#[test]
fn a_configured_header_replaces_the_usual_one_and_secret_ones_are_masked() {
    let receiver = Server::receiver();
    let keys = format!(
        "webhook = 'http://me:pass@{}/services/T1/B2/xyz'\n\
         headers = {{ Content-Type = 'text/json', User-Agent = 'ops', X-Api-Key = 'spelled-out' }}\n\
         headers_env = {{ Authorization = 'AUTH' }}",
        receiver.address
    );
    let echo = attempt_with(&keys, &[("AUTH", "Bearer from-a-file\n")]).output;
    let head = &receiver.log.entries()[0];
    for (name, value) in [
        ("content-type", "text/json"),
        ("user-agent", "ops"),
        ("authorization", "Bearer from-a-file"),
    ] {
        let sent: Vec<_> = head.lines().filter(|line| line.starts_with(name)).collect();
        assert_eq!(sent, [format!("{name}: {value}")]);
    }
    assert!(echo.starts_with("POST [secret] ") && echo.contains("text/json"), "{echo}");
    assert!(!echo.contains("spelled-out") && !echo.contains("from-a-file"), "{echo}");
}

#[test]
fn the_credential_of_a_url_is_masked() {
    let receiver = Server::receiver();
    let echo = attempt_with(&format!("webhook = 'http://me:p%40ss@{}/'", receiver.address), &[]);
    assert!(receiver.log.entries()[0].contains("Basic bWU6cEBzcw=="));
    assert!(echo.output.contains("Basic [secret]"), "{}", echo.output);
}

#[test]
fn a_header_that_differs_for_each_delivery_cannot_be_configured() {
    for header in ["Idempotency-Key", "content-length", "Waitdeck-Signature"] {
        let sandbox = Sandbox::new(&format!(
            "[actions.a]\nwebhook_env = 'URL'\nsecret_env = 'KEY'\nheaders = {{ {header} = '1' }}"
        ));
        let error = Config::load(&sandbox.path("config.toml")).err().unwrap().to_string();
        assert!(error.contains(&format!("sets the header {header}")), "{error}");
    }
}

#[test]
fn a_receiver_that_hangs_or_hangs_up_fails_the_attempt_with_the_cause() {
    let silent = Server::start(ELSEWHERE, |mut stream, _| {
        std::io::copy(&mut stream, &mut std::io::sink()).map(drop)
    });
    let keys = format!("webhook = 'http://{}'\ntimeout = '1s'", silent.address);
    assert_eq!(attempt_with(&keys, &[]).status, "timed out after 1s");
    let rude = Server::start(ELSEWHERE, |_, _| Ok(()));
    let status = status("http", &rude, &[("http_proxy", &rude.address.to_string())]);
    assert!(status.ends_with("(through the proxy in http_proxy)"), "{status}");
}

#[test]
fn many_connections_stay_open_without_a_thread_each() {
    const PLACES: usize = 256;
    // No request is answered until all places are taken.
    let all_under_way = Arc::new(Barrier::new(PLACES));
    let receiver = Server::start("127.0.0.1", move |stream, log| {
        let peer = stream.peer_addr()?;
        answer(stream, |_| {
            log.push(peer.to_string());
            all_under_way.wait();
        })
    });
    let sandbox = Sandbox::new(&format!(
        "[actions.page]\nwebhook = 'http://localhost:{}'\nconcurrency = {PLACES}\ntimeout = '5m'",
        receiver.address.port()
    ));
    let service = sandbox.service(&Clock::default());
    let ring = serde_json::json!({ "name": "ring", "duration": "0s", "action": "page" });
    for _ in 0..3 * PLACES {
        service.create(&crate::support::request(ring.clone())).unwrap();
    }
    let engine = serve(&sandbox, &[]);
    eventually("the deliveries", || {
        (service.count_deliveries(DeliveryState::Pending) == Ok(0)).then_some(())
    });
    let threads = std::fs::read_dir(format!("/proc/{}/task", engine.0.id())).unwrap().count();
    assert!(threads < PLACES / 4, "{threads} threads");
    let peers = receiver.log.entries();
    assert_eq!(peers.len(), 3 * PLACES);
    assert_eq!(peers.iter().collect::<std::collections::HashSet<_>>().len(), PLACES);
}
