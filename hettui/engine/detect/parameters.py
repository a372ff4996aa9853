"""The constants that weigh the outlier score. Each behaviour's own are in its file."""

from typing import NamedTuple

BEHAVIOUR_SCORE = 20.0
"""The least score of a flow that a behaviour flags. No outlier reaches it."""


class Parameters(NamedTuple):
    """One set serves every format. The quality benchmark varies them."""

    damping: float = 0.5
    """n flows of one signature, or of one conversation, weigh n to the power of 1 less this."""
    kind_share: float = 0.5
    """How much of the point score is the mean of the flow's kind, and not its own."""
    source: float = 1.0
    place: float = 0.5
    repetition: float = 1.0
    lead: float = 1.0
    threshold: float = 2.75
    """With no baseline."""
    false_alarms: float = 0.005
    """With a baseline, the share of its held-out flows that pass the default threshold."""
    most_false_alarms: float = 0.04
    """Up to this share may, sooner than let a few odd hosts lift it above `threshold`."""
    least_threshold: float = 2.0
    """A short baseline has shown little of what is normal."""
