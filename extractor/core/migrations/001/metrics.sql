-- What the re-check for scaffolding made of each fact, since it takes two milliseconds.
CREATE TABLE rechecks (
    fact_id TEXT PRIMARY KEY,
    digest TEXT NOT NULL,           -- of its words, its speaker and our version
    flagged INTEGER NOT NULL
) WITHOUT ROWID;
