//! Documents are converted by children of the same program, so these tests need a `main` of their own.
//!
//! They find the children through Linux's `/proc`.

use std::{fs, thread};

use pgtrawl_convert::{Conversion, ConverterFailure, Input, Selectors, Unconvertible, extract_text, serve_conversions};
use rustix::process::{Pid, Signal, kill_process};

fn main() {
    let pool = serve_conversions();
    a_document_without_text_is_no_failure();
    if cfg!(target_os = "linux") {
        a_converter_that_is_killed_or_stopped_fails_only_its_document();
        pages_share_a_process_whose_death_between_them_costs_nothing();
        drop(pool);
        assert_eq!(children(), [], "no child outlives the pool");
    }
}

fn a_document_without_text_is_no_failure() {
    assert_eq!(convert("application/pdf", &pdf("")), Err(Unconvertible::Blank));
    assert!(convert("application/pdf", &pdf("BT /F 12 Tf 72 700 Td (Hello) Tj ET")).is_ok());
}

fn a_converter_that_is_killed_or_stopped_fails_only_its_document() {
    let slow = pdf(&"BT /F 12 Tf 72 700 Td (Hello) Tj ET\n".repeat(200_000));
    for (signal, failure) in [
        (Signal::KILL, ConverterFailure::Killed),
        (Signal::ABORT, ConverterFailure::Crashed),
        (Signal::STOP, ConverterFailure::Hung),
    ] {
        let conversion = thread::scope(|scope| {
            let conversion = scope.spawn(|| convert("application/pdf", &slow));
            kill_process(started_child(), signal).expect("the child is ours");
            conversion.join().expect("the conversion returns")
        });
        assert_eq!(conversion, Err(failure.into()));
        assert_eq!(children(), []);
    }
}

fn pages_share_a_process_whose_death_between_them_costs_nothing() {
    let page = || convert("text/html", "<p>Hello").expect("it has text").markdown;
    assert_eq!(page(), "Hello\n");
    let first = started_child();
    assert_eq!((page(), children()), ("Hello\n".into(), vec![first]));
    kill_process(first, Signal::KILL).expect("the child is ours");
    assert_eq!(page(), "Hello\n");
}

fn convert(content_type: &str, body: &str) -> Conversion {
    let input = Input { url: "https://a.org/a", content_type, body: body.as_bytes(), selectors: &Selectors::default() };
    extract_text(input).expect("a converter starts")
}

/// Waits until a child has replaced its copy of this process with the converter.
fn started_child() -> Pid {
    let has_started = |child: &Pid| {
        fs::read(format!("/proc/{}/cmdline", child.as_raw_pid())).is_ok_and(|line| line.starts_with(b"pgtrawl\0"))
    };
    loop {
        match children().into_iter().find(has_started) {
            Some(child) => return child,
            None => thread::yield_now(),
        }
    }
}

fn children() -> Vec<Pid> {
    let parent = format!("\nPPid:\t{}\n", std::process::id());
    let processes = fs::read_dir("/proc").expect("Linux has it").flatten();
    processes
        .filter(|process| {
            fs::read_to_string(process.path().join("status")).is_ok_and(|status| status.contains(&parent))
        })
        .filter_map(|process| Pid::from_raw(process.file_name().to_str()?.parse().ok()?))
        .collect()
}

/// One page, drawn by `content`.
fn pdf(content: &str) -> String {
    let objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R \
            /Resources << /Font << /F 5 0 R >> >> >>",
        &format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        "<< /Title (Greeting) >>",
    ];
    let mut pdf = "%PDF-1.4\n".to_owned();
    let mut offsets = String::new();
    for (object, number) in objects.iter().zip(1..) {
        offsets += &format!("{:010} 00000 n \n", pdf.len());
        pdf += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<< /Size 7 /Root 1 0 R /Info 6 0 R >>\nstartxref\n{}\n%%EOF\n", pdf.len());
    format!("{pdf}xref\n0 7\n0000000000 65535 f \n{offsets}{trailer}")
}
