//! Jupyter notebooks: their prose, their code, and what the code printed.

use serde::Deserialize;
use serde_json::Value;

use crate::markdown::{fenced, headings, without_comments, without_data_urls};
use crate::text::{Conversion, Text, Unconvertible, reason};

/// Raise it when the output changes.
pub(crate) const VERSION: &str = "notebook 2";

#[derive(Deserialize)]
struct Notebook {
    #[serde(default)]
    metadata: Value,
    #[serde(default)]
    cells: Vec<Cell>,
    /// Where version 3 of the format kept its cells.
    #[serde(default)]
    worksheets: Vec<Notebook>,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    #[serde(default, alias = "input")]
    source: Value,
    #[serde(default)]
    outputs: Vec<Value>,
}

pub(crate) fn convert(json: &str) -> Conversion {
    let notebook: Notebook = serde_json::from_str(json).map_err(|error| Unconvertible::Malformed(reason(error)))?;
    let stated = |pointer: &str| notebook.metadata.pointer(pointer)?.as_str();
    let language = stated("/language_info/name").or_else(|| stated("/kernelspec/language"));
    let language = language.filter(|name| name.chars().all(|c| c.is_alphanumeric() || "+#-".contains(c)));

    let mut blocks = Vec::new();
    for cell in notebook.cells.iter().chain(notebook.worksheets.iter().flat_map(|sheet| &sheet.cells)) {
        blocks.extend(multiline(&cell.source).map(|source| match cell.cell_type.as_str() {
            "markdown" | "heading" => without_comments(&source).trim_end().to_owned(),
            "code" => fenced(language.unwrap_or_default(), &source),
            _ => fenced("", &source),
        }));
        blocks.extend(cell.outputs.iter().filter_map(output));
    }
    let markdown = without_data_urls(&blocks.join("\n\n")) + "\n";
    let title = stated("/title").map(Into::into).or_else(|| headings(&markdown).next()).unwrap_or_default();
    Ok(Text { title, markdown, ..Text::default() })
}

fn output(output: &Value) -> Option<String> {
    let data = &output["data"];
    // Beside a picture, the plain text is only the name of an object.
    if data.as_object().is_some_and(|data| data.keys().any(|media_type| media_type.starts_with("image/"))) {
        return None;
    }
    let error = || Some(format!("{}: {}", output["ename"].as_str()?, output["evalue"].as_str()?));
    let printed = || multiline(&output["text"]).or_else(|| multiline(&data["text/plain"])).or_else(error);
    multiline(&data["text/markdown"]).or_else(|| Some(fenced("text", &without_colors(&printed()?))))
}

/// The format allows a string or a list of lines.
fn multiline(value: &Value) -> Option<String> {
    let lines = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    Some(lines.iter().filter_map(Value::as_str).collect::<String>()).filter(|text| !text.trim().is_empty())
}

fn without_colors(printed: &str) -> String {
    let mut parts = printed.split("\x1b[");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |kept, part| kept + part.split_once(char::is_alphabetic).map_or("", |(_, rest)| rest))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_notebook_gives_its_prose_code_and_printed_output_but_no_pictures() {
        let outputs = json!([
            {"text": ["\x1b[31m3\x1b[0m\n"]},
            {"data": {"image/png": "QUJD", "text/plain": "<Figure>"}},
            {"ename": "KeyError", "evalue": "'x'"},
        ]);
        let cells = json!([
            {"cell_type": "markdown", "source": ["# Fit\n", format!("![a](data:image/png;base64,{})", "QUJD".repeat(20))]},
            {"cell_type": "code", "source": "fit('```')", "outputs": outputs},
            {"cell_type": "code", "source": []},
        ]);
        let notebook = json!({"metadata": {"kernelspec": {"language": "python"}}, "cells": cells});
        let Text { title, markdown, .. } = convert(&notebook.to_string()).unwrap();
        let wanted = "# Fit\n![a](data:image/png,)\n\n````python\nfit('```')\n````\n\n```text\n3\n```\n\n```text\nKeyError: 'x'\n```\n";
        assert_eq!((&*title, &*markdown), ("Fit", wanted));
    }
}
