"""The layouts that every stage of a step shares, and the few kernels that all of them need."""
