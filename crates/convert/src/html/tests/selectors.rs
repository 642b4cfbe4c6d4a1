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
