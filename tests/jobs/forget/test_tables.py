"""A new table fails here until someone has said how `forget` reaches its text."""

ERASED_BY_NAME = {
    *("facts", "changes", "review", "rejections", "last_seen", "lost_prose"),
    *("turns", "answers", "progress", "runs", "fact_vectors", "unjudged", "log_entries"),
    *("fact_words", "fact_words_data", "fact_words_idx", "fact_words_content", "fact_words_docsize"),
}
# Their text columns hold ids, keys, paths, dates and hashes: nothing that anybody said.
WITHOUT_WORDS = {
    *("ledger", "batches", "batch_items", "sources", "copies", "copy_days", "projects", "clean_texts", "nights"),
    *("forgotten", "forgotten_lines", "forgotten_excerpts", "sessions_with_gaps", "progress_parts", "undone", "frame"),
    *("recalls_counted", "decay_days", "compared_sources", "dream_steps", "dreamed_journals"),
    *("journals", "doubted_claims", "palace_filings", "palace_cursor", "former_scopes"),
    *("fact_words_config", "sqlite_sequence", "withdrawn_turns", "this_machine", "forgotten_elsewhere"),
}


def unknown_tables(db):
    """Rows with a `fact_id` go with their fact, and a table of numbers has nothing to forget."""
    rows = db.execute(
        """SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'
           GROUP BY t.name HAVING NOT max(c.name = 'fact_id') AND max(c.type NOT IN ('INTEGER', 'REAL'))"""
    )
    return {name for (name,) in rows} - ERASED_BY_NAME - WITHOUT_WORDS


def test_forget_knows_every_table_that_can_hold_text(db):
    assert unknown_tables(db) == set(), "erase from it in jobs/forget/erasing.py, give it a fact_id, or list it above"


def test_a_new_table_with_text_is_noticed(db):
    db.execute("CREATE TABLE summaries (day TEXT, summary TEXT)")
    assert "summaries" in unknown_tables(db)
