//! The other computers that must follow an upgrade of the database.

use tokio_postgres::types::Type;

use super::connection::Timeout;
use super::failover;
use crate::config::{Config, Database};
use crate::log;
use crate::text;

const MAX_NAME_CHARS: usize = 60;

/// Those that wrote sessions and have left no mark since the upgrade, most recently active first.
/// After a month, one that still has not is taken to be out of use.
const WITHOUT_MARK: &str = "
    SELECT to_json(ARRAY(
      SELECT computer || coalesce(' (' || max(orion->>'person') || ')', '')
      FROM sessions LEFT JOIN orion_marks ON writer = orion->>'writer'
      WHERE (SELECT upgraded_at FROM orion_schema) > now() - interval '30 days'
        AND orion ? 'writer' AND computer <> $1
      GROUP BY computer HAVING count(writer) = 0 ORDER BY max(last_heartbeat) DESC LIMIT 50))";

/// A sentence that names them. None if there are none, or the database does not say.
pub fn notice(config: &Config, database: &Database) -> Option<String> {
    let connection = failover::connect(database, Timeout::WhileItAnswers).ok()?;
    let names: Vec<String> =
        connection.ask(WITHOUT_MARK, &[(&config.computer, Type::TEXT)]).ok()?;
    let names: Vec<String> = names.iter().map(|name| text::line(name, MAX_NAME_CHARS)).collect();
    (!names.is_empty()).then(|| {
        format!(
            "the database was upgraded, and these computers cannot use it until they are too: {}",
            names.join(", ")
        )
    })
}

pub fn warn(config: &Config, database: &Database) {
    if let Some(notice) = notice(config, database) {
        log::warn(notice);
    }
}
