use super::*;

#[test]
fn columns_are_read_in_turn_even_if_they_are_drawn_row_by_row() {
    let rows =
        [("The left side is read", "And the right side is"), ("down to its very end.", "read only after that one.")];
    let drawn = rows
        .iter()
        .zip([700, 688])
        .map(|((left, right), y)| lines("F", 72, y, &[left]) + &lines("F", 320, y, &[right]));
    let wanted = "The left side is read down to its very end.\n\nAnd the right side is read only after that one.";
    assert_eq!(markdown(&drawn.collect::<String>()), wanted);
}

#[test]
fn what_stands_to_the_left_is_read_first_even_if_it_is_drawn_last() {
    let page = lines("F", 200, 700, &[PROSE; 12]) + &line("F", 20, 72, 700, "Pumps");
    assert!(markdown(&page).starts_with("# Pumps\n"));
}

#[test]
fn the_boxes_of_a_slide_are_read_in_turn() {
    let boxed = |x, title, text: &[&str]| line("F", 14, x, 700, title) + &lines("F", x, 680, text);
    let page = boxed(72, "Pumps", &["Checked by the", "Monday crew."])
        + &boxed(300, "Fans", &["Dusted by the", "Friday crew."]);
    let wanted = "Pumps\n\nChecked by the Monday crew.\n\nFans\n\nDusted by the Friday crew.";
    assert_eq!(markdown(&page).replace("# ", ""), wanted);
    let titles =
        line("F", 16, 72, 730, "Our pumps") + &line("F", 16, 300, 730, "Our fans") + &lines("F", 72, 690, &[PROSE]);
    assert!(markdown(&titles).starts_with("# Our pumps\n\n# Our fans\n"), "{}", markdown(&titles));
}

#[test]
fn entries_with_page_numbers_do_not_run_on() {
    let page = lines("F", 72, 700, &["Pumps", "Fans"]) + &lines("F", 400, 700, &["3", "14"]);
    assert_eq!(markdown(&page), "Pumps 3\n\nFans 14");
}
