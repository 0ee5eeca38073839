//! Runs a command with the message on its standard input.

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;
use tokio::time::timeout;

use super::client::Client;
use super::environment::required;
use super::message::{Message, Reply, cut_to_limit};
use super::process_group::ProcessGroup;
use super::secrets::Secrets;
use crate::model::{Action, Target};

/// How long output is still read after the command has exited. Something that it left running may
/// hold the pipes open for good.
const OUTPUT_GRACE: Duration = Duration::from_millis(100);

/// The start of what a command has printed. It outlives a timeout, so that the reply can show it.
#[derive(Default)]
struct Output {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

pub async fn run(action: &Action, message: &Message, client: &Client) -> Reply {
    let Target::Command { arguments, folder, own_secrets, other_secrets } = &action.target else {
        return Reply::failed("not a command");
    };
    let Some((program, arguments)) = arguments.split_first() else {
        return Reply::failed("the command is empty");
    };
    if let Some(unset) = own_secrets.iter().find_map(|name| required(name).err()) {
        return Reply::failed(unset);
    }
    let mut command = Command::new(program);
    command.args(arguments).env("WAITDECK_DELIVERY", &message.delivery);
    for name in other_secrets {
        command.env_remove(name);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if folder.is_dir() {
        command.current_dir(folder);
    }
    let mut secrets = Secrets::in_environment(&[&own_secrets[..], other_secrets].concat());
    secrets.add(&client.main_token().unwrap_or_default());
    let (group, mut child) = match ProcessGroup::start(command).await {
        Ok(started) => started,
        Err(error) => return Reply::failed(format!("cannot start {program}: {error}")),
    };
    let mut output = Output::default();
    let running = feed_and_wait(&mut child, message, secrets.bytes_to_read(), &mut output);
    let reply = match timeout(action.timeout.to_std(), running).await {
        Ok(Ok(status)) => {
            group.release().await;
            let words =
                status.code().map_or_else(|| status.to_string(), |code| format!("exit {code}"));
            Reply { succeeded: status.success(), ..Reply::failed(words) }
        }
        Ok(Err(error)) => Reply::failed(error.to_string()),
        Err(_) => Reply::timed_out(action),
    };
    let masked = secrets.mask(&output.stderr) + &secrets.mask(&output.stdout);
    Reply { output: cut_to_limit(&masked), ..reply }
}

/// Writes the message to the command and waits for its exit. Meanwhile it keeps up to `most` bytes
/// of each of its outputs.
async fn feed_and_wait(
    child: &mut Child,
    message: &Message,
    most: usize,
    output: &mut Output,
) -> io::Result<ExitStatus> {
    let stdin = child.stdin.take();
    let feed = async {
        if let Some(mut stdin) = stdin {
            // A command is free not to read its input.
            let _ = stdin.write_all(format!("{}\n", message.json).as_bytes()).await;
        }
    };
    let read_stdout = keep_start(child.stdout.take(), most, &mut output.stdout);
    let read_stderr = keep_start(child.stderr.take(), most, &mut output.stderr);
    let mut pipes = std::pin::pin!(async { tokio::join!(feed, read_stdout, read_stderr) });
    tokio::select! {
        _ = &mut pipes => child.wait().await,
        status = child.wait() => {
            let _ = timeout(OUTPUT_GRACE, pipes).await;
            status
        }
    }
}

/// Keeps the first `most` bytes of a pipe. It reads to the end, so that the command never blocks on
/// a full pipe.
async fn keep_start(pipe: Option<impl AsyncRead + Unpin>, most: usize, start: &mut Vec<u8>) {
    if let Some(mut pipe) = pipe {
        let _ = (&mut pipe).take(most as u64).read_to_end(start).await;
        let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
    }
}
