use super::*;

#[test]
fn only_the_main_part_is_kept() {
    assert_eq!(markdown("<p>Cookies<main><nav>Menu</nav><p>Body<aside>Note</aside></main>Legal"), "Body\n\nNote");
}

#[test]
fn furniture_is_dropped_from_a_page_without_a_main_part() {
    let html = "<header>Site</header><div class=navheader>Part I <a href=a>Next</a></div>\
        <ul class=side-menu><li><a href=b>Home</a></ul><p>The body of the page.<span hidden>x</span>\
        <h2>Contents</h2><ul><li><a href=#a>Section</a></ul>\
        <script>let a = '<p>'</script><button>Copy</button><div id=footer>Built at noon</div>";
    assert_eq!(markdown(html), "The body of the page.");
}

#[test]
fn a_contents_heading_goes_only_with_links_within_the_page() {
    assert_eq!(markdown("<h2>Contents</h2><a href=#a>A</a><br> <a href=#b>B</a><h2>A</h2>"), "## A");
    assert_eq!(markdown("<h2>Contents</h2><a href=/a>A</a>"), "## Contents\n\n[A](https://example.org/a)");
    assert_eq!(markdown("<h2>Index</h2><p>A B-tree."), "## Index\n\nA B-tree.");
}

#[test]
fn content_that_is_named_like_furniture_is_kept() {
    assert_eq!(markdown("<p>a<div class='has-sidebar'>Prose, not links.</div>"), "a\n\nProse, not links.");
    assert_eq!(markdown("<p>a<section id=footer><h2>Footer</h2></section>"), "a\n\n## Footer");
    assert_eq!(markdown("<nav><a href=/a>A</a></nav>"), "[A](https://example.org/a)");
    let body = "word ".repeat(200);
    assert_eq!(markdown(&format!("<p>a<header><p>{body}")), format!("a\n\n{}", body.trim_end()));
}

const ARTICLE: &str = "<meta property=og:type content=article>";

/// Paragraphs that are long enough to count as prose.
fn prose(word: &str, paragraphs: usize) -> String {
    format!("<p>{}.</p>", format!("{word} is said here at some length, ").repeat(6)).repeat(paragraphs)
}

#[track_caller]
fn assert_keeps(html: &str, kept: &[&str], dropped: &[&str]) {
    let markdown = markdown(html);
    kept.iter().for_each(|text| assert!(markdown.contains(text), "{text} is not in:\n{markdown}"));
    dropped.iter().for_each(|text| assert!(!markdown.contains(text), "{text} is in:\n{markdown}"));
}

#[test]
fn an_article_loses_what_stands_around_it_but_not_its_lead_or_its_notes() {
    let html = format!(
        "{ARTICLE}<div><h1>Title</h1><div class=byline>By someone</div><div>{}</div><div class=a>{}</div>\
         <div class=callout>Warning</div><div><h3>Related posts</h3><a href=/b>Teaser</a></div></div><div class=b>{}</div>",
        prose("Lead", 1),
        prose("Body", 12),
        prose("Blurb", 1),
    );
    assert_keeps(&html, &["# Title", "Lead", "Body", "Warning"], &["someone", "Teaser", "Blurb"]);
}

#[test]
fn a_manual_keeps_the_short_sections_beside_its_longest() {
    let html = format!(
        "<div><h1>Tool</h1><div class=a>{}</div><div class=date>Due in May</div>\
         <div><h2>Recommended settings</h2><a href=/a>Profile</a></div>\
         <section id=method.filter class=method><h4>fn filter</h4></section>\
         <div id=comments><h2>Comments</h2><p class=comment>Start with a hash.</div>\
         <ul class=related><li><a href=/form.pdf>Form</a></ul></div>",
        prose("Body", 20),
    );
    assert_keeps(&html, &["Due in May", "Profile", "fn filter", "Start with a hash", "Form"], &[]);
}

#[test]
fn a_word_of_the_title_marks_no_furniture() {
    let html = format!("<title>The newsletter</title>{}<div class=newsletter>Issue 4</div>", prose("Body", 3));
    assert_keeps(&html, &["Issue 4"], &[]);
    assert_keeps(&html.replace("The newsletter", "News"), &[], &["Issue 4"]);
}

#[test]
fn a_main_part_without_the_text_is_not_believed() {
    assert_keeps(
        &format!("<main><a href=/>Home</a></main><div><h1>Title</h1>{}</div>", prose("Body", 3)),
        &["Body"],
        &[],
    );
}

#[test]
fn a_blog_post_has_no_comment_form_and_no_avatar_however_short_it_is() {
    let page = |post: &str, host: u8| {
        format!(
            "<main><h1>Post</h1>{post}<div class=wp-block-comments><ol><li class=comment>\
             <img alt=Avatar src=//{host}.example.org/avatar/1><p>Thanks</ol><div id=respond class=comment-respond>\
             <h3>Leave a Reply</h3><form>{}<textarea></textarea></form></div></div></main>",
            prose("Privacy", 2),
        )
    };
    assert_eq!(markdown(&page("Hello", 0)), "# Post\n\nHello\n\n1. Thanks");
    assert_keeps(&page(&prose("Body", 4), 1), &["Body"], &["Thanks", "Reply", "Privacy", "Avatar"]);
}

#[test]
fn the_comments_of_a_ticket_are_its_content() {
    let html =
        format!("<h1>Bug</h1>{}<div id=comments><div class=comment>Fixed in 2.1</div></div>", prose("Report", 9));
    assert_keeps(&html, &["Fixed in 2.1"], &[]);
}

#[test]
fn a_thread_is_its_posts_with_their_authors_dates_and_files() {
    let post = |name: &str, body: &str| {
        format!(
            "<div><div><a class=username>{name}</a><dl><dt>Posts<dd>9001</dl></div><time>3 May</time><a href=#q>Quote</a>\
             <div class=post-body>{body}</div><a href=/{name}.zip>{name}.zip</a><div class=signature>Motto</div></div>"
        )
    };
    let html = format!(
        "<h1>Topic</h1>{}{}<div>Who is online</div>",
        post("asker", &prose("Question", 2)),
        post("helper", "Reboot.")
    );
    assert_keeps(
        &html,
        &["Question", "helper\n\n3 May\n\nReboot.", "helper.zip"],
        &["9001", "Quote", "Motto", "online"],
    );
}

#[test]
fn a_consent_notice_goes_though_it_is_longer_than_the_page() {
    let html =
        format!("<h1>Hours</h1><p>Nine to five<div id=consent-sdk>{}<button>OK</button></div>", prose("Cookies", 9));
    assert_eq!(markdown(&html), "# Hours\n\nNine to five");
}

#[test]
fn a_form_stays_only_if_it_explains_itself() {
    let html =
        format!("{}<form><label>Find</label><input></form><form>{}<input></form>", prose("Body", 9), prose("Rule", 2));
    assert_keeps(&html, &["Rule"], &["Find"]);
}

#[test]
fn the_widgets_of_a_manual_are_not_taken_for_the_furniture_that_they_are_named_like() {
    let html = format!(
        "<main>{}<details class=dropdown><summary>More</summary>Inside</details><div class=card-footer>Since 2.1</div>\
         <aside class=sidebar>See the other <a href=/a>page</a> too.</aside>\
         <div class=slide aria-hidden=true>Step two</div><div class='slide cloned' aria-hidden=true>Copy</div></main>",
        prose("Body", 2),
    );
    assert_keeps(&html, &["Inside", "Since 2.1", "See the other", "Step two"], &["Copy"]);
}
