//! The most that a caller may send, ask for or keep waiting.

use std::time::Duration;

/// The size of a body in bytes. It is twice the limit on a record, which leaves room for escapes.
pub const BODY: usize = 2 * 1024 * 1024;
/// The size of a batch's or an import's body in bytes.
pub const BULK_BODY: usize = 16 * 1024 * 1024;
/// The number of timers in a batch.
pub const BATCH: usize = 10_000;
/// The number of rows in an import of records.
pub const IMPORTED_ROWS: usize = 100_000;
/// The size of the request line and the headers in bytes.
pub const HEAD: usize = 32 * 1024;
/// The time for the headers to arrive. It also ends a connection that stays idle.
pub const HEAD_TIME: Duration = Duration::from_secs(10);
/// The longest silence within a body.
pub const BODY_PAUSE: Duration = Duration::from_secs(10);
pub const BODY_TIME: Duration = Duration::from_mins(1);
/// The open connections stay well under the 1,024 files that a process usually gets.
pub const CONNECTIONS: u16 = 512;
pub const PAGE: usize = 1000;
pub const DEFAULT_PAGE: usize = 100;
/// The number of stretches in a chart, and of days in a schedule's reply.
pub const STRETCHES: usize = 1000;
/// How many stories are played at once, and how many futures of runs. Further ones wait.
pub const SIMULATIONS: usize = 2;
/// How long requests under way may take once the server is told to stop.
pub const STOP_TIME: Duration = Duration::from_secs(5);
