use super::*;

const URL: &str = "https://example.org/docs/page.html";

fn markdown(html: &str) -> String {
    convert(html, URL).unwrap().markdown.trim_end().to_owned()
}

#[test]
fn the_title_comes_from_the_head_then_the_first_heading_then_open_graph() {
    let title = |html| convert(html, URL).unwrap().title;
    assert_eq!(title("<svg><title>Icon</title></svg><title> A &amp;\n B </title><h1>C</h1>"), "A & B");
    assert_eq!(title("<title> </title><h1>C<a href='#c'>¶</a></h1>"), "C");
    assert_eq!(title("<meta property=og:title content=D><p>text"), "D");
}

#[test]
fn the_title_is_the_top_heading_exactly_once() {
    assert_eq!(markdown("<title>T</title><p>text"), "# T\n\ntext");
    assert_eq!(markdown("<title>T - Site</title><h1>T</h1><p>text"), "# T\n\ntext");
    assert_eq!(markdown("<title>T</title><h2>T</h2><h2><a href='#u'>U</a></h2>"), "# T\n\n## U");
}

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

#[test]
fn links_are_absolute_and_honour_the_base() {
    assert_eq!(markdown("<a href='../a b(1)#x'>A</a>"), "[A](https://example.org/a%20b%281%29#x)");
    assert_eq!(markdown("<base href=/v2/><img src=a.png alt=Plan>"), "![Plan](https://example.org/v2/a.png)");
    assert_eq!(markdown("<a href='javascript:go()'>Go</a><img src=a.png><a href=b></a>"), "Go");
    assert_eq!(markdown("<a href=https://a.org/x_>https://a.org/x_</a>"), "<https://a.org/x_>");
}

#[test]
fn code_blocks_keep_their_text_and_name_their_language() {
    let html = "<div class=highlight-python><div><pre>\nif a &lt; <b>b</b>:\n\n    *c</pre></div></div>";
    assert_eq!(markdown(html), "```python\nif a < b:\n\n    *c\n```");
    assert_eq!(markdown("<pre><code class=language-md>```<br>a</code></pre>"), "````md\n```\na\n````");
}

#[test]
fn marks_hug_their_text_and_join_their_neighbours() {
    assert_eq!(markdown("a<b> b </b>c<i></i> <b>d</b><b>e</b> <code>f</code><code>*</code>"), "a **b** c **de** `f*`");
    assert_eq!(markdown("<b>a<p>b</p></b><code>`</code> 2<sup>32</sup>"), "**a**\n\n**b**\n\n`` ` `` 2^32");
}

#[test]
fn text_is_escaped_only_where_it_would_be_misread() {
    assert_eq!(markdown("snake_case a * b [x] 1 &lt; 2 C:\\dir"), "snake_case a * b [x] 1 < 2 C:\\dir");
    assert_eq!(markdown("&lt;div> *a* _b_ [c](d) &amp;lt;"), r"\<div> \*a\* \_b\_ [c\](d) \&lt;");
    assert_eq!(markdown("<p># a<p>1. b<p>- c<br>==="), "\\# a\n\n1\\. b\n\n\\- c  \n\\===");
}

#[test]
fn lists_nest_and_count_without_end_tags() {
    let html = "<ol start=9><li>a<ul><li>b<li>c</ul><li><p>d<pre>e</pre><li>f</ol>g";
    assert_eq!(markdown(html), "9. a\n   - b\n   - c\n10. d\n\n    ```\n    e\n    ```\n\n11. f\n\ng");
    assert_eq!(markdown("<blockquote><p>a<p>b</blockquote>c"), "> a\n>\n> b\n\nc");
}

#[test]
fn a_term_stands_out_and_its_definition_stays_at_the_margin() {
    let html = "<dl><dt>-a<dt>--all<dd>Everything.<dt><dd>More.<dt class=sig>f(<em>*x</em>)<dd>Calls.</dl>";
    assert_eq!(markdown(html), "**-a**\n\n**--all**\n\nEverything.\n\nMore.\n\n**`f(*x)`**\n\nCalls.");
}

#[test]
fn a_note_is_no_heading() {
    assert_eq!(markdown("<div class=note><h3 class=title>Note</h3><p>a</div>"), "**Note**\n\na");
}

#[test]
fn table_cells_stay_in_their_columns() {
    let html = "<table><caption>T</caption><tr><th colspan=2>A<th>B\
        <tr><td rowspan=2>a|b<td><p>c<p>d<td><code>|</code><tr><td><td>e</table>";
    assert_eq!(markdown(html), "T\n\n| A | | B |\n| --- | --- | --- |\n| a\\|b | c d | `\\|` |\n| a\\|b | | e |");
    assert_eq!(markdown("<table><td>a<td>b<tr><td>c</table>"), "| | |\n| --- | --- |\n| a | b |\n| c | |");
}

#[test]
fn a_table_that_lays_out_a_page_is_read_as_blocks() {
    assert_eq!(markdown("<table><tr><td><h2>A</h2><td>b<tr><td><pre>c</pre></table>"), "## A\n\nb\n\n```\nc\n```");
    assert_eq!(markdown("<table><tr><th>A<tr><td><p>b<p>c<tr><td>d</table>"), "**A**\n\n- b\n\n  c\n\n- d");
}

#[test]
fn misnested_and_self_closing_tags_lose_no_text() {
    assert_eq!(markdown("<script src=a /><a id=b />c\0d<b><p>e</b>f</p></i></div>g"), "cd\n\nef\n\ng");
}

#[test]
fn nesting_of_any_depth_keeps_the_text() {
    for tag in ["<div>", "<b>", "<ul><li>", "<blockquote>", "<table><td>", "<dl><dd>", "<a href=a>", "<pre>", "</p>"] {
        assert!(markdown(&(tag.repeat(50_000) + "deep")).contains("deep"), "{tag}");
    }
    assert_eq!(markdown(&("<div>".repeat(200_000) + "<script>no</script>deep")), "deep");
}

#[test]
fn a_page_that_would_multiply_in_size_is_refused() {
    let html = format!("<base href=/{}/>{}", "x".repeat(4000), "<a href=a>a</a> ".repeat(1000));
    assert_eq!(convert(&html, URL), Err(Unconvertible::Oversized));
}
