//! Layers the settings: a flag, then a `PGTRAWL_*` variable, then `pgtrawl.toml`, then the default.
//!
//! A variable or a line of the file becomes its flag's default, so each setting is defined and checked in one place.

use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Command, Parser};
use pgtrawl_settings::{SettingsFile, nearest, units};

use crate::console;
use crate::exit::Error;

const PREFIX: &str = "PGTRAWL_";
/// Flags that other programs' variables also set.
const CUSTOMARY: [(&str, &str); 2] = [("database-url", "DATABASE_URL"), ("archi-database-url", "ARCHI_DATABASE_URL")];
/// Commands and flags that only the command line sets. `chunks = true` is meant for `ingest`, and would change what a
/// consumer reads; `allow-private = true` is meant for it too, and would let in the API's callers; the others destroy
/// something.
const NEVER_A_SETTING: [(&str, &str); 9] = [
    ("schedule", "add"),
    ("feed", "chunks"),
    ("feed", "ack"),
    ("feed", "forget"),
    ("drop", "corpus"),
    ("drop", "yes"),
    ("erase", "yes"),
    ("erase", "undo"),
    ("serve", "allow-private"),
];

/// A setting's values, and where they were written.
struct Given {
    values: Vec<String>,
    place: String,
}

/// Parses the command line. For `--help` and for bad flags, this prints and exits.
pub(crate) fn parse<Cli: Parser>() -> Result<(Cli, SettingsFile), Error> {
    let mut command = Cli::command();
    let typed = matches(command.clone())?;
    let path = typed.get_one::<PathBuf>("settings").cloned();
    let path = path.or_else(|| variable(&variable_name("settings")).map(PathBuf::from));
    let known = flag_names(&command);
    let file = SettingsFile::read(path.as_deref(), &known).map_err(|error| Error::Usage(error.to_string()))?;
    file.warnings.iter().for_each(|warning| console::tell(format_args!("warning: {warning}")));
    warn_of_mistyped_variables(&known);
    command = layer(command, &file)?;
    if let Some(subcommand) = command.find_subcommand_mut(typed.subcommand_name().unwrap_or_default()) {
        *subcommand = layer(subcommand.clone(), &file)?;
    }
    let cli = Cli::from_arg_matches(&matches(command)?).unwrap_or_else(|error| error.exit());
    Ok((cli, file))
}

fn matches(command: Command) -> Result<ArgMatches, Error> {
    command.try_get_matches().or_else(|message| {
        let printed = message.print();
        if !message.use_stderr() {
            console::reached_reader(printed)?;
        }
        std::process::exit(message.exit_code())
    })
}

fn layer(mut command: Command, file: &SettingsFile) -> Result<Command, Error> {
    for arg in command.get_arguments().cloned().collect::<Vec<Arg>>() {
        let name = arg.get_long().filter(|name| !NEVER_A_SETTING.contains(&(command.get_name(), name)));
        let Some(given) = name.and_then(|name| given(name, file)) else { continue };
        let values = checked(&arg, &given).map_err(|cause| Error::Usage(format!("{}: {cause}", given.place)))?;
        command = command.mut_arg(arg.get_id(), |arg| arg.default_values(values));
    }
    Ok(command)
}

fn given(flag: &str, file: &SettingsFile) -> Option<Given> {
    let customary = CUSTOMARY.iter().filter(|(name, _)| *name == flag).map(|(_, variable)| (*variable).to_owned());
    let mut names = std::iter::once(variable_name(flag)).chain(customary);
    names
        .find_map(|place| Some(Given { values: vec![variable(&place)?], place }))
        .or_else(|| file.flag(flag).map(|(values, place)| Given { values: values.to_vec(), place }))
}

/// The values as the flag takes them, or what is wrong with them.
fn checked(arg: &Arg, given: &Given) -> Result<Vec<String>, String> {
    if given.values.len() != 1 && !matches!(arg.get_action(), ArgAction::Append) {
        return Err("it takes one value, not a list".to_owned());
    }
    if matches!(arg.get_action(), ArgAction::SetTrue) {
        return Ok(vec![units::boolean(&given.values[0])?.to_string()]);
    }
    let probe = Arg::new("value").value_parser(arg.get_value_parser().clone()).ignore_case(arg.is_ignore_case_set());
    for value in &given.values {
        if let Err(error) = Command::new("pgtrawl").arg(probe.clone()).try_get_matches_from(["pgtrawl", "--", value]) {
            let choices =
                || arg.get_possible_values().iter().map(|choice| choice.get_name()).collect::<Vec<_>>().join(", ");
            let cause = std::error::Error::source(&error)
                .map_or_else(|| format!("choose from {}", choices()), ToString::to_string);
            return Err(format!("'{value}' will not do: {cause}"));
        }
    }
    Ok(given.values.clone())
}

fn flag_names(command: &Command) -> BTreeSet<String> {
    let own = command.get_arguments().filter_map(Arg::get_long).map(str::to_owned);
    own.chain(command.get_subcommands().flat_map(flag_names)).collect()
}

fn variable_name(flag: &str) -> String {
    format!("{PREFIX}{}", flag.to_ascii_uppercase().replace('-', "_"))
}

/// An empty variable is an unset one, as compose files and CI systems mean it.
fn variable(name: &str) -> Option<String> {
    env::var_os(name).map(|value| value.to_string_lossy().into_owned()).filter(|value| !value.is_empty())
}

/// Only near misses are named, since Kubernetes and users put variables of their own under this prefix.
fn warn_of_mistyped_variables(known: &BTreeSet<String>) {
    for (name, _) in env::vars_os() {
        let name = name.to_string_lossy();
        let Some(flag) = name.strip_prefix(PREFIX).map(|rest| rest.to_ascii_lowercase().replace('_', "-")) else {
            continue;
        };
        if let Some(meant) = nearest(&flag, known).filter(|meant| *meant != flag) {
            console::tell(format_args!(
                "warning: {name} is no setting and is ignored; did you mean {}?",
                variable_name(meant)
            ));
        }
    }
}
