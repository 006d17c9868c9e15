"""How far a score can be trusted: a bootstrap interval, and a paired test of two systems."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from ..corpora.document import Mention
from ..corpora.raganato import Keys
from ..util.metrics import score_answers

_RESAMPLES = 10_000


def _points(instances: Sequence[Mention], answers: Keys) -> np.ndarray:
    """What each instance scores. Where all are answered, their mean is the F1."""
    return np.array([score_answers({u.id: u.keys}, answers).recall for u in instances])


def interval(instances: Sequence[Mention], answers: Keys, other: Keys | None = None) -> list[float]:
    """The 95% bootstrap interval of the share of right answers, less that of `other`."""
    points = _points(instances, answers) - _points(instances, other or {})
    found = stats.bootstrap(
        [points], np.mean, n_resamples=_RESAMPLES, batch=500, method="percentile", random_state=0
    )
    return list(map(float, found.confidence_interval))


def paired_p_value(instances: Sequence[Mention], answers: Keys, other: Keys) -> float:
    """McNemar's exact test, two-sided, on the instances where one system alone is right."""
    leads = _points(instances, answers) - _points(instances, other)
    wins, losses = int((leads > 0).sum()), int((leads < 0).sum())
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
