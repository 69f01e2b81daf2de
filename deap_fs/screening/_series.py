"""What the passing of time alone puts into a series. Arrays are `[term, row]`."""

import numpy as np

from deap_fs.stats import Span, chi_square_strength, standardized
from deap_fs.tables import Floats

_MIN_STEPS = 60
"""A shorter series can only afford a straight trend."""

_MAX_WAVES, _MAX_PERIOD = 12, 170
_PADDING = 16
"""The periodogram is taken on a grid this much finer than the Fourier frequencies."""


def trend_terms(clock: Floats) -> Floats:
    trend = 2 * (clock - clock.min()) / max(np.ptp(clock), 1) - 1
    return trend[None] if len(clock) < _MIN_STEPS else np.array([trend, trend**2, trend**3])


def time_terms(clock: Floats, target: Floats, is_one_series: bool) -> Floats:
    """Give a trend and, for a single series, the target's seasons and its largest shift."""
    terms = trend_terms(clock)
    if len(clock) < _MIN_STEPS or not is_one_series or not len(target):
        return terms
    terms = np.vstack([terms, _calendar(Span.of(terms).residuals(target[:4]))])
    left = Span.of(terms).residuals(target[:4])
    for _ in range(min(_MAX_WAVES, len(clock) // 16)):
        if (wave := _strongest_wave(left)) is None:
            break
        terms, left = np.vstack([terms, wave]), Span.of(wave).residuals(left)
    return np.vstack([terms, _largest_shift(left, Span.of(terms[:3]))])


def _calendar(series: Floats) -> Floats:
    """Mark the phases of the period that explains most, such as weekdays, if it is no chance."""
    steps = np.arange(series.shape[1])
    periods = np.arange(2, min(len(steps) // 7, _MAX_PERIOD) + 1)
    series = standardized(series)
    chi_squares = np.zeros(len(periods))
    for index, period in enumerate(periods):
        whole = series[:, : len(steps) // period * period].reshape(len(series), -1, period)
        chi_squares[index] = (whole.sum(axis=1) ** 2).sum() / whole.shape[1]
    strength = chi_square_strength(chi_squares, (periods - 1) * len(series))
    if strength.max() < np.log(len(periods)) + 1:
        return series[:0]
    period = periods[strength.argmax()]
    return 1.0 * (steps % period == np.arange(1, period)[:, None])


def _strongest_wave(series: Floats) -> Floats | None:
    """Give the sine and cosine at the periodogram's peak, if it stands out from its neighbours."""
    n_rows = series.shape[1]
    padding = int(np.clip(2**19 // n_rows, 2, _PADDING))
    size = 1 << (padding * n_rows - 1).bit_length()
    power = (np.abs(np.fft.rfft(series, size)) ** 2).sum(axis=0)
    band = 16 * size // n_rows
    bands = np.pad(power, (0, -len(power) % band), "reflect").reshape(-1, band)
    background = np.repeat(np.median(bands, axis=1), band)[: len(power)] / np.log(2)
    # The ordinates of noise are exponential, so the largest is about log n times their mean.
    stands_out = power > (np.log(n_rows) + 1) * background
    stands_out[: 3 * size // n_rows] = False
    if not stands_out.any():
        return None
    angle = 2 * np.pi * np.argmax(power * stands_out) / size * np.arange(n_rows)
    return np.array([np.sin(angle), np.cos(angle)])


def _largest_shift(series: Floats, trend: Span) -> Floats:
    """Give the step that explains most of what the trend leaves."""
    n_rows = series.shape[1]
    lengths = np.arange(1, n_rows + 1) - (trend.basis.cumsum(axis=1) ** 2).sum(axis=0)
    gain = (series.cumsum(axis=1) ** 2).sum(axis=0) / np.maximum(lengths, 1)
    return (np.arange(n_rows) > np.argmax(gain)).astype(float)


def serial_inflation(residuals: Floats, target: Floats) -> Floats:
    """Give the factor by which autocorrelation on both sides widens a sum's variance.

    It is the mean squared sum over all circular shifts but the true one (Bartlett's formula, by
    Parseval's theorem), so it catches whatever rhythm the lags and seasons left behind.
    """
    n_rows = residuals.shape[1]
    own, other = (np.abs(np.fft.rfft(side)) ** 2 for side in (residuals, target))
    # A real transform holds each frequency once, but those at its ends have no mirror image.
    other[:, 1 : (n_rows + 1) // 2] *= 2
    shifted = (own @ other.T / n_rows - (residuals @ target.T) ** 2) / (n_rows - 1)
    plain = np.outer(np.vecdot(residuals, residuals), np.vecdot(target, target)) / n_rows
    return np.maximum(shifted / (plain + 1e-100), 1)
