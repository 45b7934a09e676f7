CREATE INDEX learnings_of_session ON learnings (session_id) WHERE session_id NOTNULL;

-- While this has a row, deleted text may still be in the file. A row that names an item also asks
-- for that item to be forgotten. It takes the place of `databases.needs_scrub`.
CREATE TABLE erasures (number INTEGER PRIMARY KEY, kind TEXT, id TEXT);
INSERT INTO erasures (kind) SELECT NULL FROM databases WHERE needs_scrub;

-- Set, as JSON, once the transcript no longer holds all of the session's stored turns.
ALTER TABLE readings ADD COLUMN splice TEXT;
