//! libpq's `sslmode`, over rustls.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, PrivateKeyDer, ServerName, UnixTime,
};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::crl::CertificateList;
use x509_cert::der::Decode;

use super::certificate::Certificate;
use super::chain::WebForm;
use crate::config::{Address, SslMode};

static ONLY_TLS_1_3: &[&rustls::SupportedProtocolVersion] = &[&rustls::version::TLS13];

pub fn connector(address: &Address, mode: SslMode) -> Result<MakeRustlsConnect> {
    let provider = crate::crypto::provider();
    let keys = provider.key_provider;
    let trusted = trusted(address, mode)?;
    let revocations = match address.get("sslcrl") {
        Some(path) if trusted.is_some() => Some(read_revocations(path)?),
        _ => None,
    };
    let verifier = Verifier {
        revocations,
        trusted,
        checks_name: mode == SslMode::VerifyFull,
        algorithms: provider.signature_verification_algorithms,
    };
    let versions = match address.get("ssl_min_protocol_version") {
        Some(least) if least.eq_ignore_ascii_case("TLSv1.3") => ONLY_TLS_1_3,
        _ => rustls::DEFAULT_VERSIONS,
    };
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_protocol_versions(versions)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match address.get("sslcert").filter(|_| mode != SslMode::Disable) {
        None => builder.with_no_client_auth(),
        Some(chain) => {
            let key = address.get("sslkey").context("sslcert needs sslkey as well")?;
            let key = PrivateKeyDer::from_pem_file(key)
                .with_context(|| format!("cannot read an unencrypted PEM key from sslkey {key}"))?;
            // `with_client_auth_cert` would refuse version 1, which the server takes.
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
        let leaf = Certificate::parse(leaf)?;
        leaf.check_dates_and_purpose(now)?;
        let web_form = WebForm::of(&leaf)?;
        let intermediates = Certificate::authorities(intermediates, now);
        let mut has_name_constraints = intermediates.iter().any(Certificate::restricts_names);
        if !trusted.contains(leaf.der) {
            let roots = Certificate::authorities(trusted, now);
            let root = web_form.check_chain(&intermediates, &roots, self.algorithms.all, now)?;
            has_name_constraints |= root.name_constraints.is_some();
        }
        if let Some(lists) = &self.revocations {
            for certificate in intermediates.iter().chain([&leaf]) {
                certificate.check_revocation(lists, now)?;
            }
        }
        // webpki applies name constraints only to the names that it reads itself.
        if self.checks_name && (has_name_constraints || !leaf.has_informal_name(name)) {
            if !leaf.has_alternative_names() {
                return Err(CertificateError::NotValidForName.into());
            }
            verify_server_name(&ParsedCertificate::try_from(&web_form.copy)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls12_signature(message, &key_only(leaf)?, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        rustls::crypto::verify_tls13_signature(message, &key_only(leaf)?, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// The handshake needs only the key, so neither version nor extensions may stand in its way.
fn key_only(der: &CertificateDer) -> Result<CertificateDer<'static>, Error> {
    match Certificate::parse(der) {
        Ok(certificate) => certificate.as_version_3(Vec::new()),
        // webpki reads some that x509-cert does not, such as those with a long serial number.
        Err(_) => Ok(der.clone().into_owned()),
    }
}
