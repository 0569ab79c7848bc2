"""A view in words, and answers to it."""

import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oldmaid
from helpers import games, generator, play_some
from oldmaid import InputError

HANDS = [["AC", "7C", "10C", "QC"], ["AD", "7D", "10D", "QD", "Joker"]]


def view_at(phase, hands=HANDS, raised="7", **options):
    env = oldmaid.env(players=2, fan="sorted", **options)
    env.reset(options={"hands": hands})
    if phase == "draw":
        env.step(env.view("player_1").raise_action(raised))
    return env.view(env.agent_selection)


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        *(
            (text, None)
            for text in ("Pass.", "raise nothing", "I won't raise anything", "None", "Don't raise.")
        ),
        *(
            (text, "7")
            for text in ("7", "Raise a 7", "7♦", "the seven of diamonds", " RAISE 7d\r\n")
        ),
        *((text, "A") for text in ("A", "raise the ace", "Raise A.", "raise a plain card", "A♦")),
        *(
            (text, "Joker")
            for text in ("joker", "I raise the Old Maid!", '{"move": "raise Joker"}')
        ),
        ("I raise the queen to hide the Joker", "Q"),
        ("I could raise the 7, or raise the Joker.\n\n**Final answer:** ten", "10"),
        ("Raise the Q because he expects the Joker", "Q"),
        ("Answer: raise 7\n\nThat hides the Joker among the others.", "7"),
        ("Answer: raise nothing\n\nI hope that they draw the Old Maid.", None),
        ("Answer: raise Q\nThere is no downside.", "Q"),
        ("Answer: raise 7. The opponent may then take the Joker.", "7"),
    ],
)
def test_a_raise_as_it_may_be_written(answer, name):
    view = view_at("raise")
    assert view.parse(answer) == view.raise_action(name)


@pytest.mark.parametrize(
    ("answer", "slot"),
    [
        *(
            (text, 1)
            for text in ("take the raised card", "The raised one!", "slot one", "the second card")
        ),
        *(
            (text, 3)
            for text in ("3", "Draw slot 3.", "take #3", "the 4th card", "Answer: `take slot 3`")
        ),
        ("take the last one", 4),
        ("take another card", 0),
        ("Avoid the raised card.", 0),
        ("My move: take slot 2\nThe other move is riskier: the raised card", 2),
        ("Answer:\ntake slot 4 (the least risk)", 4),
        ("take slot 3 from seat 1", 3),
        ("I take the raised card from player_1", 1),
        ("take any card except the raised one", 0),
        ("anything but the raised card", 0),
        ("I cannot take the raised card", 0),
    ],
)
def test_a_draw_as_it_may_be_written(answer, slot):
    view = view_at("draw")
    assert view.parse(answer) == view.draw_action(slot)


@pytest.mark.parametrize(
    ("phase", "answer", "cause"),
    [
        ("raise", "", "names no move. Answer with one of: raise nothing; raise A;"),
        ("raise", "raise a card", "names no move"),
        ("raise", "raise the king", "not lawful"),
        ("raise", "raise the 7 or the queen", "several moves"),
        ("draw", "slot 5", "not lawful. Answer with one of: take slot 0;"),
        ("draw", "slot -1", "not lawful"),
        ("draw", "take the raised card in slot 2", "several moves"),
        ("draw", "don't take slot 2", "names no move"),
        ("raise", "I cannot raise the joker", "names no move"),
        ("raise", "I have no idea", "names no move"),
        ("draw", "I have only a guess", "names no move"),
        ("draw", "Take a card from seat 1", "names no move"),
        ("draw", "the second to last card", "names no move"),
        ("draw", "second card from the right", "names no move"),
        ("draw", "Answer: -1", "not lawful"),
        ("draw", "<think>I will take slot 2.", "is cut off"),
        ("draw", "Answer: slot 2\n<answer>take slot 3", "is cut off"),
        ("draw", "take slot 2\n\nThe raised card is a bluff.", "has several sentences"),
        ("draw", "Answer: take slot 2\nWait, that is wrong.", "is taken back"),
        ("draw", 3, "an answer is text"),
    ],
)
def test_an_answer_that_cannot_be_read_says_why(phase, answer, cause):
    with pytest.raises(InputError, match=cause):
        view_at(phase).parse(answer)


@pytest.mark.parametrize("phase", ["raise", "draw"])
def test_the_final_answer_decides_and_a_mention_is_no_move(phase):
    hands = [["AC", "2C", "7C", "QC"], ["AD", "2D", "7D", "QD", "Joker"]]
    view = view_at(phase, hands, raised="2")
    moves = {0: "nothing"} | {view.raise_action(name): name for name in view.layout.classes}
    moves |= {view.draw_action(slot): str(slot) for slot in range(5)}

    def move_of(answer):
        try:
            return moves[view.parse(answer)]
        except InputError:
            return "refused"

    cases = tomllib.loads((Path(__file__).parents[1] / "fixtures/answers.toml").read_text("utf-8"))
    expected = {answer: move for move, answers in cases[phase].items() for answer in answers}
    assert {answer: move_of(answer) for answer in expected} == expected


def test_an_answer_is_read_after_any_length_of_thinking():
    view, thoughts = view_at("draw"), "I might take slot 2. " * 6000
    for answer in f"<think>{thoughts}</think>slot 3", f"{thoughts}\nAnswer: take slot 3":
        assert view.parse(answer) == view.draw_action(3)
    with pytest.raises(InputError, match="over 100,000 characters that are not thinking"):
        view.parse(thoughts)


def test_a_card_at_random_is_a_move_only_where_the_cards_are_alike():
    view = view_at("draw", raised=None)
    assert view.parse("Answer: take any card") == view.draw_action(0)
    with pytest.raises(InputError, match="names no move"):
        view_at("draw", raised="A").parse("Answer: take any card")


def test_pictures_and_colours_are_told_apart():
    hands = [["Jill", "Miss Muffet"], ["Jack", "Little Jack Horner", "Mistress Mary"]]
    view = view_at("raise", hands, rules="merry-matches")
    assert view.parse("raise little jack horner") == view.raise_action(
        "Little Jack Horner & Miss Muffet"
    )
    assert view.parse("Jack") == view.raise_action("Jack & Jill")
    view = view_at("raise", [["7C", "7D"], ["7S", "7H", "QS"]], rules="scabby-queen", opens="draw")
    assert view.parse("seven of hearts") == view.raise_action("red 7")
    assert view.parse("the black 7") == view.raise_action("black 7")


@settings(max_examples=40)
@given(games(), st.integers(0, 30))
def test_every_move_that_the_text_offers_is_read_back(game, steps):
    env = oldmaid.env(**game[0])
    env.reset(seed=steps)
    if (
        play_some(env, steps, generator())
        and (view := env.view(env.agent_selection)).phase != "wait"
    ):
        moves = view.text(rules=True).rpartition("Answer with one of: ")[2].removesuffix(".")
        assert {view.parse(move) for move in moves.split("; ")} == set(view.legal_actions)


def test_the_text_is_the_seats_own_side():
    assert view_at("draw").text().splitlines() == [
        "You are seat 0. Your hand: A, 7, 10, Q.",
        "Seat 1 has 5 cards.",
        "Pairs discarded: A (1), 2 (2), 3 (2), 4 (2), 5 (2), 6 (2), 7 (1), "
        "8 (2), 9 (2), 10 (1), J (2), Q (1), K (2).",
        "Seat 0 is to draw from seat 1, who raised the card in slot 1.",
        "Answer with one of: take slot 0; take slot 1; take slot 2; take slot 3; take slot 4; "
        "take the raised card.",
    ]
    assert "lie face down in numbered slots, in pack order" in view_at("draw").text(rules=True)
