"""What the node subscribes to, and the requests that it serves."""
