"""SymPy's printers, for integers of any length: Python's own `str` refuses long ones."""

from __future__ import annotations

import sympy
from flint import fmpq, fmpz
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter


def plain(expr: sympy.Basic) -> str:
    return str(_Plain().doprint(expr))


def latex(expr: sympy.Basic) -> str:
    return str(_Latex().doprint(expr))


class _Plain(StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, x: sympy.Rational) -> str:
        return str(fmpq(x.p, x.q))

    _print_Integer = _print_Rational

    def _print_Exp1(self, _: sympy.Expr) -> str:
        """E would read back as a symbol."""
        return "exp(1)"


class _Latex(LatexPrinter):  # type: ignore[misc]
    def _print_Rational(self, x: sympy.Rational) -> str:
        if x.q == 1:
            return str(fmpz(x.p))
        minus = "- " if x.p < 0 else ""
        return minus + rf"\frac{{{fmpz(abs(x.p))}}}{{{fmpz(x.q)}}}"
