"""Exact values, by value iteration over every position of the game."""
