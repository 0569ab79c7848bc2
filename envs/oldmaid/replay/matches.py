"""Playing a match again, to make a replay of each round."""

import itertools
from collections import deque
from collections.abc import Iterator, Sequence

from oldmaid.errors import InputError
from oldmaid.game import Game
from oldmaid.replay.file import Replay, replay_of
from oldmaid.replay.playthrough import Playthrough
from oldmaid.tables.lone import LoneTable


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
    rounds = itertools.islice(play_again(table.game, table, names), int(table.record["round"]))
    return [replay_of(playthrough) for playthrough in rounds]
