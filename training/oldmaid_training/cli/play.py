"""`oldmaid play`: a person in seat 0, at the terminal."""

import contextlib
import itertools
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from oldmaid import InputError, View
from oldmaid.agents.seated import Seated
from oldmaid.errors import short_repr
from oldmaid.files import check_output
from oldmaid.game import Game
from oldmaid.rendering.modes import card_list
from oldmaid.replay.file import PERSON, just_ended, replay_of
from oldmaid.replay.narrator import Narrator
from oldmaid.replay.playthrough import Playthrough
from oldmaid.rules.deal_codes import DealCode
from oldmaid.rules.pack import canonical_name
from oldmaid.tables.lone import LoneTable
from oldmaid_training.cli.models import Models
from oldmaid_training.config.table import TableConfig, config_for
from oldmaid_training.evaluation.results import pool_title
from oldmaid_training.reports.terminal import say

YOU = 0
_QUIT = ("quit", "exit")


class DealtRound(NamedTuple):
    playthrough: Playthrough
    players: list[Seated | None]
    match: str
    number: int  # within the match, from 1


def run(settings: dict[str, Any], deal: str | None, replays: Path | None, models: Models) -> None:
    rounds = _rounds(settings, deal, models)
    opening_round = next(rounds)  # so that a mistake is refused before a folder is made
    if replays:
        replays.mkdir(parents=True, exist_ok=True)
        check_output("--replays", replays / "a round.json", ".json")
    played = lasts = streak = best = 0
    with contextlib.suppress(EOFError, KeyboardInterrupt):
        for dealt in itertools.chain([opening_round], rounds):
            playthrough = dealt.playthrough
            if not played:
                say("Pair off your cards and do not be left with the Old Maid. Type quit to stop.")
                if stake := playthrough.game.options.stake:
                    say(f"Whoever passes over a raised plain card pays its giver {stake:g}.")
            _play_round(playthrough, dealt.players)
            scene = playthrough.scene(YOU)
            if place := scene.seats[YOU].place:  # a truncated round counts if you were out
                came_last = place == len(scene.seats)
                played, lasts = played + 1, lasts + came_last
                streak = 0 if came_last else streak + 1
                best = max(best, streak)
            say(f"Deal code: {playthrough.table.deal_code()}")
            if replays:
                say(f"Replay: {_save(dealt, replays)}")
            say(f"Not-last streak: {streak} (best {best})")
            if not _ask("Play again? [Y/n] ", _yes_or_no):
                break
    say(f"\nRounds finished: {played}. You came last in {lasts}. Best not-last streak: {best}.")


def _rounds(settings: dict[str, Any], deal: str | None, models: Models) -> Iterator[DealtRound]:
    """Dealt rounds, without end. The sitting is one match, unless `match_rounds` is given."""
    config = TableConfig(**settings) if deal is None else config_for(DealCode.parse(deal), settings)
    game, opponents = config.game(), config.opponents()
    models.prepare(opponents)
    length = game.options.match_rounds if "match_rounds" in settings else None
    game = game if length else game.endless()
    drawn = LoneTable(game.one_round(), [None, *opponents])
    drawn.reset(config.seed if "seed" in settings else None, {"deal": deal})
    playthrough = Playthrough(game, [PERSON, *map(pool_title, opponents)])
    for played in itertools.count():
        earlier = played % length if length else played
        if not earlier:
            players, match = drawn.batch.players(0), secrets.token_hex(8)
            playthrough.deal(drawn.opening)
        else:
            # A seed of its own, or the code of one round would give away the hands of the next.
            playthrough.deal_next(drawn.opening.seed)
        yield DealtRound(playthrough, players, match, earlier + 1)
        drawn.reset()


def _play_round(playthrough: Playthrough, players: list[Seated | None]) -> None:
    narrator = Narrator(playthrough, YOU)
    say("\n".join(["", *narrator.opening()]))
    for _ in playthrough.play(players, lambda _: _your_move(narrator)):
        for line in narrator.move():
            say(line)
    say("\n".join(narrator.ending(playthrough.close())))


def _your_move(narrator: Narrator) -> int:
    scene, game = narrator.scene, narrator.playthrough.game
    view = narrator.playthrough.table.view(YOU)
    if view.phase == "raise" and not game.options.raising:
        return view.raise_action(None)
    hand = [card for card in scene.seats[YOU].cards if card]
    others = [f"{seat.name}: {len(seat.cards)}" for seat in scene.seats[1:] if seat.cards]
    say(f"\nYour hand: {card_list(hand)}\nCards held by {', '.join(others)}")
    if view.phase == "raise":
        drawer = scene.seats[scene.drawer or 0].name
        question = f"Raise a card for {drawer}? Name it, or press Enter for none: "
        return _ask(question, lambda answer: _raise(answer, hand, view, game))
    slots = range(len(view.legal_actions))
    fan = " ".join(f"[{slot} raised]" if slot == view.raised_slot else str(slot) for slot in slots)
    question = f"Draw from {scene.seats[scene.giver or 0].name}. Slots: {fan}. Which? "
    return _ask(question, lambda answer: view.draw_action(_slot(answer, slots)))


def _raise(answer: str, hand: list[str], view: View, game: Game) -> int:
    if answer.lower() in ("", "none", "no", "n"):
        return view.raise_action(None)
    for card in hand:
        pairing_class = game.pack.classes[game.pack.class_of[game.pack.cards.index(card)]]
        if canonical_name(answer) in (canonical_name(card), canonical_name(pairing_class)):
            return view.raise_action(pairing_class)
    raise InputError(f"You do not hold {short_repr(answer)}. Name a card such as {hand[0]}.")


def _slot(answer: str, slots: range) -> int:
    if answer in map(str, slots):
        return int(answer)
    if not answer and len(slots) == 1:
        return 0
    raise InputError(f"Type a slot from 0 to {slots[-1]}.")


def _yes_or_no(answer: str) -> bool:
    if answer.lower() not in ("", "y", "yes", "n", "no", "q"):
        raise InputError("Type y or n.")
    return answer.lower() in ("", "y", "yes")


def _ask(question: str, read: Callable[[str], int]) -> int:
    while True:
        say(question, end="")
        answer = input().strip()
        if answer.lower() in _QUIT:
            raise EOFError
        try:
            return read(answer)
        except InputError as error:
            say(str(error))


def _save(dealt: DealtRound, folder: Path) -> Path:
    """Save the round under its deal's code, beside any earlier replay of that deal."""
    code = dealt.playthrough.table.deal_code()
    path, copy = folder / f"{code}.json", 1
    while path.exists():
        copy += 1
        path = folder / f"{code}-{copy}.json"
    just_ended(replay_of(dealt.playthrough), dealt.match, dealt.number).save(path)
    return path
