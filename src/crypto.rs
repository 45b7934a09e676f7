//! The cryptography behind TLS, for PostgreSQL and Redis alike.
//!
//! Keys are exchanged by X25519, P-256 or P-384. A certificate may have an RSA, Ed25519, P-256 or
//! P-384 key, and the last two must sign with SHA-256 or SHA-384. An authority, or a server with
//! TLS 1.3, may also have a P-521 key.

use std::sync::LazyLock;

use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use rustls::SignatureScheme;
use rustls::crypto::{CryptoProvider, WebPkiSupportedAlgorithms};
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use sha2::{Digest, Sha256, Sha384, Sha512};

static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(algorithms_with_p521);

pub fn provider() -> CryptoProvider {
    CryptoProvider { signature_verification_algorithms: *ALGORITHMS, ..ring() }
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds minutes sooner")]
fn ring() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn algorithms_with_p521() -> WebPkiSupportedAlgorithms {
    let ring = ring().signature_verification_algorithms;
    let mut all = ring.all.to_vec();
    all.extend_from_slice(&[&EcdsaP521::Sha256, &EcdsaP521::Sha384, &EcdsaP521::Sha512]);
    let mut mapping = ring.mapping.to_vec();
    mapping.push((SignatureScheme::ECDSA_NISTP521_SHA512, &[&EcdsaP521::Sha512]));
    WebPkiSupportedAlgorithms { all: all.leak(), mapping: mapping.leak() }
}

/// Signatures by keys on the curve P-521, which ring lacks.
#[derive(Debug)]
enum EcdsaP521 {
    Sha256,
    Sha384,
    Sha512,
}

impl SignatureVerificationAlgorithm for EcdsaP521 {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let key = VerifyingKey::from_sec1_bytes(public_key).map_err(|_| InvalidSignature)?;
        let signature = Signature::from_der(signature).map_err(|_| InvalidSignature)?;
        let hash = match self {
            Self::Sha256 => Sha256::digest(message).to_vec(),
            Self::Sha384 => Sha384::digest(message).to_vec(),
            Self::Sha512 => Sha512::digest(message).to_vec(),
        };
        key.verify_prehash(&hash, &signature).map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        match self {
            Self::Sha256 => alg_id::ECDSA_SHA256,
            Self::Sha384 => alg_id::ECDSA_SHA384,
            Self::Sha512 => alg_id::ECDSA_SHA512,
        }
    }
}
