//! BullMQ on Redis, and bare SQLite as the limit.

use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use crate::figures::{PATIENCE, per_second, poll};
use crate::process::{Running, output};
use crate::{Options, Result};

const BULLMQ: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/bullmq");

/// An empty Redis on loopback that syncs each write.
pub struct BullMq {
    pub redis: Running,
    port: u16,
    _folder: tempfile::TempDir,
}

impl BullMq {
    pub fn start(options: &Options) -> Result<Self> {
        let folder = options.scratch()?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--hz", "500"]);
        command.args(["--appendonly", "yes", "--appendfsync", "always"]);
        // Snapshots and rewrites of the log would only slow it down here.
        command.args(["--save", "", "--auto-aof-rewrite-percentage", "0"]);
        let mut redis = Running(command.current_dir(&folder).stdout(Stdio::null()).spawn()?);
        poll("Redis", || match redis.0.try_wait()? {
            Some(status) => Err(format!("redis-server ended, {status}").into()),
            None => Ok(TcpStream::connect(("127.0.0.1", port)).is_ok()),
        })?;
        Ok(Self { redis, port, _folder: folder })
    }

    /// The figures of one of the measures in `measure.js`.
    pub fn measure(&self, name: &str, numbers: &[usize]) -> Result<Vec<f64>> {
        let mut command = Command::new("timeout");
        command.arg(PATIENCE.as_secs().to_string()).args(["node", "measure.js"]);
        command.args([&self.port.to_string(), name]).args(numbers.iter().map(usize::to_string));
        Ok(serde_json::from_str(&output(command.current_dir(BULLMQ))?)?)
    }

    pub fn rate(&self, name: &str, numbers: &[usize]) -> Result<f64> {
        Ok(self.measure(name, numbers)?.pop().ok_or("BullMQ gave no figure")?)
    }

    pub fn versions() -> Result<String> {
        let script =
            "`BullMQ ${require('./package.json').dependencies.bullmq} on Node ${process.version}`";
        let bullmq = output(Command::new("node").args(["-p", script]).current_dir(BULLMQ))?;
        let redis = output(Command::new("redis-server").arg("--version"))?;
        let redis = redis.split(['=', ' ']).nth(3).unwrap_or_default();
        Ok(format!("{bullmq}, Redis {redis}"))
    }
}

/// Rows a second into one table with no index and no history, as durable as waitdeck's store.
pub fn sqlite_rate(options: &Options, count: usize, per_commit: usize) -> Result<f64> {
    let folder = options.scratch()?;
    let database = rusqlite::Connection::open(folder.path().join("bare.db"))?;
    database.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         CREATE TABLE timers (id INTEGER PRIMARY KEY, name TEXT, due INTEGER)",
    )?;
    let mut insert = database.prepare("INSERT INTO timers (name, due) VALUES (?, ?)")?;
    per_second(count, || {
        for from in (0..count).step_by(per_commit) {
            let transaction = database.unchecked_transaction()?;
            for index in from..count.min(from + per_commit) {
                insert.execute((format!("timer {index}"), index as i64))?;
            }
            transaction.commit()?;
        }
        Ok(())
    })
}
