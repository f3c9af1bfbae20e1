"""Name the columns of a table."""

from enum import IntEnum


class Columns(IntEnum):
    """Members are numbered from 0 in the order written, and index arrays in kernels too."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count
