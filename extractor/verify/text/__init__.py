"""Reading text: words, values and clauses, in any language that has a file in lexicon/."""
