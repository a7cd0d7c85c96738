-- These tables hold ids and numbers, never a fact's or a turn's text. Undo leaves them alone.

CREATE TABLE standings (
    fact_id TEXT PRIMARY KEY,
    freshness TEXT NOT NULL,
    standing REAL NOT NULL
) WITHOUT ROWID;

-- A person's word that a fact still holds.
CREATE TABLE confirmations (
    fact_id TEXT PRIMARY KEY,
    day TEXT NOT NULL,
    schema INTEGER NOT NULL
) WITHOUT ROWID;

-- A migration that changes what a fact must hold adds a row, with the number that the next fact will get.
CREATE TABLE fact_schemas (
    version INTEGER PRIMARY KEY,
    first_number INTEGER NOT NULL
);
INSERT INTO fact_schemas VALUES (1, 0);

-- The days on which standings have moved. The totals outlive the runs' records.
CREATE TABLE decay_days (
    day TEXT PRIMARY KEY,
    runs INTEGER NOT NULL,
    findings INTEGER NOT NULL,      -- those that were new
    acted_on INTEGER NOT NULL
) WITHOUT ROWID;

-- The gap map's open findings.
CREATE TABLE findings (
    fact_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (fact_id, kind)
) WITHOUT ROWID;

-- Cited transcripts, as they were when their turns were last compared with the stored quotes.
CREATE TABLE compared_sources (
    source INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE,
    stamp TEXT NOT NULL,
    day TEXT NOT NULL
);

-- Cited turns that no longer say what their stored quotes say.
CREATE TABLE changed_turns (
    fact_id TEXT NOT NULL,
    turn_key TEXT NOT NULL,
    digest TEXT NOT NULL,           -- of what the turn says now
    accepted INTEGER NOT NULL DEFAULT 0, -- a person has confirmed the fact since
    PRIMARY KEY (fact_id, turn_key)
) WITHOUT ROWID;

-- When the model steps last succeeded together ('all'), and the single steps that have finished since.
CREATE TABLE dream_steps (
    step TEXT PRIMARY KEY,
    finished_at TEXT NOT NULL,
    cursor INTEGER NOT NULL         -- in the change log
) WITHOUT ROWID;

-- How often synthesis has looked at each fact.
CREATE TABLE replays (
    fact_id TEXT PRIMARY KEY,
    consolidation_count INTEGER NOT NULL,
    last_consolidated_at TEXT NOT NULL
) WITHOUT ROWID;

-- When prune last had a verdict on a fact.
CREATE TABLE prune_verdicts (
    fact_id TEXT PRIMARY KEY,
    day TEXT NOT NULL
) WITHOUT ROWID;

-- Journal turns that a dream has taken as a signal, and that are therefore no longer new.
CREATE TABLE dreamed_journals (
    turn_key TEXT PRIMARY KEY
) WITHOUT ROWID;
