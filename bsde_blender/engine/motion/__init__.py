"""Motion that has been simulated: where bodies are between frames, and the keyframes that follow them."""
