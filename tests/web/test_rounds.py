"""Rounds over HTTP, beside the literal simulator and the environment."""

import json
import re
from collections import Counter, defaultdict
from unittest.mock import Mock

import numpy as np
import pytest

import oldmaid
import simulator
from helpers import FIXTURES, SEAT_COUNTS, Uniform
from oldmaid.agents import BOTS
from oldmaid.agents.seating import default_opponents
from oldmaid.rules.deal_codes import DealCode
from oldmaid.rules.rule_sets import RULE_SETS, resolve
from oldmaid_agents.loading import users_module
from oldmaid_agents.networks.agent import agent_of
from oldmaid_agents.networks.custom import CustomNetwork
from oldmaid_agents.networks.spec import NetworkSpec
from oldmaid_web import roster
from own_networks import Reading

DEAL = "J401739204"
TABLES = [
    *((rules, 2 + number % 3) for number, rules in enumerate(RULE_SETS)),
    *(([*RULE_SETS][seats % 10], seats) for seats in SEAT_COUNTS),
]


def faces(cards):
    return [card and card[0] for card in cards]


def play_bots(literal, names):
    """Plays on to the person's turn. Returns the cards that they held or saw meanwhile."""
    seen = set(literal.hands[0])
    while not literal.over and literal.actor != 0:
        literal.play(literal.habit_action(simulator.BOTS[names[literal.actor - 1]]))
        seen.update(literal.hands[0])
    return seen | {card for _, *pair in literal.pairs for card in pair}


@pytest.mark.parametrize(("rules", "seats"), TABLES)
def test_each_answer_holds_the_true_round_and_only_what_the_seat_may_know(server, rules, seats):
    code = DealCode(RULE_SETS[rules].letter, seats, seats // 2, 1_234_567)
    literal = simulator.Round(simulator.RULE_SETS[rules], seats, code.first, code.seed)
    pack = set(resolve(rules).pack(seats).faces)
    sitting, names = server.sit(str(code)), default_opponents(seats)
    known = set(literal.hands[0])
    while True:
        known |= play_bots(literal, names)
        for step in sitting.news["steps"]:
            if sum(map(bool, step["hands"])) > 1:
                assert not any(card for hand in step["hands"][1:] for card in hand)
                assert not any(step["aside"])
            if step["kind"] == "draw" and 0 not in (step["giver"], step["drawer"]):
                assert (step["card"] is None) == (step["mate"] is None)
        if not sitting.turn:
            break
        words = set(re.findall(r'"([^"]*)"', json.dumps(sitting.news, ensure_ascii=False)))
        assert words & pack <= known
        assert sitting.news.keys() <= {"table", "steps", "turn", "check"}
        latest = sitting.steps[-1]
        assert faces(latest["hands"][0]) == literal.hands[0]
        assert list(map(len, latest["hands"])) == list(map(len, literal.hands))
        assert latest["draw_from"] == literal.neighbour(0, -1)
        offered = {*sitting.turn["actions"], *[0] * (sitting.turn["kind"] == "raise")}
        assert sorted(offered) == literal.legal_actions()
        sitting.move()
        literal.play(sitting.so_far["moves"][-1])
    assert literal.over
    assert sitting.steps[-1]["places"] == literal.places()
    assert list(map(faces, sitting.steps[-1]["hands"])) == literal.hands
    discarded = [card for step in sitting.steps for card in faces(step["discarded"])]
    assert Counter(discarded) == Counter(card for _, *pair in literal.pairs for card in pair)


def test_the_deal_is_shown_before_its_pairs_go_out(server):
    dealt, paired, *_ = server.sit("H410000007").steps
    assert list(map(len, dealt["hands"])) == [12, 13, 13, 13]
    gone = set(faces(dealt["hands"][0])) - set(faces(paired["hands"][0]))
    assert len(gone) == 12 - len(paired["hands"][0]) > 0
    assert gone < set(faces(paired["discarded"]))


def test_a_server_that_has_never_seen_the_round_answers_alike(serve):
    steady, moved = serve().sit(DEAL).finish(), serve().sit(DEAL)
    for action in steady.so_far["moves"][:3]:
        moved.server = serve()
        moved.move(action)
    reloaded = serve().post("round", moved.so_far)
    assert reloaded["steps"] == moved.steps == steady.steps[: len(moved.steps)]
    assert reloaded["turn"] == moved.turn


def test_a_round_that_a_new_server_plays_otherwise_is_refused(serve):
    first, same, other = (serve(mine=oldmaid.Habit(0, 0, takes)) for takes in (0, 0, 1))
    played = first.sit("J200000001", ["mine"])
    played.move()
    played.move(played.turn["actions"][0])  # a raise, which only the other takes
    for path in ("round", "record"):
        asked = played.so_far | {"check": played.news["check"]}
        same.post(path, asked)
        assert "cannot be shown as it was played" in other.post(path, asked, 400)["detail"]
        played.finish()


def test_two_tables_with_one_deal_do_not_affect_each_other(serve):
    server, alone = serve(), serve().sit(DEAL).finish()
    one, other = server.sit(DEAL), server.sit(DEAL)
    while one.turn:
        if other.turn:
            other.move(other.turn["actions"][-1])
        one.move()
    assert one.steps == alone.steps != other.steps


class Noting:
    """Rusty with memory, keeping what it is shown."""

    memory = True

    def __init__(self):
        self.seen = []

    def probabilities(self, observations, masks):
        self.seen.append(observations[0].copy())
        return BOTS["rusty"].probabilities(observations, masks)


class NotingAll(Noting):
    """It also has every other part, and a state that counts its decisions."""

    dossiers, history = True, 20

    def initial_state(self, count):
        return np.zeros((count, 1))

    def step(self, observations, masks, state):
        return self.probabilities(np.hstack([observations, state]), masks), state + 1


def moves_by_round(env, agents):
    """Seat 0's, by deal code. Bruno plays the seats that have no agent."""
    rounds = {}
    for name in env.agent_iter():
        ended = env.last()[2]
        moves = rounds.setdefault(env.deal_code(), [])
        action = env.act(agents.get(name, "bruno"))
        moves += [action] * (name == "player_0" and not ended)
        env.step(action)
    return rounds


def sit_through(server, rounds, opponents):
    """The memory after each round."""
    memories = [""]
    for deal, moves in rounds.items():
        sitting = server.sit(deal, opponents, memories[-1])
        for action in moves:
            sitting.move(action)
        memories.append(sitting.news["memory"])
    return memories[1:]


@pytest.mark.parametrize("kind", [Noting, NotingAll])
def test_an_agent_remembers_a_sitting_as_it_does_a_match(serve, kind):
    in_a_match, served = kind(), kind()
    env = oldmaid.env(players=3, match_rounds=4, memory=True)
    env.reset(options={"deal": "J300000005"})
    rounds = moves_by_round(env, {"player_2": in_a_match})
    memories = sit_through(serve(noting=served), rounds, ["bruno", "noting"])
    assert [memory.count(".") + 1 for memory in memories] == [3 * 3 * 3 * 2] * 4
    assert np.array_equal(served.seen, in_a_match.seen)
    assert served.seen[-1][env.layout.parts["tallies"]].max() > 0.7


def test_a_recurrent_network_has_the_states_at_a_sitting_that_it_has_in_a_match(serve):
    env = oldmaid.env(players=2, match_rounds=3, history=1)
    network = CustomNetwork(NetworkSpec(env.layout, "custom", (), None, users_module(Reading)))
    agent, states = agent_of(network, "reading"), []
    network.module.register_forward_hook(lambda _, __, given: states.append(given[2][0].tolist()))
    env.reset(options={"deal": "J200000005"})
    rounds = moves_by_round(env, {"player_1": agent})
    in_a_match = [*states]
    server = serve(reading=agent)
    states.clear()
    sit_through(server, rounds, ["reading"])
    assert (len(rounds), states) == (3, in_a_match)


def test_a_coach_with_a_state_has_seen_every_turn_of_the_round(serve):
    coach = NotingAll()
    server = serve(noting=coach)
    sitting = server.sit(DEAL)
    for turn in range(4):
        server.post("coach", sitting.so_far | {"coach": "noting"})
        assert coach.seen[-1][-1] == turn
        sitting.move()


def test_a_memory_of_other_players_is_refused_and_an_older_one_opens(serve):
    server = serve(noting=NotingAll())
    memory = server.sit("J200000001", ["noting"]).finish().news["memory"]
    asked = {"deal": "J200000002", "players": [None, "noting"]}
    server.post("round", asked | {"memory": memory.partition("~")[0]})
    for wrong in ({"memory": memory[:-8]}, {"memory": memory, "players": [None, "bruno"]}):
        assert "memory is cut short" in server.post("round", asked | wrong, 400)["detail"]


def test_a_move_asks_agents_only_for_the_moves_that_follow_it(serve):
    agent = Noting()
    sitting = serve(noting=agent).sit("S200000011", ["noting"]).finish()
    assert len(agent.seen) == sitting.steps[-1]["draws"] > 10


@pytest.mark.parametrize("kind", [Noting, NotingAll])
def test_playing_a_round_through_asks_neither_an_agent_nor_a_coach_again(serve, kind):
    agent, coach, steady = kind(), kind(), kind()
    server = serve(noting=agent, coach=coach)
    sitting = server.sit("J300000005", ["noting"] * 2)
    while sitting.turn:
        asked = sitting.so_far | {"coach": "coach"}
        assert server.post("coach", asked) == server.post("coach", asked)
        assert server.post("round", sitting.so_far)["steps"] == sitting.steps
        sitting.move()  # on the round that was just played through
    server.post("record", sitting.so_far)
    alone = serve(noting=steady).sit("J300000005", ["noting"] * 2).finish()
    assert np.array_equal(agent.seen, steady.seen)
    assert server.post("round", sitting.so_far)["memory"] == alone.news["memory"]
    assert len(coach.seen) == len(sitting.so_far["moves"])


def test_the_oldest_answers_make_room_for_new_ones(serve, monkeypatch):
    class Heavy(NotingAll):
        def initial_state(self, count):
            return np.zeros((count, 1000))

    monkeypatch.setattr(roster, "ANSWER_BYTES_KEPT", 3 * 8000)  # which is two, with their overhead
    server = serve(noting=(agent := Heavy()))
    monkeypatch.setattr(agent, "probabilities", Mock(side_effect=Uniform().probabilities))
    for seed, asked in [(1, 1), (2, 2), (1, 2), (3, 3), (1, 3), (2, 4)]:
        server.sit(f"J20000000{seed}", ["noting"])
        assert agent.probabilities.call_count == asked


def test_the_coach_sees_the_persons_view_and_changes_nothing(serve):
    coach = Noting()
    server = serve(noting=coach)
    sitting, alone = server.sit(DEAL), serve().sit(DEAL).finish()
    env = oldmaid.env(memory=True)
    env.reset(options={"deal": DEAL})
    while sitting.turn:
        while env.agent_selection != "player_0":
            env.step(env.act(default_opponents(4)[int(env.agent_selection[-1]) - 1]))
        probs = server.post("coach", sitting.so_far | {"coach": "noting"})["probabilities"]
        seen = env.observe("player_0")
        assert np.array_equal(coach.seen[-1], seen["observation"])
        due = BOTS["rusty"].probabilities(seen["observation"][None], seen["action_mask"][None])
        assert probs == pytest.approx(due[0])
        sitting.move()
        env.step(sitting.so_far["moves"][-1])
    assert sitting.steps == alone.steps


def test_tells_count_what_the_person_did(server):
    raises, takes = Counter(), defaultdict(Counter)
    sitting = server.sit("J400000000", ["bruno"] * 3)
    while turn := sitting.turn:
        latest = sitting.steps[-1]
        if turn["kind"] == "raise":
            holding = "Joker" in faces(latest["hands"][0])
            raises["holding" if holding else "otherwise"] += 1
            sitting.move(turn["actions"][-1])  # the joker lies last
        elif latest["kind"] == "raise" and len(turn["actions"]) > 1:
            takes[str(turn["giver"])].update(raises=1, taken=1, by_chance=1 / len(turn["actions"]))
            sitting.move(turn["actions"][latest["raised"]])
        else:
            sitting.move()
    assert min(raises["holding"], raises["otherwise"], len(takes)) > 0
    assert sitting.news["tells"] == {
        "raises": {
            "holding": {"old_maid": raises["holding"], "plain": 0, "nothing": 0},
            "otherwise": {"old_maid": 0, "plain": raises["otherwise"], "nothing": 0},
        },
        "takes": {seat: pytest.approx(dict(counts)) for seat, counts in takes.items()},
    }


def test_offers_with_a_secret_old_maid_are_counted_apart(server):
    raises = server.sit("H200000001").finish().news["tells"]["raises"]
    assert raises.keys() == {"holding", "secret"}
    assert sum(raises["secret"].values()) > sum(raises["holding"].values()) == 0


def test_watched_agents_play_the_round_of_the_stored_replay(server):
    stored = json.loads((FIXTURES / "replay-format-1.json").read_text())
    setting = {"deal": stored["deal"], "players": stored["players"]}
    assert server.post("record", setting) == stored
    watched = server.post("round", setting)
    assert server.post("replay", stored) == {key: watched[key] for key in ("table", "steps")}
    assert all(card for step in watched["steps"] for hand in step["hands"] for card in hand)


def test_a_finished_round_is_a_replay_with_the_same_end(server):
    sitting = server.sit("M301234567").finish()
    replay = server.post("record", sitting.so_far)
    end = server.post("replay", replay)["steps"][-1]
    assert end == sitting.steps[-1]
    assert sum(end["counters"]) == 0 < max(end["counters"])
    assert f"counters {end['counters'][0]:+}" in oldmaid.Replay(**replay).tell()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_replay_of_chosen_hands_and_a_forfeit_opens(server, encoding):
    text = (FIXTURES / "replay-format-1-hands.json").read_text().replace("\n", "\r\n")
    opened = server.client.post("/api/replay", content=text.encode(encoding)).json()
    assert (opened["table"]["deal"], opened["table"]["title"]) == (None, "pets")
    assert faces(opened["steps"][0]["hands"][2]) == ["Bone", "Flea"]
    assert (opened["steps"][-1]["forfeits"], opened["steps"][-1]["places"][0]) == ([0], 3)


def test_a_round_that_is_cut_off_has_nobody_last(server):
    stored = json.loads((FIXTURES / "replay-format-1.json").read_text())
    short = stored | {"options": {"max_draws": 3}, "moves": stored["moves"][:6]}
    end = server.post("replay", short)["steps"][-1]
    assert (end["truncated"], end["draws"], end["places"]) == (True, 3, [None] * 4)


def test_a_fresh_deal_is_for_the_table_and_owes_nothing_to_the_last(server):
    table = {"rules": " Jiji Nuki", "seats": 12, "first": 11}
    codes = {server.post("deal", table)["deal"] for _ in range(5)}
    assert len(codes) > 1
    assert all(re.fullmatch(r"HCB\d{7}", code) for code in codes)


def test_the_lobby_says_what_the_old_maid_is(server):
    rule_sets = server.client.get("/api/lobby").json()["rule_sets"]
    about = {one["rules"]: one["about"] for one in rule_sets}
    assert about.keys() == RULE_SETS.keys()
    assert about["joker"] == "Cards pair by rank. The Old Maid is the joker."
    assert about["classic"].endswith("the odd queen.")
    assert about["jackass"] == "Cards pair by rank and colour. The Old Maid is the odd red jack."
    assert about["merry-matches"] == (
        "Cards pair by number. The Old Maid is Mistress Mary. It is played for counters. Each pair "
        "wins one from every other player. Everyone puts 1 in the pot, which the pair with Father "
        "Christmas takes. Whoever comes last pays everyone else 2."
    )
