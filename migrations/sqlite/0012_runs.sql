-- Both are derived from `evidence`. `session` is a session's number.

-- The commands that failed, by their error's fingerprint.
CREATE TABLE failures (
  session INTEGER, line INTEGER, error TEXT, at INTEGER NOT NULL, PRIMARY KEY (session, line, error)
) WITHOUT ROWID;
CREATE INDEX failures_by_error ON failures (error, at);

-- Each session's last pass of each build, test or linter.
CREATE TABLE checks (
  session INTEGER, command TEXT, line INTEGER NOT NULL, at INTEGER NOT NULL,
  PRIMARY KEY (session, command)
) WITHOUT ROWID;
