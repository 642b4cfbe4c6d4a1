use std::collections::HashSet;

use super::*;
use crate::text::{Anchor, Selectors};

const URL: &str = "https://example.org/guide";

/// Each word is a token, with one before and one after. It asks for truncation and padding, as many real ones do.
const TOKENIZER: &str = r#"{
    "truncation": {"max_length": 8, "strategy": "LongestFirst", "stride": 0},
    "padding": {"strategy": {"Fixed": 8}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "?"},
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "post_processor": {"type": "BertProcessing", "sep": ["?", 0], "cls": ["?", 0]},
    "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
}"#;

fn text(markdown: &str) -> Text {
    Text { markdown: markdown.into(), ..Text::default() }
}

fn chunks(text: &Text, max_tokens: u32) -> Vec<Chunk> {
    Chunker::new(max_tokens, None).unwrap().chunks(text, URL).unwrap()
}

fn paragraph(random: &mut fastrand::Rng) -> String {
    let word = |random: &mut fastrand::Rng| (0..random.usize(2..9)).map(|_| random.lowercase()).collect::<String>();
    (0..random.usize(30..80)).map(|_| word(random)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_chunk_has_its_headings_and_links_to_the_innermost_that_has_an_anchor() {
    let mut text = text("Before.\n\n# Pump\n\n## `Set` up\n\nOne.\n\n### Notes\n\nTwo.\n\n## Notes\n\nThree.\n");
    let anchors = [("Pump", Some("pump")), ("Set up", Some("set up")), ("Notes", None), ("Notes", Some("n2"))];
    text.anchors = anchors.map(|(text, id)| Anchor::Heading { text: text.into(), id: id.map(Into::into) }).into();
    let found: Vec<_> = chunks(&text, 512)
        .into_iter()
        .map(|chunk| {
            format!("{} {} {:?} {}", chunk.position, chunk.headings.join("/"), chunk.text, &chunk.link[URL.len()..])
        })
        .collect();
    let wanted = [
        r#"0  "Before." "#,
        r##"1 Pump/Set up "# Pump\n\n## `Set` up\n\nOne." #set%20up"##,
        r####"2 Pump/Set up/Notes "### Notes\n\nTwo." #set%20up"####,
        r###"3 Pump/Notes "## Notes\n\nThree." #n2"###,
    ];
    assert_eq!(found, wanted);
}

#[test]
fn a_chunk_of_a_pdf_links_to_the_page_on_which_it_starts() {
    let mut text = text("# A\n\nOne\ntwo.\n\n# B\n\nThree.\n");
    text.anchors = vec![Anchor::Page { number: 1, offset: 0 }, Anchor::Page { number: 3, offset: 9 }];
    let links: Vec<_> = chunks(&text, 512).into_iter().map(|chunk| chunk.link).collect();
    assert_eq!(links, [format!("{URL}#page=1"), format!("{URL}#page=3")]);
}

#[test]
fn a_long_fence_or_table_is_reopened_in_each_chunk() {
    let rows = |row: &str| (0..60).map(|n| row.replace('N', &n.to_string())).collect::<String>();
    for (markdown, open, close) in [
        (format!("```sh\n{}```\n", rows("# step N\n")), "```sh\n# step", "\n```"),
        (format!("> ````\n{}> ````\n", rows("> say N\n")), "> ````\n> say", "\n> ````"),
        (format!("  ~~~\n{}  ~~~\n", rows("  say N\n")), "  ~~~\n  say", "\n  ~~~"),
        (format!("| a | b |\n|---|---|\n{}", rows("| row | N |\n")), "| a | b |\n|---|---|\n| row", " |"),
    ] {
        let chunks = chunks(&text(&markdown), 64);
        assert!(chunks.len() > 2);
        for Chunk { text, headings, .. } in chunks {
            assert!(text.starts_with(open) && text.ends_with(close) && headings.is_empty(), "{text}");
        }
    }
}

#[test]
fn a_fence_that_fits_stays_whole_inside_a_list_that_does_not() {
    let fence = format!("   ```\n{}   ```", "   make all\n".repeat(12));
    let markdown = format!("# Steps\n\n{}", format!("1. Then build it.\n\n{fence}\n").repeat(5));
    let whole: usize = chunks(&text(&markdown), 64).iter().map(|chunk| chunk.text.matches(&fence).count()).sum();
    assert_eq!(whole, 5);
}

#[test]
fn a_comment_in_plain_text_is_no_heading() {
    let chunks = chunks(&Text { is_plain: true, ..text("# set up\nmake\n\n# run\n./a\n") }, 512);
    assert_eq!((chunks.len(), chunks[0].headings.len()), (1, 0));
}

#[test]
fn equal_chunks_have_different_ids_which_a_new_position_does_not_change() {
    let ids = |markdown| chunks(&text(markdown), 512).into_iter().map(|chunk| chunk.id).collect::<Vec<_>>();
    let before = ids("# A\n\nSame.\n\n# A\n\nSame.\n");
    assert_ne!(before[0], before[1]);
    assert_eq!(ids("New.\n\n# A\n\nSame.\n\n# A\n\nSame.\n")[1..], before);
}

#[test]
fn a_new_paragraph_rarely_costs_more_than_three_chunks_of_a_long_section() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut paragraphs: Vec<String> = (0..100).map(|_| paragraph(&mut random)).collect();
    let ids = |paragraphs: &[String]| -> HashSet<String> {
        chunks(&text(&paragraphs.join("\n\n")), 512).into_iter().map(|chunk| chunk.id).collect()
    };
    let mut costs = Vec::new();
    for _ in 0..40 {
        let before = ids(&paragraphs);
        paragraphs.insert(random.usize(..100), paragraph(&mut random));
        costs.push(ids(&paragraphs).difference(&before).count());
    }
    costs.sort_unstable();
    assert!(costs[0] >= 1 && costs[20] <= 2 && costs[37] <= 3, "{costs:?}");
}

fn page_chunks(html: &str, url: &str, selectors: &Selectors, max_tokens: u32) -> Vec<Chunk> {
    let text = crate::html::convert(html, url, selectors).unwrap();
    Chunker::new(max_tokens, None).unwrap().chunks(&text, url).unwrap()
}

#[test]
fn what_is_embedded_has_the_title_and_headings_and_nothing_of_the_url() {
    let more = "<p>See <a href=valve>the <b>valve</b></a> and <img src=a.png alt=plan>.".repeat(30);
    let html = format!("<title>Pump - Manual</title><h1>Pump</h1><h2>Care</h2>{more}");
    let here = page_chunks(&html, URL, &Selectors::default(), 64);
    let moved = page_chunks(&html, "https://another.example.org/version/2/guide", &Selectors::default(), 64);
    assert!(here[1].embed_text.starts_with("Pump - Manual > Care\n\nSee the **valve** and plan."), "{:?}", here[1]);
    assert!(here.iter().map(|chunk| chunk.embed_sha256).eq(moved.iter().map(|chunk| chunk.embed_sha256)));
}

#[test]
fn a_chunk_links_to_the_term_or_named_link_at_which_it_starts() {
    let answer = "It depends on the size of the job and on the queue. ".repeat(3);
    let html = format!(
        "<title>FAQ</title><h2 id=top>Jobs</h2><p><a name=a></a>When? {answer}<p><a id=b><b>Why?</b></a> {answer}\
         <dl><dt>--nice<a id=c href=#c></a><dd>{answer}</dl>"
    );
    let chunks = page_chunks(&html, URL, &Selectors::default(), 80);
    assert_eq!(Vec::from_iter(chunks.iter().map(|chunk| &chunk.link[URL.len()..])), ["#top", "#b", "#c"]);
}

#[test]
fn a_long_list_of_links_has_chunks_only_with_a_sentence_or_a_selector() {
    let links: String = (0..120).map(|n| format!("<li><a href=p{n}>Entry number {n}</a>")).collect();
    let has_chunks = |intro: &str, select: &[&str]| {
        let selectors = Selectors { select: select.iter().map(|css| css.to_string()).collect(), remove: Vec::new() };
        !page_chunks(&format!("<main><h1>Index</h1>{intro}<ul>{links}</ul></main>"), URL, &selectors, 512).is_empty()
    };
    assert!(!has_chunks("", &[]));
    assert!(has_chunks("<p>Call the desk before you download.", &[]) && has_chunks("", &["main"]));
}

#[test]
fn a_very_long_heading_is_not_repeated_whole() {
    let markdown = format!("# {}\n\n{}", "word ".repeat(5000), "## Part\n\nText.\n\n".repeat(200));
    let chunks = chunks(&text(&markdown), 512);
    let size: usize = chunks.iter().map(|chunk| chunk.embed_text.len() + chunk.headings.concat().len()).sum();
    assert!(size < 10 * markdown.len(), "{size}");
}

#[test]
fn a_tokenizer_sets_the_bound_with_its_special_tokens_and_without_its_truncation() {
    let chunker = Chunker::new(20, Some(TOKENIZER.as_bytes())).unwrap();
    let counts = |words| -> Vec<u32> {
        chunker.chunks(&text(&"a-b ".repeat(words)), URL).unwrap().iter().map(|chunk| chunk.tokens).collect()
    };
    assert_eq!((counts(1), counts(18), counts(20)), (vec![3], vec![20], vec![12, 12]));
    assert!(matches!(Chunker::new(20, Some(b"{}")), Err(TokenizerError::Unreadable(_))));
}

#[test]
fn remembering_the_words_of_a_bert_model_changes_no_count() {
    let bert = r###"{
        "added_tokens": [{"id": 1, "content": "[SEP]", "special": true, "normalized": false,
                          "single_word": false, "lstrip": false, "rstrip": false}],
        "normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 1], "cls": ["[SEP]", 1]},
        "model": {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##",
                  "max_input_chars_per_word": 6, "vocab": {"?": 0, "[SEP]": 1, "a": 2, "##a": 3, "##e": 4}}
    }"###;
    let counter = TokenCounter::from_json(bert.as_bytes()).unwrap();
    let model = bert.parse::<tokenizers::Tokenizer>().unwrap();
    assert!(matches!(counter, TokenCounter::Bert(_)));
    let pieces = ["a", "A", "é", "e\u{301}", "z", " ", "\n", "\u{c}", "\u{a0}", "-", "_", "$", "—", "中", "[SEP]"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let text: String = (0..10).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert_eq!(counter.count_up_to(&text, 99), Ok(Some(model.encode(&*text, true).unwrap().len())), "{text:?}");
    }
}

#[test]
fn any_text_is_cut_within_the_bound_and_loses_nothing() {
    let long = "é".repeat(150);
    let pieces = [
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "    ",
        "\t",
        "# ",
        "- ",
        "1. ",
        "> ",
        "```",
        "~~~",
        "|a|b|\n|-|-|\n",
        "|",
        "---",
        "===",
        "<div>",
        "[a]: b",
        "[^n]: ",
        "word ",
        "Stop. ",
        "中文",
        "\u{a0}",
        &long,
    ];
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let markdown: String = (0..random.usize(..80)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let bound = random.u32(16..80);
        let chunks = chunks(&Text { is_plain: seed % 8 == 0, ..text(&markdown) }, bound);
        assert!(chunks.iter().all(|chunk| chunk.tokens <= bound && !chunk.text.trim().is_empty()), "seed {seed}");
        let mut kept = chunks.iter().flat_map(|chunk| chunk.text.chars());
        assert!(markdown.chars().filter(|c| !c.is_whitespace()).all(|c| kept.any(|kept| kept == c)), "seed {seed}");
    }
}
