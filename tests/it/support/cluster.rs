//! Throwaway PostgreSQL and PgBouncer servers on free loopback ports.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub const PASSWORD: &str = "correct-horse";
const STARTUP: Duration = Duration::from_secs(120);

/// A local server that a test may stop, crash and configure. TCP takes SCRAM; its socket is trusted.
pub struct Cluster {
    pub dir: PathBuf,
    pub port: u16,
    server: Option<Child>,
    _janitor: Janitor,
}

impl Cluster {
    pub fn start() -> Self {
        Self::start_with(|_| {})
    }

    pub fn start_with(prepare: impl FnOnce(&Self)) -> Self {
        let dir = server_folder();
        let clean_up = r#""$1" stop -s -m immediate -D "$0/data"; rm -rf "$0""#;
        let janitor =
            Janitor::new(unprivileged("sh"), clean_up, &[&dir, &server_program("pg_ctl")]);
        let mut cluster = Self { dir, port: free_port(), server: None, _janitor: janitor };
        let password_file = cluster.write("password", PASSWORD);
        run(unprivileged(server_program("initdb"))
            .args(["-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync"])
            .args(["--auth-local=trust", "--auth-host=scram-sha-256", "--pwfile"])
            .args([password_file, cluster.dir.join("data")]));
        // A killed server loses nothing without fsync; only a killed machine would.
        cluster.configure(&format!(
            "listen_addresses = '127.0.0.1'\nunix_socket_directories = '{}'\nfsync = off\nshared_buffers = 16MB\nmax_connections = 200",
            cluster.dir.display()
        ));
        prepare(&cluster);
        cluster.resume();
        cluster
    }

    pub fn url(&self) -> String {
        format!("postgresql://postgres:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// Adds lines to postgresql.conf.
    pub fn configure(&self, lines: &str) {
        let path = self.dir.join("data/postgresql.conf");
        fs::write(&path, format!("{}\n{lines}\n", fs::read_to_string(&path).unwrap())).unwrap();
    }

    /// Writes a file that only the server's user can read.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        write_private(&self.dir.join(name), content)
    }

    /// Ends the server without a checkpoint.
    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            let pid = rustix::process::Pid::from_child(&server);
            rustix::process::kill_process(pid, rustix::process::Signal::QUIT).unwrap();
            server.wait().unwrap();
        }
    }

    pub fn kill_and_restart(&mut self) {
        let mut server = self.server.take().unwrap();
        server.kill().unwrap();
        server.wait().unwrap();
        self.resume();
    }

    /// Starts it again until it stays up, which it does not while a killed server's children linger.
    pub fn resume(&mut self) {
        let (started, log) = (Instant::now(), self.dir.join("log"));
        let socket = format!("host={} port={} user=postgres", self.dir.display(), self.port);
        while postgres::Client::connect(&socket, postgres::NoTls).is_err() || self.server.is_none()
        {
            if self.server.as_mut().is_none_or(|server| server.try_wait().unwrap().is_some()) {
                let mut command = unprivileged(server_program("postgres"));
                command.arg("-D").arg(self.dir.join("data")).args(["-p", &self.port.to_string()]);
                self.server =
                    Some(command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap());
            }
            assert!(
                started.elapsed() < STARTUP,
                "PostgreSQL did not start: {:?}",
                fs::read_to_string(&log)
            );
            std::thread::sleep(Duration::from_millis(25));
        }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.stop();
    }
}

/// PgBouncer in transaction mode, with two server connections for all of its clients.
pub struct Pooler {
    pub port: u16,
    _janitor: Janitor,
}

impl Pooler {
    pub fn before(cluster: &Cluster) -> Self {
        let (dir, port) = (server_folder(), free_port());
        write_private(&dir.join("users"), format!("\"postgres\" \"{PASSWORD}\"\n"));
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = {}/users\npool_mode = transaction\n\
             default_pool_size = 2\nserver_round_robin = 1\nignore_startup_parameters = options,search_path\n",
            cluster.port,
            dir.display()
        );
        write_private(&dir.join("pgbouncer.ini"), settings);
        let program = installed("pgbouncer", "pgbouncer", || vec!["/usr/sbin".into()]);
        let script =
            r#""$1" -q "$0/pgbouncer.ini" </dev/null & read _; kill $!; wait; rm -rf "$0""#;
        let janitor = Janitor::running(unprivileged("sh"), script, &[&dir, &program]);
        super::eventually("PgBouncer", || TcpStream::connect(("127.0.0.1", port)).ok());
        Self { port, _janitor: janitor }
    }
}

/// A shell that cleans up when its stdin closes, so also after a static's or a killed test's end.
pub struct Janitor(Child);

impl Janitor {
    pub fn new(shell: Command, clean_up: &str, arguments: &[&Path]) -> Self {
        Self::running(shell, &format!("read _; {clean_up}"), arguments)
    }

    pub fn running(mut shell: Command, script: &str, arguments: &[&Path]) -> Self {
        shell.args(["-c", script]).args(arguments).process_group(0);
        Self(
            shell
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

/// A port below the range from which the system picks its own, so that none of those takes it
/// while a server is down.
pub fn free_port() -> u16 {
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    std::iter::repeat_with(|| fastrand::u16(12_000..32_000)).find(is_free).unwrap()
}

pub fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Neither server runs as root.
fn server_user() -> Option<u32> {
    const NOBODY: u32 = 65_534;
    rustix::process::geteuid().is_root().then_some(NOBODY)
}

fn unprivileged(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C").current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null());
    if let Some(user) = server_user() {
        command.uid(user).gid(user);
    }
    command
}

/// In /tmp itself, which the server's user can reach and which keeps the socket's path short.
fn server_folder() -> PathBuf {
    let dir = tempfile::Builder::new().prefix("orion-pg-").tempdir_in("/tmp").unwrap().keep();
    chown(&dir, server_user(), server_user()).unwrap();
    dir
}

fn write_private(path: &Path, content: impl AsRef<[u8]>) -> PathBuf {
    fs::write(path, content).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o600)).unwrap();
    chown(path, server_user(), server_user()).unwrap();
    path.to_owned()
}

pub fn server_program(name: &str) -> PathBuf {
    let versions = || fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let initdb = installed("initdb", "postgresql", || {
        versions().map(|version| version.path().join("bin")).collect()
    });
    dunce::canonicalize(initdb).unwrap().with_file_name(name)
}

/// Finds a program in `folders` or on the PATH, installing its package if it is in neither.
pub fn installed(program: &str, package: &str, folders: impl Fn() -> Vec<PathBuf>) -> PathBuf {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _alone = INSTALLING.lock();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let find = || {
        let folders = folders().into_iter().chain(std::env::split_paths(&path));
        folders.map(|folder| folder.join(program)).find(|file| file.exists())
    };
    find().unwrap_or_else(|| {
        run(Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/require.sh")).arg(package));
        find().unwrap_or_else(|| panic!("these tests need {program} on the PATH"))
    })
}
