import tomllib
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from helpers import FIXTURES, ROOT
from oldmaid import Habit
from oldmaid.agents import BOTS
from oldmaid_training.config.sources import gather
from oldmaid_training.config.training import TrainConfig
from oldmaid_training.trainer.plan import changes

AGENT = FIXTURES / "agent-format-1.safetensors"


def test_the_first_format_still_opens():
    config = TrainConfig(**gather(FIXTURES / "config-format-1.toml", None))
    rules = config.table.options.rules
    assert (rules.name, rules.order, config.run.seconds) == ("farmyard", "give-first", 30)
    assert [*map(list, config.table.opponents())] == [[BOTS["bruno"]], [Habit(0.3, 0.3, 0.1)]]


def test_the_headline_config_is_the_default():
    assert TrainConfig(**gather(ROOT / "configs" / "headline.toml", None)) == TrainConfig()


def test_flags_beat_set_which_beats_the_file(tmp_path):
    (path := tmp_path / "a.toml").write_text("seed = 1\nepochs = 2\ntables = 8\nseconds = 5")
    assignments = ["Seed=2", "epochs = 3", "hidden_sizes=[4, 4]", "memory=TRUE", "gamma=.5"]
    config = TrainConfig(**gather(path, assignments, seed=3, steps=100, vs=None))
    assert config == TrainConfig(
        seed=3, epochs=3, tables=8, hidden_sizes=(4, 4), memory=True, gamma=0.5, steps=100
    )
    assert (config.table.seed, config.ppo.epochs, config.run.seconds) == (3, 3, None)


def test_a_config_as_people_save_it_reads_the_same(tmp_path):
    clean = 'rules = "classic"\nvs = ["bruno", "rusty/mochi"]\nremoved = "2♥"\nmax_draws = 9\n'
    saved = 'Rules = " Classic"\nVS = "Bruno , RUSTY / mochi"\nremoved = "2h "\nmax-draws = 9'
    (tmp_path / "clean").write_text(clean, encoding="utf-8")
    (tmp_path / "saved").write_bytes(saved.replace("\n", "\r\n").encode("utf-8-sig"))
    one, other = (TrainConfig(**gather(tmp_path / name, None)).table for name in ("clean", "saved"))
    assert one.game().options == other.game().options
    assert [pool.entries for pool in one.opponents()] == [
        pool.entries for pool in other.opponents()
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learnig_rate = 1", "unknown key 'learnig_rate' (did you mean learning_rate?)"),
        ('tables = "many"', "tables should be a valid integer, not 'many'"),
        ("learning_rate = nan", "learning_rate should be a finite number"),
        ("seed = 1\nSeed = 2", "seed is given twice"),
        ("seconds = 1\nsteps = 1", "in seconds or in steps, not both"),
        ("clip_range = 1e300", "clip_range should be less than or equal to"),
        ("players = 3", "vs lists seats 1 onward"),
        ("format = 3", "it has format 3"),
        ("vs = [3]", "vs holds agents' names, habits and pools, not 3"),
        ("vs = [{raises = 1}]", "unknown habit key 'raises'"),
        ("hidden_sizes = [100000, 100000]", "over the limit of 256 MB"),
        ("rollout_steps = 1000000", "tables times rollout_steps must be from 2"),
        ('algorithm = "sb3"\nminibatch = 32767', "leaves a single step"),
        ('algorithm = "sb3"\nround_gamma = 0', "round_gamma needs the native algorithm"),
        ('algorithm = "sb3"\nvs = "self"', "need the native algorithm"),
        ('algorithm = "dqn"', "algorithm should be 'native' or 'sb3'"),
        ('device = "abacus"', "cannot train on the device abacus"),
        ('device = "cuda:99"', "cannot train on the device cuda:99"),
        ('start_from = "bruno"', "start_from takes a trained agent"),
        ('start_from = "reader"', "reader was made for joker at 2 seats"),
        ('start_from = "champion"\nmemory = false', "has memory True, not False"),
        ('[rules]\npictures = [["A"], ["B"]]', "2 odd cards (A, B)"),
        ("[rules]\nranks = 3", "ranks should be a list, not 3"),
        ("rules = joker", "bad.toml: Invalid value (at line 1, column 9)"),
        ("#" * (2**20 + 1), "over the limit of 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_config(refused, text, cause):
    Path("bad.toml").write_text(text)
    refused(cause, "train", "bad.toml")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train missing.toml", "cannot read the config missing.toml"),
        ("train --vs bruno,bob", "unknown agent 'bob'; choose from bruno, rusty, mochi"),
        ("train --vs " + ",".join(["mochi"] * 12), "seats must be from 2 to 12, not 13"),
        ("train --rules poker", "unknown rule set 'poker'"),
        ("train --set epochs", "--set takes KEY=VALUE"),
        ("train --seconds soon", "Invalid value for '--seconds'"),
        ("train --seconds 0", "seconds should be greater than 0"),
        ("train --seed -1", "seed should be greater than or equal to 0"),
        ("train --out damaged.safetensors", "is a file, not a folder"),
        ("train --out damaged.safetensors/run", "Not a directory"),
        (f"train --vs {AGENT},mochi", "was made for joker at 2 seats"),
        ("bench", "Missing argument"),
        ("bench mochi --rounds 0", "rounds must be from 1"),
        ("bench mochi --first 4", "first must be from 0 to 3, not 4"),
        ("bench mochi --set epochs=2", "unknown key 'epochs'"),
        ("bench damaged.safetensors --json", "damaged.safetensors is damaged"),
        (f"bench mochi {AGENT}", "was made for joker at 2 seats"),
        ("speed --seconds 0", "--seconds must be above 0"),
        ("replay J4017", "'J4017' is not a deal code"),
        (
            "replay J401739204 --vs mochi",
            "is for joker at 4 seats, but this table plays joker at 2",
        ),
        ("replay X401739204", "give it with --config"),
        ("replay J401739204 --seat 4", "seat must be from 0 to 3"),
        ("replay J401739204 --round 2", "--round must be from 1 to 1"),
        ("replay J401739204 --gif damaged.safetensors", "ends in .gif"),
        ("replay J401739204 --gif nowhere/a.gif", "there is no folder nowhere"),
        ("replay missing.json", "cannot read the replay missing.json"),
        (f"replay {FIXTURES}/replay-format-1.json --vs mochi", "carries its own players"),
        ("play --deal H401739204 --rules joker", "is for hidden at 4 seats"),
        (f"play --vs mochi,{AGENT}", "was made for joker at 2 seats"),
        ("play --deal J201739204 --first 1", "--deal takes no --first"),
        ("bench mochi --suite --vs bruno", "the suite's tables are fixed"),
        ("bench mochi --report damaged.safetensors", "ends in .html"),
        ("bench mochi --threads 0", "threads must be from 1"),
        ("bench optimal", "optimal plays two seats with a public Old Maid"),
        ("bench optimal --vs bruno/rusty", "optimal must face one agent"),
        ("bench optimal --vs bruno --set fan=sorted", "it needs a shuffled fan"),
        (f"tournament {AGENT} --players 3", "was made for joker at 2 seats"),
        ("solve --vs mochi,mochi,mochi,mochi", "beyond the solver: it reaches 4 seats, not 5"),
        ("solve --rules jackass", "positions, and the limit is 2,500,000"),
        ("solve --set packs=2", "classes all of two cards, or all of four"),
        ("solve --set late_discard=true", "pairs discarded at the deal"),
        ("solve --set max_draws=50", "max_draws of at least 1,000"),
        ("solve --vs bruno/rusty/mochi,bruno/rusty,bruno/rusty", "12 line-ups"),
        ("play --deal J201739204 --set First=1", "--deal takes no --first"),
        ("record bruno --deal J201739204 --first 1 --out a.parquet", "--deal takes no --first"),
        ("record bruno --deal J201739204 --seed 1 --out a.parquet", "--deal takes no --seed"),
        ("exploit mochi --set first=0", "takes no first"),
        ("exploit mochi --players 13", "seats must be from 2 to 12"),
        ("exploit mochi --players 3 --set eval_rounds=0", "eval_rounds cannot be 0"),
        ("exploit reader --players 3", "reader was made for joker at 2 seats"),
        ("bench mochi --vs self/bruno", "self and past fill seats only in training"),
        ("bench champion --rules classic", "hidden at 2 seats, not for classic at 4 seats"),
        ("train --resume", "there is no run to resume in runs/train"),
        ("train --resume --overwrite", "give one"),
        ("plot nowhere", "cannot read the config nowhere/config.toml"),
        ("plot nowhere --out damaged.safetensors", "ends in .png"),
        ("plot nowhere --by hours", "unknown axis 'hours'"),
        ("speed --race -1", "--race must be from 0"),
        ("exploit optimal", "as in optimal-vs-bruno"),
        ("tournament --set first=0", "takes no first"),
        ("shuffle", "No such command 'shuffle'"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_command(refused, arguments, cause):
    Path("damaged.safetensors").write_bytes(AGENT.read_bytes()[:-9])
    refused(cause, *arguments.split())


def test_a_flag_that_has_no_effect_is_pointed_out(command):
    Path("sized.py").write_text("from torch.nn import Identity as Net")
    sweep = "sweep", "--network", "sized:Net", "--seeds", 1, "--out", "s", "--dry-run"
    assert "vs only counts them" in command("exploit", "mochi", "--set", "vs=bruno").err
    assert "hidden_sizes has no effect" in command(*sweep, "--grid", "hidden_sizes=[8],[16]").err
    assert (
        command(*sweep, "--vs", "bruno", "--vs=rusty").err == "oldmaid: only the last --vs counts\n"
    )


def test_a_pool_can_be_a_table_of_weights_and_is_stored_as_one():
    config = TrainConfig(vs=[{"bruno": 3, Habit(0.123456789): 0.5, "self": 0.5}])
    for again in config, TrainConfig(**config.as_keywords()):
        (pool,) = again.table.opponents_in_training()
        assert (pool.members[1], pool.chances) == (Habit(0.123456789), [0.75, 0.125, 0.125])


@pytest.mark.parametrize("weight", [np.float32(0.3), Fraction(1, 3)])
def test_stored_weights_draw_the_same_lots(weight):
    config = TrainConfig(vs=[{"bruno": weight, "rusty": 1}])
    stored = TrainConfig(vs=tomllib.loads(config.as_toml())["vs"])
    (given,), (read,) = config.table.opponents(), stored.table.opponents()
    assert given.lots == read.lots


@pytest.mark.parametrize("key", ["vs", "mix"])
def test_the_order_of_weights_is_a_change_and_that_of_a_habits_keys_is_none(key):
    def both_orders(table):
        for vs in [table], [dict(reversed(table.items()))]:
            yield TrainConfig(vs=vs) if key == "vs" else TrainConfig(mix=[{"vs": vs}])

    (change,) = changes(*both_orders({"bruno": 1, "rusty": 2}))
    assert change.startswith(f"{key} was")
    assert not changes(*both_orders({"raise_old_maid": 0.5, "raise_plain": 0.25}))
