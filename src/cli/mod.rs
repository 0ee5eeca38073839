//! Arguments and output; wires the rest together.

pub fn main() -> std::process::ExitCode {
    todo!()
}
