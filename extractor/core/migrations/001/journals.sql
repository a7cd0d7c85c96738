-- What was made of each OCAS journal. Its text, if that may be wanted, is in `turns`.
CREATE TABLE journals (
    source INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    session TEXT NOT NULL,
    at INTEGER NOT NULL,                -- microseconds since 1970
    is_scan INTEGER NOT NULL,
    score INTEGER NOT NULL,
    verdict TEXT NOT NULL CHECK (verdict IN ('file', 'recirculate', 'skip', 'unreadable')),
    words TEXT NOT NULL,                -- JSON: a checksum of each word, to tell when a topic comes back
    entities TEXT NOT NULL,             -- JSON: the same for each observed entity's name
    looks INTEGER NOT NULL DEFAULT 0,
    looked_at INTEGER NOT NULL,         -- the last look, or else `at`
    echoes INTEGER NOT NULL DEFAULT 0,  -- the later journals for whose sake it was taken after all
    reported INTEGER NOT NULL DEFAULT 0 -- a run's own journal has counted it with this verdict
);
CREATE INDEX journals_by_verdict ON journals (verdict);

-- The sessions in which a candidate failed on confidence alone.
CREATE TABLE doubted_claims (
    claim TEXT NOT NULL,                -- a hash, as in `facts`
    session TEXT NOT NULL,
    PRIMARY KEY (claim, session)
) WITHOUT ROWID;
