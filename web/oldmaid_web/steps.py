"""A round as the steps that the page shows. Every card in them comes from the viewer's scenes."""

from collections.abc import Iterable, Sequence
from typing import Any

from oldmaid import Replay
from oldmaid.engine.records import PASS
from oldmaid.replay import closed, played
from oldmaid.scene import Scene
from oldmaid.stage import Stage
from oldmaid.story import discarded_between, latest_draw
from oldmaid_web.lobby import describe

Json = dict[str, Any]
Card = tuple[str, int] | None  # a face and its pairing class, or a back


class Steps:
    """Call `note_move` after each of the stage's moves, and `take` for the steps so far."""

    def __init__(self, stage: Stage, viewer: int | None) -> None:
        self.stage, self.viewer, self.scene = stage, viewer, stage.scene(viewer)
        dealt = _before_discards(stage, viewer) or self.scene
        self._new = [self._step("deal", dealt, dealt.discards)]
        if pairs := discarded_between(dealt, self.scene):
            self._new.append(self._step("pairs", self.scene, pairs))

    def take(self) -> list[Json]:
        new, self._new = self._new, []
        return new

    def note_move(self) -> None:
        action, before = self.stage.moves[-1], self.scene
        if action == PASS:
            return
        self.scene = after = self.stage.scene(self.viewer)
        roles = {"giver": before.giver, "drawer": before.drawer}
        if after.offered:
            raised = after.seats[after.giver or 0].raised
            self._new.append(self._step("raise", after) | roles | {"raised": raised})
            return
        draw, giver = latest_draw(self.stage, before, after), before.seats[before.giver or 0]
        was_raised = draw.slot == before.raised_slot
        position = draw.slot if giver.cards[0] is None else giver.cards.index(draw.card)
        card, mate = self._cards([draw.card, draw.mate])
        drawn = {"position": position, "was_raised": was_raised, "card": card, "mate": mate}
        self._new.append(self._step("draw", after, draw.discarded) | roles | drawn)

    def note_end(self, rewards: Sequence[float]) -> None:
        self.scene = scene = self.stage.scene(self.viewer)
        for_counters = self.stage.game.options.reward == "counters" and not scene.truncated
        result = {
            "draws": scene.draws,
            "truncated": scene.truncated,
            "forfeits": self.stage.forfeits,
            "counters": [round(reward) for reward in rewards] if for_counters else None,
        }
        self._new.append(self._step("end", scene) | result)

    def _step(self, kind: str, scene: Scene, discarded: Iterable[str] = ()) -> Json:
        holding = [number for number, seat in enumerate(scene.seats) if seat.cards]
        return {
            "kind": kind,
            "hands": [self._cards(seat.cards) for seat in scene.seats],
            "places": [seat.place for seat in scene.seats],
            "aside": self._cards([scene.aside] * scene.has_aside),
            "discarded": self._cards(sorted(discarded, key=scene.class_of.__getitem__)),
            # The person has seat 0, and every named rule set draws from the seat before.
            "draw_from": holding[-1] if self.viewer in holding[:-1] else None,
        }

    def _cards(self, faces: Iterable[str | None]) -> list[Card]:
        return [None if face is None else (face, self.scene.class_of[face]) for face in faces]


def heading(stage: Stage) -> Json:
    chosen_hands = stage.tables.opening.hands is not None
    deal = None if chosen_hands else stage.tables.deal_code(0)
    first = stage.tables.opening.first
    return describe(stage.game) | {"deal": deal, "first": first, "names": stage.names}


def with_open_hands(replay: Replay) -> Json:
    moves = played(replay)
    steps = Steps(stage := next(moves), viewer=None)
    for _ in moves:
        steps.note_move()
    steps.note_end(closed(stage, replay.forfeits))
    return {"table": heading(stage), "steps": steps.take()}


def _before_discards(stage: Stage, viewer: int | None) -> Scene | None:
    """The engine discards as it deals, but the same deal with a late discard shows it whole."""
    if stage.tables.opening.hands is not None:
        return None
    late = Stage(stage.game.changed(late_discard=True), stage.names)
    late.deal(stage.tables.opening)
    return late.scene(viewer)
