"""A study, as its server holds participants to it."""

import itertools
import json
import random
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from helpers import FIXTURES
from oldmaid import Replay

STUDY = """rounds = 2
introduction = "Welcome."
completion = "C0DE"
vs = "rusty"
stake = 0.1
"""
FICKLE = """import random
def agent(view):
    return random.choice(view.legal_actions)
def broken(view):
    raise KeyError
"""
COUNTED = """views = []
def agent(view):
    views.append(view)
    return view.legal_actions[0]
"""


@pytest.fixture
def start(command, listen_with, monkeypatch):
    """Runs `oldmaid serve --study`, whose server is left running. A second call is a restart."""
    servers = []
    monkeypatch.setattr("oldmaid_web.server.warm_up", lambda roster: None)

    def start(text=STUDY, folder="rounds"):
        Path("study.toml").write_text(text)
        with monkeypatch.context() as patch:
            patch.setattr("uvicorn.Server.run", lambda server, sockets: servers.append(server))
            command(
                "serve", "--record", Path(folder).absolute(), "--study", "study.toml", "--port", 0
            )
        return listen_with(servers[-1])

    return start


class Participant:
    """Asks what the page would ask, and notes all that it is told."""

    def __init__(self, server, label):
        self.server, self.label, self.heard, self.rounds = server, label, [], {}
        self.random = random.Random(label)

    def post(self, path, message, status=200):
        self.heard.append(self.server.post(path, message | {"participant": self.label}, status))
        return self.heard[-1]

    def go_on(self, finished=None):
        standing = self.post("standing", {"finished": finished})
        if sitting := standing.get("sitting"):
            self.so_far = {"deal": "", "players": []}
            self.so_far |= {key: sitting[key] for key in ("round", "moves", "seconds")}
            self.news = self.post("round", self.so_far)
        return standing

    def move(self):
        turn, so_far = self.news["turn"], self.so_far
        action = self.random.choice(turn["actions"])
        so_far["seconds"] = [*so_far["seconds"], self.random.random()]
        self.news = self.post("move", so_far | {"turn": turn["number"], "action": action})
        so_far["moves"] = [*so_far["moves"], action]

    def finish_round(self):
        while "turn" in self.news:
            self.move()
        self.rounds[self.so_far["round"]] = self.so_far["moves"], self.so_far["seconds"]

    def finish(self):
        standing = self.go_on(0)
        while "sitting" in standing:
            self.finish_round()
            standing = self.go_on(self.so_far["round"])
        return standing


def kept(folder="rounds"):
    return sorted(map(Replay.load, Path(folder).glob("*.json")), key=lambda replay: replay.ended)


def own_moves(replay):
    timed = [pair for pair in zip(replay.moves, replay.seconds, strict=True) if pair[1] is not None]
    return [move for move, _ in timed], [seconds for _, seconds in timed]


def test_twenty_participants_at_once_have_no_round_lost_or_mixed_across_a_restart(start, command):
    server = start()
    everyone = [Participant(server, f"P{number:02}") for number in range(20)]
    with ThreadPoolExecutor(20) as threads:
        list(threads.map(lambda person: (person.go_on(0), person.move()), everyone))
        server = start()
        for person in everyone:
            person.server = server
        assert list(threads.map(Participant.finish, everyone)) == [{"completion": "C0DE"}] * 20
    replays = kept()
    assert len({replay.deal for replay in replays}) == len(replays) == 40
    for person in everyone:
        theirs = [replay for replay in replays if replay.participant == person.label]
        assert {replay.round: own_moves(replay) for replay in theirs} == person.rounds
        assert [(replay.match, replay.deal[2]) for replay in theirs] == [
            (theirs[0].match, first) for first in "01"
        ]
    scores = json.loads(command("profile", "--replays", "rounds", "--json").out)["participants"]
    assert [(score["participant"], score["rounds"]) for score in scores] == [
        (person.label, 2) for person in everyone
    ]
    assert None not in [score["expected_mean_reward"] for score in scores]


def test_a_participant_gets_no_lobby_coach_tells_code_replay_or_other_table(start):
    person = Participant(server := start(), "P1")
    assert "C0DE" not in server.client.get("/api/study").text
    person.go_on(0)
    person.so_far |= {"deal": "J400000001", "players": ["mochi"] * 4, "stake": 1.0, "memory": "x"}
    assert person.post("round", person.so_far) == person.news
    person.finish_round()
    assert server.client.get("/api/lobby").status_code == 403
    for path in ("coach", "record", "replay", "deal", "link"):
        person.post(path, person.so_far, 403)
    (replay,) = kept()
    assert (replay.players, replay.options["stake"]) == (("you", "rusty"), 0.1)
    assert not re.search(f'"tells"|"memory"|C0DE|{replay.deal[3:]}', json.dumps(person.heard))


def test_no_move_is_taken_back_and_no_round_is_skipped(start):
    person = Participant(start(), "P1")
    assert person.go_on(2) == person.go_on() == {}
    person.go_on(0)
    before, turn = dict(person.so_far), person.news["turn"]
    person.move()
    (made,) = person.so_far["moves"]
    assert person.post("move", before | {"turn": 0, "action": made}) == person.news
    other = next(action for action in turn["actions"] if action != made)
    for path, request in [
        ("move", before | {"turn": 0, "action": other}),
        ("round", before | {"moves": [other]}),
        ("round", before | {"moves": [made, 0]}),
        ("round", before | {"round": 2}),
    ]:
        assert "Reload the page" in person.post(path, request, 409)["detail"]
    for finished in (0, 1, 2):
        assert person.go_on(finished)["sitting"]["moves"] == [made]


def test_the_completion_waits_until_the_last_round_is_kept(start, monkeypatch):
    def full(replay, path):
        raise OSError(28, "No space left on device")

    person = Participant(start(STUDY.replace("rounds = 2", "rounds = 1")), "P1")
    person.go_on(0)
    with monkeypatch.context() as patch:
        patch.setattr(Replay, "save", full)
        with pytest.raises(AssertionError, match="cannot be recorded"):
            person.finish_round()
        assert "completion" not in person.post("standing", {"finished": 1})
    Path("rounds").rename("away")
    person.post("standing", {"finished": 0}, 507)
    Path("away").rename("rounds")
    assert person.finish() == {"completion": "C0DE"}
    assert len(kept()) == 1


def test_a_round_goes_on_after_a_restart_though_the_agent_would_now_move_otherwise(start):
    Path("fickle.py").write_text(FICKLE)
    text = STUDY.replace('"rusty"', '["fickle:agent", "fickle:agent"]') + "seed = 1"
    person = Participant(start(text), "P1")
    person.go_on(0)
    for _ in range(3):
        person.move()
    told = person.post("round", person.so_far)
    person.server, person.label = start(text), " p1 "
    person.go_on()
    assert person.news == told


def test_no_field_of_a_request_makes_an_opponent_choose_again(start):
    Path("counted.py").write_text(COUNTED)
    person = Participant(start(STUDY.replace("rusty", "counted:agent") + "seed = 1"), "P1")
    person.go_on(0)
    person.move()  # a draw, so that the opponent answers the next move
    again = person.so_far | {"turn": 1, "action": person.news["turn"]["actions"][0]}
    others = [{"stake": 0.2}, {"raising": False}]
    for other in others:  # each would leave a round in the cache that knows of no later move
        person.post("round", person.so_far | other)
    news, asked = person.post("move", again), len(sys.modules["counted"].views)
    for other in others:
        assert person.post("move", again | other) == news
    assert len(sys.modules["counted"].views) == asked > 0


def test_an_agents_failure_does_not_give_the_deal_away(start, capsys):
    Path("faulty.py").write_text(FICKLE)
    person = Participant(start(STUDY.replace("rusty", "faulty:broken")), "P1")
    person.post("standing", {"finished": 0})
    refusal = person.post("round", {"deal": "", "players": [], "round": 1}, 502)
    assert refusal == {"detail": "an opponent failed to move"}
    assert "raised KeyError" in capsys.readouterr().err


def test_the_file_fixes_the_table_with_a_configs_keys(start):
    table = "rules = 'classic'\norder = 'give-first'\nreward = 'places'\nfirst = 2\nseed = 7\n"
    text = STUDY.replace('"rusty"', '["generalist", {raise_old_maid = 1.0}]') + table
    server = start(text + "match_rounds = 1")
    for label in "AB":
        (person := Participant(server, label)).finish()
    steps = [step for news in person.heard for step in news.get("steps", ())]
    draws = [pair for pair in itertools.pairwise(steps) if pair[1]["kind"] == "draw"]
    assert all(before["draw_from"] == draw["giver"] for before, draw in draws if not draw["drawer"])
    replays = kept()
    assert [replay.deal for replay in replays[:2]] == [replay.deal for replay in replays[2:]]
    assert [replay.deal[:3] for replay in replays[:2]] == ["Q32", "Q30"]
    assert len({replay.match for replay in replays}) == 4
    assert replays[0].options.items() >= {"order": "give-first", "reward": "places"}.items()


def test_a_pool_seats_one_member_for_each_match_by_its_weight(start, monkeypatch):
    names = itertools.count()
    monkeypatch.setattr("secrets.token_hex", lambda size=8: f"{next(names):016x}")
    text = STUDY.replace('"rusty"', '"rusty*4/Habit(0.5, 0.25)"')
    server = start(text)
    everyone = [Participant(server, f"P{number}") for number in range(30)]
    for person in everyone:
        person.go_on(0)
    met = [person.news["table"]["names"][1] for person in everyone]
    habit = "Habit(0.5, 0.25, None)"
    assert set(met) == {"rusty", habit}
    assert met.count("rusty") >= 20
    server = start(text)
    for name in ("rusty", habit):
        (person := everyone[met.index(name)]).server = server
        person.finish()
    assert [replay.players[1] for replay in kept()] == ["rusty", "rusty", habit, habit]


@pytest.mark.parametrize("label", ["", " ", "{{%PROLIFIC_PID%}}", "${workerId}"])
def test_a_link_whose_label_was_not_filled_in_is_refused(start, label):
    refusal = Participant(start(), label).post("standing", {"finished": 0}, 400)
    assert "no participant ID" in refusal["detail"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rounds = 2", "", "rounds is missing"),
        ("rounds = 2", "rounds = 0", "rounds should be greater"),
        ("rounds", "round", "rounds"),
        ('"C0DE"', '" "', "completion should have at least 1"),
        ('"rusty"', '"rusty/bruno"', "holds a study with another vs"),
        ('"rusty"', '"train-pool"', "at most 64 agents"),
        ('"rusty"', '"rusty,rusty*999/bluffer"', "bluffer"),
        ('"rusty"', '"rusty,bluffer"', "bluffer"),
        ("stake = 0.1", "stake = 0.2", "holds a study with another stake"),
        ("stake = 0.1", "stake = 0.1\nfirst = 1", "holds a study with another first"),
        ("stake = 0.1", "stake = 0.1\norder = 'give-first'", "holds a study with another order"),
    ],
)
def test_a_mistake_in_the_file_is_one_line(start, refused, monkeypatch, old, new, cause):
    start()
    monkeypatch.setattr("oldmaid_web.server.server_for", lambda *_: pytest.fail("it was served"))
    Path("other.toml").write_text(STUDY.replace(old, new))
    refused(cause, "serve", "--record", "rounds", "--study", "other.toml", "--port", 0)


def test_a_study_needs_a_folder_and_takes_no_other_agents(refused):
    refused("needs --record", "serve", "--study", "study.toml")
    refused("name no others", "serve", "sharp", "--record", "rounds", "--study", "study.toml")


def test_a_studys_folder_takes_no_other_rounds_and_names_a_damaged_file(
    start, refused, monkeypatch
):
    person = Participant(start(), "P1")
    person.go_on(0)
    for path in Path("rounds/.study").glob("*.json"):
        path.write_text("[")
    assert "is damaged" in str(person.post("standing", {"finished": None}, 400))
    monkeypatch.setattr("oldmaid_web.server.server_for", lambda *_: pytest.fail("it was served"))
    serve = "serve", "--record", "rounds", "--port", 0
    refused("holds a study: give its --study", *serve)
    refused("table.json is damaged", *serve, "--study", "study.toml")


def test_a_stored_study_goes_on(start):
    shutil.copytree(FIXTURES / "study-format-1", "rounds/.study")
    person = Participant(start(Path("rounds/.study/study.toml").read_text()), "P1")
    sitting = person.go_on()["sitting"]
    assert (sitting["round"], len(sitting["moves"])) == (2, 1)
    assert person.finish() == {"completion": "C0DE"}
    assert kept()[0].round == 2
