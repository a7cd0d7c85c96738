-- The rejections gain the repeats that were folded, and what it takes to approve one of either kind.
ALTER TABLE rejections ADD COLUMN id TEXT;
