//! Starts a program in a session of its own.

use std::ffi::{CString, OsStr, c_char, c_int, c_short};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

/// `POSIX_SPAWN_SETSID`, which the libc crate lacks for macOS.
const NEW_SESSION: c_short = if cfg!(target_os = "macos") { 0x400 } else { 0x80 };

pub fn spawn_detached(program: &Path, args: &[&OsStr]) -> io::Result<()> {
    let mut words = vec![CString::new(program.as_os_str().as_bytes())?];
    for arg in args {
        words.push(CString::new(arg.as_bytes())?);
    }
    let mut variables = Vec::new();
    for (name, value) in std::env::vars_os() {
        variables.push(CString::new([name.as_bytes(), b"=", value.as_bytes()].concat())?);
    }
    spawn(&words, &variables)
}

/// `Command` can begin a session only by way of `fork`, which copies the hook's memory map first.
fn spawn(words: &[CString], variables: &[CString]) -> io::Result<()> {
    let argv = null_terminated(words);
    let envp = null_terminated(variables);
    let mut actions = MaybeUninit::uninit();
    let mut attributes = MaybeUninit::uninit();
    let actions = actions.as_mut_ptr();
    let attributes = attributes.as_mut_ptr();
    // SAFETY: both structures are initialised before use and destroyed after it. Both lists end in
    // a null pointer, and their strings outlive the call.
    unsafe {
        check(libc::posix_spawn_file_actions_init(actions))?;
        check(libc::posix_spawnattr_init(attributes))?;
        let spawned = spawn_in_new_session(actions, attributes, &argv, &envp);
        libc::posix_spawnattr_destroy(attributes);
        libc::posix_spawn_file_actions_destroy(actions);
        spawned
    }
}

/// # Safety
/// Both structures must be initialised, and both lists must be live strings and then a null.
unsafe fn spawn_in_new_session(
    actions: *mut libc::posix_spawn_file_actions_t,
    attributes: *mut libc::posix_spawnattr_t,
    argv: &[*mut c_char],
    envp: &[*mut c_char],
) -> io::Result<()> {
    let null = c"/dev/null".as_ptr();
    let mut pid = 0;
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        for fd in 0..=2 {
            check(libc::posix_spawn_file_actions_addopen(actions, fd, null, libc::O_RDWR, 0))?;
        }
        check(libc::posix_spawnattr_setflags(attributes, NEW_SESSION))?;
        let (argv, envp) = (argv.as_ptr(), envp.as_ptr());
        check(libc::posix_spawn(&mut pid, *argv, actions, attributes, argv, envp))
    }
}

fn null_terminated(texts: &[CString]) -> Vec<*mut c_char> {
    let mut list: Vec<_> = texts.iter().map(|text| text.as_ptr().cast_mut()).collect();
    list.push(null_mut());
    list
}

fn check(code: c_int) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}
