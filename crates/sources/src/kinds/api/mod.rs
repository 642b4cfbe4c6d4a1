//! The kinds of source that are a [`crate::collection::Collection`].

pub(super) mod confluence;
pub(super) mod indico;
pub(super) mod issues;
pub(super) mod jira;
pub(super) mod json;
pub(super) mod redmine;
pub(super) mod s3;

#[cfg(test)]
mod tests {
    use crate::parse_line;

    #[test]
    fn any_address_within_a_project_names_it() {
        for (typed, name) in [
            ("Redmine-HTTPS://a.org/r/projects/Help/issues?page=2", "redmine-https://a.org/r/projects/help"),
            ("jira-https://a.org/jira/browse/ops-12", "jira-https://a.org/jira/browse/OPS"),
            ("jira-https://a.org/jira/software/c/projects/OPS/boards/1", "jira-https://a.org/browse/OPS"),
            (
                "confluence-https://a.atlassian.net/spaces/OPS/pages/7/A",
                "confluence-https://a.atlassian.net/wiki/spaces/OPS",
            ),
            ("confluence-https://a.org/c/display/~me/A+B", "confluence-https://a.org/c/spaces/~me"),
            ("confluence-https://a.org/spaces/viewspace.action?key=OPS", "confluence-https://a.org/spaces/OPS"),
            ("confluence-https://a.org/x/AgAB", "confluence-https://a.org/pages/viewpage.action?pageId=65538"),
            ("issues-https://a.org/lab/tools/pump/-/issues/3", "issues-https://a.org/lab/tools/pump"),
            ("issues-https://github.com/lab/issues.git/", "issues-https://github.com/lab/issues"),
            ("S3://docs/user guide/*", "s3://docs/user%20guide/"),
            ("json-schema.org/a", "https://json-schema.org/a"),
        ] {
            for text in [typed, name] {
                assert_eq!(parse_line(text).unwrap().unwrap().name, name, "{text}");
            }
        }
        for line in
            ["redmine-https://a.org/", "jira-https://a.org/", "issues-https://a.org/lab", "s3://key:secret@docs"]
        {
            assert!(parse_line(line).is_err(), "{line}");
        }
    }
}
