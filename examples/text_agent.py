"""Benchmarks any function from a prompt to an answer, such as a call to a language model."""

import re

import oldmaid
from oldmaid_training.evaluation import benchmark


class TextAgent:
    """An answer that cannot be read is counted, and a move is made at random in its place."""

    history = 4

    def __init__(self, answer):
        self.answer, self.__name__ = answer, answer.__name__
        self.answers = self.unreadable = 0

    def __call__(self, view):
        self.answers += 1
        try:
            return view.parse(self.answer(view.text(rules=True)))
        except oldmaid.InputError:
            self.unreadable += 1
            return {action: 1 / len(view.legal_actions) for action in view.legal_actions}


def scripted_model(prompt):
    """Stands in for a language model: put a call to yours here."""
    moves = prompt.splitlines()[-1]
    if "take the raised card" in moves:
        return "That looks like a bluff, so I'll take the raised card."
    if "take slot" in moves:
        return "Hmm, hard to say."
    plain = re.search(r"Your hand: (\w+)", prompt)[1]
    return f"**Answer:** raise the {plain}" if "You hold the Old Maid" in prompt else "Pass."


if __name__ == "__main__":
    agent = TextAgent(scripted_model)
    print(benchmark(agent, ["rusty"], rounds=2000))
    print(f"{agent.unreadable:,} of {agent.answers:,} answers could not be read")
