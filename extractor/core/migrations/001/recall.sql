-- Each time that a fact was put before someone, or used. It holds ids only, and outlives an undone fact.
CREATE TABLE recalls (
    fact_id TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('surfaced', 'cited')),
    turn_key TEXT NOT NULL,         -- of the assistant's turn; for an answer of ours, 'call:' and its time
    at TEXT NOT NULL,               -- the turn's own time
    sought INTEGER NOT NULL DEFAULT 1,  -- 0: it only came along with many others, as when the whole file is read
    PRIMARY KEY (fact_id, kind, turn_key)
) WITHOUT ROWID;
CREATE INDEX recalls_by_turn ON recalls (turn_key);

-- How far each copy of a session has been searched for recalls.
CREATE TABLE recalls_counted (
    copy INTEGER PRIMARY KEY REFERENCES copies ON DELETE CASCADE,
    bookmark BLOB,                  -- the copy's, which changes when it grows
    last_day INTEGER NOT NULL       -- that it had then, as an ordinal
);

-- A fact's embedding. It says much about the fact's text and quotes, so it goes whenever they change or go.
CREATE TABLE fact_vectors (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,   -- only grows, so a running server can load just the new ones
    number INTEGER NOT NULL UNIQUE,
    signs BLOB NOT NULL,                        -- recall/ranking/meaning.py has both formats
    vectors BLOB NOT NULL
);
CREATE INDEX fact_signs ON fact_vectors (serial, number, signs);

CREATE TRIGGER unembed_changed_fact AFTER UPDATE OF subject, predicate, object, because ON facts BEGIN
    DELETE FROM fact_vectors WHERE number = old.number;
END;

CREATE TRIGGER unembed_fact AFTER DELETE ON facts BEGIN
    DELETE FROM fact_vectors WHERE number = old.number;
END;

CREATE TRIGGER unembed_on_new_evidence AFTER INSERT ON evidence BEGIN
    DELETE FROM fact_vectors WHERE number = (SELECT number FROM facts WHERE id = new.fact_id);
END;

CREATE TRIGGER unembed_on_changed_evidence AFTER UPDATE OF quote ON evidence BEGIN
    DELETE FROM fact_vectors WHERE number = (SELECT number FROM facts WHERE id = old.fact_id);
END;

CREATE TRIGGER unembed_on_deleted_evidence AFTER DELETE ON evidence BEGIN
    DELETE FROM fact_vectors WHERE number = (SELECT number FROM facts WHERE id = old.fact_id);
END;
