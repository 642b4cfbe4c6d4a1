//! A bar chart of wall times, for the docs.

use std::fmt::Write;
use std::fs;
use std::path::Path;

const ROW: usize = 26;
const LABELS: f64 = 170.0;
const LONGEST_BAR: f64 = 400.0;

pub(crate) fn draw(path: &Path, title: &str, bars: &[(&str, f64)]) {
    let mut bars = bars.to_vec();
    bars.sort_by(|a, b| a.1.total_cmp(&b.1));
    let height = ROW * (bars.len() + 2);
    let longest = bars.last().unwrap().1;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='{height}' font-family='sans-serif' font-size='13'>\n\
         <rect width='640' height='{height}' fill='white'/>\n\
         <text x='10' y='22' font-weight='bold'>{title}: wall time</text>\n"
    );
    for (row, (name, seconds)) in bars.iter().enumerate() {
        let top = ROW * (row + 1) + 12;
        let width = seconds / longest * LONGEST_BAR;
        let baseline = top + 14;
        let colour = if name.contains("ingest") { "#2f6fb0" } else { "#a8b0b8" };
        let _ = writeln!(
            svg,
            "<text x='{}' y='{baseline}' text-anchor='end'>{name}</text>\
             <rect x='{LABELS}' y='{top}' width='{width:.1}' height='18' fill='{colour}'/>\
             <text x='{:.1}' y='{baseline}'>{seconds:.1} s</text>",
            LABELS - 8.0,
            LABELS + width + 6.0,
        );
    }
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, svg + "</svg>\n").unwrap();
}
