"""The work behind Connect, Settle and Use This Frame as Start."""
