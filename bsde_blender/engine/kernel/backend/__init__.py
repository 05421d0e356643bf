"""Teaches numba our records and formulas. Only the compiling process imports this."""
