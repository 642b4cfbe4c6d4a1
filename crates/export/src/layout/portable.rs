//! Names that Linux, macOS and Windows all accept.

const MAX_NAME_BYTES: usize = 255;

/// Whether `name` can be one component of a path as it is.
pub(super) fn is_portable(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len())
        && !name.ends_with(['.', ' '])
        && !name.contains(|c: char| c.is_control() || r#"/\<>:"|?*"#.contains(c))
        && !name.eq_ignore_ascii_case(".git")
        && !is_device(name)
}

/// A portable name of at most `max_bytes` that resembles `text`, and that needs no quoting in a shell.
pub(super) fn slug(text: &str, max_bytes: usize) -> String {
    let mut slug = String::new();
    for c in text.chars() {
        if c.is_alphanumeric() || matches!(c, '.' | '-' | '_') {
            slug.push(c);
        } else if !slug.ends_with('_') {
            slug.push('_');
        }
    }
    let slug = slug.trim_start_matches(['.', '-']);
    // One byte is held back for the underscore.
    let slug = slug[..slug.floor_char_boundary(max_bytes - 1)].trim_end_matches('.');
    if slug.is_empty() || is_device(slug) { format!("_{slug}") } else { slug.to_owned() }
}

/// Windows takes these names for devices, whatever extension follows.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_lowercase();
    match stem.strip_prefix("com").or_else(|| stem.strip_prefix("lpt")) {
        Some(number) => number.parse().is_ok_and(char::is_numeric),
        None => matches!(stem.as_str(), "con" | "prn" | "aux" | "nul"),
    }
}
