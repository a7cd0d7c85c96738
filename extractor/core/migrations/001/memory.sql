-- A fact's text is in the rows that carry its id (facts, evidence, changes, unwritten, review_steps), in last_seen,
-- which follows learned.md, and perhaps in review's reasons, rejections and lost_prose.

CREATE TABLE facts (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    claim TEXT NOT NULL,            -- a hash of the scope and triple as first stated, whatever the source
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    date TEXT NOT NULL,
    day TEXT NOT NULL,
    confidence REAL NOT NULL,
    source TEXT NOT NULL,
    scope TEXT NOT NULL,
    kind TEXT,
    because TEXT,
    origin TEXT NOT NULL,
    status TEXT NOT NULL,
    rule INTEGER NOT NULL,
    until TEXT,
    superseded_on TEXT,
    superseded_by TEXT,
    line TEXT NOT NULL              -- its line in learned.md, as a JSON string, because it may hold invalid bytes
);
CREATE INDEX facts_by_scope ON facts (scope, status);
CREATE INDEX facts_by_claim ON facts (claim);
CREATE INDEX facts_by_successor ON facts (superseded_by) WHERE superseded_by IS NOT NULL;
CREATE INDEX facts_that_are_rules ON facts (status) WHERE rule;
CREATE INDEX facts_by_the_user ON facts (line) WHERE origin = 'user';

CREATE TABLE evidence (
    fact_id TEXT NOT NULL REFERENCES facts (id),
    turn_key TEXT NOT NULL,
    source TEXT NOT NULL,
    role TEXT NOT NULL,
    at TEXT NOT NULL,
    quote TEXT NOT NULL,
    PRIMARY KEY (fact_id, turn_key)
);
CREATE INDEX evidence_by_turn ON evidence (turn_key);

CREATE TABLE review (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    state TEXT NOT NULL             -- pending, approved or rejected; of a note that ties facts, noted or taken up
);

-- What an item does to each of its facts.
CREATE TABLE review_steps (
    item TEXT NOT NULL REFERENCES review (id) ON DELETE CASCADE,
    fact_id TEXT NOT NULL,
    expected TEXT NOT NULL,         -- a hash of the fact as it was when this was proposed
    fields TEXT NOT NULL,           -- JSON: the columns that approval sets
    PRIMARY KEY (item, fact_id)
);

CREATE TABLE changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL,
    at TEXT NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,           -- the table: facts, evidence or review
    id TEXT NOT NULL,               -- of the fact, or of the review item
    turn_key TEXT,                  -- for evidence
    before TEXT,                    -- JSON: the changed columns' old values; NULL if the row is new
    after TEXT                      -- JSON: their new values ({} for a new row); NULL if the row was deleted
);
CREATE INDEX changes_by_run ON changes (run);
CREATE INDEX changes_by_id ON changes (id);

-- The runs whose changes have been reversed.
CREATE TABLE undone (
    run TEXT PRIMARY KEY,
    through INTEGER NOT NULL,       -- the last change that was reversed; a run that is still going may make more
    by_run TEXT NOT NULL
);

-- The candidates that the gates turned away, redacted.
CREATE TABLE rejections (
    run TEXT NOT NULL,
    day TEXT NOT NULL,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    source TEXT NOT NULL,
    gate TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX rejections_by_day ON rejections (day);

-- learned.md as we last read or wrote it: what the user's edits are measured against. No row until then.
CREATE TABLE last_seen (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    content BLOB                    -- NULL if there was no file
);

-- The intent to write: facts for which learned.md is behind the store.
CREATE TABLE unwritten (
    fact_id TEXT PRIMARY KEY,
    line TEXT,                      -- what the file holds for it now, as a JSON string; NULL if nothing
    held INTEGER NOT NULL DEFAULT 0 -- lost by accident, and not written until the user says so
);

-- Where a line stood when it left the file, so that it can come back in place. Holds no text.
CREATE TABLE places (
    fact_id TEXT PRIMARY KEY,
    places TEXT NOT NULL
);

-- Headings and prose that were lost by accident, kept until the user answers.
CREATE TABLE lost_prose (
    line TEXT NOT NULL,
    place TEXT NOT NULL
);

-- What we added around the facts (the file, a heading, a last newline), and so may take away again.
CREATE TABLE frame (
    part TEXT PRIMARY KEY
);
