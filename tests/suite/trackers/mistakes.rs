//! A wrong address, project, setting or token is named, by a run and by `probe`.

use crate::conformance::kinds::{self, JSON_FIELDS};

#[test]
fn a_project_that_is_not_there_is_named() {
    let cases = [
        (kinds::redmine as fn() -> _, "help", "no project hlep"),
        (kinds::jira_cloud, "OPS", "no project HLEP"),
        (kinds::confluence_cloud, "OPS", "no space hlep"),
        (kinds::confluence_data_center, "OPS", "no space hlep"),
        (kinds::github, "tool", "no repository lab/hlep"),
    ];
    for (kind, name, message) in cases {
        let subject = kind();
        subject.sandbox.ok(&format!("probe {}", subject.line));
        let verdict = subject.sandbox.run(&format!("probe {}", subject.line.replace(name, "hlep"))).exits(1).stdout;
        assert!(verdict.contains(message), "{verdict}");
    }
}

#[test]
fn a_setting_that_does_not_fit_the_answers_is_named_with_its_cure() {
    let fields = |from: &str, to: &str| format!("{JSON_FIELDS}\nnext-page = '/next'").replace(from, to);
    let cases = [
        (kinds::json_api as fn() -> _, String::new(), 1, "needs record-url and record-text"),
        (kinds::json_api, fields("/result", "/items"), 1, "no array at /items; it has one at /result"),
        (kinds::json_api, fields("/answer/text", "/text"), 1, "no record has /text"),
        (kinds::json_api, fields("'/next'", "'/nxet'"), 1, "next page at /next, and nothing at /nxet"),
        (kinds::json_api, JSON_FIELDS.to_owned(), 1, "next page at /next"),
        (kinds::json_api, fields("next-page = '/next'", "page-param = 'p'"), 1, "repeats an earlier page"),
        (kinds::json_api, fields("'/result'", "'data.result'"), 2, "records: a pointer begins with a slash"),
        (kinds::json_api, fields("{/answer/text}", "{text}"), 2, "record-text: it must name a value"),
        (kinds::jira_cloud, "jql = 'colour = red'".to_owned(), 1, "Field 'colour' does not exist"),
        (kinds::redmine, "restricted-labels = {}".to_owned(), 2, "restricted-labels: it needs a name"),
        (kinds::redmine, "jql = 'a'".to_owned(), 2, "jql: unknown field"),
    ];
    for (kind, settings, code, message) in cases {
        let subject = kind().set(&settings);
        subject.sandbox.run(&format!("sequential {}", subject.line)).exits(code).tells(message);
    }
}
