"""The options of the commands. Their values are checked where they are used."""

from pathlib import Path
from typing import Annotated, Any

import typer

_FILE, _SEARCH, _RULES, _RUN = "Reading the file", "Method", "Constraints", "Running"


def _option(text: str, panel: str | None = None, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(
        *names, help=text, rich_help_panel=panel, metavar=metavar, show_default=False
    )


File = Annotated[
    str | None,
    typer.Argument(
        help="CSV or other delimited text, Excel, Parquet, ARFF, KEEL, Orange, C4.5, LIBSVM, "
        "MATLAB, Stata, SAS or SPSS, also in gzip or zip; - is standard input.",
        show_default=False,
    ),
]
Example = Annotated[
    str | None, _option("In place of a file: breast-cancer, wine or diabetes.", None, "NAME")
]
Target = Annotated[
    list[str] | None,
    _option("What to predict: a name, or a position from 1. By default the last.", None, "COLUMN"),
]
Targets = Annotated[
    list[str] | None,
    _option(
        "What to predict: a name, or a position from 1. By default the last. Repeat it for one "
        "subset that serves several outcomes.",
        None,
        "COLUMN",
    ),
]
Id = Annotated[
    str | None,
    _option("Names the rows. It is kept as text, and is never a feature.", None, "COLUMN"),
]
Group = Annotated[
    str | None, _option("Rows that agree in this column are never split apart.", None, "COLUMN")
]
Time = Annotated[
    str | None,
    _option("The rows' dates or times. Every split then trains on the past.", None, "COLUMN"),
]
Weights = Annotated[str | None, _option("How much each row counts.", None, "COLUMN")]
Adjust = Annotated[
    list[str] | None,
    _option(
        "A covariate: kept in every model, and taken out of every test. Repeatable.", None, "COLUMN"
    ),
]
Ignore = Annotated[list[str] | None, _option("Leave a column out. Repeatable.", None, "COLUMN")]
Task = Annotated[
    str | None, _option("classification or regression. By default a guess.", None, "TASK")
]
Duration = Annotated[
    str | None,
    _option("For survival: the time to the event, or to the end of follow-up.", None, "COLUMN"),
]
Event = Annotated[
    str | None,
    _option("For survival: whether the event happened, as 0/1, false/true or 1/2.", None, "COLUMN"),
]
Positive = Annotated[
    str | None,
    _option(
        "The class that scores and odds ratios speak of, or the label of an event. By default 1 "
        "or true, or else the rarer class.",
        None,
        "LABEL",
    ),
]
Out = Annotated[
    Path | None,
    _option("Save the results here. The same command resumes a broken run.", None, "DIR"),
]
Json = Annotated[bool, _option("Print JSON in place of a table.", None, None, "--json")]
Details = Annotated[
    bool,
    _option("Also print every size, score and p-value.", None, None, "--details"),
]

Nominal = Annotated[
    list[str] | None, _option("Read a column as labels, not numbers. Repeatable.", _FILE, "COLUMN")
]
Sep = Annotated[str | None, _option("The separator, such as ';' or tab.", _FILE, "TEXT")]
Decimal = Annotated[str | None, _option("The decimal mark: '.' or ','.", _FILE, "MARK")]
Encoding = Annotated[str | None, _option("Such as utf-8 or cp1252.", _FILE, "NAME")]
Header = Annotated[str | None, _option("yes, no, or the header's line number.", _FILE, "LINE")]
Na = Annotated[list[str] | None, _option("A word that means missing. Repeatable.", _FILE, "WORD")]
Sheet = Annotated[str | None, _option("The sheet of a workbook.", _FILE, "NAME")]
Transpose = Annotated[
    bool, _option("The samples are in columns, named in the header.", _FILE, None, "--transpose")
]
Labels = Annotated[
    str | None,
    _option(
        "A file with the target and covariates, joined by sample name.", _FILE, "FILE", "--labels"
    ),
]

Preset = Annotated[
    str, _option("audited (the default), or paper for the published recipe.", _SEARCH, "NAME")
]
SelectPreset = Annotated[
    str | None,
    _option("guided (the default); audited, which judges by the PNN; or paper.", _SEARCH, "NAME"),
]
Judge = Annotated[
    str | None,
    _option(
        "The model that you will fit: pnn, linear or boosting. By default the best.",
        _SEARCH,
        "NAME",
    ),
]
Size = Annotated[
    int | None, _option("Keep the best K columns. Covariates do not count.", _SEARCH, "K")
]
Tolerance = Annotated[
    float | None,
    _option(
        "The share of the best gain that a smaller subset may lose. By default 0.01.", _SEARCH, "X"
    ),
]
Search = Annotated[
    str | None,
    _option(
        "Of each run: bitwise (the default), forward, backward, floating-forward, "
        "floating-backward, "
        "guided, exhaustive, ga, nsga2, pso, pbil, annealing, random or sparse.",
        _SEARCH,
        "NAME",
    ),
]
Fitness = Annotated[
    str | None,
    _option(
        "The model of the runs, and the judge: pnn, knn, c45, linear, additive or boosting.",
        _SEARCH,
        "NAME",
    ),
]
WeightFitness = Annotated[
    str | None, _option("pnn or knn. By default pnn; in the paper's recipe, knn.", _SEARCH, "NAME")
]
Method = Annotated[
    list[str] | None,
    _option(
        "ga (the default), relieff, wvdm or all. Repeat it to compare methods on the same folds; "
        "the first gives the weights.",
        _SEARCH,
        "NAME",
    ),
]
Runs = Annotated[int | None, _option("How many times to repeat the search.", _SEARCH, "N")]
Scoring = Annotated[
    str | None, _option("Any scikit-learn score, such as roc_auc or f1.", _SEARCH, "NAME")
]
Neighbors = Annotated[int | None, _option("How many neighbours vote.", _SEARCH, "K")]
Metric = Annotated[
    str | None, _option("Of neighbours: euclidean, vdm, hvdm, ivdm or wvdm.", _SEARCH, "NAME")
]
MinCases = Annotated[int | None, _option("C4.5's fewest cases in a branch.", _SEARCH, "N")]
Population = Annotated[int | None, _option("The size of a GA's population.", _SEARCH, "N")]
Generations = Annotated[int | None, _option("The number of a GA's generations.", _SEARCH, "N")]
Threshold = Annotated[
    float | None, _option("The change of error at which stepwise search stops.", _SEARCH, "X")
]
Penalty = Annotated[float | None, _option("Added to the error for each column.", _SEARCH, "X")]

Tune = Annotated[
    str,
    _option(
        "indexed (the default): weights for the cases that the index returns; separate: the "
        "paper's two stages; joint: both at once; or none.",
        _SEARCH,
        "WAY",
    ),
]
RetrievalScoring = Annotated[
    str | None,
    _option("What tuning improves: ranking (the default) or accuracy.", _SEARCH, "NAME"),
]
MinCandidates = Annotated[
    int | None,
    _option("The fewest cases that the index returns. By default a quarter.", _SEARCH, "N"),
]
Voters = Annotated[
    int | None, _option("How many sets of weights vote. By default 1.", _SEARCH, "N")
]
NoAudit = Annotated[
    bool,
    _option("Skip the held-out score, which is most of the time.", _SEARCH, None, "--no-audit"),
]
TuningSeconds = Annotated[
    float | None, _option("The most seconds for all the searches together.", _SEARCH, "X")
]
CaseBaseOut = Annotated[
    Path, _option("Store the case base here. The same command resumes a broken run.", None, "DIR")
]
CaseBaseIn = Annotated[
    Path, typer.Argument(help="The folder of a case base.", metavar="DIR", show_default=False)
]
Queries = Annotated[
    str,
    typer.Argument(help="New cases, in any format; - is standard input.", show_default=False),
]
Solved = Annotated[
    str,
    typer.Argument(help="Solved cases, in any format; - is standard input.", show_default=False),
]
SolvedTarget = Annotated[
    str | None, _option("The target's column. By default as when indexed.", None, "COLUMN")
]
SkipKnown = Annotated[
    bool,
    _option(
        "Skip cases that are stored already. By default they are refused.",
        None,
        None,
        "--skip-known",
    ),
]
StudyIn = Annotated[
    Path, typer.Argument(help="The folder of select or weigh.", metavar="DIR", show_default=False)
]
NewRows = Annotated[
    str, typer.Argument(help="New rows, in any format; - is standard input.", show_default=False)
]
PathSize = Annotated[
    int | None, _option("Take the best subset of this size from the study's path.", None, "K")
]
CsvOut = Annotated[Path | None, _option("Write to this CSV file.", None, "FILE")]
Retrieved = Annotated[
    int | None, _option("How many cases to retrieve. By default as when indexed.", None, "K")
]

MinFeatures = Annotated[int, _option("The fewest columns in a subset.", _RULES, "N")]
MaxFeatures = Annotated[int | None, _option("The most columns in a subset.", _RULES, "N")]
Fixed = Annotated[
    list[str] | None,
    _option("Keep a column in every subset. Repeatable.", _RULES, "COLUMN", "--fixed"),
]
Linked = Annotated[
    list[str] | None,
    _option("Columns that go in and out together. Repeatable.", _RULES, "A,B", "--linked"),
]
Cost = Annotated[
    list[str] | None, _option("A column's cost; others cost 1. Repeatable.", _RULES, "COLUMN=X")
]
Panels = Annotated[
    str | None,
    _option(
        "A table of column, panel and price. Find the cheapest panels that will do.", _RULES, "FILE"
    ),
]
MaxCost = Annotated[float | None, _option("The most that a subset may cost.", _RULES, "X")]
MaxEvaluations = Annotated[
    int | None, _option("The most distinct candidates in each run.", _RULES, "N")
]
MaxSeconds = Annotated[float | None, _option("The most seconds for each run.", _RULES, "X")]

Seed = Annotated[int, _option("One seed gives one answer. By default 0.", _RUN, "N")]
Jobs = Annotated[int, _option("How many cores to use. By default all.", _RUN, "N")]
Scheduler = Annotated[str | None, _option("Run on a Dask cluster that you trust.", _RUN, "ADDRESS")]

# Of `compare` alone.
Files = Annotated[
    list[str] | None,
    typer.Argument(help="The tables, in any format.", metavar="FILE...", show_default=False),
]
Examples = Annotated[
    list[str] | None,
    _option("A built-in table: breast-cancer, wine or diabetes. Repeatable.", None, "NAME"),
]
Searches = Annotated[
    list[str] | None,
    _option(
        "Repeatable: bitwise, forward, backward, floating-forward, floating-backward, guided, "
        "exhaustive, ga, nsga2, pso, pbil, annealing, random, sparse, all (no selection), or your "
        "own search or selector as module:name. By default "
        "ga, pso, pbil, annealing, sparse and random.",
        _SEARCH,
        "NAME",
    ),
]
Seeds = Annotated[int, _option("Runs of each search on each table. By default 30.", _SEARCH, "N")]
Evaluations = Annotated[
    int | None,
    _option(
        "The different subsets that a run may try. By default 5,000, unless --max-seconds is "
        "given.",
        _SEARCH,
        "N",
    ),
]
Seconds = Annotated[float | None, _option("The time limit of a run.", _SEARCH, "X")]
Model = Annotated[
    str, _option("knn (the default), pnn, c45, linear, additive or boosting.", _SEARCH, "NAME")
]
Traded = Annotated[
    list[str] | None,
    _option("An objective beside the error: size, cost or nodes. Up to two.", _SEARCH, "NAME"),
]
Members = Annotated[int, _option("The size of a population. By default 40.", _SEARCH, "N")]
TestSize = Annotated[float, _option("The share of rows held out. By default 0.3.", _SEARCH, "X")]
Validation = Annotated[
    str, _option("Folds of the training rows (by default 5), or loo.", _SEARCH, "N")
]
OuterFolds = Annotated[
    int | None, _option("Run each seed on K outer folds, in place of --test-size.", _SEARCH, "K")
]
Control = Annotated[
    str | None, _option("Test each other search against this one alone.", _SEARCH, "NAME")
]
Corner = Annotated[
    str | None,
    _option("Give the plain hypervolume up to this point, such as 1,1.", _SEARCH, "X,Y"),
]
FirstSeed = Annotated[int, _option("The first seed. By default 0.", _RUN, "N")]
