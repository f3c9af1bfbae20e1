"""The published graphs in UNBUBBLE_DATA, read as the commands read them."""

import os
from pathlib import Path
from typing import Any

from unbubble.connector.files.reader import read_graph
from unbubble.graph import Graph


def data_folder() -> Path:
    if not os.environ.get("UNBUBBLE_DATA"):
        raise SystemExit("Set UNBUBBLE_DATA to a folder of the published graphs.")
    return Path(os.environ["UNBUBBLE_DATA"])


def table_in(folder: Path, name: str) -> Path:
    """Return the path of a table, which may be compressed."""
    return next(folder.glob(f"{name}.csv*"), folder / f"{name}.csv")


def files(name: str) -> tuple[Path, Path]:
    return table_in(data_folder() / name, "nodes"), table_in(data_folder() / name, "edges")


def load(name: str, *protected: str, **options: Any) -> Graph:
    return read_graph(*files(name), protected=protected, **{"time": "off", **options})
