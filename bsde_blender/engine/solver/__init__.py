"""Islands, and the solver that moves them."""
