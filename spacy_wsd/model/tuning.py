"""What a model keeps of how its shared settings were chosen, so that more labels can move them."""

from typing import Any, NamedTuple

import numpy as np


class TemplateFit(NamedTuple):
    """Templates with no weight are counted too, since later labels may give them some."""

    templates: list[str]
    # The loss on all labels so far, as a parabola over their weights and then the prior's.
    lowest: np.ndarray
    curvature: np.ndarray


class Tuning(NamedTuple):
    settings: list[dict[str, Any]]  # Each classifier's, with those to be chosen left open.
    template_fit: TemplateFit | None
    n_tested: int  # How many labels chose the present settings.

    @classmethod
    def from_data(cls, data: list[Any]) -> "Tuning":
        settings, template_fit, n_tested = data
        return cls(settings, template_fit and TemplateFit(*template_fit), n_tested)
