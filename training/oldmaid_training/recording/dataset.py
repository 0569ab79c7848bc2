"""Recorded decisions as a Parquet file, which is written as they are played."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from oldmaid.agents.lots import Pool
from oldmaid.agents.seating import Seating
from oldmaid.engine.codes import NONE
from oldmaid.engine.records import Array, NamedArrays
from oldmaid.files import replacing
from oldmaid.game import Game
from oldmaid.rules.deal_codes import DealCode
from oldmaid.view import PHASES
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_training.recording import decisions
from oldmaid_training.recording.replays import ReplayFolder

FORMAT = 3


def tables_at_once(game: Game) -> int:
    """As many tables as fill half a group with the decisions that their seats hold back."""
    return min(1024, 1 + decisions.GROUP_BYTES // (2 * game.seats * game.layout.high.nbytes))


def write(
    path: Path,
    game: Game,
    seats: Sequence[Pool],
    deals: Iterable[tuple[Array, Array]],
    on_progress: Callable[[float], None],
) -> int:
    """`deals` are the seeds and first seats of matches. Returns the number of rows."""

    def on_rounds(rounds: int) -> None:
        on_progress(matches + rounds / game.options.match_rounds)

    seating, matches = Seating(game, seats, observed=True), 0
    names = {
        "player": [agent.name for agent in seating.agents],
        "phase": PHASES,
        "hidden_raised_card": game.pack.faces,
    }
    schema, costs = _schema(game, [pool.name for pool in seats]), MoveCosts(game, seats[1:])

    def tables() -> Iterator[Any]:
        nonlocal matches
        for deal_seeds, firsts in deals:
            openings = zip(firsts.tolist(), deal_seeds.tolist(), strict=True)
            names["hidden_deal_code"] = [
                str(DealCode(game.letter, game.seats, *opening)) for opening in openings
            ]
            for group in decisions.play(game, seating, (deal_seeds, firsts), on_rounds):
                yield _as_table(decisions.with_costs(group, costs), matches, names, schema)
            matches += len(deal_seeds)

    return write_tables(path, schema, tables())


def write_replays(path: Path, found: ReplayFolder) -> int:
    schema = _schema(found.game, found.players)
    names = {"phase": PHASES, "hidden_raised_card": found.game.pack.faces}
    return write_tables(
        path, schema, (_as_table(group, 0, names, schema) for group in found.groups())
    )


def write_tables(path: Path, schema: Any, tables: Iterator[Any]) -> int:
    """Write these tables as one file. Returns the number of rows."""
    # This file has no name, so however the process ends, the system removes it.
    with tempfile.TemporaryFile(dir=path.resolve().parent) as spool:
        with parquet.ParquetWriter(spool, schema, compression="zstd") as writer:
            for table in tables:
                writer.write_table(table)
                del table  # or it would be held while the next is gathered
                pa.default_memory_pool().release_unused()
        spool.seek(0)
        with replacing(path) as file:
            shutil.copyfileobj(spool, file)
        return int(parquet.read_metadata(spool).num_rows)


def _schema(game: Game, players: Sequence[str]) -> Any:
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
        **dict.fromkeys(("hidden_raised_card", "hidden_deal_code"), pa.string()),
        "final_observation": pa.list_(pa.float32()),  # Parquet has no null list of a fixed size
        "cost": pa.float64(),
        "participant": pa.string(),
        "seconds": pa.float64(),
        "hidden_old_maid_seat": pa.int8(),
        "hidden_raised_is_old_maid": pa.bool_(),
        **dict.fromkeys(("hidden_member", "hidden_family"), pa.list_(pa.int32())),
        "hidden_habit": pa.list_(pa.list_(pa.float32())),
        "coach": pa.string(),
        "ended": pa.timestamp("us", "UTC"),
    }
    parts = {name: [where.start, where.stop] for name, where in layout.parts.items()}
    header = {
        "format": FORMAT,
        "layout": layout.as_fields() | {"parts": parts},
        "options": game.options.as_keywords(),
        "players": players,
        "hidden_columns": [name for name in kinds if name.startswith("hidden_")],
    }
    # pandas shows what is under its own key as a table's `attrs`.
    metadata = {"oldmaid": json.dumps(header), "PANDAS_ATTRS": json.dumps({"oldmaid": header})}
    return pa.schema(kinds.items(), metadata)


def _as_table(group: NamedArrays, before: int, names: dict[str, Any], schema: Any) -> Any:
    """`before` is the number of matches that were played earlier."""
    group["hidden_raised_card"] = group["raised_card"]
    group.setdefault("hidden_deal_code", group["table"])
    group["match"], group["round"] = before + group["table"] + 1, group["round"] + 1
    columns = {
        field.name: _column(group[field.name], field.type, names.get(field.name))
        if field.name in group
        else pa.nulls(len(group["seat"]), field.type)
        for field in schema
    }
    ends = group["terminated"] | group["truncated"]
    finals = columns["final_observation"].take(pa.array(ends.cumsum() - 1, mask=~ends))
    return pa.table(columns | {"final_observation": finals}, schema=schema)


def _column(values: Array, kind: Any, names: Sequence[str] | None) -> Any:
    if names is not None:
        return pa.array(names, kind).take(pa.array(values, mask=values == NONE))
    if values.ndim > 1:
        items = _column(values.reshape(-1, *values.shape[2:]), kind.value_type, None)
        return pa.FixedSizeListArray.from_arrays(items, values.shape[1]).cast(kind)
    return pa.array(values, kind, from_pandas=True)  # which takes NaN for null
