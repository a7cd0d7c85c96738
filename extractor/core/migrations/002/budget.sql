-- When the day of `charged_at` ends in the time zone that was set then. A new zone cannot end that day any sooner.
ALTER TABLE ledger ADD COLUMN day_ends_at TEXT;
