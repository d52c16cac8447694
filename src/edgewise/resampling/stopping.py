"""When further relabellings cannot change a decision (after Besag and Clifford, 1991)."""

from collections.abc import Sequence

import numpy as np

from edgewise.resampling.relabelling import Relabelling, Tally


def cannot_reject(
    test: Relabelling, whole: Sequence[str], alpha: float, correction: str, tally: Tally
) -> bool:
    """Whether the `whole` tests and all watched edges of two groups are bound to end above alpha.

    A count of draws as large as the observed value can only grow. `overall` ranks every draw
    among all the others, so it is never settled early.
    """
    if "overall" in whole or test.exact or test.shortfall > 1:
        return False
    # Every correction leaves a p-value at least as large. The step-down starts from the maximum.
    counts = tally.edge_counts[1, -1:] if correction == "max" else tally.edge_counts[0]
    least = counts.min(initial=np.inf)
    if "structure" in whole:
        draws = np.concatenate([part.structure[:, 0] for part in tally.summaries])
        least = min(least, np.sum(draws >= test.observed.structure[0, 0] - test.edge_rounding))
    if "global_strength" in whole:
        parts = [part.of_networks[:, :, 0] for part in (test.observed, *tally.summaries)]
        differences, rounding = np.diff(np.concatenate(parts))[:, 0], test.strength_rounding
        if test.statistics.comparison.classic:
            beyond = np.sum(np.abs(differences[1:]) >= abs(differences[0]) - rounding)
        else:  # The centre depends on all the draws. Wherever it ends, one side lies further out.
            gaps = differences[1:] - differences[0]
            beyond = min(np.sum(gaps >= -rounding), np.sum(gaps <= rounding))
        least = min(least, beyond)
    return bool((least + 1) / (test.draws + 1) > alpha)
