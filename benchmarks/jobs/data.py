"""Writes the seeded Parquet files that the jobs read."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FILES = 16
LEVELS = [4, 10, 25, 60, 200]
VOCABULARY = 100_000


def lists(values: pa.Array, length: int) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(0, len(values) + 1, length, dtype=np.int32), values)


def labels(random: np.random.Generator, margins: np.ndarray) -> np.ndarray:
    return (margins + random.logistic(size=len(margins)) > 0).astype(np.float64)


def embeddings(common: np.random.Generator, random: np.random.Generator, rows: int) -> pa.Table:
    """Vectors of 384 floats around 300 overlapping centres, with a spectrum that falls."""
    centres = common.standard_normal((300, 384), dtype=np.float32)
    vectors = random.standard_normal((rows, 384), dtype=np.float32)
    vectors += centres[random.integers(len(centres), size=rows)] / 2
    vectors /= np.arange(1, 385, dtype=np.float32) ** 0.25
    return pa.table({"embedding": lists(pa.array(vectors.ravel()), 384)})


def table(common: np.random.Generator, random: np.random.Generator, rows: int) -> pa.Table:
    """28 correlated floats, 5 strings whose levels are unevenly common, and a label."""
    numbers = random.standard_normal((28, rows), dtype=np.float32)
    numbers[1:] += numbers[:-1] / 2
    margins = common.normal(scale=0.25, size=28) @ numbers
    columns = {f"x{i}": pa.array(column) for i, column in enumerate(numbers)}
    for i, count in enumerate(LEVELS):
        levels = (count * random.random(rows) ** 1.5).astype(np.int32)
        margins += common.normal(scale=0.5, size=count)[levels]
        columns[f"c{i}"] = pa.array([f"level{level}" for level in range(count)]).take(levels)
    return pa.table({**columns, "label": labels(random, margins)})


def documents(common: np.random.Generator, random: np.random.Generator, rows: int) -> pa.Table:
    """60 words that follow Zipf's law, and a label."""
    words = (VOCABULARY ** random.random((rows, 60))).astype(np.int32)
    margins = common.normal(scale=0.25, size=VOCABULARY + 1)[words].sum(axis=1)
    names = pa.array([f"word{word}" for word in range(VOCABULARY + 1)])
    return pa.table(
        {
            "words": lists(names.take(words.ravel()), 60),
            "label": labels(random, margins - margins.mean()),
        }
    )


def counts(common: np.random.Generator, random: np.random.Generator, rows: int) -> pa.Table:
    """28 floats around 16 overlapping centres, and a label that follows a Poisson model of them."""
    centres = common.standard_normal((28, 16), dtype=np.float32)
    numbers = random.standard_normal((28, rows), dtype=np.float32) / 3
    numbers += centres[:, random.integers(16, size=rows)] / 4
    label = random.poisson(np.exp(common.normal(scale=0.2, size=28) @ numbers)).astype(np.float64)
    return pa.table({**{f"x{i}": column for i, column in enumerate(numbers)}, "label": label})


def ratings(common: np.random.Generator, random: np.random.Generator, rows: int) -> pa.Table:
    """Ratings from 8 hidden factors. Below the full scale, there are fewer users and items too."""
    users, items = (max(2, min(n, rows * FILES * n // 20_000_000)) for n in (138_000, 27_000))
    user = (users * random.random(rows) ** 2).astype(np.int32)
    item = (items * random.random(rows) ** 3).astype(np.int32)
    tastes, traits = (common.standard_normal((n, 8), dtype=np.float32) for n in (users, items))
    liking = np.einsum("ij,ij->i", tastes[user], traits[item]) + random.standard_normal(rows)
    rating = np.clip(np.round(6 + liking / 1.5) / 2, 0.5, 5).astype(np.float32)
    return pa.table({"user": user, "item": item, "rating": rating})


@dataclass(frozen=True)
class Data:
    """A data set: its rows at full scale, and what makes one file of it.

    `make` gets a generator that is the same for all files, one that is not, and a number of rows.
    """

    rows: int
    make: Callable[[np.random.Generator, np.random.Generator, int], pa.Table]

    def write(self, parent: Path, scale: float) -> Path:
        """Returns the files' folder, and writes them unless an earlier run did."""
        rows = max(1, round(self.rows * scale / FILES))
        folder = parent / f"{self.make.__name__}-{rows * FILES}"

        def write_file(part: int) -> None:
            content = self.make(np.random.default_rng(0), np.random.default_rng(1 + part), rows)
            pq.write_table(content, folder / f"part-{part:02}.parquet")

        if not (folder / "_SUCCESS").exists():
            folder.mkdir(parents=True, exist_ok=True)
            with ThreadPoolExecutor() as pool:
                list(pool.map(write_file, range(FILES)))
            (folder / "_SUCCESS").touch()
        return folder


EMBEDDINGS = Data(1_000_000, embeddings)
TABLE = Data(4_000_000, table)
DOCUMENTS = Data(1_000_000, documents)
COUNTS = Data(4_000_000, counts)
RATINGS = Data(20_000_000, ratings)
