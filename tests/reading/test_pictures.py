import pandas as pd
import pytest
from PIL import ExifTags, Image

from gazechain.reading.pictures import find_pictures


def find(folder, images=("cat",), conditions="a", **layout):
    table = pd.DataFrame({"image": images, "condition": conditions})
    return find_pictures(folder, table, **{"window": (0, 80, 0, 60), "y_axis": "up"} | layout)


def save(folder, *names, size=(80, 60), **options):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", size).save(folder / name, **options)


def test_pictures_are_matched_by_name_then_by_condition(tmp_path):
    save(tmp_path, "Cat.JPG", "7.png", "a/dog.png", "b/dog.png", "owl.png", "owl.bmp")
    found = find(tmp_path, ["C:\\s\\cat.bmp", 7, "dog", "dog", "owl.png", "fox"], list("aaabaa"))
    names = [picture.path.relative_to(tmp_path).as_posix() for picture in found.values()]
    assert names == ["Cat.JPG", "7.png", "a/dog.png", "b/dog.png", "owl.png"]
    with pytest.raises(ValueError, match="could be any of"):
        find(tmp_path, ["dog"], "c")


@pytest.mark.parametrize(
    ("placement", "y_axis", "extent"),
    [
        ("centre", "up", (30, 50, 15, 45)),
        ("fit", "up", (20, 60, 0, 60)),
        ("stretch", "down", (0, 80, 60, 0)),
    ],
)
def test_a_picture_lies_where_it_was_shown(tmp_path, placement, y_axis, extent):
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6  # stored on its side, as a camera does
    save(tmp_path, "cat.jpg", size=(30, 20), exif=turned)
    picture = find(tmp_path, placement=placement, y_axis=y_axis)["cat", "a"]
    assert picture.extent == extent and picture.load().size == (20, 30)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y_axis": None}, "down or up"),
        ({"window": None}, "give the window"),
        ({"window": (0, 160, 0, 120)}, "give the placement"),
        ({"placement": "tile"}, "choose from"),
        ({"images": ["dog"]}, "holds no picture"),
    ],
)
def test_nothing_is_guessed(tmp_path, options, message):
    save(tmp_path, "cat.png")
    with pytest.raises(ValueError, match=message):
        find(tmp_path, **options)


def test_a_damaged_picture_is_named(tmp_path):
    save(tmp_path, "cat.jpg")
    (tmp_path / "cat.jpg").write_bytes((tmp_path / "cat.jpg").read_bytes()[:-40])
    with pytest.raises(ValueError, match="cat.jpg is damaged"):
        find(tmp_path)["cat", "a"].load()
