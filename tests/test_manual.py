"""The manual fails here when it goes stale."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = r"```[\s\S]*?```"


def test_the_command_reference_is_the_help_text():
    page = runpy.run_path(str(ROOT / "docs/commands.py"))["page"]()

    assert (ROOT / "docs/commands.md").read_text("utf-8") == page, "run: python docs/commands.py"


def test_every_setting_is_explained(home):
    page = (ROOT / "docs/settings.md").read_text("utf-8")

    assert [name for name in home.json("config")["settings"] if f"`{name}`" not in page] == []


def anchors(page):
    """As GitHub makes them of a page's headings."""
    headings = re.findall(r"^#+ (.+)", re.sub(BLOCK, "", page.read_text("utf-8")), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    prose = re.sub(BLOCK + r"|`[^`\n]*`", "", page.read_text("utf-8"))

    assert [link for link in re.findall(r"\]\((?!https?:)([^)]+)", prose) if not leads_somewhere(page, link)] == []


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = (ROOT / "README.md").read_text("utf-8")

    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []
    assert re.search(r".*bin/pytest.*", readme)[0] in (ROOT / ".ci/run").read_text("utf-8")
