//! What the unit tests of several modules share.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

/// Scripts need a worker, which a test binary cannot be. Cargo tells a unit test nothing of the
/// real binary, but builds it one folder above.
pub fn script_worker() -> PathBuf {
    let tests = std::env::current_exe().unwrap();
    let binary = tests.parent().unwrap().with_file_name(format!("waitdeck{EXE_SUFFIX}"));
    assert!(binary.exists(), "`cargo test --lib` needs `cargo build` first");
    binary
}
