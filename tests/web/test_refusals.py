"""Bad requests get a clear answer, and harm no round."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from helpers import FIXTURES, Uniform

DEAL = "J401739204"
ROUND = {"deal": DEAL, "players": [None, "bruno", "rusty", "mochi"]}
AGENT_FILE = FIXTURES / "agent-format-1.safetensors"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"deal": "<b>hello</b>"}, "is not a deal code"),
        ({"deal": "J451739204"}, "starts at seat 5"),
        ({"deal": "X401739204"}, "own rule set"),
        ({"deal": "\ud800"}, "is not JSON"),
        ({"deal": 7}, "deal should be a valid string"),
        ({"players": [None, "bruno"]}, "has 4 seats, but 2 are filled"),
        ({"players": [None, None, "bruno", "bruno"]}, "only seat 0"),
        ({"players": [None, "bruno", "bruno", "rsty"]}, "did you mean rusty"),
        ({"players": [None, "bruno", "bruno", str(AGENT_FILE)]}, "unknown agent"),
        ({"players": [None, "bruno", "bruno", "helpers:Uniform"]}, "unknown agent"),
        ({"players": ["bruno"] * 13}, "at most 12"),
        ({"memory": "1.2.3"}, "memory is cut short"),
        ({"memory": ".".join(["2", "1"] * 48)}, "memory is cut short"),
        ({"memory": ".".join(["9" * 30] * 96)}, "memory is cut short"),
        ({"moves": [0]}, "illegal: turn 0 allows [15,"),
        ({"moves": [2**70]}, "illegal"),
        ({"moves": [True]}, "moves.0 should be a valid integer"),
        ({"moves": [0] * 100_001}, "at most 100000"),
        ({"stake": 2}, "stake should be less than or equal to 1"),
        ({"stake": 0.1, "deal": "H401739204"}, "a stake needs an Old Maid that everyone knows"),
        ({"patience": -1}, "patience should be greater than or equal to 0"),
        ({"seat": 1}, "unknown key"),
    ],
    ids=lambda value: str(value)[:40].encode("ascii", "replace").decode(),
)
def test_a_bad_round(server, change, cause):
    response = server.client.post("/api/round", content=json.dumps(ROUND | change))
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_codes_and_names_are_read_as_people_type_them(server):
    typed = {"deal": " j401739204\n", "players": [None, "Bruno", " RUSTY ", "mochi"]}
    assert server.post("round", typed) == server.post("round", ROUND)


def test_with_no_opponents_named_the_bots_sit_down(server):
    assert server.post("round", ROUND | {"players": [None]}) == server.post("round", ROUND)


def test_the_round_goes_on_after_illegal_and_repeated_moves(server):
    alone, sitting = server.sit(DEAL).finish(), server.sit(DEAL)

    def refused(status, turn, action):
        move = {"turn": turn, "action": action}
        return server.post("move", sitting.so_far | move, status)["detail"]

    while turn := sitting.turn:
        assert "illegal" in refused(400, turn["number"], 15 if turn["kind"] == "raise" else 0)
        assert "has not come yet" in refused(409, turn["number"] + 1, turn["actions"][0])
        assert "until the round is over" in server.post("record", sitting.so_far, 409)["detail"]
        sitting.move()
        assert "played already" in refused(409, turn["number"], sitting.so_far["moves"][-1])
    assert "round is over" in refused(409, len(sitting.so_far["moves"]), 0)
    server.post("coach", sitting.so_far | {"coach": "bruno"}, 409)
    assert sitting.steps == alone.steps


def test_a_request_sent_again_gets_the_same_answer(server):
    move = ROUND | {"turn": 0, "action": 15}
    assert server.post("move", move) == server.post("move", move)


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("round", b"", 400, "not JSON"),
        ("round", b"\xff{", 400, "not JSON"),
        ("round", b"[" * 100_000, 400, "not JSON"),
        ("round", b"[]", 400, "named fields"),
        ("round", b"{}", 400, "deal is missing"),
        ("move", b" " * (2**20 + 1), 413, "limit of 1 MB"),
        ("move", [b" " * 2**19] * 3, 413, "limit of 1 MB"),
        ("deal", b'{"rules": "snap", "seats": 4}', 400, "unknown rule set"),
        ("deal", b'{"rules": "joker", "seats": 13}', 400, "from 2 to 12"),
        ("deal", b'{"rules": "joker", "seats": 2, "first": 2}', 400, "first must be"),
        ("replay", b'{"format": 1, "opt', 400, "cut short"),
        ("replay", b'{"format": 4}', 400, "upgrade"),
        ("replay", b" " * (4 * 2**20 + 1), 413, "limit of 4 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body(server, path, body, status, cause):
    response = server.client.post(
        f"/api/{path}", content=iter(body) if type(body) is list else body
    )
    assert response.status_code == status
    assert cause in response.json()["detail"]


@pytest.mark.parametrize("query", ["rules=snap", "rules=joker&seats=1", "seats=x", "deal=J4"])
def test_a_bad_query(server, query):
    response = server.client.get(f"/api/lobby?{query}")
    assert response.status_code == 400
    assert isinstance(response.json()["detail"], str)


def test_the_page_is_for_this_machine_and_loads_nothing_from_elsewhere(server):
    assert "default-src 'self'" in server.client.get("/").headers["content-security-policy"]
    assert server.client.get("/docs").status_code == 404
    assert server.client.get("/", headers={"host": "other.invalid"}).status_code == 400


class Stalling(Uniform):
    def __init__(self):
        self.asked, self.released = threading.Event(), threading.Event()

    def probabilities(self, observations, masks):
        self.asked.set()
        assert self.released.wait(30)
        return super().probabilities(observations, masks)


class Broken:
    def probabilities(self, observations, masks):
        raise KeyError("weights")


def test_a_slow_or_broken_agent_holds_up_no_other_table(serve):
    slow = Stalling()
    server = serve(slow=slow, broken=Broken())
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(server.sit, "J200000001", ["slow"])
        assert slow.asked.wait(30)
        fault = server.post("round", {"deal": "J200000001", "players": [None, "broken"]}, 502)
        assert "raised KeyError('weights') (line " in fault["detail"]
        assert "in seat 1 of deal J200000001" in fault["detail"]
        assert server.sit(DEAL).finish().steps[-1]["kind"] == "end"
        assert not waiting.done()
        slow.released.set()
        assert waiting.result().turn["kind"] == "draw"


class Paced(Uniform):
    """It makes one move each time that it is let."""

    def __init__(self):
        self.let, self.asked = threading.Semaphore(0), 0

    def probabilities(self, observations, masks):
        self.asked += 1
        assert self.let.acquire(timeout=30)
        return super().probabilities(observations, masks)


def test_a_slow_agents_moves_are_told_as_they_come_and_each_is_asked_for_once(serve):
    setting = {"deal": "J300000005", "players": ["slow", "bruno", "slow"]}
    (quick := Paced()).let.release(10_000)
    whole = serve(slow=quick).post("round", setting)
    server, asked = serve(slow=(slow := Paced())), setting | {"patience": 0.002}
    news = server.post("round", asked)
    steps = news["steps"]
    while "thinking" in news:
        assert news["thinking"] in (0, 2)
        so_far = asked | {"check": news["check"]}
        server.post("record", so_far, 409)
        assert server.post("round", so_far)["steps"] == steps  # a reload waits for nobody
        slow.let.release()
        while (news := server.post("wait", so_far))["check"] == so_far["check"]:
            assert not news["steps"]
        steps = steps + news["steps"]
    assert (steps, slow.asked) == (whole["steps"], quick.asked)


def test_while_an_agent_thinks_it_is_not_the_persons_turn(serve):
    server = serve(slow=(slow := Paced()))
    asked = {"deal": "J200000001", "players": [None, "slow"], "patience": 0}
    asked["check"] = server.post("round", asked)["check"]
    assert "not come yet" in server.post("move", asked | {"turn": 0, "action": 15}, 409)["detail"]
    assert "not your turn" in server.post("coach", asked | {"coach": "bruno"}, 409)["detail"]
    slow.let.release()
