"""Playing a match again, to make a replay of each round."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from oldmaid.agents.steadiness import is_worth_asking_twice
from oldmaid.engine.codes import OVER
from oldmaid.errors import InputError
from oldmaid.game import Game
from oldmaid.replay.file import Replay, replay_of
from oldmaid.replay.playthrough import Playthrough
from oldmaid.tables.lone import LoneTable

_ENDING = "draws", "places"


def play_again(game: Game, table: LoneTable, names: Sequence[str]) -> Iterator[Playthrough]:
    """Yields as each round of the table's match ends.

    Agents repeat their choices, because those come from the seats' streams.
    """
    playthrough, players = Playthrough(game, names), table.batch.players(0)
    moves, acted = deque(table.moves), set[int]()
    playthrough.deal(table.opening)
    for number in range(1, game.options.match_rounds + 1):
        acted.update(playthrough.play(players, lambda _: moves.popleft()))
        ends_match = number == game.options.match_rounds or playthrough.truncated
        idle = [s for s, agent in enumerate(players) if agent is None and s not in acted]
        playthrough.close([seat for seat in idle if ends_match and moves.popleft()])
        yield playthrough
        if playthrough.truncated:
            return
        playthrough.deal_next()


def episode_replays(table: LoneTable, names: Sequence[str]) -> list[Replay]:
    table.require_dealt()
    if table.batch.redealt:
        raise InputError("an episode that was re-dealt has no replays")
    replays = _replays_again(table, names)
    # An agent that draws its own random numbers may reach the same end by other moves.
    in_doubt = any(agent and is_worth_asking_twice(agent) for agent in table.batch.players(0))
    if replays is None or (in_doubt and replays != _replays_again(table, names)):
        raise InputError(
            "this episode has no replays, because an opponent did not repeat its moves: "
            "it has changed since, or it draws its own random numbers"
        )
    return replays


def _replays_again(table: LoneTable, names: Sequence[str]) -> list[Replay] | None:
    """The ended rounds as they go when they are played again, or None if they end otherwise."""
    replays, same = [], True
    try:
        for again in itertools.islice(play_again(table.game, table, names), table.record["round"]):
            replays.append(replay_of(again))
            same = all(np.array_equal(again.table.record[k], table.record[k]) for k in _ENDING)
    except IndexError:  # the caller's moves have run out
        return None
    return replays if same or table.record["phase"] != OVER else None
