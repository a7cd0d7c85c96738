"""Decides which of the proposed facts are kept.

verifier.py          runs a candidate through the gates; start here
gates/               the gates
confidence_bands.py  how high a fact that passed may score
waiting.py           whether it must wait for a person's review
rules.py             whether it is a rule for the agent
dating.py            when it happened
admit.py             takes it into the memory
reconcile/           whether it repeats or replaces a known fact
reading/             a claim and its cited turns, as the gates see them
text/                words, values and clauses; the word lists are in text/lexicon/
"""
