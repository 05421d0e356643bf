"""Joints: every type is six axes, each free, locked, limited, sprung or driven."""
