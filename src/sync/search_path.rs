//! Makes sure that the schema which a URL asks for is the one in use. A pooler may drop `options`
//! without a word, and our tables would then land in `public`.

use anyhow::{Result, ensure};
use serde::Deserialize;
use tokio_postgres::types::Type;

use super::connection::Connection;
use crate::config::Address;

/// The server reads the wanted path itself. The setting ends with the statement.
const COMPARE: &str = "
    WITH before AS MATERIALIZED (SELECT current_schemas(false) AS schemas)
    SELECT json_build_object('in_use', schemas, 'wanted',
        CASE WHEN set_config('search_path', $1, true) IS NOT NULL THEN current_schemas(false) END)
    FROM before";

#[derive(Deserialize)]
struct Schemas {
    in_use: Vec<String>,
    wanted: Vec<String>,
}

pub fn check(connection: &Connection, address: &Address) -> Result<()> {
    let Some(path) = address.search_path() else { return Ok(()) };
    let Schemas { in_use, wanted } = connection.ask(COMPARE, &[(&path, Type::TEXT)])?;
    ensure!(
        in_use == wanted,
        "its search_path is {:?} and not {path:?}, as when a pooler drops `options`; \
         connect to the server itself, or run `ALTER ROLE {} SET search_path = {path}` there",
        in_use.join(","),
        address.get("user").unwrap_or("NAME"),
    );
    Ok(())
}
