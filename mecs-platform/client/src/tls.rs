//! Whom an HTTPS client trusts. The platform's own client of Kubernetes uses this too.

use std::path::Path;

use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

/// Trusts the authorities in a PEM file, or else Mozilla's.
pub fn trusting(authorities: Option<&Path>) -> Result<TlsConfig, String> {
    let config = TlsConfig::builder().unversioned_rustls_crypto_provider(provider().into());
    let Some(path) = authorities else {
        return Ok(config.build());
    };
    let text = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let certificates = parse_pem(&text).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    let certificates: Vec<_> = certificates.collect();
    if certificates.is_empty() {
        return Err(format!("{} has no certificate", path.display()));
    }
    Ok(config.root_certs(RootCerts::from(certificates)).build())
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds far sooner"
)]
pub fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
