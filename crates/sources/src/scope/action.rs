//! Tells links that do something from links that show something, by their address alone.

use percent_encoding::percent_decode_str;
use pgtrawl_model::WebUrl;

/// Ends a login wherever in a name it stands.
const LOGOUTS: [&str; 5] = ["logout", "logoff", "signout", "signoff", "endsession"];
/// An action in a name of one or two words, such as `delete_user`; a mere topic in `how-to-delete-a-job`.
const VERBS: [&str; 8] = ["edit", "delete", "remove", "destroy", "trash", "revert", "purge", "unsubscribe"];
/// What wikis join to a verb without a break, as in `editpage`.
const OBJECTS: [&str; 7] = ["", "page", "attachment", "comment", "blogpost", "file", "user"];
/// The scripts under `bin/` of TWiki and Foswiki that show no topic.
const WIKI_SCRIPTS: [&str; 8] = ["attach", "genpdf", "manage", "oops", "rdiff", "rename", "save", "upload"];

/// Whether `url` looks like a logout, edit or delete link.
pub fn is_action(url: &WebUrl) -> bool {
    let segments = || url.path().split(['/', ';']);
    let parameters = url.query().unwrap_or_default().split(['&', ';', '=', '/']);
    segments().chain(parameters).any(names_an_action)
        || segments().zip(segments().skip(1)).any(|(folder, script)| folder == "bin" && WIKI_SCRIPTS.contains(&script))
}

fn names_an_action(name: &str) -> bool {
    let name = percent_decode_str(name).decode_utf8_lossy();
    let is_verb = |word: &String| {
        VERBS.iter().any(|verb| word.strip_prefix(verb).is_some_and(|object| OBJECTS.contains(&object)))
    };
    let is_logout = |run: &[String]| LOGOUTS.iter().any(|logout| run.concat() == *logout);
    let stem = words(name.split('.').next().unwrap_or_default());
    let all = words(&name);
    (stem.len() <= 2 && stem.iter().any(is_verb)) || all.windows(1).chain(all.windows(2)).any(is_logout)
}

/// The lower-case words of `snake_case`, `kebab-case` or `camelCase`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len());
    for (before, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if before.is_lowercase() && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn acts(target: &str) -> bool {
        is_action(&WebUrl::parse(&format!("https://a.org{target}")).unwrap())
    }

    #[test]
    fn logout_edit_and_delete_links_are_recognised_in_common_spellings() {
        let targets = "/logout /users/sign_out /Shibboleth.sso/Logout /doLogOut.jsp /w?title=Special:UserLogout \
            /p/1/edit /w?action=edit /pages/editpage.action?id=1 /deleteUser/3 /7?cmd=Delete /x?delete=1 /%6Cogout \
            /twiki/bin/rdiff/Main/Home /app.logout";
        for target in targets.split_whitespace() {
            assert!(acts(target), "{target}");
        }
    }

    #[test]
    fn pages_that_only_resemble_actions_are_not() {
        for target in
            ["/credits", "/editorial", "/how-to-delete-a-job", "/blog/outage", "/bin/view/Main", "/catalog-out"]
        {
            assert!(!acts(target), "{target}");
        }
    }
}
