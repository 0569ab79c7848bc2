import json

import pytest

import oldmaid
import oldmaid_agents
from helpers import ROOT, same, vector
from oldmaid.agents.players import seat_agent
from oldmaid_agents import shipped
from oldmaid_training.config.sources import gather, table_settings
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation import benchmark
from oldmaid_training.trainer import plan

CONFIGS = ROOT / "configs"
NETWORKS = [(name, file) for name, files in shipped.FILES.items() for file in files.values()]


def last_rate(command, *arguments):
    ran = command("bench", *arguments, "--rounds", 40_000, "--json")
    return json.loads(ran.out)["results"][0]["last_rate"]


def test_every_file_is_used_and_all_are_small():
    files = list(shipped.FOLDER.iterdir())
    assert {file.stem for file in files} == {file for _, file in NETWORKS}
    assert sum(file.stat().st_size for file in files) < 2**20


@pytest.mark.parametrize(("name", "file"), NETWORKS)
def test_each_network_is_what_its_config_makes(name, file):
    config = plan.new_run(gather(CONFIGS / f"{file}.toml", None)).config
    agent = shipped.Shipped(name)
    own = seat_agent(agent, config.table.game()).agent
    assert (own.name, own.network.spec) == (name, config.network_spec())
    table = {
        "players": config.table.game().seats,
        "rules": config.table.options.rules,
        **own.network.layout.extras._asdict(),
    }
    seen = vector(8, **table).reset(seed=0)[0].values()
    assert same(agent.probabilities(*seen), own.probabilities(*seen))


@pytest.mark.parametrize("rules", ["joker", "hidden"])
@pytest.mark.parametrize("seats", [2, 3, 4])
def test_champion_plays_every_seat(rules, seats):
    env, champion = (
        oldmaid.env(players=seats, rules=rules, memory=True),
        oldmaid_agents.load(" Champion"),
    )
    env.reset(seed=0)
    for _ in env.agent_iter():
        info = env.last()[-1]
        env.step(env.act(champion))
    assert (info["rounds"], info["illegal"]) == (1, 0)


@pytest.mark.parametrize(("name", "file"), NETWORKS)
def test_copies_of_an_agent_bring_their_rounds_to_an_end(name, file):
    game, agent = (
        TableConfig(**table_settings(CONFIGS / f"{file}.toml", None)).game(),
        oldmaid_agents.load(name),
    )
    others = [agent] * (game.seats - 1)
    result = benchmark(agent, others, rounds=200, rules=game.rules, max_draws=300)
    assert result.truncated == 0


def test_champion_is_near_the_floor_and_not_under_it(command):
    assert 0.084686 < last_rate(command, "champion") < 0.108


def test_reader_reads_an_unknown_bot(command):
    assert (
        last_rate(command, "reader", "--vs", "bruno/rusty/mochi", "--set", "match_rounds=20")
        < 0.225
    )


@pytest.mark.parametrize(("stake", "least"), [(0, 0.54), (0.1, 0.78)])
def test_sharp_reads_bots_inside_its_guard_and_has_never_met_the_test_pool(stake, least):
    table = {"pool": "bruno/rusty/mochi", "players": 2, "match_rounds": 20, "stake": stake}
    result = benchmark("sharp", rounds=30_000, **table)
    assert result.mean_reward > least
    assert (oldmaid_agents.load("sharp").risk, result.trained_on_test_pool) == (0.1, False)


def test_sharp_reads_the_stake_from_its_table():
    network, seen = shipped.Shipped("sharp"), vector(64, players=2, memory=True, dossiers=True)
    seen = seen.reset(seed=0)[0].values()
    layouts = [
        oldmaid.env(players=2, memory=True, dossiers=True, stake=s).layout for s in (0, 0.1, 0)
    ]
    none, some, again = (network.at_table(layout).probabilities(*seen) for layout in layouts)
    assert same(none, again)
    assert abs(none - some).max() > 0.1


def test_poker_face_cannot_be_read(command):
    assert json.loads(command("exploit", "poker face", "--json").out)["exploitability"] < 0.02


@pytest.mark.parametrize("name", ["generalist", "veteran"])
def test_an_agent_for_any_table_reads_bots_and_has_never_met_the_test_pool(name, command):
    training = oldmaid_agents.load(name).origin.training
    assert training.steps >= gather(CONFIGS / f"{name}.toml", None)["steps"]
    assert not training.met_test_pool
    matches = "--vs", "bruno/rusty/mochi", "--set", "match_rounds=20"
    assert last_rate(command, name, *matches) < 0.222


@pytest.mark.parametrize("seats", [2, 4])
def test_generalist_beats_chance_against_strangers(seats):
    table = {"pool": "test-pool", "players": seats, "match_rounds": 20}
    assert benchmark("generalist", rounds=8000, **table).last_rate_ci95[1] < 0.65 / seats
