-- The upgrade judges again what the phrase rules put to use. Ratings that add up to 0 leave no other
-- trace on the row that somebody has vouched for it.
UPDATE learnings SET curated = 1 WHERE origin = 'rule' AND rating = 0 AND NOT suggested
  AND id IN (SELECT id FROM shown WHERE rating NOTNULL);
