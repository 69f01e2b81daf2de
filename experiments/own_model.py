"""What the experiments on the user's own model share: the tables, the split and the scoring."""

import os
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from experiments.harness import Settings

TALL = {
    "adult": "real/adult.csv.gz",
    "ames": "real/ames.csv.gz",
    "appliances": "real/appliances.csv.gz",
    "cells": "real/cells.csv.gz",
    "coil2000": "real/coil2000.csv.gz",
    "lending_rate": "real/lending_rate.csv.gz",
    "madelon": "wide/madelon_train.csv.gz",
    "melting_point": "real/melting_point.csv.gz",
    "online_shoppers": "real/online_shoppers.csv.gz",
    "pol": "real/pol.csv.gz",
    "polish_bankruptcy": "real/polish_bankruptcy.csv.gz",
    "spambase": "tall/spambase.data",
}
SMALL = {
    "sonar": "arff/sonar.arff",
    "ionosphere": "arff/ionosphere.arff",
    "credit-g": "arff/credit-g.arff",
    "alzheimer_csf": "real/alzheimer_csf.csv.gz",
    "tecator": "real/tecator.csv.gz",
    "gasoline": "real/gasoline.csv.gz",
    "colon": "wide/colon.csv",
    "leukemia": "wide/leukemia.csv.gz",
    "prostate_ge": "real/prostate_ge.csv.gz",
    "riboflavin": "real/riboflavin.csv.gz",
    "arcene": "real/arcene.csv.gz",
}
UNSEEN = {
    "hypothyroid": "arff/hypothyroid.arff",
    "letter": "tall/letter-recognition.data",
    "mfeat": "real/mfeat.csv.gz",
    "segment": "arff/segment.arff",
    "support2": "survival/support2.csv.gz",
}
"""Tall tables that shaped no rule. Their classes are dealt into two, from the commonest."""

MAX_ROWS = 8000

remembered = Memory(os.environ.get("DEAP_FS_CACHE"), verbose=0).cache
"""If DEAP_FS_CACHE names a folder, the peers' answers are kept there. Times never are."""


class Divided(NamedTuple):
    """Selection sees 70% of the rows. A target of two classes is 0 and 1."""

    X: pd.DataFrame
    X_test: pd.DataFrame
    y: Any
    y_test: Any

    @property
    def task(self) -> str:
        return "classification" if self.y.dtype.kind == "i" else "regression"


def divide(settings: Settings, file: str, seed: int) -> Divided:
    X, y = settings.load(file, drop=["time"] * ("survival/" in file))
    if "letter" in file:  # Its class comes first.
        X, y = X.iloc[:, 1:].join(y), X.iloc[:, 0]
    if y.dtype == "category" and y.nunique() > 2:
        y = y.isin(y.value_counts().index[::2])
    X = X.select_dtypes(["number", "category"])
    X = X.set_axis([f"x{column}" for column in range(X.shape[1])], axis=1)
    classes = y.nunique() == 2
    y = pd.factorize(y, sort=True)[0] if classes else y.to_numpy(float)
    rows = np.random.default_rng(seed).permutation(len(y))[: settings.size(MAX_ROWS, 150)]
    X, y = X.iloc[rows, : settings.size(X.shape[1], 30)], y[rows]
    strata = y if classes else None
    return Divided(*train_test_split(X, y, test_size=0.3, random_state=seed, stratify=strata))


def lightgbm(task: str) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor

    return (LGBMClassifier if task == "classification" else LGBMRegressor)(
        n_estimators=200,
        learning_rate=0.05,
        num_leaves=24,
        colsample_bytree=0.8,
        importance_type="gain",
        n_jobs=1,
        random_state=0,
        verbose=-1,
    )


def encoder(X: pd.DataFrame) -> Any:
    """Standardised numbers, with the median for a gap, and one-hot categories."""
    numbers = list(X.select_dtypes("number"))
    return make_column_transformer(
        (
            make_pipeline(
                SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
            ),
            numbers,
        ),
        (
            OneHotEncoder(handle_unknown="ignore", sparse_output=False),
            [name for name in X if name not in set(numbers)],
        ),
    )


def skill(data: Divided, columns: Any, model: str = "lightgbm") -> float:
    """Give R², or 2 × AUC − 1, in points, of a model on these columns."""
    X, X_test = data.X.iloc[:, np.sort(columns)], data.X_test.iloc[:, np.sort(columns)]
    return _skill(data._replace(X=X, X_test=X_test), model)


@remembered
def _skill(data: Divided, model: str) -> float:
    X, X_test = data.X, data.X_test
    if model == "lightgbm":
        fitted = lightgbm(data.task)
    elif data.task == "classification":
        fitted = make_pipeline(encoder(X), LogisticRegression(max_iter=500))
    else:
        fitted = make_pipeline(encoder(X), RidgeCV(np.logspace(-6, 3, 19)))
    fitted.fit(X, data.y)
    if data.task == "regression":
        return 100 * r2_score(data.y_test, fitted.predict(X_test))
    return 100 * (2 * roc_auc_score(data.y_test, fitted.predict_proba(X_test)[:, 1]) - 1)


@remembered
def rfe_ranking(data: Divided) -> Any:
    """Rank by dropping the fifth of the columns with the least gain, or half of over 100."""
    ranking, n_left = np.arange(data.X.shape[1]), data.X.shape[1]
    while n_left > 1:
        left = np.sort(ranking[:n_left])
        gains = lightgbm(data.task).fit(data.X.iloc[:, left], data.y).feature_importances_
        ranking[:n_left] = left[np.argsort(-gains, kind="stable")]
        n_left -= max(1, n_left // (2 if n_left > 100 else 5))
    return ranking
