//! What a URL and the environment demand of a connection's safety, in any driver's words. A demand
//! is met, or else the database is not used: none is passed over.

use anyhow::{Result, bail, ensure};

use super::conninfo::Parameters;
use super::source::variable;
use crate::named::named;

/// From the weakest to the strictest.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize
)]
#[derive(strum::Display, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum SslMode {
    Disable,
    Allow,
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

named!(SslMode, "sslmode");

/// Other drivers' names for `sslmode`, in their [`plain`] form.
const NAMES_OF_THE_MODE: &[&str] =
    &["ssl", "sslmode", "tls", "tlsmode", "usessl", "requiressl", "encrypt", "sslaccept"];

/// A parameter with one of these in its name may be a reason to refuse a server, or pick another.
const SAFETY_WORDS: &[&str] =
    &["ssl", "tls", "encrypt", "channelbinding", "requireauth", "requirepeer", "service"];

/// libpq's variables for such parameters that are not supported.
pub(super) const UNSUPPORTED_VARIABLES: &[&str] =
    &["PGREQUIREAUTH", "PGREQUIREPEER", "PGSSLCRLDIR"];

pub fn ssl_mode(parameters: &Parameters) -> Result<SslMode> {
    match parameters.get("sslmode") {
        Some(mode) => mode.parse(),
        None if trusts_the_system(parameters) => Ok(SslMode::VerifyFull),
        None => Ok(SslMode::Prefer),
    }
}

/// Those that are made otherwise than by `sslmode`.
#[derive(Default)]
pub struct Demands {
    least_mode: Option<SslMode>,
    gss_mode: Option<String>,
}

impl Demands {
    /// For a parameter that is not one of ours. False if it has nothing to do with safety.
    pub fn take(&mut self, key: &str, value: &str) -> Result<bool> {
        let name = plain(key);
        if name == "gssencmode" {
            self.gss_mode = Some(plain(value));
            return Ok(true);
        }
        if NAMES_OF_THE_MODE.contains(&name.as_str()) {
            self.least_mode = self.least_mode.max(demanded_mode(key, value)?);
            return Ok(true);
        }
        ensure!(
            !SAFETY_WORDS.iter().any(|word| name.contains(word)),
            "its parameter {key:?} is not supported"
        );
        Ok(false)
    }

    /// As in libpq, a variable yields to the parameters that were `written`.
    pub fn take_variables(&mut self, written: &Parameters) -> Result<()> {
        for name in UNSUPPORTED_VARIABLES {
            ensure!(variable(name).is_none(), "{name} is set, and is not supported");
        }
        if self.gss_mode.is_none() {
            self.gss_mode = variable("PGGSSENCMODE").as_deref().map(plain);
        }
        if written.contains_key("sslmode") {
            return Ok(());
        }
        ensure!(
            variable("PGSERVICE").is_none(),
            "PGSERVICE is set, and service files are not read, so it needs its own sslmode"
        );
        if variable("PGSSLMODE").is_none()
            && let Some(value) = variable("PGREQUIRESSL")
        {
            self.least_mode = self.least_mode.max(demanded_mode("PGREQUIRESSL", &value)?);
        }
        Ok(())
    }

    /// Raises `sslmode` to the strictest demand.
    pub fn apply(self, parameters: &mut Parameters) -> Result<()> {
        ensure!(
            matches!(self.gss_mode.as_deref(), None | Some("disable" | "allow" | "prefer")),
            "gssencmode or PGGSSENCMODE demands GSSAPI, which is not supported; \
             use gssencmode=disable with sslmode=require"
        );
        let mut mode = ssl_mode(parameters)?;
        if let Some(least) = self.least_mode
            && least > mode
        {
            mode = least;
            parameters.insert("sslmode".into(), mode.to_string());
        }
        ensure!(
            !trusts_the_system(parameters) || mode == SslMode::VerifyFull,
            "sslrootcert=system needs sslmode=verify-full"
        );
        let is_direct = parameters.get("sslnegotiation").is_some_and(|how| how == "direct");
        ensure!(
            !is_direct || mode >= SslMode::Require,
            "sslnegotiation=direct needs sslmode=require or a stricter one"
        );
        Ok(())
    }
}

/// None if the value demands no TLS.
fn demanded_mode(key: &str, value: &str) -> Result<Option<SslMode>> {
    Ok(match plain(value).as_str() {
        "0" | "false" | "no" | "off" | "disable" | "disabled" | "allow" | "prefer"
        | "preferred" | "acceptinvalidcerts" => None,
        "1" | "true" | "yes" | "on" | "require" | "required" | "noverify" => Some(SslMode::Require),
        "verifyca" => Some(SslMode::VerifyCa),
        "verifyfull" | "strict" => Some(SslMode::VerifyFull),
        _ => bail!("the value of {key:?} is not understood; use sslmode in its place"),
    })
}

fn trusts_the_system(parameters: &Parameters) -> bool {
    parameters.get("sslrootcert").is_some_and(|roots| roots == "system")
}

/// `sslMode`, `ssl_mode` and `ssl-mode` are one word.
fn plain(word: &str) -> String {
    word.trim().to_lowercase().replace(['_', '-'], "")
}
