"""The direct solver: all constraints of an island at once, by Newton's method on a sparse factorisation."""
