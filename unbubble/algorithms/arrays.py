"""The annotation that lets a fitted array be stored as text."""

from base64 import b64decode, b64encode
from io import BytesIO
from typing import Annotated

import numpy as np
from pydantic import PlainSerializer, PlainValidator


def _as_text(array: np.ndarray) -> str:
    np.save(content := BytesIO(), array, allow_pickle=False)
    return b64encode(content.getvalue()).decode()


def _from_text(text: str) -> np.ndarray:
    return np.load(BytesIO(b64decode(text)), allow_pickle=False)


StoredArray = Annotated[np.ndarray, PlainValidator(_from_text), PlainSerializer(_as_text)]
