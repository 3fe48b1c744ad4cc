"""Solves by blocks: against Dask's own on one cluster, past the workers' memory, and from a memory map."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster, wait
from interleave import interleave

from lsqbench import solve
from lsqbench.common.host import available_cores


def against_dask(args: argparse.Namespace) -> None:
    """The data is in the workers' memory, so that only the solves are timed."""
    with _cluster(memory_limit=None):
        X, y = dask.persist(*_problem(args))
        wait([X, y])
        _race(
            {
                "auto": lambda: solve(X, y).coef,
                "auto[route=qr]": lambda: solve(X, y, route="qr").coef,
                "cholesky": lambda: solve(X, y, "cholesky").coef,
                "dask.array.linalg.lstsq": lambda: da.linalg.lstsq(X, y)[0].compute(),
                "X.T @ X on Dask": lambda: np.linalg.solve(*dask.compute(X.T @ X, X.T @ y)),
            },
            args.rounds,
        )


def past_memory(args: argparse.Namespace) -> None:
    """Each pass draws the data again, so the time is mostly the generator's."""
    X, y = _problem(args)
    limit = X.nbytes // (4 * available_cores())
    with _cluster(memory_limit=limit) as client:
        start = time.perf_counter()
        solution = solve(X, y)
        seconds = time.perf_counter() - start
        peaks = client.run(lambda dask_worker: max(dask_worker.monitor.quantities["memory"]))
        spilled = client.run(lambda dask_worker: dask_worker.data.cumulative_metrics["disk-write", "bytes"])
    print(f"{X.nbytes / 1e9:.1f} GB in {seconds:.1f} s, {solution.digits:.1f} digits vouched for")
    print(f"limit {limit / 1e6:.0f} MB a worker, peak {max(peaks.values()) / 1e6:.0f} MB")
    print(f"spilled {sum(spilled.values()) / 1e6:.0f} MB")


def mapped(args: argparse.Namespace) -> None:
    """The files are in the page cache, so the disk is not timed."""
    X, y = dask.compute(*_problem(args))
    with tempfile.TemporaryDirectory() as folder:
        calls = {"auto": lambda: solve(X, y).coef}
        for dtype in ("float64", "int16"):
            path = Path(folder, f"{dtype}.npy")
            np.save(path, X if dtype == "float64" else (1000 * X).astype(dtype))
            calls[f"mapped {dtype}"] = partial(_from_file, path, y)
        for name, seconds in interleave(calls, args.rounds).items():
            print(f"{name:<16}{seconds:8.3f} s")


def _from_file(path: Path, y: Any) -> Any:
    return solve(np.load(path, mmap_mode="r"), y).coef


def _problem(args: argparse.Namespace) -> tuple[Any, Any]:
    rng = da.random.default_rng(0)
    X = rng.standard_normal((args.rows, args.cols), chunks=(args.chunk, -1))
    y = X.map_blocks(lambda part: part @ np.ones(part.shape[1]), drop_axis=1, dtype=np.float64)
    return X, y + rng.standard_normal(args.rows, chunks=args.chunk)


def _race(calls: Mapping[str, Callable[[], Any]], rounds: int) -> None:
    answers: dict[str, Any] = {}

    def keep(name: str) -> None:
        answers[name] = calls[name]()

    times = interleave({name: partial(keep, name) for name in calls}, rounds)
    for name, seconds in times.items():
        gap = np.linalg.norm(answers[name] - answers["auto"]) / np.linalg.norm(answers["auto"])
        print(f"{name:<26}{seconds:8.2f} s {seconds / times['auto']:6.2f} x auto's time, {gap:.0e} from its answer")


@contextmanager
def _cluster(memory_limit: int | None) -> Iterator[Any]:
    place = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    size = {"n_workers": available_cores(), "threads_per_worker": 1, "memory_limit": memory_limit}
    with LocalCluster(**place, **size) as cluster, Client(cluster) as client:
        yield client


if __name__ == "__main__":
    parts = {"dask": against_dask, "memory": past_memory, "map": mapped}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    for option, default in {"rows": 10_000_000, "cols": 50, "chunk": 50_000, "rounds": 3}.items():
        parser.add_argument(f"--{option}", type=lambda text: int(float(text)), default=default)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
