import json
import re

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oldmaid
from helpers import FIXTURES, Wrapped, games, generator, play_out, random_legal, single
from oldmaid import InputError, Replay
from oldmaid.agents import BOTS
from oldmaid.replay.file import narrate

STORED = FIXTURES / "replay-format-1.json"
FORFEITS = pytest.mark.filterwarnings("ignore:a masked-out action")


def outcome(replay):
    *_, (narrator, _) = narrate(replay, None)
    return [seat.place or 0 for seat in narrator.scene.seats]


@FORFEITS
@given(games(), st.integers(0, 2**32), st.integers(1, 3), st.sampled_from([0, 0, 0.03, 0.5]))
def test_every_round_of_an_episode_replays_to_its_places(game, seed, rounds, blunders):
    env, rng = (
        oldmaid.env(**game[0], match_rounds=rounds, max_draws=[2, 60][seed % 2]),
        generator(seed),
    )
    env.reset(seed=seed)

    def choose(_, seen):
        return random_legal(seen["action_mask"] ^ (rng.random() < blunders), rng)

    _, infos = play_out(env, choose)
    replays = [Replay(**json.loads(replay.model_dump_json())) for replay in env.replays()]
    places = [outcome(replay) for replay in replays]
    assert replays[-1].deal == env.deal_code()
    assert places[-1] == [info["place"] for info in infos]
    lasts = [sum(one[seat] == len(infos) for one in places) for seat in range(len(infos))]
    assert lasts == [info["lasts"] for info in infos]


class Grudge(Wrapped):
    """Its moves depend on the tallies of earlier rounds."""

    def probabilities(self, observations, masks):
        wary = (observations[:, -5] > 0.6)[:, None]
        bruno, rusty = (
            BOTS[name].probabilities(observations, masks) for name in ("bruno", "rusty")
        )
        return wary * rusty + ~wary * bruno


def test_a_single_seats_replays_include_the_opponents_moves_and_memories():
    env, rng = single(pool=[Grudge(None, memory=True)], players=2, match_rounds=12), generator()
    seen, info = env.reset(seed=3)
    assert env.replays() == []
    codes, places = [env.deal_code()], []
    while info["rounds"] < 12:
        seen, *_, info = env.step(random_legal(seen["action_mask"], rng))
        if info["rounds"] > len(places):
            codes.append(env.deal_code())
            places.append(info["place"])
    assert [replay.deal for replay in env.replays()] == codes[:-1]
    assert [outcome(replay)[0] for replay in env.replays()] == places


def test_chosen_hands_are_saved_and_told(tmp_path):
    env = oldmaid.env(players=3, rules="hidden", fan="sorted")
    env.reset(seed=0, options={"hands": [["2c", "9H"], ["2D"], ["9s", "KD"]]})
    for action in (env.layout.raise_action("K"), 15, 0, 14, 0, 14):
        env.step(action)
    play_out(env, lambda *_: env.act("mochi"))
    env.replays()[0].save(tmp_path / "round.json")
    replay = Replay.load(tmp_path / "round.json")
    assert replay == env.replays()[0]
    assert replay.tell().splitlines()[5:] == [
        "     player_2 (2) raised K♦, in slot 1.",
        "  1. player_0 (0) drew K♦ from player_2 (2), the raised slot 1.",
        "  2. player_1 (1) drew 2♣ from player_0 (0), slot 0, and paired it with 2♦.",
        "     player_1 (1) went out 1st.",
        "  3. player_2 (2) drew 9♥ from player_0 (0), slot 0, and paired it with 9♠.",
        "     player_2 (2) went out 2nd.",
        "",
        "  1st  player_1 (1)  reward +0.5",
        "  2nd  player_2 (2)  reward +0.5",
        " last  player_0 (0)  reward -1, holding K♦",
        "The card set aside was K♣.",
    ]
    during, _, after = replay.tell(seat=1).partition("went out 2nd")
    assert "raised a card, in slot 1" in during
    assert not re.search("K[♦♣]", during)
    assert "K♦" in after


def test_the_first_format_still_opens():
    assert outcome(Replay.load(STORED)) == [1, 4, 3, 2]
    assert outcome(Replay.load(FIXTURES / "replay-format-1-hands.json")) == [3, 1, 2]


def test_a_replay_as_people_save_it_reads_the_same(tmp_path):
    text = STORED.read_text().replace("J4", " j4").replace('"joker"', '"Joker "')
    text = (
        text.replace('"moves"', '"Moves "')
        .replace('"rules"', '"RULES"')
        .replace('"mochi"', '" mochi "')
    )
    (tmp_path / "a b.JSON").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Replay.load(tmp_path / "a b.JSON").tell() == Replay.load(STORED).tell()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: r["moves"].pop(), "cut short: after 51 moves, seat 2 is to play"),
        (lambda r: r["moves"].append(0), "too long: the round ends at move 52, with 1 left"),
        (lambda r: r["moves"].insert(1, 28), "move 2 is illegal: seat 0 can play [15, 16"),
        (lambda r: r["moves"].insert(0, -1), "move 1 is illegal"),
        (lambda r: r["moves"].insert(0, "0"), "moves.0 should be a valid integer"),
        (lambda r: r.update(moves=[0] * 100_001), "moves should have at most 100000 items"),
        (lambda r: r.update(format=4), "it has format 4, and this release reads up to 3"),
        (lambda r: r.update(coaches=["sharp"]), "coaches must have an entry for each move"),
        (lambda r: r.update(at_random=[-1]), "at_random must hold indices of moves"),
        (lambda r: r.update(ended="2026-01-02T03:04:05"), "ended should have timezone"),
        (lambda r: r.pop("format"), "no format version"),
        (lambda r: r.pop("moves"), "moves is missing"),
        (lambda r: r.pop("deal"), "either a deal code, or hands"),
        (lambda r: r.update(forfeits=[1]), "no turns at which to forfeit"),
        (lambda r: r["players"].pop(), "is for joker at 4 seats"),
        (lambda r: r["options"].update(rules="poker"), "unknown rule set 'poker'"),
        (lambda r: r.update(notes="x" * 2**22), "over the limit of 4 MB"),
    ],
)
def test_a_bad_replay_is_refused_with_the_cause(tmp_path, change, cause):
    stored = json.loads(STORED.read_text())
    change(stored)
    (tmp_path / "bad.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=re.escape(cause)):
        Replay.load(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (STORED.read_bytes()[:-20], "cut short, or is not JSON"),
        (b"[" * 100_000, "cut short, or is not JSON"),
        (b"[]", "should hold named fields"),
        (STORED.read_text().encode("utf-16"), "save it as UTF-8"),
    ],
    ids=["cut", "deep", "list", "utf-16"],
)
def test_a_file_that_is_no_replay_is_refused(tmp_path, data, cause):
    (tmp_path / "bad.json").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        Replay.load(tmp_path / "bad.json")


@pytest.mark.parametrize("fault", ["a coin of its own", "changed since"])
def test_an_opponent_that_does_not_repeat_its_moves_gives_no_false_replay(fault):
    coin, choice = np.random.default_rng(0), [0]

    def opponent(view):
        tosses = fault == "a coin of its own"
        return coin.choice(view.legal_actions) if tosses else view.legal_actions[choice[0]]

    for seed in range(10):
        env, choice[0], over = (
            gymnasium.make("oldmaid:OldMaid-v0", opponents=[opponent] * 3),
            0,
            False,
        )
        observation, _ = env.reset(seed=seed)
        while not over:
            observation, _, over, _, _ = env.step(observation["action_mask"].argmax())
        if fault == "changed since":
            assert len(env.unwrapped.replays()) == 1
            choice[0] = -1
        with pytest.raises(InputError, match="did not repeat its moves"):
            env.unwrapped.replays()
