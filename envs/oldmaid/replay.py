"""Replays: a round's rules, deal and moves, as a small JSON file."""

import itertools
import json
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from oldmaid.agents import Agent
from oldmaid.deals import DealCode, Opening, cards_held
from oldmaid.errors import InputError, printable, whole_number
from oldmaid.files import read_text, write_whole
from oldmaid.game import Game
from oldmaid.limits import MAX_REPLAY_BYTES, MAX_REPLAY_MOVES, MAX_SEED
from oldmaid.options import Options
from oldmaid.settings import Settings, check_format, one_line
from oldmaid.stage import Stage
from oldmaid.story import Teller
from oldmaid.tables import Tables

FORMAT = 1
# The other options do not change how a round is played.
_LEFT_OUT = ("first", "match_rounds", "memory", "illegal")


def _label(name: str) -> str:
    return printable(one_line(name))


class Replay(Settings):
    """One whole round. It is played through when made, so every `Replay` is a legal one.

    It starts from `deal`, or from `hands` with `first` and `seed`. `moves` are the actions of
    whichever seat was to raise or draw, and `forfeits` the seats that then sent a masked-out one.
    """

    format: int = FORMAT
    options: dict[str, Any]
    players: tuple[Annotated[str, AfterValidator(_label)], ...]
    deal: str | None = None
    hands: tuple[tuple[str, ...], ...] | None = None
    first: int | None = None
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] | None = None
    moves: Annotated[tuple[int, ...], Field(max_length=MAX_REPLAY_MOVES)]
    forfeits: tuple[int, ...] = ()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Replay":
        return from_json(read_text(Path(path), "replay", MAX_REPLAY_BYTES), f"the replay {path}")

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(Path(path), as_json(self).encode())

    def tell(self, seat: int | None = None) -> str:
        """The round move by move, as one seat saw it or with all hands open."""
        return "\n".join(line for _, lines in told(self, seat) for line in lines)

    @model_validator(mode="after")
    def _is_a_whole_round(self) -> Self:
        *_, stage = played(self)
        closed(stage, self.forfeits)
        return self


def from_json(text: str | bytes, name: str) -> Replay:
    try:
        return Replay(**check_format(json.loads(text), FORMAT))
    except InputError as error:
        raise InputError(f"cannot use {name}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is cut short, or is not JSON: {error}") from None


def as_json(replay: Replay) -> str:
    fields = {"format": FORMAT} | replay.model_dump(exclude_defaults=True)
    lines = [f'  "{k}": {json.dumps(v, ensure_ascii=False)}' for k, v in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def told(replay: Replay, seat: int | None) -> Iterator[tuple[Teller, list[str]]]:
    """After the deal, each move and the end: the teller, with its scene, and what it says."""
    if seat is not None:
        whole_number("seat", seat, 0, len(replay.players) - 1)
    steps = played(replay)
    teller = Teller(next(steps), seat)
    yield teller, teller.opening()
    for _ in zip(replay.moves, steps, strict=False):
        yield teller, teller.move()
    rewards = closed(teller.stage, replay.forfeits)
    yield teller, teller.ending(rewards)


def _opened(replay: Replay) -> Stage:
    game = Game(Options(**replay.options), len(replay.players))
    chosen = replay.hands, replay.first, replay.seed
    if replay.deal is not None and chosen == (None, None, None):
        code = DealCode.for_game(replay.deal, game)
        opening = Opening(code.seed, code.first)
    elif replay.deal is None and replay.hands is not None:
        first = whole_number("first", replay.first or 0, 0, game.seats - 1)
        opening = Opening(replay.seed or 0, first, cards_held(replay.hands, game))
    else:
        raise InputError("it must start from either a deal code, or hands with first and seed")
    stage = Stage(game, replay.players)
    stage.deal(opening)
    return stage


def played(replay: Replay) -> Iterator[Stage]:
    """The stage after the deal and after each move."""
    stage = _opened(replay)
    yield stage
    for number, action in enumerate(replay.moves, 1):
        if (seat := stage.actor) is None:
            extra = len(replay.moves) - number + 1
            raise InputError(
                f"it is too long: the round ends at move {number - 1}, with {extra} left"
            )
        if action not in (legal := stage.tables.view(seat).legal_actions):
            raise InputError(
                f"move {number} is illegal: seat {seat} can play {list(legal)}, not {action}"
            )
        stage.play(action)
        yield stage


def closed(stage: Stage, forfeits: Sequence[int]) -> list[float]:
    """End a round whose moves have been played. Returns each seat's reward."""
    if stage.actor is not None:
        if stage.actor not in forfeits[:1]:
            done = len(stage.moves)
            raise InputError(f"it is cut short: after {done} moves, seat {stage.actor} is to play")
        stage.forfeit()
    rewards = stage.close(forfeits)
    if stage.forfeits != list(forfeits):
        raise InputError(f"seats {list(forfeits)} had no turns at which to forfeit in that order")
    return rewards


def replay_of(stage: Stage) -> Replay:
    game, (seed, first, held) = stage.game, stage.tables.opening
    if held is None:
        start: Mapping[str, Any] = {"deal": stage.tables.deal_code(0)}
    else:
        hands = [
            [
                face
                for face, copies in zip(game.pack.faces, hand, strict=True)
                for _ in range(copies)
            ]
            for hand in held[:-1]
        ]
        start = {"hands": hands, "first": first, "seed": seed}
    options = {k: v for k, v in game.options.as_keywords().items() if k not in _LEFT_OUT}
    return Replay(
        options=options,
        players=tuple(stage.names),
        moves=tuple(stage.moves),
        forfeits=tuple(stage.forfeits),
        **start,
    )


def match_rounds(
    game: Game,
    names: Sequence[str],
    opening: Opening,
    players: Sequence[Agent | None],
    callers_moves: Sequence[int] = (),
) -> Iterator[Stage]:
    """Play a match again, and yield the stage as each round ends.

    Agents repeat their choices, because those come from the seats' streams.
    """
    stage, moves, acted = Stage(game, names), deque(callers_moves), set()
    stage.deal(opening)
    for number in range(1, game.options.match_rounds + 1):
        while (seat := stage.actor) is not None:
            agent = players[seat]
            stage.play(moves.popleft() if agent is None else stage.tables.choose_one(agent))
            acted.add(seat)
        ends_match = number == game.options.match_rounds or stage.truncated
        idle = [s for s, agent in enumerate(players) if agent is None and s not in acted]
        waiting = idle if ends_match else []
        stage.close([seat for seat in waiting if moves.popleft()])
        yield stage
        if stage.truncated:
            return
        stage.deal_next()


def episode_replays(tables: Tables, names: Sequence[str]) -> list[Replay]:
    tables.require_dealt()
    rounds = match_rounds(tables.game, names, tables.opening, tables.players(0), tables.moves)
    return [replay_of(stage) for stage in itertools.islice(rounds, tables.standing()[1])]
