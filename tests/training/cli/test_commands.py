"""`oldmaid replay`, `play` and `rules`."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import simulator
from helpers import ROOT, vector
from oldmaid import Replay


def test_a_code_from_a_batch_tells_the_round_that_was_played(command):
    envs = vector(3, rules="classic", opponents=["rusty", "bruno"], fan="sorted")
    seen, _ = envs.reset(seed=0)
    code, ended = envs.deal_codes()[2], [False] * 3
    while not ended[2]:
        seen, _, ended, _, info = envs.step(seen["action_mask"].argmax(axis=1))
    Path("first_legal.py").write_text(
        "import numpy as np\nclass Agent:\n    def probabilities(self, seen, masks):\n"
        "        return np.eye(masks.shape[1])[masks.argmax(axis=1)]\n"
    )
    ran = command("replay", code, "first_legal:Agent", "--vs", "rusty,bruno", "--set", "fan=sorted")
    assert ran.out.splitlines()[-3:][info["place"][2] - 1].split()[1:3] == [
        "first_legal:Agent",
        "(0)",
    ]
    assert ran.out.count(" drew ") == envs._tables.batch.tables[2]["draws"]


def test_a_saved_replay_tells_the_same_and_makes_a_gif(command):
    from_code = command("replay", " j201739204", "rusty", "--seat", 1, "--save", "a.json").out
    assert command("replay", "a.json", "--seat", 1, "--gif", "a.gif").out == from_code
    assert command("replay", "a.json").out != from_code
    with Image.open("a.gif") as animation:
        said = len(re.findall(r"\d\. .* drew|\) raised", from_code))
        assert (animation.size, animation.n_frames) == ((960, 640), said + 2)


def test_a_later_round_of_a_match_has_a_code_of_its_own(command):
    third = command("replay", "P301739204", "--set", "match_rounds=5", "--round", 3).out
    assert third.startswith("Deal P32")
    assert command("replay", third.split()[1]).out == third


def test_a_users_own_rule_set_reaches_every_command(command):
    config = "--config", ROOT / "configs" / "own-pack.toml"
    assert "holding Fox" in command("replay", "X301739204", *config).out
    assert "farmyard, seat 0 against bruno, Habit(" in command("bench", "mochi", *config).out


@pytest.fixture
def sitting(command, monkeypatch, capsys):
    """Plays some rounds as a person who always raises their last card and draws slot 0."""

    def play(rounds, *arguments):
        screen = []

        def answer():
            screen.append(text := capsys.readouterr().out)
            if "Play again?" in text:
                return "Y" if "".join(screen).count("Play again?") < rounds else "no"
            if "Draw from" in text:
                return " 0"
            return re.findall("Your hand: (.*)", text)[-1].split()[-1].lower()

        monkeypatch.setattr("builtins.input", answer)
        last = command("play", *arguments).out
        return "".join(screen) + last

    return play


def test_a_sitting_tells_of_stakes_and_asks_for_no_raise_where_there_is_none(sitting):
    staked = sitting(6, "--vs", "Habit(0, 1, 0, 1)", "--seed", 1, "--set", "stake=0.25")
    assert re.search(r"The raised card was plain: .* paid .* 0\.25\.", staked)
    plain = sitting(3, "--vs", "bruno", "--seed", 1, "--set", "raising=false")
    assert "raised" not in plain
    assert "Cards held by" in plain


def test_a_sitting_keeps_the_streak_and_its_rounds_replay(sitting):
    screen = sitting(8, "--vs", "bruno/rusty,mochi", "--seed", 1, "--replays", "kept")
    codes = re.findall(r"Deal code: (\w+)", screen)
    assert [(int(code[2]) - int(codes[0][2])) % 3 for code in codes] == [0, 1, 2, 0, 1, 2, 0, 1]
    streak, streaks = 0, []
    for code in codes:
        story = Replay.load(f"kept/{code}.json").tell(seat=0)
        assert all(line.strip() in screen for line in story.splitlines())
        streak = 0 if " last  you" in story else streak + 1
        streaks.append(streak)
    assert 0 in streaks
    assert list(map(int, re.findall(r"Not-last streak: (\d+)", screen))) == streaks
    assert screen.endswith(
        f"came last in {streaks.count(0)}. Best not-last streak: {max(streaks)}.\n"
    )
    assert "you (0) raised" in screen
    assert "bruno/rusty (1)" in screen


@pytest.mark.parametrize(
    ("flags", "numbers"), [((), [1, 2, 3]), (("--set", "match_rounds=2"), [1, 2, 1])]
)
def test_a_sittings_replays_say_their_match_and_when_they_ended(sitting, flags, numbers):
    codes = re.findall(
        r"Deal code: (\w+)", sitting(3, "--vs", "bruno", "--replays", "kept", *flags)
    )
    kept = sorted(map(Replay.load, Path("kept").iterdir()), key=lambda replay: replay.ended)
    assert [(replay.deal, replay.round) for replay in kept] == [*zip(codes, numbers, strict=True)]
    assert len({replay.match for replay in kept}) == numbers.count(1)


@pytest.mark.slow
def test_a_truncated_round_counts_for_a_person_who_was_out(sitting):
    screen = sitting(
        24, "--vs", "mochi,mochi", "--seed", 1, "--set", "max_draws=18", "--replays", "kept"
    )
    stories = [Replay.load(path).tell(seat=0) for path in Path("kept").iterdir()]
    placed = [story for story in stories if re.search(r"you \(0\) went out| last  you", story)]
    assert len(stories) > len(placed) > sum(" last  " in story for story in placed)
    assert f"Rounds finished: {len(placed)}." in screen


def test_the_card_set_aside_is_shown_only_at_the_end(sitting):
    during, _, after = sitting(1, "--deal", "H201739204").partition("The card set aside was ")
    assert after[:2] not in during


def test_a_mistake_at_the_prompt_is_asked_again_and_the_end_of_input_quits(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("9\n²\n0\njoker\n"))
    screen = command("play", "--deal", "H201739204").out
    assert screen.count("Type a slot from 0 to 4.") == 2
    assert "You do not hold 'joker'" in screen
    assert "Rounds finished: 0" in screen


def test_rules_lists_every_rule_set(command):
    listed = json.loads(command("rules", "--json").out)["rule_sets"]
    assert [one["name"] for one in listed] == list(simulator.RULE_SETS)
    assert [one["cards"] for one in listed] == [53, 51, 51, 51, 31, 37, 31, 31, 51, 51]
    assert [one["old_maid"] for one in listed if one["pairs_by"] == "colour"] == ["Q♠", "J♠", "J♥"]
    assert re.search(r"merry-matches +M +31 +picture +- +Mistress Mary", command("rules").out)


def test_help_imports_nothing_heavy():
    arguments = [sys.executable, "-X", "importtime", "-m", "oldmaid_training", "--help"]
    ran = subprocess.run(arguments, check=True, capture_output=True, text=True)
    assert "train" in ran.stdout
    assert not re.search(r"\| +(numpy|numba|torch|oldmaid)$", ran.stderr, re.MULTILINE)
