"""Reading and validating fixations, as people really save them."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from gazechain import cross_validate, read_fixations
from gazechain.scanpaths import FIRST, FOLLOWS, RESUMES, split_images

HEADER = ["observer", "image", "condition", "order", "x", "y", "duration"]
ROWS = [
    ["007", "Zoë", "a b", "1", "1012.5", "-3.25", "200"],
    ["007", "Zoë", "a b", "2", "11", "4.125", "1210"],
    ["NA", "Zoë", "a b", "1", "0.5", "6", "220"],
]
CLEAN = pd.DataFrame(ROWS, columns=HEADER).astype(
    {"order": int, "x": float, "y": float, "duration": float}
)


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "study.xls"

    def read(text, encoding="utf-8", **options):
        path.write_bytes(text.encode(encoding))
        return read_fixations(path, **options)

    return read


@given(
    delimiter=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([[], ["Study 3, spring; x and y", ""], ["sep=;"]]),
    trailing=st.sampled_from([(0, 0), (1, 1), (0, 1), (2, 2)]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    columns=st.permutations(range(7)),
    rows=st.permutations(ROWS),
    quoted=st.booleans(),
)
def test_every_form_of_a_file_reads_alike(
    read, delimiter, mark, encoding, line_end, title, trailing, case, columns, rows, quoted
):
    def line(cells, extra):
        cells = [cells[i].replace(".", mark) for i in columns]
        cells = [f'"{cell}"' if quoted or delimiter in cell else cell for cell in cells]
        return delimiter.join(cells) + delimiter * extra

    body = [line(row, trailing[1]) for row in rows]
    lines = [
        *title,
        line(list(map(case, HEADER)), trailing[0]),
        body[0],
        "",
        delimiter * 6,
        *body[1:],
    ]
    assert_frame_equal(read(line_end.join(lines), encoding), CLEAN)


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes about x"])
    sheet = book.create_sheet()
    for row in [["Fixations"], [], HEADER, *CLEAN.itertuples(index=False)]:
        sheet.append(list(row))
    book.save(tmp_path / "study.xlsx")
    assert_frame_equal(read_fixations(tmp_path / "study.xlsx"), CLEAN)
    book.copy_worksheet(sheet)
    book.save(tmp_path / "study.xlsx")
    with pytest.raises(ValueError, match="several sheets"):
        read_fixations(tmp_path / "study.xlsx")


def test_an_eyelink_report_with_a_gap(read):
    lines = [
        "RECORDING_SESSION_LABEL TRIAL_INDEX picture CURRENT_FIX_INDEX CURRENT_FIX_X "
        "CURRENT_FIX_Y CURRENT_FIX_DURATION",
        "s1 4 cat.png 1 10,5 20 200",
        "s1 4 cat.png 2 11 21 .",
        "s1 4 cat.png 3 . . 200",
        "s1 4 cat.png 4 13 23 200",
        "s1 5 dog.png . . . .",
    ]
    table = read("\r\n".join(lines).replace(" ", "\t"), "utf-16")
    assert table.x.tolist() == [10.5, 11, 13] and table.attrs["left_out"] == 2
    assert split_images(table)[0].link.tolist() == [FIRST, FOLLOWS, RESUMES]


@pytest.mark.parametrize("orders", [None, (10, 20, 30, 40), (0.25, 0.5, 1.5, 2)])
def test_row_order_or_onset_times_keep_a_gap(read, orders):
    rows = [f"a,1,{x},0" for x in (4, 3, "", 1)]
    if orders:
        rows = [f"{row},{order}" for row, order in zip(rows, orders)][::-1]
    table = read("\n".join(["subject,image,x,y" + ",order" * bool(orders), *rows]))
    assert table.x.tolist() == [4, 3, 1] and table.order.tolist() == [1, 2, 4]


def test_any_layout_works_by_naming_its_columns(read):
    text, names = ("who,trial,x,gx,y\na,5,0,1,2", {"observer": "WHO", "image": "trial", "x": "gx"})
    assert read(text, columns=names).iloc[0, :6].tolist() == ["a", 5, "all", 1, 1, 2]


def test_rs_row_names_joined_files_and_thousands(read):
    assert read('"subj" "img" "x" "y"\n"1" "a" 3 1.5 2\n"2" "a" 3 2.5 NA').x.tolist() == [1.5]
    assert len(read("subj,img,x,y\na,1,1,2\nsubj,img,x,y\nb,1,1,2")) == 2
    assert read("subj;img;x;y\na;1;1.234;2,5\na;1;1.234,5;−2").x.tolist() == [1234, 1234.5]
    assert read('subj,img,x,y\na,1,"1,234",2.5\na,1,7,2').x.tolist() == [1234, 7]
    assert read("subj;img;x;y\na;1;1\xa0234,5;2 345").y.tolist() == [2345]
    assert read("subj,img,x,y\na,1,1.234,2.345").x.tolist() == [1.234]


def test_a_dataframe_is_read_and_left_alone():
    frame = CLEAN.rename(columns={"observer": "Subject", "x": "X (px)"}).astype(
        {"y": str, "image": "category"}
    )
    frame.index = pd.Index([7, 7, 7], name="image")
    before = frame.copy()
    assert_frame_equal(read_fixations(frame), CLEAN)
    assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\n ,,\n", "is empty"),
        ("subj,img,x,y\n", "no rows"),
        ("subj,img,x,y\na,1,,", "no fixation with a position"),
        ("\0\1\2", "not a text file"),
        ("subj,img,x\na,1,2", r"no y column among \['subj', 'img', 'x'\].*--column y="),
        ("subj,trial,x,y\na,1,2,3", "a trial number is not an image"),
        ("subj,participant,img,x,y\na,b,1,2,3", "could be 'subj' or 'participant'"),
        ("subj,img,x,X,y\na,1,2,3,4", "could be 'x' or 'X'"),
        ("Title\nsubj,img,x,y\na,1,2,3\n\na,1,oops,3", "row 5, column 'x': 'oops' is not a number"),
        ("subj,img,x,y\na,1,1_0,3", "row 2, column 'x': '1_0' is not a number"),
        ("subj,img,x,y\na,1,2,-inf", "row 2, column 'y': '-inf' is not finite"),
        ("subj,img,x,y,dur\na,1,2,3,-5", "row 2, column 'dur': -5.0 is negative"),
        ("subj,img,x,y\na,1,2,3\n,1,2,3", "row 3, column 'subj'.*is empty"),
        ("subj,img,x,y\na,1,2,3\na,1,2", "row 3 has 3 fields"),
        ("subj,img,x,y,note\na,1,2,3,u\na,1,2,5,3,u", "row 3 has 6 fields"),
        ("subj,img,x,y\na,1,2,5,3\na,1,2,5,3", "longer than the header"),
        ('subj,img,x,y,note\na,1,2,3,"open\na,1,2,3,u\na,1,2,3,u', "row 2.*quote"),
        (
            "subj;img;x;y\na;1;1,234;2\na;1;900;2",
            "row 2, column 'x': '1,234' could be a decimal or thousands",
        ),
        ("subj;img;x;y\na;1;1,5;2,5\na;1;1.5;2", "row 3, column 'x': '1.5' does not fit"),
        ("subj,img,order,x,y\na,1,1,2,3\na,1,1,4,5", "row 3.*seen twice"),
        ("subj,img,x,y\na,1,2,3\na,2,2,3\na,1,4,5", "row 4.*seen twice"),
        ("subj,img,trial,x,y\na,1,1,2,3\na,1,2,4,5", "row 3.*second trial"),
        ("subj,img,Fix X,Fix Y\na,1,2,3\na,1,4,oops", "row 3, column 'Fix Y': 'oops'"),
    ],
)
def test_an_error_names_the_file_the_place_the_value_and_the_remedy(read, text, message):
    with pytest.raises(ValueError, match=rf"study\.xls: .*{message}") as error:
        read(text)
    assert ";" in str(error.value)  # the remedy follows a semicolon


def test_an_empty_file_logs_nothing_beside_its_error(read, caplog):
    with pytest.raises(ValueError, match="empty"):
        read("")
    assert not caplog.records


def test_a_table_passed_straight_in_is_validated_too(study):
    for spoilt, message in [
        (study.drop(columns="x"), "needs one column 'x'"),
        (study.assign(y=np.inf), "not finite"),
        (study.assign(order=study.order * 10), "skips"),
        (pd.concat([study, study]), "seen twice"),
    ]:
        with pytest.raises(ValueError, match=message):
            cross_validate(spoilt)
