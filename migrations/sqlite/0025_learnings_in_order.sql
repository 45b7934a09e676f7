-- In the order in which a starting session is told them.
DROP INDEX learnings_recent;
CREATE INDEX learnings_in_use ON learnings (project_key, pinned, times_seen, seen_at) WHERE active;
