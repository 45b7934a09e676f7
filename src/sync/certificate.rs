//! Where libpq and rustls disagree. The web's rules refuse certificates that PostgreSQL's manual has
//! people make: self-signed ones, those of X.509 version 1, and those with only a common name. They
//! also take any trusted certificate for an authority, even one that has expired.

use rustls::pki_types::{
    CertificateDer, ServerName, SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer, UnixTime,
};
use rustls::{CertificateError, Error};
use x509_cert::crl::CertificateList;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519::COMMON_NAME, rfc5280::ID_KP_SERVER_AUTH};
use x509_cert::der::{Decode, Encode, EncodeValue};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName,
};
use x509_cert::spki::AlgorithmIdentifierOwned;

type Algorithm = &'static dyn SignatureVerificationAlgorithm;

const MAX_INTERMEDIATES: u8 = 6;

pub struct Certificate<'a> {
    pub der: &'a CertificateDer<'a>,
    parsed: x509_cert::Certificate,
}

impl<'a> Certificate<'a> {
    pub fn parse(der: &'a CertificateDer) -> Result<Self, Error> {
        x509_cert::Certificate::from_der(der)
            .map(|parsed| Self { der, parsed })
            .map_err(bad_encoding)
    }

    pub fn of_version_1(der: &'a CertificateDer) -> Option<Self> {
        Self::parse(der).ok().filter(Self::is_version_1)
    }

    /// Those of the trusted certificates that may vouch for a server.
    pub fn roots(trusted: &'a [CertificateDer], now: UnixTime) -> Vec<Self> {
        let is_old_root = |root: &Self| root.is_version_1() && root.names_as_issuer(root);
        let roots = trusted.iter().filter_map(|der| Self::parse(der).ok());
        roots
            .filter(|root| (root.is_authority() || is_old_root(root)) && root.may_sign(now))
            .collect()
    }

    /// Those of the certificates that a server sent with its own that may vouch for it.
    pub fn intermediates(sent: &'a [CertificateDer], now: UnixTime) -> Vec<Self> {
        let sent = sent.iter().filter_map(|der| Self::parse(der).ok());
        sent.filter(|sent| sent.is_authority() && sent.may_sign(now)).collect()
    }

    /// `openssl req -x509` marks even a server's certificate as an authority's.
    pub fn is_beyond_rustls(&self) -> bool {
        self.is_version_1() || self.is_authority()
    }

    pub fn public_key(&self) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
        self.body().subject_public_key_info.to_der().map(Into::into).map_err(bad_encoding)
    }

    /// All that can be checked without its issuer.
    pub fn check_itself(&self, now: UnixTime) -> Result<(), Error> {
        let (validity, now) = (self.body().validity, now.as_secs());
        let serves = |purposes: ExtendedKeyUsage| purposes.0.contains(&ID_KP_SERVER_AUTH);
        if now < validity.not_before.to_unix_duration().as_secs() {
            Err(CertificateError::NotValidYet.into())
        } else if now > validity.not_after.to_unix_duration().as_secs() {
            Err(CertificateError::Expired.into())
        } else if !self.allows(serves) {
            Err(CertificateError::InvalidPurpose.into())
        } else {
            Ok(())
        }
    }

    /// Follows signatures up to a root. A chain with a restriction that is not checked here is refused.
    pub fn check_chain(
        &self,
        intermediates: &[Self],
        roots: &[Self],
        algorithms: &[Algorithm],
    ) -> Result<(), Error> {
        let mut last = Some(self).filter(|leaf| leaf.is_unrestricted());
        for below in 0..=MAX_INTERMEDIATES {
            let Some(issued) = last else { break };
            let is_issuer = |issuer: &&Self| {
                issuer.is_unrestricted()
                    && issuer.allows(|limits: BasicConstraints| {
                        limits.path_len_constraint.is_none_or(|most| below <= most)
                    })
                    && issuer.has_issued(issued, algorithms)
            };
            if roots.iter().any(|root| is_issuer(&root)) {
                return Ok(());
            }
            last = intermediates.iter().find(is_issuer);
        }
        Err(CertificateError::UnknownIssuer.into())
    }

    pub fn has_signed<'b>(
        &self,
        message: &[u8],
        signature: &[u8],
        algorithms: impl Iterator<Item = &'b Algorithm>,
    ) -> bool {
        let key = &self.body().subject_public_key_info;
        algorithms.filter(|algorithm| names(&key.algorithm, &algorithm.public_key_alg_id())).any(
            |algorithm| {
                algorithm
                    .verify_signature(key.subject_public_key.raw_bytes(), message, signature)
                    .is_ok()
            },
        )
    }

    /// The names that libpq takes and the web does not: an address written as a DNS name, and the
    /// common name unless there is an alternative name of the host's kind.
    pub fn has_informal_name(&self, host: &ServerName) -> bool {
        let Ok(alternatives) = self.body().get::<SubjectAltName>() else { return false };
        let alternatives = alternatives.map(|(_, names)| names.0).unwrap_or_default();
        let (is_address, host) = (matches!(host, ServerName::IpAddress(_)), host.to_str());
        let is_of_its_kind = |name: &GeneralName| match name {
            GeneralName::IpAddress(_) => is_address,
            GeneralName::DnsName(_) => !is_address,
            _ => false,
        };
        let mut attributes = self.body().subject.0.iter().flat_map(|names| names.0.iter());
        let common = attributes.find(|attribute| attribute.oid == COMMON_NAME);
        alternatives
            .iter()
            .any(|name| matches!(name, GeneralName::DnsName(name) if fits(name.as_bytes(), &host)))
            || (!alternatives.iter().any(is_of_its_kind)
                && common.is_some_and(|name| fits(name.value.value(), &host)))
    }

    pub fn has_alternative_names(&self) -> bool {
        self.extensions().any(|extension| extension.extn_id == SubjectAltName::OID)
    }

    pub fn restricts_names(&self) -> bool {
        self.extensions().any(|extension| extension.extn_id == NameConstraints::OID)
    }

    pub fn names_as_issuer(&self, issuer: &Self) -> bool {
        self.body().issuer == issuer.body().subject
    }

    /// As with libpq, its issuer must have a list that is up to date.
    pub fn check_revocation(&self, lists: &[CertificateList], now: UnixTime) -> Result<(), Error> {
        let body = self.body();
        let of_issuer = || {
            lists.iter().map(|list| &list.tbs_cert_list).filter(|list| list.issuer == body.issuer)
        };
        let mut revoked = of_issuer().flat_map(|list| list.revoked_certificates.iter().flatten());
        let is_ahead =
            |time: x509_cert::time::Time| now.as_secs() <= time.to_unix_duration().as_secs();
        if revoked.any(|revoked| revoked.serial_number == body.serial_number) {
            Err(CertificateError::Revoked.into())
        } else if !of_issuer().any(|list| list.next_update.is_none_or(is_ahead)) {
            Err(CertificateError::UnknownRevocationStatus.into())
        } else {
            Ok(())
        }
    }

    fn body(&self) -> &x509_cert::TbsCertificate {
        &self.parsed.tbs_certificate
    }

    fn extensions(&self) -> impl Iterator<Item = &Extension> {
        self.body().extensions.iter().flatten()
    }

    /// An absent extension allows everything, and an unreadable one nothing.
    fn allows<'b, T: Decode<'b> + AssociatedOid>(&'b self, rule: impl FnOnce(T) -> bool) -> bool {
        self.body().get::<T>().is_ok_and(|found| found.is_none_or(|(_, extension)| rule(extension)))
    }

    fn is_version_1(&self) -> bool {
        self.body().version == x509_cert::Version::V1
    }

    fn is_authority(&self) -> bool {
        matches!(self.body().get::<BasicConstraints>(), Ok(Some((_, constraints))) if constraints.ca)
    }

    fn may_sign(&self, now: UnixTime) -> bool {
        self.check_itself(now).is_ok() && self.allows(|usage: KeyUsage| usage.key_cert_sign())
    }

    fn is_unrestricted(&self) -> bool {
        let checked =
            [BasicConstraints::OID, KeyUsage::OID, ExtendedKeyUsage::OID, SubjectAltName::OID];
        !self.restricts_names()
            && self
                .extensions()
                .all(|extension| !extension.critical || checked.contains(&extension.extn_id))
    }

    fn has_issued(&self, issued: &Self, algorithms: &[Algorithm]) -> bool {
        let x509_cert::Certificate { tbs_certificate, signature_algorithm, signature } =
            &issued.parsed;
        let used =
            algorithms.iter().filter(|known| names(signature_algorithm, &known.signature_alg_id()));
        issued.names_as_issuer(self)
            && tbs_certificate
                .to_der()
                .is_ok_and(|signed| self.has_signed(&signed, signature.raw_bytes(), used))
    }
}

/// A leading `*` stands for one label.
fn fits(name: &[u8], host: &str) -> bool {
    let (name, host) = match (name.strip_prefix(b"*."), host.split_once('.')) {
        (Some(domain), Some((_, host_domain))) => (domain, host_domain),
        _ => (name, host),
    };
    name.eq_ignore_ascii_case(host.as_bytes())
}

fn names(algorithm: &AlgorithmIdentifierOwned, identifier: &[u8]) -> bool {
    let mut encoded = Vec::new();
    algorithm.encode_value(&mut encoded).is_ok() && encoded == identifier
}

fn bad_encoding(_: x509_cert::der::Error) -> Error {
    CertificateError::BadEncoding.into()
}
