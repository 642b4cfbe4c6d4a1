use super::*;

#[test]
fn code_keeps_its_lines_and_loses_their_numbers_however_it_is_laid_out() {
    for html in [
        "<table><tr><td><pre>7\n8</pre><td><pre>if a:\n  1</pre></table>",
        "<table><tr><td class=gutter><pre><span class=line>1</span><br><span class=line>2</span></pre>\
         <td class=code><pre><span class=line>if a:</span><br><span class=line>  1</span></pre></table>",
        "<table><tr><td class=blob-num data-line-number=1><td class=blob-code>if a:<tr><td class=blob-num><td class=blob-code>  1</table>",
        "<table><tr><td class=gutter><div class=line>1</div><div class=line>2</div>\
         <td class=code><div><div class='line n1'><code>if a:</code></div><div class='line n2'>&nbsp; 1</div></div></table>",
        "<pre><span class=lineno>1 </span>if a:\n<span class=lineno>2 </span>  1</pre>",
        "<pre><span style='user-select:none'>1</span>if a:\n<span style='-webkit-user-select: none'>2</span>  1</pre>",
        "<pre><code><span data-line>if a:</span><span data-line>  1</span></code></pre>",
        "<pre><div class=token-line>if a:<br></div><div class=token-line>  1<br></div></pre>",
        "<div class=fragment><div class=line><span class=lineno> 1</span>if a:</div>\n<div class=line>  1</div></div>",
        "<div class=cm-content><div class=cm-line>if a:</div><div class=cm-line>  1</div></div>",
        "<div style='font-family: Menlo, monospace; white-space: pre'><div>if a:</div><div>  1</div></div>",
        "<code>if a:<br>&nbsp; 1</code>",
    ] {
        assert_eq!(markdown(html), "```\nif a:\n  1\n```", "{html}");
    }
}

#[test]
fn numbers_and_lines_that_are_no_gutter_and_no_code_stay() {
    assert_eq!(markdown("<pre><span class=mi>1</span> a\n<span class=mi>2</span> b</pre>"), "```\n1 a\n2 b\n```");
    assert_eq!(
        markdown("<div class=line-block><div class=line>Roses</div><div class=line>are red</div></div>"),
        "Roses\n\nare red"
    );
    let errors = "<table><tr><th>Line<th>Error<tr><td class=line-number>12<td>Too long</table>";
    assert!(markdown(errors).ends_with("| 12 | Too long |"));
}

#[test]
fn lines_of_code_in_a_cell_stay_apart() {
    let html = "<table><tr><th>A<th>B<tr><td>a<td><pre>b | c\n  d</pre></table>";
    assert!(markdown(html).ends_with("| a | `b \\| c`<br>`  d` |"));
}
