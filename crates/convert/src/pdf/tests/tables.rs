use super::*;

const XS: [usize; 5] = [72, 200, 260, 320, 380];

/// Drawn cell by cell, with the first row at 700. Cells are divided by `|`, and their lines by `/`.
fn drawn(font: &str, step: usize, rows: &[&str]) -> String {
    let row = |(at, row): (usize, &&str)| -> String {
        let cell = |(cell, x): (&str, usize)| lines(font, x, 700 - step * at, &Vec::from_iter(cell.split('/')));
        row.split('|').zip(XS).map(cell).collect()
    };
    rows.iter().enumerate().map(row).collect()
}

fn rules(from: usize, to: usize, ys: &[usize]) -> String {
    ys.iter().map(|y| format!("{from} {y} m {to} {y} l S ")).collect()
}

/// The rows of the page's tables, with `|` between their cells.
fn rows(content: &str) -> Vec<String> {
    let row = |line: &str| Some(line.strip_prefix("| ")?.strip_suffix(" |")?.replace(" | ", "|"));
    markdown(content).lines().filter_map(row).filter(|row| !row.starts_with("---")).collect()
}

#[test]
fn a_table_is_found_by_its_lines_or_by_its_gaps() {
    let ruled = [
        "70 650 200 60 re 70 690 m 270 690 l 170 650 m 170 710 l S ".into(),
        lines("F", 72, 697, &["Part"]),
        lines("F", 172, 697, &["Care"]),
        lines("F", 72, 677, &["Seal"]),
        lines("F", 172, 677, &["Grease it.", "Never oil."]),
    ];
    assert_eq!(markdown(&ruled.concat()), "| Part | Care |\n| --- | --- |\n| Seal | Grease it. Never oil. |");
    let spaced = lines("F", 72, 700, &["Year", "First", "Second"]) + &lines("F", 200, 700, &["Hours", "1,200", "950"]);
    assert_eq!(markdown(&spaced), "| Year | Hours |\n| --- | --- |\n| First | 1,200 |\n| Second | 950 |");
}

#[test]
fn cells_that_are_drawn_in_turn_keep_their_lines() {
    let page = drawn("F", 26, &["Part|Care", "Shaft/Seal|Grease/Weekly", "Main/Valve|Turn/Daily", "Fan|Dust"]);
    assert_eq!(rows(&page), ["Part|Care", "Shaft Seal|Grease Weekly", "Main Valve|Turn Daily", "Fan|Dust"]);
    let grid = "70 630 200 82 re 70 694 m 270 694 l 190 630 m 190 712 l S ";
    let lists = drawn("F", 18, &["Parts|Tools", "Seal/Fan/Belt/Hose|Key/Rag/Saw/Awl"]);
    assert_eq!(rows(&(lists + grid)), ["Parts|Tools", "Seal Fan Belt Hose|Key Rag Saw Awl"]);
}

#[test]
fn a_label_beside_several_rows_does_not_join_them() {
    let page = drawn("F", 16, &["Pump|Part|Care"])
        + &line("F", 10, 72, 668, "North")
        + &drawn("F", 16, &["", "|Seal|Grease", "|Fan|Dust", "|Belt|Check"]);
    assert_eq!(rows(&page), ["Pump|Part|Care", "|Seal|Grease", "North|Fan|Dust", "|Belt|Check"]);
}

#[test]
fn the_last_row_keeps_the_rest_of_its_label() {
    let page = drawn("F", 16, &["Part|Hours", "Fan|12", "Seal of the/main shaft|40"]);
    assert_eq!(rows(&page), ["Part|Hours", "Fan|12", "Seal of the main shaft|40"]);
}

#[test]
fn a_head_over_two_columns_stands_in_the_first() {
    let body = drawn("F", 16, &[&["", "|Summer|Winter"], ["Fan|1|2"; 6].as_slice()].concat());
    let head = drawn("F", 16, &["Part"]) + &line("F", 10, 232, 700, "Run time") + &rules(198, 300, &[696]);
    assert_eq!(rows(&(head + &body))[..3], ["Part|Run time|", "|Summer|Winter", "Fan|1|2"]);
}

#[test]
fn a_table_between_rules_has_all_of_its_head() {
    let page = drawn("F", 14, &["|Running", "Part|Hours", "Fan|12", "Seal|40"]) + &rules(70, 260, &[712, 681, 652]);
    assert_eq!(rows(&page), ["Part|Running Hours", "Fan|12", "Seal|40"]);
    let short = ["Part|Hours", "Fan|12"];
    assert_eq!(rows(&(drawn("F", 16, &short) + &rules(70, 260, &[712, 695, 679]))), short);
}

#[test]
fn a_table_that_is_not_filled_in_is_known_by_its_rules() {
    let form = drawn("F", 16, &["Part|Hours", "Fan", "Seal", "Belt"]);
    assert_eq!(rows(&form), [""; 0]);
    assert_eq!(rows(&(form + &rules(70, 260, &[712, 646]))), ["Part|Hours", "Fan|", "Seal|", "Belt|"]);
}

#[test]
fn a_frame_with_a_line_under_each_row_is_a_table_of_one_column_or_more() {
    let ladder = rules(70, 260, &[695, 679, 663]) + "70 647 190 64 re S ";
    for table in [["Parts", "Fan", "Seal", "Belt"], ["Part|Care", "Fan|Dust", "Seal|Grease", "Belt|Check"]] {
        assert_eq!(rows(&(drawn("F", 16, &table) + &ladder)), table);
    }
}

#[test]
fn lines_that_belong_to_no_table_do_not_divide_one() {
    let table = ["Part|Care", "Fan|Dust", "Seal|Grease"];
    assert_eq!(rows(&(drawn("F", 16, &table) + &rules(20, 120, &[740]))), table);
    let clear = "/Clear gs 70 680 100 14 re 170 680 100 14 re 70 694 100 18 re 170 694 100 18 re f";
    assert_eq!(rows(&(drawn("F", 16, &table) + clear)), table);
}

#[test]
fn the_lines_around_a_page_make_no_table() {
    let border = rules(0, 612, &[760, 40]) + "560 40 m 560 760 l S ";
    let table = ["Part|Care", "Fan|Dust", "Seal|Grease"];
    assert_eq!(rows(&(border + &drawn("F", 16, &table) + &lines("F", 72, 600, &[PROSE]))), table);
}

#[test]
fn a_typewriters_figures_are_a_table_unless_its_font_marks_code() {
    let table = ["North|1|2|3", "South|4|5|6", "West|7|8|9"];
    assert_eq!(rows(&drawn("T", 12, &table)), table);
    let code = drawn("T", 12, &table) + &rules(70, 400, &[712, 670]) + &lines("F", 72, 600, &[PROSE]);
    assert!(markdown(&code).starts_with("```"));
}

#[test]
fn axes_and_widely_justified_lines_are_no_tables() {
    assert_eq!(rows(&drawn("F", 16, &["40|8", "30|6", "20|4", "10|2", "0|0"])), [""; 0]);
    let prose = ["the pump is checked", "every week by one", "of the night crew"];
    assert_eq!(markdown(&format!("12 Tw {}", lines("F", 72, 700, &prose))), prose.join(" "));
}
