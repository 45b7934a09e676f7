//! Everything on Redis is `SIGNATURE.JSON`: an envelope, and the HMAC-SHA256 of its exact bytes in
//! hex.

use anyhow::{Context, Result, anyhow, bail, ensure};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::store::Notification;
use crate::time::Timestamp;
use crate::worker::request::{WorkerRequest, WorkerResponse};

const VERSION: u32 = 1;
/// The recipient of heartbeats.
pub const EVERYONE: &str = "*";

#[derive(Debug, Serialize, Deserialize)]
pub struct Envelope {
    pub version: u32,
    pub id: String,
    pub from: String,
    pub to: String,
    /// By Redis's clock, which all computers share.
    pub expires: Timestamp,
    pub body: Body,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Body {
    /// `home` tells a relay that restarts from another that has the same name.
    Heartbeat {
        home: String,
        at: Timestamp,
    },
    Request {
        caller: String,
        depth: u32,
        request: WorkerRequest,
    },
    Reply {
        request: String,
        progress: RequestProgress,
    },
    Notification {
        listener: String,
        notification: Notification,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestProgress {
    Working,
    Done(Box<WorkerResponse>),
    Failed(String),
}

impl Envelope {
    pub fn new(from: &str, to: &str, expires: Timestamp, body: Body) -> Self {
        Self {
            version: VERSION,
            id: uuid::Uuid::new_v4().to_string(),
            from: from.into(),
            to: to.into(),
            expires,
            body,
        }
    }
}

#[derive(Clone)]
pub struct SigningKey(Hmac<Sha256>);

impl SigningKey {
    pub fn new(secret: &str) -> Result<Self> {
        Hmac::new_from_slice(secret.trim().as_bytes())
            .map(Self)
            .map_err(|_| anyhow!("ORION_RELAY_KEY cannot be used"))
    }

    pub fn sign(&self, envelope: &Envelope) -> Result<String> {
        let json = serde_json::to_string(envelope)?;
        let signature = self.0.clone().chain_update(&json).finalize().into_bytes();
        Ok(format!("{}.{json}", hex::encode(signature)))
    }

    /// Nothing is parsed before the signature holds.
    pub fn verify(&self, signed: &[u8], recipient: &str, now: Timestamp) -> Result<Envelope> {
        let (signature, json) = str::from_utf8(signed)
            .ok()
            .and_then(|text| text.split_once('.'))
            .context("it is not signed")?;
        let signature = hex::decode(signature).unwrap_or_default();
        ensure!(
            self.0.clone().chain_update(json).verify_slice(&signature).is_ok(),
            "it is signed with another key; set the same ORION_RELAY_KEY on both computers"
        );
        let envelope = match serde_json::from_str::<Envelope>(json) {
            Ok(envelope) if envelope.version == VERSION => envelope,
            _ => bail!("it is from another version; run the same orion-hook on both computers"),
        };
        ensure!(envelope.to == recipient, "it is meant for {:?}", envelope.to);
        ensure!(now < envelope.expires, Expired);
        Ok(envelope)
    }
}

#[derive(Debug)]
pub struct Expired;

impl std::fmt::Display for Expired {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("it has expired")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_untouched_envelope_opens_and_only_for_its_recipient_in_time() {
        let key = SigningKey::new("one").unwrap();
        let body = Body::Request {
            caller: "shell".into(),
            depth: 0,
            request: WorkerRequest::ListSessions,
        };
        let signed = key.sign(&Envelope::new("a", "b", Timestamp(10), body)).unwrap();
        let refusal = |key: &SigningKey, signed: &str, to, now| {
            key.verify(signed.as_bytes(), to, Timestamp(now)).unwrap_err().to_string()
        };
        assert_eq!(key.verify(signed.as_bytes(), "b", Timestamp(9)).unwrap().from, "a");
        assert!(refusal(&key, &signed, "b", 10).contains("expired"));
        assert!(refusal(&key, &signed, "c", 9).contains("meant for"));
        assert!(refusal(&SigningKey::new("two").unwrap(), &signed, "b", 9).contains("another key"));
        assert!(refusal(&key, &signed.replace("\"b\"", "\"c\""), "c", 9).contains("another key"));
        assert!(refusal(&key, &signed[62..], "b", 9).contains("another key"));
        assert!(refusal(&key, &signed[64..], "b", 9).contains("another key"));
    }
}
