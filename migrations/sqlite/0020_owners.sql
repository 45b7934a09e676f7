-- Whose a learning is, and whether it came from another store. `curated` says that a person added,
-- accepted or edited it. The last two are this person's view of a colleague's learning.
ALTER TABLE learnings ADD COLUMN person TEXT;
ALTER TABLE learnings ADD COLUMN remote INTEGER NOT NULL DEFAULT 0;
ALTER TABLE learnings ADD COLUMN curated INTEGER NOT NULL DEFAULT 0;
ALTER TABLE learnings ADD COLUMN retired_here INTEGER NOT NULL DEFAULT 0;
ALTER TABLE learnings ADD COLUMN disputed_by TEXT;
CREATE INDEX learnings_disputed ON learnings (disputed_by) WHERE disputed_by NOTNULL;

UPDATE learnings SET remote = 1, person = (SELECT person FROM sessions WHERE id = session_id)
WHERE id IN (SELECT id FROM pulled_learnings);
DROP TABLE pulled_learnings;

UPDATE learnings SET curated = 1 WHERE (origin = 'manual' AND session_id ISNULL) OR id IN (
  SELECT id FROM versions WHERE kind = 'learning' AND json_valid(version)
    AND coalesce(version->>'$.stamps.content', version->>'$.edited.content') NOTNULL);

-- Why an item was forgotten, and by whom.
ALTER TABLE forgotten ADD COLUMN why TEXT NOT NULL DEFAULT 'named';
ALTER TABLE forgotten ADD COLUMN person TEXT;
ALTER TABLE erasures ADD COLUMN why TEXT NOT NULL DEFAULT 'named';
