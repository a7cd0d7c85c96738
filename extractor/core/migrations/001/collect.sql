-- In these tables a day is a date's ordinal (0: undated) and an instant is microseconds since 1970.

-- A transcript file or store, as it was when last read.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,      -- bytes, as a file's name need not be valid text
    stamp INTEGER,                  -- of its size, times, inode and our rules; NULL: read it again
    first_seen INTEGER NOT NULL,    -- its time then, which dates turns that have none
    unknown TEXT                    -- why its format is not one of ours
);
CREATE INDEX sources_of_unknown_format ON sources (id) WHERE unknown IS NOT NULL;

-- One copy of one session. A file holds one, and a store many.
CREATE TABLE copies (
    id INTEGER PRIMARY KEY,
    source INTEGER REFERENCES sources ON DELETE SET NULL,
    name TEXT NOT NULL,             -- within the source
    session TEXT NOT NULL,
    program TEXT NOT NULL,
    agent TEXT NOT NULL,
    cwd TEXT NOT NULL,
    remote TEXT NOT NULL,           -- `owner/name` of its git remote, if the transcript says
    started_at INTEGER NOT NULL,    -- the earliest copy of a turn is the one that is cited
    first_key TEXT NOT NULL,        -- of its first turn, which tells namesakes from copies
    reading INTEGER NOT NULL DEFAULT 1, -- how often it has been read
    bookmark BLOB,                  -- where to read on from; holds no conversation
    UNIQUE (source, name)
);
CREATE INDEX copies_by_session ON copies (session);

-- Each day on which a copy has any record.
CREATE TABLE copy_days (
    copy INTEGER NOT NULL REFERENCES copies ON DELETE CASCADE,
    day INTEGER NOT NULL,
    whole INTEGER NOT NULL,         -- every turn that it has on this day is in `turns`
    skipped TEXT NOT NULL,          -- JSON: reason -> [count, first line]
    PRIMARY KEY (copy, day)
) WITHOUT ROWID;
CREATE INDEX copy_days_by_day ON copy_days (day);

-- Clean, redacted turns. Only the days that were asked for are kept.
CREATE TABLE turns (
    copy INTEGER NOT NULL REFERENCES copies ON DELETE CASCADE,
    key TEXT NOT NULL,
    line INTEGER NOT NULL,
    at INTEGER NOT NULL,
    day INTEGER NOT NULL,
    role TEXT NOT NULL,
    reading INTEGER NOT NULL,       -- the last of its copy's readings that found it; 0: it is there no more
    collected INTEGER NOT NULL,     -- when; it is deleted a week later
    text TEXT NOT NULL,
    excerpts TEXT,                  -- JSON: [[kind, text], ...]
    UNIQUE (key, copy)
);
CREATE INDEX turns_by_copy ON turns (copy, line);
CREATE INDEX turns_by_time ON turns (at, copy, key);
CREATE INDEX turns_by_age ON turns (collected);

-- The project that a folder belongs to, remembered because worktrees are deleted.
CREATE TABLE projects (
    cwd TEXT PRIMARY KEY,
    root TEXT NOT NULL,
    scope TEXT NOT NULL,
    remote TEXT NOT NULL,
    is_repository INTEGER NOT NULL
);

-- The files in extraction-input/.
CREATE TABLE clean_texts (
    day TEXT PRIMARY KEY,           -- YYYY-MM-DD
    written_at TEXT NOT NULL,
    keys TEXT NOT NULL,             -- of the turns in the file, separated by spaces
    shown_keys TEXT NOT NULL DEFAULT '' -- the keys when `collect` last wrote it, which is what a host agent has read
);

-- What must never be collected again: a turn by its key, or a session by its id.
CREATE TABLE forgotten (
    kind TEXT NOT NULL CHECK (kind IN ('turn', 'session')),
    key TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) WITHOUT ROWID;
