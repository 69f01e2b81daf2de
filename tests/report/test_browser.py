"""The pages that the shell writes for a tall, a wide and a noise table, as a reader sees them."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from typer.testing import CliRunner

from deap_fs.cli._app import app

KINDS = ["tall", "wide", "noise"]
A4_PIXELS = 718  # Within margins of 1 cm.

BROKEN_WORDS = r"""() => {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
  for (let node; node = walker.nextNode();) {
    if (node.parentElement.closest("pre")) continue;  // A long path must wrap.
    const where = node.parentElement.closest("bdi, .number, dd") ? /\S+/g : /[\w.,]+/g;
    for (const word of node.data.matchAll(where)) {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map(box => box.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""
OVERFLOWS = """() => [document.documentElement, ...document.querySelectorAll(".folds, pre")]
  .filter(box => box.scrollWidth > box.clientWidth).map(box => box.innerText.slice(0, 40))"""


def invent(kind):
    rng = np.random.default_rng(0)
    if kind == "tall":
        names = ["years-since-the-last-full-renovation", "living_area_in_square_metres", "rooms"]
        X = pd.DataFrame(rng.normal(size=(3000, 6)), columns=[*names, "a", "b", "c"])
        price = 2e5 + 5e4 * (X[names[0]] + X[names[1]] + rng.normal(size=3000) / 2)
        return X.assign(**{"unused area (negated)": -X[names[1]]}, price=price)
    if kind == "wide":
        X = pd.DataFrame(rng.normal(size=(60, 1200))).add_prefix("ENSG0000000")
        X.iloc[::2, :40] += 2
        return X.assign(tissue=["tumour", "normal"] * 30)
    return pd.DataFrame(rng.normal(size=(120, 9))).assign(y=rng.choice(["a", "b"], 120))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    found = {kind: tmp_path_factory.mktemp(kind) for kind in KINDS}
    for kind, folder in found.items():
        invent(kind).add_prefix("x" if kind == "noise" else "").to_csv(
            folder / "t.csv", index=False
        )
        options = ["--runs", "5", "--judge", "linear", "--jobs", "1", "--out", str(folder)]
        options += ["--scoring", "neg_mean_squared_error"] if kind == "tall" else []
        run = CliRunner().invoke(app, ["select", str(folder / "t.csv"), *options])
        assert run.exit_code == 0, run.output
    return found


@pytest.fixture
def visit(browser, folders):
    tabs = []

    def open_page(kind, width, **how):
        tabs.append(browser.new_page(viewport={"width": width, "height": 800}, offline=True, **how))
        tabs[-1].goto((folders[kind] / "report.html").as_uri())
        return tabs[-1]

    yield open_page
    for tab in tabs:
        tab.close()


@pytest.mark.parametrize("width", [360, 768, 1280])
@pytest.mark.parametrize("kind", KINDS)
def test_the_page_fits_and_no_name_or_number_is_broken(visit, kind, width):
    tab = visit(kind, width)
    tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    for box in tab.locator("input").all():
        box.check()
    assert tab.evaluate(OVERFLOWS) == []
    assert tab.evaluate(BROKEN_WORDS) == []
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth)")
    first = tab.locator(".warning" if kind == "noise" else "#keep").first
    assert first.bounding_box()["y"] < 560


def test_the_tall_page_names_what_to_keep_swap_and_drop(visit):
    tab = visit("tall", 1280)
    assert "years-since-the-last-full-renovation" in tab.inner_text("#keep")
    assert {"living_area_in_square_metres", "unused area (negated)"} == set(
        tab.locator("#sets bdi").all_inner_texts()
    )
    assert {"rooms", "a", "b", "c"} <= set(tab.locator("#drop bdi").all_inner_texts())
    assert "−1.00" in tab.text_content("#stand-ins")


def test_the_noise_page_advises_nothing(visit):
    tab = visit("noise", 1280)
    assert "not clearly better than guessing" in tab.locator(".warning").first.inner_text()
    assert tab.locator("#keep, #sizes, #swaps, #drop").count() == 0


def test_the_wide_page_counts_the_related_columns_and_links_the_rest(visit, folders):
    tab = visit("wide", 1280)
    features = json.loads((folders["wide"] / "result.json").read_text())["features"]
    n_useful = sum(one["verdict"] == "useful" for one in features)
    n_found = sum(one["q_value"] <= 0.05 for one in features)
    answer = tab.text_content("#evidence")
    assert f"{n_useful} of 1,200 columns at a corrected p-value of 0.05, and {n_found} " in answer
    assert tab.locator("#answer a").all_inner_texts() == ["columns.csv"]
    links = {link.get_attribute("href") for link in tab.locator("a").all()}
    assert links == {"columns.csv", "predictions.csv", "reduced.csv", "result.json"}
    assert all((folders["wide"] / link).is_file() for link in links)


@pytest.mark.parametrize("kind", KINDS)
def test_in_print_every_row_shows_on_white_and_fits_the_sheet(visit, kind):
    tab = visit(kind, A4_PIXELS, color_scheme="dark")
    assert tab.locator("tbody tr:not(:visible)").count() > 0
    tab.emulate_media(media="print")
    assert tab.locator("tbody tr:not(:visible)").count() == 0
    assert tab.evaluate(OVERFLOWS) == []
    assert tab.evaluate(BROKEN_WORDS) == []
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(255, 255, 255)"


@pytest.mark.parametrize(("theme", "paper"), [("light", 1), ("dark", 0)])
def test_text_and_figures_follow_the_theme(visit, theme, paper):
    tab = visit("tall", 1280, color_scheme=theme)
    for part in ("h1", "img"):
        shot = tab.locator(part).first.screenshot()
        distance = abs(imread(io.BytesIO(shot))[..., :3].mean(axis=2) - paper)
        assert np.median(distance) < 0.1
        assert distance.max() > 0.7
