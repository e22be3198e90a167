"""Spreads many ranks' reports over Dask workers. Usage: fleet.py FOLDER DATASET [SCHEDULER]"""

import pathlib
import sys

import duckdb
import kerf
from distributed import Client

QUERY = "SELECT rank, host, step_ns, report FROM read_parquet($files) ORDER BY step_ns DESC, report LIMIT 10"

if __name__ == "__main__":
    folder, dataset, *scheduler = sys.argv[1:]
    # Every worker must see both folders.
    paths = sorted(str(path.resolve()) for path in pathlib.Path(folder).glob("*.kerf"))
    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(*scheduler) if scheduler else Client(**local) as client:
        client.gather(client.map(kerf.write_dataset, paths, folder=pathlib.Path(dataset).resolve()))
    for rank, host, step_ns, report in duckdb.execute(QUERY, {"files": dataset + "/reports/*.parquet"}).fetchall():
        print(f"rank {rank} on {host}: {step_ns} ns per step ({report})")
