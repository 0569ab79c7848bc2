"""The suite, the tournament, the web page and CSV."""

import csv
import html
import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from helpers import FIXTURES, within_sampling_error
from oldmaid.agents import BOTS
from oldmaid.agents.lots import as_pool
from oldmaid_agents.solver.solve import solve
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.suites import SUITES, SuiteTable

AGENT = FIXTURES / "agent-format-1.safetensors"


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.mark.slow
def test_suite_1_and_its_score(command):
    flags = "--suite", "--rounds", 20_000, "--json", "--csv", "suite.csv"
    shown = json.loads(command("bench", "mochi", "rusty", *flags).out)
    tables = {table["name"]: table for table in shown["tables"]}
    assert shown["suite"] == 1
    assert [table["seed"] for table in tables.values()] == [*range(8)]
    scored = [t for t in tables.values() if not t["control"]]
    for agent, score in enumerate(shown["scores"]):
        rates = [(len(t["vs"]) + 1) * t["results"][agent]["last_rate"] for t in scored]
        assert score["score"] == pytest.approx(sum(rates) / 6)
    low, high = shown["scores"][0]["score_ci95"]
    exact = (1 + 1 + 3 * 0.266203 + 4 * 0.208801 + 1 + 1) / 6
    assert abs(shown["scores"][0]["score"] - exact) < high - low < 0.03
    assert {float(row["suite_score"]) for row in rows_of("suite.csv")} == {
        s["score"] for s in shown["scores"]
    }


def test_a_truncated_round_or_a_missed_table_voids_the_score(command, with_tables):
    short = SuiteTable({"vs": "mochi", "max_draws": 12}, control=True)
    with_tables(1, {"short": short, "three": SUITES[1].tables["three-seats"]})
    ran = command("bench", "mochi", AGENT, f"{AGENT}+bruno", "--suite", "--rounds", 200)
    assert "mochi has no score: rounds were truncated at short." in ran.out
    assert f"{AGENT} has no score: it cannot play three." in ran.out
    assert f"{AGENT}+bruno has no score: rounds were truncated" in ran.out


def test_who_beats_whom(command):
    flags = "--rounds", 20_000, "--json", "--csv", "t.csv"
    shown = json.loads(command("tournament", "optimal", AGENT, "Rusty", *flags).out)
    assert shown["agents"] == ["optimal", str(AGENT), "Rusty", "bruno", "mochi"]
    verdicts = ["".join(m["verdict"][:2] if m else "--" for m in row) for row in shown["matrix"]]
    assert verdicts[2] == "lolo--wile"
    assert verdicts[0] == "--wiwiwile"
    rusty, bruno = shown["matrix"][2][3], shown["matrix"][3][2]
    assert within_sampling_error(rusty["last_rate"], 0.254264, 20_000)
    assert rusty["last_rate"] + bruno["last_rate"] == pytest.approx(1)
    assert len(rows_of("t.csv")) == 5 * 4
    assert "in every other seat" in command("tournament", "--players", 3, "--rounds", 100).out


@pytest.mark.slow
def test_the_reports_matrix_spreads_the_first_seat_even_where_the_benchmark_fixes_it(command):
    flags = "--vs", "mochi,mochi,mochi", "--first", 0, "--rounds", 4000, "--report", "page.html"
    command("bench", "mochi", *flags)
    page = Path("page.html").read_text("utf-8")
    mochis_row = page.rpartition("<tr><td>mochi</td>")[2].partition("</tr>")[0]
    rates = [float(rate) for rate in re.findall(r">(0\.\d+) ", mochis_row)]
    for rate, bot in zip(rates, ("bruno", "rusty"), strict=True):
        spread = solve(TableConfig().game(), BOTS["mochi"], [as_pool(BOTS[bot])] * 3).last_rate
        assert within_sampling_error(rate, spread, 4000)


def test_no_table_repeats_another_and_no_column_is_empty(command):
    two, three = (
        command("bench", "rusty", "--vs", vs, "--rounds", 50).out for vs in ("mochi", "bruno,rusty")
    )
    assert ("places" in two, " gain " in two) == (False, False)
    assert ("places" in three, " gain " in three) == (True, True)


@pytest.mark.parametrize(
    "table",
    [("--vs", "bruno/mochi", "--set", "match_rounds=3"), ("--vs", "bruno", "--set", "fan=sorted")],
)
def test_the_report_stands_alone_and_its_losses_replay(command, table):
    name = "=<img src=x>'; $(a) {{7*7}}&.safetensors"
    shutil.copy(AGENT, name)
    flags = "--rounds", 600, "--report", "page.html", "--csv", "rows.csv", "--json"
    results = json.loads(command("bench", name, "rusty", *table, *flags).out)["results"]
    page = Path("page.html").read_text("utf-8")
    assert "<img" not in page
    assert name in html.unescape(page)
    assert not re.search(r"<script|<link|https?:|url\(", page)
    for part in (
        "takes the raised card",
        "Who beats whom",
        *(f"{r['last_rate']:.4f}" for r in results),
    ):
        assert part in page
    assert page.count('class="interval"') == 2
    assert page.count('<line class="best"') == 2 * ("fan=sorted" not in table)

    replays = re.findall(r"oldmaid replay [^<\n]*", page)
    assert len(replays) == 6
    for line in replays:
        story = command(*shlex.split(html.unescape(line))[1:]).out
        assert re.search(r"^ last  .* \(0\)", story, re.M)
    rows = rows_of("rows.csv")
    assert [row["agent"] for row in rows] == [f"'{name}", "rusty"]
    assert [float(row["last_rate"]) for row in rows] == [r["last_rate"] for r in results]


def test_a_report_with_no_finished_round_and_one_of_the_suite(command, with_tables):
    command("bench", "mochi", "--set", "max_draws=1", "--rounds", 9, "--report", "none.html")
    assert "It never came last" in Path("none.html").read_text("utf-8")
    with_tables(1, {n: SUITES[1].tables[n] for n in ("mochi", "unknown-bot")})
    command("bench", "bruno", "--suite", "--rounds", 100, "--report", "suite.html")
    page = Path("suite.html").read_text("utf-8")
    assert "mochi (control)" in page
    assert (
        "(0)  reward -1"
        in command(*shlex.split(re.findall("oldmaid (replay [^<\n]*)", page)[-1])).out
    )


def test_the_stored_logs_of_a_run_are_drawn(command):
    shutil.copytree(FIXTURES / "logs-format-1", "run")
    command("plot", "run", "--figure", "take_rate,validation_last_rate", "--out", "a.svg")
    assert Path("a.svg").read_text().count('id="axes_') == 2
