"""Gradient boosting on given bins, slowly and in double precision, by trying every split."""

import numpy as np
from scipy.special import expit, softmax

MAX_STEP = 8


def boost(bins, unordered, y, n_classes, weights, train, test, settings):
    """Give the test rows' outputs, their loss, the best round and the gains of `bins[column]`."""
    weights = weights / weights[train].mean()
    if n_classes:
        truth = np.eye(n_classes)[y]
        counts = weights[train] @ truth[train]
        prior = np.log(np.where(counts > 0, counts, 0.5))
        if n_classes == 2:
            truth, prior = truth[:, 1:], prior[1:] - prior[0]
    else:
        truth, prior = y[:, None], [np.average(y[train], weights=weights[train])]
    scores, gains = np.tile(prior, (len(y), 1)), np.zeros(len(bins))
    is_train, history = np.isin(np.arange(len(y)), train), []

    for n_rounds in range(settings.max_rounds + 1):
        fitted = {0: scores.copy(), 2: expit(scores)}.get(n_classes, softmax(scores, axis=1))
        outputs = np.c_[1 - fitted, fitted] if n_classes == 2 else fitted
        losses = -np.log(outputs[np.arange(len(y)), y]) if n_classes else (fitted[:, 0] - y) ** 2
        loss = np.average(losses[test], weights=weights[test])
        history.append((outputs[test], loss, n_rounds, gains.copy()))
        best = min(history, key=lambda state: state[1])
        if n_rounds - best[2] >= settings.patience:
            break
        counted = (weights * is_train)[:, None]
        g = (fitted - truth) * counted
        h = (fitted * (1 - fitted) if n_classes else 1) * counted
        tree = _Tree(bins, unordered, g, h.mean(axis=1), is_train, settings, gains)
        leaves = tree.leaves(np.ones(len(y), bool), settings.max_depth)
        if len(leaves) == 1:
            break
        for leaf in leaves:
            step = -g[leaf].sum(axis=0) / (h[leaf].sum(axis=0) + settings.l2)
            step = step.clip(-MAX_STEP, MAX_STEP) if n_classes else step
            scores[leaf] += settings.learning_rate * step
    return best


class _Tree:
    def __init__(self, bins, unordered, g, h, is_train, settings, gains):
        self.bins, self.unordered, self.g, self.h, self.is_train = bins, unordered, g, h, is_train
        self.l2, self.min_leaf, self.gains = settings.l2, settings.min_leaf, gains

    def leaves(self, node, depth):
        unsplit = self.score(node, self.l2)
        best, chosen = unsplit * (1 + 1e-6), None
        for column in range(len(self.bins) if depth else 0):
            l2 = self.l2 + (self.min_leaf if self.unordered[column] else 0)
            for side in self.sides(node, column, l2):
                a, b = node & side, node & ~side
                if min(self.count(a), self.count(b)) >= self.min_leaf:
                    score = self.score(a, l2) + self.score(b, l2)
                    if score > best * (1 + 1e-9):
                        best, chosen = score, (column, a, b)
        if chosen is None:
            return [node]
        self.gains[chosen[0]] += best - unsplit
        return self.leaves(chosen[1], depth - 1) + self.leaves(chosen[2], depth - 1)

    def sides(self, node, column, l2):
        """The first few bins in order, with and without the rest: the missing and the rare."""
        bins = self.bins[column]
        order = np.arange(1, bins.max() + 1)
        if self.unordered[column]:
            members = [node & (bins == level) for level in range(bins.max() + 1)]
            G = np.array([self.g[rows].sum(axis=0) for rows in members])
            H = np.array([self.h[rows].sum() for rows in members])
            spread = (G**2 / (H[:, None] + l2)).sum(axis=0) - G.sum(axis=0) ** 2 / (H.sum() + l2)
            order = np.argsort(G[:, spread.argmax()] / (H + l2), kind="stable")
            order = [level for level in order if self.count(members[level]) >= self.min_leaf]
        rest = ~np.isin(bins, order)
        lows = [np.isin(bins, order[:n]) for n in range(len(order) + 1)]
        if self.count(node & rest):
            return [low | rest for low in lows] + lows
        return [
            low | rest if 2 * self.count(node & low) >= self.count(node) else low for low in lows
        ]

    def count(self, rows):
        return np.count_nonzero(rows & self.is_train)

    def score(self, rows, l2):
        return (self.g[rows].sum(axis=0) ** 2).sum() / (self.h[rows].sum() + l2)
