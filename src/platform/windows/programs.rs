//! Running other programs.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::ptr::null;

use anyhow::{Context, Result};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// Runs a command line that the person wrote.
pub fn shell(line: &str) -> Command {
    let mut shell = Command::new("cmd.exe");
    // With `/s`, the outer quotes are removed and the rest is read as it is.
    shell.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""));
    shell
}

/// Runs the command and exits with its status. Returns only if it cannot be started.
pub fn exec(command: &mut Command) -> io::Error {
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => return error,
    };
    // Ctrl-C reaches both processes, and is meant for the child.
    // SAFETY: with no handler, the call only sets a flag of this process.
    unsafe { SetConsoleCtrlHandler(None, 1) };
    match child.wait() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Processes that are killed, with their children, when this is dropped or this process dies.
pub struct ProcessGroup {
    job: OwnedHandle,
}

impl ProcessGroup {
    pub fn new() -> Result<Self> {
        let job = job_that_kills_on_close().context("cannot create a job object")?;
        Ok(Self { job })
    }

    /// Starts the command as a member of the group.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
        // SAFETY: both handles are open. The call fails for a child that has ended already.
        unsafe { AssignProcessToJobObject(self.job.as_raw_handle(), child.as_raw_handle()) };
        Ok(child)
    }
}

fn job_that_kills_on_close() -> io::Result<OwnedHandle> {
    // SAFETY: null asks for the default rights and no name.
    let handle = unsafe { CreateJobObjectW(null(), null()) };
    if handle.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is open, and nothing else owns it.
    let job = unsafe { OwnedHandle::from_raw_handle(handle) };
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (address, size) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
    // SAFETY: the address and the size are those of the structure that this class takes.
    if unsafe { SetInformationJobObject(handle, JobObjectExtendedLimitInformation, address, size) }
        == 0
    {
        return Err(io::Error::last_os_error());
    }
    Ok(job)
}
