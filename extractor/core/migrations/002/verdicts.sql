-- The candidates that have passed the exact checks and wait for the judge. Their turns are kept until then.
CREATE TABLE unjudged (
    id TEXT PRIMARY KEY,
    day TEXT NOT NULL,
    at TEXT NOT NULL,               -- of the last cited turn
    line INTEGER NOT NULL,
    offered INTEGER NOT NULL,       -- it came from --facts
    failures INTEGER NOT NULL DEFAULT 0,    -- runs in which the judge gave no verdict on it
    turns TEXT NOT NULL,            -- JSON: the keys of its cited turns and their context
    candidate TEXT NOT NULL,        -- JSON
    relations TEXT NOT NULL DEFAULT '{}'    -- JSON: how the candidates that were judged before it stand to it
);

-- `forget` may run between the exact checks and this row.
CREATE TRIGGER refuse_forgotten_candidate BEFORE INSERT ON unjudged
WHEN EXISTS (
    SELECT 1 FROM json_each(new.candidate, '$.cited') AS turn JOIN forgotten ON kind = 'turn' AND forgotten.key = turn.value
) BEGIN
    SELECT RAISE(IGNORE);
END;

CREATE TABLE verdicts (
    candidate TEXT PRIMARY KEY,
    fact_id TEXT NOT NULL,          -- the fact that it became, or was folded into
    folded INTEGER NOT NULL,
    verdict TEXT NOT NULL           -- JSON
);
CREATE INDEX verdicts_by_fact ON verdicts (fact_id);

-- The rejections now list the repeats too, with the fact that each was folded into.
ALTER TABLE rejections ADD COLUMN fact_id TEXT;
-- JSON, for one that passed the exact checks, so that a person can take it in.
ALTER TABLE rejections ADD COLUMN candidate TEXT;

-- These were made by rules that are gone.
DELETE FROM rechecks;
