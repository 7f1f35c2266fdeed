"""The project's own simulator, as a vehicle on DDS."""
