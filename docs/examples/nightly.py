"""Finds the run and the kernel where a regression began. Usage: nightly.py DATASET"""

import sys

import duckdb

# A run is slow when it and every later one take 5% longer than the median of up to seven runs before it.
QUERY = """
WITH history AS (
  SELECT name, report, date, mean_ns,
         median(mean_ns) OVER (w ROWS BETWEEN 7 PRECEDING AND 1 PRECEDING) AS before_ns,
         count(*)        OVER (w ROWS BETWEEN 7 PRECEDING AND 1 PRECEDING) AS earlier_runs,
         min(mean_ns)    OVER (w ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS since_ns,
         launches
  FROM read_parquet($files)
  WINDOW w AS (PARTITION BY name ORDER BY date, report))
SELECT name, report, date::VARCHAR, before_ns, mean_ns
FROM history
WHERE earlier_runs >= 3 AND since_ns > 1.05 * before_ns
QUALIFY row_number() OVER (PARTITION BY name ORDER BY date, report) = 1
ORDER BY (mean_ns - before_ns) * launches DESC
"""

for name, report, date, before_ns, mean_ns in duckdb.execute(QUERY, {"files": sys.argv[1] + "/kernels/*.parquet"}).fetchall():
    print(f"{name}: {before_ns / 1e3:.1f} to {mean_ns / 1e3:.1f} us, since {report} of {date}")
