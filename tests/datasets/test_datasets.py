"""The four data sets, real and simulated, and folders of them."""

import pytest

from gazechain import load_dataset
from gazechain.datasets import categories, photograph, sources, window
from gazechain.table import COLUMNS

DESIGNS = {
    "colour": (26_347, 60, 30),
    "potsdam": (28_264, 30, 35),
    "osie": (98_321, 700, 15),
    "figrim": (182_535, 630, 67),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_real_data_are_whole(real, name):
    table = real(name)
    assert list(table.columns) == COLUMNS and not table.attrs["simulated"]
    assert (len(table), table.image.nunique(), table.observer.nunique()) == DESIGNS[name]
    x0, x1, y0, y1 = window(name)
    assert (table.x.between(x0, x1) & table.y.between(y0, y1)).mean() > 0.97


@pytest.mark.parametrize("name", DESIGNS)
def test_simulated_data_have_the_same_design_and_say_so(monkeypatch, name):
    monkeypatch.setenv("GAZECHAIN_DATA", "simulated")
    table = load_dataset(name)
    assert table.attrs["simulated"] and photograph(1, "normal") is None
    assert (table.image.nunique(), table.observer.nunique()) == DESIGNS[name][1:]
    assert len(table) == pytest.approx(DESIGNS[name][0], rel=0.05)


def test_a_folder_without_the_data_is_an_error_that_names_the_ways(monkeypatch, tmp_path):
    monkeypatch.setenv("GAZECHAIN_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="unset.*folder.*'simulated'"):
        load_dataset("colour")
    assert photograph(1, "normal") is None


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match="'color'.*colour, potsdam, osie"):
        load_dataset("color")


def check_figrim(table):
    viewers = table.groupby(["image", "condition"]).observer.nunique()
    assert set(table.condition) == {"enc", "rec", "rec2"} and table.duration.isna().all()
    assert set(table.observer) == set(range(1, 68)) and 15 <= viewers.median() <= 17
    assert (table.groupby(["image", "observer"]).condition.nunique() == 3).mean() > 0.9
    scenes = categories("figrim")
    assert set(scenes.index) == set(table.image)
    assert scenes.value_counts().tolist() == [30] * 21 and "kitchen" in set(scenes)


def test_figrim_has_three_viewings_by_the_same_people_and_21_categories(real):
    table = real("figrim")
    check_figrim(table)
    assert table.condition.value_counts().tolist() == [64_573, 61_762, 56_200]


def test_simulated_figrim_has_them_too(monkeypatch):
    monkeypatch.setenv("GAZECHAIN_DATA", "simulated")
    check_figrim(load_dataset("figrim"))
    with pytest.raises(ValueError, match="'osie' have no categories"):
        categories("osie")


@pytest.mark.parametrize(("image", "condition"), [(61, "normal"), (1, "greyscale")])
def test_a_photograph_that_never_existed_is_an_error(image, condition):
    with pytest.raises(ValueError, match="1 to 60.*grayscale"):
        photograph(image, condition)


@pytest.mark.parametrize(("typed", "home"), [("data", "clone/data"), ("../data", "data")])
def test_a_relative_folder_is_found_from_a_chapters_folder(monkeypatch, tmp_path, typed, home):
    (tmp_path / home / "colour").mkdir(parents=True)
    (tmp_path / "clone/book/paper").mkdir(parents=True)
    monkeypatch.setenv("GAZECHAIN_DATA", typed)
    for start in ("clone", "clone/book/paper"):
        monkeypatch.chdir(tmp_path / start)
        assert sources.folder() == (tmp_path / home).resolve()
