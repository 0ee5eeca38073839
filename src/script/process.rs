//! One worker process, seen from its parent.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::answers;
use super::protocol::{self, FromWorker, worker_failure};
use super::request::{Call, Evaluation};
use crate::calendar::format_duration;
use crate::model::{Fault, LogLevel, Policy};
use crate::text::excerpt;
use crate::{platform, text};

/// Starting does not count against a script's deadline.
const START_WITHIN: Duration = Duration::from_secs(30);
/// How often a running script's use of the processor is looked at.
const CHECK_INTERVAL: Duration = Duration::from_millis(25);
/// A worker that gets no processor time is given up after its limit and this much more.
const STALL_ALLOWANCE: Duration = Duration::from_mins(1);
/// All that a worker gets of the environment: what it takes to find and load a program.
const KEPT_VARIABLES: [&str; 3] = ["PATH", "LD_LIBRARY_PATH", "SYSTEMROOT"];

#[derive(Debug)]
pub struct Process {
    child: Child,
    messages: Receiver<FromWorker>,
    pub memory_mib: u64,
}

/// Why a worker is of no further use.
#[derive(Clone, Copy, Debug)]
pub enum Stopped {
    TimedOut,
    Died,
}

impl Process {
    pub fn start(executable: &Path, memory_mib: u64) -> Result<Self, Fault> {
        let cannot_start = |cause: &dyn Display| Fault {
            message: text!(
                "The script worker {} did not start: {cause}. It must be waitdeck {}, or a program that calls script::serve_if_worker.",
                "Der Skriptprozess {} ist nicht gestartet: {cause}. Er muss waitdeck {} sein oder script::serve_if_worker aufrufen.",
                executable.display(),
                protocol::VERSION
            ),
            line: None,
        };
        let process = Self::spawn(executable, memory_mib).map_err(|error| cannot_start(&error))?;
        match process.messages.recv_timeout(START_WITHIN) {
            Ok(FromWorker::Ready(version)) if version == protocol::VERSION => Ok(process),
            Ok(FromWorker::Ready(version)) => Err(cannot_start(&format!("version {version}"))),
            _ => Err(process.cause_of_death().unwrap_or_else(|cause| cannot_start(&cause))),
        }
    }

    fn spawn(executable: &Path, memory_mib: u64) -> io::Result<Self> {
        let kept = KEPT_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(executable);
        command.args([protocol::WORKER_FLAG, &memory_mib.to_string()]).env_clear().envs(kept);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        platform::detach_from_terminal(&mut command, protocol::WORKER_NAME);
        let (sender, messages) = mpsc::channel();
        let mut process = Self { child: command.spawn()?, messages, memory_mib };
        let output = process.child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        // A pipe has no read with a deadline, but a channel has.
        std::thread::Builder::new().name("script-reader".into()).spawn(move || {
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                let Ok(message) = serde_json::from_str(&line) else { break };
                if sender.send(message).is_err() {
                    break;
                }
            }
        })?;
        Ok(process)
    }

    /// Runs the calls, and tells `done` of each as it ends. If the worker stops, `log` keeps the
    /// lines of the call that it was running.
    pub fn run(
        &mut self,
        calls: &[Call],
        is_seeded: bool,
        log: &mut Vec<(LogLevel, String)>,
        mut done: impl FnMut(Evaluation),
    ) -> Result<(), Stopped> {
        let jobs = calls.iter().map(|call| if is_seeded { call.seeded_job() } else { call.job() });
        self.send(&jobs.collect::<Vec<_>>())?;
        for call in calls {
            done(self.await_end(call, log)?);
        }
        Ok(())
    }

    fn await_end(
        &mut self,
        call: &Call,
        log: &mut Vec<(LogLevel, String)>,
    ) -> Result<Evaluation, Stopped> {
        let mut meter = TimeMeter::start(self.child.id());
        let allowed = call.scope.catalog.policy.script_timeout.to_std();
        loop {
            match self.messages.recv_timeout(CHECK_INTERVAL) {
                Ok(FromWorker::Done(ended, reads)) => {
                    return Ok(Evaluation { ended, log: std::mem::take(log), reads: Some(reads) });
                }
                Ok(FromWorker::Log(level, message)) => log.push((level, message)),
                Ok(FromWorker::Ask(question)) => {
                    let began = Instant::now();
                    let reply = answers::answer(question, &call.scope);
                    meter.answering += began.elapsed().min(CHECK_INTERVAL);
                    self.send(&reply)?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Ok(FromWorker::Ready(_)) | Err(RecvTimeoutError::Disconnected) => {
                    return Err(Stopped::Died);
                }
            }
            if meter.has_exceeded(allowed) {
                return Err(Stopped::TimedOut);
            }
        }
    }

    fn send(&mut self, message: &impl serde::Serialize) -> Result<(), Stopped> {
        let input = self.child.stdin.as_mut().ok_or(Stopped::Died)?;
        protocol::send(input, message).map_err(|_| Stopped::Died)
    }

    /// Ends the worker, and gives the fault for the script that it was running.
    pub fn into_fault(self, stopped: Stopped, policy: &Policy) -> Fault {
        match stopped {
            Stopped::Died => self.cause_of_death().unwrap_or_else(worker_failure),
            Stopped::TimedOut => Fault {
                message: text!(
                    "The script timed out after {}. Look for an endless loop, or raise script_timeout under [engine] in the config.",
                    "Das Skript wurde nach {} abgebrochen. Suchen Sie nach einer Endlosschleife oder erhöhen Sie script_timeout unter [engine] in der Konfiguration.",
                    format_duration(policy.script_timeout)
                ),
                line: None,
            },
        }
    }

    /// Gives the fault if the worker ran into a limit. The error is its exit status and stderr.
    fn cause_of_death(mut self) -> Result<Fault, String> {
        let _ = self.child.kill();
        let status = match self.child.wait() {
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        let mut stderr = String::new();
        if let Some(errors) = self.child.stderr.take() {
            let _ = errors.take(4096).read_to_string(&mut stderr);
        }
        let message = if stderr.contains("overflowed its stack") {
            text!(
                "The script nests too deeply. Flatten its brackets, data or recursion.",
                "Das Skript ist zu tief verschachtelt. Vereinfachen Sie Klammern, Daten oder Rekursion."
            )
        } else if stderr.contains("alloc") {
            text!(
                "The script needs more memory than its limit of {} MiB. Make it hold less, or raise script_memory_mib under [engine] in the config.",
                "Das Skript braucht mehr Speicher als die erlaubten {} MiB. Verkleinern Sie seine Daten oder erhöhen Sie script_memory_mib unter [engine] in der Konfiguration.",
                self.memory_mib
            )
        } else {
            return Err(format!("{status} {}", excerpt(stderr.trim())).trim_end().to_owned());
        };
        Ok(Fault { message, line: None })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Measures a script by processor time, so that a busy or suspended machine is not its fault.
struct TimeMeter {
    process_id: u32,
    last_check: Instant,
    /// The time that this process was awake to see pass.
    waited: Duration,
    /// The time spent here on the script's questions.
    answering: Duration,
    /// The worker's processor time at the first look. Most scripts end before it.
    used_before: Option<Duration>,
}

impl TimeMeter {
    fn start(process_id: u32) -> Self {
        Self {
            process_id,
            last_check: Instant::now(),
            waited: Duration::ZERO,
            answering: Duration::ZERO,
            used_before: None,
        }
    }

    fn has_exceeded(&mut self, allowed: Duration) -> bool {
        let passed = self.last_check.elapsed();
        if passed < CHECK_INTERVAL {
            return false;
        }
        self.last_check = Instant::now();
        // A long gap means that the machine was suspended, which does not count.
        self.waited += passed.min(2 * CHECK_INTERVAL);
        let used = match platform::processor_time(self.process_id) {
            Some(total) => total.saturating_sub(*self.used_before.get_or_insert(total)),
            None => self.waited,
        };
        used + self.answering > allowed || self.waited > allowed + STALL_ALLOWANCE
    }
}
