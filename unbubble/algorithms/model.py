"""All that a rehearsal settles, as one frozen value that can be stored without pickle."""

import json
from dataclasses import dataclass
from typing import Self

from pydantic import TypeAdapter

from unbubble.algorithms import fairness, predictors
from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.predictors.base import LinkPredictor
from unbubble.algorithms.registry import method_class

_PARTS = ("predictor", "calibration", "reranker")


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """With a graph, this is enough to score anyone. It holds no individual's data."""

    predictor_name: str
    predictor: LinkPredictor
    calibration: Calibration
    fairness_name: str
    reranker: Reranker
    """With its lambdas and its cap."""

    def to_json(self) -> str:
        stored = dict(vars(self))
        for part in _PARTS:
            stored[part] = TypeAdapter(type(stored[part])).dump_python(stored[part], mode="json")
        return json.dumps(stored)

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        kinds = (
            method_class(predictors.__name__, predictors.PREDICTORS, stored["predictor_name"]),
            Calibration,
            method_class(fairness.__name__, fairness.RERANKERS, stored["fairness_name"]),
        )
        for part, kind in zip(_PARTS, kinds, strict=True):
            stored[part] = TypeAdapter(kind).validate_python(stored[part])
        return cls(**stored)
