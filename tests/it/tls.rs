//! HTTPS, HTTP/2 and renewal.

use std::{io::Write, sync::Arc};

use reqwest::{Certificate, Version, blocking::Client};
use rustls::pki_types::{CertificateDer, pem::PemObject};

use crate::{connections::drain, support::*};

const FLAGS: &str = "--tls-cert cert.pem --tls-key key.pem";

fn issue(tree: &Tree, certificate: &str, key: &str) {
    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    tree.write(certificate, issued.cert.pem()).write(key, issued.signing_key.serialize_pem());
}

fn secured(flags: &str) -> (Tree, Server) {
    let tree = Tree::sample();
    issue(&tree, "cert.pem", "key.pem");
    let server = tree.serve(&format!("{FLAGS} {flags}"));
    (tree, server)
}

#[test]
fn both_protocols_are_offered() {
    let (tree, server) = secured("");
    let builder = || {
        Client::builder()
            .no_proxy()
            .tls_certs_only([Certificate::from_pem(&tree.read("cert.pem")).unwrap()])
    };
    for (builder, version) in
        [(builder(), Version::HTTP_2), (builder().http1_only(), Version::HTTP_11)]
    {
        let response = builder
            .build()
            .unwrap()
            .head(format!("{}{P}/index.json", server.origin))
            .send()
            .unwrap();
        assert_eq!((response.version(), response.status().as_u16()), (version, 200));
    }
    tree.run(&format!("health --listen {}", server.address())).expect(0, "ok");
    tree.run(&format!("verify {} --ca-file cert.pem --strict", server.origin))
        .expect(0, "Verified 2 of 2");
}

#[test]
fn a_renewal_is_taken_up_and_a_bad_pair_is_not() {
    let (tree, server) = secured("");
    let trusts = |file| tree.run(&format!("get {} --ca-file {file}", server.origin)).status == 0;
    tree.write("old.pem", tree.read("cert.pem"));
    issue(&tree, "cert.pem", "next-key.pem");
    eventually(|| server.log().contains("keeping the old TLS certificate"));
    assert_eq!([trusts("old.pem"), trusts("cert.pem")], [true, false]);
    tree.run(&format!("serve {FLAGS} --listen 127.0.0.1:0")).expect(2, "do not work together");
    tree.rename("next-key.pem", "key.pem");
    eventually(|| trusts("cert.pem"));
}

#[test]
fn a_stalled_handshake_and_an_idle_http2_connection_are_closed() {
    let (tree, server) = secured("--client-timeout 1");
    assert_eq!(drain(server.connect([0x16])), 0);

    let mut roots = rustls::RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(&tree.read("cert.pem")).unwrap()).unwrap();
    let mut config = rustls::ClientConfig::builder_with_provider(
        rustls::crypto::aws_lc_rs::default_provider().into(),
    )
    .with_safe_default_protocol_versions()
    .unwrap()
    .with_root_certificates(roots)
    .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".into()];
    let session =
        rustls::ClientConnection::new(Arc::new(config), "127.0.0.1".try_into().unwrap()).unwrap();
    let mut stream = rustls::StreamOwned::new(session, server.connect(""));
    let empty_settings = b"\0\0\0\x04\0\0\0\0\0";
    stream.write_all(&[b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", &empty_settings[..]].concat()).unwrap();
    assert!(drain(stream) > 0);
}
