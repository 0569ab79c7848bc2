"""Recorded decisions as a Parquet file, which is written as they are played."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from oldmaid.agents.protocol import name_of
from oldmaid.agents.seating import Pool, pool_name
from oldmaid.engine.codes import NONE
from oldmaid.engine.records import Array, NamedArrays
from oldmaid.files import replacing
from oldmaid.game import Game
from oldmaid.rules.deal_codes import DealCode
from oldmaid.view import PHASES
from oldmaid_training.study import decisions

FORMAT = 1
TABLES_AT_ONCE = 1024
HIDDEN = "hidden_raised_card", "hidden_deal_code"  # which the seat could not know
_GROUP_BYTES = 2**25  # of observations, which are held until they are written


def write(
    path: Path, game: Game, seats: Sequence[Pool], deals: Iterable[tuple[Array, Array]]
) -> int:
    """`deals` are the seeds and first seats of matches. Returns the number of rows."""
    seating, schema = decisions.watched_seating(game, seats), _schema(game, seats)
    names = {
        "player": [name_of(agent) for agent in seating.agents],
        "phase": PHASES,
        "hidden_raised_card": game.pack.faces,
    }
    matches = rows = 0
    with replacing(path) as file, parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for deal_seeds, firsts in deals:
            openings = zip(firsts.tolist(), deal_seeds.tolist(), strict=True)
            names["hidden_deal_code"] = [
                str(DealCode(game.letter, game.seats, *one)) for one in openings
            ]
            for group in _in_groups(decisions.play(game, seating, deal_seeds, firsts)):
                group["hidden_raised_card"], group["hidden_deal_code"] = (
                    group["raised_card"],
                    group["table"],
                )
                group["match"], group["round"] = matches + group["table"] + 1, group["round"] + 1
                columns = [
                    _column(group[one.name], one.type, names.get(one.name)) for one in schema
                ]
                writer.write_table(pa.table(columns, schema=schema))
                rows += len(group["table"])
                del group, columns  # or they would be held while the next are gathered
                pa.default_memory_pool().release_unused()
            matches += len(deal_seeds)
    return rows


def _schema(game: Game, seats: Sequence[Pool]) -> Any:
    layout = game.layout
    kinds = {
        "match": pa.int64(),
        "round": pa.int32(),
        "step": pa.int64(),
        "seat": pa.int8(),
        "player": pa.string(),
        "phase": pa.string(),
        "observation": pa.list_(pa.float32(), layout.size),
        "action_mask": pa.list_(pa.int8(), layout.actions),
        "action": pa.int32(),
        "probability": pa.float64(),
        "reward": pa.float64(),
        **dict.fromkeys(("round_over", "terminated", "truncated"), pa.bool_()),
        **dict.fromkeys(HIDDEN, pa.string()),
    }
    parts = {name: [where.start, where.stop] for name, where in layout.parts.items()}
    header = {
        "format": FORMAT,
        "layout": layout.as_fields() | {"parts": parts},
        "options": game.options.as_keywords(),
        "players": [pool_name(pool) for pool in seats],
        "hidden_columns": HIDDEN,
    }
    # pandas shows what is under its own key as a table's `attrs`.
    metadata = {"oldmaid": json.dumps(header), "PANDAS_ATTRS": json.dumps({"oldmaid": header})}
    return pa.schema(kinds.items(), metadata)


def _in_groups(parts: Iterator[NamedArrays]) -> Iterator[NamedArrays]:
    """Each is in order of table and step."""
    while True:
        held, size = [], 0
        for part in parts:
            held.append(part)
            if (size := size + part["observation"].nbytes + 1024) >= _GROUP_BYTES:
                break
        if not held:
            return
        order = np.lexsort(
            [np.concatenate([one[key] for one in held]) for key in ("step", "table")]
        )
        yield {key: np.concatenate([one.pop(key) for one in held])[order] for key in [*held[0]]}


def _column(values: Array, kind: Any, names: Sequence[str] | None) -> Any:
    if names is not None:
        return pa.array(names, kind).take(pa.array(values, mask=values == NONE))
    if values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(values.ravel(), values.shape[1])
    return pa.array(values, kind)
