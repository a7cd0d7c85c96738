-- Half-width kana and the rarer Han characters become a token each, too. core/words.py has the same ranges.
DROP VIEW facts_to_index;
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
             0x3400, 45, 0x9FFF, 0xAC00, 45, 0xD7AF, 0xF900, 45, 0xFAFF, 0xFF66, 45, 0xFF9F,
             0x20000, 45, 0x323AF, 93, 42) AS unspaced  -- *[a-bc-d...]*
    FROM facts
);

DELETE FROM fact_words;
INSERT INTO fact_words (rowid, text, scope) SELECT * FROM facts_to_index;
