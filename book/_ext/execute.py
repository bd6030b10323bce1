"""Run the chapters side by side, and keep each result until its inputs change.

A chapter's inputs are its code and `{eval}` expressions, the files that they name, the
package, the installed libraries and the data. An edit to prose alone runs nothing. The pages
in GATHERING run last, and read the other chapters' `findings` and `card` from a JSON file.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import jupytext
import nbformat
from joblib import cpu_count
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

import gazechain
from gazechain.datasets import sources

GATHERING = ("book/index", "book/scorecard")
EVAL = re.compile(r"\{eval\}`([^`]+)`")
FILE_NAME = re.compile(r"""["']([^"'\n]+\.\w+)["']""")
# Indented, because nbclient takes time quadratic in the length of a printed line.
REPORT = """import json as _json
print(_json.dumps({
    "findings": globals().get("findings", {}),
    "claims": getattr(globals().get("card"), "rows", {}),
}, indent=0, default=lambda number: number.item()))"""
KERNEL_SETTINGS = {
    "TQDM_DISABLE": "1",  # no progress bars on the page
    "PYTHONHASHSEED": "0",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "OMP_NUM_THREADS": "1",  # images already run in parallel
    "OPENBLAS_NUM_THREADS": "1",
}


class ChapterError(Exception):
    """A chapter's code failed. The message has the chapter, the cell and the traceback."""


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _stamps(folder: Path, names: Iterable[str]) -> list[tuple[int, int]]:
    """The size and time of each of the named files that exists."""
    paths = [folder / os.path.expanduser(name) for name in names]
    return [(p.stat().st_size, p.stat().st_mtime_ns) for p in paths if os.path.isfile(p)]


def fingerprint() -> str:
    """A digest of all that a chapter depends on, apart from its own code."""
    package = Path(gazechain.__file__).parent
    files = [p for p in package.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    code = [(path.relative_to(package).as_posix(), path.read_bytes()) for path in sorted(files)]
    stamps = _stamps(Path(sources.source()).expanduser(), sources.CHECKSUMS)
    libraries = sorted({(d.name, d.version) for d in metadata.distributions()})
    settings = sources.source(), os.environ.get("GAZECHAIN_PHOTOGRAPHS")
    return digest(code, stamps, libraries, settings, Path(__file__).read_bytes())


def read(text: str) -> NotebookNode:
    """Read a MyST page as a notebook, with cell ids that stay the same between builds."""
    notebook = jupytext.reads(text, fmt="md:myst")
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    return notebook


def _prose(cell: NotebookNode) -> list[tuple[dict, str]]:
    """Where a cell keeps text that may hold `{eval}`, as (mapping, key) pairs."""
    if cell.cell_type == "markdown":
        return [(cell, "source")]
    options = cell.metadata.get("mystnb", {})
    places = [(options.get("figure", {}), "caption"), (options.get("image", {}), "alt")]
    return [(mapping, key) for mapping, key in places if key in mapping]


def program(notebook: NotebookNode) -> list[str]:
    """The code to run, in reading order: cells, and a print for each `{eval}`."""
    steps = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            steps.append(cell.source)
        for mapping, key in _prose(cell):
            steps += [f"print({code})" for code in EVAL.findall(mapping[key])]
    return [*steps, REPORT] if steps else []


def fill(notebook: NotebookNode, outputs: list[list[dict]]) -> NotebookNode:
    """Put the outputs of `program` into the notebook's cells and prose."""
    results = iter(nbformat.from_dict(outputs))
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = next(results)
        for mapping, key in _prose(cell):
            mapping[key] = EVAL.sub(lambda _: _printed(next(results)), mapping[key])
    return notebook


def _printed(outputs: list[dict]) -> str:
    text = "".join(part["text"] for part in outputs if part.get("name") == "stdout")
    return re.sub(r"(?<![\w])-(?=\d)", "−", text.strip())  # a real minus sign


def run(path: Path, cache: Path, inputs: str, env: dict[str, str] | None = None) -> dict:
    """Run one chapter in a fresh kernel, unless `cache` has its result for these inputs."""
    steps = program(read(path.read_text("utf-8")))
    key = digest(steps, inputs, _stamps(path.parent, FILE_NAME.findall("\n".join(steps))))
    if cache.exists() and (kept := json.loads(cache.read_text()))["key"] == key:
        return kept

    start = time.perf_counter()
    cells = [nbformat.v4.new_code_cell(code) for code in steps]
    # With no kernel folders to search, "python3" is the Python that runs this build.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(
        nbformat.v4.new_notebook(cells=cells),
        manager,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR"],
    )
    try:
        client.execute(
            cwd=path.parent, env=os.environ | KERNEL_SETTINGS | (env or {}), cleanup_kc=True
        )
    except CellExecutionError as error:
        raise ChapterError(f"{path.name} failed.\n{error}") from None
    seconds = time.perf_counter() - start
    print(f"ran {path.name} in {seconds:.0f} s", flush=True)
    for output in (output for cell in cells for output in cell.outputs):
        if output.get("name") == "stderr":
            print(f"{path.name} warned: {output.text}", flush=True)
    result = {"key": key, "seconds": seconds, "outputs": [cell.outputs for cell in cells]}
    cache.parent.mkdir(parents=True, exist_ok=True)
    cache.with_suffix(".part").write_text(json.dumps(result))
    cache.with_suffix(".part").replace(cache)
    return result


def run_book(pages: dict[str, Path], folder: Path, inputs: str) -> dict[str, NotebookNode]:
    """Run every page that has code, and return all pages as filled notebooks."""
    notebooks = {name: read(path.read_text("utf-8")) for name, path in pages.items()}
    with_code = [name for name in pages if program(notebooks[name])]
    gathered = folder / "results.json"

    def run_all(names: list[str], inputs: str) -> dict[str, dict]:
        def run_one(name: str) -> dict:
            env = {"GAZECHAIN_RESULTS": str(gathered)}
            outputs = run(pages[name], folder / f"{name}.json", inputs, env)["outputs"]
            fill(notebooks[name], outputs)
            return json.loads(outputs[-1][0]["text"])

        with ThreadPoolExecutor(min(cpu_count(), 4)) as pool:
            return dict(zip(names, pool.map(run_one, names)))

    chapters = [name for name in with_code if name not in GATHERING]
    chapters.sort(key=lambda name: ("beyond" not in name, name))  # the slow ones start first
    results = json.dumps(run_all(chapters, inputs), indent=1)
    folder.mkdir(parents=True, exist_ok=True)
    gathered.write_text(results)
    run_all([name for name in with_code if name in GATHERING], digest(inputs, results))
    return notebooks
