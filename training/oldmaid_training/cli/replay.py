"""`oldmaid replay`."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from oldmaid import InputError, Replay
from oldmaid.agents.origin import files_of
from oldmaid.errors import check_integer
from oldmaid.files import check_output, write_atomic
from oldmaid.replay.file import narrate, replay_of
from oldmaid.replay.matches import play_again
from oldmaid.rules.deal_codes import DealCode
from oldmaid.tables.lone import LoneTable
from oldmaid_training.config.table import config_for
from oldmaid_training.evaluation.entrants import as_entrant
from oldmaid_training.reports import terminal

MAX_GIF_MOVES = 1000  # Pillow holds every frame, at 0.6 MB each, until it writes
_MILLISECONDS, _PAUSE = 1100, 3000

Found = tuple[Replay, list[Path]]  # with the files that were read for it


def find(source: str, agent: str | None, settings: dict[str, Any], number: int | None) -> Found:
    """The replay in a file, or of the round that these players make of a deal code."""
    is_file = os.path.exists(source)  # noqa: PTH110 (Path's raises on a name that is too long)
    if not is_file and not any(sign in source for sign in "./\\"):
        return _from_code(DealCode.parse(source), agent or "mochi", settings, number)
    replay = Replay.load(source)
    if agent or settings or number is not None:
        raise InputError("a replay file carries its own players and options, so it takes no others")
    return replay, [Path(source)]


def _from_code(code: DealCode, agent: str, settings: dict[str, Any], number: int | None) -> Found:
    config = config_for(code, settings)
    game = config.game()
    number = check_integer("--round", 1 if number is None else number, 1, game.options.match_rounds)
    entrant, opponents = as_entrant(agent), config.opponents()
    drawn = LoneTable(game.one_round(), entrant.seats(game, opponents).seats)
    drawn.reset(options={"deal": str(code)})
    rounds = play_again(game, drawn, drawn.player_names())
    for playthrough in itertools.islice(rounds, number - 1, number):
        return replay_of(playthrough), files_of([entrant.agents, *opponents])
    raise InputError(f"the match was cut off before round {number}")


def run(
    replay: Replay, seat: int | None, gif: Path | None, save: Path | None, inputs: Sequence[Path]
) -> None:
    check_output("--gif", gif, ".gif", inputs)
    check_output("--save", save, ".json", inputs)
    if gif and len(replay.moves) > MAX_GIF_MOVES:
        raise InputError(f"a GIF shows up to {MAX_GIF_MOVES:,} moves, not {len(replay.moves):,}")
    story = replay.tell(seat)
    if save:
        replay.save(save)
    if gif:
        from oldmaid.rendering import picture

        write_atomic(gif, picture.gif(_frames(replay, seat)))
    terminal.say(f"Deal {DealCode.parse(replay.deal)}" if replay.deal else "Chosen hands")
    terminal.say(story)


def _frames(replay: Replay, seat: int | None) -> Iterator[Any]:
    from oldmaid.rendering.picture import paint

    with terminal.progress_bar("Drawing") as show:
        for step, (narrator, lines) in enumerate(narrate(replay, seat)):
            show(step / (len(replay.moves) + 1), "")
            if lines:
                pause = step in (0, len(replay.moves) + 1)
                yield paint(narrator.frame, narrator.caption), _PAUSE if pause else _MILLISECONDS
