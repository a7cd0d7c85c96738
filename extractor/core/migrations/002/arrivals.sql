-- How a turn's words got into the conversation. A message that holds several kinds is several turns on one line.
ALTER TABLE turns ADD COLUMN arrival TEXT NOT NULL DEFAULT 'typed';
ALTER TABLE turns ADD COLUMN place INTEGER NOT NULL DEFAULT 0;  -- among the turns on its line
-- Where it was said, if the session had left the folder in which it began.
ALTER TABLE turns ADD COLUMN folder TEXT NOT NULL DEFAULT '';
-- A rewind or a rollback left it behind. It is kept, as the conversation may return to its branch.
ALTER TABLE turns ADD COLUMN taken_back INTEGER NOT NULL DEFAULT 0;
