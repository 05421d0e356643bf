"""What acts on a body from outside besides gravity: fields, damping, following, and blasts."""
