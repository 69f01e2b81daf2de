"""NSGA-II's choice of parents and of survivors."""

import random
from typing import Any

from deap import tools

from deap_fs.algorithms._driver import Population
from deap_fs.evaluation import signature


def survivors(members: Population, size: int) -> Population:
    distinct = list({signature(member): member for member in members}.values())
    kept = set(map(id, distinct))
    copies = [member for member in members if id(member) not in kept]
    for member in copies:
        member.fitness.crowding_dist = 0.0
    return (tools.selNSGA2(distinct, min(size, len(distinct)), nd="log") + copies)[:size]


def crowded_tournament(members: Population) -> Any:
    """As DEAP's `selTournamentDCD`, which works only on multiples of four."""
    first, second = random.choices(members, k=2)
    if first.fitness.dominates(second.fitness):
        return first
    if second.fitness.dominates(first.fitness):
        return second
    return max(first, second, key=lambda member: member.fitness.crowding_dist)
