"""Docstring text that several public functions and classes share.

In a docstring under `@shared_docs`, a line such as ``{cv_halves} {groups}`` is replaced by those
entries of `TEXTS`, one below the other.
"""

import inspect
import re
import textwrap
from typing import TypeVar

_T = TypeVar("_T")
_PLACEHOLDERS = re.compile(r"^( *)((?:\{\w+\} ?)+)$", re.MULTILINE)

TEXTS = {
    # Data
    "X": """X : DataFrame or array-like of shape (n_rows, n_features)
        The training data: a frame of pandas, Polars or Arrow, an array or a sparse matrix. Text and
        categorical columns are nominal (unordered categories), and NaN is a missing value.""",
    "X_new": """X : DataFrame or array-like of shape (n_rows, n_features)
        The rows to process, with the same columns as in `fit`.""",
    "X_queries": """X : dict, list of dicts, Series, DataFrame or array-like
        The new cases: a dict or a Series is one, and otherwise there is one in each row. Each is
        matched on the columns that it gives; None, NaN and "" are blank. Columns are found by
        name, in any letter case, and those of an array by position. If `fit` was given an array,
        a DataFrame's go by position too, and a dict names them "x0", "x1" and so on.""",
    "y": """y : array-like of shape (n_rows,)
        The target: class labels for classification, or numbers for regression.""",
    "fit_params": """**fit_params : dict
        Passed on to the `fit` of `estimator`. A value with an entry for each row is cut to the
        training rows. With metadata routing, the estimator and scorer get what they request.""",
    "y_classes": """y : array-like of shape (n_rows,)
        The class label of each row.""",
    "groups": """groups : array-like of shape (n_rows,), default=None
        A group label for each row, such as a patient's ID. Rows of the same group are never
        divided between the training and test sides of a split.""",
    "sample_weight": """sample_weight : array-like of shape (n_rows,), default=None
        How much each row counts, in fitting and in scoring. Only the ratios matter. A negative
        or missing weight is refused.""",
    "sample_weight_error": """sample_weight : array-like of shape (n_rows,), default=None
        How much each held-out row counts in the error. The model itself counts all its training
        rows alike. A negative or missing weight is refused.""",
    "scoring_any": """scoring : str or callable, default=None
        Any scikit-learn scorer, by name or as an object. The error is the negated score. A score
        that counts decisions, such as "f1", is taken at the best of a few thresholds.""",
    "time": """time : array-like of shape (n_rows,), default=None
        The date or time of each row, or a number that gives their order. Every split then trains
        on the past and tests on what follows. Tests allow for trends and autocorrelation.""",
    "task": """task : {"classification", "regression"}, default=None
        The kind of target. If None, it is inferred from the values of `y`.""",
    "task_any": """task : {"classification", "regression", "survival"}, default=None
        The kind of target. If None, it is inferred from the values of `y`.""",
    "y_any": """y : array-like of shape (n_rows,), or DataFrame
        The target: class labels, numbers, or scikit-survival's records. With `task="survival"`, a
        frame of `duration` and `event`.""",
    "pos_label": """pos_label : object, default=None
        Of two classes, the one that scores such as "f1" speak of; for survival, the label of an
        event. If None, the class is 1 or true if there is one, and otherwise the rarer.""",
    # Models and fitnesses
    "scale": """scale : {"standard", "minmax"} or None, default="standard"
        How numeric columns are scaled before Euclidean distances are measured: to unit variance,
        to the range 0 to 1, or not at all. The scaling is learnt from the training rows; with
        leave-one-out validation, from all rows.""",
    "metric": """metric : {"euclidean", "vdm", "hvdm", "ivdm", "wvdm"}, default="euclidean"
        The distance between rows. The last four are value difference metrics: two values are
        close if they occur with the same classes. They need a class target, and are always fitted
        on the training rows only. They differ in how they treat a numeric column: "vdm" cuts it
        into bins, "ivdm" interpolates between the bins, "wvdm" centres a window on each training
        value, and "hvdm" divides the plain difference by four standard deviations.""",
    "sigma": """sigma : float or "once", default="once"
        The width of the Gaussian kernel, in scaled units. "once" chooses it during `fit`, by a
        line search on the leave-one-out squared error of at most 2,000 rows.""",
    "priors": """priors : {"empirical", "equal"} or mapping, default="empirical"
        The prior probability of each class: its share of the training rows, the same for all
        classes, or a mapping from class label to probability.""",
    "min_cases": """min_cases : int, default=2
        The tree splits a node only if at least two branches get this many rows (C4.5's ``-m``).""",
    "confidence": """confidence : float, default=0.25
        The confidence level for pruning, from 0 to 1. A lower value prunes more (C4.5's ``-c``,
        as a fraction).""",
    "min_candidates": """min_candidates : int, default=1
        The minimum number of stored cases to compare with a query. If its leaf of the index has
        fewer than this, or fewer than `n_neighbors`, the parent node is used instead, and so on.
        A larger value is slower, and closer to comparing with every case.""",
    "cv_halves": """cv : int, cross-validation splitter or iterable of (train, test), default=None
        The splits on which the error is measured; an int is a number of folds. If None, the rows
        are split once, at random, into halves. `LeaveOneOut` and `LeaveOneGroupOut` are fast,
        because all their splits share one distance matrix.""",
    "not_shuffled": """As in scikit-learn, an int does not shuffle. If the rows are sorted, pass
    `StratifiedKFold(5, shuffle=True, random_state=0)`, or `KFold` for a numeric target.""",
    "random_state_split": """random_state : int, default=None
        The seed of the random split that is made when `cv` is None.""",
    # Constraints
    "min_features": """min_features : int, default=1
        The minimum number of columns to select.""",
    "max_features": """max_features : int, default=None
        The maximum number of columns to select. If None, there is no limit.""",
    "fixed_features": """fixed_features : sequence of str or int, default=None
        Columns that are always selected, by name or by position from 0.""",
    "linked_features": """linked_features : sequence of sequences of str or int, default=None
        Groups of columns, by name or by position from 0. The columns of a group are selected
        together or not at all.""",
    "costs": """costs : sequence or mapping of float, default=None
        The cost of each column, such as the price of measuring it, in column order or by name.""",
    "max_cost": """max_cost : float, default=None
        The maximum total of `costs` over the selected columns. If None, there is no limit.""",
    "penalty": """penalty : float, default=0.0
        The amount added to the error for each selected column. A larger value favours smaller
        subsets.""",
    # Selectors
    "estimator": """estimator : scikit-learn estimator, default=None
        The model whose validation score is used to compare subsets. If None, the built-in model
        named by `fitness` is used, which is much faster.""",
    "search": """search : str or callable, default="bitwise"
        The search algorithm: "bitwise" (switch one column at a time, and keep what helps),
        "forward", "backward", "floating-forward", "floating-backward" (stepwise selection),
        "guided" (stepwise selection among the proposals of cheap models),
        "exhaustive", "ga" (a genetic algorithm) or "nsga2" (error against number of columns).
        The baselines "pso", "pbil", "annealing", "random" and "sparse" are also known.
        A DEAP algorithm of your own is called as
        `search(population, toolbox, halloffame=hall, verbose=False)`; its result is `hall[0]`.""",
    "search_params": """search_params : dict, default=None
        Keyword arguments for the search algorithm (see `deap_fs.algorithms`), such as
        `{"ngen": 50}`. It may also hold `population_size`.""",
    "fitness_name": """fitness : str, default="pnn"
        The built-in model that scores subsets when there is no `estimator`: "pnn" (a probabilistic
        neural network), "knn" (nearest neighbours), "c45" (a decision tree), "linear" (ridge
        regression), "additive" (ridge regression on curves) or "boosting" (boosted trees).""",
    "fitness_params": """fitness_params : dict, default=None
        Settings of the built-in model: `sigma`, `priors` and `scale` for "pnn" (`PNNFitness`),
        `metric` and `scale` for "knn" (`NeighborsFitness`), `min_cases` for "c45", `alpha` and
        `knots` for "linear" and "additive" (`LinearFitness`), and the settings of the trees for
        "boosting" (`BoostingFitness`).""",
    "n_neighbors_knn": """n_neighbors : int, default=None
        The number of neighbours for `fitness="knn"`. If None, it is 5, or a tenth of the rows if
        that is smaller.""",
    "scoring": """scoring : str or callable, default=None
        The measure that the search optimises: any scikit-learn scorer, by name or as an object.
        The built-in models also take "squared_error", "misclassification" and "cross_entropy".""",
    "max_evaluations": """max_evaluations : int, default=None
        The maximum number of different candidates that one search may try, including those whose
        score is already cached. If None, there is no limit.""",
    "max_seconds": """max_seconds : float, default=None
        The time limit of one search, in seconds. A search that is stopped early returns the best
        allowed candidate that it has seen. If None, there is no limit.""",
    "n_jobs": """n_jobs : int, default=None
        The number of parallel workers. None means one, and -1 means one for each core.""",
    "pool": """pool : pool, default=None
        Workers to run on: `process_pool(n)`, a Dask client, or any object with a `map` method.
        You close it yourself. In a selector, it takes the place of `n_jobs`.""",
    "checkpoint": """checkpoint : str or path-like, default=None
        A folder in which progress is saved. If `fit` is interrupted, the same call continues from
        there. A call with different data or settings raises an error.""",
    "random_state": """random_state : int, default=None
        The seed of the splits and the searches. Pass an int to get the same result every time.""",
    # Toolboxes
    "objectives": """objectives : sequence of str or callable, default=("error",)
        What to minimise: "error" alone, or "error" followed by one or two of "size" (the number of
        columns), "cost" (the total of `costs`), "nodes" (tree size, for `C45Fitness`) and functions
        of your own. A function takes a boolean array with an entry for each column, and returns a
        number.""",
    "random_state_toolbox": """random_state : int, default=None
        The seed of the toolbox's operators and of `deap_fs.algorithms`. It does not change the
        global `random` module. If None, they use that module, as DEAP's own algorithms do.""",
    "toolbox_budget": """max_evaluations : int, default=None
        The maximum number of different chromosomes that all searches on this toolbox may try.
        After that, `evaluate` and `map` raise `BudgetSpent`. With either limit they also raise it
        after 10,000 chromosomes in a row that were tried before. If None, there is no limit.
    max_seconds : float, default=None
        The time limit of all searches on this toolbox, in seconds from its first evaluation. If
        None, there is no limit.""",
    "returns_toolbox": """toolbox : deap.base.Toolbox
        It has `individual`, `population`, `evaluate`, `map`, `clone`, `mate`, `mutate`, `select`,
        `replace`, `repair`, `features` and `cache_info`. `data()` gives the fitness's rows, as a
        frame `X` and an array `y`. All searches on it share one cache. With a budget, `result()`
        gives the `best` individual so far, the `front`, the number of `evaluations`, the `history`
        of the lowest error, and why the search was `stopped`.""",
    # Algorithms
    "population_first": """population : list of individuals
        The first generation, such as `toolbox.population(n=50)`. The list is updated in place.""",
    "population_template": """population : list of individuals
        Usually `toolbox.population(n=1)`. Only the type and length of the first individual are
        used. The list is updated in place to hold the result.""",
    "toolbox": """toolbox : deap.base.Toolbox
        A toolbox from `selection_toolbox`, or any toolbox that has `evaluate`. Its fitness may be
        minimised or maximised.""",
    "floating": """floating : bool, default=False
        If True, undo earlier steps after each new one, as long as the result is better than both
        the current subset and the best subset of the same size so far.""",
    "ngen": """ngen : int, default=100
        The number of generations after the first.""",
    "mutpb": """mutpb : float, default=1.0
        The probability that a child is passed to `toolbox.mutate`.""",
    "stats": """stats : deap.tools.Statistics, default=None
        Statistics to add to each record of the logbook, such as `tools.populationStatistics()`.""",
    "halloffame": """halloffame : deap.tools.HallOfFame or ParetoFront, default=None
        Collects the best individuals. It is shown every allowed candidate that is scored.""",
    "verbose": """verbose : bool, default=False
        If True, print each record of the logbook as it is made.""",
    "returns_best": """population : list of one individual
        The subset that was found.""",
    "returns_generations": """population : list of individuals
        The last generation.
    logbook : deap.tools.Logbook
        One record for each generation.""",
    "prefer_smaller_step": """prefer_smaller : bool, default=True
        If True, and steps with linked columns tie, take the one that leaves the smaller subset.""",
    # Comparisons
    "measure": """measure : str, default=None
        The column of `runs` to compare: "test_error", "train_error", "size", "test_hypervolume",
        "chosen_hypervolume", "train_hypervolume", "test_igd", "train_igd", "evaluations" or
        "seconds". If None, it is "test_error" or, in a comparison with several objectives,
        "test_hypervolume".""",
    "paper_table": """table : {"summary", "wilcoxon", "wins", "ranks"}, default="summary"
        The means and deviations, the paired tests, the wins, ties and losses, or the mean ranks
        with Friedman's test.""",
    "comparison": """comparison : Comparison
        The result of `compare`.""",
    "comparison_table": """table : str, default=None
        The name of the table to show. If None, it is the first.""",
    # Plots
    "selector": """selector : ResampledSelector
        A fitted selector.""",
    "ax": """ax : matplotlib.axes.Axes, default=None
        The axes to draw on. If None, a new figure is created.""",
    "returns_ax": """ax : matplotlib.axes.Axes
        The axes that hold the plot.""",
    # Fitted attributes and results
    "features_in_": """n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The names of the columns seen in `fit`. Defined only if all of them are strings.""",
    "classes_": """classes_ : ndarray of shape (n_classes,)
        The class labels, sorted.""",
    "support_": """support_ : ndarray of bool of shape (n_features_in_,)
        True for the selected columns.""",
    "skipped_": """skipped_ : dict
        The columns that were left out before the search, each with the reason: it is constant,
        is empty, looks like an identifier or only counts the rows.""",
    "notes_": """notes_ : list of str
        The warnings of the fit, and notes that say if only some rows or columns were searched.""",
    "returns_self": """self : object
        The fitted estimator.""",
    "returns_labels": """y : ndarray of shape (n_rows,)
        The predicted class labels.""",
    "returns_probabilities": """probabilities : ndarray of shape (n_rows, n_classes)
        One column for each class, in the order of `classes_`. Each row sums to 1.""",
}


def fill(docstring: str) -> str:
    """Replace each line of placeholders with their texts, at the line's indentation."""

    def entries(line: re.Match[str]) -> str:
        texts = [textwrap.dedent("    " + TEXTS[key]) for key in re.findall(r"\w+", line[2])]
        return textwrap.indent("\n".join(texts), line[1])

    return _PLACEHOLDERS.sub(entries, docstring)


def shared_docs(target: _T) -> _T:
    """Fill the docstring of a function, or those of a class and of the methods that it defines."""
    for item in (target, *filter(inspect.isfunction, vars(target).values())):
        if item.__doc__:  # None under `python -OO`.
            item.__doc__ = fill(item.__doc__)
    return target
