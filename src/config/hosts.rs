//! Where the agent hosts keep their files.

use std::env;
use std::path::{Path, PathBuf};

use super::variable;

/// Each is none only if there is neither a home folder nor a variable that names it.
#[derive(Clone, Debug)]
pub struct HostFolders {
    pub home: Option<PathBuf>,
    pub claude: Option<PathBuf>,
    /// `.claude.json`, which lies beside the default folder but inside a chosen one.
    pub claude_state: Option<PathBuf>,
    pub codex: Option<PathBuf>,
    pub gemini: Option<PathBuf>,
    /// The absolute folders of `PATH`.
    pub search_path: Vec<PathBuf>,
}

impl HostFolders {
    pub fn load(home: Option<&Path>) -> Self {
        let chosen = |name| variable(name).and_then(|path| std::path::absolute(path).ok());
        let in_home = |name| home.map(|home| home.join(name));
        let claude = chosen("CLAUDE_CONFIG_DIR");
        let search_path = env::var_os("PATH").unwrap_or_default();
        Self {
            home: home.map(Path::to_owned),
            claude_state: claude.as_deref().or(home).map(|folder| folder.join(".claude.json")),
            claude: claude.or_else(|| in_home(".claude")),
            codex: chosen("CODEX_HOME").or_else(|| in_home(".codex")),
            gemini: chosen("GEMINI_CLI_HOME")
                .map(|root| root.join(".gemini"))
                .or_else(|| in_home(".gemini")),
            search_path: env::split_paths(&search_path)
                .filter(|folder| folder.is_absolute())
                .collect(),
        }
    }
}
