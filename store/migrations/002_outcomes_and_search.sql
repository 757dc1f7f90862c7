-- Format 2. A column that is added here needs a default, which is what the
-- runs of format 1 get.

-- The order of `tabstep ls`.
CREATE INDEX runs_by_age ON runs (coalesce(imported_at, started_at));
