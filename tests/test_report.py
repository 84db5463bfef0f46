"""The HTML report, opened in headless Chromium."""

import shutil

import oracle
import polars as pl
import pytest
import samples
from playwright.sync_api import sync_playwright

import scoreframe as sf

DATA = samples.synthetic(3000)
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def browser():
    if (program := shutil.which("chromium")) is None:
        pytest.skip("needs Chromium: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture
def show(browser):
    """Opens a report. The test fails if the page requests anything or reports an error."""
    page, events = browser.new_page(offline=True), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("dialog", events.append)
    page.on("request", lambda request: request.is_navigation_request() or events.append(request))

    def opened(path):
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert events == []


def column(page, table, position):
    cells = page.locator(f"#{table} tbody tr > :nth-child({position})")
    return [text.split()[0] for text in cells.all_inner_texts()]


def test_the_command_leads_with_what_a_reviewer_needs(cli, show, root, tmp_path):
    flags = "--label churned --score challenger --baseline champion --by country --by device"
    cli(f"report {flags}", root / "data" / "churn.parquet", check=True)
    page = show(tmp_path / "report.html")
    headings = page.locator("h2").all_inner_texts()
    assert headings[:3] == ["Overall", "Against the baseline", "Weakest segments"]
    assert (column(page, "worse", 1), column(page, "worse", 2)) == (["BR"], ["android"])
    charts = page.locator("figure svg").all()
    assert len(charts) == 6
    for chart in charts:
        assert chart.bounding_box()["height"] > 100
        assert chart.locator(".role-mark path").count()


def test_segments_have_their_figures_and_sort(show, tmp_path):
    path = sf.html_report(DATA, "y", "s", tmp_path / "r.html", by="g", metrics=["roc_auc"])
    page = show(path)
    expected = [f"{oracle.binary(rows)['roc_auc']:.3f}" for rows in oracle.segments(DATA).values()]
    assert column(page, "segments", 6) == expected
    for is_descending in (False, True):
        page.get_by_role("button", name="ROC AUC").click()
        assert column(page, "segments", 6) == sorted(expected, reverse=is_descending)


def test_text_stays_text(show, tmp_path):
    names = ["</script>", "<img src=x onerror=alert(1)>", "{{ 1 + 1 }}"]
    rows = DATA.with_columns(pl.col("g").replace_strict(range(3), names)).rename({"t": "<i>t"})
    options = {"by": "g", "baseline": "s", "title": "</title><u>"}
    page = show(sf.html_report(rows, "y", "<i>t", tmp_path / "r.html", **options))
    assert page.title() == "</title><u>"
    assert {*names, "<i>t"} <= set(page.locator("#segments tbody th").all_inner_texts())
    assert "</script>" in page.locator("svg text").all_text_contents()
    assert page.locator("img, u").count() == 0


ODD = {
    "no segments": (DATA, {}),
    "no rows": (DATA.clear(), {"by": "g"}),
    "one class": (DATA.with_columns(y=0), {"by": "g"}),
    "hard labels": (DATA.with_columns(pl.col("s", "t").round()), {"by": "g", "threshold": None}),
    "logits": (DATA.with_columns(pl.col("s", "t").log()), {"metrics": ["roc_auc"]}),
    "a stream": (DATA.to_arrow().to_reader(), {"by": "g", "weight": "v"}),
}


@pytest.mark.parametrize("case", ODD)
def test_unusual_data(show, tmp_path, case):
    rows, options = ODD[case]
    page = show(sf.html_report(rows, "y", "t", tmp_path / "r.html", baseline="s", **options))
    shown = page.locator("body").inner_text()
    assert "Overall" in shown
    assert not {"None", "nan", "NaN", "null"} & set(shown.split())


def test_size_follows_the_segments_and_not_the_rows(tmp_path):
    def size(rows):
        data = samples.synthetic(rows, segments=1000).with_columns(pl.col("s") * pl.col("v") / 5)
        path = sf.html_report(data, "y", "t", tmp_path / "r.html", by="g", baseline="s")
        return path.stat().st_size

    assert size(1_000_000) < 1.1 * size(100_000) < 5_000_000
