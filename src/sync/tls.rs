//! libpq's `sslmode`, over rustls.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, PrivateKeyDer, ServerName, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::crl::CertificateList;
use x509_cert::der::Decode;

use super::certificate::Certificate;
use crate::config::{Address, SslMode};

pub fn connector(address: &Address, mode: SslMode) -> Result<MakeRustlsConnect> {
    let provider = crate::crypto::provider();
    let keys = provider.key_provider;
    let trusted = trusted(address, mode)?;
    let verifier = Verifier {
        revocations: address
            .get("sslcrl")
            .filter(|_| trusted.is_some())
            .map(read_revocations)
            .transpose()?,
        trusted,
        checks_name: mode == SslMode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match address.get("sslcert").filter(|_| mode != SslMode::Disable) {
        None => builder.with_no_client_auth(),
        Some(chain) => {
            let key = address.get("sslkey").context("sslcert needs sslkey as well")?;
            let key = PrivateKeyDer::from_pem_file(key)
                .with_context(|| format!("cannot read an unencrypted PEM key from sslkey {key}"))?;
            // `with_client_auth_cert` would refuse a certificate of version 1, which the server takes.
            let identity =
                CertifiedKey::new(read_certificates(chain)?, keys.load_private_key(key)?);
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
        }
    };
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(MakeRustlsConnect::new(config))
}

/// None where the mode encrypts without asking who answers.
fn trusted(address: &Address, mode: SslMode) -> Result<Option<Vec<CertificateDer<'static>>>> {
    Ok(match (mode, address.get("sslrootcert")) {
        (SslMode::Disable | SslMode::Allow | SslMode::Prefer, _) | (SslMode::Require, None) => None,
        (SslMode::VerifyFull, None | Some("system")) => {
            Some(rustls_native_certs::load_native_certs().certs)
        }
        (SslMode::VerifyCa, None) => bail!("sslmode=verify-ca needs sslrootcert"),
        (_, Some(path)) => Some(read_certificates(path)?),
    })
}

fn read_certificates(path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let certificates: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read the certificate file {path}"))?;
    ensure!(!certificates.is_empty(), "{path} holds no PEM certificate");
    Ok(certificates)
}

fn read_revocations(path: &str) -> Result<Vec<CertificateList>> {
    let read = || -> Result<_> {
        CertificateRevocationListDer::pem_file_iter(path)?
            .map(|der| Ok(CertificateList::from_der(&der?)?))
            .collect()
    };
    read().with_context(|| {
        format!("cannot read PEM revocation lists of version 2 from sslcrl {path}")
    })
}

#[derive(Debug)]
struct Verifier {
    trusted: Option<Vec<CertificateDer<'static>>>,
    revocations: Option<Vec<CertificateList>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    fn check_chain(
        &self,
        leaf: &Certificate,
        intermediates: &[Certificate],
        roots: &[Certificate],
        now: UnixTime,
    ) -> Result<(), Error> {
        if leaf.is_beyond_rustls() {
            return leaf.check_chain(intermediates, roots, self.algorithms.all);
        }
        let mut anchors = RootCertStore::empty();
        anchors.add_parsable_certificates(roots.iter().map(|root| root.der.clone()));
        let sent: Vec<_> =
            intermediates.iter().map(|intermediate| intermediate.der.clone()).collect();
        let leaf = ParsedCertificate::try_from(leaf.der)?;
        verify_server_cert_signed_by_trust_anchor(&leaf, &anchors, &sent, now, self.algorithms.all)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trusted) = &self.trusted else { return Ok(ServerCertVerified::assertion()) };
        let (leaf, roots) = (Certificate::parse(leaf)?, Certificate::roots(trusted, now));
        let intermediates = Certificate::intermediates(intermediates, now);
        leaf.check_itself(now)?;
        if !trusted.contains(leaf.der) {
            self.check_chain(&leaf, &intermediates, &roots, now)?;
        }
        let chain = || intermediates.iter().chain([&leaf]);
        if let Some(lists) = &self.revocations {
            chain().try_for_each(|certificate| certificate.check_revocation(lists, now))?;
        }
        if self.checks_name {
            // rustls holds an authority to its name constraints only for the names that it reads itself.
            let is_used = |root: &&Certificate| chain().any(|issued| issued.names_as_issuer(root));
            let is_restricted = roots
                .iter()
                .filter(is_used)
                .chain(&intermediates)
                .any(Certificate::restricts_names);
            if is_restricted || !leaf.has_informal_name(name) {
                if !leaf.has_alternative_names() {
                    return Err(CertificateError::NotValidForName.into());
                }
                verify_server_name(&ParsedCertificate::try_from(leaf.der)?, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let Some(old) = Certificate::of_version_1(leaf) else {
            return rustls::crypto::verify_tls12_signature(message, leaf, signed, &self.algorithms);
        };
        let of_scheme =
            self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        old.has_signed(
            message,
            signed.signature(),
            of_scheme.flat_map(|(_, algorithms)| *algorithms),
        )
        .then(HandshakeSignatureValid::assertion)
        .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        match Certificate::of_version_1(leaf) {
            Some(old) => rustls::crypto::verify_tls13_signature_with_raw_key(
                message,
                &old.public_key()?,
                signed,
                &self.algorithms,
            ),
            None => rustls::crypto::verify_tls13_signature(message, leaf, signed, &self.algorithms),
        }
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
