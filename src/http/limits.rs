//! The most that a caller may send, ask for or keep waiting.

use std::time::Duration;

/// In bytes. Twice the limit on a record, which leaves room for escapes.
pub const BODY: usize = 2 * 1024 * 1024;
/// The body of a batch or an import, in bytes.
pub const BULK_BODY: usize = 16 * 1024 * 1024;
/// Timers in a batch.
pub const BATCH: usize = 10_000;
/// The request line and headers, in bytes.
pub const HEAD: usize = 32 * 1024;
/// It also ends a connection that stays idle.
pub const HEAD_TIME: Duration = Duration::from_secs(10);
/// The longest silence within a body.
pub const BODY_PAUSE: Duration = Duration::from_secs(10);
pub const BODY_TIME: Duration = Duration::from_secs(60);
/// Well under the 1,024 open files that a process usually gets.
pub const CONNECTIONS: usize = 512;
pub const PAGE: usize = 1000;
pub const DEFAULT_PAGE: usize = 100;
/// Stretches of a chart, and days of a schedule.
pub const STRETCHES: usize = 1000;
/// How long requests under way may take once the server is told to stop.
pub const STOP_TIME: Duration = Duration::from_secs(5);
