//! Reads a database URL as libpq does: the URL first, then `PG*` variables and the password file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;
use crate::StoreError;

/// Settings by their libpq names, and the variables that supply them.
const VARIABLES: [(&str, &str); 13] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("dbname", "PGDATABASE"),
    ("options", "PGOPTIONS"),
    ("applicationname", "PGAPPNAME"),
    ("connecttimeout", "PGCONNECT_TIMEOUT"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];
const SOCKET_FOLDERS: [&str; 2] = ["/var/run/postgresql", "/tmp"];

/// Connection settings by name, without the hyphens and underscores in which clients differ.
pub(super) type Settings = HashMap<String, String>;

/// Where a database is and how to get in.
pub struct Endpoint {
    pub(crate) config: Config,
    pub(crate) tls: MakeRustlsConnect,
    /// For messages: no credentials.
    pub(crate) place: String,
}

impl Endpoint {
    /// From a `postgres://` URL. Parameters that only other clients know are ignored.
    pub fn from_url(url: &str) -> Result<Self, StoreError> {
        let mut settings = parse(url.trim())?;
        for (name, variable) in VARIABLES {
            if let Ok(value) = std::env::var(variable) {
                settings.entry(name.to_owned()).or_insert(value);
            }
        }
        Self::from_settings(&settings)
    }

    pub(crate) fn socket(folder: &Path, user: &str) -> Result<Self, StoreError> {
        let host = folder.to_string_lossy();
        let settings =
            [("host", &*host), ("user", user), ("dbname", "postgres"), ("sslmode", "disable"), ("password", "")];
        Self::from_settings(&settings.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    }

    fn from_settings(settings: &Settings) -> Result<Self, StoreError> {
        let get = |name: &str| settings.get(name).map(String::as_str);
        let number = |name: &str, default: u16| {
            get(name).map_or(Ok(default), str::parse).map_err(|_| StoreError::Url(format!("its {name} is no number")))
        };
        let port = number("port", 5432)?;
        let has_socket = |folder: &&str| Path::new(&format!("{folder}/.s.PGSQL.{port}")).exists();
        let host = get("host").or(get("hostaddr")).or_else(|| SOCKET_FOLDERS.into_iter().find(has_socket));
        let host = host.unwrap_or("localhost");
        let mut config = Config::new();
        config.host(host).port(port).application_name(get("applicationname").unwrap_or("pgtrawl"));
        config.connect_timeout(Duration::from_secs(number("connecttimeout", 10)?.max(1).into()));
        // Without these, a connection that the network dropped would hang for hours.
        config.keepalives_idle(Duration::from_secs(15)).tcp_user_timeout(Duration::from_secs(60));
        if let Some(address) = get("hostaddr") {
            config.hostaddr(address.parse().map_err(|_| StoreError::Url("its hostaddr is no IP address".into()))?);
        }
        let user = get("user").map(str::to_owned).or_else(|| std::env::var("USER").ok());
        let database = get("dbname").or(user.as_deref()).unwrap_or_default();
        let wanted = [host, &port.to_string(), database, user.as_deref().unwrap_or_default()];
        get("password").map(str::to_owned).or_else(|| saved_password(wanted)).map(|password| config.password(password));
        get("dbname").map(|name| config.dbname(name));
        get("options").map(|options| config.options(options));
        user.as_ref().map(|user| config.user(user));
        let (mode, tls) = tls::connector(settings)?;
        config.ssl_mode(mode);
        Ok(Self { config, tls, place: format!("{host}:{port}/{database}") })
    }
}

/// By hand, because libpq allows what a general URL parser refuses, such as a user without a host.
fn parse(url: &str) -> Result<Settings, StoreError> {
    let rest = url.split_once("://").filter(|(scheme, _)| scheme.to_ascii_lowercase().starts_with("postgres"));
    let (_, rest) = rest.ok_or_else(|| StoreError::Url("it does not begin with postgres://".into()))?;
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, database) = rest.split_once('/').unwrap_or((rest, ""));
    if !authority.contains('@') && database.contains('@') {
        return Err(StoreError::Url("a '/' in its password must be written %2F".into()));
    }
    let (credentials, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (host, port) = address.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((address, ""));
    let parts = [
        ("host", host.trim_matches(['[', ']'])),
        ("port", port),
        ("user", user),
        ("password", password),
        ("dbname", database),
    ];
    let mut settings: Settings = parts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (name.to_owned(), percent_decode_str(value).decode_utf8_lossy().into_owned()))
        .collect();
    let mut options = Vec::new();
    for (name, value) in url::form_urlencoded::parse(query.as_bytes()) {
        match name.strip_prefix("options[").and_then(|name| name.strip_suffix(']')) {
            Some(setting) => options.push(format!("-c {setting}={}", value.replace(' ', "\\ "))),
            None if name == "options" => options.push(value.into_owned()),
            None => {
                drop(settings.insert(name.replace(['-', '_'], "").replace("sslca", "sslrootcert"), value.into_owned()))
            }
        }
    }
    if !options.is_empty() {
        settings.insert("options".to_owned(), options.join(" "));
    }
    Ok(settings)
}

/// The password in `~/.pgpass` for this host, port, database and user.
fn saved_password(wanted: [&str; 4]) -> Option<String> {
    let file =
        std::env::var_os("PGPASSFILE").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".pgpass")));
    std::fs::read_to_string(file?).ok()?.lines().find_map(|line| {
        let line = line.replace("\\\\", "\0").replace("\\:", "\u{1}");
        let fields: Vec<String> =
            line.splitn(5, ':').map(|field| field.replace('\0', "\\").replace('\u{1}', ":")).collect();
        let fits = fields.iter().zip(wanted).all(|(field, value)| field == "*" || field == value);
        fields.get(4).filter(|_| fits).cloned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_urls_of_other_clients_are_understood() {
        let cases = [
            ("postgresql://me:p%40ss@[::1]:6432/db", "dbname=db host=::1 password=p@ss port=6432 user=me"),
            ("postgres://me@/db?host=/run/pg", "dbname=db host=/run/pg user=me"),
            ("postgres://%2Frun%2Fpg/db", "dbname=db host=/run/pg"),
            ("postgres://h?ssl-mode=verify-full&ssl-ca=ca.pem", "host=h sslmode=verify-full sslrootcert=ca.pem"),
            ("postgres://h?options[work_mem]=8MB&options=-c%20a=b", "host=h options=-c work_mem=8MB -c a=b"),
        ];
        for (url, wanted) in cases {
            let mut settings: Vec<String> = parse(url).unwrap().iter().map(|(k, v)| format!("{k}={v}")).collect();
            settings.sort();
            assert_eq!(settings.join(" "), wanted);
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_repeating_its_password() {
        for url in ["mysql://me:hunter2@h/db", "postgres://me:hunter2@h:port/db", "postgres://me:1/hunter2@h/db"] {
            let message = Endpoint::from_url(url).err().unwrap().to_string();
            assert!(!message.contains("hunter2"), "{message}");
        }
    }
}
