//! Everything that differs between operating systems.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;

use crate::calendar::Zone;

/// Options under which a new file is readable by its owner alone.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Creates a folder and its parents, each open to its owner alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// The login name, for the history's actor.
pub fn user_name() -> String {
    ["USER", "LOGNAME", "USERNAME"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|user| !user.is_empty()))
        .unwrap_or_else(|| "operator".to_owned())
}

/// A path that starts this very program, even after an upgrade has replaced its file.
pub fn own_executable() -> io::Result<std::path::PathBuf> {
    let image = Path::new("/proc/self/exe");
    if cfg!(target_os = "linux") && image.exists() {
        return Ok(image.to_owned());
    }
    std::env::current_exe()
}

/// Starts a child under `name` and out of reach of the terminal's ctrl-c and ctrl-z.
pub fn detach_from_terminal(command: &mut std::process::Command, name: &str) {
    #[cfg(unix)]
    {
        use std::os::unix::process::CommandExt;
        command.process_group(0).arg0(name);
    }
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        let _ = name;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_PROCESS_GROUP);
    }
}

/// Names this process for `top`, caps its heap and forbids core dumps, as far as the system can.
pub fn confine_process(name: &str, heap_bytes: u64) {
    if cfg!(target_os = "linux") {
        let _ = std::fs::write("/proc/self/comm", name);
    }
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        // This fails only where a stricter limit is in force already.
        for (resource, most) in [(Resource::Data, heap_bytes), (Resource::Core, 0)] {
            let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
        }
    }
    #[cfg(not(unix))]
    let _ = heap_bytes;
}

/// The machine's zone, from `TZ` or else the system. A setting that names no zone, such as
/// `CET-1CEST`, gives `Zone::UNKNOWN`, so that it is not taken for UTC.
pub fn machine_zone() -> Zone {
    let setting = std::env::var_os("TZ").map(|tz| tz.to_string_lossy().into_owned());
    let name = match setting.as_deref().map(|tz| tz.trim_start_matches(':')) {
        Some("" | "UTC0") => return Zone::UTC,
        Some("/etc/localtime") | None => match iana_time_zone::get_timezone() {
            Ok(name) => name,
            // Without any setting, as in most containers, the C library uses UTC.
            Err(_) if cfg!(unix) && !Path::new("/etc/localtime").exists() => return Zone::UTC,
            Err(_) => return Zone::UNKNOWN,
        },
        Some(name) => name.to_owned(),
    };
    name.rsplit("zoneinfo/").next().and_then(Zone::named).unwrap_or(Zone::UNKNOWN)
}

/// What a service manager or a terminal asks of a server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerSignal {
    Stop,
    Reload,
}

/// SIGTERM and SIGINT stop, and SIGHUP reloads. They are caught from this call on.
#[cfg(unix)]
pub fn server_signals() -> io::Result<impl AsyncFnMut() -> ServerSignal> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move || {
        tokio::select! {
            _ = terminate.recv() => ServerSignal::Stop,
            _ = interrupt.recv() => ServerSignal::Stop,
            _ = hangup.recv() => ServerSignal::Reload,
        }
    })
}

#[cfg(windows)]
pub fn server_signals() -> io::Result<impl AsyncFnMut() -> ServerSignal> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
        ServerSignal::Stop
    })
}

/// Makes a child lead a process group, and on Linux die with the thread that starts it.
pub fn lead_group_and_die_with_parent(command: &mut std::process::Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Signal, set_parent_process_death_signal};
        let bind = || Ok(set_parent_process_death_signal(Some(Signal::KILL))?);
        // SAFETY: between fork and exec the closure makes one system call and allocates nothing.
        unsafe { std::os::unix::process::CommandExt::pre_exec(command, bind) };
    }
    #[cfg(not(unix))]
    let _ = command;
}

/// Kills the process group that `leader` leads.
pub fn kill_group(leader: u32) {
    #[cfg(unix)]
    if let Some(leader) = rustix::process::Pid::from_raw(leader.cast_signed()) {
        let _ = rustix::process::kill_process_group(leader, rustix::process::Signal::KILL);
    }
    #[cfg(not(unix))]
    let _ = leader;
}

/// What ends a console.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConsoleSignal {
    /// The signal may have been meant for an editor that shares the terminal.
    Interrupt,
    End,
}

/// SIGINT and SIGQUIT interrupt, and SIGTERM and SIGHUP end. They are caught from this call on.
#[cfg(unix)]
pub fn console_signals() -> io::Result<impl AsyncFnMut() -> ConsoleSignal> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut quit = signal(SignalKind::quit())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => ConsoleSignal::Interrupt,
            _ = quit.recv() => ConsoleSignal::Interrupt,
            _ = terminate.recv() => ConsoleSignal::End,
            _ = hangup.recv() => ConsoleSignal::End,
        }
    })
}

#[cfg(windows)]
pub fn console_signals() -> io::Result<impl AsyncFnMut() -> ConsoleSignal> {
    let mut close = tokio::signal::windows::ctrl_close()?;
    Ok(async move || {
        close.recv().await;
        ConsoleSignal::End
    })
}

/// Stops this job as ctrl-z would, and returns when the shell resumes it.
pub fn suspend_job() {
    #[cfg(unix)]
    let _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
}

/// Acts as if the window had been resized, which ends a wait for terminal events.
pub fn announce_resize() {
    #[cfg(unix)]
    let _ =
        rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::WINCH);
}

/// The editor to use when neither `VISUAL` nor `EDITOR` names one.
pub const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

/// The bytes that may still be written on the file system of `path`, where the system tells.
pub fn free_space(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    {
        let disk = rustix::fs::statvfs(path).ok().filter(|disk| disk.f_blocks > 0)?;
        Some(disk.f_bavail.saturating_mul(disk.f_frsize))
    }
    #[cfg(not(unix))]
    {
        let _ = path;
        None
    }
}

/// The processor time that another process has used, where the system tells.
pub fn processor_time(process: u32) -> Option<std::time::Duration> {
    // Linux counts it in hundredths of a second, in two fields after the program's name.
    let status = std::fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let fields = status.rsplit_once(") ")?.1.split(' ');
    let ticks: Option<u64> = fields.skip(11).take(2).map(|field| field.parse::<u64>().ok()).sum();
    Some(std::time::Duration::from_millis(ticks? * 10))
}

/// Tells a file from another that has taken its name. Windows lets no open file be replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl FileId {
    pub fn of(metadata: &std::fs::Metadata) -> Self {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            Self(metadata.dev(), metadata.ino())
        }
        #[cfg(not(unix))]
        {
            let _ = metadata;
            Self(0, 0)
        }
    }
}

/// A file's identity and size. It does not ask for the file's times: once Linux has shown those, it
/// stamps the next write more finely, and the flush after that takes a third longer.
pub fn id_and_size(path: &Path) -> io::Result<(FileId, u64)> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxFlags, makedev, statx};
        // Some containers refuse the call.
        if let Ok(found) = statx(CWD, path, AtFlags::empty(), StatxFlags::INO | StatxFlags::SIZE) {
            let device = makedev(found.stx_dev_major, found.stx_dev_minor);
            return Ok((FileId(device, found.stx_ino), found.stx_size));
        }
    }
    let metadata = std::fs::metadata(path)?;
    Ok((FileId::of(&metadata), metadata.len()))
}

/// Gives a file to the owner of `store` if root made it, so that the store's service can use it.
pub fn give_to_owner_of(store: &Path, file: &std::fs::File) -> io::Result<()> {
    #[cfg(unix)]
    if rustix::process::geteuid().is_root() {
        use std::os::unix::fs::MetadataExt;
        let of_store = std::fs::metadata(store)?;
        let of_file = file.metadata()?;
        // A file with a second name could be a hard link to one that must stay root's.
        if of_file.uid() != of_store.uid() && of_file.nlink() == 1 {
            std::os::unix::fs::fchown(file, Some(of_store.uid()), Some(of_store.gid()))?;
        }
    }
    #[cfg(not(unix))]
    let _ = (store, file);
    Ok(())
}

/// Options for a file that this program makes beside the store: private, and never through a link.
pub fn own_file() -> OpenOptions {
    let mut options = private_file();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        rustix::fs::OFlags::NOFOLLOW.bits().cast_signed(),
    );
    options
}
