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

-- Days that were read to their end, and when that first happened.
CREATE TABLE nights (
    day TEXT PRIMARY KEY,
    finished_at TEXT NOT NULL
) WITHOUT ROWID;
