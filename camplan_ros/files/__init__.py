"""Reads scenes, parameter files and recorded clouds."""
