"""Seeded scenes of many families, each with a law of mechanics that its result must keep."""
