-- What was forgotten, beside the turns' keys in `forgotten` (collect.sql). No text; unwanted.sql acts on it.

-- The citations of facts that came with no evidence, such as those adopted from learned.md.
CREATE TABLE forgotten_lines (
    session TEXT NOT NULL,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    PRIMARY KEY (session, first, last)
) WITHOUT ROWID;

-- Turns that stay, but whose tool results or memory reads held a forgotten fact.
CREATE TABLE forgotten_excerpts (
    key TEXT PRIMARY KEY
) WITHOUT ROWID;

CREATE TABLE sessions_with_gaps (
    session TEXT PRIMARY KEY
) WITHOUT ROWID;
