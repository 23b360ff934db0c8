"""The manual's links, and the pointers to it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("data/*.md")]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_relative_links_and_anchors_resolve(page):
    assert list(broken_links(page)) == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "a.md"
    links = "[a](#conll-u) [b](a.md#conll-u) [c](https://example.org) [d](b.md) [e](a.md#text)"
    page.write_text(f"# CoNLL-U\n\n```\n# text\n```\n\n{links}\n", "utf-8")
    assert list(broken_links(page)) == ["b.md", "a.md#text"]


def test_the_readme_links_every_page():
    pages = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
    assert set(re.findall(r"\((docs/[\w-]+\.md)\)", prose(ROOT / "README.md"))) == pages


def test_the_pages_that_the_source_names_exist():
    folders = [path.parent for path in ROOT.glob("*/__init__.py")]
    files = [*PAGES, *(path for folder in folders for path in folder.rglob("*.py"))]
    texts = (path.read_text("utf-8") for path in files)
    named = {name for text in texts for name in re.findall(r"docs/[\w-]+\.md", text)}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
