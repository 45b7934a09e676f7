//! Starts a program outside the host's console and job.

use std::ffi::OsStr;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW,
};

/// A hidden console of its own. With none at all, each program that it starts would open a window.
const OWN_CONSOLE: u32 = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;

pub fn spawn_detached(program: &Path, args: &[&OsStr]) -> io::Result<()> {
    keep_pipes_from_children();
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // A host may end its whole job when it exits. Some jobs let nobody leave.
    if command.creation_flags(OWN_CONSOLE | CREATE_BREAKAWAY_FROM_JOB).spawn().is_err() {
        command.creation_flags(OWN_CONSOLE).spawn()?;
    }
    Ok(())
}

/// A child inherits these even when it is given others, and the host would wait until it exits.
fn keep_pipes_from_children() {
    let handles =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for handle in handles {
        // SAFETY: the call takes no pointer, and fails harmlessly for a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
