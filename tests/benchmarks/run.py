"""Time everything, and write the figures that the performance page shows.

To time only some parts, name them: sweep, profile, methods, models, scale, pairs, files, book.
"""

import cProfile
import json
import os
import platform
import pstats
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TQDM_DISABLE="1")

import pandas as pd  # noqa: E402
from joblib import cpu_count  # noqa: E402

import gazechain  # noqa: E402
from gazechain.datasets.sources import is_simulated  # noqa: E402
from gazechain.simulation import simulate_study  # noqa: E402

ROOT = Path(__file__).parents[2]
OUTPUT = ROOT / "book/_data/benchmarks.json"
BIN = Path(sys.executable).parent
SCREEN = (0, 1280, 0, 1024)


def seconds(function, *args, repeats=3, **options):
    """The least wall time of a few calls, which leaves out loading and compiling."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*args, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def row(task, size, ours, peer=None, peer_seconds=None, **more):
    return dict(task=task, size=size, seconds=ours, peer=peer, peer_seconds=peer_seconds, **more)


def score(table, n_jobs=1, **options):
    return gazechain.bayes_factors(gazechain.cross_validate(table, n_jobs=n_jobs, **options))


def study(images, observers):
    people = {"simulated": list(range(observers))}
    return simulate_study([SCREEN] * images, people, length=15, seed=1)


def _with_memory(make, args, options):
    table = make(*args)
    score(table.head(100))
    took = seconds(score, table, repeats=2, **options)
    status = Path("/proc/self/status")  # ru_maxrss would include the parent's peak
    if status.exists():
        return took, int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def in_fresh_process(make, *args, **options):
    """Seconds and peak megabytes for scoring the table that `make` returns."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_with_memory, make, args, options).result()


def sweep():
    import plain_loop

    colour = gazechain.load_dataset("colour")
    ours, peak = in_fresh_process(gazechain.load_dataset, "colour")
    plain = seconds(plain_loop.sweep, colour, repeats=1)
    yield row("Sweep, one core", "colour: 180 images", ours, "plain loop", plain, peak_mb=peak)
    for name in ("colour", "potsdam", "osie"):
        table = gazechain.load_dataset(name)
        # Taking turns, both meet the same changes in the machine's load.
        turns = [[seconds(score, table, n_jobs=n, repeats=1) for n in (1, 2)] for _ in range(10)]
        one, two = map(min, zip(*turns))
        yield row("Sweep, two cores", f"{name}: {len(table):,} fixations", two, "one core", one)
    for name, images in [("colour", 1), ("potsdam", 2), ("osie", 10)]:
        part = gazechain.load_dataset(name).query(f"image <= {images}")
        size = f"{name}: {len(part):,} fixations"
        plain = seconds(plain_loop.sweep, part, repeats=1)
        yield row("Sweep, one core", size, seconds(score, part), "plain loop", plain)


def profile():
    steps = {"_best_labels": "k-means", "log_region_density": "Kernel densities"}
    for name in ("colour", "potsdam"):
        table = gazechain.load_dataset(name)
        score(table.head(100))
        with cProfile.Profile() as timer:
            score(table)
        stats = pstats.Stats(timer).get_stats_profile()
        times = {label: stats.func_profiles[step].cumtime for step, label in steps.items()}
        times["Everything else"] = stats.total_tt - sum(times.values())
        for label, took in times.items():
            yield row(label, f"{name}: {len(table):,} fixations", took)


def methods():
    from gazechain.clustering import gaussian_mixture, hierarchical

    choices = {
        "k-means": {},
        "k-means, nine neighbours": {"neighbours": 9},
        "Gaussian mixture": {"clustering": gaussian_mixture},
    }
    for linkage in ("ward", "complete", "average"):
        choices[f"Hierarchical, {linkage}"] = {"clustering": hierarchical("euclidean", linkage)}
    tables = {
        "colour: 180 images": gazechain.load_dataset("colour"),
        "potsdam: 5 images": gazechain.load_dataset("potsdam").query("image <= 5"),
    }
    for name, options in choices.items():
        for size, table in tables.items():
            yield row(name, size, seconds(score, table, repeats=2, **options))


def models():
    for name in ("colour", "potsdam", "osie"):
        table = gazechain.load_dataset(name)
        size = f"{name}: {len(table):,} fixations"
        yield row("The paper's model", size, seconds(score, table, repeats=2))
        better = seconds(gazechain.score_scanpaths, table, n_jobs=1, repeats=2)
        yield row("The better model", size, better)


def scale():
    for images, observers, folds in [
        (200, 10, None),
        (2000, 10, None),
        (1, 300, None),
        (1, 300, 10),
        (1, 1000, 10),
    ]:
        took, peak = in_fresh_process(study, images, observers, folds=folds)
        size = f"simulated: {images:,} × {observers:,} observers"
        yield row(f"Sweep, {folds} folds" if folds else "Sweep", size, took, peak_mb=peak)


def pairs():
    import pcf_peer

    yield from pcf_peer.measure()


def files():
    def command(*args):
        subprocess.run([BIN / "gazechain", *args], check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as folder:
        path, workbook = Path(folder) / "study.csv", Path(folder) / "study.xlsx"
        yield row("`gazechain --help`", "", seconds(command, "--help"))
        for images in (3, 180, 2000):
            table = study(images, 10).round(1)
            table.to_csv(path, index=False)
            size = f"simulated: {len(table):,} rows"
            ours, peer = seconds(gazechain.read_fixations, path), seconds(pd.read_csv, path)
            yield row("Read CSV", size, ours, "pandas, unchecked", peer)
            if images < 1000:
                table.to_excel(workbook, index=False)
                ours, peer = (
                    seconds(f, workbook, repeats=2)
                    for f in (gazechain.read_fixations, pd.read_excel)
                )
                yield row("Read xlsx", size, ours, "pandas, unchecked", peer)
                yield row("`gazechain score`", size, seconds(command, "score", path))
            if images == 3:
                os.environ["NUMBA_CACHE_DIR"] = f"{folder}/empty"
                yield row(
                    "`gazechain score`, first ever",
                    size,
                    seconds(command, "score", path, repeats=1),
                )
                del os.environ["NUMBA_CACHE_DIR"]


def book():
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"NUMBA_CACHE_DIR": f"{folder}/compiled"}
        build = [BIN / "gazechain", "book", f"{folder}/book"]
        for task in ("The whole book, from nothing", "The whole book, unchanged"):
            options = {"env": env, "check": True, "capture_output": True, "repeats": 1}
            yield row(task, "", seconds(subprocess.run, build, **options))
        executed = Path(folder) / "book/_build/executed/book"
        for path in sorted(executed.rglob("*.json")):
            name = path.relative_to(executed).with_suffix("").as_posix()
            yield row(name, "", json.loads(path.read_text())["seconds"])


def machine():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if "model name" in line]
    libraries = ["numpy", "numba", "scipy", "pandas", "scikit-learn", "statsmodels", "jupyter-book"]
    return {
        "processor": names[0] if names else platform.processor(),
        "cores": cpu_count(),
        "system": platform.system(),
        "versions": {"Python": platform.python_version()} | {n: version(n) for n in libraries},
    }


if __name__ == "__main__":
    if is_simulated():
        sys.exit("The benchmarks need the real data.")
    parts = {
        part.__name__: part for part in (sweep, profile, methods, models, scale, pairs, files, book)
    }
    results = json.loads(OUTPUT.read_text()) if OUTPUT.exists() else {}
    for name in sys.argv[1:] or parts:
        results[name] = []
        for result in parts[name]():
            results[name].append(
                {k: float(f"{v:.4g}") if isinstance(v, float) else v for k, v in result.items()}
            )
            line = f"{result['task']:38} {result['size']:36} {result['seconds']:9.3f} s"
            if result["peer_seconds"]:
                line += f"  {result['peer_seconds'] / result['seconds']:.3g} x {result['peer']}"
            print(line, flush=True)
        OUTPUT.write_text(json.dumps(results | {"machine": machine()}, indent=1) + "\n")
