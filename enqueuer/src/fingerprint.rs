//! Tells whether two commands ask for the same run.
//!
//! Every struct is taken apart in full, so a new field does not compile until it is placed. Add it to the form if a run
//! must keep it to the end; otherwise bind it to `_` and say why. An earlier release's run is read with the field's serde
//! default, and resumes under a command that gives the same value.

use pgtrawl_model::{Digest, HeaderValue, HostRules, PageRules, Rules, Seed, Target, TextRules};
use serde::Serialize;
use serde_json::{Value, json};

/// The canonical form: a line for each value, with its name.
#[derive(Default)]
struct Form(String);

impl Form {
    fn add(&mut self, name: &str, value: impl Serialize) {
        self.0 += &format!("{name} {}\n", json!(value));
    }

    fn add_seed(&mut self, seed: &Seed) {
        let Seed {
            name,
            target,
            depth,
            // A run that an earlier release began has none, and must still be carried on.
            depth_rule: _,
            max_pages,
            include,
            exclude,
            render,
            // What DNS happened to say.
            reach: _,
            pages,
            max_stale_ms,
            text: TextRules { select, remove, labels, ocr },
        } = seed;
        self.add("seed", name);
        self.add_target(target);
        self.add("depth", depth);
        self.add("max-pages", max_pages);
        self.add("include", include);
        self.add("exclude", exclude);
        self.add("render", render);
        let PageRules { scope, keep_params, drop_params, keep_duplicates, ignore_robots_tags } = pages;
        self.add("scope", scope);
        self.add("params", (keep_params, drop_params));
        self.add("keep-duplicates", keep_duplicates);
        self.add("ignore-robots-tags", ignore_robots_tags);
        self.add("max-stale", max_stale_ms);
        // These leave the set as it is, but the run that was joined would publish its own in silence.
        self.add("select", select);
        self.add("remove", remove);
        self.add("labels", labels);
        if !ocr.is_default() {
            self.add("ocr", ocr);
        }
    }

    /// Each kind of source owns its fields. Their order says nothing, and neither does a new one that is not set.
    fn add_target(&mut self, target: &Target) {
        let unset = [json!(null), json!(false), json!([])];
        let mut fields: Value = target.fields().into_iter().filter(|(_, value)| !unset.contains(value)).collect();
        fields.sort_all_objects();
        self.add("kind", &target.kind);
        self.add("target", fields);
    }

    fn add_rules(&mut self, rules: &Rules) {
        let Rules {
            user_agent,
            allow_private,
            hosts,
            sole_git_host,
            github_origin,
            // It follows from the seeds.
            plain_http_hosts: _,
            // A run keeps the one that it began with.
            grace_ms: _,
            // A held run is carried on with --allow-removals.
            believes_removals: _,
            // Mending one changes the seeds, and deleting one changes nothing that is fetched.
            skipped_lines: _,
            // The same sources and rules may come from other files.
            input_files: _,
            refreshed,
        } = rules;
        self.add("refreshed", refreshed);
        self.add("user-agent", without_our_version(user_agent));
        self.add("allow-private", allow_private);
        self.add("sole-git-host", sole_git_host);
        self.add("github-origin", github_origin);
        for (host, rules) in hosts {
            self.add_host(host, rules);
        }
    }

    fn add_host(&mut self, host: &str, rules: &HostRules) {
        let HostRules { ignore_robots, headers, basic_auth, client_certificate } = rules;
        self.add("host", host);
        self.add("ignore-robots", ignore_robots);
        self.add("basic-auth", basic_auth);
        self.add("client-certificate", client_certificate);
        for (name, value) in headers {
            match value {
                HeaderValue::Literal(text) => self.add("header", [name, text]),
                HeaderValue::Secret { env } => self.add("secret-header", [name, env]),
            }
        }
    }
}

pub(crate) fn fingerprint(seeds: &[Seed], rules: &Rules) -> String {
    let mut form = Form::default();
    for seed in seeds {
        // The forms of a long list would take more memory than its seeds.
        let mut own = Form::default();
        own.add_seed(seed);
        form.add("seed", Digest::of(own.0.as_bytes()));
    }
    form.add_rules(rules);
    Digest::of(form.0.as_bytes()).to_string()
}

/// The default user agents of all releases are one.
fn without_our_version(user_agent: &str) -> &str {
    match user_agent.split_once('/') {
        Some((name @ "pgtrawl", version)) if version.split('.').all(|part| part.parse::<u32>().is_ok()) => name,
        _ => user_agent,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_release_keeps_the_fingerprint_and_a_chosen_user_agent_does_not() {
        let of = |user_agent: &str| fingerprint(&[], &Rules { user_agent: user_agent.into(), ..Rules::default() });
        assert_eq!(of("pgtrawl/0.1.0"), fingerprint(&[], &Rules::default()));
        assert_ne!(of("pgtrawl/0.1.0"), of("pgtrawl/0.1.0 (+mailto:ops@example.org)"));
        assert_ne!(of("other/1.0"), of("other/1.1"));
    }
}
