use super::*;

#[test]
fn the_title_is_the_top_heading_exactly_once() {
    assert_eq!(markdown("<title>T</title><p>text"), "# T\n\ntext");
    assert_eq!(markdown("<title>T - Site</title><h1>T</h1><p>text"), "# T\n\ntext");
    assert_eq!(markdown("<title>T</title><h2>T</h2><h2><a href='#u'>U</a></h2>"), "# T\n\n## U");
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
    assert_eq!(markdown("<script src=a /><a id=b />c\0d<b><p>e</b>f</p></i></div>g"), "cd\n\n**e**f\n\ng");
}

#[test]
fn nesting_of_any_depth_keeps_the_text() {
    for tag in ["<div>", "<b>", "<ul><li>", "<blockquote>", "<table><td>", "<dl><dd>", "<a href=a>", "<pre>", "</p>"] {
        assert!(markdown(&(tag.repeat(5000) + "deep")).contains("deep"), "{tag}");
    }
    assert_eq!(markdown(&("<div>".repeat(20_000) + "<script>no</script>deep")), "deep");
}

#[test]
fn a_page_that_would_multiply_in_size_is_refused() {
    let html = format!("<base href=/{}/>{}", "x".repeat(4000), "<a href=a>a</a> ".repeat(1000));
    assert_eq!(convert(&html, URL, &Selectors::default()), Err(Unconvertible::Oversized));
}

#[test]
fn scripts_do_not_become_other_numbers() {
    for (html, expected) in [
        ("10<sup><i>n</i></sup> 2<sup>n+1</sup> 10<sup>−3</sup>m", "10^*n* 2^(n+1) 10^(−3)m"),
        ("10<span style='vertical-align: super'>6</span>", "10^6"),
        ("101<sub>2</sub> x<sub>i</sub> log<sub>2</sub>8 H<sub>2</sub>O", "101_2 x_i log_(2)8 H2O"),
        ("1<sup>1</sup>/<sub>2</sub> on the 2<sup>nd</sup>", "1 1/2 on the 2nd"),
    ] {
        assert_eq!(markdown(html), expected);
    }
}

#[test]
fn a_formula_appears_once_as_tex_whoever_typeset_it() {
    let mathml = "<math><msup><mi>x</mi><mn>2</mn></msup></math>";
    for html in [
        mathml.to_owned(),
        format!("<mjx-container><mjx-math aria-hidden=true>x2</mjx-math><mjx-assistive-mml>{mathml}</mjx-container>"),
        format!("<span style='display: none'>{mathml}</span><img aria-hidden=true src=a.svg alt=x^2>"),
        format!("<span class=MathJax>x2{mathml}</span><script type=math/tex>x^{{2}}</script>"),
        "<math><mi>x2</mi><annotation encoding=application/x-tex>x^{2}</annotation></math>".to_owned(),
        "<img class=math src=a.png alt=x^{2}>".to_owned(),
        "$x^{2}$".to_owned(),
    ] {
        assert_eq!(markdown(&format!("So {html}.")), "So $x^{2}$.", "{html}");
    }
    let fraction = "<math display=block><mn>1</mn><mfrac><mn>2</mn><msqrt><mn>3</mn></msqrt></mfrac></math>";
    assert_eq!(markdown(fraction), r"$$1 \frac{2}{\sqrt{3}}$$");
}

#[test]
fn tex_in_text_is_not_escaped_and_starts_no_tag() {
    assert_eq!(markdown(r"\(a_{i} * b&lt;c\) costs $5 or *$6"), r"\(a_{i} * b< c\) costs $5 or \*$6");
}

#[test]
fn what_is_struck_out_stays_so() {
    assert_eq!(
        markdown("<span style='text-decoration-line:line-through'>4</span> <u class=strike>5</u>"),
        "~~4~~ ~~5~~"
    );
    assert_eq!(markdown("<ul><li style='text-decoration: line-through'>a</ul>"), "- ~~a~~");
    assert!(markdown("<table><tr><th>A<th>B<tr class=line-through><td>a<td>b</table>").ends_with("| ~~a~~ | ~~b~~ |"));
}

#[test]
fn reading_aids_do_not_split_words() {
    assert_eq!(markdown("Zeit&shy;plan a&#8203;b<wbr>c <ruby>東<rp>(<rt>とう</rt></rp></ruby>京"), "Zeitplan abc 東京");
    assert_eq!(markdown("<ruby>東<rp>(<rt>とう<rp>)</ruby>京"), "東京");
}

#[test]
fn a_lazy_image_has_its_real_address_once() {
    for html in [
        "<img alt=A src=/blank.gif data-lazy-src=/a.png><noscript><img alt=A src=/a.png></noscript>",
        "<img alt=A src=data:, srcset='/a.png 1x, /b.png 2x'>",
        "<picture><source srcset=/a.png><img alt=A></picture>",
        "<noscript><img alt=A src=/a.png></noscript>",
    ] {
        assert_eq!(markdown(html), "![A](https://example.org/a.png)", "{html}");
    }
}

#[test]
fn what_a_cdn_scrambled_is_the_same_under_every_key() {
    for digits in ["01604163", "02634260"] {
        let html =
            format!("<a href=/cdn-cgi/l/email-protection#{digits}><span data-cfemail={digits}>[email]</span></a>");
        assert_eq!(markdown(&html), "[a@b](mailto:a@b)");
    }
}

#[test]
fn tasks_keep_their_boxes_and_steps_their_numbers() {
    let html =
        "<ul><li><p><input type=checkbox checked>a<ul><li data-inline-task-id=2>b</ul></ul><ol><li value=4>c<li>d</ol>";
    assert_eq!(markdown(html), "- [x] a\n  - [ ] b\n\n4. c\n5. d");
}

#[test]
fn an_icon_that_is_a_whole_cell_says_what_it_means() {
    let html = "<table><tr><th>A<th>B<th>C<tr><td><svg><title>on</title></svg><td><i class='fa fa-check'></i>\
        <td><span class=sr-only>off</span></table>";
    assert!(markdown(html).ends_with("| on | ✓ | off |"));
}

#[test]
fn each_heading_has_the_fragment_that_leads_to_it() {
    let html = "<title>T</title><p>Intro<h2 id=a><code>A</code><a href=#a>¶</a></h2><section id=b><h2>B</h2><h3>C</h3></section>\
        <a name=d></a><h2>D</h2><h2><span id=e>E</span></h2><h2 id=empty></h2>";
    let expected = [("T", None), ("A", Some("a")), ("B", Some("b")), ("C", None), ("D", Some("d")), ("E", Some("e"))];
    assert_eq!(
        Vec::from_iter(text(html).anchors.into_iter().filter(|anchor| matches!(anchor, Anchor::Heading { .. }))),
        expected.map(|(text, id)| Anchor::Heading { text: text.into(), id: id.map(Into::into) })
    );
}
