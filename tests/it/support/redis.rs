//! A real Redis for one test at a time: the one in `ORION_TEST_REDIS_URL`, else a container where
//! Docker answers, else a local server. The product reaches it through a proxy that a test can cut.

use std::any::Any;
use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use redis::{Client, Cmd, FromRedisValue, cmd};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use testcontainers::GenericImage;
use testcontainers::core::IntoContainerPort;
use testcontainers::runners::SyncRunner;

use super::cluster::{Janitor, free_port};
use super::eventually;

/// The server's URL, and whatever keeps it running.
static SERVER: LazyLock<Mutex<(String, Box<dyn Any + Send>)>> = LazyLock::new(|| {
    let server = match std::env::var("ORION_TEST_REDIS_URL").ok().filter(|url| !url.is_empty()) {
        Some(url) => (url, Box::new(()) as _),
        None if Command::new("docker")
            .arg("info")
            .output()
            .is_ok_and(|output| output.status.success()) =>
        {
            container()
        }
        None => local(),
    };
    eventually("Redis accepts connections", || {
        Client::open(&*server.0).unwrap().get_connection().ok()
    });
    Mutex::new(server)
});

fn container() -> (String, Box<dyn Any + Send>) {
    let container =
        GenericImage::new("redis", "7-alpine").with_exposed_port(6379.tcp()).start().unwrap();
    let url = format!(
        "redis://{}:{}",
        container.get_host().unwrap(),
        container.get_host_port_ipv4(6379).unwrap()
    );
    (
        url,
        Box::new((
            Janitor::new(Command::new("sh"), r#"docker rm -fv "$0""#, &[Path::new(container.id())]),
            container,
        )),
    )
}

fn local() -> (String, Box<dyn Any + Send>) {
    let found = Command::new("redis-server").arg("--version").output();
    found.expect(
        "these tests need Redis: install redis-server, start Docker or set ORION_TEST_REDIS_URL",
    );
    let port = free_port().to_string();
    let script =
        r#"redis-server --bind 127.0.0.1 --port "$0" --save '' </dev/null & read _; kill $!"#;
    (
        format!("redis://127.0.0.1:{port}"),
        Box::new(Janitor::running(Command::new("sh"), script, &[Path::new(&port)])),
    )
}

#[derive(Clone, Copy)]
pub enum Network {
    Up,
    /// Connections are closed.
    Down,
    /// Connections stay open and carry nothing.
    Silent,
}

pub struct Redis {
    client: Client,
    network: Arc<AtomicU8>,
    /// Through the proxy.
    pub url: String,
    turn: MutexGuard<'static, (String, Box<dyn Any + Send>)>,
}

impl Redis {
    /// Deletes the product's keys, and no others.
    pub fn new() -> Self {
        let turn = SERVER.lock().unwrap_or_else(PoisonError::into_inner);
        let mut redis = Self {
            client: Client::open(&*turn.0).unwrap(),
            network: Arc::default(),
            url: String::new(),
            turn,
        };
        redis.url = redis.proxy("redis", None);
        redis.lose_data();
        redis
    }

    /// A `rediss://` URL of the same server.
    pub fn tls_url(&self, certificate: &Path, key: &Path) -> String {
        #[expect(deprecated, reason = "the product uses ring too")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap();
        let (chain, key) = (
            vec![CertificateDer::from_pem_file(certificate).unwrap()],
            PrivateKeyDer::from_pem_file(key).unwrap(),
        );
        self.proxy(
            "rediss",
            Some(Arc::new(builder.with_no_client_auth().with_single_cert(chain, key).unwrap())),
        )
    }

    pub fn set(&self, network: Network) {
        self.network.store(network as u8, Ordering::SeqCst);
    }

    pub fn query<T: FromRedisValue>(&self, command: &Cmd) -> T {
        command.query(&mut self.client.get_connection().unwrap()).unwrap()
    }

    pub fn keys(&self) -> Vec<String> {
        self.query(cmd("KEYS").arg("orion-hook:*"))
    }

    pub fn lose_data(&self) {
        self.keys().iter().for_each(|key| self.query(cmd("DEL").arg(key)));
    }

    fn proxy(&self, scheme: &str, tls: Option<Arc<ServerConfig>>) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (target, network) =
            (self.client.get_connection_info().addr().to_string(), Arc::clone(&self.network));
        let rest = self.turn.0.split_once("://").unwrap().1;
        let (login, place) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
        let url = format!(
            "{scheme}://{login}{}{}",
            listener.local_addr().unwrap(),
            place.find('/').map_or("", |at| &place[at..])
        );
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, network, tls) =
                    (TcpStream::connect(&target).unwrap(), Arc::clone(&network), tls.clone());
                for socket in [&client, &server] {
                    socket.set_read_timeout(Some(Duration::from_millis(2))).unwrap();
                    socket.set_nodelay(true).unwrap();
                }
                thread::spawn(move || match tls {
                    Some(tls) => carry(
                        StreamOwned::new(ServerConnection::new(tls).unwrap(), client),
                        server,
                        &network,
                    ),
                    None => carry(client, server, &network),
                });
            }
        });
        url
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.set(Network::Down);
    }
}

fn carry(mut client: impl Read + Write, mut server: TcpStream, network: &AtomicU8) {
    let mut buffer = vec![0; 1 << 16];
    let mut pass = |from: &mut dyn Read, to: &mut dyn Write| match from.read(&mut buffer) {
        Ok(count) => count > 0 && to.write_all(&buffer[..count]).is_ok(),
        Err(error) => {
            matches!(
                error.kind(),
                ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted
            )
        }
    };
    loop {
        match network.load(Ordering::SeqCst) {
            state if state == Network::Silent as u8 => thread::sleep(Duration::from_millis(10)),
            state
                if state == Network::Up as u8
                    && pass(&mut client, &mut server)
                    && pass(&mut server, &mut client) => {}
            _ => return,
        }
    }
}
