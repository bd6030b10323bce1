"""Whole studies: many files, compressed files, files without a header, and the account."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gazechain import read_fixations
from gazechain.datasets import sources
from gazechain.reading import NAMES, files


def write_each(rows, part, folder, pattern, title=""):
    paths = []
    for name, own in rows.groupby(part):
        paths.append(folder / pattern.format(name))
        paths[-1].parent.mkdir(exist_ok=True)
        paths[-1].write_text(title.format(name) + own.drop(columns=part).to_csv(index=False))
    return paths


@pytest.mark.parametrize("pattern", ["{}.csv", "{}_fixations.txt", "{}/fixations.csv"])
def test_a_file_for_each_observer(rows, clean, tmp_path, pattern):
    paths = write_each(rows, "observer", tmp_path, pattern, "Subject: {}\n")
    (tmp_path / "README.txt").write_text("A simulated study.")
    (tmp_path / "._P1.csv").write_bytes(b"\0")
    assert_frame_equal(read_fixations(paths), clean)
    assert_frame_equal(table := read_fixations(tmp_path), clean)
    assert "files passed over, with no x or y ('README.txt'): 1" in table.attrs["summary"]
    with pytest.raises(ValueError, match=r"no observer column among \['image', 'order'.*folder"):
        read_fixations(paths[0])


def test_a_file_for_each_image_but_never_an_observers_file_as_an_image(rows, clean, tmp_path):
    assert_frame_equal(read_fixations(write_each(rows, "image", tmp_path, "{}.csv")), clean)
    rows = rows.rename(columns={"image": "trial"}).assign(subject=rows.observer)
    with pytest.raises(ValueError, match="P1.csv: no image column"):
        read_fixations(write_each(rows, "observer", tmp_path, "{}.csv"))


def test_an_error_names_the_file_that_has_it(rows, tmp_path):
    paths = write_each(rows, "observer", tmp_path, "{}.csv")
    for text, message in [
        ("image,order,x,y,duration\na,1,oops,2,3", "row 2, column 'x': 'oops'"),
        ("image,order,x,y,duration\na,1,1,2,3\na,1,4,5,6", "row 3.*seen twice"),
        ("image,x,y,duration\na,1,2,3", "no column for the order"),
    ]:
        paths[2].write_text(text)
        with pytest.raises(ValueError, match=f"P3.csv.*{message}"):
            read_fixations(tmp_path)


@pytest.mark.parametrize("suffix", ["tsv.gz", "csv.bz2", "txt.xz", "xlsx"])
def test_packed_files_whole_and_damaged(rows, clean, tmp_path, suffix):
    path = tmp_path / f"study.{suffix}"
    (rows.to_excel if suffix == "xlsx" else rows.to_csv)(path, index=False)
    assert_frame_equal(read_fixations(path), clean)
    whole = path.read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:middle], whole[:middle] + b"x" * 40 + whole[middle + 40 :]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            read_fixations(path)


def test_the_limit_is_on_the_unpacked_size(rows, tmp_path, monkeypatch):
    rows.to_csv(tmp_path / "study.csv.gz")
    monkeypatch.setattr(files, "MAX_BYTES", (tmp_path / "study.csv.gz").stat().st_size + 1)
    with pytest.raises(ValueError, match="the limit is"):
        read_fixations(tmp_path / "study.csv.gz")


def test_a_note_beside_a_workbooks_table(rows, clean, tmp_path):
    rows.to_excel(tmp_path / "study.xlsx", index=False)
    book = openpyxl.load_workbook(tmp_path / "study.xlsx")
    book.active["G2"] = book.active["J9"] = "check this"
    book.save(tmp_path / "study.xlsx")
    assert_frame_equal(read_fixations(tmp_path / "study.xlsx"), clean)


@pytest.mark.parametrize("top", ["", "Subject: P105\n", "a{0}b{0}c{0}d{0}e{0}f\n"])
@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), (" ", "."), ("\t", ",")])
def test_columns_by_number(rows, clean, tmp_path, top, sep, decimal):
    path = tmp_path / "study.txt"
    path.write_text(
        top.format(sep) + rows.to_csv(header=False, index=False, sep=sep, decimal=decimal)
    )
    with pytest.raises(ValueError, match=r"among \['a', 'b'" if "{" in top else "by number"):
        read_fixations(path)
    numbers = {name: i for i, name in enumerate(rows, 1)}
    assert_frame_equal(read_fixations(path, columns=numbers), clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subj img x y dur pupil\na 1 2 3 4 5\na 1  3 4 5", "row 3 has 5 fields.*write NA"),
        ("subj img x y dur pupil\na 1  3 4 5 \na 1 2 3 4 5 ", "row 2 has 5 fields"),
        ("subj;img;x;y;dur\na;1;2,5;3;200\na;1;4;3;1,500\na;1;5;3;90", "'1,500' could be"),
        ("subj;img;x;y\na;1;1,500;300", "'1,500' could be"),
        ("subj,img,x,y\na,1,2,3\nb,.,2,3", "row 3, column 'img'.*is empty"),
        ("subj,img,x,y\na,c,2,3\nb,c,2,3\nd,C,2,3", "row 4.*'C' is also written 'c'"),
    ],
)
def test_misreadings_are_refused(tmp_path, text, message):
    (tmp_path / "f.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_fixations(tmp_path / "f.txt")


def test_images_that_one_observer_saw_may_differ_only_in_case(load, rows):
    letters = rows.assign(image=np.where(rows.image == "market.jpg", "a", "A"))
    assert set(load(letters).image) == {"a", "A"}


@pytest.mark.parametrize(
    ("row", "outcome"),
    [
        ("b,1,−2,3", -2),
        ("b,1,2.5,3", 2.5),
        ("\nsubj,img,x,y\n,,,\nb,1,2,3", 2),
        ('b,1,"1,500",3', "row 3002.*could be"),
        ("b,1,1.000,3", "row 3002.*could be"),
        ("b,1,1.500,3", "row 3002.*could be"),
        ("b,1,2", "row 3002 has 3 fields"),
        ("b,1,2,5,3", "row 3002 has 5 fields"),
    ],
)
def test_an_odd_row_far_down_a_file(tmp_path, row, outcome):
    body = "".join(f"a,{i // 10},{i * 37 % 900},{i * 91 % 700 + 9}\n" for i in range(3000))
    (tmp_path / "f.csv").write_text(f"subj,img,x,y\n{body}{row}\n", "utf-8")
    if isinstance(outcome, str):
        with pytest.raises(ValueError, match=outcome):
            read_fixations(tmp_path / "f.csv")
    else:
        assert read_fixations(tmp_path / "f.csv").query("observer == 'b'").x.item() == outcome


def test_the_account(load):
    frame = pd.DataFrame(
        {"Subject": list("aaaabb"), "img": 7, "group": list("uuuuvv"), "fx": [1, 2, None, 4, 5, 6]}
    )
    assert load(frame.assign(fy=30)).attrs["summary"] == [
        "columns: observer = 'Subject', image = 'img', x = 'fx', y = 'fy'",
        "2 observers ('a', 'b'), 1 image (7), 1 condition ('all')",
        "no column gives the order, so the order of the rows counts",
        "column 'group' ('u', 'v') looks like a condition and was not used; to use it, give it as "
        "--column condition=NAME",
        "rows left out because they have no position: 1",
        "5 fixations, with x from 1 to 6 and y from 30 to 30",
        "usable transitions: 2 of 3",
    ]


def test_no_name_plays_two_parts():
    names = " ".join(NAMES.values()).split()
    assert len(names) == len(set(names))


def test_the_colour_datas_own_file_loads_whole(real):
    assert_frame_equal(read_fixations(sources.fetch("colour/data.csv")), real("colour"))


@pytest.mark.parametrize("name", ["colour", "potsdam", "osie"])
def test_real_fixations_are_left_alone(real, name):
    assert read_fixations(real(name).drop(columns=["order", "duration"])).x.equals(real(name).x)
