//! A command and whatever it starts, which must not outlive an attempt that is cut short.

use std::io;
use std::process::{Command, Stdio};

use tokio::io::AsyncWriteExt;
use tokio::process::Child;

use crate::platform;

/// A shell script that reads the id of a process group, and kills that group when its input ends.
/// The system ends that input when the engine dies, also by a signal that the engine cannot catch.
const GUARD: &str = r#"read -r group || exit; read -r _; kill -9 "-$group""#;

/// A running command's process group. Dropping it kills the group, unless it was released.
pub struct ProcessGroup {
    leader: Option<u32>,
    /// The shell that runs `GUARD`. A system without a shell has none.
    guard: Option<Child>,
}

impl ProcessGroup {
    pub async fn start(mut command: Command) -> io::Result<(Self, Child)> {
        let guard = start_guard().ok();
        platform::lead_group_and_die_with_parent(&mut command);
        let child = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
        let mut process_group = Self { leader: child.id(), guard };
        let to_guard = process_group.guard.as_mut().and_then(|guard| guard.stdin.as_mut());
        if let (Some(to_guard), Some(leader)) = (to_guard, process_group.leader) {
            // The command runs already, so a guard that has died must not fail the attempt.
            let _ = to_guard.write_all(format!("{leader}\n").as_bytes()).await;
        }
        Ok((process_group, child))
    }

    /// Spares the group. A command that has ended by itself meant to leave what is still running.
    pub async fn release(mut self) {
        self.leader = None;
        if let Some(guard) = &mut self.guard {
            let _ = guard.kill().await;
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        if let Some(leader) = self.leader {
            platform::kill_group(leader);
        }
        if let Some(guard) = &mut self.guard {
            let _ = guard.start_kill();
        }
    }
}

fn start_guard() -> io::Result<Child> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", GUARD]).env_clear();
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, it survives a signal to the engine's whole group.
    platform::detach_from_terminal(&mut shell, "sh");
    tokio::process::Command::from(shell).spawn()
}
