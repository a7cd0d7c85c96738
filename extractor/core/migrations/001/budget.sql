-- Every row is a signed change in micro-dollars, so a day's spend is a plain sum. A call opens with `reserve`, and
-- at most one later row closes it: `settle` (to the bill), `release` (to nothing) or `unknown` (it stays charged).
-- `log` is spend that a host agent reports. `clock` marks when the clock was found to be set back.
CREATE TABLE ledger (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('reserve', 'settle', 'release', 'unknown', 'log', 'clock')),
    closes INTEGER UNIQUE REFERENCES ledger (id),
    amount INTEGER NOT NULL,
    at TEXT NOT NULL,               -- what the clock said
    charged_at TEXT NOT NULL,       -- the instant whose day pays; a closing row has its reservation's
    run TEXT,
    purpose TEXT,
    model TEXT,
    holder TEXT,                    -- the lock of the process that waits for the call; NULL in a batch
    worst_case INTEGER,             -- the reservation before any allowance for earlier overruns
    details TEXT NOT NULL DEFAULT '{}'  -- JSON: counts, never text
);
CREATE INDEX ledger_by_day ON ledger (charged_at, amount);
CREATE INDEX ledger_by_clock ON ledger (at);
CREATE INDEX ledger_by_run ON ledger (run);
CREATE INDEX ledger_overruns ON ledger (model) WHERE kind = 'settle' AND amount > 0;
CREATE TRIGGER ledger_is_never_changed BEFORE UPDATE ON ledger
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER ledger_is_never_shortened BEFORE DELETE ON ledger
BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;

-- What was paid for, kept from the moment of its bill until a week after its use.
CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL,           -- of the model and the whole request
    purpose TEXT NOT NULL,
    model TEXT NOT NULL,
    covers TEXT NOT NULL,           -- JSON list of turn keys
    note TEXT NOT NULL,             -- JSON: what its purpose needs to apply it
    text TEXT NOT NULL,
    stop TEXT NOT NULL,             -- why the model stopped: see llm/protocol.py
    applied_at TEXT
);
CREATE INDEX answers_waiting ON answers (purpose, digest) WHERE applied_at IS NULL;

-- Only open batches have rows here.
CREATE TABLE batches (
    id TEXT PRIMARY KEY,
    remote_id TEXT,                 -- NULL until the provider's reply is recorded
    model TEXT NOT NULL,
    address TEXT,                   -- where it was sent, should the settings change
    created_at TEXT NOT NULL
);
-- The columns from `digest` on become those of the answer.
CREATE TABLE batch_items (
    custom_id TEXT PRIMARY KEY,
    batch TEXT NOT NULL REFERENCES batches (id) ON DELETE CASCADE,
    call INTEGER REFERENCES ledger (id),    -- NULL for a free model
    digest TEXT NOT NULL,
    purpose TEXT NOT NULL,
    model TEXT NOT NULL,
    covers TEXT NOT NULL,
    note TEXT NOT NULL
);
