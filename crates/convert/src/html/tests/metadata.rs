use super::*;

#[test]
fn the_title_comes_from_the_head_then_the_first_heading_then_open_graph() {
    let title = |html| text(html).title;
    assert_eq!(title("<svg><title>Icon</title></svg><title> A &amp;\n B </title><h1>C</h1>"), "A & B");
    assert_eq!(title("<title> </title><h1>C<a href='#c'>¶</a></h1>"), "C");
    assert_eq!(title("<meta property=og:title content=D><p>text"), "D");
}

fn stated(head: &str) -> Vec<String> {
    text(&format!("{head}<p>Text")).metadata.into_iter().map(|(key, value)| format!("{key}={value}")).collect()
}

#[test]
fn language_description_and_dates_come_from_meta_tags_microdata_or_json_ld() {
    let tags = "<html lang=de><meta name=Description content=' Ein\n Text'>\
        <meta property=article:published_time content=2024-03-01T10:00:00.5+02:00><time itemprop=dateModified datetime=2024-04-02>";
    assert_eq!(
        stated(tags),
        ["description=Ein Text", "language=de", "modified=2024-04-02", "published=2024-03-01T08:00:00Z"]
    );
    let json = r#"<meta property=og:locale content=pt_BR><script type=application/ld+json>{"@graph": [
        {"@type": "Comment", "datePublished": "2025-01-01"}, {"@type": "Article", "datePublished": "March 1, 2024"}]}</script>"#;
    assert_eq!(stated(json), ["language=pt-BR", "published=2024-03-01"]);
}

#[test]
fn what_is_unfilled_ambiguous_or_broken_states_nothing() {
    let head = "<html lang={{lang}}><meta name=date content=01/02/2024><meta name=description content=''>\
        <meta property=article:modified_time content=0001-01-01T00:00:00Z><script type=application/ld+json>{</script>";
    assert_eq!(stated(head), [""; 0]);
}
