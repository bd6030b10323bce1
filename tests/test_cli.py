import io
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

from gazechain import bayes_factors, cli, cross_validate
from gazechain.datasets import sources


@pytest.fixture
def file(study, tmp_path):
    study.to_csv(tmp_path / "study.csv", index=False)
    return tmp_path / "study.csv"


@pytest.fixture
def run(capfd):
    def run(*args):
        return cli.main(list(map(str, args))), *capfd.readouterr()

    return run


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--paper --neighbours 3", {"grid": True, "neighbours": 3}),
        ("--seed 4 --folds 2", {"seed": 4, "folds": 2}),
    ],
)
def test_score_prints_what_the_library_computes(run, file, study, flags, options):
    status, out, err = run("score", file, *flags.split())
    assert status == 0 and out.startswith("image,condition,k,log2_bf") and "favour Markov" in err
    expected = bayes_factors(cross_validate(study, **options)).log2_bf
    assert pd.read_csv(io.StringIO(out)).log2_bf.tolist() == pytest.approx(list(expected), abs=1e-6)


def test_score_reads_the_colour_datas_own_file(run, real):
    expected = bayes_factors(cross_validate(real("colour"), grid=True))
    ours = pd.read_csv(io.StringIO(run("score", sources.fetch("colour/data.csv"), "--paper")[1]))
    assert ours.image.tolist() == expected.image.tolist()
    assert ours.log2_bf.tolist() == pytest.approx(list(expected.log2_bf), abs=1e-6)


def test_formulas_stay_text_and_gaps_are_reported(run, tmp_path):
    (tmp_path / "f.csv").write_text(
        "subj,pic,cond,x,y\na,=1+1,@x,1,2\na,=1+1,@x,,\na,007,<b>,1,2\n"
    )
    status, out, err = run("score", tmp_path / "f.csv", "--column", "image=pic")
    assert status == 0 and "no position: 1" in err and "without a score: 2 of 2" in err
    assert out.splitlines()[1:] == [
        "007,<b>,,,,,fewer than 2 observers",
        "'=1+1,'@x,,,,,fewer than 2 observers",
    ]


def test_a_failed_run_is_one_line_and_damages_nothing(run, file, tmp_path):
    output, before = tmp_path / "scores.csv", file.read_text()
    assert run("score", file, "-o", output)[:2] == (0, "")
    kept = output.read_text()
    for args in [
        (tmp_path / "absent.csv", "-o", output),
        (file, "--folds", 1, "-o", output),
        (file, "--column", "colour=x", "-o", output),
        (file, "-o", file),
        (file, "-o", tmp_path),
        (file, "-o", tmp_path / "no/folder.csv"),
        (tmp_path,),
    ]:
        status, out, err = run("score", *args)
        assert (status, out, err.count("\n")) == (1, "", 1) and err.startswith("gazechain: error")
    assert output.read_text() == kept and kept.count("\n") == 7 and file.read_text() == before


def test_help_imports_nothing_heavy():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "import gazechain.cli as c; c.main(['--help'])",
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "score" in result.stdout and "numpy" not in result.stderr


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_run_in_the_middle_of_an_image(tmp_path, study):
    many = pd.concat(
        study.assign(observer=study.observer + f"{i}", x=study.x + i) for i in range(150)
    )
    many.loc[many.order == 5, "x"] = None  # so that the command speaks when it has read the file
    many.to_csv(tmp_path / "many.csv", index=False)
    code = (
        "import signal, sys, gazechain.cli as c, gazechain.fitting;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); sys.exit(c.main())"
    )
    command = [sys.executable, "-c", code, "score", tmp_path / "many.csv"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert "left out" in process.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=20)  # the whole run would take minutes
    assert (process.returncode, out) == (130, "") and "Traceback" not in err


def test_book_copies_the_book_and_overwrites_no_edit(run, tmp_path, monkeypatch, root):
    monkeypatch.setattr(subprocess, "call", lambda command: 7)
    assert run("book", tmp_path)[0] == 7
    chapter = "book/paper/1-introduction.md"
    assert (tmp_path / chapter).read_bytes() == (root / chapter).read_bytes()
    (tmp_path / chapter).write_text("mine")
    (tmp_path / "_toc.yml").unlink()
    assert "keeping your version" in run("book", tmp_path)[2]
    assert (tmp_path / chapter).read_text() == "mine" and (tmp_path / "_toc.yml").exists()
