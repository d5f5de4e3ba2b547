"""Exact numbers, rational functions, linear solves and signs. Knows no MDP; alone imports FLINT."""
