-- A hash of the words in which a session was last told a learning.
ALTER TABLE shown ADD COLUMN words TEXT;
