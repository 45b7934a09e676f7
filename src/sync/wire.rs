//! Reading values that any program, or any release of this one, may have written.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use crate::text::redact::Redacted;
use crate::time::Timestamp;

/// As much as the store keeps of any text.
const MAX_CHARS: usize = 100_000;
/// More is fetched, so that the server's cut splits no secret in what is kept.
pub const MAX_FETCHED_CHARS: usize = 2 * MAX_CHARS;

/// A value that is not understood counts as missing, so that one odd row stops no pull.
pub fn lenient<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(deserializer)?).unwrap_or_default())
}

/// `infinity` counts as missing.
pub fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(lenient::<_, Option<String>>(deserializer)?.as_deref().and_then(Timestamp::parse))
}

/// Other programs do not redact.
pub fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Redacted>, D::Error> {
    let text = lenient::<_, Option<String>>(deserializer)?;
    Ok(text.as_deref().and_then(Redacted::non_empty).map(|text| text.cut(MAX_CHARS)))
}
