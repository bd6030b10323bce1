import pandas as pd
import pytest

from gazechain.saving import save_tables


def test_names_stay_text_in_every_column_and_small_numbers_survive(tmp_path):
    table = pd.DataFrame({"observer": ["=1+1", "007"], "contrast": ["@a - b", 3], "p": [1e-9, -2]})
    (path,) = save_tables({"result": table}, tmp_path / "new/folder")
    assert path.read_text().splitlines()[1:] == ["'=1+1,'@a - b,1e-09", "007,3,-2"]


def test_only_an_earlier_result_is_replaced(tmp_path):
    for p in (0.5, 0.25):
        save_tables({"order": pd.DataFrame({"p": [p]})}, tmp_path)
    (tmp_path / "design.csv").write_text("p,x,y\n1,2,3\n")
    with pytest.raises(ValueError, match="design.csv is not an earlier result"):
        save_tables(dict.fromkeys(["order", "design"], pd.DataFrame({"p": [1]})), tmp_path)
    assert (tmp_path / "design.csv").read_text() == "p,x,y\n1,2,3\n"
    assert (tmp_path / "order.csv").read_text() == "p\n0.25\n"
