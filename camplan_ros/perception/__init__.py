"""From scans to a Snapshot."""
