import numpy as np
import pytest

from gazechain.paper.scorecard import CLAIMS, Scorecard, printed, printed_values, verdict
from gazechain.report import digits, expect


@pytest.fixture(autouse=True)
def not_simulated(monkeypatch):
    monkeypatch.delenv("GAZECHAIN_DATA", raising=False)


@pytest.mark.parametrize(
    ("name", "ours", "expected"),
    [
        ("bf-anova", 1.874e-5, "reproduced"),
        ("bf-anova", 1.876e-5, "close"),
        ("bf-anova", 1.9e-4, "differs"),
        ("bf-anova", np.linspace(1e-3, 1e-5, 20), "reproduced"),
        ("bf-anova", np.linspace(1e-3, 1e-4, 20), "differs"),  # "close" looks at seed 0
        ("uniformity-min-p", 0.04, "differs"),  # near, but another conclusion
        ("image25-text", 0.0017, "close"),
        ("image25-text", 0.0019, "differs"),
        ("significant-count", 80, "close"),
        ("significant-count", 79, "differs"),
        ("bf-strong-counts", [16, 11, 3], "close"),
        ("temporal-transitions", 1, "differs"),
        ("bf-tukey-normal-grey", [-4.5, -1.5, 0.001], "close"),
        ("bf-tukey-normal-grey", [-4.4, -1.24, 0.00027], "differs"),
        ("rate-tukey-normal-grey", [-0.54, -0.26, 1e-9], "reproduced"),
        ("rate-tukey-normal-grey", [-0.54, -0.26, 1e-3], "differs"),
        ("joint-classifier", 0.36, "close"),
        ("joint-classifier", 0.37, "differs"),
        ("rates", [3.65, 3.62, 3.29], "differs"),
        ("bf-anova", np.nan, "differs"),
    ],
)
def test_the_rules(name, ours, expected):
    assert verdict(name, ours) == expected


def test_a_range_needs_exactly_twenty_seeds():
    with pytest.raises(ValueError, match="not 12"):
        verdict("bf-anova", np.ones(12))


def test_a_slip_is_an_erratum_only_if_it_explains_the_printed_value():
    card = Scorecard()
    card.compare("uniformity-fisher", [1, 1, 1], slip=[0.63, 0.993, 0.998])
    card.compare("rates", [1, 1, 1], slip=[2, 2, 2])
    assert [row["verdict"] for row in card.show()] == ["erratum", "differs"]


def test_every_printed_value_reproduces_itself():
    assert len(CLAIMS) == 37
    for name in (name for name in CLAIMS if "values" in CLAIMS[name]):
        assert CLAIMS[name]["printed"].count("{}") == len(printed_values(name))
        assert verdict(name, printed_values(name) * (1 - 1e-12)) == "reproduced"
    assert printed("rate-tukey-normal-grey") == "[−0.54, −0.26], p < 1 × 10⁻⁷"


def test_simulated_data_get_no_verdict_and_no_check(monkeypatch):
    with pytest.raises(AssertionError, match="the sky is green"):
        expect(False, "the sky is green")
    monkeypatch.setenv("GAZECHAIN_DATA", "simulated")
    expect(False, "the sky is green")
    card = Scorecard()
    card.judge("raft", True, "<b>")
    assert card.rows["raft"]["verdict"] == "simulated"
    assert "&lt;b&gt;" in card.show()._repr_html_()


def test_digits():
    values = [0, 0.2, 0.0123, 1.87e-5, 9.96, 1234.5]
    assert list(map(digits, values)) == ["0.0", "0.20", "0.012", "1.9 × 10⁻⁵", "10", "1,234"]
