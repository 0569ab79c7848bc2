"""People's rounds, kept by the server and read back as data."""

import json

import pytest
from pyarrow import parquet

from oldmaid import Replay
from oldmaid.agents.players import as_agent
from oldmaid_web import keeping
from oldmaid_web.keeping import Keeper

LABEL = "=../<b>P 1</b>"


def finish(server, deal, memory="", participant=LABEL):
    sitting = server.sit(deal, memory=memory, participant=participant)
    while sitting.turn:
        sitting.so_far["seconds"] = [0.5 + turn for turn in range(sitting.turn["number"] + 1)]
        sitting.move()
    return sitting


def kept(folder):
    return sorted(map(Replay.load, folder.iterdir()), key=lambda one: one.deal)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "rounds"


def test_each_round_is_kept_once_with_its_match_times_and_label(serve, folder):
    server = serve(Keeper(folder))
    assert server.client.get("/api/lobby").json()["keeps_rounds"]
    first = finish(server, "J200000001")
    server = serve(Keeper(folder))  # after a restart
    assert server.post("round", first.so_far)["memory"] == first.news["memory"]
    second = finish(server, "J210000002", first.news["memory"])
    server.post("round", second.so_far)
    finish(server, "J210000003", first.news["memory"], participant="another")
    finish(server, "J210000004", first.news["memory"])  # a second way on from the first round
    server.sit("J200000005").move()
    server.post("round", {"deal": "J200000006", "players": ["bruno", "rusty"]})

    one, two, others, again = kept(folder)
    places = [(later.match == one.match, later.round) for later in (two, others, again)]
    assert places == [(True, 2), (False, 1), (False, 1)]
    timed = [(move, time) for move, time in zip(one.moves, one.seconds, strict=True) if time]
    assert timed == list(zip(first.so_far["moves"], first.so_far["seconds"], strict=True))
    assert one.participant == LABEL


def test_a_full_folder_keeps_no_more_and_play_goes_on(serve, folder, monkeypatch, capsys):
    monkeypatch.setattr(keeping, "MAX_KEPT_BYTES", 4096)
    server = serve(Keeper(folder))
    first = finish(server, "J200000001").news
    assert (first["kept"], finish(server, "J210000002", first["memory"]).news["kept"]) == (
        True,
        False,
    )
    assert len(kept(folder)) == 1
    assert not server.client.get("/api/lobby").json()["keeps_rounds"]
    assert "no more rounds are kept" in capsys.readouterr().err


def test_only_a_named_proxy_and_the_page_itself_are_answered(serve):
    client = serve(None, ["lab.example"]).client
    for host, status in ("lab.example", 200), ("other.example", 400):
        assert client.get("/api/lobby", headers={"Host": host}).status_code == status
    assert not client.get("/api/lobby").json()["keeps_rounds"]
    assert client.post("/api/round", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


def test_kept_rounds_are_data_with_what_the_person_remembered(serve, folder, command, refused):
    seen = []

    def coach(view):
        seen.append(view.memory[1].raises)
        return view.legal_actions[0]

    coach.memory = True
    server = serve(Keeper(folder), coach=as_agent(coach))
    memory = finish(server, "J200000001").news["memory"]
    so_far = finish(server, "J210000002", memory).so_far
    server.post("coach", so_far | {"moves": [], "coach": "coach"})
    command("record", "--replays", folder, "--set", "memory=true", "--out", "d.parquet")
    table = parquet.read_table("d.parquet")
    start = json.loads(table.schema.metadata[b"oldmaid"])["layout"]["parts"]["tallies"][0]
    own = [row for row in table.to_pylist() if (row["seat"], row["round"]) == (0, 2)]
    assert own[0]["observation"][start] == pytest.approx(seen[0].hits / seen[0].chances)
    assert [row["seconds"] for row in own] == so_far["seconds"]
    assert {(row["match"], row["participant"], row["player"]) for row in own} == {(1, LABEL, "you")}
    profile = json.loads(command("profile", "--replays", folder, "--json").out)
    assert 2 * profile["costs"][-1]["mean_cost"] == pytest.approx(
        sum(filter(None, table["cost"].to_pylist()))
    )

    finish(server, "J400000001")
    refused("2 of players=2 rules=joker", "profile", "--replays", folder)
    assert "2 of other" in command("profile", "--replays", folder, "--set", "players=4").out
    next(path for path in folder.iterdir() if "J200000001" in path.read_text()).unlink()
    settings = "--vs", "bruno", "--set", "history=2", "--out", "d.parquet"
    refused("lacks a round", "record", "--replays", folder, *settings)
