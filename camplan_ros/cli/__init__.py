"""The camplan command, one file for each subcommand.

The heavy modules are imported where they are needed, so that help and refusals come at once.
"""
