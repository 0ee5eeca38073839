fn main() -> std::process::ExitCode {
    waitdeck::script::serve_if_worker();
    waitdeck::run_command_line()
}
