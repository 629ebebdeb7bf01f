"""The training window: the newest documents, counted back from the newest date."""

import numpy as np
import pyarrow as pa

from polytopic.corpus.documents import FEWEST_TEXTS
from polytopic.errors import InputError


def recent_texts(documents: pa.Table, days: int) -> np.ndarray:
    """Return the hashes of the texts in the window. Undated ones are in it, and it widens to hold enough."""
    dates = documents["date"].to_numpy()
    # A date far ahead is a placeholder, and would leave all others outside.
    dated = np.sort(dates[dates < np.datetime64("today") + np.timedelta64(365, "D")])
    if not len(dated):
        raise InputError("window_days needs dates, and the documents have none. Pass --date-column, or remove it.")
    start = min(dated[-1].astype("datetime64[D]") - np.timedelta64(days - 1, "D"), dated[-FEWEST_TEXTS:][0])
    return np.unique(documents["text_hash"].to_numpy()[~(dates < start)])
