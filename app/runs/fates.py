"""What became of a review once it was written."""

from typing import Literal

Fate = Literal[
    "posted",
    "partly posted",
    "held",
    "discarded",
    "shadow",
    "refused",
    "not posted",
    "posting",
    "interrupted",
]
"""`refused` is by GitLab. `interrupted` means that the service stopped while it was `posting`."""

SEEN: tuple[Fate, ...] = ("posted", "partly posted")
"""People may have read some of it, which no later failure or discard takes back."""

TROUBLED: tuple[Fate, ...] = ("partly posted", "refused", "interrupted")
