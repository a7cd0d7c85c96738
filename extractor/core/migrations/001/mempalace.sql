-- What MemPalace holds of each fact. No words, and no `fact_id`: a row outlives `forget` until the palace has followed.
CREATE TABLE palace_filings (
    id TEXT PRIMARY KEY,            -- the fact's
    -- begun: something may be there; duplicate: the palace had it from elsewhere; ended: marked as no longer current
    state TEXT NOT NULL CHECK (state IN ('begun', 'filed', 'duplicate', 'ended')),
    drawer TEXT,
    content_hash TEXT NOT NULL,     -- of the drawer's text
    triple_hash TEXT NOT NULL,
    subject_length INTEGER NOT NULL,    -- with these, the drawer's first line gives the triple back
    predicate_length INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX palace_filings_by_triple ON palace_filings (triple_hash);
CREATE INDEX palace_filings_by_drawer ON palace_filings (drawer);

CREATE TABLE palace_cursor (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    palace_hash TEXT NOT NULL,      -- of how the server is started
    last_change INTEGER NOT NULL    -- the palace has followed the change log this far
);
