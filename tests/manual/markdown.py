"""Reading and writing the manual's Markdown."""

import re

from markdown_it import MarkdownIt

from tests.support.commands import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
GENERATED = re.compile(r"(?s)(<!-- `make docs` writes: (\w+) -->\n).*?(<!-- end -->)")
"""A part of a page that the function of this name writes."""

_parser = MarkdownIt("commonmark").enable("table")


def read(page):
    return page.read_text(encoding="utf-8")


def links(page):
    """Return the target of every link and picture that stays within the project."""
    spans = (span for token in _parser.parse(read(page)) for span in token.children or ())
    targets = (span.attrGet("href") or span.attrGet("src") for span in spans)
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """Return the anchor that GitHub gives each heading."""
    tokens = _parser.parse(read(page))
    headings = (tokens[index + 1].content for index, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def table(head, rows):
    def line(cells):
        return "| " + " | ".join(str(cell).replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(head), "|---" * len(head) + "|", *map(line, rows)])


def code(*names):
    return ", ".join(f"`{name}`" for name in names)
