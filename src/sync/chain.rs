//! Has webpki check a server's chain of certificates.
//!
//! webpki refuses two forms that PostgreSQL's manual has people make: X.509 version 1, and a
//! server's certificate that is marked as an authority's. So it is given a [`WebForm`] of the
//! server's certificate, while the issuer's signature is still checked against the original.

use std::sync::Arc;

use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm,
    TrustAnchor, UnixTime,
};
use rustls::{CertificateError, Error, OtherError};
use webpki::{EndEntityCert, KeyUsage, VerifiedPath};
use x509_cert::der::{self, AnyRef, Decode, Reader, SliceReader};

use super::certificate::{Certificate, bad_encoding};

/// A server's certificate, and its copy in the form that webpki reads.
pub struct WebForm<'a> {
    original: &'a CertificateDer<'a>,
    pub copy: CertificateDer<'static>,
}

impl<'a> WebForm<'a> {
    /// Refuses a certificate with a critical extension that is not understood.
    pub fn of(server: &Certificate<'a>) -> Result<Self, Error> {
        let copy = server.as_end_entity()?;
        EndEntityCert::try_from(&copy).map_err(refusal)?;
        Ok(Self { original: server.der, copy })
    }

    /// Returns the root that vouches for the server.
    pub fn check_chain<'r>(
        &self,
        intermediates: &[Certificate],
        roots: &'r [Certificate<'r>],
        algorithms: &[&'static dyn SignatureVerificationAlgorithm],
        now: UnixTime,
    ) -> Result<TrustAnchor<'static>, Error> {
        let original = signed_part(self.original).map_err(bad_encoding)?;
        let copy = signed_part(&self.copy).map_err(bad_encoding)?;
        let algorithms: Vec<_> = algorithms
            .iter()
            .map(|&algorithm| OverOriginal { algorithm, original, copy })
            .collect();
        let algorithms: Vec<&dyn SignatureVerificationAlgorithm> =
            algorithms.iter().map(|algorithm| algorithm as _).collect();
        let anchors: Vec<_> = roots.iter().filter_map(anchor_of).collect();
        let sent: Vec<_> = intermediates.iter().map(|sent| sent.der.clone()).collect();
        let server = EndEntityCert::try_from(&self.copy).map_err(refusal)?;
        let path = server
            .verify_for_usage(
                &algorithms,
                &anchors,
                &sent,
                now,
                KeyUsage::server_auth(),
                None,
                Some(&|path| check_path_length(path, roots)),
            )
            .map_err(refusal)?;
        Ok(path.anchor().to_owned())
    }
}

fn anchor_of<'a>(root: &Certificate<'a>) -> Option<TrustAnchor<'a>> {
    webpki::anchor_from_trusted_cert(root.der).ok()
}

/// webpki holds intermediates to their `pathlen`, but not roots.
fn check_path_length(path: &VerifiedPath, roots: &[Certificate]) -> Result<(), webpki::Error> {
    // An authority's certificate for its own new key does not count (RFC 5280, 4.2.1.9).
    let length =
        path.intermediate_certificates().filter(|sent| sent.issuer() != sent.subject()).count();
    for root in roots {
        if anchor_of(root).as_ref() == Some(path.anchor()) && root.allows_path_length(length) {
            return Ok(());
        }
    }
    Err(webpki::Error::PathLenConstraintViolated)
}

/// The bytes that a certificate's issuer signed.
fn signed_part(certificate: &[u8]) -> der::Result<&[u8]> {
    SliceReader::new(AnyRef::from_der(certificate)?.value())?.tlv_bytes()
}

/// Checks a signature on the copy against the original, and any other signature as usual.
#[derive(Debug)]
struct OverOriginal<'a> {
    algorithm: &'static dyn SignatureVerificationAlgorithm,
    original: &'a [u8],
    copy: &'a [u8],
}

impl SignatureVerificationAlgorithm for OverOriginal<'_> {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let signed = if message == self.copy { self.original } else { message };
        self.algorithm.verify_signature(public_key, signed, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.algorithm.signature_alg_id()
    }
}

fn refusal(error: webpki::Error) -> Error {
    match error {
        webpki::Error::UnknownIssuer => CertificateError::UnknownIssuer.into(),
        webpki::Error::InvalidSignatureForPublicKey => CertificateError::BadSignature.into(),
        other => CertificateError::Other(OtherError(Arc::new(other))).into(),
    }
}
