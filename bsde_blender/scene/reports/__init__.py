"""What artists and scripts can learn of a recording: states, events, bonds and impacts."""
