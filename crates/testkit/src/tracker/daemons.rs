//! Real Gitea and MinIO on loopback. `scripts/test-servers` installs them, and puts them on `PATH`.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Process, free_port, wait_until};

const PASSWORD: &str = "a-phrase-for-tests";

/// With the user `lab`, and no repository.
pub struct Gitea {
    pub origin: String,
    pub token: String,
    _process: Process,
    _folder: TempDir,
}

impl Gitea {
    pub fn start() -> Self {
        let folder = TempDir::with_prefix("pgtrawl-gitea-").unwrap();
        let port = free_port();
        let origin = format!("http://127.0.0.1:{port}");
        let config = format!(
            "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\nWORK_PATH = {0}\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {origin}/\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [database]\nDB_TYPE = sqlite3\nPATH = {0}/gitea.db\nSQLITE_JOURNAL_MODE = WAL\n\
             [security]\nINSTALL_LOCK = true\n[cron]\nENABLED = false\n[cron.update_checker]\nENABLED = false\n",
            folder.path().display()
        );
        fs::write(folder.path().join("app.ini"), config).unwrap();
        let gitea = |arguments: &str| {
            let mut command = isolated("gitea", &folder);
            Process::spawn(command.arg("-c").arg(folder.path().join("app.ini")).args(arguments.split(' ')))
        };
        gitea("migrate").finish().exits(0);
        let account =
            format!("--username lab --password {PASSWORD} --email lab@example.org --must-change-password=false");
        gitea(&format!("admin user create {account}")).finish().exits(0);
        let token =
            gitea("admin user generate-access-token --username lab --scopes all --raw").finish().exits(0).stdout;
        let process = gitea("web");
        wait_until_served(&format!("{origin}/api/healthz"));
        Self { origin, token: token.lines().last().unwrap().to_owned(), _process: process, _folder: folder }
    }

    /// Calls the API below `/api/v1`.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: &Value) -> Value {
        let mut command = curl();
        command.args([
            "-X",
            method,
            "-H",
            &format!("Authorization: token {}", self.token),
            "--json",
            &body.to_string(),
        ]);
        let answer = Process::spawn(command.arg(format!("{}/api/v1{path}", self.origin))).finish().exits(0).stdout;
        serde_json::from_str(&answer).unwrap_or_default()
    }
}

/// With the empty bucket `docs`.
pub struct Minio {
    pub origin: String,
    _process: Process,
    folder: TempDir,
}

impl Minio {
    pub const KEY_ID: &str = "reader";
    pub const SECRET: &str = PASSWORD;

    pub fn start() -> Self {
        let folder = TempDir::with_prefix("pgtrawl-minio-").unwrap();
        let address = format!("127.0.0.1:{}", free_port());
        let variables = [
            ("MINIO_ROOT_USER", Self::KEY_ID),
            ("MINIO_ROOT_PASSWORD", Self::SECRET),
            ("MINIO_SITE_REGION", "us-east-1"),
            ("MINIO_UPDATE", "off"),
            ("MINIO_BROWSER", "off"),
            ("MINIO_CALLHOME_ENABLE", "off"),
        ];
        let mut command = isolated("minio", &folder);
        let process =
            Process::spawn(command.envs(variables).args(["server", "--quiet", "--address", &address, "data"]));
        let minio = Self { origin: format!("http://{address}"), _process: process, folder };
        wait_until_served(&format!("{}/minio/health/cluster", minio.origin));
        minio.send("PUT", [(String::new(), String::new())]);
        minio
    }

    /// Makes one call for each key, which is escaped as in a URL, with a line of text as its body.
    #[track_caller]
    pub fn send(&self, method: &str, objects: impl IntoIterator<Item = (String, String)>) {
        let call = |(key, text): (String, String)| {
            format!(
                "url = \"{}/docs/{key}\"\nrequest = {method}\ndata-raw = \"{text}\"\nfail\nnoproxy = *\nretry = 3\n\
                 aws-sigv4 = aws:amz:us-east-1:s3\nuser = {}:{}\nheader = \"x-amz-content-sha256: UNSIGNED-PAYLOAD\"\n\
                 header = \"content-type: text/plain\"\n",
                self.origin,
                Self::KEY_ID,
                Self::SECRET
            )
        };
        let calls: Vec<String> = objects.into_iter().map(call).collect();
        let config = self.folder.path().join("calls");
        for batch in calls.chunks(500) {
            fs::write(&config, batch.join("next\n")).unwrap();
            Process::spawn(curl().args(["--fail-early", "--parallel", "--parallel-max", "8", "-K"]).arg(&config))
                .finish()
                .exits(0);
        }
    }
}

/// It inherits no proxy and no credential.
fn isolated(program: &str, folder: &TempDir) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(folder.path())
        .env_clear()
        .env("HOME", folder.path())
        .env("PATH", std::env::var_os("PATH").unwrap());
    command
}

fn curl() -> Command {
    let mut command = Command::new("curl");
    command.args(["--silent", "--show-error", "--fail", "--noproxy", "*"]);
    command
}

fn wait_until_served(url: &str) {
    wait_until(&format!("{url} answered"), || curl().arg(url).output().unwrap().status.success());
}
