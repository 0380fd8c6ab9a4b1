"""Make screenshot.svg, beside this file, from the demo history: python docs/screenshot.py"""

import asyncio
import re
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from vibemem import demo
from vibemem.base import times
from vibemem.tui.app import VibememApp
from vibemem.tui.tabs.active import ActiveTab

QUERY = "jwt refresh"
SESSION = "Fix the login loop with two tabs open"
MESSAGE = 6
SIZE = 132, 35
TODAY = datetime(2026, 12, 15, 12, tzinfo=UTC)  # just after the demo's last session, so that the ages never change
FONTS = "ui-monospace, Menlo, 'DejaVu Sans Mono', Consolas, monospace"


async def capture(app: VibememApp) -> str:
    async with app.run_test(size=SIZE) as pilot:

        async def settle() -> None:
            await pilot.pause()
            while not app.indexer.caught_up or any(thread.busy for thread in app.job_threads):
                await pilot.pause()

        await settle()
        tab = app.screen.query_one(ActiveTab)
        await pilot.press(*["down"] * [row.title for row in tab.list.items].index(SESSION))
        await settle()
        while tab.view.cursor < MESSAGE:
            await pilot.press("tab")
        await settle()
        return app.export_screenshot(simplify=True)


def self_contained(svg: str) -> str:
    """Use the reader's own fonts, so that showing the picture makes no request."""
    svg = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = re.sub(r"terminal-\d+", "terminal", svg).replace("<svg ", '<svg xml:space="preserve" ')
    svg = svg.replace("font-size: 20px", "font-size: 20.26px")  # at which these fonts fill Rich's cells
    return re.sub(r"font-family: Fira Code[^;]*", f"font-family: {FONTS}", svg)


def main() -> None:
    with TemporaryDirectory() as folder, mock.patch.object(times, "now", lambda: times.to_millis(TODAY)):
        svg = asyncio.run(capture(VibememApp(demo.build(Path(folder)), QUERY, ["--demo"])))
    Path(__file__).with_name("screenshot.svg").write_text(self_contained(svg), encoding="utf-8")


if __name__ == "__main__":
    main()
