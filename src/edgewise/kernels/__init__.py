"""Compiled solvers on plain arrays. Each runs one fit in every lane of a vector."""
