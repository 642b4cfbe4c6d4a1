use super::*;

/// Those of a page that also has prose at 700.
fn headings(content: &str) -> Vec<String> {
    crate::markdown::headings(&markdown(&format!("{content}{}", lines("F", 72, 700, &[PROSE; 3])))).collect()
}

#[test]
fn a_number_and_a_title_in_plain_type_are_a_heading_and_no_table() {
    let content = lines("F", 72, 700, &["7"])
        + &lines("F", 100, 700, &["Care of the pump"])
        + &lines("F", 72, 676, &[PROSE, PROSE]);
    assert!(markdown(&content).starts_with("# 7 Care of the pump\n"), "{}", markdown(&content));
}

#[test]
fn a_short_line_in_title_case_is_a_heading_if_prose_follows_closely() {
    assert_eq!(headings(&line("F", 10, 72, 720, "Care of the Pump")), ["Care of the Pump"]);
    assert_eq!(headings(&line("F", 10, 72, 720, "Thanks for reading")), [""; 0]);
}

#[test]
fn a_running_head_is_no_heading_even_on_a_single_page() {
    assert_eq!(headings(&line("B", 10, 72, 750, "Pump manual")), [""; 0]);
    assert_eq!(headings(&(line("B", 10, 72, 720, "Pump manual") + &line("B", 10, 400, 720, "North"))), [""; 0]);
}

#[test]
fn a_small_line_over_a_title_is_no_heading() {
    assert_eq!(headings(&(line("F", 13, 72, 755, "Part two") + &line("F", 22, 72, 725, "Pumps"))), ["Pumps"]);
}

#[test]
fn a_title_keeps_the_number_above_it() {
    assert_eq!(headings(&(line("B", 22, 72, 750, "IV.") + &line("B", 20, 72, 725, "Pumps"))), ["IV. Pumps"]);
}

#[test]
fn a_bold_caption_is_one_paragraph_and_no_heading() {
    let page = lines("B", 72, 740, &["Table: Hours of the pump in", "2024"]) + &lines("F", 72, 600, &[PROSE; 3]);
    assert!(markdown(&page).starts_with("Table: Hours of the pump in 2024\n"), "{}", markdown(&page));
}

#[test]
fn prose_is_no_heading_where_footnotes_fill_the_page() {
    let notes: String = (0..8).map(|at| line("F", 8, 72, 630 - 10 * at, PROSE)).collect();
    let page = lines("F", 72, 700, &[PROSE; 3]) + &line("F", 10, 82, 664, "Then look at the") + &notes;
    assert!(!markdown(&page).contains('#'));
}
