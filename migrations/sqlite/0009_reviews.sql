-- Each repository as it was when its threads were last compared with git. `tips` and `watched` are
-- JSON. `unfinished_in` is the folder of a review that was left to the drainer.
CREATE TABLE reviews (
  repository TEXT PRIMARY KEY, project_key TEXT NOT NULL, moved_at INTEGER NOT NULL,
  tips TEXT NOT NULL, watched TEXT NOT NULL, unfinished_in TEXT
);
