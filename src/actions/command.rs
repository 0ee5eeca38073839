//! Runs a command with the message on its standard input.

use std::path::Path;
use std::process::Stdio;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use super::{Message, OUTPUT_LIMIT, Reply};
use crate::model::Action;
use crate::platform;

/// Kills the command and whatever it started, unless it ended by itself.
struct Family(Option<u32>);

impl Drop for Family {
    fn drop(&mut self) {
        if let Some(leader) = self.0 {
            platform::kill_group(leader);
        }
    }
}

pub async fn run(action: &Action, arguments: &[String], folder: &Path, message: &Message) -> Reply {
    let Some((program, arguments)) = arguments.split_first() else {
        return Reply::failed("the command is empty");
    };
    let mut command = std::process::Command::new(program);
    command
        .args(arguments)
        .env("WAITDECK_DELIVERY", &message.delivery)
        .env_remove("WAITDECK_TOKEN");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if folder.is_dir() {
        command.current_dir(folder);
    }
    platform::lead_group_until_we_die(&mut command);
    let mut child = match tokio::process::Command::from(command).kill_on_drop(true).spawn() {
        Ok(child) => child,
        Err(error) => return Reply::failed(format!("cannot start {program}: {error}")),
    };
    let mut family = Family(child.id());
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (mut printed, mut complaints) = (Vec::new(), Vec::new());
    let ending = {
        let talk = async {
            let feed = async {
                // A command is free not to read its input.
                let _ = stdin?.write_all(format!("{}\n", message.json).as_bytes()).await;
                Some(())
            };
            tokio::join!(
                feed,
                keep_start(stdout, &mut printed),
                keep_start(stderr, &mut complaints)
            );
        };
        let mut talk = std::pin::pin!(talk);
        let ending = async {
            tokio::select! {
                () = &mut talk => child.wait().await,
                status = child.wait() => {
                    // Something that it left running may hold the pipes open for good.
                    let _ = tokio::time::timeout(std::time::Duration::from_millis(100), talk).await;
                    status
                }
            }
        };
        tokio::time::timeout(action.timeout.to_std(), ending).await
    };
    let reply = match ending {
        Ok(Ok(status)) => {
            family.0 = None;
            let words =
                status.code().map_or_else(|| status.to_string(), |code| format!("exit {code}"));
            Reply { succeeded: status.success(), ..Reply::failed(words) }
        }
        Ok(Err(error)) => Reply::failed(error.to_string()),
        Err(_) => Reply::timed_out(action),
    };
    complaints.extend(printed);
    complaints.truncate(OUTPUT_LIMIT);
    Reply { output: String::from_utf8_lossy(&complaints).trim().to_owned(), ..reply }
}

/// Reads to the end, so that the command never blocks on a full pipe.
async fn keep_start(pipe: Option<impl AsyncRead + Unpin>, kept: &mut Vec<u8>) {
    if let Some(mut pipe) = pipe {
        let _ = (&mut pipe).take(OUTPUT_LIMIT as u64).read_to_end(kept).await;
        let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
    }
}
