"""The camplan command."""
