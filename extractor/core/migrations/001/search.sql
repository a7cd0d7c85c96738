-- The word index over facts. Triggers keep it in step in plain SQL, so that any program may change the store.
CREATE VIRTUAL TABLE fact_words USING fts5(
    text,
    scope,  -- as one token, so that a search inside a scope skips the others
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
);

-- In scripts that do not put spaces between words (Thai, Lao, Myanmar, Khmer, kana, Han), or that attach particles
-- to them (Hangul), each character becomes a token. search/words.py has the same ranges.
CREATE VIEW facts_to_index AS
SELECT
    number,
    CASE WHEN text NOT GLOB unspaced THEN text ELSE (
        WITH RECURSIVE letters (place, letter) AS (
            SELECT 0, ''
            UNION ALL
            SELECT place + 1, substr(text, place + 1, 1) FROM letters WHERE place < length(text)
        )
        SELECT group_concat(CASE WHEN letter GLOB unspaced THEN ' ' || letter || ' ' ELSE letter END, '') FROM letters
    ) END AS text,
    hex(scope) || '0' AS scope
FROM (
    SELECT
        number,
        scope,
        subject || ' ' || predicate || ' ' || object || ' ' || coalesce(because, '') AS text,
        char(42, 91, 0x0E00, 45, 0x0EFF, 0x1000, 45, 0x109F, 0x1780, 45, 0x17FF, 0x3040, 45, 0x30FF,
             0x3400, 45, 0x9FFF, 0xAC00, 45, 0xD7AF, 93, 42) AS unspaced  -- *[a-bc-d...]*
    FROM facts
);

CREATE TRIGGER index_new_fact AFTER INSERT ON facts BEGIN
    DELETE FROM fact_words WHERE rowid = new.number;  -- INSERT OR REPLACE fires no delete trigger
    INSERT INTO fact_words (rowid, text, scope) SELECT * FROM facts_to_index WHERE number = new.number;
END;

CREATE TRIGGER index_changed_fact AFTER UPDATE OF subject, predicate, object, because, scope ON facts BEGIN
    DELETE FROM fact_words WHERE rowid = old.number;
    INSERT INTO fact_words (rowid, text, scope) SELECT * FROM facts_to_index WHERE number = new.number;
END;

CREATE TRIGGER unindex_fact AFTER DELETE ON facts BEGIN
    DELETE FROM fact_words WHERE rowid = old.number;
END;
