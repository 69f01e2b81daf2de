"""Adding solved cases to a case base, and judging whether its tuning still fits."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from deap_fs._errors import InputError, Option
from deap_fs._text import counted, quoted, shown
from deap_fs.casebase._doubts import find_doubts
from deap_fs.casebase._lookalikes import find_lookalikes
from deap_fs.casebase._store import CaseStore, History
from deap_fs.tables import (
    BLANK,
    Cases,
    Floats,
    Indices,
    Schema,
    Table,
    Target,
    as_table,
    as_target,
    check_categories,
    respelled,
)
from deap_fs.targets import Classes, Quantity

_GROWTH_TO_RETUNE = 0.5
_MIN_CASES_TO_JUDGE = 10
_ONE_SIDED_5_PERCENT = 1.645


@dataclass(frozen=True)
class NewCases:
    """`frame` has the case base's columns, in order. Without `row_labels`, rows are numbered on."""

    frame: pd.DataFrame
    outcomes: pd.Series
    identifiers: list[str] | None = None
    row_labels: list[Any] | None = None

    def take(self, rows: list[int]) -> "NewCases":
        names = (
            known and [known[r] for r in rows] for known in (self.identifiers, self.row_labels)
        )
        return NewCases(self.frame.iloc[rows], self.outcomes.iloc[rows], *names)


@dataclass(frozen=True)
class Addition:
    """What adding cases did, and how well the case base answered them before it held them.

    Attributes
    ----------
    n_added : int
        The number of cases that were stored.
    n_cases : int
        The number of cases in the case base, with the new ones.
    skipped : tuple of str
        The identifiers that were known already.
    metric : {"accuracy", "mean_absolute_error"}
        What `score` and `baseline` measure.
    score : float or None
        The score of the answers to the new cases. None if there were no new cases.
    baseline : float or None
        The score of always answering with the commonest stored class, or the stored mean.
    n_doubtful : int
        The number of new cases whose answer would have been marked as doubtful.
    retune : tuple of str
        The reasons why the columns and weights should be tuned again. Empty if there are none.
    new_classes : tuple
        The classes that no stored case had.
    lookalikes : dict
        Each new class that looks like another spelling of a known one, and that known class.
    """

    n_added: int
    n_cases: int
    skipped: tuple[str, ...]
    metric: str
    score: float | None = None
    baseline: float | None = None
    n_doubtful: int = 0
    retune: tuple[str, ...] = ()
    new_classes: tuple[Any, ...] = ()
    lookalikes: dict[str, str] = field(default_factory=dict)

    def warnings(self, retuning: str) -> list[str]:
        """Say what is amiss. Tuning again would not mend a misspelt class, so that comes instead.

        Parameters
        ----------
        retuning : str
            The sentence that advises retuning, with "{}" for the reasons.

        Returns
        -------
        warnings : list of str
            Empty if all is well.
        """
        if self.lookalikes:
            return [
                f"The new class {shown(new)} looks like another spelling of {shown(known)}, but "
                "was stored as a class of its own. If they are one, spell them alike and build the "
                "case base again."
                for new, known in self.lookalikes.items()
            ]
        return [retuning.format("; ".join(self.retune))] if self.retune else []


def add_cases(store: CaseStore, new: NewCases, skip_known: bool) -> tuple[CaseStore, Addition]:
    """Give a new store, whose scaling and index are learnt again from all the cases."""
    old, n_old = store.cases, store.cases.n_rows
    metric = "accuracy" if old.target.n_classes else "mean_absolute_error"
    new, skipped = _without_known(store, new, skip_known)
    if not len(new.frame):
        return store, Addition(0, n_old, skipped, metric)
    cases = Cases(
        _joined_table(old.table, new.frame, store.tuned), _joined_target(old.target, new.outcomes)
    )
    if new.identifiers is None and _repeats_last(cases, n_old):
        if skip_known:
            return store, Addition(0, n_old, (), metric)
        raise InputError(
            f"These {len(new.frame):,} cases equal the last ones stored, so they seem to have "
            "been added already. To tell equal cases apart, give them identifiers."
        )

    queries = old.table.schema.read(new.frame)
    found, truth = store.find(queries, store.settings), cases.target.labels[n_old:]
    if old.target.n_classes:
        classes = np.asarray(old.target.classes)
        losses = 1.0 * (store.predictions(found) != truth)
        score = 1 - losses.mean()
        baseline = np.mean(truth == classes[np.bincount(old.target.values).argmax()])
    else:
        losses = (store.predictions(found) - truth) ** 2
        score, baseline = np.sqrt(losses).mean(), np.abs(truth - old.target.values.mean()).mean()

    before = store.identifiers or [None] * n_old
    identifiers = [*before, *new.identifiers] if new.identifiers else None
    grown = CaseStore(
        cases,
        store.index_columns,
        store.weights,
        store.settings,
        [*store.row_labels, *_row_labels(store.row_labels, new)],
        identifiers=identifiers,
        history=_with_losses(store.history, losses),
        dates=store.dates,
        durations=store.durations,
    )
    n_doubtful = sum(map(bool, find_doubts(store, queries, found)))
    fields = float(score), float(baseline), n_doubtful, reasons_to_retune(grown)
    known, now = (
        list[Any]() if one.classes is None else one.classes.tolist()
        for one in (old.target, cases.target)
    )
    fresh = tuple(label for label in now if label not in known)
    classes_told = fresh, find_lookalikes(fresh, known)
    return grown, Addition(len(truth), cases.n_rows, skipped, metric, *fields, *classes_told)


def check_identifiers(identifiers: Sequence[str]) -> None:
    if "" in identifiers:
        raise InputError(
            f"The identifier is missing in case {identifiers.index('') + 1}; every case needs one."
        )
    if repeated := [name for name, count in Counter(identifiers).items() if count > 1]:
        raise InputError(
            f"Several cases have the same identifier: {quoted(repeated)}; give each its own."
        )


def reasons_to_retune(store: CaseStore) -> tuple[str, ...]:
    history, target, reasons = store.history, store.cases.target, []
    if (n := history.n_added) >= _GROWTH_TO_RETUNE * (n_tuned := store.cases.n_rows - n):
        reasons.append(f"it has grown by {n / n_tuned:.0%} since it was tuned")
    if target.classes is not None:
        late = target.classes[np.setdiff1d(target.values[n_tuned:], target.values[:n_tuned])]
        if len(late):
            reasons.append(f"the tuning did not see the class {quoted(late.tolist())}")
    if history.loss_limit is not None and n >= _MIN_CASES_TO_JUDGE:
        mean = history.loss_sum / n
        error = math.sqrt(max(history.loss_squares / n - mean * mean, 0) / (n - 1))
        if mean - _ONE_SIDED_5_PERCENT * error > history.loss_limit:
            reasons.append(
                f"it answered the {counted(n, 'added case')} clearly worse than its audit promised"
            )
    return tuple(reasons)


def _with_losses(history: History, losses: Floats) -> History:
    capped = np.minimum(losses, 1e140)  # Their squares must stay finite.
    return replace(
        history,
        n_added=history.n_added + len(losses),
        loss_sum=history.loss_sum + float(capped.sum()),
        loss_squares=history.loss_squares + float(capped @ capped),
    )


def _without_known(
    store: CaseStore, new: NewCases, skip_known: bool
) -> tuple[NewCases, tuple[str, ...]]:
    if new.identifiers is None:
        if store.identifiers is not None:
            raise InputError(
                "The stored cases have identifiers, so new cases need them too; give them with "
                "--id or, in Python, as the named index of a DataFrame."
            )
        return new, ()
    check_identifiers(new.identifiers)
    stored = set(store.identifiers or ())
    known = tuple(name for name in new.identifiers if name in stored)
    if known and not skip_known:
        raise InputError(
            f"The case base already holds {quoted(known)}, so nothing was added; ",
            Option("skip_known"),
            " adds only the other cases.",
        )
    return new.take([row for row, name in enumerate(new.identifiers) if name not in stored]), known


def _repeats_last(cases: Cases, n_old: int) -> bool:
    """Without identifiers, this is how a repeated command shows. One equal case may be chance."""
    n_new = cases.n_rows - n_old
    return 1 < n_new <= n_old and all(
        np.array_equal(values[n_old - n_new : n_old], values[n_old:], equal_nan=True)
        for values in (cases.table.values, cases.target.values)
    )


def _row_labels(stored: list[Any], new: NewCases) -> list[Any]:
    """Keep the new rows' labels, unless they are mere numbers that are taken."""
    numbers = {label for label in stored if type(label) is int}
    if new.row_labels is not None and numbers.isdisjoint(new.row_labels):
        return new.row_labels
    start = max(numbers, default=len(stored) - 1) + 1
    return list(range(start, start + len(new.frame)))


def _joined_table(old: Table, frame: pd.DataFrame, tuned: Indices) -> Table:
    """Type the columns as if all the cases had come at once."""
    values, categories = old.values.copy(), list(old.schema.categories)
    for column in np.flatnonzero(old.schema.n_categories):
        before = categories[column] or ()
        known = tuple(label for label in before if label is not BLANK)
        if known != before and isinstance(known[0], int | float):  # A tick box of numbers.
            categories[column], codes = None, [np.nan, *known]
        else:
            merged = categories[column] = _merged(
                known, frame.iloc[:, column].dropna().unique(), str
            )
            position = {label: float(code) for code, label in enumerate(merged)}
            codes = [position.get(label, np.nan) for label in before]
        stored = np.nan_to_num(values[:, column], nan=-1).astype(np.intp)
        values[:, column] = np.append(codes, np.nan)[stored]
    schema = Schema(old.schema.names, tuple(categories))
    values = np.vstack([values, schema.read(frame).values])
    # A column with one value and blanks is a tick box, unless it holds dates.
    is_box = np.isnan(values).any(axis=0) & (np.fmin.reduce(values) == np.fmax.reduce(values))
    for column in np.flatnonzero(is_box & [dtype.kind not in "mM" for dtype in frame.dtypes]):
        cells = values[:, column]
        if labels := categories[column]:
            cells = pd.Categorical.from_codes(np.nan_to_num(cells, nan=-1).astype(int), labels)
        box = as_table(pd.DataFrame({"box": cells}))
        values[:, column], categories[column] = box.values[:, 0], box.schema.categories[0]
    table = Table(Schema(schema.names, tuple(categories)), values)
    if table.schema.categories != old.schema.categories:
        check_categories(table.take(columns=tuned))
    return table


def _joined_target(old: Target, outcomes: pd.Series) -> Target:
    if old.classes is not None and all(isinstance(one, str) for one in [old.classes[0], *outcomes]):
        outcomes, _ = respelled(outcomes, old.classes.tolist())
    new = as_target(outcomes.infer_objects(), old.task)
    if old.classes is None:
        return Quantity(np.concatenate([old.values, new.values]))
    was, comes = old.labels[:1].tolist()[0], new.labels[:1].tolist()[0]
    if isinstance(was, str) != isinstance(comes, str):
        raise InputError(
            f"The stored classes are like {was!r}, but a new case has {comes!r}; write them alike."
        )
    labels = new.labels
    if labels.dtype.kind == "f" and (odd := labels[labels != np.round(labels)]).size:
        if not np.isin(odd, old.classes).all():
            raise InputError(
                f"The case base predicts classes, but a new case has the target {odd[0]:g}; for a "
                "quantity, build it again with the task regression."
            )
    elif labels.dtype.kind == "f" and old.classes.dtype.kind in "iu":
        labels = labels.astype(np.int64)
    classes, codes = np.unique(np.concatenate([old.labels, labels]), return_inverse=True)
    return Classes(codes, classes, _merged(old.declared, classes, lambda label: label))


def _merged(known: tuple[Any, ...], found: Any, key: Any) -> tuple[Any, ...]:
    """Put new labels where fitting on all the cases would: in order if the old ones are sorted."""
    seen = set(known)
    new = sorted((label for label in found.tolist() if label not in seen), key=key)
    if new and list(known) == sorted(known, key=key):
        return tuple(sorted([*known, *new], key=key))
    return (*known, *new)
