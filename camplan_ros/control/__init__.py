"""The tick: the supervisor, the safety gate, and what they read."""
