//! The sections of a briefing that come from an application's own data, and need no store.

use super::Message;
use super::mention::MAX_NAME;
use crate::config::Config;
use crate::host;
use crate::time::Timestamp;

pub fn add(message: &mut Message, config: &Config, now: Timestamp) {
    for app in host::ALL.iter().filter_map(|host| (host.app_context)(config, now)) {
        message.section("Active Projects");
        for project in &app.projects {
            message.item(&format!(
                "{} (id: {})",
                project.name.line(MAX_NAME),
                project.id.line(MAX_NAME)
            ));
        }
        message.section("Recent Contacts");
        for contact in &app.contacts {
            let email = contact.email.as_ref().map(|email| format!(" <{}>", email.line(MAX_NAME)));
            let (name, age) = (contact.name.line(MAX_NAME), contact.last_seen.age(now));
            message.item(&format!("{name}{} (last: {age})", email.unwrap_or_default()));
        }
    }
}
