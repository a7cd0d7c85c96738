-- All that collect/ knows of the memory's tables. It lies below memory/, and so cannot call it.

CREATE VIEW turns_for_the_judge (key) AS SELECT value FROM unjudged, json_each(unjudged.turns);

CREATE VIEW cited_sessions (session) AS
SELECT rtrim(rtrim(source, '0123456789,-'), ':') FROM evidence
UNION SELECT rtrim(rtrim(source, '0123456789,-'), ':') FROM rejections;

-- Inserting takes turns of a session off the record; `keys` is a JSON list. Do it before the turns are deleted.
CREATE VIEW withdrawals (session, keys) AS SELECT NULL, NULL WHERE FALSE;

CREATE TRIGGER withdraw_turns INSTEAD OF INSERT ON withdrawals BEGIN
    -- A candidate that failed the exact checks may be from any turn of its session.
    DELETE FROM rejections
    WHERE EXISTS (SELECT 1 FROM json_each(candidate, '$.cited') WHERE value IN (SELECT value FROM json_each(new.keys)))
        OR (
            candidate IS NULL AND instr(source, ':') > 1
            AND instr(new.session, substr(source, 1, instr(source, ':') - 1)) = 1
            AND EXISTS (SELECT 1 FROM turns WHERE key IN (SELECT value FROM json_each(new.keys)))
        );
    INSERT OR IGNORE INTO withdrawn_turns
    SELECT turn_key FROM evidence WHERE turn_key IN (SELECT value FROM json_each(new.keys));
END;
