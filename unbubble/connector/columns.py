"""Turn polars columns into positions and seconds. Shared by every reader."""

import numpy as np
import polars as pl

ABSENT = -1
_CLOCKS = ("", "T%H:%M:%S%.f%#z", "T%H:%M:%S%.f", "T%H:%M%#z", "T%H:%M")


def positions_of(values: pl.Series, keys: pl.Series) -> np.ndarray:
    """Return each value's int32 place among distinct keys of the same type, or ABSENT.

    Each call indexes the keys anew, so pass batches at least as long as the keys.

    >>> positions_of(pl.Series(["b", "x", None]), pl.Series(["a", "b"])).tolist()
    [1, -1, -1]
    """
    places = np.arange(len(keys), dtype=np.int32)
    if keys.dtype == pl.Int64 and len(keys):
        numbers = keys.to_numpy()
        beyond = int(numbers.max()) + 1
        if numbers.min() >= 0 and beyond <= 8 * len(keys):
            # Keys that count up from near zero index a table, which is quicker than hashing.
            table = np.full(beyond + 1, ABSENT, np.int32)
            table[numbers] = places
            return table[values.fill_null(ABSENT).to_numpy().clip(ABSENT, beyond)]
    known = pl.DataFrame({"key": keys, "place": places})
    found = values.to_frame("key").join(known, on="key", how="left", maintain_order="left")
    return found["place"].fill_null(ABSENT).to_numpy(writable=True)


def seconds_of(times: pl.Series) -> np.ndarray:
    """Return float seconds since 1970, and NaN for what is absent or is no time.

    Numbers stay as they are. Dates are polars dates or ISO text, in UTC unless they have an offset.

    >>> seconds_of(pl.Series(["5", "1970-01-02", "1970-01-01 01:01+01:00", "1/2/70"])).tolist()
    [5.0, 86400.0, 60.0, nan]
    >>> seconds_of(pl.Series(["1970/1/2 00:00:01 UTC", "1970-01-01 01:01:00 +0100"])).tolist()
    [86401.0, 60.0]
    """
    if times.dtype in (pl.Date, pl.Datetime):
        return (times.dt.epoch("us") / 1e6).to_numpy(writable=True)
    seconds = times.cast(pl.Float64, strict=False).to_numpy(writable=True)
    seconds[np.isinf(seconds)] = np.nan
    if times.dtype == pl.String:
        rows = np.flatnonzero(np.isnan(seconds))
        # Neo4j adds the zone's name in brackets, after the offset.
        text = times.gather(rows).str.extract(r"^(\d{4}[-/][^\[]*)")
        if text.str.contains(r"/| (UTC|[-+])").any():
            text = text.str.replace_all("/", "-").str.replace(r" (UTC|([-+][\d:]+))$", "$2")
        text = text.str.replace(" ", "T")
        for clock in _CLOCKS:
            if not text.count():
                break
            parsed = text.str.to_datetime(f"%Y-%m-%d{clock}", strict=False, cache=False)
            seconds[rows] = seconds_of(parsed)
            rows, text = rows[parsed.is_null().to_numpy()], text.filter(parsed.is_null())
    return seconds
