import json

import pytest

from runs import settings

QUICK = settings(tables=1024, minibatch=2048, eval_rounds=0, validations=0)


def exploit(command, *arguments):
    return json.loads(command("exploit", *arguments, "--json").out)


@pytest.mark.slow
def test_a_league_mends_an_exploitable_agent_and_the_entropy_bonus_alone_does_not(command):
    small = "--rules", "black-peter-32", "--set", "pairs_by=rank"  # quick to solve
    command("train", *QUICK, *small, "--vs", "rusty", "--steps", 100_000, "--out", "start")
    onward = *QUICK, *small, *settings(start_from="start", entropy_bonus=0.5), "--steps", 1_500_000
    command("train", *onward, "--vs", "self/past", "--out", "league")
    command("train", *onward, "--vs", "rusty", "--out", "control")
    start, league, control = (
        exploit(command, run, *small)["exploitability"] for run in ("start", "league", "control")
    )
    assert league < 0.04 < 0.1 < min(start, control)


@pytest.mark.slow
def test_a_trained_reply_gives_a_bound_just_under_the_exact_value(command):
    # The solver does not take a cap on draws this low, though hardly a round reaches it.
    chosen = *QUICK, *settings(max_draws=500, eval_rounds=20_000), "--steps", 300_000
    bound = exploit(command, "bruno", *chosen)
    trained = bound["replies"]["trained"]["last_rate_ci95"]
    assert not bound["exact"]
    assert bound["exploitability"] == pytest.approx(0.5 - bound["reply_last_rate_ci95"][1])
    assert (
        0.33 < 0.5 - trained[1] <= bound["exploitability"] < 0.364673 + 0.005
    )  # four standard errors in all


@pytest.mark.parametrize(
    ("arguments", "seats"),
    [("reader", 2), ("mochi --players 5", 5), ("champion --set vs=mochi,mochi --rules hidden", 3)],
)
def test_beyond_the_solver_it_says_that_it_gives_a_lower_bound(command, arguments, seats):
    tiny = *settings(tables=64, eval_rounds=500), "--steps", 1
    said = command("exploit", *arguments.split(), *tiny).out
    assert "This is a lower bound" in said
    assert f"{seats} seats" in said
    assert f"by chance is {1 / seats:.4f}" in said


def test_an_agent_made_for_more_seats_is_exploited_at_its_own_table(command):
    tiny = *settings(tables=64, eval_rounds=100), "--steps", 1
    command("train", *tiny, "--vs", "mochi,mochi", "--set", "validations=0", "--out", "run")
    assert exploit(command, "run", *tiny)["players"] == 3
