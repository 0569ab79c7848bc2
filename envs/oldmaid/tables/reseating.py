"""Giving a batch in play other pools. Those who are seated play out their matches."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from oldmaid.agents.lots import Pool, replace_members
from oldmaid.agents.players import identity_of
from oldmaid.agents.seating import Seating
from oldmaid.engine.records import Array
from oldmaid.tables.batch import Batch

AnyBatch = TypeVar("AnyBatch", bound=Batch)


def with_opponents(old: AnyBatch, opponents: Sequence[Pool]) -> AnyBatch:
    """A batch whose tables stand as these do, and fill seats 1 onward from other pools."""
    sitting = old.in_play()["seats.player"]
    playing = dict.fromkeys(filter(None, (old.seating.candidates[n] for n in np.unique(sitting))))
    seated = {identity_of(agent.given): agent for agent in playing}
    pools = replace_members(opponents, lambda agent: seated.get(identity_of(agent), agent))
    seating = Seating(old.game, [None, *pools], reserves=list(playing), earlier=old.seating)
    new = type(old)(old.game, seating, old.count, False, old.threads)
    new.redealt = old.redealt
    _copy_tables(old, new)
    for seat in range(1, old.game.seats):
        places = seating.candidates_for(seat)
        renumbered = np.array([places.get(agent, 0) for agent in old.seating.candidates])
        new.in_play()["seats.player"][:, seat] = renumbered[sitting[:, seat]]
        for agent in (agent for agent in playing if agent.has_state):
            states = (batch.states.arrays_of(agent, seat) for batch in (old, new))
            for before, after in zip(*states, strict=True):
                after[:] = before
    return new


def _copy_tables(old: Batch, new: Batch) -> None:
    """The new batch may remember for more seats, and keep a longer history."""
    before, after, seats = old.in_play(), new.in_play(), old.game.seats
    remembering = np.searchsorted(new.seating.remembering, old.seating.remembering)
    for name, array in before.items():
        if name.startswith(("tables.", "seats.")):
            after[name][:] = array
        elif name.startswith(("notes.", "whereabouts")):
            after[name][:, remembering] = array

    tracking = np.searchsorted(new.seating.tracking, old.seating.tracking)
    after["counts"][:, tracking] = before["counts"]

    keeping = np.searchsorted(new.seating.keeping_dossiers, old.seating.keeping_dossiers)
    pairs = (seats * keeping[:, None] + np.arange(seats)).ravel()
    after["dossiers"][:, pairs, :, : before["dossiers"].shape[3]] = before["dossiers"]

    if length := old.seating.extras.history:
        after["events"][:, :length] = _oldest_first(before["events"], before["tables.latest_event"])
        after["tables.latest_event"][:] = length - 1


def _oldest_first(rings: Array, latest: Array) -> Array:
    order = (latest[:, None] + np.arange(1, rings.shape[1] + 1)) % rings.shape[1]
    return np.take_along_axis(rings, order[..., None], axis=1)
