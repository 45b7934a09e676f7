-- Each command that a session ran, and each path that it read or wrote. `session` is its number.
CREATE TABLE evidence (
  number INTEGER PRIMARY KEY, session INTEGER NOT NULL, line INTEGER NOT NULL, at INTEGER,
  kind TEXT NOT NULL, text TEXT NOT NULL, result TEXT, errors TEXT
);
CREATE INDEX evidence_of_session ON evidence (session, line);
