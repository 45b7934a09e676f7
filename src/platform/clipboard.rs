//! Putting text on the clipboard, by whichever program does that here.

use std::io::{self, Write};
use std::process::Stdio;

use super::programs;

/// Each with the variable that shows that it has something to talk to.
const PROGRAMS: &[(Option<&str>, &str, &[&str])] = &[
    (Some("TMUX"), "tmux", &["load-buffer", "-w", "-"]),
    (Some("WAYLAND_DISPLAY"), "wl-copy", &[]),
    (Some("DISPLAY"), "xclip", &["-selection", "clipboard"]),
    (Some("DISPLAY"), "xsel", &["--input", "--clipboard"]),
    (None, "pbcopy", &[]),
    (None, "clip.exe", &[]),
];

/// Returns whether any of them took it.
pub fn copy(text: &str) -> bool {
    let mut is_copied = false;
    for (variable, program, args) in PROGRAMS {
        if variable.is_none_or(|name| std::env::var_os(name).is_some()) {
            is_copied |= give(program, args, text).unwrap_or(false);
        }
    }
    is_copied
}

fn give(program: &str, args: &[&str], text: &str) -> io::Result<bool> {
    let mut command = programs::command(program);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    let written = child.stdin.take().map(|mut stdin| stdin.write_all(text.as_bytes()));
    Ok(child.wait()?.success() && matches!(written, Some(Ok(()))))
}
