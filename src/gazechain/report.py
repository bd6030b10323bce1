"""Numbers in the book's prose, and the checks behind its conclusions."""

from gazechain.datasets.sources import is_simulated

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def digits(value: float, significant: int = 2) -> str:
    """Round to significant digits, with a power of ten for small values: 1.9 × 10⁻⁵."""
    if 0 < abs(value) < 1e-4:
        mantissa, exponent = f"{value:.{significant - 1}e}".split("e")
        return f"{mantissa} × 10{str(int(exponent)).translate(_RAISED)}"
    if abs(value) >= 10 ** (significant - 1):
        return f"{value:,.0f}"
    return f"{value:#.{significant}g}".rstrip(".")


def expect(holds: object, conclusion: str) -> None:
    """Stop if a conclusion that a chapter draws from the real data has stopped being true."""
    if not (is_simulated() or holds):
        raise AssertionError(f"The result no longer supports the text: {conclusion}")
