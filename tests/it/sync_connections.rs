//! Connections as libpq's users write them.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::support::cluster::{Cluster, PASSWORD, Pooler, run};
use crate::support::postgres::Database;
use crate::support::{Home, Run, eventually, start};

#[test]
fn every_way_to_name_a_database_reaches_it() {
    let cluster = Cluster::start();
    let database = Database::on(&cluster, "memory");
    database.execute(r"CREATE ROLE ann SUPERUSER LOGIN PASSWORD 'p@ss/w:rd ''1'");
    let (port, socket) = (cluster.port, cluster.dir.display().to_string());
    let named = |url: String| Home::new().with("ORION_DATABASE_URL", url);
    let with_password_file = named(format!("postgresql://ann@127.0.0.1:{port}/memory"));
    let file =
        with_password_file.write(".pgpass", format!("127.0.0.1:{port}:*:ann:p@ss/w\\:rd '1\n"));
    std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o600)).unwrap();
    let homes = [
        named(format!(
            "postgres://ann:p%40ss%2Fw%3Ard%20'1@localhost:{port}/memory?application_name=x"
        )),
        named(format!(
            r"host=127.0.0.1 port={port} dbname=memory user=ann password='p@ss/w:rd \'1' keepalives=1"
        )),
        named(format!("hostaddr=127.0.0.1 port={port} dbname=memory user=postgres"))
            .with("PGPASSWORD", PASSWORD),
        named(format!("host={socket} port={port} dbname=memory user=ann sslmode=verify-full")),
        named(format!("postgresql:///memory?host={socket}&port={port}")).with("USER", "ann"),
        named(format!("postgresql://ann@{}:{port}/memory", socket.replace('/', "%2F"))),
        named(format!("host={socket}/none,{socket} dbname=memory user=ann"))
            .with("PGPORT", port.to_string()),
        with_password_file,
    ];
    for (n, home) in homes.iter().enumerate() {
        assert_eq!(home.abandon(&n.to_string(), "Add tax")["message"], "Session cleaned up", "{n}");
    }
    assert_eq!(database.rows("SELECT count(*) FROM sessions"), [homes.len().to_string()]);
    let said = named(format!("{}?sslmode=require", database.url())).run(&["sync"]).failed();
    assert!(said.contains("does not support TLS"), "{said}");
}

#[test]
fn a_wrong_setting_is_reported_and_never_falls_through_to_the_next() {
    let database = Database::new();
    for (url, cause) in [
        (format!("{}?sslmod=require", database.url()), "\"sslmod\" is not supported"),
        (format!("{}?sslmode=strict", database.url()), "unknown sslmode"),
        ("sqlite://memory.db".into(), "postgresql://user"),
    ] {
        let home = Home::new().with("ORION_DATABASE_URL", url).with("DATABASE_URL", database.url());
        assert!(home.abandon("s", "Add tax")["error"].as_str().unwrap().contains(cause), "{cause}");
        assert!(home.run(&["sync"]).failed().contains(cause));
    }
    assert_eq!(database.columns(), [] as [&str; 0]);
    let unrelated = Home::new().with("DATABASE_URL", "file:./dev.db");
    assert_eq!(unrelated.abandon("s", "Add tax")["message"], "Session cleaned up");
}

/// Makes keys and certificates with the `openssl` commands that people use.
struct Certificates(Home);

impl Certificates {
    fn new() -> Self {
        let this = Self(Home::new());
        this.self_signed("authority", "Test authority");
        this.self_signed("stranger", "Test authority");
        this
    }

    fn openssl(&self, arguments: &str, subject: &[&str]) {
        run(self.0.program("openssl").args(arguments.split(' ')).args(subject));
    }

    fn self_signed(&self, name: &str, common_name: &str) {
        let arguments = format!(
            "req -x509 -nodes -newkey rsa:2048 -days 2 -keyout {name}.key -out {name}.crt -subj"
        );
        self.openssl(&arguments, &[&format!("/CN={common_name}")]);
    }

    /// Without `extensions`, OpenSSL before 3.2 makes a certificate of version 1.
    fn issued(&self, name: &str, common_name: &str, days: i32, extensions: Option<&str>) {
        self.issued_by("authority", name, common_name, days, extensions);
    }

    /// The file also holds the issuer's certificates, as a server sends them.
    fn issued_by(
        &self,
        issuer: &str,
        name: &str,
        common_name: &str,
        days: i32,
        extensions: Option<&str>,
    ) {
        self.openssl(
            &format!(
                "req -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout {name}.key -out {name}.csr \
                 -subj /CN={common_name}"
            ),
            &[],
        );
        let file = extensions.map(|extensions| self.0.write("extensions", extensions));
        let file: Vec<_> =
            file.iter().flat_map(|file| ["-extfile", file.to_str().unwrap()]).collect();
        let signing = if issuer == name {
            format!("-signkey {name}.key")
        } else {
            format!("-CA {issuer}.crt -CAkey {issuer}.key -CAcreateserial")
        };
        self.openssl(
            &format!("x509 -req -in {name}.csr {signing} -days {days} -out {name}.crt"),
            &file,
        );
        if ![name, "authority"].contains(&issuer) {
            let read = |name| std::fs::read(self.path(&format!("{name}.crt"))).unwrap();
            std::fs::write(self.path(&format!("{name}.crt")), [read(name), read(issuer)].concat())
                .unwrap();
        }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.project.join(file)
    }

    /// A server with this certificate that takes nothing but TLS over TCP, and `ann` only by certificate.
    fn server(&self, name: &str, settings: &str) -> Cluster {
        Cluster::start_with(|cluster| {
            for (from, to) in [
                (format!("{name}.crt"), "server.crt"),
                (format!("{name}.key"), "server.key"),
                ("authority.crt".into(), "ca.crt"),
            ] {
                cluster.write(&format!("data/{to}"), std::fs::read(self.path(&from)).unwrap());
            }
            cluster.write(
                "data/pg_hba.conf",
                "local all all trust\nhostssl all ann all cert\nhostssl all all all scram-sha-256\n",
            );
            cluster.configure(&format!("ssl = on\nssl_ca_file = 'ca.crt'\n{settings}"));
        })
    }

    /// Syncs with each `(host, parameters, error)`; an empty error means success.
    #[track_caller]
    fn expect(&self, cluster: &Cluster, cases: &[(&str, &str, &str)]) {
        for (host, parameters, error) in cases {
            let url = format!(
                "host={host} hostaddr=127.0.0.1 port={} dbname=postgres user=postgres password={PASSWORD} {parameters}",
                cluster.port
            );
            let run = Run::of(self.0.command(&["sync"]).env("ORION_DATABASE_URL", url), "");
            assert!(
                run.code == Some(i32::from(!error.is_empty())) && run.stderr.contains(error),
                "{host} {parameters}: {}",
                run.stderr
            );
        }
    }
}

#[test]
fn tls_accepts_the_right_certificate_and_refuses_a_wrong_one() {
    let certificates = Certificates::new();
    certificates.issued("server", "other.test", 2, Some("subjectAltName=DNS:db.test,IP:127.0.0.1"));
    certificates.issued("ann", "ann", 2, None);
    let cluster = certificates.server("server", "");
    let socket = format!("host={} port={} user=postgres", cluster.dir.display(), cluster.port);
    postgres::Client::connect(&socket, postgres::NoTls)
        .unwrap()
        .batch_execute("CREATE ROLE ann SUPERUSER LOGIN")
        .unwrap();
    certificates.expect(
        &cluster,
        &[
            ("db.test", "sslmode=disable", "no encryption"),
            ("db.test", "sslmode=allow", ""),
            ("db.test", "", ""),
            ("db.test", "sslmode=require channel_binding=require", ""),
            ("db.test", "sslmode=require sslrootcert=stranger.crt", "invalid peer certificate"),
            ("other.test", "sslmode=verify-ca sslrootcert=authority.crt", ""),
            ("db.test", "sslmode=verify-ca sslrootcert=stranger.crt", "invalid peer certificate"),
            ("db.test", "sslmode=verify-ca", "needs sslrootcert"),
            ("db.test", "sslmode=verify-full sslrootcert=authority.crt", ""),
            ("127.0.0.1", "sslmode=verify-full sslrootcert=authority.crt", ""),
            (
                "other.test",
                "sslmode=verify-full sslrootcert=authority.crt",
                "invalid peer certificate",
            ),
            ("db.test", "sslmode=verify-full sslrootcert=stranger.crt", "invalid peer certificate"),
            ("db.test", "sslmode=verify-full sslrootcert=missing.crt", "missing.crt"),
            ("db.test", "sslrootcert=system", "invalid peer certificate"),
            ("db.test", "user=ann sslmode=require sslcert=ann.crt sslkey=ann.key", ""),
            ("db.test", "user=ann sslmode=require", "client certificate"),
        ],
    );
}

#[test]
fn certificates_made_as_postgresqls_manual_says_are_checked_too() {
    let certificates = Certificates::new();
    certificates.self_signed("own", "db.test");
    certificates.issued("plain", "db.test", 2, None);
    for (server, root, settings) in [
        ("own", "own", ""),
        ("plain", "authority", ""),
        ("plain", "authority", "ssl_max_protocol_version = 'TLSv1.2'"),
    ] {
        let right = format!("sslmode=verify-full sslrootcert={root}.crt");
        certificates.expect(
            &certificates.server(server, settings),
            &[
                ("db.test", "sslmode=require", ""),
                ("db.test", &right, ""),
                ("other.test", &right, "NotValidForName"),
                (
                    "db.test",
                    "sslmode=verify-full sslrootcert=stranger.crt",
                    "invalid peer certificate",
                ),
            ],
        );
    }
}

#[test]
fn an_expired_certificate_is_refused() {
    let certificates = Certificates::new();
    certificates.issued("expired", "db.test", 0, None);
    let (cluster, issued) = (certificates.server("expired", ""), chrono::Utc::now().timestamp());
    eventually("its one second to pass", || {
        (chrono::Utc::now().timestamp() > issued).then_some(())
    });
    certificates.expect(
        &cluster,
        &[("db.test", "sslmode=verify-full sslrootcert=authority.crt", "xpired")],
    );
}

const AUTHORITY: &str = "basicConstraints=critical,CA:TRUE";
const NO_AUTHORITY: &str = "basicConstraints=CA:FALSE";
const NAMED: &str = "subjectAltName=DNS:db.test";

#[test]
fn only_an_authority_in_good_standing_vouches_for_a_server() {
    let certificates = Certificates::new();
    let restricted = format!("{AUTHORITY}\nnameConstraints=critical,permitted;DNS:corp.test");
    let not_for_signing = format!("{AUTHORITY}\nkeyUsage=digitalSignature");
    for (issuer, name, days, extensions) in [
        ("expired", "expired", 0, AUTHORITY),
        ("server", "server", 2, NO_AUTHORITY),
        ("authority", "restricted", 2, &restricted),
        ("authority", "unfit", 2, &not_for_signing),
        ("authority", "last", 2, &format!("{AUTHORITY},pathlen:0")),
        ("last", "beyond", 2, AUTHORITY),
    ] {
        certificates.issued_by(issuer, name, name, days, Some(extensions));
    }
    let issued = chrono::Utc::now().timestamp();
    eventually("one second to pass", || (chrono::Utc::now().timestamp() > issued).then_some(()));
    for (issuer, root, extensions) in [
        ("expired", "expired", Some(NAMED)),
        ("server", "server", Some(NAMED)),
        ("restricted", "authority", Some(NO_AUTHORITY)),
        ("restricted", "authority", None),
        ("unfit", "authority", Some(NAMED)),
        ("beyond", "authority", None),
    ] {
        certificates.issued_by(issuer, "leaf", "db.test", 2, extensions);
        let parameters =
            format!("sslmode=verify-full sslrootcert={root}.crt application_name={issuer}");
        certificates.expect(
            &certificates.server("leaf", ""),
            &[("db.test", &parameters, "invalid peer certificate")],
        );
    }
}

#[test]
fn chains_and_names_that_libpq_takes_are_taken() {
    let certificates = Certificates::new();
    certificates.issued("intermediate", "intermediate", 2, Some(AUTHORITY));
    for (common_name, extensions, right, wrong) in [
        ("db.test", None, "db.test", "other.test"),
        ("other.test", Some(&*format!("{AUTHORITY}\n{NAMED}")), "db.test", "other.test"),
        ("db.test", Some("subjectAltName=IP:10.0.0.1"), "db.test", "127.0.0.1"),
        ("127.0.0.1", Some(NAMED), "127.0.0.1", "other.test"),
    ] {
        certificates.issued_by("intermediate", "leaf", common_name, 2, extensions);
        let trusting = "sslmode=verify-full sslrootcert=authority.crt";
        certificates.expect(
            &certificates.server("leaf", ""),
            &[
                (right, trusting, ""),
                (wrong, trusting, "invalid peer certificate"),
                (right, "sslmode=verify-full sslrootcert=stranger.crt", "invalid peer certificate"),
            ],
        );
    }
}

#[test]
fn a_root_is_held_to_its_path_length() {
    let certificates = Certificates::new();
    certificates.issued_by("root", "root", "root", 2, Some(&format!("{AUTHORITY},pathlen:0")));
    certificates.issued_by("root", "intermediate", "intermediate", 2, Some(AUTHORITY));
    for (issuer, extensions, error) in [
        ("root", Some(NAMED), ""),
        ("intermediate", Some(NAMED), "PathLenConstraintViolated"),
        ("intermediate", None, "PathLenConstraintViolated"),
    ] {
        certificates.issued_by(issuer, "leaf", "db.test", 2, extensions);
        certificates.expect(
            &certificates.server("leaf", ""),
            &[("db.test", "sslmode=verify-full sslrootcert=root.crt", error)],
        );
    }
}

#[test]
fn an_unknown_critical_extension_matters_only_where_the_certificate_is_checked() {
    let certificates = Certificates::new();
    let unknown = format!("{NAMED}\n1.2.3.4=critical,ASN1:NULL");
    let policy = format!("{NAMED}\ncertificatePolicies=critical,1.2.3.4");
    for (extensions, settings, error) in [
        (&unknown, "", "UnsupportedCriticalExtension"),
        (&unknown, "ssl_max_protocol_version = 'TLSv1.2'", "UnsupportedCriticalExtension"),
        (&policy, "", ""),
    ] {
        certificates.issued("server", "db.test", 2, Some(extensions));
        certificates.expect(
            &certificates.server("server", settings),
            &[
                ("db.test", "sslmode=require", ""),
                ("db.test", "sslmode=require sslrootcert=authority.crt", error),
                ("db.test", "sslmode=verify-full sslrootcert=server.crt", error),
            ],
        );
    }
}

#[test]
fn keys_on_the_curve_p521_are_taken() {
    let certificates = Certificates::new();
    let new_key = "-nodes -newkey ec -pkeyopt ec_paramgen_curve:P-521";
    for name in ["authority", "stranger"] {
        let files = format!("-keyout {name}.key -out {name}.crt");
        certificates.openssl(&format!("req -x509 {new_key} {files} -subj /CN=authority"), &[]);
    }
    let files = "-keyout server.key -out server.csr";
    certificates.openssl(&format!("req -new {new_key} {files} -subj /CN=db.test"), &[]);
    for hash in ["-sha256", "-sha384", "-sha512"] {
        let issuer = "-CA authority.crt -CAkey authority.key -CAcreateserial";
        certificates
            .openssl(&format!("x509 -req -in server.csr {issuer} -out server.crt"), &[hash]);
        certificates.expect(
            &certificates.server("server", ""),
            &[
                ("db.test", "sslmode=require", ""),
                ("db.test", "sslmode=verify-full sslrootcert=authority.crt", ""),
                ("db.test", "sslmode=verify-full sslrootcert=stranger.crt", "BadSignature"),
            ],
        );
    }
}

#[test]
fn a_revoked_certificate_is_refused() {
    let certificates = Certificates::new();
    certificates.issued("server", "db.test", 2, Some(NAMED));
    let settings = "[ca]\ndefault_ca=a\n[a]\ndatabase=index\ncrlnumber=number\ndefault_md=sha256\n";
    for (file, text) in [("ca.cnf", settings), ("index", ""), ("number", "01\n")] {
        std::fs::write(certificates.path(file), text).unwrap();
    }
    let ca = "ca -config ca.cnf -cert authority.crt -keyfile authority.key -crldays 2";
    for step in ["-gencrl -out before.crl", "-revoke server.crt", "-gencrl -out after.crl"] {
        certificates.openssl(&format!("{ca} {step}"), &[]);
    }
    let cluster = certificates.server("server", "");
    let trusting = "sslmode=verify-full sslrootcert=authority.crt";
    certificates
        .0
        .write(".postgresql/root.crl", std::fs::read(certificates.path("after.crl")).unwrap());
    certificates.expect(
        &cluster,
        &[
            ("db.test", &format!("{trusting} sslcrl=before.crl"), ""),
            ("db.test", &format!("{trusting} sslcrl=authority.crt"), "up-to-date list"),
            ("db.test", trusting, "Revoked"),
        ],
    );
}

#[test]
fn hooks_migrate_and_sync_through_pgbouncer_in_transaction_mode() {
    let cluster = Cluster::start();
    let (database, pooler) = (Database::on(&cluster, "memory"), Pooler::before(&cluster));
    let url = format!("postgresql://postgres:{PASSWORD}@127.0.0.1:{}/memory", pooler.port);
    let (laptop, desktop) = (Home::sharing("laptop", &url), Home::sharing("desktop", &url));
    let end = |n| {
        let payload = serde_json::json!({"sessionId": format!("s{n}"), "learnings": [format!("Service{n} listens on port{n}")]});
        start(&mut laptop.command(&["end-cleanup", "--strict"]), payload.to_string())
    };
    let hooks: Vec<_> = (0..8).map(end).collect();
    hooks.into_iter().for_each(|hook| drop(Run::wait(hook).ok()));
    assert_eq!(
        database.rows("SELECT count(*), (SELECT count(*) FROM archival_memory) FROM sessions"),
        ["8|8"]
    );
    desktop.ok(&["sync"]);
    assert_eq!(desktop.list(&["sessions"]).len(), 8);
}

#[test]
fn no_demand_for_encryption_is_passed_over() {
    let cluster = Cluster::start();
    let database = Database::on(&cluster, "memory");
    let url = database.url();
    for demand in ["ssl=require", "ssl=true", "ssl=verify-full", "gssencmode=require"] {
        Home::sharing("laptop", &format!("{url}?{demand}")).run(&["sync"]).failed();
    }
    for (name, value) in [("PGREQUIRESSL", "1"), ("PGSSLMODE", "require")] {
        let said = Home::sharing("laptop", &url).with(name, value).run(&["sync"]).failed();
        assert!(said.contains("does not support TLS"), "{said}");
    }
    assert_eq!(database.columns(), [] as [&str; 0]);
}

#[test]
fn a_silent_host_is_passed_over_for_the_next_with_its_own_password() {
    let cluster = Cluster::start();
    let database = Database::on(&cluster, "memory");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let (first, second) = (silent.local_addr().unwrap().port(), cluster.port);
    let url = format!(
        "postgresql://postgres@127.0.0.1:{first},127.0.0.1:{second}/memory\
         ?connect_timeout=2&target_session_attrs=primary"
    );
    let home = Home::sharing("laptop", &url);
    let file = home.write(".pgpass", format!("127.0.0.1:{second}:*:postgres:{PASSWORD}\n"));
    std::fs::set_permissions(file, std::fs::Permissions::from_mode(0o600)).unwrap();
    home.add_learning("Prices are in cents", &[]);
    home.ok(&["sync"]);
    assert_eq!(database.rows("SELECT content FROM archival_memory"), ["Prices are in cents"]);
}

#[test]
fn a_pooler_that_drops_the_search_path_gets_no_table() {
    let cluster = Cluster::start();
    let database = Database::on(&cluster, "memory");
    database.execute("CREATE SCHEMA agents");
    let pooler = Pooler::before(&cluster);
    let url = format!(
        "postgresql://postgres:{PASSWORD}@127.0.0.1:{}/memory?options=-csearch_path%3Dagents",
        pooler.port
    );
    let said = Home::sharing("laptop", &url).run(&["sync"]).failed();
    assert!(said.contains("pooler drops `options`"), "{said}");
    assert_eq!(database.columns(), [] as [&str; 0]);
}
