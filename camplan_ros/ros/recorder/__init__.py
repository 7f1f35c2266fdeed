"""The flight recorder: the last inputs of both processes, kept in memory and saved as a bag."""
