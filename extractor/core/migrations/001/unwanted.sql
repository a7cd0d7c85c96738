-- `forget` waits for nobody, and a batch answers hours later, so the store itself turns forgotten text away,
-- whoever brings it. This file's name sorts after those of the tables that it guards.

-- It also notes the turn's key and session, so that other copies of it are known.
CREATE TRIGGER refuse_forgotten_turn BEFORE INSERT ON turns
WHEN EXISTS (SELECT 1 FROM forgotten WHERE kind = 'turn' AND key = new.key) OR EXISTS (
    SELECT 1 FROM copies JOIN forgotten_lines USING (session) WHERE id = new.copy AND new.line BETWEEN first AND last
) BEGIN
    INSERT INTO forgotten VALUES ('turn', new.key) ON CONFLICT DO NOTHING;
    INSERT INTO sessions_with_gaps SELECT session FROM copies WHERE id = new.copy ON CONFLICT DO NOTHING;
    SELECT RAISE(IGNORE);
END;

CREATE TRIGGER refuse_forgotten_session BEFORE INSERT ON turns
WHEN EXISTS (SELECT 1 FROM copies JOIN forgotten ON kind = 'session' AND key = session WHERE id = new.copy) BEGIN
    SELECT RAISE(IGNORE);
END;

CREATE TRIGGER refuse_forgotten_excerpts BEFORE INSERT ON turns
WHEN new.excerpts NOT NULL AND new.key IN forgotten_excerpts
    AND NOT EXISTS (SELECT 1 FROM forgotten WHERE kind = 'turn' AND key = new.key)
BEGIN
    INSERT INTO turns (copy, key, line, at, day, role, reading, collected, text)
    VALUES (new.copy, new.key, new.line, new.at, new.day, new.role, new.reading, new.collected, new.text)
    ON CONFLICT (key, copy) DO UPDATE SET line = new.line, reading = max(reading, new.reading), text = new.text;
    SELECT RAISE(IGNORE);
END;

CREATE TRIGGER refuse_forgotten_evidence BEFORE INSERT ON evidence
WHEN EXISTS (SELECT 1 FROM forgotten WHERE kind = 'turn' AND key = new.turn_key) BEGIN
    SELECT RAISE(ABORT, 'a cited turn was forgotten while this run was at work');
END;

-- A candidate that cites a forgotten turn is rejected, and would be kept word for word. It may name its session by
-- the first four characters, or wrongly. Only its gate is kept, for the counts.
CREATE TRIGGER blank_forgotten_rejection BEFORE INSERT ON rejections
WHEN new.reason != '[forgotten]' AND EXISTS (
    SELECT 1 FROM sessions_with_gaps WHERE new.gate = 'citation' OR instr(lower(new.source), lower(substr(session, 1, 4)))
) BEGIN
    INSERT INTO rejections (run, day, subject, predicate, object, source, gate, reason)
    VALUES (new.run, new.day, '', '', '', '', new.gate, '[forgotten]');
    SELECT RAISE(IGNORE);
END;

-- An answer that was on its way. An extraction's then finishes only the forgotten turns, so the others are asked
-- about again without them. The embedded model's JSON answers are only probabilities.
CREATE TRIGGER blank_forgotten_answer AFTER INSERT ON answers
WHEN EXISTS (SELECT 1 FROM json_each(new.covers) AS turn JOIN forgotten ON kind = 'turn' AND forgotten.key = turn.value)
    OR EXISTS (
        SELECT 1 FROM json_tree(new.note) AS named JOIN changes ON changes.id = named.key
        WHERE action = 'forget' AND changes.id NOT IN (SELECT id FROM facts)
    )
BEGIN
    UPDATE answers SET text = '{"facts": []}', stop = 'complete', note = json_set(note, '$.shown', json((
        SELECT json_group_array(json(shown.value)) FROM json_each(new.note, '$.shown') AS shown
        JOIN forgotten ON kind = 'turn' AND forgotten.key = json_extract(shown.value, '$[2]')
    ))) WHERE id = new.id AND purpose = 'extract';
    UPDATE answers SET text = '', stop = 'unusable'
    WHERE id = new.id AND purpose != 'extract' AND NOT (purpose = 'extract-locally' AND json_valid(text));
END;
