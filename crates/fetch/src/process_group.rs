//! Runs other programs so that neither they nor their files outlive their owner, even if this process is killed.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs, io};

use tokio::process::{Child, Command};

use crate::http::PROXY_VARIABLES;

/// Leads the process group, and ends it when its input closes, as it does however the owner goes. SIGUSR1 comes first
/// because the watchdog can survive it to remove the folder, while git and Chromium die of it at once.
const WATCHDOG: &str =
    r#"read _; trap '' USR1; kill -s USR1 0; rm -rf -- "$0" || { sleep 1; rm -rf -- "$0"; }; kill -s KILL 0"#;

/// All that a program inherits, beside the proxies, so that it sees no secret of this process.
const INHERITED: [&str; 8] = ["PATH", "HOME", "USER", "LOGNAME", "LD_LIBRARY_PATH", "TZ", "NO_PROXY", "no_proxy"];

/// A process group and a private folder, both of which end when this is dropped.
pub(crate) struct ProcessGroup {
    watchdog: Child,
    folder: PathBuf,
}

impl ProcessGroup {
    pub(crate) fn new() -> io::Result<Self> {
        let folder =
            tempfile::Builder::new().prefix("pgtrawl-").permissions(fs::Permissions::from_mode(0o700)).tempdir()?;
        let mut watchdog = bare_command("/bin/sh");
        watchdog.args(["-c", WATCHDOG]).arg(folder.path()).stdin(Stdio::piped()).process_group(0);
        Ok(Self { watchdog: watchdog.spawn()?, folder: folder.keep() })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    /// A command that runs in the group and the folder, without input or output until it is given some.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let group = self.watchdog.id().and_then(|id| i32::try_from(id).ok());
        let mut command = bare_command(program);
        command.current_dir(&self.folder).process_group(group.expect("the watchdog is never waited for"));
        command
    }
}

fn bare_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    inherit(&mut command, &INHERITED);
    inherit(&mut command, &PROXY_VARIABLES);
    command
}

/// Passes on those of the variables that are set.
pub(crate) fn inherit(command: &mut Command, names: &[&str]) {
    command.envs(names.iter().filter_map(|name| Some((name, env::var_os(name)?))));
}

/// Where the program of this name or path is.
pub(crate) fn find_program(name: impl AsRef<Path>) -> Option<PathBuf> {
    let name = name.as_ref();
    let runs =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    let found = if name.components().count() > 1 {
        Some(name.to_owned()).filter(runs)
    } else {
        env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(runs)
    };
    std::path::absolute(found?).ok()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn dropping_it_ends_even_a_stubborn_grandchild_and_removes_the_folder() {
        let process_group = ProcessGroup::new().unwrap();
        let folder = process_group.folder().to_owned();
        let script = "trap '' USR1 TERM; sleep 600 & echo; wait";
        let mut child = process_group.command("sh").args(["-c", script]).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = child.stdout.take().unwrap();
        output.read_u8().await.unwrap();
        drop(process_group);
        // The pipe closes only when every process that holds it has gone.
        tokio::time::timeout(Duration::from_secs(120), output.read_to_end(&mut Vec::new())).await.unwrap().unwrap();
        assert!(!folder.exists());
    }
}
