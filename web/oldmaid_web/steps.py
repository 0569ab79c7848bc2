"""A round as the steps that the page shows. Every card in them comes from the viewer's scenes."""

from collections.abc import Iterable, Sequence
from typing import Any

from oldmaid import Replay
from oldmaid.engine.codes import PASS
from oldmaid.rendering.scene import Scene
from oldmaid.replay.file import close_round, play_moves
from oldmaid.replay.narrator import discarded_between, latest_draw
from oldmaid.replay.playthrough import Playthrough
from oldmaid_web.lobby import describe

Json = dict[str, Any]
Card = tuple[str, int] | None  # a face and its pairing class, or a back


class Steps:
    """Call `note_move` after each of the playthrough's moves, and `take` for the steps so far."""

    def __init__(self, playthrough: Playthrough, viewer: int | None) -> None:
        self.playthrough, self.viewer, self.scene = playthrough, viewer, playthrough.scene(viewer)
        self._at_random: list[str] = []  # the roles whose moves no step has told of yet
        dealt = _before_discards(playthrough, viewer) or self.scene
        self._new = [self._step("deal", dealt, dealt.discards)]
        if pairs := discarded_between(dealt, self.scene):
            self._new.append(self._step("pairs", self.scene, pairs))

    def take(self) -> list[Json]:
        new, self._new = self._new, []
        return new

    def note_move(self) -> None:
        action, before = self.playthrough.moves[-1], self.scene
        if self.playthrough.moved_at_random:
            self._at_random.append(
                "drawer" if action >= self.playthrough.game.layout.draw_action(0) else "giver"
            )
        if action == PASS:
            return
        self.scene = after = self.playthrough.scene(self.viewer)
        roles: Json = {"giver": before.giver, "drawer": before.drawer}
        if self._at_random:
            roles["at_random"], self._at_random = self._at_random, []
        if after.offered:
            raised = after.seats[after.giver or 0].raised
            self._new.append(self._step("raise", after) | roles | {"raised": raised})
            return
        draw, giver = latest_draw(self.playthrough, before, after), before.seats[before.giver or 0]
        was_raised = draw.slot == before.raised_slot
        position = draw.slot if giver.cards[0] is None else giver.cards.index(draw.card)
        card, mate = self._cards([draw.card, draw.mate])
        drawn: Json = {"position": position, "was_raised": was_raised, "card": card, "mate": mate}
        drawn["shown"] = draw.shown
        self._new.append(self._step("draw", after, draw.discarded) | roles | drawn)

    def note_end(self, rewards: Sequence[float]) -> None:
        self.scene = scene = self.playthrough.scene(self.viewer)
        for_counters = self.playthrough.game.options.reward == "counters" and not scene.truncated
        result = {
            "draws": scene.draws,
            "truncated": scene.truncated,
            "forfeits": self.playthrough.forfeits,
            "counters": [_tidy(reward) for reward in rewards] if for_counters else None,
            "rewards": [_tidy(reward) for reward in rewards],
        }
        self._new.append(self._step("end", scene) | result)

    def _step(self, kind: str, scene: Scene, discarded: Iterable[str] = ()) -> Json:
        holding = [number for number, seat in enumerate(scene.seats) if seat.cards]
        source = -1 if self.playthrough.game.rules.order == "take-first" else 1  # from seat 0
        return {
            "kind": kind,
            "hands": [self._cards(seat.cards) for seat in scene.seats],
            "places": [seat.place for seat in scene.seats],
            "aside": self._cards([scene.aside] if scene.has_aside else []),
            "discarded": self._cards(sorted(discarded, key=scene.class_of.__getitem__)),
            "draw_from": holding[source] if self.viewer in holding[:-1] else None,
        }

    def _cards(self, faces: Iterable[str | None]) -> list[Card]:
        return [None if face is None else (face, self.scene.class_of[face]) for face in faces]


def _tidy(reward: float) -> float:
    return round(reward) if reward % 1 == 0 else round(reward, 4)


def heading(playthrough: Playthrough) -> Json:
    chosen_hands = playthrough.table.opening.hands is not None
    deal = None if chosen_hands else playthrough.table.deal_code()
    first = playthrough.table.opening.first
    return describe(playthrough.game) | {"deal": deal, "first": first, "names": playthrough.names}


def with_open_hands(replay: Replay) -> Json:
    moves = play_moves(replay)
    steps = Steps(playthrough := next(moves), viewer=None)
    for _ in moves:
        steps.note_move()
    steps.note_end(close_round(playthrough, replay.forfeits))
    return {"table": heading(playthrough), "steps": steps.take()}


def _before_discards(playthrough: Playthrough, viewer: int | None) -> Scene | None:
    """The engine discards as it deals, but the same deal with a late discard shows it whole."""
    if playthrough.table.opening.hands is not None:
        return None
    late = Playthrough(playthrough.game.changed(late_discard=True), playthrough.names)
    late.deal(playthrough.table.opening)
    return late.scene(viewer)
