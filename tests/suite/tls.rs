//! Certificates are verified, for sites and for the database.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::sync::Arc;

use pgtrawl_testkit::{Cluster, Sandbox, wait_until};
use rcgen::{CertifiedKey, KeyPair};
use rustls::pki_types::PrivateKeyDer;

use crate::BINARY;

fn certificate() -> CertifiedKey<KeyPair> {
    rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap()
}

/// Answers a few connections with one line of text, and returns its URL.
fn https_site(identity: &CertifiedKey<KeyPair>) -> String {
    let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
    #[allow(deprecated, reason = "the product's own provider")]
    let config =
        rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![identity.cert.der().clone()], key);
    let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let url = format!("https://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().take(20).flatten() {
            let mut stream =
                rustls::StreamOwned::new(rustls::ServerConnection::new(Arc::clone(&config)).unwrap(), socket);
            if BufReader::new(&mut stream).lines().map_while(Result::ok).any(|line| line.is_empty()) {
                let _ = stream.write_all(
                    b"HTTP/1.1 200 OK\r\ncontent-type: text/plain\r\ncontent-length: 2\r\nconnection: close\r\n\r\nhi",
                );
            }
        }
    });
    url
}

#[test]
fn a_sites_certificate_must_come_from_a_trusted_authority() {
    let (mut sandbox, identity) = (Sandbox::bare(BINARY), certificate());
    let url = https_site(&identity);
    sandbox.run(&format!("sequential {url}")).exits(1).tells("SSL_CERT_FILE");
    sandbox.write("authority.pem", identity.cert.pem());
    sandbox.set("SSL_CERT_FILE", "authority.pem");
    sandbox.ok(&format!("sequential {url} --out out"));
    assert_eq!(sandbox.documents("out")[&url], b"hi");
}

#[test]
fn sslmode_decides_how_far_the_databases_certificate_is_checked() {
    let (sandbox, cluster, identity) = (Sandbox::bare(BINARY), Cluster::start(), certificate());
    let (database, owner) = (cluster.database(), cluster.file("PG_VERSION").metadata().unwrap().uid());
    let worker = |query: &str| sandbox.run(&format!("worker --until-idle --database-url {}?{query}", database.url));
    worker("sslmode=require").exits(1).tells("sslmode");
    for (name, pem) in [("server.crt", identity.cert.pem()), ("server.key", identity.signing_key.serialize_pem())] {
        std::fs::write(cluster.file(name), pem).unwrap();
        std::fs::set_permissions(cluster.file(name), PermissionsExt::from_mode(0o600)).unwrap();
        chown(cluster.file(name), Some(owner), None).unwrap();
    }
    database.sql("alter system set ssl = on");
    database.sql("select pg_reload_conf()");
    wait_until("the server spoke TLS", || worker("sslmode=require").code == Some(0));
    sandbox.write("right.pem", identity.cert.pem());
    sandbox.write("wrong.pem", certificate().cert.pem());
    worker("sslmode=verify-full&sslrootcert=right.pem").exits(0);
    worker("sslmode=verify-ca&sslrootcert=wrong.pem").exits(1).tells("certificate");
}
