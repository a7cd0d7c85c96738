-- Each time that a hook gave a fact to a session, unasked. It is taken in from the hooks' own log, and holds no text.
CREATE TABLE offers (
    session TEXT NOT NULL,          -- a hash of its name
    at TEXT NOT NULL,
    fact_id TEXT NOT NULL,
    in_brief INTEGER NOT NULL,      -- 0: a prompt called for it
    used_at TEXT,                   -- the time of the first reply that used it
    PRIMARY KEY (session, at, fact_id)
) WITHOUT ROWID;
