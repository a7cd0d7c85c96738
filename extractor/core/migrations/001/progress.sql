-- How far each turn has come, by its key. Days are YYYY-MM-DD here.
CREATE TABLE progress (
    key TEXT PRIMARY KEY,
    day TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('pending', 'done', 'set-aside')),
    failures INTEGER NOT NULL DEFAULT 0,    -- runs in which the model gave no usable answer for it
    reason TEXT
) WITHOUT ROWID;
CREATE INDEX progress_by_state ON progress (state, day);

-- The finished parts of a pending turn that is too long to send whole.
CREATE TABLE progress_parts (
    key TEXT NOT NULL,
    part INTEGER NOT NULL,
    PRIMARY KEY (key, part)
) WITHOUT ROWID;

-- Past days that a run has read as far as it could.
CREATE TABLE nights (
    day TEXT PRIMARY KEY,
    finished_at TEXT,                       -- when it was first read to its end; NULL: some records were not understood
    sessions TEXT NOT NULL DEFAULT '[]'     -- JSON: the ids of those known by then, which tells one that arrives late
) WITHOUT ROWID;
