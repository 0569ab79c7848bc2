"""The guard's promise, solved exactly on a tiny pack, and its use as an ordinary agent."""

import numpy as np
import pytest

import oldmaid
import oldmaid_agents
from helpers import FIXTURES, Uniform, Wrapped, random_legal, slow
from oldmaid import AgentError, Habit, InputError, Style
from oldmaid.agents.origin import digest_of, files_of
from oldmaid.agents.players import seat_agent
from oldmaid.engine.codes import NONE, OVER, PASS, RAISE
from oldmaid.game import Game
from oldmaid.rules.options import Options
from oldmaid.tables.lone import LoneTable
from oldmaid.tables.openings import parse_hands
from oldmaid.tables.play import Tables
from oldmaid_agents import guard
from oldmaid_agents.duel import guard as guarding
from oldmaid_agents.duel import purse
from oldmaid_agents.duel.equilibrium import mixes
from oldmaid_agents.duel.lookahead import OLD_MAID, PASSED, PLAIN, TAKEN, Lookahead
from oldmaid_agents.tabular import DuelPosition
from oldmaid_training import exploit
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation import benchmark

PETS = oldmaid.Rules(pictures=[["Cat", "Cat"], ["Dog", "Dog"], ["Flea"]])
RISK, ROUNDS = 0.1, 2
FREE_DRAWS, MAX_DRAWS = 3, 6  # so few that the whole match can be gone through


class Fickle:
    """An agent with a state, which swaps two opposite habits at every move."""

    def initial_state(self, count):
        return np.zeros((count, 1), np.bool_)

    def step(self, observations, masks, state):
        habits = Habit(1, 0, 0), Habit(0, 1, 1, 1)
        return np.where(state, *(one.probabilities(observations, masks) for one in habits)), ~state


class Random:
    """Any wishes at all, of which many are sure of one action."""

    def __init__(self, generator):
        self.generator = generator

    def probabilities(self, observations, masks):
        powers = self.generator.choice([1, 8, 60], (len(masks), 1))
        weights = masks * self.generator.uniform(0.1, 1, masks.shape) ** powers
        return weights / weights.sum(axis=1, keepdims=True)


STYLE = Style("read", Habit(0.1, 0.8, 0.9), Habit(0.8, 0.1, 0.1), span="few")
RECKLESS = {"honest": Habit(1, 0, 0), "sly": Habit(0, 0.8, 1, 1), "fickle": Fickle()}


def best_reply(agent, stake):
    """What seat 1 can expect a round, at best, if it knows all but the agent's next random number.

    It plays the engine's own table, by every move and every card. The second round is the first
    with the seats exchanged, so the game's value is 0.
    """
    game = Game(Options(rules=PETS, stake=stake, history=1, max_draws=MAX_DRAWS), 2)
    agent = seat_agent(agent, game.changed(match_rounds=ROUNDS))
    layout, known = agent.layout, {}

    def begin(table, number, state):
        hands = [["Cat", "Dog", "Flea"], ["Cat", "Dog"]][:: 1 - 2 * number]
        rows, first = table.rows, np.array([1 - number])
        table.batch.start(rows, rows, first, parse_hands(hands, game)[None], new_match=not number)
        table.advance(rows, np.array([NONE]))
        table.batch.in_play()["tables.acted"][:] = 3  # so that neither seat has to wait
        return worth(table, number, state)

    def asked(table, state):
        seen = table.observe(0, layout)
        probs, state = agent.step(seen["observation"][None], seen["action_mask"][None], state)
        return probs[0], state

    def raised(table, action):
        (table := table.clone()).play(action)
        table.batch.move_raised_card(NONE if action == PASS else 0)
        return table

    def drawn(table, take, number, state):
        """The mean over the cards, if the drawer takes a raised one with this chance."""
        fan, card = table.batch.hands(0)[table.record["giver"]], table.record["raised_card"]
        if card < 0 or len(fan) == 1:
            take = 1 / len(fan)
        total = 0.0
        for one in fan:
            if chance := take if one == card or card < 0 else (1 - take) / (len(fan) - 1):
                (after := table.clone()).force_draw(int(one != card), one)
                total += chance * (after.rewards()[1] + worth(after, number, state))
        return total

    def worth(table, number, state):
        if table.record["phase"] == OVER:
            ends = number + 1 == ROUNDS or table.record["truncated"]
            return 0.0 if ends else begin(table.clone(), number + 1, state)
        # Its books once it has settled the latest draw, and all that tells two positions apart.
        settled = asked(table if table.record["giver"] == 0 else raised(table, PASS), state)[1]
        purse_now, own_state = (
            guarding.books_in(settled)["purse"][0],
            settled[0, purse.BOOKS.itemsize :],
        )
        key = (
            *table.record["sizes"],
            number,
            table.record["draws"],
            round(purse_now, 9),
            *own_state,
        )
        if key not in known:
            known[key] = (as_drawer if table.record["giver"] == 0 else as_giver)(
                table, number, state
            )
        return known[key]

    def as_drawer(table, number, state):
        probs, state = asked(table, state)
        offers = [(probs[action], raised(table, action)) for action in np.flatnonzero(probs)]
        return max(sum(p * drawn(one, take, number, state) for p, one in offers) for take in (0, 1))

    def as_giver(table, number, state):
        def reward(action):
            probs, after = asked(offer := raised(table, action), state)
            return drawn(offer, probs[layout.draw_action(0)], number, after)

        return max(map(reward, np.flatnonzero(table.observe(1)["action_mask"])))

    (table := LoneTable(game, [None, None])).reset(seed=0)
    return begin(table, 0, agent.initial_state(1)) / ROUNDS


@pytest.fixture
def short_rounds(monkeypatch):
    monkeypatch.setattr(guarding, "FREE_DRAWS", FREE_DRAWS)
    monkeypatch.setattr(guarding, "safe_mixes", lambda options: np.array([mixes(2, options.stake)]))


@pytest.mark.parametrize(
    ("name", "stake"), [("honest", 0.1), *slow(("honest", 0), ("sly", 0), ("fickle", 0.1))]
)
def test_the_best_reply_of_all_gets_no_more_than_the_risk(short_rounds, name, stake):
    assert 0.5 * RISK < best_reply(guard(RECKLESS[name], RISK), stake) <= RISK


def forgives_half_of_each_loss(due):
    due[due < 0] /= 2


def takes_doubt_for_good_news(due):
    due[:, purse.UNCLEAR] = due[:, [purse.NO, purse.YES]].max(axis=1)


@pytest.mark.parametrize("flaw", [forgives_half_of_each_loss, takes_doubt_for_good_news])
def test_a_flaw_in_the_accounts_breaks_the_promise(short_rounds, monkeypatch, flaw):
    def flawed(terms, books, *rest, revise=purse.revise):
        sound = revise(terms, books, *rest)
        flaw(books["due"])
        return sound

    monkeypatch.setattr(purse, "revise", flawed)
    assert best_reply(guard(RECKLESS["honest"], RISK), stake=0) > RISK


@pytest.mark.parametrize("stake", [0, 0.01, 0.1, 0.3, 1])
def test_each_answers_mean_credit_is_at_most_its_gain_and_no_credit_overdraws(stake):
    """The two facts that the proof needs, at every position of the full pack."""
    game, generator = Game(Options(stake=stake, history=1), 2), np.random.default_rng(0)
    (tables := Tables(game, [None, None], 3000)).reset(seed=0)
    values, layout = Lookahead.of_equilibrium(13, stake), game.layout
    agent = seat_agent(guard(Random(generator)), game)
    for _ in range(6):
        seen, masks = tables.batch.observe(NONE, tables.rows, layout).values()
        state = agent.initial_state(len(seen))
        state[:, :8] = (generator.random((len(seen), 1)) ** 4).view(np.uint8)  # the purse
        probs, state = agent.step(seen, masks, state)
        at, books = DuelPosition.of(layout, seen), guarding.books_in(state)
        due, gains = books["due"].T, values.payoffs[at] - values.values[at][:, None, None]
        always_raises = (seen[:, RAISE] == 1) & (probs[:, PASS] == 0)
        due[purse.UNRAISED, always_raises] = 0
        assert (books["purse"] + due > -1e-9).all()

        rows = (at.gives == 1) & (seen[:, RAISE] == 1) & (probs[:, PASS] < 1)
        honesty = probs[rows, 1 + layout.odd_class] / (1 - probs[rows, PASS])
        for answer in (PASSED, TAKEN):
            bluff, honest = gains[rows][:, [PLAIN, OLD_MAID], answer].T
            assert (due[answer, rows] <= bluff + honesty * (honest - bluff) + 1e-9).all()

        slots = seen[:, layout.parts["raised_slot"]]
        rows = slots.any(axis=1) & (at.holds == 0)
        take = (probs[:, layout.draw_action(0) :] * slots).sum(axis=1)
        for answer in (PLAIN, OLD_MAID):
            clear = take + (1 - take) * (1 if stake else (answer == PLAIN) / at.plain.clip(1))
            credit = clear * due[answer] + (1 - clear) * due[purse.UNCLEAR]
            gain = take * gains[:, answer, TAKEN] + (1 - take) * gains[:, answer, PASSED]
            assert (credit <= gain + 1e-9)[rows].all()
        tables.advance(tables.rows, random_legal(masks, generator))


@pytest.mark.parametrize(
    ("agent", "stake"),
    [(Fickle(), 0.1), *slow((STYLE, 0), (lambda view: view.legal_actions[-1], 0))],
)
def test_any_kind_of_agent_is_safe_from_the_local_reply(agent, stake):
    rounds = 200 if callable(agent) else 1000
    found = exploit(guard(agent, 0.05), stake=stake, match_rounds=10, eval_rounds=rounds)
    assert found.best_reply_reward <= found.upper_bound == 0.05


@pytest.mark.parametrize("agent", [Habit(0.6, 0.1, 0.2), STYLE, Fickle()])
def test_with_enough_to_risk_it_plays_as_its_agent(agent):
    table = {"pool": "test-pool", "players": 2, "rounds": 2000, "match_rounds": 10}
    guarded, alone = (benchmark(one, **table) for one in (guard(agent, 100), agent))
    assert guarded.mean_reward == pytest.approx(alone.mean_reward, abs=0.005)


def test_it_keeps_its_books_if_its_agent_asks_for_more_as_it_sits_down():
    class Late(Uniform):
        def at_table(self, layout):
            return Wrapped(RECKLESS["honest"], memory=True)

    table = {"rounds": 400, "match_rounds": 20}
    late, usual = (
        benchmark("rusty", [guard(one)], **table) for one in (Late(), RECKLESS["honest"])
    )
    assert late.mean_reward == usual.mean_reward


def test_with_no_risk_it_exploits_what_it_is_given():
    table = {"opponents": ["rusty"], "stake": 0.1, "rounds": 4000, "match_rounds": 20}
    guarded, safe = (benchmark(one, **table) for one in ("guard(bayes, 0)", "equilibrium"))
    assert guarded.mean_reward_ci95[0] > safe.mean_reward_ci95[1] + 0.3


def test_past_the_matchs_length_the_allowance_comes_round_by_round():
    agent, env = guard("mochi", 0.25), oldmaid.env(players=2, match_rounds=4, history=1)
    seated = agent.at_table(oldmaid.env(players=2, match_rounds=2).layout)
    state, purses = seated.initial_state(1), []
    env.reset(seed=0)
    for seat in env.agent_iter():
        seen, _, over, *_ = env.last()
        if seat == "player_0" and not over:
            state = seated.step(seen["observation"][None], seen["action_mask"][None], state)[1]
            purses += guarding.books_in(state)["purse"].round(6).tolist()
        env.step(env.act("mochi"))
    assert [*dict.fromkeys(purses)] == [0.5, 0.75, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"players": 3}, "two seats"),
        ({"rules": "hidden"}, "set aside"),
        ({"fan": "sorted"}, "shuffled fan"),
        ({"late_discard": True}, "discarded at the deal"),
        ({"rules": "merry-matches"}, "counters"),
        ({"max_draws": 100}, "truncated"),
        ({"max_draws": 200, "stake": 1}, "truncated"),
    ],
)
def test_it_says_why_it_can_promise_nothing(options, cause):
    with pytest.raises(InputError, match=f"can promise nothing.*{cause}"):
        benchmark(guard("bruno"), **{"players": 2, "rounds": 1} | options)


@pytest.mark.parametrize(
    "options",
    [{"rules": "classic"}, {"order": "give-first"}, {"raising": False, "stake": 1}],
)
@pytest.mark.slow
def test_it_plays_wherever_the_equilibrium_does(options):
    found = exploit("guard(generalist, 0)", match_rounds=5, eval_rounds=1000, **options)
    assert found.best_reply_reward == 0


@pytest.mark.parametrize("scale", [np.nan, 2, -1])
def test_it_does_not_hide_its_agents_fault(scale):
    class Faulty(Uniform):
        def probabilities(self, observations, masks):
            return scale * super().probabilities(observations, masks)

    with pytest.raises(AgentError, match="no distribution"):
        benchmark(guard(Faulty()), players=2, rounds=10)


def test_commands_name_it_in_pools_and_know_its_file():
    file = FIXTURES / "agent-format-2.safetensors"
    vs = f"Guard( {file} , risk=.05)*2/guard({STYLE.name})/guard(sharp,0.2), bruno"
    pool, _ = TableConfig(vs=vs).opponents()
    risks = [seat_agent(agent, Game(Options(), 2)).risk for agent in pool.members[1:]]
    assert (risks, pool.weights) == ([0.1, 0.2], [2, 1, 1])
    assert [agent.name for agent in pool][-1] == "guard(sharp, 0.2)"
    assert files_of([pool]) == [file]
    guarded = pool.members[0]
    assert guarded.name == f"guard({file}, 0.05)"
    assert seat_agent(guarding.unguarded(pool.members[-1]), Game(Options(), 2)).risk is None
    assert len({digest_of([agent]) for agent in (guarded, guard(guarded), guarded.agent)}) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("guard(bruno, -1)", "risk must be"),
        ("guard(bruno, nan)", "risk must be"),
        ("guard(bruno, low)", "must be a number"),
        ("guard(brunno, 0.1)", "did you mean bruno"),
        ("guard(guard(bruno))", "two guards"),
    ],
)
def test_a_bad_name(text, cause):
    with pytest.raises(InputError, match=cause):
        oldmaid_agents.load(text)
