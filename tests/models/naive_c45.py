"""C4.5 written for clarity: recursive, one case at a time, every cut scored from scratch."""

import math
from dataclasses import dataclass, field

import numpy as np

TIE, EPS, Z = 1e-9, 1e-3, 0.6925


def r(value):
    return float(np.float32(value))


def nlogn(count):
    return count * math.log2(count) if count > 0 else 0.0


def rounded_sum(terms):
    total = 0.0
    for term in terms:
        total = r(total + term)
    return total


def information(counts):
    counts = [r(count) for count in counts]
    return r(nlogn(rounded_sum(counts)) - rounded_sum(map(nlogn, counts)))


def extra(size, errors):
    if errors < 1e-6:
        return size * (1 - 0.25 ** (1 / size))
    if errors < 0.9999:
        return extra(size, 0) + errors * (extra(size, 1) - extra(size, 0))
    f = errors + 0.5
    if f >= size:
        return 0.67 * (size - errors)
    root = math.sqrt(Z**2 * (f * (1 - f / size) + Z**2 / 4))
    return size * (f + Z**2 / 2 + root) / (size + Z**2) - errors


def first_largest(counts):
    return next(label for label, count in enumerate(counts) if count >= max(counts) - TIE)


def weight(cases):
    return sum(share for _, share in cases)


@dataclass
class Node:
    label: int
    counts: list
    column: int = 0
    threshold: float | None = None
    branches: list = field(default_factory=list)

    def size(self):
        return 1 + sum(branch.size() for branch in self.branches)

    def outcome(self, value):
        return int(value if self.threshold is None else value > self.threshold)


class NaiveC45:
    """Cases are lists of (row, weight). `widths` has each column's categories, 0 if numeric."""

    def __init__(self, values, widths, labels, n_classes, m):
        self.x = np.asarray(values, dtype=np.float32).astype(float).tolist()
        self.widths, self.labels, self.n_classes, self.m = widths, labels, n_classes, m
        cases = [(row, 1.0) for row in range(len(labels))]
        self.root, _ = self.grow(cases, ())
        self.unpruned_size = self.root.size()
        self.estimate = self.prune(self.root, cases) / len(labels)

    def count(self, cases):
        counts = [0.0] * self.n_classes
        for row, share in cases:
            counts[self.labels[row]] += share
        return counts

    def single_counts(self, cases):
        return [
            rounded_sum(r(share) for row, share in sorted(cases) if self.labels[row] == label)
            for label in range(self.n_classes)
        ]

    def score(self, parts, cases, nominal):
        known = [case for part in parts for case in part]
        missing = set(cases) - set(known)
        if nominal:
            counts = [self.single_counts(part) for part in parts]
            total = rounded_sum(r(share) for _, share in sorted(cases))
            unknown, *sizes = map(rounded_sum, [self.single_counts(missing), *counts])
            classes = map(rounded_sum, zip(*counts, strict=True))
            before = nlogn(r(total - unknown)) - sum(map(nlogn, classes))
        else:
            counts, sizes = [self.count(part) for part in parts], map(weight, parts)
            total, unknown = r(weight(cases)), r(weight(missing))
            before = information(self.count(known))
        after, size = rounded_sum(map(information, counts)), r(total - unknown)
        gain = r(r(1 - r(unknown / total)) * r(r(before / size) - r(after / size)))
        return gain, r(information([unknown, *sizes]) / total)

    def test(self, column, cases):
        """Give (gain, split, threshold), or None."""
        value = {case: self.x[case[0]][column] for case in cases}
        known = sorted((case for case in cases if not math.isnan(value[case])), key=value.get)
        if self.widths[column]:
            parts = [[c for c in known if value[c] == v] for v in range(self.widths[column])]
            valid = sum(weight(part) >= self.m - TIE for part in parts) >= 2
            return (*self.score(parts, cases, True), None) if valid else None
        least = 0.1 * weight(known) / self.n_classes
        least = self.m if least <= self.m + TIE else min(least, 25)
        tries, best = 0, None
        for i in range(1, len(known)):
            parts, low, high = (known[:i], known[i:]), value[known[i - 1]], value[known[i]]
            side = min(map(weight, parts))
            if low < high - 1e-5 and side >= least - TIE:
                tries += 1
                gain, split = self.score(parts, cases, False)
                if side >= self.m - TIE and (best is None or gain > best[0]):
                    best = gain, split, r((low + high) / 2)
        if best is None or (gain := r(best[0] - r(math.log2(tries) / weight(cases)))) <= 0:
            return None
        return gain, best[1], max(row[column] for row in self.x if row[column] <= best[2])

    def divide(self, node, cases):
        """Give each branch's cases, and the weight of its known ones."""
        parts, missing = [[] for _ in range(self.widths[node.column] or 2)], []
        for case in cases:
            value = self.x[case[0]][node.column]
            (missing if math.isnan(value) else parts[node.outcome(value)]).append(case)
        sizes = [weight(part) for part in parts]
        for part, size in zip(parts, sizes, strict=True):
            part += [(row, share * size / sum(sizes)) for row, share in missing if size]
        return parts, sizes

    def grow(self, cases, used):
        counts = self.count(cases)
        node, errors = Node(first_largest(counts), counts), sum(counts) - max(counts)
        if errors <= TIE or sum(counts) < 2 * self.m - TIE:
            return node, errors
        columns = [c for c, width in enumerate(self.widths) if not (width and c in used)]
        tests = {c: test for c in columns if (test := self.test(c, cases))}
        many = [width >= 0.3 * len(self.x) for width in self.widths]
        gains = [test[0] for c, test in tests.items() if all(many) or not many[c]]
        ratios = {
            c: r(gain / split)
            for c, (gain, split, _) in tests.items()
            if gains and gain >= sum(gains) / len(gains) - EPS and split > EPS
        }
        if not ratios:
            return node, errors
        node.column = max(ratios, key=ratios.get)
        node.threshold, below = tests[node.column][2], 0.0
        for part in self.divide(node, cases)[0]:
            empty = Node(node.label, self.count([])), 0
            branch, wrong = self.grow(part, (*used, node.column)) if part else empty
            node.branches.append(branch)
            below += wrong
        if below >= errors - EPS:
            node.branches = []
        return node, below

    def as_leaf(self, cases):
        errors = weight(cases) - max(self.count(cases))
        return errors + extra(weight(cases), errors)

    def descend(self, action, node, cases):
        pairs = zip(node.branches, self.divide(node, cases)[0], strict=True)
        return sum(action(branch, part) for branch, part in pairs if part)

    def est(self, node, cases):
        return self.descend(self.est, node, cases) if node.branches else self.as_leaf(cases)

    def prune(self, node, cases):
        node.counts, as_leaf = self.count(cases), self.as_leaf(cases)
        if node.counts[node.label] < max(node.counts) - TIE:
            node.label = first_largest(node.counts)
        if not node.branches:
            return as_leaf
        as_tree = self.descend(self.prune, node, cases)
        big = node.branches[::-1][first_largest(self.divide(node, cases)[1][::-1])]
        as_branch = self.est(big, cases)
        if as_leaf <= as_branch + 0.1 and as_leaf <= as_tree + 0.1:
            node.branches = []
            return as_leaf
        if as_branch <= as_tree + 0.1:
            vars(node).update(vars(big))
            return self.prune(node, cases)
        return as_tree

    def shares(self, row, node=None):
        node = node or self.root
        size = sum(node.counts)
        if not node.branches:
            return np.array(node.counts) / size if size else np.eye(self.n_classes)[node.label]
        if math.isnan(row[node.column]):
            return sum(self.shares(row, b) * sum(b.counts) / size for b in node.branches)
        return self.shares(row, node.branches[node.outcome(r(row[node.column]))])
