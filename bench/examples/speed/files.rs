//! A repository and a folder of 20,000 files, on their first night and on an unchanged one.

use pgtrawl_testkit::Forge;

use crate::{Bench, table};

const FILES: usize = 20_000;
/// One file in this many is a PDF.
const PDF_SHARE: usize = 100;
const PDF_BYTES: usize = 80_000;

pub(crate) fn two_nights(bench: &Bench) {
    let forge = Forge::default();
    let files = files();
    forge.commit("lab", &files.iter().map(|(name, contents)| (name.as_str(), contents.as_slice())).collect::<Vec<_>>());
    forge.git("lab", "repack -a -d");
    let megabytes = files.iter().map(|(_, contents)| contents.len()).sum::<usize>() / 1_000_000;
    let columns = ["Source", "Night", "Wall s", "Own CPU s", "Postgres CPU s", "Peak MiB"];
    table(&format!("{FILES} files of {megabytes} MB"), &columns);
    for prefix in ["git", "dir"] {
        let sandbox = bench.sandbox();
        let command = format!("ingest {prefix}-{} --out out --json --strict", forge.path("lab").display());
        for night in ["first", "unchanged"] {
            let cost = bench.pgtrawl(&sandbox, &command);
            assert_eq!(cost.output.json()["documents"], FILES);
            let [wall, own, postgres, peak] = [cost.wall, cost.own_cpu, cost.postgres_cpu, cost.peak_mib];
            println!("| `{prefix}-` | {night} | {wall:.2} | {own:.2} | {postgres:.2} | {peak:.0} |");
        }
    }
}

/// Text of 1 to 7 KB from a small vocabulary, and PDFs that do not compress, a hundred files to a folder.
fn files() -> Vec<(String, Vec<u8>)> {
    let mut random = fastrand::Rng::with_seed(1);
    let word = |_| (0..random.usize(2..10)).map(|_| random.lowercase()).chain([' ']).collect();
    let words: Vec<String> = (0..2000).map(word).collect();
    let file = |number: usize| {
        let (suffix, contents) = if number.is_multiple_of(PDF_SHARE) {
            ("pdf", b"%PDF-1.4\n".iter().copied().chain((0..PDF_BYTES).map(|_| random.u8(..))).collect())
        } else {
            let text: String =
                (0..random.usize(150..1100)).map(|_| words[random.usize(..words.len())].as_str()).collect();
            (["md", "py", "rst", "f90"][number % 4], text.into_bytes())
        };
        (format!("part{}/file{number}.{suffix}", number / 100), contents)
    };
    (0..FILES).map(file).collect()
}
