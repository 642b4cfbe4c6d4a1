//! The names of the variables that hold a host's credentials.

/// `NAME_<HOST>`, which can reach no other host. A dot is one underscore and a dash two, so that `git.a.org` and
/// `git-a.org` do not share a token.
pub fn host_variable(name: &str, host: &str) -> String {
    let spell = |c: char| match c {
        '.' => "_".to_owned(),
        '-' => "__".to_owned(),
        c if c.is_ascii_alphanumeric() => c.to_ascii_uppercase().to_string(),
        c => format!("x{:02X}", u32::from(c)),
    };
    format!("{name}_{}", host.chars().map(spell).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_that_look_alike_have_different_variables() {
        assert_eq!(
            ["git.a.org", "git-a.org", "git_a.org"].map(|host| host_variable("T", host)),
            ["T_GIT_A_ORG", "T_GIT__A_ORG", "T_GITx5FA_ORG"]
        );
    }
}
