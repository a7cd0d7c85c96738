"""A candidate and its cited turns, as the gates see them.

A Session holds turns. Each is read as a Passage: a row of Remarks, which are clauses with a mood.
A Claim is the candidate's own words, read the same way. Support finds each of its terms among the remarks.
"""
