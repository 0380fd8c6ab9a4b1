"""The manual fails here when it goes stale."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_command_reference_is_the_help_text():
    page = runpy.run_path(str(ROOT / "docs/commands.py"))["page"]()

    assert (ROOT / "docs/commands.md").read_text("utf-8") == page, "run: python docs/commands.py"


def test_every_setting_is_explained(home):
    page = (ROOT / "docs/settings.md").read_text("utf-8")

    assert [name for name in home.json("config")["settings"] if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)

    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)

    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = (ROOT / "README.md").read_text("utf-8")

    assert [page.name for page in (ROOT / "docs").glob("*.md") if f"docs/{page.name}" not in readme] == []
    assert re.search(r".*bin/pytest.*", readme)[0] in (ROOT / ".ci/run").read_text("utf-8")
