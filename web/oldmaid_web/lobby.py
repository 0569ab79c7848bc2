"""What there is to choose from before a round, and fresh deals."""

import asyncio
import secrets
from typing import Any

from oldmaid import InputError
from oldmaid.agents import BOTS
from oldmaid.agents.seating import DEFAULT_SEATS
from oldmaid.engine.round.pay import ANTE, OLD_MAIDS_FINE
from oldmaid.errors import AgentError
from oldmaid.game import Game, check_seat_count
from oldmaid.limits import MAX_REPLAY_BYTES, MAX_SEATS, MIN_SEATS
from oldmaid.rules.deal_codes import RULES_BY_LETTER, DealCode
from oldmaid.rules.rule_sets import RULE_SETS, resolve
from oldmaid_agents.belief import planner
from oldmaid_agents.solver.shape import BeyondSolverError, shape_of
from oldmaid_web.roster import USUAL, Guest, Roster, RosterEntry, game_of

SEEDS = 10**7  # keeps a code short enough to read out
_PATIENCE_SECONDS = 0.15

_TITLES = {
    "joker": "Old Maid",
    "hidden": "Hidden card",
    "black-peter-37": "Black Peter, 37 cards",
    "black-peter-32": "Black Peter, 32 cards",
}
_OLD_MAIDS = {"Joker": "the joker", "Peter": "Black Peter"}


def named_game(rules: str, seats: int) -> Game:
    return game_of(resolve(rules).name, check_seat_count(seats))


def game_of_code(code: DealCode, stake: float = 0, raising: bool = True) -> Game:
    if code.letter not in RULES_BY_LETTER:
        raise InputError(f"deal code {code} is for a user's own rule set, which is not played here")
    return game_of(RULES_BY_LETTER[code.letter], code.seats, stake, raising)


def fresh_deal(game: Game, first: int) -> DealCode:
    """The seed owes nothing to the round before, whose code would give away these hands."""
    return DealCode(game.letter, game.seats, first, secrets.randbelow(SEEDS))


def describe(game: Game) -> dict[str, Any]:
    """What is public about a table before any card is dealt."""
    rules, odd = game.rules, game.layout.odd_class
    title = rules.name.replace("-", " ").title() if rules.name in RULE_SETS else rules.name
    return {
        "rules": rules.name,
        "title": _TITLES.get(rules.name, title),
        "about": _about(game),
        "seats": game.seats,
        "old_maid_class": odd,
        "stake": game.options.stake,
        "raising": game.options.raising,
        "pays": game.options.leads_with_reward,
        "shuffled": rules.fan == "shuffled",
    }


def offered_game(game: Game, stake: float, raising: bool = True) -> Game:
    """A stake that was chosen for another rule set is dropped if it cannot be played."""
    stake = 0 if game.layout.odd_class is None else stake
    return game_of(game.rules.name, game.seats, stake, raising)


def first_game(roster: Roster) -> Game:
    """A game that the first guest plays, for the stake that it was trained for."""
    if not roster.guests:
        return game_of("joker", DEFAULT_SEATS)
    return offered_game(roster.guests[0].home, roster.guests[0].stake or 0)


async def choices(roster: Roster, game: Game) -> dict[str, Any]:
    """The rule sets, and who can play this game."""
    return {
        "table": describe(game),
        "rule_sets": [describe(game_of(name, game.seats)) for name in RULE_SETS],
        "seat_counts": list(range(MIN_SEATS, MAX_SEATS + 1)),
        "max_replay_bytes": MAX_REPLAY_BYTES,
        "players": await asyncio.gather(*(_entry(player, game) for player in roster.players)),
        "coaches": _planner_at(game) if roster.offers_planner else [],
    }


def _planner_at(game: Game) -> list[dict[str, Any]]:
    """The planner takes no seat. It coaches at a table that the solver reaches, against bots."""
    try:
        shape_of(game)
    except BeyondSolverError:
        return []
    return [{"name": planner.NAME, "fits": True, "against": list(BOTS)}]


async def _entry(player: RosterEntry, game: Game) -> dict[str, Any]:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            seated = await player.sit(game)
        fits, memory = True, seated.looks_back
    except TimeoutError:  # it is thinking at another table; if it does not fit, Start says so
        fits, memory = True, isinstance(player, Guest) and player.remembers
    except InputError as refusal:
        # A broken agent stays on offer, so that choosing it shows what went wrong.
        fits, memory = isinstance(refusal, AgentError), False
    return {
        "name": player.name,
        "about": player.about_at(game),
        "guest": isinstance(player, Guest),
        "usual": player.name in USUAL,
        "fits": fits,
        "memory": memory,
        "stake": player.stake,
    }


def _about(game: Game) -> str:
    rules, pack, odd = game.rules, game.pack, game.layout.odd_class
    by = "rank and colour" if rules.pairs_by == "colour" else "rank"
    pairs = f"Cards pair by {'number' if rules.pictures else by}."
    if odd is None:
        return f"{pairs} One is set aside face down, so nobody knows which is the Old Maid."
    alone = pack.class_sizes[odd] == 1 and (rules.pictures or rules.joker)
    name = pack.classes[odd]
    for letter, word in (("J", "jack"), ("Q", "queen"), ("K", "king")):
        name = name.removesuffix(letter) + word if name.split()[-1] == letter else name
    old_maid = _OLD_MAIDS.get(name, name) if alone else f"the odd {name}"
    about = f"{pairs} The Old Maid is {old_maid}."
    if game.options.reward == "counters":
        about += (
            " It is played for counters. Each pair wins one from every other player. Everyone puts "
            f"{ANTE} in the pot, which the pair with {rules.sweep} takes. Whoever comes last pays "
            f"everyone else {OLD_MAIDS_FINE}."
        )
    if game.options.stake and game.options.raising:
        about += (
            " A raised card that is passed over is shown to be plain or the Old Maid. If it is "
            f"plain, the drawer pays the giver {game.options.stake:g}"
        )
        about += "." if game.options.reward == "counters" else ", and coming last costs 1."
    return about
