//! What a command gets of the engine's secrets, and what becomes of it when the engine dies.

use std::process::Stdio;

use waitdeck::clock::Clock;
use waitdeck::config::Config;
use waitdeck::model::{Attempt, Page};

use crate::support::{Running, Sandbox, eventually};

const OTHERS: &str = r#"
[tokens.board]
env = "BOARD"
read_only = true

[actions.page]
webhook_env = "PAGE_URL"
headers_env = { X-Pass = "PAGE_HEADER" }
secret_env = "PAGE_SIGNING"

[actions.mail]
command = ["true"]
pass_env = ["MAIL_LOGIN"]
"#;

const SECRETS: [(&str, &str); 6] = [
    ("WAITDECK_TOKEN", "the-main-one"),
    ("BOARD", "for-the-board"),
    ("PAGE_URL", "https://pager.example/in/0123456789abcdef"),
    ("PAGE_HEADER", "Bearer in-a-header"),
    ("PAGE_SIGNING", "signs-the-body"),
    ("MAIL_LOGIN", "opens-the-mailbox"),
];

/// An engine with one delivery to a command that runs `script`.
fn engine(script: &str, keys: &str, variables: &[(&str, &str)]) -> (Sandbox, Running) {
    let sandbox = Sandbox::new(&format!(
        "[actions.note]\ncommand = ['/bin/sh', 'note.sh']\nattempts = 1\n{keys}\n{OTHERS}"
    ));
    sandbox.write("note.sh", script);
    sandbox.write("store.db.token", "from-the-file\n");
    sandbox.json(&["add", "ring", "--duration", "0s", "--action", "note"]);
    let mut serve = sandbox.command(&["serve"]);
    serve.envs(SECRETS).envs(variables.iter().copied()).stderr(Stdio::null());
    let engine = Running(serve.spawn().unwrap());
    (sandbox, engine)
}

fn attempt(sandbox: &Sandbox) -> Attempt {
    let service = sandbox.service(&Clock::default());
    eventually("the attempt", || {
        service.deliveries(None, &Page::First, 1).unwrap().pop()?.attempts.pop()
    })
}

#[test]
fn a_command_gets_its_own_secrets_and_no_others() {
    let (sandbox, _engine) =
        engine("env > got; echo \"$PAGE_URL\"", "pass_env = 'PAGE_URL'", &[("TEAM", "ops")]);
    assert_eq!(attempt(&sandbox).output, "[secret]");
    let got = std::fs::read_to_string(sandbox.path("got")).unwrap();
    let passed: Vec<_> = SECRETS.iter().filter(|it| got.contains(it.1)).map(|it| it.0).collect();
    assert_eq!(passed, ["PAGE_URL"]);
    assert!(got.contains("TEAM=ops"));
}

#[test]
fn known_secrets_are_masked_wherever_a_command_has_them_from() {
    let script = "echo $COPY $(cat store.db.token) >&2; echo $CLOUD_API_KEY $DATABASE $USE_AUTH";
    let variables = [
        ("COPY", "for-the-board in-a-header"),
        ("CLOUD_API_KEY", "not-in-the-config"),
        ("DATABASE", "postgres://app:hunter2@db/app"),
        ("USE_AUTH", "true"),
    ];
    let (sandbox, _engine) = engine(script, "", &variables);
    assert_eq!(
        attempt(&sandbox).output,
        "[secret] [secret] [secret]\n[secret] postgres://app:[secret]@db/app true"
    );
}

#[test]
fn a_shells_quoting_and_splitting_hide_no_secret() {
    let script = "echo $PEM; echo \"$PEM\" | sed -n 2p; echo $SMTP_PASS $DB_PWD $OLDPWD_NOTE
        bash -xc 'true \"$LOGIN\"' 2>&1";
    let variables = [
        ("PEM", "-----BEGIN KEY-----\nfirstlineofkey\nend=\n-----END KEY-----\n"),
        ("LOGIN", "it's mine"),
        ("SMTP_PASS", "hunter2"),
        ("DB_PWD", "opens-the-base"),
        ("OLDPWD_NOTE", "/srv/checkout"),
    ];
    let (sandbox, _engine) = engine(script, "pass_env = ['PEM', 'LOGIN']", &variables);
    assert_eq!(
        attempt(&sandbox).output,
        "[secret]\n[secret]\n[secret] [secret] /srv/checkout\n+ true '[secret]'"
    );
}

#[test]
fn a_missing_secret_fails_the_attempt_before_the_command_runs() {
    let (sandbox, _engine) = engine("touch ran", "pass_env = ['NOT_SET']", &[]);
    let status = attempt(&sandbox).status;
    assert_eq!(status, "the environment variable NOT_SET is not set for the engine");
    assert!(!sandbox.path("ran").exists());
    let on_a_webhook = "[actions.a]\nwebhook_env = 'URL'\npass_env = ['KEY']";
    let error = Config::parse(on_a_webhook, sandbox.folder.path()).err().unwrap().to_string();
    assert!(error.contains("pass_env") && error.contains("webhook_env"), "{error}");
}

fn child_of_command(sandbox: &Sandbox) -> u32 {
    eventually("the child", || {
        std::fs::read_to_string(sandbox.path("child")).ok()?.strip_suffix('\n')?.parse().ok()
    })
}

/// An orphan that has ended stays a zombie where nobody reaps it.
fn is_running(pid: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[test]
fn what_a_command_started_ends_when_the_engine_is_killed() {
    let (sandbox, engine) =
        engine("cat > got; sleep 90 & echo $! > child; wait", "timeout = '1h'", &[]);
    let child = child_of_command(&sandbox);
    assert!(is_running(child));
    drop(engine);
    eventually("the child's end", || (!is_running(child)).then_some(()));
}

#[test]
fn what_a_finished_command_left_running_is_spared() {
    let script =
        "(while [ -e note.sh ] && [ ! -e go ]; do sleep 0.05; done; touch went) > log 2>&1 &";
    let (sandbox, engine) = engine(script, "", &[]);
    assert!(attempt(&sandbox).succeeded);
    drop(engine);
    sandbox.write("go", "");
    eventually("the job's last step", || sandbox.path("went").exists().then_some(()));
}
