//! Starts the PostgreSQL server that most tests share: in Docker if that runs, else locally.

use std::any::Any;
use std::path::Path;
use std::process::Command;

use postgres::{Client, NoTls};
use testcontainers::core::IntoContainerPort;
use testcontainers::runners::SyncRunner;
use testcontainers::{GenericImage, ImageExt};

use super::cluster::{Cluster, Janitor, PASSWORD};

pub fn start() -> (String, Box<dyn Any + Send + Sync>) {
    if Command::new("docker").arg("info").output().is_ok_and(|output| output.status.success()) {
        return container();
    }
    let cluster = Cluster::start();
    (cluster.url(), Box::new(cluster))
}

fn container() -> (String, Box<dyn Any + Send + Sync>) {
    let image = GenericImage::new("postgres", "17-alpine").with_exposed_port(5432.tcp());
    let container = image.with_env_var("POSTGRES_PASSWORD", PASSWORD).start().unwrap();
    let janitor =
        Janitor::new(Command::new("sh"), r#"docker rm -fv "$0""#, &[Path::new(container.id())]);
    let (host, port) = (container.get_host().unwrap(), container.get_host_port_ipv4(5432).unwrap());
    let url = format!("postgresql://postgres:{PASSWORD}@{host}:{port}/postgres");
    super::eventually("the container", || Client::connect(&url, NoTls).ok());
    (url, Box::new((container, janitor)))
}
