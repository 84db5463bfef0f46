"""How long the browser's main thread works on a report whose table has 5,000 rows."""

import shutil
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import polars as pl

import scoreframe as sf
from benchmarks.measure import heading, row
from tests import samples

_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def main_thread_seconds(browser, path):
    """Of each step in a new tab, layout and painting included."""
    page = browser.new_page(offline=True)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def busy():
        page.evaluate(_PAINTED)
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    page.goto(path.as_uri())
    totals = [0, busy()]  # the count starts again with each document
    page.locator("#segments button", has_text="ROC AUC").dispatch_event("click")
    totals.append(busy())
    page.locator("#segments input").fill("store_31")
    totals.append(busy())
    page.close()
    return pl.Series(totals, dtype=pl.Float64).diff()[1:]


def run(rows):
    from playwright.sync_api import sync_playwright

    frame = samples.synthetic(250_000, segments=2500).with_columns(pl.format("store_{}", "g"))
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = sf.html_report(frame, "y", "t", Path(folder, "report.html"), baseline="s", by="g")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        runs = [main_thread_seconds(browser, path) for _ in range(5)]
        heading("Size", "Load", "Sort", "Filter")
        seconds = (f"{median(step):.2f} s" for step in zip(*runs, strict=True))
        row(f"{path.stat().st_size / 1e6:.1f} MB", *seconds)
