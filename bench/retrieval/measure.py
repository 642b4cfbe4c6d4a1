"""Prints how often the five nearest chunks hold a question's answer, for pgtrawl's chunks and for LangChain's.

    measure.py QUESTIONS_TSV CHUNKS_JSONL SITE_FOLDER TOKENS PGTRAWL

A third row ranks pgtrawl's chunks with `pgtrawl.search`, in the corpus that is named as the questions' file is.

Each answer is a phrase of the manuals. A chunk holds it if it has the phrase's words in a row, whatever the markup.
"""

import csv
import json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from index import embed, tokenizer
from langchain_text_splitters import RecursiveCharacterTextSplitter
from markdownify import markdownify
from tokenizers import Tokenizer

NEAREST = 5
# About five full chunks. Five small ones cover less text, so this compares the sides at one length of prompt.
PROMPT_TOKENS = 1000
LINK_TARGET = re.compile(r'\]\(\S*?(?: ".*?")?\)', re.DOTALL)
counter = Tokenizer.from_str(tokenizer.to_str())
counter.no_truncation()


def words(markdown: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", LINK_TARGET.sub(" ", markdown).lower()))


def count(text: str) -> int:
    return len(counter.encode(text, add_special_tokens=False).ids)


def langchain_chunks(site: Path, tokens: int) -> list[str]:
    special = len(counter.encode("").ids)
    splitter = RecursiveCharacterTextSplitter(chunk_size=tokens - special, chunk_overlap=0, length_function=count)
    pages = (markdownify(page.read_text(encoding="utf-8", errors="replace")) for page in sorted(site.rglob("*.html")))
    return [chunk for page in pages for chunk in splitter.split_text(page)]


def by_vectors(chunks: Sequence[str], questions: Sequence[dict[str, str]]) -> list[list[int]]:
    """For each question, the chunks' numbers, the nearest first."""
    vectors = np.array([embed(chunk) for chunk in chunks])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return [np.argsort(-vectors @ embed(row["question"])).tolist() for row in questions]


def by_words(pgtrawl: str, corpus: str, chunks: Sequence[str], questions: Sequence[dict[str, str]]) -> list[list[int]]:
    asked = json.dumps([row["question"] for row in questions])
    query = f"""select to_json(array(select embed_text from search('{corpus}', question, max_hits => 100))) as hits
                from json_array_elements_text($json${asked}$json$) question"""
    rows = json.loads(subprocess.check_output([pgtrawl, "sql", "--json", query]))
    return [[chunks.index(hit) for hit in row["hits"]] for row in rows]


def searches(
    chunks: Sequence[str], orders: Sequence[list[int]], questions: Sequence[dict[str, str]]
) -> list[tuple[float, float]]:
    """For each question, how many of the best chunks must be read until one holds its answer, and their tokens."""
    texts = [words(chunk) for chunk in chunks]
    sizes = np.array([count(chunk) for chunk in chunks])
    found = []
    for row, order in zip(questions, orders, strict=True):
        answer = words(row["answer"])
        place = next((place for place, at in enumerate(order, 1) if answer in texts[at]), None)
        found.append((place, sizes[order[:place]].sum()) if place else (np.inf, np.inf))
    return found


def main() -> None:
    asked, exported, site = map(Path, sys.argv[1:4])
    tokens = int(sys.argv[4])
    with asked.open(encoding="utf-8") as file:
        questions = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    with exported.open(encoding="utf-8") as file:
        own = [json.loads(line)["embed_text"] for line in file]
    theirs = langchain_chunks(site, tokens)
    sides = {
        "pgtrawl": (own, by_vectors(own, questions)),
        "LangChain": (theirs, by_vectors(theirs, questions)),
        "`pgtrawl search`": (own, by_words(sys.argv[5], asked.stem, own, questions)),
    }

    measures = ["Chunks", "Mean tokens", "Hit at 1", f"Hit at {NEAREST}", f"Hit in {PROMPT_TOKENS} tokens", "Never hit"]
    print(f"| {len(questions)} questions | {' | '.join(measures)} |\n|---|{'---|' * len(measures)}")
    hits = []
    for name, (chunks, orders) in sides.items():
        places, read = np.array(searches(chunks, orders, questions)).T
        hits.append(places <= NEAREST)
        size = np.mean([count(chunk) for chunk in chunks])
        rates = " | ".join(f"{np.mean(hit):.2f}" for hit in (places == 1, hits[-1], read <= PROMPT_TOKENS))
        print(f"| {name} | {len(chunks)} | {size:.0f} | {rates} | {np.isinf(places).sum()} |", flush=True)
    print(f"\nOnly pgtrawl hits {(hits[0] & ~hits[1]).sum()}, and only LangChain {(hits[1] & ~hits[0]).sum()}.")


if __name__ == "__main__":
    main()
