//! A real terminal: a tmux server of the test's own, with one command in it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{BINARY, Home, Run};

/// What follows the command's output, with its exit code.
pub const EXITED: &str = "exited with";

pub struct Screen<'a> {
    home: &'a Home,
    socket: PathBuf,
}

impl Home {
    /// Runs the binary in a terminal. Its settings before and after are saved, for `is_restored`.
    pub fn screen(&self, columns: u16, rows: u16, args: &[&str]) -> Screen<'_> {
        let socket = self.root.join(format!("tmux-{}", fastrand::u32(..)));
        let screen = Screen { home: self, socket };
        let script = format!(
            r#"stty -g >~/before; "$0" "$@"; code=$?; stty -g >~/after; echo {EXITED} $code; cat"#
        );
        let (columns, rows) = (columns.to_string(), rows.to_string());
        let new = ["-f", "/dev/null", "new", "-d", "-x", &columns, "-y", &rows];
        screen.tmux(&[&new[..], &["sh", "-c", &script, BINARY], args].concat());
        screen
    }
}

impl Screen<'_> {
    #[track_caller]
    pub fn tmux(&self, args: &[&str]) -> String {
        let mut tmux = self.home.program("tmux");
        Run::of(tmux.arg("-uS").arg(&self.socket).args(args), "").ok().stdout
    }

    /// Each is the name of a key, as tmux has it, or else a text.
    pub fn press(&self, keys: &[&str]) -> &Self {
        self.tmux(&[&["send-keys"], keys].concat());
        self
    }

    /// Waits until all of them are on the screen, and returns it.
    #[track_caller]
    pub fn shows(&self, texts: &[&str]) -> String {
        self.when(&format!("{texts:?}"), |shown| texts.iter().all(|text| shown.contains(text)))
    }

    #[track_caller]
    pub fn when(&self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        let (started, mut last) = (Instant::now(), String::new());
        loop {
            // Seen twice, it is no half-drawn screen.
            let shown = self.tmux(&["capture-pane", "-p"]);
            if shown == last && holds(&shown) {
                return shown;
            }
            assert!(started.elapsed() < Duration::from_secs(60), "no {what} in:\n{shown}");
            last = shown;
            std::thread::sleep(Duration::from_millis(25));
        }
    }

    /// With the escape sequences of its colours and attributes.
    pub fn styled(&self) -> String {
        self.tmux(&["capture-pane", "-pe"])
    }

    /// What a command printed, once it has ended.
    #[track_caller]
    pub fn output(&self) -> String {
        self.shows(&[EXITED]).split(EXITED).next().unwrap().to_owned()
    }

    #[track_caller]
    pub fn is_restored(&self) -> bool {
        self.shows(&[EXITED]);
        let settings = |name| std::fs::read(self.home.root.join(name)).unwrap();
        settings("before") == settings("after")
            && self.tmux(&["display", "-p", "#{alternate_on} #{cursor_flag}"]) == "0 1\n"
    }
}

impl Drop for Screen<'_> {
    fn drop(&mut self) {
        let _ = self.home.program("tmux").arg("-S").arg(&self.socket).arg("kill-server").output();
    }
}
