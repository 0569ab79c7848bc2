"""Replays: a round's rules, deal and moves, as a small JSON file."""

import json
import os
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, AwareDatetime, Field, model_validator

from oldmaid.errors import InputError, check_integer, printable
from oldmaid.files import read_text, write_atomic
from oldmaid.game import Game
from oldmaid.layout import Extras
from oldmaid.limits import MAX_REPLAY_BYTES, MAX_REPLAY_MOVES, MAX_SEED
from oldmaid.replay.narrator import Narrator
from oldmaid.replay.playthrough import Playthrough
from oldmaid.rules.options import Options
from oldmaid.settings import Settings, check_format, single_spaced
from oldmaid.tables.openings import Opening, parse_hands

FORMAT = 1
NEWEST_FORMAT = 3  # written only for a round that needs it, so that earlier releases open the rest
PERSON = "you"  # the name of a seat that no agent fills
# The other options do not change how a round is played.
_LEFT_OUT = ("first", "match_rounds", "illegal", *Extras._fields)
_USUAL = ("stake", 0), ("raising", True)  # left out too, so that earlier releases open the file


def label(name: str) -> str:
    return printable(single_spaced(name))


Label = Annotated[str, AfterValidator(label)]


class Replay(Settings):
    """One whole round. It is played through when it is made, so every `Replay` is a legal one.

    An environment's `replays()` makes them.

    Attributes:
        options: The rules, the switches and the other options that bear on a round.
        players: A name for each seat. No agent is loaded from it.
        deal: The deal code. A round from chosen hands has `hands`, `first` and `seed` instead.
        moves: Each raise and draw, as the action of whichever seat was to act.
        forfeits: The seats that then sent an illegal action.
        at_random: The indices in `moves` of those that were made at random for a language model,
            because its answer could not be read.
        match: What the rounds of one sitting share, if `oldmaid play` or `serve` kept them.
        round: Its number in that match, from 1.
        ended: When that person's round ended.
        participant: The label in that person's link.
        seconds: For each move, how long the person took, or None if it was not theirs.
        coaches: For each move, the coach that was on, or None. It is empty if none ever was.

    Raises:
        InputError: The moves are illegal, or do not make exactly one round.
    """

    format: int = FORMAT
    options: dict[str, Any]
    players: tuple[Label, ...]
    deal: str | None = None
    hands: tuple[tuple[str, ...], ...] | None = None
    first: int | None = None
    seed: Annotated[int, Field(ge=0, le=MAX_SEED)] | None = None
    moves: Annotated[tuple[int, ...], Field(max_length=MAX_REPLAY_MOVES)]
    forfeits: tuple[int, ...] = ()
    at_random: tuple[int, ...] = ()
    match: Label | None = None
    round: Annotated[int, Field(ge=1)] | None = None
    ended: Annotated[AwareDatetime, Field(strict=False)] | None = None
    participant: Label | None = None
    seconds: tuple[Annotated[float, Field(ge=0)] | None, ...] = ()
    coaches: tuple[Label | None, ...] = ()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Replay":
        """Open the replay file at `path`, or raise an `InputError` that says what is wrong."""
        return from_json(read_text(Path(path), "replay", MAX_REPLAY_BYTES), f"the replay {path}")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a replay file at `path`, in place of any that is there."""
        write_atomic(Path(path), as_json(self).encode())

    def tell(self, seat: int | None = None) -> str:
        """The round move by move, as `seat` saw it, or with all hands open for None."""
        return "\n".join(line for _, lines in narrate(self, seat) for line in lines)

    @model_validator(mode="after")
    def _is_a_whole_round(self) -> Self:
        for key in ("seconds", "coaches"):
            if len(getattr(self, key)) not in (0, len(self.moves)):
                raise InputError(f"{key} must have an entry for each move")
        if not all(0 <= index < len(self.moves) for index in self.at_random):
            raise InputError("at_random must hold indices of moves")
        *_, playthrough = play_moves(self)
        close_round(playthrough, self.forfeits)
        return self


def just_ended(replay: Replay, match: str, number: int) -> Replay:
    """A person's round, with its place in their match, and the time now."""
    place = {"match": match, "round": number, "ended": datetime.now(UTC)}
    return replay.model_copy(update={"format": NEWEST_FORMAT} | place)


def from_json(text: str | bytes, name: str) -> Replay:
    try:
        return Replay(**check_format(json.loads(text), NEWEST_FORMAT))
    except InputError as error:
        raise InputError(f"cannot use {name}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is cut short, or is not JSON: {error}") from None


def as_json(replay: Replay) -> str:
    fields = {"format": FORMAT} | replay.model_dump(mode="json", exclude_defaults=True)
    lines = [f'  "{k}": {json.dumps(v, ensure_ascii=False)}' for k, v in fields.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def narrate(replay: Replay, seat: int | None) -> Iterator[tuple[Narrator, list[str]]]:
    """After the deal, each move and the end: the narrator, with its scene, and what it says."""
    if seat is not None:
        check_integer("seat", seat, 0, len(replay.players) - 1)
    steps = play_moves(replay)
    narrator = Narrator(next(steps), seat)
    yield narrator, narrator.opening()
    for _ in zip(replay.moves, steps, strict=False):
        yield narrator, narrator.move()
    rewards = close_round(narrator.playthrough, replay.forfeits)
    yield narrator, narrator.ending(rewards)


def start_of(replay: Replay) -> tuple[Game, Opening]:
    game = Game(Options(**replay.options), len(replay.players))
    chosen = replay.hands, replay.first, replay.seed
    if replay.deal is not None and chosen == (None, None, None):
        code = game.parse_code(replay.deal)
        opening = Opening(code.seed, code.first)
    elif replay.deal is None and replay.hands is not None:
        first = check_integer("first", replay.first or 0, 0, game.seats - 1)
        opening = Opening(replay.seed or 0, first, parse_hands(replay.hands, game))
    else:
        raise InputError("it must start from either a deal code, or hands with first and seed")
    return game, opening


def play_moves(replay: Replay) -> Iterator[Playthrough]:
    """The playthrough after the deal and after each move."""
    game, opening = start_of(replay)
    playthrough, left = Playthrough(game, replay.players), deque(replay.moves)
    playthrough.deal(opening)
    playthrough.at_random = set(replay.at_random)

    def next_move(seat: int) -> int | None:
        if left and left[0] not in (legal := playthrough.legal_actions(seat)):
            number = len(playthrough.moves) + 1
            raise InputError(
                f"move {number} is illegal: seat {seat} can play {legal}, not {left[0]}"
            )
        return left.popleft() if left else None

    yield playthrough
    yield from (playthrough for _ in playthrough.play([None] * len(replay.players), next_move))
    if left:
        done = len(playthrough.moves)
        raise InputError(f"it is too long: the round ends at move {done}, with {len(left)} left")


def close_round(playthrough: Playthrough, forfeits: Sequence[int]) -> list[float]:
    """End a round whose moves have been played. Returns each seat's reward."""
    if playthrough.actor is not None:
        if playthrough.actor not in forfeits[:1]:
            done = len(playthrough.moves)
            raise InputError(
                f"it is cut short: after {done} moves, seat {playthrough.actor} is to play"
            )
        playthrough.forfeit()
    rewards = playthrough.close(forfeits)
    if playthrough.forfeits != list(forfeits):
        raise InputError(f"seats {list(forfeits)} had no turns at which to forfeit in that order")
    return rewards


def replay_of(playthrough: Playthrough) -> Replay:
    game, (seed, first, held) = playthrough.game, playthrough.table.opening
    if held is None:
        start: Mapping[str, Any] = {"deal": playthrough.table.deal_code()}
    else:
        hands = [np.repeat(np.array(game.pack.faces, object), hand).tolist() for hand in held[:-1]]
        start = {"hands": hands, "first": first, "seed": seed}
    options = {k: v for k, v in game.options.as_keywords().items() if k not in _LEFT_OUT}
    options = {key: value for key, value in options.items() if (key, value) not in _USUAL}
    return Replay(
        format=NEWEST_FORMAT if playthrough.at_random else FORMAT,
        at_random=tuple(sorted(playthrough.at_random)),
        options=options,
        players=tuple(playthrough.names),
        moves=tuple(playthrough.moves),
        forfeits=tuple(playthrough.forfeits),
        **start,
    )
