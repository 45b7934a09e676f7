-- The hashes of the lines that a write added.
ALTER TABLE evidence ADD COLUMN added BLOB;
CREATE INDEX evidence_edits ON evidence (text) WHERE added NOTNULL;
