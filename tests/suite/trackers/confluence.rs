//! What only Confluence does.

use super::comments;
use crate::conformance::kinds;

#[test]
fn a_page_below_whiteboards_and_folders_is_read_until_one_of_them_is_restricted() {
    let subject = kinds::confluence_cloud();
    for (number, kind) in [(6, "whiteboard"), (7, "folder"), (8, "database")] {
        subject.tracker.change(number, |above| {
            above.kind = Some(kind);
            above.parent = (number < 8).then_some(number + 1);
        });
    }
    subject.tracker.change(1, |page| page.parent = Some(6));
    subject.tracker.change(2, |page| page.parent = Some(6));
    subject.night();
    subject.tracker.change(2, |page| page.is_unindexed = true);
    assert_eq!(subject.night(), [0; 4]);
    subject.tracker.change(8, |database| database.is_private = true);
    assert_eq!(subject.night(), [0, 0, 2, 0]);
}

#[test]
fn only_current_pages_comments_and_files_are_read() {
    let subject = kinds::confluence_cloud();
    subject.tracker.change(1, |page| page.comments = comments(&[("Oil it.", false), ("Hush.", true)]));
    subject.tracker.change(4, |page| page.kind = Some("blogpost"));
    subject.night();
    assert!(subject.text(1).contains("Oil it.") && !subject.text(1).contains("Hush."));
    assert!(subject.site().page_targets().iter().all(|target| !target.contains("/att0/")));
    for (number, fate) in [(2, "archived"), (3, "trashed"), (4, "trashed")] {
        subject.tracker.change(number, |page| page.fate = Some(fate));
    }
    assert_eq!(subject.night(), [0, 0, 3, 0]);
}

#[test]
fn a_pages_address_or_a_key_in_another_case_names_the_space() {
    for kind in [kinds::confluence_cloud, kinds::confluence_data_center] {
        for is_page in [true, false] {
            let mut subject = kind();
            subject.line =
                if is_page { format!("confluence-{}", subject.url(2)) } else { subject.line.replace("OPS", "ops") };
            assert_eq!(subject.night()[3], 0, "{}", subject.line);
            assert_eq!(subject.rows()[&subject.url(5)]["metadata"]["space"], "OPS");
        }
    }
}
