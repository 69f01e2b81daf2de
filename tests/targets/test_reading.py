import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import make_scorer, recall_score

from deap_fs import CaseBase, FeatureWeighter, PNNFitness, WrapperSelector, compare
from deap_fs._errors import InputError
from deap_fs.doubts import survival_doubts
from deap_fs.scoring import SCORES, find_score, read_target
from deap_fs.tables import as_cases, as_target, quantity_doubt
from deap_fs.targets import Amounts, Classes, Counts, Quantity, Target
from tests.targets.cohorts import cohort


def survival(event, duration=(5, 3, 8, 1), positive=None):
    y = pd.DataFrame({"event": event, "duration": duration})
    return read_target(y, "survival", None, positive)


@pytest.mark.parametrize(
    ("event", "positive", "label"),
    [
        ([1, 0, 0, 1], None, 1),
        ([1.0, 0.0, 0.0, 1.0], None, 1),
        ([True, False, False, True], None, True),
        (["TRUE", "FALSE", "FALSE", "TRUE"], None, "TRUE"),
        ([2, 1, 1, 2], None, 2),
        ([0, 1, 1, 0], "0", 0),
        (pd.Categorical(["dead", "alive", "alive", "dead"]), "Dead", "dead"),
        (pd.array([1, 0, 0, 1], "Int64"), None, 1),
    ],
)
def test_events_are_read_as_people_mark_them(event, positive, label):
    target = survival(event, positive=positive)
    assert target.events.tolist() == [True, False, False, True]
    assert target.description == f"survival, 2 events (marked {label!r}) and 2 censored"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"event": [0, 1, 2, 1]}, "a third value, 2, in row 3"),
        ({"event": ["dead", "alive"] * 2}, "name the label of an event with pos_label"),
        ({"event": ["dead", "alive"] * 2, "positive": "died"}, "must be 'dead' or 'alive'"),
        ({"event": [0, 1, np.nan, 1]}, "The event is missing in row 3"),
        ({"event": [0, 0, 0, 0]}, "no events"),
        ({"event": [0, 0, 1, 0]}, "No row lasts longer"),
        ({"event": [0, 1, 0, 1], "duration": [1, -2, 3, 4]}, "is -2 in row 2"),
        ({"event": [0, 1, 0, 1], "duration": [1, 2, ">60", 4]}, "'>60' in row 3"),
        ({"event": [0, 1, 0, 1], "duration": pd.date_range("2020", periods=4)}, "holds dates"),
    ],
)
def test_what_is_no_survival_is_refused_by_name(given, cause):
    with pytest.raises(InputError, match=cause):
        survival(**given).check_varies()


def test_records_are_read_in_either_order_and_spans_count_in_days():
    y = cohort(30)[1]
    in_r = np.rec.fromarrays([y["time"], y["event"] + 1], names="t,status")
    spans = pd.DataFrame({"a": pd.to_timedelta(y["time"], "D"), "b": y["event"]})
    for one in (y, y[["time", "event"]], in_r, spans):
        assert (read_target(one, "survival", None).labels == y).all()


def test_a_part_of_the_rows_knows_nothing_of_the_others():
    y, rows = cohort(30)[1], np.arange(20)
    part = read_target(y, None, None).take(rows)
    assert part.values == pytest.approx(read_target(y[rows], None, None).values)
    assert part.values.sum() == pytest.approx(0)


@pytest.mark.parametrize(
    "use",
    [
        PNNFitness,
        lambda X, y: CaseBase().fit(X, y),
        lambda X, y: FeatureWeighter().fit(X, y),
        lambda X, y: compare({"t": (X, y)}, ["ga"]),
        lambda X, y: WrapperSelector(fitness="knn").fit(X, y),
    ],
)
def test_what_has_no_form_for_survival_says_so(use):
    with pytest.raises(InputError, match=r"[Ss]urvival.*no form|no form for survival"):
        use(*cohort(60))


@pytest.mark.parametrize(
    ("target", "column", "time", "doubted"),
    [
        ("time", "status", None, True),
        ("OS.time", "OS", None, True),
        ("DEATH_EVENT", "followUp", None, True),
        ("Churn", "tenure", None, True),
        ("event", "age", "months", True),
        ("price", "age", "survival_days", True),
        ("price", "status", None, False),
        ("subscribed", "duration", None, False),
        ("price", "age", "time", False),
    ],
)
def test_undeclared_survival_is_doubted(target, column, time, doubted):
    y = cohort(60)[1]
    flags = ("status", "OS", "DEATH_EVENT", "Churn", "event", "subscribed")
    cells = {name: y["event" if name in flags else "time"] * 1 for name in (target, column)}
    cases = as_cases(pd.DataFrame({column: cells[column]}), cells[target])
    said = " ".join(survival_doubts(cases, target, time and pd.Series(y["time"], name=time)))
    assert ("--duration" in said and "--event" in said) == doubted


@pytest.mark.parametrize(
    ("labels", "named", "positive"),
    [
        (["ok", "ok", "fraud"], None, "fraud"),
        (["a", "b"], None, "b"),
        ([1, 1, 2], None, 1),
        ([True, True, False], None, True),
        (["True", "True", "False"], None, "True"),
        ([1, 1, 0], "0", 0),
        ([0.5, 0.5, 2.0], "0.50", 0.5),
        ([True, False], "false", False),
    ],
)
def test_the_positive_class_is_named_or_1_or_the_rarer(labels, named, positive):
    target = as_target(labels, positive=named)
    assert target.positive_label == positive
    assert target.take(np.arange(2)).positive_label == positive
    assert target.levels.tolist() == [label == positive for label in labels]


@pytest.mark.parametrize("y", [[1, 2, 3, 1, 2, 3], [0.1, 0.2, 0.3], ["a", "b"]])
def test_a_positive_class_that_is_none_is_refused(y):
    with pytest.raises(InputError, match="pos_label"):
        as_target(y, positive=1)


def test_direction_goes_to_a_named_class_or_along_a_declared_order_or_to_the_later_label():
    y = ["low", "high", "low"]
    ordered = pd.Categorical(y, ["low", "middle", "high"], ordered=True)
    assert as_target(y).direction_levels.tolist() == [1, 0, 1]
    assert as_target(y, positive="high").direction_levels.tolist() == [0, 1, 0]
    assert as_target(ordered).direction_levels.tolist() == [0, 2, 0]


def test_scikit_learns_scorers_speak_of_the_positive_class():
    y, said = ["fraud", "ok", "ok", "ok"], np.eye(2)[[0, 0, 1, 1]]
    for scoring, expected in (
        ("recall", 1),
        (make_scorer(recall_score), 1),
        (make_scorer(recall_score, pos_label="ok"), 2 / 3),
    ):
        target = read_target(y, None, scoring)
        assert find_score(scoring, target).value(target, said) == pytest.approx(expected)
    assert target.positive_label == "ok"


@pytest.mark.parametrize("groups", [None, [0, 1, 2, 3, 4, 5, 5]])
def test_a_class_that_cannot_be_learned_is_left_out_of_the_auc(groups):
    y = list("aabbc" if groups is None else "aabbbcc")
    outputs = np.eye(3)[["abc".index(label) for label in y]] * [1, 1, 0]
    target = as_cases(np.zeros((len(y), 1)), y, groups).target
    assert SCORES["roc_auc"].value(target, outputs) == 1


@pytest.mark.parametrize("mean", [0.7, 2, 6])
def test_counts_are_doubted_as_classes_unless_the_user_says_so(mean):
    y = np.random.default_rng(0).poisson(mean, 400)
    assert "--task regression" in quantity_doubt(as_target(y))
    assert mean > 2 or quantity_doubt(as_target(y, "classification")) is None


@pytest.mark.parametrize(
    ("scoring", "kind"),
    [
        ("r2", Quantity),
        ("neg_median_absolute_error", Quantity),
        ("neg_mean_poisson_deviance", Counts),
        ("neg_mean_squared_log_error", Counts),
        ("neg_mean_gamma_deviance", Amounts),
    ],
)
def test_a_score_that_needs_predictions_above_zero_gets_a_log_link(scoring, kind):
    assert type(read_target([0.5, 1.5, 4], None, scoring)) is kind


@pytest.mark.parametrize(("classes", "kind"), [(None, Quantity), (np.array(["a", "b"]), Classes)])
def test_a_target_that_release_2_pickled_becomes_its_kind(classes, kind):
    old = object.__new__(Target)
    vars(old).update(values=np.array([0, 0, 1]), classes=classes, declared=(), weights=None)
    new = pickle.loads(pickle.dumps(old))
    assert type(new) is kind
    assert new.losses(new.as_outputs()).tolist() == [0, 0, 0]
