-- The change log's cursor at each write of learned.md: the versions of which an editor may hold an old copy.
CREATE TABLE writes (
    cursor INTEGER PRIMARY KEY
);

-- A row says that the store's text was redacted, and its lines were read, by the rules of this older format.
CREATE TABLE read_by_old_rules (
    format INTEGER PRIMARY KEY
);
INSERT INTO read_by_old_rules SELECT 1 WHERE EXISTS (SELECT 1 FROM runs);
