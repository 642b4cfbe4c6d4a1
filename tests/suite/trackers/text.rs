//! What a ticket and a wiki's page read like, and what archi gets of them.

use super::comments;
use crate::conformance::kinds;

#[test]
fn a_redmine_issue_is_its_question_and_then_its_notes_and_has_archis_id() {
    let subject = kinds::redmine();
    subject.tracker.write(1, "It ends *badly*:\r\n<pre>sbatch job.sh</pre>");
    subject.tracker.change(1, |ticket| ticket.comments = comments(&[("", false), ("Use @--mem=8G@.", false)]));
    subject.tracker.change(1, |ticket| ticket.file = Some("Out of memory.".to_owned()));
    subject.night();
    assert_eq!(
        subject.text(1),
        "# Case 1\n\nBug #1, New\n\nIt ends **badly**:\n\n```\nsbatch job.sh\n```\n\n\
         ## Comment by Support, 2026-03-01\n\nUse `--mem=8G`.\n"
    );
    let rows = subject.rows();
    let metadata = &rows[&subject.url(1)]["metadata"];
    assert_eq!(["status", "project", "created_at"].map(|key| &metadata[key]), ["New", "help", "2026-03-01T09:00:00Z"]);
    assert_eq!(rows[&subject.site().url("/attachments/download/1/log.txt")]["markdown"], "Out of memory.");
    subject.sandbox.ok("export --format archi --out archi");
    assert_eq!(subject.sandbox.read("archi/redmine/ticket_1.md"), subject.text(1));
}

#[test]
fn code_and_lists_of_links_survive_in_what_atlassians_servers_give() {
    let links: String = (1..=9).map(|n| format!("<li><a href='/manual/{n}'>Manual {n}</a></li>")).collect();
    let in_jira = "<div class=\"code panel\"><div class=\"codeContent panelContent\"><pre class=\"code-bash\">\
        <span class=\"code-keyword\">if</span> a &lt; b</pre></div></div>";
    let in_confluence = "<ac:structured-macro ac:name=\"code\"><ac:parameter ac:name=\"language\">bash</ac:parameter>\
        <ac:plain-text-body><![CDATA[if a < b]]></ac:plain-text-body></ac:structured-macro>";
    for (subject, code) in [(kinds::jira_data_center(), in_jira), (kinds::confluence_cloud(), in_confluence)] {
        subject.tracker.write(1, &format!("{}</p>{code}<ul class='menu'>{links}</ul><p>", "A long story. ".repeat(60)));
        subject.night();
        let text = subject.text(1);
        assert!(
            text.starts_with("# Case 1\n") && text.contains("```bash\nif a < b\n```") && text.contains("Manual 9"),
            "{text}"
        );
    }
}
