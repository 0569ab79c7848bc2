"""`oldmaid serve`, and who it seats."""

import shutil
import socket
import tomllib

import pytest

import oldmaid
import oldmaid_agents
from helpers import FIXTURES, Uniform
from oldmaid_agents import shipped
from oldmaid_training.cli.serve import labels, stake_trained_for
from oldmaid_training.evaluation.entrants import load_entrants

AGENT_FILE = FIXTURES / "agent-format-1.safetensors"


class OnlyClassicForThree(Uniform):
    def at_table(self, layout):
        if layout.rules == "jackass":
            raise KeyError(layout.rules)
        if (layout.rules, layout.seats) != ("classic", 3):
            raise oldmaid.InputError("it plays classic at 3 seats")
        return self


def test_a_port_in_use_is_one_line(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused(f"port {port} is in use", "serve", "--port", port)


@pytest.mark.parametrize(
    ("cause", "arguments"),
    [
        ("--port must be from 0 to 65,535", ["--port", 70000]),
        ("there is no agent file", ["gone.safetensors", "--port", 0]),
        ("optimal-vs-bruno", ["optimal", "--port", 0]),
    ],
)
def test_a_mistake_is_one_line(refused, cause, arguments):
    refused(cause, "serve", *arguments)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("runs/first try/agent.safetensors", "first try"),
        ("runs/lr-0.01/", "lr-0.01"),
        ("/models/ppo.ZIP", "ppo"),
        ("chat:org/small:1b", "org/small:1b"),
        ("my.agents:sly", "sly"),
        ("optimal-vs-bruno", "optimal-vs-bruno"),
    ],
)
def test_a_name_on_the_page_is_no_path_and_no_module(source, name):
    assert labels([source]) == [name]


def test_a_sweeps_seeds_are_named_by_their_settings_and_older_links_find_them(serve, tmp_path):
    runs = [tmp_path / run for run in ("lr=3/seed-1", "lr=4/seed-1", "lr=4/seed-2")]
    for run in runs:
        run.mkdir(parents=True)
    names = labels(list(map(str, runs)))
    assert names == ["lr=3/seed-1", "lr=4/seed-1", "seed-2"]
    server = serve(**{name: Uniform() for name in names})
    offer = server.client.get("/api/lobby?deal=J300000005&vs=seed-1-2&vs=Seed 1").json()
    assert offer["seated"] == [None, "lr=4/seed-1", "lr=3/seed-1"]


@pytest.mark.parametrize("file", ["agent.safetensors", "snapshots/snapshot-1.safetensors"])
@pytest.mark.parametrize(
    ("config", "stake"), [("stake = 0.25", 0.25), ("", 0), ("stake = 'x'", None), (None, None)]
)
def test_a_runs_config_says_what_stake_it_was_trained_for(tmp_path, file, config, stake):
    (tmp_path / "snapshots").mkdir()
    shutil.copy(AGENT_FILE, tmp_path / file)
    if config is not None:
        (tmp_path / "config.toml").write_text(config)
    assert stake_trained_for(*load_entrants([str(tmp_path / file)])) == stake


def test_the_lobby_knows_the_stakes_in_the_shipped_agents_configs(server):
    stakes = {
        one["name"]: one["stake"] for one in server.client.get("/api/lobby").json()["players"]
    }
    assert stakes["sharp"] is stakes["veteran"] is None  # they have met several
    for name in shipped.FILES.keys() - {"sharp", "veteran"}:
        for file in shipped.FILES[name].values():
            config = tomllib.loads((FIXTURES.parents[1] / f"configs/{file}.toml").read_text())
            assert stakes[name] == config.get("stake", 0)


def test_a_guest_takes_nobodys_name(serve):
    server = serve(Bruno=Uniform(), you=Uniform())
    players = server.client.get("/api/lobby").json()["players"]
    assert [one["name"] for one in players if one["guest"]] == ["Bruno-2", "you-2"]


def test_the_lobby_opens_at_a_table_that_the_first_guest_plays(serve):
    server = serve(mine=OnlyClassicForThree())
    home, other = (server.client.get(f"/api/lobby{q}").json() for q in ("", "?deal=J401739204"))
    assert (home["table"]["rules"], home["table"]["seats"]) == ("classic", 3)
    assert (home["players"][-1]["fits"], other["players"][-1]["fits"]) == (True, False)
    refusal = server.post("round", {"deal": "J200000001", "players": [None, "mine"]}, 400)
    assert refusal["detail"] == "it plays classic at 3 seats"


def test_an_agent_that_breaks_as_it_sits_down_is_not_passed_over(serve):
    server = serve(mine=OnlyClassicForThree())
    assert server.client.get("/api/lobby?rules=jackass").json()["players"][-1]["fits"]
    fault = server.post("round", {"deal": "T200000001", "players": [None, "mine"]}, 502)
    assert "raised KeyError('jackass') as it sat down" in fault["detail"]


@pytest.mark.parametrize("name", shipped.NAMES)
def test_a_shipped_agent_plays_and_coaches(server, name):
    seats = shipped.Shipped(name).layout.seats
    sitting = server.sit(f"J{seats}00000001", [name] * (seats - 1))
    probs = server.post("coach", sitting.so_far | {"coach": name})["probabilities"]
    assert sum(probs[action] for action in sitting.turn["actions"]) == pytest.approx(1)
    assert max(sitting.finish().steps[-1]["places"]) == seats


def test_the_planner_coaches_against_the_bots_as_it_would_play(server):
    env, planner = oldmaid.env(players=3), oldmaid_agents.load("planner-vs-rusty-bruno")
    env.reset(options={"deal": (deal := "J300000004")})
    sitting = server.sit(deal, ["rusty", "bruno"])
    while (seat := env.agent_selection) and sitting.turn:
        action = env.act({"player_0": planner, "player_1": "rusty", "player_2": "bruno"}[seat])
        if seat == "player_0":
            probs = server.post("coach", sitting.so_far | {"coach": "planner"})["probabilities"]
            assert probs[action] == max(probs)
            sitting.move(action)
        env.step(action)
    assert len(sitting.so_far["moves"]) > 5


def test_the_planner_takes_no_seat_and_coaches_only_where_it_knows_the_table(serve, server):
    def coaches(at, seats):
        return [
            coach["name"]
            for coach in at.client.get(f"/api/lobby?rules=joker&seats={seats}").json()["coaches"]
        ]

    assert (coaches(server, 4), coaches(server, 5)) == (["planner"], [])
    assert coaches(serve(planner=oldmaid.Habit()), 4) == []
    asked = server.sit("J300000004", ["rusty", "generalist"]).so_far | {"coach": "planner"}
    assert "against the bots, and not generalist" in server.post("coach", asked, 400)["detail"]


def test_a_trained_agent_plays(serve):
    server = serve(mine=oldmaid_agents.load(AGENT_FILE))
    table = server.client.get("/api/lobby").json()["table"]
    deal = server.post("deal", {"rules": table["rules"], "seats": table["seats"]})["deal"]
    end = server.sit(deal, ["mine"] * (table["seats"] - 1)).finish().steps[-1]
    assert sorted(end["places"]) == list(range(1, table["seats"] + 1))
