"""What every table of estimates shares: 95% intervals, and a status for each row."""

import logging
from collections import Counter
from collections.abc import Collection
from typing import Any

from numpy.typing import NDArray

OK = "ok"
CONFIDENCE = 0.95
Z_95 = 1.959964


def report(verb: str, status: NDArray[Any], good: Collection[str] = (OK,)) -> None:
    """Log how many rows have a result, and why the others don't."""
    counts = Counter(status.tolist())
    found = sum(counts[name] for name in good)
    causes = "".join(f"; {count:,} {name}" for name, count in counts.most_common(8) if name != OK)
    level = logging.INFO if 2 * found >= len(status) else logging.WARNING
    logging.getLogger(__name__).log(level, f"{verb} {found:,} of {len(status):,}{causes}")
