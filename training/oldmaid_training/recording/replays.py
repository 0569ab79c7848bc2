"""The decisions in a folder of replays, such as people's rounds at the browser table."""

import contextlib
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import oldmaid_agents
from oldmaid import Agent, InputError, Replay
from oldmaid.agents import BOTS
from oldmaid.agents.lots import Pool
from oldmaid.engine.codes import DRAW, NONE, OVER, PASS, WAIT
from oldmaid.engine.records import DECISION, NamedArrays, Table
from oldmaid.game import Game
from oldmaid.layout import Extras
from oldmaid.replay.file import PERSON, start_of
from oldmaid.rules.options import Options
from oldmaid.settings import normalise
from oldmaid.tables.lone import LoneTable
from oldmaid_agents import shipped
from oldmaid_agents.formats import scripted
from oldmaid_agents.loading import EQUILIBRIUM
from oldmaid_agents.solver.costs import MoveCosts, TrueHands
from oldmaid_agents.solver.scoring import expected_changes
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import ShowProgress
from oldmaid_training.evaluation.profiles import GROUPS, CostedProfile
from oldmaid_training.recording import decisions, participants
from oldmaid_training.recording.participants import KeptRound

_CARD_LABELS = "old_maid_seat", "raised_is_old_maid"  # a replay holds no pools or habits
_FROM_THE_FILE = "player", "participant", "seconds", "coach", "round", "ended", "hidden_deal_code"


class ReplayFolder:
    """The rounds of one game. The settings choose it, and the optional parts of its observation."""

    def __init__(self, folder: Path, settings: dict[str, Any], show: ShowProgress) -> None:
        self.folder, self.show, self.costs = folder, show, functools.cache(self._costs)
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".json")
        paths = [path for path in paths if not path.name.startswith(".")]  # a Mac's own notes
        extras = {part: settings[part] for part in Extras._fields if part in settings}
        chosen = {key: settings[key] for key in settings.keys() - extras.keys()}
        if idle := chosen.keys() & {"seed", "first", "match_rounds"}:
            raise InputError(f"replays have been dealt already, so they take no {min(idle)}")
        seats, named = chosen.pop("players", None), TableConfig(**chosen).vs
        vs = [*map(normalise, named)] if chosen.pop("vs", None) else None

        by_match: dict[object, dict[int, Replay]] = {}
        self.left_out = 0
        for number, path in enumerate(paths):
            show(number / len(paths), "reading")
            replay = Replay.load(path)
            key, position = replay.match or path, replay.round or 1
            if not _is_chosen(replay, chosen, seats, vs):
                self.left_out += 1
            elif by_match.setdefault(key, {}).setdefault(position, replay) != replay:
                raise InputError(
                    f"{path} and another file are both round {replay.round} of a match"
                )
        self.matches = [[match[number] for number in sorted(match)] for match in by_match.values()]
        self.matches.sort(key=lambda match: match[0].ended.timestamp() if match[0].ended else 0)
        self.rounds = list(itertools.chain(*self.matches))
        self.game = self._one_game().changed(**extras)
        names = zip(*(replay.players for replay in self.rounds), strict=True)
        self.players = ["/".join(dict.fromkeys(seat)) for seat in names]
        for match in self.matches if any(self.game.layout.extras) else ():
            if (match[-1].round or 1) != len(match):
                raise InputError(f"match {match[0].match} lacks a round, so its past is not known")

    def __str__(self) -> str:
        more = f" ({self.left_out:,} of other tables are left out)" if self.left_out else ""
        return f"the replays in {self.folder}{more}"

    def _one_game(self) -> Game:
        if not self.rounds:
            raise InputError(f"no round is among {self}")
        first, kinds = self.rounds[0], Counter(map(_kind, self.rounds))
        if len(kinds) > 1:
            listed = "; ".join(f"{count:,} of {kind}" for kind, count in kinds.most_common(4))
            raise InputError(f"{self} are of several games, so choose one with --set: {listed}")
        return start_of(first)[0]

    def _costs(self, opponents: tuple[str, ...]) -> MoveCosts:
        agents = [agent for agent in map(_known_agent, opponents) if agent]
        return MoveCosts(
            self.game, [*map(Pool.of, agents)] if len(agents) == len(opponents) else []
        )

    def groups(self) -> Iterator[NamedArrays]:
        """Every seat's decisions, as `dataset` writes them."""
        held, size = [], 0
        for number, match in enumerate(self.matches, 1):
            self.show(number / len(self.matches), "writing")
            made = decisions.with_costs(
                self.decisions_in(match)[0], self.costs(match[0].players[1:])
            )
            held.append(made | {"table": made["table"] + number - 1})
            size += made["observation"].nbytes
            if size >= decisions.GROUP_BYTES or number == len(self.matches):
                yield {key: np.concatenate([part[key] for part in held]) for key in held[0]}
                held, size = [], 0

    def decisions_in(self, match: Sequence[Replay]) -> tuple[NamedArrays, Table]:
        """Plays the rounds at one table, so that each seat remembers what it did at the time.
        Also returns that table as the last of them left it."""
        game, notes, seen, about = self.game, list[Any](), list[Any](), list[Any]()
        table, owed = LoneTable(game, [None] * game.seats), np.zeros(game.seats)
        table.warns, acted = False, set[int]()

        def note(seat: int, action: int, seconds: float | None, coach: str | None) -> None:
            decision = np.zeros((), DECISION)
            for field in ("round", "phase", "raised_card", "raised_slot", "truncated"):
                decision[field] = table.record[field]
            decision["step"], decision["seat"], decision["action"] = len(notes), seat, action
            decision["classes"][: game.seats] = table.batch.seats[0]["classes"]
            labels = table.batch.labels(seat, table.rows)
            for name in _CARD_LABELS:
                decision["labels"][name] = labels[name][0]
            owed[:] += table.rewards()
            if seat in acted:  # what it won before its first decision counts towards that
                decision["paid"], owed[seat] = owed[seat], 0
            acted.add(seat)
            notes.append(decision)
            seen.append(table.observe(seat))
            label = replay.participant if seat == 0 else None
            of_round = (replay.round or 1) - 1, replay.ended, replay.deal
            about.append((replay.players[seat], label, seconds, coach, *of_round))

        for replay in match:
            (table.deal if replay is match[0] else table.deal_on)(start_of(replay)[1])
            moves = itertools.zip_longest(replay.moves, replay.seconds, replay.coaches)
            while (phase := table.record["phase"]) != OVER:
                seat, illegal = (
                    int(table.record["actor"]),
                    (game.layout.actions - 1) * (phase != DRAW),
                )
                waits = phase == WAIT and seat not in replay.forfeits
                action, seconds, coach = next(moves, (PASS if waits else int(illegal), None, None))
                note(seat, action, seconds, coach)
                table.play(action)
        for seat in range(game.seats):
            note(seat, NONE, None, None)
        parts = {key: np.array([view[key] for view in seen]) for key in seen[0]}
        made = decisions.close(parts | {"notes": np.array(notes)})[0]
        made |= zip(_FROM_THE_FILE, np.array(about, np.object_)[made["step"]].T, strict=True)
        del made["probability"]
        made |= {f"hidden_{name}": made["labels"][name] for name in _CARD_LABELS}
        return made, table.record


class SeatZero:
    """What a profile takes from a folder. Where people played, that is their own moves alone."""

    def __init__(self, found: ReplayFolder, coached: bool) -> None:
        self.found, self.takes_coached = found, coached
        people = [replay for replay in found.rounds if replay.players[0] == PERSON]
        self.rounds = people or found.rounds
        self.samples = _samples(self.rounds)
        self._kept: dict[int, KeptRound] = {}  # by the id of each replay that has been watched

    def watch(self) -> Iterator[CostedProfile]:
        """Its decisions, in groups that keep each sample together."""
        watched = CostedProfile(self.found.costs(()))
        for group in range(min(GROUPS, len(self.samples))):
            for replay in itertools.chain(*self.samples[group::GROUPS]):
                watched.costs = self._costs(replay)
                self._kept[id(replay)] = self._watch_round(replay, watched)
            yield watched

    def participants(self) -> list[dict[str, Any]]:
        """Each participant's figures, once `watch` has been through the rounds."""
        rounds = defaultdict[str | None, list[KeptRound]](list)
        for replay in self.rounds:
            if not self._moves_left_out(replay):
                rounds[replay.participant].append(self._kept[id(replay)])
        names = sorted(rounds, key=lambda name: name or "")
        return [participants.summarise(self.found.game, name, rounds[name]) for name in names]

    def costs_met(self) -> list[MoveCosts]:
        """The costs against each line-up of these rounds."""
        line_ups = dict.fromkeys(replay.players[1:] for replay in self.rounds)
        return [*map(self.found.costs, line_ups)]

    def counts(self) -> dict[str, int]:
        """What the figures rest on, and what they leave out."""
        return {
            "samples": len(self.samples),
            "rounds_with_costs": sum(self._costs(replay).known for replay in self.rounds),
            "coached_moves_left_out": sum(map(self._moves_left_out, self.rounds)),
            "agents_rounds_left_out": len(self.found.rounds) - len(self.rounds),
        }

    def _watch_round(self, replay: Replay, profile: CostedProfile) -> KeptRound:
        game, costs = self.found.game, profile.costs
        made, ended = self.found.decisions_in([replay])
        unaided = self.takes_coached | ~made["coach"].astype(bool)
        rows = np.flatnonzero((made["seat"] == 0) & unaided)
        seen = {part: made[part][rows] for part in ("observation", "action_mask")}
        hands = TrueHands.noted(game, made, rows)
        chosen = np.eye(game.layout.actions)[made["action"][rows]]
        profile.note_choices(seen, hands, chosen)
        profile.note_rounds(1)
        scores, place = None, ended["places"][0]
        if costs.known and replay.deal and not (replay.forfeits or ended["truncated"]):
            changes = expected_changes(costs, hands, chosen).sum(axis=0)
            scores = costs.solved.at_the_deal[0, ended["first"]] + changes
        return KeptRound(place == 0, place == game.seats, made["reward"][rows].sum(), scores)

    def _moves_left_out(self, replay: Replay) -> int:
        return 0 if self.takes_coached else sum(map(bool, replay.coaches))

    def _costs(self, replay: Replay) -> MoveCosts:
        """A round that lacks some of its moves has no costs, or it would seem to cost less."""
        return self.found.costs(() if self._moves_left_out(replay) else replay.players[1:])


def _known_agent(name: str) -> Agent | None:
    """No name in a replay is loaded, but one may be a built-in agent's, or spell out a habit."""
    if name in (*BOTS, EQUILIBRIUM):
        return oldmaid_agents.load(name)
    if name.lower().startswith("habit("):
        with contextlib.suppress(InputError):
            return scripted.from_text(name)
    return shipped.agent(name) if name in shipped.NAMES else None


def _samples(rounds: Sequence[Replay]) -> list[list[Replay]]:
    """The rounds of each participant, or of each match where there is only one participant."""
    by_person, by_match = defaultdict(list), defaultdict(list)
    for replay in rounds:
        # People's rounds that name no match may all be of one sitting.
        match = replay.match or (PERSON if replay.players[0] == PERSON else id(replay))
        by_person[replay.participant or (match,)].append(replay)
        by_match[match].append(replay)
    return list(by_person.values() if len(by_person) > 1 else by_match.values())


def _is_chosen(replay: Replay, options: dict[str, Any], seats: object, vs: object) -> bool:
    others = [*map(normalise, replay.players[1:])]
    with contextlib.suppress(InputError):  # these options do not go with its own
        same = not options or Options(**replay.options | options) == Options(**replay.options)
        return same and seats in (None, len(replay.players)) and vs in (None, others)
    return False


def _kind(replay: Replay) -> str:
    options = {"players": len(replay.players)} | Options(**replay.options).as_keywords()
    usual = Options().as_keywords()
    shown = ("rules", "stake")
    return " ".join(f"{k}={v}" for k, v in options.items() if k in shown or usual.get(k) != v)
