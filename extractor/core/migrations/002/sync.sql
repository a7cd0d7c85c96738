-- The entries of every machine's log that this store has applied, as their files hold them. `forget` cuts them.
CREATE TABLE log_entries (
    key TEXT PRIMARY KEY,
    content BLOB NOT NULL
);

-- This store's name among the machines. No row until it first shares.
CREATE TABLE this_machine (
    id TEXT NOT NULL,
    cursor INTEGER NOT NULL DEFAULT -1,     -- the change log's, as of the last exchange
    listing TEXT NOT NULL DEFAULT '',       -- a hash of the log folder's names and sizes, as of then
    must_stamp INTEGER NOT NULL DEFAULT 0   -- learned.md is to be written, even if no line changes
);

-- What another machine has forgotten, and whose turns and traces are still to be erased here.
CREATE TABLE forgotten_elsewhere (
    kind TEXT NOT NULL CHECK (kind IN ('fact', 'session')),
    key TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) WITHOUT ROWID;
