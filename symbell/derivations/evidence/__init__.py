"""Deciding a typed claim: exact evaluation, the search for counterexamples, and proof."""
