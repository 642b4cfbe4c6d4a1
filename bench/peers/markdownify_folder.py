"""Converts every HTML file under a folder with markdownify, and keeps nothing."""

import sys
from pathlib import Path

from markdownify import markdownify


def main() -> None:
    print(sum(len(markdownify(page.read_text(encoding="utf-8"))) for page in Path(sys.argv[1]).rglob("*.html")))


if __name__ == "__main__":
    main()
