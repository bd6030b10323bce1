"""Run a site's notebooks and this folder's chapters together, so that shared cells run once.

A chapter's kernel runs every cell of both of its notebooks, in order and in an empty folder.
The build's own steps, such as `{eval}` and site-only cells, run between them in the chapter's
folder. The results are stored as a build stores them, so the next build runs none of them again.
That no notebook relies on a name from those other steps is for tests/site/test_kit.py to check.
"""

import sys
import tempfile
from difflib import SequenceMatcher
from pathlib import Path

import nbformat
from gazebook import chapters, contents, execution, inputs

SITE, BOOK = Path(sys.argv[1]), Path.cwd()


def weave(first: list[dict], second: list[dict]) -> list[dict]:
    """Both lists of steps, each in its own order, the first's sooner. Shared steps come once."""
    codes = [[step["code"] for step in steps] for steps in (first, second)]
    woven = []
    for kind, i, j, m, n in SequenceMatcher(None, *codes, autojunk=False).get_opcodes():
        if kind == "equal":
            woven += [one | other for one, other in zip(first[i:j], second[m:n])]
        else:
            woven += first[i:j] + second[m:n]
    return woven


def offered_steps(path: Path) -> list[dict]:
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    return [{"code": cell.source, "offered": True} for cell in cells]


class Rehearsal(execution.Kernel):
    def __init__(self, path: Path, steps: list[str], results: Path) -> None:
        name = path.relative_to(BOOK).with_suffix("").as_posix()
        files = [f"_sources/{name}.ipynb", f"_downloads/kit/{name}-solutions.ipynb"]
        self.files = [file for file in files if (SITE / file).exists()]
        offered = []
        for file in self.files:
            offered = weave(offered, offered_steps(SITE / file))
        self.empty = tempfile.TemporaryDirectory()
        self.program = []
        for step in weave([{"code": code, "built": True} for code in steps], offered):
            folder = self.empty.name if "offered" in step else str(path.parent)
            self.program += [{"code": f"__import__('os').chdir({folder!r})"}, step]
        super().__init__(path, [step["code"] for step in self.program], results)

    def run(self, stop) -> dict:
        with self.empty:
            result = super().run(stop)
        print("".join(f"rehearsed {file}\n" for file in self.files), end="", flush=True)
        outputs = [out for step, out in zip(self.program, result["outputs"]) if "built" in step]
        read = {path: s for path, s in result["read"].items() if self.empty.name not in path}
        return result | {"outputs": outputs, "read": read}


execution.Kernel = Rehearsal
book = contents.read(BOOK)
paths = {name: book.paths[name] for name in sorted(book.notebooks, key=lambda n: "beyond" not in n)}
runner = execution.Runner(BOOK / "_build/executed", inputs.fingerprint())
runner.run(paths, {name: chapters.read(path) for name, path in paths.items()})
