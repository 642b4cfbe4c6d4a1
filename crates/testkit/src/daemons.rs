//! Real nginx and squid on loopback, and certificates as administrators make them.

use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{Process, Sandbox, free_port, wait_until};

/// Serves until it is dropped.
pub struct Daemon {
    /// `127.0.0.1:port`.
    pub address: String,
    _process: Process,
    _folder: Option<TempDir>,
}

impl Daemon {
    /// One server with these directives, whose paths are within the sandbox. `listen` holds the socket's options.
    pub fn nginx(sandbox: &Sandbox, listen: &str, directives: &str) -> Self {
        let address = format!("127.0.0.1:{}", free_port());
        let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path .;"));
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
             http {{ {} access_log access.log; default_type text/html; root site;
                     server {{ listen {address} {listen}; {directives} }} }}",
            folders.concat()
        );
        sandbox.write("nginx.conf", config);
        let mut command = Command::new(program("nginx"));
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(sandbox.path(""));
        Self::start(&mut command, address, None)
    }

    /// A proxy for this account, which will not go to `forbidden`, an address.
    pub fn squid(user: &str, password: &str, forbidden: &str) -> Self {
        let port = free_port();
        let folder = TempDir::with_prefix("pgtrawl-squid-").unwrap();
        // Under root it becomes another user.
        fs::set_permissions(folder.path(), PermissionsExt::from_mode(0o755)).unwrap();
        shell(folder.path(), &format!("echo \"{user}:$(openssl passwd -apr1 '{password}')\" >users; chmod 644 users"));
        let config = format!(
            "http_port 127.0.0.1:{port}
             auth_param basic program /usr/lib/squid/basic_ncsa_auth {}/users
             acl known proxy_auth REQUIRED\n acl forbidden dst -n {forbidden}
             http_access deny forbidden\n http_access allow known
             visible_hostname localhost\n dns_nameservers 127.0.0.1\n pinger_enable off\n max_filedescriptors 256
             cache deny all\n cache_mem 0\n pid_filename none\n access_log none\n cache_log /dev/null\n",
            folder.path().display()
        );
        let path = folder.path().join("squid.conf");
        fs::write(&path, config).unwrap();
        let mut command = Command::new(program("squid"));
        command.args(["-N", "-n", "pgtrawl", "-f"]).arg(path);
        Self::start(&mut command, format!("127.0.0.1:{port}"), Some(folder))
    }

    fn start(command: &mut Command, address: String, folder: Option<TempDir>) -> Self {
        let process = Process::spawn(command);
        wait_until(&format!("{command:?} listened"), || TcpStream::connect(&address).is_ok());
        Self { address, _process: process, _folder: folder }
    }
}

/// Writes `NAME.crt` and `NAME.key` for the `authority`, and by it for the `server` at 127.0.0.1 and a `client`.
pub fn issue_certificates(sandbox: &Sandbox) {
    let script = "key='-nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256'
        openssl req -x509 $key -subj /CN=authority -out authority.crt -keyout authority.key
        echo subjectAltName=IP:127.0.0.1 >names
        issue() {
            openssl req $key -subj /CN=$1 -keyout $1.key |
                openssl x509 -req -CA authority.crt -CAkey authority.key -CAcreateserial -out $1.crt $2
        }
        issue server '-extfile names'
        issue client";
    shell(&sandbox.path(""), script);
}

#[track_caller]
pub fn shell(folder: &Path, script: &str) {
    Process::spawn(Command::new("sh").args(["-ec", script]).current_dir(folder)).finish().exits(0);
}

/// Debian keeps servers off an ordinary user's `PATH`.
fn program(name: &str) -> String {
    Some(format!("/usr/sbin/{name}")).filter(|path| Path::new(path).exists()).unwrap_or_else(|| name.to_owned())
}
