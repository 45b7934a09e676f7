-- The calls that this person has hosts refuse for a learning. Null if there never were any.
ALTER TABLE learnings ADD COLUMN guards TEXT;
CREATE INDEX learnings_guarded ON learnings (seen_at) WHERE guards NOTNULL;
