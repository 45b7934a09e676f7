//! Starts this program again, so that it outlives a hook.

use std::ffi::{CString, OsStr, c_char, c_int, c_short};
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::null_mut;

use anyhow::{Context, Result};

/// `POSIX_SPAWN_SETSID`, which the libc crate lacks for macOS.
const NEW_SESSION: c_short = if cfg!(target_os = "macos") { 0x400 } else { 0x80 };

/// After an upgrade, this is the path of the new file.
pub fn own_program() -> Result<PathBuf> {
    let path = std::env::current_exe().context("cannot find this program's own path")?;
    Ok(path
        .to_str()
        .and_then(|path| path.strip_suffix(" (deleted)"))
        .map_or(path.clone(), PathBuf::from))
}

/// The new process has a session of its own, and holds none of the host's pipes.
pub fn spawn_detached(args: &[&OsStr]) -> Result<()> {
    let program = own_program()?;
    let words = [program.as_os_str()]
        .into_iter()
        .chain(args.iter().copied())
        .map(|word| CString::new(word.as_bytes()));
    let variables = std::env::vars_os()
        .map(|(name, value)| CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()));
    spawn(&words.collect::<Result<Vec<_>, _>>()?, &variables.collect::<Result<Vec<_>, _>>()?)
        .with_context(|| format!("cannot start {}", program.display()))
}

/// `Command` can begin a session only by way of `fork`, which copies the hook's memory map first.
fn spawn(words: &[CString], variables: &[CString]) -> io::Result<()> {
    let list = |texts: &[CString]| -> Vec<*mut c_char> {
        texts.iter().map(|text| text.as_ptr().cast_mut()).chain([null_mut()]).collect()
    };
    let check =
        |code: c_int| if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) };
    let (argv, envp) = (list(words), list(variables));
    let (mut actions, mut attributes, mut pid) = (MaybeUninit::uninit(), MaybeUninit::uninit(), 0);
    let (actions, attributes) = (actions.as_mut_ptr(), attributes.as_mut_ptr());
    // SAFETY: both structures are initialised before use and destroyed after it. Both lists end in a null
    // pointer, and their strings outlive the call.
    unsafe {
        check(libc::posix_spawn_file_actions_init(actions))?;
        check(libc::posix_spawnattr_init(attributes))?;
        let spawned = (0..=2)
            .try_for_each(|fd| {
                check(libc::posix_spawn_file_actions_addopen(
                    actions,
                    fd,
                    c"/dev/null".as_ptr(),
                    libc::O_RDWR,
                    0,
                ))
            })
            .and_then(|()| check(libc::posix_spawnattr_setflags(attributes, NEW_SESSION)))
            .and_then(|()| {
                check(libc::posix_spawn(
                    &mut pid,
                    argv[0],
                    actions,
                    attributes,
                    argv.as_ptr(),
                    envp.as_ptr(),
                ))
            });
        libc::posix_spawnattr_destroy(attributes);
        libc::posix_spawn_file_actions_destroy(actions);
        spawned
    }
}
