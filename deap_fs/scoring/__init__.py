"""Scores: each has a name, a value on predictions and a best constant guess."""

from deap_fs.scoring._score import Score
from deap_fs.scoring._scores import SCORES, estimate_score, find_score
