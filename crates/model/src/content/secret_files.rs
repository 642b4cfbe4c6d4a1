//! Files that usually hold secrets. A corpus is read by many, so a doubtful name is left out.

const FOLDERS: [&str; 7] = [".aws", ".azure", ".docker", ".globus", ".gnupg", ".kube", ".ssh"];
const NAMES: [&str; 19] = [
    ".dockercfg",
    ".envrc",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".renviron",
    ".s3cfg",
    ".vault-token",
    ".vault_pass",
    "_netrc",
    "cookies.txt",
    "htpasswd",
    "kubeconfig",
    "rclone.conf",
    "shadow",
];
const BEGINNINGS: [&str; 8] = [".env.", ".env-", ".env_", "id_dsa", "id_ecdsa", "id_ed25519", "id_rsa", "x509up_u"];
const ENDINGS: [&str; 15] = [
    ".env",
    ".jks",
    ".kdbx",
    ".key",
    ".keystore",
    ".keytab",
    ".ovpn",
    ".p12",
    ".pem",
    ".pfx",
    ".ppk",
    ".secret",
    ".tfstate",
    ".tfstate.backup",
    ".tfvars",
];
/// Secret as data, though not as code or prose: `secrets.yaml`, but not `secrets.py` or `secrets.md`.
const STEMS: [&str; 7] = ["client_secret", "credentials", "password", "passwords", "secret", "secrets", "token"];
const DATA_SUFFIXES: [&str; 9] = ["", "cfg", "conf", "ini", "json", "toml", "txt", "yaml", "yml"];

pub fn is_secret_folder(name: &str) -> bool {
    FOLDERS.contains(&name)
}

pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let bare = name.trim_start_matches('.');
    let (stem, suffix) = bare.split_once('.').unwrap_or((bare, ""));
    NAMES.contains(&&*name)
        || BEGINNINGS.iter().any(|beginning| name.starts_with(beginning))
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (STEMS.contains(&stem) && DATA_SUFFIXES.contains(&suffix))
        || (name.starts_with('.') && name.ends_with("history"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_code_and_prose_about_them() {
        for name in [".env", ".env.local", "prod.ENV", "id_ed25519", "tls.key", "secrets.yaml", ".zsh_history"] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in ["environment.yml", "secrets.md", "token.rs", "keys.py", "HISTORY", ".gitignore"] {
            assert!(!is_secret_name(name), "{name}");
        }
    }
}
