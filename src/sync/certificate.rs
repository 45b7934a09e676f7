//! What libpq asks of a single certificate and webpki does not: that a trusted one is in date and
//! may sign, that a common name can name the host, and that it is not revoked.

use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, Error};
use x509_cert::Version;
use x509_cert::crl::CertificateList;
use x509_cert::der::oid::AssociatedOid;
use x509_cert::der::oid::db::{rfc4519::COMMON_NAME, rfc5280::ID_KP_SERVER_AUTH};
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::Extension;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{
    BasicConstraints, CertificatePolicies, ExtendedKeyUsage, KeyUsage, NameConstraints,
    SubjectAltName,
};
use x509_cert::time::Time;

pub struct Certificate<'a> {
    pub der: &'a CertificateDer<'a>,
    parsed: x509_cert::Certificate,
}

impl<'a> Certificate<'a> {
    pub fn parse(der: &'a CertificateDer) -> Result<Self, Error> {
        let parsed = x509_cert::Certificate::from_der(der).map_err(bad_encoding)?;
        Ok(Self { der, parsed })
    }

    /// Those of the certificates that may vouch for a server.
    pub fn authorities(certificates: &'a [CertificateDer], now: UnixTime) -> Vec<Self> {
        let mut authorities = Vec::new();
        for der in certificates {
            if let Ok(certificate) = Self::parse(der)
                && certificate.is_authority()
                && certificate.check_dates_and_purpose(now).is_ok()
                && certificate.allows(|usage: KeyUsage| usage.key_cert_sign())
            {
                authorities.push(certificate);
            }
        }
        authorities
    }

    /// A copy without the authority's mark that `openssl req -x509` gives even a server, and
    /// without policies, which libpq passes over even when they are critical.
    pub fn as_end_entity(&self) -> Result<CertificateDer<'static>, Error> {
        let dropped = [BasicConstraints::OID, CertificatePolicies::OID];
        let kept = self.extensions().filter(|extension| !dropped.contains(&extension.extn_id));
        self.as_version_3(kept.cloned().collect())
    }

    /// A copy of version 3 with these extensions. Its signature is still that of the original.
    pub fn as_version_3(
        &self,
        extensions: Vec<Extension>,
    ) -> Result<CertificateDer<'static>, Error> {
        let mut copy = self.parsed.clone();
        copy.tbs_certificate.version = Version::V3;
        copy.tbs_certificate.extensions =
            if extensions.is_empty() { None } else { Some(extensions) };
        Ok(copy.to_der().map_err(bad_encoding)?.into())
    }

    pub fn check_dates_and_purpose(&self, now: UnixTime) -> Result<(), Error> {
        let validity = self.body().validity;
        if now.as_secs() < seconds(validity.not_before) {
            return Err(CertificateError::NotValidYet.into());
        }
        if now.as_secs() > seconds(validity.not_after) {
            return Err(CertificateError::Expired.into());
        }
        if !self.allows(|purposes: ExtendedKeyUsage| purposes.0.contains(&ID_KP_SERVER_AUTH)) {
            return Err(CertificateError::InvalidPurpose.into());
        }
        Ok(())
    }

    pub fn allows_path_length(&self, intermediates: usize) -> bool {
        self.allows(|constraints: BasicConstraints| match constraints.path_len_constraint {
            Some(most) => intermediates <= usize::from(most),
            None => true,
        })
    }

    /// The names that libpq takes and the web does not: an address written as a DNS name, and the
    /// common name unless there is an alternative name of the host's kind.
    pub fn has_informal_name(&self, host: &ServerName) -> bool {
        let alternatives = match self.body().get::<SubjectAltName>() {
            Ok(Some((_, names))) => names.0,
            Ok(None) => Vec::new(),
            Err(_) => return false,
        };
        let is_address = matches!(host, ServerName::IpAddress(_));
        let host = host.to_str();
        let mut common_name_counts = true;
        for name in &alternatives {
            match name {
                GeneralName::DnsName(name) if name_matches(name.as_bytes(), &host) => return true,
                GeneralName::DnsName(_) if !is_address => common_name_counts = false,
                GeneralName::IpAddress(_) if is_address => common_name_counts = false,
                _ => {}
            }
        }
        let mut attributes = self.body().subject.0.iter().flat_map(|names| names.0.iter());
        match attributes.find(|attribute| attribute.oid == COMMON_NAME) {
            Some(name) => common_name_counts && name_matches(name.value.value(), &host),
            None => false,
        }
    }

    pub fn has_alternative_names(&self) -> bool {
        self.extensions().any(|extension| extension.extn_id == SubjectAltName::OID)
    }

    pub fn restricts_names(&self) -> bool {
        self.extensions().any(|extension| extension.extn_id == NameConstraints::OID)
    }

    /// As with libpq, its issuer must have a list that is up to date. webpki checks lists only
    /// along a chain, and a server's certificate that is itself trusted has none.
    pub fn check_revocation(&self, lists: &[CertificateList], now: UnixTime) -> Result<(), Error> {
        let mut has_current_list = false;
        for list in lists {
            let list = &list.tbs_cert_list;
            if list.issuer != self.body().issuer {
                continue;
            }
            for revoked in list.revoked_certificates.iter().flatten() {
                if revoked.serial_number == self.body().serial_number {
                    return Err(CertificateError::Revoked.into());
                }
            }
            has_current_list |= list.next_update.is_none_or(|next| now.as_secs() <= seconds(next));
        }
        if !has_current_list {
            return Err(CertificateError::UnknownRevocationStatus.into());
        }
        Ok(())
    }

    fn body(&self) -> &x509_cert::TbsCertificate {
        &self.parsed.tbs_certificate
    }

    fn extensions(&self) -> impl Iterator<Item = &Extension> {
        self.body().extensions.iter().flatten()
    }

    /// An absent extension allows everything, and an unreadable one nothing.
    fn allows<'b, T: Decode<'b> + AssociatedOid>(&'b self, rule: impl FnOnce(T) -> bool) -> bool {
        match self.body().get::<T>() {
            Ok(Some((_, extension))) => rule(extension),
            Ok(None) => true,
            Err(_) => false,
        }
    }

    /// Version 1 has no mark for authorities, so there a self-issued certificate counts as one.
    fn is_authority(&self) -> bool {
        let body = self.body();
        if body.version == Version::V1 {
            return body.issuer == body.subject;
        }
        matches!(body.get::<BasicConstraints>(), Ok(Some((_, constraints))) if constraints.ca)
    }
}

/// A leading `*` stands for one label.
fn name_matches(name: &[u8], host: &str) -> bool {
    match (name.strip_prefix(b"*."), host.split_once('.')) {
        (Some(domain), Some((_, host_domain))) => {
            domain.eq_ignore_ascii_case(host_domain.as_bytes())
        }
        _ => name.eq_ignore_ascii_case(host.as_bytes()),
    }
}

fn seconds(time: Time) -> u64 {
    time.to_unix_duration().as_secs()
}

pub fn bad_encoding(_: x509_cert::der::Error) -> Error {
    CertificateError::BadEncoding.into()
}
