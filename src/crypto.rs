//! The cryptography behind TLS, for PostgreSQL and Redis alike.

use rustls::crypto::CryptoProvider;

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds minutes sooner")]
pub fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}
