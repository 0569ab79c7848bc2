"""The belief, beside the literal simulator's posterior and the true hands."""

import copy
import dataclasses
import itertools
import math
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest

import oldmaid
import simulator
from helpers import generator, play_some, random_legal, single, slow_but
from oldmaid import Habit, InputError
from oldmaid_agents import belief
from oldmaid_agents.belief import inference

BOTS = ["bruno", "rusty", "mochi"]
HABITS = [(0.5, 0.25, 0.75, 0.125), (0.125, 0.5, 0.25, 0.5), (0.75, 0, None, 0)]
PAIRS = {"pictures": [[name] * 2 for name in "ABCDE"] + [["Peter"]]}
RANKS = {"ranks": ["A", "2", "3"]}
SMALL_TABLES = {
    "pairs": (PAIRS, 4, {}),
    "fours": (RANKS | {"joker": True}, 4, {}),
    "odd three": (RANKS | {"removed": "3♥", "opens": "offer"}, 4, {}),
    "hidden": (RANKS | {"removed": "random"}, 4, {}),
    "hidden pairs": (RANKS | {"removed": "random", "pairs_by": "colour"}, 3, {}),
    "give-first": (PAIRS | {"order": "give-first", "opens": "offer"}, 4, {}),
    "stake": (PAIRS, 3, {"stake": 0.25}),
    "stake, odd three": (RANKS | {"removed": "3♥"}, 4, {"stake": 0.25}),
    "no raising": (RANKS | {"joker": True}, 3, {"raising": False}),
    "two seats": (RANKS | {"removed": "random"}, 2, {}),
}


def every_deal(rules, seats):
    """Each round that a deal can begin, up to suits, and the number of deals that do."""
    pack, class_of = simulator.make_pack(rules, seats)
    piles, dealt = seats + (hidden := rules.get("removed") == "random"), len(pack) - hidden
    quotas = [
        [len(range((s - first) % seats, dealt, seats)) for s in range(seats)] + [1] * hidden
        for first in range(seats)
    ]
    deals, most = [(((),) * piles, 1)], np.max(quotas, axis=0)
    for _, cards in (
        itertools.groupby(pack, class_of.get)
        if "pairs_by" not in rules
        else itertools.groupby(sorted(pack, key=class_of.get), class_of.get)
    ):
        cards = list(cards)
        ways = Counter(
            tuple(sorted(to)) for to in itertools.product(range(piles), repeat=len(cards))
        )
        shares = {
            tuple(
                tuple(c for c, s in zip(cards, to, strict=True) if s == pile)
                for pile in range(piles)
            ): count
            for to, count in ways.items()
        }
        longer = (
            (tuple(map(tuple.__add__, hands, share)), weight * count)
            for hands, weight in deals
            for share, count in shares.items()
        )
        deals = [deal for deal in longer if all(map(int.__le__, map(len, deal[0]), most.tolist()))]
    for (hands, weight), first in itertools.product(deals, range(seats)):
        if list(map(len, hands)) == quotas[first]:
            yield simulator.Round(rules, seats, first, seed=0, hands=hands[:seats]), weight


def plain_sight(parts):
    names = "hand", "hand_sizes", "giver", "drawer", "places", "discards"
    return tuple(int(number) for name in names for number in parts[name])


@cache
def deals_by_sight(table):
    rules, seats, options = SMALL_TABLES[table]
    found = defaultdict(list)
    for game, weight in every_deal(rules | options, seats):
        found[plain_sight(game.seen_by(0, 0))].append((game, weight))
    return found


def secrets_of(game):
    """The classes in each hand, and that of the raised card."""
    hands = (frozenset(map(game.class_of.get, hand)) for hand in game.hands)
    return *hands, game.class_of.get(game.raised_card)


def after_move(games, agrees, own_move):
    """The rounds that follow by one move and agree with what was seen, with their weights."""
    found = {}
    for game, weight in games:
        if game.actor:
            odds = game.habit_odds(HABITS[game.actor - 1])
        else:  # the fan is shuffled, so a slot that is not raised is as good as any other
            odds = dict.fromkeys(game.legal_actions() if game.phase == "draw" else [own_move], 1)
        for action in filter(odds.get, odds):
            following = copy.copy(game)
            following.hands, following.events = [*map(list, game.hands)], []
            following.out, following.pairs = game.out.copy(), game.pairs.copy()
            following.play(action)
            if agrees(following):
                known = found.setdefault(secrets_of(following), [following, 0])
                known[1] += weight * odds[action]
    return list(found.values())


def literal_posteriors(table, seed):
    """Play a round. Before each move, give one seat's view and the literal posterior."""
    rules, seats, options = SMALL_TABLES[table]
    env = oldmaid.env(players=seats, rules=oldmaid.Rules(**rules), history=256, **options)
    env.reset(seed=seed)
    viewer, parts, rng = f"player_{seed % seats}", env.layout.parts, generator(seed)

    def seen():
        return {name: env.observe(viewer)["observation"][where] for name, where in parts.items()}

    def agrees(game):
        if not game.events:
            return (game.raised_slot is None) == (view.raised_slot is None)
        (witness := simulator.Witness(0, game)).watch(game.events[-1])
        return witness.history(1) == latest

    games, view = deals_by_sight(table)[plain_sight(seen())], env.view(viewer)
    while view.phase in ("raise", "draw") and len(view.events) < 30:
        total = sum(weight for _, weight in games)
        posterior = Counter()
        for game, weight in games:
            posterior[secrets_of(game)] += float(weight / total)
        yield view, posterior
        if steps := (int(env.agent_selection[-1]) - seed) % seats:
            action = env.act(Habit(*HABITS[steps - 1]))
        else:
            action = int(random_legal(env.last()[0]["action_mask"], rng))
        env.step(action)
        view, latest = env.view(viewer), seen()["history"][:12].tolist()
        games = after_move(games, agrees, action)


def habits_at(view):
    return [Habit(*habit) for habit in HABITS[: view.layout.seats - 1]]


@pytest.mark.parametrize("table", slow_but(["fours", "stake"], SMALL_TABLES))
def test_it_is_the_literal_simulators_posterior(table):
    doubts = 0
    for view, posterior in itertools.chain(
        *(literal_posteriors(table, seed) for seed in range(24))
    ):
        holds, old_maid = 0, 0
        for (*hands, _), chance in posterior.items():
            held = np.array([[name in hand for name in view.layout.classes] for hand in hands])
            holds, old_maid = holds + chance * held, old_maid + chance * held @ (held.sum(0) % 2)
        found = belief(view, habits_at(view))
        np.testing.assert_allclose(found.holds, holds, atol=1e-12)
        np.testing.assert_allclose(found.old_maid, old_maid, atol=1e-12)
        doubts += len(posterior) > 1
    assert doubts >= 10


@pytest.mark.parametrize("table", slow_but([], ["stake", "pairs", "hidden", "odd three"]))
def test_samples_agree_with_the_view_and_follow_the_posterior(table):
    positions = itertools.chain(*(literal_posteriors(table, seed) for seed in range(12)))
    raised = (found for found in positions if found[0].giver and found[0].raised_slot is not None)
    view, posterior = max(raised, key=lambda found: len(found[1]))
    found, counts, samples = belief(view, habits_at(view)), Counter(), 600
    for seed in range(samples):
        guess = found.sample(seed)
        hands = [frozenset(guess.view(seat).hand) for seat in guess.possible_agents]
        card = guess.state().reshape(-1)[-2 * len(view.layout.classes) :].argmax()
        counts[*hands, view.layout.classes[card]] += 1
    assert guess.view("player_0") == view
    assert np.array_equal(guess.state(), found.sample(seed).state())
    assert counts.keys() <= posterior.keys()
    surprise = sum((counts[k] - samples * p) ** 2 / (samples * p) for k, p in posterior.items())
    assert len(posterior) > 4
    assert surprise < len(posterior) + 4 * math.sqrt(2 * len(posterior))


def test_a_sample_plays_on_to_the_end_and_can_be_believed_in_again():
    env = oldmaid.env(players=4, history=256, memory=True)
    env.reset(seed=3)
    for _ in range(21):
        env.step(env.act("bruno"))
    guess = belief(view := env.view("player_2"), ["bruno"] * 3).sample(7)
    assert guess.view("player_0") == view
    while (action := guess.act("bruno")) is not None:
        held = np.isin(guess.layout.classes, guess.view("player_1").hand)
        assert belief(guess.view("player_0"), ["bruno"] * 3).holds[1, held].all()
        guess.step(action)
    assert sorted(info["place"] for info in guess.infos.values()) == [1, 2, 3, 4]


def without_raises(view):
    events = (dataclasses.replace(event, raised=False, taken=False) for event in view.events)
    return belief(dataclasses.replace(view, events=tuple(events), raised_slot=None), ["mochi"] * 3)


def worst_miscalibration(believe, rounds):
    """In standard errors, over bands of the chance and by whether the seat raised in its latest
    offer. Rounds are independent, and the decisions of one round are not."""
    env, rng = single(opponents=BOTS, history=256, labels=True), generator()
    errors = np.zeros((rounds, 2, 5))
    for number in range(rounds):
        (seen, info), over = env.reset(seed=number), False
        while not over:
            if rng.random() < 0.2 and (view := env.view()).phase != "wait":
                raised = {event.giver: event.raised for event in view.events}
                for seat, chance in enumerate(believe(view).old_maid[1:], 1):
                    band = int(raised.get(seat, False)), min(int(5 * chance), 4)
                    errors[number, *band] += round(
                        (info["labels"]["old_maid_seat"] == seat) - chance, 9
                    )
            seen, _, over, _, info = env.step(int(random_legal(seen["action_mask"], rng)))
    return (abs(errors.sum(axis=0)) / np.sqrt((errors**2).sum(axis=0) + 1)).max()


@pytest.mark.parametrize("rounds", slow_but([150], [150, 1000]))
def test_on_the_full_pack_it_is_calibrated_and_one_that_ignores_raises_is_not(rounds):
    assert worst_miscalibration(lambda view: belief(view, BOTS), rounds) < 3.5
    assert worst_miscalibration(without_raises, 150) > 5


def test_it_reads_only_this_round_of_a_match_with_the_largest_pack():
    rules = oldmaid.Rules(pictures=[["Peter"]] + [[f"Card {n}"] * 2 for n in range(63)])
    env = oldmaid.env(players=3, rules=rules, match_rounds=2, history=256)
    env.reset(seed=0)
    for step in itertools.count():
        if (action := env.act("bruno")) is None:
            break
        if step % 20 == 0 and (view := env.view("player_1")).phase != "wait":
            holds = belief(view, ["bruno", "bruno"]).holds
            assert holds.sum(axis=1) == pytest.approx(view.hand_sizes)
            assert holds[1, np.isin(view.layout.classes, env.view("player_2").hand)].all()
        env.step(action)
    assert not all(event.this_round for event in view.events)


def view_after(steps, players=3, **options):
    env = oldmaid.env(players=players, **{"history": 256} | options)
    env.reset(seed=0)
    assert play_some(env, steps, generator())
    return env.view("player_0")


@pytest.mark.parametrize(
    ("cause", "view", "opponents"),
    [
        ("history=0", {"history": 0}, BOTS[:2]),
        ("history=4", {"history": 4}, BOTS[:2]),
        ("could not have been played by mochi, mochi", {}, ["mochi", "mochi"]),
        ("2 other seats", {}, BOTS),
        ("pool", {}, ["bruno/rusty", "mochi"]),
        ("is no habit", {}, [lambda view: 0, "mochi"]),
        ("shuffled fan", {"fan": "sorted"}, BOTS[:2]),
        ("pairs discarded at the deal", {"late_discard": True}, BOTS[:2]),
        ("4 seats, not 5", {"players": 5}, ["mochi"] * 4),
        ("all of two cards, or all of four", {"packs": 2}, BOTS[:2]),
        ("positions", {"players": 4, "rules": "scabby-queen"}, BOTS),
    ],
)
def test_what_it_cannot_work_out_is_refused_by_name(cause, view, opponents):
    with pytest.raises(InputError, match=cause):
        belief(view_after(12, **view), opponents)


def test_a_take_that_the_habit_never_makes_is_refused():
    env = oldmaid.env(players=2, history=8, first=1)
    env.reset(seed=0)
    env.step(env.view("player_0").legal_actions[1])
    env.step(env.layout.draw_action(env.view("player_1").raised_slot))
    assert belief(env.view("player_0"), ["bruno"]).old_maid.sum() == pytest.approx(1)
    with pytest.raises(InputError, match="could not have been played by rusty"):
        belief(env.view("player_0"), ["rusty"])


def test_chosen_hands_that_no_deal_gives_are_refused():
    env = oldmaid.env(players=3, history=8, rules=oldmaid.Rules(**PAIRS))
    env.reset(options={"hands": [["A"], ["A", "B", "C", "D", "E"], ["B", "C", "D", "E", "Peter"]]})
    with pytest.raises(InputError, match="hands that a deal can give"):
        belief(env.view("player_0"), BOTS[:2])


def test_more_worlds_than_the_limit_are_refused(monkeypatch):
    view, anyone = view_after(12, players=4), [Habit(*HABITS[0])] * 3
    belief(view, anyone)
    monkeypatch.setattr(inference, "MAX_WORLDS", 4)
    with pytest.raises(InputError, match="more than 4 different ways"):
        belief(view, anyone)
