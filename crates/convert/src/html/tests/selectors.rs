use super::*;

const PAGE: &str = "<body class=wiki><nav>Menu</nav><main><p class='a b'>One<p>Two <span lang=de>Zwei</span></p>\
    <table><tr><td>Cell</table><div id=draft hidden>Draft</div></main>";

fn converted(select: &[&str], remove: &[&str]) -> Conversion {
    let owned = |list: &[&str]| list.iter().map(|css| css.to_string()).collect();
    convert(PAGE, URL, &Selectors { select: owned(select), remove: owned(remove) })
}

fn words(select: &[&str], remove: &[&str]) -> String {
    converted(select, remove).unwrap().markdown.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn select_keeps_exactly_its_matches_once_and_in_the_order_of_the_page() {
    assert_eq!(words(&["#draft", "p:has(span), span", "NAV"], &[]), "Menu Two Zwei Draft");
    assert_eq!(words(&["html > body.wiki > main > table > tbody > tr > td", ".b:first-child"], &[]), "One Cell");
}

#[test]
fn remove_wins_over_select_and_over_the_fallback_to_the_whole_page() {
    assert_eq!(words(&[], &["[lang^=d]", "p + table"]), "One Two");
    assert_eq!(words(&["p"], &["p:not(.a)"]), "One");
    assert_eq!(words(&[], &["main"]), "Menu");
    assert_eq!(words(&["p"], &["main"]), "");
}

#[test]
fn a_page_that_select_does_not_match_is_read_as_without_it() {
    assert_eq!(words(&[".absent"], &[]), "One Two Zwei Cell");
}

#[test]
fn a_selector_that_cannot_be_used_is_refused_by_name() {
    for css in ["", "p >", "a:hover", "p::before", "//div", "p,", "p {"] {
        assert!(validate_selector(css).unwrap_err().to_string().starts_with(&format!("{css:?}")), "{css}");
        assert!(matches!(converted(&[], &[css]), Err(Unconvertible::BadSelector(_))));
    }
}

#[test]
fn a_huge_page_is_read_in_parts_that_leave_no_seam() {
    const ROWS: usize = 35_000;
    let rows: String = (0..ROWS).map(|row| format!("<tr><td>{row}<td>x<td class=note>y")).collect();
    let html = format!("<p>Menu<div id=data><table><tr><th>N<th>X{rows}</table><p>End</div><p>Footer");
    let selectors = Selectors { select: vec!["#data".to_owned()], remove: vec!["#data .note".to_owned()] };
    let markdown = convert(&html, URL, &selectors).unwrap().markdown;
    let rows = markdown.lines().skip_while(|line| !line.starts_with("| 0 |")).take_while(|line| !line.is_empty());
    assert!(rows.map(|line| line.trim_end_matches([' ', '|'])).eq((0..ROWS).map(|row| format!("| {row} | x"))));
    assert!(markdown.trim_end().ends_with("\nEnd") && !markdown.contains("Menu"));
}
