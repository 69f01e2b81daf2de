import base64
import html
import re
import subprocess
import sys
import warnings
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError

from deap_fs import FeatureWeighter, ResampledSelector
from deap_fs._errors import InputError
from deap_fs.evaluation import make_constraints
from deap_fs.evidence._estimate import Estimate
from deap_fs.evidence._stand_ins import StandIn
from deap_fs.report import _figures
from deap_fs.report._page import render_page
from deap_fs.study._results import FrontPoint
from tests.plots.invented import (
    AWKWARD,
    GOOD,
    numbered,
    selection,
    weighting,
    with_curve,
    with_roles,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CHANCE = Estimate("accuracy", 0.52, (0.45, 0.59), 0.5, 0.5)
COMMAND = "deap-fs select '<b>.csv' --target '</title><script>' " + "--ignore=long" * 20


def render(result):
    return render_page(result, "table.csv", "y", "deap-fs select table.csv")


def words(page, element):
    """Give the text of the first such element, or of the section with that id."""
    pattern = rf'<section id="{element}"[^>]*>(.*?)</section>|<{element}>(.*?)</{element}>'
    inside = "".join(re.search(pattern, page, re.DOTALL).groups(""))
    return " ".join(
        html.unescape(
            re.sub(
                r"</?(b|bdi|span)(?: class[^>]*)?>|(<[^>]*>)", lambda m: " " * bool(m[2]), inside
            )
        ).split()
    )


def figures(page):
    return [
        ElementTree.fromstring(base64.b64decode(data))
        for data in re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    ]


@pytest.fixture
def _no_drawing(monkeypatch):
    monkeypatch.setattr(_figures, "draw", lambda *_: _figures.Image("data:,", 1, 1))


@pytest.fixture(scope="module")
def awkward_pages():
    texts = {"skipped": {"<i>id</i>": "<u>why</u>"}, "warnings": ["<s>w"], "notes": ["<s>n"]}
    results = {
        "selection": selection(
            AWKWARD[::-1],
            stand_ins=[StandIn((AWKWARD[0], AWKWARD[7]), -0.9, 0.1, 0.8)],
            front=[FrontPoint(0.3, AWKWARD[:1]), FrontPoint(0.1, AWKWARD)],
            **texts,
        ),
        "roles": with_roles(AWKWARD[7::-1][:1] + AWKWARD[:5], **texts),
        "weighting": weighting(AWKWARD[::-1], comparison={"ga": GOOD, "relieff": CHANCE}, **texts),
    }
    return {
        kind: render_page(result, "<b>.csv", "</title><script>", COMMAND)
        for kind, result in results.items()
    }


def test_the_answer_comes_first_and_the_command_last():
    page = render(selection("abc", groups=20))
    assert words(page, "h1") == "Keep 2 of 3 columns to predict y"
    assert "0.900 (95% interval 0.850 to 0.950), against 0.880 with all" in words(page, "answer")
    assert "0.850 to 0.950" in words(page, "estimate")
    assert "c 100% <0.001 useful yes b 90% 1.000 ambiguous yes a 80%" in words(page, "evidence")
    assert "No group was ever on both sides" in words(page, "estimate")
    assert words(page, "main").endswith("deap-fs select table.csv")
    assert re.findall('section id="(.*?)"', page)[:3] == ["answer", "worth", "estimate"]
    assert 'class="warning"' not in page


@pytest.mark.parametrize(
    ("result", "headline"),
    [
        (selection("a", estimate=None, p_values=None), "unchecked"),
        (selection("a", estimate=CHANCE), "No subset"),
        (selection("a", warnings=["A class has one row."]), "mind the warning"),
        (selection("a", estimate=replace(GOOD, all_features=0.99)), "all columns do better"),
        (selection("a", estimate=replace(GOOD, covariates=0.89)), "than the covariates alone"),
        (selection("a", estimate=replace(CHANCE, scores={"roc_auc": GOOD})), "ranks the rows"),
        (weighting("a", estimate=None, comparison={}), "unchecked"),
        (weighting("a", estimate=CHANCE), "No weights"),
        (weighting("a", estimate=replace(GOOD, all_features=0.9)), "no better than equal"),
        (weighting("a", warnings=["The weights do not clearly help."]), "in doubt"),
        (weighting("a"), "predict y better than equal weights"),
    ],
)
@pytest.mark.usefixtures("_no_drawing")
def test_the_headline_claims_no_more_than_the_audit_found(result, headline):
    page = render(result)
    assert headline in words(page, "h1")
    assert all(warning in words(page, "answer") for warning in result.warnings)
    assert ("Not checked" in page) == ('id="estimate"' not in page) == (result.estimate is None)


@pytest.mark.parametrize(
    ("selector", "step"),
    [
        (ResampledSelector(preset="paper", n_runs=2), 1),
        (ResampledSelector(n_runs=1), 15),
        (ResampledSelector(audit=False), 1),
        (FeatureWeighter(method="relieff", audit=False), 1),
    ],
)
def test_a_real_study_without_an_audit_is_called_unchecked(selector, step):
    X, y = load_iris(return_X_y=True, as_frame=True)
    with warnings.catch_warnings(action="ignore"):
        selector.set_params(random_state=0).fit(X[::step], y[::step])
    page = render(selector._result)
    assert "unchecked" in words(page, "h1")
    assert "p-value" not in page
    assert all(name in words(page, "main") for name in selector.get_feature_names_out())


@pytest.mark.usefixtures("_no_drawing")
class TestWords:
    def test_the_answer_says_what_to_keep_and_drop(self):
        page = render(with_roles())
        assert re.search(
            r"1 is confirmed, 1 is confirmed as one of a set and 1 is not confirmed.* "
            r"What to keep Confirmed: .*\. f Confirmed as one of a set: .*\. e Not confirmed: .*\. "
            r"c What to drop Covered: .*\. d by e b by f, e No evidence: .*\. a$",
            words(page, "answer"),
        )
        assert "b drop covered by f, e up" in words(page, "columns")
        assert "the chance of 'yes' moves" in words(page, "columns")
        assert "e d 0.002 −0.010 to 0.014" in words(page, "swaps")

    def test_the_answer_says_what_three_columns_would_cost(self):
        answer = words(render(with_curve()), "answer")
        assert "With only 3 columns (f, e, d), accuracy is 0.850: a loss of 0.030" in answer

    def test_the_other_vocabularies_are_in_a_closed_fold(self):
        fold = re.compile('<details id="details">.*?</details>', re.DOTALL)
        page, hidden = render(with_curve()), re.compile("useful|ambiguous|unproven|redundant")
        assert hidden.search(fold.search(page)[0])
        assert not hidden.search(words(fold.sub("", page), "main"))

    def test_no_kept_column_is_in_the_folded_rows(self):
        result, n = with_roles(), 200
        roles = replace(
            result.roles,
            roles=("unproven",) * n,
            losses=np.zeros(n),
            intervals=np.zeros((n, 2)),
            covered_by=((),) * n,
            sets=(),
        )
        page = render(selection(numbered(n), selected=np.arange(n) < 170, roles=roles))
        assert page.split('id="columns"')[1].split("</tbody>")[0].count(">keep<") == 170

    def test_a_subset_that_does_not_beat_guessing_gets_no_advice(self):
        answer = words(render(with_roles(estimate=CHANCE)), "answer")
        assert "do not rely on these" in answer
        assert "to drop" not in answer

    def test_a_score_that_means_nothing_for_the_model_is_left_out(self):
        log_loss = Estimate("neg_log_loss", -4, (-6, -2), -5, -0.7, meaningful=False)
        found = replace(GOOD, scores={"accuracy": GOOD, "neg_log_loss": log_loss})
        assert "log loss" not in render(weighting("ab", estimate=found))

    def test_a_fixed_column_has_no_frequency_and_each_rule_is_explained(self):
        rules = make_constraints(
            "abcd",
            fixed_features=["d"],
            linked_features=[["a", "b"]],
            max_features=2,
            costs={"a": 1, "b": 1, "c": 2.5, "d": 1},
            max_cost=4,
        )
        page = render(selection("abcd", constraints=rules))
        assert "d fixed" in words(page, "evidence")
        assert "100%" not in words(page, "evidence")
        for sentence in (
            "Fixed, so in every subset whatever their worth: d",
            "kept or dropped together: a b",
            "at most 2 columns, so one that matters may have found no room",
            "costs 3.5 of a budget of 4",
            "Each column costs 1, but: c = 2.5",
        ):
            assert sentence in words(page, "answer")

    def test_the_page_names_the_judge_the_covariates_score_and_the_kind_of_rows(self):
        judged = {"judge": "boosting", "judges": ["linear", "boosting"], "tolerance": 0.01}
        auc = Estimate("roc_auc", 0.95, (0.91, 0.97), 0.94, 0.5, covariates=0.7)
        result = with_roles(in_time_order=True, rows_weighted=True, copies=12)
        result = replace(
            result,
            method={**result.method, **judged, "judged_by": "squared_error"},
            estimate=replace(GOOD, covariates=0.6, scores={"roc_auc": auc}),
        )
        page = render(result)
        assert "in time order, weighted, of which 12 copied" in words(page, "header")
        for sentence in (
            "judged by boosted trees, the best of 2 kinds",
            "ROC AUC 0.950 0.910 to 0.970 0.940 0.700 0.500",
            "tested only on later rows",
        ):
            assert sentence in words(page, "estimate")
        assert "scrambling" not in page

    def test_the_score_of_wvdm_is_not_credited_to_weights(self):
        result = weighting("ab", comparison={"wvdm": GOOD})
        page = render(replace(result, method={**result.method, "methods": ["wvdm"]}))
        assert words(page, "h1") == "The WVDM distance predicts y better than equal weights"
        assert "learned weights" not in page.lower()

    @pytest.mark.parametrize(("seconds", "repeats"), [(2.0, False), ("inf", True)])
    def test_a_study_that_stops_by_the_clock_is_not_said_to_repeat(self, seconds, repeats):
        result = selection("ab")
        page = render(replace(result, method={**result.method, "max_seconds": seconds}))
        assert ("repeats the study" in page) == repeats == ("may differ" not in page)

    def test_a_heat_map_with_nothing_to_see_is_left_out(self):
        title = "chosen together"
        assert title in render(selection(numbered(40)))
        assert title not in render(selection(numbered(40), masks=np.eye(40, dtype=bool)))

    def test_a_selector_writes_its_page(self, tmp_path):
        X, y = load_iris(return_X_y=True, as_frame=True)
        selector, path = ResampledSelector(n_runs=2, random_state=0), tmp_path / "new" / "a.html"
        with pytest.raises(NotFittedError):
            selector.report(path)
        with warnings.catch_warnings(action="ignore"):
            selector.fit(X, y.rename("species")).report(path)
        page = path.read_text(encoding="utf-8")
        assert words(page, "header").startswith("Feature selection for species · 150 rows")
        assert f"{selector.estimate_['selected']:.3f}" in words(page, "estimate")
        assert "<a " not in page
        assert "command" not in page
        for wrong in (tmp_path, 3):
            with pytest.raises(InputError, match=r"Cannot write|path must"):
                selector.report(wrong)


def test_a_small_error_keeps_its_digits():
    small = Estimate("neg_mean_squared_error", -2e-5, (-3e-5, -1e-5), -4e-5, -9e-5)
    assert "1e-05 to 3e-05" in words(render(weighting("a", estimate=small)), "estimate")


def test_methods_fronts_stand_ins_and_skipped_columns_are_listed(awkward_pages):
    assert "ReliefF 0.520 0.450 to 0.590" in words(awkward_pages["weighting"], "comparison")
    page = awkward_pages["selection"]
    assert "1 0.3000 <script>" in words(page, "front")
    assert "−0.90 80% 10%" in words(page, "stand-ins")
    assert "<i>id</i> <u>why</u>" in words(page, "skipped")


def test_figures_hold_names_as_text(awkward_pages):
    for page in awkward_pages.values():
        texts = {text for figure in figures(page) for text in figure.itertext()}
        assert {"<script>", "$x_$", "温度センサー"} <= texts
        assert r"two\nlines\x1b[31m\x00" in words(page, "main")
        assert not set(page) & set("\x00\x1b\ud800")


def test_a_very_wide_table_gives_a_small_page():
    names = numbered(50_000)
    skipped = {f"{name} " * 1000: "constant" for name in names[:1000]}
    front = [FrontPoint(1 / size, names[:size]) for size in range(100, 50_000, 1000)]
    page = render(selection(names, selected=np.ones(50_000, bool), skipped=skipped, front=front))
    assert len(page) < 400_000
    assert "of 50,000. The selector's results_ has them all" in words(page, "evidence")


def test_another_interpreter_gives_the_same_bytes_without_pyplot():
    script = (
        "import sys; from tests.plots.invented import selection;"
        "from deap_fs.report._page import render_page;"
        "page = render_page(selection('abc'), 'table.csv', 'y', 'deap-fs select table.csv');"
        "assert 'matplotlib.pyplot' not in sys.modules; sys.stdout.buffer.write(page.encode())"
    )
    root = __file__.rpartition("tests")[0]
    other = subprocess.run(
        [sys.executable, "-c", script], cwd=root, capture_output=True, check=True
    )
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True, "axes.facecolor": "red"}):
        assert render(selection("abc")).encode() == other.stdout
        assert matplotlib.rcParams["font.size"] == 30


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.parametrize("kind", ["selection", "roles", "weighting"])
def test_in_a_browser_the_page_fits_is_legible_and_asks_for_nothing(
    browser, awkward_pages, kind, width, tmp_path
):
    path = tmp_path / "report.html"
    path.write_text(awkward_pages[kind], encoding="utf-8")
    tab = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    # A load that the page's own policy stops is no request, but is reported here.
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(path.as_uri())
    tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")

    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert complaints == []
    assert tab.locator("script, s, i, u").count() == 0
    assert tab.title().endswith("</title><script> in <b>.csv")
    assert {"<script>", "$x_$"} <= set(tab.locator("table bdi").all_text_contents())
    assert tab.inner_text("pre") == COMMAND
    assert tab.evaluate(
        "[...document.querySelectorAll('pre')].every(e => e.scrollWidth <= e.clientWidth)"
    )
    assert tab.locator(".warning").bounding_box()["y"] < 400
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    shown = tab.evaluate("[...document.images].map(image => image.naturalWidth && image.width)")
    assert len(shown) == {"selection": 4, "roles": 6, "weighting": 1}[kind]
    for pixels, svg in zip(shown, figures(awkward_pages[kind]), strict=True):
        styles = " ".join(text.get("style") for text in svg.findall(".//{*}text"))
        smallest = min(map(float, re.findall(r"([\d.]+)px", styles)))
        assert smallest * pixels / float(svg.get("viewBox").split()[2]) >= 11
    tab.close()
