//! Writes a corpus as raw files, Markdown, JSONL, WARC or archi's layout.
