"""Every seat's decisions in a benchmark's matches, a group of bounded size at a time."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from oldmaid import Style
from oldmaid.agents.seated import Seated
from oldmaid.agents.seating import Seating
from oldmaid.agents.steadiness import differ, is_worth_asking_twice
from oldmaid.engine.codes import NONE, OVER, WAIT
from oldmaid.engine.records import DECISION, Array, NamedArrays
from oldmaid.game import Game
from oldmaid.tables.asking import ask, ask_probs
from oldmaid.tables.batch import Batch
from oldmaid_agents.solver.costs import MoveCosts, TrueHands

GROUP_BYTES = 2**24  # of decisions, which are held until they are written
_TURNS_AT_ONCE = 1024  # over all the tables
_ASKED_AGAIN = 8  # tables, at each turn


def play(
    game: Game, seating: Seating, deals: tuple[Array, Array], on_rounds: Callable[[int], None]
) -> Iterator[NamedArrays]:
    """A decision comes once its seat has decided again, or its match has ended."""
    batch = Batch(game, seating, len(deals[0]), keep_results=False)
    latest, held, size = np.zeros(batch.count, DECISION), [], 0
    latest["table"], latest["step"], latest["action"] = batch.rows, -1, NONE
    batch.start(batch.rows, *deals)
    is_random = np.zeros(len(seating.agents), bool)
    while len(latest):
        seen, notes = batch.watch(latest, max(1, _TURNS_AT_ONCE // len(latest)))
        going = notes["phase"] != OVER
        asked = going & (notes["action"] == NONE)
        for player in np.unique(notes["player"][asked]).tolist():
            rows = asked & (notes["player"] == player)
            agent, tables = seating.agents[player], notes["table"][rows]
            is_random[player] = is_random[player] or _draws_numbers(batch, agent, tables)
            probs, notes["action"][rows] = ask(batch, agent, tables)
            notes["probability"][rows] = _chances(probs, notes["action"][rows])
        latest = notes[going & (np.diff(notes["table"], append=NONE) != 0)]
        held.append(seen | {"notes": notes})
        size += sum(array.nbytes for array in held[-1].values()) + 1024
        on_rounds(int(batch.tables["round"].sum()))
        if size >= GROUP_BYTES or not len(latest):
            made = {key: np.concatenate([part.pop(key) for part in held]) for key in [*held[0]]}
            closed, still_open = close(made)
            closed["probability"][is_random[closed["player"]]] = np.nan
            _add_scripted_chances(closed, seating.agents)
            held, size = [still_open], 0
            labels = batch.labeller(closed["labels"])
            yield closed | {f"hidden_{name}": label for name, label in labels.items()}


def with_costs(closed: NamedArrays, costs: MoveCosts) -> NamedArrays:
    """Add the cost of seat 0's actions. The others', and any beyond the solver, are NaN."""
    rows, cost = np.flatnonzero(closed["seat"] == 0), np.full(len(closed["seat"]), np.nan)
    if (by_action := costs(TrueHands.noted(costs.game, closed, rows))) is not None:
        cost[rows] = by_action[np.arange(len(rows)), closed["action"][rows]]
    return closed | {"cost": cost}


def close(made: NamedArrays) -> tuple[NamedArrays, NamedArrays]:
    """The decisions that their seat's next note completes, by table and step; and the others."""
    notes = made["notes"]
    order = np.lexsort([notes[key] for key in ("step", "seat", "table")])
    same_seat = ~np.diff([notes["table"][order], notes["seat"][order]]).any(axis=0)
    following = np.full(len(notes), NONE)
    following[order[:-1][same_seat]] = order[1:][same_seat]
    now = np.flatnonzero(following != NONE)
    now = now[np.lexsort([notes[key][now] for key in ("step", "table")])]
    then = notes[following[now]]
    ends = then["phase"] == OVER
    closed = {key: notes[key][now] for key in DECISION.fields or ()} | {
        "observation": made["observation"][now],
        "action_mask": made["action_mask"][now],
        "reward": then["paid"],
        "round_over": then["round"] > notes["round"][now],
        "terminated": ends & ~then["truncated"],
        "truncated": ends & then["truncated"],
        "final_observation": made["observation"][following[now][ends]],  # only where it ends
    }
    still_open = (following == NONE) & (notes["phase"] != OVER)
    return closed, {key: values[still_open] for key, values in made.items()}


def _draws_numbers(batch: Batch, agent: Seated, tables: Array) -> bool:
    """Whether it draws its own random numbers, so that its answers are not its moves' chances."""
    answers = (ask_probs(batch, agent, tables[:_ASKED_AGAIN]) for _ in range(2))
    return is_worth_asking_twice(agent) and differ(*answers)


def _add_scripted_chances(closed: NamedArrays, agents: Sequence[Seated]) -> None:
    """The engine picks a habit's move without working these out. Nobody is asked to wait."""
    habits = 2 * closed["player"] + closed["triggered"]
    for player, triggered in (divmod(code, 2) for code in np.unique(habits).tolist()):
        if habit := agents[player].script:
            if isinstance(habit, Style):
                habit = habit.triggered if triggered else habit.usual
            rows = habits == 2 * player + triggered
            probs = habit.probabilities(closed["observation"][rows], closed["action_mask"][rows])
            closed["probability"][rows] = _chances(probs, closed["action"][rows])
    closed["probability"][closed["phase"] == WAIT] = 1


def _chances(probs: Array, actions: Array) -> Array:
    return np.asarray(probs[np.arange(len(probs)), actions] / probs.sum(axis=1))
