-- The change log's cursor at each write of learned.md: the versions of which an editor may hold an old copy.
CREATE TABLE writes (
    cursor INTEGER PRIMARY KEY
);

-- A row says that the store's text was redacted, and its lines were read, by the rules of this older format.
CREATE TABLE read_by_old_rules (
    format INTEGER PRIMARY KEY
);
INSERT INTO read_by_old_rules SELECT 1 WHERE EXISTS (SELECT 1 FROM runs);

-- Turns that facts cite, and that a later prompt took off the record. A row stays until the memory has followed.
CREATE TABLE withdrawn_turns (
    key TEXT PRIMARY KEY
) WITHOUT ROWID;

-- An answer that was on its way during a `forget` may restate a turn that it saw only as context.
CREATE TRIGGER blank_used_answer AFTER UPDATE OF applied_at ON answers
WHEN new.applied_at NOT NULL AND EXISTS (SELECT 1 FROM sessions_with_gaps WHERE instr(new.note, json_quote(session)))
BEGIN
    UPDATE answers SET text = '' WHERE id = new.id;
END;
